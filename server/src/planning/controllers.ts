import { equal } from '../engine/json';
import { withoutEntries } from '../engine/managed-fields';
import { groupKindOf, identityKey, identityOf } from '../engine/object';
import type { Finding } from '../findings/finding';
import { notChecked, Undecided } from '../findings/not-checked';
import { mergeOptions } from '../options/options';
import { type Blocker, fails } from '../plan/step';
import { failure } from '../units/scene';
import type { Repository } from '../units/tool';
import {
  type Defined,
  type Definition,
  type InRepository,
  type Plan,
  readyUnit,
  type Rendered,
  type Unit,
} from '../units/unit';
import { type Change, type Changes, topicsOf, topics } from '../world/changes';
import type { World } from '../world/world';
import { requireRoom } from './capacity';
import { Deploy } from './deploy';
import { follow, type Followed, MOST_UNITS } from './following';
import { inWorstOrder } from './orders';
import type { Planning } from './planner';
import { Predictor } from './predictor';
import { type Reads, Rehearsal } from './rehearsal';
import { gitOpsOf, type Starts } from './starts';
import { inWaves, readAhead } from './waves';

/** One attempt of a controller at one definition. */
interface UnitAttempt {
  followed: Followed;
  /** Absent if the definition has no unit in this cluster. */
  unit: Unit | undefined;
  /** What making and rendering the unit has asked, and what its steps have. */
  reads: Reads[];
  count: number;
  /** In a second rehearsal: whether an attempt of the first is to be made again, or holds until something changes. */
  inherited?: 'due' | 'kept';
  /** These are set once it has had its turn. */
  rendered?: Rendered;
  blockedBy?: Blocker;
  deploy?: Deploy;
  plan?: Plan;
  /** The plan in the worst order, if it can run early. It is set once all units have settled. */
  worst?: Plan;
  result?: Rendered;
}

/** It stops units whose results keep changing each other. */
const MOST_ATTEMPTS = 12;
const GIVEN = 'given';

const TOO_MANY = notChecked(
  'too-large',
  `This checkout defines more than ${MOST_UNITS} units, which is the limit. Name a part of it with --gitops.`,
);

/** Plays Flux and Argo CD: follows the definitions of a repository, and rehearses their units until they settle. */
export class Controllers {
  private rehearsal = new Rehearsal();
  private readonly predictor: Predictor;
  private attempts = new Map<string, UnitAttempt>();
  private starts: Pick<Starts, 'roots' | 'parents'> = { roots: [], parents: new Map() };
  /** Undefined if there may be more to do. */
  private units: Rendered[] | undefined;
  private hasTriedOrders = false;
  private turn: Promise<unknown> = Promise.resolve();

  /** `given` are the objects of the `--gitops` files. What cannot be followed is added to `gaps`. */
  constructor(
    private readonly repository: Omit<Repository, 'find' | 'all'>,
    given: readonly Definition[],
    private readonly gaps: Finding[],
    private readonly planning: Planning,
  ) {
    this.predictor = planning.predictor ?? new Predictor();
    this.rehearsal.lay(new Map([[GIVEN, given.map((definition) => this.mention(definition, GIVEN))]]));
  }

  from(starts: Pick<Starts, 'roots' | 'parents'>): this {
    this.starts = starts;
    return this;
  }

  /** Every unit, with its plan. */
  planAll(): Promise<Rendered[]> {
    return this.inTurn(() => true, true);
  }

  /** The units that are cheap to render, and the costly ones that are wanted. Only the steps that they ask each other for are predicted. */
  render(isWanted: (unit: Unit) => boolean): Promise<Rendered[]> {
    return this.inTurn(isWanted, false);
  }

  private readonly again: InRepository['again'] = async (deploys, scene) => {
    await this.turn;
    const { given, fallback } = this.repository.flags;
    const world = await scene.connect(mergeOptions([given, fallback]));
    const copy = new Controllers({ ...this.repository, scene, world, notes: [] }, [], [], {}).from(this.starts);
    copy.rehearsal = this.rehearsal.copy();
    for (const [key, attempt] of this.attempts) {
      copy.attempts.set(key, { ...attempt, count: 1, inherited: deploys.has(key) ? 'due' : 'kept' });
    }
    return copy.inTurn(() => true, this.hasTriedOrders);
  };

