import type { Cluster } from '../cluster/cluster';
import { startOf } from '../manifest/manifest';
import type { Options } from '../options/options';
import type { Touch } from '../units/renders';
import type { Workspace } from '../units/workspace';
import type { FileReport, FileSettings, OpenFile, OpenRequest } from './file';
import { FileChecker, type Findings, NOTHING } from './file-checker';
import { letRequestsPass } from './pacing';
import { type Shown, withLastGood, withoutClearing, withoutPassing } from './provisional';
import { Subscriptions } from './subscriptions';

/**
 * How long typing must stop before a new name is looked up, something is downloaded, a very large document is checked,
 * or a passing state is reported.
 */
const PAUSE_MS = 400;
const OUTAGE_REMINDER_MS = 30_000;
/** A change in the cluster restarts the running check. After this long with no report, that check may finish first. */
const LONGEST_SILENCE_MS = 300;

export interface Surroundings {
  workspace(settings: FileSettings): Workspace;
  cluster(options: Options): Promise<Cluster>;
  hold(file: string, text: string): void;
  closed(file: WatchedFile): void;
  log(message: string): void;
}

/**
 * Where an open file stands, and its answer for the text as it is now. Each check makes a new state, and may publish
 * only while that state holds.
 *
 * - `settled`: a full check runs or has run. A pause in typing always leads here.
 * - `typing`: the edit needed nothing new, so it was checked at once. What the next key may undo is held back.
 * - `waiting`: the edit needs a render, which starts at once, or a request, which waits for the pause.
 * - `closed`: nothing more happens.
 */
type State =
  | { is: 'settled' | 'typing' | 'closed'; answer: Promise<FileReport> }
  | { is: 'waiting'; answer: Promise<FileReport>; resolve: (answer: Promise<FileReport>) => void };

