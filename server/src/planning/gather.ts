import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import { counted } from '../findings/wording';
import { InputError } from '../manifest/input-error';
import { decodeText } from '../manifest/limits';
import { startOf } from '../manifest/manifest';
import { readManifests } from '../manifest/reader';
import { NOT_VALUES } from '../options/flags';
import type { Options } from '../options/options';
import { checkoutAround } from '../tree/boundary';
import { GitIgnore } from '../tree/git-ignore';
import { isManifestName, manifestFiles } from '../tree/tree';
import type { Scene } from '../units/scene';
import { type Rendered, speaksForAll } from '../units/unit';
import type { Settings } from '../units/workspace';
import { fileUnit, findersOf, holdersOf, opened } from './holders';
import type { Planning } from './planner';
import { Predictor } from './predictor';
import { ObjectCounter } from './progress';
import { RepositoryUnits } from './repository';

export const STDIN = '<stdin>';

const PART_OF_REPOSITORY =
  'Only the objects in these files were checked. To see what else the files change or delete, run it with no -f.';

export interface Run {
  /** The command line's flags. With no input among them: what `.applylens.yaml` covers, or else the checkout. */
  options: Options;
  /** `--base`: only what differs from the merge base with this git revision. */
  base?: string;
  /** The editor's, if it asks. */
  settings?: Settings;
  /** The editor's folder, in place of the working directory. If no rule or tool covers it, its manifests are the input. */
  folder?: string;
  /** Read for `-f -`. */
  stdin?: () => Promise<Uint8Array>;
  /** Set it to ask a report for `blame`, `fieldAt` or `ownership`. Else a chart may have lines only for its findings. */
  withEveryLine?: boolean;
  onProgress?: (done: number, total: number) => void;
  signal?: AbortSignal;
}

/** The units of one run. */
export interface Gathered {
  units: Rendered[];
  /** Whole sentences about the run itself: what was guessed, and what was passed over. */
  notes: string[];
  /** The text that was read from standard input. */
  stdin?: string;
}

/** A unit, and the files that led to it. None means that the whole unit was asked for. */
interface Hit {
  rendered: Rendered;
  file?: string;
}

/** It has a manifest's three keys, in some spelling, and is not of one of the kinds that only tools read. */
function isBrokenManifest(text: string): boolean {
  const hasKeys = ['apiversion', 'kind', 'metadata'].every((key) =>
    new RegExp(`(^|[{,]\\s*"|" +")${key}"?\\s*:`, 'im').test(text),
  );
  return hasKeys && !/config\.k8s\.io|^kind: *(Config|Kustomization|Component)\s*$/m.test(text);
}

/** Turns the inputs of one run into rendered units. */
export class Gatherer {
  private stdin: string | undefined;
  /** Set for an editor's folder. What a definition in it deploys can lie outside it, or in no checkout at all. */
  private withDefined: true | undefined;
  private readonly notes = new Set<string>();
  private readonly seen = new Set<string>();
  private readonly undeployed = new Map<string, string>();
  private readonly reading = pLimit(32);
  /** The units of a repository are planned while they are found. The rest of the run goes on with this. */
  readonly planning: Planning;

  constructor(
    private readonly scene: Scene,
    private readonly run: Run,
  ) {
    this.planning = {
      predictor: new Predictor(),
      progress: new ObjectCounter(run.onProgress),
      rendersAll: run.base === undefined,
    };
  }

  /** What the flags name, or else what `.applylens.yaml` covers, or else what the checkout deploys. */
  async inputs(): Promise<Gathered> {
    const { options } = this.run;
    const { files = [], recursive = false, repo } = options;
    const hits: Hit[] = [];
    for (const path of files) hits.push(...(await (path === '-' ? this.standardInput() : this.path(path, recursive))));
    const found = await Promise.all(findersOf(this.scene).map((finder) => finder.named(options, this.scene)));
    const named = found.flatMap((units) => units ?? []);
    const whole = await Promise.all(named.map((unit) => opened(unit, this.scene)));
    if (repo) whole.push(...(await this.repository(repo)));
    if (files.length + named.length === 0 && !repo) return this.unnamed();
    return this.gathered([...hits, ...whole.map((rendered) => ({ rendered }))]);
  }

