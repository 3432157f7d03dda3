import { identityKey, identityOf, type KubeObject } from '../../engine/object';
import { type Idleness, notDeployed } from '../../findings/not-deployed';
import { type Blocker, fails, type Step } from '../../plan/step';
import { whileIdle } from '../../units/idle';
import type { PlanItem } from '../../units/unit';
import { detectsDrift } from './helm-release-applier';
import { ownSuspension, suspension, whileStopped, withoutErrors } from './suspension';

/** How a HelmRelease stands to the edits of its chart. */
export interface Standing {
  /** Set if its chart, its values and its post-renderers are as deployed, so that Flux does not upgrade it. */
  isAsDeployed?: boolean;
  /** Set if Flux has tried just this before, and has used up its retries. */
  hasGivenUp?: boolean;
  /** The keys of the edited objects that Flux sends as they were, because the chart keeps its version. */
  unseen?: ReadonlySet<string>;
  /** The keys of the edited or new objects that it does not send at all, for the same reason. */
  unsent?: ReadonlySet<string>;
}

const SAME_VERSION: Idleness = {
  why: 'the chart keeps its version, so Flux does not pick up edits to its files',
  advice: 'Raise the version in Chart.yaml, or set `reconcileStrategy: Revision`.',
};

const GIVEN_UP: Idleness = {
  why: 'the HelmRelease has used up its retries on this version of the chart and these values',
  advice: "Raise the chart's version or change a value, or run `flux reconcile helmrelease --reset`.",
};

/** What keeps helm-controller from sending anything at all, if something does. */
export function standstill(release: KubeObject, { isAsDeployed }: Standing): Blocker | undefined {
  const identity = identityOf(release);
  if (ownSuspension(release) || !isAsDeployed || detectsDrift(release)) return ownSuspension(release);
  return { identity, why: `the HelmRelease ${identity.name} asks for what is deployed, so Flux does not upgrade it` };
}

/** The items, with those marked that helm-controller does not get to. */
export function withStandstill(
  items: readonly PlanItem[],
  release: KubeObject,
  { isAsDeployed, hasGivenUp, unseen, unsent }: Standing,
): readonly PlanItem[] {
  const identity = identityOf(release);
  if (ownSuspension(release)) return whileStopped(items, identity, suspension(identity));
  return items.flatMap((item) => {
    const { step, manifest } = item;
    // The refusal is why it has given up, and goes on failing the release and those that depend on it.
    if (hasGivenUp) return fails(step) ? [item] : whileIdle([item], identity, GIVEN_UP);
    const key = manifest ? identityKey(identityOf(manifest.object)) : '';
    if (unsent?.has(key)) return whileStopped([item], identity, SAME_VERSION);
    if (unseen?.has(key)) return [{ ...item, step: warned(step) }];
    if (!isAsDeployed) return [item];
    if (step.type === 'delete') return whileStopped([item], identity, SAME_VERSION);
    if (!step.assessment?.prediction.skips || step.type !== 'create') return [withoutErrors(item)];
    return [{ ...item, step: { ...step, blockedBy: { identity, why: 'drift detection passes this object over' } } }];
  });
}

/** An upgrade for another reason, or a correction of drift, still takes the chart as it was when it got its version. */
function warned(step: Step): Step {
  return { ...step, findings: [notDeployed(SAME_VERSION), ...step.findings] };
}
