import type { Place } from '../../place';
import { ipAddress, strictAddress } from '../addresses';
import {
  after,
  allOf,
  among,
  atMostItems,
  atMostLong,
  between,
  dnsLabel,
  dnsSubdomain,
  qualifiedName,
  trimmed,
} from '../formats';
import {
  atMostOne,
  evenIfStored,
  excludedBy,
  type Format,
  is,
  isCreation,
  naming,
  refused,
  required,
  selector,
  since,
  unique,
  until,
  valid,
  type ValidationRules,
  when,
  within,
} from '../rule';
import { keyed } from './metadata';

/** The same field in every container of a pod spec. */
export function inContainers(fields: string): string {
  return fields.replace(/\S+/g, 'containers.*.$& initContainers.*.$&');
}

export const containerNames = selector(inContainers('name'));
const volumesOf = selector('volumes.*');
const templateNames = selector('spec.volumeClaimTemplates.*.metadata.name');

const strictSearch = after((text) => text.replace(/\.$/, ''), dnsSubdomain);
const relaxedSearch = after(
  (text) => (text === '.' ? 'a' : text.replace(/(^|\.)_|(?<=\w|-)_(?=\w|-)/g, '$1a')),
  strictSearch,
);

const deletionCost: Format = (value) =>
  typeof value === 'string' && /^(0|-\d+|[1-9]\d*)$/.test(value) && Number(value) === (Number(value) | 0)
    ? undefined
    : 'must be a 32-bit integer';
const POD_ANNOTATIONS = [keyed('annotations', 'controller.kubernetes.io/pod-deletion-cost', deletionCost)];

export const POD_RULES: ValidationRules = {
  Pod: [
    ...POD_ANNOTATIONS,
    within('spec', valid(inContainers('image'), trimmed)),
    since('imageVolumes', required('spec.volumes.*.image.reference')),
    when(isCreation, refused('spec.ephemeralContainers', 'cannot be set in a new Pod')),
    when(isCreation, within('spec', atMostOne('nodeName schedulingGates'))),
  ],
  PodTemplateSpec: [
    ...POD_ANNOTATIONS,
    refused('spec.ephemeralContainers', 'cannot be set in a template'),
    since('templateImageRequired', required('spec.volumes.*.image.reference')),
  ],
  PodSpec: [
    required('containers'),
    unique('containers.* initContainers.*', 'name'),
    unique('volumes.*', 'name'),
    unique('containers.*.ports.*', 'hostPort', 'protocol', 'hostIP'),
    within('initContainers.*', unique('ports.*', 'hostPort', 'protocol', 'hostIP')),
    naming(inContainers('volumeMounts.*.name'), 'a volume', (spec) => volumeNames(spec, () => true)),
    naming(inContainers('volumeDevices.*.name'), "a claim's volume", (spec) => volumeNames(spec, isClaimed)),
    valid('serviceAccountName nodeName priorityClassName runtimeClassName', dnsSubdomain),
    // A StatefulSet overwrites these in each pod.
    when(({ root }) => root.at('kind').text !== 'StatefulSet', valid('hostname subdomain', dnsLabel)),
    valid('activeDeadlineSeconds', between(1, 2 ** 31 - 1)),
    valid('readinessGates.*.conditionType', qualifiedName),
    when(is('dnsPolicy', 'None'), required('dnsConfig dnsConfig.nameservers', 'is required when dnsPolicy is None')),
    when(
      is('hostNetwork', true),
      refused(
        'containers.*.ports.*.hostPort',
        'must equal containerPort when hostNetwork is true',
        ({ value, parent }) => value !== parent?.at('containerPort').value,
      ),
    ),
    refused(
      inContainers('lifecycle.*.sleep.seconds'),
      'cannot be more than terminationGracePeriodSeconds',
      ({ value }, spec) => Number(value) > Number(spec.at('terminationGracePeriodSeconds').value),
    ),
    when(is('restartPolicy', 'Never'), valid(inContainers('resizePolicy.*.restartPolicy'), among('NotRequired'))),
    since('strictAddresses', evenIfStored(valid('hostAliases.*.ip dnsConfig.nameservers.*', strictAddress))),
    since(
      'hostnameOverride',
      valid('hostnameOverride', allOf(atMostLong(64), dnsSubdomain)),
      excludedBy('hostNetwork', [true], 'hostnameOverride'),
      excludedBy('setHostnameAsFQDN', [true], 'hostnameOverride'),
    ),
    since(
      'envFiles',
      naming(inContainers('env.*.valueFrom.fileKeyRef.volumeName'), 'an emptyDir volume', (spec) =>
        volumesOf(spec)
          .filter((volume) => volume.at('emptyDir').present)
          .map((volume) => volume.at('name')),
      ),
    ),
  ],
  PodDNSConfig: [
    valid('nameservers', atMostItems(3)),
    valid('nameservers.*', ipAddress),
    valid('searches', atMostItems(32)),
    refused(
      'searches',
      'may take at most 2048 characters',
      ({ children }) => children.map(({ text }) => text).join(' ').length > 2048,
    ),
    until('relaxedDnsSearches', valid('searches.*', strictSearch)),
    since('relaxedDnsSearches', valid('searches.*', relaxedSearch)),
    required('options.*.name'),
  ],
  HostAlias: [required('ip'), valid('ip', ipAddress), valid('hostnames.*', dnsSubdomain)],
};

function isClaimed(volume: Place): boolean {
  return volume.at('persistentVolumeClaim').present || volume.at('ephemeral').present;
}

/** A StatefulSet's claim templates are volumes of its pods too. */
function volumeNames(spec: Place, counts: (volume: Place) => boolean): Place[] {
  const own = volumesOf(spec).filter(counts);
  return [...own.map((volume) => volume.at('name')), ...templateNames(spec.root)];
}
