import { asUnavailable } from '../http/failures';
import { collectionPath, objectPath } from '../http/paths';
import { scopeOf, type Source } from '../live/source';
import type { Question } from '../question';
import { Answer } from './answer';
import { CatalogKeeper } from './catalog-keeper';
import { Feed, type Feeds } from './feed';
import { listSubject } from './list-subject';
import { ObjectKeeper } from './object-keeper';

/** How one answer is being kept up to date. */
interface Upkeep {
  refresh(): void;
  stop(): void;
}

/** The answers that the subscriptions to one cluster share. Each is followed for as long as someone listens. */
export class Follower {
  private readonly followed = new Map<string, { answer: Answer; upkeep?: Upkeep }>();
  private readonly keepers = new Map<string, ObjectKeeper>();
  private readonly catalog: CatalogKeeper;
  private readonly feeds: Feeds;

  constructor(
    readonly source: Source,
    log: (message: string) => void,
  ) {
    this.feeds = { transport: source.transport, watching: new Set(), log };
    this.catalog = new CatalogKeeper(this.feeds, source.catalog);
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
    this.source.transport.retryLogin();
    for (const key of keys) this.followed.get(key)?.upkeep?.refresh();
  }

  close(): void {
    for (const key of this.followed.keys()) this.drop(key);
  }

  private start(key: string, question: Question): Answer {
    const answer = new Answer(() => this.source.read(question));
    try {
      this.source.transport.closed.throwIfAborted();
      this.followed.set(key, { answer, upkeep: this.keep(question, answer) });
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
  }

  /** Throws if the question has an impossible name in it. */
  private keep(question: Question, answer: Answer): Upkeep {
    if (question.about === 'object') return this.keepObject(question, answer);
    if (question.about === 'list') {
      const scope = scopeOf(question);
      collectionPath(scope);
      return new Feed(this.feeds, listSubject(this.source.transport, scope, answer));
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
    return {
      refresh: () => keeper.refresh(name),
      stop: () => {
        keeper.remove(name);
        if (keeper.isEmpty) this.keepers.delete(path);
      },
    };
  }
}
