import { identityKey } from '../engine/object';
import { descriptorOf } from '../findings/codes';
import type { FindingReport, ObjectReport } from '../views/report';
import type { FileReport } from './file';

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
  return findings.filter((finding) => descriptorOf(finding).passing);
}

function keyOf(object: ObjectReport, { code, path }: FindingReport): string {
  return `${identityKey(object)} ${code} ${path}`;
}
