import { Disposable, languages, type TextDocument, workspace } from 'vscode';
import { Pause } from './pause';
import { liesInProject, looksLikeManifest, SERVED } from './relevance';
import type { Server } from './server';
import { isEnabled } from './settings';

/** Starts the server when a document that may concern Kubernetes is first opened or typed. */
export function startOnDemand(server: Server): Disposable {
  const consider = async (document: TextDocument): Promise<void> => {
    if (!server.wanted && (await isRelevant(document))) await server.start();
  };
  // The language client reports a failed start by itself.
  const considerAll = (): void => void Promise.allSettled(workspace.textDocuments.map(consider));
  const afterTyping = new Pause(300, considerAll);

  considerAll();
  return Disposable.from(
    afterTyping,
    workspace.onDidOpenTextDocument(considerAll),
    workspace.onDidChangeConfiguration(considerAll),
    workspace.onDidChangeTextDocument(() => server.wanted || afterTyping.restart()),
  );
}

async function isRelevant(document: TextDocument): Promise<boolean> {
  if (!languages.match(SERVED, document) || !isEnabled(document.uri)) return false;
  if (document.languageId === 'helm' || looksLikeManifest(document.getText())) return true;
  return document.languageId === 'yaml' && !document.isUntitled && liesInProject(document.fileName);
}
