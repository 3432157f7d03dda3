import { at, objectAt, withValue } from '../engine/json';
import { groupKindOf, identityKey, identityOf, type KubeObject } from '../engine/object';
import { fails } from '../plan/step';
import { TO_DESTINATION } from '../units/destination';
import type { Tool } from '../units/tool';
import { itemsOf, type Plan, type PlanItem } from '../units/unit';

/** The objects of one cluster, by `identityKey`. */
export type Objects = Map<string, KubeObject>;

/** From the range that is kept for examples. */
const SOME_ADDRESS = '192.0.2.1';

export function store(objects: Objects, object: KubeObject): void {
  objects.set(identityKey(identityOf(object)), object);
}

/**
 * Puts what these plans write into the clusters, with the records that the tools keep. It takes every step to have
 * happened, also one that is blocked: a revision that is deployed has got there over many commits. Gives the number of steps that did not go through.
 */
export function carryOut(
  plans: readonly Plan[],
  tools: readonly Tool[],
  clusterOf: (context: string) => Objects,
): number {
  const records = plans.flatMap((plan) => {
    const { contents, items } = plan;
    const written = items.filter(({ manifest, step }) => manifest && step.context !== undefined);
    const context = written[0]?.step.context;
    if (context === undefined) return [];
    for (const item of written) put(item, clusterOf(item.step.context ?? context));
    for (const object of contents.implied) {
      if (!clusterOf(context).has(identityKey(identityOf(object)))) store(clusterOf(context), object);
    }
    const [hub = context] = context.split(TO_DESTINATION);
    const isDefinition = (record: KubeObject): boolean => record.kind === plan.unit.identity.kind;
    return tools
      .map((tool) => tool.recordOf?.(plan, written))
      .filter((record) => record !== undefined)
      .map((record) => ({ objects: clusterOf(isDefinition(record) ? hub : context), record }));
  });
  // A record can be the status of a definition that another unit has just stored.
  for (const { objects, record } of records) {
    store(objects, { ...record, ...objects.get(identityKey(identityOf(record))), ...withoutIdentity(record) });
  }
  return itemsOf(plans).filter(({ step }) => fails(step) || step.blockedBy).length;
}

function withoutIdentity({ apiVersion, kind, metadata, ...rest }: KubeObject): KubeObject {
  return rest;
}

function put({ step, manifest }: PlanItem, objects: Objects): void {
  const { identity, assessment } = step;
  // What is deployed has its namespace, though the repository might not say who made that.
  if (identity.namespace && !objects.has(`Namespace//${identity.namespace}`)) {
    store(objects, namespaceNamed(identity.namespace));
  }
  if (assessment?.result) store(objects, settled(assessment.result));
  // An encrypted object is there, but its values are not known.
  else if (step.outcome === 'unknown' && manifest && !objects.has(identityKey(identity))) {
    const { apiVersion, kind, namespace, name } = identity;
    const known = manifest.fragment ? { apiVersion, kind, metadata: { name } } : manifest.object;
    store(objects, withValue(known, ['metadata', 'namespace'], namespace));
  }
}

export function namespaceNamed(name: string): KubeObject {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { 'kubernetes.io/metadata.name': name } } };
}

/** A Service that is deployed has been given some address. A claim has been bound to some volume, and so holds data. */
function settled(object: KubeObject): KubeObject {
  const groupKind = groupKindOf(identityOf(object));
  const spec = objectAt(object, 'spec');
  if (groupKind === 'Service' && spec?.type !== 'ExternalName' && !spec?.clusterIP) {
    return { ...object, spec: { ipFamilies: ['IPv4'], ...spec, clusterIP: SOME_ADDRESS, clusterIPs: [SOME_ADDRESS] } };
  }
  if (groupKind !== 'PersistentVolumeClaim') return object;
  const bound = withValue(object, ['status', 'phase'], 'Bound');
  return withValue(bound, ['spec', 'volumeName'], at(object, 'spec', 'volumeName') ?? 'unknown');
}
