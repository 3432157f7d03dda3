import { claimsOf } from '../claims';
import type { FieldSet } from '../field-set';
import { at, equal, stringAt } from '../json';
import { entriesOf, type Entry, withoutEntries } from '../managed-fields';
import type { KubeObject } from '../object';
import { fieldPath } from '../path';
import { schemaOf } from '../schema';
import { decode, emptyObject } from '../store/decode';
import { emptyMapProblems } from '../store/validation/immutable';
import type { Conflict, Problem, Target, WriteResult } from '../write';
import { liveProblems, schemaProblems } from './check';
import { commit, requireSchema } from './commit';
import { forgivablePaths, refreshLastApplied } from './last-applied';
import { mergeMaps } from './merge';
import { changesBetween, dispossess, fieldsOfAll, isApplyEntryOf, tracked, withoutStatus } from './ownership';
import { prune } from './prune';
import { attempt, refuseFor } from './refusal';
import { requireComparable, requirePrunable, standingEntries, strandedEntries } from './versions';

export interface ApplyOptions {
  manager: string;
  force?: boolean;
}

/** The server treats this manager alone as the heir of client-side apply. */
export const KUBECTL = 'kubectl';

/** One server-side apply request. */
export function serverSideApply(manifest: KubeObject, target: Target, options: ApplyOptions): WriteResult {
  return attempt(() => {
    requireSchema(target);
    refuseFor(manifestProblems(manifest, target));
    refuseFor(liveProblems(target));
    return apply(withoutEntries(manifest), target, options);
  });
}

function apply(manifest: KubeObject, target: Target, options: ApplyOptions): WriteResult {
  const { kind, now } = target;
  const { manager } = options;
  const live = withoutEntries(target.live ?? {});
  const entries = entriesBefore(target);
  const previous = entries.find((entry) => isApplyEntryOf(manager, entry));
  const others = entries.filter((entry) => entry !== previous);
  if (previous) requirePrunable(target, previous);

  const claimed = withoutStatus(kind, claimsOf(schemaOf(kind), manifest));
  const owned = tracked(kind, claimed);
  // Most applies claim what they did before. They prune nothing, and that set is already encoded.
  const fields = previous?.fields.equals(owned) ? previous.fields : owned;
  let merged = mergeMaps(schemaOf(kind), live, manifest);
  if (previous && previous.fields !== fields) {
    merged = prune(kind, merged, { previous: previous.fields, claimed, others: fieldsOfAll(others) });
  }
  const changes = changesBetween(kind, live, merged);
  requireComparable(target, others, changes);
  const conflicts = options.force ? [] : conflictsOver(changes.written, others, target, manager);
  if (conflicts.length > 0) return { status: 'conflict', conflicts };

  const time = equal(live, merged) ? previous?.time : now;
  const { apiVersion } = kind.resource;
  const own: Entry = { manager, operation: 'Apply', apiVersion, time, fields };
  const decoded = decode(kind, merged, 'merged');
  // The check of the manifest has passed every field that is left, so what storage does not know it drops silently.
  const problems = decoded.problems
    .filter(({ cause }) => cause !== 'unknown-field')
    .concat(emptyMapProblems(merged, target));
  if (problems.length > 0) return { status: 'invalid', problems, merged };
  const object = manager === KUBECTL ? refreshLastApplied(kind, decoded.object, manifest) : decoded.object;
  return commit(object, [own, ...dispossess(others, changes)], target);
}

function manifestProblems(manifest: KubeObject, { kind, live }: Target): Problem[] {
  const problems = schemaProblems(kind, withoutEntries(manifest));
  if (Array.isArray(at(manifest, 'metadata', 'managedFields'))) {
    const detail = 'cannot be sent in a server-side apply';
    problems.unshift({ cause: 'managed-fields-set', path: fieldPath('metadata', 'managedFields'), detail });
  }
  if (!live && stringAt(manifest, 'metadata', 'uid')) {
    const detail = 'names an object that no longer exists';
    problems.push({ cause: 'stale-version', path: fieldPath('metadata', 'uid'), detail });
  }
  return problems;
}

/** An object that nobody has tracked so far belongs to a placeholder, as if that had created it. */
function entriesBefore(target: Target): Entry[] {
  const { kind, live, now } = target;
  const entries = entriesOf(live);
  if (live && entries.length === 0) {
    const fields = changesBetween(kind, emptyObject(kind), live).written;
    const { apiVersion } = kind.resource;
    return [{ manager: 'before-first-apply', operation: 'Update', apiVersion, time: now, fields }];
  }
  refuseFor(
    strandedEntries(target, entries).map((owner) => ({
      cause: 'removed-version',
      path: fieldPath('apiVersion'),
      detail: `cannot be converted to ${owner.apiVersion}, which the CRD no longer has`,
      owner,
    })),
  );
  return standingEntries(target, entries);
}

function conflictsOver(written: FieldSet, others: Entry[], { kind, live }: Target, manager: string): Conflict[] {
  const contested = others.filter((owner) => !owner.fields.intersect(written).isEmpty);
  if (!live || contested.length === 0) return [];
  const unforgiven = manager === KUBECTL ? written.minus(forgivablePaths(kind, live)) : written;
  return contested.flatMap((owner) =>
    owner.fields
      .intersect(unforgiven)
      .paths()
      .map((path) => ({ path, owner })),
  );
}
