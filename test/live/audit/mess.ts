import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { helm } from '../../../scripts/programs';
import type { ControlPlane } from '../../support/control-plane';
import { run } from '../../support/run';

export const PASSWORD = 'correct-horse-battery';

export interface App {
  namespace: string;
  name: string;
  /** `create` is a `kubectl create`, with client-side applies after it. */
  by: 'helm' | 'apply' | 'create';
  /** False once its source leaves replicas to an autoscaler. */
  setsReplicas: boolean;
}

export function manifestsOf({ name, setsReplicas }: App): object[] {
  const labels = { app: name };
  const containers = [
    { name: 'app', image: 'app:1', env: [{ name: 'MODE', value: 'a' }], resources: { limits: { cpu: '1000m' } } },
  ];
  const template = { metadata: { labels }, spec: { containers } };
  const spec = { ...(setsReplicas && { replicas: 2 }), selector: { matchLabels: labels }, template };
  const metadata = { name, labels };
  return [
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports: [{ port: 80 }] } },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { level: 'info', host: 'db' } },
    { apiVersion: 'v1', kind: 'Secret', metadata, data: { password: btoa(PASSWORD) } },
  ];
}

export function textOf(objects: object[]): string {
  return objects.map((object) => JSON.stringify(object)).join('\n---\n');
}

export async function helmUpgrade(
  plane: ControlPlane,
  major: 3 | 4,
  app: App,
  flags: string[] = [],
  objects = manifestsOf(app),
) {
  const chart = join(plane.dir, `chart-${app.namespace}-${app.name}`);
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: app\nversion: 1.0.0\n');
  writeFileSync(join(chart, 'templates', 'all.yaml'), textOf(objects));
  const words = ['upgrade', '--install', app.name, chart, '-n', app.namespace, ...flags];
  const { status, stderr } = await run(helm(major), words, { env: plane.env });
  assert.equal(status, 0, stderr);
  return chart;
}

export async function install(plane: ControlPlane, app: App): Promise<void> {
  if (app.by === 'helm') return void (await helmUpgrade(plane, 3, app));
  const send = (verb: string) => plane.must([verb, '-n', app.namespace, '-f', '-'], textOf(manifestsOf(app)));
  if (app.by === 'create') await send('create');
  await send('apply');
}

/** The move itself, with nothing forced. */
export async function move(plane: ControlPlane, app: App): Promise<void> {
  if (app.by === 'helm') await helmUpgrade(plane, 4, app, ['--server-side=true']);
  else await plane.must(['apply', '--server-side', '-n', app.namespace, '-f', '-'], textOf(manifestsOf(app)));
}

type Mishap = (plane: ControlPlane, app: App) => Promise<unknown>;

function byHand(plural: string, manager: string, body: object, subresource = ''): Mishap {
  return async (plane, { namespace, name }) => {
    const root = plural === 'deployments' ? '/apis/apps/v1' : '/api/v1';
    const url = `${root}/namespaces/${namespace}/${plural}/${name}${subresource}?fieldManager=${manager}`;
    const answer = await plane.request('PATCH', url, body, 'application/strategic-merge-patch+json');
    assert.equal(answer.status, 200, answer.text);
  };
}

const inContainer = (change: object) => ({
  spec: { template: { spec: { containers: [{ name: 'app', ...change }] } } },
});
const scale = (manager: string, replicas: number) => byHand('deployments', manager, { spec: { replicas } }, '/scale');

const autoscaler: Mishap = (plane, { namespace, name }) =>
  plane.request(
    'POST',
    `/apis/autoscaling/v2/namespaces/${namespace}/horizontalpodautoscalers?fieldManager=kubectl-autoscale`,
    {
      metadata: { name },
      spec: { maxReplicas: 9, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name } },
    },
  );

/** What happens to objects between deploys. */
export const MISHAPS = {
  hotfix: byHand('deployments', 'kubectl-set', inContainer({ image: 'app:hotfix' })),
  'added variable': byHand('deployments', 'kubectl-set', inContainer({ env: [{ name: 'DEBUG', value: '1' }] })),
  restart: byHand('deployments', 'kubectl-rollout', {
    spec: { template: { metadata: { annotations: { restartedAt: 'now' } } } },
  }),
  'hand scale': scale('kubectl', 5),
  'idle autoscaler': autoscaler,
  'busy autoscaler': (plane, app) => autoscaler(plane, app).then(() => scale('kube-controller-manager', 7)(plane, app)),
  'edited key': byHand('configmaps', 'kubectl-edit', { data: { level: 'debug', extra: 'x' } }),
  'removed key': byHand('configmaps', 'kubectl-edit', { data: { host: null } }),
  'edit taken back': async (plane, app) => {
    for (const value of ['other', app.name]) {
      await byHand('services', 'kubectl-label', { metadata: { labels: { app: value } } })(plane, app);
    }
  },
  'rotated password': byHand('secrets', 'kubectl-patch', { data: { password: btoa(`${PASSWORD}-2`) } }),
  'label of an operator': byHand('services', 'mesh-operator', { metadata: { labels: { mesh: 'on' } } }),
} satisfies Record<string, Mishap>;
