import { isObject } from '../../../json';
import type { Problem } from '../../../write';
import type { Place } from '../../place';
import { dataKey, notNegative, positive } from '../formats';
import { each, is, refused, required, valid, type ValidationRules, validKeys, when } from '../rule';
import { bytesIn } from './metadata';

const DATA_BYTES = 1024 * 1024;

const SECRET_KEYS = new Map([
  ['kubernetes.io/tls', ['tls.crt', 'tls.key']],
  ['kubernetes.io/dockerconfigjson', ['.dockerconfigjson']],
  ['kubernetes.io/dockercfg', ['.dockercfg']],
  ['kubernetes.io/ssh-auth', ['ssh-privatekey']],
]);

export const CONFIGURATION_RULES: ValidationRules = {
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
    when(is('type', 'kubernetes.io/ssh-auth'), required('data.ssh-privatekey')),
    when(is('type', 'kubernetes.io/basic-auth'), (secret) =>
      secret.at('data.username').present || secret.at('data.password').present
        ? []
        : [secret.at('data').problem('required', 'needs a username or a password in a Secret of this type')],
    ),
    when(is('type', 'kubernetes.io/service-account-token'), (secret) => {
      const account = secret.at('metadata.annotations').child('kubernetes.io/service-account.name');
      return account.blank ? [account.problem('required', 'is required in a Secret of this type')] : [];
    }),
    refused('data.*', 'must be a JSON object', ({ step, text }, secret) => {
      const isLogin = String(step).startsWith('.docker') && SECRET_KEYS.get(secret.at('type').text)?.[0] === step;
      return isLogin && !holdsJsonObject(text);
    }),
  ],
  'coordination.LeaseSpec': [valid('leaseDurationSeconds', positive), valid('leaseTransitions', notNegative)],
};

function holdsJsonObject(base64: string): boolean {
  try {
    const value: unknown = JSON.parse(Buffer.from(base64, 'base64').toString());
    return value === null || isObject(value);
  } catch {
    return false;
  }
}

function dataFits(object: Place, bytes: number): Problem[] {
  const detail = `cannot be more than ${DATA_BYTES} bytes, and would take ${bytes}`;
  return bytes > DATA_BYTES ? [object.at('data').problem('invalid-value', detail)] : [];
}

function hasKeysOfType(secret: Place): Problem[] {
  const type = secret.at('type').text;
  return (SECRET_KEYS.get(type) ?? [])
    .map((key) => secret.child('data').child(key))
    .filter((value) => !value.present)
    .map((value) => value.problem('required', `is required in a Secret of type ${type}`));
}
