import { type Child, childrenOf, NO_CHILDREN } from './children';
import { FieldSet } from './field-set';
import { equal, isEmpty, type Json } from './json';
import type { Path } from './path';
import type { Schema } from './schema';

/** How two documents differ, as the server sees it. A node on one side only counts with all its descendants. */
export interface Comparison {
  added: FieldSet;
  modified: FieldSet;
  removed: FieldSet;
}

type Differences = Record<keyof Comparison, Path[]>;

export function compare(schema: Schema, before: Json, after: Json): Comparison {
  const found: Differences = { added: [], modified: [], removed: [] };
  if (!equal(before, after)) visit([], { schema, value: before }, { schema, value: after }, found);
  return {
    added: FieldSet.of(found.added),
    modified: FieldSet.of(found.modified),
    removed: FieldSet.of(found.removed),
  };
}

/** The two differ. */
function visit(path: Path, before: Child | undefined, after: Child | undefined, found: Differences): void {
  if (!before) found.added.push(path);
  else if (!after) found.removed.push(path);
  else if (before.repeated !== after.repeated) {
    visit(path, before, undefined, found);
    visit(path, undefined, after, found);
    return;
  } else if (!keepsItsNode(before, after)) found.modified.push(path);
  const [left, right] = [partsOf(before), partsOf(after)];
  left.forEach((child, element) => {
    const twin = right.get(element);
    const isSame = twin !== undefined && child.repeated === twin.repeated && equal(child.value, twin.value);
    if (!isSame) visit([...path, element], child, twin, found);
  });
  right.forEach((child, element) => {
    if (!left.has(element)) visit([...path, element], undefined, child, found);
  });
}

/** A container with parts on either side is not modified itself, even if the other side is null. */
function keepsItsNode(before: Child, after: Child): boolean {
  const isContainer = ({ schema, value, repeated }: Child): boolean =>
    !repeated && (value === null || schema.shapeOf(value) !== 'leaf');
  return isContainer(before) && isContainer(after) && !(isEmpty(before.value) && isEmpty(after.value));
}

function partsOf(child: Child | undefined): ReadonlyMap<string, Child> {
  return child && !child.repeated ? childrenOf(child.schema, child.value) : NO_CHILDREN;
}
