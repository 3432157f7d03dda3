import { dirname, join, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { once } from '../../engine/maps';
import { rememberingFor } from '../../engine/remembering';
import type { OpenView } from '../../render/kustomize/customized';
import { isInside, wayFrom } from '../../tree/boundary';
import { type Listed, readIfThere, type Tree } from '../../tree/tree';

const IGNORE_FILE = '.sourceignore';
const GIT_FILES = '.git/ .gitignore .gitmodules .gitattributes';
/** These are left out only if the user has no pattern at all. */
const USUAL_FILES = [
  '*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .goreleaser.yml .sops.yaml .flux.yaml .github/ .circleci/',
  '.travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml',
].join(' ');

const ALWAYS = matcherOf(GIT_FILES.split(' '));
const USUAL = matcherOf(USUAL_FILES.split(' '));

/** Whether a line speaks of a path: true if it leaves it out, false if it takes it in again. */
type Pattern = (path: string, isFolder: boolean) => boolean | undefined;

/** What a GitRepository says of the files that it takes. */
export interface FileSelection {
  root: string;
  /** Patterns as in a `.sourceignore` at the top. */
  ignore?: string;
  /** If there are any, only these folders are checked out. */
  sparse?: string[];
  /** The submodules that are not checked out, as paths from the top. */
  submodules?: string[];
}

/** Each of a thousand units looks for its own folder in the same listing. */
const byPath = rememberingFor((all: Listed[]) => new Map(all.map((each) => [each.path, each])));

/** Whether Flux leaves a file out of an archive for which nobody has given a pattern. */
export function leftOutByDefault(root: string): (file: string) => boolean {
  const patterns = [patternOf(ALWAYS, root), patternOf(USUAL, root)];
  return (file) => verdictOf(patterns, file, false);
}

/** A checkout as source-controller archives it: without ignored files, and without links. */
export function archived(selection: FileSelection, tree: Tree): OpenView {
  const { root, ignore: own = '', sparse = [], submodules = [] } = selection;
  const sought = new Map<string, Promise<Pattern[]>>();
  const read: string[] = [];
  const listings = new Map<string, Promise<Listed[]>>();
  const always = [patternOf(ALWAYS, root)];
  const usual = [patternOf(USUAL, root)];
  const last = patternsIn(own, root);
  let hasAny: Promise<boolean> | undefined;

  const listIfThere = async (dir: string): Promise<Listed[]> =>
    (await tree.kind(dir)) === 'folder' ? tree.list(dir) : [];
  const listing = (dir: string): Promise<Listed[]> => {
    if (!listings.has(dir)) listings.set(dir, listIfThere(dir));
    return listings.get(dir) as Promise<Listed[]>;
  };
  const readPatterns = async (file: string): Promise<Pattern[]> => {
    const isThere = byPath(await listing(dirname(file))).get(file)?.type === 'file';
    if (isThere) read.push(file);
    return patternsIn(isThere ? ((await readIfThere(tree, file)) ?? '') : '', dirname(file));
  };
  const patternsOf = (dir: string): Promise<Pattern[]> => {
    const file = join(dir, IGNORE_FILE);
    if (!sought.has(file)) sought.set(file, readPatterns(file));
    return sought.get(file) as Promise<Pattern[]>;
  };
  const inherited = new Map<string, Promise<Pattern[]>>();
  const patternsDownTo = (dir: string): Promise<Pattern[]> =>
    once(inherited, dir, async () => {
      if (!isInside(dir, root)) return [];
      const above = dir === root || dirname(dir) === dir ? [] : await patternsDownTo(dirname(dir));
      return [...above, ...(await patternsOf(dir))];
    });
  const hasPatternsBelow = async (dir: string): Promise<boolean> => {
    if ((await patternsOf(dir)).length > 0) return true;
    for (const { name, path, type } of await listing(dir)) {
      if (type !== 'folder' || ['.git', 'node_modules'].includes(name)) continue;
      if (await hasPatternsBelow(path).catch(() => false)) return true;
    }
    return false;
  };
  const isKept = async ({ path, type }: Listed): Promise<boolean> => {
    const isFolder = type === 'folder';
    const isWanted = (dir: string): boolean =>
      isInside(path, join(root, dir)) || (isFolder && isInside(join(root, dir), path));
    if (submodules.includes(wayFrom(root, path))) return false;
    if (type === 'link' || path === join(root, '.git') || (sparse.length > 0 && !sparse.some(isWanted))) return false;
    const patterns = [...(await patternsDownTo(dirname(path))), ...last];
    if (verdictOf([...always, ...patterns], path, isFolder)) return isFolder && (await list(path)).length > 0;
    return patterns.length > 0 || !verdictOf(usual, path, isFolder) || (hasAny ??= hasPatternsBelow(root));
  };
  const list = async (dir: string): Promise<Listed[]> => {
    const all = await listing(dir);
    const kept = await Promise.all(all.map(isKept));
    return all.filter((_, i) => kept[i]);
  };
  const kinds = new Map<string, ReturnType<Tree['kind']>>([[root, Promise.resolve('folder')]]);
  const findKind: Tree['kind'] = async (path) => {
    if (!isInside(path, root) || (await kind(dirname(path))) !== 'folder') return undefined;
    const listed = byPath(await listing(dirname(path))).get(path);
    return listed && (await isKept(listed)) ? (listed.type === 'folder' ? 'folder' : tree.kind(path)) : undefined;
  };
  const kind: Tree['kind'] = (path) => {
    if (!kinds.has(path)) kinds.set(path, findKind(path));
    return kinds.get(path) ?? Promise.resolve(undefined);
  };
  // Nothing exists through a link, so none needs to be followed.
  const resolveLinks = (path: string): Promise<string> => Promise.resolve(path);
  return {
    tree: { ...tree, list, kind, resolveLinks },
    realPath: (path) => path,
    read,
    sought: () => [...sought.keys()],
  };
}

/** Unlike in Git, the last line that matches decides, even for a file below a folder that is left out. */
function verdictOf(patterns: readonly Pattern[], path: string, isFolder: boolean): boolean {
  return patterns.findLast((pattern) => pattern(path, isFolder) !== undefined)?.(path, isFolder) ?? false;
}

function patternsIn(text: string, dir: string): Pattern[] {
  const lines = text.split(/\r?\n/).filter((line) => line.trim() !== '' && !line.startsWith('#'));
  return lines.map((line) => patternOf(matcherOf([line.replace(/^!/, '')]), dir, !line.startsWith('!')));
}

function matcherOf(lines: string[]): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(lines);
}

function patternOf(matcher: Ignore, dir: string, leavesOut = true): Pattern {
  return (path, isFolder) =>
    matcher.ignores(wayFrom(dir, path).replaceAll(sep, '/') + (isFolder ? '/' : '')) ? leavesOut : undefined;
}
