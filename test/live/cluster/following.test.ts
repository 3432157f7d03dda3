import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import type { Cluster } from '../../../server/src/cluster/cluster';
import type { Limits } from '../../../server/src/cluster/limits';
import { cut, type Fault, hang, status } from '../../support/fault-proxy';
import {
  allow,
  apply,
  CONFIG_MAPS,
  connect,
  defineKind,
  eventually,
  failureOf,
  inParallel,
  logged,
  names,
  plane,
  proxy,
  setMap,
  useControlPlane,
  valueOf,
} from './setting';

useControlPlane();

/** A subscription in a namespace of its own, which holds the ConfigMap `web`. */
async function following({ limits, kubeconfig }: { limits?: Partial<Limits>; kubeconfig?: string } = {}) {
  const [cluster, namespace] = [await connect(kubeconfig, { limits }), await plane.namespace()];
  await setMap(namespace, 'web', 'first');
  const onChange = vi.fn();
  const subscription = cluster.subscribe(onChange);
  const value = (name = 'web') => valueOf(subscription, namespace, name);
  /** Waits until the subscription has said that something changed, and then gives this value. */
  const becomes = (expected: string | undefined, name = 'web') =>
    eventually(async () => {
      expect(onChange).toHaveBeenCalled();
      expect([await value(name), subscription.outage]).toEqual([expected, undefined]);
      onChange.mockClear();
    });
  const follows = async (expected: string, name = 'web') => {
    await setMap(namespace, name, expected);
    await becomes(expected, name);
  };
  return { cluster, namespace, subscription, onChange, value, becomes, follows };
}

const watching = (count: number) => eventually(() => expect(proxy.watches.size).toBe(count));

