import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from './input-error';
import { MAX_FILE_SIZE, TOO_LARGE } from './limits';
import type { Files } from './manifest';

const MANIFEST_NAME = /\.(?:json|yaml|yml)$/;
const CAUSES = new Map([
  ['ENOENT', 'does not exist. Check the path.'],
  ['ENOTDIR', 'does not exist. Check the path.'],
  ['EISDIR', 'is a folder. Name a file.'],
  ['EACCES', 'cannot be read: permission denied. Check its permissions.'],
]);

export function diskFiles(unsaved: ReadonlyMap<string, string> = new Map()): Files {
  return { unsaved, read: async (file) => unsaved.get(file) ?? decodeText(await readBytes(file), file) };
}

/** Stops just past the limit, since a pipe or a device does not tell its size. */
async function readBytes(file: string): Promise<Buffer> {
  try {
    const chunks = await createReadStream(file, { end: MAX_FILE_SIZE }).toArray();
    return Buffer.concat(chunks as Buffer[]);
  } catch (error) {
    throw fileError(error, file);
  }
}

/** UTF-8, or UTF-16 with a byte order mark, as in kubectl. The mark is dropped, as editors drop it. */
export function decodeText(bytes: Uint8Array, file: string): string {
  if (bytes.length > MAX_FILE_SIZE) throw new InputError(`${file} ${TOO_LARGE}`);
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  if (encoding === 'utf-8' && bytes.subarray(0, 1024).includes(0)) {
    throw new InputError(`${file} is binary, or UTF-16 with no byte order mark. Save it as UTF-8.`);
  }
  // kubectl too reads a byte that is not UTF-8 as U+FFFD.
  return new TextDecoder(encoding).decode(bytes);
}

/** What `kubectl -f` would read: a file whatever its name, or a folder's .json, .yaml and .yml files in order. */
export async function manifestFiles(path: string, recursive: boolean): Promise<string[]> {
  try {
    if (!(await stat(path)).isDirectory()) return [path];
    const files = await filesUnder(path, () => recursive);
    return files.filter((file) => MANIFEST_NAME.test(file));
  } catch (error) {
    throw fileError(error, path);
  }
}

/** In order of name. Links to folders are not followed. */
export async function filesUnder(folder: string, enter: (name: string) => boolean): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    throw fileError(error, folder);
  });
  const found: string[][] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) found.push([path]);
    else if (enter(entry.name)) found.push(await filesUnder(path, enter));
  }
  return found.flat();
}

function fileError(error: unknown, path: string): InputError {
  if (error instanceof InputError) return error;
  const { code = 'unknown error' } = error as NodeJS.ErrnoException;
  return new InputError(`${path} ${CAUSES.get(code) ?? `cannot be read (${code}). Check the path.`}`);
}
