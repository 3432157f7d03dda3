import { ifPresent } from '../engine/fact';
import { identityKey, identityOf, type KubeObject } from '../engine/object';
import type { Step } from '../plan/step';
import { draftOf, writeStep } from '../plan/write';
import { topics } from '../world/changes';
import { timestamp } from '../world/site';
import { NAMESPACES, type World } from '../world/world';
import type { Applier } from './send/applier';

/** A Namespace that a controller makes from a definition's settings. */
export interface CreatedNamespace {
  manifest: KubeObject;
  /** The HelmRelease or the Application. */
  definition: KubeObject;
  applier: Applier;
  /** Whether it is also sent if it exists. */
  isAlwaysSent: boolean;
}

/** Its step, if it changes anything and no unit has a manifest for it. Of several units that make it, one has the step. */
export async function createdNamespaceSteps(created: CreatedNamespace, world: World): Promise<Step[]> {
  const { manifest, definition, applier, isAlwaysSent } = created;
  const identity = identityOf(manifest);
  const ownDeploy = identityKey(identityOf(definition));
  const planned = world.planned(topics.named(NAMESPACES.kind, identity.name));
  if (planned.some((change) => change.manifest ?? (!change.isDeletion && change.deploy < ownDeploy))) return [];
  const found = await world.live.get(NAMESPACES, undefined, identity.name);
  if (found.is === 'unreadable' || (found.is === 'present' && !isAlwaysSent)) return [];
  const target = { kind: await world.requireKind(identity), live: ifPresent(found), now: timestamp() };
  const step = writeStep(world.addressOf(identity), draftOf({ manifest, target, applier, autoscalers: [] }), 'said');
  return step.outcome === 'unchanged' ? [] : [step];
}
