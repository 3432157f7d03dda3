// Which policies take in a request, and which objects they need as parameters.
import { ifPresent } from '../fact';
import { at, type Json, objectAt, stringAt } from '../json';
import { identityOf, type KubeObject } from '../object';
import { selectorOf, selects } from '../selector';
import { type Match, matchResources } from './match';
import type { AdmissionRequest } from './request';

/** A policy and one of its bindings, both of which take in a request. */
export interface BoundPolicy {
  policy: KubeObject;
  binding: KubeObject;
  match: Match;
}

/** The objects that one binding takes as parameters. */
export interface ParameterQuery {
  /** The key in `AdmissionFacts.parameters`. */
  binding: string;
  apiVersion: string;
  kind: string;
  /** Where to look if the kind has namespaces. Undefined if neither the binding nor the object names one. */
  namespace: string | undefined;
  /** Whether it is the binding that names it. */
  namesNamespace: boolean;
  /** Either a name or a label selector. */
  name: string | undefined;
  selector: Json | undefined;
}

export function boundPolicies(request: AdmissionRequest): BoundPolicy[] {
  const bindings = ifPresent(request.facts.bindings) ?? [];
  return (ifPresent(request.facts.policies) ?? []).flatMap((policy) => {
    const ofPolicy = matchResources(at(policy, 'spec', 'matchConstraints'), request);
    if (!ofPolicy) return [];
    const name = stringAt(policy, 'metadata', 'name');
    return bindings.flatMap((binding) => {
      const isOwn = stringAt(binding, 'spec', 'policyName') === name;
      const ofBinding = isOwn && matchResources(at(binding, 'spec', 'matchResources'), request);
      return ofBinding
        ? { policy, binding, match: { ...ofPolicy, certain: ofPolicy.certain && ofBinding.certain } }
        : [];
    });
  });
}

/** Undefined if `params` is null, as it is unless the policy has a `paramKind` and the binding has a `paramRef`. */
export function parameterQuery(
  policy: KubeObject,
  binding: KubeObject,
  namespace: string | undefined,
): ParameterQuery | undefined {
  const [kind, reference] = [objectAt(policy, 'spec', 'paramKind'), objectAt(binding, 'spec', 'paramRef')];
  if (!kind || !reference) return undefined;
  return {
    binding: identityOf(binding).name,
    apiVersion: stringAt(kind, 'apiVersion') ?? '',
    kind: stringAt(kind, 'kind') ?? '',
    namespace: stringAt(reference, 'namespace') || namespace,
    namesNamespace: Boolean(reference.namespace),
    name: stringAt(reference, 'name') || undefined,
    selector: reference.selector,
  };
}

/** What must be read before policies can judge an object in a namespace. */
export function parameterQueries(
  policies: readonly KubeObject[],
  bindings: readonly KubeObject[],
  namespace: string | undefined,
): ParameterQuery[] {
  const byName = new Map(policies.map((policy) => [identityOf(policy).name, policy]));
  return bindings.flatMap((binding) => {
    const policy = byName.get(stringAt(binding, 'spec', 'policyName') ?? '');
    return (policy && parameterQuery(policy, binding, namespace)) ?? [];
  });
}

/** Whether a query asks for an object that is of its kind and in its namespace. */
export function isParameter({ name, selector }: ParameterQuery, object: KubeObject): boolean {
  return name ? identityOf(object).name === name : selects(selectorOf(selector), object);
}
