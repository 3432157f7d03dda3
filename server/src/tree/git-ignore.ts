import { basename, dirname, join, relative, sep } from 'node:path';
import type { Ignore } from 'ignore';
import { checkoutAround, isInside, upwardsFrom } from './boundary';
import type { Tree } from './tree';

/** Nobody's manifests are in these, whether or not a file says so. */
const ALWAYS = ['.git', 'node_modules'];

/** What git ignores below a folder, by the `.gitignore` files in and above it and the checkout's `info/exclude`. */
export class GitIgnore {
  private readonly patterns = new Map<string, Promise<Ignore | undefined>>();
  private readonly top: Promise<string>;

  constructor(
    private readonly tree: Tree,
    private readonly root: string,
  ) {
    this.top = checkoutAround(tree, root).then((checkout) => checkout ?? root);
  }

  /** The files that are not ignored, in order of name. An ignored folder is not read. */
  async files(folder = this.root): Promise<string[]> {
    const found: string[][] = [];
    for (const { path, type } of await this.tree.list(folder)) {
      if (await this.matches(path, type === 'folder')) continue;
      found.push(type === 'folder' ? await this.files(path) : [path]);
    }
    return found.flat();
  }

  /** Whether `files` would list this one, if it exists. */
  async covers(file: string): Promise<boolean> {
    if (!isInside(file, this.root)) return false;
    const way = upwardsFrom(file).filter((path) => path !== this.root && isInside(path, this.root));
    return !(await Promise.all(way.map((path) => this.matches(path, path !== file)))).includes(true);
  }

  /** The nearest file that has a pattern for the path decides. */
  private async matches(path: string, isFolder: boolean): Promise<boolean> {
    if (ALWAYS.includes(basename(path))) return true;
    const top = await this.top;
    for (const folder of upwardsFrom(dirname(path))) {
      const patterns = await this.patternsIn(folder, top);
      const name = (to: string): string => relative(folder, to).split(sep).join('/');
      // The path's own folder may be let in by a nearer file, or by the user, who has opened it.
      const isMoot = folder !== dirname(path) && patterns?.ignores(`${name(dirname(path))}/`);
      const result = isMoot ? undefined : patterns?.test(name(path) + (isFolder ? '/' : ''));
      if (result?.ignored || result?.unignored) return result.ignored;
      if (folder === top) break;
    }
    return false;
  }

  private patternsIn(folder: string, top: string): Promise<Ignore | undefined> {
    const read = async (): Promise<Ignore | undefined> => {
      const names = folder === top ? [join('.git', 'info', 'exclude'), '.gitignore'] : ['.gitignore'];
      const texts = await Promise.all(names.map((name) => this.tree.read(join(folder, name)).catch(() => '')));
      if (!texts.some(Boolean)) return undefined;
      const { default: ignore } = await import('ignore');
      return ignore({ ignorecase: false, allowRelativePaths: true }).add(texts.join('\n'));
    };
    if (!this.patterns.has(folder)) this.patterns.set(folder, read());
    return this.patterns.get(folder) as Promise<Ignore | undefined>;
  }
}