  /** The whole of every unit that holds one of these files. Those that are not Kubernetes are passed over. */
  async files(paths: readonly string[]): Promise<Gathered> {
    return this.gathered(
      (await this.found(paths)).map(({ rendered }) => ({ rendered })),
      true,
    );
  }

  /** Every manifest, chart and kustomization below a folder that git does not ignore. */
  async folder(folder: string): Promise<Gathered> {
    this.withDefined = true;
    const all = await new GitIgnore(this.scene.workspace.tree, folder).files();
    return this.files(all.filter((file) => isManifestName(file) || basename(file) === 'Kustomization'));
  }

  private async unnamed(): Promise<Gathered> {
    const { rules, tree, cwd } = this.scene.workspace;
    const covered = await rules.covered(cwd);
    if (covered.length > 0) return this.files(covered);
    const checkout = await checkoutAround(tree, cwd);
    const { root, hasUnits } = await this.unitsIn(checkout ?? cwd);
    // A repository that Flux or Argo CD deploys often has a helmfile too, which only installs them.
    const found = hasUnits
      ? []
      : await Promise.all(
          findersOf(this.scene).map(async (finder) => finder.inFolder?.(cwd, this.run.options, this.scene)),
        );
    if (found.some(Boolean)) {
      const units = await Promise.all(found.flatMap((each) => each ?? []).map((unit) => opened(unit, this.scene)));
      return this.gathered(units.map((rendered) => ({ rendered })));
    }
    if (!hasUnits && this.run.folder) return this.folder(this.run.folder);
    if (hasUnits || checkout) {
      return this.gathered((await this.repository(root)).map((rendered) => ({ rendered })));
    }
    const rule = `add a rule to ${join(cwd, '.applylens.yaml')}`;
    throw new InputError(`There is nothing to check. Name an input with -f, -k, --chart or --repo, or ${rule}.`);
  }

  private async unitsIn(root: string): Promise<RepositoryUnits> {
    const { context, snapshot, gitops, kubeconfig } = await this.scene.workspace.fallback(join(root, 'any.yaml'));
    const flags = { given: this.run.options, fallback: { context, snapshot, gitops, kubeconfig } };
    return RepositoryUnits.of(root, flags, this.scene, 'named', this.planning);
  }

  private async repository(root: string): Promise<Rendered[]> {
    if ((await this.scene.workspace.tree.kind(root)) !== 'folder') {
      throw new InputError(`${root} is not a folder. Give --repo the top folder of a checkout.`);
    }
    const repository = await this.unitsIn(root);
    const units = await repository.all();
    for (const note of repository.notes) this.notes.add(note);
    return units;
  }

  private async path(path: string, recursive: boolean): Promise<Hit[]> {
    const { tree } = this.scene.workspace;
    if ((await tree.kind(path)) !== 'folder') return this.file(path, 'named');
    const paths = await manifestFiles(tree, path, recursive);
    if (paths.length > 0) return this.found(paths);
    const advice = recursive ? '' : ' Add -R to read its subfolders.';
    throw new InputError(`${path} holds no .yaml, .yml or .json file.${advice}`);
  }

  /** If Flux and Argo CD deploy none of the files, someone must be applying them by hand. */
  private async found(paths: readonly string[]): Promise<Hit[]> {
    const hits = (await Promise.all(paths.map((file) => this.file(file, 'found')))).flat();
    const passed = paths.filter((file) => this.undeployed.has(file));
    if (hits.length > 0 || passed.length === 0) return hits;
    this.notes.add('Flux and Argo CD deploy none of these files to this context, so they were checked as they stand.');
    for (const file of passed) this.undeployed.delete(file);
    for (const file of passed) this.seen.delete(file);
    return (await Promise.all(passed.map((file) => this.file(file, 'found', true)))).flat();
  }

  private async standardInput(): Promise<Hit[]> {
    const { workspace } = this.scene;
    this.stdin ??= decodeText((await this.run.stdin?.()) ?? new Uint8Array(), STDIN);
    const flags = { given: this.run.options, fallback: await workspace.fallback() };
    return [{ rendered: fileUnit(STDIN, readManifests(this.stdin, STDIN), flags, workspace) }];
  }

