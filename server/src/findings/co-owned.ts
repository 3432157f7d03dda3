import { FieldSet } from '../engine/field-set';
import { entriesOf, type Entry, managerKey, managerOf } from '../engine/managed-fields';
import { isItemKey, pathKey } from '../engine/path';
import type { Assessment } from './assessment';
import { isRespected } from './drift-hidden';
import type { Descriptor, Found } from './finding';
import { leaveToOwner } from './fixes/contested';
import { relationOf } from './managers';
import { counted, fieldName } from './wording';

/**
 * There is one for each other manager.
 *
 * > `kubectl apply --server-side --field-manager=team-b` will share data.shared with team-a. The next change will
 * > conflict.
 *
 * Remove the fields that are not yours to set.
 */
export const CO_OWNED: Descriptor<'co-owned'> = {
  code: 'co-owned',
  severity: 'hint',
  meaning: 'The apply makes fields shared, so the next change to them will conflict.',
  find: coOwnership,
  followsFixes: true,
};

function coOwnership(assessment: Assessment, taken: ReadonlySet<string>): Found[] {
  const { applier, result, live } = assessment;
  const entries = entriesOf(result);
  const isSelf = (entry: Entry): boolean => relationOf(entry, applier) === 'self';
  if (!applier.serverSide || entries.every(isSelf)) return [];
  const setOf = (all: readonly Entry[]): FieldSet => all.find(isSelf)?.fields ?? FieldSet.EMPTY;
  const gained = setOf(entries).minus(setOf(entriesOf(live)));
  if (gained.isEmpty) return [];
  const fields = (assessment.part('sent')?.leaves() ?? []).map(({ path }) => path);
  // An item's key cannot change, so sharing it never conflicts.
  const candidates = fields.filter((path) => gained.has(path) && !isItemKey(path) && !isRespected(assessment, path));
  const others = new Map(entries.filter((entry) => !isSelf(entry)).map((entry) => [managerKey(entry), entry]));
  const used = new Set(taken);
  return [...others.values()].flatMap((other): Found[] => {
    const shared = candidates.filter((path) => other.fields.has(path));
    const path = shared.find((candidate) => !used.has(pathKey(candidate)));
    if (!path) return [];
    used.add(pathKey(path));
    const more = shared.length > 1 ? ` and ${counted(shared.length - 1, 'more field')}` : '';
    const later = applier.force
      ? 'A later change by either will take it from the other'
      : 'The next change will conflict';
    const message = `${applier.subject} will share ${fieldName(path)}${more} with ${assessment.name([other])}. ${later}.`;
    const fixes: Found['fixes'] = (trial) => leaveToOwner(trial, [path]);
    return [{ path, message, managers: [managerOf(other)], fixes }];
  });
}
