import { at, equal, isObject, type Json, type JsonObject, type Pointer, put } from '../engine/json';
import type { KubeObject } from '../engine/object';
import { isSecret, SECRET_FIELDS, type Secrets } from '../engine/secret';
import type { Manifest, Uncertain } from '../manifest/manifest';

export type Scalar = string | number | bigint | boolean;

export function isScalar(value: Json | undefined): value is Scalar {
  return value !== undefined && typeof value !== 'object';
}

function childrenOf(value: Json | undefined): [string | number, Json][] {
  return Array.isArray(value) ? [...value.entries()] : isObject(value) ? Object.entries(value) : [];
}

/** Every field below a value, each before its own children. */
export function fieldsOf(value: Json | undefined, base: Pointer = []): Pointer[] {
  return childrenOf(value).flatMap(([step, child]) => [[...base, step], ...fieldsOf(child, [...base, step])]);
}

export function scalarsOf(value: Json | undefined, base: Pointer = []): { pointer: Pointer; value: Scalar }[] {
  const found: { pointer: Pointer; value: Scalar }[] = [];
  const pointer = [...base];
  const visit = (here: Json | undefined): void => {
    if (isScalar(here)) found.push({ pointer: pointer.slice(), value: here });
    else if (Array.isArray(here)) here.forEach((item, i) => descend(i, item));
    else if (here) for (const key of Object.keys(here)) descend(key, here[key]);
  };
  const descend = (step: string | number, child: Json | undefined): void => {
    pointer.push(step);
    visit(child);
    pointer.pop();
  };
  visit(value);
  return found;
}

export function mapScalars(value: Json, change: (value: Scalar, pointer: Pointer) => Json, base: Pointer = []): Json {
  if (isScalar(value)) return change(value, base);
  if (value === null) return null;
  if (Array.isArray(value)) return value.map((item, i) => mapScalars(item, change, [...base, i]));
  const copy: JsonObject = {};
  for (const [key, child] of Object.entries(value)) put(copy, key, mapScalars(child, change, [...base, key]));
  return copy;
}

/** The narrowest places at which two values differ. Lists of different lengths differ as a whole. */
export function differences(a: Json | undefined, b: Json | undefined, base: Pointer = []): Pointer[] {
  if (equal(a, b)) return [];
  const alike = (isObject(a) && isObject(b)) || (Array.isArray(a) && Array.isArray(b) && a.length === b.length);
  if (!alike) return [base];
  const steps = new Set([...childrenOf(a), ...childrenOf(b)].map(([step]) => step));
  return [...steps].flatMap((step) => differences(at(a, step), at(b, step), [...base, step]));
}

export function startsWith(pointer: Pointer, ancestor: Pointer): boolean {
  return ancestor.length <= pointer.length && ancestor.every((step, i) => step === pointer[i]);
}

export function samePointer(a: Pointer, b: Pointer): boolean {
  return a.length === b.length && startsWith(a, b);
}

/** The field itself, or its nearest parent that exists. */
export function existingPart(root: Json, pointer: Pointer): Pointer {
  return at(root, ...pointer) === undefined ? existingPart(root, pointer.slice(0, -1)) : pointer;
}

export function isSecretValue(object: KubeObject, pointer: Pointer): boolean {
  return isSecret(object) && SECRET_FIELDS.includes(String(pointer[0]));
}

/** The secrets of a manifest, in the object that a patch has made of it. A new item of a list moves those behind it. */
export function secretsAfterPatch({ object, secrets }: Manifest, patched: KubeObject): Secrets | undefined {
  if (!secrets) return undefined;
  const before = secrets.fields.flatMap((field) => scalarsOf(at(object, ...field), field));
  const moved = new Set(
    before.filter(({ pointer, value }) => at(patched, ...pointer) !== value).map(({ value }) => value),
  );
  const holders = moved.size > 0 ? scalarsOf(patched).filter(({ value }) => moved.has(value)) : [];
  return { ...secrets, fields: [...secrets.fields, ...holders.map(({ pointer }) => pointer)] };
}

/** The places of a manifest whose value is not known, in the object that a patch has made of it. */
export function uncertainAfterPatch({ object, uncertain }: Manifest, patched: KubeObject): Uncertain[] | undefined {
  return uncertain?.map((place) => ({ ...place, pointer: followItems(place.pointer, object, patched) }));
}

/** A list's item is known by its name, or else by its whole value. One that is not found keeps its index. */
function followItems([step, ...rest]: Pointer, before: Json | undefined, after: Json | undefined): Pointer {
  if (step === undefined) return [];
  const item = at(before, step);
  const markOf = (each: Json | undefined): Json | undefined => at(each, 'name') ?? each;
  const hasMoved = Array.isArray(after) && !equal(markOf(at(after, step)), markOf(item));
  const index = hasMoved ? after.findIndex((each) => equal(markOf(each), markOf(item))) : -1;
  const next = index < 0 ? step : index;
  return [next, ...followItems(rest, item, at(after, next))];
}
