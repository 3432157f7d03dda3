import { parse as parseLossless, stringify as stringifyLossless } from 'lossless-json';

/** A JSON value. An integer that a double cannot hold is a bigint; every other number is a number. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

/** A place in one concrete document: map keys and list indexes. */
export type Pointer = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a map key. Keys come from users, so `constructor` must not find the prototype's. */
export function field(value: Json | undefined, key: string): Json | undefined {
  if (!isObject(value) || (key === '__proto__' && !Object.hasOwn(value, key))) return undefined;
  // All else that a map inherits is a function. This is the hottest code there is, and one look-up is quicker than two.
  const found: unknown = value[key];
  return typeof found === 'function' ? undefined : (found as Json | undefined);
}

/** Writes a map key. `__proto__` is a valid ConfigMap key. */
export function put(target: JsonObject, key: string, value: Json): void {
  if (key !== '__proto__') target[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}

export function at(value: Json | undefined, ...pointer: Pointer): Json | undefined {
  return below(value, pointer);
}

function below(value: Json | undefined, pointer: Pointer): Json | undefined {
  let here = value;
  for (let i = 0; i < pointer.length && here !== undefined; i++) {
    const step = pointer[i] as Pointer[number];
    here = typeof step === 'number' ? (Array.isArray(here) ? here[step] : undefined) : field(here, step);
  }
  return here;
}

export function stringAt(value: Json | undefined, ...pointer: Pointer): string | undefined {
  const found = below(value, pointer);
  return typeof found === 'string' ? found : undefined;
}

export function objectAt(value: Json | undefined, ...pointer: Pointer): JsonObject | undefined {
  const found = below(value, pointer);
  return isObject(found) ? found : undefined;
}

/** The list at a pointer; empty if there is none. */
export function listAt(value: Json | undefined, ...pointer: Pointer): Json[] {
  const found = below(value, pointer);
  return Array.isArray(found) ? found : [];
}

/** A copy with one place set, or removed when `value` is undefined. Untouched parts are shared. */
export function withValue(root: JsonObject, pointer: Pointer, value: Json | undefined): JsonObject {
  if (value === undefined && below(root, pointer) === undefined) return root;
  return rewrite(root, pointer, value) as JsonObject;
}

function rewrite(node: Json | undefined, pointer: Pointer, value: Json | undefined): Json | undefined {
  const step = pointer[0];
  if (step === undefined) return value;
  const child = rewrite(at(node, step), pointer.slice(1), value);
  if (typeof step === 'number') {
    const items = Array.isArray(node) ? node : [];
    return child === undefined ? items.toSpliced(step, 1) : items.toSpliced(step, 1, child);
  }
  if (child === undefined) return withoutKeys(node, [step]);
  const copy = isObject(node) ? { ...node } : {};
  put(copy, step, child);
  return copy;
}

/** A copy of a map without some keys. `delete` would leave an object that is slow to read and to copy. */
export function withoutKeys(map: Json | undefined, keys: readonly string[]): JsonObject {
  const copy: JsonObject = {};
  if (isObject(map)) for (const key of Object.keys(map)) if (!keys.includes(key)) put(copy, key, map[key] as Json);
  return copy;
}

export function clone<T extends Json>(value: T): T {
  if (Array.isArray(value)) return value.map(clone) as T;
  if (!isObject(value)) return value;
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) put(copy, key, clone(value[key] as Json));
  return copy as T;
}

/** Equality of JSON values: list order counts, key order does not. */
export function equal(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  for (const key in a) if (a[key] !== b[key] && !equal(a[key], field(b, key))) return false;
  return sizeOf(a) === sizeOf(b);
}

/** Unlike `Object.keys`, this makes no list. */
function sizeOf(map: JsonObject): number {
  let size = 0;
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- only the count matters
  for (const key in map) size++;
  return size;
}

/**
 * The same value, in which each part that equals the one at its place in `model` is that very instance. It then takes no
 * room of its own, and comparing the two passes over it at once.
 */
export function sharing<T extends Json>(value: T, model: Json | undefined): T {
  if (typeof value !== 'object' || value === null || value === model) return value;
  if (Array.isArray(value)) {
    if (!Array.isArray(model)) return value;
    const items = value.map((item, i) => sharing(item, model[i]));
    return (items.length === model.length && items.every((item, i) => item === model[i]) ? model : items) as T;
  }
  return isObject(value) && isObject(model) ? (sharingFields(value, model) as T) : value;
}

function sharingFields(value: JsonObject, model: JsonObject): JsonObject {
  let copy: JsonObject | undefined;
  let isSame = sizeOf(value) === sizeOf(model);
  for (const key in value) {
    const [own, twin] = [value[key] as Json, field(model, key)];
    const child = own === twin ? own : sharing(own, twin);
    isSame &&= child === twin;
    if (child !== own) put((copy ??= withoutKeys(value, [])), key, child);
  }
  return isSame ? model : (copy ?? value);
}

/** Absent, null, `{}` or `[]`. */
export function isEmpty(value: Json | undefined): boolean {
  if (value === undefined || value === null) return true;
  return typeof value === 'object' && (Array.isArray(value) ? value.length : sizeOf(value)) === 0;
}

const LONG_INTEGER = /[:,[]\s*-?\d{16,}\s*[,\]}]/;

/** `JSON.parse` that keeps 64-bit integers exact. Throws a SyntaxError on bad text. */
export function parseJson(text: string): Json {
  const value = JSON.parse(text) as Json;
  if (!/\d{16}/.test(text) || !LONG_INTEGER.test(text)) return value;
  const parseNumber = (digits: string): number | bigint =>
    /^-?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits)) ? BigInt(digits) : Number(digits);
  return parseLossless(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue }) as Json;
}

/** Escapes the characters in JSON text that Go escapes, for text that the server stores and compares. */
export function escapeLikeGo(json: string): string {
  return json.replace(/[<>&\u2028\u2029]/g, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** `JSON.stringify` that accepts bigints. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent);
  } catch {
    return stringifyLossless(value, null, indent) ?? 'null';
  }
}

/** With an item at the end of a list, unless the list has it. */
export function including(object: JsonObject, pointer: Pointer, item: Json): JsonObject {
  const items = listAt(object, ...pointer);
  return items.includes(item) ? object : withValue(object, pointer, [...items, item]);
}
