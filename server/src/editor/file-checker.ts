import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { identityOf, type KubeObject } from '../engine/object';
import { listed } from '../findings/wording';
import { InputError } from '../manifest/input-error';
import { type SourceProblem, startOf } from '../manifest/manifest';
import { type FileReading, ManifestReader } from '../manifest/reader';
import type { Options } from '../options/options';
import { parseRules } from '../options/rules-file';
import type { Step } from '../plan/step';
import { elsewhereIn } from '../planning/elsewhere';
import { fileUnit, holdersOf, type Holding } from '../planning/holders';
import { Planner } from '../planning/planner';
import { TOOLS } from '../tools/tools';
import { type Connect, Scene } from '../units/scene';
import type { Plan, Rendered } from '../units/unit';
import type { Workspace } from '../units/workspace';
import { ObjectView } from '../views/object';
import type { FileReport } from './file';
import { problemsFrom, seenFrom } from './file-view';
import { Histories } from './histories';
import { Refusals } from './refusals';

export type Findings = Omit<FileReport, 'version'>;

const RULES_FILE = '.applylens.yaml';
/** A document of more characters than this can take longer to check than a key takes to repeat. */
const HEAVY = 100_000;
/** Reading, answering and writing back one request takes several turns of the event loop. */
const TURNS_PER_REQUEST = 10;

/** Checks one open file again and again, and keeps all that need not be done twice. It knows nothing of timing. */
export class FileChecker {
  /** The files besides its own that the last check depended on. */
  sources: ReadonlySet<string> = new Set();
  isRendered = false;
  /** The folders in which a new file could matter. */
  folders: readonly string[] = [];
  private readonly reader: ManifestReader;
  private readonly planner = new Planner(() => this.giveWay());
  /** Stops the renders that checks of older text wait for. */
  private stop = new AbortController();
  private hasFailed = false;
  private readonly refusals = new Refusals();
  private readonly histories = new Histories();
  /** Kept from one keystroke to the next for a file that is in no rendered unit. */
  private alone: { key: string; holding: Holding } | undefined;
  private read: { text: string; reading: FileReading } | undefined;

  constructor(
    private readonly file: string,
    private readonly workspace: Workspace,
    private readonly connect: Connect,
    private readonly outages: () => (step: Step) => Step,
  ) {
    this.reader = new ManifestReader(file);
  }

  /** Whether the document that was last opened or edited is too large to check on every keystroke. */
  get isHeavy(): boolean {
    return this.reader.longestParsed > HEAVY;
  }

  reading(text: string): FileReading {
    if (this.read?.text !== text) this.read = { text, reading: this.reader.read(text) };
    return this.read.reading;
  }

  /** What a check of this text would ask the cluster for. */
  questions(text: string): string[] {
    return this.reading(text).manifests.map(({ object, directives }) => {
      const flags = directives.map((directive) => directive.flags.replace(/\s*--ignore[ =]\S*/g, '')).join('');
      return flags ? `${nameOf(object)} ${flags}` : nameOf(object);
    });
  }

  clusterChanged(): void {
    this.alone = undefined;
    this.planner.invalidate();
  }

  sourcesChanged(): void {
    this.stop.abort();
    this.stop = new AbortController();
    this.clusterChanged();
  }

  /** Whether the last check had a render that failed. The next then tries it again. */
  forgetFailures(): boolean {
    if (this.hasFailed) this.workspace.renders.forgetFailures();
    return this.hasFailed;
  }

  /** `given` beats every other place. A check with any is apart from those without, and is not remembered. */
  async check(text: string, given?: Options): Promise<Findings> {
    const { file, workspace } = this;
    try {
      if (basename(file) === RULES_FILE) return { objects: [], problems: problemsInRules(text, file), overlays: [] };
      const reading = this.reading(text);
      const scene = new Scene(workspace, TOOLS, this.connect, this.stop.signal);
      const holding = await this.holdingOf(reading, text.includes('{{'), scene, given);
      this.isRendered = holding.type === 'units';
      if (holding.type === 'undeployed') {
        const notes = [`Flux and Argo CD do not deploy this file to ${holding.context}.`];
        return { objects: [], problems: [], overlays: [], notes: reading.kubernetes ? notes : [] };
      }
      if (holding.type === 'alone' && !reading.kubernetes) return { objects: [], problems: [], overlays: [] };
      const units = holding.type === 'units' ? holding.units : [fileUnit(file, reading, holding.flags, workspace)];
      const plans = await (given ? new Planner() : this.planner).plan(this.shown(units), scene);
      if (given?.dryRun) this.refusals.remember(plans.flatMap(({ items }) => items));
      await this.giveWay();
      const findings = this.report(plans, overlaysAmong(units), scene);
      await this.giveWay();
      return findings;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const problems = [{ message: error.message, location: error.location ?? startOf(file) }];
      return {
        objects: [],
        problems: this.reading(text).kubernetes ? problemsFrom(file, problems, (path) => workspace.shorten(path)) : [],
        overlays: [],
      };
    }
  }

