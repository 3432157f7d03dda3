import { ifPresent } from '../../engine/fact';
import { at, type Json, stringAt, withValue } from '../../engine/json';
import { annotation, identityOf, type KubeObject } from '../../engine/object';
import type { Manifest } from '../../manifest/manifest';
import { afterDeletion, afterWrite, deletionOf, sending } from '../../plan/again';
import { type Blocker, errorsOf, fails, orphan, type Removal, type Step, untouched, type Write } from '../../plan/step';
import { draftOf, writeStep } from '../../plan/write';
import type { PlanItem } from '../../units/unit';
import { timestamp } from '../../world/site';
import type { World } from '../../world/world';
import { clearsItsWay, eventOf, HOOK, KEEP } from '../helm/hooks';
import { isFoundAhead } from '../helm/order';
import { recreating } from '../send/applier';
import { actionOf, asideApplier, methodOf, postRendersHooks } from './helm-release-applier';
import { HELM_PREFIX } from './helm-release-name';
import type { ReleaseState } from './helm-release-state';
import { fluxMarks } from './send/reconcile';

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
  const failure = failureOf(items, state);
  if (!failure) return items;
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

/** The volume claims among the install's hooks, which the install after an uninstall deletes and makes again. */
export async function remadeClaims(
  items: readonly PlanItem[],
  installHooks: readonly Manifest[],
  state: ReleaseState,
  world: World,
): Promise<Step[]> {
  const failure = failureOf(items, state);
  const runsHooks = at(actionOf(state.object, false), 'disableHooks') !== true;
  if (!failure || !runsHooks || remedyOf(state, true)?.strategy !== 'uninstall') return [];
  const marks = postRendersHooks(state.object, state.traits) ? fluxMarks(HELM_PREFIX, state.object, undefined) : {};
  const cause = `${failure.why}, and the HelmRelease's remediation then installs the release again, with this hook`;
  const applier = recreating(asideApplier(marks, methodOf(state.object, false, state.traits) ?? true), cause);
  const claims = installHooks.filter(({ object }) => object.kind === 'PersistentVolumeClaim' && clearsItsWay(object));
  const steps = claims.map(async ({ object }): Promise<Step[]> => {
    const { namespace = state.chart.namespace, ...rest } = identityOf(object);
    const live = ifPresent(await world.get(rest.kind, namespace, rest.name));
    if (!live) return [];
    const manifest = withValue(object, ['metadata', 'namespace'], namespace);
    const target = { kind: await world.requireKind(rest), live, now: timestamp() };
    return [
      writeStep(
        world.addressOf({ ...rest, namespace }),
        draftOf({ manifest, target, applier, autoscalers: [] }),
        'said',
      ),
    ];
  });
  return (await Promise.all(steps)).flat();
}

/** What Helm finds before it has stored a revision leaves nothing to remedy. */
function failureOf(items: readonly PlanItem[], state: ReleaseState): Failure | undefined {
  const refusals = items.map(({ step }) => step).filter((step) => fails(step) && !step.blockedBy);
  const [first] = refusals;
  if (!first || refusals.some(isFoundAhead)) return undefined;
  const { identity } = first;
  return { identity, why: `the ${identity.kind} ${identity.name} is refused`, state };
}

function remedyOf({ object, traits, canRollBack }: ReleaseState, isUpgrade: boolean): Remedy | undefined {
  const action = actionOf(object, isUpgrade);
  const onFailure = stringAt(action, 'strategy', 'name') ?? (traits.retriesOnFailure ? 'RetryOnFailure' : undefined);
  if (onFailure === 'RetryOnFailure') return undefined;
  const setting = (key: string): Json | undefined => at(action, 'remediation', key);
  const retries = Number(setting('retries') ?? 0);
  // With no limit on the retries there is no last attempt.
  const isLast = retries < 0 || (setting('remediateLastFailure') ?? (isUpgrade && retries > 0)) === true;
  if (retries === 0 && !isLast) return undefined;
  if (!isUpgrade || setting('strategy') === 'uninstall') return { strategy: 'uninstall', isLast };
  return canRollBack ? { strategy: 'rollback', isLast } : undefined;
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
