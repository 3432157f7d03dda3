import { identityOf, type KubeObject } from '../engine/object';
import { podTemplateOf } from '../engine/references/kinds';
import type { Manifest } from '../manifest/manifest';
import { mergeOptions, type Options } from '../options/options';
import { type Blocker, fails, type Removal, type Step, unchecked } from '../plan/step';
import { orderOf } from '../tools/choose';
import { deployingUser, type Order, type Stage } from '../units/procedure';
import type { Scene } from '../units/scene';
import { hasFailed, type Plan, type PlanItem, type Rendered } from '../units/unit';
import { type RequestResult, type Change, Changes, kindOfTopic } from '../world/changes';
import { findingFor, type Moment, type World } from '../world/world';
import { resultOfStep, asWritten, ifMissing } from './results';
import { blockerOf, blockersOf } from './blocking';
import { withCascades } from './cascade';
import { admitted } from './deletions';
import { type Job, jobsOf } from './jobs';
import { type ObjectAnswer, planObject } from './object';
import type { Predictor } from './predictor';
import { commonStyle, isGuessed } from './styles';

const POD_RULES = new Set<unknown>(['PriorityClass', 'RuntimeClass', 'LimitRange', 'ResourceQuota', 'Namespace']);

/** What a deploy meets. */
export interface DeploySetting extends Pick<Moment, 'others' | 'onRead'> {
  key: string;
  scene: Scene;
  predictor: Predictor;
  /** Set if it does not get to run. */
  blockedBy?: Blocker;
}

/** A deploy whose every step has been predicted. */
export interface FinishedDeploy {
  plans: Plan[];
  changes: () => Change[];
}

/** One unit of a deploy, with all that it asks for. */
interface UnitRequests {
  rendered: Rendered;
  options: Options;
  jobs: Job[];
  /** The steps that belong to no manifest. */
  steps: readonly Step[];
}

/** One request, at its place in the order. */
interface Slot {
  position: number;
  stage: Stage;
  job?: Job;
  removal?: Removal;
  answer?: ObjectAnswer | Promise<ObjectAnswer>;
}

/**
 * What one command or controller does: its requests in order, each of which meets the world that the earlier ones have
 * left. A request is predicted when it is first asked for, so a unit that only lends a ConfigMap costs little.
 */
export class Deploy {
  /** The objects that were asked about. */
  readonly jobs: readonly Job[];
  private readonly stages: Stage[];
  private readonly slots = new Map<Manifest | Step, Slot>();
  private readonly starts = new Map<Stage, number>();
  private readonly memory: Moment['memory'] = new Map();
  /** Of all that it writes or deletes. */
  private readonly kinds = new Set<unknown>();
  private readonly epoch: number;
  /** That of the last request for something that admits pods, or -1. */
  private lastRulePosition = -1;
  private known: Changes | undefined;

  private constructor(
    private readonly parts: readonly UnitRequests[],
    private readonly order: Order,
    /** The cluster of each set of flags. It lacks those that cannot be opened. */
    private readonly worlds: ReadonlyMap<Options, World>,
    private readonly setting: DeploySetting,
  ) {
    const all = parts.flatMap(({ jobs }) => jobs);
    const jobs = new Map(all.map((job) => [job.manifest, job]));
    this.jobs = parts.flatMap(askedOf);
    this.stages = order.stagesOf(
      [...jobs.keys()],
      parts.flatMap(({ steps }) => steps.filter(isRemoval)),
    );
    for (const stage of this.stages) {
      this.starts.set(stage, this.slots.size);
      for (const removal of stage.removals ?? []) {
        this.slots.set(removal, { position: this.slots.size, stage, removal });
      }
      for (const manifest of stage.manifests ?? []) {
        if (POD_RULES.has(manifest.object.kind)) this.lastRulePosition = this.slots.size;
        this.slots.set(manifest, { position: this.slots.size, stage, job: jobs.get(manifest) });
      }
    }
    for (const { manifest } of all) this.kinds.add(manifest.object.kind);
    for (const { rendered, steps } of parts) {
      for (const { kind } of rendered.contents.implied) this.kinds.add(kind);
      for (const { identity } of steps) this.kinds.add(identity.kind);
    }
    const isAlone = setting.others.all.length === 0 && parts.every(({ steps }) => steps.length === 0);
    this.epoch = setting.predictor.epochOf(setting.key, all, isAlone);
  }

