import { at } from '../../../json';
import type { Problem } from '../../../write';
import type { Place } from '../../place';
import {
  after,
  allOf,
  among,
  atMostLong,
  dnsSubdomain,
  matching,
  notBlank,
  relativePath,
  trimmed,
  unixId,
} from '../formats';
import {
  atMostOne,
  each,
  excludedBy,
  given,
  is,
  not,
  refused,
  required,
  selector,
  since,
  unique,
  valid,
  type ValidationRule,
  type ValidationRules,
  when,
} from '../rule';
import { keyed } from './metadata';
import { containerNames, inContainers } from './pods';

const SHARED_SETTINGS = 'seLinuxOptions seccompProfile appArmorProfile runAsUser runAsGroup';
const inContext = (fields: string): string => fields.replace(/\S+/g, 'securityContext.$&');
const LINUX_ONLY = [
  'hostUsers hostPID hostIPC shareProcessNamespace resources',
  inContext(`${SHARED_SETTINGS} fsGroup fsGroupChangePolicy sysctls supplementalGroups`),
  inContext('supplementalGroupsPolicy seLinuxChangePolicy'),
  inContainers(inContext(`${SHARED_SETTINGS} capabilities readOnlyRootFilesystem privileged`)),
  inContainers(inContext('allowPrivilegeEscalation procMount')),
].join(' ');
const HOST_PROCESS = 'securityContext.windowsOptions.hostProcess';
const everyContainer = selector('containers.* initContainers.*');

const APP_ARMOR = 'container.apparmor.security.beta.kubernetes.io/';
const PROFILE_ANNOTATIONS: ValidationRule[] = [
  each(inContainers('securityContext.appArmorProfile').replace(/\S+/g, 'spec.$&'), differsFromAnnotation),
  keyed(
    'annotations',
    /^container\.apparmor\.security\.beta\.kubernetes\.io\//,
    matching(
      /^(|runtime\/default|unconfined|localhost\/.*)$/s,
      'must be runtime/default, unconfined or localhost/NAME',
    ),
  ),
  refused('metadata.annotations.*', 'must name a container of the pod', ({ step }, pod) => {
    const isMeant = String(step).startsWith(APP_ARMOR);
    return isMeant && !containerNames(pod.at('spec')).some(({ text }) => APP_ARMOR + text === step);
  }),
  keyed(
    'annotations',
    /^(seccomp\.security\.alpha\.kubernetes\.io\/pod$|container\.seccomp\.security\.alpha\.kubernetes\.io\/)/,
    allOf(
      matching(
        /^((runtime|docker)\/default|unconfined|localhost\/.*)$/s,
        'must be runtime/default, unconfined or localhost/PATH',
      ),
      after((text) => text.replace('localhost/', ''), relativePath),
    ),
  ),
];

const PROFILE: ValidationRule[] = [
  required('type'),
  when(is('type', 'Localhost'), given('localhostProfile')),
  excludedBy('type', ['RuntimeDefault', 'Unconfined'], 'localhostProfile'),
];

