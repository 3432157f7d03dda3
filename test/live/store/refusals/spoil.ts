import fc from 'fast-check';
import { at, isObject, withValue } from '../../../../server/src/engine/json';
import type { Kind } from '../../../../server/src/engine/kind';
import { Schema, schemaOf } from '../../../../server/src/engine/schema';
import { goName } from '../../../../server/src/engine/store/go-type';
import { LONG_NUMBERS, NEAR_MISSES, NUMBERS, NUMBERS_OR_TEXTS, QUANTITIES, READ_BY_THE_SERVER, TEXTS } from './values';

/** A value to put at a place in an object. Without a value, what is there is removed. */
export type Slip = [pointer: (string | number)[], value?: any];

interface Spot {
  pointer: Slip[0];
  schema: Schema;
  value: any;
  /** The Go type and the field, which are the same wherever the type occurs. */
  field: string;
}

const UNTOUCHED = /^(apiVersion|kind|status|metadata\.(namespace|uid|resourceVersion|generation|creationTimestamp))$/;
/** What only the server writes. */
const NEVER_ADDED = /^(status|managedFields|uid|resourceVersion|generation|selfLink|namespace|creation.*|deletion.*)$/;

export function withSlips(object: any, slips: Slip[]): any {
  return slips.reduce((spoiled, [pointer, value]) => withValue(spoiled, pointer, value), object);
}

/** Makes the slips that people make. It keeps every value's type, since decoding has tests of its own. */
export class Spoiler {
  private readonly rolls: Iterator<number>;
  /** What the valid objects hold in each field. One that is right there may disagree with its neighbours here. */
  private readonly known = new Map<string, any[]>();

