import type { Resource } from '../../engine/kind';
import type { KubeObject } from '../../engine/object';
import type { DryRunAnswer, DryRunRequest, ListQuery, Subscription } from '../cluster';
import { dryRun } from '../live/dry-run';
import { keyOfQuestion, type Question, QuestionReader } from '../question';
import type { Answer } from './answer';
import type { Follower } from './follower';

export class LiveSubscription extends QuestionReader implements Subscription {
  private readonly held = new Map<string, { answer: Answer; asked: boolean }>();
  private notice: NodeJS.Immediate | undefined;
  private closed = false;

  constructor(
    private readonly follower: Follower,
    private readonly onChange: () => void,
  ) {
    super();
  }

  get outage(): Subscription['outage'] {
    let oldest: Subscription['outage'];
    for (const { answer } of this.held.values()) {
      if (answer.outage && (!oldest || answer.outage.since < oldest.since)) oldest = answer.outage;
    }
    return oldest;
  }

  get readAt(): Date | undefined {
    let oldest: Date | undefined;
    for (const key of this.held.keys()) {
      const time = this.follower.readAt(key);
      if (time && (!oldest || time < oldest)) oldest = time;
    }
    return oldest;
  }

  pages(resource: Resource, query: ListQuery): AsyncIterable<readonly KubeObject[]> {
    return this.follower.fetcher.pages(resource, query);
  }

  dryRun(request: DryRunRequest): Promise<DryRunAnswer> {
    return dryRun(this.follower.fetcher.transport, request);
  }

  sweep(): void {
    for (const [key, holding] of this.held) {
      if (holding.asked) holding.asked = false;
      else this.release(key);
    }
  }

  refresh(): void {
    this.follower.refresh(this.held.keys());
  }

  close(): void {
    this.closed = true;
    clearImmediate(this.notice);
    for (const key of this.held.keys()) this.release(key);
  }

  protected ask(question: Question): Promise<unknown> {
    // An analysis may still be running when its file is closed. It must not start a watch that nobody stops.
    if (this.closed) return this.follower.fetcher.read(question);
    const key = keyOfQuestion(question);
    let holding = this.held.get(key);
    if (holding) holding.asked = true;
    else this.held.set(key, (holding = { answer: this.follower.hold(key, question, this.listener), asked: true }));
    return holding.answer.promise;
  }

  private release(key: string): void {
    this.held.delete(key);
    this.follower.release(key, this.listener);
  }

  /** Changes that arrive together are one change. */
  private readonly listener = (): void => {
    this.notice ??= setImmediate(() => {
      this.notice = undefined;
      this.onChange();
    });
  };
}
