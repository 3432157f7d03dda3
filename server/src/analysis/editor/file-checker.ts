import { identityKey, identityOf } from '../../engine/object';
import { InputError } from '../../manifest/input-error';
import { type FileReading, ManifestReader } from '../../manifest/reader';
import type { Options } from '../../options/options';
import type { Connect } from '../batch';
import { timestamp } from '../check-object';
import { Checker, type Results } from '../checker';
import type { FileReport } from '../facade';
import { type ChartBatch, chartBatch } from '../inputs/chart';
import { plainBatch } from '../inputs/gather';
import { kustomizeBatch, Renderer, startOf } from '../inputs/rendered';
import { type Route, routeOf } from '../inputs/route';
import type { Workspace } from '../inputs/workspace';
import type { Verdict } from '../verdict';
import { History } from '../views/history';
import { ObjectView } from '../views/object';
import { problemsFrom, seenFrom } from './file-view';

export type Findings = Omit<FileReport, 'version'>;

/** Checks one open file again and again, and keeps all that need not be done twice. It knows nothing of timing. */
export class FileChecker {
  /** The files besides its own that the last check depended on. */
  sources: ReadonlySet<string> = new Set();
  isRendered = false;
  renderedFrom: string | undefined;
  private readonly reader: ManifestReader;
  private readonly checker: Checker;
  private readonly renderer: Renderer;
  private histories = new Map<string, History>();
  private route: { key: string; found: Promise<Route> } | undefined;
  private read: { text: string; reading: FileReading } | undefined;

  constructor(
    private readonly file: string,
    private readonly workspace: Workspace,
    private readonly connect: Connect,
    private readonly adjust: (verdict: Verdict) => Verdict,
  ) {
    this.reader = new ManifestReader(file);
    this.checker = new Checker(connect, workspace.files, workspace.cwd);
    this.renderer = new Renderer(workspace);
  }

  reading(text: string): FileReading {
    if (this.read?.text !== text) this.read = { text, reading: this.reader.read(text) };
    return this.read.reading;
  }

  /** What a check of this text would ask the cluster for. */
  questions(text: string): Set<string> {
    const { manifests } = this.reading(text);
    const asked = manifests.map(({ object, directives }) => {
      const { apiVersion, kind, namespace, name } = identityOf(object);
      return `${apiVersion} ${kind} ${namespace} ${name} ${directives.map(({ flags }) => flags.replace(/\s*--ignore[ =]\S*/g, '')).join('')}`;
    });
    return new Set(asked);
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
      const reading = this.reading(text);
      const route = await this.routeFor(reading, text.includes('{{'));
      this.isRendered = route.type !== 'plain';
      if (!this.isRendered && !reading.kubernetes) return { objects: [], problems: [], overlays: [] };
      const batch = await this.batchOf(route, reading, given ?? {});
      const checker = given ? new Checker(this.connect, workspace.files, workspace.cwd) : this.checker;
      return this.report(await checker.check([batch]), batch, route);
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

  private routeFor(reading: FileReading, templated: boolean): Promise<Route> {
    const key = JSON.stringify([reading.kubernetes, templated, reading.directives.map(({ flags }) => flags)]);
    if (this.route?.key !== key)
      this.route = { key, found: routeOf({ file: this.file, reading, templated, given: {} }, this.workspace) };
    return this.route.found;
  }

  private async batchOf(route: Route, reading: FileReading, given: Options): Promise<ChartBatch> {
    if (route.type === 'plain')
      return plainBatch(this.file, reading, { given, fallback: route.fallback }, this.workspace);
    if (route.type === 'chart')
      return chartBatch(route.dir, { given, fallback: route.fallback }, this.renderer, this.connect);
    const [first] = route.overlays;
    const { dir = '', fallback = {} } =
      route.overlays.find((overlay) => overlay.dir === this.workspace.settings.overlay) ?? first ?? {};
    return kustomizeBatch(dir, { given, fallback }, this.renderer);
  }

  private report({ checked, problems }: Results, batch: ChartBatch, route: Route): Findings {
    const { file, workspace } = this;
    const shorten = (path: string): string => workspace.shorten(path);
    const histories = new Map<string, History>();
    const views = checked.map((each) => {
      const { context, identity, live } = each.verdict;
      const key = `${context} ${identityKey(identity)}`;
      const history = this.histories.get(key) ?? new History();
      histories.set(key, history);
      if (live !== undefined) history.observe(live ?? undefined, timestamp);
      return new ObjectView({ ...each, verdict: this.adjust(each.verdict) }, workspace.cwd, history);
    });
    // A document that is broken for a moment must not lose its history.
    this.histories = problems.length > 0 ? new Map([...this.histories, ...histories]) : histories;
    this.sources = new Set([...(batch.sources ?? []), ...checked.flatMap(({ options }) => options.gitops ?? [])]);
    this.renderedFrom = batch.renderedFrom;
    const overlays =
      route.type === 'kustomize' && route.overlays.length > 1 ? route.overlays.map(({ dir }) => dir) : [];
    const { renderedFrom = '', candidates } = batch;
    return {
      objects: seenFrom(file, views, overlays.length > 0 ? shorten(renderedFrom) : undefined),
      problems: problemsFrom(file, problems, shorten),
      overlays,
      unresolvedChart: candidates && { chart: renderedFrom, candidates },
    };
  }
}