  /** The repository as the rounds so far have left it. */
  repositoryNow(reads?: Reads, isBlocked = false): Repository {
    const world = this.worldNow(reads, isBlocked);
    return {
      ...this.repository,
      find: (...address) => world.find(...address),
      all: (groupKind) => world.all(groupKind),
    };
  }

  private worldNow(reads?: Reads, isBlocked = false): World {
    return this.repository.world.at({
      others: this.rehearsal.changes,
      isBlocked,
      onRead: reads?.note,
      memory: new Map(),
    });
  }

  private inTurn(isWanted: (unit: Unit) => boolean, isWhole: boolean): Promise<Rendered[]> {
    const work = this.turn.then(async () => {
      while (await this.round(isWanted, isWhole)) this.units = undefined;
      if (isWhole && !this.hasTriedOrders) await this.tryOrders();
      return (this.units ??= this.results());
    });
    this.turn = work.catch(() => undefined);
    return work;
  }

  private async tryOrders(): Promise<void> {
    const plans = await this.worstPlans([...this.attempts.values()]);
    for (const [key, attempt] of this.attempts) attempt.worst = plans.get(key);
    this.hasTriedOrders = true;
    this.units = undefined;
  }

  /** Controllers do not wait for each other, so a unit can run before its definition or its values have changed. */
  private worstPlans(attempts: readonly UnitAttempt[]): Promise<Map<string, Plan>> {
    const settled = attempts.flatMap(({ followed: { key }, plan, blockedBy, reads: [reads] }) =>
      plan ? [{ key, plan, blockedBy, topics: [...(reads?.topics.keys() ?? [])] }] : [],
    );
    const isDue = (key: string): boolean => !this.attempts.get(key)?.inherited;
    const units = new Map([...this.attempts].flatMap(([key, { unit }]) => (unit ? [[key, unit] as const] : [])));
    return inWorstOrder(settled, isDue, units, this.rehearsal.changes, this.repository);
  }

  /** False if there was nothing left to do. */
  private async round(isWanted: (unit: Unit) => boolean, isWhole: boolean): Promise<boolean> {
    const hasChanged = !this.units && (await this.refresh());
    const open = [...this.attempts.values()].filter(
      ({ unit, rendered, plan, inherited }) =>
        unit && !inherited && (isWhole ? !plan : !rendered) && (!unit.mayRead || isWanted(unit)),
    );
    // A costly unit waits for the cheap ones, which may yet change its values.
    const cheap = open.filter(({ unit }) => !unit?.mayRead);
    const candidates = cheap.length > 0 ? cheap : open;
    const keys = new Set(candidates.map(({ followed }) => followed.key));
    const ready = candidates.filter(({ unit }) => !unit?.waitsFor?.some((each) => keys.has(identityKey(each))));
    const due = ready.length > 0 ? ready : candidates;
    if (due.length > 0) await this.play(due, isWhole);
    return hasChanged || due.length > 0;
  }

  /** Starts a new attempt for each definition that is new, or for which something has changed. True if any did. */
  private async refresh(): Promise<boolean> {
    const before = this.attempts;
    const all = await follow(this.starts, (key) => this.knownOf(key), this.worldNow());
    if (all.length > MOST_UNITS && !this.gaps.includes(TOO_MANY)) this.gaps.push(TOO_MANY);
    const attempts = await Promise.all(
      all.slice(0, MOST_UNITS).map(async (followed) => {
        const last = before.get(followed.key);
        if (!last || (!this.holds(last, followed) && this.mayRetry(last))) {
          return this.attempt(followed, (last?.count ?? 0) + 1);
        }
        last.followed = { ...last.followed, cycles: followed.cycles };
        return last;
      }),
    );
    this.attempts = new Map(attempts.map((attempt) => [attempt.followed.key, attempt]));
    const gone = [...before].filter(
      ([key]) => !this.attempts.get(key)?.unit && this.rehearsal.changesOf(key).length > 0,
    );
    if (gone.length > 0) this.rehearsal.lay(new Map(gone.map(([key]) => [key, []])));
    return gone.length > 0 || attempts.some((attempt) => attempt !== before.get(attempt.followed.key));
  }

