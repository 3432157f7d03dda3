import {
  type CancellationToken,
  CancellationTokenSource,
  commands,
  Disposable,
  EventEmitter,
  Range,
  Uri,
  window,
  workspace,
  type WorkspaceFolder,
} from 'vscode';
import type { Location } from 'vscode-languageclient';
import type { Requests } from '../../server/src/lsp/protocol';
import type { Documents } from './documents';
import { Pause } from './pause';
import { inLabel, oneLine, withoutCodeMarks } from './plain-text';
import { withProgress } from './progress';
import { ReportTree } from './report-tree';
import type { Server } from './server';
import type { Choices } from './settings';

/** A review renders and reads the cluster, so it waits for a pause in typing. */
const QUIET_MS = 1000;
const VIEW = 'applylens.review';
const SCHEME = 'applylens-review';
const OTHER = 'Another revision…';

/** Review Changes: the working tree against a branch. Once chosen, it follows the files while its view is in sight. */
export class Review {
  private readonly tree = new ReportTree(VIEW);
  private readonly diffChanges = new EventEmitter<Uri>();
  private readonly pause = new Pause(QUIET_MS, () => void this.follow());
  private readonly listeners: Disposable;
  private sharing?: Disposable;
  private subject?: { folder: WorkspaceFolder; base: string };
  private running?: CancellationTokenSource;
  private isOutdated = false;

  constructor(
    private readonly server: Server,
    private readonly documents: Documents,
    choices: Choices,
  ) {
    this.listeners = Disposable.from(
      workspace.registerTextDocumentContentProvider(SCHEME, {
        onDidChange: this.diffChanges.event,
        provideTextDocumentContent: (uri) => this.readDiff(uri),
      }),
      this.tree.view.onDidChangeVisibility(() => void this.follow()),
      workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0) this.changed(document.uri);
      }),
      workspace.onDidCloseTextDocument(({ uri }) => this.changed(uri)),
      workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('applylens') && this.changed()),
      server.onDidChangeDisk(() => this.changed()),
      choices.onDidChange(() => this.changed()),
    );
  }

  async start(): Promise<void> {
    const folders = workspace.workspaceFolders ?? [];
    if (folders.length === 0) return void window.showInformationMessage('Open a folder to review first.');
    const folder = folders.length > 1 ? await window.showWorkspaceFolderPick() : folders[0];
    const base = folder && (await this.pickBase(folder));
    if (!folder || !base) return;
    this.subject = { folder, base };
    this.sharing ??= this.documents.shareAll();
    await this.tree.show([], 'Reviewing…');
    await withProgress(this.server, 'Reviewing changes', (workDoneToken, cancel) => this.run(workDoneToken, cancel));
  }

  async showDiff(id: string, title: string): Promise<void> {
    const uriOf = (side: string): Uri => Uri.from({ scheme: SCHEME, path: `/${side}.yaml`, query: id });
    const label = `${oneLine(title)} (live ↔ after merging)`;
    await commands.executeCommand('vscode.diff', uriOf('live'), uriOf('predicted'), label);
  }

  async showLine({ uri, range: { start } }: Location): Promise<void> {
    const selection = new Range(start.line, start.character, start.line, start.character);
    await window.showTextDocument(Uri.parse(uri), { selection });
  }

  dispose(): void {
    this.running?.cancel();
    this.sharing?.dispose();
    Disposable.from(this.listeners, this.pause, this.tree, this.diffChanges).dispose();
  }

  private async pickBase({ uri }: WorkspaceFolder): Promise<string | undefined> {
    const branches = await this.server.request('applylens/branches', { uri: uri.toString() });
    const items = [...branches.map((base) => ({ label: inLabel(base), base })), { label: OTHER, base: undefined }];
    const title = 'Review Changes';
    const picked = await window.showQuickPick(items, { title, placeHolder: 'The branch that you will merge into' });
    return picked && (picked.base ?? window.showInputBox({ title, prompt: 'A branch, a tag or a commit' }));
  }

  /** Any file can matter: a folder's units can read what lies outside it. */
  private changed(uri?: Uri): void {
    if (!this.subject || (uri && uri.scheme !== 'file')) return;
    this.isOutdated = true;
    this.pause.restart();
  }

  /** A review that is under way ends first. Or else a steady stream of changes would leave the old one standing. */
  private async follow(): Promise<void> {
    if (this.isOutdated && this.tree.view.visible && !this.running) {
      await window.withProgress({ location: { viewId: VIEW } }, () => this.run());
    }
  }

  private async run(workDoneToken?: string, cancel?: CancellationToken): Promise<void> {
    if (!this.subject) return;
    const params = { uri: this.subject.folder.uri.toString(), base: this.subject.base, workDoneToken };
    this.isOutdated = false;
    this.running?.cancel();
    const running = (this.running = new CancellationTokenSource());
    cancel?.onCancellationRequested(() => {
      this.running?.cancel();
      this.subject = undefined;
      this.show({ headline: 'The review was cancelled.', rows: [] });
    });
    // An old review must not pass for a new one, so a failure replaces it too.
    const answer = await this.server
      .request('applylens/review', params, running.token)
      .catch((error: Error) => ({ headline: `Not checked: ${error.message}`, rows: [] }));
    if (!running.token.isCancellationRequested) {
      this.show({ ...answer, headline: `Against ${params.base} · ${answer.headline}` });
    }
    if (this.running !== running) return;
    this.running = undefined;
    if (this.isOutdated) this.pause.restart();
  }

  private show({ headline, rows }: Requests['applylens/review'][1]): void {
    void this.tree.show(rows, withoutCodeMarks(headline), false);
    for (const { uri } of workspace.textDocuments) if (uri.scheme === SCHEME) this.diffChanges.fire(uri);
  }

  private async readDiff({ path, query }: Uri): Promise<string> {
    const sides = await this.server.request('applylens/reviewDiff', { id: query }).catch(() => null);
    if (!sides) return '# The review no longer has this object.\n';
    return path === '/live.yaml' ? sides.live : sides.predicted;
  }
}