/** Decides when an open file is checked, and what is published when. */
export class WatchedFile implements OpenFile {
  readonly file: string;
  private text: string;
  private version: number;
  private checker: FileChecker;
  private readonly subscriptions: Subscriptions;
  private state = waiting();
  /** Leads to the next `settled`. */
  private timer: NodeJS.Timeout | undefined;
  /** What the last full check asked the cluster for. */
  private asked = new Set<string>();
  private shown: Shown | undefined;
  /** When the cluster first changed since the last report. */
  private outdatedAt: number | undefined;
  /** The cluster has changed since the running check began. */
  private isBehind = false;
  /** What has changed since the running check began. Only its end shows whether it has read any of that. */
  private touched: Touch[] | undefined;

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
    this.surroundings.hold(this.file, text);
    const { checker } = this;
    if (checker.isRendered) {
      checker.sourcesChanged();
      this.renderAtOnce();
    } else if (!checker.isHeavy && checker.questions(text).every((question) => this.asked.has(question))) {
      this.check('typing');
    } else {
      this.wait();
    }
    this.settleAfter(PAUSE_MS);
  }

  configure(settings: FileSettings): void {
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

  /** Editors ask for lenses and actions after every keystroke, so this does not cut the pause short. */
  current(): Promise<FileReport> {
    return this.state.answer;
  }

  async whatIf(options: Options): Promise<FileReport> {
    const { text, version } = this;
    const report = { ...(await this.checker.check(text, options)), version };
    return withLastGood(report, this.file, text, this.shown && { ...this.shown, hasOtherFlags: true });
  }

  async confirm(options?: Options): Promise<FileReport> {
    if (options) {
      const confirmed = await this.whatIf({ ...options, dryRun: true });
      // A new report makes the editor read its previews again.
      this.clusterChanged();
      return confirmed;
    }
    const { text } = this;
    clearTimeout(this.timer);
    const state = this.check('settled', { dryRun: true });
    const confirmed = await state.answer;
    if (text === this.text && state !== this.state) this.settle();
    return confirmed;
  }

  close(): void {
    clearTimeout(this.timer);
    this.enter({ is: 'closed', answer: Promise.resolve({ ...NOTHING, version: this.version }) });
    this.checker.sourcesChanged();
    this.subscriptions.close();
    this.surroundings.closed(this);
  }

  otherFileChanged(touch: Touch): void {
    if (this.checker.dependsOn(touch)) this.sourcesChanged();
    else this.touched?.push(touch);
  }

  /** A source, a rule or a kustomization has changed. */
  sourcesChanged(): void {
    this.checker.sourcesChanged();
    this.wait();
    this.settleAfter(PAUSE_MS);
  }

  clusterChanged(): void {
    this.outdatedAt ??= Date.now();
    this.isBehind = this.state.is !== 'waiting' && Date.now() - this.outdatedAt > LONGEST_SILENCE_MS;
    if (this.isBehind) return;
    this.checker.clusterChanged();
    if (this.state.is === 'settled') this.settle();
    else if (this.state.is === 'typing' && this.checker.isRendered) this.renderAtOnce();
    else if (this.state.is === 'typing') this.check('typing');
  }

  private checkerFor(settings: FileSettings): FileChecker {
    return new FileChecker(this.file, this.surroundings.workspace(settings), settings, this.subscriptions);
  }

  private enter(state: State): void {
    if (this.state.is === 'waiting') this.state.resolve(state.answer);
    if (this.state.is !== 'closed') this.state = state;
  }

  private wait(): void {
    this.enter(waiting());
  }

  private renderAtOnce(): void {
    this.wait();
    // The check after the pause meets the same error, and reports it.
    this.guessAndRender().catch(() => undefined);
  }

  /** Publishes a guess at what the render will give, and then what it does give. A newer state ends this. */
  private async guessAndRender(): Promise<void> {
    const { state, checker, text, version, shown } = this;
    const guess = await checker.guess(text);
    if (state !== this.state) return;
    if (guess && shown) {
      const report = withoutClearing(withoutPassing({ ...guess, version }, shown.report), shown.report);
      this.shown = { report, text };
      this.request.onReport(report);
    }
    // The guess is sent first, and a key that is waiting makes this render needless.
    await letRequestsPass();
    if (state !== this.state || checker.isHeavy) return;
    const found = await checker.checkBeforePause(text);
    if (found && state === this.state) this.publish('typing', Promise.resolve(found));
  }

  private settleAfter(milliseconds: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.settle(), milliseconds).unref();
  }

  /** A check that reads everything again, publishes all, and then stops following what the file no longer needs. */
  private settle(): void {
    clearTimeout(this.timer);
    if (this.state.is === 'closed') return;
    this.checker.clusterChanged();
    const state = this.check('settled');
    void state.answer.then(() => {
      if (state !== this.state) return;
      this.subscriptions.sweep();
      if (this.subscriptions.hasOutage) this.settleAfter(OUTAGE_REMINDER_MS);
    });
  }

  private check(is: 'settled' | 'typing', given?: Options): State {
    if (is === 'settled') this.asked = new Set(this.checker.questions(this.text));
    this.touched = [];
    return this.publish(is, this.checker.check(this.text, given, is === 'typing'), given);
  }

  private publish(is: 'settled' | 'typing', findings: Promise<Findings>, given?: Options): State {
    const { text, version } = this;
    const finish = (found: FileReport): FileReport | Promise<FileReport> => {
      if (state !== this.state) return given ? found : this.current();
      const report = withLastGood(found, this.file, text, this.shown);
      this.shown = { report: is === 'typing' ? withoutPassing(report, this.shown?.report) : report, text };
      this.request.onReport(this.shown.report);
      this.outdatedAt = undefined;
      if (this.touched?.some((touch) => this.checker.dependsOn(touch))) this.sourcesChanged();
      else if (this.isBehind) queueMicrotask(() => this.clusterChanged());
      this.touched = undefined;
      return report;
    };
    const answer = findings.then(
      (found) => finish({ ...found, version }),
      (error: unknown) => finish(this.failure(error, version, state)),
    );
    const state: State = { is, answer };
    this.enter(state);
    return state;
  }

  private failure(error: unknown, version: number, state: State): FileReport {
    if (state === this.state) {
      this.surroundings.log(`Checking ${this.file} failed: ${error instanceof Error ? error.name : 'error'}`);
    }
    const message = 'Apply Lens failed on this file, so it is not checked. Please report it, with the file.';
    return { ...NOTHING, version, problems: [{ message, location: startOf(this.file) }] };
  }
}

function waiting(): State {
  let resolve: (answer: Promise<FileReport>) => void = () => undefined;
  const answer = new Promise<FileReport>((settle) => (resolve = settle));
  return { is: 'waiting', answer, resolve };
}
