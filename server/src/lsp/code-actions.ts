import { setImmediate } from 'node:timers/promises';
import {
  type CancellationToken,
  type CodeAction,
  CodeActionKind,
  type CodeActionParams,
  type Diagnostic,
  type Range,
} from 'vscode-languageserver';
import type { FindingReport, FixReport } from '../analysis';
import { SERVER_COMMANDS } from './commands';
import { findingDiagnostic, rangeIn } from './diagnostics';
import type { View } from './open-document';
import type { Session } from './session';
import { oneLine } from './text';
import { workspaceEdit } from './workspace-edit';

/** Each fix is tried before it is offered, and editors ask unprompted for whatever is selected. */
const MOST_FINDINGS = 25;

/** The quick fixes of the findings on these lines. No other kind is offered, so nothing is ever fixed on save. */
export async function codeActions(
  { textDocument: { uri }, range, context }: CodeActionParams,
  token: CancellationToken,
  session: Session,
): Promise<CodeAction[]> {
  if (context.only && !context.only.some((kind) => kind === CodeActionKind.QuickFix || kind === '')) return [];
  const view = await session.documents.viewAsAsked(uri);
  if (!view) return [];
  const offers = new Map<string, { fix: FixReport; diagnostics: Diagnostic[] }>();
  for (const finding of findingsIn(view, range)) {
    if (token.isCancellationRequested) return [];
    for (const fix of await finding.fixes()) {
      // A fix for all of an object's conflicts comes once from each of them.
      const key = JSON.stringify([fix.title, fix.edits, fix.command]);
      const diagnostics = [...(offers.get(key)?.diagnostics ?? []), findingDiagnostic(finding, view.file)];
      offers.set(key, { fix, diagnostics });
    }
    // Work that never waits would leave a cancellation, and every other request, unheard.
    await setImmediate();
  }
  if (view.text.version !== view.report.version) return [];
  return [...offers.values()].map(({ fix, diagnostics }) => ({ ...action(fix, session), diagnostics }));
}

function findingsIn({ file, report }: View, { start, end }: Range): FindingReport[] {
  // A selection of whole lines ends at the start of the next one.
  const last = end.character === 0 && end.line > start.line ? end.line - 1 : end.line;
  const touched = (range: Range): boolean => range.start.line <= last && range.end.line >= start.line;
  const findings = report.objects.flatMap((object) => object.findings);
  return findings.filter(({ locations }) => touched(rangeIn(locations, file))).slice(0, MOST_FINDINGS);
}

function action({ title, preferred, edits, command }: FixReport, session: Session): CodeAction {
  const handOver = session.editor.extras ? 'applylens.copyCommand' : SERVER_COMMANDS.showCommand;
  return {
    title: oneLine(title),
    kind: CodeActionKind.QuickFix,
    isPreferred: preferred,
    edit: edits.length > 0 ? workspaceEdit(edits, session) : undefined,
    command: command === undefined ? undefined : { title: oneLine(title), command: handOver, arguments: [command] },
  };
}
