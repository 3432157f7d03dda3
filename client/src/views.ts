import {
  commands,
  Disposable,
  EventEmitter,
  type TextDocumentContentProvider,
  Uri,
  ViewColumn,
  window,
  workspace,
} from 'vscode';
import type { ObjectId, PreviewMode } from '../../server/src/lsp/protocol';
import type { Documents } from './documents';
import { oneLine } from './plain-text';

export const PREVIEW_SCHEME = 'applylens-preview';
export const OWNERSHIP_SCHEME = 'applylens-ownership';

/** What a read-only document shows. Its URI carries this, so nothing else needs to remember it. */
export interface Subject {
  /** The manifest. */
  uri: string;
  id: ObjectId;
  mode?: PreviewMode;
  side?: 'live' | 'predicted';
}

/** `name` is what the tab shows, so it must not read as a path. */
export function viewUri(scheme: string, name: string, subject: Subject): Uri {
  return Uri.from({ scheme, path: `/${oneLine(name).replace(/[\\/]/g, '∕')}`, query: JSON.stringify(subject) });
}

export function subjectOf({ scheme, query }: Uri): Subject | undefined {
  return [PREVIEW_SCHEME, OWNERSHIP_SCHEME].includes(scheme) ? (JSON.parse(query) as Subject) : undefined;
}

/** Serves a scheme's read-only documents, and reads each again whenever its manifest is checked again. */
export function serveLiveContent(
  scheme: string,
  documents: Documents,
  read: (subject: Subject) => Promise<string>,
): Disposable {
  const changes = new EventEmitter<Uri>();
  const provider: TextDocumentContentProvider = {
    onDidChange: changes.event,
    // VS Code keeps the old text if this fails, and an old prediction must not pass for a new one.
    provideTextDocumentContent: async (uri) => {
      const subject = subjectOf(uri);
      if (!subject || !isOpen(subject.uri)) return '# Not checked: the manifest is closed. Open it again.\n';
      return read(subject).catch((error: Error) => `# Not checked: ${oneLine(error.message)}\n`);
    },
  };
  return Disposable.from(
    changes,
    workspace.registerTextDocumentContentProvider(scheme, provider),
    documents.onDidChange((manifest) => {
      for (const { uri } of workspace.textDocuments) {
        if (uri.scheme === scheme && subjectOf(uri)?.uri === manifest) changes.fire(uri);
      }
    }),
  );
}

function isOpen(manifest: string): boolean {
  return workspace.textDocuments.some(({ uri }) => uri.toString() === manifest);
}

/** The editor group that shows a document now, if one does. */
export function columnOf(uri: string): ViewColumn | undefined {
  return window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri)?.viewColumn;
}

/**
 * The group for a view of a manifest. It is next to the manifest, not to the focus, so that one view after another
 * opens no more groups. A third column is too narrow on a laptop, so there the view goes below the manifest.
 */
export async function groupBeside(manifest: string): Promise<ViewColumn> {
  const column = columnOf(manifest);
  if (column === undefined) return ViewColumn.Active;
  if (column > ViewColumn.One && window.tabGroups.all.every(({ viewColumn }) => viewColumn <= column)) {
    await window.showTextDocument(Uri.parse(manifest), { viewColumn: column });
    await commands.executeCommand('workbench.action.newGroupBelow');
  }
  return column + 1;
}
