import { ifPresent } from '../engine/fact';
import { objectAt, withValue } from '../engine/json';
import { groupKindOf, type Identity, type KubeObject } from '../engine/object';
import { decode } from '../engine/store/decode';
import type { Step } from '../plan/step';
import { softly } from '../world/admission-lists';
import type { RequestResult } from '../world/changes';
import type { World } from '../world/world';
import { blockerOf } from './blocking';

/** What a step leaves in the cluster. Undefined if that is not known. */
export function resultOfStep(step: Step): RequestResult | undefined {
  const { assessment, blockedBy, outcome, stored } = step;
  if (outcome === 'unchanged' && stored?.live) {
    return { is: 'stored', object: stored.live, isChanged: false, isHeld: blockedBy !== undefined };
  }
  if (blockedBy) return { is: 'stopped', by: blockedBy };
  if (outcome === 'delete') return { is: 'deleted' };
  // A definition is followed even where the cluster lacks its kind, as before Flux or Argo CD is installed.
  if (outcome === 'rejected') return { is: 'stopped', by: blockerOf(step) };
  return (
    assessment?.result && { is: 'stored', object: afterControllers(assessment.result, step.identity), isChanged: true }
  );
}

/** Where a write could not be predicted, it is taken to store what is written. */
export async function asWritten(written: KubeObject, identity: Identity, world: World): Promise<RequestResult> {
  const kind = ifPresent(await softly(world.kind(identity)));
  const namespace = kind?.resource.namespaced === false ? undefined : identity.namespace;
  const object = withValue(
    kind?.builtIn && kind.resource.kind !== 'Secret' ? decode(kind, written).object : written,
    ['metadata', 'namespace'],
    namespace,
  );
  return { is: 'stored', object: afterControllers(object, identity), isChanged: true };
}

/** An object that the tool makes only if it is missing. */
export async function ifMissing(written: KubeObject, identity: Identity, world: World): Promise<RequestResult> {
  const live = ifPresent(await softly(world.get(groupKindOf(identity), identity.namespace, identity.name)));
  return live ? { is: 'stored', object: live, isChanged: false } : asWritten(written, identity, world);
}

/** A quota's controller copies its limits into its status. What it has not counted so far is at least nothing. */
function afterControllers(object: KubeObject, identity: Identity): KubeObject {
  if (groupKindOf(identity) !== 'ResourceQuota') return object;
  const hard = objectAt(object, 'spec', 'hard') ?? {};
  const nothing = Object.fromEntries(Object.keys(hard).map((name) => [name, '0']));
  return withValue(object, ['status'], { hard, used: { ...nothing, ...objectAt(object, 'status', 'used') } });
}
