import { stringAt } from '../engine/json';
import type { Resource } from '../engine/kind';
import { controllerOf, groupKindOf, identityOf, type KubeObject } from '../engine/object';
import { notChecked } from '../findings/not-checked';
import { counted, listed } from '../findings/wording';
import { deletion, type Removal, type Step, unchecked } from '../plan/step';
import type { World } from './world';

const DEFINITION = 'CustomResourceDefinition.apiextensions.k8s.io';

/** Kinds that only controllers write, or that are a view of something else. Nobody would miss their objects. */
const FLEETING =
  /^(Event(\.events\.k8s\.io)?|Endpoints|EndpointSlice\..*|Lease\..*|Binding|ComponentStatus|.*\.(metrics|authentication|authorization)\.k8s\.io)$/;
const RBAC = '.rbac.authorization.k8s.io';
/** Every namespace gets these. */
const BUILT_IN = ['ConfigMap kube-root-ca.crt', 'ServiceAccount default'];

/** What the API server itself deletes with an object: all that is in a Namespace, and all that is of a CRD's kind. */
export async function contentsOf(step: Removal, world: World): Promise<Step[]> {
  const { identity, stored, subject = 'The apply' } = step;
  const isNamespace = groupKindOf(identity) === 'Namespace';
  if (!isNamespace && groupKindOf(identity) !== DEFINITION) return [];
  const resources = isNamespace
    ? (await lastingResources(world)).filter(({ namespaced }) => namespaced)
    : await resourceDefinedBy(stored.live, world);
  const lists = await Promise.all(
    resources.map((resource) => world.list(resource, isNamespace ? { namespace: identity.name } : {})),
  );
  const objects = lists.flatMap((list) => (list.is === 'present' ? list.value : []));
  const why = `it goes with the ${identity.kind} ${identity.name}`;
  const liveObjects = await Promise.all(
    objects.filter(isNamespace ? isWorthNaming : Boolean).map((o) => world.liveObjectOf(o)),
  );
  const steps = liveObjects.map((liveObject) => deletion(liveObject, subject, why));
  const hidden = resources.filter((_, i) => lists[i]?.is === 'unreadable').map(({ kind }) => kind);
  if (hidden.length === 0) return steps;
  const unknown = `More objects may go with this one: this user is not allowed to list ${counted(hidden.length, 'kind')} (${listed(hidden)}).`;
  return [...steps, unchecked(step, notChecked('forbidden', `${unknown} Get the right to list them.`), stored)];
}

/** Every kind whose objects someone could have applied, and could miss. */
export async function lastingResources(world: World): Promise<Resource[]> {
  const names = new Set<string>();
  for (const served of await world.reader.apiVersions()) {
    const [, apiVersion, kind] = /^(.*)\/([A-Z][^/]*)$/.exec(served) ?? [];
    if (apiVersion && kind) names.add(groupKindOf({ apiVersion, kind }));
  }
  const lasting = [...names].filter((name) => name.endsWith(RBAC) || !FLEETING.test(name));
  const resources = await Promise.all(lasting.map((name) => world.reader.resource(name)));
  return resources.filter((resource): resource is Resource => resource !== undefined);
}

async function resourceDefinedBy(definition: KubeObject, { reader }: World): Promise<Resource[]> {
  const resource = await reader.resource(identityOf(definition).name);
  return resource ? [resource] : [];
}

/** What a controller made goes without saying, but a claim holds data whoever made it. */
function isWorthNaming(object: KubeObject): boolean {
  const { kind, name } = identityOf(object);
  if (kind === 'PersistentVolumeClaim') return true;
  return (
    !controllerOf(object) && !BUILT_IN.includes(`${kind} ${name}`) && stringAt(object, 'type') !== 'helm.sh/release.v1'
  );
}
