import { stat } from 'node:fs/promises';
import type { Connection, Diagnostic, PublishDiagnosticsParams } from 'vscode-languageserver';
import { outdatedDiagnostic } from './diagnostics';
import { uriOf } from './text';

interface ListedFile {
  diagnostics: Diagnostic[];
  /** They hold for the file as it was at this time. */
  asOf: number;
}

/** The editor's list of problems. An open file shows its own report; any other shows the last workspace check. */
export class Problems {
  private readonly open = new Map<string, Diagnostic[]>();
  private checked = new Map<string, ListedFile>();

  constructor(private readonly connection: Connection) {}

  showOpen(file: string, params: PublishDiagnosticsParams): void {
    this.open.set(file, params.diagnostics);
    void this.connection.sendDiagnostics(params);
  }

  /** Clears a closed file, unless the workspace check listed it: a look at a problem must not make it vanish. */
  release(file: string, uri: string, asOnDisk: boolean): void {
    const latest = this.open.get(file);
    this.open.delete(file);
    if (latest && asOnDisk && this.checked.has(file)) this.checked.set(file, { diagnostics: latest, asOf: Date.now() });
    void this.connection.sendDiagnostics({ uri, diagnostics: this.checked.get(file)?.diagnostics ?? [] });
  }

  /** Replaces the results of the last workspace check. */
  showChecked(checked: Map<string, Diagnostic[]>, asOf = Date.now()): void {
    const files = new Set([...this.checked.keys(), ...checked.keys()]);
    this.checked = new Map([...checked].map(([file, diagnostics]) => [file, { diagnostics, asOf }]));
    for (const file of files) this.sendChecked(file);
  }

  /** Findings about older text must neither stay nor vanish as if mended. But the news may be of a change that was seen. */
  async changedOnDisk(file: string): Promise<void> {
    const listed = this.checked.get(file);
    if (!listed || this.open.has(file)) return;
    const stats = await stat(file).catch(() => undefined);
    if (this.checked.get(file) !== listed || (stats && stats.ctimeMs < listed.asOf)) return;
    if (stats) listed.diagnostics = [outdatedDiagnostic(file)];
    else this.checked.delete(file);
    this.sendChecked(file);
  }

  private sendChecked(file: string): void {
    if (this.open.has(file)) return;
    void this.connection.sendDiagnostics({ uri: uriOf(file), diagnostics: this.checked.get(file)?.diagnostics ?? [] });
  }
}
