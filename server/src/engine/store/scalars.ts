import { isObject, type Json } from '../json';
import type { Schema } from '../schema';
import type { Problem } from '../write';
import { goName } from './go-type';
import type { Place } from './place';
import { canonicalQuantity } from './quantity';

const NOUNS: Record<string, string> = {
  string: 'a string',
  integer: 'an integer',
  number: 'a number',
  boolean: 'a boolean',
  array: 'a list',
  object: 'a map',
  'int-or-string': 'an integer or a string',
};
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;
const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

/** Whether a value is of an OpenAPI type. Any value is of an unknown type. */
export function hasType(value: Json | undefined, type: string | undefined): boolean {
  switch (type) {
    case 'string':
    case 'boolean':
      return typeof value === type;
    case 'integer':
      return typeof value === 'bigint' || Number.isInteger(value);
    case 'number':
      return typeof value === 'bigint' || typeof value === 'number';
    case 'int-or-string':
      return typeof value === 'string' || hasType(value, 'integer');
    case 'array':
      return Array.isArray(value);
    case 'object':
      return isObject(value);
    default:
      return true;
  }
}

/** It names types only, since the value may be a Secret's. */
export function wrongType(place: Place, wanted: string): Problem {
  const found = ['string', 'boolean', 'number', 'array', 'object'].find((type) => hasType(place.value, type));
  const noun = found === 'number' && !hasType(place.value, 'integer') ? 'a fraction' : NOUNS[found ?? ''];
  return place.problem('wrong-type', `must be ${NOUNS[wanted] ?? wanted}, not ${noun ?? 'null'}`);
}

/** Whether a value is a string or a boolean that the server writes back as it is. Most values are. */
export function isPlain({ type, format, typeName }: Schema, value: Json): boolean {
  return (
    (type === 'string' ? typeof value === 'string' : type === 'boolean' && typeof value === 'boolean') &&
    format === undefined &&
    typeName === undefined
  );
}

/** A scalar of a built-in type as the server writes it back. One that it cannot read stays as it is. */
export function decodeScalar(place: Place, value: Json, problems: Problem[]): Json {
  const name = goName(place.schema);
  const isQuantity = name === 'api.resource.Quantity';
  const type = name === 'util.intstr.IntOrString' ? 'int-or-string' : place.schema.type;
  if (isQuantity ? typeof value === 'object' || typeof value === 'boolean' : !hasType(value, type)) {
    problems.push(wrongType(place, isQuantity ? 'a quantity' : (type ?? '')));
    return value;
  }
  const [decoded, wanted] = isQuantity ? readQuantity(place, value as string | number) : readFormat(place, value);
  if (decoded === undefined) problems.push(place.problem('wrong-type', `must be ${wanted}`));
  return decoded ?? value;
}

type ScalarReading = [value: Json | undefined, wanted: string];

function readQuantity({ parent }: Place, value: string | number): ScalarReading {
  const inResourceList = parent?.schema.isMap === true;
  const rounds = inResourceList && Boolean(parent?.parent?.schema.typeName?.startsWith('io.k8s.api.core.'));
  return [canonicalQuantity(String(value), rounds), 'a quantity, such as 500m or 1Gi'];
}

function readFormat({ schema }: Place, value: Json): ScalarReading {
  const { format } = schema;
  if (typeof value === 'string') {
    if (format === 'byte') return [canonicalBase64(value), 'base64'];
    if (goName(schema) === 'meta.Time') return [canonicalTime(value), 'a time, such as 2025-01-31T12:00:00Z'];
  } else if (format === 'int32' || format === 'int-or-string' || format === 'int64') {
    const bits = format === 'int64' ? 64 : 32;
    const integer = value as number | bigint;
    return [integer >= -(2 ** (bits - 1)) && integer < 2 ** (bits - 1) ? value : undefined, `a ${bits}-bit integer`];
  }
  return [value, ''];
}

function canonicalBase64(text: string): string | undefined {
  const joined = text.replace(/[\r\n]/g, '');
  return joined.length % 4 === 0 && BASE64.test(joined) ? Buffer.from(joined, 'base64').toString('base64') : undefined;
}

function canonicalTime(text: string): string | undefined {
  const time = RFC_3339.test(text) ? Date.parse(text) : NaN;
  return Number.isNaN(time) ? undefined : new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}
