import { FieldSet } from '../engine/field-set';
import { entriesOf, type Entry, type Manager, managerKey } from '../engine/managed-fields';
import type { KubeObject } from '../engine/object';
import { type Path, valueAt } from '../engine/path';
import { LAST_APPLIED_PATH } from '../engine/writes/last-applied';
import { managersOf } from '../findings/managers';

export interface Transfer {
  path: Path;
  from: Manager[];
  to: Manager[];
  /** Whether both objects have the field. */
  stays: boolean;
}

const BOOKKEEPING = FieldSet.of([LAST_APPLIED_PATH, ['f:status']]);

/** The fields whose owners differ between two states of an object. */
export function transfersBetween(before: KubeObject, after: KubeObject): Transfer[] {
  const [old, now] = [entriesOf(before), entriesOf(after)];
  const fieldsOf = (entries: readonly Entry[], key?: string): FieldSet =>
    entries.reduce(
      (all, entry) => ((key ?? managerKey(entry)) === managerKey(entry) ? all.union(entry.fields) : all),
      FieldSet.EMPTY,
    );
  const moved = [...new Set([...old, ...now].map(managerKey))].reduce((all, key) => {
    const [had, has] = [fieldsOf(old, key), fieldsOf(now, key)];
    return all.union(had.minus(has)).union(has.minus(had));
  }, FieldSet.EMPTY);
  const everything = fieldsOf([...old, ...now]);
  const leaves = moved
    .minusSubtrees(BOOKKEEPING)
    .paths()
    .filter((path) => everything.at(path).children.size === 0);
  return leaves.map((path) => ({
    path,
    from: managersOf(old.filter(({ fields }) => fields.has(path))),
    to: managersOf(now.filter(({ fields }) => fields.has(path))),
    stays: valueAt(before, path) !== undefined && valueAt(after, path) !== undefined,
  }));
}
