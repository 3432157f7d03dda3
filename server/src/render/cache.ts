import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from '../bytes/bytes';
import { InputError } from '../manifest/input-error';
import { temporaryFolder } from '../programs/cleanup';
import { cacheFolder } from '../programs/folders';

const LATEST = 'latest';
const PARTIAL = 'partial-';

/** A file or folder that has just been downloaded, and a name for it that stands for its contents. */
export interface Download {
  path: string;
  name: string;
}

/** The downloads from one address: the versions of a chart, or the commits that a branch has pointed to. */
export class CacheEntry {
  private readonly folder: string;

  constructor(
    section: 'charts' | 'sources',
    address: readonly unknown[],
    private readonly env: NodeJS.ProcessEnv,
  ) {
    this.folder = join(cacheFolder(env), section, shortHash(JSON.stringify(address)));
  }

  async all(): Promise<Download[]> {
    const names = await readdir(this.folder).catch(() => []);
    return names
      .filter((name) => name !== LATEST && !name.startsWith(PARTIAL))
      .map((name) => ({ path: join(this.folder, name), name }));
  }

  /** The path of the download that was added last. */
  async latest(): Promise<string | undefined> {
    const latest = await readFile(join(this.folder, LATEST), 'utf8').catch(() => '');
    return (await this.all()).find(({ name }) => name === latest)?.path;
  }

  /** `download` writes into an empty folder. Its result enters the cache whole or not at all. Gives its new path. */
  async add(download: (folder: string) => Promise<Download>): Promise<string> {
    const partial = await mkdir(this.folder, { recursive: true, mode: 0o700 })
      .then(() => temporaryFolder(join(this.folder, PARTIAL)))
      .catch((error: unknown) => {
        throw new InputError(`${cacheFolder(this.env)} cannot be written to (${codeOf(error)}). Set XDG_CACHE_HOME.`);
      });
    try {
      const { path, name } = await download(partial.path);
      // This fails if a folder with the same contents is there already.
      await rename(path, join(this.folder, name)).catch(() => undefined);
      await writeFile(join(this.folder, LATEST), name);
      return join(this.folder, name);
    } finally {
      await partial.remove();
    }
  }
}

export function shortHash(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 32);
}
