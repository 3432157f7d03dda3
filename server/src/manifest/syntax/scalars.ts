// What kubectl makes of text with no quotes. It is neither YAML 1.1 nor 1.2.

type PlainValue = null | boolean | number | bigint | string;

const spellings = (words: string, value: PlainValue): [string, PlainValue][] =>
  words.split(' ').map((word) => [word, value]);
const WORDS = new Map([
  ...spellings('y Y yes Yes YES true True TRUE on On ON', true),
  ...spellings('n N no No NO false False FALSE off Off OFF', false),
  ...spellings(' ~ null Null NULL', null),
  ...spellings('.inf .Inf .INF +.inf +.Inf +.INF', Infinity),
  ...spellings('-.inf -.Inf -.INF', -Infinity),
  ...spellings('.nan .NaN .NAN', NaN),
]);
const NUMERIC = /^[-+.\d][-+.\w]*$/;
const NINE = '9'.charCodeAt(0);
const DECIMAL = /^[1-9]\d{0,14}$/;
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+|0|[1-9]\d*)$/;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;
const INT64 = 2n ** 63n;

/** `.inf` and `.nan` come back as such, for the caller to refuse. */
export function plainValue(text: string): PlainValue {
  const word = text.length <= 5 ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (text.charCodeAt(0) > NINE || !NUMERIC.test(text)) return text;
  if (DECIMAL.test(text)) return Number(text);
  if (text[0] === '.' && /(?<!\d)_|_(?!\d)/.test(text)) return text;
  const digits = text.replaceAll('_', '');
  return integer(digits) ?? float(digits) ?? text;
}

function integer(digits: string): number | bigint | undefined {
  const [, sign, body] = INTEGER.exec(digits) ?? [];
  if (body === undefined || body.length > 400) return undefined;
  const size = BigInt(body.replace(/^0(?=\d)/, '0o'));
  const value = sign === '-' ? -size : size;
  return value < -INT64 || value >= (sign ? INT64 : 2n * INT64) ? undefined : narrow(value);
}

function float(digits: string): number | bigint | undefined {
  const value = Number(digits);
  if (!FLOAT.test(digits) || !Number.isFinite(value)) return undefined;
  // On its way through JSON, a whole float becomes an integer.
  return Number.isInteger(value) && Math.abs(value) < 1e21 ? narrow(BigInt(String(value))) : value;
}

function narrow(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) || value >= INT64 || value < -INT64 ? Number(value) : value;
}

/** The map key that unquoted text becomes. Undefined for null, which cannot be one. */
export function plainKey(text: string): string | undefined {
  const value = plainValue(text);
  if (typeof value === 'string') return value;
  if (value === null) return undefined;
  if (typeof value === 'boolean' || integer(text.replaceAll('_', '')) !== undefined) return String(value);
  return floatKey(Math.fround(Number(value)));
}

/** The shortest spelling of a 32-bit float, as Go prints it. */
function floatKey(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? '.nan' : value > 0 ? '.inf' : '-.inf';
  let precision = 1;
  while (Math.fround(Number(value.toPrecision(precision))) !== value) precision++;
  const scientific = value.toExponential(precision - 1);
  const exponent = Number(scientific.split('e')[1]);
  return exponent < -4 || exponent >= 6 ? scientific.replace(/(?<=e[-+])\d$/, '0$&') : String(Number(scientific));
}
