import { isAbsolute } from 'node:path';
import { URI } from 'vscode-uri';

/** The facade's name for a document: its path, or its URI if it is not a file. */
export function fileOf(uri: string): string {
  if (!uri.startsWith('file:')) return uri;
  const parsed = URI.parse(uri);
  // Neovim calls a buffer with no name `file://`.
  return parsed.path === '/' ? uri : parsed.fsPath;
}

export function uriOf(file: string): string {
  return isAbsolute(file) ? URI.file(file).toString() : file;
}
