// CEL's own operators and conversions, and its optional values.
import { fail } from '../limits';
import {
  areEqual,
  CelTagged,
  type Counted,
  counted,
  type Functions,
  List,
  Mapping,
  numberIn,
  Optional,
  order,
  typeOf,
  type Value,
} from '../values';

const DOUBLE = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

export function int(amount: bigint): bigint {
  return BigInt.asIntN(64, amount) === amount ? amount : fail('integer overflow');
}

function uint(amount: bigint): Counted {
  return BigInt.asUintN(64, amount) === amount ? counted('uint', amount) : fail('unsigned integer overflow');
}

function truncated(amount: number): bigint {
  return Number.isFinite(amount) ? BigInt(Math.trunc(amount)) : fail('integer overflow');
}

function integerIn(text: string, syntax: RegExp): bigint {
  return syntax.test(text) ? BigInt(text) : fail('a string is no integer');
}

function doubleIn(text: string): number {
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  if (/^nan$/i.test(text)) return NaN;
  return DOUBLE.test(text) && Number.isFinite(Number(text)) ? Number(text) : fail('a string is no number');
}

/** As Go's `%g`, which turns to exponents sooner than JavaScript and gives them two digits. */
export function formatDouble(amount: number): string {
  if (!Number.isFinite(amount)) return Number.isNaN(amount) ? 'NaN' : amount < 0 ? '-Inf' : '+Inf';
  const size = Math.abs(amount);
  const isPlain = size === 0 || (size >= 1e-4 && size < 1e6);
  return isPlain ? String(amount) : amount.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
}

function textIn(bytes: Uint8Array): string {
  const text = Buffer.from(bytes).toString();
  return Buffer.from(text).equals(bytes) ? text : fail('bytes are not UTF-8');
}

function isZero(value: Value): boolean {
  if (value instanceof List) return !value.items.length;
  if (value instanceof Mapping) return !value.keys().length;
  if (value instanceof Uint8Array) return !value.length;
  return value instanceof CelTagged && value.type === 'duration' ? !value.identity : !(numberIn(value) ?? value);
}

function integerArithmetic(operator: string, run: (a: bigint, b: bigint) => bigint): Functions {
  return {
    [`${operator}(int, int)`]: (a: bigint, b: bigint) => int(run(a, b)),
    [`${operator}(uint, uint)`]: (a: Counted, b: Counted) => uint(run(a.detail, b.detail)),
  };
}

/** `size` is both a function and a method. */
function size<T extends Value>(type: string, measure: (value: T) => number): Functions {
  const run = (value: T): bigint => BigInt(measure(value));
  return { [`size(${type})`]: run, [`${type}.size()`]: run };
}

export const STANDARD_FUNCTIONS: Functions = {
  '==(dyn, dyn)': areEqual,
  '!=(dyn, dyn)': (a: Value, b: Value) => !areEqual(a, b),
  '<(dyn, dyn)': (a: Value, b: Value) => order(a, b) < 0,
  '<=(dyn, dyn)': (a: Value, b: Value) => order(a, b) <= 0,
  '>(dyn, dyn)': (a: Value, b: Value) => order(a, b) > 0,
  '>=(dyn, dyn)': (a: Value, b: Value) => order(a, b) >= 0,
  'in(dyn, list)': (wanted: Value, { items }: List) => items.some(({ value }) => areEqual(value, wanted)),
  'in(dyn, map)': (key: Value, map: Mapping) => map.select(key) !== undefined,
  '!_(bool)': (a: boolean) => !a,
  '-_(int)': (a: bigint) => int(-a),
  '-_(double)': (a: number) => -a,

  ...integerArithmetic('+', (a, b) => a + b),
  ...integerArithmetic('-', (a, b) => a - b),
  ...integerArithmetic('*', (a, b) => a * b),
  ...integerArithmetic('/', (a, b) => (b ? a / b : fail('division by zero'))),
  ...integerArithmetic('%', (a, b) => (b ? a % b : fail('division by zero'))),
  '+(double, double)': (a: number, b: number) => a + b,
  '-(double, double)': (a: number, b: number) => a - b,
  '*(double, double)': (a: number, b: number) => a * b,
  '/(double, double)': (a: number, b: number) => a / b,
  '+(string, string)': (a: string, b: string) => a + b,
  '+(bytes, bytes)': (a: Uint8Array, b: Uint8Array) => Buffer.concat([a, b]),

  ...size('bytes', (bytes: Uint8Array) => bytes.length),
  ...size('list', (list: List) => list.items.length),
  ...size('map', (map: Mapping) => map.keys().length),

  'dyn(dyn)': (value: Value) => value,
  'type(dyn)': (value: Value) => new CelTagged('type', typeOf(value), undefined),
  'bool(bool)': (value: boolean) => value,
  'bool(string)': (text: string) =>
    /^(1|t|T|true|True|TRUE)$/.test(text) || (/^(0|f|F|false|False|FALSE)$/.test(text) ? false : fail('no boolean')),
  'int(int)': int,
  'int(uint)': (value: Counted) => int(value.detail),
  'int(double)': (value: number) => int(truncated(value)),
  'int(string)': (text: string) => int(integerIn(text, /^[+-]?0*\d{1,20}$/)),
  'uint(uint)': (value: Counted) => value,
  'uint(int)': uint,
  'uint(double)': (value: number) => uint(value < 0 ? -1n : truncated(value)),
  'uint(string)': (text: string) => uint(integerIn(text, /^0*\d{1,20}$/)),
  'double(double)': (value: number) => value,
  'double(int)': (value: bigint) => Number(value),
  'double(uint)': (value: Counted) => Number(value.detail),
  'double(string)': doubleIn,
  'string(string)': (text: string) => text,
  'string(bool)': (value: boolean) => String(value),
  'string(int)': (value: bigint) => String(value),
  'string(uint)': (value: Counted) => String(value.detail),
  'string(double)': formatDouble,
  'string(bytes)': textIn,
  'bytes(bytes)': (bytes: Uint8Array) => bytes,
  'bytes(string)': (text: string) => Buffer.from(text),

  'optional.of(dyn)': (value: Value) => new Optional(value),
  'optional.ofNonZeroValue(dyn)': (value: Value) => new Optional(isZero(value) ? undefined : value),
  'optional.none()': () => Optional.NONE,
  'optional_type.hasValue()': ({ content }: Optional) => content !== undefined,
  'optional_type.value()': ({ content }: Optional) => (content === undefined ? fail('an optional is empty') : content),
};
