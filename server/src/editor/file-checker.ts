import { basename } from 'node:path';
import { identityOf, type KubeObject } from '../engine/object';
import { rememberingFor } from '../engine/remembering';
import { InputError } from '../manifest/input-error';
import { startOf } from '../manifest/manifest';
import { type FileReading, ManifestReader } from '../manifest/reader';
import type { Options } from '../options/options';
import { fileUnit, holdersOf, type Route } from '../planning/holders';
import { type Planning, planUnits } from '../planning/planner';
import { Predictor } from '../planning/predictor';
import { findLines } from '../render/missed-lines';
import { Secrecy } from '../secrets/secrecy';
import { findFeeds } from '../tools/feeds';
import { TOOLS } from '../tools/tools';
import { isInside } from '../tree/boundary';
import { isManifestName } from '../tree/tree';
import type { Touch } from '../units/renders';
import { Scene } from '../units/scene';
import { hasFailed, itemsOf, type Plan, type Planned, type Rendered } from '../units/unit';
import type { Workspace } from '../units/workspace';
import { viewerOf, type Viewer } from '../views/findings';
import { withoutSecrets } from '../views/hidden';
import { ObjectView } from '../views/object';
import { Histories } from '../views/ownership';
import { withTypedValues } from './carried';
import type { FileReport, FileSettings } from './file';
import { FileView } from './file-view';
import { announcing, type BeforeRequest, letRequestsPass, turns, withoutRequests } from './pacing';
import { replacing } from './provisional';
import { FileReferences } from './references';
import { Refusals } from './refusals';
import type { Subscriptions } from './subscriptions';
import { typedValues } from './typed-values';

export type Findings = Omit<FileReport, 'version'>;

export const NOTHING: Findings = { objects: [], problems: [], units: [] };

const RULES_FILE = '.applylens.yaml';
const CHART_FILE = 'Chart.yaml';
/** A document of more characters than this can take longer to check than a key takes to repeat. */
const HEAVY = 100_000;

/** The last check that has rendered the file's units without a problem. */
interface Confirmed {
  text: string;
  units: readonly Rendered[];
  plans: readonly Plan[];
  secrecy: Secrecy;
  findings: Findings;
  /** It is aborted once a source changes. */
  signal: AbortSignal | undefined;
}

/** Checks one open file again and again, and keeps all that need not be done twice. `WatchedFile` says when. */
export class FileChecker {
  isRendered = false;
  /** The files besides its own that the last check depended on. */
  private sources: ReadonlySet<string> = new Set();
  /** The folders in which a new file could matter. */
  private folders: readonly string[] = [];
  /** In a GitOps repository, any file can change which units hold this one, and how they are rendered. */
  private isInRepository = false;
  private readonly view: FileView;
  private readonly reader: ManifestReader;
  private readonly references: FileReferences;
  private readonly predictor = new Predictor(() => this.giveWay());
  /** Stops the renders that checks of older text wait for. */
  private stop = new AbortController();
  private hasChecked = false;
  private hasFailed = false;
  private readonly refusals = new Refusals();
  private readonly histories = new Histories();
  /** Kept from one keystroke to the next for a file that is in no rendered unit. */
  private alone: { key: string; route: Route } | undefined;
  private read: { text: string; reading: FileReading } | undefined;
  /** What the last full check of a rendered file asked the clusters. Asking that again makes no request. */
  private followed: ReadonlySet<string> = new Set();
  /** A guess starts from this. */
  private confirmed: Confirmed | undefined;

