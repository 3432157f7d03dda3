import { join } from 'node:path';
import pLimit from 'p-limit';
import { decodeText } from '../../manifest/files';
import { InputError } from '../../manifest/input-error';
import { type FileReading, readManifests } from '../../manifest/reader';
import { NOT_VALUES } from '../../options/flags';
import type { Options } from '../../options/options';
import { manifestFiles } from '../../tree/tree';
import type { Batch, Connect } from '../batch';
import type { Run } from '../facade';
import { chartBatch } from './chart';
import { type Flags, kustomizeBatch, Renderer, startOf } from './rendered';
import { chartFile, entryOf, routeOf, type RouteRequest } from './route';
import type { Workspace } from './workspace';

export const STDIN = '<stdin>';

export function plainBatch(
  file: string,
  { manifests, problems }: Pick<FileReading, 'manifests' | 'problems'>,
  flags: Flags,
  workspace: Workspace,
): Batch {
  return { ...flags, manifests, problems, input: ['-f', workspace.shorten(file)], entry: file };
}

/** It has a manifest's three keys, in some spelling, and is not of one of the kinds that only tools read. */
function isBrokenManifest(text: string): boolean {
  const hasKeys = ['apiversion', 'kind', 'metadata'].every((key) =>
    new RegExp(`(^|[{,]\\s*"|" +")${key}"?\\s*:`, 'im').test(text),
  );
  return hasKeys && !/config\.k8s\.io|^kind: *(Config|Kustomization|Component)\s*$/m.test(text);
}

/** Turns the inputs of one run into batches. A chart or a kustomization is rendered once, however many files lead to it. */
export class Gatherer {
  /** The text that was read from standard input. */
  stdin: string | undefined;
  private readonly renderer: Renderer;
  private readonly seen = new Set<string>();
  private readonly reading = pLimit(32);
  private readonly rendering = pLimit(2);

  constructor(
    private readonly workspace: Workspace,
    private readonly connect: Connect,
    private readonly run: Run,
  ) {
    this.renderer = new Renderer(workspace, run.signal);
  }

  /** What the flags name, or else what `.applylens.yaml` covers. */
  async inputs(): Promise<Batch[]> {
    const { files = [], recursive = false, kustomize, chart } = this.run.options;
    if (files.length === 0 && !kustomize && !chart) return this.covered();
    const batches: Batch[] = [];
    for (const path of files) {
      if (path === '-') batches.push(await this.standardInput());
      else batches.push(...(await this.path(path, recursive)));
    }
    if (kustomize) {
      batches.push(...(await this.kustomization(kustomize, await this.workspace.fallback(entryOf(kustomize)))));
    }
    if (chart) batches.push(...(await this.chart(chart, await this.workspace.fallback(chartFile(chart)))));
    return batches;
  }

  /** Those that are not Kubernetes are passed over. */
  async files(paths: readonly string[]): Promise<Batch[]> {
    return (await Promise.all(paths.map((file) => this.file(file, 'found')))).flat();
  }

  private async path(path: string, recursive: boolean): Promise<Batch[]> {
    const { tree } = this.workspace;
    if ((await tree.kind(path)) !== 'folder') return this.file(path, 'named');
    const paths = await manifestFiles(tree, path, recursive);
    if (paths.length > 0) return this.files(paths);
    throw new InputError(
      `${path} holds no .yaml, .yml or .json file.${recursive ? '' : ' Add -R to read its subfolders.'}`,
    );
  }

  private async covered(): Promise<Batch[]> {
    const { rules, cwd } = this.workspace;
    const files = await rules.covered(cwd);
    if (files.length > 0) return this.files(files);
    throw new InputError(
      `There is nothing to check. Name an input with -f, -k or --chart, or add a rule to ${join(cwd, '.applylens.yaml')}.`,
    );
  }

  private async standardInput(): Promise<Batch> {
    this.stdin ??= decodeText((await this.run.stdin?.()) ?? new Uint8Array(), STDIN);
    return plainBatch(
      STDIN,
      readManifests(this.stdin, STDIN),
      this.flags(await this.workspace.fallback()),
      this.workspace,
    );
  }

  private async file(file: string, chosen: RouteRequest['chosen']): Promise<Batch[]> {
    if (!this.isNew(file)) return [];
    try {
      const text = await this.reading(() => this.workspace.tree.read(file));
      this.run.signal?.throwIfAborted();
      const reading = readManifests(text, file);
      if (chosen === 'named' && this.run.options.chart && !reading.kubernetes) throw new InputError(NOT_VALUES);
      const route = await routeOf(
        { file, reading, templated: text.includes('{{'), given: this.run.options, chosen },
        this.workspace,
      );
      if (route.type === 'chart') return await this.chart(route.dir, route.fallback);
      if (route.type === 'kustomize') return await this.overlays(route.overlays, chosen === 'named' ? file : undefined);
      const isWanted =
        chosen === 'named' || reading.kubernetes || (reading.manifests.length === 0 && isBrokenManifest(text));
      return isWanted ? [plainBatch(file, reading, this.flags(route.fallback), this.workspace)] : [];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const location = error.location ?? startOf(file);
      // A mistake in .applylens.yaml comes up for every file below it.
      if (!this.isNew(JSON.stringify([location, error.message]))) return [];
      return [
        plainBatch(
          file,
          { manifests: [], problems: [{ message: error.message, location }] },
          this.flags({}),
          this.workspace,
        ),
      ];
    }
  }

  private async overlays(overlays: { dir: string; fallback: Options }[], named: string | undefined): Promise<Batch[]> {
    const batches = (await Promise.all(overlays.map(({ dir, fallback }) => this.kustomization(dir, fallback)))).flat();
    if (named === undefined) return batches;
    const note = `${this.workspace.shorten(named)} is part of a kustomization, so that was checked. To check a whole manifest as it stands, add --applier kubectl.`;
    return batches.map((batch) => ({ ...batch, note }));
  }

  private async chart(dir: string, fallback: Options): Promise<Batch[]> {
    if (!this.isNew(dir, { ...fallback, chart: undefined })) return [];
    return [await this.rendering(() => chartBatch(dir, this.flags(fallback), this.renderer, this.connect))];
  }

  private async kustomization(dir: string, fallback: Options): Promise<Batch[]> {
    if (!this.isNew(dir, { ...fallback, kustomize: undefined })) return [];
    return [await this.rendering(() => kustomizeBatch(dir, this.flags(fallback), this.renderer))];
  }

  private isNew(path: string, options: Options = {}): boolean {
    const key = JSON.stringify([
      path,
      Object.entries(options)
        .filter(([, value]) => value !== undefined)
        .sort(),
    ]);
    return !this.seen.has(key) && Boolean(this.seen.add(key));
  }

  private flags(fallback: Options): Flags {
    return { given: this.run.options, fallback };
  }
}
