import type { Problem } from '../../../write';
import type { Place } from '../../place';
import {
  among,
  annotationKey,
  atMostItems,
  between,
  dataKey,
  dnsLabel,
  dnsSubdomain,
  matching,
  noBacksteps,
  notNegative,
  portName,
  portNumber,
  portNumberOrName,
  positive,
  prefixOf,
  qualifiedName,
  relativePath,
} from '../formats';
import {
  atMostOne,
  type Condition,
  doubled,
  each,
  exactlyOne,
  excludedBy,
  type Format,
  given,
  has,
  is,
  not,
  refused,
  required,
  since,
  unique,
  until,
  valid,
  type ValidationRule,
  type ValidationRules,
  when,
  within,
} from '../rule';

const strictEnvName = matching(
  /^(?!\.$|\.\.)[-._a-zA-Z][-._a-zA-Z0-9]*$/,
  'must hold only letters, digits, "-", "_" and ".", and cannot start with a digit',
);
const relaxedEnvName = matching(/^[ -<>-~]+$/, 'must hold only printable ASCII other than "="');
const envName = (field: string): ValidationRule[] => [
  until('relaxedEnvNames', valid(field, strictEnvName)),
  since('relaxedEnvNames', valid(field, relaxedEnvName)),
];

const ENV_FIELDS = /^(metadata\.(name|namespace|uid)|spec\.(nodeName|host|serviceAccountName)|status\.(host|pod)IPs?)$/;
const FILE_FIELDS = /^metadata\.(name|namespace|uid|labels|annotations)$/;

/** A field that a pod can read about itself. */
function podField(fields: RegExp, example: string): Format {
  const whole = matching(fields, `must be a field that a pod can read here, such as metadata.name or ${example}`);
  return (value) => {
    const [, map, key = ''] =
      (typeof value === 'string' && /^metadata\.(labels|annotations)\['(.*)'\]$/s.exec(value)) || [];
    const inKey = map && (map === 'labels' ? qualifiedName : annotationKey)(key);
    return map ? inKey && `has a key that ${inKey}` : whole(value);
  };
}

const KEY_SELECTOR: ValidationRule[] = [required('name key'), valid('name', dnsSubdomain), valid('key', dataKey)];

const isInit: Condition = (container) => container.parent?.step === 'initContainers';
const isPlainInit: Condition = (container, occasion) =>
  isInit(container, occasion) && container.at('restartPolicy').value !== 'Always';
const isSidecar: Condition = (container, occasion) => isInit(container, occasion) && !isPlainInit(container, occasion);

const RESTART_RULES: ValidationRule[] = [
  when(has('restartPolicyRules'), given('restartPolicy', 'is required when there are restartPolicyRules')),
  valid('restartPolicyRules', atMostItems(20)),
  until('restartAllContainers', when(isSidecar, refused('restartPolicyRules', 'cannot be set in a sidecar'))),
  within(
    'restartPolicyRules.*',
    required('action exitCodes.operator'),
    given('exitCodes'),
    until('restartAllContainers', valid('action', among('Restart'))),
    valid('action', among('Restart', 'RestartAllContainers')),
    valid('exitCodes.operator', among('In', 'NotIn')),
    valid('exitCodes.values', atMostItems(255)),
  ),
];

