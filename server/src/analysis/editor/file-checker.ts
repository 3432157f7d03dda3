import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { identityOf, type KubeObject } from '../../engine/object';
import { listed } from '../../findings/wording';
import { InputError } from '../../manifest/input-error';
import type { SourceProblem } from '../../manifest/manifest';
import { type FileReading, ManifestReader } from '../../manifest/reader';
import type { Options } from '../../options/options';
import { parseRules } from '../../options/rules-file';
import type { Connect } from '../batch';
import { Checker, type Results } from '../checker';
import type { FileReport } from '../facade';
import { type ChartBatch, chartBatch } from '../inputs/chart';
import { plainBatch } from '../inputs/gather';
import { kustomizeBatch, Renderer, startOf } from '../inputs/rendered';
import { type Route, routeOf } from '../inputs/route';
import type { Workspace } from '../inputs/workspace';
import type { Verdict } from '../verdict';
import { ObjectView } from '../views/object';
import { problemsFrom, seenFrom } from './file-view';
import { Histories } from './histories';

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
  renderedFrom: string | undefined;
  private readonly reader: ManifestReader;
  private readonly checker: Checker;
  private readonly renderer: Renderer;
  private readonly histories = new Histories();
  private route: { key: string; found: Promise<Route> } | undefined;
  private read: { text: string; reading: FileReading } | undefined;

  constructor(
    private readonly file: string,
    private readonly workspace: Workspace,
    private readonly connect: Connect,
    private readonly outages: () => (verdict: Verdict) => Verdict,
  ) {
    this.reader = new ManifestReader(file);
    this.checker = new Checker(connect, workspace.tree, workspace.cwd, () => this.giveWay());
    this.renderer = new Renderer(workspace);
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
    this.checker.invalidate();
  }

  sourcesChanged(): void {
    this.route = undefined;
    this.renderer.reset();
    this.checker.invalidate();
  }

  /** `given` beats every other place. A check with any is apart from those without, and is not remembered. */
  async check(text: string, given?: Options): Promise<Findings> {
    const { file, workspace } = this;
    try {
      if (basename(file) === RULES_FILE) return { objects: [], problems: problemsInRules(text, file), overlays: [] };
      const reading = this.reading(text);
      const route = await this.routeFor(reading, text.includes('{{'));
      this.isRendered = route.type !== 'plain';
      if (!this.isRendered && !reading.kubernetes) return { objects: [], problems: [], overlays: [] };
      const batch = await this.batchOf(route, reading, given ?? {});
      const checker = given ? new Checker(this.connect, workspace.tree, workspace.cwd) : this.checker;
      const results = await checker.check([batch]);
      await this.giveWay();
      const findings = this.report(results, batch, route);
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

  private routeFor(reading: FileReading, templated: boolean): Promise<Route> {
    const key = JSON.stringify([reading.kubernetes, templated, reading.directives.map(({ flags }) => flags)]);
    if (this.route?.key !== key) {
      this.route = {
        key,
        found: routeOf({ file: this.file, reading, templated, given: {}, chosen: 'open' }, this.workspace),
      };
    }
    return this.route.found;
  }

  private async batchOf(route: Route, reading: FileReading, given: Options): Promise<ChartBatch> {
    if (route.type === 'plain') {
      return plainBatch(this.file, reading, { given, fallback: route.fallback }, this.workspace);
    }
    if (route.type === 'chart') {
      return chartBatch(route.dir, { given, fallback: route.fallback }, this.renderer, this.connect);
    }
    const [first] = route.overlays;
    const { dir = '', fallback = {} } =
      route.overlays.find((overlay) => overlay.dir === this.workspace.settings.overlay) ?? first ?? {};
    return kustomizeBatch(dir, { given, fallback }, this.renderer);
  }

  private report({ checked, problems }: Results, batch: ChartBatch, route: Route): Findings {
    const { file, workspace } = this;
    const shorten = (path: string): string => workspace.shorten(path);
    const withOutage = this.outages();
    const views = checked.map((each) => {
      const verdict = withOutage(each.verdict);
      return new ObjectView(
        verdict === each.verdict ? each : { ...each, verdict },
        workspace.cwd,
        this.histories.observe(each.verdict),
      );
    });
    // A document that is broken for a moment must not lose its history.
    if (problems.length === 0) this.histories.keepOnly(checked);
    this.sources = new Set([...(batch.sources ?? []), ...checked.flatMap(({ options }) => options.gitops ?? [])]);
    this.renderedFrom = batch.renderedFrom;
    const overlays =
      route.type === 'kustomize' && route.overlays.length > 1 ? route.overlays.map(({ dir }) => dir) : [];
    const { renderedFrom = '', candidates } = batch;
    const others = listed(overlays.filter((dir) => dir !== renderedFrom).map(shorten));
    const note = `This is the overlay ${shorten(renderedFrom)}. The file is also part of ${others}: choose in the status bar, or with a \`-k\` rule.`;
    return {
      objects: seenFrom(file, views, overlays.length > 0 ? { name: shorten(renderedFrom), note } : undefined),
      problems: problemsFrom(file, problems, shorten),
      overlays,
      unresolvedChart: candidates && { chart: renderedFrom, candidates },
    };
  }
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
