import { Disposable, languages, Range, Uri, window, workspace } from 'vscode';
import type { AuditParams } from '../../server/src/lsp/protocol';
import { oneLine } from './plain-text';
import { withProgress } from './progress';
import { ReportTree } from './report-tree';
import type { Server } from './server';
import { OWNERSHIP_SCHEME } from './views';

const SCHEME = 'applylens-audit';
const SCOPES = [
  { label: 'The current namespace', allNamespaces: false, asks: false },
  { label: 'Another namespace…', allNamespaces: false, asks: true },
  { label: 'The whole cluster', allNamespaces: true, asks: false },
];
const QUESTIONS = [
  { label: 'The next deploy', detail: 'What it undoes, and which ownership will bite', serverSide: false },
  { label: 'A move to server-side apply', detail: 'What Helm 4 and kubectl --server-side will meet', serverSide: true },
];

/** Audit Cluster: the units of a cluster as a tree, with each object's owners and the plan as documents. */
export class Audit {
  private readonly tree = new ReportTree('applylens.audit');
  private readonly content: Disposable;
  private latest: AuditParams | undefined;

  constructor(private readonly server: Server) {
    this.content = workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: async ({ query }) =>
        (await server.request('applylens/auditText', { id: query })).text,
    });
  }

  async start(): Promise<void> {
    const title = 'Audit Cluster';
    const scope = await window.showQuickPick(SCOPES, { title, placeHolder: 'Which objects?' });
    const namespace = scope?.asks ? await window.showInputBox({ title, prompt: 'Namespace' }) : undefined;
    if (!scope || (scope.asks && !namespace)) return;
    const question = await window.showQuickPick(QUESTIONS, { title, placeHolder: 'Audit them for what?' });
    if (!question) return;
    const active = window.activeTextEditor?.document.uri;
    const uri = active?.scheme === 'file' ? active.toString() : undefined;
    await this.run({ uri, namespace, allNamespaces: scope.allNamespaces, serverSide: question.serverSide });
  }

  again(): Promise<void> {
    return this.latest ? this.run(this.latest) : this.start();
  }

  /** The owners of an object as the audit read it. */
  async showOwners(id: string, title: string, path?: string): Promise<void> {
    const { line = 0 } = await this.server.request('applylens/auditText', { id, path });
    const uri = Uri.from({ scheme: SCHEME, path: `/${oneLine(title).replace(/[\\/]/g, '∕')} (owners)`, query: id });
    const document = await languages.setTextDocumentLanguage(await workspace.openTextDocument(uri), OWNERSHIP_SCHEME);
    await window.showTextDocument(document, { selection: new Range(line, 0, line, 0), preserveFocus: true });
  }

  async showPlan(): Promise<void> {
    const { text } = await this.server.request('applylens/auditText', {});
    await window.showTextDocument(await workspace.openTextDocument({ language: 'shellscript', content: text }));
  }

  dispose(): void {
    Disposable.from(this.tree, this.content).dispose();
  }

  private async run(params: AuditParams): Promise<void> {
    const answer = await withProgress(this.server, 'Auditing the cluster', (workDoneToken, cancel) =>
      this.server.request('applylens/audit', { ...params, workDoneToken }, cancel),
    );
    if (!answer) return;
    this.latest = params;
    await this.tree.show(answer.rows, `${answer.headline}. As of ${new Date().toLocaleTimeString()}.`);
  }
}
