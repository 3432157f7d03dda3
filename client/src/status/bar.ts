import { Disposable, StatusBarAlignment, ThemeColor, window } from 'vscode';
import type { Documents } from '../documents';
import type { Server } from '../server';
import { type Status, statusOf } from './status';

const STOPPED: Status = {
  text: '$(error) Apply Lens stopped',
  tooltip: 'Nothing is being checked. Click to restart, or to see the log.',
  warns: true,
};

/** The context and applier of the object at the cursor. It hides for every other file. */
export class StatusBar {
  private readonly item = window.createStatusBarItem('status', StatusBarAlignment.Left);
  private readonly listeners: Disposable;

  constructor(
    private readonly server: Server,
    private readonly documents: Documents,
  ) {
    this.item.name = 'Apply Lens';
    this.item.command = 'applylens.showMenu';
    const draw = (): void => this.draw();
    this.listeners = Disposable.from(
      documents.onDidChange(draw),
      server.onDidStartOrStop(draw),
      window.onDidChangeActiveTextEditor(draw),
      window.onDidChangeTextEditorSelection(draw),
    );
  }

  dispose(): void {
    Disposable.from(this.listeners, this.item).dispose();
  }

  private draw(): void {
    const status = this.status();
    if (!status) return this.item.hide();
    this.item.text = status.text;
    this.item.tooltip = status.tooltip;
    this.item.backgroundColor = status.warns ? new ThemeColor('statusBarItem.warningBackground') : undefined;
    this.item.show();
  }

  private status(): Status | undefined {
    const at = this.documents.current();
    if (!at) return undefined;
    if (this.server.down) return STOPPED;
    const state = this.documents.state(at.uri);
    return state && statusOf(state, at, Date.now());
  }
}
