import { basename, dirname, join, relative } from 'node:path';
import { Undecided } from '../findings/not-checked';
import type { Options } from '../options/options';
import { downloadedFolder, downloadFolder, type Remote } from '../render/download';
import type { BuildView, OpenView } from '../render/kustomize/customized';
import type { Reference } from '../render/kustomize/kustomization';
import { remotesOf } from '../render/kustomize/remote-entry';
import { isInside } from '../tree/boundary';
import { diskTree } from '../tree/disk';
import { type Tree, withTexts } from '../tree/tree';
import type { Scene } from '../units/scene';
import { notFetched, sharedDownload } from './downloads';

/** Files that are not in the checkout. They are read through the view, since the scene's tree may be a git revision. */
export interface Fetched {
  root: string;
  view: BuildView;
  notes: string[];
}

/** With `--fetch` a fresh download, and else an earlier one. `what` is a phrase. Rejects with `Undecided`. */
export async function fetchedSource(remote: Remote, what: string, options: Options, scene: Scene): Promise<Fetched> {
  const { workspace, environment } = scene;
  const fetched = (root: string, notes: string[] = []): Fetched => {
    const open = (): Promise<OpenView> => Promise.resolve(plainView(diskTree()));
    return { root, view: { key: root, open }, notes };
  };
  const earlier = await downloadedFolder(remote, environment.env);
  if (earlier && /^([0-9a-f]{40}|sha256:\w+)$/.test(remote.revision ?? '')) return fetched(earlier);
  const wanted = { key: JSON.stringify(remote), what, url: remote.url };
  if (workspace.allows('fetch', options)) {
    return fetched(await sharedDownload(wanted, (shared) => downloadFolder(remote, shared), scene));
  }
  if (!earlier) throw notFetched(wanted);
  return fetched(earlier, [`An earlier download stands for ${what}. --fetch would renew it.`]);
}

/** The first of the things that an entry can stand for that can be had. */
export async function fetchedEntry(
  entry: Reference,
  what: string,
  options: Options,
  scene: Scene,
): Promise<Fetched & { path: string }> {
  const failures: Undecided[] = [];
  for (const { path, ...remote } of remotesOf(entry)) {
    try {
      return { ...(await fetchedSource(remote, what, options, scene)), path };
    } catch (error) {
      if (!(error instanceof Undecided)) throw error;
      failures.push(error);
    }
  }
  const isMeantAsFile = /\.(ya?ml|json)(\?|$)/i.test(entry.text);
  throw failures.at(isMeantAsFile ? 0 : -1) as Undecided;
}

function plainView(tree: Tree): OpenView {
  return { tree, realPath: (path) => path, read: [], sought: () => [] };
}

/** A view with one more file. */
export function withFile(below: BuildView | undefined, file: string, text: string): BuildView {
  const open = async (tree: Tree): Promise<OpenView> => {
    const view = (await below?.open(tree)) ?? plainView(tree);
    const own = view.tree;
    const kind: Tree['kind'] = async (path) => (path === file ? 'file' : own.kind(path));
    return Object.assign(view, { tree: { ...withTexts(own, new Map([[file, text]])), kind } });
  };
  return { key: JSON.stringify([below?.key, file]), folder: below?.folder, open };
}

/** A view in which some folders stand for downloads. */
export function mounted(below: BuildView | undefined, mounts: ReadonlyMap<string, string>): BuildView {
  const disk = diskTree();
  const cached = (path: string): string | undefined => {
    const [mount, folder] = [...mounts].find(([each]) => isInside(path, each)) ?? [];
    return mount && folder && join(folder, relative(mount, path));
  };
  const open = async (tree: Tree): Promise<OpenView> => {
    const view = (await below?.open(tree)) ?? plainView(tree);
    const { tree: own, realPath } = view;
    const sideOf = (path: string): Tree => (cached(path) ? disk : own);
    const both: Tree = {
      read: (file) => sideOf(file).read(cached(file) ?? file),
      bytes: (file, most) => sideOf(file).bytes(cached(file) ?? file, most),
      kind: (path) => sideOf(path).kind(cached(path) ?? path),
      list: async (folder) =>
        (await sideOf(folder).list(cached(folder) ?? folder)).map((entry) => ({
          ...entry,
          path: join(folder, entry.name),
        })),
      resolveLinks: async (path) =>
        cached(path) ? join(await both.resolveLinks(dirname(path)), basename(path)) : own.resolveLinks(path),
    };
    return Object.assign(view, { tree: both, realPath: (path: string) => cached(path) ?? realPath(path) });
  };
  return { key: JSON.stringify([below?.key, ...mounts]), folder: below?.folder, open };
}
