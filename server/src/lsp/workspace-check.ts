import { isDeepStrictEqual } from 'node:util';
import {
  type CancellationToken,
  type Diagnostic,
  LSPErrorCodes,
  ResponseError,
  type WorkDoneProgressReporter,
} from 'vscode-languageserver';
import { InputError, type Report, type Settings, type SourceProblem } from '../analysis';
import { findingDiagnostic, problemDiagnostic, type Remark, remarksOn } from './diagnostics';
import type { Services } from './documents';
import type { Requests } from './protocol';
import { uriOf } from './text';

type Totals = Requests['applylens/checkWorkspace'][1];
type CheckedFolder = { folder: string; settings: Settings };

/** What a report has about one file. */
type FolderReport = { problems: SourceProblem[]; sources: Remark['sources']; units: Set<string> };

/** A checkout or a save of several files is one change. */
const QUIET_MS = 1000;

/** Check Workspace: every manifest's findings, whether its file is open or not. Once run, it follows the files. */
export class WorkspaceCheck {
  private latest?: { stop: AbortController; targets?: CheckedFolder[] };
  private shownAsOf = 0;
  private timer?: NodeJS.Timeout;
  /** The check that follows a change. A later change calls it off. */
  private again?: AbortController;

  constructor(private readonly services: Omit<Services, 'workspaceCheck'>) {}

  async run(progress: WorkDoneProgressReporter, token: CancellationToken): Promise<Totals> {
    this.stop();
    const stop = new AbortController();
    const run: typeof this.latest = (this.latest = { stop });
    if (token.isCancellationRequested) stop.abort();
    token.onCancellationRequested(() => stop.abort());
    progress.begin('Checking manifests', 0, undefined, true);
    try {
      run.targets = await this.targets();
      return totals(await this.check(run.targets, stop.signal, progress));
    } catch (error) {
      throw stop.signal.aborted ? new ResponseError(LSPErrorCodes.RequestCancelled, 'The check was cancelled.') : error;
    } finally {
      progress.done();
    }
  }

  /** One file can change the findings of others, such as a base's of its overlays. So all are checked again. */
  async changedOnDisk(file: string): Promise<void> {
    const { latest, services } = this;
    await services.problems.changedOnDisk(file);
    const covered = await Promise.all((latest?.targets ?? []).map(({ folder }) => services.lens.covers(folder, file)));
    if (covered.includes(true)) this.checkSoon();
  }

  /** Results for another context or other flags must neither stay nor arrive. */
  async reconfigure(): Promise<void> {
    const { latest } = this;
    if (!latest || isDeepStrictEqual(await this.targets(), latest.targets) || latest !== this.latest) return;
    this.stop();
    this.services.problems.showChecked(new Map());
  }

  stop(): void {
    clearTimeout(this.timer);
    this.again?.abort();
    this.latest?.stop.abort();
    this.latest = undefined;
  }

  private checkSoon(): void {
    const { targets, stop } = this.latest ?? {};
    if (!targets || stop?.signal.aborted) return;
    clearTimeout(this.timer);
    this.again?.abort();
    const { signal } = (this.again = new AbortController());
    const failed = (error: unknown): void => {
      if (signal.aborted) return;
      const why = error instanceof InputError ? ` ${error.message}` : '';
      this.services.editor.warnOnce(`The results of Check Workspace could not be brought up to date.${why}`);
    };
    this.timer = setTimeout(() => void this.check(targets, signal).catch(failed), QUIET_MS).unref();
  }

  private async targets(): Promise<CheckedFolder[]> {
    const { configurations } = this.services;
    const all = configurations.folders.map(async (folder) => ({ folder, ...(await configurations.of(uriOf(folder))) }));
    return (await Promise.all(all))
      .filter(({ enable }) => enable)
      .map(({ folder, settings: { overlay, hiddenUnits, ...settings } }) => ({ folder, settings }));
  }

  /** With no `progress`, nobody asked for this check, and renders whose sources have not changed are reused. */
  private async check(
    targets: CheckedFolder[],
    signal: AbortSignal,
    progress?: WorkDoneProgressReporter,
  ): Promise<Report> {
    if (targets.length === 0) {
      throw new InputError('There is nothing to check. Open a folder in which Apply Lens is on.');
    }
    const { lens, problems } = this.services;
    const started = Date.now();
    const reports: Report[] = [];
    let shown = -1;
    const onProgress = (done: number, total: number): void => {
      const percent = Math.floor((100 * (reports.length + done / Math.max(total, 1))) / targets.length);
      if (percent > shown && !signal.aborted) progress?.report((shown = percent), `${done} of ${total}`);
    };
    for (const { folder, settings } of targets) {
      signal.throwIfAborted();
      reports.push(await lens.checkFolder(folder, settings, { onProgress, signal }, progress === undefined));
    }
    signal.throwIfAborted();
    const report = {
      objects: reports.flatMap(({ objects }) => objects),
      problems: reports.flatMap(({ problems }) => problems),
    };
    // A check that follows a change can overtake the one that was asked for.
    if (started >= this.shownAsOf) problems.showChecked(diagnosticsByFile(report), (this.shownAsOf = started));
    return report;
  }
}

function diagnosticsByFile({ objects, problems }: Report): Map<string, Diagnostic[]> {
  const files = new Map<string, FolderReport>();
  const partOf = (file: string): FolderReport => {
    const part = files.get(file) ?? { problems: [], sources: [], units: new Set() };
    files.set(file, part);
    return part;
  };
  for (const problem of problems) partOf(problem.location.file).problems.push(problem);
  for (const object of objects) {
    for (const { file } of object.locations) partOf(file).units.add(object.unit.key);
    for (const finding of object.findings) {
      const file = (finding.locations[0] ?? object.locations[0])?.file ?? object.renderedFrom;
      if (file) partOf(file).sources.push({ object, finding });
      if (file) partOf(file).units.add(object.unit.key);
    }
  }
  const all = [...files].map(([file, { problems, sources, units }]) => {
    const diagnostics = [
      ...problems.map((problem) => problemDiagnostic(problem, file)),
      ...remarksOn(file, sources, units.size > 1).map((remark) => findingDiagnostic(remark, file)),
    ];
    // Nested folders give the same finding twice.
    const distinct = new Map(diagnostics.map((each) => [JSON.stringify([each.message, each.range]), each]));
    return [file, [...distinct.values()]] as [string, Diagnostic[]];
  });
  return new Map(all.filter(([, diagnostics]) => diagnostics.length > 0));
}

/** Text that cannot be read counts as not checked. */
function totals({ objects, problems }: Report): Totals {
  const findings = objects.flatMap((object) => object.findings).filter(({ code }) => code !== 'not-checked');
  const unknown = objects.filter(({ outcome }) => outcome === 'unknown');
  return { objects: objects.length, findings: findings.length, notChecked: unknown.length + problems.length };
}
