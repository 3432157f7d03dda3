import { join } from 'node:path';
import { runProgram } from '../programs/run';
import type { Scene } from '../units/scene';
import type { Origin } from '../units/tool';

/**
 * A Git URL as `host/path`, the same for each spelling: https or ssh, with or without a user, a port or `.git`, and
 * the forms that Azure DevOps and Bitbucket use for only one of the two.
 */
export function repositoryOf(url: string): string {
  const [, host = '', path = ''] =
    /^[a-z+]+:\/\/(?:[^/]*@)?([^/:]*)(?::\d*)?[:/]?(.*)$/i.exec(url.trim()) ??
    /^(?:[^/@]*@)?([^/:]+):(.*)$/.exec(url.trim()) ??
    /^[^/@]+@([^/:]+)\/(.*)$/.exec(url.trim()) ??
    /^()(.*)$/s.exec(url.trim()) ??
    [];
  const folders = path
    .replace(/\.git\/*$/, '')
    .split('/')
    .filter((folder, i) => folder !== '' && folder !== '_git' && !(i === 0 && /^(v3|scm)$/.test(folder)));
  return [host.replace(/^(www|ssh|altssh)\./, ''), ...folders].join('/').toLowerCase();
}

/** The repositories that a checkout's remotes name. Empty if it has none, or if git cannot be asked. */
export async function remotesOf(root: string, scene: Scene): Promise<string[]> {
  // Without this, git would answer for a repository that only encloses the folder.
  if (!(await scene.workspace.tree.kind(join(root, '.git')))) return [];
  const { env, signal } = scene.environment;
  const ask = { program: 'git', cwd: root, env, signal, milliseconds: 10_000, outputBytes: 1024 * 1024 };
  const exit = await runProgram({ ...ask, words: ['remote', '--verbose'] }).catch(() => undefined);
  const urls = [...(exit?.stdout.toString() ?? '').matchAll(/^\S+\t(\S+)/gm)];
  return [...new Set(urls.map(([, url = '']) => repositoryOf(url)))];
}

/**
 * For a checkout whose remotes match no source: the source whose folders it has most of. A source that names only
 * its top folder shows nothing that way, so it counts only if there is no other, and no remote to say otherwise.
 */
export async function sourceByPath(
  origins: readonly Origin[],
  root: string,
  remotes: readonly string[],
  { workspace }: Scene,
): Promise<string | undefined> {
  const below = origins.filter(({ path }) => join(root, path, '.') !== root);
  const found = await Promise.all(
    below.map(({ path }) => workspace.tree.kind(join(root, path)).catch(() => undefined)),
  );
  const votes = new Map<string, number>();
  for (const { url } of below.filter((_, i) => found[i] === 'folder')) {
    votes.set(repositoryOf(url), (votes.get(repositoryOf(url)) ?? 0) + 1);
  }
  const [[best] = []] = [...votes].sort(([, a], [, b]) => b - a);
  const [only, another] = new Set(origins.map(({ url }) => repositoryOf(url)));
  return best ?? (remotes.length === 0 && below.length === 0 && !another ? only : undefined);
}
