import { field, type Json } from '../../json';
import { refuse } from '../refusal';
import { identify, isDeletion, itemOf, PATCH, type PatchSite } from './directives';

/** Where each key first stands in a list. */
function ranks(list: PatchSite, items: readonly Json[]): Map<string, number> {
  const found = new Map<string, number>();
  items.forEach((item, index) => {
    const key = identify(list, item);
    if (!found.has(key)) found.set(key, index);
  });
  return found;
}

/** Sorts items as `model` has them. Items that share a key end up side by side, and deletions go last. */
export function sortLike(list: PatchSite, items: readonly Json[], model: readonly Json[]): Json[] {
  const rank = ranks(list, model);
  const ranked = items.map((item) => ({
    item,
    rank: isDeletion(item) ? model.length + 1 : (rank.get(identify(list, item)) ?? model.length),
  }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}

/**
 * The items that `wanted` names come in its order. Each of the others goes in front of the first named one that it
 * preceded in `live`, but never holds up an item that is new.
 */
export function arrange(
  list: PatchSite,
  items: readonly Json[],
  wanted: readonly Json[],
  live: readonly Json[],
): Json[] {
  const named = ranks(list, wanted);
  const liveRank = ranks(list, live);
  const rankOf = (item: Json): number => liveRank.get(identify(list, item)) ?? NaN;
  const isNamed = (item: Json): boolean => named.has(identify(list, item));
  const unnamed = items.filter((item) => !isNamed(item));
  const waiting = sortLike(list, unnamed, live).reverse();
  const arranged: Json[] = [];
  for (const item of sortLike(list, items.filter(isNamed), wanted)) {
    while (waiting.length > 0 && rankOf(waiting.at(-1) as Json) < rankOf(item)) arranged.push(waiting.pop() as Json);
    arranged.push(item);
  }
  return arranged.concat(waiting.reverse());
}

/** The items of a patch must come in the order that it asks for. A key that repeats apart from its twin breaks that. */
export function requireInOrder(list: PatchSite, patch: readonly Json[], order: readonly Json[]): void {
  if (order.length === 0) return;
  const keys = order.map((item) => identify(list, item));
  let next = 0;
  for (const item of patch) {
    if (field(item, PATCH) !== undefined) continue;
    next = keys.indexOf(identify(list, item), next) + 1;
    if (next > 0) continue;
    const twin = order.find((_, index) => keys.indexOf(keys[index] as string) < index);
    if (twin !== undefined) {
      refuse(
        'repeated-key',
        itemOf(list, twin).path,
        'is in the list more than once, so the patch cannot keep its order',
      );
    }
    refuse('bad-patch', list.path, 'has its items in another order than its $setElementOrder directive');
  }
}
