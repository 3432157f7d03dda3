import { realpath, stat } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { InputError } from '../manifest/input-error';
import type { RenderEnvironment } from './environment';

/** The folder that a render may not leave: the workspace, else the enclosing git repository. */
export async function boundaryOf(dir: string, { root }: RenderEnvironment): Promise<string | undefined> {
  if (root !== undefined) return root;
  for (const folder of upwardsFrom(dir)) if (await kindOf(join(folder, '.git'))) return folder;
  return undefined;
}

/** On the command line the user may name a path anywhere, but one inside the boundary may not lead out of it. */
export async function requireInside(path: string, boundary: string, { root }: RenderEnvironment): Promise<void> {
  if ((root === undefined && !isInside(path, boundary)) || (await staysInside(path, boundary))) return;
  throw new InputError(`${path} leads out of ${boundary}, so it is not read. Put a copy in there.`);
}

/** A folder and all that enclose it, nearest first. */
export function upwardsFrom(dir: string): string[] {
  return dirname(dir) === dir ? [dir] : [dir, ...upwardsFrom(dirname(dir))];
}

export function isInside(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Whether a path still lies in a folder once every link is followed. */
export async function staysInside(path: string, folder: string): Promise<boolean> {
  return isInside(await resolveLinks(path), await resolveLinks(folder));
}

/** Also for a path whose end does not exist, such as a file that was never saved. */
export async function resolveLinks(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch {
    const parent = dirname(path);
    return parent === path ? path : join(await resolveLinks(parent), relative(parent, path));
  }
}

/** Undefined for what is missing, and for pipes and devices, which could block a reader. */
export async function kindOf(path: string): Promise<'file' | 'folder' | undefined> {
  const found = await stat(path).catch(() => undefined);
  return found?.isDirectory() ? 'folder' : found?.isFile() ? 'file' : undefined;
}
