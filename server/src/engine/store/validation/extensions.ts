import type { Problem } from '../../write';
import type { Place } from '../place';
import { among, between, dnsLabel, matching, portNumber } from './formats';
import { each, exactlyOne, excludedBy, is, required, type Rule, type Rules, unique, valid, when } from './rule';

const WEBHOOK: Rule[] = [
  required('name admissionReviewVersions sideEffects'),
  valid('name', matching(/\..+\./, 'must be a domain with at least three parts')),
  valid('sideEffects', among('None', 'NoneOnDryRun')),
  valid('timeoutSeconds', between(1, 30)),
  required('rules.*.operations rules.*.apiGroups rules.*.apiVersions rules.*.resources'),
];
const WEBHOOKS: Rule[] = [unique('webhooks.*', 'name')];
const CLIENT_CONFIG: Rule[] = [
  exactlyOne('url service'),
  valid('url', matching(/^https:\/\//i, 'must start with https://')),
  required('service.name service.namespace'),
  valid('service.port', portNumber),
];

export const EXTENSION_RULES: Rules = {
  'admissionregistration.ValidatingWebhookConfiguration': WEBHOOKS,
  'admissionregistration.MutatingWebhookConfiguration': WEBHOOKS,
  'admissionregistration.ValidatingWebhook': WEBHOOK,
  'admissionregistration.MutatingWebhook': WEBHOOK,
  'admissionregistration.WebhookClientConfig': CLIENT_CONFIG,
  'admissionregistration.NamedRuleWithOperations': [required('operations apiGroups apiVersions resources')],
  'admissionregistration.ValidatingAdmissionPolicySpec': [
    required('matchConstraints matchConstraints.resourceRules validations.*.expression'),
  ],

  'apiextensions.CustomResourceDefinition': [namedAfterResource, keepsStoredVersions],
  'apiextensions.CustomResourceDefinitionSpec': [
    required('group scope names.plural names.kind versions versions.*.name versions.*.schema'),
    valid('scope', among('Namespaced', 'Cluster')),
    unique('versions.*', 'name'),
    valid('names.plural names.singular names.shortNames.* versions.*.name', dnsLabel),
    each('versions', (versions) => {
      const stored = versions.children.filter((version) => version.at('storage').value);
      return (
        stored.length !== 1 && versions.problem('invalid-value', 'must have exactly one version with storage: true')
      );
    }),
  ],
  'apiextensions.CustomResourceConversion': [
    required('strategy'),
    valid('strategy', among('None', 'Webhook')),
    excludedBy('strategy', ['None'], 'webhook.clientConfig webhook.conversionReviewVersions'),
    when(is('strategy', 'Webhook'), required('webhook webhook.clientConfig webhook.conversionReviewVersions')),
  ],
  'apiextensions.WebhookClientConfig': CLIENT_CONFIG,
};

function namedAfterResource(definition: Place): Problem[] {
  const name = definition.at('metadata.name');
  const wanted = `${definition.at('spec.names.plural').text}.${definition.at('spec.group').text}`;
  return name.text === wanted
    ? []
    : [name.problem('invalid-value', `must be ${wanted}: the plural name and the group`)];
}

function keepsStoredVersions(definition: Place): Problem[] {
  const versions = definition.at('spec.versions');
  const names = versions.children.map((version) => version.at('name').text);
  const lost = definition.at('status.storedVersions').children.filter(({ text }) => !names.includes(text));
  return lost.map(({ text }) =>
    versions.problem('invalid-value', `must keep ${text} while status.storedVersions lists it`),
  );
}
