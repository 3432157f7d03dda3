// Objects as expressions see them. A part is converted only when it is read.
import { parseDate, parseSchemaDuration, parseTime } from '../go/time';
import { isObject, type Json } from '../json';
import { Schema } from '../schema';
import { Place } from '../store/place';
import { Failure, spend, Unknowable } from './limits';
import { counted, List, Mapping, scalarKey, type Traced, type Value } from './values';

export interface Exposure {
  /** A CRD's rules see values by their schema: times, sets, escaped names. A policy sees plain JSON. */
  typed?: boolean;
  /** Whether a finding can point into this object. */
  traced?: boolean;
  /** Why a field's value cannot be known, if it cannot. */
  unknowable?: (place: Place) => string | undefined;
}

const ESCAPES: Record<string, string> = { underscores: '__', dot: '.', dash: '-', slash: '/' };
const KEYWORD =
  /^__(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)__$/;

export function exposed(place: Place, exposure: Exposure): Traced {
  return { value: valueOf(place, exposure), from: exposure.traced ? place : undefined };
}

/** A value that has no schema, and that no finding points into. */
export function exposedJson(value: Json | undefined, unknowable?: Exposure['unknowable']): Traced {
  return exposed(new Place(Schema.FREE, value), { unknowable });
}

function valueOf(place: Place, exposure: Exposure): Value {
  const { value = null, schema } = place;
  if (isObject(value)) return new DataMap(place, exposure);
  if (Array.isArray(value)) {
    spend(value.length);
    const items = place.children.map((item) => exposed(item, exposure));
    return new List(items, exposure.typed ? identifierOf(schema) : undefined);
  }
  if (typeof value === 'string') return exposure.typed ? byFormat(value, place) : value;
  if (typeof value !== 'number' && typeof value !== 'bigint') return value;
  const isDouble = (exposure.typed && schema.type === 'number') || !Number.isInteger(Number(value));
  return isDouble ? Number(value) : BigInt(value);
}

function byFormat(text: string, place: Place): Value {
  const read = (type: 'duration' | 'timestamp', count: bigint | undefined): Value => {
    if (count === undefined) throw new Failure(`${place.step} is no ${type}`, place);
    return counted(type, count);
  };
  switch (place.schema.node.format) {
    case 'duration':
      return read('duration', parseSchemaDuration(text));
    case 'date':
      return read('timestamp', parseDate(text));
    case 'date-time':
      return read('timestamp', parseTime(text));
    case 'byte':
      // The schema asks for the usual alphabet, and rules read the one for URLs.
      if (/[+/]/.test(text)) throw new Failure(`rules cannot read base64 with "+" or "/"`, place);
      return Buffer.from(text, 'base64');
    default:
      return text;
  }
}

function identifierOf(list: Schema): List['identify'] {
  const type = list.extension('list-type');
  if (type !== 'set' && type !== 'map') return undefined;
  return (item) => (item instanceof DataMap ? list.elementOf(item.place.value ?? null) : scalarKey(item));
}

class DataMap extends Mapping {
  override readonly isStruct: boolean;
  private read: Map<string, Traced> | undefined;

  constructor(
    readonly place: Place,
    private readonly exposure: Exposure,
  ) {
    super();
    this.isStruct = exposure.typed === true && place.schema.node.properties !== undefined;
  }

  keys(): string[] {
    const keys = Object.keys(this.place.value ?? {});
    spend(keys.length);
    return keys;
  }

  get(key: Value): Traced | undefined {
    if (typeof key !== 'string') return undefined;
    let entry = this.read?.get(key);
    if (entry) return entry;
    const child = this.place.child(key);
    const why = this.exposure.unknowable?.(child);
    if (why) throw new Unknowable(why);
    if (child.value === undefined) return undefined;
    (this.read ??= new Map()).set(key, (entry = exposed(child, this.exposure)));
    return entry;
  }

  /** A declared field has an escaped name, and counts as absent when it is null. */
  override select(key: Value): Traced | undefined {
    if (!this.isStruct || typeof key !== 'string') return this.get(key);
    const entry = this.get(key.includes('__') ? unescaped(key) : key);
    return entry?.value === null ? undefined : entry;
  }

  override placeOf(key: Value): Place | undefined {
    return this.exposure.traced && typeof key === 'string' ? this.place.child(key) : undefined;
  }
}

function unescaped(name: string): string {
  return (
    KEYWORD.exec(name)?.[1] ??
    name.replace(/__(underscores|dot|dash|slash)__/g, (_, word: string) => ESCAPES[word] ?? '')
  );
}
