import { isObject, type Json } from './json';
import { fieldElement } from './path';
import type { Schema } from './schema';

export interface Child {
  schema: Schema;
  /** For a key that repeats in a list: all the items that have it. */
  value: Json;
  /** Items that share a key are one opaque member. */
  repeated?: true;
}

export const NO_CHILDREN: ReadonlyMap<string, Child> = new Map();

/** The separately owned parts of a value, by path element, in document order. A leaf has none. */
export function childrenOf(schema: Schema, value: Json | undefined): ReadonlyMap<string, Child> {
  if (schema.shapeOf(value) === 'leaf') return NO_CHILDREN;
  const children = new Map<string, Child>();
  if (isObject(value)) {
    for (const key of Object.keys(value)) {
      children.set(fieldElement(key), { schema: schema.field(key), value: value[key] as Json });
    }
  } else if (Array.isArray(value)) {
    for (const item of value) {
      const element = schema.elementOf(item);
      const earlier = children.get(element);
      if (!earlier) children.set(element, { schema: schema.items, value: item });
      else if (earlier.repeated) (earlier.value as Json[]).push(item);
      else children.set(element, { schema: schema.items, value: [earlier.value, item], repeated: true });
    }
  }
  return children;
}
