import { stringify } from 'yaml';

export function workload(kind: string, name: string, spec: object = {}, container: object = {}): any {
  const labels = { app: name };
  const containers = [
    { name, image: `registry.example.com/${name}:1.4`, resources: { requests: { cpu: '100m' } }, ...container },
  ];
  const template = { metadata: { labels: { ...labels } }, spec: { containers } };
  const replicas = kind === 'DaemonSet' ? {} : { replicas: 3 };
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name },
    spec: { ...replicas, selector: { matchLabels: labels }, template, ...spec },
  };
}

const core = (kind: string, name: string, rest: object = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name },
  ...rest,
});
const yaml = (...objects: object[]) =>
  objects.map((each) => stringify(each, { aliasDuplicateObjects: false })).join('---\n');
const STORAGE = { accessModes: ['ReadWriteOnce'], storageClassName: '' };

/** A repository with two apps that `kubectl apply --prune` deploys, and the volume of one, whose data is in a folder. */
export function shop(data: string) {
  const files: Record<string, string> = {
    '.applylens.yaml': 'rules:\n  - files: "**"\n    flags: -k prod --prune -l part-of=shop\n',
    'prod/kustomization.yaml': 'labels: [{ pairs: { part-of: shop } }]\nresources: [../shop, ../wiki]\n',
    'shop/kustomization.yaml':
      'namespace: shop\nresources: [namespace.yaml, web.yaml, worker.yaml, api.yaml, docs.yaml]\n',
    'shop/namespace.yaml': yaml(core('Namespace', 'shop')),
    'shop/web.yaml': yaml(workload('Deployment', 'web')),
    'shop/worker.yaml': yaml(workload('Deployment', 'worker')),
    'shop/docs.yaml': yaml(workload('Deployment', 'docs')),
    'shop/api.yaml': yaml(
      workload('Deployment', 'api', {}, { envFrom: [{ configMapRef: { name: 'settings' } }] }),
      core('ConfigMap', 'settings', { data: { CHECKOUT_TIMEOUT: '5s', LOG_LEVEL: 'info' } }),
    ),
    'wiki/kustomization.yaml': 'namespace: wiki\nresources: [wiki.yaml]\n',
    'wiki/wiki.yaml': yaml(
      core('Namespace', 'wiki'),
      workload('Deployment', 'wiki'),
      core('PersistentVolumeClaim', 'wiki-data', {
        spec: { ...STORAGE, volumeName: 'wiki', resources: { requests: { storage: '20Gi' } } },
      }),
    ),
  };
  const spec = {
    ...STORAGE,
    capacity: { storage: '20Gi' },
    persistentVolumeReclaimPolicy: 'Delete',
    hostPath: { path: data },
  };
  return { files, volume: yaml(core('PersistentVolume', 'wiki', { spec })) };
}

/** An image bump, a scale, a changed ConfigMap, a dropped app and a moved file. */
export const BRANCH = (files: Record<string, string>): Record<string, string | null> => ({
  'shop/web.yaml': files['shop/web.yaml']!.replace(':1.4', ':1.5'),
  'shop/worker.yaml': files['shop/worker.yaml']!.replace('replicas: 3', 'replicas: 6'),
  'shop/api.yaml': files['shop/api.yaml']!.replace('5s', '10s'),
  wiki: null,
  'prod/kustomization.yaml': files['prod/kustomization.yaml']!.replace(', ../wiki', ''),
  'shop/docs.yaml': null,
  'shop/site/docs.yaml': `# Moved here.\n${files['shop/docs.yaml']}`,
  'shop/kustomization.yaml': files['shop/kustomization.yaml']!.replace('docs.yaml', 'site/docs.yaml'),
});
