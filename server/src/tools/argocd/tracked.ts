import type { Unreadable } from '../../engine/fact';
import { at, type Json, listAt, stringAt } from '../../engine/json';
import type { Resource } from '../../engine/kind';
import { addTo } from '../../engine/maps';
import { groupKindOf, type Identity, identityOf, type KubeObject } from '../../engine/object';
import { lastingResources } from '../../world/contents';
import type { World } from '../../world/world';
import type { Scene } from '../../units/scene';
import { asLabel, belongsTo, type ArgoScope, isCrd, marksOn, namesOf } from './send/tracking';

/** The live objects of an Application, and what could hide more of them. */
export interface Tracking {
  objects: KubeObject[];
  /** Each is a kind, or one object of it. */
  hidden: { what: string; fact: Unreadable }[];
}

interface Marked {
  byMark: Map<string, KubeObject[]>;
  hidden: { resource: Resource; fact: Unreadable }[];
}

/**
 * The objects that Argo CD counts as an Application's, and the CRDs that it last synced. The live Application's status
 * lists them. Where there is none, every kind is listed. What `isKnown` accepts is left out, and is not read.
 */
export async function trackedBy(
  scope: ArgoScope,
  live: KubeObject | undefined,
  { world, scene }: { world: World; scene: Scene },
  isKnown: (identity: Identity) => boolean = () => false,
): Promise<Tracking> {
  const hasStatus = (at(live, 'status', 'resources') ?? at(live, 'status', 'reconciledAt')) !== undefined;
  const { objects, hidden } = hasStatus
    ? await fromStatus(listAt(live, 'status', 'resources'), world, isKnown)
    : await fromLists(scope, world, scene);
  // What a controller makes can inherit its owner's marks.
  const isOwn = (object: KubeObject): boolean =>
    listAt(object, 'metadata', 'ownerReferences').length === 0 &&
    (belongsTo(scope, object) || (hasStatus && isCrd(object)));
  return { objects: objects.filter((object) => !isKnown(identityOf(object)) && isOwn(object)), hidden };
}

/** What an entry of an Application's `status.resources` names. */
export function identityIn(entry: Json): Identity {
  const [group, version, kind = '', namespace, name = ''] = ['group', 'version', 'kind', 'namespace', 'name'].map(
    (key) => stringAt(entry, key) || undefined,
  );
  return { apiVersion: group ? `${group}/${version}` : 'v1', kind, namespace, name };
}

export async function fromStatus(
  entries: Json[],
  world: World,
  isKnown: (identity: Identity) => boolean,
): Promise<Tracking> {
  const tracking: Tracking = { objects: [], hidden: [] };
  const asked = entries.map(identityIn).filter((identity) => identity.name && !isKnown(identity));
  const found = await Promise.all(asked.map((each) => world.get(groupKindOf(each), each.namespace, each.name)));
  for (const [i, fact] of found.entries()) {
    if (fact.is === 'present') tracking.objects.push(fact.value);
    if (fact.is === 'unreadable') tracking.hidden.push({ what: `${asked[i]?.kind} ${asked[i]?.name}`, fact });
  }
  return tracking;
}

async function fromLists(scope: ArgoScope, world: World, scene: Scene): Promise<Tracking> {
  const key = ['argocd tracked', world.cluster.context, scope.settings?.['application.instanceLabelKey'] ?? ''];
  const index = await scene.once(JSON.stringify([...key, !scope.settings]), () => indexOf(scope, world));
  const objects = [...new Set(namesOf(scope).flatMap((name) => index.byMark.get(asLabel(name)) ?? []))];
  // A team may have the right to list only its own namespace.
  const namespace = stringAt(scope.application, 'spec', 'destination', 'namespace');
  const near = await Promise.all(
    index.hidden.map(async ({ resource }) =>
      namespace && resource.namespaced ? world.list(resource, { namespace }) : undefined,
    ),
  );
  return {
    objects: [...objects, ...near.flatMap((list) => (list?.is === 'present' ? list.value : []))],
    hidden: index.hidden.map(({ resource, fact }) => ({ what: resource.kind, fact })),
  };
}

async function indexOf({ settings }: ArgoScope, world: World): Promise<Marked> {
  const resources = await lastingResources(world);
  const lists = await Promise.all(resources.map((resource) => world.list(resource)));
  const index: Marked = { byMark: new Map(), hidden: [] };
  for (const [i, list] of lists.entries()) {
    if (list.is === 'unreadable') index.hidden.push({ resource: resources[i] as Resource, fact: list });
    for (const object of list.is === 'present' ? list.value : []) {
      for (const mark of marksOn(object, settings)) {
        addTo(index.byMark, mark, object);
      }
    }
  }
  return index;
}
