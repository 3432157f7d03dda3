import type { Unreadable } from '../../engine/fact';
import { at, type Json, listAt, stringAt } from '../../engine/json';
import type { Resource } from '../../engine/kind';
import { groupKindOf, type Identity, identityOf, type KubeObject } from '../../engine/object';
import { lastingResources } from '../../facts/contents';
import type { Facts } from '../../facts/facts';
import type { Scene } from '../../units/scene';
import { asLabel, belongsTo, type Governed, isCrd, marksOn, namesOf } from './send/tracking';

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
  governed: Governed,
  live: KubeObject | undefined,
  { facts, scene }: { facts: Facts; scene: Scene },
  isKnown: (identity: Identity) => boolean = () => false,
): Promise<Tracking> {
  const hasStatus = (at(live, 'status', 'resources') ?? at(live, 'status', 'reconciledAt')) !== undefined;
  const { objects, hidden } = hasStatus
    ? await fromStatus(listAt(live, 'status', 'resources'), facts, isKnown)
    : await fromLists(governed, facts, scene);
  // What a controller makes can inherit its owner's marks.
  const isOwn = (object: KubeObject): boolean =>
    listAt(object, 'metadata', 'ownerReferences').length === 0 &&
    (belongsTo(governed, object) || (hasStatus && isCrd(object)));
  return { objects: objects.filter((object) => !isKnown(identityOf(object)) && isOwn(object)), hidden };
}

/** What an entry of an Application's `status.resources` names. */
export function identityIn(entry: Json): Identity {
  const [group, version, kind = '', namespace, name = ''] = ['group', 'version', 'kind', 'namespace', 'name'].map(
    (key) => stringAt(entry, key) || undefined,
  );
  return { apiVersion: group ? `${group}/${version}` : 'v1', kind, namespace, name };
}

async function fromStatus(entries: Json[], facts: Facts, isKnown: (identity: Identity) => boolean): Promise<Tracking> {
  const tracking: Tracking = { objects: [], hidden: [] };
  const asked = entries.map(identityIn).filter((identity) => identity.name && !isKnown(identity));
  const found = await Promise.all(asked.map((each) => facts.get(groupKindOf(each), each.namespace, each.name)));
  for (const [i, fact] of found.entries()) {
    if (fact.is === 'present') tracking.objects.push(fact.value);
    if (fact.is === 'unreadable') tracking.hidden.push({ what: `${asked[i]?.kind} ${asked[i]?.name}`, fact });
  }
  return tracking;
}

async function fromLists(governed: Governed, facts: Facts, scene: Scene): Promise<Tracking> {
  const key = ['argocd tracked', facts.cluster.context, governed.settings?.['application.instanceLabelKey'] ?? ''];
  const index = await scene.once(JSON.stringify([...key, !governed.settings]), () => indexOf(governed, facts));
  const objects = [...new Set(namesOf(governed).flatMap((name) => index.byMark.get(asLabel(name)) ?? []))];
  // A team may have the right to list only its own namespace.
  const namespace = stringAt(governed.application, 'spec', 'destination', 'namespace');
  const near = await Promise.all(
    index.hidden.map(async ({ resource }) =>
      namespace && resource.namespaced ? facts.list(resource, { namespace }) : undefined,
    ),
  );
  return {
    objects: [...objects, ...near.flatMap((list) => (list?.is === 'present' ? list.value : []))],
    hidden: index.hidden.map(({ resource, fact }) => ({ what: resource.kind, fact })),
  };
}

async function indexOf({ settings }: Governed, facts: Facts): Promise<Marked> {
  const resources = await lastingResources(facts);
  const lists = await Promise.all(resources.map((resource) => facts.list(resource)));
  const index: Marked = { byMark: new Map(), hidden: [] };
  for (const [i, list] of lists.entries()) {
    if (list.is === 'unreadable') index.hidden.push({ resource: resources[i] as Resource, fact: list });
    for (const object of list.is === 'present' ? list.value : []) {
      for (const mark of marksOn(object, settings)) {
        if (!index.byMark.get(mark)?.push(object)) index.byMark.set(mark, [object]);
      }
    }
  }
  return index;
}
