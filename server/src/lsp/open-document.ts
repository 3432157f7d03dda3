import { isDeepStrictEqual } from 'node:util';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import type { FileReport, OpenFile } from '../analysis';
import type { Configured } from './configurations';
import { fileDiagnostics } from './diagnostics';
import type { Services } from './session';
import { documentState } from './state';
import { fileOf } from './uris';

/** A document together with a report on its current text. */
export interface View {
  file: string;
  text: TextDocument;
  configured: Configured;
  report: FileReport;
}

/** One editor document: passes its text and settings to the facade, and publishes what comes back. */
export class OpenDocument {
  readonly file: string;
  /** Absent until the settings are known, while Apply Lens is turned off, and after closing. */
  private active?: { analysis: OpenFile; configured: Configured };
  /** Settles when the latest settings are in force. */
  private configuring: Promise<void> = Promise.resolve();
  private published?: FileReport;
  private version: number;
  private unsaved = false;
  private closed = false;
  /** Ends the wait of requests for a report that will never come. */
  private readonly waiting = new Set<() => void>();

  constructor(
    readonly text: TextDocument,
    private readonly services: Services,
  ) {
    this.file = fileOf(text.uri);
    this.version = text.version;
    this.reconfigure();
  }

  changed(): void {
    this.unsaved ||= this.text.version !== this.version;
    this.version = this.text.version;
    this.active?.analysis.update(this.text.getText(), this.version);
  }

  saved(): void {
    this.unsaved = false;
    this.refresh();
  }

  refresh(): void {
    this.active?.analysis.refresh();
  }

  reconfigure(): void {
    const configuring = this.services.configurations.of(this.text.uri).then((configured) => {
      if (this.configuring === configuring && !this.closed) this.configure(configured);
    });
    this.configuring = configuring;
  }

  /** Asks the facade for a report, again if the text or the settings change before it comes. */
  async view(ask = (analysis: OpenFile): Promise<FileReport> => analysis.current()): Promise<View | undefined> {
    for (;;) {
      const { configuring } = this;
      await configuring;
      if (configuring !== this.configuring) continue;
      const { active, version, file, text } = this;
      const report = active && (await this.unlessStopped(ask(active.analysis)));
      if (!active || !report) return undefined;
      if (active === this.active && version === this.version)
        return { file, text, report, configured: active.configured };
    }
  }

  close(): void {
    this.closed = true;
    this.stop(!this.unsaved);
  }

  private configure(configured: Configured): void {
    const { active, file, text, version } = this;
    if (isDeepStrictEqual(configured, active?.configured)) return;
    if (active || this.published) this.services.editor.refresh();
    if (!configured.enable) return this.stop(false);
    const { settings } = configured;
    if (active) {
      this.active = { ...active, configured };
      if (!isDeepStrictEqual(settings, active.configured.settings)) active.analysis.configure(settings);
      return;
    }
    const onReport = (report: FileReport): void => void this.publish(report);
    const analysis = this.services.lens.open({ file, text: text.getText(), version, settings, onReport });
    this.active = { analysis, configured };
  }

  private async publish(report: FileReport): Promise<void> {
    if (this.closed || report.version !== this.version) return;
    const { editor, problems } = this.services;
    const { uri, version } = this.text;
    if (this.published?.version === version) editor.refresh();
    this.published = report;
    // The state can be large, so it waits until the diagnostics are on their way.
    await problems.showOpen(this.file, { uri, version, diagnostics: fileDiagnostics(report, this.file) });
    if (editor.extras && this.active && this.published === report) {
      editor.notify('applylens/state', documentState(uri, this.file, report));
    }
  }

  private stop(asOnDisk: boolean): void {
    if (!this.active) return;
    const { editor, problems } = this.services;
    const { uri, version } = this.text;
    this.active.analysis.close();
    this.active = undefined;
    for (const giveUp of this.waiting) giveUp();
    problems.release(this.file, uri, asOnDisk);
    if (editor.extras && !this.closed) editor.notify('applylens/state', { uri, version, objects: [], overlays: [] });
  }

  private unlessStopped(report: Promise<FileReport>): Promise<FileReport | undefined> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => resolve(undefined);
      this.waiting.add(giveUp);
      void report.then(resolve, reject).finally(() => this.waiting.delete(giveUp));
    });
  }
}
