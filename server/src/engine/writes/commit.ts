import { equal, sharing, stringAt } from '../json';
import { entriesOf, type Entry, managerKey, withEntries, withoutEntries } from '../managed-fields';
import type { KubeObject } from '../object';
import { fieldPath } from '../path';
import { store } from '../store/store';
import type { Target, WriteResult } from '../write';
import { giveUp, refuse } from './refusal';

export function requireSchema({ kind }: Target): void {
  if (kind.root) return;
  const { kind: name, apiVersion } = kind.resource;
  giveUp(`The cluster publishes no schema for ${name} in ${apiVersion}, so how its fields merge is not known.`);
}

/** The last step of every write: preconditions, then storage. A write that changes nothing leaves even the times. */
export function commit(decoded: KubeObject, entries: readonly Entry[], target: Target): WriteResult {
  const { live } = target;
  if (live) requireCurrent(decoded, live);
  const result = store(withEntries(sharing(decoded, live), entries), target);
  if (result.status !== 'stored' || !live) return result;
  const same =
    sameOwners(entriesOf(live), entriesOf(result.object)) && equal(withoutEntries(live), withoutEntries(result.object));
  return same ? { ...result, object: live } : result;
}

function requireCurrent(object: KubeObject, live: KubeObject): void {
  for (const name of ['uid', 'resourceVersion']) {
    const [sent, stored] = [stringAt(object, 'metadata', name), stringAt(live, 'metadata', name)];
    if (!sent || sent === stored || (name === 'resourceVersion' && sent === '0')) continue;
    const path = fieldPath('metadata', name);
    if (!stored) giveUp(`The write depends on metadata.${name}, and the live object's is not known.`, path);
    refuse('stale-version', path, `is ${sent}, but the live object's is ${stored}`);
  }
}

function sameOwners(before: readonly Entry[], after: readonly Entry[]): boolean {
  const matches = (a: Entry, b: Entry): boolean =>
    managerKey(a) === managerKey(b) && a.apiVersion === b.apiVersion && a.fields.equals(b.fields);
  return before.length === after.length && before.every((a) => after.some((b) => matches(a, b)));
}
