import { validateHeaderValue } from 'node:http';
import { version } from '../../../../package.json';
import type { Credential, Endpoint } from '../kubeconfig/endpoint';
import { Http1Pool } from './http1';
import { Http2Pool } from './http2';
import type { HttpRequest, HttpResponse } from './protocol';

const ROUNDS = 5;
/** Why every request's signal is aborted in the end. One error serves them all, since making one is slow. */
const FINISHED = new Error('The request is over');

export interface HttpCall<T> {
  method: string;
  path: string;
  headers: Record<string, string>;
  body?: string;
  /** How long the response may pause once it has begun, and how long all of it may take. */
  silence: number;
  deadline: number;
  signal: AbortSignal;
  /** Reads the response, and calls `progress` for every piece. */
  read: (response: HttpResponse, progress: () => void) => Promise<T>;
}

/** Requests to one server, with their time limits: over HTTP/2 where the server offers it, and HTTP/1.1 otherwise. */
export class Connection {
  private readonly http1: Http1Pool;
  private readonly http2: Http2Pool;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly timeout: number,
  ) {
    this.http1 = new Http1Pool(endpoint, timeout);
    this.http2 = new Http2Pool(endpoint, timeout);
  }

  /** One request and its response. Rejects with a system error, or with whatever `read` throws. */
  async send<T>(call: HttpCall<T>, credential: Credential): Promise<T> {
    call.signal.throwIfAborted();
    const end = new AbortController();
    const request = this.requestFor(call, credential, end.signal);
    let fail: (error: unknown) => void = () => undefined;
    const abort = (): void => fail(call.signal.reason);
    const timeOut = (): void => fail(Object.assign(new Error('Timed out'), { code: 'ETIMEDOUT' }));
    const deadline = new Watchdog(call.deadline, timeOut);
    let silence = new Watchdog(this.timeout, timeOut);
    const exchange = async (): Promise<T> => {
      const response = (await this.http2.send(request)) ?? (await this.http1.send(request));
      end.signal.throwIfAborted();
      silence.stop();
      silence = new Watchdog(call.silence, timeOut);
      return call.read(response, () => silence.feed());
    };
    call.signal.addEventListener('abort', abort);
    try {
      return await new Promise<T>((resolve, reject) => {
        fail = reject;
        exchange().then(resolve, reject);
      });
    } catch (error) {
      // Whatever broke this request has probably broken the connections that the next ones would use.
      if (!call.signal.aborted) {
        this.http2.retire();
        await this.http1.retire();
      }
      throw error;
    } finally {
      end.abort(FINISHED);
      silence.stop();
      deadline.stop();
      call.signal.removeEventListener('abort', abort);
    }
  }

  close(): void {
    this.http1.close();
    this.http2.close();
  }

  private requestFor(call: HttpCall<unknown>, credential: Credential, signal: AbortSignal): HttpRequest {
    const { authorization } = credential;
    const identity = { ...this.endpoint.headers, ...(authorization && { authorization }) };
    // Node's HTTP/2 would drop a malformed header in silence, and so ask as someone else.
    for (const [name, value] of Object.entries(identity)) validateHeaderValue(name, String(value));
    const headers = { 'user-agent': `applylens/${version}`, ...identity, ...call.headers };
    const path = this.endpoint.server.pathname.replace(/\/+$/, '') + call.path;
    return { method: call.method, path, headers, body: call.body, credential, signal };
  }
}

/** A time-out that counts rounds, not time: when this process is too busy to read, the server is not to blame. */
class Watchdog {
  private rounds = 0;
  private readonly timer: NodeJS.Timeout;

  constructor(timeout: number, onTimeout: () => void) {
    this.timer = setInterval(() => {
      if (++this.rounds === ROUNDS) onTimeout();
    }, timeout / ROUNDS);
  }

  feed(): void {
    this.rounds = 0;
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
