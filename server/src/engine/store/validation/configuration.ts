import type { Problem } from '../../write';
import type { Place } from '../place';
import { among, dataKey, dnsLabel, dnsSubdomain, notNegativeQuantity } from './formats';
import { bytesIn } from './metadata';
import { each, excludedBy, has, is, refused, required, type Rules, valid, validKeys, when } from './rule';

const DATA_BYTES = 1024 * 1024;
const RBAC = 'rbac.authorization.k8s.io';

const SECRET_KEYS = new Map([
  ['kubernetes.io/tls', ['tls.crt', 'tls.key']],
  ['kubernetes.io/dockerconfigjson', ['.dockerconfigjson']],
  ['kubernetes.io/dockercfg', ['.dockercfg']],
  ['kubernetes.io/ssh-auth', ['ssh-privatekey']],
]);

export const CONFIGURATION_RULES: Rules = {
  ConfigMap: [
    validKeys('data binaryData', dataKey),
    each('binaryData.*', (binary, map) => {
      const text = map.child('data').child(binary.step);
      return text.present && binary.problem('duplicate', 'is also a key of data', [text]);
    }),
    (map) => dataFits(map, bytesIn(map.at('data'), 'utf8') + bytesIn(map.at('binaryData'), 'base64')),
  ],
  Secret: [
    validKeys('data', dataKey),
    (secret) => dataFits(secret, bytesIn(secret.at('data'), 'base64')),
    hasKeysOfType,
  ],
  ResourceQuotaSpec: [valid('hard.*', notNegativeQuantity)],
  'storage.StorageClass': [required('provisioner'), valid('reclaimPolicy', among('Delete', 'Retain'))],
  'node.RuntimeClass': [required('handler'), valid('handler', dnsLabel)],

  'rbac.PolicyRule': [
    required('verbs'),
    when(is('nonResourceURLs', undefined), required('apiGroups resources')),
    when(has('nonResourceURLs'), refused('apiGroups resources', 'may not be set together with nonResourceURLs')),
  ],
  'rbac.Role': [refused('rules.*.nonResourceURLs', 'may be set only in a ClusterRole')],
  'rbac.RoleRef': [required('kind name'), valid('apiGroup', among(RBAC))],
  'rbac.RoleBinding': [valid('roleRef.kind', among('Role', 'ClusterRole'))],
  'rbac.ClusterRoleBinding': [
    valid('roleRef.kind', among('ClusterRole')),
    each('subjects.*.namespace', (namespace) => {
      const lacking = namespace.blank && namespace.parent?.at('kind').value === 'ServiceAccount';
      return lacking && namespace.problem('required', 'is required for a ServiceAccount');
    }),
  ],
  'rbac.Subject': [
    required('kind name'),
    valid('kind', among('ServiceAccount', 'User', 'Group')),
    when(is('kind', 'User', 'Group'), valid('apiGroup', among(RBAC))),
    when(is('kind', 'ServiceAccount'), valid('name', dnsSubdomain)),
    excludedBy('kind', ['ServiceAccount'], 'apiGroup'),
  ],
};

function dataFits(object: Place, bytes: number): Problem[] {
  const detail = `may not pass ${DATA_BYTES} bytes, and would take ${bytes}`;
  return bytes > DATA_BYTES ? [object.at('data').problem('invalid-value', detail)] : [];
}

function hasKeysOfType(secret: Place): Problem[] {
  const type = secret.at('type').text;
  return (SECRET_KEYS.get(type) ?? [])
    .map((key) => secret.child('data').child(key))
    .filter((value) => !value.present)
    .map((value) => value.problem('required', `is required in a Secret of type ${type}`));
}
