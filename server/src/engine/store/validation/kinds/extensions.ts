import { listAt } from '../../../json';
import { webhookUrl } from '../addresses';
import { expression } from '../expressions';
import {
  after,
  allOf,
  among,
  atMostItems,
  atMostLong,
  between,
  dnsSubdomain,
  domainOf,
  inAnyCase,
  letterLabel,
  matching,
  orEmpty,
  pathSegment,
  portNumber,
  qualifiedName,
} from '../formats';
import {
  atMostOne,
  each,
  exactlyOne,
  excludedBy,
  given,
  is,
  isCreation,
  not,
  refused,
  required,
  since,
  unique,
  valid,
  type ValidationRule,
  type ValidationRules,
  when,
  within,
} from '../rule';
import { starAlone } from './access';

const servicePath = matching(
  /^(\/?|(\/[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)+\/?)$/,
  'must start with "/", and its parts may hold only a-z, 0-9, "-" and "."',
);
export const oneLine = after((text) => text.trim(), matching(/^[^\n]+$/, 'must be one line of text'));

export const CLIENT_CONFIG: ValidationRule[] = [
  exactlyOne('url service'),
  valid('url', webhookUrl),
  required('service.name service.namespace'),
  valid('service.port', portNumber),
  valid('service.path', servicePath),
];

export function reviewVersions(field: string): ValidationRule[] {
  return [
    required(field),
    unique(`${field}.*`),
    valid(`${field}.*`, letterLabel),
    refused(
      field,
      'must hold v1 or v1beta1',
      ({ children }) => !children.some(({ text }) => /^v1(beta1)?$/.test(text)),
    ),
  ];
}

const MATCH_CONDITIONS: ValidationRule[] = [
  valid('matchConditions', atMostItems(64)),
  unique('matchConditions.*', 'name'),
];
const WEBHOOK: ValidationRule[] = [
  valid('name', allOf(dnsSubdomain, domainOf(3))),
  required('sideEffects'),
  valid('sideEffects', among('None', 'NoneOnDryRun')),
  valid('timeoutSeconds', between(1, 30)),
  ...reviewVersions('admissionReviewVersions'),
  ...MATCH_CONDITIONS,
];
const WEBHOOKS: ValidationRule[] = [unique('webhooks.*', 'name')];
const MATCHED_REQUESTS: ValidationRule[] = [
  required('operations apiGroups apiVersions resources'),
  required('apiVersions.* resources.*'),
  starAlone('operations apiGroups apiVersions'),
  valid('operations.*', among('CREATE', 'UPDATE', 'DELETE', 'CONNECT', '*')),
  valid('scope', among('Cluster', 'Namespaced', '*')),
  refused('resources', 'cannot name what one of its wildcards covers', ({ children }) =>
    overlap(children.map(({ text }) => text)),
  ),
];
const MUTATING_POLICY: ValidationRule[] = [
  since(
    'mutatingPolicies',
    required('matchConstraints matchConstraints.resourceRules mutations reinvocationPolicy mutations.*.patchType'),
    valid('matchConstraints.resourceRules.*.operations.*', among('CREATE', 'UPDATE', 'CONNECT', '*')),
    ...MATCH_CONDITIONS,
    within(
      'mutations.*',
      when(is('patchType', 'JSONPatch'), given('jsonPatch')),
      when(is('patchType', 'ApplyConfiguration'), given('applyConfiguration')),
      atMostOne('jsonPatch applyConfiguration'),
      required('jsonPatch.expression applyConfiguration.expression'),
      valid('jsonPatch.expression applyConfiguration.expression', expression),
    ),
  ),
];
const MUTATING_BINDING = [since('mutatingPolicies', required('policyName'), valid('policyName', dnsSubdomain))];

export const EXTENSION_RULES: ValidationRules = {
  'admissionregistration.ValidatingWebhookConfiguration': WEBHOOKS,
  'admissionregistration.MutatingWebhookConfiguration': WEBHOOKS,
  'admissionregistration.ValidatingWebhook': WEBHOOK,
  'admissionregistration.MutatingWebhook': [...WEBHOOK, valid('reinvocationPolicy', among('Never', 'IfNeeded'))],
  'admissionregistration.WebhookClientConfig': CLIENT_CONFIG,
  'admissionregistration.RuleWithOperations': MATCHED_REQUESTS,
  'admissionregistration.NamedRuleWithOperations': [
    ...MATCHED_REQUESTS,
    valid('resourceNames.*', pathSegment),
    unique('resourceNames.*'),
  ],
  'admissionregistration.MatchCondition': [valid('name', qualifiedName), valid('expression', expression)],

  'admissionregistration.ValidatingAdmissionPolicySpec': [
    required('matchConstraints matchConstraints.resourceRules'),
    when(is('auditAnnotations', undefined), required('validations', 'is required unless there are auditAnnotations')),
    ...MATCH_CONDITIONS,
    valid('auditAnnotations', atMostItems(20)),
    unique('auditAnnotations.*', 'key'),
  ],
  'admissionregistration.MutatingAdmissionPolicySpec': MUTATING_POLICY,
  'admissionregistration.v1beta1.MutatingAdmissionPolicySpec': MUTATING_POLICY,
  'admissionregistration.MutatingAdmissionPolicyBindingSpec': MUTATING_BINDING,
  'admissionregistration.v1beta1.MutatingAdmissionPolicyBindingSpec': MUTATING_BINDING,
  'admissionregistration.ParamKind': [
    required('apiVersion kind'),
    valid('kind', inAnyCase(letterLabel)),
    valid(
      'apiVersion',
      after((text) => text.replace(/^[^/]*\//, ''), letterLabel),
    ),
    valid(
      'apiVersion',
      after((text) => /^([^/]*)\//.exec(text)?.[1] ?? '', orEmpty(dnsSubdomain)),
    ),
  ],
  'admissionregistration.Validation': [
    valid('expression messageExpression', expression),
    valid('message', oneLine),
    valid('reason', among('Unauthorized', 'Forbidden', 'Invalid', 'RequestEntityTooLarge')),
  ],
  'admissionregistration.Variable': [
    valid('name', matching(/^[A-Za-z_]\w*$/, 'must hold only letters, digits and "_", and cannot start with a digit')),
    valid('expression', expression),
  ],
  'admissionregistration.AuditAnnotation': [
    valid(
      'key',
      after((key) => `a/${key}`, qualifiedName),
    ),
    valid('valueExpression', allOf(atMostLong(5 * 1024), expression)),
  ],
  'admissionregistration.ValidatingAdmissionPolicyBindingSpec': [
    required('policyName validationActions'),
    valid('policyName', dnsSubdomain),
    valid('validationActions.*', among('Deny', 'Warn', 'Audit')),
    unique('validationActions.*'),
    refused('validationActions', 'cannot hold both Deny and Warn', ({ value }) =>
      ['Deny', 'Warn'].every((action) => listAt(value).includes(action)),
    ),
  ],
  'admissionregistration.ParamRef': [
    exactlyOne('name selector'),
    valid('name', pathSegment),
    required('parameterNotFoundAction'),
    valid('parameterNotFoundAction', among('Allow', 'Deny')),
  ],

  'apiregistration.APIService': [namedAfter('spec.version', 'spec.group', 'the version and the group')],
  'apiregistration.APIServiceSpec': [
    when(not(is('version', 'v1')), required('group')),
    valid('group', dnsSubdomain),
    required('version service.name service.namespace'),
    valid('version', letterLabel),
    valid('groupPriorityMinimum', between(1, 20000)),
    valid('versionPriority', between(1, 1000)),
    valid('service.port', portNumber),
    when(is('service', undefined), refused('caBundle insecureSkipTLSVerify', 'needs a service')),
    excludedBy('insecureSkipTLSVerify', [true], 'caBundle'),
  ],
};

export function namedAfter(first: string, second: string, parts: string): ValidationRule {
  const rule = each('metadata.name metadata.generateName', (name, object) => {
    const wanted = `${object.at(first).text}.${object.at(second).text}`;
    return name.text !== wanted && name.problem('invalid-value', `must be ${wanted}: ${parts}`);
  });
  return when(isCreation, rule);
}

/** The server sees a wildcard over subresources only where it comes first, and `*` only where it comes last. */
function overlap(resources: string[]): boolean {
  if (resources.length > 1 && resources.includes('*/*')) return true;
  if (resources.includes('*') && resources.findLast((each) => each && !each.includes('/')) !== '*') return true;
  const seen = new Set<string>();
  return resources.some((each) => {
    const [resource, ...below] = each.split('/');
    const isCovered = below.length > 0 && (seen.has(`${resource}/*`) || seen.has(`*/${below.join('/')}`));
    seen.add(each);
    return isCovered;
  });
}
