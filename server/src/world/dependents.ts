// What the garbage collector deletes after an object has gone.
import { ifPresent, type Unreadable } from '../engine/fact';
import { listAt, stringAt } from '../engine/json';
import type { Resource } from '../engine/kind';
import { addTo } from '../engine/maps';
import { identityOf, type KubeObject } from '../engine/object';
import { textsAt } from '../engine/references/fields';
import { CLAIM, kindOf, POD, podTemplateOf } from '../engine/references/kinds';
import { definesUnit, isOperatorObject } from '../engine/references/makers';
import { isSecret } from '../engine/secret';
import { softly } from './admission-lists';
import { lastingResources } from './contents';
import { CONFIG_MAPS, resourceOf, SECRETS, type World } from './world';

/** An object that goes with one of its owners. A Secret has only the metadata that a list of names gives. */
export interface Dependent {
  object: KubeObject;
  owner: KubeObject;
}

/** An operator's object can own any kind. For every other owner these are looked through, which takes few requests. */
const USUALLY_OWNED: readonly Resource[] = [
  resourceOf('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims', true),
  SECRETS,
  CONFIG_MAPS,
  resourceOf('v1', 'Service', 'services', true),
  resourceOf('apps/v1', 'Deployment', 'deployments', true),
  resourceOf('apps/v1', 'StatefulSet', 'statefulsets', true),
];
/** That a workload takes these along goes without saying. */
const PARTS_OF_WORKLOADS = [POD, 'ReplicaSet.apps', 'ControllerRevision.apps', 'Job.batch'];
/** With owners in more namespaces than this, each kind is listed once for the whole cluster. */
const FEW_NAMESPACES = 2;

/** What the deploy does besides. */
interface OtherSteps {
  /** The uids of all that it deletes itself. */
  gone: ReadonlySet<string>;
  /** Whether it gives an object other owners. */
  isReleased: (object: KubeObject) => boolean;
}

/** All that goes with these objects, however far down, owners first. An object goes only when its last owner has gone. */
export async function dependentsOf(
  owners: readonly KubeObject[],
  { gone, isReleased }: OtherSteps,
  world: World,
): Promise<{ dependents: Dependent[]; unread: (Unreadable & { kind: string })[] }> {
  const byOwner = new Map<string, KubeObject[]>();
  const unread: (Unreadable & { kind: string })[] = [];
  const listed = new Set<string>();
  const read = async (resource: Resource, namespaces: (string | undefined)[]): Promise<void> => {
    const isWide = namespaces.includes(undefined) || namespaces.length > FEW_NAMESPACES;
    if (!resource.namespaced && !namespaces.includes(undefined)) return;
    for (const namespace of isWide ? [undefined, ...namespaces] : namespaces) {
      const key = `${resource.apiVersion} ${resource.kind}`;
      if (listed.has(key) || listed.has(`${key} ${namespace}`)) continue;
      const list = await softly(world.list(resource, { namespace, namesOnly: true }));
      listed.add(namespace === undefined && list.is !== 'unreadable' ? key : `${key} ${namespace}`);
      if (list.is === 'unreadable' && namespaces.includes(namespace)) unread.push({ ...list, kind: resource.kind });
      for (const object of ifPresent(list) ?? []) {
        for (const uid of ownersOf(object)) addTo(byOwner, uid, object);
      }
    }
  };

  // An owner that leaves its dependents has its references taken out of them, so it counts as gone for the others too.
  const deleted = new Set([...gone, ...owners.map(uidOf)]);
  const dependents: Dependent[] = [];
  for (let wave = owners.filter(takesDependents); wave.length > 0;) {
    const operators = wave.filter((owner) => isOperatorObject(owner) && !definesUnit(owner));
    await Promise.all(USUALLY_OWNED.map((resource) => read(resource, namespacesOf(wave))));
    const others = operators.length > 0 ? await lastingResources(world) : [];
    await Promise.all(others.map((resource) => read(resource, namespacesOf(operators))));
    const found: Dependent[] = [];
    for (const owner of wave) {
      for (const object of byOwner.get(uidOf(owner)) ?? []) {
        const isCollected = ownersOf(object).every((uid) => deleted.has(uid)) && !isReleased(object);
        if (!isCollected || deleted.has(uidOf(object)) || goesWithoutSaying(object, owner)) continue;
        deleted.add(uidOf(object));
        found.push({ object, owner });
      }
    }
    const whole = await Promise.all(
      found.map(async ({ object, owner }) => ({ object: await wholeOf(object, world), owner })),
    );
    dependents.push(...whole);
    wave = whole.map(({ object }) => object).filter(takesDependents);
  }
  return { dependents, unread };
}

/** A Secret's values have no bearing on what its deletion does, so they are not read. */
async function wholeOf(object: KubeObject, world: World): Promise<KubeObject> {
  const { namespace, name } = identityOf(object);
  if (isSecret(object)) return object;
  return ifPresent(await softly(world.get(kindOf(object), namespace, name))) ?? object;
}

function goesWithoutSaying(object: KubeObject, owner: KubeObject): boolean {
  if (PARTS_OF_WORKLOADS.includes(kindOf(object))) return podTemplateOf(owner) !== undefined;
  // A StatefulSet that is told to delete its claims speaks of their data itself.
  const policy = stringAt(owner, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted');
  return policy === 'Delete' && kindOf(object) === CLAIM && isTemplated(object, owner);
}

function isTemplated(claim: KubeObject, set: KubeObject): boolean {
  return identityOf(claim)
    .name.replace(/-\d+$/, '')
    .endsWith(`-${identityOf(set).name}`);
}

/** With the finalizer `orphan`, what it owns stays. */
function takesDependents(owner: KubeObject): boolean {
  return uidOf(owner) !== '' && !listAt(owner, 'metadata', 'finalizers').includes('orphan');
}

function namespacesOf(objects: readonly KubeObject[]): (string | undefined)[] {
  return [...new Set(objects.map((object) => identityOf(object).namespace))];
}

export function uidOf(object: KubeObject): string {
  return stringAt(object, 'metadata', 'uid') ?? '';
}

export function ownersOf(object: KubeObject): string[] {
  return textsAt(object, 'metadata.ownerReferences[].uid');
}
