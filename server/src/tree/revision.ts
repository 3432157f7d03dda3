import { dirname, join, relative, resolve } from 'node:path';
import { textOf } from '../bytes/bytes';
import { InputError } from '../manifest/input-error';
import { decodeText } from '../manifest/limits';
import { type Exit, ProgramFailure, runProgram } from '../programs/run';
import { isInside, upwardsFrom } from './boundary';
import type { Listed, Tree } from './tree';

/** A commit of a checkout, as files to read. */
export interface Revision {
  commit: string;
  tree: Tree;
  /** The files that differ between it and the working tree, or that only one of them has. */
  changed: ReadonlySet<string>;
}

/** What the revision has at a path that differs. Undefined if it has nothing there. */
type Blob = { content: Buffer; isLink: boolean } | undefined;

export interface Git {
  root: string;
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

const MOST_BYTES = 256 * 1024 * 1024;
const LONGEST_RUN_MS = 120_000;
const [NO_FILE, LINK, SUBMODULE] = ['000000', '120000', '160000'];
const MOST_LINKS = 40;

/**
 * The merge base of a revision and HEAD. It is the disk with the differing files put back, so what git ignores, such
 * as a chart's downloaded dependencies, is there in both. No command that is used here writes to the repository.
 */
export async function mergeBaseOf(ref: string, git: Git, disk: Tree): Promise<Revision> {
  const commit = await findMergeBase(ref, git);
  const [differing, untracked] = await Promise.all([
    mustRun(git, ['diff-index', '-z', '--no-renames', '--ignore-submodules=dirty', commit, '--']),
    mustRun(git, ['ls-files', '-z', '--others', '--exclude-standard']),
  ]);
  const entries = [...textOf(differing).matchAll(/:(\d+) \d+ (\w+) \w+ \w+\0([^\0]*)\0/g)];
  const moved = entries.find(([, mode]) => mode === SUBMODULE)?.[3];
  if (moved) {
    throw new InputError(
      `The submodule ${moved} differs from ${ref}, and its old files are not read. Check without --base.`,
    );
  }
  const contents = await readBlobs(
    git,
    entries.flatMap(([, mode, id = '']) => (mode === NO_FILE ? [] : id)),
  );
  const blobs = new Map<string, Blob>(
    textOf(untracked)
      .split('\0')
      .filter(Boolean)
      .map((name) => [name, undefined]),
  );
  for (const [, mode, id = '', name = ''] of entries) {
    const content = contents.get(id);
    blobs.set(name, content && { content, isLink: mode === LINK });
  }
  // A file that was only touched looks changed until the index is refreshed, which would be a write.
  for (const [name, blob] of blobs) {
    const now =
      blob && !blob.isLink && (await disk.bytes(join(git.root, name), blob.content.length).catch(() => false));
    if (now instanceof Buffer && blob?.content.equals(now)) blobs.delete(name);
  }
  const real = await disk.resolveLinks(git.root);
  const tree = new RevisionTree(
    disk,
    git.root,
    real,
    new Map([...blobs].map(([name, blob]) => [join(real, name), blob])),
  );
  return { commit, tree, changed: new Set([...blobs.keys()].map((name) => join(git.root, name))) };
}

/** Those that changes are usually merged into come first, and then the most recent. */
export async function branchesOf(git: Git): Promise<string[]> {
  const format = '--format=%(if)%(symref)%(then)%(else)%(refname:short)%(end)';
  const listing = await mustRun(git, ['for-each-ref', '--sort=-committerdate', format, 'refs/heads', 'refs/remotes']);
  const isTrunk = (name: string): number => Number(/^(origin\/)?(main|master|trunk|develop)$/.test(name));
  const names = listing.toString().split('\n').filter(Boolean);
  return names.sort((a, b) => isTrunk(b) - isTrunk(a));
}

async function findMergeBase(ref: string, git: Git): Promise<string> {
  const answer = async (...words: string[]): Promise<string | undefined> => {
    const { status, stdout } = await run(git, words);
    return status === 0 ? textOf(stdout).trim() : undefined;
  };
  const isShallow = textOf(await mustRun(git, ['rev-parse', '--is-shallow-repository'])).trim() === 'true';
  const deepen = 'Run `git fetch --unshallow`, or set fetch-depth: 0 in GitHub Actions or GIT_DEPTH: 0 in GitLab.';
  const other = ref.startsWith('-') ? undefined : await answer('rev-parse', '--verify', '--quiet', `${ref}^{commit}`);
  if (!other) {
    const advice = isShallow
      ? `It is a shallow clone. ${deepen}`
      : 'Fetch it, or check the name. In CI a branch is often origin/NAME.';
    throw new InputError(`This checkout has no revision named ${ref}. ${advice}`);
  }
  const base = await answer('merge-base', other, 'HEAD');
  if (base) return base;
  throw new InputError(
    isShallow
      ? `This clone is too shallow to hold the commit where ${ref} and HEAD part. ${deepen}`
      : `${ref} and HEAD have no commit in common. Give --base a branch that this one started from.`,
  );
}

async function readBlobs(git: Git, ids: readonly string[]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (ids.length === 0) return blobs;
  const output = await mustRun(git, ['cat-file', '--batch'], `${[...new Set(ids)].join('\n')}\n`);
  for (let start = 0; start < output.length;) {
    const body = output.indexOf('\n', start) + 1;
    const [id = '', type, size] = output.toString('latin1', start, body - 1).split(' ');
    if (type !== 'blob') {
      throw new InputError(`This clone lacks the file ${id} of the base. Fetch it without --filter.`);
    }
    blobs.set(id, output.subarray(body, body + Number(size)));
    start = body + Number(size) + 1;
  }
  return blobs;
}

async function mustRun(git: Git, words: string[], stdin?: string): Promise<Buffer> {
  const { status, stdout, stderr } = await run(git, words, stdin);
  if (status === 0) return stdout;
  throw new InputError(`git cannot read ${git.root}, which --base needs. It says: ${stderr.trim().slice(0, 500)}`);
}

async function run({ root, env, signal }: Git, words: string[], stdin?: string): Promise<Exit> {
  try {
    return await runProgram({
      program: 'git',
      // A file system monitor is a program that the repository's configuration names.
      words: ['--no-optional-locks', '-c', 'core.fsmonitor=false', ...words],
      ...{ cwd: root, env, signal, stdin, milliseconds: LONGEST_RUN_MS, outputBytes: MOST_BYTES },
    });
  } catch (error) {
    if (!(error instanceof ProgramFailure)) throw error;
    throw new InputError(`git ${error.message}. --base needs git on PATH, and a change of ordinary size.`);
  }
}

/** The disk, with other content or none at some paths. Those are keyed by where they really lie. */
class RevisionTree implements Tree {
  /** For each folder above a differing path, the names in it that lead there. */
  private readonly below = new Map<string, Set<string>>();

