import { type Feature, isNewerThanKnown, supports } from '../features';
import { FieldSet } from '../field-set';
import { at, isEmpty, isObject, type Json, listAt, type Pointer, withValue } from '../json';
import type { Kind } from '../kind';
import { groupKindOf, type KubeObject } from '../object';
import { rememberingFor } from '../remembering';
import type { Target } from '../write';

/** Fields that a server without a feature drops. With none named, every known version has the gate off. */
type Gated = [
  fields: string,
  feature?: Feature,
  drop?: (object: KubeObject, pointer: Pointer) => KubeObject,
  /** If given, only servers with this feature drop the fields. Older ones refuse them. */
  since?: Feature,
];

const inEach = (parents: string, fields: string): string =>
  parents
    .split(' ')
    .flatMap((parent) => fields.split(' ').map((field) => `${parent}.${field}`))
    .join(' ');

const CONTAINERS = 'containers.* initContainers.*';
const AFFINITY_TERMS = inEach(
  'affinity.podAffinity affinity.podAntiAffinity',
  'requiredDuringSchedulingIgnoredDuringExecution.* preferredDuringSchedulingIgnoredDuringExecution.*.podAffinityTerm',
);
const HANDLERS = 'livenessProbe readinessProbe startupProbe lifecycle.*';
const FILE_OWNERS = [
  inEach('configMap secret downwardAPI', 'defaultUser items.*.user'),
  'projected.defaultUser projected.sources.*.*.user projected.sources.*.*.items.*.user',
].join(' ');
const IN_A_CLAIM: Gated[] = [['volumeAttributesClassName', 'volumeAttributesClasses']];
const IN_A_POD: Gated[] = [
  ['hostUsers', 'userNamespaces'],
  [inEach(CONTAINERS, 'securityContext.procMount'), 'userNamespaces', resetToDefault],
  ['resources', 'podResources'],
  [`resourceClaims ${inEach(CONTAINERS, 'resources.claims')}`, 'deviceClaims'],
  ['securityContext.supplementalGroupsPolicy', 'supplementalGroupsPolicy'],
  ['securityContext.seLinuxChangePolicy', 'seLinuxChangePolicy'],
  [inEach(CONTAINERS, 'resizePolicy'), 'podResizing'],
  [inEach(CONTAINERS, 'volumeMounts.*.recursiveReadOnly'), 'recursiveReadOnlyMounts'],
  [inEach(CONTAINERS, 'lifecycle.*.sleep'), 'sleepHooks'],
  [inEach(AFFINITY_TERMS, 'matchLabelKeys mismatchLabelKeys'), 'affinityLabelKeys'],
  [inEach(CONTAINERS, 'restartPolicyRules'), 'containerRestartRules'],
  [inEach(CONTAINERS, 'lifecycle.stopSignal'), undefined, dropFromLifecycle],
  [inEach(CONTAINERS, 'env.*.valueFrom.fileKeyRef'), 'envFiles'],
  ['volumes.*.image', 'imageVolumes', dropVolume],
  ['hostnameOverride', 'hostnameOverride'],
  ['volumes.*.projected.sources.*.clusterTrustBundle', 'trustBundles'],
  ['volumes.*.projected.sources.*.podCertificate', 'podCertificates'],
  ['workloadRef schedulingGroup'],
  ['evictionResponders'],
  ['volumes.*.emptyDir.mode'],
  [inEach('volumes.*', FILE_OWNERS)],
  [inEach(CONTAINERS, inEach(HANDLERS, 'httpGet.protocol'))],
  [inEach(CONTAINERS, inEach(HANDLERS, 'grpc.mode'))],
  ['containers.*.restartPolicy', 'containerRestartRules', dropField, 'restartPolicyUnchecked'],
  ['initContainers.*.restartPolicy', 'containerRestartRules', dropUnlessAlways, 'restartPolicyUnchecked'],
];
const DEVICE_REQUESTS = 'requests.*.exactly requests.*.firstAvailable.*';
const IN_A_DEVICE_CLAIM: Gated[] = [
  [`constraints.*.distinctAttribute ${inEach(DEVICE_REQUESTS, 'capacity')}`, 'deviceCapacity'],
  [inEach(DEVICE_REQUESTS, 'tolerations'), 'deviceTaints'],
];

const below = (parent: string, entries: Gated[]): Gated[] =>
  entries.map(([fields, ...rest]) => [inEach(parent, fields), ...rest]);
const IN_A_WORKLOAD = below('spec.template.spec', IN_A_POD);

