import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import type { DryRunRequest, Reader } from '../../../server/src/cluster/cluster';
import { Recorder } from '../../../server/src/cluster/recorder';
import { status } from '../../support/fault-proxy';
import { run } from '../../support/run';
import {
  allow,
  apply,
  CONFIG_MAPS,
  connect,
  defineKind,
  eventually,
  failureOf,
  inParallel,
  names,
  newClusters,
  plane,
  proxy,
  setMap,
  useControlPlane,
  valueOf,
} from './setting';

useControlPlane();

describe('kinds', () => {
  test('a kind takes one round trip, and holds only the schemas that it reaches', async () => {
    const { reader } = await connect();
    const held: (() => void)[] = [];
    proxy.inject(/^/, ({ forward }) => held.push(() => forward()) === 4 && held.forEach((release) => release()));
    const kind = await reader.kind('apps/v1', 'Deployment');
    expect(proxy.requests.map(({ url }) => url).sort()).toEqual([
      '/api',
      '/apis',
      '/openapi/v3/apis/apps/v1',
      '/version',
    ]);
    expect(proxy.requests[0]?.headers['user-agent']).toMatch(/^applylens\/\d+\.\d+\.\d+/);
    expect(kind).toMatchObject({ root: 'io.k8s.api.apps.v1.Deployment', builtIn: true, server: { major: 1 } });
    expect(kind.resource).toMatchObject({ plural: 'deployments', namespaced: true, subresources: ['scale', 'status'] });
    expect(kind.components).toHaveProperty(['io.k8s.api.core.v1.Container']);
    expect(kind.components).not.toHaveProperty(['io.k8s.api.apps.v1.StatefulSet']);
    expect(JSON.stringify(kind)).not.toContain('"description"');
    expect(await reader.kind('apps/v1', 'Deployment')).toBe(kind);
    await reader.kind('apps/v1', 'StatefulSet');
    await failureOf(reader.kind('apps/v', 'Deployment'));
    expect(proxy.count()).toBe(4);
  });

  test('a new CRD gets its schema although OpenAPI lags, and keeps a property named description', async () => {
    await defineKind('Widget', { description: { type: 'string', description: 'prose' } }, ['v1', 'v2']);
    await eventually(async () => expect(await (await connect()).reader.resource('widgets')).toBeDefined());
    proxy.inject(/^\/openapi/, status(404), 1);
    const kind: any = await (
      await connect(undefined, { limits: { schemaLag: 6000 } })
    ).reader.kind('example.com/v1', 'Widget');
    expect(kind.builtIn).toBe(false);
    expect(kind.components[kind.root].properties.spec.properties).toEqual({ description: { type: 'string' } });
    expect(kind.resource.servedAt.toSorted()).toEqual(['example.com/v1', 'example.com/v2']);
  });

  test('an unknown kind names the version that is served', async () => {
    const failure = await failureOf((await connect()).reader.kind('extensions/v1beta1', 'Deployment'));
    expect(failure).toMatchObject({ reason: 'unknown-kind', message: expect.stringContaining('Use apps/v1') });
  });

  test.each(['aggregated', 'old'])('%s discovery finds resources by the names that kubectl accepts', async (form) => {
    if (form === 'old') {
      proxy.inject(/^\/apis?$/, ({ request, forward }) => {
        request.rawHeaders[request.rawHeaders.indexOf('accept') + 1] = 'application/json';
        forward();
      });
    }
    const { reader } = await connect();
    for (const name of ['deploy', 'Deployment', 'deployments.apps', 'Deployment.v1.apps']) {
      expect(await reader.resource(name)).toMatchObject({ apiVersion: 'apps/v1', subresources: ['scale', 'status'] });
    }
    const servedAt = ['autoscaling/v2', 'autoscaling/v1'];
    expect(await reader.resource('hpa')).toMatchObject({ apiVersion: 'autoscaling/v2', servedAt });
    expect(await reader.resource('hpa.v1.autoscaling')).toMatchObject({ apiVersion: 'autoscaling/v1', servedAt });
    expect(await reader.resource('events')).toMatchObject({ apiVersion: 'v1', servedAt: ['v1'] });
    expect(await reader.resource('deployments.batch')).toBeUndefined();
    expect(await reader.apiVersions()).toEqual(expect.arrayContaining(['v1', 'apps/v1', 'apps/v1/Deployment']));
    expect(proxy.count(/^\/apis\/apps\/v1$/)).toBe(form === 'old' ? 1 : 0);
  });
});

