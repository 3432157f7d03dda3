import { equal } from '../engine/json';
import { identityKey } from '../engine/object';
import { valueAt } from '../engine/path';
import { REPLICAS } from '../findings/assessment';
import { changesValue } from '../findings/changes';
import type { Fix } from '../findings/finding';
import { isUnsafeOrder, unsafeOrder } from '../findings/unsafe-order';
import { capitalised, fieldName, listed } from '../findings/wording';
import { afterWrite, deletionOf } from '../plan/again';
import { numberAt } from '../plan/effects';
import { fails, isLoss, keyOf, nameOf, type Step, type Write } from '../plan/step';
import type { Plan, PlanItem } from '../units/unit';
import type { HeadStart } from './head-start';

/** Turns a clause on what happens into the finding. */
type Warn = (step: Step, harm: string, advice?: Fix[]) => Step;

/**
 * The settled plan of a unit, with the harm that a head start does on the way. `lost` has the keys of the objects that
 * are deleted in any order. A deletion is only added here: where a unit makes the object again, the two are joined later.
 */
export function withWorstOrder(
  plan: Plan,
  start: HeadStart,
  lost: ReadonlySet<string>,
  shorten: (path: string) => string,
): Plan {
  const warn = warning(plan, start, shorten);
  const early = new Map(start.plan.items.filter(({ step }) => !step.blockedBy).map(({ step }) => [keyOf(step), step]));
  const known = new Set(
    plan.items.filter(({ step }) => step.findings.some(isUnsafeOrder)).map(({ step }) => keyOf(step)),
  );
  const deletions = start.plan.items.flatMap(({ step, options }): PlanItem[] => {
    if (!isLoss(step) || lost.has(keyOf(step)) || known.has(keyOf(step))) return [];
    const removal = step.assessment && step.stored.live ? deletionOf(step, step.stored.live, '') : step;
    const advice = step.findings.flatMap((finding) => finding.advice ?? []);
    return [{ options, step: warn({ ...removal, findings: [] }, `deletes ${nameOf(step)}`, advice) }];
  });
  const { deployedBy } = plan.unit;
  const lastingFailure = deployedBy && start.rendered.procedure.staysFailed?.(deployedBy);
  const items = plan.items.map((item) => {
    const { step } = item;
    const first = early.get(keyOf(step));
    if (!first || !step.assessment || known.has(keyOf(step)) || fails(step)) return item;
    if (fails(first)) {
      return lastingFailure ? { ...item, step: warn(step, `fails on ${nameOf(step)}, and ${lastingFailure}`) } : item;
    }
    const worse = first.assessment?.result && !isLoss(first) ? afterEarlyWrite(step, first, plan, warn) : undefined;
    return worse ? { ...item, step: worse } : item;
  });
  // A unit is only sure to wait for what its old definition names too.
  const waited = new Set(start.plan.unit.follows?.map(identityKey));
  const follows = plan.unit.follows?.filter((each) => waited.has(identityKey(each)));
  const unit = start.plan.unit.key === plan.unit.key ? { ...plan.unit, follows } : plan.unit;
  return { ...plan, unit, items: [...items, ...deletions] };
}

/** Undefined if the later write undoes all that the early one did, and no pod is lost meanwhile. */
function afterEarlyWrite(step: Write, first: Write, { unit }: Plan, warn: Warn): Step | undefined {
  if (first.outcome === 'unchanged' || step.outcome === 'unknown' || step.type === 'recreate') return undefined;
  if (step.blockedBy) {
    const isStopped = identityKey(step.blockedBy.identity) === identityKey(unit.identity);
    return isStopped ? warn(first, `${first.stored.live ? 'changes' : 'creates'} ${nameOf(step)}`) : undefined;
  }
  const both = afterWrite(step, first);
  if (fails(both)) return warn(step, `leaves ${nameOf(step)} in a state that the right manifest is refused on`);
  const { live, result } = step.assessment;
  const overwritten = both.assessment.changes
    .filter(changesValue)
    .map(({ path }) => path)
    .filter((path) => valueAt(live, path) !== undefined && equal(valueAt(live, path), valueAt(result, path)));
  if (overwritten.length > 0) {
    return warn(both, `overwrites ${listed([...new Set(overwritten.map(fieldName))])} of ${nameOf(step)}`);
  }
  const [before, between, after] = [live, first.assessment.result, result].map((object) =>
    numberAt(valueAt(object, REPLICAS)),
  );
  if (before === undefined || between === undefined || after === undefined) return undefined;
  return between < Math.min(before, after) ? warn(step, `scales ${nameOf(step)} down to ${between}`) : undefined;
}

function warning(plan: Plan, start: HeadStart, shorten: (path: string) => string): Warn {
  const { unit } = start.plan;
  const when = start.hasSeenSome ? 'can deploy with some of these changes' : 'can apply the new files';
  const cause = `${capitalised(unit.name)} ${when} before it reads ${start.missed}`;
  return (step, harm, advice) => ({
    ...step,
    findings: [unsafeOrder(`${cause}, and then ${harm}. ${remedyFor(plan, start, shorten)}`, advice), ...step.findings],
  });
}

function remedyFor(plan: Plan, start: HeadStart, shorten: (path: string) => string): string {
  // Merging the missed changes first could do the same harm the other way round.
  if (start.hasSeenSome) return 'Pause its automatic deploys until all of the changes have reached the cluster.';
  const { unit } = start.plan;
  const files = start.files().map(shorten);
  const part = files.length > 0 ? `the change to ${listed(files)}` : start.missed;
  const isMoved = unit.key === plan.unit.key && unit.folder !== plan.unit.folder;
  return isMoved
    ? `First merge ${part} with a copy of the files, and remove the old ones after that.`
    : `Merge ${part} first, by itself.`;
}
