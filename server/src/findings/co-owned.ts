import { FieldSet } from '../engine/field-set';
import { type Entry, entriesOf, managerKey, managerOf } from '../engine/managed-fields';
import { keyOf, nameOf, type Path, pathKey } from '../engine/path';
import type { Assessment } from './assessment';
import { isRespected } from './drift-hidden';
import type { Finding } from './finding';
import { leaveToOwner } from './fixes/contested';
import { relationOf } from './identities';
import { counted, fieldName } from './wording';

/** `taken` holds the paths that have a finding already. */
export function coOwnership(assessment: Assessment, taken: ReadonlySet<string>): Finding[] {
  const { applier, result, live } = assessment;
  const entries = entriesOf(result);
  const isSelf = (entry: Entry): boolean => relationOf(entry, applier) === 'self';
  if (!applier.serverSide || entries.every(isSelf)) return [];
  const setOf = (all: readonly Entry[]): FieldSet => all.find(isSelf)?.fields ?? FieldSet.EMPTY;
  const gained = setOf(entries).minus(setOf(entriesOf(live)));
  if (gained.isEmpty) return [];
  const fields = (assessment.part('sent')?.leaves() ?? []).map(({ path }) => path);
  const candidates = fields.filter((path) => gained.has(path) && !isKey(path) && !isRespected(assessment, path));
  const others = new Map(entries.filter((entry) => !isSelf(entry)).map((entry) => [managerKey(entry), entry]));
  const used = new Set(taken);
  return [...others.values()].flatMap((other): Finding[] => {
    const shared = candidates.filter((path) => other.fields.has(path));
    const path = shared.find((candidate) => !used.has(pathKey(candidate)));
    if (!path) return [];
    used.add(pathKey(path));
    const more = shared.length > 1 ? ` and ${counted(shared.length - 1, 'more field')}` : '';
    const later = applier.force
      ? 'A later change by either will take it from the other'
      : 'The next change will conflict';
    const message = `${applier.subject} will share ${fieldName(path)}${more} with ${assessment.name([other])}. ${later}.`;
    const fixes: Finding['fixes'] = (trial) => leaveToOwner(trial, [path]);
    return [{ code: 'co-owned', severity: 'hint', path, message, managers: [managerOf(other)], fixes }];
  });
}

// An item's key cannot change, so sharing it never conflicts.
function isKey(path: Path): boolean {
  const [item, name] = [path.at(-2), nameOf(path.at(-1))];
  return item?.[0] === 'k' && name !== undefined && Object.hasOwn(keyOf(item), name);
}
