import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { MOST_FILES } from '../../server/src/cluster/live/schema-cache';
import { certificate } from './certificate';
import {
  answerPlainly,
  base64,
  eventually,
  failureOf,
  kubeconfig,
  listen,
  MAPS,
  sandbox,
  SERVER,
  tlsServer,
} from './loopback';

const PROTOCOLS = [
  ['HTTP/2', false],
  ['HTTP/1.1', true],
] as const;

async function open(cluster: object, user?: object, env = {}) {
  const { write, clusters } = sandbox();
  return (await clusters({ env }).open({ kubeconfig: write('config', kubeconfig(cluster, user)) })).reader;
}

test('files are found beside the kubeconfig that names them', async () => {
  const [{ write, clusters }, { cluster, seen }, client] = [sandbox(), await tlsServer(), certificate('alice')];
  for (const [name, text] of Object.entries({ ...client, ca: SERVER.cert, token: 'filed\n' })) {
    write(`sub/${name}`, text);
  }
  const user = { 'client-certificate': 'cert', 'client-key': './key', tokenFile: 'token' };
  write('sub/config', kubeconfig({ server: cluster.server, 'certificate-authority': 'ca' }, user));
  await (await clusters().open({ kubeconfig: 'sub/config' })).reader.version();
  expect(seen).toMatchObject([{ client: 'alice', headers: { authorization: 'Bearer filed' } }]);
});

test('a token file that is renewed ends a 401', async () => {
  const { write, clusters } = sandbox();
  const { cluster } = await tlsServer((request, response) =>
    request.headers.authorization === 'Bearer new' ? answerPlainly(request, response) : response.writeHead(401).end(),
  );
  const config = write('config', kubeconfig(cluster, { tokenFile: write('token', 'old') }));
  const onChange = vi.fn();
  const subscription = (await clusters().open({ kubeconfig: config })).subscribe(onChange);
  expect((await failureOf(subscription.list(MAPS, {}))).reason).toBe('unauthorized');
  write('token', 'new');
  await eventually(() => expect(onChange).toHaveBeenCalled());
  expect(await subscription.list(MAPS, {})).toEqual([]);
});

test.each(PROTOCOLS)('basic auth, impersonation, a path prefix and a server name are sent over %s', async (_, old) => {
  const { cluster, seen } = await tlsServer(answerPlainly, { old });
  const user = {
    username: 'me',
    password: 'pw',
    as: 'bob',
    'as-groups': ['a', 'b'],
    'as-user-extra': { 'x/y': ['z'] },
  };
  await (
    await open({ ...cluster, server: `${cluster.server}/k8s/c-1/`, 'tls-server-name': 'api.test' }, user)
  ).version();
  expect(seen).toMatchObject([{ url: '/k8s/c-1/version', sni: 'api.test' }]);
  const lines = seen[0]!.rawHeaders.flatMap((name, i, all) => (i % 2 ? [] : `${name.toLowerCase()}: ${all[i + 1]}`));
  expect(lines.filter((line) => /^(auth|imp)/.test(line)).sort()).toEqual([
    `authorization: Basic ${base64('me:pw')}`,
    'impersonate-extra-x%2fy: z',
    'impersonate-group: a',
    'impersonate-group: b',
    'impersonate-user: bob',
  ]);
});

test("an OIDC provider's token is sent", async () => {
  const { cluster, seen } = await tlsServer();
  await (await open(cluster, { 'auth-provider': { name: 'oidc', config: { 'id-token': 'jwt' } } })).version();
  expect(seen[0]?.headers.authorization).toBe('Bearer jwt');
});

test('a plain HTTP server gets no credentials, as with kubectl', async () => {
  const answer = vi.fn(answerPlainly);
  await (
    await open({ server: `http://127.0.0.1:${await listen(http.createServer(answer))}` }, { token: 't' })
  ).version();
  expect(answer.mock.calls[0]?.[0].headers).not.toHaveProperty('authorization');
});