  private async file(file: string, chosen: 'named' | 'found', byHand = false): Promise<Hit[]> {
    const { workspace, signal } = this.scene;
    const given = this.run.options;
    if (!this.isNew(file)) return [];
    try {
      const text = await this.reading(() => workspace.tree.read(file));
      signal?.throwIfAborted();
      const reading = readManifests(text, file);
      if (chosen === 'named' && given.chart && !reading.kubernetes) throw new InputError(NOT_VALUES);
      const isTemplated = text.includes('{{');
      const route = await holdersOf(
        { file, reading, isTemplated, given, chosen, byHand, withDefined: this.withDefined, planning: this.planning },
        this.scene,
      );
      // Offline, the files that are named beside a repository are those that a person applies to this cluster.
      const mayBeStray = chosen === 'named' && !(given.offline && given.repo);
      if (mayBeStray && route.type !== 'undeployed' && route.strangerTo !== undefined) {
        const path = workspace.shorten(file);
        this.notes.add(
          `Flux and Argo CD do not deploy ${path} to ${route.strangerTo}. If it is for another cluster, choose that --context.`,
        );
      }
      if (route.type === 'units') return route.units.map((rendered) => ({ rendered, file }));
      const isWanted =
        chosen === 'named' || reading.kubernetes || (reading.manifests.length === 0 && isBrokenManifest(text));
      if (route.type === 'alone') {
        return isWanted ? [{ rendered: fileUnit(file, reading, route.flags, workspace) }] : [];
      }
      if (isWanted || basename(file) === 'Chart.yaml') this.undeployed.set(file, route.context);
      return [];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const problem = { message: error.message, location: error.location ?? startOf(file) };
      // A mistake in .applylens.yaml comes up for every file below it.
      if (!this.isNew(JSON.stringify(problem))) return [];
      return [{ rendered: fileUnit(file, { manifests: [], problems: [problem] }, { given, fallback: {} }, workspace) }];
    }
  }

  private gathered(hits: readonly Hit[], isWhole = false): Gathered {
    // A unit of a repository can be made again between two files that lead to it. The later one counts.
    const byUnit = new Map<Rendered | string, { rendered: Rendered; files: (string | undefined)[] }>();
    for (const { rendered, file } of hits) {
      const key = rendered.inRepository ? JSON.stringify([rendered.unit.key, rendered.unit.flags.fallback]) : rendered;
      const { files = [] } = byUnit.get(key) ?? {};
      files.push(file);
      byUnit.set(key, { rendered, files });
    }
    const [context] = this.undeployed.values();
    const passed = `${counted(this.undeployed.size, 'file')} that Flux and Argo CD do not deploy to ${context}`;
    const notes = [
      ...this.notes,
      ...(context === undefined ? [] : [`Passed over ${passed}. To check one, name it with -f.`]),
    ];
    const units = [...byUnit.values()].map(({ rendered, files }) => narrowed(rendered, files));
    if (units.some(({ unit, only }) => only && unit.deployedBy)) notes.push(PART_OF_REPOSITORY);
    const pruning = this.scene.tools.flatMap((tool) => tool.pruning?.(units, this.scene, isWhole) ?? []);
    return { units: [...units, ...pruning], notes, stdin: this.stdin };
  }

  private isNew(key: string): boolean {
    return !this.seen.has(key) && Boolean(this.seen.add(key));
  }
}

/** A report on some files holds the objects that come from them and no others, and says how they were seen. */
function narrowed(rendered: Rendered, asked: readonly (string | undefined)[]): Rendered {
  const { unit, contents } = rendered;
  const files = asked.filter((file) => file !== undefined);
  if (files.length < asked.length || files.some((file) => speaksForAll(file, rendered))) return rendered;
  const isAll = contents.sources.every((file) => files.includes(file));
  const own = contents.manifests.filter((manifest) => files.some((file) => manifest.fieldsIn(file).length > 0));
  const note = `Seen through ${unit.name}, which applies it. To check a whole manifest as it stands, name it with -f and add --applier kubectl.`;
  const notes = [...contents.notes, note];
  const inRepository = rendered.inRepository && { ...rendered.inRepository, plan: undefined };
  return isAll ? rendered : { ...rendered, contents: { ...contents, notes }, only: new Set(own), inRepository };
}
