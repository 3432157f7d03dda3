import { afterAll, afterEach, beforeAll, vi } from 'vitest';
import type { Cluster, Reader, Unavailable } from '../../../server/src/cluster/cluster';
import { Clusters, type ClustersOptions } from '../../../server/src/cluster/clusters';
import { ControlPlane } from '../../support/control-plane';
import { FaultProxy } from '../../support/fault-proxy';

const QUICK = { retryFirst: 10, retryLongest: 100, watchSteady: 300, filePoll: 20 };
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

export const CONFIG_MAPS = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  plural: 'configmaps',
  namespaced: true,
  subresources: [],
  servedAt: ['v1'],
};

export let plane: ControlPlane;
export let proxy: FaultProxy;
export const logged: string[] = [];
const opened: Clusters[] = [];

/** One control plane for the file, and a healthy proxy for each test. */
export function useControlPlane(): void {
  beforeAll(async () => {
    plane = await ControlPlane.start();
    proxy = await FaultProxy.start(plane);
  });
  afterEach(async () => {
    for (const clusters of opened.splice(0)) clusters.close();
    await proxy.stop();
    await proxy.up();
    proxy.heal();
    proxy.requests.length = proxy.heartbeats = proxy.connections = proxy.mostAtOnce = proxy.latency = logged.length = 0;
  });
  afterAll(async () => {
    await proxy?.stop();
    await plane?.stop();
  });
}

export function newClusters({ limits, ...options }: Partial<ClustersOptions> = {}): Clusters {
  const log = (message: string) => logged.push(message);
  const clusters = new Clusters({
    env: { XDG_CACHE_HOME: plane.dir },
    cwd: plane.dir,
    log,
    limits: { ...QUICK, ...limits },
    ...options,
  });
  opened.push(clusters);
  return clusters;
}

export function connect(kubeconfig = proxy.kubeconfig, options: Partial<ClustersOptions> = {}): Promise<Cluster> {
  return newClusters(options).open({ kubeconfig });
}

export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 60_000, interval: 10 });
}

export function failureOf(read: Promise<unknown>): Promise<Unavailable> {
  return read.then(
    (value) => Promise.reject(new Error(`Expected a failure, got ${JSON.stringify(value)?.slice(0, 200)}`)),
    (error) => error,
  );
}

export async function apply(path: string, object: object): Promise<void> {
  const url = `${path}?fieldManager=test&force=true`;
  const { status, text } = await plane.request('PATCH', url, object, 'application/apply-patch+yaml');
  if (status >= 300) throw new Error(text);
}

export function setMap(namespace: string, name: string, value: string, labels = {}): Promise<void> {
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, labels }, data: { value } };
  return apply(`/api/v1/namespaces/${namespace}/configmaps/${encodeURIComponent(name)}`, object);
}

export async function valueOf(reader: Reader, namespace: string, name: string): Promise<string | undefined> {
  return ((await reader.get(CONFIG_MAPS, namespace, name)) as any)?.data.value;
}

export function names(count: number, prefix = 'map'): string[] {
  return Array.from({ length: count }, (_, i) => `${prefix}-${String(i).padStart(4, '0')}`);
}

export async function inParallel<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  for (let i = 0; i < items.length; i += 25) await Promise.all(items.slice(i, i + 25).map(work));
}

/** Defines a kind in the group example.com, with the given properties in its spec. */
export function defineKind(kind: string, properties: object, versions = ['v1']): Promise<void> {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: 'object', properties: { spec: { type: 'object', properties } } };
  return apply(`${CRDS}/${plural}.example.com`, {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.example.com` },
    spec: {
      ...{ group: 'example.com', scope: 'Namespaced', names: { kind, plural } },
      versions: versions.map((name, i) => ({ name, served: true, storage: i === 0, schema: { openAPIV3Schema } })),
    },
  });
}

/** Gives the user `limited` these verbs on the ConfigMaps of a namespace. */
export async function allow(namespace: string, verbs: string[]): Promise<void> {
  const [apiVersion, metadata] = ['rbac.authorization.k8s.io/v1', { name: 'maps' }];
  const path = `/apis/${apiVersion}/namespaces/${namespace}`;
  const rules = [{ apiGroups: [''], resources: ['configmaps'], verbs }];
  await apply(`${path}/roles/maps`, { apiVersion, kind: 'Role', metadata, rules });
  const binding = { roleRef: { kind: 'Role', name: 'maps' }, subjects: [{ kind: 'User', name: 'limited' }] };
  await apply(`${path}/rolebindings/maps`, { apiVersion, kind: 'RoleBinding', metadata, ...binding });
  await eventually(async () => {
    const spec = { user: 'limited', resourceAttributes: { namespace, verb: verbs[0], resource: 'configmaps' } };
    const { json } = await plane.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
    if (!json.status.allowed) throw new Error('Not yet');
  });
}