  private knownOf(key: string): { rendered?: Rendered; children: Change[] } | undefined {
    const attempt = this.attempts.get(key);
    const changes = this.rehearsal.changesOf(key);
    const isAwaited = attempt?.unit && !attempt.unit.mayRead && !attempt.rendered && attempt.count === 1;
    if (!attempt || isAwaited) return undefined;
    const children = changes.filter(
      ({ identity, isDeletion }) => !isDeletion && gitOpsOf(identity, this.repository.scene),
    );
    return { rendered: attempt.rendered, children };
  }

  private holds(attempt: UnitAttempt, { definition, blockedBy }: Followed): boolean {
    const old = attempt.followed;
    const isSameDefinition =
      Boolean(old.definition.manifest) === Boolean(definition.manifest) &&
      (old.definition.object === definition.object ||
        equal(withoutEntries(old.definition.object), withoutEntries(definition.object)));
    if (attempt.inherited === 'due' || !isSameDefinition || old.blockedBy?.why !== blockedBy?.why) return false;
    if (attempt.rendered && attempt.blockedBy?.why !== this.blockerOf(attempt)?.why) return false;
    return !attempt.reads.some((reads) => this.rehearsal.isOutdated(reads));
  }

  private mayRetry({ count, unit }: UnitAttempt): boolean {
    if (count < MOST_ATTEMPTS) return true;
    const gap = notChecked(
      'beyond-model',
      `What ${unit?.name ?? 'a unit'} deploys keeps changing what it reads, so it does not settle. Look for definitions or sources that undo each other.`,
    );
    if (!this.gaps.some(({ message }) => message === gap.message)) this.gaps.push(gap);
    return false;
  }

  private async attempt(followed: Followed, count: number): Promise<UnitAttempt> {
    const reads = this.rehearsal.reads();
    const { definition, key } = followed;
    const { scene, flags } = this.repository;
    const identity = identityOf(definition.object);
    const made = await this.unitOf(followed, reads).catch((error: unknown) => {
      scene.signal?.throwIfAborted();
      const name = `the ${identity.kind} ${identity.namespace ?? ''}/${identity.name}`;
      const entry = definition.manifest?.locate([])[0].file ?? '';
      return readyUnit(
        { key, name, identity, entry, flags, deployedBy: definition },
        failure({ identity, entry }, error),
      ).unit;
    });
    if (!made) return { followed, unit: undefined, reads: [reads], count };
    // Rules that match a unit's own file hold for it, as they do for `-k`. Its cluster is the repository's.
    const { ignore, namespace } = await scene.workspace.fallback(made.entry);
    const fallback = mergeOptions([made.flags.fallback, { ignore, namespace }]);
    return { followed, unit: { ...made, flags: { ...made.flags, fallback } }, reads: [reads], count };
  }

  /** A definition whose own values are not known says nothing sure about its objects. */
  private async unitOf({ definition, lineage, blockedBy }: Followed, reads: Reads): Promise<Unit | undefined> {
    const fragment = lineage.length > 1 ? definition.manifest?.fragment : undefined;
    if (fragment) throw new Undecided('fragment', `What it deploys is not known. ${fragment}`);
    return gitOpsOf(identityOf(definition.object), this.repository.scene)?.unitOf(
      definition,
      this.repositoryNow(reads, blockedBy !== undefined),
    );
  }

  /** One round: these units are rendered, meet the world as it is, and lay their changes on it. */
  private async play(due: readonly UnitAttempt[], isWhole: boolean): Promise<void> {
    const { scene } = this.repository;
    const others = this.rehearsal.changes;
    const start = async (attempt: UnitAttempt): Promise<Deploy> => {
      const { key } = attempt.followed;
      const reads = this.rehearsal.reads(key);
      const rendered = attempt.rendered ?? (await scene.open(attempt.unit as Unit));
      const blockedBy = this.blockerOf(attempt);
      const deploy = await Deploy.of([rendered], {
        key,
        scene,
        predictor: this.predictor,
        others,
        blockedBy,
        onRead: reads.note,
      });
      Object.assign(attempt, { rendered, blockedBy, deploy, reads: [attempt.reads[0], reads] });
      return deploy;
    };
    const overlaps = isWhole && this.planning.rendersAll === true;
    if (overlaps) for (const { unit } of due) readAhead(unit as Unit, due.length, scene);
    const gate = inWaves(due.length, overlaps, () =>
      requireRoom([...this.attempts.values()].flatMap(({ deploy }) => deploy?.jobs ?? [])),
    );
    const results = await Promise.all(
      due.map(async (attempt) => {
        const deploy = await start(attempt);
        if (!isWhole) return undefined;
        await gate();
        return deploy.finish(this.planning.progress?.expect(deploy.jobs.length));
      }),
    );
    const laid = due.map((attempt, i): [string, Change[]] => {
      const { key } = attempt.followed;
      attempt.plan = results[i]?.plans[0];
      const generated = attempt.rendered?.contents.defines.map((definition) => this.mention(definition, key)) ?? [];
      const changes = [...(results[i]?.changes() ?? attempt.deploy?.changes ?? []), ...generated];
      return [key, [...changes, ...this.madeOnTheWay(attempt, changes)]];
    });
    this.rehearsal.lay(new Map(laid));
  }

