import { remembering } from '../remembering';

type Notation = 'binary' | 'decimal' | 'exponent';

interface Quantity {
  /** The amount in billionths, which is the finest that the server keeps. */
  nanos: bigint;
  notation: Notation;
  /** The text as it was given, where the server takes it for canonical without looking closer. */
  spelling?: string;
}

const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|[eE]([+-]?\d+)|([numkMGTPE]?))$/;
const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
/** The amount of the quantity `1`. */
export const ONE = 1_000_000_000n;
const MILLI = 1_000_000n;
const LARGEST_BINARY = (2n ** 63n - 1n) * ONE;
/** Keeps `1e999999999` from taking all memory. */
const LARGEST_EXPONENT = 1000;

/** The text that the server stores for a quantity, or undefined if it is none. Resource lists round up to `1m`. */
export function canonicalQuantity(text: string, roundToMilli = false): string | undefined {
  const quantity = parse(text);
  if (!quantity) return undefined;
  const nanos = roundToMilli ? divideAwayFromZero(quantity.nanos, MILLI) * MILLI : quantity.nanos;
  return (nanos === quantity.nanos ? quantity.spelling : undefined) ?? format(nanos, quantity.notation);
}

/** The amount of a quantity in billionths, for comparing. */
export function amountOf(text: string): bigint | undefined {
  return parse(text)?.nanos;
}

/** Whether the server's memory cannot tell a quantity from a stored one, as with `8192Mi` and `8Gi`. */
export function isHeldAlike(text: string, stored: string): boolean {
  const isBareAmount = (each: string): boolean => /^\d+[KMGTPE]i$/.test(each) && !parse(each)?.spelling;
  return text === stored || (isBareAmount(text) && isBareAmount(stored) && amountOf(text) === amountOf(stored));
}

const parse = remembering((given): Readonly<Quantity> | undefined => {
  const text = given.trim();
  const match = text ? SYNTAX.exec(text) : null;
  if (!match) return undefined;
  const [, sign, padded = '', fraction = '', binary, exponent, decimal = ''] = match;
  const whole = padded.replace(/^0+/, '') || '0';
  const digits = whole + fraction;
  const power = binary ? BINARY.indexOf(binary) : 0;
  const scale = (exponent ? Number(exponent) : (DECIMAL.indexOf(decimal) - 3) * 3) - fraction.length;

  let nanos = shift(BigInt(digits) * 1024n ** BigInt(power), scale + 9);
  if (binary && nanos > LARGEST_BINARY) nanos = LARGEST_BINARY;
  const looksCanonical = binary
    ? !fraction && whole.length + power * 3 <= 14 && BigInt(whole) % 8n !== 0n
    : digits.length <= 18 && scale >= -9 && scale % 3 === 0 && !digits.endsWith('000') && whole !== '0';
  return {
    nanos: sign === '-' ? -nanos : nanos,
    notation: binary ? 'binary' : exponent ? 'exponent' : 'decimal',
    spelling: looksCanonical ? text : undefined,
  };
});

function shift(amount: bigint, places: number): bigint {
  const factor = 10n ** BigInt(Math.min(Math.abs(places), LARGEST_EXPONENT));
  return places >= 0 ? amount * factor : divideAwayFromZero(amount, factor);
}

function divideAwayFromZero(amount: bigint, divisor: bigint): bigint {
  return (amount + (amount < 0n ? 1n - divisor : divisor - 1n)) / divisor;
}

function format(nanos: bigint, notation: Notation): string {
  if (nanos === 0n) return '0';
  if (nanos < 0n) return `-${format(-nanos, notation)}`;
  if (notation === 'binary' && nanos >= 1024n * ONE && nanos % ONE === 0n) {
    const [amount, steps] = factorOut(nanos / ONE, 1024n);
    return `${amount}${BINARY[steps] ?? ''}`;
  }
  const [amount, steps] = factorOut(nanos, 1000n);
  if (notation !== 'exponent') return `${amount}${DECIMAL[steps] ?? ''}`;
  return steps === 3 ? `${amount}` : `${amount}e${(steps - 3) * 3}`;
}

function factorOut(amount: bigint, base: bigint): [rest: bigint, steps: number] {
  let [rest, steps] = [amount, 0];
  for (; rest % base === 0n; steps++) rest /= base;
  return [rest, steps];
}
