import { claimsOf } from '../engine/claims';
import { isEmpty } from '../engine/json';
import { entriesOf, type Entry, latestFirst, managerOf } from '../engine/managed-fields';
import { isItemKey, type Path, valueAt } from '../engine/path';
import type { Appliers } from './appliers';
import type { Assessment } from './assessment';
import { type Descriptor, type Finding, findingOf } from './finding';
import { moveEntry, retireEntry } from './fixes/ownership';
import { isKubernetes, isOneOff, nameManager } from './managers';
import { capitalised, counted, fieldName, lowered } from './wording';

/**
 * Only `applylens audit` reports it. The entry was left by a `kubectl create`, a manual change that your source now has
 * too, an old tool or an old `--field-manager`. An entry at an apiVersion that is no longer served also counts.
 *
 * > A manual `kubectl create` (kubectl-create) still owns replicas and 6 more fields that `kubectl apply` sets. Under
 * > server-side apply, a change to one of them can conflict, and one that the manifest drops stays.
 *
 * Run the command that takes the fields from that entry. It changes no value. [Auditing a cluster](audit.md) says more.
 */
export const STALE_MANAGER: Descriptor<'stale-manager'> = {
  code: 'stale-manager',
  severity: 'warning',
  meaning: "A manager that no longer writes still co-owns the applier's fields.",
};

/** A manifest has an apiVersion, a kind, a name and a namespace, which nobody owns. */
const IDENTITY_FIELDS = 4;

export function staleManagers(assessment: Assessment, appliers: Appliers): Finding[] {
  const { kind, live, schema, prediction, applier } = assessment;
  const { current, rivals, retired, own, contested, changesTool } = appliers;
  // The server drops such an entry of a built-in kind unaided, which matters only for an applier's.
  const unserved = entriesOf(live).filter(
    ({ apiVersion, subresource, manager }) =>
      !kind.resource.servedAt.includes(apiVersion) &&
      (!kind.builtIn || (current !== undefined && !subresource && !isKubernetes(manager))),
  );
  const accounted = [...own, ...unserved, ...rivals.map(({ entry }) => entry)];
  const others = entriesOf(live).filter((entry) => entry.subresource !== 'status' && !accounted.includes(entry));
  const findings = unserved.map((entry) => unservedEntry(entry, kind.builtIn));
  if (!current || others.length === 0) return findings;
  const sets = claimsOf(schema, prediction.sent);
  const who = changesTool ? lowered(applier.subject) : current.who;
  for (const entry of others) {
    const isValue = (path: Path): boolean => entry.fields.at(path).children.size === 0 && !isEmpty(valueAt(live, path));
    const shared = sets.intersect(entry.fields).minusSubtrees(contested).paths().filter(isValue);
    // A name that we do not know is an old deploy tool if it wrote most of the manifest before the applier did.
    const wroteMost = shared.length > 1 && 2 * shared.length >= sets.leafCount - IDENTITY_FIELDS;
    const isEarlier = entry.operation === 'Update' && latestFirst(current.entry ?? entry, entry) <= 0;
    const isOldTool = wroteMost && isEarlier && !isKubernetes(entry.manager);
    const isRetired = entry.manager === applier.manager || retired.includes(entry) || isOldTool;
    if (shared.length === 0 || !(entry.subresource ? isOneOff(entry) : isRetired)) continue;
    findings.push({ ...sharing(entry, shared, who), fixes: (trial) => retireEntry(trial, entry, shared, appliers) });
  }
  return findings;
}

/** `who` names the applier. `shared` is not empty. */
function sharing(entry: Entry, shared: readonly Path[], who: string): Finding {
  const path = shared.find((each) => each[0] !== 'f:metadata' && !isItemKey(each)) ?? shared[0] ?? [];
  const more = shared.length > 1 ? ` and ${counted(shared.length - 1, 'more field')} that` : ', which';
  const name = nameManager(entry, []);
  const owns = `${name === entry.manager ? `The manager ${name}` : capitalised(name)} still owns ${fieldName(path)}${more} ${who} sets.`;
  const bite =
    shared.length > 1
      ? 'a change to one of them can conflict, and one that the manifest drops stays'
      : 'a change to it can conflict, and it stays if the manifest drops it';
  const message = `${owns} Under server-side apply, ${bite}.`;
  return findingOf(STALE_MANAGER, { path, message, managers: [managerOf(entry)] });
}

function unservedEntry(entry: Entry, builtIn: boolean): Finding {
  const bite = builtIn
    ? 'The next write discards it, and a server-side apply then no longer prunes its fields.'
    : 'Once the CRD drops that version, every server-side apply of this object fails.';
  const message = `The entry of ${entry.manager} is at ${entry.apiVersion}, which is no longer served. ${bite}`;
  return findingOf(STALE_MANAGER, {
    path: [],
    message,
    managers: [managerOf(entry)],
    fixes: (trial) => moveEntry(trial, entry),
  });
}
