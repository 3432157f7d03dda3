import { childrenOf } from './children';
import { FieldSet } from './field-set';
import { isEmpty, isObject, type Json } from './json';
import { nameOf } from './path';
import type { Schema } from './schema';

/** The paths that a document claims when it is applied server-side. */
export function claimsOf(schema: Schema, value: Json): FieldSet {
  return claims(schema, value, false);
}

function claims(schema: Schema, value: Json, member: boolean): FieldSet {
  if (schema.shapeOf(value) === 'leaf') return FieldSet.LEAF;
  const children = new Map<string, FieldSet>();
  for (const [element, child] of childrenOf(schema, value)) {
    const name = nameOf(element);
    const blank = child.value === null || (isObject(child.value) && isEmpty(child.value));
    const claimed = name === undefined || !schema.declares(name) || blank;
    children.set(element, child.repeated ? FieldSet.LEAF : claims(child.schema, child.value, claimed));
  }
  return FieldSet.node(member, children);
}
