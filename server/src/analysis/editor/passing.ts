import { identityKey } from '../../engine/object';
import type { Code } from '../../findings/finding';
import type { FileReport } from '../facade';
import type { FindingReport, ObjectReport } from '../report';

/** A half-typed line causes these. Conflicts and overwrites show at once. */
const PASSING: readonly Code[] = ['apply-rejected', 'field-reset', 'field-deleted', 'field-left-behind', 'not-checked'];

/** The report to show while someone types: without the new findings and problems that the next key may undo. */
export function withoutPassing(report: FileReport, before: FileReport | undefined): FileReport {
  const known = new Set(
    before?.objects.flatMap((object) => passingIn(object).map((finding) => keyOf(object, finding))),
  );
  const objects = report.objects.map((object) => {
    const fresh = new Set(passingIn(object).filter((finding) => !known.has(keyOf(object, finding))));
    if (fresh.size === 0) return object;
    const findings = object.findings.filter((finding) => !fresh.has(finding));
    return Object.create(object, { findings: { value: findings } }) as ObjectReport;
  });
  return { ...report, objects, problems: before?.problems.length ? report.problems : [] };
}

function passingIn({ findings }: ObjectReport): FindingReport[] {
  return findings.filter(({ code }) => PASSING.includes(code));
}

function keyOf(object: ObjectReport, { code, path }: FindingReport): string {
  return `${identityKey(object)} ${code} ${path}`;
}
