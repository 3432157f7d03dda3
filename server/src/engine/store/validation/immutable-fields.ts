import type { Feature } from '../../features';
import { at, equal, isObject, type Json, listAt, objectAt, stringAt, stringifyJson, withValue } from '../../json';
import type { KubeObject } from '../../object';
import { amountOf } from '../quantity';
import { VOLUME_SETTINGS } from './kinds/storage';

/** A field that an update is not allowed to change. Dropping it is a change too. */
export interface Immutable {
  field: string;
  /** What may change all the same, as routes from `field`. `*` is any list item. */
  except?: string[];
  /** If given, the entry holds only when this is true. */
  when?: (live: KubeObject, next: KubeObject) => boolean;
  /** The feature with which it may change. */
  until?: Feature;
  /** Completes "cannot be changed". */
  detail?: string;
}

const fields = (names: string): Immutable[] => names.split(' ').map((field) => ({ field }));
const onceSet = (field: string): Immutable => ({
  field,
  when: (live) => at(live, ...field.split('.')) !== undefined,
  detail: 'once it is set',
});
const frozen = (names: string): Immutable[] =>
  fields(names).map((entry) => ({
    ...entry,
    when: (live) => live.immutable === true,
    detail: 'while immutable is true',
  }));

const isSuspended = (job: KubeObject): boolean => at(job, 'spec', 'suspend') === true;
const isBound = (claim: KubeObject): boolean => at(claim, 'status', 'phase') === 'Bound';
const isGated = (pod: KubeObject): boolean => listAt(pod, 'spec', 'schedulingGates').length > 0;
const SCHEDULING = [
  'metadata.labels',
  'metadata.annotations',
  'spec.nodeSelector',
  'spec.affinity.nodeAffinity',
  'spec.tolerations',
  'spec.schedulingGates',
];
const RESOURCES = ['spec.containers.*.resources', 'spec.initContainers.*.resources'];
const REQUIRED_NODES = 'spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution';
const IN_A_POD = [
  'containers.*.image',
  'initContainers.*.image',
  'activeDeadlineSeconds',
  'tolerations',
  'schedulingGates',
];

export const IMMUTABLE: Readonly<Record<string, Immutable[]>> = {
  'Deployment.apps': fields('spec.selector'),
  'DaemonSet.apps': fields('spec.selector'),
  'ReplicaSet.apps': fields('spec.selector'),
  'StatefulSet.apps': [
    ...fields('spec.selector spec.serviceName spec.podManagementPolicy spec.volumeClaimTemplates'),
    { field: 'spec.revisionHistoryLimit', until: 'mutableStatefulSetHistoryLimit' },
  ],
  'Job.batch': [
    ...fields('spec.selector spec.completionMode spec.podFailurePolicy spec.backoffLimitPerIndex'),
    ...fields('spec.successPolicy spec.managedBy'),
    {
      field: 'spec.completions',
      when: (_, next) => at(next, 'spec', 'completions') !== at(next, 'spec', 'parallelism'),
      detail: 'unless parallelism is set to the same number',
    },
    { field: 'spec.completions', when: (live) => at(live, 'spec', 'completionMode') !== 'Indexed' },
    { field: 'spec.template', when: (live) => !isSuspended(live) },
    { field: 'spec.template', except: SCHEDULING, when: isSuspended, until: 'mutableSuspendedJobResources' },
    { field: 'spec.template', except: [...SCHEDULING, ...RESOURCES], when: isSuspended },
  ],
  Pod: [
    { field: 'spec', except: IN_A_POD, when: (live) => !isGated(live), detail: 'in a Pod' },
    {
      field: 'spec',
      except: [...IN_A_POD, 'nodeSelector', 'affinity.nodeAffinity'],
      when: isGated,
      detail: 'in a Pod',
    },
    {
      field: 'spec.tolerations',
      when: (live, next) => lacksAny(live, next, 'tolerations'),
      detail: 'except by adding',
    },
    {
      field: 'spec.schedulingGates',
      when: (live, next) => lacksAny(next, live, 'schedulingGates'),
      detail: 'except by removing',
    },
    {
      field: 'spec.activeDeadlineSeconds',
      when: (live, next) => deadlineOf(next) > deadlineOf(live),
      detail: 'except by lowering',
    },
    {
      field: 'spec.nodeSelector',
      when: (live, next) => isGated(live) && losesNodeLabel(live, next),
      detail: 'except by adding',
    },
    {
      field: REQUIRED_NODES,
      when: (live, next) => isGated(live) && widensNodeTerms(live, next),
      detail: 'except by adding to each term',
    },
  ],
  Service: [
    { field: 'spec.clusterIP', when: bothHave('clusterIP'), detail: 'once it is set' },
    { field: 'spec.ipFamilies', when: changesFirstFamily, detail: 'in its first family' },
    { field: 'spec.healthCheckNodePort', when: bothHave('healthCheckNodePort'), detail: 'once it is set' },
    {
      field: 'spec.loadBalancerClass',
      when: (...both) => both.every((it) => at(it, 'spec', 'type') === 'LoadBalancer'),
    },
  ],
  PersistentVolumeClaim: [
    {
      field: 'spec',
      except: ['volumeName', 'storageClassName', 'resources.requests.storage', 'volumeAttributesClassName'],
    },
    onceSet('spec.volumeName'),
    onceSet('spec.storageClassName'),
    { field: 'spec.volumeAttributesClassName', when: (live) => !isBound(live), detail: 'until the claim is bound' },
    { field: 'spec.resources.requests.storage', when: (live) => !isBound(live), detail: 'until the claim is bound' },
    { field: 'spec.resources.requests.storage', when: shrinks, detail: 'to less than the claim has' },
  ],
  PersistentVolume: [
    { field: 'spec', except: [...VOLUME_SETTINGS, 'csi.controllerExpandSecretRef'] },
    { field: 'spec.volumeMode' },
    onceSet('spec.csi.controllerExpandSecretRef'),
    { ...onceSet('spec.nodeAffinity'), when: hasLastingAffinity },
    {
      field: 'spec.volumeAttributesClassName',
      when: (_, next) => !at(next, 'spec', 'volumeAttributesClassName'),
      detail: 'to none',
    },
  ],
  Node: [onceSet('spec.podCIDRs'), onceSet('spec.providerID'), { field: 'spec.externalID' }],
  ConfigMap: frozen('data binaryData immutable'),
  Secret: [{ field: 'type' }, ...frozen('data immutable')],
  ResourceQuota: [
    { field: 'spec.scopes', when: (live, next) => lacksAny(live, next, 'scopes') || lacksAny(next, live, 'scopes') },
  ],
  'RoleBinding.rbac.authorization.k8s.io': fields('roleRef'),
  'ClusterRoleBinding.rbac.authorization.k8s.io': fields('roleRef'),
  'PriorityClass.scheduling.k8s.io': fields('value preemptionPolicy'),
  'StorageClass.storage.k8s.io': fields('provisioner parameters reclaimPolicy volumeBindingMode'),
  'CSIDriver.storage.k8s.io': [
    ...fields('spec.attachRequired spec.volumeLifecycleModes'),
    ...fields('spec.podInfoOnMount spec.fsGroupPolicy').map((entry): Immutable => ({
      ...entry,
      until: 'mutableDriverSettings',
    })),
  ],
  'VolumeAttributesClass.storage.k8s.io': fields('driverName parameters'),
  'ResourceClaim.resource.k8s.io': fields('spec'),
  'ResourceClaimTemplate.resource.k8s.io': fields('spec'),
  'RuntimeClass.node.k8s.io': fields('handler'),
  'IngressClass.networking.k8s.io': fields('spec.controller'),
  'EndpointSlice.discovery.k8s.io': fields('addressType'),
  'CustomResourceDefinition.apiextensions.k8s.io': fields('spec.group spec.scope spec.names.kind spec.names.plural'),
};

