import type { Problem } from '../../write';
import type { Place } from '../place';
import {
  absolutePath,
  between,
  dnsLabel,
  dnsSubdomain,
  fileMode,
  labelValue,
  notNegativeQuantity,
  positive,
  qualifiedName,
  relativePath,
  unixId,
} from './formats';
import { labelRules } from './metadata';
import { doubled, each, excludedBy, is, refused, required, type Rules, selector, unique, valid, when } from './rule';

const mountNames = selector('containers.*.volumeMounts.*.name initContainers.*.volumeMounts.*.name');
const volumeNames = selector('volumes.*.name');
const claimNames = selector('spec.volumeClaimTemplates.*.metadata.name');

export const POD_RULES: Rules = {
  PodSpec: [
    required('containers'),
    unique('containers.* initContainers.*', 'name'),
    unique('volumes.*', 'name'),
    unique('containers.*.ports.*', 'hostPort', 'protocol', 'hostIP'),
    unique('topologySpreadConstraints.*', 'topologyKey', 'whenUnsatisfiable'),
    mountsNameVolumes,
    ...labelRules('nodeSelector'),
    valid('serviceAccountName nodeName priorityClassName runtimeClassName', dnsSubdomain),
    valid('hostname subdomain', dnsLabel),
    valid('activeDeadlineSeconds', positive),
    when(is('dnsPolicy', 'None'), required('dnsConfig dnsConfig.nameservers', 'is required when dnsPolicy is None')),
    when(is('hostNetwork', true), each('containers.*.ports.*.hostPort', sameAsContainerPort)),
  ],
  PodTemplateSpec: [refused('spec.ephemeralContainers', 'may not be set in a template')],
  PodSecurityContext: [
    valid('runAsUser runAsGroup fsGroup supplementalGroups.*', unixId),
    required('sysctls.*.name'),
    unique('sysctls.*', 'name'),
  ],
  Toleration: [
    valid('key', qualifiedName),
    when(is('operator', 'Equal', undefined), required('key', 'is required unless operator is Exists')),
    when(is('operator', 'Equal', undefined), valid('value', labelValue)),
    excludedBy('operator', ['Exists'], 'value'),
    when(
      (toleration) => toleration.at('effect').value !== 'NoExecute',
      refused('tolerationSeconds', 'needs the effect NoExecute'),
    ),
  ],
  TopologySpreadConstraint: [valid('maxSkew minDomains', positive), required('topologyKey whenUnsatisfiable')],
  NodeSelector: [required('nodeSelectorTerms')],
  NodeSelectorRequirement: [
    required('key operator'),
    valid('key', qualifiedName),
    when(is('operator', 'In', 'NotIn', 'Gt', 'Lt'), required('values', 'is required with this operator')),
    excludedBy('operator', ['Exists', 'DoesNotExist'], 'values'),
  ],
  PreferredSchedulingTerm: [valid('weight', between(1, 100))],
  WeightedPodAffinityTerm: [valid('weight', between(1, 100))],
  PodAffinityTerm: [required('topologyKey'), valid('topologyKey', qualifiedName)],

  Volume: [
    required('name'),
    valid('name', dnsLabel),
    (volume) => doubled(volume.children.filter(({ step }) => step !== 'name')),
    required(
      'configMap.name secret.secretName persistentVolumeClaim.claimName csi.driver ephemeral.volumeClaimTemplate',
    ),
    valid('configMap.defaultMode secret.defaultMode downwardAPI.defaultMode projected.defaultMode', fileMode),
    valid('emptyDir.sizeLimit', notNegativeQuantity),
  ],
  VolumeProjection: [
    (source) => doubled(source.children),
    required('configMap.name secret.name serviceAccountToken.path'),
    valid('serviceAccountToken.expirationSeconds', between(600, 2 ** 32)),
  ],
  KeyToPath: [required('key path'), valid('path', relativePath), valid('mode', fileMode)],
  HostPathVolumeSource: [required('path')],
  NFSVolumeSource: [required('server path'), valid('path', absolutePath)],
  PersistentVolumeClaimSpec: [
    required('accessModes resources.requests resources.requests.storage dataSource.name'),
    valid('resources.requests.storage', notNegativeQuantity),
    valid('storageClassName', dnsSubdomain),
  ],
  PersistentVolume: [required('spec.accessModes spec.capacity spec.csi.driver spec.csi.volumeHandle')],
};

function mountsNameVolumes(spec: Place): Problem[] {
  const mounts = mountNames(spec);
  if (!mounts.length) return [];
  const volumes = new Set([...volumeNames(spec), ...claimNames(spec.root)].map((name) => name.text));
  return mounts
    .filter((mount) => mount.text && !volumes.has(mount.text))
    .map((mount) => mount.problem('invalid-value', `must name a volume, and there is none called ${mount.text}`));
}

function sameAsContainerPort(hostPort: Place): Problem | false {
  const differs = hostPort.present && hostPort.value !== hostPort.parent?.at('containerPort').value;
  return differs && hostPort.problem('invalid-value', 'must equal containerPort when hostNetwork is true');
}