  /** `units` are applied by one command. */
  static async of(units: readonly Rendered[], setting: DeploySetting): Promise<Deploy> {
    const { scene } = setting;
    const parts = await Promise.all(units.map((rendered) => partOf(rendered, scene)));
    const flags = new Set(parts.flatMap(({ options, jobs }) => [options, ...jobs.map((job) => job.options)]));
    const worlds = new Map<Options, World>();
    // The request that needs a cluster says why it cannot be opened.
    await Promise.allSettled([...flags].map(async (options) => worlds.set(options, await scene.connect(options))));
    const { rendered, options, jobs }: UnitRequests =
      parts.find((part) => part.jobs.length > 0) ?? (parts[0] as UnitRequests);
    const order = rendered.procedure.order ?? (await orderOf(jobs[0]?.options ?? options, scene));
    return new Deploy(parts, order, worlds, setting);
  }

  /** What it does if nothing stops it on the way. */
  get changes(): readonly Change[] {
    const { blockedBy } = this;
    if (!blockedBy) return this.own.all;
    return this.own.all.map((change) => ({ ...change, after: { is: 'stopped', by: blockedBy } }));
  }

  /** Predicts all that was asked about. The requests start in one turn, which lets the cluster answer many with one list. */
  async finish(onProgress?: () => void): Promise<FinishedDeploy> {
    const [asked, removals] = await Promise.all([
      Promise.all(this.parts.map((part) => this.answersOf(part, onProgress))),
      Promise.all(this.parts.map((part) => Promise.all(part.steps.map((step) => this.admit(step, part))))),
    ]);
    const sent = new Map<Slot | undefined, Step>();
    for (const [i, part] of this.parts.entries()) {
      for (const [j, { manifest }] of askedOf(part).entries()) {
        sent.set(this.slots.get(manifest), (asked[i]?.[j] as ObjectAnswer).step);
      }
      for (const [j, step] of part.steps.entries()) sent.set(this.slots.get(step), removals[i]?.[j] as Step);
    }
    const blockerAt = this.blockers(sent);
    const plans = await Promise.all(
      this.parts.map((part, i) => {
        const writes = askedOf(part).map(({ manifest, options }, j): PlanItem => {
          const { step, choice } = asked[i]?.[j] as ObjectAnswer;
          return {
            step: blocked(step, blockerAt(manifest)),
            options,
            manifest,
            definitionSource: choice?.definitionSource,
          };
        });
        const others = part.steps.map((step, j) => ({
          step: blocked(removals[i]?.[j] as Step, isRemoval(step) ? blockerAt(step) : undefined),
          options: part.options,
        }));
        const { only, contents } = part.rendered;
        return this.planOf(part, only && !hasFailed(contents) ? writes : [...writes, ...others]);
      }),
    );
    let changes: Change[] | undefined;
    return { plans, changes: () => (changes ??= this.changesAfter(plans)) };
  }

  /** What keeps the whole deploy from starting. */
  private get blockedBy(): Blocker | undefined {
    const refused = this.parts.flatMap(({ steps }) => steps).find(({ outcome }) => outcome === 'rejected');
    const said = this.parts.find(({ rendered }) => rendered.procedure.blockedBy)?.rendered.procedure.blockedBy;
    return this.setting.blockedBy ?? said ?? (refused && blockerOf(refused));
  }

  private blockers(sent: ReadonlyMap<Slot | undefined, Step>): (request: Manifest | Step) => Blocker | undefined {
    const { blockedBy } = this;
    if (blockedBy || ![...sent.values()].some(fails)) return () => blockedBy;
    const slots = [...this.slots.values()].filter((slot) => sent.has(slot));
    const blockers = blockersOf(
      slots.map((slot) => ({ step: sent.get(slot) as Step, stage: slot.stage })),
      this.stages,
    );
    const bySlot = new Map<Slot | undefined, Blocker | undefined>(slots.map((slot, i) => [slot, blockers[i]]));
    return (request) => bySlot.get(this.slots.get(request));
  }

  private async planOf({ rendered, options, jobs }: UnitRequests, predicted: readonly PlanItem[]): Promise<Plan> {
    const {
      unit: { render, mayRead, ...unit },
      contents,
      procedure,
    } = rendered;
    const world = this.worlds.get(options)?.at(this.momentAt(-1));
    const concluded = (world && (await procedure.conclude?.(predicted, world))) ?? predicted;
    const faults = new Map(jobs.flatMap(({ problem }) => (problem ? [[JSON.stringify(problem), problem]] : [])));
    const items = await withCascades(concluded, this.setting.scene);
    return { unit, contents, items, problems: [...contents.problems, ...faults.values()] };
  }

