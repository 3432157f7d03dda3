import { basename, dirname, join, resolve } from 'node:path';
import { textOf } from '../bytes/bytes';
import { InputError } from '../manifest/input-error';
import { decodeText, MAX_FILE_SIZE } from '../manifest/limits';
import { isInside, wayFrom } from './boundary';
import type { Listed, Tree } from './tree';

/** What a commit has at one path. `id` is git's, if it is known without reading the file. */
export type Entry =
  /** A link's content is its target. */
  | { type: 'file' | 'link'; id?: string; content(most: number): Promise<Buffer> }
  /** A submodule whose files are not at hand. Looking into it fails with this message. */
  | { type: 'unknown'; id?: string; why: string };

export interface Entries {
  root: string;
  /** By absolute path. Undefined where the disk has a file and this tree has none. */
  entries: ReadonlyMap<string, Entry | undefined>;
  /** Answers for what lies outside the root. */
  disk: Tree;
  /** If set, the disk also answers for each path in the root that has no entry. */
  isPartial?: boolean;
}

const MOST_LINKS = 40;

/** A list of files as a tree. As in git, a folder exists only if it holds a file. */
export async function entryTree({ root, entries, disk, isPartial }: Entries): Promise<Tree> {
  const realRoot = await disk.resolveLinks(root);
  const folders = foldersOf(root, entries.keys());
  const isOwn = (path: string): boolean =>
    entries.has(path) || folders.has(path) || (!isPartial && isInside(path, root));

  /** Where a path leads. Inside the checkout it is spelled from `root`, as the entries are. */
  const follow = async (path: string, links = 0): Promise<string> => {
    if (folders.has(path) && !entries.get(path)) return path;
    if (!isInside(path, root)) return onDisk(path, links);
    const folder = await follow(dirname(path), links);
    const here = join(folder, basename(path));
    if (!isOwn(here)) return onDisk(here, links);
    const entry = entries.get(here);
    if (entry?.type !== 'link' || links >= MOST_LINKS) return here;
    return follow(resolve(folder, textOf(await entry.content(MAX_FILE_SIZE))), links + 1);
  };
  const onDisk = async (path: string, links: number): Promise<string> => {
    const real = await disk.resolveLinks(path);
    const spelled = isInside(real, realRoot) ? join(root, wayFrom(realRoot, real)) : real;
    return spelled !== path && isOwn(spelled) && links < MOST_LINKS ? follow(spelled, links + 1) : spelled;
  };
  /** Nothing can be said about a path in a submodule that is not at hand, not even that it is missing. */
  const requireKnown = (path: string): void => {
    const entry = entries.get(path);
    if (entry?.type === 'unknown') throw new InputError(entry.why);
    if (!folders.has(path) && isInside(path, root)) requireKnown(dirname(path));
  };

  const bytes: Tree['bytes'] = async (file, most) => {
    const path = await follow(file);
    requireKnown(path);
    if (!isOwn(path)) return disk.bytes(path, most);
    const entry = entries.get(path);
    if (entry?.type === 'file') return entry.content(most);
    throw new InputError(
      `${file} ${folders.has(path) ? 'is a folder. Name a file.' : 'is not in git. Check the path.'}`,
    );
  };
  const typeOf = async (path: string): Promise<Listed['type'] | undefined> => {
    const type = entries.get(path)?.type;
    if (type) return type === 'unknown' ? 'folder' : type;
    if (!folders.has(path)) return undefined;
    return !isPartial || path === root || (await list(path)).length > 0 ? 'folder' : undefined;
  };
  const kind: Tree['kind'] = async (named) => {
    // Git keeps no entry for it, and it is how a checkout is recognized.
    if (basename(named) === '.git') return disk.kind(named);
    const path = await follow(named);
    if (path !== root) requireKnown(dirname(path));
    if (!isOwn(path)) return disk.kind(path);
    const type = await typeOf(path);
    return type === 'link' ? undefined : type;
  };
  // Every unit of a repository lists the folders above its own.
  const listings = new Map<string, Promise<Listed[]>>();
  const list: Tree['list'] = (folder) => {
    const listing = listings.get(folder) ?? listed(folder);
    if (folders.has(folder)) listings.set(folder, listing);
    return listing;
  };
  const listed = async (folder: string): Promise<Listed[]> => {
    const path = await follow(folder);
    requireKnown(path);
    const names = folders.get(path);
    if (!names && isOwn(path)) throw new InputError(`${folder} is no folder in git. Check the path.`);
    const others = !names ? await disk.list(path) : isPartial ? await disk.list(path).catch(() => []) : [];
    const types = new Map<string, Listed['type'] | undefined>(others.map(({ name, type }) => [name, type]));
    for (const name of names ?? []) types.set(name, await typeOf(join(path, name)));
    const all = [...types].flatMap(([name, type]) => (type ? [{ name, type, path: join(folder, name) }] : []));
    return all.sort((a, b) => (a.name < b.name ? -1 : 1));
  };
  return {
    read: async (file) => decodeText(await bytes(file, MAX_FILE_SIZE), file),
    bytes,
    kind,
    list,
    resolveLinks: async (named) => {
      const path = await follow(named);
      return isInside(path, root) ? join(realRoot, wayFrom(root, path)) : path;
    },
  };
}

/** For each folder on the way to some paths, the names in it that lead there. */
function foldersOf(root: string, paths: Iterable<string>): Map<string, Set<string>> {
  const folders = new Map([[root, new Set<string>()]]);
  const add = (path: string): void => {
    const folder = dirname(path);
    if (!folders.has(folder)) {
      folders.set(folder, new Set());
      add(folder);
    }
    folders.get(folder)?.add(basename(path));
  };
  for (const path of paths) add(path);
  return folders;
}
