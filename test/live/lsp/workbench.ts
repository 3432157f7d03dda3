import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { ControlPlane } from '../../support/control-plane';
import { type ClientOptions, FULL_CAPABILITIES, LspClient } from '../../support/lsp-client';

export let plane: ControlPlane;

export const SERVER_SIDE = ['--server-side', '--field-manager=ci'];
export const VS_CODE: ClientOptions = { capabilities: FULL_CAPABILITIES, initializationOptions: { extras: true } };

/** One control plane for the calling test file. */
export function usePlane(): void {
  beforeAll(async () => {
    plane = await ControlPlane.start();
  });
  afterAll(() => plane?.stop());
}

/** One test's namespace and workspace folder. */
export class Workbench {
  readonly folder = realpathSync(mkdtempSync(join(plane.dir, 'workspace-')));

  private constructor(readonly namespace: string) {}

  static async create(): Promise<Workbench> {
    return new Workbench(await plane.namespace());
  }

  /** `ci` has applied the Deployment with 3 replicas, and an autoscaler has taken them to 5. */
  static async contested(flags = SERVER_SIDE): Promise<Workbench> {
    const bench = await Workbench.applied(flags);
    await bench.scale(5);
    return bench;
  }

  static async applied(flags = SERVER_SIDE): Promise<Workbench> {
    const bench = await Workbench.create();
    await bench.apply(bench.deployment(), flags);
    return bench;
  }

  /** Starts the server as the read-only user. It is stopped with the test, and must have met no fault of its own. */
  async editor(options: ClientOptions = VS_CODE): Promise<LspClient> {
    const env = { ...plane.env, KUBECONFIG: plane.readerKubeconfig, ...options.env };
    const client = await LspClient.start({ folder: this.folder, ...options, env });
    onTestFinished(async () => {
      await client.stop();
      expect(JSON.stringify(client.all('textDocument/publishDiagnostics'))).not.toContain('Apply Lens failed');
    });
    return client;
  }

  /** Starts the server, and opens a file in it. */
  async open(text = this.deployment(), options?: ClientOptions) {
    const client = await this.editor(options);
    return { client, document: client.open(this.write('web.yaml', text)) };
  }

  write(name: string, text: string): string {
    const file = join(this.folder, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    return file;
  }

  /** A copy of the reader's kubeconfig, outside the workspace. */
  kubeconfig(change: (config: any) => void): string {
    const config = JSON.parse(readFileSync(plane.readerKubeconfig, 'utf8'));
    change(config);
    writeFileSync(`${this.folder}.kubeconfig`, JSON.stringify(config));
    return `${this.folder}.kubeconfig`;
  }

  apply(text: string, flags = SERVER_SIDE): Promise<string> {
    return plane.must(['apply', ...flags, '-f', '-'], text);
  }

  scale(replicas: number, manager = 'kube-controller-manager'): Promise<void> {
    return this.patch({ spec: { replicas } }, manager, '/scale');
  }

  async patch(patch: object, manager: string, subresource = ''): Promise<void> {
    const path = `${this.path}${subresource}?fieldManager=${encodeURIComponent(manager)}`;
    const { status, text } = await plane.request('PATCH', path, patch, 'application/strategic-merge-patch+json');
    expect(status, text).toBe(200);
  }

  async live(): Promise<any> {
    return (await plane.request('GET', this.path)).json;
  }

  deployment(name = 'web'): string {
    return `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
  namespace: ${this.namespace}
spec:
  replicas: 3 # enough for a quiet day
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          image: nginx:1.27
          args: [--port, "80"]
          ports:
            - containerPort: 80
`;
  }

  configMap(data: string, name = 'settings'): string {
    return `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n  namespace: ${this.namespace}\ndata:\n  ${data}\n`;
  }

  private get path(): string {
    return `/apis/apps/v1/namespaces/${this.namespace}/deployments/web`;
  }
}

export function containerPatch(container: object): object {
  return { spec: { template: { spec: { containers: [container] } } } };
}

/** All that the product has asked the API server so far. */
export function productRequests(): string[] {
  const events = plane.audit().filter(({ userAgent }) => userAgent?.startsWith('applylens'));
  return events.map(({ verb, requestURI }) => `${verb} ${requestURI}`);
}

/** The API server's own count of open watches on Deployments. */
export async function openWatches(): Promise<number> {
  const lines = (await plane.request('GET', '/metrics')).text.split('\n');
  const gauges = lines.filter((line) => /^apiserver_longrunning_requests\{.*resource="deployments".*WATCH/.test(line));
  return gauges.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

/** For conditions that no message announces. */
export function eventually<T>(look: () => T | Promise<T>) {
  return expect.poll(look, { timeout: 60_000, interval: 100 });
}
