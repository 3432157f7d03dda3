import type { Finding } from '../../findings/finding';
import { counted, listed } from '../../findings/wording';
import type { Verdict } from '../verdict';

const HAZARDS: [codes: Finding['code'][], verb: string][] = [
  [['silent-overwrite', 'forced-takeover', 'drift-reverted'], 'overwrites'],
  [['field-reset'], 'resets'],
  [['field-deleted'], 'deletes'],
  [['field-left-behind'], 'leaves behind'],
  [['change-ignored'], 'ignores'],
];

// An editor asks for every object's on each keystroke.
const summaries = new WeakMap<Verdict, string>();

/** The outcome in a few words. */
export function summaryOf(verdict: Verdict): string {
  let summary = summaries.get(verdict);
  if (summary === undefined) summaries.set(verdict, (summary = summarise(verdict)));
  return summary;
}

function summarise({ outcome, findings, assessment }: Verdict): string {
  const count = (codes: Finding['code'][], severity?: string): number =>
    findings.filter((finding) => codes.includes(finding.code) && (severity ?? finding.severity) === finding.severity)
      .length;
  if (outcome === 'unknown') return 'not checked';
  if (outcome === 'delete') return 'deletes the object';
  if (outcome === 'rejected') {
    const conflicts = count(['ssa-conflict']);
    return conflicts > 0
      ? `refused: ${counted(conflicts, 'conflict')}`
      : `refused: ${counted(count(['apply-rejected']), 'error')}`;
  }
  if (assessment?.prediction.recreates) return 'deletes and recreates the object';
  const main = {
    create: 'creates the object',
    unchanged: 'no change',
    change: `changes ${counted(assessment?.changes.length ?? 0, 'field')}`,
  };
  const hazards = HAZARDS.flatMap(([codes, verb]) =>
    count(codes, 'warning') > 0 ? [`${verb} ${count(codes, 'warning')}`] : [],
  );
  return hazards.length > 0 ? `${main[outcome]}, ${listed(hazards)}` : main[outcome];
}
