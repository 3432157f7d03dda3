import type { Cluster } from '../cluster/cluster';
import type { Options } from '../options/options';
import { isInside } from '../tree/boundary';
import type { Settings, Workspace } from '../units/workspace';
import type { FileReport, OpenFile, OpenRequest } from './file';
import { FileChecker } from './file-checker';
import { type Shown, withLastGood } from './last-good';
import { withoutPassing } from './passing';
import { Subscriptions } from './subscriptions';

/**
 * How long typing must stop before a new name is looked up, a chart is rendered, a very large document is checked,
 * or a passing state is reported.
 */
const PAUSE_MS = 400;
const OUTAGE_REMINDER_MS = 30_000;

export interface Surroundings {
  workspace(settings: Settings): Workspace;
  cluster(options: Options): Promise<Cluster>;
  edited(file: string, text: string): void;
  closed(file: WatchedFile): void;
  log(message: string): void;
}

/** Decides when an open file is checked, and what is published when. */
export class WatchedFile implements OpenFile {
  readonly file: string;
  private text: string;
  private version: number;
  private checker: FileChecker;
  private readonly subscriptions: Subscriptions;
  /** Counts the checks that were started or called off. Only the latest may publish. */
  private turn = 0;
  private timer: NodeJS.Timeout | undefined;
  private paused = false;
  private asked = new Set<string>();
  private latest: Promise<FileReport> | undefined;
  private readonly waiting: ((report: FileReport | Promise<FileReport>) => void)[] = [];
  private shown: Shown | undefined;

  constructor(
    private readonly request: OpenRequest,
    private readonly surroundings: Surroundings,
  ) {
    ({ file: this.file, text: this.text, version: this.version } = request);
    this.subscriptions = new Subscriptions(
      (options) => surroundings.cluster(options),
      () => this.clusterChanged(),
    );
    this.checker = this.checkerFor(request.settings);
    this.settle();
  }

  update(text: string, version: number): void {
    [this.text, this.version] = [text, version];
    this.surroundings.edited(this.file, text);
    const { checker } = this;
    if (checker.isRendered) checker.sourcesChanged();
    const isQuick = !checker.isRendered && !checker.isHeavy;
    if (isQuick && checker.questions(text).every((question) => this.asked.has(question))) void this.start(true);
    else this.callOff();
    this.afterPause();
  }

  configure(settings: Settings): void {
    this.checker.sourcesChanged();
    this.checker = this.checkerFor(settings);
    // Findings of another context must not be carried over while the text is broken.
    this.shown = undefined;
    this.settle();
  }

  refresh(): void {
    this.subscriptions.refresh();
    if (this.checker.forgetFailures()) this.sourcesChanged();
  }

  current(): Promise<FileReport> {
    // Editors ask for lenses and actions after every keystroke, which must not cut the pause short.
    return this.latest ?? new Promise((resolve) => this.waiting.push(resolve));
  }

  async whatIf(options: Options): Promise<FileReport> {
    const { version } = this;
    return { ...(await this.checker.check(this.text, options)), version };
  }

  async confirm(): Promise<FileReport> {
    const { text } = this;
    clearTimeout(this.timer);
    this.paused = false;
    const confirming = this.start(false, { dryRun: true });
    const { turn } = this;
    const confirmed = await confirming;
    if (text === this.text && turn !== this.turn) this.settle();
    return confirmed;
  }

  close(): void {
    this.callOff();
    clearTimeout(this.timer);
    this.latest = Promise.resolve({ version: this.version, objects: [], problems: [], overlays: [] });
    for (const resolve of this.waiting.splice(0)) resolve(this.latest);
    this.checker.sourcesChanged();
    this.subscriptions.close();
    this.surroundings.closed(this);
  }

  dependsOn(file: string, mayBeNew: boolean): boolean {
    const { sources, folders } = this.checker;
    return sources.has(file) || (mayBeNew && folders.some((folder) => isInside(file, folder)));
  }

  /** A source, a rule or a kustomization has changed. */
  sourcesChanged(): void {
    this.checker.sourcesChanged();
    this.callOff();
    this.afterPause();
  }

  clusterChanged(): void {
    this.checker.clusterChanged();
    if (!this.paused) this.settle();
    else if (this.latest) void this.start(true);
  }

  private checkerFor(settings: Settings): FileChecker {
    const { subscriptions } = this;
    return new FileChecker(
      this.file,
      this.surroundings.workspace(settings),
      subscriptions.connect,
      subscriptions.outages,
    );
  }

  private afterPause(): void {
    clearTimeout(this.timer);
    this.paused = true;
    this.timer = setTimeout(() => this.settle(), PAUSE_MS).unref();
  }

  /** A check that reads everything again, publishes all, and then stops following what the file no longer needs. */
  private settle(): void {
    clearTimeout(this.timer);
    this.paused = false;
    this.checker.clusterChanged();
    const checking = this.start(false);
    const { turn } = this;
    void checking.then(() => {
      if (turn !== this.turn) return;
      this.subscriptions.sweep();
      if (this.subscriptions.hasOutage) this.timer = setTimeout(() => this.settle(), OUTAGE_REMINDER_MS).unref();
    });
  }

  private callOff(): void {
    this.turn++;
    this.latest = undefined;
  }

  private start(typing: boolean, given?: Options): Promise<FileReport> {
    const turn = ++this.turn;
    const { text, version } = this;
    if (!typing) this.asked = new Set(this.checker.questions(text));
    const finish = (found: FileReport): FileReport | Promise<FileReport> => {
      if (turn !== this.turn) return given ? found : this.current();
      const report = withLastGood(found, this.file, text, this.shown);
      this.shown = { report: typing ? withoutPassing(report, this.shown?.report) : report, text };
      this.request.onReport(this.shown.report);
      return report;
    };
    this.latest = this.checker.check(text, given).then(
      (found) => finish({ ...found, version }),
      (error: unknown) => finish(this.failure(error, version, turn)),
    );
    for (const resolve of this.waiting.splice(0)) resolve(this.latest);
    return this.latest;
  }

  private failure(error: unknown, version: number, turn: number): FileReport {
    const start = { line: 0, character: 0 };
    if (turn === this.turn) {
      this.surroundings.log(`Checking ${this.file} failed: ${error instanceof Error ? error.name : 'error'}`);
    }
    const message = 'Apply Lens failed on this file, so it is not checked. Please report it, with the file.';
    return {
      version,
      objects: [],
      overlays: [],
      problems: [{ message, location: { file: this.file, range: { start, end: start } } }],
    };
  }
}
