import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { commands, type Diagnostic, type ExtensionContext, Uri, window } from 'vscode';

const MANIFEST = 'web.yaml';

export async function openExample({ extensionUri, globalStorageUri }: ExtensionContext): Promise<void> {
  const manifest = await copyExample(Uri.joinPath(extensionUri, 'examples').fsPath, globalStorageUri.fsPath);
  await window.showTextDocument(Uri.file(manifest), { preview: false });
}

/** Copies the example to where it can be edited, and returns its manifest. An edited copy is left as it is. */
export async function copyExample(examples: string, storage: string): Promise<string> {
  const original = await readFile(join(examples, MANIFEST), 'utf8');
  for (let number = 1; ; number++) {
    const folder = join(storage, `example-${number}`);
    const existing = await readFile(join(folder, MANIFEST), 'utf8').catch(() => original);
    if (existing !== original) continue;
    await copyWritable(examples, folder);
    return join(folder, MANIFEST);
  }
}

/** Not `cp`, which would keep the modes of an extension that is installed read-only. */
async function copyWritable(from: string, to: string): Promise<void> {
  await mkdir(to, { recursive: true });
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    await (entry.isDirectory() ? copyWritable(source, target) : writeFile(target, await readFile(source)));
  }
}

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
