import { Unavailable } from '../cluster/cluster';
import type { AdmissionList, ListName } from '../engine/admission/request';
import { type Fact, ifPresent, known, type Unreadable } from '../engine/fact';
import type { Resource } from '../engine/kind';
import { groupKindOf, identityOf, type KubeObject } from '../engine/object';
import { topics } from './changes';
import { resourceOf, type World } from './world';

const ONLY_A_CLUSTER: Unreadable = {
  is: 'unreadable',
  reason: 'offline',
  message: 'Only a cluster can tell which classes it has.',
};
const REGISTRATION = 'admissionregistration.k8s.io';

function clusterWide(group: string, kind: string, plural = `${kind.toLowerCase()}es`): Resource {
  return resourceOf(`${group}/v1`, kind, plural, false);
}

/** A kind that clusters serve at different versions, or not at all, is given by name for discovery to find. */
const SOURCES: Readonly<Record<ListName, Resource | string>> = {
  policies: `ValidatingAdmissionPolicy.${REGISTRATION}`,
  bindings: `ValidatingAdmissionPolicyBinding.${REGISTRATION}`,
  mutatingPolicies: `MutatingAdmissionPolicy.${REGISTRATION}`,
  mutatingBindings: `MutatingAdmissionPolicyBinding.${REGISTRATION}`,
  validatingWebhooks: clusterWide(REGISTRATION, 'ValidatingWebhookConfiguration', 'validatingwebhookconfigurations'),
  mutatingWebhooks: clusterWide(REGISTRATION, 'MutatingWebhookConfiguration', 'mutatingwebhookconfigurations'),
  limitRanges: resourceOf('v1', 'LimitRange', 'limitranges', true),
  quotas: resourceOf('v1', 'ResourceQuota', 'resourcequotas', true),
  storageClasses: clusterWide('storage.k8s.io', 'StorageClass'),
  priorityClasses: clusterWide('scheduling.k8s.io', 'PriorityClass'),
  ingressClasses: clusterWide('networking.k8s.io', 'IngressClass'),
  runtimeClasses: clusterWide('node.k8s.io', 'RuntimeClass'),
  services: resourceOf('v1', 'Service', 'services', true),
  serviceRanges: 'ServiceCIDR.networking.k8s.io',
  pods: resourceOf('v1', 'Pod', 'pods', true),
};

/** A list as admission finds it at one moment. */
export interface AdmissionListing {
  listed: AdmissionList;
  /** Set if it holds only what the deploy has written, because the cluster's list cannot be read. */
  unread?: Unreadable;
  /** Whether an earlier request has changed it. */
  isRehearsed: boolean;
}

/** The kinds of the lists that can get a write refused or changed though its object stays as it is. */
export const ADMISSION_KINDS = Object.entries(SOURCES).flatMap(([name, type]) =>
  ['services', 'pods'].includes(name) ? [] : groupKindOfType(type),
);

export function groupKindOfList(name: ListName): string {
  return groupKindOfType(SOURCES[name]);
}

export async function readList(name: ListName, home: string | undefined, world: World): Promise<AdmissionListing> {
  const namespace = name === 'limitRanges' || name === 'quotas' || name === 'pods' ? home : undefined;
  const listing = await listingOf(SOURCES[name], namespace, world);
  const isOwn = (object: KubeObject): boolean => !identityOf(object).name.startsWith('system-');
  // A repository that holds no class of a kind leaves them to the cluster's installer.
  if (world.cluster.mayHoldMore?.has(groupKindOfList(name)) && !ifPresent(listing.listed)?.some(isOwn)) {
    if (world.planned(topics.list(groupKindOfList(name))).length === 0) {
      return { listed: ONLY_A_CLUSTER, isRehearsed: false };
    }
  }
  // That a class is missing shows only in the whole list.
  return listing.unread && name.endsWith('Classes') ? { listed: listing.unread, isRehearsed: false } : listing;
}

export async function listingOf(
  type: Resource | string,
  namespace: string | undefined,
  world: World,
): Promise<AdmissionListing> {
  const [listed, changed] = await Promise.all([
    softly(world.list(type, { namespace })),
    world.changed(groupKindOfType(type), namespace),
  ]);
  const isRehearsed = changed.length > 0;
  if (listed.is === 'unreadable' && isRehearsed) return { listed: known(changed), unread: listed, isRehearsed };
  return { listed, isRehearsed };
}

function groupKindOfType(type: Resource | string): string {
  return typeof type === 'string' ? type : groupKindOf(type);
}

/** Admission only refines an answer, so one list that fails or is too large must not cost the whole answer. */
export async function softly<T>(read: Promise<Fact<T>>): Promise<Fact<T>> {
  try {
    return await read;
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    return { is: 'unreadable', reason: error.reason, message: error.message };
  }
}
