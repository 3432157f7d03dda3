import { entriesOf, type Entry, withEntries } from '../managed-fields';
import type { KubeObject } from '../object';
import { capUpdates } from './cap';
import { fieldsOfAll, isApplyEntryOf } from './ownership';

/**
 * Moves the chosen entries into a manager's Apply entry, as tools do by patching managedFields before an apply.
 * Entries with a subresource are never moved. Without an Apply entry, the first chosen one becomes it. A chosen entry
 * at another apiVersion than the Apply entry's is discarded, unless `anyVersion` has its paths taken as they stand.
 */
export function adoptEntries(
  object: KubeObject,
  manager: string,
  chosen: (entry: Entry) => boolean,
  { anyVersion = false } = {},
): { object: KubeObject; adopted: string[] } {
  const entries = entriesOf(object);
  const existing = entries.find((entry) => isApplyEntryOf(manager, entry));
  const moved = entries.filter((entry) => entry !== existing && !entry.subresource && chosen(entry));
  const base = existing ?? moved[0];
  if (!base || moved.length === 0) return { object, adopted: [] };
  const fields = fieldsOfAll([base, ...moved.filter((entry) => anyVersion || entry.apiVersion === base.apiVersion)]);
  const rest = entries.filter((entry) => entry !== existing && !moved.includes(entry));
  return {
    object: withEntries(object, capUpdates([{ ...base, manager, operation: 'Apply', fields }, ...rest])),
    adopted: [...new Set(moved.map((entry) => entry.manager))],
  };
}
