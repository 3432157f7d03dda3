import { identityKey } from '../engine/object';
import type { Location } from '../manifest/manifest';
import type { ObjectReport } from '../views/report';
import type { FileReport } from './file';

/** The last published report, and the text that it was about. */
export interface Shown {
  report: FileReport;
  text: string;
}

/** While a document cannot be read, its last findings stay. */
export function withLastGood(report: FileReport, file: string, text: string, shown: Shown | undefined): FileReport {
  if (!shown || report.problems.length === 0) return report;
  const present = new Set(report.objects.map(identityKey));
  const lost = shown.report.objects.filter((object) => !present.has(identityKey(object)));
  return { ...report, objects: [...report.objects, ...carriedOver(lost, file, shown.text, text)] };
}

/** They move with their lines, and have no fixes or hovers, since those would point into text that is gone. */
function carriedOver(objects: readonly ObjectReport[], file: string, before: string, after: string): ObjectReport[] {
  const shift = lineShift(before, after);
  const moved = (location: Location): Location => {
    if (location.file !== file) return location;
    const { start, end } = location.range;
    return { file, range: { start: { ...start, line: shift(start.line) }, end: { ...end, line: shift(end.line) } } };
  };
  return objects.map((object) => {
    const { apiVersion, kind, namespace, name, context, recordedAt, applier, subject, renderedFrom, unit, notes } =
      object;
    return {
      ...{ apiVersion, kind, namespace, name, context, recordedAt, applier, subject, renderedFrom, unit, notes },
      unverified: [],
      effects: [],
      outcome: 'unknown',
      summary: 'not checked: the text cannot be read',
      locations: object.locations.map(moved),
      findings: object.findings.map((finding) => ({
        ...finding,
        locations: finding.locations.map(moved),
        fixes: () => Promise.resolve([]),
      })),
      result: () => undefined,
      fieldAt: () => undefined,
      blame: () => [],
      preview: () => object.preview(),
      ownership: () => object.ownership(),
    };
  });
}

/** Lines above the first difference stay, and lines below the last move by the number gained. */
function lineShift(before: string, after: string): (line: number) => number {
  const [old, now] = [before.split('\n'), after.split('\n')];
  let top = 0;
  while (top < old.length && old[top] === now[top]) top++;
  const gained = now.length - old.length;
  return (line) => (line < top ? line : Math.min(now.length - 1, Math.max(top, line + gained)));
}