test('a bad certificate stops the request, unless the kubeconfig waives the check', async () => {
  const { cluster, seen } = await tlsServer();
  const wrong = [
    { server: cluster.server },
    { ...cluster, 'certificate-authority-data': base64(certificate('other').cert) },
    { ...cluster, 'tls-server-name': 'other.test' },
  ];
  for (const one of wrong) {
    const { message } = await failureOf((await open(one, { token: 't' })).version());
    expect(message).toMatch(/certificate that is not trusted \(\w+\)\. Check the kubeconfig/);
  }
  expect(seen).toEqual([]);
  await (await open({ server: cluster.server, 'insecure-skip-tls-verify': true })).version();
});

test('a malformed key or token is named, not quoted', async () => {
  const { cluster } = await tlsServer();
  const pair = { 'client-certificate-data': base64(SERVER.cert), 'client-key-data': base64('marker') };
  for (const user of [pair, { token: 'marker\nmarker' }]) {
    const failure = await failureOf((await open(cluster, user)).version());
    expect(failure).toMatchObject({ reason: 'bad-kubeconfig', message: expect.not.stringContaining('marker') });
  }
});

test('proxy-url and HTTPS_PROXY tunnel, once for many requests', async () => {
  const { cluster, port } = await tlsServer();
  const tunnels: unknown[] = [];
  const proxy = http.createServer().on('connect', (request, socket) => {
    tunnels.push(request.url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(port, '127.0.0.1').on('error', () => undefined)).pipe(socket);
  });
  const url = `http://127.0.0.1:${await listen(proxy)}`;
  // The environment's proxy is never used for loopback, so this server has a name that only the proxy knows.
  const named = { ...cluster, server: 'https://api.test' };
  for (const reader of [await open({ ...cluster, 'proxy-url': url }), await open(named, {}, { HTTPS_PROXY: url })]) {
    for (const namespace of ['a', 'b', 'c']) await reader.list(MAPS, { namespace });
  }
  expect(tunnels).toEqual([`127.0.0.1:${port}`, 'api.test:443']);
});

test('a SOCKS proxy tunnels too', async () => {
  const { cluster, port } = await tlsServer();
  const onTunnel = vi.fn();
  const proxy = createServer((socket) =>
    socket.once('data', () => {
      socket.write(Buffer.from([5, 0]));
      socket.once('data', () => {
        onTunnel();
        socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        socket.pipe(connect(port, '127.0.0.1').on('error', () => undefined)).pipe(socket);
      });
    }),
  );
  const reader = await open({ ...cluster, 'proxy-url': `socks5://127.0.0.1:${await listen(proxy)}` });
  for (const namespace of ['a', 'b']) await reader.list(MAPS, { namespace });
  expect(onTunnel).toHaveBeenCalledTimes(1);
});

test('a compressed answer keeps its 64-bit integers', async () => {
  const { cluster, seen } = await tlsServer((_request, response) => {
    response
      .writeHead(200, { 'content-encoding': 'gzip' })
      .end(gzipSync('{"metadata":{"name":"a"},"n":9007199254740993}'));
  });
  expect((await (await open(cluster)).get(MAPS, 'default', 'a'))?.n).toBe(9007199254740993n);
  expect(seen[0]?.headers['accept-encoding']).toBe('gzip');
});

test('a redirect is not followed', async () => {
  const { cluster, seen } = await tlsServer((_request, response) => response.writeHead(302, { location: '/x' }).end());
  expect((await failureOf((await open(cluster)).version())).message).toMatch(/unexpected answer \(302\)/);
  expect(seen).toHaveLength(1);
});

const lists = (reader: Awaited<ReturnType<typeof open>>, count: number) =>
  Promise.all(Array.from({ length: count }, (_, i) => reader.list(MAPS, { labels: { n: `${i}` } })));

test('requests share one connection where the server offers HTTP/2', async () => {
  const { cluster, connections, seen } = await tlsServer();
  await lists(await open(cluster), 30);
  expect([seen.length, connections.length]).toEqual([30, 1]);
});

test('watches that fill a connection do not keep requests waiting', async () => {
  const { cluster, connections, seen } = await tlsServer(answerPlainly, { streams: 3 });
  const { write, clusters } = sandbox();
  const opened = await clusters().open({ kubeconfig: write('config', kubeconfig(cluster)) });
  await opened.reader.version();
  const subscription = opened.subscribe(() => undefined);
  for (const namespace of 'abcdef') await subscription.list(MAPS, { namespace });
  await eventually(() => expect(seen.filter(({ url }) => url?.includes('watch='))).toHaveLength(6));
  expect(connections.length).toBeGreaterThan(1);
});