  constructor(
    private readonly file: string,
    private readonly workspace: Workspace,
    settings: FileSettings,
    private readonly subscriptions: Subscriptions,
  ) {
    this.view = new FileView(file, workspace, settings);
    this.reader = new ManifestReader(file);
    this.references = new FileReferences(file);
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

  dependsOn({ file, mayBeNew }: Touch): boolean {
    if (this.references.dependsOn(file)) return true;
    if (this.sources.has(file) || (this.isInRepository && (mayBeNew || isManifestName(file)))) return true;
    return mayBeNew && this.folders.some((folder) => isInside(file, folder));
  }

  clusterChanged(): void {
    this.alone = undefined;
    this.predictor.invalidate();
  }

  sourcesChanged(): void {
    this.stop.abort();
    this.stop = new AbortController();
    this.clusterChanged();
  }

  /** Whether the last check may have been spoilt by a render that failed. The next then tries it again. */
  forgetFailures(): boolean {
    const mayHaveFailed = this.hasFailed || this.isInRepository;
    if (mayHaveFailed) this.workspace.renders.forgetFailures();
    return mayHaveFailed;
  }

  /** The flags in `given` win over all others. A check with them is for one question, so its answer is not kept. */
  check(text: string, given?: Options, isTyping = false): Promise<Findings> {
    const { signal } = this.stop;
    return this.workspace.withLines(() => this.checkOnce(text, given, isTyping, signal));
  }

  /** Renders the file's units on a keystroke. Undefined if that needs a request. */
  async checkBeforePause(text: string): Promise<Findings | undefined> {
    // A chart's name is searched for in the cluster.
    if (basename(this.file) === CHART_FILE) return undefined;
    const { signal } = this.stop;
    return withoutRequests((beforeRequest) =>
      this.workspace.withLines(() =>
        this.checkIn(this.typingScene(beforeRequest, signal, turns()), text, undefined, true),
      ),
    );
  }

  /** What the last render would give with the values that have been typed since. Only their objects are planned. */
  async guess(text: string): Promise<Findings | undefined> {
    const { confirmed, file, predictor } = this;
    const values = confirmed && typedValues(confirmed.text, text);
    if (!confirmed || !values) return undefined;
    return withoutRequests(async (beforeRequest) => {
      const scene = this.typingScene(beforeRequest, this.stop.signal);
      const units = withTypedValues(confirmed.units, values, { file, scene, secrecy: confirmed.secrecy });
      if (!units) return undefined;
      const plans = await planUnits(units, scene, { predictor, ...this.references.occasion(scene, false, true) });
      const found = {
        objects: this.view.objects(this.viewsOf(itemsOf(plans), viewerOf(units, plans, scene))),
        problems: [],
      };
      const all = [...confirmed.plans, ...plans];
      const { objects } = await withoutSecrets(found, all, new Secrecy(findFeeds), scene.connect);
      return { ...confirmed.findings, objects: replacing(confirmed.findings.objects, objects), isUnconfirmed: true };
    });
  }

  private async checkOnce(
    text: string,
    given: Options | undefined,
    isTyping: boolean,
    signal: AbortSignal,
  ): Promise<Findings> {
    const { connect } = this.subscriptions;
    if (given || isTyping || (this.hasChecked && !this.isRendered)) {
      return this.checkIn(new Scene(this.workspace, TOOLS, connect, signal), text, given, isTyping);
    }
    // Reads that start together are answered by one list. So the check gives way between them only if a check of the
    // same text has made them already.
    const takeTurn = this.confirmed?.signal === signal ? turns() : undefined;
    const asked = new Set<string>();
    const noting = announcing(connect, (key) => {
      asked.add(key);
      return takeTurn?.();
    });
    const findings = await this.checkIn(new Scene(this.workspace, TOOLS, noting, signal, { takeTurn }), text);
    if (!signal.aborted) this.followed = asked;
    return findings;
  }

  private typingScene(beforeRequest: BeforeRequest, signal: AbortSignal, takeTurn?: () => Promise<void>): Scene {
    const connect = announcing(this.subscriptions.connect, (key) =>
      this.followed.has(key) ? takeTurn?.() : beforeRequest(),
    );
    return new Scene(this.workspace, TOOLS, connect, signal, { beforeRequest, takeTurn });
  }

  private async checkIn(scene: Scene, text: string, given?: Options, isTyping = false): Promise<Findings> {
    const { file, workspace } = this;
    const isRulesFile = basename(file) === RULES_FILE;
    try {
      if (isRulesFile) {
        await workspace.rules.read(text, file);
        return NOTHING;
      }
      const reading = this.reading(text);
      const route = await this.routeOf(reading, text.includes('{{'), scene, given);
      const held = route.type === 'units' ? route.units : [];
      this.isRendered = route.type === 'units';
      this.hasChecked = true;
      this.isInRepository = route.type === 'undeployed' || held.some(({ unit }) => unit.deployedBy);
      if (route.type !== 'units' && !reading.kubernetes) return NOTHING;
      if (route.type === 'undeployed') {
        return { ...NOTHING, notes: [`Flux and Argo CD do not deploy this file to ${route.context}.`] };
      }
      const units = this.view.holders(held);
      const hidden = new Set(units.filter(({ isShown }) => !isShown).map(({ key }) => key));
      // Units that controllers deploy run side by side, so a hidden one can still fight with the others.
      const wanted = held.filter(({ unit }) => unit.deployedBy ?? !hidden.has(unit.key));
      const all = route.type === 'alone' ? [fileUnit(file, reading, route.flags, workspace)] : wanted;
      await findLines(wanted.flatMap(({ contents }) => contents.manifests));
      const occasion = this.references.occasion(scene, route.type === 'alone', isTyping);
      const plans = await planUnits(all, scene, { ...this.planningFor(given), ...occasion });
      if (given?.dryRun) this.refusals.remember(itemsOf(plans));
      await this.giveWay();
      const found = this.report(
        plans.filter(({ unit }) => !hidden.has(unit.key)),
        viewerOf(all, plans, scene),
      );
      await this.giveWay();
      const linksAt = this.references.links(plans, all, scene, occasion);
      const findings = { ...found, units, linksAt, sources: this.isRendered ? [...this.sources] : undefined };
      const secrecy = new Secrecy(findFeeds);
      const open = await withoutSecrets(findings, plans, secrecy, scene.connect);
      if (!given && !scene.signal?.aborted && open.problems.length === 0) {
        this.confirmed = this.isRendered
          ? { text, units: all, plans, secrecy, findings: open, signal: scene.signal }
          : undefined;
      }
      return open;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.hasFailed = true;
      const problem = { message: error.message, location: error.location ?? startOf(file) };
      return {
        ...NOTHING,
        problems: isRulesFile || this.reading(text).kubernetes ? this.view.problems([problem]) : [],
      };
    }
  }

  private planningFor(given: Options | undefined): Planning {
    return given ? {} : { predictor: this.predictor };
  }

  /** Lets requests about other files be answered between the steps of a long check. */
  private async giveWay(): Promise<void> {
    if (this.isHeavy) await letRequestsPass();
  }

  private async routeOf(reading: FileReading, isTemplated: boolean, scene: Scene, given?: Options): Promise<Route> {
    const key = JSON.stringify([reading.kubernetes, isTemplated, reading.directives.map(({ flags }) => flags)]);
    if (!given && this.alone?.key === key) return this.alone.route;
    const route = await holdersOf(
      { file: this.file, reading, isTemplated, given: given ?? {}, chosen: 'open', planning: this.planningFor(given) },
      scene,
    );
    scene.signal?.throwIfAborted();
    if (!given) this.alone = route.type === 'units' ? undefined : { key, route };
    return route;
  }

  private viewsOf(items: readonly Planned[], viewer: Viewer): ObjectView[] {
    const withOutage = this.subscriptions.outages();
    return items.map((item) => {
      const step = withOutage(this.refusals.keptIn(item.step));
      return new ObjectView(step === item.step ? item : { ...item, step }, viewer, this.histories.observe(item.step));
    });
  }

  private report(plans: readonly Plan[], viewer: Viewer): Omit<Findings, 'units'> {
    const items = itemsOf(plans);
    const problems = plans.flatMap((plan) => plan.problems);
    const views = this.viewsOf(items, viewer);
    // A document that is broken for a moment must not lose its history.
    if (problems.length === 0) this.histories.keepOnly(items);
    const givenDefinitions = items.flatMap(({ options }) => options.gitops ?? []);
    this.sources = new Set([...plans.flatMap(({ contents }) => contents.sources), ...givenDefinitions]);
    this.folders = plans.flatMap(({ unit }) => unit.folder ?? []);
    this.hasFailed = plans.some(({ contents }) => hasFailed(contents));
    const [unresolvedChart] = plans.flatMap(({ unit: { folder: chart }, contents: { result } }) =>
      chart !== undefined && result.is === 'failed' && result.releases ? { chart, candidates: result.releases } : [],
    );
    const named = plans.find(({ unit, contents }) => contents.chart && !unit.deployedBy);
    const chart = unresolvedChart?.chart ?? named?.unit.folder;
    const { readAt } = this.subscriptions;
    return {
      objects: this.view.objects(views),
      problems: this.view.problems(problems),
      unresolvedChart,
      chart,
      readAt,
    };
  }
}

const nameOf = rememberingFor((object: KubeObject) => JSON.stringify(identityOf(object)));
