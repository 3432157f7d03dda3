import { commands, type Diagnostic, Uri } from 'vscode';

/** The server links to a Markdown file, which VS Code would open as source and at its top. */
export function linkToExplanation(diagnostic: Diagnostic): Diagnostic {
  if (typeof diagnostic.code !== 'object') return diagnostic;
  const { value } = diagnostic.code;
  const target = Uri.from({ scheme: 'command', path: 'applylens.explain', query: JSON.stringify([value]) });
  diagnostic.code = { value, target };
  return diagnostic;
}

/** Shows the section on one finding, from the page that is installed with the extension. */
export async function explain(extension: Uri, code: string): Promise<void> {
  const section = Uri.joinPath(extension, 'docs', 'findings.md').with({ fragment: code });
  await commands.executeCommand('markdown.showPreviewToSide', section);
}
