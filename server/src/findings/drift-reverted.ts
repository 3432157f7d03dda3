import { equal } from '../engine/json';
import { samePath } from '../engine/path';
import { type Assessment, REPLICAS } from './assessment';
import type { Change } from './changes';
import type { Descriptor, Fix, Found } from './finding';
import { leaveToOwner, matchLive } from './fixes/contested';
import type { Trial } from './fixes/trial';
import { fieldName, showValue } from './wording';

/**
 * > `kubectl apply` will change replicas from 0 to 3. Someone scaled it to 0, which left it with no owner to protect
 * > it.
 *
 * Match the live value, or remove the field. A server-side applier keeps no record of its last apply, so without
 * last-applied or a Helm record only a scale to 0 is caught: a field that was removed by hand looks like a new one.
 */
export const DRIFT_REVERTED: Descriptor<'drift-reverted'> = {
  code: 'drift-reverted',
  severity: 'warning',
  meaning: 'The apply puts back a field that someone changed and left with no owner.',
  find: revertedDrift,
  hazard: 'overwrites',
};

function revertedDrift(assessment: Assessment): Found[] {
  return assessment.changes
    .filter((change) => isDrift(assessment, change))
    .map((change) => ({
      path: change.path,
      message: describe(assessment, change),
      managers: [],
      fixes: (trial) => fixesFor(trial, change),
    }));
}

function fixesFor(trial: Trial, { path, before }: Change): Fix[] {
  const matching = matchLive(trial, [path]);
  // For a field that the cluster lacks, the two are the same edit.
  return !before && matching.length > 0 ? matching : [...leaveToOwner(trial, [path]), ...matching];
}

function isDrift(assessment: Assessment, { type, path, before }: Change): boolean {
  if ((type !== 'added' && type !== 'modified') || !assessment.sets(path)) return false;
  if (before && assessment.owners(before, 'self', 'earlier', 'other').length > 0) return false;
  const recorded = assessment.part('record', path) ?? assessment.part('record', assessment.alias(path) ?? path);
  // With no record of the last apply, only a 0 tells a change by hand from a default.
  if ((recorded?.value ?? null) === null) return samePath(path, REPLICAS) && before?.value === 0;
  const applied = assessment.part('recordWithDefaults', path);
  return applied !== undefined && !equal(applied.value, before?.value);
}

function describe(assessment: Assessment, { path, before }: Change): string {
  const { subject } = assessment.applier;
  const name = fieldName(path);
  if (!before) return `${subject} will put back ${name}, which was removed from the cluster after the last apply.`;
  if (assessment.isSecretAt(path)) return `${subject} will put back ${name}, which was changed after the last apply.`;
  const [from, to] = [assessment.shown('live', path), assessment.shown('result', path)].map(showValue);
  const cause = samePath(path, REPLICAS) && before.value === 0 ? 'Someone scaled it to 0' : 'Someone changed it';
  return `${subject} will change ${name} from ${from} to ${to}. ${cause}, which left it with no owner to protect it.`;
}
