import { isObject, listAt } from '../../../json';
import type { Problem } from '../../../write';
import type { Place } from '../../place';
import {
  allOf,
  among,
  annotationKey,
  dnsLabel,
  dnsSubdomain,
  labelValue,
  matching,
  pathSegment,
  prefixOf,
  qualifiedName,
} from '../formats';
import {
  type Condition,
  each,
  type Format,
  formatProblem,
  is,
  isCreation,
  refused,
  required,
  valid,
  type ValidationRule,
  type ValidationRules,
  validKeys,
  when,
  within,
} from '../rule';

const ANNOTATION_BYTES = 256 * 1024;
const POD_SECURITY = 'pod-security.kubernetes.io/';
const POD_SECURITY_LEVEL = among('privileged', 'baseline', 'restricted');
const POD_SECURITY_VERSION = matching(/^(latest|v1\.(0|[1-9]\d*))$/, 'must be latest or a version such as v1.30');

/** Kinds whose names are not DNS subdomains, or not always. They need only fit in a URL. */
const FREELY_NAMED =
  /^((Cluster)?Role(Binding)?|APIService|CertificateSigningRequest|ClusterTrustBundle|CSIDriver|Event|IPAddress|LeaseCandidate|PodDisruptionBudget|StorageVersion)$/;

/** Kinds that take a finalizer without a domain, as custom resources do. */
const ANY_FINALIZER =
  /^(APIService|CustomResourceDefinition|Lease|RuntimeClass|PodDisruptionBudget|Event|(Validating|Mutating).*)$/;

const finalizerName = allOf(
  qualifiedName,
  matching(/\/|^(kubernetes|orphan|foregroundDeletion)$/, 'must have a domain, as in example.com/name'),
);

export function labelRules(field: string): ValidationRule[] {
  return [validKeys(field, qualifiedName), valid(`${field}.*`, labelValue)];
}

export function nameRule(format: Format): ValidationRule {
  return within('metadata', valid('name', format), when(isCreation, valid('generateName', prefixOf(format))));
}

/** A rule for the annotations, or the labels, with a key or with keys of a pattern. */
export function keyed(map: 'labels' | 'annotations', key: string | RegExp, format: Format): ValidationRule {
  return each(`metadata.${map}.*`, (entry) => {
    const isMeant = typeof key === 'string' ? entry.step === key : key.test(String(entry.step));
    return isMeant && formatProblem(entry, format(entry.text));
  });
}

const LABELS_AND_ANNOTATIONS: ValidationRule[] = [
  ...labelRules('metadata.labels'),
  validKeys('metadata.annotations', annotationKey),
  annotationsFit,
];

/** The metadata in a template for claims. */
export const CLAIM_METADATA: ValidationRule[] = [
  ...LABELS_AND_ANNOTATIONS,
  refused('metadata.*', 'cannot be set here: only labels and annotations can', ({ present, step }) => {
    return present && step !== 'labels' && step !== 'annotations';
  }),
];

const isCore = (object: Place): boolean => Boolean(object.schema.typeName?.startsWith('io.k8s.api.'));
const isStrictlyNamed: Condition = (object) => isCore(object) && !FREELY_NAMED.test(object.at('kind').text);
const hasStrictFinalizers: Condition = (object) => isCore(object) && !ANY_FINALIZER.test(object.at('kind').text);

export const METADATA_RULES: ValidationRules = {
  'any object': [
    ...LABELS_AND_ANNOTATIONS,
    valid('metadata.name', pathSegment),
    valid('metadata.generateName', matching(/^[^/%]*$/, 'cannot hold "/" or "%"')),
    when(isStrictlyNamed, nameRule(dnsSubdomain)),
    valid('metadata.finalizers.*', qualifiedName),
    when(hasStrictFinalizers, valid('metadata.finalizers.*', finalizerName)),
    refused('metadata.finalizers', 'cannot hold both orphan and foregroundDeletion', ({ value }) =>
      ['orphan', 'foregroundDeletion'].every((name) => listAt(value).includes(name)),
    ),
    within(
      'metadata.ownerReferences.*',
      required('apiVersion kind name uid'),
      valid('apiVersion', matching(/^([^/]*\/)?[^/]+$/, 'must be a version, perhaps after a group and "/"')),
      when(
        is('apiVersion', 'v1'),
        refused('kind', 'cannot be Event', ({ text }) => text === 'Event'),
      ),
    ),
    refused(
      'metadata.ownerReferences',
      'may have only one controller',
      (owners) => owners.children.filter((owner) => owner.at('controller').value).length > 1,
    ),
  ],
  'any custom resource': [nameRule(dnsSubdomain)],
  Namespace: [
    nameRule(dnsLabel),
    when(isCreation, valid('spec.finalizers.*', finalizerName)),
    each('metadata.labels.*', (label) => formatProblem(label, podSecurityFlaw(String(label.step), label.text))),
  ],
  PodTemplateSpec: LABELS_AND_ANNOTATIONS,
  'meta.LabelSelector': labelRules('matchLabels'),
  'meta.LabelSelectorRequirement': [
    required('key operator'),
    valid('key', qualifiedName),
    valid('values.*', labelValue),
    valid('operator', among('In', 'NotIn', 'Exists', 'DoesNotExist')),
    when(is('operator', 'In', 'NotIn'), required('values', 'is required with this operator')),
    when(is('operator', 'Exists', 'DoesNotExist'), refused('values', 'cannot be set with this operator')),
  ],
};

function podSecurityFlaw(key: string, value: string): string | undefined {
  if (!key.startsWith(POD_SECURITY)) return undefined;
  const [isKnown, isVersion] = /^(?:enforce|audit|warn)(-version)?$/.exec(key.slice(POD_SECURITY.length)) ?? [];
  if (!isKnown) return undefined;
  return (isVersion ? POD_SECURITY_VERSION : POD_SECURITY_LEVEL)(value);
}

/** The size of a map of strings: with its keys, or of its values alone in an encoding. */
export function bytesIn({ value }: Place, counting: 'keys and values' | BufferEncoding): number {
  let bytes = 0;
  for (const [key, text] of isObject(value) ? Object.entries(value) : []) {
    if (typeof text !== 'string') continue;
    bytes +=
      counting === 'keys and values'
        ? Buffer.byteLength(key) + Buffer.byteLength(text)
        : Buffer.byteLength(text, counting);
  }
  return bytes;
}

function annotationsFit(object: Place): Problem[] {
  const annotations = object.at('metadata.annotations');
  const bytes = bytesIn(annotations, 'keys and values');
  if (bytes <= ANNOTATION_BYTES) return [];
  const cause = object.parent ? 'invalid-value' : 'annotations-too-long';
  return [annotations.problem(cause, `cannot be more than ${ANNOTATION_BYTES} bytes, and would take ${bytes}`)];
}
