import { applyEdits } from '../engine/edit';
import { FieldSet } from '../engine/field-set';
import { stringifyJson } from '../engine/json';
import { entriesOf, type Entry, type Manager, managerKey, withEntries } from '../engine/managed-fields';
import { type KubeObject, LAST_APPLIED, withAnnotation } from '../engine/object';
import type { Path } from '../engine/path';
import { removal } from '../engine/path-edits';
import { lastAppliedOf } from '../engine/writes/last-applied';

/** One change to a live object. Several can be made one after the other, so each finds its entries anew. */
export type Rewrite = (object: KubeObject) => KubeObject;

export function inTurn(rewrites: readonly Rewrite[]): Rewrite {
  return (object) => rewrites.reduce((result, rewrite) => rewrite(result), object);
}

function isSame(a: Entry, b: Manager & Pick<Entry, 'apiVersion'>): boolean {
  return managerKey(a) === managerKey(b) && a.apiVersion === b.apiVersion;
}

/** Leaves these entries only the fields that `keep` gives. An entry with none is removed. */
export function narrow(chosen: readonly Entry[], keep: (fields: FieldSet) => FieldSet): Rewrite {
  return (object) =>
    withEntries(
      object,
      entriesOf(object).map((entry) =>
        chosen.some((other) => isSame(entry, other)) ? { ...entry, fields: keep(entry.fields) } : entry,
      ),
    );
}

/** An entry with no time counts as older than any other. */
export function undate(chosen: Entry): Rewrite {
  return (object) =>
    withEntries(
      object,
      entriesOf(object).map((entry) => (isSame(entry, chosen) ? { ...entry, time: undefined } : entry)),
    );
}

/** Takes fields, and all inside them, out of these entries. */
export function disown(chosen: readonly Entry[], paths: readonly Path[]): Rewrite {
  return narrow(chosen, (fields) => fields.minusSubtrees(FieldSet.of(paths)));
}

/** Adds fields to an entry, which is made if the object has none like it. */
export function grant(heir: Omit<Entry, 'fields'>, fields: FieldSet): Rewrite {
  return (object) => {
    const entries = entriesOf(object);
    const existing = entries.find((entry) => isSame(entry, heir));
    const merged = { ...(existing ?? heir), fields: existing?.fields.union(fields) ?? fields };
    return withEntries(object, [...entries.filter((entry) => entry !== existing), merged]);
  };
}

export function without(object: KubeObject, path: Path): KubeObject {
  const edit = removal(object, path);
  return edit ? applyEdits(object, [edit]) : object;
}

/** Takes a field out of last-applied, so that a manifest without it does not delete it. */
export function forget(path: Path): Rewrite {
  return (object) => {
    const record = lastAppliedOf(object);
    return record ? withAnnotation(object, LAST_APPLIED, `${stringifyJson(without(record, path))}\n`) : object;
  };
}

export const dropLastApplied: Rewrite = (object) => withAnnotation(object, LAST_APPLIED, undefined);
