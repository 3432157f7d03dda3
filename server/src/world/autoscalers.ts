import type { Unverified } from '../engine/admission/unverified';
import { stringAt } from '../engine/json';
import type { Kind } from '../engine/kind';
import { addTo } from '../engine/maps';
import { groupKindOf, type Identity, identityOf, type KubeObject } from '../engine/object';
import { topics } from './changes';
import { type World, resourceOf } from './world';

const AUTOSCALERS = resourceOf('autoscaling/v2', 'HorizontalPodAutoscaler', 'horizontalpodautoscalers', true);
const SCALING_KINDS = [groupKindOf(AUTOSCALERS), 'ScaledObject.keda.sh'];
const NONE: readonly string[] = [];

interface Index {
  names: Set<string>;
  byTarget: Map<string, string[]>;
}

// A namespace may have as many autoscalers as workloads.
const indexes = new WeakMap<readonly KubeObject[], Index>();

/** Said where a manifest sets replicas, and an autoscaler may have been missed. */
export const UNLISTED_AUTOSCALERS: Unverified = {
  type: 'read',
  name: 'HorizontalPodAutoscaler',
  message: 'This user is not allowed to list autoscalers, so one that also sets replicas would be missed.',
};

/** The names of the autoscalers that target an object. One that the deploy makes later counts too: it acts from then on. */
export async function autoscalersOf(
  world: World,
  kind: Kind,
  identity: Identity,
): Promise<{ names: readonly string[]; areKnown: boolean }> {
  const { namespace } = identity;
  if (!namespace || !kind.resource.subresources.includes('scale')) return { names: NONE, areKnown: true };
  const [listed, planned] = await world.once(
    `autoscalers ${namespace}`,
    [],
    async () => [await world.live.list(AUTOSCALERS, { namespace }), plannedIn(namespace, world)] as const,
  );
  const key = `${groupKindOf(identity)}/${identity.name}`;
  const { names, byTarget } = indexOf(planned);
  const written = byTarget.get(key) ?? NONE;
  if (listed.is !== 'present') return { names: written, areKnown: listed.is === 'absent' || written.length > 0 };
  // The deploy's copy of an autoscaler replaces the cluster's, which may have another target.
  const live = (indexOf(listed.value).byTarget.get(key) ?? NONE).filter((name) => !names.has(name));
  return { names: [...written, ...live], areKnown: true };
}

function plannedIn(namespace: string, world: World): KubeObject[] {
  return SCALING_KINDS.flatMap((groupKind) => world.planned(topics.list(groupKind)))
    .filter(({ identity, isDeletion }) => identity.namespace === namespace && !isDeletion)
    .map(({ object }) => object);
}

function indexOf(autoscalers: readonly KubeObject[]): Index {
  let index = indexes.get(autoscalers);
  if (index) return index;
  indexes.set(autoscalers, (index = { names: new Set(), byTarget: new Map() }));
  for (const autoscaler of autoscalers) {
    const part = (name: string): string | undefined => stringAt(autoscaler, 'spec', 'scaleTargetRef', name);
    const key = `${groupKindOf({ apiVersion: part('apiVersion') ?? 'apps/v1', kind: part('kind') ?? 'Deployment' })}/${part('name') ?? ''}`;
    const { name } = identityOf(autoscaler);
    index.names.add(name);
    addTo(index.byTarget, key, name);
  }
  return index;
}
