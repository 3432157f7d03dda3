import { isObject } from '../../json';
import type { Problem } from '../../write';
import type { Place } from '../place';
import { among, annotationKey, dnsLabel, dnsSubdomain, labelValue, pathSegment, qualifiedName } from './formats';
import { each, is, refused, required, type Rule, type Rules, valid, validKeys, when } from './rule';

const ANNOTATION_BYTES = 256 * 1024;
const POD_SECURITY_MODE = /^pod-security\.kubernetes\.io\/(enforce|audit|warn)$/;
const POD_SECURITY_LEVEL = among('privileged', 'baseline', 'restricted');

/** Kinds whose names are not DNS subdomains, or not always. They need only fit in a URL. */
const FREELY_NAMED =
  /^((Cluster)?Role(Binding)?|APIService|CertificateSigningRequest|ClusterTrustBundle|CSIDriver|Event|IPAddress|LeaseCandidate|PodDisruptionBudget|StorageVersion)$/;

export function labelRules(field: string): Rule[] {
  return [validKeys(field, qualifiedName), valid(`${field}.*`, labelValue)];
}

const LABELS_AND_ANNOTATIONS: Rule[] = [
  ...labelRules('metadata.labels'),
  validKeys('metadata.annotations', annotationKey),
  annotationsFit,
];

const isStrictlyNamed = (object: Place): boolean =>
  Boolean(object.schema.typeName?.startsWith('io.k8s.api.')) && !FREELY_NAMED.test(object.at('kind').text);

export const METADATA_RULES: Rules = {
  'any object': [
    ...LABELS_AND_ANNOTATIONS,
    valid('metadata.name', pathSegment),
    when(isStrictlyNamed, valid('metadata.name', dnsSubdomain)),
    valid('metadata.finalizers.*', qualifiedName),
    required(['apiVersion', 'kind', 'name', 'uid'].map((name) => `metadata.ownerReferences.*.${name}`).join(' ')),
  ],
  'any custom resource': [valid('metadata.name', dnsSubdomain)],
  Namespace: [
    valid('metadata.name', dnsLabel),
    each('metadata.labels.*', (label) => {
      const detail = POD_SECURITY_MODE.test(String(label.step)) && POD_SECURITY_LEVEL(label.text);
      return detail ? label.problem('invalid-value', detail) : undefined;
    }),
  ],
  PodTemplateSpec: LABELS_AND_ANNOTATIONS,
  'meta.LabelSelector': labelRules('matchLabels'),
  'meta.LabelSelectorRequirement': [
    required('key operator'),
    valid('key', qualifiedName),
    valid('values.*', labelValue),
    valid('operator', among('In', 'NotIn', 'Exists', 'DoesNotExist')),
    when(is('operator', 'In', 'NotIn'), required('values', 'is required with this operator')),
    when(is('operator', 'Exists', 'DoesNotExist'), refused('values', 'may not be set with this operator')),
  ],
};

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
  return [annotations.problem(cause, `may not pass ${ANNOTATION_BYTES} bytes, and would take ${bytes}`)];
}
