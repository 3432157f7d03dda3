import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import type { Limits } from '../../server/src/cluster/limits';
import { answerPlainly, eventually, failureOf, kubeconfig, MAPS, sandbox, tlsServer } from './loopback';

const FORTY = Array.from({ length: 40 }, (_, i) => `n${i}`);
/** These are under way before the first answer comes. */
const AT_ONCE = 16;

async function troubled(status: number, { only = /^/, headers = {}, limits = {} as Partial<Limits> } = {}) {
  const { write, clusters } = sandbox();
  const state = { over: false };
  const { cluster: server, seen } = await tlsServer((request, response) =>
    !state.over && only.test(request.url!)
      ? response.writeHead(status, headers).end()
      : answerPlainly(request, response),
  );
  const pauses = { retryFirst: 20, retryLongest: 1000, ...limits };
  const cluster = await clusters({ limits: pauses }).open({ kubeconfig: write('config', kubeconfig(server)) });
  const list = (name: string, plural = 'configmaps') =>
    cluster.reader.list({ ...MAPS, plural, kind: plural }, { labels: { name } });
  return { cluster, seen, state, list };
}

test.each([
  [429, 'one resource', AT_ONCE + 5],
  [500, 'one resource', AT_ONCE + 2],
  [500, 'many resources', AT_ONCE + 2 + 2],
])('under a lasting %i, 40 reads of %s share their retries', async (status, spread, most) => {
  const { seen, list } = await troubled(status, { limits: { retryFirst: status === 429 ? 20 : 100 } });
  const reads = FORTY.map((name) => failureOf(list(name, spread === 'one resource' ? undefined : name)));
  expect(new Set((await Promise.all(reads)).map(({ reason }) => reason))).toEqual(new Set(['server-error']));
  expect(seen.length).toBeLessThanOrEqual(most);
});

test('one resource that fails does not hold back the others', async () => {
  const { list } = await troubled(500, { only: /widgets/ });
  await Promise.all(FORTY.map((name) => failureOf(list(name, 'widgets'))));
  expect(await list('a')).toEqual([]);
});

test('all reads go on when the trouble ends', async () => {
  const { seen, state, list } = await troubled(429);
  const reads = Promise.all(FORTY.map((name) => list(name)));
  await eventually(() => expect(seen.length).toBeGreaterThan(0));
  state.over = true;
  expect(await reads).toHaveLength(40);
});

test('a long Retry-After holds back retries, refreshes, new reads and the heartbeat', async () => {
  const limits = { retryFirst: 5, retryLongest: 20, heartbeat: 200 };
  const { cluster, seen } = await troubled(429, { headers: { 'retry-after': '30' }, limits });
  const subscription = cluster.subscribe(() => undefined);
  await failureOf(subscription.list(MAPS, {}));
  const sent = seen.length;
  subscription.refresh();
  expect((await failureOf(subscription.get(MAPS, 'a', 'b'))).message).toMatch(/turning requests away/);
  await sleep(400);
  expect(seen).toHaveLength(sent);
});
