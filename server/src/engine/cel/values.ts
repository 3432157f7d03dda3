import type { Place } from '../store/place';
import { fail, spend } from './limits';

/** A CEL value. An `int` is a bigint and a `double` is a number. */
export type Value = null | boolean | bigint | number | string | Uint8Array | List | Mapping | Optional | CelTagged;

/** A value, and the field of the object that it owes most to. That is where a finding goes. */
export interface Traced {
  value: Value;
  from?: Place;
}

/** Functions by signature: `size(string)`, or `string.size()` for a method. `dyn` stands for any type. */
export type Functions = Record<string, (...args: never[]) => Value>;

export class List {
  /** `identify` tells apart the items of a set or a keyed list. Such a list has no order. */
  constructor(
    readonly items: readonly Traced[],
    readonly identify?: (item: Value) => string,
  ) {}

  static of(values: readonly Value[]): List {
    return new List(values.map((value) => ({ value })));
  }

  get values(): Value[] {
    return this.items.map(({ value }) => value);
  }
}

/** A map, or an object with fields. */
export abstract class Mapping {
  /** Whether a schema declares the keys. A field that is null then equals one that is absent. */
  readonly isStruct: boolean = false;

  abstract keys(): Value[];
  abstract get(key: Value): Traced | undefined;

  /** The entry that `.name` or `[key]` means. */
  select(key: Value): Traced | undefined {
    return this.get(key);
  }

  /** Where an entry that is missing would stand. */
  placeOf(_key: Value): Place | undefined {
    return undefined;
  }
}

/** A map that an expression made. */
export class BuiltMap extends Mapping {
  private readonly entries = new Map<string, [Value, Traced]>();

  constructor(entries: Iterable<[Value, Traced]>) {
    super();
    for (const entry of entries) this.entries.set(scalarKey(entry[0]), entry);
  }

  keys(): Value[] {
    return [...this.entries.values()].map(([key]) => key);
  }

  get(key: Value): Traced | undefined {
    return this.entries.get(scalarKey(key))?.[1];
  }
}

export class Optional {
  static readonly NONE = new Optional(undefined);

  constructor(readonly content: Value | undefined) {}
}

/** A value of any other type, such as a duration. Two are equal if their `identity` is, and a bigint orders them. */
export class CelTagged<Detail = unknown> {
  constructor(
    readonly type: string,
    readonly identity: bigint | string,
    readonly detail: Detail,
  ) {}
}

/** A `uint`, a `duration` or a `timestamp`. The last two are in nanoseconds. */
export type Counted = CelTagged<bigint>;

export function counted(type: 'uint' | 'duration' | 'timestamp', count: bigint): Counted {
  return new CelTagged(type, count, count);
}

const PRIMITIVES: Record<string, string> = { boolean: 'bool', bigint: 'int', number: 'double', string: 'string' };

export function typeOf(value: Value): string {
  if (typeof value !== 'object') return PRIMITIVES[typeof value] ?? '';
  if (value instanceof CelTagged) return value.type;
  if (value instanceof List) return 'list';
  if (value instanceof Mapping) return 'map';
  return value === null ? 'null_type' : value instanceof Optional ? 'optional_type' : 'bytes';
}

/** The amount of an `int`, a `uint` or a `double`. */
export function numberIn(value: Value): bigint | number | undefined {
  if (typeof value === 'bigint' || typeof value === 'number') return value;
  return value instanceof CelTagged && value.type === 'uint' ? (value.identity as bigint) : undefined;
}

/** The same text for scalars that are equal. */
export function scalarKey(value: Value): string {
  if (typeof value === 'string') return `"${value}`;
  if (value instanceof Uint8Array) return `b${value.join()}`;
  if (typeof value === 'boolean') return String(value);
  return String(numberIn(value) ?? (value instanceof CelTagged ? `${value.type} ${value.identity}` : typeOf(value)));
}

export function areEqual(a: Value, b: Value): boolean {
  spend(typeof a === 'string' && typeof b === 'string' ? 1 + Math.min(a.length, b.length) / 10 : 1);
  if (a === b) return true;
  if (typeof a === 'string' || typeof a === 'boolean') return false;
  if (numberIn(a) !== undefined) return numberIn(a) == numberIn(b);
  if (a instanceof List) return b instanceof List && areEqualLists(a, b);
  if (a instanceof Mapping) return b instanceof Mapping && areEqualMappings(a, b);
  if (a instanceof CelTagged) return b instanceof CelTagged && a.type === b.type && a.identity === b.identity;
  if (a instanceof Optional) return b instanceof Optional && areBothEqual(a.content, b.content);
  return a instanceof Uint8Array && b instanceof Uint8Array && order(a, b) === 0;
}

function areBothEqual(a: Value | undefined, b: Value | undefined): boolean {
  return a === undefined || b === undefined ? a === b : areEqual(a, b);
}

/** The list on the left decides whether order counts. */
function areEqualLists({ items, identify }: List, other: List): boolean {
  if (items.length !== other.items.length) return false;
  if (!identify) return items.every(({ value }, i) => areBothEqual(value, other.items[i]?.value));
  spend(items.length);
  const byIdentity = new Map(items.map(({ value }) => [identify(value), value]));
  return other.items.every(({ value }) => areBothEqual(byIdentity.get(identify(value)), value));
}

function areEqualMappings(a: Mapping, b: Mapping): boolean {
  const keys = a.keys();
  const inOther = (key: Value): Value | undefined => (b.get(key) ?? (b.isStruct ? { value: null } : undefined))?.value;
  return keys.length === b.keys().length && keys.every((key) => areBothEqual(a.get(key)?.value, inOther(key)));
}

/** Negative if `a` comes first, and positive if `b` does. */
export function order(a: Value, b: Value): number {
  const sign = <T>(x: T, y: T): number => (x < y ? -1 : x > y ? 1 : x == y ? 0 : fail('NaN cannot be ordered'));
  const [x, y] = [numberIn(a), numberIn(b)];
  if (x !== undefined && y !== undefined) return sign(x, y);
  if (typeof a === 'boolean' && typeof b === 'boolean') return sign(a, b);
  if (typeof a === 'string' && typeof b === 'string') return order(Buffer.from(a), Buffer.from(b));
  if (a instanceof Uint8Array && b instanceof Uint8Array) {
    spend((a.length + b.length) / 20);
    return Buffer.compare(a, b);
  }
  const areAlike =
    a instanceof CelTagged && b instanceof CelTagged && a.type === b.type && typeof a.identity === 'bigint';
  return areAlike ? sign(a.identity, b.identity) : fail(`${typeOf(a)} and ${typeOf(b)} cannot be compared`);
}

/**
 * Of two fields that decided a result, the one to point at: the deeper one, and the first if they are as deep.
 * A name, a kind or a label mostly says whom a rule is for, so any other field goes before them.
 */
export function likelier(first: Place | undefined, second: Place | undefined): Place | undefined {
  return first && second ? (weightOf(second) > weightOf(first) ? second : first) : (first ?? second);
}

function weightOf({ parent, step }: Place): number {
  if (parent?.parent) return weightOf(parent) + 1;
  return !parent ? 0 : step === 'metadata' || step === 'kind' || step === 'apiVersion' ? 1 : 10;
}
