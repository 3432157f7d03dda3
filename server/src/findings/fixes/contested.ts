import { applyEdits, type FieldEdit } from '../../engine/edit';
import { type Path, valueAt } from '../../engine/path';
import type { Assessment } from '../assessment';
import { isBulky } from '../difference';
import type { Fix } from '../finding';
import { isAutoscaler } from '../managers';
import { fieldName, listed, showValue } from '../wording';
import { assignment, assignmentsBetween, removal } from '../../engine/path-edits';
import { handOver } from './hand-over';
import type { Trial } from './trial';

/** Takes fields out of the manifest so that their live values stay: by the edit alone, or after a hand-over. */
export function leaveToOwner(trial: Trial, paths: readonly Path[]): Fix[] {
  const { assessment } = trial;
  const { manifest } = assessment.situation;
  const edits = paths.flatMap(
    (path) => removal(manifest, path) ?? removal(manifest, assessment.alias(path) ?? path) ?? [],
  );
  if (edits.length < paths.length) return [];
  const tried = trial.attempt(paths, { edits });
  if (tried && !assessment.live)
    return [{ title: `Remove ${namesOf(paths)}${leaving(assessment, paths)}`, preferred: false, edits }];
  if (!tried || !trial.keepsLive(tried, paths)) return handOver(trial, paths, edits);
  return [
    {
      title: `Remove ${namesOf(paths)}${leaving(assessment, paths)}${stays(assessment, paths)}`,
      preferred: tried.clean,
      edits,
    },
  ];
}

/** Writes the live values into the manifest. */
export function matchLive(trial: Trial, paths: readonly Path[]): Fix[] {
  const { assessment } = trial;
  if (paths.some((path) => assessment.isSecretAt(path))) return [];
  const edits = editsToMatch(assessment, paths);
  const tried = edits.length > 0 ? trial.attempt(paths, { edits }) : undefined;
  if (!tried || (tried.after.result && !trial.keepsLive(tried, paths))) return [];
  const [path = []] = paths;
  const value = assessment.shown('live', path);
  const isNew = paths.every((each) => valueAt(assessment.situation.manifest, each) === undefined);
  const owned = paths.some((each) => {
    const live = assessment.part('live', each);
    return live && assessment.owners(live, 'other').length > 0;
  });
  const sharing = assessment.applier.serverSide && owned ? ' and share ownership' : '';
  const one =
    value === undefined
      ? `Remove ${fieldName(path)}, as in the cluster`
      : `Match the live value${isBulky(value) ? ` of ${fieldName(path)}` : ` ${showValue(value)}`}${sharing}`;
  const matching = paths.length > 1 ? `Match the live values of ${namesOf(paths)}${sharing}` : one;
  const title = isNew ? `Add ${namesOf(paths)} to the manifest${stays(assessment, paths)}` : matching;
  // Matching gives up the value that the manifest has; adding gives up nothing.
  return [{ title, preferred: isNew && tried.clean, edits }];
}

function editsToMatch({ situation: { manifest }, live }: Assessment, paths: readonly Path[]): FieldEdit[] {
  const absent = paths.filter((path) => valueAt(live, path) === undefined);
  const matched = paths.reduce((document, path) => {
    const value = valueAt(live, path);
    return value === undefined ? document : applyEdits(document, [assignment(document, path, value)]);
  }, manifest);
  return [...assignmentsBetween(manifest, matched), ...absent.flatMap((path) => removal(manifest, path) ?? [])];
}

export function namesOf(paths: readonly Path[]): string {
  return paths.length > 2 ? `all ${paths.length} fields` : listed(paths.map(fieldName));
}

/** " (stays 5)", where the value is short and may be shown. */
export function stays(assessment: Assessment, [path = [], ...more]: readonly Path[]): string {
  const value = assessment.shown('live', path);
  if (more.length > 0) return ' (their values stay)';
  if (value === undefined) return '';
  return isBulky(value) || assessment.isSecretAt(path) ? ' (its value stays)' : ` (stays ${showValue(value)})`;
}

export function leaving(assessment: Assessment, [path = [], ...more]: readonly Path[]): string {
  if (more.length > 0) return ' and leave them to their owners';
  const live = assessment.part('live', path);
  const owners = live ? assessment.owners(live, 'other') : [];
  const scaled =
    owners.some(isAutoscaler) || (fieldName(path) === 'replicas' && assessment.situation.autoscalers.length > 0);
  if (scaled) return ' and leave it to the autoscaler';
  return owners.length > 0 ? ` and leave it to ${listed([...new Set(owners.map(({ manager }) => manager))])}` : '';
}
