import { at, type Json, objectAt, stringAt } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import type { Unavailable } from '../cluster';
import { asUnavailable, httpFailure, isRefusal } from '../http/failures';
import { collectionPath, type RequestScope } from '../http/paths';
import type { Transport } from '../http/transport';
import type { Limits } from '../limits';
import { itemOf } from '../live/objects';
import { type Answer, isDefinite } from './answer';
import type { Lull } from './lull';

const WATCH_SECONDS = 600;
const REFUSAL_FACTOR = 6;
const ENDED_AT_ONCE = { status: 503, body: { kind: 'Status', message: 'it keeps ending a watch early' } };

/** What a feed keeps up to date. */
export interface FeedTarget {
  scope: RequestScope;
  /** The media type of the watch. */
  accept?: string;
  /** How often to read where there is no watch, if not at the usual pace. */
  poll?: number;
  /** Those whose age is the feed's. */
  answers(): Iterable<Answer>;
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
  all: Set<Feed>;
  /** Those that hold one of the limited watches. */
  watching: Set<Feed>;
  /** The next pause between lists. */
  lull: Lull;
  log: (message: string) => void;
}

/** Lists, watches from that version, and starts again whatever happens, until it is stopped. */
export class Feed {
  /** When it last read, for as long as it has no watch. */
  readAt: Date | undefined;
  private stopped = false;
  /** Whether a refresh has been asked for since the attempt began. */
  private wanted = false;
  private attempt = new AbortController();
  private endPause: (() => void) | undefined;
  private failures = 0;
  private lastFailure: Unavailable | undefined;
  private heard = new Date();
  /** The server refused a watch. It is asked again only on a refresh or after trouble, to spare its audit log. */
  private unwatchable = false;

  constructor(
    private readonly feeds: Feeds,
    private readonly target: FeedTarget,
  ) {
    feeds.all.add(this);
    void this.run();
  }

  /** Reads again, unless a watch is doing so. A read that is under way may be too old, so another follows it. */
  refresh(): void {
    [this.wanted, this.unwatchable] = [true, false];
    this.endPause?.();
  }

  /** Drops the watch, and lists again. */
  restart(): void {
    this.attempt.abort();
    this.endPause?.();
  }

  /** The server has fallen silent. The watch may look open, and still never deliver again. */
  interrupt(cause: Unavailable): void {
    this.target.lost(cause, this.readAt ?? new Date(Math.max(this.feeds.transport.heardAt, this.heard.getTime())));
    this.restart();
  }

  stop(): void {
    this.stopped = true;
    this.feeds.all.delete(this);
    this.feeds.watching.delete(this);
    this.restart();
  }

  private async run(): Promise<void> {
    const { watching, transport } = this.feeds;
    while (!this.stopped) {
      [this.attempt, this.wanted] = [new AbortController(), false];
      if (!this.unwatchable && watching.size < transport.limits.watches) watching.add(this);
      const pause = watching.has(this) ? await this.follow(this.attempt.signal) : await this.poll();
      if (pause > 0 && !this.wanted && !this.attempt.signal.aborted) await this.wait(pause);
    }
  }

  /** Returns how long to pause before the next attempt. */
  private async follow(signal: AbortSignal): Promise<number> {
    let synced = false;
    try {
      const version = await this.target.sync();
      [synced, this.heard] = [true, new Date()];
      // Some aggregated APIs have no versions, and so nothing to watch from.
      if (!version) return await this.refused(synced);
      // A check that waits for further lists goes first. The watch starts at that version, so it misses nothing.
      await this.feeds.lull.wait();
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
    const { scope, accept } = this.target;
    const query = { watch: 'true', resourceVersion: from, allowWatchBookmarks: 'true', timeoutSeconds: WATCH_SECONDS };
    const started = Date.now();
    const steady = (): boolean => Date.now() - started >= transport.limits.watchSteady;
    const onEvent = (event: Json | undefined): void => {
      if (!signal.aborted) this.receive(event);
    };
    const onOpen = (): void => this.readAt && this.setReadAt(undefined);
    try {
      const path = collectionPath(scope, query);
      await transport.watch({ path, accept, seconds: WATCH_SECONDS, signal, onOpen, onEvent });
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
    if (type !== 'BOOKMARK') this.target.changed(itemOf(this.target.scope, object), type === 'DELETED');
  }

  private failed(cause: Unavailable, synced: boolean): number {
    const pause = this.pauseAfter(cause);
    // Watches expire and connections drop all the time. That is an outage only if listing again does not help.
    if (this.failures === 1 && synced) return 0;
    if (this.failures <= 2) this.feeds.log(`Cannot follow ${this.target.scope.resource.plural}: ${cause.message}`);
    this.target.lost(cause, this.heard);
    return pause;
  }

  private refused(synced: boolean): Promise<number> {
    this.feeds.watching.delete(this);
    // After trouble, a right may have come between the refusal and the read that follows it.
    this.unwatchable = this.failures === 0 && !this.wanted;
    return this.poll(synced);
  }

  private async poll(alreadyRead = false): Promise<number> {
    const started = alreadyRead ? this.heard : new Date();
    const trouble = alreadyRead ? undefined : await this.target.read();
    if (!trouble || isDefinite(trouble)) this.setReadAt((this.heard = started));
    if (trouble) {
      this.unwatchable = false;
      return this.pauseAfter(trouble);
    }
    const { limits } = this.feeds.transport;
    const recovered = this.failures > 0;
    this.failures = 0;
    return recovered ? limits.retryFirst : (this.target.poll ?? limits.poll);
  }

  private setReadAt(readAt: Date | undefined): void {
    this.readAt = readAt;
    for (const answer of this.target.answers()) if (!answer.failure) answer.notify();
  }

  private pauseAfter(cause: Unavailable): number {
    // A refusal that follows a long outage starts with a short pause again.
    if (isDefinite(cause) && this.lastFailure && !isDefinite(this.lastFailure)) this.failures = 0;
    this.lastFailure = cause;
    return backOff(++this.failures, cause, this.feeds.transport.limits);
  }

  private async wait(pause: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.endPause = resolve;
      timer = setTimeout(resolve, pause);
    });
    clearTimeout(timer);
    this.endPause = undefined;
  }
}

/** The pause after the given number of failures in a row. Rights and kinds change more slowly than networks do. */
export function backOff(failures: number, cause: Unavailable, { retryFirst, retryLongest }: Limits): number {
  const pause = Math.min(retryFirst * 2 ** (failures - 1), retryLongest) * (isDefinite(cause) ? REFUSAL_FACTOR : 1);
  // Uneven pauses keep many watches from coming back at the same moment.
  return pause * (1 - Math.random() / 4);
}
