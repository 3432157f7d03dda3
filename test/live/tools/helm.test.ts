import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { helm } from '../../../scripts/programs';
import { ControlPlane } from '../../support/control-plane';
import { FaultProxy } from '../../support/fault-proxy';
import { applylens, run } from '../../support/run';
import { configMap, defineKind, deployment, Scene, told } from './scene';

let plane: ControlPlane;
let scene: Scene;

beforeAll(async () => {
  plane = await ControlPlane.start();
  await Promise.all([
    defineKind(plane, 'example.com/v1', 'Gadget'),
    defineKind(plane, 'gone.example.com/v1', 'Relic'),
    defineKind(plane, 'route.openshift.io/v1', 'Route'),
  ]);
  const rbac = '/apis/rbac.authorization.k8s.io/v1';
  const metadata = { name: 'all-but-secrets' };
  const resources = ['configmaps', 'deployments', 'gadgets', 'horizontalpodautoscalers'];
  const rules = [{ apiGroups: ['*'], resources, verbs: ['get', 'list'] }];
  await plane.request('POST', `${rbac}/clusterroles`, { metadata, rules });
  const binding = { roleRef: { kind: 'ClusterRole', ...metadata }, subjects: [{ kind: 'User', name: 'limited' }] };
  await plane.request('POST', `${rbac}/clusterrolebindings`, { metadata, ...binding });
});
beforeEach(async () => {
  scene = await Scene.open(plane);
});
afterAll(() => plane?.stop());

const outcomes = (reports: { name: string; outcome: string }[]) =>
  reports.map(({ name, outcome }) => `${name} ${outcome}`);
const record = (version: number) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: `sh.helm.release.v1.shop.v${version}` },
});

test.each([3, 4] as const)('Helm %i deletes what the chart dropped, unless it is kept or a hook', async (major) => {
  scene.major = major;
  const annotated = (name: string, key: string, value: string) =>
    configMap(name, {}, { annotations: { [key]: value } });
  const [stays, dropped, saved] = ['stays', 'dropped', 'saved'].map((name) => configMap(name, { a: '1' }));
  const [kept, unkept] = ['kept', 'unkept'].map((name) => annotated(name, 'helm.sh/resource-policy', 'keep'));
  const [oldHook, newHook] = ['old-hook', 'new-hook'].map((name) => annotated(name, 'helm.sh/hook', 'pre-install'));
  scene.writeChart(stays, dropped, saved, kept, unkept, oldHook);
  await scene.mustUpgrade();
  await scene.patch(unkept, 'someone', { metadata: { annotations: { 'helm.sh/resource-policy': null } } });
  scene.writeChart(stays, newHook);

  const reports = await scene.checkChart();
  expect(outcomes(reports).sort()).toEqual([
    'dropped delete',
    'kept unchanged',
    'saved delete',
    'stays unchanged',
    'unkept delete',
  ]);
  expect(told(reports.find(({ name }) => name === 'kept')!)).toEqual(['object-orphaned']);
  const [finding] = reports.find(({ name }) => name === 'saved')!.findings;
  expect(finding).toMatchObject({ code: 'object-deleted', severity: 'warning' });
  await scene.carryOut((await finding!.fixes())[0]!);
  await scene.mustUpgrade();
  const left = await Promise.all([dropped, unkept, saved, kept, oldHook].map((object) => scene.live(object)));
  expect(left.map(Boolean)).toEqual([false, false, true, true, true]);
});

test("Helm's output that is piped in is the upgrade of its release", async () => {
  scene.writeChart(configMap('stays', { a: '1' }), configMap('goes', {}));
  await scene.mustUpgrade();
  scene.writeChart(configMap('stays', { a: '2' }));
  const where = `--namespace=${scene.namespace}`;
  const { stdout: stdin } = await run(helm(4), ['template', 'shop', scene.chart, where], { env: scene.env });
  const check = async (...more: string[]) => {
    const words = ['check', '-f', '-', '-o', 'json', '--context=reader', where, ...more];
    const { status, stdout } = await applylens(words, { env: scene.env, cwd: scene.dir, stdin });
    return [status, ...outcomes(JSON.parse(stdout).objects)];
  };
  expect(await Promise.all([check(), check('--release=shop')])).toEqual([
    [2, 'stays change', 'goes unknown'],
    [1, 'stays change', 'goes delete'],
  ]);
  await scene.mustUpgrade();
  expect(await scene.live(configMap('goes', {}))).toBeUndefined();
});