  /** An object that does not show who applies it is taken to be applied like the others of its unit. */
  private async answersOf(part: UnitRequests, onProgress?: () => void): Promise<ObjectAnswer[]> {
    const { predictor } = this.setting;
    const slots = askedOf(part).map(({ manifest }) => this.slots.get(manifest) as Slot);
    const first = slots.map((slot) => {
      const answer = this.answer(slot);
      return answer instanceof Promise && onProgress ? answer.finally(onProgress) : answer;
    });
    const answers = await this.withLastingPods(slots, await settled(first));
    if (!answers.some(isGuessed)) return answers;
    const common = commonStyle(answers);
    return settled(
      answers.map((answer, i) => {
        const style = isGuessed(answer) ? (common ?? predictor.lastStyleOf(answer.step)) : undefined;
        const slot = slots[i] as Slot;
        return style ? predictor.answer(this.requestAt(slot, slot.position), this.epoch, style) : answer;
      }),
    );
  }

  /** A controller keeps trying to start pods, so what admits them is what the whole deploy leaves behind. */
  private async withLastingPods(slots: readonly Slot[], answers: ObjectAnswer[]): Promise<ObjectAnswer[]> {
    const startsPods = ({ step }: ObjectAnswer): boolean =>
      (step.outcome === 'create' || step.outcome === 'change') &&
      podTemplateOf(step.assessment?.result ?? {}) !== undefined;
    const lastRule = this.lastRulePosition;
    const isEarly = (answer: ObjectAnswer, i: number): boolean =>
      (slots[i] as Slot).position < lastRule && startsPods(answer);
    if (!answers.some(isEarly)) return answers;
    const refusals = ({ step }: ObjectAnswer): number =>
      step.findings.filter(({ code }) => code === 'pods-refused').length;
    return settled(
      answers.map(async (answer, i) => {
        if (!isEarly(answer, i)) return answer;
        const later = await planObject(this.requestAt(slots[i] as Slot, lastRule + 1));
        return later.step.outcome === answer.step.outcome && refusals(later) !== refusals(answer) ? later : answer;
      }),
    );
  }

  private answer(slot: Slot): ObjectAnswer | Promise<ObjectAnswer> {
    if (slot.answer) return slot.answer;
    const answer = this.setting.predictor.answer(this.requestAt(slot, slot.position), this.epoch);
    return (slot.answer = slot.stage.hasDryRun ? this.afterDryRun(slot, answer) : answer);
  }

  /** A write that an earlier one of its stage would make possible is still refused by the dry run before them. */
  private async afterDryRun(slot: Slot, pending: ObjectAnswer | Promise<ObjectAnswer>): Promise<ObjectAnswer> {
    const answer = await pending;
    if (!answer.site?.target.admission?.isRehearsed || fails(answer.step)) return answer;
    const tried = await planObject(this.requestAt(slot, this.starts.get(slot.stage) ?? 0));
    return fails(tried.step) ? tried : answer;
  }

  private async admit(step: Step, { rendered, options }: UnitRequests): Promise<Step> {
    const slot = this.slots.get(step);
    const world = slot?.removal && [...this.worlds.values()].find(({ cluster }) => cluster.context === step.context);
    if (!slot?.removal || !world) return step;
    const user = deployingUser(rendered.procedure, options);
    slot.answer ??= admitted(slot.removal, world.at(this.momentAt(slot.position)), user).then((each) => ({
      step: each,
    }));
    return (await slot.answer).step;
  }

  private requestAt({ job, stage }: Slot, position: number): Parameters<typeof planObject>[0] {
    const kindsAt = stage.readsKindsAt ? this.starts.get(stage.readsKindsAt) : undefined;
    const [moment, kindMoment] = [this.momentAt(position), this.momentAt(kindsAt ?? position)];
    return { job: job as Job, scene: this.setting.scene, order: this.order, moment, kindMoment };
  }

  private momentAt(position: number): Moment {
    const { key, others, blockedBy } = this.setting;
    return {
      others,
      isBlocked: blockedBy !== undefined,
      own: { deploy: key, changesOn: this.changesOn, position },
      onRead: this.onRead,
      memory: this.memory,
    };
  }

  private readonly onRead = (topic: string, wantsSource: boolean): void => {
    this.setting.predictor.noteRead(topic);
    this.setting.onRead?.(topic, wantsSource);
  };

