import type { KubeObject } from '../../engine/object';
import { asUnavailable } from '../http/failures';
import { collectionPath, objectPath, type RequestScope } from '../http/paths';
import type { Transport } from '../http/transport';
import { type Fetcher, scopeOf } from '../live/fetcher';
import { keyOf, listAll, METADATA, sorted } from '../live/objects';
import type { Question } from '../question';
import { Answer, reloadAll } from './answer';
import { CatalogKeeper } from './catalog-keeper';
import { Feed, type Feeds, type FeedTarget } from './feed';
import { Heartbeat } from './heartbeat';
import { Lull } from './lull';
import { ObjectKeeper } from './object-keeper';

/** A check goes from one wave of lists to the next in less than this. */
const LULL_MS = 20;

/** How one answer is being kept up to date. */
interface Upkeep {
  readonly readAt?: Date;
  refresh(): void;
  stop(): void;
}

/** The answers that the subscriptions to one cluster share. Each is followed for as long as someone listens. */
export class Follower {
  private readonly followed = new Map<string, { answer: Answer; upkeep?: Upkeep }>();
  private readonly keepers = new Map<string, ObjectKeeper>();
  private readonly catalog: CatalogKeeper;
  private readonly feeds: Feeds;
  private readonly heartbeat: Heartbeat;

  constructor(
    readonly fetcher: Fetcher,
    log: (message: string) => void,
  ) {
    this.feeds = { transport: fetcher.transport, all: new Set(), watching: new Set(), lull: new Lull(LULL_MS), log };
    this.heartbeat = new Heartbeat(this.feeds);
    this.catalog = new CatalogKeeper(this.feeds, fetcher.catalog);
  }

  hold(key: string, question: Question, listener: () => void): Answer {
    const known = this.followed.get(key);
    // Another file's copy may be old, if it cannot be watched.
    if (question.about === 'object' || question.about === 'list') known?.upkeep?.refresh();
    const answer = known?.answer ?? this.start(key, question);
    answer.listeners.add(listener);
    return answer;
  }

  release(key: string, listener: () => void): void {
    const listeners = this.followed.get(key)?.answer.listeners;
    if (listeners?.delete(listener) && listeners.size === 0) this.drop(key);
  }

  refresh(keys: Iterable<string>): void {
    this.fetcher.transport.retry();
    void this.heartbeat.beat();
    for (const key of keys) this.followed.get(key)?.upkeep?.refresh();
  }

  /** When the answer was last read, if it has a value and no watch. */
  readAt(key: string): Date | undefined {
    const { answer, upkeep } = this.followed.get(key) ?? {};
    return answer?.failure ? undefined : upkeep?.readAt;
  }

  close(): void {
    for (const key of this.followed.keys()) this.drop(key);
  }

  private start(key: string, question: Question): Answer {
    const answer = new Answer(() => this.fetcher.read(question));
    // Nobody should wait out a request to learn what is known already. The read is tried all the same.
    const { silence } = this.heartbeat;
    if (silence) answer.fail(silence);
    try {
      this.fetcher.transport.closed.throwIfAborted();
      this.followed.set(key, { answer, upkeep: this.keep(question, answer) });
      this.heartbeat.start();
    } catch (error) {
      answer.fail(asUnavailable(error));
      this.followed.set(key, { answer });
    }
    return answer;
  }

  private drop(key: string): void {
    const { answer, upkeep } = this.followed.get(key) ?? {};
    this.followed.delete(key);
    // Someone may still be waiting for it.
    if (answer?.pending) void answer.reload();
    upkeep?.stop();
    if (this.followed.size === 0) this.heartbeat.stop();
  }

  /** Throws if the question has an impossible name in it. */
  private keep(question: Question, answer: Answer): Upkeep {
    if (question.about === 'object') return this.keepObject(question, answer);
    if (question.about === 'list') {
      const scope = scopeOf(question);
      collectionPath(scope);
      return new Feed(this.feeds, listTarget(this.fetcher.transport, scope, answer));
    }
    this.catalog.add(answer);
    return { refresh: () => this.catalog.refresh(answer), stop: () => this.catalog.remove(answer) };
  }

  private keepObject({ resource, namespace, name }: Extract<Question, { about: 'object' }>, answer: Answer): Upkeep {
    objectPath(resource, namespace, name);
    const path = collectionPath({ resource, namespace });
    const keeper = this.keepers.get(path) ?? new ObjectKeeper(this.feeds, { resource, namespace });
    this.keepers.set(path, keeper);
    keeper.add(name, answer);
    return new ObjectUpkeep(keeper, name, () => this.keepers.delete(path));
  }
}

class ObjectUpkeep implements Upkeep {
  constructor(
    private readonly keeper: ObjectKeeper,
    private readonly name: string,
    private readonly onEmpty: () => void,
  ) {}

  get readAt(): Date | undefined {
    return this.keeper.feedOf(this.name)?.readAt;
  }

  refresh(): void {
    this.keeper.feedOf(this.name)?.refresh();
  }

  stop(): void {
    this.keeper.remove(this.name);
    if (this.keeper.isEmpty) this.onEmpty();
  }
}

/** Keeps the answer to a `list` up to date. */
function listTarget(transport: Transport, scope: RequestScope, answer: Answer): FeedTarget {
  return {
    scope,
    accept: scope.namesOnly ? METADATA : undefined,
    sync: async () => {
      const { items, version } = await listAll(transport, scope);
      answer.set(items);
      return version;
    },
    answers: () => [answer],
    read: () => reloadAll([answer]),
    changed: (object, deleted) => {
      const key = keyOf(object);
      const others = (answer.value as KubeObject[]).filter((item) => keyOf(item) !== key);
      answer.set(deleted ? others : sorted([...others, object]));
    },
    lost: (cause, since) => answer.fail(cause, since),
  };
}
