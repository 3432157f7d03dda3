import type { Place } from '../store/place';
import { containersOf } from './pod';

export const LEVELS = ['privileged', 'baseline', 'restricted'];

/** One level of the Pod Security Standards, as it stood in one minor version of Kubernetes. */
export interface Standard {
  level: string;
  minor: number;
}

/** A field that breaks a standard by its value, or by lacking one. */
export interface Breach {
  place: Place;
  /** What it must be, as words after its name: `must be false`. */
  demand: string;
}

interface StandardCheck {
  level: 'baseline' | 'restricted';
  since?: number;
  /** From this version it spares Windows pods. */
  linuxSince?: number;
  /** From this version it spares pods in a user namespace of their own. */
  hostUsersSince?: number;
  breaches(pod: Place, minor: number): Breach[];
}

const CONFINED = ['RuntimeDefault', 'Localhost'];
const HARMLESS_CAPABILITIES = `AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID
  SETPCAP SETUID SYS_CHROOT`.split(/\s+/);
const HARMLESS_VOLUMES =
  'name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret';
/** Each with the version from which it is allowed. */
const SELINUX_TYPES = { container_t: 0, container_init_t: 0, container_kvm_t: 0, container_engine_t: 31 };
const SYSCTLS = {
  'kernel.shm_rmid_forced': 0,
  'net.ipv4.ip_local_port_range': 0,
  'net.ipv4.ip_unprivileged_port_start': 0,
  'net.ipv4.ping_group_range': 0,
  'net.ipv4.tcp_syncookies': 0,
  'net.ipv4.ip_local_reserved_ports': 27,
  'net.ipv4.tcp_fin_timeout': 29,
  'net.ipv4.tcp_keepalive_intvl': 29,
  'net.ipv4.tcp_keepalive_probes': 29,
  'net.ipv4.tcp_keepalive_time': 29,
  'net.ipv4.tcp_rmem': 32,
  'net.ipv4.tcp_wmem': 32,
  'net.ipv4.tcp_notsent_lowat': 37,
  'net.ipv4.tcp_slow_start_after_idle': 37,
};
const HANDLERS = ['livenessProbe', 'readinessProbe', 'startupProbe', 'lifecycle.postStart', 'lifecycle.preStop'];
const HOSTS = HANDLERS.flatMap((handler) => [`${handler}.httpGet.host`, `${handler}.tcpSocket.host`]);

const below = (places: Place[], ...routes: string[]): Place[] =>
  places.flatMap((place) => routes.map((route) => place.at(route)));
const items = (lists: Place[]): Place[] => lists.flatMap((list) => list.children);
const ofContainers = (pod: Place, route: string): Place[] => below(containersOf(pod), `securityContext.${route}`);
const ofAll = (pod: Place, route: string): Place[] => [
  pod.at(`spec.securityContext.${route}`),
  ...ofContainers(pod, route),
];
const allowedIn = (minor: number, since: Record<string, number>): string[] =>
  Object.entries(since).flatMap(([name, from]) => (from <= minor ? [name] : []));

function breach(places: Place[], demand: string): Breach[] {
  return places.map((place) => ({ place, demand }));
}

function unset(places: Place[]): Breach[] {
  const set = places.filter(({ value }) => value);
  return breach(set, 'must not be set');
}

function oneOf(
  places: Place[],
  allowed: readonly (string | boolean)[],
  demand = `must be ${allowed.join(' or ')}`,
): Breach[] {
  const others = places.filter((place) => !place.blank && !allowed.some((value) => value === place.value));
  return others.map((place) => ({ place, demand: demand.replace('%', place.text) }));
}

/** A setting that each container needs, unless the pod makes it for all of them. */
function inherited(pod: Place, route: string, allowed: readonly (string | boolean)[]): Breach[] {
  const lacking = pod.at(`spec.securityContext.${route}`).present ? [] : ofContainers(pod, route);
  const unsaid = lacking.filter(({ present }) => !present);
  return [...oneOf(ofAll(pod, route), allowed), ...breach(unsaid, `must be ${allowed.join(' or ')}`)];
}

function annotated(pod: Place, key: RegExp, allowed: RegExp): Breach[] {
  const named = pod.at('metadata.annotations').children.filter(({ step }) => key.test(String(step)));
  const unconfined = named.filter(({ text }) => !allowed.test(text));
  return breach(unconfined, 'must be runtime/default or a localhost/ profile');
}

