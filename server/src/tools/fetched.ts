import { basename, dirname, join, posix, relative } from 'node:path';
import { Undecided } from '../findings/not-checked';
import { InputError } from '../manifest/input-error';
import type { Options } from '../options/options';
import { downloadedFolder, downloadFolder, type Remote } from '../render/download';
import {
  type BuildView,
  type Customization,
  type Customized,
  type OpenView,
  renderCustomized,
} from '../render/kustomize/customized';
import { isInside } from '../tree/boundary';
import { diskTree } from '../tree/disk';
import type { Tree } from '../tree/tree';
import type { Scene } from '../units/scene';
import type { Workspace } from '../units/workspace';

/** Files that are not in the checkout. They are read through the view, since the scene's tree may be a git revision. */
export interface Fetched {
  root: string;
  view: BuildView;
  notes: string[];
}

const MOST_REMOTE_BASES = 100;

/** An editor downloads each remote once, and not at each keystroke. */
const downloads = new WeakMap<Workspace, Map<string, Promise<string>>>();

/** With `--fetch` a fresh download, and else an earlier one. `what` is a phrase. Rejects with `Undecided`. */
export async function fetchedSource(remote: Remote, what: string, options: Options, scene: Scene): Promise<Fetched> {
  const { workspace, environment } = scene;
  const fetched = (root: string, notes: string[] = []): Fetched => {
    const open = (): Promise<OpenView> => Promise.resolve(plainView(diskTree()));
    return { root, view: { key: root, open }, notes };
  };
  const earlier = await downloadedFolder(remote, environment.env);
  if (earlier && /^[0-9a-f]{40}$/.test(remote.revision ?? '')) return fetched(earlier);
  if (!workspace.allows('fetch', options)) {
    if (earlier) return fetched(earlier, [`An earlier download stands for ${what}. --fetch would renew it.`]);
    const how = 'Add --fetch, or turn on applylens.fetch in your user settings.';
    throw new Undecided('not-fetched', `It needs ${what}, which would have to be downloaded. ${how}`);
  }
  const known = downloads.get(workspace) ?? new Map<string, Promise<string>>();
  const key = JSON.stringify(remote);
  const folder = known.get(key) ?? workspace.download(what, () => downloadFolder(remote, workspace.environment));
  downloads.set(workspace, known.set(key, folder));
  try {
    return fetched(await folder);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new Undecided(
      'not-fetched',
      `The download of ${what} failed: ${error.message}. Check its address and your access.`,
    );
  }
}

/** `renderCustomized` that follows remote bases. Kustomize itself never gets to use the network. */
export async function renderWithRemotes(
  request: Customization,
  options: Options,
  scene: Scene,
): Promise<Customized & { notes: string[] }> {
  const remotes: Record<string, string> = {};
  const mounts = new Map<string, string>();
  const notes = new Set<string>();
  for (let count = 0; count <= MOST_REMOTE_BASES; count++) {
    const view = count > 0 ? mounted(request.view, new Map(mounts)) : request.view;
    const build = await renderCustomized({ ...request, view, remotes: { ...remotes } }, scene);
    if (build.remote === undefined) return { ...build, notes: [...notes] };
    const { path, ...remote } = remoteIn(build.remote);
    const [problem] = build.problems;
    const where =
      problem && `${scene.workspace.shorten(problem.location.file)}:${problem.location.range.start.line + 1}`;
    const fetched = await fetchedSource(remote, `the remote entry at ${where}`, options, scene);
    const mount = join(request.root, `(download ${basename(fetched.root)})`);
    mounts.set(mount, fetched.root);
    remotes[build.remote] = join(mount, posix.join('/', path));
    for (const note of fetched.notes) notes.add(note);
  }
  throw new Undecided('too-large', `It has more than ${MOST_REMOTE_BASES} remote entries, which is the limit.`);
}

/** What an entry of a kustomization names, and the path in that. */
export function remoteIn(entry: string): Remote & { path: string } {
  const [address = '', query] = entry
    .trim()
    .replace(/^git::/i, '')
    .split('?');
  const parameters = new URLSearchParams(query);
  const revision = parameters.get('ref') ?? parameters.get('version') ?? undefined;
  if (/^https?:\/\/(?!.*\/\/).*\.(ya?ml|json)$/i.test(address) && revision === undefined) {
    return { url: entry.trim(), file: posix.basename(address), path: posix.basename(address) };
  }
  const full = address.replace(/^github\.com[:/]/i, 'https://github.com/').replace(/^gh:/, 'https://github.com/');
  const [, host = '', rest = ''] = /^(\w[\w+.-]*:\/\/[^/]*\/|[^:/]+[:/])(.*)$/s.exec(full) ?? [];
  // The repository ends at the first of these marks that the entry has, or else after an owner and a name.
  const ends = [/^(.*?_git\/[^/]+)(.*)$/, /^(.*?)\/\/(.*)$/, /^(.*?\.git)(\/.*|)$/, /^([^/]*\/?[^/]*)(.*)$/];
  const [, repository = '', path = ''] = ends.map((end) => end.exec(rest)).find(Boolean) ?? [];
  return { url: host + repository, revision, path };
}

function plainView(tree: Tree): OpenView {
  return { tree, realPath: (path) => path, read: [], sought: () => [] };
}

/** A view in which some folders stand for downloads. */
function mounted(below: BuildView | undefined, mounts: ReadonlyMap<string, string>): BuildView {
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
      list: (folder) => own.list(folder),
      resolveLinks: async (path) =>
        cached(path) ? join(await both.resolveLinks(dirname(path)), basename(path)) : own.resolveLinks(path),
    };
    return Object.assign(view, { tree: both, realPath: (path: string) => cached(path) ?? realPath(path) });
  };
  return { key: JSON.stringify([below?.key, ...mounts]), folder: below?.folder, open };
}
