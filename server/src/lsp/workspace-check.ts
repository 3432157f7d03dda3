import { isDeepStrictEqual } from 'node:util';
import {
  type CancellationToken,
  type Diagnostic,
  LSPErrorCodes,
  ResponseError,
  type WorkDoneProgressReporter,
} from 'vscode-languageserver';
import { InputError, type Report, type Settings } from '../analysis';
import { findingDiagnostic, problemDiagnostic } from './diagnostics';
import type { Requests } from './protocol';
import type { Services } from './session';
import { uriOf } from './uris';

type Totals = Requests['applylens/checkWorkspace'][1];
type Target = { folder: string; settings: Settings };

/** Check Workspace: every manifest's findings, whether its file is open or not. */
export class WorkspaceCheck {
  private latest?: { stop: AbortController; targets?: Target[] };

  constructor(private readonly services: Services) {}

  async run(progress: WorkDoneProgressReporter, token: CancellationToken): Promise<Totals> {
    this.latest?.stop.abort();
    const stop = new AbortController();
    const run: typeof this.latest = (this.latest = { stop });
    if (token.isCancellationRequested) stop.abort();
    token.onCancellationRequested(() => stop.abort());
    progress.begin('Checking manifests', 0, undefined, true);
    try {
      const started = Date.now();
      run.targets = await this.targets();
      const report = await this.check(run.targets, progress, stop.signal);
      stop.signal.throwIfAborted();
      this.services.problems.showChecked(diagnosticsByFile(report), started);
      return totals(report);
    } catch (error) {
      throw stop.signal.aborted ? new ResponseError(LSPErrorCodes.RequestCancelled, 'The check was cancelled.') : error;
    } finally {
      progress.done();
    }
  }

  /** Results for another context or other flags must neither stay nor arrive. */
  async reconfigure(): Promise<void> {
    const { latest } = this;
    if (!latest || isDeepStrictEqual(await this.targets(), latest.targets) || latest !== this.latest) return;
    latest.stop.abort();
    this.latest = undefined;
    this.services.problems.showChecked(new Map());
  }

  private async targets(): Promise<Target[]> {
    const { configurations } = this.services;
    const all = configurations.folders.map(async (folder) => ({ folder, ...(await configurations.of(uriOf(folder))) }));
    return (await Promise.all(all))
      .filter(({ enable }) => enable)
      .map(({ folder, settings }) => ({ folder, settings }));
  }

  private async check(targets: Target[], progress: WorkDoneProgressReporter, signal: AbortSignal): Promise<Report> {
    if (targets.length === 0) {
      throw new InputError('There is nothing to check. Open a folder in which Apply Lens is on.');
    }
    const reports: Report[] = [];
    let shown = -1;
    const onProgress = (done: number, total: number): void => {
      const percent = Math.floor((100 * (reports.length + done / Math.max(total, 1))) / targets.length);
      if (percent > shown && !signal.aborted) progress.report((shown = percent), `${done} of ${total}`);
    };
    for (const { folder, settings } of targets) {
      signal.throwIfAborted();
      reports.push(await this.services.lens.checkFolder(folder, settings, { onProgress, signal }));
    }
    return {
      objects: reports.flatMap(({ objects }) => objects),
      problems: reports.flatMap(({ problems }) => problems),
    };
  }
}

function diagnosticsByFile({ objects, problems }: Report): Map<string, Diagnostic[]> {
  const files = new Map<string, Map<string, Diagnostic>>();
  // Nested folders and shared bases give the same finding twice, and `not-checked` stands once for each cause.
  const add = (file: string, diagnostic: Diagnostic): void => {
    const known = files.get(file) ?? new Map<string, Diagnostic>();
    const key = JSON.stringify([diagnostic.message, diagnostic.code === 'not-checked' || diagnostic.range]);
    if (!known.has(key)) files.set(file, known.set(key, diagnostic));
  };
  for (const problem of problems) add(problem.location.file, problemDiagnostic(problem, problem.location.file));
  for (const object of objects) {
    for (const finding of object.findings) {
      const file = (finding.locations[0] ?? object.locations[0])?.file ?? object.renderedFrom;
      if (file) add(file, findingDiagnostic(finding, file));
    }
  }
  return new Map([...files].map(([file, known]) => [file, [...known.values()]]));
}

/** Text that cannot be read counts as not checked. */
function totals({ objects, problems }: Report): Totals {
  const findings = objects.flatMap((object) => object.findings).filter(({ code }) => code !== 'not-checked');
  const unknown = objects.filter(({ outcome }) => outcome === 'unknown');
  return { objects: objects.length, findings: findings.length, notChecked: unknown.length + problems.length };
}
