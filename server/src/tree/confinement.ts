import { homedir } from 'node:os';
import { dirname, isAbsolute, join, sep } from 'node:path';
import { InputError } from '../manifest/input-error';
import type { Location } from '../manifest/manifest';
import { isInside, wayFrom } from './boundary';
import type { Tree } from './tree';

/** The one file of git's own that is read: the patterns that it ignores. */
const IGNORED_BY_GIT = join('.git', 'info', 'exclude');

/**
 * Keeps a checkout from reading outside itself. Whoever can open a pull request can write its files and links, and
 * the report would show them what was read. `.git` counts as outside, because CI keeps its token there.
 */
export class Confinement {
  /** The same files, without what a link in a checkout leads out to. */
  readonly tree: Tree;
  private readonly enclosing = new Map<string, Promise<string[]>>();

  /** `folder` is where the user works: the working directory, or the editor's folder. */
  constructor(
    private readonly whole: Tree,
    private readonly folder: string,
  ) {
    const guarded = async <T>(path: string, read: () => Promise<T>): Promise<T> => {
      await this.requireNoWayOut(path);
      return read();
    };
    this.tree = {
      read: (file) => guarded(file, () => whole.read(file)),
      bytes: (file, most) => guarded(file, () => whole.bytes(file, most)),
      list: (path) => guarded(path, () => whole.list(path)),
      kind: (path) => whole.kind(path),
      resolveLinks: (path) => whole.resolveLinks(path),
    };
  }

  /** Rejects unless the paths that a file in `dir` names lie in its checkout. With no git, the user's folder is that. */
  async requireInside(paths: readonly string[], dir: string, location?: Location): Promise<void> {
    if (paths.length === 0) return;
    const checkouts = await this.checkoutsOf(dir);
    const limits = checkouts.length > 0 ? checkouts : [isInside(dir, this.folder) ? this.folder : dir];
    for (const path of paths) {
      const left = await this.firstLeft(path, limits);
      if (left === undefined) continue;
      const advice = 'Put a copy in there, or name it on the command line.';
      throw new InputError(`${path} is not part of ${left}, so it is not read. ${advice}`, location);
    }
  }

  /** Call it when a checkout may have appeared or gone. */
  forget(): void {
    this.enclosing.clear();
  }

  private async requireNoWayOut(path: string): Promise<void> {
    if (!isAbsolute(path)) return;
    const left = await this.firstLeft(path, await this.checkoutsOf(dirname(path)));
    if (left !== undefined) {
      throw new InputError(`${path} leads out of ${left}, so it is not read. Put a copy in there.`);
    }
  }

  /** The first of these folders that a path is not part of, once every link is followed. */
  private async firstLeft(path: string, folders: readonly string[]): Promise<string | undefined> {
    if (folders.length === 0) return undefined;
    const real = await this.whole.resolveLinks(path);
    for (const folder of folders) {
      const top = await this.whole.resolveLinks(folder);
      const way = wayFrom(top, real);
      const isGits = way.toLowerCase().split(sep).includes('.git') && !way.endsWith(IGNORED_BY_GIT);
      if (isGits || !isInside(real, top)) return folder;
    }
    return undefined;
  }

  /**
   * The user's own checkout holds all that is in it, submodules too. Elsewhere every enclosing one counts, since the
   * nearest may be another repository that a link leads to.
   */
  private async checkoutsOf(dir: string): Promise<string[]> {
    const [own] = await this.around(this.folder);
    return own !== undefined && isInside(dir, own) ? [own] : this.around(dir);
  }

  /** The git repositories that hold a folder, nearest first. */
  private around(dir: string): Promise<string[]> {
    const find = async (): Promise<string[]> => {
      const above = dirname(dir) === dir ? [] : await this.around(dirname(dir));
      // One in the home folder usually holds a person's settings, but some CI systems make the checkout their home.
      const counts = dir !== homedir() || dir === this.folder;
      return counts && (await this.whole.kind(join(dir, '.git'))) ? [dir, ...above] : above;
    };
    const found = this.enclosing.get(dir) ?? find();
    this.enclosing.set(dir, found);
    return found;
  }
}
