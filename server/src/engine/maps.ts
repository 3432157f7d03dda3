/** The value that a map has for a key. If it has none, one is made and kept. */
export function once<K, T>(
  answers: Pick<Map<K, T>, 'has' | 'get'> & { set(key: K, value: T): unknown },
  key: K,
  answer: () => T,
): T {
  const known = answers.get(key);
  if (known !== undefined || answers.has(key)) return known as T;
  const made = answer();
  answers.set(key, made);
  return made;
}

/** Adds an item to the list that a map has for a key. */
export function addTo<K, T>(lists: Map<K, T[]>, key: K, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** The items by their keys. Both keep their order. */
export function grouped<K, T>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return groups;
}

/** The same for items that have any number of keys. */
export function groupedByEach<K, T>(items: Iterable<T>, keysOf: (item: T) => Iterable<K>): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) for (const key of keysOf(item)) addTo(groups, key, item);
  return groups;
}
