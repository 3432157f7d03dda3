import { createHash } from 'node:crypto';
import {
  type CodeAction,
  type Command,
  commands,
  env,
  Range,
  Uri,
  window,
  workspace,
  type WorkspaceEdit,
} from 'vscode';
import type { FixBasis } from '../../server/src/lsp/protocol';
import { columnOf } from './views';

/**
 * VS Code would make an action's edit whatever the file holds by then, and in a tab that stays out of sight. So the
 * edit becomes a command of ours.
 */
export function guarded(action: Command | CodeAction): Command | CodeAction {
  const { edit, command, data } = action as CodeAction & { data?: FixBasis };
  if (!edit || !data) return action;
  const guard = { title: action.title, command: 'applylens.applyFix', arguments: [edit, data, command] };
  return Object.assign(action, { edit: undefined, command: guard });
}

/** Makes an edit if every file still has the text that it was made against, and shows what changed. */
export async function applyFix(edit: WorkspaceEdit, basis: FixBasis, next?: Command): Promise<void> {
  const existing = basis.filter(({ sha256 }) => sha256 !== undefined);
  const documents = await Promise.all(existing.map(({ uri }) => workspace.openTextDocument(Uri.parse(uri))));
  const changed = documents.find((document, i) => digestOf(document.getText()) !== existing[i]?.sha256);
  if (changed) {
    const name = workspace.asRelativePath(changed.uri);
    throw new Error(`${name} has changed since this fix was made, so nothing was edited. Open the light bulb again.`);
  }
  if (!(await workspace.applyEdit(edit))) throw new Error('The edit was refused. Is the file read-only?');
  for (const [uri, [first]] of edit.entries()) {
    if (uri.toString() === window.activeTextEditor?.document.uri.toString()) continue;
    const selection = first && new Range(first.range.start, first.range.start);
    await window.showTextDocument(uri, { viewColumn: columnOf(uri.toString()), selection, preview: false });
  }
  if (next) await commands.executeCommand(next.command, ...((next.arguments ?? []) as unknown[]));
}

export async function copyCommand(text: string): Promise<void> {
  await env.clipboard.writeText(text);
  window.setStatusBarMessage('$(clippy) Copied the command. Nothing was run.', 8000);
}

/** An editor may change a file's line ends as it opens it, which moves no position. */
function digestOf(text: string): string {
  return createHash('sha256').update(text.replace(/\r\n?/g, '\n')).digest('hex');
}
