import { supports } from '../features';
import { claimsOf } from '../claims';
import { FieldSet } from '../field-set';
import { isObject, type Json, type JsonObject, put } from '../json';
import type { Kind } from '../kind';
import { nameOf } from '../path';
import { type Schema, schemaOf } from '../schema';

export interface Stakes {
  /** What the applier owned before this apply. */
  previous: FieldSet;
  /** What it claims now. */
  claimed: FieldSet;
  /** What all other managers own. */
  others: FieldSet;
}

/** Deletes what the applier has let go of and nobody else owns, with all that lies beneath it. */
export function prune(kind: Kind, merged: JsonObject, { previous, claimed, others }: Stakes): JsonObject {
  if (previous.minus(claimed).isEmpty) return merged;
  const schema = schemaOf(kind);
  const keepsEmpty = supports(kind.server, 'pruningLeavesEmptyContainers');
  const fieldsOf = (value: Json): FieldSet => withStructs(schema, claimsOf(schema, value));
  const without = (paths: FieldSet): Json => remove(schema, merged, paths, keepsEmpty);

  const all = fieldsOf(merged);
  const released = withStructs(schema, previous);
  const owned = withStructs(schema, claimed.union(others));
  // What would vanish with all that the applier had, less what has an owner, is unwanted. Only the applier's goes.
  const unwanted = all.minus(fieldsOf(without(released))).minus(owned);
  const pruned = without(all.minus(fieldsOf(without(unwanted))).intersect(released));
  return isObject(pruned) ? pruned : {};
}

/** Adds each declared field that has a member beneath it. List items and undeclared keys are not added. */
function withStructs(schema: Schema, set: FieldSet, member = set.member): FieldSet {
  if (set.children.size === 0) return set;
  const children = new Map<string, FieldSet>();
  for (const [element, child] of set.children) {
    const name = nameOf(element);
    if (name === undefined) children.set(element, withStructs(schema.items, child));
    else children.set(element, withStructs(schema.field(name), child, child.member || schema.declares(name)));
  }
  return FieldSet.node(member, children);
}

function remove(schema: Schema, value: Json, paths: FieldSet, keepsEmpty: boolean): Json {
  if (paths.children.size === 0 || typeof value !== 'object' || value === null) return value;
  if (schema.shapeOf(value) === 'leaf') return null;
  if (Array.isArray(value)) {
    const items = value.flatMap((item) => {
      const below = paths.child(schema.elementOf(item));
      return below.member ? [] : [remove(schema.items, item, below, keepsEmpty)];
    });
    return items.length > 0 || keepsEmpty ? items : null;
  }
  const kept: JsonObject = {};
  let emptied = true;
  for (const key of Object.keys(value)) {
    const below = paths.child(`f:${key}`);
    if (below.member) continue;
    put(kept, key, remove(schema.field(key), value[key] as Json, below, keepsEmpty));
    emptied = false;
  }
  return emptied && !keepsEmpty ? null : kept;
}
