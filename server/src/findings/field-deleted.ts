import type { Assessment } from './assessment';
import { dropped } from './dropped';
import { whyPruned, willPrune } from './field-reset';
import type { Finding } from './finding';
import { matchLive, putBack } from './fixes/contested';
import { handOver, skipMigration } from './fixes/hand-over';
import { managersOf } from './identities';
import { fieldName, showValue } from './wording';

export function fieldDeletions(assessment: Assessment): Finding[] {
  const { migrates } = assessment;
  const deleted = assessment.changes.flatMap(({ type, before }) =>
    type === 'removed' && dropped(assessment, before) ? [before] : [],
  );
  const all = deleted.map(({ path }) => path);
  return deleted.map((live): Finding => {
    const { path } = live;
    const value = assessment.isSecretAt(path) ? '' : ` (${showValue(assessment.shown('live', path))})`;
    return {
      code: 'field-deleted',
      severity: migrates ? 'warning' : 'information',
      path,
      message: `${willPrune(assessment)} delete ${fieldName(path)}${value}. ${whyPruned(assessment)}`,
      managers: managersOf(assessment.owners(live, 'earlier', 'self')),
      fixes: (trial) => [
        ...(migrates ? matchLive(trial, [path]) : putBack(trial, path)),
        ...(migrates && all.length > 1 ? trial.once('keep', () => matchLive(trial, all)) : []),
        ...(migrates ? trial.once('skip', () => skipMigration(trial, all)) : handOver(trial, [path])),
      ],
    };
  });
}
