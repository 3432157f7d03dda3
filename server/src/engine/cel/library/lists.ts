// Lists and sets.
import { fail, spend } from '../limits';
import {
  areEqual,
  CelTagged,
  counted,
  type Functions,
  List,
  Optional,
  order,
  type Traced,
  type Value,
} from '../values';
import { int } from './standard';

function includes({ items }: List, wanted: Value): boolean {
  return items.some(({ value }) => areEqual(value, wanted));
}

function containsAll(list: List, wanted: List): boolean {
  return wanted.items.every(({ value }) => includes(list, value));
}

/** In a set or a keyed list, an item on the right takes the place of its like on the left. */
function joined({ items, identify }: List, other: List): List {
  const all = [...items, ...other.items];
  if (!identify) return new List(all);
  return new List([...new Map(all.map((item) => [identify(item.value), item])).values()], identify);
}

function extreme(list: List, sign: 1 | -1): Value {
  if (!list.items.length) fail('an empty list has no least or greatest item');
  return list.values.reduce((best, value) => (order(value, best) * sign > 0 ? value : best));
}

function plus(a: Value, b: Value): Value {
  if (typeof a === 'bigint' && typeof b === 'bigint') return int(a + b);
  if (typeof a === 'number' && typeof b === 'number') return a + b;
  if (
    a instanceof CelTagged &&
    b instanceof CelTagged &&
    a.type === b.type &&
    (a.type === 'uint' || a.type === 'duration')
  ) {
    return counted(a.type, (a.identity as bigint) + (b.identity as bigint));
  }
  return fail('these items cannot be added up');
}

function flattened({ items }: List, depth: bigint): List {
  if (depth < 0n) fail('a depth cannot be negative');
  spend(items.length);
  const open = (item: Traced): readonly Traced[] =>
    depth && item.value instanceof List ? flattened(item.value, depth - 1n).items : [item];
  return new List(items.flatMap(open));
}

function unwrapped({ values }: List): List {
  const contents = values.map((value) => (value instanceof Optional ? value.content : fail('an item is no optional')));
  return List.of(contents.filter((content) => content !== undefined));
}

export const LIST_FUNCTIONS: Functions = {
  '+(list, list)': joined,
  'list.indexOf(dyn)': ({ values }: List, wanted: Value) => BigInt(values.findIndex((it) => areEqual(it, wanted))),
  'list.lastIndexOf(dyn)': ({ values }: List, wanted: Value) =>
    BigInt(values.findLastIndex((it) => areEqual(it, wanted))),
  'dyn.includes(dyn)': (value: Value, wanted: Value) =>
    value instanceof List ? includes(value, wanted) : areEqual(value, wanted),
  'list.isSorted()': ({ values }: List) => values.every((value, i) => !i || order(values[i - 1] ?? null, value) <= 0),
  'list.min()': (list: List) => extreme(list, -1),
  'list.max()': (list: List) => extreme(list, 1),
  'list.sum()': ({ values }: List) => (values.length ? values.reduce(plus) : 0n),
  'list.first()': ({ items }: List) => new Optional(items[0]?.value),
  'list.last()': ({ items }: List) => new Optional(items.at(-1)?.value),
  'list.reverse()': ({ items }: List) => new List(items.toReversed()),
  'list.sort()': ({ items }: List) => new List(items.toSorted((a, b) => order(a.value, b.value))),
  'list.distinct()': ({ items }: List) =>
    new List(items.filter((item, i) => items.findIndex(({ value }) => areEqual(value, item.value)) === i)),
  'list.flatten()': (list: List) => flattened(list, 1n),
  'list.flatten(int)': flattened,
  'list.slice(int, int)': ({ items }: List, start: bigint, end: bigint) =>
    start < 0n || start > end || end > items.length
      ? fail('a slice is out of range')
      : new List(items.slice(Number(start), Number(end))),
  'list.unwrapOpt()': unwrapped,
  'optional.unwrap(list)': unwrapped,
  'lists.range(int)': (count: bigint) => {
    const length = Math.max(Number(count), 0);
    spend(length);
    return List.of(Array.from({ length }, (_, i) => BigInt(i)));
  },
  'sets.contains(list, list)': containsAll,
  'sets.equivalent(list, list)': (a: List, b: List) => containsAll(a, b) && containsAll(b, a),
  'sets.intersects(list, list)': (a: List, b: List) => a.items.some(({ value }) => includes(b, value)),
};
