import { setMaxListeners } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import { codeOf } from '../../bytes/bytes';
import { type Json, stringifyJson } from '../../engine/json';
import { type DryRunRequest, Unavailable } from '../cluster';
import type { Credential, Endpoint } from '../kubeconfig/endpoint';
import type { Limits } from '../limits';
import { readLines, readReply, type Reply } from './body';
import { Brake } from './brake';
import { type HttpCall, Connection } from './connection';
import { type Credentials, credentialsOf, type Environment } from './credentials';
import { httpFailure, networkFailure, stillStarting } from './failures';
import { collectionPath, objectPath, resourceIn, withQuery } from './paths';

const JSON_TYPE = 'application/json';
const WRITES = {
  apply: ['PATCH', 'application/apply-patch+yaml'],
  strategic: ['PATCH', 'application/strategic-merge-patch+json'],
  merge: ['PATCH', 'application/merge-patch+json'],
  json: ['PATCH', 'application/json-patch+json'],
  create: ['POST', JSON_TYPE],
  replace: ['PUT', JSON_TYPE],
} as const;
/** A kept-alive connection may be closed just as it is used. */
const RECONNECTS = 2;

interface WatchCall {
  path: string;
  accept?: string;
  seconds: number;
  signal: AbortSignal;
  onOpen: () => void;
  onEvent: (event: Json | undefined) => void;
}

