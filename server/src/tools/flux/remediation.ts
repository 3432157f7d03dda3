import { at, type Json, stringAt } from '../../engine/json';
import { annotation, type KubeObject } from '../../engine/object';
import { afterDeletion, afterWrite, deletionOf, sending } from '../../plan/again';
import { type Blocker, errorsOf, fails, orphan, type Removal, type Step, untouched, type Write } from '../../plan/step';
import type { PlanItem } from '../../units/unit';
import { eventOf, HOOK, KEEP } from '../helm/hooks';
import { isFoundAhead } from '../helm/order';
import { actionOf } from './helm-release-applier';
import type { ReleaseState } from './helm-release-state';

/** What helm-controller does about an install or an upgrade that has failed. */
interface Remedy {
  strategy: 'rollback' | 'uninstall';
  /** Whether it also remedies the last attempt. If not, what that has done stays. */
  isLast: boolean;
}

/** The first refusal of an install or an upgrade. */
interface Failure extends Blocker {
  state: ReleaseState;
}

/** The items as they end up once Flux has remedied a refusal. `isOwn` accepts the objects that the release holds. */
export function remedied(
  items: readonly PlanItem[],
  state: ReleaseState,
  isOwn: (item: PlanItem) => boolean,
): readonly PlanItem[] {
  const refusals = items.map(({ step }) => step).filter((step) => fails(step) && !step.blockedBy);
  const [first] = refusals;
  // What Helm finds before it has stored a revision leaves nothing to remedy.
  if (!first || refusals.some(isFoundAhead)) return items;
  const { identity } = first;
  const failure = { identity, why: `the ${identity.kind} ${identity.name} is refused`, state };
  const remedy = remedyOf(state, state.isUpgrade);
  const isHeld = (item: PlanItem): boolean => isOwn(item) && annotation(item.manifest?.object, HOOK) === undefined;
  if (remedy?.strategy === 'uninstall') return uninstalled(items, failure, isHeld);
  const cleansUp = state.isUpgrade && at(state.object, 'spec', 'upgrade', 'cleanupOnFail') === true;
  return items.map((item) => {
    const { step } = item;
    if (!isHeld(item) || !step.assessment) return item;
    if (remedy) return { ...item, step: rolledBack(step, failure, remedy) };
    return cleansUp && step.type === 'create'
      ? { ...item, step: undone(step, failure, 'cleanupOnFail deletes it') }
      : item;
  });
}

function remedyOf({ object, traits }: ReleaseState, isUpgrade: boolean): Remedy | undefined {
  const action = actionOf(object, isUpgrade);
  const onFailure = stringAt(action, 'strategy', 'name') ?? (traits.retriesOnFailure ? 'RetryOnFailure' : undefined);
  if (onFailure === 'RetryOnFailure') return undefined;
  const setting = (key: string): Json | undefined => at(action, 'remediation', key);
  const retries = Number(setting('retries') ?? 0);
  // With no limit on the retries there is no last attempt.
  const isLast = retries < 0 || (setting('remediateLastFailure') ?? (isUpgrade && retries > 0)) === true;
  if (retries === 0 && !isLast) return undefined;
  return { strategy: isUpgrade && setting('strategy') !== 'uninstall' ? 'rollback' : 'uninstall', isLast };
}

/** The uninstall goes by the failed revision. It deletes all that is in it, also what it had only adopted. An install follows. */
function uninstalled(items: readonly PlanItem[], failure: Failure, isHeld: (item: PlanItem) => boolean): PlanItem[] {
  const { state } = failure;
  const cause = `${failure.why}, and the HelmRelease's remediation then uninstalls the release`;
  const install = remedyOf(state, false);
  const isTriedAgain =
    state.isUpgrade || Number(at(state.object, 'spec', 'install', 'remediation', 'retries') ?? 0) !== 0;
  const isDeleted = (item: PlanItem): boolean =>
    isHeld(item) && annotation(item.manifest?.object, KEEP.annotation)?.trim().toLowerCase() !== KEEP.value;
  // A hook that is refused before the install too keeps every object from being made again.
  const isHookInWay = items.some(
    ({ step, manifest }) => fails(step) && manifest && eventOf(manifest.object, false)?.startsWith('pre-'),
  );
  const again = items.map((item): Step => {
    const { step } = item;
    if (step.type === 'delete') return leftBehind(step);
    if (!step.assessment) return step;
    if (!isHeld(item)) {
      const isOnlyForUpgrades =
        item.manifest && eventOf(item.manifest.object, false) === undefined && eventOf(item.manifest.object, true);
      return isOnlyForUpgrades && fails(step) ? untouched(step, step.stored) : step;
    }
    const { live } = step.stored;
    return live && isDeleted(item) ? afterDeletion(step, live, cause) : { ...step, blockedBy: undefined };
  });
  const isHealed = isTriedAgain && !again.some(fails);
  const endOf = (item: PlanItem, step: Step): Step => {
    const refusals = errorsOf(item.step);
    if (isHealed) {
      return { ...step, blockedBy: undefined, notes: [...refusals.map(({ message }) => message), ...step.notes] };
    }
    if (!step.assessment) return step.type === 'none' ? item.step : step;
    if (!(isHookInWay || install?.isLast) || !isDeleted(item)) return step;
    const { live } = step.stored;
    if (!live) return undone(step, failure, 'the uninstall deletes it');
    const gone = deletionOf(step, live, cause);
    return { ...gone, findings: [...gone.findings, ...refusals] };
  };
  return items.map((item, i) => ({ ...item, step: endOf(item, again[i] as Step) }));
}

function leftBehind({ identity, context, recordedAt, stored: { kind, live } }: Removal): Step {
  const why = 'the upgrade fails before it deletes anything, and the uninstall knows only the new chart';
  return orphan({ identity, context, recordedAt, kind, live }, 'the chart', why);
}

/** A rollback applies the deployed revision again, and deletes all that only the failed one has. */
function rolledBack(step: Write, failure: Failure, { isLast }: Remedy): Step {
  const { assessment, stored } = step;
  const recorded = failure.state.recorded(assessment.situation.manifest);
  if (!recorded && stored.live) return adopted(step, stored.live, failure, isLast);
  if (!isLast) return step;
  if (!recorded) return undone(step, failure, 'the rollback deletes it');
  const back = sending(step, recorded);
  const end = step.blockedBy || fails(step) ? back : afterWrite(back, step);
  // What cannot be changed back, such as a claim that has grown, stays.
  if (fails(end)) return step;
  if (end.outcome === 'unchanged') return undone(step, failure, 'the rollback restores it');
  const notes = [`This is what the rollback does, after ${failure.why}.`, ...end.notes];
  return { ...end, notes, findings: [...errorsOf(step), ...end.findings] };
}

function adopted(step: Write, live: KubeObject, failure: Failure, isLast: boolean): Step {
  if (annotation((!step.blockedBy && step.assessment.result) || live, KEEP.annotation) === KEEP.value) return step;
  const cause = `${failure.why}, and the rollback that follows removes all that the deployed release lacks`;
  if (!isLast && !step.blockedBy) return afterDeletion(step, live, cause);
  const gone = deletionOf(step, live, cause);
  return { ...gone, findings: [...gone.findings, ...errorsOf(step)] };
}

/** A step that is taken and then taken back. `how` is a clause. */
function undone(step: Step, { identity, why }: Failure, how: string): Step {
  if (fails(step) || step.blockedBy || step.outcome === 'unchanged') return step;
  return { ...step, blockedBy: { identity, why: `${why}, and ${how} again` } };
}
