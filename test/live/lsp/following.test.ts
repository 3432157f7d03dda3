import { expect, test } from 'vitest';
import { eventually, openWatches, plane, usePlane, VS_CODE, Workbench } from './workbench';

usePlane();

test('a scale changes diagnostics, hovers, lenses and the preview with no edit', async () => {
  const bench = await Workbench.applied();
  const { client, document } = await bench.open();
  await document.shows();
  await bench.scale(7);
  await document.shows('ssa-conflict');
  expect(await document.hover('replicas')).toContain('live `7`');
  expect((await client.request('applylens/preview', { uri: document.uri })).live).toContain('replicas: 7');
  await client.until(() => client.all('workspace/codeLens/refresh').length > 0);
  await client.until(() => client.all('applylens/state').at(-1)?.objects[0].outcome === 'rejected');
});

test('an object that is created or deleted is noticed', async () => {
  const bench = await Workbench.create();
  const { client, document } = await bench.open();
  const outcome = (wanted: string) =>
    client.until(() => client.all('applylens/state').at(-1)?.objects[0].outcome === wanted);
  await outcome('create');
  await bench.apply(document.text);
  await outcome('unchanged');
  await plane.must(['delete', '-f', '-'], document.text);
  await outcome('create');
  expect(await document.diagnostics()).toEqual([]);
});

test('closing a file clears its diagnostics and ends its watch', async () => {
  await eventually(openWatches).toBe(0);
  const { client, document } = await (await Workbench.contested()).open();
  await document.shows('ssa-conflict');
  await eventually(openWatches).toBe(1);
  document.close();
  expect((await client.until(() => client.published.get(document.uri))).diagnostics).toEqual([]);
  await eventually(openWatches).toBe(0);
});

