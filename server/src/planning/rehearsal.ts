import { equal } from '../engine/json';
import { withoutEntries } from '../engine/managed-fields';
import { identityKey } from '../engine/object';
import { type Change, Changes, topicsOf } from '../world/changes';

/** What one attempt at a unit has asked the world. */
export class Reads {
  /** For each topic, whether it also matters where an unchanged object is written. */
  readonly topics = new Map<string, boolean>();

  constructor(
    /** The round in which it was asked. */
    readonly round: number,
    /** The deploy whose own changes were left out of the answers. */
    readonly without?: string,
  ) {}

  readonly note = (topic: string, wantsSource: boolean): void => {
    if (wantsSource || !this.topics.has(topic)) this.topics.set(topic, wantsSource);
  };
}

/** A deploy has changed what it does on some topic. */
interface Update {
  round: number;
  deploy: string;
  /** Only the place where the object is written is another. */
  isOnlySource: boolean;
}

/**
 * Deploys that run side by side. Controllers try again until they succeed, and so do people, so the plan is where they
 * settle: in each round some deploys lay their changes on the world, and those that had read otherwise go again.
 */
export class Rehearsal {
  private round = 0;
  private readonly byDeploy = new Map<string, readonly Change[]>();
  private readonly revisions = new Map<string, Update[]>();
  /** The objects that some deploy has deleted. A write to one of them counts even if it changes nothing. */
  private readonly deleted = new Set<string>();
  private known: Changes | undefined;

  /** All that has been laid so far. Later rounds do not alter it. */
  get changes(): Changes {
    return (this.known ??= new Changes([...this.byDeploy.values()].flat()));
  }

  /** One that goes on from here, and leaves this one as it is. */
  copy(): Rehearsal {
    return Object.assign(new Rehearsal(), {
      round: this.round,
      byDeploy: new Map(this.byDeploy),
      revisions: new Map([...this.revisions].map(([topic, all]) => [topic, [...all]])),
      deleted: new Set(this.deleted),
    });
  }

  changesOf(deploy: string): readonly Change[] {
    return this.byDeploy.get(deploy) ?? [];
  }

  /** For noting what is asked of `changes` as they are now. */
  reads(without?: string): Reads {
    return new Reads(this.round, without);
  }

  /** Ends a round. The changes of each of these deploys take the place of its earlier ones. */
  lay(results: ReadonlyMap<string, readonly Change[]>): void {
    for (const [deploy, changes] of results) {
      const earlier = new Map(this.changesOf(deploy).map((change) => [keyOf(change), change]));
      for (const change of changes) {
        this.revise(earlier.get(keyOf(change)), change);
        earlier.delete(keyOf(change));
      }
      for (const change of earlier.values()) this.revise(undefined, change);
      this.byDeploy.set(deploy, changes);
    }
    this.known = undefined;
    this.round++;
  }

  /** Whether any answer would be another now. */
  isOutdated({ topics, round, without }: Reads): boolean {
    for (const [topic, wantsSource] of topics) {
      const bears = (each: Update): boolean =>
        each.round >= round && each.deploy !== without && (wantsSource || !each.isOnlySource);
      if (this.revisions.get(topic)?.some(bears)) return true;
    }
    return false;
  }

  private revise(earlier: Change | undefined, change: Change): void {
    if (earlier && isSame(earlier, change)) return;
    const key = identityKey(change.identity);
    if (change.isDeletion) this.deleted.add(key);
    const isOnlySource = !mayAlter(change) && !(earlier && mayAlter(earlier)) && !this.deleted.has(key);
    const revision = { round: this.round, deploy: change.deploy, isOnlySource };
    for (const topic of topicsOf(change)) {
      const known = this.revisions.get(topic) ?? [];
      const last = known.at(-1);
      const isSaid = last?.round === revision.round && last.deploy === revision.deploy && !last.isOnlySource;
      if (!isSaid) known.push(revision);
      this.revisions.set(topic, known);
    }
  }
}

function keyOf({ context, identity, isDeletion }: Change): string {
  return `${context} ${identityKey(identity)} ${isDeletion}`;
}

function mayAlter({ after }: Change): boolean {
  return typeof after === 'function' || after.is === 'deleted' || (after.is === 'stored' && after.isChanged);
}

/** Requests that are yet to be predicted are compared by what they send. */
function isSame(one: Change, other: Change): boolean {
  const [a, b] = [one.after, other.after];
  if (!equal(one.object, other.object)) return false;
  if (typeof a === 'function' || typeof b === 'function') return typeof a === typeof b;
  if (a.is !== 'stored' || b.is !== 'stored') return a.is === b.is;
  return a.isChanged === b.isChanged && equal(withoutEntries(a.object), withoutEntries(b.object));
}
