import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { helm, kubernetes, kustomize, pathWith } from '../../scripts/programs';
import { folderWith } from '../cli/example';
import { parseReport } from '../cli/schemas';
import { ControlPlane } from '../support/control-plane';
import { startControllers } from '../support/controllers';
import { branched, change, commit, git } from '../support/git';
import { applylens, run } from '../support/run';
import { BRANCH, shop, workload } from './review/shop';

let plane: ControlPlane;
let stopControllers: () => Promise<void>;

beforeAll(async () => {
  plane = await ControlPlane.start();
  const storage = ['persistentvolume-binder', 'pvc-protection', 'pv-protection'];
  stopControllers = startControllers(plane, [
    'deployment',
    'replicaset',
    'statefulset',
    'daemonset',
    'namespace',
    ...storage,
  ]);
});
afterAll(async () => {
  await stopControllers?.();
  await plane?.stop();
});

const asReader = (cwd: string, words: string, ...programs: string[]) => {
  const PATH = pathWith(...programs, kustomize(), helm(3), kubernetes().kubectl);
  return applylens(words.split(' '), { cwd, env: { ...plane.env, KUBECONFIG: plane.readerKubeconfig, PATH } });
};
const objectsOf = async (cwd: string, words: string) =>
  parseReport((await asReader(cwd, `${words} -o json`)).stdout).objects;
const get = async (path: string) => (await plane.request('GET', path)).json;
const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 60_000 });
const names = (objects: any[]) => objects.map(({ kind, name, outcome }) => `${outcome} ${kind} ${name}`).sort();

/** Waits until the workload's controller has seen its latest spec. */
async function settled(namespace: string, plural: string, name: string) {
  const path = `/apis/apps/v1/namespaces/${namespace}/${plural}/${name}`;
  await eventually(async () => {
    const { metadata, status } = await get(path);
    return status.observedGeneration === metadata.generation;
  }).toBe(true);
  const kind = plural === 'deployments' ? 'replicasets' : 'controllerrevisions';
  const { items } = await get(`/apis/apps/v1/namespaces/${namespace}/${kind}?labelSelector=app%3D${name}`);
  return items.length as number;
}

test('each statement about a branch comes true when it is applied', async () => {
  // The controller deletes a host's folder only under /tmp.
  const data = mkdtempSync('/tmp/applylens-volume-');
  onTestFinished(() => rmSync(data, { recursive: true, force: true }));
  const { files, volume } = shop(data);
  const cwd = branched(folderWith(files));
  const deploy = () => plane.must(['apply', '-k', join(cwd, 'prod'), '--prune', '-l', 'part-of=shop']);
  await plane.must(['create', '-f', '-'], volume);
  await deploy();
  await eventually(
    async () => (await get('/api/v1/namespaces/wiki/persistentvolumeclaims/wiki-data')).status.phase,
  ).toBe('Bound');
  const deployments = ['web', 'worker', 'api', 'docs'];
  const revisions = () => Promise.all(deployments.map((name) => settled('shop', 'deployments', name)));
  expect(await revisions()).toEqual([1, 1, 1, 1]);
  const docs = await get('/apis/apps/v1/namespaces/shop/deployments/docs');
  commit(cwd, BRANCH(files));

  const { status, stdout } = await asReader(cwd, 'preview --base main -o json');
  const { objects } = parseReport(stdout);
  const told = Object.fromEntries(
    objects.map((each) => [
      `${each.kind} ${each.name}`,
      [each.outcome, ...(each.effects ?? []).map(({ type }) => type)],
    ]),
  );
  expect(told).toEqual({
    'Deployment web': ['change', 'rollout'],
    'Deployment worker': ['change', 'scale'],
    'ConfigMap settings': ['change', 'stale-consumers'],
    'Namespace wiki': ['delete', 'cascade'],
    'Deployment wiki': ['delete'],
    'PersistentVolumeClaim wiki-data': ['delete', 'data-loss'],
  });
  expect(status).toBe(1);
  const text = (await asReader(cwd, 'preview --base main')).stdout;
  expect(text).toMatch(/^reader: 3 deleted, 1 restart, 2 other changes\n/);
  expect(text).toMatch(/restarts 3 pods by a rolling update.*containers\[web\]\.image changes/s);
  expect(text).toMatch(/Deployment api reads it only at start/);
  expect(text).toMatch(/among them the claim wiki-data \(20Gi, reclaim policy Delete\)/);
  expect(git(cwd, 'status', '--porcelain')).toBe('');

  await deploy();
  expect(await revisions()).toEqual([2, 1, 1, 1]);
  for (const { kind, name, result } of objects.filter(({ outcome }) => outcome === 'change')) {
    const { spec, data } = JSON.parse(await plane.must(['get', '-n', 'shop', kind, name, '-o', 'json']));
    expect({ spec, data }).toEqual({ spec: result.spec, data: result.data });
  }
  expect((await get('/apis/apps/v1/namespaces/shop/deployments/docs')).metadata.generation).toBe(
    docs.metadata.generation,
  );
  await eventually(async () => (await get('/apis/apps/v1/namespaces/wiki/deployments/wiki')).code).toBe(404);
  await eventually(() => existsSync(data)).toBe(false);
});