  constructor(seed: number, valid: { kind: Kind; object: any }[]) {
    this.rolls = fc.sample(fc.infiniteStream(fc.nat()), { seed, numRuns: 1, unbiased: true })[0]!;
    for (const { field, value } of valid.flatMap(({ kind, object }) => spotsIn(kind, object))) {
      this.known.set(field, [...(this.known.get(field) ?? []), value]);
    }
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.rolls.next().value % choices.length]!;
  }

  /** One slip, or at times a second one close to the first. */
  spoil(kind: Kind, object: any): Slip[] {
    const first = this.slipAt(this.pick(spotsIn(kind, object)));
    if (this.pick([true, true, true, false])) return [first];
    const around = first[0].slice(0, this.pick([-1, -2]));
    const near = spotsIn(kind, withSlips(object, [first])).filter(({ pointer }) =>
      around.every((step, index) => pointer[index] === step),
    );
    return near.length ? [first, this.slipAt(this.pick(near))] : [first];
  }

  private slipAt(spot: Spot): Slip {
    const { pointer, schema, value, field } = spot;
    const isFixed = ['', 'metadata'].includes(pointer.join());
    if (isObject(value) && (isFixed || this.pick([true, true, false]))) {
      return schema.node.additionalProperties ? this.addKey(spot) : this.addField(spot);
    }
    const way = this.pick(['remove', 'empty', 'borrow', 'change', 'change', 'change', 'change']);
    if (way === 'remove' || (isObject(value) && way === 'change')) return [pointer];
    if (way === 'borrow' && this.known.has(field)) return [pointer, this.pick(this.known.get(field)!)];
    if (Array.isArray(value)) return [pointer, way === 'empty' ? [] : this.longer(spot)];
    if (isObject(value)) return [pointer, {}];
    return [pointer, way === 'empty' && schema.type === 'string' ? '' : this.scalar(spot)];
  }

  private addField({ pointer, schema, value }: Spot): Slip {
    const isMetadata = goName(schema) === 'meta.ObjectMeta';
    const keys = schema.declaredKeys.filter((key) => (isMetadata ? !NEVER_ADDED.test(key) : key !== 'status'));
    const absent = keys.filter((key) => !(key in value));
    const key = this.pick(absent.length ? absent : keys.filter((each) => !/^(apiVersion|kind|metadata)$/.test(each)));
    if (!key) return [pointer, value];
    const spot = { pointer: [...pointer, key], schema: schema.field(key), field: `${goName(schema)}.${key}` };
    return [spot.pointer, this.invent({ ...spot, value: undefined })];
  }

  private addKey({ pointer, schema, value, field }: Spot): Slip {
    if (/metadata,(labels|annotations)$/.test(pointer.join()) && this.pick([true, false])) {
      const [key, values] = this.pick(Object.entries(READ_BY_THE_SERVER));
      return [[...pointer, key], this.pick(values)];
    }
    const key = this.pick(this.pick([['', ...TEXTS], ...nearMisses(pointer)]));
    const item = { pointer, schema: schema.field(key), field: `${field}.*`, value: undefined };
    return [[...pointer, key], this.pick([...Object.values(value), this.invent(item)])];
  }

  private longer({ pointer, schema, value, field }: Spot): any[] {
    const item = () => this.invent({ pointer, schema: schema.items, field: `${field}.*`, value: undefined });
    const way = value.length ? this.pick(['repeat', 'repeat', 'repeat', 'add', 'add', 'add', 'many']) : 'add';
    if (way !== 'many') return [...value, way === 'add' ? item() : this.pick(value)];
    return Array.from(
      { length: JSON.stringify(value[0]).length < 200 ? this.pick([4, 9, 21, 33, 101]) : 3 },
      () => value[0],
    );
  }

  /** A value for a field that is absent: one that is right elsewhere, or else anything of its type. */
  private invent(spot: Spot): any {
    const { schema, field } = spot;
    if (this.known.has(field) && this.pick([true, true, false])) return this.pick(this.known.get(field)!);
    if (schema.type === 'array') return [this.invent({ ...spot, schema: schema.items, field: `${field}.*` })];
    if (schema.type !== 'object') return this.scalar(spot);
    if (!schema.declaredKeys.length || this.pick([true, false])) return {};
    const [pointer, value] = this.addField({ ...spot, value: {} });
    return { [pointer.at(-1)!]: value };
  }

  private scalar({ pointer, schema, value }: Spot): any {
    const name = goName(schema);
    if (name === 'api.resource.Quantity') return this.pick(QUANTITIES);
    if (name === 'util.intstr.IntOrString') return this.pick(NUMBERS_OR_TEXTS);
    if (name.includes('JSONSchemaPropsOr')) return this.pick([{}, { type: 'string' }]);
    if (schema.node.format === 'byte') return this.pick(['', 'YQ==', 'e30=']);
    if (schema.node.format === 'date-time') return '2025-01-31T12:00:00.000000Z';
    const type = schema.type ?? typeof value;
    if (type === 'boolean') return !(value ?? this.pick([true, false]));
    // A dry run takes a node port outside the server's range, which a real write does not.
    if (/nodePort$/i.test(pointer.join())) return this.pick([0, 30011, 30012, 30500]);
    if (type === 'integer' || type === 'number') {
      return this.pick(schema.node.format === 'int64' ? [...NUMBERS, ...LONG_NUMBERS] : NUMBERS);
    }
    const text = String(value ?? 'a');
    const recased = [text.toLowerCase(), text.toUpperCase(), text.charAt(0).toUpperCase() + text.slice(1), `${text}x`];
    const listed = schema.node.enum as string[] | undefined;
    const near = listed ? [listed, listed] : nearMisses(pointer);
    return this.pick(this.pick([TEXTS, TEXTS, recased, ...near, ...near, ...near]));
  }
}

function nearMisses(pointer: Slip[0]): string[][] {
  const path = pointer.filter((step) => typeof step === 'string').join('.');
  return NEAR_MISSES.flatMap(([pattern, values]) => (pattern.test(path) ? [values] : []));
}

const spots = new WeakMap<object, Spot[]>();

export function spotsIn(kind: Kind, object: any): Spot[] {
  const visit = (pointer: Slip[0], given: Schema, field: string): Spot[] => {
    if (UNTOUCHED.test(pointer.join('.'))) return [];
    const value = at(object, ...pointer);
    // A schema within a CRD's schema is published without a type.
    const $ref = isObject(value) && /^(.*JSONSchemaProps)Or/.exec(given.typeName ?? '')?.[1];
    const schema = $ref ? new Schema({ $ref }, kind.components, false) : given;
    const below = Array.isArray(value)
      ? value.flatMap((_, index) => visit([...pointer, index], schema.items, `${field}.*`))
      : Object.keys(isObject(value) ? value : {}).flatMap((key) =>
          visit([...pointer, key], schema.field(key), schema.declares(key) ? `${goName(schema)}.${key}` : `${field}.*`),
        );
    return value === null ? [] : [{ pointer, schema, value, field }, ...below];
  };
  if (!spots.has(object)) spots.set(object, visit([], schemaOf(kind), ''));
  return spots.get(object)!;
}