function bothHave(name: string): Immutable['when'] {
  return (live, next) => [live, next].every((service) => at(service, 'spec', name) !== undefined);
}

/** Whether an item of a list in one object's spec is missing from the other's. The time of a toleration may differ. */
function lacksAny(one: KubeObject, other: KubeObject, list: string): boolean {
  const itemsOf = (object: KubeObject): Json[] =>
    listAt(object, 'spec', list).map((item) =>
      isObject(item) ? withValue(item, ['tolerationSeconds'], undefined) : item,
    );
  const others = itemsOf(other);
  return itemsOf(one).some((item) => !others.some((candidate) => equal(item, candidate)));
}

function deadlineOf(pod: KubeObject): number {
  return Number(at(pod, 'spec', 'activeDeadlineSeconds') ?? Infinity);
}

function losesNodeLabel(live: KubeObject, next: KubeObject): boolean {
  const labels = Object.entries(objectAt(live, 'spec', 'nodeSelector') ?? {});
  return labels.some(([key, value]) => at(next, 'spec', 'nodeSelector', key) !== value);
}

function widensNodeTerms(live: KubeObject, next: KubeObject): boolean {
  const [before = [], after = []] = [live, next].map((pod) =>
    listAt(pod, ...REQUIRED_NODES.split('.'), 'nodeSelectorTerms'),
  );
  const loses = (term: Json, index: number): boolean =>
    ['matchExpressions', 'matchFields'].some((list) => {
      const kept = listAt(term, list);
      return !equal(kept, listAt(after, index, list).slice(0, kept.length));
    });
  return before.length > 0 && (before.length !== after.length || before.some(loses));
}

/** A headless Service has no address, so its families are free. */
function changesFirstFamily(live: KubeObject, next: KubeObject): boolean {
  const [before, after] = [live, next].map((service) => at(service, 'spec', 'ipFamilies', 0));
  return !!before && !!after && before !== after && at(next, 'spec', 'clusterIP') !== 'None';
}

/** An affinity that names a deprecated label may move to its successor. */
function hasLastingAffinity(volume: KubeObject): boolean {
  const affinity = at(volume, 'spec', 'nodeAffinity');
  return affinity !== undefined && !stringifyJson(affinity).includes('beta.kubernetes.io/');
}

function shrinks(live: KubeObject, next: KubeObject): boolean {
  const amount = (claim: KubeObject, ...pointer: string[]): bigint =>
    amountOf(stringAt(claim, ...pointer, 'storage') ?? '') ?? 0n;
  const asked = amount(next, 'spec', 'resources', 'requests');
  return (
    isBound(live) &&
    asked < amount(live, 'spec', 'resources', 'requests') &&
    asked <= amount(live, 'status', 'capacity')
  );
}
