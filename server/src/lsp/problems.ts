import type { Connection, Diagnostic, PublishDiagnosticsParams } from 'vscode-languageserver';
import { uriOf } from './uris';

/** The editor's list of problems. An open file shows its own report; any other shows the last workspace check. */
export class Problems {
  private readonly open = new Map<string, Diagnostic[]>();
  private checked = new Map<string, Diagnostic[]>();

  constructor(private readonly connection: Connection) {}

  showOpen(file: string, params: PublishDiagnosticsParams): void {
    this.open.set(file, params.diagnostics);
    void this.connection.sendDiagnostics(params);
  }

  /** Clears a closed file, unless the workspace check listed it: a look at a problem must not make it vanish. */
  release(file: string, uri: string, asOnDisk: boolean): void {
    const latest = this.open.get(file);
    this.open.delete(file);
    if (latest && asOnDisk && this.checked.has(file)) this.checked.set(file, latest);
    void this.connection.sendDiagnostics({ uri, diagnostics: this.checked.get(file) ?? [] });
  }

  /** Replaces the results of the last workspace check. */
  showChecked(checked: Map<string, Diagnostic[]>): void {
    const files = new Set([...this.checked.keys(), ...checked.keys()]);
    this.checked = checked;
    for (const file of files) this.sendChecked(file);
  }

  /** What the workspace check said about the file is about other text now. */
  changedOnDisk(file: string): void {
    if (!this.open.has(file) && this.checked.delete(file)) this.sendChecked(file);
  }

  private sendChecked(file: string): void {
    if (this.open.has(file)) return;
    void this.connection.sendDiagnostics({ uri: uriOf(file), diagnostics: this.checked.get(file) ?? [] });
  }
}