/** All that is ever sent to a cluster: GET, and writes that carry `dryRun=All`. */
export class Transport {
  readonly context: string;
  readonly limits: Limits;
  private readonly closing = new AbortController();
  readonly closed = this.closing.signal;
  private readonly connection: Connection;
  private readonly credentials: Credentials;
  private readonly queue: LimitFunction;
  private readonly brake: Brake;
  /** When the server last sent an answer or an event, and when a connection last broke. */
  heardAt = 0;
  private brokenAt = 0;
  /** Whether the server had finished starting, when it was last asked. */
  private ready: Promise<boolean> | undefined;
  /** The last time-out during which the server answered nothing at all. */
  private hang: Unavailable | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    environment: Environment,
  ) {
    setMaxListeners(0, this.closed);
    this.context = endpoint.context;
    this.limits = environment.limits;
    this.connection = new Connection(endpoint, this.limits.requestTimeout);
    this.credentials = credentialsOf(endpoint, environment, this.closed);
    this.queue = pLimit(this.limits.requests);
    this.brake = new Brake(this.limits, this.closed);
  }

  async get(path: string, { accept = JSON_TYPE, etag }: { accept?: string; etag?: string } = {}): Promise<Reply> {
    const send = (): Promise<Reply> => this.request('GET', path, { accept, ...(etag && { 'if-none-match': etag }) });
    const reply = await send();
    if (reply.status !== 403) return reply;
    // A server that is starting refuses everyone, until it has read the roles.
    if (!(await (this.ready ??= this.askIfReady()))) throw stillStarting(this.context);
    return this.wasJustBroken ? send() : reply;
  }

  dryRun(request: DryRunRequest): Promise<Reply> {
    const { resource, namespace, name, subresource, type, body, manager, force, lenient } = request;
    const [method, contentType] = WRITES[type];
    const path =
      type === 'create'
        ? collectionPath({ resource, namespace: namespace ?? '' })
        : objectPath(resource, namespace, name, subresource);
    const options =
      type === 'apply' ? { force: String(force ?? false) } : { fieldValidation: lenient ? 'Warn' : 'Strict' };
    const target = withQuery(path, { dryRun: 'All', fieldManager: manager, ...options });
    return this.request(method, target, { accept: JSON_TYPE, 'content-type': contentType }, stringifyJson(body));
  }

  /** Resolves when the server ends the watch. Watches do not queue, so they cannot starve requests. */
  async watch({ path, accept = JSON_TYPE, seconds, signal, onOpen, onEvent }: WatchCall): Promise<void> {
    const { responseBytes, watchSilence, requestTimeout } = this.limits;
    const read: HttpCall<Reply>['read'] = async (response, progress) => {
      if (response.status !== 200) return readReply(response, responseBytes, progress);
      onOpen();
      await readLines(response, responseBytes, (event) => {
        this.heardAt = Date.now();
        progress();
        onEvent(event);
      });
      return { status: 200, bytes: 0 };
    };
    const times = { silence: watchSilence, deadline: seconds * 1000 + requestTimeout };
    const call = { method: 'GET', path, headers: { accept }, ...times, signal, read };
    const reply = await this.authenticated(call).catch((error: unknown) => {
      throw networkFailure(error, this.endpoint);
    });
    this.brake.note(reply);
    if (reply.status !== 200) throw httpFailure(reply, this.context);
  }

  /** Why the server gives no sign of life, if it gives none. It does not queue, and a login is not counted as silence. */
  async ping(): Promise<Unavailable | undefined> {
    const credential = await this.credentials.get().catch(() => undefined);
    if (!credential || this.brake.throttled) return undefined;
    const { heartbeatTimeout: deadline } = this.limits;
    const call = { ...this.call('GET', `/version?timeout=${deadline}ms`, {}), deadline };
    const { heardAt } = this;
    try {
      const reply = await this.reconnecting(() => this.send(call, credential));
      this.brake.note(reply);
      // These come from a load balancer that has lost the server.
      return [502, 503, 504].includes(reply.status) ? httpFailure(reply, this.context) : undefined;
    } catch (error) {
      return this.heardAt === heardAt ? networkFailure(error, this.endpoint) : undefined;
    }
  }

  /** The user did something, so what was given up may be tried again. */
  retry(): void {
    this.credentials.retry?.();
    this.brake.release();
  }

  close(): void {
    this.closing.abort(new Unavailable('unreachable', `The connection to context "${this.context}" was closed.`));
    this.connection.close();
  }

  private get wasJustBroken(): boolean {
    return Date.now() - this.brokenAt < this.limits.startUp;
  }

  /** Some clusters never let a user ask. So a refusal counts only just after a broken connection. */
  private async askIfReady(): Promise<boolean> {
    const reply = await this.authenticated(this.call('GET', '/readyz', {})).catch(() => undefined);
    const starting = reply && (reply.status >= 500 || (reply.status === 403 && this.wasJustBroken));
    if (starting) this.ready = undefined;
    return !starting;
  }

  private call(method: string, path: string, headers: Record<string, string>, body?: string): HttpCall<Reply> {
    const { requestTimeout, responseBytes } = this.limits;
    return {
      ...{ method, path, body, silence: requestTimeout, deadline: 8 * requestTimeout, signal: this.closed },
      headers: this.endpoint.uncompressed ? headers : { ...headers, 'accept-encoding': 'gzip' },
      read: (response, progress) => readReply(response, responseBytes, progress),
    };
  }

  private request(method: string, path: string, headers: Record<string, string>, body?: string): Promise<Reply> {
    const call = this.call(method, path, headers, body);
    const hangBefore = this.hang;
    const attempt = async (): Promise<Reply> => {
      // Otherwise a long queue would wait out one time-out after another.
      if (this.hang && this.hang !== hangBefore) throw this.hang;
      const { heardAt } = this;
      return this.reconnecting(() => this.authenticated(call)).catch((error: unknown) => {
        if (codeOf(error) === 'ETIMEDOUT' && this.heardAt === heardAt) this.hang = networkFailure(error, this.endpoint);
        throw error;
      });
    };
    return this.queue(() => this.brake.send(method === 'GET' ? resourceIn(path) : undefined, attempt)).catch(
      (error: unknown) => {
        throw networkFailure(this.closed.aborted ? this.closed.reason : error, this.endpoint);
      },
    );
  }

  private async reconnecting(send: () => Promise<Reply>): Promise<Reply> {
    for (let retries = 0; ; retries++) {
      try {
        return await send();
      } catch (error) {
        if (retries >= RECONNECTS || !['ECONNRESET', 'EPIPE'].includes(codeOf(error))) throw error;
      }
    }
  }

  private async authenticated(call: HttpCall<Reply>): Promise<Reply> {
    call.signal.throwIfAborted();
    const credential = await this.credentials.get();
    let reply = await this.send(call, credential);
    if (reply.status === 401 && this.credentials.refused(credential)) {
      reply = await this.send(call, await this.credentials.get());
    }
    // Only an answer that needed credentials shows that they are good.
    if (reply.status < 400 && /^\/(api|openapi)/.test(call.path)) this.credentials.accepted?.();
    return reply;
  }

  private async send(call: HttpCall<Reply>, credential: Credential): Promise<Reply> {
    try {
      const reply = await this.connection.send(call, credential);
      this.heardAt = Date.now();
      return reply;
    } catch (error) {
      if (!call.signal.aborted && !(error instanceof Unavailable)) {
        [this.brokenAt, this.ready] = [Date.now(), undefined];
      }
      throw error;
    }
  }
}