  /**
   * A unit can deploy its own definition, its source or its variables. If it then fails or stops, those changes have
   * happened all the same. Without them it would succeed again, and never settle.
   */
  private madeOnTheWay({ followed, reads: [reads] }: UnitAttempt, changes: readonly Change[]): Change[] {
    const identity = identityOf(followed.definition.object);
    const own = topics.named(groupKindOf(identity), identity.name);
    const happens = ({ after }: Change): boolean => typeof after === 'function' || after.is !== 'stopped';
    const earlier = this.rehearsal
      .changesOf(followed.key)
      .filter(
        (change) => happens(change) && topicsOf(change).some((topic) => topic === own || reads?.topics.has(topic)),
      );
    if (earlier.length === 0) return [];
    const replaced = new Set(changes.filter(happens).map((change) => identityKey(change.identity)));
    return earlier.filter((change) => !replaced.has(identityKey(change.identity)));
  }

  private blockerOf({ followed, unit }: UnitAttempt): Blocker | undefined {
    if (followed.blockedBy) return followed.blockedBy;
    const failing = unit?.waitsFor?.find((identity) => {
      const { rendered, plan, blockedBy } = this.attempts.get(identityKey(identity)) ?? {};
      return (
        blockedBy ??
        (rendered?.contents.problems.length || plan?.items.some(({ step }) => fails(step) && !step.blockedBy))
      );
    });
    return (
      failing && {
        identity: failing,
        why: `${unit?.name} waits for the ${failing.kind} ${failing.name}, which does not get ready`,
      }
    );
  }

  /** A definition that no step of ours applies, and that is to be found all the same. */
  private mention({ object, manifest, isChanged = false }: Defined, deploy: string): Change {
    const { context } = this.repository.world.cluster;
    const after = { is: 'stored', object, isChanged } as const;
    return { deploy, position: 0, context, identity: identityOf(object), object, manifest, isDeletion: false, after };
  }

  private readonly changes = (): Changes => this.rehearsal.changes;

  private readonly isRead = (topic: string): boolean =>
    [...this.attempts.values()].some(({ reads: [reads] }) => reads?.topics.has(topic));

  /** A unit is the same instance for as long as it has no new attempt, since many files lead to it. */
  private results(): Rendered[] {
    return [...this.attempts.values()].flatMap((attempt) => {
      const { rendered, followed, blockedBy } = attempt;
      if (!rendered || attempt.inherited) return [];
      const own = attempt.worst ?? attempt.plan;
      if (attempt.result && attempt.result.inRepository?.plan === own && followed.cycles.length === 0) {
        return [attempt.result];
      }
      const { cycles, key } = followed;
      const contents = { ...rendered.contents, problems: [...rendered.contents.problems, ...cycles] };
      const plan = own && cycles.length > 0 ? { ...own, problems: [...own.problems, ...cycles] } : own;
      const topics = [...(attempt.reads[0]?.topics.keys() ?? [])];
      const {
        changes,
        isRead,
        again,
        repository: { root, scene },
      } = this;
      const inRepository = { root, scene, changes, isRead, again, deploy: key, topics, blockedBy, plan };
      const inWorstOrder = async (plan: Plan): Promise<Plan> =>
        (await this.worstPlans([{ ...attempt, plan }])).get(key) ?? plan;
      return [(attempt.result = { ...rendered, contents, inRepository: { ...inRepository, inWorstOrder } })];
    });
  }
}
