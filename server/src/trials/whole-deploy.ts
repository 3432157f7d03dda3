// A fix that works on its own object can still be undone by the rest of the deploy, or do harm there. So the deploy is
// rehearsed again with the fix, in each order.
import { applyEdits } from '../engine/edit';
import { equal, listAt, stringAt, stringifyJson } from '../engine/json';
import { grouped, groupedByEach, once } from '../engine/maps';
import { groupKindOf } from '../engine/object';
import { valueAt } from '../engine/path';
import { rememberingFor } from '../engine/remembering';
import { type Finding, type Fix } from '../findings/finding';
import { isUnsafeOrder } from '../findings/unsafe-order';
import { isLoss, keyOf, type Step } from '../plan/step';
import { rehearseUnits } from '../planning/planner';
import { gitOpsOf } from '../planning/starts';
import type { Scene } from '../units/scene';
import { itemsOf, type Plan, type Planned, type Rendered } from '../units/unit';
import { ADMISSION_KINDS } from '../world/admission-lists';
import { CRD, topics, topicsOf } from '../world/changes';
import { inBatches } from './batches';
import { FixedScene, type TakenFix } from './fixed-scene';
import { HARMLESS, jointVerdict, type MaySpend, nameIfChanged, type Verdict, verdictOn } from './verdict';

/** One fix of one finding. `planned` is the object that the fix changes. */
export interface Proposal extends TakenFix {
  fix: Fix;
  finding: Finding;
  maySpend: MaySpend;
}

interface FixToRehearse extends Proposal {
  own: Rendered;
  /** The keys of the deploys to rehearse again: its own, and those that can delete the object. */
  deploys: string[];
}

/** The steps of a rehearsal, by the key of their object. Undefined if there was no time for it. */
type RehearsedSteps = ReadonlyMap<string, Step[]> | undefined;

/** Other requests are admitted by objects of these kinds. */
const ADMITTING = [...ADMISSION_KINDS, CRD, 'Namespace'];

/** One object can have thousands of findings, and each fix of each of them asks. */
const hasUnsafeOrder = rememberingFor((step: Step) => step.findings.some(isUnsafeOrder));

/** Tries fixes in the deploys of one run. */
export class WholeDeploy {
  private readonly batches = new Map<string, (trial: FixToRehearse) => Promise<RehearsedSteps>>();
  private unitsByKey: Map<string, Rendered[]> | undefined;
  private deletions: Map<string, Planned[]> | undefined;

  constructor(
    private readonly units: readonly Rendered[],
    readonly plans: readonly Plan[],
    private readonly scene: Scene,
  ) {}

  async verdictOn(proposal: Proposal): Promise<Verdict> {
    const { fix, planned } = proposal;
    const { step, plan } = planned;
    this.unitsByKey ??= grouped(this.units, ({ unit }) => unit.key);
    const own = this.unitsByKey.get(plan.unit.key)?.find(({ unit }) => unit.flags === plan.unit.flags);
    // Any other fix only tells the user what to do.
    if (!own || !(step.assessment ?? fix.live)) return HARMLESS;
    const deleters = this.deletersOf(step, own);
    const trial = { ...proposal, own, deploys: [deployOf(own), ...deleters] };
    const isRead = this.isRead(step, own);
    if (isRead && fix.edits?.length) return this.verdictWithReaders(trial);
    // With no other step that bears on the object, the fix's own trial has shown all that a rehearsal would.
    if (deleters.length === 0 && !plan.canRunEarly && !hasUnsafeOrder(step)) return HARMLESS;
    const outcome = await this.batchFor(trial, isRead)(trial);
    return outcome && keepsPromise(trial, outcome.get(keyOf(step)) ?? []) ? HARMLESS : undefined;
  }

  /** An edit of what other steps read is rehearsed by itself, so that all that differs is its doing. */
  private async verdictWithReaders(trial: FixToRehearse): Promise<Verdict> {
    const { own, deploys, planned, maySpend } = trial;
    if (!maySpend(2, 1)) return undefined;
    const fixed = await this.rehearse(own, deploys, [trial]);
    const unfixed = await this.rehearse(own, fixed.deploys, []);
    const isOwn = (step: Step): boolean => keyOf(step) === keyOf(planned.step);
    if (!keepsPromise(trial, stepsIn(fixed.plans).filter(isOwn))) return undefined;
    const before = stepsIn(unfixed.plans);
    const unknown = new Set(before.filter(({ outcome }) => outcome === 'unknown').map(keyOf));
    const isCompared = (step: Step): boolean => !isOwn(step) && !unknown.has(keyOf(step));
    return jointVerdict(
      fixed.plans.map((plan) => verdictOn(before, stepsIn([plan]).filter(isCompared), plan.unit.name, nameIfChanged)),
    );
  }

