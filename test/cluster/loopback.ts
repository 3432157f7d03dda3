import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import type { AddressInfo, Server, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import type { Unavailable } from '../../server/src/cluster/cluster';
import { Clusters, type ClustersOptions } from '../../server/src/cluster/clusters';
import { certificate } from './certificate';

export const SERVER = certificate('api.test');
export const base64 = (text: string) => Buffer.from(text).toString('base64');
export const failureOf = (read: Promise<unknown>) =>
  read.then<never, Unavailable>(
    () => Promise.reject(new Error('No failure')),
    (error) => error,
  );
export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

/** A folder for one test, and Clusters that see nothing outside it. */
export function sandbox() {
  const dir = mkdtempSync(join(tmpdir(), 'applylens-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const write = (name: string, content: string | Buffer | object, mode = 0o600) => {
    const file = join(dir, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === 'string' || Buffer.isBuffer(content) ? content : stringify(content), {
      mode,
    });
    return file;
  };
  const clusters = ({ limits, ...options }: Partial<ClustersOptions> = {}) => {
    const quick = { retryFirst: 5, retryLongest: 20, filePoll: 10, ...limits };
    const own = { env: { XDG_CACHE_HOME: dir }, cwd: dir, serviceAccountDir: join(dir, 'pod'), log: () => undefined };
    const made = new Clusters({ ...own, limits: quick, ...options });
    onTestFinished(() => made.close());
    return made;
  };
  return { dir, write, clusters };
}

export function kubeconfig(cluster: object, user: object = {}, name = 'test', namespace?: string) {
  return {
    'current-context': name,
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
  };
}

/** Listens on loopback until the test ends, and returns the port. */
export async function listen(server: Server): Promise<number> {
  const sockets: Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => undefined)));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** Enough of an API server to show who is asking: it has a version, and every list is empty. */
export function answerPlainly(request: IncomingMessage, response: ServerResponse): void {
  if (request.url?.includes('watch=')) response.flushHeaders();
  else response.end(JSON.stringify({ gitVersion: 'v1.34.3-eks', kind: 'List', metadata: { resourceVersion: '1' } }));
}

/** It offers HTTP/2, as an API server does, unless it is `old`. */
export async function tlsServer(answer = answerPlainly, { old = false, streams = 100 } = {}) {
  const seen: (Pick<IncomingMessage, 'url' | 'headers' | 'rawHeaders'> & { client?: string; sni?: string })[] = [];
  const options = { ...SERVER, requestCert: true, rejectUnauthorized: false };
  const handle = (request: any, response: any) => {
    const { url, headers, rawHeaders, socket } = request;
    seen.push({ url, headers, rawHeaders, client: socket.getPeerCertificate().subject?.CN, sni: socket.servername });
    answer(request, response);
  };
  const server: Server = old
    ? https.createServer(options, handle)
    : http2.createSecureServer({ ...options, allowHTTP1: true, settings: { maxConcurrentStreams: streams } }, handle);
  const connections: Socket[] = [];
  const port = await listen(server.on('connection', (socket) => connections.push(socket)));
  return {
    seen,
    connections,
    port,
    cluster: { server: `https://127.0.0.1:${port}`, 'certificate-authority-data': base64(SERVER.cert) },
  };
}

export const MAPS = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  plural: 'configmaps',
  namespaced: true,
  subresources: [],
  servedAt: ['v1'],
};
