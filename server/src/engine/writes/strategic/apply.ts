import { field, isObject, type Json, type JsonObject, put, withValue } from '../../json';
import type { Schema } from '../../schema';
import { withoutNulls } from '../json-merge';
import { refuse } from '../refusal';
import {
  DELETE_VALUES,
  fieldOf,
  hasStrategy,
  identify,
  isDeletion,
  itemOf,
  mergeKeyOf,
  ORDER,
  PATCH,
  type PatchSite,
  RETAIN_KEYS,
  withoutDirectives,
} from './directives';
import { arrange, requireInOrder } from './order';

/** Onto an object, nulls and directives are carried out. Onto another patch, they are kept for the server. */
type Onto = 'object' | 'patch';

export function applyStrategicPatch(schema: Schema, live: JsonObject, patch: JsonObject): JsonObject {
  return patchMap({ schema, path: [] }, live, patch, 'object');
}

/** One patch that does the work of both. */
export function joinPatches(schema: Schema, first: JsonObject, second: JsonObject): JsonObject {
  return patchMap({ schema, path: [] }, first, second, 'patch');
}

function patchMap(place: PatchSite, base: JsonObject, patch: JsonObject, onto: Onto): JsonObject {
  const directive = field(patch, PATCH);
  if (directive === 'replace') return withValue(patch, [PATCH], undefined);
  if (directive === 'delete') return {};
  if (directive !== undefined) refuseDirective(place);

  const result = onto === 'object' ? retained(place, base, patch) : { ...base };
  const keys = Object.keys(patch);
  const set = (key: string, value: Json | undefined): void => {
    if (value === undefined) delete result[key];
    else put(result, key, value);
  };
  for (const key of keys) {
    const value = patch[key] as Json;
    if (key.startsWith(ORDER)) {
      const name = key.slice(ORDER.length);
      set(name, patchInOrder(fieldOf(place, name), field(result, name), field(patch, name), value, onto));
    }
    if (isDirective(key)) {
      if (onto === 'patch') set(key, value);
    } else if (!Object.hasOwn(patch, ORDER + key)) set(key, patchField(place, key, field(result, key), value, onto));
  }
  for (const key of onto === 'object' ? keys.filter((key) => key.startsWith(DELETE_VALUES)) : []) {
    const name = key.slice(DELETE_VALUES.length);
    set(name, withoutValues(fieldOf(place, name), field(result, name), patch[key] as Json));
  }
  return result;
}

function isDirective(key: string): boolean {
  return key[0] === '$' && (key === RETAIN_KEYS || key.startsWith(ORDER) || key.startsWith(DELETE_VALUES));
}

/** A copy of the map, with only the keys that `$retainKeys` lists if the patch has it. */
function retained({ path }: PatchSite, base: JsonObject, patch: JsonObject): JsonObject {
  const names = field(patch, RETAIN_KEYS);
  if (names === undefined) return { ...base };
  const isListed = (key: string): boolean => Array.isArray(names) && names.includes(key);
  if (
    !Array.isArray(names) ||
    Object.keys(patch).some((key) => patch[key] !== null && !isDirective(key) && !isListed(key))
  ) {
    refuse('bad-patch', path, `has a ${RETAIN_KEYS} directive that does not list every key that the patch sets`);
  }
  return Object.fromEntries(Object.entries(base).filter(([key]) => isListed(key)));
}

function patchField(map: PatchSite, key: string, base: Json | undefined, patch: Json, onto: Onto): Json | undefined {
  if (patch === null) return onto === 'patch' ? null : undefined;
  if (typeof patch !== 'object') return patch;
  const place = fieldOf(map, key);
  if (isObject(base) && isObject(patch)) {
    return hasStrategy(place, 'replace') ? patch : patchMap(place, base, patch, onto);
  }
  if (Array.isArray(base) && Array.isArray(patch)) return patchList(place, base, patch, onto).items;
  return withoutDirectives(onto === 'object' ? withoutNulls(patch) : patch);
}

function patchInOrder(
  list: PatchSite,
  base: Json | undefined,
  patch: Json | undefined,
  order: Json,
  onto: Onto,
): Json | undefined {
  if (base === undefined && patch === undefined) return undefined;
  const [live, items] = [base === undefined ? [] : base, patch === undefined ? [] : patch];
  if (!Array.isArray(order) || !Array.isArray(live) || !Array.isArray(items) || live.length + items.length === 0) {
    refuse('bad-patch', list.path, 'has a $setElementOrder directive, but no list to put in order');
  }
  requireInOrder(list, items, order);
  if (base === undefined) return arrange(list, withoutDirectives(items) as Json[], order, []);
  if (patch === undefined) return arrange(list, live, order, live);
  const merged = patchList(list, live, items, onto);
  return arrange(list, merged.items, order, merged.slots);
}

/** `slots` is the live list as the server then remembers it: new items have moved into the room that deletions left. */
function patchList(list: PatchSite, base: Json[], patch: Json[], onto: Onto): { items: Json[]; slots: Json[] } {
  if (!hasStrategy(list, 'merge')) return { items: patch, slots: base };
  if (mergeKeyOf(list) === undefined) {
    const union = new Map([...base, ...patch].map((value) => [identify(list, value), value]));
    return { items: arrange(list, [...union.values()], patch, base), slots: base };
  }
  const plain = patch.filter((item) => field(item, PATCH) === undefined);
  const others = patch.filter((item) => field(item, PATCH) !== undefined && !isDeletion(item));
  if (others.some((item) => field(item, PATCH) !== 'replace')) refuseDirective(list);
  if (others.length > 0) return { items: arrange(list, plain, [], plain), slots: base };

  const deleted = new Set(patch.filter(isDeletion).map((item) => identify(list, item)));
  const survivors = base.filter((item) => !deleted.has(identify(list, item)));
  const merged = patchItems(list, survivors, plain, onto);
  return { items: arrange(list, merged, plain, survivors), slots: merged.slice(0, base.length) };
}

/** Each item of the patch lands on the first item with its key, even on one that the patch itself has added. */
function patchItems(list: PatchSite, base: Json[], patch: Json[], onto: Onto): Json[] {
  const merged = [...base];
  const firsts = new Map(base.map((item, index) => [identify(list, item), index] as const).reverse());
  for (const item of patch) {
    const key = identify(list, item);
    const index = firsts.get(key);
    if (index === undefined) firsts.set(key, merged.push(item) - 1);
    else merged[index] = patchMap(itemOf(list, item), merged[index] as JsonObject, item as JsonObject, onto);
  }
  return merged;
}

function withoutValues(list: PatchSite, base: Json | undefined, values: Json): Json | undefined {
  if (values === null) return undefined;
  if (!Array.isArray(base) || !Array.isArray(values)) return base;
  if (!hasStrategy(list, 'merge')) return values;
  const deleted = new Set(values.map((value) => identify(list, value)));
  return base.filter((value) => !deleted.has(identify(list, value)));
}

function refuseDirective({ path }: PatchSite): never {
  refuse('bad-patch', path, `has a ${PATCH} directive that is neither "replace" nor "delete"`);
}