  constructor(
    private readonly disk: Tree,
    private readonly root: string,
    private readonly realRoot: string,
    private readonly blobs: ReadonlyMap<string, Blob>,
  ) {
    for (const path of [...blobs.keys()]
      .flatMap(upwardsFrom)
      .filter((each) => each !== realRoot && isInside(each, realRoot))) {
      this.below.set(
        dirname(path),
        (this.below.get(dirname(path)) ?? new Set<string>()).add(relative(dirname(path), path)),
      );
    }
  }

  readonly read = async (file: string): Promise<string> => {
    const real = await this.resolveLinks(file);
    return this.blobs.has(real) ? decodeText(this.contentOf(real, file), file) : this.disk.read(this.spelled(real));
  };

  readonly bytes = async (file: string, most: number): Promise<Buffer> => {
    const real = await this.resolveLinks(file);
    return this.blobs.has(real) ? this.contentOf(real, file) : this.disk.bytes(this.spelled(real), most);
  };

  readonly kind = async (path: string): Promise<'file' | 'folder' | undefined> => {
    const real = await this.resolveLinks(path);
    if (this.blobs.get(real)) return 'file';
    // Git has no empty folders, so one that holds only new files is new itself.
    if (this.below.has(real)) {
      return real === this.realRoot || (await this.list(path)).length > 0 ? 'folder' : undefined;
    }
    return this.blobs.has(real) ? undefined : this.disk.kind(this.spelled(real));
  };

  readonly list = async (folder: string): Promise<Listed[]> => {
    const real = await this.resolveLinks(folder);
    const differing = this.below.get(real);
    const onDisk = await this.disk
      .list(this.spelled(real))
      .catch((error: unknown) => (differing ? [] : Promise.reject(error as Error)));
    const types = new Map<string, Listed['type'] | undefined>(onDisk.map(({ name, type }) => [name, type]));
    for (const name of differing ?? []) {
      types.set(name, this.blobs.get(join(real, name))?.isLink ? 'link' : await this.kind(join(real, name)));
    }
    const listed = [...types].flatMap(([name, type]) => (type ? [{ name, type, path: join(folder, name) }] : []));
    return listed.sort((a, b) => (a.name < b.name ? -1 : 1));
  };

  readonly resolveLinks = async (path: string, links = 0): Promise<string> => {
    if (path === this.root || path === this.realRoot) return this.realRoot;
    if (!isInside(path, this.root) && !isInside(path, this.realRoot)) return this.disk.resolveLinks(path);
    const folder = await this.resolveLinks(dirname(path), links);
    const here = join(folder, relative(dirname(path), path));
    const blob = this.blobs.get(here);
    if (blob?.isLink && links < MOST_LINKS) return this.resolveLinks(resolve(folder, textOf(blob.content)), links + 1);
    return this.blobs.has(here) || this.below.has(here) ? here : this.disk.resolveLinks(here);
  };

  private contentOf(real: string, file: string): Buffer {
    const blob = this.blobs.get(real);
    if (!blob) throw new InputError(`${file} does not exist in the base.`);
    return blob.content;
  }

  /** Messages name a file as the user does. */
  private spelled(real: string): string {
    return isInside(real, this.realRoot) ? join(this.root, relative(this.realRoot, real)) : real;
  }
}
