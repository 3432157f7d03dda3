import { setTimeout as sleep } from 'node:timers/promises';
import type { Limits } from '../limits';
import type { Reply } from './body';

const RETRIES = { fault: 2, throttled: 5 };
/** When this many resources fail with no success between them, it is the cluster that fails. */
const WIDESPREAD = 3;
const CLUSTER = '';

/** Keeps requests back after a 429 or a 5xx. */
interface Hold {
  reply: Reply;
  /** How many tries in a row have failed. Requests that were under way together are one try. */
  strikes: number;
  until: number;
  /** The one request that is finding out whether the trouble is over. */
  trial?: Promise<unknown>;
}

/**
 * Backs off for all requests together, so that a server in trouble is asked no more often for many objects than for one.
 * A 429 holds back the whole cluster. A 5xx holds back its own resource, whose webhook may be all that is broken.
 */
export class Brake {
  private readonly holds = new Map<string, Hold>();
  private readonly failing = new Set<string>();

  constructor(
    private readonly limits: Limits,
    private readonly signal: AbortSignal,
  ) {}

  /** Whether the server has asked for a pause that is not over. */
  get throttled(): boolean {
    const hold = this.holds.get(CLUSTER);
    return hold?.reply.status === 429 && hold.until > Date.now();
  }

  /** Sends, waits and tries again. With no `resource`, a 5xx is an answer: a dry run can be refused with one. */
  async send(resource: string | undefined, attempt: () => Promise<Reply>): Promise<Reply> {
    for (let retries = 0; ;) {
      const scope = this.holds.has(CLUSTER) || resource === undefined ? CLUSTER : resource;
      const hold = this.holds.get(scope);
      const pause = (hold?.until ?? 0) - Date.now();
      if (hold?.trial) await hold.trial;
      else if (hold && pause > 0) {
        if (hold.strikes > retriesAfter(hold.reply) || pause > this.limits.requestTimeout) return hold.reply;
        await sleep(pause, undefined, { signal: this.signal });
      } else {
        const reply = await this.try(attempt, scope, resource);
        if (!isTrouble(reply, resource) || retries++ >= retriesAfter(reply)) return reply;
      }
    }
  }

  /** Learns from a request that did not wait here. */
  note(reply: Reply): void {
    if (reply.status === 429) this.strike(reply, CLUSTER, undefined);
  }

  /** The user did something, so only the pauses that the server named still hold. */
  release(): void {
    for (const [scope, { reply }] of this.holds) if (!reply.retryAfter) this.holds.delete(scope);
    this.failing.clear();
  }

  private try(attempt: () => Promise<Reply>, scope: string, resource: string | undefined): Promise<Reply> {
    const hold = this.holds.get(scope);
    const sent = attempt().then((reply) => {
      if (isTrouble(reply, resource)) {
        if (resource !== undefined) this.failing.add(resource);
        const wide = reply.status === 429 || this.failing.size >= WIDESPREAD;
        this.strike(reply, wide ? CLUSTER : (resource ?? CLUSTER), hold);
      } else this.failing.clear();
      if (hold && this.holds.get(scope) === hold) this.holds.delete(scope);
      return reply;
    });
    if (hold) hold.trial = sent.catch(() => undefined).then(() => (hold.trial = undefined));
    return sent;
  }

  private strike(reply: Reply, scope: string, tried: Hold | undefined): void {
    const { retryFirst, retryLongest, retryAfterLongest } = this.limits;
    const known = this.holds.get(scope);
    const strikes = Math.max(known?.strikes ?? 0, (tried?.strikes ?? 0) + 1);
    const pause = reply.retryAfter ?? Math.min(retryFirst * 2 ** (strikes - 1), retryLongest);
    const until = Date.now() + Math.min(pause, retryAfterLongest);
    if (!known || until >= known.until) this.holds.set(scope, { reply, strikes, until });
  }
}

function isTrouble({ status }: Reply, resource: string | undefined): boolean {
  return status === 429 || (status >= 500 && resource !== undefined);
}

function retriesAfter({ status }: Reply): number {
  return status === 429 ? RETRIES.throttled : RETRIES.fault;
}
