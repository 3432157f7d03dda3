import { childrenOf } from './children';
import { FieldSet } from './field-set';
import { isEmpty, isObject, type Json } from './json';
import { fieldElement } from './path';
import type { Schema } from './schema';

/** The paths that a document claims when it is applied server-side. */
export function claimsOf(schema: Schema, value: Json): FieldSet {
  return claims(schema, value, false);
}

function claims(schema: Schema, value: Json, member: boolean): FieldSet {
  if (schema.shapeOf(value) === 'leaf') return FieldSet.LEAF;
  const children = new Map<string, FieldSet>();
  if (isObject(value)) {
    for (const key of Object.keys(value)) {
      const child = value[key] as Json;
      const blank = child === null || (isObject(child) && isEmpty(child));
      children.set(fieldElement(key), claims(schema.field(key), child, blank || !schema.declares(key)));
    }
  } else {
    for (const [element, item] of childrenOf(schema, value)) {
      children.set(element, item.repeated ? FieldSet.LEAF : claims(item.schema, item.value, true));
    }
  }
  return FieldSet.node(member, children);
}