function added(pod: Place, allowed: string[]): Breach[] {
  return oneOf(items(ofContainers(pod, 'capabilities.add')), allowed, 'must not be %');
}

const CHECKS: readonly StandardCheck[] = [
  {
    level: 'baseline',
    breaches: (pod, minor) => [
      ...unset(below([pod], 'spec.hostNetwork', 'spec.hostPID', 'spec.hostIPC')),
      ...unset(below(pod.at('spec.volumes').children, 'hostPath')),
      ...unset(below(items(below(containersOf(pod), 'ports')), 'hostPort')),
      ...unset([...ofContainers(pod, 'privileged'), ...ofAll(pod, 'windowsOptions.hostProcess')]),
      ...unset([...ofAll(pod, 'seLinuxOptions.user'), ...ofAll(pod, 'seLinuxOptions.role')]),
      ...added(pod, HARMLESS_CAPABILITIES),
      ...oneOf(ofAll(pod, 'seLinuxOptions.type'), allowedIn(minor, SELINUX_TYPES)),
      ...oneOf(ofAll(pod, 'appArmorProfile.type'), CONFINED),
      ...annotated(pod, /^container\.apparmor\.security\.beta\.kubernetes\.io\//, /^(runtime\/default$|localhost\/|$)/),
      ...oneOf(
        below(pod.at('spec.securityContext.sysctls').children, 'name'),
        allowedIn(minor, SYSCTLS),
        'must not be %',
      ),
    ],
  },
  { level: 'baseline', since: 19, breaches: (pod) => oneOf(ofAll(pod, 'seccompProfile.type'), CONFINED) },
  { level: 'baseline', hostUsersSince: 35, breaches: (pod) => oneOf(ofContainers(pod, 'procMount'), ['Default']) },
  { level: 'baseline', since: 34, breaches: (pod) => unset(below(containersOf(pod), ...HOSTS)) },
  { level: 'restricted', breaches: (pod) => oneOf(ofContainers(pod, 'procMount'), ['Default']) },
  {
    level: 'restricted',
    breaches: (pod) =>
      unset(
        items(pod.at('spec.volumes').children).filter(({ step }) => !HARMLESS_VOLUMES.split(' ').includes(`${step}`)),
      ),
  },
  {
    level: 'restricted',
    since: 8,
    linuxSince: 25,
    breaches: (pod) =>
      breach(
        ofContainers(pod, 'allowPrivilegeEscalation').filter(({ value }) => value !== false),
        'must be false',
      ),
  },
  {
    level: 'restricted',
    since: 22,
    linuxSince: 25,
    breaches: (pod) => [
      ...breach(
        ofContainers(pod, 'capabilities.drop').filter(({ children }) => !children.some(({ text }) => text === 'ALL')),
        'must hold ALL',
      ),
      ...added(pod, ['NET_BIND_SERVICE']),
    ],
  },
  { level: 'restricted', hostUsersSince: 35, breaches: (pod) => inherited(pod, 'runAsNonRoot', [true]) },
  {
    level: 'restricted',
    since: 23,
    hostUsersSince: 35,
    breaches: (pod) =>
      breach(
        ofAll(pod, 'runAsUser').filter(({ value }) => value === 0),
        'must not be 0',
      ),
  },
  {
    level: 'restricted',
    since: 19,
    linuxSince: 25,
    breaches: (pod) => inherited(pod, 'seccompProfile.type', CONFINED),
  },
];

/** Where a pod, or a template of one, falls short of a standard. A field may be named twice. */
export function breachesOf(pod: Place, { level, minor }: Standard): Breach[] {
  const isWindows = pod.at('spec.os.name').value === 'windows';
  const hasOwnUsers = pod.at('spec.hostUsers').value === false;
  const applies = ({ since = 0, linuxSince = Infinity, hostUsersSince = Infinity, ...check }: StandardCheck): boolean =>
    LEVELS.indexOf(check.level) <= LEVELS.indexOf(level) &&
    minor >= since &&
    !(isWindows && minor >= linuxSince) &&
    !(hasOwnUsers && minor >= hostUsersSince);
  return CHECKS.filter(applies).flatMap((check) => check.breaches(pod, minor));
}
