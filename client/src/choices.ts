import { EventEmitter, type Memento, type Uri, workspace } from 'vscode';

export interface Picked {
  context?: string;
  /** The flags that name it. */
  applier?: string;
  overlay?: string;
}

/** What was picked in the status bar, for each workspace folder. It is written to no settings file or kubeconfig. */
export class Choices {
  private readonly changes = new EventEmitter<void>();
  readonly onDidChange = this.changes.event;

  constructor(private readonly store: Memento) {}

  for(document: Uri | undefined): Picked {
    return this.store.get(keyOf(document), {});
  }

  async pick(document: Uri | undefined, picked: Picked): Promise<void> {
    await this.store.update(keyOf(document), { ...this.for(document), ...picked });
    this.changes.fire();
  }
}

/** An unsaved document belongs to the first folder. Files outside every folder share one choice. */
function keyOf(document: Uri | undefined): string {
  const folder = document?.scheme === 'file' ? workspace.getWorkspaceFolder(document) : workspace.workspaceFolders?.[0];
  return `picked:${folder?.uri.toString() ?? ''}`;
}
