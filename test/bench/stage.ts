import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { ControlPlane } from '../support/control-plane';
import { FULL_CAPABILITIES, LspClient } from '../support/lsp-client';
import { applylens, type RunOptions } from '../support/run';
import { deployment, names } from './manifests';
import { memoryIn, probed } from './probe';
import { median, repeated, timed } from './row';

/** What is applied has the tag 1.0.0, and every file asks for this one. */
export const NEW_TAG = '1.0.1';

export interface Measured {
  ms: number;
  /** In megabytes. */
  peak: number;
  requests: number;
}

/** The cluster and the workspace that all rows share. */
export class Stage {
  readonly folder: string;
  /** The product runs as the user who may only read. */
  readonly env: NodeJS.ProcessEnv;
  private single: Promise<{ file: string; kubectl: number }> | undefined;

  constructor(readonly plane: ControlPlane) {
    this.folder = join(plane.dir, 'workspace');
    // With more certificates to load, Node takes more than twice as long to start.
    this.env = { ...plane.env, KUBECONFIG: plane.readerKubeconfig, NODE_EXTRA_CA_CERTS: undefined };
    mkdirSync(this.folder, { recursive: true });
  }

  write(name: string, text: string): string {
    writeFileSync(join(this.folder, name), text);
    return join(this.folder, name);
  }

  /** Server-side apply. */
  async apply(path: string, text: string, manager = 'kubectl'): Promise<void> {
    const url = `${path}?fieldManager=${manager}`;
    const answer = await this.plane.request('PATCH', url, text, 'application/apply-patch+yaml');
    assert.ok(answer.status < 300, answer.text);
  }

  /** Applies Deployments in a new namespace, and returns their manifests with another image tag. */
  async deployments(namespace: string, count: number, manifest = deployment): Promise<string[]> {
    await this.plane.namespace(namespace);
    await pLimit(16).map(names(count), (name) => this.apply(pathOf(namespace, name), manifest(namespace, name)));
    return names(count).map((name) => manifest(namespace, name, NEW_TAG));
  }

  /** As an autoscaler does, which takes `replicas` from whoever applied it. */
  async scale(namespace: string, name: string, replicas: number): Promise<void> {
    const url = `${pathOf(namespace, name)}/scale?fieldManager=kube-controller-manager`;
    const answer = await this.plane.request('PATCH', url, { spec: { replicas } }, 'application/merge-patch+json');
    assert.equal(answer.status, 200, answer.text);
  }

  /** The time that `kubectl diff --server-side` takes to find the new tag in each object. It needs an admin. */
  async kubectlDiff(file: string, objects: number, flags: string[] = []): Promise<number> {
    const [ms, { status, stdout, stderr }] = await timed(() =>
      this.plane.kubectl(['diff', '--server-side', '--force-conflicts', '-f', file, ...flags]),
    );
    assert.equal(status, 1, stderr);
    assert.equal(stdout.split(`server:${NEW_TAG}`).length - 1, objects);
    return ms;
  }

  /** A file of one Deployment that was scaled to 5, and kubectl's median time for it with a warm cache. */
  oneDeployment(): Promise<{ file: string; kubectl: number }> {
    return (this.single ??= this.deployments('one', 1).then(async ([text = '']) => {
      await this.scale('one', 'app-0', 5);
      const file = this.write('one.yaml', text);
      await this.kubectlDiff(file, 1);
      return { file, kubectl: median(await repeated(15, () => this.kubectlDiff(file, 1))) };
    }));
  }

  /** Works with a language server that is set up as VS Code does it. */
  async withServer<T>(work: (client: LspClient) => Promise<T>, env = this.env): Promise<T> {
    const options = { capabilities: FULL_CAPABILITIES, initializationOptions: { extras: true } };
    const client = await LspClient.start({ ...options, env, folder: this.folder });
    try {
      return await work(client);
    } finally {
      await client.stop();
    }
  }

  /** Runs `check`, and holds what it prints against `summary`. Each time is of the whole process. */
  async check(words: string[], options: RunOptions, runs: number, summary: RegExp, status = 0): Promise<Measured> {
    const env = { ...this.env, ...options.env, NODE_OPTIONS: probed(this).NODE_OPTIONS };
    const before = this.requests();
    const all = await repeated(runs, async () => {
      const [ms, finished] = await timed(() => applylens(['check', ...words], { ...options, env }));
      const shown =
        finished.stdout.length > 2000 ? finished.stdout.slice(0, 1000) + finished.stdout.slice(-1000) : finished.stdout;
      assert.match(shown, summary, shown + finished.stderr);
      assert.equal(finished.status, status, finished.stderr);
      return { ms, peak: memoryIn(finished.stderr).peak };
    });
    return {
      ms: median(all.map(({ ms }) => ms)),
      peak: Math.max(...all.map(({ peak }) => peak)),
      requests: Math.ceil((this.requests() - before) / runs),
    };
  }

  /** How many requests of the product the server's audit log has so far. */
  requests(): number {
    return this.plane.audit().filter(({ userAgent }) => userAgent?.startsWith('applylens')).length;
  }
}

function pathOf(namespace: string, name: string): string {
  return `/apis/apps/v1/namespaces/${namespace}/deployments/${name}`;
}