describe('gets and lists', () => {
  const all = names(300);
  const small = { limits: { pageItems: 100 } };
  const valuesOf = (reader: Reader, wanted: string[], namespace = 'many') =>
    Promise.all(wanted.map((name) => valueOf(reader, namespace, name)));

  beforeAll(async () => {
    await plane.namespace('many');
    await inParallel(all, (name) => setMap('many', name, name, { last: name.slice(-1) }));
  });

  test('one object is one get, once, on a connection that is kept', async () => {
    const { reader } = await connect();
    const first = reader.get(CONFIG_MAPS, 'many', 'map-0007');
    expect(await first).toMatchObject({ kind: 'ConfigMap', metadata: { managedFields: [{ manager: 'test' }] } });
    expect(reader.get(CONFIG_MAPS, 'many', 'map-0007')).toBe(first);
    expect(await valueOf(reader, 'many', 'absent')).toBeUndefined();
    expect([proxy.count(), proxy.count(/limit/), proxy.connections]).toEqual([2, 0, 1]);
  });

  test('a new run reads again', async () => {
    const [cluster, namespace] = [await connect(), await plane.namespace()];
    expect(await valueOf(cluster.reader, namespace, 'late')).toBeUndefined();
    await setMap(namespace, 'late', 'here');
    cluster.forget();
    expect(await valueOf(cluster.reader, namespace, 'late')).toBe('here');
  });

  test('many objects are a paged list, and equal what a get gives', async () => {
    const { reader } = await connect(undefined, small);
    expect(await valuesOf(reader, [...all, 'absent'])).toEqual([...all, undefined]);
    expect(proxy.count()).toBe(3);
    const got = await (await connect()).reader.get(CONFIG_MAPS, 'many', 'map-0007');
    expect(JSON.stringify(await reader.get(CONFIG_MAPS, 'many', 'map-0007'))).toBe(JSON.stringify(got));
  });

  test('a few among many stop listing after one small page', async () => {
    expect(await valuesOf((await connect()).reader, all.slice(-5))).toEqual(all.slice(-5));
    expect([proxy.count(/limit=50$/), proxy.count()]).toEqual([1, 6]);
  });

  test('one object in each of many namespaces is one list', async () => {
    const namespaces = await Promise.all(names(12, 'each').map((name) => plane.namespace(name)));
    await inParallel(namespaces, (namespace) => setMap(namespace, 'one', namespace));
    const { reader } = await connect();
    expect(await Promise.all(namespaces.map((namespace) => valueOf(reader, namespace, 'one')))).toEqual(namespaces);
    expect(proxy.count()).toBe(1);
  });

  test('where list is forbidden gets are used, a bounded number at a time', async () => {
    await allow('many', ['get']);
    const { reader } = await connect(proxy.kubeconfigFor('limited'));
    expect(await valuesOf(reader, all.slice(0, 40))).toEqual(all.slice(0, 40));
    expect(proxy.mostAtOnce).toBeLessThanOrEqual(16);
  });

  test('an expired page starts the list again', async () => {
    const { reader } = await connect(undefined, small);
    proxy.inject(/continue=/, status(410), 1);
    expect(await valuesOf(reader, all)).toEqual(all);
    expect(proxy.count(/configmaps\//)).toBe(0);
    proxy.inject(/continue=/, status(410), 1);
    const listed = await reader.list(CONFIG_MAPS, { namespace: 'many' });
    expect(listed.map((item: any) => item.metadata.name)).toEqual(all);
  });

  test('a page that is too large gives way to smaller reads', async () => {
    const { reader } = await connect(undefined, { limits: { responseBytes: 60_000 } });
    expect(await valuesOf(reader, all.slice(0, 30))).toEqual(all.slice(0, 30));
    expect(await reader.list(CONFIG_MAPS, { namespace: 'many' })).toHaveLength(300);
  });

  test('a list selects by label, and fills in the type', async () => {
    const items = await (await connect()).reader.list(CONFIG_MAPS, { labels: { last: '7' } });
    expect(items.map(({ apiVersion, kind }) => `${apiVersion} ${kind}`)).toEqual(Array(30).fill('v1 ConfigMap'));
  });

  test('a resource that is gone is not an absent object', async () => {
    const { reader } = await connect();
    for (const gone of [{ plural: 'gones' }, { apiVersion: 'gone.example.com/v1' }]) {
      const failure = await failureOf(reader.get({ ...CONFIG_MAPS, ...gone }, 'many', 'x'));
      expect(failure.reason).toBe('unknown-kind');
    }
  });

  test('no name changes the path of a request', async () => {
    const cluster = await connect();
    for (const reader of [cluster.reader, cluster.subscribe(() => undefined)]) {
      for (const bad of ['', '.', '..', '../secrets/x', '%2e%2e', 'a\nb', '\ud800']) {
        expect((await failureOf(reader.get(CONFIG_MAPS, 'many', bad))).reason).toBe('bad-name');
        expect((await failureOf(reader.get(CONFIG_MAPS, bad, 'x'))).reason).toBe('bad-name');
        expect((await failureOf(reader.list(CONFIG_MAPS, { namespace: bad }))).reason).toBe('bad-name');
      }
      expect((await failureOf(reader.list(CONFIG_MAPS, { labels: { a: 'b,c' } }))).reason).toBe('bad-name');
    }
    expect((await failureOf(cluster.reader.kind('../../logs', 'X'))).reason).toBe('bad-name');
    expect(proxy.count()).toBe(0);
    expect(await valueOf(cluster.reader, 'many', 'map-0001?watch=1#')).toBeUndefined();
    expect(proxy.requests[0]?.url).toBe('/api/v1/namespaces/many/configmaps/map-0001%3Fwatch%3D1%23');
    expect(
      await valueOf(
        cluster.subscribe(() => undefined),
        'many',
        'map-0001,a=b\\',
      ),
    ).toBeUndefined();
    expect(proxy.count(/configmaps\/map-0001%2C/)).toBe(0);
  });
});

describe('dry runs', () => {
  const body = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'dry' }, data: { value: 'new' } };
  const request: DryRunRequest = {
    resource: CONFIG_MAPS,
    namespace: 'default',
    name: 'dry',
    type: 'apply',
    body,
    manager: 'ci',
  };
  const writer = async () => (await connect(proxy.kubeconfigFor('writer'))).reader;

  beforeAll(async () => {
    plane.dryRunsAskedFor = true;
    await setMap('default', 'dry', 'old');
  });

  test('every type is answered, and changes nothing', async () => {
    const reader = await writer();
    const changes: Partial<DryRunRequest>[] = [
      { force: true, manager: 'ci&dryRun=' },
      { type: 'strategic' },
      { type: 'merge' },
      { type: 'replace' },
      { type: 'json', body: [{ op: 'replace', path: '/data/value', value: 'new' }] },
      { type: 'create', body: { ...body, metadata: { name: 'other' } } },
    ];
    for (const change of changes) {
      expect(await reader.dryRun({ ...request, ...change })).toMatchObject({ object: { data: { value: 'new' } } });
    }
    expect([await valueOf(reader, 'default', 'dry'), await valueOf(reader, 'default', 'other')]).toEqual([
      'old',
      undefined,
    ]);
  });

  test('a refusal is an answer, and a lack of rights is not', async () => {
    const reader = await writer();
    expect(await reader.dryRun(request)).toMatchObject({ code: 409, causes: [{ field: '.data.value' }] });
    for (const type of ['apply', 'merge'] as const) {
      const answer = await reader.dryRun({ ...request, type, body: { ...body, typo: 1 } });
      expect(answer).toMatchObject({ accepted: false, message: expect.stringContaining('typo') });
    }
    proxy.inject(/dryRun/, status(403, 'configmaps "dry" is forbidden: exceeded quota: q'), 1);
    expect(await reader.dryRun(request)).toMatchObject({ accepted: false, code: 403 });
    expect((await failureOf((await connect()).reader.dryRun(request))).reason).toBe('forbidden');
  });

  test("a refusal quotes none of a Secret's values, sent or live", async () => {
    const [reader, live] = [await writer(), btoa('live-marker')];
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'dry' } };
    await apply('/api/v1/namespaces/default/secrets/dry', { ...secret, data: { kept: live } });
    const { resource } = await reader.kind('v1', 'Secret');
    for (const type of ['apply', 'merge', 'strategic'] as const) {
      for (const wrong of [
        { typo: 1, stringData: { a: 'sent-marker' } },
        { stringData: { a: 987654321 } },
        { stringData: 'sent-marker' },
      ]) {
        const answer = await reader.dryRun({ ...request, resource, type, body: { ...secret, ...wrong } as any });
        expect(answer.accepted).toBe(false);
        expect(JSON.stringify(answer)).not.toMatch(new RegExp(`marker|987654321|${live}`));
      }
    }
  });
});