  /** Lets requests about other files be answered between the steps of a long check. */
  private async giveWay(): Promise<void> {
    if (this.isHeavy) for (let turn = 0; turn < TURNS_PER_REQUEST; turn++) await setImmediate();
  }

  private async holdingOf(reading: FileReading, isTemplated: boolean, scene: Scene, given?: Options): Promise<Holding> {
    const key = JSON.stringify([reading.kubernetes, isTemplated, reading.directives.map(({ flags }) => flags)]);
    if (!given && this.alone?.key === key) return this.alone.holding;
    const holding = await holdersOf(
      { file: this.file, reading, isTemplated, given: given ?? {}, chosen: 'open' },
      scene,
    );
    scene.signal?.throwIfAborted();
    if (!given) this.alone = holding.type === 'units' ? undefined : { key, holding };
    return holding;
  }

  private shown(units: Rendered[]): Rendered[] {
    if (overlaysAmong(units).length === 0) return units;
    const chosen = units.filter(({ unit }) => unit.folder === this.workspace.settings.overlay);
    return chosen.length > 0 ? chosen : units.slice(0, 1);
  }

  private report(plans: readonly Plan[], overlays: string[], scene: Scene): Findings {
    const { file, workspace } = this;
    const shorten = (path: string): string => workspace.shorten(path);
    const withOutage = this.outages();
    const items = plans.flatMap((plan) => plan.items);
    const problems = plans.flatMap((plan) => plan.problems);
    const viewer = { cwd: workspace.cwd, elsewhere: elsewhereIn(scene) };
    const views = items.map((item) => {
      const step = withOutage(this.refusals.keptIn(item.step));
      return new ObjectView(step === item.step ? item : { ...item, step }, viewer, this.histories.observe(item.step));
    });
    // A document that is broken for a moment must not lose its history.
    if (problems.length === 0) this.histories.keepOnly(items);
    const governors = items.flatMap(({ options }) => options.gitops ?? []);
    this.sources = new Set([...plans.flatMap(({ contents }) => contents.sources), ...governors]);
    this.folders = plans.flatMap(({ unit }) => unit.folder ?? []);
    this.hasFailed = plans.some(({ contents }) => contents.failed);
    const [folder = ''] = this.folders;
    const others = listed(overlays.filter((dir) => dir !== folder).map(shorten));
    const note = `This is the overlay ${shorten(folder)}. The file is also part of ${others}: choose in the status bar, or with a \`-k\` rule.`;
    const candidates = plans[0]?.contents.releases;
    return {
      objects: seenFrom(file, views, overlays.length > 0 ? { name: shorten(folder), note } : undefined),
      problems: problemsFrom(file, problems, shorten),
      overlays,
      unresolvedChart: candidates && { chart: folder, candidates },
    };
  }
}

/** The folders of the kustomizations that share a file, if there are several. */
function overlaysAmong(units: readonly Rendered[]): string[] {
  const folders = new Set(units.flatMap(({ unit }) => (unit.deployedBy ? [] : (unit.folder ?? []))));
  return folders.size > 1 ? [...folders] : [];
}

const names = new WeakMap<KubeObject, string>();

function nameOf(object: KubeObject): string {
  let name = names.get(object);
  if (name === undefined) names.set(object, (name = JSON.stringify(identityOf(object))));
  return name;
}

function problemsInRules(text: string, file: string): SourceProblem[] {
  try {
    parseRules(text, file);
    return [];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return [{ message: error.message, location: error.location ?? startOf(file) }];
  }
}
