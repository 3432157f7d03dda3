import { createReadStream, readFileSync, realpathSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { InputError } from '../manifest/input-error';
import { decodeText, MAX_FILE_SIZE } from '../manifest/limits';
import type { Listed, Tree } from './tree';

const SMALL_FILE = 64 * 1024;

const CAUSES = new Map([
  ['ENOENT', 'does not exist. Check the path.'],
  ['ENOTDIR', 'does not exist. Check the path.'],
  ['EISDIR', 'is a folder. Name a file.'],
  ['EACCES', 'cannot be read: permission denied. Check its permissions.'],
]);

/** A repository has thousands of small files, and Node's thread pool costs many times what a look at one does. */
export function diskTree(): Tree {
  return {
    read: async (file) => decodeText(await readBytes(file, MAX_FILE_SIZE), file),
    bytes: readBytes,
    kind: (path) => Promise.resolve(kindOf(path)),
    list: async (folder) => {
      const types = await typesIn(folder);
      const listed = [...types].map(([name, type]): Listed => ({ name, type, path: join(folder, name) }));
      return listed.sort((a, b) => (a.name < b.name ? -1 : 1));
    },
    resolveLinks: (path) => Promise.resolve(resolveLinks(path)),
  };
}

/** Stops just past the limit, since a pipe or a device does not tell its size. */
async function readBytes(file: string, most: number): Promise<Buffer> {
  try {
    const found = statSync(file);
    if (found.isFile() && found.size <= Math.min(most, SMALL_FILE)) return readFileSync(file);
    return Buffer.concat((await createReadStream(file, { end: most }).toArray()) as Buffer[]);
  } catch (error) {
    throw fileError(error, file);
  }
}

function kindOf(path: string): 'file' | 'folder' | undefined {
  try {
    const found = statSync(path, { throwIfNoEntry: false });
    return found?.isDirectory() ? 'folder' : found?.isFile() ? 'file' : undefined;
  } catch {
    return undefined;
  }
}

async function typesIn(folder: string): Promise<Map<string, Listed['type']>> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    throw fileError(error, folder);
  });
  return new Map(
    entries.map((entry) => [entry.name, entry.isDirectory() ? 'folder' : entry.isSymbolicLink() ? 'link' : 'file']),
  );
}

function resolveLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    const parent = dirname(path);
    return parent === path ? path : join(resolveLinks(parent), basename(path));
  }
}

function fileError(error: unknown, path: string): InputError {
  const { code = 'unknown error' } = error as NodeJS.ErrnoException;
  return new InputError(`${path} ${CAUSES.get(code) ?? `cannot be read (${code}). Check the path.`}`);
}
