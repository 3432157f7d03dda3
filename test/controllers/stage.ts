import { type ChildProcess, spawn } from 'node:child_process';
import { mkdirSync, openSync } from 'node:fs';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { helm, kustomize, pathWith } from '../../scripts/programs';
import { ControlPlane } from '../support/control-plane';
import { startControllers } from '../support/controllers';
import { git } from '../support/git';
import { serveRepositories } from './git-server';
import { LISTS } from './team';
import type { Tool } from './tool';
import { valuesOf } from './verdict';

/** No controller makes pods. */
const OWN_CONTROLLERS = ['garbagecollector', 'namespace', 'deployment', 'pvc-protection'];
const PATIENCE = 600_000;

/** A cluster with the real controllers of one tool, and a checkout that they deploy from. */
export class Stage {
  readonly checkout: string;
  readonly url: string;
  private readonly running: ChildProcess[] = [];
  private readonly stopOwnControllers: () => Promise<void>;
  private readonly killAll = () => this.running.forEach((child) => child.kill('SIGKILL'));

  private constructor(
    readonly plane: ControlPlane,
    /** The folder that $CONTROLLERS names. */
    readonly programs: string,
    private readonly tool: Tool,
    private readonly server: Server,
  ) {
    process.on('exit', this.killAll);
    this.stopOwnControllers = startControllers(plane, OWN_CONTROLLERS);
    this.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/shop.git`;
    this.checkout = join(plane.dir, 'shop');
    const bare = join(plane.dir, 'served', 'shop.git');
    for (const folder of [this.checkout, bare]) mkdirSync(folder, { recursive: true });
    git(bare, 'init', '--quiet', '--bare', '--initial-branch=main');
    git(this.checkout, 'init', '--quiet', '--initial-branch=main');
    git(this.checkout, 'remote', 'add', 'origin', this.url);
    git(this.checkout, 'remote', 'set-url', '--push', 'origin', bare);
  }

  static async start(tool: Tool, programs: string): Promise<Stage> {
    const plane = await ControlPlane.start();
    const stage = new Stage(plane, programs, tool, await serveRepositories(join(plane.dir, 'served')));
    try {
      await tool.start(stage);
    } catch (error) {
      await stage.stop();
      throw error;
    }
    return stage;
  }

  async stop(): Promise<void> {
    this.killAll();
    process.off('exit', this.killAll);
    this.server.close().closeAllConnections();
    await this.stopOwnControllers();
    await this.plane.stop();
  }

  /** Applies a folder of manifests from $CONTROLLERS in a new namespace. */
  async install(namespace: string, folder: string): Promise<void> {
    await this.plane.namespace(namespace);
    await this.plane.must(['apply', '--server-side', '-n', namespace, '-f', join(this.programs, folder)]);
    const isEstablished = ({ status }: any) => status?.conditions?.some(({ type }: any) => type === 'Established');
    while (!(await this.list(['/apis/apiextensions.k8s.io/v1/customresourcedefinitions'])).every(isEstablished)) {
      await sleep(200);
    }
  }

  /** Starts a program that runs until the stage stops. Its log is in the control plane's folder. */
  run(program: string, words: string, more: NodeJS.ProcessEnv = {}): void {
    const { dir, kubeconfig } = this.plane;
    const log = openSync(join(dir, `${basename(program)}.log`), 'a');
    const PATH = pathWith(helm(3), kustomize(), join(this.programs, 'any'));
    const env = { PATH, KUBECONFIG: kubeconfig, HOME: dir, TMPDIR: dir, ...more };
    this.running.push(spawn(program, words.split(/\s+/), { cwd: dir, env, stdio: ['ignore', log, log] }));
  }

  /** A merge patch under a manager's name. It fails quietly for an object that has just gone. */
  async patch(path: string, patch: object, manager: string): Promise<void> {
    await this.plane.request('PATCH', `${path}?fieldManager=${manager}`, patch, 'application/merge-patch+json');
  }

  async list(paths: string[]): Promise<any[]> {
    const lists = await Promise.all(paths.map(async (path) => (await this.plane.request('GET', path)).json));
    return lists.flatMap(({ apiVersion, kind, items }) =>
      items.map((item: object) => ({ apiVersion, kind: kind.replace(/List$/, ''), ...item })),
    );
  }

  /** Every object that a history can touch, once the controllers are idle and have changed nothing for a while. */
  async settled(prompts: boolean): Promise<any[]> {
    const { definitionLists } = this.tool;
    if (prompts) await this.tool.prompt(this, await this.list(definitionLists));
    const deadline = Date.now() + PATIENCE;
    let [last, calm] = ['', 0];
    for (;;) {
      await sleep(1000);
      const definitions = await this.list(definitionLists);
      if (definitions.some((each) => this.tool.isBusy(each)) && Date.now() < deadline) {
        // Each look takes time from the controllers.
        calm = 0;
        await sleep(3000);
        continue;
      }
      const all = [...definitions, ...(await this.list(LISTS))];
      const state = JSON.stringify([all.map(valuesOf), definitions.map((each) => this.tool.failureOf(each))]);
      calm = state === last && !all.some(isGoing) ? calm + 1 : 0;
      last = state;
      if (calm === 3) return all;
      if (Date.now() > deadline) {
        const names = all.filter((each) => isGoing(each) || (definitions.includes(each) && this.tool.isBusy(each)));
        console.error(`Still busy: ${names.map(({ kind, metadata }) => `${kind} ${metadata.name}`).join(', ')}`);
        return all;
      }
    }
  }
}

function isGoing({ metadata }: any): boolean {
  return metadata.deletionTimestamp !== undefined;
}
