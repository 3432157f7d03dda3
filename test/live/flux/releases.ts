import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { helm, kustomize } from '../../../scripts/programs';
import type { ControlPlane } from '../../support/control-plane';
import { change } from '../../support/git';
import { run } from '../../support/run';

const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';
const digestOf = (bytes: Buffer | string) => `sha256:${createHash('sha256').update(bytes).digest('hex')}`;

async function must(program: string, words: string[], env: NodeJS.ProcessEnv, stdin?: string): Promise<void> {
  const { status, stderr } = await run(program, words, { env, stdin });
  if (status !== 0) throw new Error(stderr);
}

/** A Helm repository and an OCI registry in one, on loopback. */
export class ChartServer {
  requests = 0;
  private readonly files = new Map<string, Buffer | string>();
  private readonly entries: Record<string, { version: string }[]> = {};
  private readonly server = createServer(({ url = '' }, response) => {
    this.requests++;
    const body = this.files.get(url.replace(/\?.*/, ''));
    if (body === undefined) return void response.writeHead(404).end();
    const type = url.includes('/manifests/') ? MANIFEST : 'application/octet-stream';
    const headers = { 'content-length': Buffer.byteLength(body), 'docker-content-digest': digestOf(body) };
    response.writeHead(200, { ...headers, 'content-type': type }).end(body);
  });

  constructor(private readonly dir: string) {}

  get host(): string {
    return `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async start(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
  }

  stop(): void {
    this.server.close();
  }

  /** Returns the chart's folder, and its digest in the registry. */
  async publish(name: string, version: string, files: Record<string, string>) {
    const folder = join(this.dir, version, name);
    const metadata = { apiVersion: 'v2', name, version };
    change(folder, { ...files, 'Chart.yaml': stringify(metadata) });
    await must(helm(4), ['package', folder, `--destination=${this.dir}`], { HOME: this.dir });
    const file = `${name}-${version}.tgz`;
    const archive = readFileSync(join(this.dir, file));
    const all = (this.entries[name] = [{ ...metadata, urls: [file] }, ...(this.entries[name] ?? [])]);
    this.files.set(`/${file}`, archive).set('/index.yaml', stringify({ apiVersion: 'v1', entries: this.entries }));

    const base = `/v2/charts/${name}`;
    const blob = (mediaType: string, bytes: Buffer) => {
      this.files.set(`${base}/blobs/${digestOf(bytes)}`, bytes);
      return { mediaType: `application/vnd.cncf.helm.${mediaType}`, digest: digestOf(bytes), size: bytes.length };
    };
    const config = blob('config.v1+json', Buffer.from(JSON.stringify(metadata)));
    const layers = [blob('chart.content.v1.tar+gzip', archive)];
    const manifest = JSON.stringify({ schemaVersion: 2, mediaType: MANIFEST, config, layers });
    for (const reference of [version, digestOf(manifest)]) this.files.set(`${base}/manifests/${reference}`, manifest);
    this.files.set(`${base}/tags/list`, JSON.stringify({ tags: all.map((each) => each.version) }));
    return { folder, digest: digestOf(manifest) };
  }
}

export interface Install {
  name: string;
  namespace: string;
  folder: string;
  values?: object;
  /** Those of a post-renderer. */
  patches?: object[];
}

/**
 * Stands in for helm-controller, which cannot be run here. It is Helm 4 with a post-renderer that adds Flux's labels.
 * Helm cannot be given another field manager, so its entries are renamed around each upgrade.
 */
export class Releaser {
  private readonly dir: string;

  constructor(private readonly plane: ControlPlane) {
    this.dir = join(plane.dir, 'releaser');
    const script = join(this.dir, 'plugins', 'flux', 'run');
    change(dirname(script), {
      run: `#!/bin/sh\ncat > "$1/all.yaml" && exec "${kustomize()}" build "$1"\n`,
      'plugin.yaml': stringify({
        ...{ apiVersion: 'v1', type: 'postrenderer/v1', name: 'flux', version: '1.0.0', runtime: 'subprocess' },
        runtimeConfig: { platformCommand: [{ command: script }] },
      }),
    });
    chmodSync(script, 0o755);
  }

  /** With Helm and Kustomize on the PATH, and none of the user's caches. */
  get env(): NodeJS.ProcessEnv {
    const PATH = [dirname(helm(4)), dirname(kustomize()), this.plane.env.PATH].join(delimiter);
    return { ...this.plane.env, PATH, XDG_CACHE_HOME: join(this.dir, 'cache'), XDG_CONFIG_HOME: this.dir };
  }

  async upgrade(owner: any, { name, namespace, folder, values = {}, patches = [] }: Install): Promise<void> {
    const pairs = Object.fromEntries(
      ['name', 'namespace'].map((part) => [`helm.toolkit.fluxcd.io/${part}`, owner.metadata[part]]),
    );
    const work = join(this.dir, namespace);
    change(work, { 'kustomization.yaml': stringify({ resources: ['all.yaml'], labels: [{ pairs }], patches }) });
    const flags = [
      '--install',
      '--force-conflicts',
      '--take-ownership',
      '--reset-values',
      '--values=-',
      '--post-renderer=flux',
    ];
    await this.rename('helm-controller', 'helm', namespace);
    await this.helm(['upgrade', name, folder, ...flags, `--post-renderer-args=${work}`], namespace, stringify(values));
    await this.rename('helm', 'helm-controller', namespace);
  }

  private async rename(from: string, to: string, namespace: string): Promise<void> {
    for (const url of [
      `/apis/apps/v1/namespaces/${namespace}/deployments`,
      `/api/v1/namespaces/${namespace}/configmaps`,
    ]) {
      for (const { metadata } of (await this.plane.request('GET', url)).json.items) {
        const index = metadata.managedFields?.findIndex(({ manager }: any) => manager === from) ?? -1;
        const patch = [{ op: 'replace', path: `/metadata/managedFields/${index}/manager`, value: to }];
        if (index < 0) continue;
        await this.plane.request('PATCH', `${url}/${metadata.name}`, patch, 'application/json-patch+json');
      }
    }
  }

  helm(words: string[], namespace: string, stdin?: string): Promise<void> {
    const env = { ...this.env, HELM_PLUGINS: join(this.dir, 'plugins') };
    return must(helm(4), [...words, `--namespace=${namespace}`], env, stdin);
  }
}
