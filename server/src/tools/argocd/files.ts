import { join, relative, sep } from 'node:path';
import { Undecided } from '../../findings/not-checked';
import type { Options } from '../../options/options';
import type { BuildView } from '../../render/kustomize/customized';
import { requireInside } from '../../tree/boundary';
import { filesUnder, type Tree } from '../../tree/tree';
import type { Scene } from '../../units/scene';
import type { Repository } from '../../units/tool';
import { fetchedSource } from '../fetched';
import { matchesGlob, matchesPath } from './send/glob';

/** The files of one Git source: the checkout, or a download. */
export interface Files {
  root: string;
  tree: Tree;
  /** Set for a download. A render reads it through this. */
  view?: BuildView;
  /** What was assumed. Whole sentences. */
  notes: string[];
}

const OCI = 'An OCI image is read only as a chart. Check the output of `argocd app manifests` with `-f -`.';
const USUAL_REVISION = /^(|HEAD|main|master)$/;
const FIXED_REVISION = /^[0-9a-f]{7,40}$|^refs\/tags\/|\d+\.\d+\.\d+(-[\w.]+)?$/;

/**
 * Another repository needs `--fetch`, and without it this rejects with `Undecided`. So does a move to another tag or
 * commit of this one, of which the working tree shows nothing. `synced` is the revision that the cluster asks for now.
 */
export async function filesOf(
  { url, revision, synced = revision }: { url: string; revision: string; synced?: string },
  repository: Repository,
  options: Options,
  scene: Scene,
): Promise<Files> {
  const { tree } = scene.workspace;
  const isMoved = revision !== synced && FIXED_REVISION.test(revision);
  if (repository.isOurs(url) && !isMoved) {
    const note = `Argo CD follows the revision ${revision}. The working tree is checked as if it were that.`;
    return { root: repository.root, tree, notes: USUAL_REVISION.test(revision) ? [] : [note] };
  }
  const remote = { url, revision: revision === 'HEAD' ? undefined : revision || undefined };
  if (url.startsWith('oci://')) throw new Undecided('beyond-model', OCI);
  // A URL may hold a password.
  const what = `${isMoved ? `the revision ${revision} of ` : ''}the repository ${url.replace(/\/\/[^/]*@/, '//')}`;
  const fetched = await fetchedSource(remote, what, options, scene);
  return { ...fetched, tree: (await fetched.view.open(tree)).tree };
}

/**
 * Paths from the top, with `/`, in order of name. In a `flat` pattern `*` crosses folders, as for git. In a `nested` one
 * only `**` does.
 */
export async function filesMatching({ tree, root }: Files, glob: string, how: 'flat' | 'nested'): Promise<string[]> {
  const names = glob.split('/');
  const fixed = names.findIndex((name) => /[*?[{\\]/.test(name));
  const start = join(root, ...(fixed < 0 ? names : names.slice(0, fixed)));
  await requireInside(start, root, { tree, root });
  const kind = await tree.kind(start);
  const files = kind === 'folder' ? await filesUnder(tree, start, ({ name }) => name !== '.git') : kind ? [start] : [];
  const matches = (way: string): boolean =>
    how === 'flat' ? fixed < 0 || matchesGlob(glob, way) : matchesNested(names, way.split('/'));
  return files
    .map((file) => relative(root, file).replaceAll(sep, '/'))
    .filter(matches)
    .sort();
}

function matchesNested(globs: string[], names: string[]): boolean {
  // The numbers of names that the globs so far can stand for.
  let ends = [0];
  for (const glob of globs) {
    const [first = Infinity] = ends;
    ends =
      glob === '**'
        ? [...names.keys(), names.length].filter((end) => end >= first)
        : ends.filter((end) => end < names.length && matchesGlob(glob, names[end] ?? '')).map((end) => end + 1);
  }
  return ends.includes(names.length);
}

/**
 * Each folder with one of its files, which shows that it is there: git has no empty folder. Those with a dot in front
 * are left out.
 */
export async function foldersMatching({ tree, root }: Files, glob: string): Promise<{ way: string; file: string }[]> {
  let ways = [''];
  for (const part of glob.split('/')) {
    const below = ways.map(async (way) =>
      (await tree.list(join(root, way)))
        .filter(({ name, type }) => type === 'folder' && !name.startsWith('.') && matchesPath(part, name))
        .map(({ name }) => (way ? `${way}/${name}` : name)),
    );
    ways = (await Promise.all(below)).flat();
  }
  const files = await Promise.all(ways.map((way) => anyFileIn(tree, join(root, way))));
  return ways.flatMap((way, i) => (files[i] === undefined ? [] : [{ way, file: files[i] }]));
}

async function anyFileIn(tree: Tree, folder: string): Promise<string | undefined> {
  const listed = await tree.list(folder);
  let file = listed.find(({ type }) => type !== 'folder')?.path;
  for (const { path } of listed) file ??= await anyFileIn(tree, path);
  return file;
}
