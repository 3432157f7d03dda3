import http from 'node:http';
import https from 'node:https';
import type { Endpoint } from '../kubeconfig/endpoint';
import { connectionOptions, type HttpRequest, type HttpResponse } from './protocol';

/** HTTP/1.1, for a proxy and for a server that has no HTTP/2. Each request under way has a connection of its own. */
export class Http1Pool {
  private agent: Promise<http.Agent> | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly timeout: number,
  ) {}

  async send({ method, path, headers, body, credential, signal }: HttpRequest): Promise<HttpResponse> {
    const agent = await (this.agent ??= createAgent(this.endpoint));
    signal.throwIfAborted();
    const { protocol } = this.endpoint.server;
    const client = protocol === 'https:' ? https : http;
    // The time-out ends a proxy's CONNECT that hangs.
    const options = { protocol, method, path, headers, agent, signal, timeout: this.timeout };
    const request = client.request({ ...connectionOptions(this.endpoint, credential), ...options });
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      request.on('error', reject).on('response', resolve).end(body);
    });
    response.socket.setKeepAlive(true, this.timeout);
    return {
      status: response.statusCode ?? 0,
      headers: response.headers,
      rawHeaders: response.rawHeaders,
      body: response,
    };
  }

  /** Later requests get new connections. */
  async retire(): Promise<void> {
    const agent = await this.agent?.catch(() => undefined);
    for (const idle of Object.values(agent?.freeSockets ?? {}).flat()) idle?.destroy();
  }

  close(): void {
    this.agent?.then((agent) => agent.destroy()).catch(() => undefined);
  }
}

async function createAgent({ server, proxy }: Endpoint): Promise<http.Agent> {
  const options = { keepAlive: true, keepAliveMsecs: 15_000 };
  if (!proxy) return server.protocol === 'https:' ? new https.Agent(options) : new http.Agent(options);
  // Loading the library costs as much as a whole kubectl run, so only those who need a proxy pay for it.
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  const proxyUrl = proxy.replace(/^socks5:/, 'socks5h:'); // As in kubectl, the proxy resolves names.
  config.loadFromClusterAndUser({ name: 'c', server: server.href, proxyUrl, skipTLSVerify: false }, { name: 'u' });
  const applied: https.RequestOptions = {};
  await config.applyToHTTPSOptions(applied);
  // The agent's own options, though undefined, would override each request's certificates.
  return Object.assign(applied.agent as http.Agent, options, { options });
}
