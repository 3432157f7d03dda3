// The kinds that references lead to, each as `Kind.group`.
import { at, stringAt, type Pointer } from '../json';
import { groupKindOf, type KubeObject } from '../object';

export const CONFIG_MAP = 'ConfigMap';
export const SECRET = 'Secret';
export const SERVICE = 'Service';
export const POD = 'Pod';
export const CLAIM = 'PersistentVolumeClaim';
export const ACCOUNT = 'ServiceAccount';
export const STORAGE_CLASS = 'StorageClass.storage.k8s.io';
export const INGRESS = 'Ingress.networking.k8s.io';
export const INGRESS_CLASS = 'IngressClass.networking.k8s.io';
export const GATEWAY = 'Gateway.gateway.networking.k8s.io';
export const GATEWAY_CLASS = 'GatewayClass.gateway.networking.k8s.io';
export const ROLE = 'Role.rbac.authorization.k8s.io';
export const CLUSTER_ROLE = 'ClusterRole.rbac.authorization.k8s.io';
export const ROLE_BINDING = 'RoleBinding.rbac.authorization.k8s.io';
export const CLUSTER_ROLE_BINDING = 'ClusterRoleBinding.rbac.authorization.k8s.io';
export const BUDGET = 'PodDisruptionBudget.policy';
export const JOB = 'Job.batch';
export const ROLLOUT = 'Rollout.argoproj.io';
export const KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io';
export const HELM_RELEASE = 'HelmRelease.helm.toolkit.fluxcd.io';

/** The targets that are in no namespace. */
export const CLUSTER_WIDE: readonly string[] = [STORAGE_CLASS, INGRESS_CLASS, GATEWAY_CLASS, CLUSTER_ROLE];

/** The workloads that keep a number of pods running. */
export const REPLICATED: readonly string[] = [
  'Deployment.apps',
  'StatefulSet.apps',
  ROLLOUT,
  'DeploymentConfig.apps.openshift.io',
  'CloneSet.apps.kruise.io',
];
/** The workloads whose pods run until they are replaced. */
export const LONG_RUNNING: readonly string[] = ['DaemonSet.apps', ...REPLICATED];
/** The workloads that are looked for in a cluster. One of another kind is seen through its pods. */
export const WORKLOADS: readonly string[] = [...LONG_RUNNING, 'CronJob.batch', JOB];

const TEMPLATES: readonly Pointer[] = [
  ['spec', 'template'],
  ['spec', 'jobTemplate', 'spec', 'template'],
  ['spec', 'jobTargetRef', 'template'],
];

export function kindOf(object: KubeObject): string {
  return groupKindOf({ apiVersion: stringAt(object, 'apiVersion') ?? '', kind: stringAt(object, 'kind') ?? '' });
}

/** `Deployment` for `Deployment.apps`. */
export function shortKind(kind: string): string {
  return kind.replace(/\..*/, '');
}

/** Where an object of any kind has the `metadata` and `spec` of its pods. A Pod has them at its top. */
export function podTemplateOf(object: KubeObject): Pointer | undefined {
  if (kindOf(object) === POD) return [];
  return TEMPLATES.find((template) => Array.isArray(at(object, ...template, 'spec', 'containers')));
}
