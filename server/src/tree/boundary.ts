import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { InputError } from '../manifest/input-error';
import type { Tree } from './tree';

/** A step of a path that is empty, `.` or `..`. */
const UNTIDY = /(^|[\\/])\.{0,2}([\\/]|$)/;

function isTidy(path: string): boolean {
  return path[0] === sep && !UNTIDY.test(path.slice(1));
}

/** A tree, and how much of it the user has opened. */
export interface Reach {
  tree: Tree;
  /** The top of a source that a controller reads. Nothing outside it is read. */
  root?: string;
  /** The editor's folder, which stands in for a checkout where there is no git repository. */
  folder?: string;
}

/** The folder that a render must stay in: its source, else the enclosing git repository, else the editor's. */
export async function boundaryOf(dir: string, { tree, root, folder }: Reach): Promise<string | undefined> {
  return root ?? (await checkoutAround(tree, dir)) ?? folder;
}

/** The top folder of the git repository that holds a folder. */
export async function checkoutAround(tree: Tree, dir: string): Promise<string | undefined> {
  for (const folder of upwardsFrom(dir)) if (await tree.kind(join(folder, '.git'))) return folder;
  return undefined;
}

/** On the command line the user can name a path anywhere, but one inside the boundary must not lead out of it. */
export async function requireInside(path: string, boundary: string, { tree, root }: Reach): Promise<void> {
  if ((root === undefined && !isInside(path, boundary)) || (await staysInside(tree, path, boundary))) return;
  throw new InputError(`${path} leads out of ${boundary}, so it is not read. Put a copy in there.`);
}

/** A folder and all that enclose it, nearest first. */
export function upwardsFrom(dir: string): string[] {
  return dirname(dir) === dir ? [dir] : [dir, ...upwardsFrom(dirname(dir))];
}

/** `relative`, which is slow, and is asked about every file of a repository. */
export function wayFrom(folder: string, path: string): string {
  if (path === folder) return '';
  const way = path[folder.length] === sep && path.startsWith(folder) ? path.slice(folder.length + 1) : undefined;
  return way && !UNTIDY.test(way) ? way : relative(folder, path);
}

export function isInside(path: string, folder: string): boolean {
  if (folder.length > path.length && isTidy(folder) && isTidy(path)) return false;
  const way = wayFrom(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Whether a path still lies in a folder once every link is followed. */
export async function staysInside(tree: Tree, path: string, folder: string): Promise<boolean> {
  return isInside(await tree.resolveLinks(path), await tree.resolveLinks(folder));
}
