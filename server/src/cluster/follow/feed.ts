import { at, type Json, objectAt, stringAt } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import type { Unavailable } from '../cluster';
import { asUnavailable, httpFailure, isRefusal } from '../http/failures';
import { collectionPath, type Scope } from '../http/paths';
import type { Transport } from '../http/transport';
import { typed } from '../live/objects';
import { backOff } from './back-off';

const WATCH_SECONDS = 600;
const ENDED_AT_ONCE = { status: 503, body: { kind: 'Status', message: 'it keeps ending a watch early' } };

/** What a feed keeps up to date. */
export interface Subject {
  scope: Scope;
  /** The media type of the watch. */
  accept?: string;
  /** Whether to read from time to time where a watch is refused. */
  polled?: boolean;
  /** Lists, and returns the version to watch from. */
  sync(): Promise<string>;
  /** Reads in whichever way is allowed. Returns the trouble that remains. */
  read(): Promise<Unavailable | undefined>;
  changed(object: KubeObject, deleted: boolean): void;
  lost(cause: Unavailable, since: Date): void;
}

/** What the feeds of one cluster share. */
export interface Feeds {
  transport: Transport;
  /** Those that hold one of the limited watches. */
  watching: Set<Feed>;
  log: (message: string) => void;
}

/** Lists, watches from that version, and starts again whatever happens, until it is stopped. */
export class Feed {
  private stopped = false;
  /** Whether a refresh has been asked for since the attempt began. */
  private wanted = false;
  private attempt = new AbortController();
  private endPause: (() => void) | undefined;
  private failures = 0;
  private heard = new Date();
  /** A server that is starting refuses everyone. So a refusal is taken as final only if it is the first answer. */
  private fresh = true;

  constructor(
    private readonly feeds: Feeds,
    private readonly subject: Subject,
  ) {
    void this.run();
  }

  /** Reads again, unless a watch is doing so. A read that is under way may be too old, so another follows it. */
  refresh(): void {
    this.wanted = true;
    this.endPause?.();
  }

  /** Drops the watch, and lists again. */
  restart(): void {
    this.attempt.abort();
    this.endPause?.();
  }

  stop(): void {
    this.stopped = true;
    this.feeds.watching.delete(this);
    this.restart();
  }

  private async run(): Promise<void> {
    const { watching, transport } = this.feeds;
    while (!this.stopped) {
      [this.attempt, this.wanted] = [new AbortController(), false];
      if (watching.size < transport.limits.watches) watching.add(this);
      const pause = watching.has(this) ? await this.follow(this.attempt.signal) : await this.poll();
      if (pause > 0 && !this.wanted && !this.attempt.signal.aborted) await this.wait(pause);
    }
  }

  /** Returns how long to pause before the next attempt. */
  private async follow(signal: AbortSignal): Promise<number> {
    let synced = false;
    try {
      const version = await this.subject.sync();
      [synced, this.heard] = [true, new Date()];
      // Some aggregated APIs have no versions, and so nothing to watch from.
      if (!version) return await this.refused(synced);
      await this.watch(version, signal);
      return 0;
    } catch (error) {
      if (signal.aborted) return 0;
      return isRefusal(error) ? this.refused(synced) : this.failed(asUnavailable(error), synced);
    }
  }

  /** A list follows even an orderly end: a CRD's new defaults end the watch, and change objects with no event. */
  private async watch(from: string, signal: AbortSignal): Promise<void> {
    const { transport } = this.feeds;
    const { scope, accept } = this.subject;
    const query = { watch: 'true', resourceVersion: from, allowWatchBookmarks: 'true', timeoutSeconds: WATCH_SECONDS };
    const started = Date.now();
    const steady = (): boolean => Date.now() - started >= transport.limits.watchSteady;
    const onEvent = (event: Json | undefined): void => {
      if (!signal.aborted) this.receive(event);
    };
    try {
      await transport.watch({ path: collectionPath(scope, query), accept, seconds: WATCH_SECONDS, signal, onEvent });
    } finally {
      if (steady()) this.failures = 0;
    }
    if (!steady()) throw httpFailure(ENDED_AT_ONCE, transport.context);
  }

  private receive(event: Json | undefined): void {
    const [type, object] = [stringAt(event, 'type'), objectAt(event, 'object')];
    if (!object || type === 'ERROR') {
      throw httpFailure({ status: Number(at(object, 'code') ?? 500), body: object }, this.feeds.transport.context);
    }
    this.heard = new Date();
    if (type !== 'BOOKMARK') this.subject.changed(typed(this.subject.scope.resource, object), type === 'DELETED');
  }

  private failed(cause: Unavailable, synced: boolean): number {
    this.fresh = false;
    // Watches expire and connections drop all the time. That is an outage only if listing again does not help.
    if (++this.failures === 1 && synced) return 0;
    if (this.failures <= 2) this.feeds.log(`Cannot follow ${this.subject.scope.resource.plural}: ${cause.message}`);
    this.subject.lost(cause, this.heard);
    return backOff(this.failures, cause, this.feeds.transport.limits);
  }

  private async refused(synced: boolean): Promise<number> {
    const { watching, transport } = this.feeds;
    watching.delete(this);
    const trouble = synced ? undefined : await this.subject.read();
    if (trouble || !this.fresh) return backOff(++this.failures, trouble, transport.limits);
    return this.subject.polled ? transport.limits.poll : Infinity;
  }

  private async poll(): Promise<number> {
    const { limits } = this.feeds.transport;
    const trouble = await this.subject.read();
    this.failures = trouble ? this.failures + 1 : 0;
    return trouble ? backOff(this.failures, trouble, limits) : limits.poll;
  }

  private async wait(pause: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.endPause = resolve;
      if (pause < Infinity) timer = setTimeout(resolve, pause);
    });
    clearTimeout(timer);
    this.endPause = undefined;
  }
}
