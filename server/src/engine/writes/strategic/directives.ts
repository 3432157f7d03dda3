import { field, isObject, type Json, type JsonObject, put, stringifyJson } from '../../json';
import type { Path } from '../../path';
import type { Schema } from '../../schema';
import { refuse } from '../refusal';

export const PATCH = '$patch';
export const RETAIN_KEYS = '$retainKeys';
export const ORDER = '$setElementOrder/';
export const DELETE_VALUES = '$deleteFromPrimitiveList/';

/** A place in the document that a patch is made for or applied to. */
export interface PatchSite {
  schema: Schema;
  path: Path;
}

export function fieldOf({ schema, path }: PatchSite, key: string): PatchSite {
  return { schema: schema.field(key), path: [...path, `f:${key}`] };
}

export function itemOf({ schema, path }: PatchSite, item: Json): PatchSite {
  return { schema: schema.items, path: [...path, schema.elementOf(item)] };
}

export function hasStrategy({ schema }: PatchSite, strategy: 'merge' | 'replace' | 'retainKeys'): boolean {
  return schema.patchStrategies.includes(strategy);
}

/** The one field by which items match. A list of scalars has none. */
export function mergeKeyOf({ schema }: PatchSite): string | undefined {
  const key = schema.extension('patch-merge-key');
  return typeof key === 'string' ? key : undefined;
}

/** What an item is matched by, as text. */
export function identify(list: PatchSite, item: Json): string {
  const key = mergeKeyOf(list);
  const value = key === undefined ? item : field(item, key);
  if (value === undefined) {
    refuse('missing-key', list.path, `has an item with no ${key}, by which its items are merged`);
  }
  return stringifyJson(value);
}

export function isDeletion(item: Json): boolean {
  return field(item, PATCH) === 'delete';
}

/** A part of a patch that meets nothing to merge with. Each map that holds `$patch` is left out. */
export function withoutDirectives(value: Json): Json | undefined {
  if (Array.isArray(value)) return value.map(withoutDirectives).filter((item) => item !== undefined);
  if (!isObject(value)) return value;
  if (Object.hasOwn(value, PATCH)) return undefined;
  const kept: JsonObject = {};
  for (const key of Object.keys(value)) {
    const inner = withoutDirectives(value[key] as Json);
    if (inner !== undefined) put(kept, key, inner);
  }
  return kept;
}