test('a snapshot answers as the cluster did', async () => {
  await setMap('default', 'recorded', 'value', { recorded: 'yes' });
  const ask = (reader: Reader) =>
    Promise.all([
      ...[reader.version(), reader.apiVersions(), reader.resource('deploy'), reader.resource('nothing')],
      ...[reader.kind('apps/v1', 'Deployment'), reader.kind('v1', 'ConfigMap')],
      ...[reader.get(CONFIG_MAPS, 'default', 'recorded'), reader.get(CONFIG_MAPS, 'default', 'absent')],
      reader.list(CONFIG_MAPS, { labels: { recorded: 'yes' } }),
      failureOf(reader.kind('v1', 'Nothing')).then(({ reason }) => reason),
    ]);
  const recorder = new Recorder();
  const live = await ask(recorder.wrap(await connect()).reader);
  const [snapshot, text] = [join(plane.dir, 'snapshot.json'), await recorder.text()];
  writeFileSync(snapshot, text);
  expect(await ask((await newClusters().open({ snapshot })).reader)).toEqual(live);
  expect(text).not.toMatch(/127\.0\.0\.1|reader-token/);
});

test('files are merged as kubectl merges them, and left as they were', async () => {
  const file = (name: string, current: string | undefined, contexts: Record<string, string>) => {
    const entries = Object.entries(contexts).map(([name, namespace]) => ({
      name,
      context: { cluster: 'local', user: 'reader', namespace },
    }));
    writeFileSync(join(plane.dir, name), JSON.stringify({ 'current-context': current, contexts: entries }));
    return join(plane.dir, name);
  };
  mkdirSync(join(plane.dir, 'merging'));
  writeFileSync(join(plane.dir, 'merging/empty'), '');
  const files = [
    file('merging/a', undefined, { both: 'from-a' }),
    ...['merging/missing', 'merging/empty'].map((name) => join(plane.dir, name)),
    file('merging/b', 'second', { both: 'from-b', second: 'from-b', admin: 'shadowed' }),
    plane.kubeconfig,
  ];
  const before = readFileSync(plane.kubeconfig, 'utf8');
  const env = { ...plane.env, KUBECONFIG: files.join(':') };
  const view = JSON.parse((await run('kubectl', ['config', 'view', '-o', 'json'], { env })).stdout);
  const clusters = newClusters({ env: { KUBECONFIG: env.KUBECONFIG } });
  expect(await clusters.contexts()).toEqual({
    current: view['current-context'],
    names: view.contexts.map(({ name }: any) => name),
  });
  for (const { name, context } of view.contexts) {
    expect((await clusters.open({ context: name })).namespace).toBe(context.namespace ?? 'default');
  }
  expect(await (await clusters.open({})).reader.version()).toMatchObject({ major: 1 });
  expect(readFileSync(plane.kubeconfig, 'utf8')).toBe(before);
});
