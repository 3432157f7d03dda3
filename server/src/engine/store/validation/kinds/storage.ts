import { listAt } from '../../../json';
import {
  among,
  between,
  dnsSubdomain,
  inAnyCase,
  matching,
  orEmpty,
  positiveQuantity,
  qualifiedName,
} from '../formats';
import {
  doubled,
  given,
  has,
  is,
  refused,
  required,
  since,
  unique,
  valid,
  type ValidationRule,
  type ValidationRules,
  validKeys,
  when,
  within,
} from '../rule';
import { nameRule } from './metadata';

const ACCESS_MODES: ValidationRule[] = [
  required('accessModes'),
  valid('accessModes.*', among('ReadWriteOnce', 'ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOncePod')),
  refused('accessModes', 'may hold no other mode beside ReadWriteOncePod', ({ value }) => {
    const modes = new Set(listAt(value));
    return modes.has('ReadWriteOncePod') && modes.size > 1;
  }),
];

const DATA_SOURCE: ValidationRule[] = [
  required('name kind'),
  when(
    is('apiGroup', undefined, ''),
    valid('kind', matching(/^PersistentVolumeClaim$/, 'must be PersistentVolumeClaim, unless apiGroup is set')),
  ),
  valid('apiGroup', orEmpty(dnsSubdomain)),
];

/** The fields of a PersistentVolume's spec that are not its source. */
export const VOLUME_SETTINGS = [
  ...['accessModes', 'capacity', 'claimRef', 'mountOptions', 'nodeAffinity', 'persistentVolumeReclaimPolicy'],
  ...['storageClassName', 'volumeAttributesClassName', 'volumeMode'],
];

const PARAMETERS: ValidationRule[] = [validKeys('parameters', matching(/./s, 'cannot be empty'))];

export const STORAGE_RULES: ValidationRules = {
  PersistentVolumeClaimSpec: [
    ...ACCESS_MODES,
    required('resources.requests resources.requests.storage'),
    valid('resources.requests.storage', positiveQuantity),
    valid('storageClassName', orEmpty(dnsSubdomain)),
    since('volumeAttributesClasses', valid('volumeAttributesClassName', orEmpty(dnsSubdomain))),
    within('dataSource dataSourceRef', when(is('namespace', undefined, ''), ...DATA_SOURCE)),
    refused('dataSource', 'must name the same object as dataSourceRef', (source, spec) => {
      const reference = spec.at('dataSourceRef');
      return (
        reference.present &&
        reference.at('namespace').blank &&
        ['apiGroup', 'kind', 'name'].some((key) => source.at(key).value !== reference.at(key).value)
      );
    }),
  ],
  PersistentVolumeSpec: [
    ...ACCESS_MODES,
    required('capacity capacity.storage'),
    validKeys('capacity', among('storage')),
    valid('capacity.storage', positiveQuantity),
    valid('storageClassName volumeAttributesClassName', dnsSubdomain),
    when(is('csi', undefined), refused('volumeAttributesClassName', 'needs a csi source')),
    (spec) => {
      const sources = spec.children.filter(({ step }) => !VOLUME_SETTINGS.includes(String(step)));
      // The server overlooks a flexVolume beside most other sources.
      const rivals = sources.filter(({ step }) => step !== 'flexVolume');
      return sources.length ? doubled(rivals) : [spec.problem('required', 'needs a source, such as csi or nfs')];
    },
    when(has('local'), given('nodeAffinity', 'is required for a local volume')),
    given('nodeAffinity.required'),
    when(
      is('persistentVolumeReclaimPolicy', 'Recycle'),
      valid('hostPath.path', matching(/[^/.]/, 'cannot be "/" in a volume that is recycled')),
    ),
  ],
  'storage.StorageClass': [
    valid('provisioner', inAnyCase(qualifiedName)),
    valid('reclaimPolicy', orEmpty(among('Delete', 'Retain'))),
    ...PARAMETERS,
    unique('allowedTopologies.*'),
    required('allowedTopologies.*'),
  ],
  TopologySelectorTerm: [
    unique('matchLabelExpressions.*', 'key'),
    within('matchLabelExpressions.*', valid('key', qualifiedName), required('values'), unique('values.*')),
  ],
  'storage.VolumeAttributesClass': [
    valid('driverName', inAnyCase(qualifiedName)),
    required('parameters'),
    ...PARAMETERS,
  ],
  'storage.CSIDriver': [nameRule(dnsSubdomain)],
  'storage.CSIDriverSpec': [
    valid('volumeLifecycleModes.*', among('Persistent', 'Ephemeral')),
    valid('fsGroupPolicy', among('ReadWriteOnceWithFSType', 'File', 'None')),
    unique('tokenRequests.*', 'audience'),
    valid('tokenRequests.*.expirationSeconds', between(600, 2 ** 32)),
    since('mutableAllocatableCount', valid('nodeAllocatableUpdatePeriodSeconds', between(10))),
    since(
      'driverTokensInSecrets',
      when(is('tokenRequests', undefined), refused('serviceAccountTokenInSecrets', 'needs tokenRequests')),
    ),
  ],
};
