import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  type CancellationToken,
  type ClientCapabilities,
  type CodeAction,
  type CodeLens,
  createMessageConnection,
  type Diagnostic,
  type InitializeResult,
  type InlayHint,
  type MessageConnection,
  type Position,
  type PublishDiagnosticsParams,
  type Range,
  type TextEdit,
  type WorkspaceEdit,
} from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import type { InitializationOptions } from '../../server/src/lsp/protocol';
import { BUNDLE, ROOT } from './run';

export interface ClientOptions {
  /** Unless it names a kubeconfig, the server has none: never the user's. */
  env?: NodeJS.ProcessEnv;
  /** The workspace folder. */
  folder?: string;
  /** None by default: the least that a client can be. */
  capabilities?: ClientCapabilities;
  initializationOptions?: InitializationOptions;
  /** The `applylens` settings. */
  settings?: Record<string, unknown>;
  /** Answers to the server's requests, by method. Any other is answered with null. */
  answers?: Record<string, (params: any) => unknown>;
  /** Flags for Node, such as a memory cap. */
  nodeFlags?: string[];
}

export const FULL_CAPABILITIES: ClientCapabilities = {
  textDocument: { hover: { contentFormat: ['markdown', 'plaintext'] } },
  window: { showDocument: { support: true } },
  workspace: {
    configuration: true,
    workspaceFolders: true,
    workspaceEdit: { documentChanges: true, resourceOperations: ['create'] },
    didChangeConfiguration: { dynamicRegistration: true },
    didChangeWatchedFiles: { dynamicRegistration: true },
    codeLens: { refreshSupport: true },
    inlayHint: { refreshSupport: true },
  },
};

const PATIENCE_MS = 60_000;

export function uriOf(file: string): string {
  return isAbsolute(file) ? pathToFileURL(file).href : file;
}

/** The built language server in a process of its own, and an editor's side of the protocol. */
export class LspClient {
  /** All that the server has sent: notifications, requests, and results under their request's method. */
  readonly received: { method: string; params: any }[] = [];
  /** The latest diagnostics of each URI. */
  readonly published = new Map<string, PublishDiagnosticsParams>();
  readonly process: ChildProcessWithoutNullStreams;
  capabilities: InitializeResult['capabilities'] = {};
  stderr = '';
  private readonly connection: MessageConnection;
  private readonly events = new EventEmitter().setMaxListeners(0);

  private constructor(private readonly options: ClientOptions) {
    const env = options.env ?? { PATH: process.env.PATH, KUBECONFIG: join(ROOT, 'test', 'no-such-kubeconfig') };
    this.process = spawn(process.execPath, [...(options.nodeFlags ?? []), BUNDLE, 'lsp', '--stdio'], { env });
    this.process.stderr.on('data', (chunk) => (this.stderr += chunk));
    this.process.on('close', () => this.connection.dispose());
    this.connection = createMessageConnection(this.process.stdout, this.process.stdin);
    this.connection.onNotification((method, params) => this.record(method, params));
    this.connection.onUnhandledProgress((params) => this.record('$/progress', params));
    this.connection.onRequest((method, params: any) => {
      this.record(method, params);
      if (options.answers?.[method]) return options.answers[method](params);
      return method === 'workspace/configuration' ? params.items.map(() => this.options.settings ?? null) : null;
    });
    this.connection.listen();
  }

  static async start(options: ClientOptions = {}): Promise<LspClient> {
    const client = new LspClient({ ...options });
    const { capabilities = {}, initializationOptions, folder, settings } = options;
    const params = {
      processId: process.pid,
      rootUri: folder ? uriOf(folder) : null,
      capabilities,
      initializationOptions,
    };
    client.capabilities = (await client.request('initialize', params)).capabilities;
    client.notify('initialized', {});
    if (settings) client.configure(settings);
    return client;
  }

  /** Ends the server. Fails if it had crashed, or logged a fault of its own. */
  async stop(): Promise<void> {
    if (this.process.exitCode === null && this.process.signalCode === null) {
      const exit = once(this.process, 'exit');
      await this.request('shutdown');
      this.notify('exit');
      await exit;
    }
    const faults = this.all('window/logMessage').filter(({ type }) => type === 1);
    if (this.process.exitCode === 0 && faults.length === 0) return;
    throw new Error(`The server failed (status ${this.process.exitCode}): ${faults[0]?.message ?? this.stderr}`);
  }

  async request(method: string, params?: object, token?: CancellationToken): Promise<any> {
    const result = await this.connection.sendRequest(method, ...[params, token].filter(Boolean));
    this.record(method, result);
    return result;
  }

  notify(method: string, params?: object): void {
    void this.connection.sendNotification(method, ...(params ? [params] : []));
  }

  configure(settings: Record<string, unknown>): void {
    this.options.settings = settings;
    this.notify('workspace/didChangeConfiguration', { settings: { applylens: settings } });
  }

  fileChanged(file: string): void {
    this.notify('workspace/didChangeWatchedFiles', { changes: [{ uri: uriOf(file), type: 2 }] });
  }

