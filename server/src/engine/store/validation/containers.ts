import { supports } from '../../features';
import type { Problem } from '../../write';
import type { Place } from '../place';
import { amountOf } from '../quantity';
import {
  among,
  between,
  dataKey,
  dnsLabel,
  dnsSubdomain,
  matching,
  notNegative,
  notNegativeQuantity,
  portNumber,
  portNumberOrName,
  relativePath,
  unixId,
} from './formats';
import {
  atMostOne,
  doubled,
  each,
  exactlyOne,
  excludedBy,
  type Format,
  given,
  is,
  refused,
  required,
  type Rule,
  type Rules,
  unique,
  valid,
  validKeys,
  when,
} from './rule';

const strictlyNamed = valid(
  'name',
  matching(
    /^[-._a-zA-Z][-._a-zA-Z0-9]*$/,
    'must hold only letters, digits, "-", "_" and ".", and may not start with a digit',
  ),
);
const freelyNamed = valid('name', matching(/^[ -<>-~]+$/, 'must hold only printable ASCII other than "="'));
const podField = matching(
  /^(metadata\.(name|namespace|uid|(labels|annotations)(\['.+'\])?)|spec\.(nodeName|host|serviceAccountName)|status\.(hostIPs?|podIPs?))$/,
  'must be a field that a pod can read about itself, such as metadata.name or status.podIP',
);
const resourceName: Format = matching(
  /^(cpu|memory|ephemeral-storage|hugepages-.+|.+\/.+)$/,
  'must be cpu, memory, ephemeral-storage, hugepages-SIZE or a name with a domain',
);

const KEY_SELECTOR: Rule[] = [required('name key'), valid('name', dnsSubdomain), valid('key', dataKey)];
const PROFILE: Rule[] = [
  required('type'),
  when(is('type', 'Localhost'), given('localhostProfile')),
  excludedBy('type', ['RuntimeDefault', 'Unconfined'], 'localhostProfile'),
];

const isPlainInit = (container: Place): boolean =>
  container.parent?.step === 'initContainers' && container.at('restartPolicy').value !== 'Always';

export const CONTAINER_RULES: Rules = {
  Container: [
    required('name image'),
    valid('name', dnsLabel),
    unique('ports.*', 'name'),
    unique('volumeMounts.*', 'mountPath'),
    valid('livenessProbe.successThreshold startupProbe.successThreshold', between(1, 1)),
    refused('readinessProbe.terminationGracePeriodSeconds', 'may not be set on a readiness probe'),
    when(
      isPlainInit,
      refused('lifecycle livenessProbe readinessProbe startupProbe', 'needs restartPolicy Always in an init container'),
    ),
  ],
  ContainerPort: [valid('containerPort hostPort', portNumber), valid('name', portNumberOrName)],
  EnvVar: [
    required('name'),
    (variable, server) => (supports(server, 'relaxedEnvNames') ? freelyNamed : strictlyNamed)(variable, server),
    atMostOne('value valueFrom'),
  ],
  EnvVarSource: [
    (source) => (source.blank ? [source.problem('required', 'needs a source')] : doubled(source.children)),
  ],
  EnvFromSource: [
    exactlyOne('configMapRef secretRef'),
    required('configMapRef.name secretRef.name'),
    valid('configMapRef.name secretRef.name', dnsSubdomain),
  ],
  ConfigMapKeySelector: KEY_SELECTOR,
  SecretKeySelector: KEY_SELECTOR,
  ObjectFieldSelector: [required('fieldPath'), valid('fieldPath', podField), valid('apiVersion', among('v1'))],
  ResourceFieldSelector: [
    required('resource'),
    valid(
      'resource',
      matching(
        /^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.+)$/,
        'must be a limit or request, such as limits.cpu',
      ),
    ),
  ],
  ResourceRequirements: [
    validKeys('limits requests', resourceName),
    valid('limits.* requests.*', notNegativeQuantity),
    each('requests.*', requestFitsLimit),
  ],
  VolumeMount: [
    required('name mountPath'),
    atMostOne('subPath subPathExpr'),
    valid('subPath subPathExpr', relativePath),
  ],
  Probe: [
    exactlyOne('exec httpGet tcpSocket grpc'),
    valid('initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold', notNegative),
  ],
  LifecycleHandler: [exactlyOne('exec httpGet tcpSocket sleep')],
  ExecAction: [required('command')],
  HTTPGetAction: [valid('port', portNumberOrName), required('port httpHeaders.*.name')],
  TCPSocketAction: [valid('port', portNumberOrName)],
  GRPCAction: [valid('port', portNumber)],
  SecurityContext: [
    valid('runAsUser runAsGroup', unixId),
    when(
      (context) => context.at('privileged').value === true && context.at('allowPrivilegeEscalation').value === false,
      (context) => doubled([context.at('allowPrivilegeEscalation'), context.at('privileged')]),
    ),
  ],
  SeccompProfile: PROFILE,
  AppArmorProfile: PROFILE,
};

function requestFitsLimit(request: Place, resources: Place): Problem | undefined {
  const limit = resources.child('limits').child(request.step);
  const [asked, allowed] = [amountOf(request.text), amountOf(limit.text)];
  if (asked === undefined || allowed === undefined || asked <= allowed) return undefined;
  return request.problem('invalid-value', `may not be more than the limit of ${limit.text}`, [limit]);
}
