import { type Json, type JsonObject, type Pointer, withValue } from './json';

/** One change to a manifest. Pointers refer to the manifest as it is before any of the edits. */
export type FieldEdit =
  | { op: 'remove'; pointer: Pointer }
  /** Missing parent maps are created. An index one past the end appends to its list. */
  | { op: 'set'; pointer: Pointer; value: Json };

export function applyEdits(object: JsonObject, edits: readonly FieldEdit[]): JsonObject {
  const sets = edits.filter((edit) => edit.op === 'set');
  // Later items go first, so that removing one does not move the others.
  const removals = edits.filter((edit) => edit.op === 'remove').sort((a, b) => comparePointers(b.pointer, a.pointer));
  const changed = sets.reduce((result, { pointer, value }) => withValue(result, pointer, value), object);
  return removals.reduce((result, { pointer }) => withValue(result, pointer, undefined), changed);
}

function comparePointers(a: Pointer, b: Pointer): number {
  for (const [i, left] of a.entries()) {
    const right = b[i];
    if (right === undefined) return 1;
    if (left !== right) return left < right ? -1 : 1;
  }
  return a.length - b.length;
}
