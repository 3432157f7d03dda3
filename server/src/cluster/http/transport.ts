import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { codeOf } from '../../bytes/bytes';
import { type Json, stringifyJson } from '../../engine/json';
import { type DryRunRequest, Unavailable } from '../cluster';
import type { Endpoint } from '../kubeconfig/endpoint';
import type { Limits } from '../limits';
import { readLines, readReply, type Reply } from './body';
import { type Call, Connection } from './connection';
import { type Credentials, credentialsOf, type Environment } from './credentials';
import { httpFailure, networkFailure } from './failures';
import { collectionPath, objectPath, withQuery } from './paths';

const JSON_TYPE = 'application/json';
const WRITES = {
  apply: ['PATCH', 'application/apply-patch+yaml'],
  strategic: ['PATCH', 'application/strategic-merge-patch+json'],
  merge: ['PATCH', 'application/merge-patch+json'],
  json: ['PATCH', 'application/json-patch+json'],
  create: ['POST', JSON_TYPE],
  replace: ['PUT', JSON_TYPE],
} as const;
const RETRIES = { fault: 2, throttled: 5 };

interface WatchCall {
  path: string;
  accept?: string;
  seconds: number;
  signal: AbortSignal;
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
  private replies = 0;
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
  }

  get(path: string, { accept = JSON_TYPE, etag }: { accept?: string; etag?: string } = {}): Promise<Reply> {
    return this.request('GET', path, { accept, ...(etag && { 'if-none-match': etag }) });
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
  async watch({ path, accept = JSON_TYPE, seconds, signal, onEvent }: WatchCall): Promise<void> {
    const { responseBytes, watchSilence, requestTimeout } = this.limits;
    const read: Call<Reply>['read'] = async (response, progress) => {
      if (response.statusCode !== 200) return readReply(response, responseBytes, progress);
      response.socket.setKeepAlive(true, requestTimeout);
      await readLines(response, responseBytes, (event) => {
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
    if (reply.status !== 200) throw httpFailure(reply, this.context);
  }

  retryLogin(): void {
    this.credentials.retry?.();
  }

  close(): void {
    this.closing.abort(new Unavailable('unreachable', `The connection to context "${this.context}" was closed.`));
    this.connection.close();
  }

  private request(method: string, path: string, headers: Record<string, string>, body?: string): Promise<Reply> {
    const { requestTimeout, responseBytes } = this.limits;
    const call: Call<Reply> = {
      ...{ method, path, body, silence: requestTimeout, deadline: 8 * requestTimeout, signal: this.closed },
      headers: this.endpoint.uncompressed ? headers : { ...headers, 'accept-encoding': 'gzip' },
      read: (response, progress) => readReply(response, responseBytes, progress),
    };
    const hangBefore = this.hang;
    return this.queue(async () => {
      // Otherwise a long queue would wait out one time-out after another.
      if (this.hang && this.hang !== hangBefore) throw this.hang;
      const repliesBefore = this.replies;
      return this.persistently(call).catch((error: unknown) => {
        const failure = networkFailure(this.closed.aborted ? this.closed.reason : error, this.endpoint);
        if (codeOf(error) === 'ETIMEDOUT' && this.replies === repliesBefore) this.hang = failure;
        throw failure;
      });
    });
  }

  /** Tries again after a cut connection, a 429, or a read that got a 5xx. */
  private async persistently(call: Call<Reply>): Promise<Reply> {
    for (let retries = 0; ; retries++) {
      const reply = await this.authenticated(call).catch((error: unknown) => {
        if (retries >= RETRIES.fault || !['ECONNRESET', 'EPIPE'].includes(codeOf(error))) throw error;
      });
      if (!reply) continue;
      const faulty = reply.status >= 500 && call.method === 'GET';
      if (retries >= (reply.status === 429 ? RETRIES.throttled : faulty ? RETRIES.fault : 0)) return reply;
      const pause = reply.retryAfter ?? this.limits.retryFirst * 2 ** retries;
      if (pause > this.limits.requestTimeout) return reply;
      await sleep(pause, undefined, { signal: this.closed });
    }
  }

  private async authenticated(call: Call<Reply>): Promise<Reply> {
    call.signal.throwIfAborted();
    const credential = await this.credentials.get();
    let reply = await this.connection.send(call, credential);
    if (reply.status === 401 && this.credentials.refused(credential)) {
      reply = await this.connection.send(call, await this.credentials.get());
    }
    // Only an answer that needed credentials shows that they are good.
    if (reply.status < 400 && !call.path.startsWith('/version')) this.credentials.accepted?.();
    this.replies++;
    return reply;
  }
}