  /** Fixes of different objects share a rehearsal, unless keeping one object could keep the other too. */
  private batchFor(
    { own, planned: { step } }: FixToRehearse,
    isRead: boolean,
  ): (trial: FixToRehearse) => Promise<RehearsedSteps> {
    const cause = step.type === 'delete' ? step.goesWith?.kind : undefined;
    const place = own.inRepository && [own.inRepository.root, own.unit.flags.fallback.context];
    const key = stringifyJson([place, isRead && [step.identity.kind, cause], ownersOf(step).length > 0]);
    return once(this.batches, key, () =>
      inBatches<FixToRehearse, RehearsedSteps>({
        keyOf: ({ fix, planned }) => stringifyJson([keyOf(planned.step), fix.edits, fix.live && fix.command]),
        needsOf: ({ planned }) => [keyOf(planned.step)],
        answer: async (batch) => {
          if (!batch[0]?.maySpend(1, batch.length)) return batch.map(() => undefined);
          const { plans } = await this.rehearse(
            own,
            batch.flatMap(({ deploys }) => deploys),
            batch,
          );
          const outcome = grouped(stepsIn(plans), keyOf);
          return batch.map(() => outcome);
        },
      }),
    );
  }

  /** The plans of these deploys once the fixes are taken, and of the units that then read something else. */
  private async rehearse(
    { inRepository }: Rendered,
    keys: readonly string[],
    fixes: readonly TakenFix[],
  ): Promise<{ plans: readonly Plan[]; deploys: string[] }> {
    const wanted = new Set(keys);
    const scene = new FixedScene(inRepository?.scene ?? this.scene, fixes);
    const units = inRepository
      ? await inRepository.again(wanted, scene)
      : await Promise.all(this.units.filter((each) => wanted.has(deployOf(each))).map(({ unit }) => scene.open(unit)));
    const { plans } = await rehearseUnits(units, scene);
    return { plans, deploys: units.map(deployOf) };
  }

  /** The deploys that delete the object, or its Namespace, its CRD or one of its owners. */
  private deletersOf(step: Step, { inRepository }: Rendered): string[] {
    const { namespace, name } = step.identity;
    const groupKind = groupKindOf(step.identity);
    const all = [
      topics.named(groupKind, name),
      topics.named('Namespace', namespace ?? ''),
      topics.definition(groupKind),
      ...ownersOf(step),
    ];
    if (inRepository) {
      const changes = all.flatMap((topic) => inRepository.changes().on(topic));
      return changes.filter(({ isDeletion }) => isDeletion).map(({ deploy }) => deploy);
    }
    this.deletions ??= groupedByEach(
      itemsOf(this.plans).filter((item) => item.step.type === 'delete'),
      (item) => topicsOfStep(item.step),
    );
    return all.flatMap((topic) => this.deletions?.get(topic) ?? []).map(({ plan }) => deployOf(plan));
  }

  /** Whether the object defines a unit, gives one its values, or decides whether other objects are admitted. */
  private isRead(step: Step, { inRepository }: Rendered): boolean {
    if (gitOpsOf(step.identity, this.scene) ?? ADMITTING.includes(groupKindOf(step.identity))) return true;
    return topicsOfStep(step).some((topic) => inRepository?.isRead(topic));
  }
}

/** Whether the object fares in the whole deploy as the fix's title says. `steps` are its steps in the rehearsal. */
function keepsPromise({ fix, finding, planned }: FixToRehearse, steps: readonly Step[]): boolean {
  const { assessment } = planned.step;
  const isKeepCommand = fix.live && (!assessment || isUnsafeOrder(finding));
  if (isKeepCommand) return steps.every(({ type }) => type !== 'delete' && type !== 'recreate');
  if (!assessment) return true;
  const manifest = applyEdits(assessment.situation.manifest, fix.edits ?? []);
  const alone = ((fix.edits ?? fix.live) ? assessment.with({ manifest, live: fix.live }) : assessment).forced;
  // A refusal is worth mending even in an object that another unit deletes.
  if (steps.some(isLoss)) return finding.severity === 'error' || alone.prediction.recreates !== undefined;
  if (!hasUnsafeOrder(planned.step) && steps.some(hasUnsafeOrder)) return false;
  const whole = steps.find((step) => step.assessment)?.assessment?.forced;
  if (!whole || !alone.result || finding.path.length === 0) return true;
  return whole.result !== undefined && equal(valueAt(whole.result, finding.path), valueAt(alone.result, finding.path));
}

function deployOf({ unit, inRepository }: Pick<Plan, 'unit'> & Pick<Rendered, 'inRepository'>): string {
  return inRepository?.deploy ?? unit.command ?? unit.key;
}

function stepsIn(plans: readonly Plan[]): Step[] {
  return plans.flatMap(({ items }) => items.map(({ step }) => step));
}

function topicsOfStep({ identity, stored }: Step): string[] {
  return topicsOf({ identity, object: stored?.live ?? {} });
}

/** As topics. */
function ownersOf({ stored }: Step): string[] {
  return listAt(stored?.live, 'metadata', 'ownerReferences').map((owner) => {
    const [apiVersion = '', kind = '', name = ''] = ['apiVersion', 'kind', 'name'].map((key) => stringAt(owner, key));
    return topics.named(groupKindOf({ apiVersion, kind }), name);
  });
}
