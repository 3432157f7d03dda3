import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { once } from '../engine/maps';
import { rememberingFor } from '../engine/remembering';
import { decodeText } from '../manifest/limits';
import { InputError } from '../manifest/input-error';
import { readYaml, type YamlReading } from '../manifest/yaml-document';
import { isInside, upwardsFrom } from '../tree/boundary';
import { limitsOf, MEBIBYTE, type RenderEnvironment, type Rendering } from './environment';

/** An editor must not wait for the copy of a large chart. */
const FILES_IN_ONE_TURN = 50;

const NO_BYTES = Buffer.alloc(0);

// The releases of one chart share its files, and so what is made of them.
const hashOf = rememberingFor((content: Buffer) => createHash('sha256').update(content).digest('hex'));
const decoded = rememberingFor((content: Buffer): string => {
  try {
    return decodeText(content, '');
  } catch {
    return content.toString();
  }
});
const readings = rememberingFor<Buffer, Map<string, YamlReading>>(() => new Map());

/** What a file with this content says. */
export function yamlOf(content: Buffer, file: string): YamlReading {
  if (content.length === 0) return readYaml('', file);
  return once(readings(content), file, () => readYaml(decoded(content), file));
}

/** Other text for some of the sources, by absolute path. */
export type EditedTexts = ReadonlyMap<string, string>;

/** Where a path lies in a copy. The whole path is kept, so that `../` means the same there. */
export function inCopy(folder: string, path: string): string {
  return join(folder, 'copy', path.replace(/^(\w):/, '$1'));
}

/** The result of an earlier render of the same request from equal sources, if the environment keeps those. */
export function onceFor<T extends Rendering>(
  request: () => string,
  sources: Sources,
  { byContent }: RenderEnvironment,
  render: () => Promise<T>,
): Promise<T> {
  return byContent ? (once(byContent, `${sources.digest()} ${request()}`, render) as Promise<T>) : render();
}

/** The files of one render, read once, so that every later run sees the same text. Unsaved buffers come first. */
export class Sources {
  private readonly contents = new Map<string, Buffer>();
  private readonly madeUp = new Set<string>();
  private readonly links = new Map<string, string>();
  private bytes = 0;

  constructor(private readonly environment: RenderEnvironment) {}

  get files(): string[] {
    return [...this.contents.keys()].filter((file) => !this.madeUp.has(file));
  }

  get size(): number {
    return this.bytes;
  }

  /** Equal for equal copies. */
  digest(changes: EditedTexts = new Map()): string {
    const hash = createHash('sha256').update(JSON.stringify([[...this.links].sort(), [...changes]]));
    for (const file of [...this.contents.keys()].sort()) {
      hash.update(`${file}\0${hashOf(this.content(file))}`);
    }
    return hash.digest('hex');
  }

  async add(file: string): Promise<void> {
    this.environment.signal?.throwIfAborted();
    if (this.contents.has(file)) return;
    this.keep(file, await this.environment.tree.bytes(file, limitsOf(this.environment).sourceBytes - this.bytes));
  }

  /** Adds the files that have been read for another render. */
  include(other: Sources): void {
    for (const [file, content] of other.contents) if (!this.contents.has(file)) this.keep(file, content);
  }

  /** Adds a file that only the copy has. */
  addMadeUp(file: string, text: string): void {
    this.madeUp.add(file);
    this.contents.set(file, Buffer.from(text));
  }

  /** Makes one folder of the copy stand for another. */
  link(folder: string, target: string): void {
    this.links.set(folder, target);
  }

  async canRead(file: string): Promise<boolean> {
    return (await this.environment.tree.kind(file)) === 'file';
  }

  content(file: string): Buffer {
    return this.contents.get(file) ?? NO_BYTES;
  }

  text(file: string): string {
    return decoded(this.content(file));
  }

  /** The deepest folder that holds `dir` and all that a copy has. */
  commonFolder(dir: string, changes: EditedTexts): string | undefined {
    const paths = [...this.contents.keys(), ...changes.keys(), ...this.links.keys(), ...this.links.values()];
    return upwardsFrom(dir).find((folder) => paths.every((path) => isInside(path, folder)));
  }

  /** Small files are written several times faster without the thread pool. */
  async copyTo(
    folder: string,
    changes: EditedTexts,
    placeOf = (path: string): string => inCopy(folder, path),
  ): Promise<void> {
    for (const [link, target] of this.links) {
      mkdirSync(placeOf(target), { recursive: true });
      mkdirSync(dirname(placeOf(link)), { recursive: true });
      // A link below another link is there already.
      await symlink(placeOf(target), placeOf(link), 'junction').catch(() => undefined);
    }
    const all = [...new Map<string, Buffer | string>([...this.contents, ...changes])];
    for (const dir of new Set(all.map(([file]) => dirname(file)))) {
      mkdirSync(placeOf(dir), { recursive: true });
    }
    for (const [i, [file, content]] of all.entries()) {
      if (i % FILES_IN_ONE_TURN === FILES_IN_ONE_TURN - 1) await nextTurn();
      writeFileSync(placeOf(file), content);
    }
  }

  private keep(file: string, content: Buffer): void {
    const { sourceBytes, sourceFiles } = limitsOf(this.environment);
    this.bytes += content.length;
    if (this.bytes <= sourceBytes && this.contents.size < sourceFiles) return void this.contents.set(file, content);
    throw new InputError(
      `The sources are over the limit of ${sourceFiles} files or ${sourceBytes / MEBIBYTE} MiB. ` +
        'Leave out what rendering does not need, for a chart in .helmignore.',
    );
  }
}