test.each([
  [3, 'adds', `cat; echo ---; echo '${JSON.stringify(configMap('other', {}))}'`],
  [3, 'renames', 'sed "s/name: web/name: other/"'],
  [4, 'adds', `cat; echo ---; echo '${JSON.stringify(configMap('other', {}))}'`],
  [4, 'renames', 'sed "s/name: web/name: other/"'],
] as const)('under Helm %i, what a post-renderer %s is not said to be deleted', async (major, _, command) => {
  scene.major = major;
  scene.writeChart(configMap('web', {}));
  const script = scene.write('plugins/post/run', `#!/bin/sh\n${command}\n`);
  chmodSync(script, 0o755);
  const plugin = { apiVersion: 'v1', type: 'postrenderer/v1', name: 'post', version: '1.0.0', runtime: 'subprocess' };
  scene.write('plugins/post/plugin.yaml', { ...plugin, runtimeConfig: { platformCommand: [{ command: script }] } });
  const words = [
    'install',
    'shop',
    scene.chart,
    '-n',
    scene.namespace,
    '--post-renderer',
    major === 3 ? script : 'post',
  ];
  const env = { ...scene.env, ...(major === 4 && { HELM_PLUGINS: join(scene.dir, 'plugins') }) };
  expect(await run(helm(major), words, { env })).toMatchObject({ status: 0 });
  expect(outcomes(await scene.checkChart())).toEqual(expect.arrayContaining(['chart unknown', 'other unknown']));
});

test('an object that the chart itself renames is deleted', async () => {
  const job = configMap('run-{{ .Release.Revision }}', {});
  scene.writeChart(configMap('old', {}), job);
  await scene.mustUpgrade();
  await scene.mustUpgrade();
  scene.writeChart(configMap('new', {}), job);
  expect(outcomes(await scene.checkChart())).toEqual(expect.arrayContaining(['new create', 'old delete']));
});

test("Helm 3 leaves a manual change in one of OpenShift's kinds, though its API takes strategic patches", async () => {
  // A CRD stands in for OpenShift's own server. The proxy makes its OpenAPI say what that server's says.
  const proxy = await FaultProxy.start(plane);
  onTestFinished(() => proxy.stop());
  const path = '/openapi/v3/apis/route.openshift.io/v1';
  const { json } = await plane.request('GET', path);
  const properties = { host: { type: 'string' }, port: { type: 'integer' } };
  json.components.schemas['io.openshift.route.v1.Route'].properties.spec = { type: 'object', properties };
  const document = JSON.stringify(json).replaceAll('/json-patch+json', '/strategic-merge-patch+json');
  proxy.inject(new RegExp(path), ({ response }) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end(document),
  );
  const route = (port: number) => ({
    apiVersion: 'route.openshift.io/v1',
    kind: 'Route',
    metadata: { name: 'web' },
    spec: { host: 'ours', port },
  });
  scene.major = 3;
  scene.writeChart(route(80));
  await scene.mustUpgrade();
  await scene.patch(route(80), 'someone', { spec: { host: 'theirs' } });
  scene.writeChart(route(81));
  const [report] = await scene.checkChart({ kubeconfig: proxy.kubeconfig, context: undefined });
  const upgraded = await scene.expectTrue(report!, () =>
    scene.mustUpgrade([`--kubeconfig=${proxy.kubeconfigFor('admin')}`]),
  );
  expect(upgraded.spec).toEqual({ host: 'theirs', port: 81 });
});

test('a record in a ConfigMap counts too, but not for a chart that is piped to kubectl', async () => {
  scene.driver = 'configmap';
  scene.writeChart(configMap('a', {}), configMap('b', {}));
  await scene.mustUpgrade();
  scene.writeChart(configMap('a', {}));
  expect(outcomes(await scene.checkChart())).toEqual(['a unchanged', 'b delete']);
  expect((await scene.checkChart({ applier: 'kubectl' })).map(({ name }) => name)).toEqual(['a']);
});