test('a server that ends its connections is asked on new ones', async () => {
  const { cluster, connections } = await tlsServer((request: any, response) => {
    request.stream.session.close();
    answerPlainly(request, response);
  });
  const reader = await open(cluster);
  for (const namespace of 'abc') expect(await reader.list(MAPS, { namespace })).toEqual([]);
  expect(connections).toHaveLength(3);
});

test.each(PROTOCOLS)('an answer that is cut short over %s is asked for again', async (_, old) => {
  const { cluster, connections, seen } = await tlsServer(
    (request, response) => {
      if (seen.length > 1) answerPlainly(request, response);
      else response.write('{"kind":"List"}', () => connections.at(-1)!.end());
    },
    { old },
  );
  expect(await (await open(cluster)).list(MAPS, {})).toEqual([]);
  expect(seen).toHaveLength(2);
});

/** A server with one kind, whose schema has the property that `state` names. */
async function schemaServer(state: { property: string }) {
  const statuses: number[] = [];
  const gvk = [{ group: '', version: 'v1', kind: 'ConfigMap' }];
  const documents = () => ({
    '/api': { kind: 'APIVersions', versions: ['v1'] },
    '/apis': { kind: 'APIGroupList' },
    '/api/v1': { kind: 'APIResourceList', resources: [{ name: 'configmaps', kind: 'ConfigMap' }] },
    '/version': { gitVersion: 'v1.34.3' },
    '/openapi/v3/api/v1': {
      openapi: '3',
      components: {
        schemas: { Map: { 'x-kubernetes-group-version-kind': gvk, properties: { [state.property]: {} } } },
      },
    },
  });
  const { cluster } = await tlsServer(({ url = '', headers }, response) => {
    const etag = `"${state.property}"`;
    const status = headers['if-none-match'] === etag ? 304 : 200;
    if (url.startsWith('/openapi')) statuses.push(status);
    response.writeHead(status, { etag }).end(status === 200 ? JSON.stringify((documents() as any)[url]) : undefined);
  });
  return { cluster, statuses };
}

function schemaReader() {
  const { dir, write, clusters } = sandbox();
  const propertiesIn = async (cluster: object) => {
    const { reader } = await clusters().open({ kubeconfig: write('config', kubeconfig(cluster)) });
    return Object.keys(((await reader.kind('v1', 'ConfigMap')).components.Map as any).properties);
  };
  return { propertiesIn, write, folder: join(dir, 'applylens', 'schemas') };
}

test('a schema is read from disk while the server confirms its hash, and only for that server', async () => {
  const [state, { propertiesIn }] = [{ property: 'old' }, schemaReader()];
  const [one, other] = [await schemaServer(state), await schemaServer(state)];
  for (const { cluster } of [one, one, other]) expect(await propertiesIn(cluster)).toEqual(['old']);
  state.property = 'new';
  for (const { cluster } of [one, one]) expect(await propertiesIn(cluster)).toEqual(['new']);
  expect([one.statuses, other.statuses]).toEqual([[200, 304, 200, 304], [200]]);
});

test('a damaged file of the cache is passed over, and so is a cache that cannot be written', async () => {
  const [{ cluster }, damaged, blocked] = [await schemaServer({ property: 'data' }), schemaReader(), schemaReader()];
  await damaged.propertiesIn(cluster);
  const file = join(damaged.folder, readdirSync(damaged.folder)[0]!);
  writeFileSync(file, readFileSync(file, 'utf8').replace('"data":', '"dada":'));
  blocked.write('applylens', 'a file in place of the folder');
  for (const { propertiesIn } of [damaged, blocked]) expect(await propertiesIn(cluster)).toEqual(['data']);
});

test('the cache of schemas has a limit', async () => {
  const [{ cluster }, { propertiesIn, write, folder }] = [await schemaServer({ property: 'data' }), schemaReader()];
  for (let i = 0; i < MOST_FILES + 5; i++) write(`applylens/schemas/${i}`, '');
  await propertiesIn(cluster);
  expect(readdirSync(folder)).toHaveLength(MOST_FILES);
});
