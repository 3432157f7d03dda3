import type { Feature } from '../../features';
import { at, equal, isObject, type Json, listAt, stringAt, withValue } from '../../json';
import type { KubeObject } from '../../object';
import { amountOf } from '../quantity';

/** A field that an update may not change. Dropping it is a change too. */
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
  'metadata',
  'spec.nodeSelector',
  'spec.affinity.nodeAffinity',
  'spec.tolerations',
  'spec.schedulingGates',
];
const RESOURCES = ['spec.containers.*.resources', 'spec.initContainers.*.resources'];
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
  ],
  Service: [
    { field: 'spec.clusterIP', when: bothHave('clusterIP'), detail: 'once it is set' },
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
    { field: 'spec.resources.requests.storage', when: (live) => !isBound(live), detail: 'until the claim is bound' },
    { field: 'spec.resources.requests.storage', when: shrinks, detail: 'to less than the claim has' },
  ],
  PersistentVolume: fields(
    'spec.volumeMode spec.hostPath spec.nfs spec.local spec.csi.driver spec.csi.volumeHandle spec.csi.volumeAttributes',
  ),
  ConfigMap: frozen('data binaryData immutable'),
  Secret: [{ field: 'type' }, ...frozen('data immutable')],
  ResourceQuota: [
    { field: 'spec.scopes', when: (live, next) => lacksAny(live, next, 'scopes') || lacksAny(next, live, 'scopes') },
  ],
  'RoleBinding.rbac.authorization.k8s.io': fields('roleRef'),
  'ClusterRoleBinding.rbac.authorization.k8s.io': fields('roleRef'),
  'PriorityClass.scheduling.k8s.io': fields('value preemptionPolicy'),
  'StorageClass.storage.k8s.io': fields('provisioner parameters reclaimPolicy volumeBindingMode'),
  'CSIDriver.storage.k8s.io': fields('spec.attachRequired spec.volumeLifecycleModes'),
  'RuntimeClass.node.k8s.io': fields('handler'),
  'IngressClass.networking.k8s.io': fields('spec.controller'),
  'EndpointSlice.discovery.k8s.io': fields('addressType'),
  'CustomResourceDefinition.apiextensions.k8s.io': fields('spec.scope spec.names.kind'),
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
