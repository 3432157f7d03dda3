import { equal } from '../engine/json';
import { grouped } from '../engine/maps';
import { identityKey, identityOf } from '../engine/object';
import { notChecked } from '../findings/not-checked';
import { twoAppliers } from '../findings/two-appliers';
import { keyOf, type Step, unchecked } from '../plan/step';
import { itemsOf, type Plan, type Planned, withSteps } from '../units/unit';
import { type Deletion, joinedStep, withoutSafeMoves } from './moves';

type Shorten = (path: string) => string;

/** The plans with what there is to say of the objects that they hold more than once. */
export function withOverlaps(separate: readonly Plan[], shorten: Shorten): readonly Plan[] {
  const plans = withoutSafeMoves(separate);
  const keys = plans.flatMap(({ items }) => items.map(({ step }) => keyOf(step)));
  if (new Set(keys).size === keys.length) return plans;
  const copies = grouped(itemsOf(plans), ({ step }) => keyOf(step));
  const lost = [...copies].filter(([, all]) => all.some(isDeletion));
  // An ApplicationSet makes its Applications with no step of ours.
  const generated = new Set(
    plans.flatMap(({ contents }) => contents.defines.map(({ object }) => identityKey(identityOf(object)))),
  );
  const isWritten = ({ manifest, step }: Planned): boolean =>
    manifest !== undefined || generated.has(identityKey(step.identity));
  const deleted = new Map(lost.map(([key, all]) => [key, { isWritten: all.some(isWritten) }]));
  return withSteps(plans, (item, plan) => {
    const all = copies.get(keyOf(item.step)) ?? [];
    if (all.length < 2) return item.step;
    const written = all.filter(({ manifest }) => manifest);
    const deletion = nearestDeletion(all);
    const heirs = written.filter((each) => each.plan.unit.deployedBy ?? each.plan === deletion?.plan);
    if (!item.manifest) return removalAmong(item.step, deletion, heirs);
    const isHeir = heirs.some(({ step }) => step === item.step);
    const step = unlessRepeated({ ...item, plan }, written, shorten);
    const moved =
      isHeir && deletion && isDeletion(deletion) ? joinedStep(deletion, { ...item, plan, step }, deleted) : step;
    return withRivals({ ...item, plan, step: moved }, written);
  });
}

function isDeletion(item: Planned): item is Deletion {
  return item.step.type === 'delete' && !item.step.blockedBy;
}

/** An object that one command holds twice, with different contents, would be undone by its second copy. */
function unlessRepeated({ step, manifest, plan }: Planned, written: readonly Planned[], shorten: Shorten): Step {
  const { command } = plan.unit;
  const first = written.find((each) => (command ? each.plan.unit.command === command : each.plan === plan))?.manifest;
  if (!first || !manifest || !step.assessment?.result || equal(first.object, manifest.object)) return step;
  const [{ file, range }] = first.locate([]);
  const where = `${shorten(file).replace(/^-$/, file)}:${range.start.line + 1}`;
  const why = `The same object is also at ${where}, and one would undo the other. Remove or rename one.`;
  return unchecked(step, notChecked('ambiguous', why), step.stored);
}

/** Two overlays of one base are alternatives, but all the units that controllers deploy run side by side. */
function withRivals(item: Planned, written: readonly Planned[]): Step {
  // A tool that is told to leave an object alone does not fight over it.
  const isActive = ({ step, plan }: Planned): boolean =>
    Boolean(plan.unit.deployedBy) && !step.assessment?.prediction.skips;
  const names = [...new Set(written.filter(isActive).map(({ plan }) => plan.unit.name))];
  const { step } = item;
  return names.length > 1 && isActive(item) ? { ...step, findings: [...step.findings, twoAppliers(names)] } : step;
}

/** An object that goes for several reasons is named once. One that a unit still writes is named there. */
function removalAmong(step: Step, deletion: Planned | undefined, heirs: readonly Planned[]): Step | undefined {
  if (step.type !== 'delete' && step.type !== 'orphan') return step;
  if (heirs.length > 0) return undefined;
  if (step.type === 'orphan') return deletion && isDeletion(deletion) ? undefined : step;
  return deletion?.step === step ? step : undefined;
}

function nearestDeletion(all: readonly Planned[]): Planned | undefined {
  const deletions = all.filter(({ step }) => step.type === 'delete');
  return deletions.toSorted((a, b) => remotenessOf(a.step) - remotenessOf(b.step))[0];
}

/** A deletion that is reached says more than one that is not, and its own unit is a better cause than its Namespace. */
function remotenessOf(step: Step): number {
  const cause = step.type === 'delete' ? step.goesWith : undefined;
  return (step.blockedBy ? 3 : 0) + (!cause ? 0 : cause.kind === 'Namespace' ? 2 : 1);
}
