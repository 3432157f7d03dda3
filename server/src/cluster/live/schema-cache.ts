import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { version } from '../../../../package.json';
import { MEGABYTE } from '../../bytes/bytes';
import { parseJson, stringifyJson } from '../../engine/json';
import { cacheFolder } from '../../programs/folders';
import type { Store, Tagged } from './document';
import type { Schemas } from './openapi';

/** Past either limit, the files that were written longest ago are removed. */
export const MOST_FILES = 500;
const MOST_BYTES = 64 * MEGABYTE;

/**
 * The OpenAPI schemas of one server, kept on disk with their hashes. They are the only answers of a cluster that are.
 * Servers do not share files, so that one cannot plant a schema for another.
 */
export class SchemaCache {
  private readonly folder: string;

  constructor(
    private readonly address: string,
    env: NodeJS.ProcessEnv,
  ) {
    this.folder = join(cacheFolder(env), 'schemas');
  }

  /** A cache that cannot be read or written only makes the run slower. */
  storeFor(path: string): Store<Schemas> {
    const file = join(this.folder, hashOf(JSON.stringify([version, this.address, path])));
    return {
      read: () => readEntry(file).catch(() => undefined),
      write: (tagged) => this.write(file, tagged).catch(() => undefined),
    };
  }

  /** Another process can read the file at any moment, so it must never see half of it. */
  private async write(file: string, tagged: Tagged<Schemas>): Promise<void> {
    const json = stringifyJson(tagged);
    const draft = `${file}.${randomUUID()}`;
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFile(draft, `${hashOf(json)}\n${json}`, { mode: 0o600 });
    await rename(draft, file);
    await this.trim();
  }

  private async trim(): Promise<void> {
    const paths = (await readdir(this.folder)).map((name) => join(this.folder, name));
    const found = await Promise.all(
      paths.map(async (path) => ({ path, stats: await stat(path).catch(() => undefined) })),
    );
    const files = found.flatMap(({ path, stats }) => (stats ? [{ path, size: stats.size, time: stats.mtimeMs }] : []));
    let bytes = 0;
    for (const [i, { path, size }] of files.sort((a, b) => b.time - a.time).entries()) {
      bytes += size;
      if (i >= MOST_FILES || bytes > MOST_BYTES) await rm(path, { force: true });
    }
  }
}

/** The first line is a checksum of the second. */
async function readEntry(file: string): Promise<Tagged<Schemas> | undefined> {
  const [checksum, json = ''] = (await readFile(file, 'utf8')).split('\n');
  return checksum === hashOf(json) ? (parseJson(json) as unknown as Tagged<Schemas>) : undefined;
}

function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
