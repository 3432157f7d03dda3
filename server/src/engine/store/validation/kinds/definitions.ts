import { parseRequestUrl } from '../../../go/address';
import { at, equal, type Json, listAt, stringAt } from '../../../json';
import type { Problem } from '../../../write';
import type { Place } from '../../place';
import {
  allOf,
  among,
  atMostItems,
  dnsSubdomain,
  domainOf,
  inAnyCase,
  letterLabel,
  matching,
  orEmpty,
  pem,
} from '../formats';
import {
  excludedBy,
  type Format,
  is,
  not,
  type Occasion,
  refused,
  required,
  since,
  unique,
  valid,
  type ValidationRules,
  when,
  within,
} from '../rule';
import { CLIENT_CONFIG, namedAfter, reviewVersions } from './extensions';
import { nameRule } from './metadata';
import { structuralProblems } from './structural';

const APPROVAL = 'api-approved.kubernetes.io';
const COLUMN_FORMATS = ['int32', 'int64', 'float', 'double', 'byte', 'date', 'date-time', 'password'];

const BUNDLE = 'spec.conversion.webhook.clientConfig.caBundle';
const certificates = pem(
  'CERTIFICATE',
  'must hold a certificate in PEM once the CRD is established: leave a placeholder out',
);

const under = (...parts: string[]): Format =>
  matching(new RegExp(`^\\.(${parts.join('|')})\\.`), `must be a path under .${parts.join(' or .')}`);

export const DEFINITION_RULES: ValidationRules = {
  'apiextensions.CustomResourceDefinition': [
    namedAfter('spec.names.plural', 'spec.group', 'the plural name and the group'),
    nameRule(dnsSubdomain),
    keepsStoredVersions,
    since('conversionBundleValidated', when(hasSoundBundle, valid(BUNDLE, certificates))),
    when((definition) => /(^|\.)(k8s|kubernetes)\.io$/.test(definition.at('spec.group').text), isApproved),
  ],
  'apiextensions.CustomResourceDefinitionSpec': [
    required('versions versions.*.schema versions.*.schema.openAPIV3Schema'),
    valid('group', allOf(dnsSubdomain, domainOf(2))),
    valid('scope', among('Namespaced', 'Cluster')),
    unique('versions.*', 'name'),
    refused('versions', 'must have exactly one version with storage: true', ({ children }) => {
      return children.filter((version) => version.at('storage').value).length !== 1;
    }),
    refused('preserveUnknownFields', 'cannot be true: use x-kubernetes-preserve-unknown-fields in the schema'),
    refused(
      'versions.*.selectableFields',
      'must be the same in all versions while their schemas are the same',
      (_, spec) => {
        const isShared = (name: string): boolean =>
          listAt(spec.value, 'versions').every((version) =>
            equal(at(version, name), at(spec.value, 'versions', 0, name)),
          );
        return isShared('schema') && !isShared('selectableFields');
      },
    ),
  ],
  'apiextensions.CustomResourceDefinitionNames': [
    valid('plural singular shortNames.* categories.*', letterLabel),
    valid('kind listKind', inAnyCase(letterLabel)),
    refused('listKind', 'cannot be the same as kind', ({ text }, names) => text === names.at('kind').text),
  ],
  'apiextensions.CustomResourceDefinitionVersion': [
    valid('name', letterLabel),
    when(not(is('deprecated', true)), refused('deprecationWarning', 'needs deprecated: true')),
    valid('deprecationWarning', matching(/^\P{Cc}+$/u, 'must hold only printable characters', 256)),
    valid('selectableFields', atMostItems(8)),
    unique('selectableFields.*', 'jsonPath'),
    refused(
      'selectableFields.*.jsonPath',
      'must lead to a string, a boolean or an integer in the schema, outside metadata',
      ({ text }, version) => {
        const type = stringAt(schemaAt(version.at('schema.openAPIV3Schema').value, text), 'type') ?? '';
        return /^\.metadata\b/.test(text) || !['string', 'boolean', 'integer'].includes(type);
      },
    ),
    structuralProblems,
  ],
  'apiextensions.CustomResourceColumnDefinition': [
    required('name'),
    valid('type', among('integer', 'number', 'string', 'boolean', 'date')),
    valid('format', among(...COLUMN_FORMATS)),
    valid('jsonPath', matching(/^\./, 'must start with "."')),
  ],
  'apiextensions.CustomResourceSubresourceScale': [
    valid('specReplicasPath', under('spec')),
    valid('statusReplicasPath', under('status')),
    valid('labelSelectorPath', orEmpty(under('spec', 'status'))),
  ],
  'apiextensions.CustomResourceConversion': [
    valid('strategy', among('None', 'Webhook')),
    excludedBy('strategy', ['None'], 'webhook.clientConfig webhook.conversionReviewVersions'),
    when(
      is('strategy', 'Webhook'),
      required('webhook webhook.clientConfig'),
      within('webhook', ...reviewVersions('conversionReviewVersions')),
    ),
  ],
  'apiextensions.WebhookClientConfig': CLIENT_CONFIG,
};

/** The schema of the field at a path such as `.spec.size`. */
function schemaAt(root: Json | undefined, path: string): Json | undefined {
  const [start, ...names] = path.split('.');
  const step = (node: Json | undefined, name: string): Json | undefined =>
    at(node, 'properties', name) ?? at(node, 'additionalProperties');
  return start ? undefined : names.reduce(step, root);
}

/** A placeholder passes in a new CRD, and for as long as the live one has one. */
function hasSoundBundle(_: Place, { live }: Occasion): boolean {
  const bundle = stringAt(live, ...BUNDLE.split('.'));
  const isEstablished = listAt(live, 'status', 'conditions').some(
    (condition) => at(condition, 'type') === 'Established' && at(condition, 'status') === 'True',
  );
  return isEstablished && (!bundle || !certificates(bundle));
}

function isApproved(definition: Place): Problem[] {
  const approval = definition.at('metadata.annotations').child(APPROVAL);
  if (approval.text.startsWith('unapproved') || parseRequestUrl(approval.text)?.host) return [];
  const detail = 'must be the URL of an approval, or start with "unapproved", in a group that belongs to Kubernetes';
  return [approval.problem(approval.present ? 'invalid-value' : 'required', detail)];
}

function keepsStoredVersions(definition: Place): Problem[] {
  const versions = definition.at('spec.versions');
  const names = versions.children.map((version) => version.at('name').text);
  const lost = definition.at('status.storedVersions').children.filter(({ text }) => !names.includes(text));
  return lost.map(({ text }) =>
    versions.problem('invalid-value', `must keep ${text} while status.storedVersions lists it`),
  );
}
