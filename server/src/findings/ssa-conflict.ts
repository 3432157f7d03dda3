import { equal } from '../engine/json';
import type { Entry } from '../engine/managed-fields';
import { type Path, pathKey } from '../engine/path';
import type { Assessment } from './assessment';
import { describeLoss, isBulky, whyWhole } from './difference';
import type { Descriptor, Found } from './finding';
import { leaveToOwner, matchLive } from './fixes/contested';
import { force, takeFromOwners } from './fixes/other-ways';
import { managersOf } from './managers';
import { fieldName, sentences, showValue } from './wording';

/**
 * > `kubectl apply --server-side` will be refused: replicas is owned by an autoscaler (kube-controller-manager, through
 * > /scale). It is 5, and the manifest says 3.
 *
 * Remove the field and leave it to its owner, or match the live value and share it. If a person set it, you are also
 * offered a command that takes over only that field. `--force-conflicts` takes over every field in conflict. The server
 * compares before it fills in defaults, so `cpu: 1000m` conflicts with a stored `"1"`. Use the live spelling to avoid
 * that.
 */
export const SSA_CONFLICT: Descriptor<'ssa-conflict'> = {
  code: 'ssa-conflict',
  severity: 'error',
  meaning: 'The server will refuse the apply: another manager owns the field with another value.',
  find: conflicts,
  onField: 'refused, conflict',
};

function conflicts(assessment: Assessment): Found[] {
  const { result } = assessment.prediction;
  if (result.status !== 'conflict') return [];
  const byPath = new Map<string, { path: Path; owners: Entry[] }>();
  for (const { path, owner } of result.conflicts) {
    const key = pathKey(path);
    byPath.set(key, { path, owners: [...(byPath.get(key)?.owners ?? []), owner] });
  }
  const all = [...byPath.values()].map(({ path }) => path);
  return [...byPath.values()].map(({ path, owners }) => ({
    path,
    message: describe(assessment, path, owners),
    managers: managersOf(owners),
    fixes: (trial) => [
      ...leaveToOwner(trial, [path]),
      ...matchLive(trial, [path]),
      ...(all.length > 1 ? trial.once('all', () => [...leaveToOwner(trial, all), ...matchLive(trial, all)]) : []),
      ...takeFromOwners(trial, path, owners),
      ...trial.once('force', () => force(trial, all)),
    ],
  }));
}

function describe(assessment: Assessment, path: Path, owners: Entry[]): string {
  const start = `${assessment.applier.subject} will be refused: ${fieldName(path)} is owned by ${assessment.name(managersOf(owners))}`;
  const elsewhere = owners.find(({ apiVersion }) => apiVersion !== assessment.kind.resource.apiVersion);
  const [live, wanted] = [assessment.part('live', path), assessment.part('wanted', path)];
  if (elsewhere && !live) return `${start}, who wrote it at ${elsewhere.apiVersion}, where the field has this name.`;
  if (path[0] === 'f:stringData' && assessment.isSecretAt(path)) {
    return `${start}. stringData is never stored, so two managers conflict on it even with equal values.`;
  }
  if (assessment.isSecretAt(path)) return `${start}, with another value.`;
  // A dry run can name a field that neither side has under that name.
  if (!live && !wanted) return `${start}.`;
  const [theirs, ours] = [assessment.shown('live', path), assessment.shown('sent', path)];
  if (equal(live?.value, wanted?.value)) {
    return sentences(
      `${start}.`,
      'The stored value would not change, but the server compares before it fills in defaults and canonical forms:',
      `it has ${showValue(theirs)}, and the manifest has ${showValue(ours)}.`,
    );
  }
  if (!isBulky(theirs) && !isBulky(ours)) {
    return `${start}. It is ${showValue(theirs)}, and the manifest says ${showValue(ours)}.`;
  }
  const loss = describeLoss(theirs, wanted?.value ?? ours, 'Forcing would lose');
  return sentences(`${start}, with another value.`, live && whyWhole(assessment, live), loss);
}
