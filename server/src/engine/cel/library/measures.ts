// Quantities and semantic versions, which compare with the same three methods.
import { amountOf } from '../../store/quantity';
import { fail } from '../limits';
import { CelTagged, type Functions, order } from '../values';

/** `isWhole`: the server takes a quantity for an integer by how it was written, so `1000m` and `1.5Gi` are none. */
type CelQuantity = CelTagged<{ nanos: bigint; isWhole: boolean }>;
type Version = CelTagged<{ numbers: bigint[]; preRelease: (bigint | string)[] }>;

const ONE = 1_000_000_000n;
const LONGEST_TEXT = 1000;
const NUMBER = '(0|[1-9]\\d{0,19})';
const VERSION = new RegExp(
  `^${NUMBER}\\.${NUMBER}\\.${NUMBER}(?:-([\\da-z.-]+))?(?:\\+[\\da-z-]+(?:\\.[\\da-z-]+)*)?$`,
  'i',
);

function quantityOf(nanos: bigint, isWhole: boolean): CelQuantity {
  return new CelTagged('Quantity', nanos, {
    nanos,
    isWhole: isWhole && BigInt.asIntN(64, nanos / ONE) === nanos / ONE,
  });
}

function parseQuantity(text: string): CelQuantity | undefined {
  const nanos = text === text.trim() && text.length <= LONGEST_TEXT ? amountOf(text) : undefined;
  if (nanos === undefined || /^[+-]?\.?[PE]i$/.test(text)) return undefined;
  const [, whole = '', fraction = '', suffix = ''] = /^[+-]?0*(\d*)\.?(\d*)(.*)$/.exec(text) ?? [];
  const unit = amountOf(`1${suffix}`) ?? ONE;
  const isWhole = suffix.endsWith('i')
    ? !fraction && whole.length + 3 * (1 + 'KMGTPE'.indexOf(suffix.charAt(0))) <= 14
    : whole.length + fraction.length <= 18 && unit >= ONE * 10n ** BigInt(fraction.length);
  return quantityOf(nanos, isWhole);
}

function sum({ detail }: CelQuantity, other: CelQuantity | bigint, sign: bigint): CelQuantity {
  const { nanos, isWhole } = typeof other === 'bigint' ? { nanos: other * ONE, isWhole: true } : other.detail;
  return quantityOf(detail.nanos + sign * nanos, detail.isWhole && isWhole);
}

function signOf({ detail }: CelQuantity): bigint {
  return BigInt(order(detail.nanos, 0n));
}

/** Drops a `v` and leading zeros, and fills in a missing minor or patch number. */
function normalized(text: string): string {
  const [, ...parts] = /^v?([^.]*)(?:\.([^.]*))?(?:\.(.*))?$/s.exec(text) ?? [];
  return parts
    .map((part: string | undefined) => part?.replace(/^0+(?=\d)/, '').replace(/^(?=[+-].)/, '0') ?? '0')
    .join('.');
}

function parseVersion(text: string, normalize = false): Version | undefined {
  const [, major, minor = '', patch = '', tail] = VERSION.exec(normalize ? normalized(text) : text) ?? [];
  const names = tail?.split('.') ?? [];
  if (!major || names.some((name) => /^(0\d+|\d{21,})?$/.test(name))) return undefined;
  const preRelease = names.map((name) => (/^\d+$/.test(name) ? BigInt(name) : name));
  const numbers = [major, minor, patch].map(BigInt);
  return new CelTagged('Semver', `${numbers.join('.')}-${tail ?? ''}`, { numbers, preRelease });
}

function version(text: string, normalize?: boolean): Version {
  return parseVersion(text, normalize) ?? fail('a string is no semantic version');
}

function orderOfVersions({ detail: a }: Version, { detail: b }: Version): number {
  // A release comes after its pre-releases, and a number comes before a name.
  const partsOf = ({ numbers, preRelease }: typeof a): (bigint | string)[] => [
    ...numbers,
    preRelease.length ? 0n : 1n,
    ...preRelease,
  ];
  const [left, right] = [partsOf(a), partsOf(b)];
  const index = left.findIndex((part, i) => part !== right[i]);
  const [x, y] = [left[index], right[index]];
  if (x === undefined || y === undefined) return Math.sign(left.length - right.length);
  return typeof x === typeof y ? order(x, y) : typeof x === 'bigint' ? -1 : 1;
}

function comparisons<T>(type: string, compare: (a: T, b: T) => number): Functions {
  return {
    [`${type}.compareTo(${type})`]: (a: T, b: T) => BigInt(compare(a, b)),
    [`${type}.isLessThan(${type})`]: (a: T, b: T) => compare(a, b) < 0,
    [`${type}.isGreaterThan(${type})`]: (a: T, b: T) => compare(a, b) > 0,
  };
}

export const MEASURE_FUNCTIONS: Functions = {
  'isQuantity(string)': (text: string) => parseQuantity(text) !== undefined,
  'quantity(string)': (text: string) => parseQuantity(text) ?? fail('a string is no quantity'),
  'sign(Quantity)': signOf,
  'Quantity.sign()': signOf,
  'Quantity.isInteger()': ({ detail }: CelQuantity) => detail.isWhole,
  'Quantity.asInteger()': ({ detail }: CelQuantity) =>
    detail.isWhole ? detail.nanos / ONE : fail('a quantity is no integer'),
  'Quantity.asApproximateFloat()': ({ detail }: CelQuantity) => Number(`${detail.nanos}e-9`),
  'Quantity.add(Quantity)': (a: CelQuantity, b: CelQuantity) => sum(a, b, 1n),
  'Quantity.add(int)': (a: CelQuantity, b: bigint) => sum(a, b, 1n),
  'Quantity.sub(Quantity)': (a: CelQuantity, b: CelQuantity) => sum(a, b, -1n),
  'Quantity.sub(int)': (a: CelQuantity, b: bigint) => sum(a, b, -1n),
  ...comparisons<CelQuantity>('Quantity', order),

  'isSemver(string)': (text: string) => parseVersion(text) !== undefined,
  'isSemver(string, bool)': (text: string, normalize: boolean) => parseVersion(text, normalize) !== undefined,
  'semver(string)': version,
  'semver(string, bool)': version,
  'Semver.major()': ({ detail }: Version) => detail.numbers[0] ?? 0n,
  'Semver.minor()': ({ detail }: Version) => detail.numbers[1] ?? 0n,
  'Semver.patch()': ({ detail }: Version) => detail.numbers[2] ?? 0n,
  ...comparisons('Semver', orderOfVersions),
};
