import { isWithin } from '../engine/path';
import type { Finding } from '../findings/finding';
import { notChecked } from '../findings/not-checked';
import type { Manifest } from '../manifest/manifest';
import type { Verdict } from './verdict';

/** What is known stays in the report, but an answer with a hole in it is `unknown`. */
export function withDoubts(
  verdict: Verdict,
  doubt: Finding | undefined,
  { object, uncertain = [] }: Manifest,
): Verdict {
  const { assessment } = verdict;
  const unsure = uncertain.flatMap(({ pointer, why }) => {
    const path = assessment?.schema.pathOf(object, pointer) ?? [];
    return verdict.live || path.length === 0 ? [notChecked('beyond-model', why, path)] : [];
  });
  if (!doubt && unsure.length === 0) return verdict;
  const sure = verdict.findings.filter(
    ({ path }) => !unsure.some((hole) => hole.path.length > 0 && isWithin(path, hole.path)),
  );
  const refused =
    verdict.outcome === 'rejected' &&
    !doubt &&
    unsure.every(({ path }) => path.length > 0) &&
    sure.some(({ severity }) => severity === 'error');
  return {
    ...verdict,
    outcome: refused ? 'rejected' : 'unknown',
    findings: [...sure, ...unsure, ...(doubt ? [doubt] : [])],
  };
}
