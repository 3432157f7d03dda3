import { equal, field, isEmpty, isObject, type Json, type JsonObject, put } from '../json';

/** Applies a JSON merge patch: maps merge, null deletes, and everything else is replaced whole. */
export function applyMergePatch(live: Json | undefined, patch: JsonObject): JsonObject {
  const result = isObject(live) ? { ...live } : {};
  for (const key of Object.keys(patch)) {
    const value = patch[key] as Json;
    if (value === null) delete result[key];
    else put(result, key, isObject(value) ? applyMergePatch(field(live, key), value) : withoutNulls(value));
  }
  return result;
}

/** Without the map keys whose value is null, inside lists too. */
export function withoutNulls<T extends Json>(value: T): T {
  if (!holdsNull(value)) return value;
  if (Array.isArray(value)) return value.map(withoutNulls) as T;
  return isObject(value) ? (applyMergePatch(undefined, value) as T) : value;
}

function holdsNull(value: Json): boolean {
  return value === null || (typeof value === 'object' && Object.values(value).some(holdsNull));
}

/** The merge patch that turns one document into the other. */
export function twoWayMergePatch(before: JsonObject, after: JsonObject): JsonObject {
  const patch: JsonObject = {};
  for (const key of Object.keys(after)) {
    const [old, value] = [field(before, key), after[key] as Json];
    if (!equal(old, value)) {
      put(patch, key, isObject(old) && isObject(value) ? twoWayMergePatch(old, value) : rounded(value));
    }
  }
  for (const key of Object.keys(before)) if (!Object.hasOwn(after, key)) put(patch, key, null);
  return patch;
}

/** Clients work out a merge patch in floating point, which costs a long integer its last digits. */
function rounded(value: Json): Json {
  if (typeof value === 'bigint') return Math.abs(Number(value)) < 1e21 ? BigInt(String(Number(value))) : Number(value);
  if (Array.isArray(value)) return value.map(rounded);
  return isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, rounded(item)])) : value;
}

/** Deletes what `modified` has dropped or nulled since `original`, and sets whatever differs from live. */
export function threeWayMergePatch(original: JsonObject, modified: JsonObject, live: JsonObject): JsonObject {
  const deletions = select(twoWayMergePatch(original, modified), (value) => value === null);
  const changes = select(twoWayMergePatch(live, modified), (value) => value !== null);
  return applyMergePatch(deletions, changes);
}

/** The leaves of a patch that pass a test. A map that was `{}` from the start is a leaf. */
function select(patch: JsonObject, wanted: (leaf: Json) => boolean): JsonObject {
  const selected: JsonObject = {};
  for (const key of Object.keys(patch)) {
    const value = patch[key] as Json;
    if (isObject(value) && !isEmpty(value)) {
      const inner = select(value, wanted);
      if (!isEmpty(inner)) put(selected, key, inner);
    } else if (wanted(value)) put(selected, key, value);
  }
  return selected;
}
