import { basename, dirname, join, posix, relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { InputError } from '../../manifest/input-error';
import type { BuildView, OpenView } from '../../render/kustomize/customized';
import { isInside, upwardsFrom } from '../../tree/boundary';
import { filesUnder, type Listed, type Tree } from '../../tree/tree';
import { leftOutByDefault } from './ignored-files';

/** One `copy` of an ArtifactGenerator. Its paths start at the top of the source and of the artifact. */
export interface Copy {
  source: { root: string; view: BuildView };
  from: string;
  to: string;
  exclude: string[];
  merges?: boolean;
  optional?: boolean;
}

const GLOB = /[*?[\]]/;

/** The part of a pattern before its first wildcard. */
export function fixedPart(pattern: string): string {
  const steps = pattern.split('/');
  const wild = steps.findIndex((step) => GLOB.test(step));
  return posix.join('.', ...(wild < 0 ? steps : steps.slice(0, wild)));
}

/** The files that some copies put together, as if they lay at `root`. Later copies overwrite earlier ones. */
export async function copied(root: string, copies: readonly Copy[], tree: Tree, filters: boolean): Promise<OpenView> {
  const files = new Map<string, { view: OpenView; path: string; isMerged: boolean }>();
  const folders = new Map<string, Map<string, Listed>>([[root, new Map()]]);
  const views: OpenView[] = [];
  const isLeftOut = leftOutByDefault(root);
  const add = (path: string, type: Listed['type']): void => {
    if (!folders.has(dirname(path))) add(dirname(path), 'folder');
    if (type === 'folder') folders.set(path, new Map());
    folders.get(dirname(path))?.set(path, { name: basename(path), path, type });
  };
  for (const copy of copies) {
    const view = await copy.source.view.open(tree);
    views.push(view);
    for (const [path, way] of await placements(copy, view.tree, folders.has(join(root, copy.to)))) {
      const target = join(root, way);
      if (target === root || !isInside(target, root) || (filters && isLeftOut(target))) continue;
      files.set(target, { view, path, isMerged: copy.merges === true && files.has(target) });
      add(target, 'file');
    }
  }
  const find = (file: string): { view: OpenView; path: string } => {
    const found = files.get(file);
    if (!found) throw new InputError(`${file} does not exist. Check the path.`);
    if (found.isMerged) result.doubt = `The artifact merges several files into ${relative(root, file)}.`;
    return found;
  };
  const result: OpenView = {
    tree: {
      read: async (file) => find(file).view.tree.read(find(file).path),
      bytes: async (file, most) => find(file).view.tree.bytes(find(file).path, most),
      kind: (path) => Promise.resolve(files.has(path) ? 'file' : folders.has(path) ? 'folder' : undefined),
      list: (dir) =>
        Promise.resolve([...(folders.get(dir)?.values() ?? [])].sort((a, b) => (a.name < b.name ? -1 : 1))),
      resolveLinks: (path) => Promise.resolve(path),
    },
    realPath: (path) => files.get(path)?.view.realPath(files.get(path)?.path ?? '') ?? path,
    read: views.flatMap(({ read }) => read),
    sought: () => views.flatMap((view) => view.sought()),
  };
  return result;
}

/** The deepest folder that holds all that is copied from a checkout. */
export function commonFolder(copies: readonly Copy[], root: string): string {
  const starts = copies
    .map(({ source, from }) => join(source.root, fixedPart(from)))
    .filter((dir) => isInside(dir, root));
  return upwardsFrom(starts[0] ?? root).find((dir) => starts.every((start) => isInside(start, dir))) ?? root;
}

/** Each file that a copy takes, with its place in the artifact. The rules are those of `cp -r`. */
async function placements(copy: Copy, tree: Tree, isIntoFolder: boolean): Promise<[file: string, way: string][]> {
  const { source, from, to, exclude, optional } = copy;
  const wayTo = (file: string, dir = source.root): string => relative(dir, file).replaceAll(sep, '/');
  const base = join(source.root, fixedPart(from));
  const matchers = exclude.map((pattern) => picomatch(pattern, { dot: true, basename: !pattern.includes('/') }));
  const isTaken = (path: string): boolean => !matchers.some((fits) => fits(wayTo(path)) || fits(wayTo(path, base)));
  const matches = await expand(source.root, posix.normalize(from).split('/').filter(Boolean), tree);
  if (matches.length === 0 && !optional) {
    throw new InputError(`The artifact copies ${from}, and its source has no such file. Check the path.`);
  }
  const placed = matches.map(async (match): Promise<[string, string][]> => {
    const isFolder = (await tree.kind(match)) === 'folder';
    const own = from.endsWith('/**') && !GLOB.test(from.slice(0, -3)) ? wayTo(match, base) : wayTo(match);
    const isRenamed = !isFolder && !to.endsWith('/') && !isIntoFolder;
    const target = posix.join(to, GLOB.test(from) ? own : isRenamed ? '' : posix.basename(wayTo(match)));
    if (match !== base && !isTaken(match)) return [];
    const all = isFolder ? await filesUnder(tree, match, ({ path }) => isTaken(path)) : [match];
    return all.filter(isTaken).map((file) => [file, posix.join(target, wayTo(file, match))]);
  });
  return (await Promise.all(placed)).flat();
}

/** Here `**` is one step, like `*`. A folder that matches is then copied whole. */
async function expand(path: string, [step, ...rest]: string[], tree: Tree): Promise<string[]> {
  const kind = await tree.kind(path);
  if (step === undefined || kind !== 'folder') return kind && step === undefined ? [path] : [];
  if (!GLOB.test(step)) return expand(join(path, step), rest, tree);
  const fits = picomatch(step, { dot: true, nobrace: true, noextglob: true, nonegate: true });
  const below = (await tree.list(path)).filter(({ name }) => fits(name));
  return (await Promise.all(below.map((each) => expand(each.path, rest, tree)))).flat();
}
