import type { Finding } from '../findings/finding';
import { counted } from '../findings/wording';
import type { Manifest } from '../manifest/manifest';
import type { Step } from '../plan/step';
import type { Run } from '../planning/gather';
import { planUnits } from '../planning/planner';
import type { Scene } from '../units/scene';
import { itemsOf, type Plan, type Planned, type Rendered } from '../units/unit';
import { type BothSides, departures, movedAmong } from './departures';
import { type PlanDifference, differenceOf } from './difference';
import { scopeOf } from './scope';
import { type Side, sidesOf } from './sides';
import { parentsInDoubt, reachedBy, Skipping, topicsIn } from './skipping';
import { sourcesOf } from './sources';

/** What a change does, apart from what was so before it. */
export interface Review {
  commit: string;
  /** Those of the working tree's units that the change touches, whole. */
  plans: readonly Plan[];
  /** All the other plans, of both sides. What was secret at the base is still in the cluster. */
  earlier: readonly Plan[];
  /** The steps that the change brings. */
  changed: Planned[];
  /** The other steps of the touched units, which the same deploy takes too. */
  others: Planned[];
  notes: string[];
  /** Those of both sides, also the ones that were not rehearsed. */
  units: Rendered[];
  isIntroduced: (step: Step, finding: Finding) => boolean;
}

/** Plans the working tree and the merge base against the live cluster, and gives what differs. */
export async function reviewOf(ref: string, scene: Scene, run: Run): Promise<Review> {
  const files = await sourcesOf(ref, scene, run);
  const { checkout, revision } = files;
  const skipping = new Skipping(revision, checkout);
  // Each round that wakes a unit starts again. The renders are kept.
  for (;;) {
    const [head, base] = await sidesOf(files, skipping, scene, run);
    const units = [...head.units, ...base.units];
    const unequal = [...skipping.unequal(head.units, base.units), ...skipping.unequal(base.units, head.units)];
    const edited = [...unequal, ...units.filter((each) => skipping.readsChangedFile(each))];
    if (skipping.wake([...unequal, ...parentsInDoubt(edited, units)])) continue;
    const [plans, earlier] = await Promise.all([planned(head, skipping), planned(base, skipping)]);
    const difference = differenceOf(plans, earlier);
    const differing = [...difference.changed, ...difference.undone];
    const topics = topicsIn(differing);
    const readers = units.filter(({ inRepository }) => inRepository?.topics.some((topic) => topics.has(topic)));
    const idle = units.filter((each) => skipping.isIdle(each));
    if (skipping.wake([...readers, ...(await reachedBy(differing, idle, scene))])) continue;

    const isAlwaysTouched = (each: Rendered): boolean =>
      each.contents.runsOnAnyCommit === true || standsForMissingUnits(each);
    const touched = [...edited, ...readers, ...units.filter(isAlwaysTouched), ...differing.map(({ plan }) => plan)];
    if (skipping.wake(parentsInDoubt(touched, units))) continue;
    return reported({ head, base, revision, plans, earlier }, difference, new Set(touched.map(({ unit }) => unit.key)));
  }
}

function planned({ units, scene }: Side, skipping: Skipping): Promise<readonly Plan[]> {
  return planUnits(
    units.map((each) => (skipping.isIdle(each) ? { ...each, only: new Set<Manifest>() } : each)),
    scene,
  );
}

/** Any of the units that could not be found may be touched. */
function standsForMissingUnits({ unit }: Rendered): boolean {
  return unit.entry === '' && !unit.deployedBy;
}

async function reported(comparison: BothSides, difference: PlanDifference, touched: Set<string>): Promise<Review> {
  const { head, base, revision } = comparison;
  const scope = scopeOf([...head.asked, ...base.asked], [...head.units, ...base.units], difference.changed);
  const isShown = ({ unit }: Plan): boolean => touched.has(unit.key) && scope.units.has(unit.key);
  const isWanted = (item: Planned): boolean => isShown(item.plan) && scope.holds(item);
  const [moved, same] = [
    await movedAmong(difference.changed, comparison),
    new Set(difference.same.map(({ step }) => step)),
  ];
  // A unit that cannot be checked gives the same step whatever has changed in it.
  const isOwn = ({ step, manifest, plan }: Planned): boolean =>
    (!same.has(step) && !moved.has(step)) ||
    (step.type === 'none' && !manifest) ||
    (plan.contents.runsOnAnyCommit === true && (step.outcome !== 'unchanged' || step.findings.length > 0));
  const plans = comparison.plans.filter(isShown);
  const items = itemsOf(plans).filter(isWanted);
  const gone = await departures(difference.undone.filter(isWanted), comparison.earlier.filter(isShown), comparison);
  const unseen = `Not reviewed: ${counted(revision.offDisk.length, 'changed file')} outside the sparse checkout. Run \`git sparse-checkout disable\`.`;
  const isByHand = head.units.length === 0 || head.units.some(({ unit }) => !unit.deployedBy);
  const notes = [
    ...head.notes,
    ...(base.units.length === 0 ? base.notes : []),
    ...(revision.offDisk.length > 0 && isByHand ? [unseen] : []),
  ];
  return {
    commit: revision.commit,
    plans,
    earlier: [...comparison.plans.filter((plan) => !isShown(plan)), ...comparison.earlier],
    changed: [...items.filter(isOwn), ...gone],
    others: items.filter((item) => !isOwn(item)),
    notes: [...new Set(notes)],
    units: [...head.units, ...base.units],
    isIntroduced: difference.isIntroduced,
  };
}
