import type { Reader } from '../cluster/cluster';
import { stringAt } from '../engine/json';
import type { Kind } from '../engine/kind';
import { groupKindOf, groupOf, type Identity, identityOf, type KubeObject } from '../engine/object';
import { ifReadable, resourceOf } from './tools/lookup';

const AUTOSCALERS = resourceOf('autoscaling/v2', 'HorizontalPodAutoscaler', 'horizontalpodautoscalers', true);
const NAMESPACES = resourceOf('v1', 'Namespace', 'namespaces', false);
const DEFINITIONS = resourceOf(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
  false,
);
const NONE: readonly string[] = [];

interface Index {
  names: Set<string>;
  byTarget: Map<string, string[]>;
}

// A namespace may have as many autoscalers as workloads.
const indexes = new WeakMap<readonly KubeObject[], Index>();

/** The names of the autoscalers that target an object. Undefined if the cluster's may not be listed and the input has none. */
export async function autoscalersOf(
  reader: Reader,
  kind: Kind,
  identity: Identity,
  inInput: readonly KubeObject[],
): Promise<readonly string[] | undefined> {
  if (!identity.namespace || !kind.resource.subresources.includes('scale')) return NONE;
  const listed = await ifReadable(reader.list(AUTOSCALERS, { namespace: identity.namespace }));
  const key = `${groupKindOf(identity)}/${identity.name}`;
  const { names, byTarget } = indexOf(inInput);
  const written = byTarget.get(key) ?? NONE;
  if (!listed) return written.length > 0 ? written : undefined;
  // The input's copy of an autoscaler replaces the cluster's, which may have another target.
  const live = (indexOf(listed).byTarget.get(key) ?? NONE).filter((name) => !names.has(name));
  return [...written, ...live];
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
    index.byTarget.set(key, [...(index.byTarget.get(key) ?? []), name]);
  }
  return index;
}

/** Set only if the namespace is known to take no new object. */
export async function closedNamespace(reader: Reader, name: string): Promise<'absent' | 'terminating' | undefined> {
  const answer = await ifReadable(reader.get(NAMESPACES, undefined, name).then((found) => ({ found })));
  if (answer && !answer.found) return 'absent';
  return stringAt(answer?.found, 'metadata', 'deletionTimestamp') ? 'terminating' : undefined;
}

export function definitionOf(reader: Reader, { resource }: Kind): Promise<KubeObject | undefined> {
  return ifReadable(reader.get(DEFINITIONS, undefined, `${resource.plural}.${groupOf(resource.apiVersion)}`));
}
