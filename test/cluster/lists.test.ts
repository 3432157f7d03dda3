import { expect, test } from 'vitest';
import { kubeconfig, MAPS, sandbox, tlsServer } from './loopback';

const NAMESPACES = [...'abcdefgh'];
const mapIn = (namespace: string, name: string) => ({ metadata: { namespace, name } });

/** Serves these ConfigMaps a page at a time. With `isLocal`, only the lists of one namespace are allowed. */
async function serving(all: ReturnType<typeof mapIn>[], isLocal = false) {
  const { cluster, seen } = await tlsServer(({ url = '' }, response) => {
    const { pathname, searchParams } = new URL(url, 'https://api.test');
    const [, namespace, name] = /namespaces\/(\w+)\/configmaps(?:\/(\w+))?/.exec(pathname) ?? [];
    if (pathname === '/readyz') return void response.end();
    if (name) {
      return void response.writeHead(404).end(JSON.stringify({ kind: 'Status', message: '-', details: { name } }));
    }
    if (isLocal && !namespace) return void response.writeHead(403).end();
    const own = all.filter(({ metadata }) => !namespace || metadata.namespace === namespace);
    const start = Number(searchParams.get('continue'));
    const end = start + Number(searchParams.get('limit'));
    const metadata = { continue: end < own.length ? String(end) : undefined };
    response.end(JSON.stringify({ kind: 'ConfigMapList', metadata, items: own.slice(start, end) }));
  });
  const { write, clusters } = sandbox();
  const { reader } = await clusters().open({ kubeconfig: write('config', kubeconfig(cluster)) });
  return { reader, requests: () => seen.filter(({ url }) => url?.includes('configmaps')).length };
}

const wanted = [mapIn('a', 'one'), mapIn('a', 'two'), mapIn('c', 'one')];
const many = (namespace: string) => Array.from({ length: 500 }, (_, i) => mapIn(namespace, `m${1000 + i}`));

test.each([
  ['is one list of the cluster', [...wanted, mapIn('z', 'other')], false, 1],
  ['is one paged list if they hold much', [...wanted, ...many('h')], false, 4],
  ['is asked of each if the rest of the cluster holds much more', [...many('0'), ...wanted], false, 9],
  ['is asked of each if nothing wider is allowed', wanted, true, 9],
])('the same list in many namespaces %s', async (_, all, isLocal, count) => {
  const { reader, requests } = await serving(all, isLocal);
  const lists = await Promise.all(NAMESPACES.map((namespace) => reader.list(MAPS, { namespace })));
  expect(lists).toMatchObject(NAMESPACES.map((each) => all.filter(({ metadata }) => metadata.namespace === each)));
  expect(requests()).toBe(count);
});

test('an object that a whole list has brought is not read again, and one that it lacks is', async () => {
  const { reader, requests } = await serving(wanted);
  await reader.list(MAPS, {});
  expect(await reader.get(MAPS, 'c', 'one')).toMatchObject(mapIn('c', 'one'));
  expect(requests()).toBe(1);
  expect(await reader.get(MAPS, 'c', 'two')).toBeUndefined();
  expect(requests()).toBe(2);
});

test('an object that has come along with others is not read again, but only for that resource', async () => {
  const { reader, requests } = await serving([...'uvwxyz'].map((name) => mapIn('a', name)));
  await Promise.all([...'uvwxy'].map((name) => reader.get(MAPS, 'a', name)));
  expect([await reader.get(MAPS, 'a', 'z'), requests()]).toMatchObject([mapIn('a', 'z'), 1]);
  expect(await reader.get(MAPS, 'b', 'z')).toBeUndefined();
  expect(await reader.get({ ...MAPS, apiVersion: 'example.com/v1' }, 'a', 'z')).toBeUndefined();
});