  /** A keystroke asks about autoscalers and quotas. Most files have none, and then their changes need not be listed. */
  private readonly changesOn = (topic: string): readonly Change[] =>
    this.kinds.has(kindOfTopic(topic)) ? this.own.on(topic) : [];

  private get own(): Changes {
    return (this.known ??= new Changes([
      ...this.implied(),
      ...[...this.slots.values()].flatMap((slot) => this.changeAt(slot)),
    ]));
  }

  private implied(): Change[] {
    return this.parts.flatMap(({ rendered: { contents }, options }) =>
      contents.implied.flatMap((object) => this.write(object, { options, contents }, -1, ifMissing)),
    );
  }

  private changeAt(slot: Slot): Change[] {
    const { job, removal, position } = slot;
    if (!job) return removal?.type === 'delete' ? this.deletion(removal, position) : [];
    const { manifest } = job;
    const after = async (...written: Parameters<typeof asWritten>): Promise<RequestResult> =>
      resultOfStep((await this.answer(slot)).step) ?? asWritten(...written);
    return this.write(manifest.object, job, position, after).map((change) => ({ ...change, manifest }));
  }

  private write(
    object: KubeObject,
    { options, contents }: Pick<Job, 'options' | 'contents'>,
    position: number,
    work: typeof asWritten,
  ): Change[] {
    const world = this.worlds.get(options);
    if (!world) return [];
    const { context, namespace: usual } = world.cluster;
    const written = identityOf(object);
    const identity = { ...written, namespace: written.namespace ?? contents.namespace ?? options.namespace ?? usual };
    let result: Promise<RequestResult> | undefined;
    const after = (): Promise<RequestResult> => (result ??= work(object, identity, world));
    return [{ deploy: this.setting.key, position, context, identity, object, isDeletion: false, after }];
  }

  private deletion(step: Removal, position: number): Change[] {
    const { context = '', identity, stored, blockedBy } = step;
    const after: RequestResult = blockedBy ? { is: 'stopped', by: blockedBy } : { is: 'deleted' };
    return [{ deploy: this.setting.key, position, context, identity, object: stored.live, isDeletion: true, after }];
  }

  /** What the plans really leave behind. A request that was not asked about stays as it was foreseen. */
  private changesAfter(plans: readonly Plan[]): Change[] {
    const items = plans.flatMap((plan) => plan.items);
    const steps = new Map(items.map(({ manifest, step }) => [manifest, step]));
    const isNarrowed = this.parts.some(({ rendered }) => rendered.only);
    const writes = this.changes.flatMap((change) => {
      if (change.isDeletion) return isNarrowed ? [change] : [];
      const step = change.manifest && steps.get(change.manifest);
      return [{ ...change, after: (step && resultOfStep(step)) ?? change.after }];
    });
    return [
      ...writes,
      ...items.flatMap(({ step }) => (step.type === 'delete' ? this.deletion(step, this.slots.size) : [])),
    ];
  }
}

async function partOf(rendered: Rendered, scene: Scene): Promise<UnitRequests> {
  const { unit, contents, procedure, only } = rendered;
  const options = mergeOptions([unit.flags.given, unit.flags.fallback]);
  // What a controller prunes bears on the other units, even if nobody has asked about it.
  const isWanted = !only || unit.deployedBy !== undefined || hasFailed(contents);
  const others = await (isWanted ? procedure.otherSteps?.() : undefined)?.catch((error: unknown) => [
    unchecked({ identity: unit.identity }, findingFor(error)),
  ]);
  return {
    rendered,
    options,
    jobs: await jobsOf(rendered, scene.workspace),
    steps: [...contents.steps, ...(others ?? [])],
  };
}

function askedOf({ jobs, rendered: { only } }: UnitRequests): Job[] {
  return only ? jobs.filter(({ manifest }) => only.has(manifest)) : jobs;
}

function isRemoval(step: Step): step is Removal {
  return step.type === 'delete' || step.type === 'orphan';
}

function blocked(step: Step, blockedBy: Blocker | undefined): Step {
  return blockedBy ? { ...step, blockedBy } : step;
}

/** On a keystroke nearly every answer is there already, and waiting for each would cost more than the check. */
async function settled<T>(answers: (T | Promise<T>)[]): Promise<T[]> {
  if (!answers.some((answer) => answer instanceof Promise)) return answers as T[];
  return Promise.all(answers.map((answer) => Promise.resolve(answer)));
}
