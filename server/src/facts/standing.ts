import type { Unverified } from '../engine/admission/unverified';
import { ifPresent } from '../engine/fact';
import { stringAt } from '../engine/json';
import type { Kind } from '../engine/kind';
import { groupOf, type Identity, type KubeObject } from '../engine/object';
import type { Target } from '../engine/write';
import { wantsDefinition } from '../engine/writes/versions';
import { Undecided } from '../findings/not-checked';
import type { Standing } from '../plan/step';
import type { Closure } from '../plan/write';
import { autoscalersOf } from './autoscalers';
import type { Companions, Context } from './companions';
import { type Facts, required, resourceOf } from './facts';

const NAMESPACES = resourceOf('v1', 'Namespace', 'namespaces', false);
const DEFINITIONS = resourceOf(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
  false,
);

/** Where one object goes, and what else goes there with it. */
export interface Destination {
  facts: Facts;
  context: Context;
  companions: Companions;
}

/** All that a write to one address meets. */
export interface Site extends Standing {
  target: Target;
  /** For an object that does not exist: why its namespace cannot take it. */
  closure: Closure;
  /** False if one that targets the object could have been missed. */
  knowsAutoscalers: boolean;
  unverified: Unverified[];
}

/** The kind as a CRD in the input defines it, or else as the cluster does. */
export function kindAt(identity: Identity, { facts, context, companions }: Destination): Promise<Kind> {
  const { reader } = facts;
  return companions.kind(context, identity, reader) ?? reader.kind(identity.apiVersion, identity.kind);
}

/** `identity` has its namespace filled in. */
export async function readSite(identity: Identity, kind: Kind, destination: Destination): Promise<Site> {
  const { facts, context, companions } = destination;
  const { namespace, name } = identity;
  const mayExist = !companions.kind(context, identity, facts.reader) || (await isInstalled(facts, kind));
  const inInput = companions.autoscalers(context, namespace ?? '', facts.cluster.namespace);
  const [live, autoscalers] = await Promise.all([
    mayExist ? facts.reader.get(kind.resource, namespace, name) : undefined,
    autoscalersOf(facts, kind, identity, inInput),
  ]);
  const needsHome = !live && namespace && !companions.hasNamespace(context, namespace);
  const home = needsHome ? await closureOf(facts, namespace) : { closure: undefined, unverified: [] };
  const definition = wantsDefinition({ kind, live }) ? await definitionOf(facts, kind) : undefined;
  const target = { kind, live, definition, now: timestamp() };
  return { kind, live, target, autoscalers: autoscalers.names, knowsAutoscalers: autoscalers.areKnown, ...home };
}

/** A custom resource's CRD. Where the engine needs one and has none, it answers `unknown`. */
export async function definitionOf(facts: Facts, { resource }: Kind): Promise<KubeObject | undefined> {
  return ifPresent(await facts.get(DEFINITIONS, undefined, `${resource.plural}.${groupOf(resource.apiVersion)}`));
}

async function closureOf(facts: Facts, name: string): Promise<Pick<Site, 'closure' | 'unverified'>> {
  const namespace = await facts.get(NAMESPACES, undefined, name);
  if (namespace.is === 'unreadable') {
    const message = `The namespace ${name} may not be read, so it is not known whether it takes new objects.`;
    return { closure: undefined, unverified: [{ type: 'admission', name: 'NamespaceLifecycle', message }] };
  }
  if (namespace.is === 'absent') return { closure: 'absent', unverified: [] };
  const isLeaving = stringAt(namespace.value, 'metadata', 'deletionTimestamp') !== undefined;
  return { closure: isLeaving ? 'terminating' : undefined, unverified: [] };
}

/** Whether the cluster has a kind that the input defines. At other versions only, its objects may exist unseen. */
async function isInstalled(facts: Facts, { resource }: Kind): Promise<boolean> {
  const installed = required(
    await facts.resource(`${resource.plural}.${groupOf(resource.apiVersion)}`),
    `It is not known whether the cluster has the kind ${resource.kind}.`,
  );
  if (!installed || installed.servedAt.includes(resource.apiVersion)) return installed !== undefined;
  throw new Undecided('beyond-model', `The cluster does not serve ${resource.apiVersion} yet. Apply the CRD first.`);
}

export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+/, '');
}
