import { existsSync } from 'node:fs';
import { CreateFile, type TextEdit as ProtocolEdit, type WorkspaceEdit } from 'vscode-languageserver';
import type { TextEdit } from '../analysis';
import type { Session } from './session';

/** With versions where the client takes them, so that it refuses an edit to text that has changed since. */
export function workspaceEdit(edits: TextEdit[], { documents, editor }: Session): WorkspaceEdit {
  const byFile = new Map<string, ProtocolEdit[]>();
  for (const { file, range, newText } of edits) byFile.set(file, [...(byFile.get(file) ?? []), { range, newText }]);
  const targets = [...byFile].map(([file, edits]) => ({ file, textDocument: documents.identify(file), edits }));
  const { documentChanges, resourceOperations } = editor.capabilities.workspace?.workspaceEdit ?? {};
  if (!documentChanges) {
    return { changes: Object.fromEntries(targets.map(({ textDocument, edits }) => [textDocument.uri, edits])) };
  }
  return {
    documentChanges: targets.flatMap(({ file, ...change }) => {
      const { uri, version } = change.textDocument;
      const create = version === null && resourceOperations?.includes('create') && !existsSync(file);
      return create ? [CreateFile.create(uri), change] : [change];
    }),
  };
}
