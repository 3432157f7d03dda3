import { listAt } from '../../../json';
import {
  after,
  allOf,
  among,
  between,
  dnsLabel,
  dnsSubdomain,
  domainOf,
  matching,
  notNegative,
  pathSegment,
  pem,
  positive,
} from '../formats';
import {
  atMostOne,
  excludedBy,
  type Format,
  given,
  has,
  is,
  isCreation,
  not,
  notAbove,
  refused,
  required,
  unique,
  until,
  valid,
  type ValidationRule,
  type ValidationRules,
  when,
  within,
} from '../rule';

const RBAC = 'rbac.authorization.k8s.io';
const FLOW_VERBS = ['get', 'list', 'create', 'update', 'delete', 'deletecollection', 'patch', 'watch', 'proxy', '*'];
const FLOW_SUBJECTS = { ServiceAccount: 'serviceAccount', User: 'user', Group: 'group' };

export function starAlone(lists: string): ValidationRule {
  return refused(
    lists,
    'may hold nothing else beside "*"',
    ({ value }) => listAt(value).length > 1 && listAt(value).includes('*'),
  );
}

const orStar =
  (format: Format): Format =>
  (value) =>
    value === '*' ? undefined : format(value);
const urlPattern = matching(
  /^(?!.*\/\/)(\/[^ *]*|(\/[^ *]*)?\/\*)$/s,
  'must be a path without spaces, with "*" only as its last part',
);

/** Who may do what, and how many requests they may send. */
export const signerName = allOf(
  matching(/^[^/]+\/[^/]+$/, 'must be a domain and a path, such as example.com/name'),
  after((text) => text.split('/')[0] ?? '', domainOf(2)),
);

export const ACCESS_RULES: ValidationRules = {
  'rbac.PolicyRule': [
    required('verbs'),
    when(is('nonResourceURLs', undefined), required('apiGroups resources')),
    when(
      has('nonResourceURLs'),
      refused('apiGroups resources resourceNames', 'cannot be set together with nonResourceURLs'),
    ),
  ],
  'rbac.Role': [refused('rules.*.nonResourceURLs', 'may be set only in a ClusterRole')],
  'rbac.AggregationRule': [required('clusterRoleSelectors')],
  'rbac.RoleRef': [required('name'), valid('name', pathSegment), valid('apiGroup', among(RBAC))],
  'rbac.RoleBinding': [valid('roleRef.kind', among('Role', 'ClusterRole'))],
  'rbac.ClusterRoleBinding': [
    valid('roleRef.kind', among('ClusterRole')),
    within('subjects.*', when(is('kind', 'ServiceAccount'), required('namespace', 'is required for a ServiceAccount'))),
  ],
  'rbac.Subject': [
    required('name'),
    valid('kind', among('ServiceAccount', 'User', 'Group')),
    when(is('kind', 'User', 'Group'), valid('apiGroup', among(RBAC))),
    when(is('kind', 'ServiceAccount'), valid('name', dnsSubdomain)),
    excludedBy('kind', ['ServiceAccount'], 'apiGroup'),
  ],

  'certificates.CertificateSigningRequest': [
    when(
      isCreation,
      within(
        'spec',
        required('request usages usages.*'),
        valid('request', pem('CERTIFICATE REQUEST', 'must be a certificate request in PEM')),
        valid('signerName', signerName),
        valid('expirationSeconds', between(600)),
        unique('usages.*'),
      ),
    ),
  ],

  'flowcontrol.FlowSchema': [
    when(not(is('metadata.name', 'exempt')), valid('spec.matchingPrecedence', between(2, 10000))),
    valid('spec.distinguisherMethod.type', among('ByUser', 'ByNamespace')),
    valid('spec.priorityLevelConfiguration.name', dnsSubdomain),
  ],
  'flowcontrol.PolicyRulesWithSubjects': [
    required('subjects'),
    when(is('nonResourceRules', undefined), required('resourceRules', 'is required unless there are nonResourceRules')),
    within(
      'resourceRules.* nonResourceRules.*',
      required('verbs'),
      valid('verbs.*', among(...FLOW_VERBS)),
      starAlone('verbs'),
    ),
  ],
  'flowcontrol.Subject': [
    valid('kind', among(...Object.keys(FLOW_SUBJECTS))),
    atMostOne(Object.values(FLOW_SUBJECTS).join(' ')),
    ...Object.entries(FLOW_SUBJECTS).map(([kind, field]) =>
      when(is('kind', kind), given(field, `is required when kind is ${kind}`)),
    ),
    required('user.name group.name'),
    valid('serviceAccount.name', orStar(dnsSubdomain)),
    valid('serviceAccount.namespace', dnsLabel),
  ],
  'flowcontrol.ResourcePolicyRule': [
    required('apiGroups resources'),
    starAlone('apiGroups resources'),
    when(not(is('clusterScope', true)), required('namespaces', 'is required unless clusterScope is true')),
    valid('namespaces.*', orStar(dnsLabel)),
  ],
  'flowcontrol.NonResourcePolicyRule': [
    required('nonResourceURLs'),
    starAlone('nonResourceURLs'),
    valid('nonResourceURLs.*', orStar(urlPattern)),
  ],
  'flowcontrol.PriorityLevelConfiguration': [
    when(
      not(is('metadata.name', 'exempt')),
      valid('spec.type', among('Limited')),
      given('spec.limited'),
      refused('spec.exempt', 'may be set only in the level called exempt'),
    ),
  ],
  'flowcontrol.LimitedPriorityLevelConfiguration': [
    valid('nominalConcurrencyShares borrowingLimitPercent', notNegative),
    until('zeroConcurrencyShares', valid('nominalConcurrencyShares', positive)),
    valid('lendablePercent', between(0, 100)),
  ],
  'flowcontrol.LimitResponse': [
    valid('type', among('Queue', 'Reject')),
    when(is('type', 'Queue'), given('queuing')),
    excludedBy('type', ['Reject'], 'queuing'),
  ],
  'flowcontrol.QueuingConfiguration': [
    valid('queueLengthLimit handSize', positive),
    valid('queues', between(1, 10_000_000)),
    notAbove('handSize', 'queues'),
    refused('handSize', 'is too large for this many queues', ({ value }, queuing) => {
      return Math.log2(Number(queuing.at('queues').value)) * Number(value) > 60;
    }),
  ],
};
