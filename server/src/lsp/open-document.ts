import { isDeepStrictEqual } from 'node:util';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import type { FileReport, OpenFile, Options } from '../analysis';
import type { Configured } from './configurations';
import { fileDiagnostics } from './diagnostics';
import type { Services } from './documents';
import { documentState } from './objects';
import { fileOf } from './text';

/** The state of a large file costs more than its diagnostics, so it is not sent on every keystroke. */
const STATE_DELAY_MS = { least: 100, perObject: 2, most: 1000 };

/** A document together with a report on its current text. */
export interface View {
  file: string;
  text: TextDocument;
  configured: Configured;
  report: FileReport;
}

interface Active {
  analysis: OpenFile;
  configured: Configured;
}

/** One editor document: passes its text and settings to the facade, and publishes what comes back. */
export class OpenDocument {
  readonly file: string;
  /** Absent until the settings are known, while Apply Lens is turned off, and after closing. */
  private active?: Active;
  /** Settles when the latest settings are in force. */
  private configuring: Promise<void> = Promise.resolve();
  private published?: FileReport;
  private stateTimer?: NodeJS.Timeout;
  private version: number;
  private unsaved = false;
  private closed = false;
  private readonly waiting: (() => void)[] = [];

  constructor(
    readonly text: TextDocument,
    private readonly services: Services,
  ) {
    this.file = fileOf(text.uri);
    this.version = text.version;
    this.reconfigure();
  }

  /** The other files that its last check read. */
  get sources(): readonly string[] {
    return this.published?.sources ?? [];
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
      const active = await this.ready();
      if (!active) return undefined;
      const { version, file, text } = this;
      const report = await ask(active.analysis);
      if (active === this.active && version === this.version) {
        return { file, text, report, configured: active.configured };
      }
    }
  }

  /** Unlike a view it is never repeated: a dry run is only for the text that the user asked about. */
  async confirm(options?: Options): Promise<FileReport | undefined> {
    return (await this.ready())?.analysis.confirm(options);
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
    const onReport = (report: FileReport): void => this.publish(report);
    const analysis = this.services.lens.open({ file, text: text.getText(), version, settings, onReport });
    this.active = { analysis, configured };
  }

  private publish(report: FileReport): void {
    if (this.closed || report.version !== this.version) return;
    const { editor, problems } = this.services;
    const { uri, version } = this.text;
    problems.showOpen(this.file, { uri, version, diagnostics: fileDiagnostics(report, this.file) }, report.units);
    // Lenses, hovers and the state wait for the render.
    if (report.isUnconfirmed) return;
    if (this.published?.version === version) editor.refresh();
    this.published = report;
    this.wake();
    const { least, perObject, most } = STATE_DELAY_MS;
    const delay = Math.min(most, Math.max(least, report.objects.length * perObject));
    if (editor.extras) this.stateTimer ??= setTimeout(() => this.sendState(), delay);
  }

  private sendState(): void {
    const { active, published, file, text } = this;
    this.stateTimer = undefined;
    if (active && published) this.services.editor.notify('applylens/state', documentState(text.uri, file, published));
  }

  private stop(asOnDisk: boolean): void {
    if (!this.active) return;
    const { editor, problems } = this.services;
    const { uri, version } = this.text;
    this.active.analysis.close();
    this.active = undefined;
    this.wake();
    problems.release(this.file, uri, asOnDisk);
    if (editor.extras && !this.closed) editor.notify('applylens/state', { uri, version, objects: [], overlays: [] });
  }

  /**
   * Waits for the latest settings, and for the facade's own first report on the text. Editors ask for lenses and
   * fixes after each keystroke, and that must not cut short the pause before a render or a request.
   */
  private async ready(): Promise<Active | undefined> {
    for (;;) {
      const { configuring } = this;
      await configuring;
      if (configuring !== this.configuring) continue;
      if (!this.active || this.published?.version === this.version) return this.active;
      await new Promise<void>((resolve) => this.waiting.push(resolve));
    }
  }

  private wake(): void {
    for (const resolve of this.waiting.splice(0)) resolve();
  }
}
