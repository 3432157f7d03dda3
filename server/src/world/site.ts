import { unreadableFacts, type Unverified } from '../engine/admission/unverified';
import { ifPresent } from '../engine/fact';
import { stringAt } from '../engine/json';
import type { Kind } from '../engine/kind';
import { groupOf, identityOf, type KubeObject } from '../engine/object';
import type { User } from '../engine/rights/access';
import type { Target } from '../engine/write';
import { wantsDefinition } from '../engine/writes/versions';
import { Undecided } from '../findings/not-checked';
import type { Stored } from '../plan/step';
import type { NamespaceState } from '../plan/write';
import { readAdmission } from './admission';
import { autoscalersOf } from './autoscalers';
import { DEFINITIONS, type World, NAMESPACES, required } from './world';

const OPEN = { namespaceState: undefined, unverified: [] };

/** All that a write to one address meets. */
export interface Site extends Stored {
  target: Target;
  /** Why its namespace cannot take it. */
  namespaceState: NamespaceState;
  /** False if one that targets the object could have been missed. */
  knowsAutoscalers: boolean;
  unverified: Unverified[];
}

/** The manifest has its namespace filled in. The object itself is always the cluster's: each is written once. */
export async function readSite(manifest: KubeObject, kind: Kind, world: World, user?: User): Promise<Site> {
  const identity = identityOf(manifest);
  const { namespace, name } = identity;
  const mayExist = !(await world.definedKind(identity)) || (await isInstalled(world, kind));
  const read = mayExist ? world.target(kind.resource, namespace, name) : Promise.resolve(undefined);
  const [live, autoscalers, admission, home] = await Promise.all([
    read,
    autoscalersOf(world, kind, identity),
    readAdmission(kind, manifest, read, world, user),
    read.then((found) => (namespace ? namespaceStateOf(world, namespace, found !== undefined) : OPEN)),
  ]);
  const definition = wantsDefinition({ kind, live }) ? await definitionOf(world.live, kind) : undefined;
  const target = { kind, live, definition, admission, now: timestamp() };
  return { kind, live, target, autoscalers: autoscalers.names, knowsAutoscalers: autoscalers.areKnown, ...home };
}

/** A custom resource's CRD. Where the engine needs one and has none, it answers `unknown`. */
export async function definitionOf(world: World, { resource }: Kind): Promise<KubeObject | undefined> {
  return ifPresent(await world.get(DEFINITIONS, undefined, `${resource.plural}.${groupOf(resource.apiVersion)}`));
}

async function namespaceStateOf(
  world: World,
  name: string,
  exists: boolean,
): Promise<Pick<Site, 'namespaceState' | 'unverified'>> {
  if (await world.hasDeleted(NAMESPACES.kind, undefined, name)) return { namespaceState: 'absent', unverified: [] };
  if (exists) return OPEN;
  const namespace = await world.get(NAMESPACES, undefined, name);
  if (namespace.is === 'unreadable') return { namespaceState: undefined, unverified: unreadableFacts({ namespace }) };
  if (namespace.is === 'absent') return { namespaceState: 'absent', unverified: [] };
  const isLeaving = stringAt(namespace.value, 'metadata', 'deletionTimestamp') !== undefined;
  return { namespaceState: isLeaving ? 'terminating' : undefined, unverified: [] };
}

/** Whether the cluster has a kind whose CRD the deploy changes. At other versions only, its objects may exist unseen. */
async function isInstalled(world: World, { resource }: Kind): Promise<boolean> {
  const installed = required(
    await world.resource(`${resource.plural}.${groupOf(resource.apiVersion)}`),
    `It is not known whether the cluster has the kind ${resource.kind}.`,
  );
  if (!installed || installed.servedAt.includes(resource.apiVersion)) return installed !== undefined;
  throw new Undecided('beyond-model', `The cluster does not serve ${resource.apiVersion} yet. Apply the CRD first.`);
}

export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+/, '');
}
