import { isObject, type Json, type JsonObject, objectAt, put } from '../json';
import type { Kind } from '../kind';
import type { Schema } from '../schema';
import type { Problem } from '../write';
import { BuiltInDecoder, unknownField } from './decode-built-in';
import { Place } from './place';

/** Prunes a custom resource to its schema, and fills in the CRD's defaults. Types are a matter for validation. */
export class CustomDecoder {
  constructor(
    private readonly kind: Kind,
    private readonly problems: Problem[],
    private readonly prunes: boolean,
  ) {}

  /** `inOpenList`: the items of a list that preserves unknown fields do so too. Nothing else inherits that. */
  decode(place: Place, inOpenList = false): Json {
    const { schema, value = null } = place;
    if (typeof value !== 'object' || value === null) return value;
    const isBare = !place.parent && !schema.node.properties;
    const open = !this.prunes || inOpenList || isBare || schema.extension('preserve-unknown-fields') === true;
    if (isObject(value)) return this.decodeMap(place, open);
    return place.children.map((item) => this.decode(withDefault(item), open));
  }

  private decodeMap(place: Place, open: boolean): JsonObject {
    const { schema } = place;
    const isResource = !place.parent || schema.extension('embedded-resource') === true;
    const result: JsonObject = {};
    for (const child of place.children) {
      const key = String(child.step);
      const value = child.value ?? null;
      if (isResource && key === 'metadata') put(result, key, this.decodeMetadata(child));
      else if (schema.declares(key) || isObject(schema.node.additionalProperties)) this.keep(result, child);
      else if (open || (isResource && (key === 'apiVersion' || key === 'kind'))) put(result, key, value);
      else if (schema.node.additionalProperties !== undefined) put(result, key, this.decode(child));
      else this.problems.push(unknownField(child));
    }
    for (const key of keysWithDefaults(schema)) {
      if (!Object.hasOwn(result, key) && !(isResource && key === 'metadata')) this.keep(result, place.child(key));
    }
    return result;
  }

  private keep(result: JsonObject, child: Place): void {
    const value = this.decode(withDefault(child));
    if (value !== null || !this.prunes || child.schema.node.nullable) put(result, String(child.step), value);
  }

  private decodeMetadata(place: Place): Json {
    const isObjectMeta = place.schema.declares('labels') && place.schema.declares('uid');
    return isObjectMeta ? new BuiltInDecoder(this.kind, this.problems).decode(place) : (place.value ?? {});
  }
}

function withDefault(place: Place): Place {
  const { default: fallback, nullable } = place.schema.node;
  const lacksValue = place.value === undefined || (place.value === null && !nullable);
  return lacksValue && fallback !== undefined ? new Place(place.schema, fallback, place.parent, place.step) : place;
}

const defaulted = new WeakMap<Schema, string[]>();

function keysWithDefaults(schema: Schema): string[] {
  let keys = defaulted.get(schema);
  if (!keys) {
    keys = schema.declaredKeys.filter((key) => objectAt(schema.node, 'properties', key)?.default !== undefined);
    defaulted.set(schema, keys);
  }
  return keys;
}
