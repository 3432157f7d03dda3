import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import http2, { type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import https from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane, User } from './control-plane';

export interface Exchange {
  request: Http2ServerRequest;
  response: Http2ServerResponse;
  url: string;
  /** Passes the request on to the real server, with another URL if one is given. */
  forward(url?: string): void;
}

const HTTP1_HEADERS = ['connection', 'keep-alive', 'transfer-encoding'];

export type Fault = (exchange: Exchange) => void;

export interface Seen {
  method: string;
  url: string;
  headers: Http2ServerRequest['headers'];
}

/** A proxy on loopback before a control plane, which speaks HTTP/2 as that does. It counts requests, and can add latency and faults. */
export class FaultProxy {
  /** Milliseconds added to every request. */
  latency = 0;
  /** All but the heartbeats, which come on a timer. */
  readonly requests: Seen[] = [];
  heartbeats = 0;
  /** How many connections have been made to it. */
  connections = 0;
  /** The most requests that it has had under way at one time. */
  mostAtOnce = 0;
  /** The watches that are open now. */
  readonly watches = new Map<Http2ServerResponse, string>();
  port = 0;
  /** Goes through the proxy, as `reader`. */
  kubeconfig = '';
  private faults: { match: RegExp; fault: Fault; times: number }[] = [];
  private configs = 0;
  private underWay = 0;
  private readonly sockets = new Set<Socket>();
  private readonly server: http2.Http2SecureServer;
  private readonly agent: https.Agent;

  private constructor(private readonly plane: ControlPlane) {
    const [cert, key] = [readFileSync(plane.caFile), readFileSync(plane.caFile.replace(/crt$/, 'key'))];
    this.agent = new https.Agent({ keepAlive: true, ca: cert });
    this.server = http2.createSecureServer({ cert, key }, (...both) => void this.handle(...both));
    this.server.on('connection', (socket: Socket) => {
      this.connections++;
      this.sockets.add(socket.on('close', () => this.sockets.delete(socket)));
    });
  }

  static async start(plane: ControlPlane): Promise<FaultProxy> {
    const proxy = new FaultProxy(plane);
    await proxy.up();
    proxy.kubeconfig = proxy.kubeconfigFor('reader');
    return proxy;
  }

  /** Writes a kubeconfig that goes through the proxy, for one of the plane's users or for any `user` entry. */
  kubeconfigFor(user: User | object, cluster: object = {}): string {
    const file = join(this.plane.dir, `proxy-${this.port}-${++this.configs}.kubeconfig`);
    const server = { server: `https://127.0.0.1:${this.port}`, 'certificate-authority': this.plane.caFile };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'proxied',
      clusters: [{ name: 'proxied', cluster: { ...server, ...cluster } }],
      users: [{ name: 'proxied', user: typeof user === 'string' ? { token: `${user}-token` } : user }],
      contexts: [{ name: 'proxied', context: { cluster: 'proxied', user: 'proxied' } }],
    };
    writeFileSync(file, JSON.stringify(config), { mode: 0o600 });
    return file;
  }

  /** Handles the next `times` requests whose URL matches. */
  inject(match: RegExp, fault: Fault, times = Infinity): void {
    this.faults.push({ match, fault, times });
  }

  /** Removes all faults. */
  heal(): void {
    this.faults = [];
  }

  count(match = /^/): number {
    return this.requests.filter(({ url }) => match.test(url)).length;
  }

  dropConnections(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  /** Listens, on the same port as before. */
  async up(): Promise<void> {
    if (this.server.listening) return;
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
  }

  /** Refuses connections until `up`. */
  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.dropConnections();
    this.agent.destroy();
    await closed;
  }

  private async handle(request: Http2ServerRequest, response: Http2ServerResponse): Promise<void> {
    const { method = '', url = '', headers } = request;
    if (/^\/version\?timeout=\d+ms$/.test(url)) this.heartbeats++;
    else this.requests.push({ method, url, headers });
    if (/[?&]watch=/.test(url)) this.watches.set(response, url);
    response.on('close', () => this.watches.delete(response)).on('error', () => undefined);
    this.mostAtOnce = Math.max(this.mostAtOnce, ++this.underWay);
    response.on('close', () => this.underWay--);
    if (this.latency) await sleep(this.latency);
    const forward = (path = url) => this.forward(request, response, path);
    const injected = this.faults.find(({ match, times }) => times > 0 && match.test(url));
    if (!injected) return forward();
    injected.times--;
    injected.fault({ request, response, url, forward });
  }

  private forward(request: Http2ServerRequest, response: Http2ServerResponse, path: string): void {
    const target = { host: '127.0.0.1', port: this.plane.port, path, agent: this.agent };
    const headers = request.rawHeaders.filter((_, i, all) => !all[i - (i % 2)]!.startsWith(':'));
    const upstream = https.request({
      ...target,
      method: request.method,
      headers: [...headers, 'host', 'proxy'] as any,
    });
    upstream.on('response', (answer) => {
      const kept = Object.entries(answer.headersDistinct).filter(([name]) => !HTTP1_HEADERS.includes(name));
      if (response.stream.destroyed) return void upstream.destroy();
      response.writeHead(answer.statusCode ?? 502, Object.fromEntries(kept));
      answer.on('error', () => response.destroy(new Error('cut'))).pipe(response);
      response.on('close', () => answer.complete || upstream.destroy());
    });
    request.pipe(upstream.on('error', () => response.destroy(new Error('cut'))));
  }
}

/** Never answers. */
export const hang: Fault = () => undefined;

/** Cuts the connection in the middle of a body. */
export const cut: Fault = ({ response }) => {
  response.writeHead(200, { 'content-type': 'application/json', 'content-length': 1000 });
  response.write('{"kind":"', () => response.destroy(new Error('cut')));
};

/** Answers with a Kubernetes Status. */
export function status(code: number, message = 'injected', headers: Record<string, string> = {}): Fault {
  return ({ response }) => {
    response.writeHead(code, { 'content-type': 'application/json', ...headers });
    response.end(JSON.stringify({ kind: 'Status', apiVersion: 'v1', status: 'Failure', message, code }));
  };
}