const GATED: Readonly<Record<string, Gated[]>> = {
  Pod: below('spec', IN_A_POD),
  PodTemplate: below('template.spec', IN_A_POD),
  ReplicationController: IN_A_WORKLOAD,
  'Deployment.apps': IN_A_WORKLOAD,
  'ReplicaSet.apps': IN_A_WORKLOAD,
  'DaemonSet.apps': IN_A_WORKLOAD,
  'StatefulSet.apps': [
    ...IN_A_WORKLOAD,
    ['spec.updateStrategy.rollingUpdate.maxUnavailable', 'statefulSetMaxUnavailable'],
  ],
  'Job.batch': [...IN_A_WORKLOAD, ['spec.managedBy', 'jobManagedBy'], ['spec.successPolicy', 'jobSuccessPolicy']],
  'CronJob.batch': below('spec.jobTemplate', IN_A_WORKLOAD),
  'HorizontalPodAutoscaler.autoscaling': [['spec.behavior.*.tolerance', 'scalingTolerance']],
  Service: [['spec.trafficDistribution', 'trafficDistribution']],
  'EndpointSlice.discovery.k8s.io': [['endpoints.*.hints.forNodes', 'preferSameTraffic']],
  PersistentVolumeClaim: [...below('spec', IN_A_CLAIM), ['spec.dataSourceRef.namespace', undefined, dropParent]],
  PersistentVolume: below('spec', IN_A_CLAIM),
  'CSIDriver.storage.k8s.io': [
    ['spec.nodeAllocatableUpdatePeriodSeconds', 'mutableAllocatableCount'],
    ['spec.serviceAccountTokenInSecrets', 'driverTokensInSecrets'],
    ['spec.preventPodSchedulingIfMissing', 'volumeLimitScaling'],
  ],
  'Lease.coordination.k8s.io': [['spec.strategy spec.preferredHolder']],
  'ResourceClaim.resource.k8s.io': below('spec.devices', IN_A_DEVICE_CLAIM),
  'ResourceClaimTemplate.resource.k8s.io': below('spec.spec.devices', IN_A_DEVICE_CLAIM),
  'DeviceClass.resource.k8s.io': [['spec.extendedResourceName', 'extendedResourceDevices']],
  'CustomResourceDefinition.apiextensions.k8s.io': [['spec.versions.*.selectableFields', 'selectableFields']],
};

const closedGatesOf = rememberingFor(({ resource, server }: Kind) => {
  const name = groupKindOf(resource);
  const gates = ((Object.hasOwn(GATED, name) && GATED[name]) || [])
    .filter(([, feature]) => !(feature ? supports(server, feature) : isNewerThanKnown(server)))
    .filter(([, , , since]) => !since || supports(server, since))
    .map(([fields, , drop = dropField]) => ({ drop, routes: fields.split(' ').map((each) => each.split('.')) }));
  return { gates, all: FieldSet.of(gates.flatMap(({ routes }) => routes)) };
});

/** Hardly any object has such a field, and one walk shows that. */
function holdsAny(value: Json | undefined, routes: FieldSet): boolean {
  if (value === undefined || routes.member) return value !== undefined;
  for (const [step, rest] of routes.children) {
    if (stepsFor(step, value).some((next) => holdsAny(at(value, next), rest))) return true;
  }
  return false;
}

/**
 * A server publishes the fields of features that are off, and drops them in silence unless the live object has them.
 * Feature gates cannot be read, so they are taken to be at their defaults.
 */
export function withoutGatedFields(object: KubeObject, { kind, live }: Target): KubeObject {
  const { gates, all } = closedGatesOf(kind);
  if (!holdsAny(object, all)) return object;
  let result = object;
  for (const { drop, routes } of gates) {
    // From the end, since a list's items may go.
    const without = (root: KubeObject): KubeObject =>
      routes.flatMap((route) => pointersTo(root, route)).reduceRight(drop, root);
    if (!live || without(live) === live) result = without(result);
  }
  return result;
}

function dropField(object: KubeObject, pointer: Pointer): KubeObject {
  return withValue(object, pointer, undefined);
}

function dropParent(object: KubeObject, pointer: Pointer): KubeObject {
  return dropField(object, pointer.slice(0, -1));
}

function dropUnlessAlways(object: KubeObject, pointer: Pointer): KubeObject {
  return at(object, ...pointer) === 'Always' ? object : dropField(object, pointer);
}

function resetToDefault(object: KubeObject, pointer: Pointer): KubeObject {
  return at(object, ...pointer) === 'Default' ? object : withValue(object, pointer, 'Default');
}

/** A lifecycle that held nothing else goes too. */
function dropFromLifecycle(object: KubeObject, pointer: Pointer): KubeObject {
  const result = dropField(object, pointer);
  return isEmpty(at(result, ...pointer.slice(0, -1))) ? dropParent(result, pointer) : result;
}

/** The whole volume goes, with its mounts. */
function dropVolume(object: KubeObject, pointer: Pointer): KubeObject {
  const [spec, name] = [pointer.slice(0, -3), at(object, ...pointer.slice(0, -1), 'name')];
  return ['containers', 'initContainers']
    .flatMap((list) => pointersTo(at(object, ...spec), [list, '*', 'volumeMounts', '*']))
    .map((mount) => [...spec, ...mount])
    .filter((mount) => at(object, ...mount, 'name') === name)
    .reduceRight(dropItem, dropItem(object, pointer.slice(0, -1)));
}

function dropItem(object: KubeObject, pointer: Pointer): KubeObject {
  return listAt(object, ...pointer.slice(0, -1)).length > 1 ? dropField(object, pointer) : dropParent(object, pointer);
}

function stepsFor(step: string, value: Json): Pointer {
  if (step !== '*') return [step];
  return Array.isArray(value) ? [...value.keys()] : Object.keys(isObject(value) ? value : {});
}

function pointersTo(value: Json | undefined, [step, ...route]: string[]): Pointer[] {
  if (value === undefined || step === undefined) return value === undefined ? [] : [[]];
  return stepsFor(step, value).flatMap((next) => pointersTo(at(value, next), route).map((rest) => [next, ...rest]));
}
