import { equal, field, isEmpty, isObject, type Json, type JsonObject, put } from '../../json';
import { addTo } from '../../maps';
import type { Schema } from '../../schema';
import { giveUp } from '../refusal';
import { joinPatches } from './apply';
import {
  DELETE_VALUES,
  fieldOf,
  hasStrategy,
  identify,
  itemOf,
  mergeKeyOf,
  ORDER,
  PATCH,
  type PatchSite,
  RETAIN_KEYS,
} from './directives';
import { sortLike } from './order';

/** Each half of a three-way patch is a difference of which only one side is kept. */
type Half = 'deletions' | 'changes';

interface ListPatch {
  items: Json[];
  deletedValues?: Json[];
  order?: Json[];
}

/** Up to this length, Go's sort leaves items with equal keys in reverse order. Beyond it, in no order one can tell. */
const SHORT_LIST = 12;

/** Deletes what `modified` has dropped since `original`, and sets whatever differs from live. */
export function threeWayStrategicPatch(
  schema: Schema,
  original: JsonObject,
  modified: JsonObject,
  live: JsonObject,
): JsonObject {
  const root: PatchSite = { schema, path: [] };
  return joinPatches(
    schema,
    diffMaps(root, original, modified, 'deletions'),
    diffMaps(root, live, modified, 'changes'),
  );
}

function diffMaps(place: PatchSite, from: JsonObject, to: JsonObject, half: Half, retains = false): JsonObject {
  const patch: JsonObject = {};
  for (const key of Object.keys(to)) diffField(place, key, field(from, key), to[key] as Json, half, patch);
  if (half === 'changes' && !retains) return patch;
  const dropped = Object.keys(from).filter((key) => !Object.hasOwn(to, key));
  if (half === 'deletions') for (const key of dropped) put(patch, key, null);
  if (retains && (!isEmpty(patch) || dropped.some((key) => from[key] !== null))) {
    const kept = Object.keys(to).filter((key) => to[key] !== null);
    if (kept.length > 0) patch[RETAIN_KEYS] = kept.sort();
  }
  return patch;
}

function diffField(map: PatchSite, key: string, from: Json | undefined, to: Json, half: Half, patch: JsonObject): void {
  if (isObject(from) && isObject(to)) {
    const place = fieldOf(map, key);
    if (!hasStrategy(place, 'replace')) {
      const inner = diffMaps(place, from, to, half, hasStrategy(place, 'retainKeys'));
      if (!isEmpty(inner)) put(patch, key, inner);
    } else if (half === 'changes') put(patch, key, to);
  } else if (Array.isArray(from) && Array.isArray(to) && from.length > 0 && hasStrategy(fieldOf(map, key), 'merge')) {
    const list = fieldOf(map, key);
    const { items, deletedValues, order } = (mergeKeyOf(list) ? diffItems : diffValues)(list, from, to, half);
    if (items.length > 0) put(patch, key, items);
    if (deletedValues?.length) patch[DELETE_VALUES + key] = deletedValues;
    if (order?.length) patch[ORDER + key] = order;
  } else if (half === 'changes' && !equal(from, to)) put(patch, key, to);
}

function diffValues(list: PatchSite, from: Json[], to: Json[], half: Half): ListPatch {
  const [before, after] = [groups(list, from), groups(list, to)];
  const surplus = (these: Map<string, Json[]>, those: Map<string, Json[]>): Json[] =>
    [...these].flatMap(([key, values]) => values.slice(those.get(key)?.length ?? 0));
  if (half === 'deletions') {
    const deletedValues = surplus(before, after);
    return { items: [], deletedValues, order: deletedValues.length > 0 ? to : undefined };
  }
  // The client has sorted the live values by now, so it takes a sorted manifest to be in order already.
  return { items: surplus(after, before), order: equal(from.toSorted(), to) ? undefined : to };
}

function diffItems(list: PatchSite, from: Json[], to: Json[], half: Half): ListPatch {
  const mergeKey = mergeKeyOf(list) as string;
  const stub = (item: Json): JsonObject => ({ [mergeKey]: field(item, mergeKey) ?? null });
  const [before, after] = [groups(list, from), groups(list, to)];
  const sameOrder = equal(from.map(stub), to.map(stub));
  const items: Json[] = [];
  for (const [key, news] of after) {
    const olds = before.get(key) ?? [];
    const diff = (a: Json[], b: Json[]): Json[] => diffPairs(list, a, b, half, stub);
    const found = diff(olds.toReversed(), news.toReversed());
    if (Math.max(from.length, to.length) > SHORT_LIST && Math.max(olds.length, news.length) > 1) {
      const alternatives = sameOrder ? [diff(olds, news)] : [diff(olds, news), diff(olds, news.toReversed())];
      if (!alternatives.every((other) => equal(other, found))) giveUpOnRepeats(list, news);
    }
    items.push(...found);
  }
  for (const [key, olds] of half === 'deletions' ? before : []) {
    items.push(...olds.slice(after.get(key)?.length ?? 0).map((item) => ({ ...stub(item), [PATCH]: 'delete' })));
  }
  const ordered = items.length > 0 || (half === 'changes' && !sameOrder);
  return { items: sortLike(list, items, to), order: ordered ? to.map(stub) : undefined };
}

/** Items that share a key are paired by position. */
function diffPairs(list: PatchSite, olds: Json[], news: Json[], half: Half, stub: (item: Json) => JsonObject): Json[] {
  return news.flatMap((item, index) => {
    const old = olds[index];
    if (!isObject(old) || !isObject(item)) return half === 'changes' ? [item] : [];
    const patch = diffMaps(itemOf(list, item), old, item, half, hasStrategy(list, 'retainKeys'));
    return isEmpty(patch) ? [] : [{ ...patch, ...stub(item) }];
  });
}

function groups(list: PatchSite, items: Json[]): Map<string, Json[]> {
  const found = new Map<string, Json[]>();
  for (const item of items) {
    const key = identify(list, item);
    addTo(found, key, item);
  }
  return found;
}

function giveUpOnRepeats(list: PatchSite, [item = null]: Json[]): never {
  giveUp(
    `Several items of this long list share one ${mergeKeyOf(list)}. The client pairs them in no fixed order, ` +
      'and may patch the wrong one.',
    itemOf(list, item).path,
  );
}
