import { at, isEmpty, type Json, listAt, stringAt } from '../json';
import { annotation, groupKindOf, groupOf, type KubeObject } from '../object';
import { selectorOf, selectsLabels } from '../selector';
import type { Place } from '../store/place';
import { type Amounts, amountsIn, containersOf, largestShare, ONE, podAmounts, rootOf, sum } from './pod';
import type { AdmissionRequest } from './request';

type Subject = Pick<AdmissionRequest, 'kind' | 'object'>;

/** The kinds that a quota also counts under their bare plural, without `count/`. */
const PLAINLY_COUNTED =
  /^(pods|services|configmaps|secrets|persistentvolumeclaims|replicationcontrollers|resourcequotas)$/;

/** What one object takes from a quota, under each name by which a quota can limit it. */
export function usageOf(subject: Subject): Amounts {
  const { resource } = subject.kind;
  const plural = [resource.plural, groupOf(resource.apiVersion)].filter(Boolean).join('.');
  const counts = [`count/${plural}`, ...(PLAINLY_COUNTED.test(plural) ? [plural] : [])];
  const own = USAGE[groupKindOf(resource)]?.(rootOf(subject)) ?? [];
  return new Map([...counts.map((name): [string, bigint] => [name, ONE]), ...own]);
}

const USAGE: Readonly<Record<string, (root: Place) => [string, bigint][]>> = {
  Pod(pod) {
    const overhead = amountsIn(pod.at('spec.overhead').value);
    const requests = [...sum(podAmounts(pod, 'requests'), overhead)].flatMap(([name, amount]): [string, bigint][] =>
      [`requests.${name}`, ...(name.includes('/') ? [] : [name])].map((each) => [each, amount]),
    );
    const limits = [...podAmounts(pod, 'limits')]
      .filter(([name]) => ['cpu', 'memory', 'ephemeral-storage'].includes(name))
      .map(([name, amount]): [string, bigint] => [`limits.${name}`, amount + (overhead.get(name) ?? 0n)]);
    return [...requests, ...limits];
  },
  Service(service) {
    const type = service.at('spec.type').text;
    const allocates = type === 'NodePort' || service.at('spec.allocateLoadBalancerNodePorts').value !== false;
    const ports = service.at('spec.ports').children.filter((port) => allocates || port.child('nodePort').value);
    return [
      ['services.loadbalancers', type === 'LoadBalancer' ? ONE : 0n],
      ['services.nodeports', type === 'LoadBalancer' || type === 'NodePort' ? BigInt(ports.length) * ONE : 0n],
    ];
  },
  PersistentVolumeClaim(claim) {
    const sizes = ['spec.resources.requests', 'status.allocatedResources'].map(
      (route) => amountsIn(claim.at(route).value).get('storage') ?? 0n,
    );
    const size = sizes.reduce((a, b) => (a > b ? a : b));
    const name = storageClassOf(claim.value as KubeObject);
    const prefixes = ['', ...(name ? [`${name}.storageclass.storage.k8s.io/`] : [])];
    return prefixes.flatMap((prefix): [string, bigint][] => [
      [`${prefix}requests.storage`, size],
      [`${prefix}persistentvolumeclaims`, ONE],
    ]);
  },
};

/** Undefined if the claim leaves it to the default. The empty string asks for none. */
export function storageClassOf(claim: KubeObject | undefined): string | undefined {
  return annotation(claim, 'volume.beta.kubernetes.io/storage-class') ?? stringAt(claim, 'spec', 'storageClassName');
}

/** The field to point at when an object takes too much of what a quota calls `name`. */
export function placeOfUsage(subject: Subject, name: string): Place {
  const root = rootOf(subject);
  if (name.endsWith('requests.storage')) return root.at('spec.resources.requests.storage');
  if (name.startsWith('services.')) return root.at('spec.type');
  if (subject.kind.resource.kind !== 'Pod' || name.endsWith('pods')) return root;
  return largestShare(root, ...sideAndResource(name));
}

/** `cpu` and `requests.cpu` both limit requests. */
export function sideAndResource(name: string): [side: 'requests' | 'limits', resource: string] {
  return [name.startsWith('limits.') ? 'limits' : 'requests', name.replace(/^(requests|limits)\./, '')];
}

export function scopesOf(quota: KubeObject): Json[] {
  const bare = listAt(quota, 'spec', 'scopes').map((scopeName) => ({ scopeName, operator: 'Exists' }));
  return [...bare, ...listAt(quota, 'spec', 'scopeSelector', 'matchExpressions')];
}

/** A quota with scopes counts only the pods or claims that are in all of them. */
export function isInScope(quota: KubeObject, subject: Subject): boolean {
  const root = rootOf(subject);
  const ofKind = SCOPES[groupKindOf(subject.kind.resource)];
  return scopesOf(quota).every((scope) => {
    const key = stringAt(scope, 'scopeName') ?? '';
    const state = ofKind?.(root)[key] ?? false;
    if (typeof state === 'boolean') return state;
    return selectsLabels(
      selectorOf({ matchExpressions: [{ ...(scope as object), key }] }),
      state ? { [key]: state } : {},
    );
  });
}

/** For each scope, whether an object is in it, or the name that the scope's selector is held against. */
const SCOPES: Readonly<Record<string, (root: Place) => Record<string, boolean | string>>> = {
  Pod(pod) {
    const terminates = pod.at('spec.activeDeadlineSeconds').present;
    const asks = [pod.child('spec'), ...containersOf(pod)]
      .flatMap((holder) => holder.child('resources').children)
      .map(({ value }) => amountsIn(value))
      .some((amounts) => amounts.get('cpu') || amounts.get('memory'));
    return {
      Terminating: terminates,
      NotTerminating: !terminates,
      BestEffort: !asks,
      NotBestEffort: asks,
      PriorityClass: pod.at('spec.priorityClassName').text,
      CrossNamespacePodAffinity: looksAcrossNamespaces(pod),
    };
  },
  PersistentVolumeClaim: (claim) => ({ VolumeAttributesClass: claim.at('spec.volumeAttributesClassName').text }),
};

function looksAcrossNamespaces(pod: Place): boolean {
  return ['spec.affinity.podAffinity', 'spec.affinity.podAntiAffinity']
    .flatMap((route) => pod.at(route).children.flatMap((terms) => terms.children))
    .map(({ value }) => at(value, 'podAffinityTerm') ?? value)
    .some((term) => !isEmpty(at(term, 'namespaces')) || at(term, 'namespaceSelector') !== undefined);
}