test('a release whose record is lost, or is kept in SQL, does not pass for a known one', async () => {
  scene.writeChart(configMap('a', { a: '1' }));
  await scene.mustUpgrade();
  expect((await scene.checkChart())[0]!.notes).toEqual([]);
  await scene.kubectl('delete', record(1));

  const words = [
    'check',
    '--chart',
    scene.chart,
    '--release=shop',
    `--namespace=${scene.namespace}`,
    '--context=reader',
  ];
  const inSql = await applylens(words, { env: { ...scene.env, HELM_DRIVER: 'sql' }, cwd: scene.dir });
  expect(inSql).toMatchObject({ status: 2, stdout: expect.stringContaining('HELM_DRIVER=sql') });

  const [lost] = await scene.checkChart();
  expect(lost!.notes).toEqual([expect.stringContaining('no record was found')]);
  await scene.expectTrue(lost!, () => scene.mustUpgrade());
});

test('the remedy for an adoption error lets the upgrade through', async () => {
  await scene.kubectl('create', configMap('settings', { a: '1', theirs: '1' }));
  scene.writeChart(configMap('settings', { a: '1', ours: '1' }));
  const [refused] = await scene.checkChart();
  expect(told(refused!)).toEqual(['apply-rejected']);
  expect((await scene.upgrade()).stderr).toContain('cannot be imported');

  await scene.carryOut((await refused!.findings[0]!.fixes())[0]!);
  await scene.expectTrue((await scene.checkChart())[0]!, () => scene.mustUpgrade());
});

test('the remedy says so if another release can still delete the object', async () => {
  const marks = { 'meta.helm.sh/release-name': 'old', 'meta.helm.sh/release-namespace': 'legacy' };
  await scene.kubectl('create', configMap('settings', {}, { annotations: marks }));
  scene.writeChart(configMap('settings', { a: '1' }));
  const [refused] = await scene.checkChart();
  const [fix] = await refused!.findings[0]!.fixes();
  expect(fix!.title).toMatch(/uninstalling the release legacy\/old, .* will still delete it/);
});

test('what breaks if a Helm 3 release moves to server-side apply', async () => {
  scene.major = 3;
  scene.writeChart(deployment({ replicas: 2 }));
  await scene.mustUpgrade();
  await scene.scale(5);
  expect((await scene.checkChart({ serverSide: true }))[0]!.findings).toMatchObject([{ reason: 'bad-flags' }]);

  scene.major = 4;
  expect(told((await scene.checkChart())[0]!)).toEqual(['silent-overwrite .spec.replicas']);
  const [switched] = await scene.checkChart({ serverSide: true });
  expect(told(switched!)).toEqual(['ssa-conflict .spec.replicas']);
  const forcing = (await switched!.findings[0]!.fixes()).find(({ command }) => command?.includes('--force-conflicts'));
  const [forced] = await scene.checkChart({ serverSide: true, forceConflicts: true });
  await scene.expectTrue(forced!, () => scene.carryOut(forcing!));
});

test('a record that Helm cannot start from', async () => {
  const relic = { apiVersion: 'gone.example.com/v1', kind: 'Relic', metadata: { name: 'old' } };
  scene.writeChart(configMap('a', {}), relic);
  await scene.mustUpgrade();
  scene.writeChart(configMap('a', {}));

  await scene.patch(record(1), 'test', { metadata: { labels: { status: 'pending-upgrade' } } });
  const pending = await scene.checkChart();
  expect(outcomes(pending)).toEqual(['a rejected']);
  expect(pending[0]!.findings[0]!.message).toContain('pending-upgrade');
  await scene.patch(record(1), 'test', { metadata: { labels: { status: 'deployed' } } });

  await plane.must(['delete', 'crd', 'relics.gone.example.com']);
  await expect.poll(async () => (await plane.request('GET', '/apis')).text, { timeout: 60_000 }).not.toContain('gone.');
  expect(outcomes(await scene.checkChart())).toContain('old rejected');
  expect((await scene.upgrade()).stderr).toContain('current release manifest');

  await scene.patch(record(1), 'test', { data: { release: 'AAAA' } });
  expect((await scene.checkChart())[0]!.findings[0]!.message).toContain('cannot be decoded');
});