test('a field that keeps changing hands is a fight', async () => {
  const bench = await Workbench.applied();
  const { client, document } = await bench.open();
  await document.shows();
  await bench.scale(4, 'once');
  await document.shows('ssa-conflict');
  await bench.apply(document.text, ['--server-side', '--field-manager=ci', '--force-conflicts']);
  await document.shows();
  for (const replicas of [5, 6]) {
    await bench.scale(replicas, 'night-scaler');
    await document.shows('ssa-conflict');
    await bench.apply(document.text, ['--server-side', '--field-manager=ci', '--force-conflicts']);
    await document.shows();
  }
  const [view] = await client.request('applylens/ownership', { uri: document.uri });
  expect(view.changes).toHaveLength(6);
  expect(view.changes[2]).toEqual({
    time: expect.any(String),
    path: '.spec.replicas',
    from: ['ci'],
    to: ['night-scaler/scale'],
  });
  expect(view.fights).toMatchObject([{ path: '.spec.replicas', changes: 5 }]);
  expect(view.fights[0].managers.toSorted()).toEqual(['ci', 'night-scaler/scale']);
  expect(view.text).toMatch(/^# Fight: \.spec\.replicas/m);
  expect(await document.hover('replicas')).toContain('night-scaler');
});

test('where watching is forbidden, a save and the focus read again', async () => {
  const bench = await Workbench.applied();
  await plane.must(['-n', bench.namespace, 'create', 'role', 'get', '--verb=get', '--resource=deployments']);
  await plane.must(['-n', bench.namespace, 'create', 'rolebinding', 'get', '--role=get', '--user=limited']);
  const { client, document } = await bench.open(undefined, { ...VS_CODE, settings: { context: 'limited' } });
  await document.shows();
  await eventually(async () => (await document.codeLenses())[0]?.command?.title).toMatch(/no change \(as of \d/);
  expect(await document.hover('replicas')).toMatch(/As of .*, \d+ s ago/);
  await bench.scale(5);
  document.save();
  await document.shows('ssa-conflict');
  await bench.scale(3);
  await bench.apply(document.text);
  client.notify('applylens/focus', { uri: document.uri });
  await document.shows();
});

test('a change of the kubeconfig is followed', async () => {
  const bench = await Workbench.contested();
  const use = (context: string) => bench.kubeconfig((config) => (config['current-context'] = context));
  const { document } = await bench.open(undefined, { env: { KUBECONFIG: use('nobody') } });
  await document.shows('not-checked');
  use('reader');
  await document.shows('ssa-conflict');
});

test('a change of .applylens.yaml is followed', async () => {
  const bench = await Workbench.contested();
  const { client, document } = await bench.open();
  await document.shows('ssa-conflict');
  const rule = (flags: string) => bench.write('.applylens.yaml', `rules:\n  - files: "*.yaml"\n    flags: ${flags}\n`);
  client.fileChanged(rule('--server-side --field-manager=ci --force-conflicts'));
  await document.shows('forced-takeover');
  client.fileChanged(rule('--applier kubectl'));
  await document.shows('silent-overwrite');
  expect(JSON.stringify(client.all('client/registerCapability'))).toContain('**/*');
});

test('an open .applylens.yaml shows its own mistakes', async () => {
  const bench = await Workbench.create();
  const rules = (await bench.editor()).open(
    bench.write('.applylens.yaml', 'rules:\n  - files: "*"\n    flags: --nope\n'),
  );
  expect(await rules.diagnostics()).toMatchObject([{ severity: 1, range: { start: { line: 2 } } }]);
  rules.replace('--nope', '--server-side');
  await rules.shows();
});

test('nothing is checked before the settings are known, and a late answer about them is dropped', async () => {
  const pending: ((sections: object[]) => void)[] = [];
  const answers = { 'workspace/configuration': () => new Promise((resolve) => pending.push(resolve)) };
  const { client, document } = await (await Workbench.contested()).open(undefined, { ...VS_CODE, answers });
  client.configure({});
  await client.until(() => pending.length === 2);
  pending[1]!([{ flags: '--applier kubectl' }]);
  await document.shows('silent-overwrite');
  pending[0]!([{ context: 'nobody' }]);
  await client.request('applylens/blame', { uri: document.uri });
  expect(await document.hover('replicas')).toContain('`kubectl apply` on `reader`');
  expect(JSON.stringify(client.all('textDocument/publishDiagnostics'))).not.toMatch(/ssa-conflict|not-checked/);
});

test('a change of the settings is followed', async () => {
  const { client, document } = await (await Workbench.contested()).open();
  await document.shows('ssa-conflict');
  client.configure({ context: 'nobody' });
  await document.shows('not-checked');
  client.configure({ enable: false });
  await client.until(() => client.published.get(document.uri)?.diagnostics.length === 0);
  expect([await document.hover('replicas'), await document.codeLenses()]).toEqual([undefined, []]);
  client.configure({ flags: '--applier kubectl', codeLens: false });
  await document.shows('silent-overwrite');
  expect(await document.codeLenses()).toEqual([]);
});

test('a CRD that is installed or changed is followed', async () => {
  const bench = await Workbench.create();
  const crd = (type: string) =>
    JSON.stringify({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'widgets.example.com' },
      spec: {
        group: 'example.com',
        scope: 'Cluster',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: [
          {
            name: 'v1',
            served: true,
            storage: true,
            schema: { openAPIV3Schema: { type: 'object', properties: { size: { type } } } },
          },
        ],
      },
    });
  const { document } = await bench.open('apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: w\nsize: big\n');
  await document.shows('not-checked');
  await bench.apply(crd('integer'));
  await document.shows('apply-rejected');
  await bench.apply(crd('string'));
  await document.shows();
});

test('a server that falls silent is found out by a preview, and a file that is reopened then knows it', async () => {
  const { client, document } = await (await Workbench.applied()).open();
  let reopened;
  await document.shows();
  plane.signalApiServer('SIGSTOP');
  try {
    await client.request('applylens/preview', { uri: document.uri });
    expect((await document.shows('not-checked'))[0]?.message).toMatch(/read \d+ s ago/);
    const { predicted } = await client.request('applylens/preview', { uri: document.uri, following: true });
    expect(predicted).toMatch(/^# Not checked/m);

    document.close();
    await client.until(() => client.published.get(document.uri)?.diagnostics.length === 0);
    reopened = client.open(document.uri, document.text);
    expect((await reopened.diagnostics()).map(({ code }) => code)).toContain('not-checked');
  } finally {
    plane.signalApiServer('SIGCONT');
  }
  reopened.save();
  await reopened.shows();
});

test("an outage is told with the data's age, for every object, and ends unaided", async () => {
  const bench = await Workbench.contested();
  await bench.apply(bench.configMap('a: b'));
  const { client, document } = await bench.open(`${bench.deployment()}---\n${bench.configMap('a: b')}`);
  await document.shows('ssa-conflict');
  await plane.stopApiServer();
  try {
    const diagnostics = await document.shows('not-checked', 'ssa-conflict');
    expect(diagnostics.find(({ code }) => code === 'not-checked')?.message).toMatch(/\b(ago|old|since|as of)\b/);
    await client.until(() => client.all('applylens/state').at(-1)?.notChecked?.reason === 'unreachable');
    const views = await client.request('applylens/ownership', { uri: document.uri, all: true });
    expect(views.map(({ text }) => /^# Not checked/m.test(text))).toEqual([true, true]);
    document.replace('replicas: 3', 'replicas: 5');
    await document.shows('not-checked');
    expect((await document.codeLenses())[0]?.command?.title).not.toBe('Apply · no change');
  } finally {
    await plane.startApiServer();
  }
  await document.shows();
  await bench.scale(9);
  await document.shows('ssa-conflict');
});
