import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { type Browser, chromium as playwright } from 'playwright-core';
import { packageExtension } from '../../scripts/package';
import { chromium, codeServer, pathWith } from '../../scripts/programs';
import { run } from '../support/run';
import { persevere, Workbench } from './workbench';

export interface Setup {
  /** Without one, the editor has no kubeconfig: its home folder is empty. */
  kubeconfig?: string;
  /** Put in front of PATH. */
  programs?: string[];
  /** Folders open in Restricted Mode. */
  restricted?: boolean;
}

/** Only what keeps VS Code's own dialogs and panels out of the way. */
const QUIET = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.reduceMotion': 'on',
  'security.workspace.trust.startupPrompt': 'never',
  'chat.disableAIFeatures': true,
  'git.enabled': false,
  'remote.autoForwardPorts': false,
  'files.autoSave': 'off',
  'editor.minimap.enabled': false,
  'editor.stickyScroll.enabled': false,
  'editor.cursorBlinking': 'solid',
  'editor.quickSuggestions': { other: 'off', comments: 'off', strings: 'off' },
};

const LOOPBACK_ONLY = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

/** Real VS Code with the packaged extension installed, and a browser to look at it. */
export class CodeServer {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), 'applylens-editor-')));
  private readonly program = codeServer();
  private readonly folders = ['--user-data-dir', join(this.dir, 'data'), '--extensions-dir', join(this.dir, 'plugins')];
  private server?: ChildProcess;
  private browser?: Browser;
  private host = '';
  private readonly windows: Workbench[] = [];
  /** The extension hosts and language servers are in its process group. */
  private readonly kill = (): void => {
    if (this.server?.pid && this.server.exitCode === null) process.kill(-this.server.pid, 'SIGKILL');
    this.server = undefined;
  };

  static async start(setup: Setup): Promise<CodeServer> {
    const editor = new CodeServer();
    process.on('exit', editor.kill);
    try {
      await editor.boot(setup);
    } catch (error) {
      await editor.stop();
      throw error;
    }
    return editor;
  }

  /** Writes files below a folder of this editor's, and returns the folder. */
  write(name: string, files: Record<string, string>): string {
    const folder = join(this.dir, name);
    for (const [file, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), text);
    }
    return folder;
  }

  /** Replaces the user's settings. On a server, those that belong to one machine have a file of their own. */
  configure(settings: Record<string, unknown>, machine: Record<string, unknown> = {}): void {
    this.write('data/Machine', { 'settings.json': JSON.stringify(machine) });
    this.write('data/User', { 'settings.json': JSON.stringify({ ...QUIET, ...settings }) });
  }

  /** All that the extension has logged, in every window. */
  log(): string {
    const logs = join(this.dir, 'data', 'logs');
    const files = readdirSync(logs, { recursive: true, encoding: 'utf8' });
    const ours = files.filter((file) => file.endsWith('Apply Lens.log'));
    return ours.map((file) => readFileSync(join(logs, file), 'utf8')).join('');
  }

  /** A new window, on a folder or a workspace file, or empty. */
  async open(folder?: string, viewport = { width: 1400, height: 900 }): Promise<Workbench> {
    if (!this.browser) throw new Error('The editor has stopped.');
    const context = await this.browser.newContext({ viewport, permissions: ['clipboard-read', 'clipboard-write'] });
    const page = await context.newPage();
    page.setDefaultTimeout(60_000);
    const query = folder ? { [folder.endsWith('.code-workspace') ? 'workspace' : 'folder']: folder } : { ew: 'true' };
    await page.goto(`http://${this.host}/?${new URLSearchParams(query).toString()}`);
    await page.locator('.statusbar-item').first().waitFor();
    const window = new Workbench(page);
    this.windows.push(window);
    // The status bar is drawn before a workspace file has been read, and now and then the window never lists its folders.
    await persevere(async (again) => {
      if (again) await page.reload();
      for (const name of folder?.endsWith('.code-workspace') ? foldersOf(folder) : []) {
        const item = page.locator('.explorer-folders-view').getByRole('treeitem', { name, exact: true });
        await item.waitFor({ timeout: 15_000 });
      }
    });
    return window;
  }

  /** The newest window that is still open, which is the one that a test is working in. */
  get frontWindow(): Workbench | undefined {
    return this.windows.findLast(({ page }) => !page.isClosed());
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    const exited = this.server?.exitCode === null && once(this.server, 'exit');
    this.kill();
    await exited;
    process.off('exit', this.kill);
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
  }

  private async boot({ kubeconfig, programs = [], restricted }: Setup): Promise<void> {
    // Its own folder comes first, because conda's launcher runs the first `node` on PATH.
    const PATH = pathWith(this.program, ...programs);
    // Without VSCODE_CLI, extensions would get the PATH of a login shell.
    const env = { PATH, VSCODE_CLI: '1', HOME: this.dir, EXTENSIONS_GALLERY: '{}', KUBECONFIG: kubeconfig };
    this.configure({});
    await this.install(env);
    const flags = '--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check --disable-proxy';
    const words = [...this.folders, ...flags.split(' '), ...(restricted ? [] : ['--disable-workspace-trust'])];
    this.server = spawn(this.program, words, { env, detached: true });
    this.host = await addressOf(this.server);
    this.browser = await playwright.launch({ executablePath: chromium(), args: LOOPBACK_ONLY });
  }

  private async install(env: NodeJS.ProcessEnv): Promise<void> {
    // It stands in for the extensions that give templates a language of their own.
    const languages = [{ id: 'helm', extensions: ['.helm'] }];
    const about = { name: 'helm', publisher: 'test', version: '1.0.0', engines: { vscode: '*' } };
    this.write('plugins/test.helm-1.0.0', { 'package.json': JSON.stringify({ ...about, contributes: { languages } }) });
    const vsix = join(this.dir, 'applylens.vsix');
    await packageExtension(vsix);
    const { status, stdout, stderr } = await run(this.program, [...this.folders, '--install-extension', vsix], { env });
    if (status !== 0) throw new Error(`The .vsix did not install:\n${stdout}${stderr}`);
  }
}

function foldersOf(workspaceFile: string): string[] {
  const { folders } = JSON.parse(readFileSync(workspaceFile, 'utf8')) as { folders: { path: string }[] };
  return folders.map(({ path }) => basename(path));
}

function addressOf(server: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    let output = '';
    const read = (chunk: Buffer): void => {
      output += chunk.toString();
      const address = /listening on http:\/\/(127\.0\.0\.1:\d+)\//.exec(output)?.[1];
      if (address) resolve(address);
    };
    server.stdout?.on('data', read);
    server.stderr?.on('data', read);
    server.on('exit', () => reject(new Error(`code-server ended:\n${output}`)));
  });
}
