import { type Entry, type Manager, managerKey, managerOf } from '../engine/managed-fields';
import { KUBECTL } from '../engine/writes/apply';
import { type Applier, isClientSideName } from '../tools/send/applier';

/** What a manager's name usually stands for. A name is only what the client sent, so this is a hint. */
const KNOWN: [name: RegExp, about: string][] = [
  [/^kubectl-client-side-apply$/, 'client-side `kubectl apply`'],
  [/^kubectl-last-applied$/, "kubectl's keeper of the last-applied annotation"],
  [/^kubectl-(edit|patch|label|annotate|set|create|replace|expose|rollout|autoscale|run)$/, 'a manual `kubectl $1`'],
  [/^before-first-apply$/, 'whoever wrote it before the first server-side apply'],
  [/^ancient-changes$/, 'old writers, folded into one entry by the server'],
  [/^helm$/, 'Helm'],
  [/^argocd-(application-)?controller$/, 'an Argo CD sync'],
  [/^argocd-server$/, "an edit through Argo CD's UI or CLI"],
  [/^kustomize-controller$/, 'a Flux Kustomization'],
  [/^helm-controller$/, 'a Flux HelmRelease'],
  [/^(kube-controller-manager|k3s)$/, "one of Kubernetes' own controllers"],
  [/^kube-apiserver$/, 'the API server'],
  [/^kube-scheduler$/, 'the scheduler'],
  [/^kubelet$/, "a node's kubelet"],
  [/^clusterrole-aggregation-controller$/, 'the controller that fills in aggregated ClusterRoles'],
  [/^keda(-operator)?$/, 'KEDA'],
  [/^(cert-manager-)?cainjector$/, "cert-manager's CA injector"],
  [/^cert-manager.*$/, 'cert-manager'],
  [/^kube-webhook-certgen$/, "a chart's certificate hook"],
  [/^admissionsenforcer$/, "AKS's webhook enforcer"],
  [/^pilot-discovery$/, 'Istio'],
  [/^(kube-addon-manager|eks)$/, "the cluster's add-on manager"],
  [/^rollouts-controller$/, 'Argo Rollouts'],
  [/^(Terraform|HashiCorp|terraform-provider-.*)$/, 'Terraform'],
  [/^pulumi-.*$/, 'Pulumi'],
  [/^(deploy|helm-controller)@.*$/, "one of k3s's bundled deployers"],
  [/^(manager|operator|controller|main)$/, 'an operator under its default name'],
  [/^(Go-http-client|OpenAPI-Generator|okhttp|node-fetch|Mozilla|unknown)$/, 'a client that gave no name of its own'],
];

const AUTOSCALERS = /^(kube-controller-manager|k3s|keda|keda-operator|vpa-recommender)$/;

export function isAutoscaler({ manager, subresource }: Manager): boolean {
  return subresource === 'scale' && AUTOSCALERS.test(manager);
}

/** A command that someone ran by hand. */
export function isOneOff({ manager, operation }: Manager): boolean {
  return operation === 'Update' && /^kubectl(-(?!client-side-apply)\w+)?$/.test(manager);
}

/** kubectl's commands, and the server's stand-ins for writers that it does not know. */
export function isPlaceholder(manager: string): boolean {
  return /^(kubectl(-.*)?|before-first-apply|ancient-changes)$/.test(manager);
}

/** Kubernetes' own parts. Some of them apply server-side, and none is anyone's deploy. */
export function isKubernetes(manager: string): boolean {
  return /^(kube-(apiserver|controller-manager|scheduler|aggregator)|kubelet|k3s|clusterrole-aggregation-controller|api-priority-and-fairness-.*|.*-(controller|publisher)\.k8s\.io)$/.test(
    manager,
  );
}

const CONTROLLERS = /controller|operator|manager|inject|webhook|certgen|enforcer|discovery|scaler|keda/i;

/** Whether a manager is likely to write its value again. Any other is taken for a person's tool, such as a dashboard. */
export function writesBack({ manager, operation }: Manager): boolean {
  return !isPlaceholder(manager) && (operation === 'Apply' || isKubernetes(manager) || CONTROLLERS.test(manager));
}

/** What a manager is, in plain words. `autoscalers` are those that target the object. */
export function aboutManager(owner: Manager, autoscalers: readonly string[]): string {
  return (
    knownAs(owner, autoscalers) ??
    (owner.operation === 'Apply' ? 'a tool that applies server-side' : 'a tool or controller that writes directly')
  );
}

/** A manager in a sentence: "an autoscaler (kube-controller-manager, through /scale)", or just its name. */
export function nameManager(owner: Manager, autoscalers: readonly string[]): string {
  const about = knownAs(owner, autoscalers);
  const through = owner.subresource && `through /${owner.subresource}`;
  if (about) return `${about} (${owner.manager}${through ? `, ${through}` : ''})`;
  return through ? `${owner.manager} (${through})` : owner.manager;
}

function knownAs(owner: Manager, [autoscaler]: readonly string[]): string | undefined {
  if (isAutoscaler(owner)) return autoscaler ? `the autoscaler \`${autoscaler}\`` : 'an autoscaler';
  if (owner.manager === KUBECTL) {
    if (owner.subresource === 'scale') return 'a manual `kubectl scale`';
    return owner.operation === 'Apply' ? 'server-side `kubectl apply`' : 'a kubectl command';
  }
  const known = KNOWN.find(([name]) => name.test(owner.manager));
  return known && owner.manager.replace(...known);
}

/** How an owner stands to the applier: it is the applier, it once was, or it is someone else. */
export type Relation = 'self' | 'earlier' | 'other';

const PLACEHOLDERS = ['kubectl-create', 'kubectl-last-applied', 'before-first-apply'];

export function relationOf({ manager, operation, subresource }: Manager, applier: Applier): Relation {
  if (subresource) return 'other';
  if (manager === applier.manager) return (operation === 'Apply') === applier.serverSide ? 'self' : 'earlier';
  return isClientSideName(manager, applier) || PLACEHOLDERS.includes(manager) ? 'earlier' : 'other';
}

/** Each manager once, though it may have an entry for each apiVersion. */
export function managersOf(entries: readonly Entry[]): Manager[] {
  if (entries.length === 1) return entries.map(managerOf);
  return [...new Map(entries.map((entry) => [managerKey(entry), managerOf(entry)])).values()];
}
