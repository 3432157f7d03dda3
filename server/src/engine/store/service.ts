import { supports } from '../features';
import { at, equal, isEmpty, isObject, type Json, type JsonObject, listAt, objectAt } from '../json';
import type { ServerVersion } from '../kind';
import type { KubeObject } from '../object';
import { isReachedFromOutside } from './default-values';

type Spec = JsonObject;

const hasClusterIP = (spec: Spec): boolean => spec.type !== 'ExternalName';
const isLoadBalancer = (spec: Spec): boolean => spec.type === 'LoadBalancer';
const hasNodePorts = (spec: Spec): boolean => spec.type === 'NodePort' || isLoadBalancer(spec);
const allocatesNodePorts = (spec: Spec): boolean => hasNodePorts(spec) && spec.allocateLoadBalancerNodePorts !== false;
const hasHealthCheck = (spec: Spec): boolean => isLoadBalancer(spec) && spec.externalTrafficPolicy === 'Local';

/**
 * Fields that only some Services have. One that an update leaves as it was is cleared when the Service stops being
 * such a one. An allocated one comes back when it is omitted.
 */
const DEPENDENT_FIELDS: { name: string; appliesTo: (spec: Spec) => boolean; allocated?: true }[] = [
  { name: 'clusterIP', appliesTo: hasClusterIP, allocated: true },
  { name: 'clusterIPs', appliesTo: hasClusterIP, allocated: true },
  { name: 'ipFamilies', appliesTo: hasClusterIP, allocated: true },
  { name: 'ipFamilyPolicy', appliesTo: hasClusterIP, allocated: true },
  { name: 'healthCheckNodePort', appliesTo: hasHealthCheck, allocated: true },
  { name: 'allocateLoadBalancerNodePorts', appliesTo: isLoadBalancer },
  { name: 'loadBalancerClass', appliesTo: isLoadBalancer },
  { name: 'externalTrafficPolicy', appliesTo: isReachedFromOutside },
];

/** A Service with what the server carries over and clears. Addresses and ports that it has yet to allocate are left out. */
export function prepareService(service: KubeObject, live: KubeObject | undefined, server: ServerVersion): KubeObject {
  const spec = { ...objectAt(service, 'spec') };
  const old = objectAt(live, 'spec');
  if (old) {
    carryOver(spec, old);
    if (spec.ports) spec.ports = portsAfter(spec, old, server);
  }
  if (!hasClusterIP(spec)) delete spec.internalTrafficPolicy;
  else completeAddresses(spec, old);
  return { ...service, spec };
}

/** A headless Service without a selector gets both IP families. With a selector it needs a cluster that has both. */
export function needsDualStack(service: KubeObject, live: KubeObject | undefined): boolean {
  if (service.kind !== 'Service' || service.apiVersion !== 'v1' || at(live, 'spec', 'clusterIP') !== 'None') {
    return false;
  }
  const gainsSelector = isEmpty(at(live, 'spec', 'selector')) && !isEmpty(at(service, 'spec', 'selector'));
  return gainsSelector && listAt(service, 'spec', 'ipFamilies').length > 1;
}

function carryOver(spec: Spec, old: Spec): void {
  for (const { name, appliesTo, allocated } of DEPENDENT_FIELDS) {
    const before = old[name];
    if (before === undefined || !appliesTo(old)) continue;
    if (!appliesTo(spec) && equal(spec[name], before)) delete spec[name];
    else if (appliesTo(spec) && allocated) spec[name] ??= before;
  }
}

function portsAfter(spec: Spec, old: Spec, server: ServerVersion): Json[] {
  const ports = listAt(spec, 'ports').filter(isObject);
  const oldPorts = listAt(old, 'ports').filter(isObject);
  if (hasNodePorts(old) && !hasNodePorts(spec)) {
    const allocated = new Set(oldPorts.map((port) => port.nodePort));
    const untouched = ports.every(({ nodePort }) => nodePort === undefined || allocated.has(nodePort));
    return untouched ? ports.map(({ nodePort, ...port }) => port) : ports;
  }
  if (![old, spec].every(supports(server, 'unallocatedNodePortsDropped') ? allocatesNodePorts : hasNodePorts)) {
    return ports;
  }
  const taken = new Set(ports.map((port) => port.nodePort));
  const byName = new Map(oldPorts.map((port) => [port.name, port.nodePort]));
  return ports.map((port) => {
    const nodePort = byName.get(port.name);
    return port.nodePort === undefined && nodePort !== undefined && !taken.has(nodePort) ? { ...port, nodePort } : port;
  });
}

function completeAddresses(spec: Spec, old: Spec | undefined): void {
  const { clusterIP } = spec;
  const listIsStale = old && clusterIP !== old.clusterIP && equal(spec.clusterIPs, old.clusterIPs);
  if (clusterIP && (!spec.clusterIPs || listIsStale)) spec.clusterIPs = [clusterIP];
  spec.ipFamilyPolicy ??= clusterIP === 'None' && isEmpty(spec.selector) ? 'RequireDualStack' : 'SingleStack';
  if (spec.ipFamilyPolicy !== 'SingleStack') return;
  // Going back to one family gives up the second address.
  for (const name of ['clusterIPs', 'ipFamilies']) {
    if (at(old, name, 1) && equal(spec[name], old?.[name])) spec[name] = listAt(spec, name).slice(0, 1);
  }
}
