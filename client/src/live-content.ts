import { Disposable, EventEmitter, type TextDocumentContentProvider, type Uri, workspace } from 'vscode';
import type { Documents } from './documents';
import { oneLine } from './plain-text';
import { type Subject, subjectOf } from './view-uri';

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