test('a rollout is predicted exactly when the real controller makes a new revision', async () => {
  const namespace = await plane.namespace();
  const edits: Record<string, (spec: any) => unknown> = {
    image: (spec) => (spec.template.spec.containers[0].image = 'web:2'),
    annotation: (spec) => (spec.template.metadata.annotations = { checksum: '1' }),
    default: (spec) => (spec.template.spec.dnsPolicy = 'ClusterFirst'),
    empty: (spec) => (spec.template.spec.containers[0].env = []),
    spelling: (spec) => (spec.template.spec.containers[0].resources.requests.cpu = '0.1'),
    outside: (spec) => (spec.minReadySeconds = 5),
    scale: (spec) => spec.replicas && spec.replicas++,
  };
  const paused = (spec: any) => [(spec.paused = true), edits.image!(spec)];
  const cases = ['Deployment', 'StatefulSet', 'DaemonSet'].flatMap((kind) =>
    Object.entries({ ...edits, ...(kind === 'Deployment' && { paused }) }).map(([what, edit]) => {
      const name = `${kind.toLowerCase()}-${what}`;
      const [before, after] = [workload(kind, name), workload(kind, name)];
      edit(after.spec);
      return { name, plural: `${kind.toLowerCase()}s`, before, after };
    }),
  );
  const list = (items: object[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const apply = (items: object[]) => plane.must(['apply', '--server-side', '-n', namespace, '-f', '-'], list(items));
  await apply(cases.map(({ before }) => before));
  for (const { plural, name } of cases) await settled(namespace, plural, name);
  // With no nodes a DaemonSet has no pod to restart, so it is told that it has two.
  const cwd = folderWith({ 'all.json': list(cases.map(({ after }) => after)) });
  const snapshot = (await asReader(cwd, `snapshot -n ${namespace} all.json`)).stdout;
  writeFileSync(join(cwd, 'snapshot'), snapshot.replace(/("desiredNumberScheduled": ?)0/g, '$12'));
  const objects = await objectsOf(cwd, `check -n ${namespace} all.json --snapshot snapshot`);
  const predicted = objects
    .filter(({ effects = [] }) => effects.some(({ type }) => type === 'rollout'))
    .map(({ name }) => name);

  await apply(cases.map(({ after }) => after));
  const rolled: string[] = [];
  for (const { plural, name } of cases) if ((await settled(namespace, plural, name)) > 1) rolled.push(name);
  expect(predicted).toEqual(rolled);
  expect(rolled).toHaveLength(6);
});

test("a chart's random value is no change, and a base that does not render names the way out", async () => {
  const namespace = await plane.namespace();
  const map = (name: string, value: string) =>
    `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  a: ${value}\n`;
  const cwd = branched(
    folderWith({
      'chart/Chart.yaml': 'apiVersion: v2\nname: chart\nversion: 1.0.0\n',
      'chart/values.yaml': 'a: one\n',
      'chart/templates/random.yaml': map('random', '{{ randAlpha 8 | quote }}'),
      'chart/templates/plain.yaml': map('plain', '{{ .Values.a }}'),
    }),
  );
  await run(helm(3), ['install', 'web', 'chart', '-n', namespace], { cwd, env: plane.env });
  const check = `check --chart chart --release web -n ${namespace} --base main`;
  change(cwd, { 'chart/values.yaml': 'a: two\n' });
  expect(names(await objectsOf(cwd, check))).toEqual(['change ConfigMap plain']);

  commit(cwd, { 'chart/templates/plain.yaml': '{{ if }}' });
  change(cwd, { 'chart/templates/plain.yaml': map('plain', 'three') });
  const { status, stdout } = await asReader(cwd, check.replace('main', 'HEAD'));
  expect(stdout.replace(/\s+/g, ' ')).toMatch(/does not render .*Choose a --base that renders/);
  expect(status).toBe(2);
});

test('only the units that a change can reach are rendered', async () => {
  const namespace = await plane.namespace();
  const apps = ['a', 'b', 'c'];
  const cwd = branched(
    folderWith({
      '.applylens.yaml': `rules:\n${apps.map((app) => `  - { files: ${app}, flags: -k ${app} -n ${namespace} }\n`).join('')}`,
      ...Object.fromEntries(
        apps.map((app) => [`${app}/kustomization.yaml`, 'namePrefix: x-\nresources: [app.json]\n']),
      ),
      ...Object.fromEntries(apps.map((app) => [`${app}/app.json`, JSON.stringify(workload('Deployment', app))])),
    }),
  );
  change(cwd, { 'b/app.json': JSON.stringify(workload('Deployment', 'b', { replicas: 9 })) });
  const spy = folderWith({});
  const script = `#!/bin/sh\necho "$@" >> ${spy}/calls\nexec ${kustomize()} "$@"\n`;
  writeFileSync(join(spy, 'kustomize'), script, { mode: 0o755 });
  const { stdout } = await asReader(cwd, 'check --base main -o json', join(spy, 'kustomize'));
  expect(names(parseReport(stdout).objects)).toEqual(['create Deployment x-b']);
  const built = readFileSync(join(spy, 'calls'), 'utf8').match(/(?<=\/)[abc]$/gm);
  expect([...new Set(built)]).toEqual(['b']);
});

test.each([
  ['-l set=mine', ['b']],
  ['--all --prune-allowlist=core/v1/ConfigMap', ['b', 'other']],
  ['--server-side --applyset=configmaps/parent', ['b']],
])('kubectl apply --prune %s deletes what was predicted', async (flags, expected) => {
  const namespace = await plane.namespace();
  const map = (name: string, set: string) =>
    JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, labels: { set } } });
  const cwd = folderWith({ 'k8s/a.json': map('a', 'mine'), 'k8s/b.json': map('b', 'mine') });
  const words = `-n ${namespace} -f k8s --prune ${flags}`;
  const apply = () =>
    run(kubernetes().kubectl, ['apply', ...words.split(' ')], { cwd, env: { ...plane.env, KUBECTL_APPLYSET: 'true' } });
  expect((await apply()).status).toBe(0);
  await plane.must(['apply', '-n', namespace, '-f', '-'], map('other', 'theirs'));
  await plane.must(['create', '-n', namespace, '-f', '-'], map('created', 'mine'));
  change(cwd, { 'k8s/b.json': null });
  const predicted = names(await objectsOf(cwd, `check ${words}`));
  expect(predicted).toEqual([...expected.map((name) => `delete ConfigMap ${name}`), 'unchanged ConfigMap a']);
  const pruned = [...(await apply()).stdout.matchAll(/configmap\/(\w+) pruned/g)].map(([, name]) => name);
  expect(pruned.sort()).toEqual(expected);
});
