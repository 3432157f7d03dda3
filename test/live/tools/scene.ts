import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, vi } from 'vitest';
import { stringify } from 'yaml';
import { helm } from '../../../scripts/programs';
import { createLens, type FixReport, type ObjectReport, type Options } from '../../../server/src/analysis';
import type { ControlPlane } from '../../support/control-plane';
import { run } from '../../support/run';
import { differences } from '../histories/verdict';

const HELM = { 3: helm(3), 4: helm(4) };

export const configMap = (name: string, data: object, metadata: object = {}): any => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data,
});

export const deployment = (spec: object = {}, metadata: object = {}, app = 'web'): any => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', ...metadata },
  spec: {
    selector: { matchLabels: { app } },
    template: { metadata: { labels: { app } }, spec: { containers: [{ name: 'web', image: 'shop:1' }] } },
    ...spec,
  },
});

/** Each finding as its code and path. */
export const told = ({ findings }: ObjectReport) => findings.map(({ code, path }) => `${code} ${path}`.trim());

/** A namespace and a folder for one test. The product runs as `reader`, and all else as `admin`. */
export class Scene {
  readonly dir: string;
  readonly chart: string;
  major: 3 | 4 = 4;
  /** Where the real Helm keeps its records. The product is not told. */
  driver = 'secret';

  private constructor(
    private readonly plane: ControlPlane,
    readonly namespace: string,
  ) {
    this.dir = join(plane.dir, namespace);
    this.chart = join(this.dir, 'chart');
  }

  static async open(plane: ControlPlane): Promise<Scene> {
    return new Scene(plane, await plane.namespace());
  }

  get env(): NodeJS.ProcessEnv {
    const { env } = this.plane;
    return { ...env, PATH: `${dirname(HELM[this.major])}${delimiter}${env.PATH}` };
  }

  /** Writes one YAML document for each object; a string stands as it is. */
  write(name: string, ...documents: (object | string)[]): string {
    const file = join(this.dir, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, documents.map((each) => (typeof each === 'string' ? each : stringify(each))).join('---\n'));
    return file;
  }

  /** The chart is named after the namespace, so that no other test has a release of it. */
  writeChart(...templates: (object | string)[]): void {
    rmSync(this.chart, { recursive: true, force: true });
    this.write('chart/Chart.yaml', { apiVersion: 'v2', name: this.namespace, version: '0.1.0' });
    this.write('chart/templates/all.yaml', ...templates);
  }

  upgrade(flags: string[] = [], release = 'shop') {
    const words = ['upgrade', '--install', release, this.chart, `--namespace=${this.namespace}`, ...flags];
    return run(HELM[this.major], words, { env: { ...this.env, HELM_DRIVER: this.driver } });
  }

  async mustUpgrade(flags?: string[], release?: string): Promise<void> {
    const { status, stderr } = await this.upgrade(flags, release);
    expect(status, stderr).toBe(0);
  }

  kubectl(command: string, object: object): Promise<string> {
    return this.plane.must([...command.split(' '), `--namespace=${this.namespace}`, '-f', '-'], JSON.stringify(object));
  }

  async check(options: Options): Promise<ObjectReport[]> {
    const lens = createLens({ env: this.env, cwd: this.dir, log: () => undefined, trusted: true });
    try {
      const report = await lens.check({ options: { context: 'reader', namespace: this.namespace, ...options } });
      expect(report.problems).toEqual([]);
      return report.objects;
    } finally {
      lens.close();
    }
  }

  checkChart(options: Options = {}): Promise<ObjectReport[]> {
    return this.check({ chart: this.chart, release: 'shop', ...options });
  }

  async checkObject(object: object, options: Options = {}): Promise<ObjectReport> {
    return (await this.check({ files: [this.write('object.yaml', object)], ...options }))[0]!;
  }

  async live(object: any): Promise<any> {
    const { status, json } = await this.plane.request('GET', this.url(object));
    return status === 200 ? json : undefined;
  }

  /** A merge patch, or a JSON patch if it is a list. */
  async patch(object: any, manager: string, patch: object, subresource = ''): Promise<void> {
    const type = `application/${Array.isArray(patch) ? 'json' : 'merge'}-patch+json`;
    await this.send('PATCH', `${this.url(object)}${subresource}?fieldManager=${manager}`, patch, type);
  }

  scale(replicas: number): Promise<void> {
    return this.patch(deployment(), 'autoscaler', { spec: { replicas } }, '/scale');
  }

  /** A forced server-side apply with no kubectl around it. */
  apply(object: any, manager: string): Promise<void> {
    const url = `${this.url(object)}?fieldManager=${manager}&force=true`;
    return this.send('PATCH', url, object, 'application/apply-patch+yaml');
  }

  /** Makes the real write, and holds the whole predicted object and every owner against it. */
  async expectTrue(report: ObjectReport, write: () => Promise<unknown>): Promise<any> {
    const object = report.result();
    expect(object, JSON.stringify(report.findings.map(({ message }) => message))).toBeDefined();
    const before = await this.live(object);
    await write();
    const after = await this.live(object);
    const recreated = before?.metadata.uid !== after.metadata.uid;
    const seen = { before: recreated ? undefined : before, answer: { accepted: true }, after };
    expect(differences({ status: 'stored', object: object! }, seen)).toEqual([]);
    return after;
  }

  /** Does what a fix says, as a user with the right to write would. */
  async carryOut({ command, edits }: FixReport): Promise<void> {
    for (const { file, range, newText } of edits.toSorted((a, b) => b.range.start.line - a.range.start.line)) {
      const lines = readFileSync(file, 'utf8').split('\n');
      const [from, to] = [range.start, range.end].map(({ line, character }) =>
        lines.slice(0, line).reduce((sum, text) => sum + text.length + 1, character),
      );
      const text = lines.join('\n');
      writeFileSync(file, text.slice(0, from) + newText + text.slice(to));
    }
    if (!command) return;
    const text = command.replaceAll('context=reader', 'context=admin');
    const { status, stderr } = await run('bash', ['-c', text], { env: this.env, cwd: this.dir });
    expect(status, stderr).toBe(0);
  }

  private url({ apiVersion, kind, metadata: { name, namespace = this.namespace } }: any): string {
    const root = apiVersion === 'v1' ? 'api' : 'apis';
    return `/${root}/${apiVersion}/namespaces/${namespace}/${kind.toLowerCase()}s/${name}`;
  }

  private async send(method: string, url: string, body: object, type: string): Promise<void> {
    const { status, text } = await this.plane.request(method, url, body, type);
    expect(status, text).toBeLessThan(300);
  }
}

/** Installs a CRD that keeps whatever it is given, and waits until its schema is published. */
export async function defineKind(plane: ControlPlane, apiVersion: string, kind: string): Promise<void> {
  const [group, name] = apiVersion.split('/');
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name, served: true, storage: true, schema }];
  await plane.request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  });
  const published = async (path: string) => expect((await plane.request('GET', path)).text).toContain(`${apiVersion}"`);
  await vi.waitFor(() => Promise.all([published('/openapi/v3'), published('/apis')]), {
    timeout: 60_000,
    interval: 200,
  });
}
