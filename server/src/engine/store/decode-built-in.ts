import { isEmpty, isObject, type Json, type JsonObject, put } from '../json';
import type { Kind } from '../kind';
import { Schema } from '../schema';
import type { Problem } from '../write';
import { fillDefaults } from './defaults';
import { goName, type GoField, type GoStruct, isCollection, structOf } from './go-type';
import { Place } from './place';
import { decodeScalar, isPlain, wrongType } from './scalars';

const ZEROS: Record<string, Json> = { string: '', integer: 0, number: 0, boolean: false, array: [], object: {} };

/** Reads a value into its Go type and writes it back. The result is a new value, apart from free-form parts. */
export class BuiltInDecoder {
  constructor(
    private readonly kind: Kind,
    private readonly problems: Problem[],
    private readonly withDefaults = true,
  ) {}

  decode(place: Place): Json {
    const { schema } = place;
    const value = place.value ?? this.zeroOf(schema);
    if (value === null) return null;
    if (schema.type === 'array') {
      return Array.isArray(value) ? place.children.map((item) => this.decode(item)) : this.refuse(place, 'array');
    }
    const struct = structOf(this.kind, schema);
    if (struct || schema.isMap) {
      if (!isObject(value)) return this.refuse(place, 'object');
      return struct ? this.decodeStruct(place, value, struct) : this.decodeMap(place);
    }
    if (goName(schema).startsWith('apiextensions.JSONSchemaPropsOr')) return this.decodeNestedSchema(place, value);
    return schema.type === 'object' ? value : decodeScalar(place, value, this.problems);
  }

  private decodeStruct(place: Place, given: JsonObject, struct: GoStruct): JsonObject {
    const result: JsonObject = {};
    for (const key of Object.keys(given)) {
      const field = struct.fields.get(key);
      const value = given[key] ?? null;
      if (!field) this.problems.push(unknownField(place.child(key)));
      else if (key === 'managedFields' && value !== null) result[key] = value;
      else if (value !== null) {
        const decoded = isPlain(field.schema, value) ? value : this.decode(new Place(field.schema, value, place, key));
        if (isStored(decoded, field)) result[key] = decoded;
      }
    }
    for (const [key, zero] of struct.alwaysPresent) {
      if (result[key] !== undefined) continue;
      result[key] = isObject(zero) ? this.decode(new Place(place.schema.field(key), zero, place, key)) : zero;
    }
    if (this.withDefaults) fillDefaults(struct.name, result, this.kind.server);
    return result;
  }

  private decodeMap(place: Place): JsonObject {
    const result: JsonObject = {};
    for (const child of place.children) put(result, String(child.step), this.decode(child));
    return result;
  }

  /** A CRD's `items` and `additionalProperties` are published without a type. Unknown fields in them pass silently. */
  private decodeNestedSchema(place: Place, value: Json): Json {
    if (!isObject(value)) return value;
    const $ref = place.schema.typeName?.replace(/Or[A-Za-z]+$/, '') ?? '';
    const problems: Problem[] = [];
    const nested = new Place(new Schema({ $ref }, this.kind.components, false), value, place.parent, place.step);
    const decoded = new BuiltInDecoder(this.kind, problems).decode(nested);
    for (const problem of problems) if (problem.cause !== 'unknown-field') this.problems.push(problem);
    return decoded;
  }

  /** What null becomes as a list item or a map value. */
  private zeroOf(schema: Schema): Json {
    return goName(schema) === 'api.resource.Quantity' ? '0' : (ZEROS[schema.type ?? ''] ?? null);
  }

  private refuse(place: Place, wanted: string): Json {
    this.problems.push(wrongType(place, wanted));
    return place.value ?? null;
  }
}

export function unknownField(place: Place): Problem {
  const name = String(place.step).toLowerCase();
  const meant = place.parent?.schema.declaredKeys.find((key) => key.toLowerCase() === name);
  return place.problem('unknown-field', `is not a known field${meant ? `; the schema has ${meant}` : ''}`);
}

function isStored(value: Json, { schema, keepsZero }: GoField): boolean {
  if (keepsZero) return true;
  return typeof value === 'object' ? !isCollection(schema) || !isEmpty(value) : Boolean(value);
}
