import { once } from 'node:events';
import http2, { type ClientHttp2Session, type ClientHttp2Stream, type IncomingHttpHeaders } from 'node:http2';
import tls from 'node:tls';
import { codeOf, MEGABYTE } from '../../bytes/bytes';
import type { Credential, Endpoint } from '../kubeconfig/endpoint';
import { connectionOptions, type HttpRequest, type HttpResponse } from './protocol';

/** How much a server can send without waiting for us. The default of 64 KB makes a large list slow on a distant one. */
const WINDOW_BYTES = 16 * MEGABYTE;
/** What an API server allows on one connection, unless it says otherwise. */
const USUAL_STREAMS = 100;

/** HTTP/2. All requests share one connection, until it has as many as the server allows. */
export class Http2Pool {
  private readonly channels = new Set<Channel>();
  private isOffered: boolean;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly timeout: number,
  ) {
    this.isOffered = endpoint.server.protocol === 'https:' && !endpoint.proxy;
  }

  /** Undefined, and nothing is sent, if HTTP/2 cannot be used. */
  async send(request: HttpRequest): Promise<HttpResponse | undefined> {
    if (!this.isOffered) return undefined;
    const channel = this.channelFor(request.credential);
    channel.holdUntil(request.signal);
    const session = await channel.session;
    if (session) return exchange(session, request).catch((error: unknown) => Promise.reject(asSystemError(error)));
    this.isOffered = false;
    return undefined;
  }

  /** Later requests get a new connection. Those under way go on. */
  retire(): void {
    for (const channel of this.channels) channel.retire();
  }

  close(): void {
    for (const { socket } of this.channels) socket.destroy();
  }

  private channelFor(credential: Credential): Channel {
    for (const channel of this.channels) {
      // A client certificate belongs to the connection, so a new one needs a new connection.
      if (channel.credential.cert !== credential.cert) channel.retire();
      if (channel.hasRoom) return channel;
    }
    const channel = new Channel(this.endpoint, credential, this.timeout);
    this.channels.add(channel);
    channel.socket.on('close', () => this.channels.delete(channel));
    return channel;
  }
}

/** One connection, and the count of the requests on it. */
class Channel {
  readonly socket: tls.TLSSocket;
  /** Undefined if the server has chosen HTTP/1.1. */
  readonly session: Promise<ClientHttp2Session | undefined>;
  private requests = 0;
  private mostRequests = USUAL_STREAMS;
  private isRetired = false;

  constructor(
    endpoint: Endpoint,
    readonly credential: Credential,
    timeout: number,
  ) {
    this.socket = tls.connect({ ...connectionOptions(endpoint, credential), ALPNProtocols: ['h2', 'http/1.1'] });
    // Each request has a timer that keeps the process alive. An idle connection must not.
    this.socket.unref();
    this.socket.on('error', () => this.retire());
    this.session = once(this.socket, 'secureConnect').then(() => this.start(endpoint, timeout));
  }

  get hasRoom(): boolean {
    return !this.isRetired && !this.socket.destroyed && this.requests < this.mostRequests;
  }

  holdUntil(signal: AbortSignal): void {
    this.requests++;
    signal.addEventListener('abort', () => {
      this.requests--;
      if (this.isRetired) this.retire();
    });
  }

  retire(): void {
    this.isRetired = true;
    if (this.requests === 0) this.socket.destroy();
  }

  private start({ server }: Endpoint, timeout: number): ClientHttp2Session | undefined {
    if (this.socket.alpnProtocol !== 'h2') {
      this.retire();
      return undefined;
    }
    this.socket.setKeepAlive(true, timeout);
    const session = http2.connect(server.origin, {
      createConnection: () => this.socket,
      settings: { enablePush: false, initialWindowSize: WINDOW_BYTES },
      maxSessionMemory: (4 * WINDOW_BYTES) / MEGABYTE,
    });
    session.setLocalWindowSize(WINDOW_BYTES);
    session.on('remoteSettings', ({ maxConcurrentStreams = USUAL_STREAMS }: http2.Settings) => {
      this.mostRequests = maxConcurrentStreams;
    });
    for (const event of ['error', 'goaway', 'close']) session.on(event, () => this.retire());
    return session;
  }
}

async function exchange(session: ClientHttp2Session, request: HttpRequest): Promise<HttpResponse> {
  const { method, path, body, signal } = request;
  signal.throwIfAborted();
  const stream = session.request({ ...request.headers, ':method': method, ':path': path }, { signal });
  return new Promise((resolve, reject) => {
    stream.on('error', reject).on('close', () => reject(connectionCut()));
    stream.on('response', (headers: IncomingHttpHeaders, _flags: number, rawHeaders: string[]) => {
      resolve({ status: Number(headers[':status']), headers, rawHeaders, body: bodyOf(stream) });
    });
    stream.end(body);
  });
}

/** Node ends a stream without an error when its connection closes. Only the stream's code tells. */
async function* bodyOf(stream: ClientHttp2Stream): AsyncIterable<Buffer> {
  try {
    yield* stream as AsyncIterable<Buffer>;
  } catch (error) {
    throw asSystemError(error);
  }
  if (stream.rstCode) throw connectionCut();
}

/** A refused or reset stream, and a connection that the server ends, can be tried again like a cut connection. */
function asSystemError(error: unknown): Error {
  return /^ERR_(HTTP2|STREAM)_/.test(codeOf(error)) ? connectionCut() : (error as Error);
}

function connectionCut(): Error {
  return Object.assign(new Error('The connection was cut'), { code: 'ECONNRESET' });
}