describe('watches', () => {
  test('a change, a deletion and a creation arrive, and asking sends nothing', async () => {
    const { namespace, subscription, onChange, value, becomes, follows } = await following();
    expect(await value()).toBe('first');
    await watching(1);
    expect(proxy.requests[1]?.url).toMatch(/fieldSelector=metadata.name%3Dweb&watch=true&resourceVersion=[1-9]/);
    await setMap(namespace, 'unrelated', 'x');
    await setMap(namespace, 'web', 'second');
    await eventually(async () => expect(await value()).toBe('second'));
    await eventually(() => expect(onChange).toHaveBeenCalledTimes(1));
    await plane.request('DELETE', `/api/v1/namespaces/${namespace}/configmaps/web`);
    await becomes(undefined);
    await follows('third');
    expect(subscription.get(CONFIG_MAPS, namespace, 'web')).toBe(subscription.get(CONFIG_MAPS, namespace, 'web'));
    expect(proxy.count()).toBe(2);
  });

  test('subscriptions share a watch, which ends with the last of them', async () => {
    const { cluster, namespace, subscription, value, follows } = await following();
    const other = cluster.subscribe(() => undefined);
    await Promise.all([value(), valueOf(other, namespace, 'web'), value('swept')]);
    await watching(2);
    other.close();
    subscription.sweep();
    await value();
    subscription.sweep();
    await watching(1);
    await follows('second');
    subscription.close();
    await watching(0);
  });

  test('a read that is swept or closed before its answer still gets one', async () => {
    const { subscription, value } = await following();
    const early = value();
    subscription.close();
    expect([await early, await value()]).toEqual(['first', 'first']);
    expect(proxy.count(/watch=/)).toBe(0);
  });

  test('many objects share one watch, which tells each subscription only of its own', async () => {
    const { cluster, namespace, value, follows } = await following();
    const [many, onOther] = [names(20), vi.fn()];
    await inParallel(many, (name) => setMap(namespace, name, name));
    await valueOf(cluster.subscribe(onOther), namespace, 'web');
    expect(await Promise.all(many.map((name) => value(name)))).toEqual(many);
    await eventually(() => expect([...proxy.watches.values()]).toEqual([expect.stringContaining('configmaps?watch')]));
    expect(await value('later')).toBeUndefined();
    await follows('changed', 'map-0003');
    await follows('created', 'later');
    expect(onOther).not.toHaveBeenCalled();
    expect(proxy.count()).toBeLessThanOrEqual(6);
  });

  test('a list is followed', async () => {
    const { namespace, subscription } = await following();
    const listed = async () =>
      (await subscription.list(CONFIG_MAPS, { namespace, labels: { app: 'x' } })).map(
        (item: any) => item.metadata.name,
      );
    expect(await listed()).toEqual([]);
    for (const name of ['b', 'a']) await setMap(namespace, name, '', { app: 'x' });
    await eventually(async () => expect(await listed()).toEqual(['a', 'b']));
    await setMap(namespace, 'b', '', { app: 'y' });
    await eventually(async () => expect(await listed()).toEqual(['a']));
  });

  test('beyond the limit on watches, objects are polled', async () => {
    const { value, follows } = await following({ limits: { watches: 2, poll: 50 } });
    await Promise.all(['a', 'b', 'c', 'd'].map((name) => value(name)));
    await follows('polled', 'd');
    await watching(2);
  });

  const error = (code: number) =>
    `${JSON.stringify({ type: 'ERROR', object: { kind: 'Status', code, message: 'x' } })}\n`;
  test.each<[string, Fault]>([
    ['an expired version', ({ response }) => response.end(error(410))],
    ['a 410', status(410)],
    ['an ERROR event', ({ response }) => response.write(error(504))],
    ['a line that is no event', ({ response }) => response.write('<html>\n')],
    ['an early end', ({ response }) => response.end()],
    ['a dropped connection', cut],
    ['a silently dead connection', ({ response }) => response.writeHead(200)],
  ])('%s is survived', async (_name, fault) => {
    const { value, follows } = await following({ limits: { watchSilence: 1000 } });
    proxy.inject(/watch=/, fault, 1);
    await value();
    await eventually(() => expect(proxy.count(/watch=/)).toBeGreaterThan(0));
    await follows('second');
    await follows('third');
    expect(proxy.count(/limit=/)).toBeGreaterThan(1);
  });

  test('a watch that ends in good order is renewed with no notice', async () => {
    const { onChange, value, follows } = await following();
    proxy.inject(/watch=/, ({ url, forward }) => forward(url.replace(/timeoutSeconds=\d+/, 'timeoutSeconds=1')), 1);
    await value();
    await eventually(() => expect(proxy.count(/watch=/)).toBe(2));
    expect(onChange).not.toHaveBeenCalled();
    await follows('second');
  });

  test('where watch is forbidden, a refresh or another subscription reads again', async () => {
    for (const verbs of [['get'], ['list', 'get']]) {
      const { cluster, namespace, subscription, value, becomes } = await following({
        kubeconfig: proxy.kubeconfigFor('limited'),
      });
      await allow(namespace, verbs);
      expect(await value()).toBe('first');
      await setMap(namespace, 'web', 'second');
      await sleep(300); // Several retries' time, to show that there are none.
      expect([await value(), subscription.outage]).toEqual(['first', undefined]);
      subscription.refresh();
      await becomes('second');
      await setMap(namespace, 'web', 'third');
      await valueOf(cluster.subscribe(vi.fn()), namespace, 'web');
      await becomes('third');
    }
  });

  test('what cannot be watched is polled with one request, and tells its age', async () => {
    const { namespace, subscription, value, follows } = await following({
      kubeconfig: proxy.kubeconfigFor('limited'),
      limits: { poll: 50 },
    });
    await allow(namespace, ['get']);
    await Promise.all([value(), failureOf(subscription.list(CONFIG_MAPS, {}))]);
    const before = new Date();
    await follows('polled');
    await eventually(() => expect(subscription.readAt!.getTime()).toBeGreaterThan(before.getTime()));
    expect(proxy.count(/fieldSelector/)).toBe(1);
    await allow(namespace, ['watch', 'list', 'get']);
    subscription.refresh();
    await eventually(() => expect(subscription.readAt).toBeUndefined());
    await follows('watched');
  });

  test('a right that is granted later is noticed', async () => {
    const { namespace, value, becomes, follows } = await following({ kubeconfig: proxy.kubeconfigFor('limited') });
    expect((await failureOf(value())).reason).toBe('forbidden');
    await allow(namespace, ['watch', 'get', 'list']);
    await becomes('first');
    await follows('second');
  });

  test.each(['reader', 'nobody'] as const)('a new CRD and a changed schema reach %s', async (user) => {
    const poll = user === 'nobody' ? 100 : 600_000;
    const { subscription, onChange } = await following({ kubeconfig: proxy.kubeconfigFor(user), limits: { poll } });
    const name = user === 'reader' ? 'Gadget' : 'Gizmo';
    const schema = async () => JSON.stringify(await subscription.kind('example.com/v1', name));
    const builtIn = await subscription.kind('v1', 'ConfigMap');
    expect((await failureOf(schema())).reason).toBe('unknown-kind');
    for (const property of ['firstField', 'secondField']) {
      onChange.mockClear();
      await defineKind(name, { [property]: { type: 'string' } });
      await eventually(async () => expect(await schema()).toContain(property));
      await eventually(() => expect(onChange).toHaveBeenCalled());
    }
    expect(await subscription.kind('v1', 'ConfigMap')).toBe(builtIn);
    expect(proxy.requests.findLast(({ url }) => url === '/openapi/v3/api/v1')?.headers).toHaveProperty('if-none-match');
  });
});

