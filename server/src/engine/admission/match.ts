import { at, type Json, listAt, stringAt } from '../json';
import { groupKindOf, groupOf, identityOf } from '../object';
import { selectorOf, selects } from '../selector';
import { type AdmissionRequest, operationOf } from './request';

/** That a webhook, a policy or a binding takes in a request, before its match conditions are asked. */
export interface Match {
  /** The version at which it sees the object. It is another than the request's if only an equivalent one is listed. */
  apiVersion: string;
  /** False if that depends on the labels of a namespace that cannot be read. */
  certain: boolean;
}

/** So that a broken webhook or policy can always be mended, none sees these kinds. */
const EXEMPT =
  /^(Validating|Mutating)(WebhookConfiguration|AdmissionPolicy(Binding)?)\.admissionregistration\.k8s\.io$/;

/** For one item of a configuration's `webhooks`. */
export function matchWebhook(webhook: Json, request: AdmissionRequest): Match | undefined {
  return withSelectors(webhook, request, versionIn(listAt(webhook, 'rules'), webhook, request));
}

/** For a policy's `matchConstraints` or a binding's `matchResources`. With no rules, or none at all, it takes in all. */
export function matchResources(criteria: Json | undefined, request: AdmissionRequest): Match | undefined {
  if (versionIn(listAt(criteria, 'excludeResourceRules'), criteria, request)) return undefined;
  const rules = listAt(criteria, 'resourceRules');
  const apiVersion = rules.length > 0 ? versionIn(rules, criteria, request) : request.kind.resource.apiVersion;
  return withSelectors(criteria, request, apiVersion);
}

function withSelectors(criteria: Json | undefined, request: AdmissionRequest, apiVersion?: string): Match | undefined {
  const { kind, object, live, facts } = request;
  const name = groupKindOf(kind.resource);
  if (!apiVersion || EXEMPT.test(name)) return undefined;
  const ofObject = selectorOf(at(criteria, 'objectSelector'));
  if (!selects(ofObject, object) && !(live && selects(ofObject, live))) return undefined;

  const ofNamespace = selectorOf(at(criteria, 'namespaceSelector'));
  const sure = { apiVersion, certain: true };
  if (name === 'Namespace') return selects(ofNamespace, object) ? sure : undefined;
  if (!kind.resource.namespaced) return sure;
  if (facts.namespace?.is === 'present') return selects(ofNamespace, facts.namespace.value) ? sure : undefined;
  // Every namespace has its name as a label. One that is still to be created is taken to get no other.
  const bare = { metadata: { labels: { 'kubernetes.io/metadata.name': identityOf(object).namespace ?? '' } } };
  const decidable = ofNamespace.filter(({ key }) => facts.namespace?.is === 'absent' || key in bare.metadata.labels);
  return selects(decidable, bare) ? { apiVersion, certain: decidable.length === ofNamespace.length } : undefined;
}

/** The first version of the resource that a rule lists. The request's own goes before all others. */
function versionIn(rules: Json[], criteria: Json | undefined, request: AdmissionRequest): string | undefined {
  const { apiVersion, servedAt } = request.kind.resource;
  const versions = stringAt(criteria, 'matchPolicy') === 'Exact' ? [apiVersion] : [apiVersion, ...servedAt];
  const fitting = rules.filter((rule) => fits(rule, request));
  return versions.find((each) => fitting.some((rule) => lists(rule, 'apiVersions', each.slice(each.indexOf('/') + 1))));
}

function fits(rule: Json, request: AdmissionRequest): boolean {
  const { apiVersion, plural, namespaced } = request.kind.resource;
  const part = request.subresource ? `/${request.subresource}` : '';
  const spellings = [plural, '*'].flatMap((resource) => [`${resource}${part}`, `${resource}/*`]);
  const names = listAt(rule, 'resourceNames');
  return (
    lists(rule, 'apiGroups', groupOf(apiVersion)) &&
    lists(rule, 'operations', operationOf(request)) &&
    listAt(rule, 'resources').some((each) => spellings.includes(each as string)) &&
    stringAt(rule, 'scope') !== (namespaced ? 'Cluster' : 'Namespaced') &&
    (names.length === 0 || names.includes(identityOf(request.object).name))
  );
}

function lists(rule: Json, key: string, value: string): boolean {
  return listAt(rule, key).some((each) => each === '*' || each === value);
}
