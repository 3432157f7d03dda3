import { causesOf, type FileReport } from '../analysis';
import { rangeIn } from './diagnostics';
import { identified, titleOf } from './objects';
import type { DocumentState } from './protocol';
import { oneLine, withoutMarks } from './text';

/** What the VS Code client needs for its status bar and views. */
export function documentState(uri: string, file: string, report: FileReport): DocumentState {
  const { version, overlays, unresolvedChart } = report;
  const objects = identified(report.objects).map(({ id, object }) => ({
    id,
    title: titleOf(object),
    line: rangeIn(object.locations, file).start.line,
    context: object.context,
    recordedAt: object.recordedAt,
    applier: object.subject && withoutMarks(object.subject),
    inferred: object.applier?.inferred ?? false,
    outcome: object.outcome,
    summary: oneLine(object.summary),
    unverified: object.unverified.length > 0 ? causesOf([object]).map(({ message }) => oneLine(message)) : undefined,
    renderedFrom: object.renderedFrom,
  }));
  return { uri, version, objects, notChecked: notChecked(report), overlays, unresolvedChart };
}

function notChecked({ objects, problems }: FileReport): DocumentState['notChecked'] {
  const finding = objects.flatMap(({ findings }) => findings).find(({ code }) => code === 'not-checked');
  if (finding) return { reason: finding.reason ?? 'unknown', message: oneLine(finding.message) };
  return problems[0] && { reason: 'unreadable', message: oneLine(problems[0].message) };
}