export const CONTAINER_RULES: ValidationRules = {
  Container: [
    required('name image'),
    valid('name', dnsLabel),
    unique('ports.*', 'name'),
    unique('volumeMounts.*', 'mountPath'),
    unique('volumeDevices.*', 'name'),
    unique('volumeDevices.*', 'devicePath'),
    each('volumeDevices.*', alsoMounted),
    when(
      not(is('securityContext.privileged', true)),
      refused(
        'volumeMounts.*.mountPropagation',
        'may be Bidirectional only in a privileged container',
        ({ text }) => text === 'Bidirectional',
      ),
    ),
    valid('livenessProbe.successThreshold startupProbe.successThreshold', between(1, 1)),
    refused('readinessProbe.terminationGracePeriodSeconds', 'cannot be set on a readiness probe'),
    when(
      isPlainInit,
      refused('lifecycle livenessProbe readinessProbe startupProbe', 'needs restartPolicy Always in an init container'),
    ),
    until(
      'restartPolicyUnchecked',
      when(isInit, valid('restartPolicy', among('Always'))),
      when(not(isInit), refused('restartPolicy', 'may be set only in an init container')),
    ),
    since(
      'containerRestartRules',
      valid('restartPolicy', among('Always', 'OnFailure', 'Never')),
      when(
        (container, occasion) => !isInit(container, occasion) || container.at('restartPolicy').present,
        ...RESTART_RULES,
      ),
      since('initRestartRulesValidated', ...RESTART_RULES),
    ),
    unique('resizePolicy.*', 'resourceName'),
  ],
  ContainerResizePolicy: [
    valid('resourceName', among('cpu', 'memory')),
    valid('restartPolicy', among('NotRequired', 'RestartContainer')),
  ],
  ContainerPort: [valid('containerPort hostPort', portNumber), valid('name', portName)],
  EnvVar: [required('name'), ...envName('name'), atMostOne('value valueFrom')],
  EnvVarSource: [
    (source) => (source.blank ? [source.problem('required', 'needs a source')] : doubled(source.children)),
    valid('fieldRef.fieldPath', podField(ENV_FIELDS, 'status.podIP')),
  ],
  EnvFromSource: [
    exactlyOne('configMapRef secretRef'),
    required('configMapRef.name secretRef.name'),
    valid('configMapRef.name secretRef.name', prefixOf(dnsSubdomain)),
    ...envName('prefix'),
  ],
  FileKeySelector: [
    since('envFiles', required('key volumeName path'), valid('key', relaxedEnvName), valid('path', noBacksteps)),
  ],
  ConfigMapKeySelector: KEY_SELECTOR,
  SecretKeySelector: KEY_SELECTOR,
  DownwardAPIVolumeFile: [
    exactlyOne('fieldRef resourceFieldRef'),
    valid('fieldRef.fieldPath', podField(FILE_FIELDS, 'metadata.labels')),
    required('resourceFieldRef.containerName'),
  ],
  ObjectFieldSelector: [valid('apiVersion', among('v1'))],
  ResourceFieldSelector: [
    valid(
      'resource',
      matching(
        /^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.*)$/,
        'must be a limit or request, such as limits.cpu',
      ),
    ),
    when(is('resource', 'limits.cpu', 'requests.cpu'), valid('divisor', matching(/^(0|1m?)$/, 'must be 1 or 1m'))),
    when(
      (field) => /\.(memory|ephemeral-storage|hugepages-.*)$/.test(field.at('resource').text),
      valid('divisor', matching(/^(0|1([kMGTPE]|[KMGTPE]i)?)$/, 'must be 1 of a unit, such as 1, 1k or 1Mi')),
    ),
  ],
  VolumeMount: [
    required('name mountPath'),
    atMostOne('subPath subPathExpr'),
    valid('subPath subPathExpr', relativePath),
    valid('recursiveReadOnly', among('Disabled', 'IfPossible', 'Enabled')),
    when(
      is('recursiveReadOnly', 'IfPossible', 'Enabled'),
      when(not(is('readOnly', true)), refused('recursiveReadOnly', 'needs readOnly: true')),
      excludedBy('mountPropagation', ['HostToContainer', 'Bidirectional'], 'recursiveReadOnly'),
    ),
  ],
  VolumeDevice: [required('name devicePath'), valid('devicePath', noBacksteps)],
  Probe: [
    exactlyOne('exec httpGet tcpSocket grpc'),
    valid('initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold', notNegative),
    valid('terminationGracePeriodSeconds', positive),
  ],
  LifecycleHandler: [exactlyOne('exec httpGet tcpSocket sleep')],
  SleepAction: [until('zeroSleep', valid('seconds', positive)), since('zeroSleep', valid('seconds', notNegative))],
  ExecAction: [required('command')],
  HTTPGetAction: [
    valid('port', portNumberOrName),
    valid('httpHeaders.*.name', matching(/^[-A-Za-z0-9]+$/, 'must hold only letters, digits and "-"')),
  ],
  TCPSocketAction: [valid('port', portNumberOrName)],
  GRPCAction: [valid('port', portNumber)],
};

function alsoMounted(device: Place, container: Place): Problem | undefined {
  const [name, path] = [device.at('name').text, device.at('devicePath').text];
  const mount = container
    .at('volumeMounts')
    .children.find((each) => each.at('name').text === name || each.at('mountPath').text === path);
  return mount && device.problem('duplicate', 'cannot share its volume or its path with a mount', [mount]);
}
