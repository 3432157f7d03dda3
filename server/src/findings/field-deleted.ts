import type { Assessment } from './assessment';
import { dropped } from './dropped';
import { whyPruned, willPrune } from './field-reset';
import type { Descriptor, Found } from './finding';
import { matchLive, putBack } from './fixes/contested';
import { handOver, keepUnowned, skipMigration } from './fixes/hand-over';
import { managersOf } from './managers';
import { fieldName, showValue } from './wording';

/**
 * It is only information, unless this apply adopts another manager's fields.
 *
 * > `kubectl apply --server-side` will delete data.host ("db"). This apply adopts the fields of
 * > kubectl-client-side-apply, and then prunes those that the manifest lacks.
 *
 * The first server-side apply after a client-side one does this, and neither `kubectl diff` nor a dry run shows it. To
 * move without losing anything, add the fields to the manifest, or run the command that removes last-applied first.
 */
export const FIELD_DELETED: Descriptor<'field-deleted'> = {
  code: 'field-deleted',
  severity: 'warning',
  meaning: 'A field that the manifest dropped is deleted.',
  find: fieldDeletions,
  passing: true,
  hazard: 'deletes',
};

function fieldDeletions(assessment: Assessment): Found[] {
  const { migrates } = assessment;
  const deleted = assessment.changes.flatMap(({ type, before }) =>
    type === 'removed' && dropped(assessment, before) ? [before] : [],
  );
  const all = deleted.map(({ path }) => path);
  return deleted.map((live): Found => {
    const { path } = live;
    const value = assessment.isSecretAt(path) ? '' : ` (${showValue(assessment.shown('live', path))})`;
    return {
      severity: migrates ? 'warning' : 'information',
      path,
      message: `${willPrune(assessment)} delete ${fieldName(path)}${value}. ${whyPruned(assessment)}`,
      managers: managersOf(assessment.owners(live, 'earlier', 'self')),
      fixes: (trial) => [
        ...(migrates ? matchLive(trial, [path]) : putBack(trial, path)),
        ...(migrates && all.length > 1 ? trial.once('keep', () => matchLive(trial, all)) : []),
        ...(migrates ? trial.once('skip', () => skipMigration(trial, all)) : handOver(trial, [path])),
        ...keepUnowned(trial, path),
      ],
    };
  });
}