const sysctlName = matching(
  /^[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?(?:[./][a-z0-9](?:[-_a-z0-9]*[a-z0-9])?)*$/,
  'must be the name of a kernel parameter, such as net.core.somaxconn',
  253,
);

/** The parameters of a namespace that the pod shares with its node. */
function sysctlsSharedBy(field: string, names: RegExp): ValidationRule {
  const detail = `cannot be set when ${field} is true`;
  return when(
    is(field, true),
    refused('securityContext.sysctls.*.name', detail, ({ text }) => names.test(text)),
  );
}

export const SECURITY_RULES: ValidationRules = {
  Pod: PROFILE_ANNOTATIONS,
  PodTemplateSpec: PROFILE_ANNOTATIONS,
  PodSpec: [
    when(is('shareProcessNamespace', true), excludedBy('hostPID', [true], 'shareProcessNamespace')),
    excludedBy('hostUsers', [false], 'hostNetwork hostPID hostIPC'),
    since('userNamespacesRefuseDevices', excludedBy('hostUsers', [false], inContainers('volumeDevices'))),
    when(
      not(is('hostUsers', false)),
      refused(
        inContainers('securityContext.procMount'),
        'may be Unmasked only when hostUsers is false',
        ({ text }) => text === 'Unmasked',
      ),
    ),
    sysctlsSharedBy('hostNetwork', /^net[./]/),
    sysctlsSharedBy('hostIPC', /^(kernel[./](sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)$|fs[./]mqueue[./])/),
    valid('os.name', among('linux', 'windows')),
    excludedBy('os.name', ['windows'], LINUX_ONLY),
    excludedBy(
      'os.name',
      ['linux'],
      `securityContext.windowsOptions ${inContainers('securityContext.windowsOptions')}`,
    ),
    hostProcessesAgree,
  ],
  PodSecurityContext: [
    valid('runAsUser runAsGroup fsGroup supplementalGroups.*', unixId),
    valid('sysctls.*.name', sysctlName),
    unique('sysctls.*', 'name'),
    valid('seLinuxChangePolicy', among('Recursive', 'MountOption')),
  ],
  SecurityContext: [
    valid('runAsUser runAsGroup', unixId),
    when(
      is('allowPrivilegeEscalation', false),
      when(is('privileged', true), atMostOne('allowPrivilegeEscalation privileged')),
      refused(
        'capabilities.add.*',
        'cannot be added when allowPrivilegeEscalation is false',
        ({ text }) => text === 'CAP_SYS_ADMIN',
      ),
    ),
  ],
  SeccompProfile: [...PROFILE, valid('localhostProfile', relativePath)],
  AppArmorProfile: [...PROFILE, valid('localhostProfile', allOf(notBlank, trimmed, atMostLong(4095)))],
  WindowsSecurityContextOptions: [
    valid('gmsaCredentialSpecName', dnsSubdomain),
    valid('gmsaCredentialSpec', matching(/./s, 'must hold a credential spec', 64 * 1024)),
    valid(
      'runAsUserName',
      matching(
        /^([^\\\p{Cc}]{0,255}\\)?(?![. ]+$)[^"/\\:;|=,+*?<>@[\]\p{Cc}]{1,104}$/u,
        'must be a Windows user name, perhaps after a domain and "\\"',
      ),
    ),
  ],
};

function differsFromAnnotation(profile: Place, pod: Place): Problem | false {
  const name = profile.parent?.parent?.at('name').text ?? '';
  const annotation = pod.at('metadata.annotations').child(APP_ARMOR + name);
  const spellings: Record<string, string> = {
    RuntimeDefault: 'runtime/default',
    Unconfined: 'unconfined',
    Localhost: `localhost/${profile.at('localhostProfile').text}`,
  };
  const differs = annotation.present && annotation.text !== spellings[profile.at('type').text];
  return differs && profile.problem('invalid-value', "must agree with the container's annotation", [annotation]);
}

/** Either all containers are host processes, on the node's network, or none is. */
function hostProcessesAgree(spec: Place): Problem[] {
  const route = HOST_PROCESS.split('.');
  const ofPod = at(spec.value, ...route);
  const containers = everyContainer(spec);
  const settings = containers.map(({ value }) => at(value, ...route) ?? ofPod ?? false);
  const wanted = ofPod ?? settings.includes(true);
  const odd = containers.filter((_, index) => settings[index] !== wanted);
  const problems = odd.map((each) =>
    each.at(HOST_PROCESS).problem('invalid-value', 'must be the same in the whole pod'),
  );
  if (!settings.includes(true) || spec.at('hostNetwork').value) return problems;
  return [...problems, spec.at('hostNetwork').problem('required', 'must be true in a pod of host processes')];
}