test('the release is inferred only if there is exactly one', async () => {
  const inferring = { release: undefined, namespace: undefined };
  scene.writeChart(configMap('{{ .Release.Name }}', {}));
  expect((await scene.checkChart(inferring))[0]!.findings[0]!.message).toContain('has no releases');
  await scene.mustUpgrade([], 'first');
  expect(await scene.checkChart(inferring)).toMatchObject([
    { name: 'first', namespace: scene.namespace, outcome: 'unchanged' },
  ]);
  await scene.mustUpgrade([], 'second');
  expect((await scene.checkChart(inferring))[0]!.findings[0]!.message).toContain('has 2 releases');
});

describe('without the right to read Secrets', () => {
  const gadget = { apiVersion: 'example.com/v1', kind: 'Gadget', metadata: { name: 'gadget' }, spec: { size: 1 } };
  const checkLimited = async () =>
    Object.fromEntries((await scene.checkChart({ context: 'limited' })).map((report) => [report.kind, report]));

  test('client-side, overwrites are exact and deletions probable', async () => {
    scene.major = 3;
    scene.writeChart(deployment({ replicas: 2, minReadySeconds: 5 }), gadget);
    await scene.mustUpgrade();
    await scene.scale(5);
    await scene.apply(configMap('foreign', {}), 'someone');
    scene.writeChart(deployment({ replicas: 2 }), gadget, configMap('foreign', {}));

    const { Deployment, Gadget, ConfigMap, Chart } = await checkLimited();
    expect(told(Deployment!)).toEqual([
      'silent-overwrite .spec.replicas',
      'field-deleted .spec.minReadySeconds',
      'not-checked',
    ]);
    expect(Deployment!.findings[1]!.message).toContain('will probably delete');
    expect([Deployment!.outcome, Gadget!.outcome, ConfigMap!.outcome]).toEqual(['unknown', 'unknown', 'rejected']);
    expect(told(Gadget!)).toEqual(['not-checked']);
    expect(Chart!.findings).toMatchObject([{ code: 'not-checked', reason: 'forbidden' }]);
  });

  test('server-side, every field is still predicted', async () => {
    scene.writeChart(deployment({ replicas: 2, minReadySeconds: 5 }));
    await scene.mustUpgrade();
    scene.writeChart(deployment({ replicas: 3 }));
    await scene.expectTrue((await checkLimited()).Deployment!, () => scene.mustUpgrade());
  });
});

test("nothing of a release's record reaches an output or a snapshot", async () => {
  const MARKER = 'marker-7f3a9c';
  const secret = (name: string, value: string) =>
    `apiVersion: v1\nkind: Secret\nmetadata: {name: ${name}}\nstringData: {password: ${value}}\n`;
  scene.writeChart(deployment({ replicas: 2 }), secret('changed', '{{ .Values.password }}'), secret('dropped', MARKER));
  await scene.mustUpgrade([`--set=password=${MARKER}`]);
  await scene.scale(5);
  scene.writeChart(deployment({ replicas: 2 }), secret('changed', '{{ .Values.password }}-2'));

  const command = async (...words: string[]) => {
    const input = ['--chart', scene.chart, '--release=shop', `--namespace=${scene.namespace}`];
    const { stdout, stderr } = await applylens([...words, ...input, '--context=reader'], {
      env: scene.env,
      cwd: scene.dir,
    });
    return stdout + stderr;
  };
  const [text, json, blame, snapshot] = await Promise.all([
    command('preview'),
    command('preview', '-o', 'json'),
    command('blame'),
    command('snapshot'),
  ]);
  expect(outcomes(JSON.parse(json).objects).sort()).toEqual(['changed change', 'dropped delete', 'web rejected']);

  const file = scene.write('snapshot.json', snapshot.slice(0, snapshot.lastIndexOf('\n}') + 2));
  const replayed = await scene.checkChart({ snapshot: file, context: undefined });
  expect(outcomes(replayed).sort()).toEqual(['changed unknown', 'chart unknown', 'web rejected']);

  scene.writeChart('{{ fail .Values.password }}');
  const failure = await command('check');
  expect(failure).toContain('cannot render');
  const all = [text, json, blame, snapshot, failure].join('\n');
  for (const form of [MARKER, btoa(MARKER).slice(0, 16), 'H4sI', btoa('H4sIAA')]) expect(all).not.toContain(form);
});
