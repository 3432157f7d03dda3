import type { AuditedUnit, AuditReport, AuditSummary, ObjectReport, Selection } from '../../analysis/index';
import { inertJson, visible } from '../escape';
import { count } from '../names';
import { replaceFile } from '../replace-file';
import { type Fixes, groupsOf, tryFixes } from '../results';
import type { Session } from '../session';
import { stderr, stdout, type Style, styleOf } from '../terminal';
import { findingLines } from '../text/findings';
import { moment, paragraph } from '../text/prose';
import { noteLines, uncheckedLines, unverifiedLines, verdictLine } from '../text/summary';
import { exitStatus, NO_ANSWER } from '../verdict';
import { type CheckFlags, printReport } from './check';

export interface AuditFlags extends CheckFlags {
  script?: string;
  saveSnapshot?: string;
}

const COLORS = { blocked: 'red', 'at-risk': 'yellow', unknown: 'blue', ready: 'green' } as const;

export async function audit(selection: Selection, flags: AuditFlags, session: Session): Promise<number> {
  const { lens, run, progress } = session;
  const { report, snapshot } = await lens.audit(selection, {
    ...{ options: run.options, signal: run.signal, records: flags.saveSnapshot !== undefined },
    onProgress: ({ objects, kinds, total }) =>
      progress.show(`Audited ${count(objects, 'object')}; kinds`, kinds, total),
  });
  run.signal.throwIfAborted();
  const status = await print(report, flags, session);
  if (flags.script !== undefined && flags.script !== '-') {
    await replaceFile(flags.script, report.audit.script());
    await stderr.print([`Wrote the plan to ${visible(flags.script)}. Read it before you run it.`]);
  }
  if (flags.saveSnapshot !== undefined && snapshot !== undefined) {
    await replaceFile(flags.saveSnapshot, inertJson(snapshot));
  }
  return run.options.strict && report.audit.unverified.length > 0 ? NO_ANSWER : status;
}

async function print(report: AuditReport, flags: AuditFlags, session: Session): Promise<number> {
  if (flags.script === '-') {
    session.finish();
    await stdout.write(report.audit.script());
    await stderr.print(uncheckedLines(report.objects, stderr));
    return exitStatus(report, flags);
  }
  if (flags.output !== 'text') {
    // JSON has the units as data.
    const verdicts =
      flags.output === 'json' ? [] : report.audit.units.map((unit) => `${titleOf(unit)}: ${unit.summary}.`);
    const notes = [...verdicts, ...(report.notes ?? []), ...remarksOn(report.audit)];
    const status = await printReport({ ...report, notes }, flags, session);
    if (flags.output === 'github' && report.objects.length === 0) {
      await stderr.print(paragraph(report.audit.headline, stderr));
    }
    return status;
  }
  const style = styleOf(stdout);
  const fixes = await tryFixes(groupsOf(report.objects), report, { ...session, allFixes: true });
  session.finish();
  await stdout.print([
    ...report.audit.units.flatMap((unit) => unitLines(unit, fixes, style)),
    ...closingLines(report, flags, style),
  ]);
  return exitStatus(report, flags);
}

function remarksOn({ unverified, recordedAt }: AuditSummary): string[] {
  return [
    ...unverified.map(({ message, objects }) => `Not verified: ${message} (${count(objects, 'quiet object')})`),
    ...(recordedAt ? [`From a snapshot recorded ${moment(recordedAt)}.`] : []),
  ];
}

function titleOf({ name }: AuditedUnit): string {
  return name.replace(/^the /, '').replace(/^./, (first) => first.toUpperCase());
}

function unitLines(unit: AuditedUnit, fixes: Fixes, style: Style): string[] {
  const { status, summary, total, objects } = unit;
  const { bold, dim, [COLORS[status]]: paint } = style.colors;
  const size = total > 0 ? dim(` (${count(total, 'object')})`) : '';
  const inner = { ...style, width: style.width - 2 };
  const kinds = objects.filter(isWholeKind);
  const groups = groupsOf(objects.filter((object) => !isWholeKind(object)));
  const findings = [
    ...groups.flatMap((group) => findingLines(group, () => [], fixes, inner)),
    ...kindLines(kinds, inner),
  ];
  const body = [...findings, ...noteLines(objects, inner)].map((line) => line && `  ${line}`);
  return [`${bold(visible(titleOf(unit)))}: ${paint(summary)}${size}`, ...(findings.length > 0 ? [''] : []), ...body];
}

function isWholeKind({ name, apiVersion }: ObjectReport): boolean {
  return name === '*' && apiVersion !== '';
}

/** Every kind that could not be listed is named, and each cause is told once. */
function kindLines(kinds: ObjectReport[], style: Style): string[] {
  const reasonOf = ({ findings }: ObjectReport): string | undefined => findings[0]?.reason;
  return [...new Set(kinds.map(reasonOf))].flatMap((reason) => {
    const alike = kinds.filter((kind) => reasonOf(kind) === reason);
    const names = `${count(alike.length, 'kind')} could not be listed: ${alike.map(({ kind }) => kind).join(', ')}.`;
    return [...paragraph(names, style), ...paragraph(alike[0]?.findings[0]?.message ?? '', style, '  '), ''];
  });
}

function closingLines(report: AuditReport, flags: AuditFlags, style: Style): string[] {
  const { audit: summary, objects, notes = [] } = report;
  const isQuiet = objects.every(({ findings, unverified }) => findings.length + unverified.length === 0);
  const hedged = isQuiet && summary.unverified.length > 0;
  return [
    ...(summary.units.length > 0 && summary.units.at(-1)?.objects.length === 0 ? [''] : []),
    ...notes.flatMap((note) => paragraph(note, style, 'note: ')),
    ...unverifiedLines(objects, style),
    ...remarksOn(summary).flatMap((remark) => paragraph(remark, style)),
    `${visible(summary.headline)}.`,
    hedged ? style.colors.bold('No findings, but not all is verified.') : verdictLine(report, flags, style),
  ];
}
