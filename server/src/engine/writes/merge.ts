import { field, isEmpty, isObject, type Json, type JsonObject, put } from '../json';
import type { Schema } from '../schema';

/** Lays an applied value over the live one. Nothing is deleted here: that is pruning's work. */
export function merge(schema: Schema, live: Json | undefined, applied: Json): Json {
  if (live === undefined || schema.shapeOf(live) === 'leaf' || isEmpty(live)) return applied;
  if (applied === null) return live;
  if (isObject(live) && isObject(applied)) return mergeMaps(schema, live, applied);
  return Array.isArray(live) && Array.isArray(applied) ? mergeLists(schema, live, applied) : applied;
}

/** What the apply leaves as it is stays the same instance, which later comparisons pass over at once. */
export function mergeMaps(schema: Schema, live: JsonObject, applied: JsonObject): JsonObject {
  let merged: JsonObject | undefined;
  for (const key of Object.keys(applied)) {
    const before = field(live, key);
    const after = merge(schema.field(key), before, applied[key] as Json);
    if (after !== before) put((merged ??= { ...live }), key, after);
  }
  return merged ?? live;
}

/** The applied items keep their order. An item that only live has stays in front of the shared one that follows it. */
function mergeLists(schema: Schema, live: Json[], applied: Json[]): Json[] {
  const liveKeys = live.map((item) => schema.elementOf(item));
  const appliedItems = new Map(applied.map((item) => [schema.elementOf(item), item]));
  // Live items that share a key are replaced together, not merged.
  const partners = new Map<string, Json | undefined>();
  liveKeys.forEach((key, i) => partners.set(key, partners.has(key) ? undefined : live[i]));
  const awaited = [...appliedItems.keys()].filter((key) => partners.has(key)).reverse();
  const merged: Json[] = [];
  let cursor = 0;

  const advanceTo = (wanted: string | undefined): void => {
    while (cursor < live.length && liveKeys[cursor] !== wanted) {
      const liveOnly = !appliedItems.has(liveKeys[cursor] as string);
      if (liveOnly) merged.push(live[cursor] as Json);
      cursor++;
      // With no shared item left to wait for, the second copy of a repeated key lets one applied item in.
      if (!liveOnly && wanted === undefined) return;
    }
  };

  for (const [key, item] of appliedItems) {
    advanceTo(awaited.at(-1));
    merged.push(merge(schema.items, partners.get(key), item));
    if (liveKeys[cursor] === key) cursor++;
    if (awaited.at(-1) === key) awaited.pop();
  }
  while (cursor < live.length) advanceTo(undefined);
  return merged.length === live.length && merged.every((item, i) => item === live[i]) ? live : merged;
}