describe('faults', () => {
  const login: Fault = ({ response }) => response.end('<html>token=marker</html>');
  test.each<[string, Fault, string, RegExp]>([
    ['a hanging server', hang, 'unreachable', /did not answer in time\. Check your network/],
    ['a body cut short', cut, 'unreachable', /connection was cut/],
    ['a 401', status(401), 'unauthorized', /does not accept your credentials\. Log in again/],
    ['a 429', status(429), 'server-error', /turning requests away/],
    ['a 503', status(503, 'etcd is down'), 'server-error', /failed with 503: etcd is down/],
    ['a login page', login, 'server-error', /unexpected answer \(200\)\. Check/],
  ])('%s gives one message, and is recovered from', async (_name, fault, reason, message) => {
    const { subscription, onChange, value, becomes } = await following({ limits: { requestTimeout: 1000 } });
    proxy.inject(/^/, fault);
    const failures = await Promise.all([value(), subscription.kind('v1', 'ConfigMap')].map(failureOf));
    expect(failures[0]).toMatchObject({ reason, message: expect.stringMatching(message) });
    expect(failures[1]?.message).toBe(failures[0]?.message);
    expect(onChange).not.toHaveBeenCalled();
    proxy.heal();
    await becomes('first');
    await eventually(() => subscription.kind('v1', 'ConfigMap'));
  });

  test.each<[string, Fault]>([
    ['a cut', cut],
    ['a 500', status(500)],
  ])('%s that passes is not even seen', async (_name, fault) => {
    proxy.inject(/^/, fault, 2);
    expect(await valueOf((await connect()).reader, 'default', 'absent')).toBeUndefined();
    expect(proxy.count()).toBe(3);
  });

  test('Retry-After is obeyed', async () => {
    proxy.inject(/^/, status(429, 'later', { 'retry-after': '1' }), 1);
    const [{ reader }, started] = [await connect(), Date.now()];
    await reader.version();
    expect(Date.now() - started).toBeGreaterThan(950);
  });

  test('a hanging server costs a long queue one time-out', async () => {
    const { reader } = await connect(undefined, { limits: { requestTimeout: 1000 } });
    proxy.inject(/^/, hang);
    const lists = names(100).map((namespace) => failureOf(reader.list(CONFIG_MAPS, { namespace })));
    expect(new Set((await Promise.all(lists)).map(({ reason }) => reason))).toEqual(new Set(['unreachable']));
    expect(proxy.count()).toBeLessThanOrEqual(8);
  });

  test('a 403 on one kind spoils only that kind', async () => {
    const { namespace, subscription, value } = await following();
    proxy.inject(/secrets/, status(403, 'secrets is forbidden'));
    const { resource } = await subscription.kind('v1', 'Secret');
    expect((await failureOf(subscription.get(resource, namespace, 'x'))).message).toMatch(/secrets is forbidden\. Ask/);
    expect([await value(), subscription.outage]).toEqual(['first', undefined]);
  });

  test('a kind with no schema has no root until it gets one', async () => {
    const { subscription } = await following({ limits: { schemaLag: 60, poll: 50 } });
    proxy.inject(/^\/openapi/, status(404));
    const kind = await subscription.kind('apps/v1', 'Deployment');
    expect([kind.root, kind.components, kind.builtIn]).toEqual([undefined, {}, true]);
    proxy.heal();
    await eventually(async () => expect((await subscription.kind('apps/v1', 'Deployment')).root).toBeDefined());
  });

  test('a broken aggregated API spoils only its own kinds', async () => {
    const name = 'v1.broken.example.com';
    const service = { namespace: 'default', name: 'missing' };
    const spec = { group: 'broken.example.com', version: 'v1', service, groupPriorityMinimum: 1, versionPriority: 1 };
    const path = `/apis/apiregistration.k8s.io/v1/apiservices/${name}`;
    await apply(path, { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', metadata: { name }, spec });
    const cluster: Cluster = await connect();
    await eventually(async () => {
      cluster.forget();
      const failure = await failureOf(cluster.reader.kind('broken.example.com/v1', 'Thing'));
      expect(failure).toMatchObject({ reason: 'server-error', message: expect.stringContaining('get apiservices') });
    });
    expect((await cluster.reader.kind('apps/v1', 'Deployment')).root).toBeDefined();
    expect(await cluster.reader.resource('applications.argoproj.io')).toBeUndefined();
    await plane.request('DELETE', path);
  });

  test('a server that is unreachable at the start is found later', async () => {
    const { value, becomes } = await following();
    await proxy.stop();
    expect((await failureOf(value())).message).toMatch(/Cannot reach .* at https:\/\/127.0.0.1:\d+: .* refused/);
    await proxy.up();
    await becomes('first');
  });

  test('an outage keeps the last answer, and ends with what was missed', async () => {
    const { namespace, subscription, onChange, value, becomes } = await following();
    await value();
    await watching(1);
    await proxy.stop();
    await eventually(() => expect(onChange).toHaveBeenCalled());
    expect(subscription.outage).toMatchObject({ since: expect.any(Date), cause: { reason: 'unreachable' } });
    await setMap(namespace, 'web', 'missed');
    expect(await value()).toBe('first');
    await proxy.up();
    await becomes('missed');
    expect(logged.join()).not.toContain('reader-token');
  });

  test.each<[string, number]>([
    ['the heartbeat', 100],
    ['a refresh', 600_000],
  ])('a server that falls silent is noticed by %s', async (by, heartbeat) => {
    const limits = { heartbeat, heartbeatTimeout: 500, requestTimeout: 600_000, watchSilence: 600_000 };
    const { cluster, namespace, subscription, value, becomes } = await following({ limits });
    proxy.inject(/watch=/, ({ response }) => response.writeHead(200), 1);
    await value();
    await watching(1);
    const held: (() => void)[] = [];
    proxy.inject(/^/, ({ forward }) => held.push(forward));
    await setMap(namespace, 'web', 'missed');
    if (by === 'a refresh') subscription.refresh();
    await eventually(() => expect(subscription.outage?.cause.message).toMatch(/did not answer in time/));
    expect(await value()).toBe('first');
    // A file that is opened now hears of it at once.
    const later = cluster.subscribe(() => undefined);
    await expect(later.version()).rejects.toThrow(/did not answer in time/);
    proxy.heal();
    for (const forward of held) forward();
    await becomes('missed');
    await eventually(() => expect(later.version()).resolves.toBeDefined());
    later.close();
  });

  test('the heartbeat changes nothing while all is well, and ends with the last subscription', async () => {
    const { subscription, onChange, value } = await following({ limits: { heartbeat: 20 } });
    await value();
    await eventually(() => expect(proxy.heartbeats).toBeGreaterThan(3));
    expect([proxy.count(), onChange.mock.calls]).toEqual([2, []]);
    subscription.close();
    const sent = proxy.heartbeats;
    await sleep(200);
    expect(proxy.heartbeats).toBeLessThanOrEqual(sent + 1);
  });

  test('a server that is not ready is not said to refuse', async () => {
    const { value, becomes } = await following();
    proxy.inject(/^\/readyz/, status(500));
    proxy.inject(/^/, status(403));
    expect(await failureOf(value())).toMatchObject({ message: expect.stringMatching(/is starting/) });
    proxy.heal();
    await becomes('first');
  });

  test('a restarted server is followed again, and never said to refuse', async () => {
    const { subscription, onChange, value, follows } = await following({ kubeconfig: plane.readerKubeconfig });
    const reads = () => Promise.all([value(), subscription.kind('v1', 'ConfigMap')]);
    await reads();
    const failures: string[] = [];
    onChange.mockImplementation(() => reads().catch(({ message }) => failures.push(message)));
    await plane.stopApiServer();
    await eventually(() => expect(subscription.outage).toBeDefined());
    await plane.startApiServer();
    await follows('second');
    await follows('third');
    expect(failures.filter((message) => /Ask for that right/.test(message))).toEqual([]);
  });
});
