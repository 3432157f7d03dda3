import type { Entry } from '../managed-fields';

const MAX_UPDATE_ENTRIES = 10;
const ANCIENT = 'ancient-changes';

/** Folds the oldest Update entries into one for each apiVersion, until ten are left. */
export function capUpdates(entries: readonly Entry[]): readonly Entry[] {
  const updates = entries.filter((entry) => entry.operation === 'Update');
  let excess = updates.length - MAX_UPDATE_ENTRIES;
  if (excess <= 0) return entries;
  const kept = new Map(updates.map((entry) => [identity(entry), entry]));
  const oldest = new Map<string, Entry>();
  for (const entry of updates.toSorted(byAge)) {
    const { apiVersion, time } = entry;
    const first = oldest.get(apiVersion);
    if (!first) {
      oldest.set(apiVersion, entry);
      continue;
    }
    const heap: Entry = { manager: ANCIENT, operation: 'Update', apiVersion, time, fields: first.fields };
    const earlier = kept.get(identity(heap));
    if (!earlier) kept.delete(identity(first));
    kept.set(identity(heap), { ...heap, fields: (earlier ?? first).fields.union(entry.fields) });
    // When the heap is itself the second oldest, the server folds it into itself and so loses it.
    kept.delete(identity(entry));
    if (--excess === 0) break;
  }
  return [...entries.filter((entry) => entry.operation === 'Apply'), ...kept.values()];
}

/** The server's own key for an entry, which also breaks ties in age. */
function identity({ manager, operation, apiVersion, subresource }: Entry): string {
  return JSON.stringify({ manager, operation, apiVersion, subresource });
}

function byAge(a: Entry, b: Entry): number {
  const [left, right] = a.time === b.time ? [identity(a), identity(b)] : [a.time ?? '', b.time ?? ''];
  return left < right ? -1 : 1;
}
