import { type Entry, managerOf } from '../engine/managed-fields';
import { keyOf, nameOf, type Path } from '../engine/path';
import { type Descriptor, type Finding, findingOf } from './finding';
import { nameManager } from './managers';
import { capitalised, counted, fieldName } from './wording';

/**
 * Only `applylens audit` reports it. It is a `kubectl create`, a change by hand that the source has since taken up, an
 * old tool or an old `--field-manager`. An entry at an apiVersion that is no longer served is one too.
 *
 * > A manual `kubectl create` (kubectl-create) still owns replicas and 6 more fields that `kubectl apply` sets. Under
 * > server-side apply, a change to one of them can conflict, and one that the manifest drops stays.
 *
 * Run the command that takes the fields from that entry. It changes no value. [Auditing a cluster](audit.md) says more.
 */
export const STALE_MANAGER: Descriptor<'stale-manager'> = {
  code: 'stale-manager',
  severity: 'warning',
  meaning: "An entry that no longer writes co-owns the applier's fields.",
};

/** `who` names the applier. `shared` is not empty. */
export function staleManager(entry: Entry, shared: readonly Path[], who: string): Finding {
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

export function unservedEntry(entry: Entry, builtIn: boolean): Finding {
  const bite = builtIn
    ? 'The next write discards it, and a server-side apply then no longer prunes its fields.'
    : 'Once the CRD drops that version, every server-side apply of this object fails.';
  const message = `The entry of ${entry.manager} is at ${entry.apiVersion}, which is no longer served. ${bite}`;
  return findingOf(STALE_MANAGER, { path: [], message, managers: [managerOf(entry)] });
}

function isItemKey(path: Path): boolean {
  const [item, name] = [path.at(-2), nameOf(path.at(-1))];
  return item?.[0] === 'k' && name !== undefined && Object.hasOwn(keyOf(item), name);
}