  /** `file` is a path or a URI. */
  open(file: string, text = readFileSync(file, 'utf8'), languageId = 'yaml'): LspDocument {
    const uri = uriOf(file);
    this.notify('textDocument/didOpen', { textDocument: { uri, languageId, version: 1, text } });
    return new LspDocument(this, TextDocument.create(uri, languageId, 1, text));
  }

  all(method: string): any[] {
    return this.received.filter((message) => message.method === method).map(({ params }) => params);
  }

  /** Waits until `look` finds something. It looks again at each message, so the wait adds no delay. */
  async until<T>(look: () => T | undefined | false, describe = () => String(look)): Promise<T> {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      const found = look();
      if (found !== undefined && found !== false) return found;
      const signal = AbortSignal.timeout(Math.max(0, deadline - Date.now()));
      await once(this.events, 'message', { signal }).catch(() => {
        throw new Error(`Waited in vain for ${describe()}\n${this.stderr}`);
      });
    }
  }

  private record(method: string, params: any): void {
    this.received.push({ method, params });
    if (method === 'textDocument/publishDiagnostics') this.published.set(params.uri, params);
    this.events.emit('message');
  }
}

/** An open document. Places in it are named by a piece of its text, or by a position. */
export class LspDocument {
  constructor(
    private readonly client: LspClient,
    private readonly document: TextDocument,
  ) {}

  get uri(): string {
    return this.document.uri;
  }

  get text(): string {
    return this.document.getText();
  }

  get version(): number {
    return this.document.version;
  }

  rangeOf(piece: string): Range {
    const offset = this.text.indexOf(piece);
    if (offset < 0) throw new Error(`"${piece}" is not in:\n${this.text}`);
    return { start: this.document.positionAt(offset), end: this.document.positionAt(offset + piece.length) };
  }

  /** Types over the first occurrence of a piece of text. */
  replace(piece: string, text: string): void {
    this.change([{ range: this.rangeOf(piece), text }]);
  }

  change(contentChanges: { range?: Range; text: string }[]): void {
    TextDocument.update(this.document, contentChanges, this.version + 1);
    const textDocument = { uri: this.uri, version: this.version };
    this.client.notify('textDocument/didChange', { textDocument, contentChanges });
  }

  /** Makes this document's part of an edit. */
  apply({ changes, documentChanges }: WorkspaceEdit): void {
    const ours = documentChanges?.find((change: any) => change.textDocument?.uri === this.uri) as any;
    const edits: TextEdit[] | undefined = changes?.[this.uri] ?? ours?.edits;
    if (!edits) throw new Error(`The edit does not touch ${this.uri}`);
    this.change([{ text: TextDocument.applyEdits(this.document, edits) }]);
  }

  /** Only tells the server. Nothing is written. */
  save(): void {
    this.client.notify('textDocument/didSave', { textDocument: { uri: this.uri } });
  }

  close(): void {
    this.client.notify('textDocument/didClose', { textDocument: { uri: this.uri } });
    this.client.published.delete(this.uri);
  }

  /** The diagnostics of the current text, once they are as wanted. */
  diagnostics(wanted: (diagnostics: Diagnostic[]) => boolean = () => true): Promise<Diagnostic[]> {
    const latest = () => this.client.published.get(this.uri);
    return this.client.until(
      () => latest()?.version === this.version && wanted(latest()!.diagnostics) && latest()!.diagnostics,
      () => `${wanted} at version ${this.version}. The latest: ${JSON.stringify(latest(), null, 2)}`,
    );
  }

  /** Waits for diagnostics with exactly these codes, hints aside. */
  async shows(...codes: string[]): Promise<Diagnostic[]> {
    const visible = (all: Diagnostic[]) => all.filter(({ severity }) => severity !== 4);
    const sorted = (list: unknown[]) => JSON.stringify(list.toSorted());
    return visible(await this.diagnostics((all) => sorted(visible(all).map(({ code }) => code)) === sorted(codes)));
  }

  async hover(place: string | Position): Promise<string | undefined> {
    const position = typeof place === 'string' ? this.rangeOf(place).start : place;
    return (await this.ask('hover', { position }))?.contents.value;
  }

  codeActions(place: string | Range, only?: string[]): Promise<CodeAction[]> {
    const range = typeof place === 'string' ? this.rangeOf(place) : place;
    return this.ask('codeAction', { range, context: { diagnostics: [], only } });
  }

  /** As an editor asks whenever the cursor moves. */
  unpromptedCodeActions(range: Range): Promise<CodeAction[]> {
    return this.ask('codeAction', { range, context: { diagnostics: [], triggerKind: 2 } });
  }

  codeLenses(): Promise<CodeLens[]> {
    return this.ask('codeLens', {});
  }

  inlayHints(): Promise<InlayHint[]> {
    return this.ask('inlayHint', { range: this.rangeOf(this.text) });
  }

  private ask(method: string, params: object): Promise<any> {
    return this.client.request(`textDocument/${method}`, { textDocument: { uri: this.uri }, ...params });
  }
}
