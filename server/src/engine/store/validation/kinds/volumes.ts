import {
  absolutePath,
  after,
  allOf,
  among,
  between,
  dnsLabel,
  dnsSubdomain,
  driverName,
  fileMode,
  inAnyCase,
  matching,
  noBacksteps,
  notNegativeQuantity,
  relativePath,
} from '../formats';
import {
  doubled,
  exactlyOne,
  given,
  has,
  is,
  not,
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
import { signerName } from './access';
import { CLAIM_METADATA } from './metadata';

const filePath = allOf(relativePath, matching(/^(?!\.\.)./s, 'cannot start with ".."'));
const FILE: ValidationRule[] = [valid('path', filePath), valid('mode', fileMode)];
const FILES: ValidationRule[] = [valid('defaultMode', fileMode)];
const CERTIFICATE_FILES = `sources.*.clusterTrustBundle.path sources.*.podCertificate.credentialBundlePath
  sources.*.podCertificate.keyPath sources.*.podCertificate.certificateChainPath`;
const PARTITION = valid('partition', between(0, 255));

/** The sources that a pod and a PersistentVolume both have, each under a type of its own. */
function inBoth(source: string, rules: ValidationRule[]): ValidationRules {
  return { [`${source}VolumeSource`]: rules, [`${source}PersistentVolumeSource`]: rules };
}

export const VOLUME_RULES: ValidationRules = {
  Volume: [
    valid('name', dnsLabel),
    (volume) => doubled(volume.children.filter(({ step }) => step !== 'name')),
    required('configMap.name secret.secretName persistentVolumeClaim.claimName ephemeral.volumeClaimTemplate'),
    valid('emptyDir.sizeLimit', notNegativeQuantity),
  ],
  ConfigMapVolumeSource: FILES,
  SecretVolumeSource: FILES,
  DownwardAPIVolumeSource: FILES,
  ProjectedVolumeSource: [
    ...FILES,
    unique('sources.*.configMap.items.* sources.*.secret.items.* sources.*.downwardAPI.items.*', 'path'),
    since('trustBundles', unique(CERTIFICATE_FILES)),
  ],
  VolumeProjection: [
    (source) => doubled(source.children),
    required('configMap.name secret.name serviceAccountToken.path'),
    valid('serviceAccountToken.expirationSeconds', between(600, 2 ** 32)),
    since('tokenPathValidated', valid('serviceAccountToken.path', filePath)),
  ],
  ClusterTrustBundleProjection: [
    since(
      'trustBundles',
      exactlyOne('name signerName'),
      valid('signerName', signerName),
      // The name of a signer's bundle starts with the signer's name and a colon.
      valid(
        'name',
        after((text) => text.slice(text.lastIndexOf(':') + 1), dnsSubdomain),
      ),
      when(has('name'), refused('labelSelector', 'needs signerName in place of name')),
      valid('path', filePath),
    ),
  ],
  PodCertificateProjection: [
    since(
      'podCertificates',
      required('signerName keyType'),
      valid('signerName', signerName),
      valid('keyType', among('RSA3072', 'RSA4096', 'ECDSAP256', 'ECDSAP384', 'ECDSAP521', 'ED25519')),
      valid('maxExpirationSeconds', between(3600, 91 * 24 * 3600)),
      valid('credentialBundlePath keyPath certificateChainPath', filePath),
      when(
        is('keyPath', undefined),
        when(
          is('certificateChainPath', undefined),
          required('credentialBundlePath', 'is required unless there is a keyPath or a certificateChainPath'),
        ),
      ),
    ),
  ],
  KeyToPath: [required('key'), ...FILE],
  DownwardAPIVolumeFile: FILE,
  PersistentVolumeClaimTemplate: CLAIM_METADATA,
  HostPathVolumeSource: [required('path'), valid('path', noBacksteps)],
  LocalVolumeSource: [required('path'), valid('path', noBacksteps)],
  NFSVolumeSource: [required('server'), valid('path', absolutePath)],
  CSIVolumeSource: [
    valid('driver', driverName),
    required('nodePublishSecretRef.name'),
    valid('nodePublishSecretRef.name', dnsSubdomain),
  ],
  CSIPersistentVolumeSource: [
    valid('driver', driverName),
    required('volumeHandle'),
    within(
      'controllerPublishSecretRef controllerExpandSecretRef nodePublishSecretRef nodeExpandSecretRef',
      required('name namespace'),
      valid('name', dnsSubdomain),
      valid('namespace', dnsLabel),
    ),
  ],

  AWSElasticBlockStoreVolumeSource: [required('volumeID'), PARTITION],
  GCEPersistentDiskVolumeSource: [required('pdName'), PARTITION],
  AzureDiskVolumeSource: [
    required('diskName diskURI'),
    when(is('kind', 'Managed'), valid('diskURI', matching(/^\/subscriptions\//, 'must start with /subscriptions/'))),
    when(not(is('kind', 'Managed')), valid('diskURI', matching(/^https:\/\//, 'must start with https://'))),
  ],
  ...inBoth('AzureFile', [required('secretName shareName')]),
  ...inBoth('CephFS', [required('monitors')]),
  ...inBoth('RBD', [required('monitors image')]),
  ...inBoth('Cinder', [required('volumeID secretRef.name')]),
  ...inBoth('Glusterfs', [required('endpoints path')]),
  ...inBoth('Flex', [
    required('driver'),
    validKeys(
      'options',
      inAnyCase(matching(/^(?!([^/]*\.)?(kubernetes|k8s)\.io(\/|$))/, 'cannot be in the domain of Kubernetes')),
    ),
  ]),
  ...inBoth('ISCSI', [
    required('targetPortal'),
    valid(
      'iqn initiatorName',
      matching(
        /^(iqn\.\d{4}-\d\d\.[-.a-zA-Z\d]+:[^,;*&$|\s]+|eui.[a-zA-Z\d]{16}|naa.[a-zA-Z\d]{32})$/,
        'must be an iSCSI name that starts with iqn, eui or naa',
      ),
    ),
    valid('lun', between(0, 255)),
    when((disk) => Boolean(disk.at('chapAuthDiscovery').value ?? disk.at('chapAuthSession').value), given('secretRef')),
  ]),
  ...inBoth('ScaleIO', [required('gateway system volumeName')]),
  ...inBoth('StorageOS', [required('volumeName secretRef.name'), valid('volumeName volumeNamespace', dnsLabel)]),
  FCVolumeSource: [
    exactlyOne('targetWWNs wwids'),
    when(has('targetWWNs'), given('lun'), valid('lun', between(0, 255))),
  ],
  FlockerVolumeSource: [exactlyOne('datasetName datasetUUID')],
  GitRepoVolumeSource: [required('repository'), valid('directory', relativePath)],
  PhotonPersistentDiskVolumeSource: [required('pdID')],
  PortworxVolumeSource: [required('volumeID')],
  QuobyteVolumeSource: [required('registry volume')],
  VsphereVirtualDiskVolumeSource: [required('volumePath')],
};
