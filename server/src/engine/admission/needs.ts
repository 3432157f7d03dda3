import { ifPresent } from '../fact';
import { at, stringAt } from '../json';
import type { Resource } from '../kind';
import { groupKindOf } from '../object';
import { newAllocations } from './allocations';
import { ingressClassOf, requestedStorage } from './classes';
import type { AdmissionRequest, ListName } from './request';
import { scopesOf, storageClassOf } from './usage';
import { workloadOf } from './workloads';

export type Need = ListName | 'namespace' | 'definition';

/** Each can see any kind, so they are read for all. */
const GATES: readonly ListName[] = ['policies', 'mutatingPolicies', 'validatingWebhooks', 'mutatingWebhooks'];

/** What admission reads for any object of a kind. It can be asked for together with the live object. */
export function needsOfKind(resource: Resource): Need[] {
  const name = groupKindOf(resource);
  if (name === 'Pod' || workloadOf(resource)) return [...GATES, 'namespace', 'limitRanges', 'quotas'];
  if (name === 'PersistentVolumeClaim') return [...GATES, 'limitRanges', 'quotas'];
  return name === 'Service' ? [...GATES, 'quotas'] : [...GATES];
}

/** What it reads besides for this one write, given what `needsOfKind` named. The object is the manifest. */
export function needsOfWrite(request: AdmissionRequest): Need[] {
  const { kind, object, live, facts } = request;
  const name = groupKindOf(kind.resource);
  const has = (list: ListName): boolean => Boolean(ifPresent(facts[list])?.length);
  const template = workloadOf(kind.resource)?.template;
  const pod = template ? at(object, ...template) : name === 'Pod' && !live ? object : undefined;
  const priority = stringAt(pod, 'spec', 'priorityClassName');
  const scopes = (ifPresent(facts.quotas) ?? []).flatMap(scopesOf);
  const ranksPods = !template || scopes.some((scope) => at(scope, 'scopeName') === 'PriorityClass');
  const needs: Partial<Record<Need, unknown>> = {
    bindings: has('policies'),
    mutatingBindings: has('mutatingPolicies'),
    namespace: kind.resource.namespaced && GATES.some(has),
    quotas: kind.resource.namespaced && !live,
    definition: !kind.builtIn,
    priorityClasses: pod ? priority || ranksPods : name === 'PriorityClass.scheduling.k8s.io' && object.globalDefault,
    runtimeClasses: stringAt(pod, 'spec', 'runtimeClassName'),
    storageClasses:
      name === 'PersistentVolumeClaim' &&
      (live ? requestedStorage(object) > requestedStorage(live) : storageClassOf(object) === undefined),
    ingressClasses: name === 'Ingress.networking.k8s.io' && !live && ingressClassOf(object) === undefined,
    services: name === 'Service' && newAllocations(object, live).length > 0,
  };
  return (Object.keys(needs) as Need[]).filter((need) => needs[need] && !facts[need]);
}
