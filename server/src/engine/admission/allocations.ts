import { ifPresent } from '../fact';
import { at, type Json, listAt } from '../json';
import { groupKindOf, identityKey, identityOf, type KubeObject } from '../object';
import type { Place } from '../store/place';
import type { Ruling } from '../write';
import { rootOf } from './pod';
import type { AdmissionRequest } from './request';

const holders = new WeakMap<readonly KubeObject[], Map<Json, KubeObject>>();

/** The node ports and cluster IPs that a Service has, of which no other Service in the cluster may have any. */
function allocationsOf(service: KubeObject | undefined): Json[] {
  const ports = listAt(service, 'spec', 'ports').map((port) => at(port, 'nodePort'));
  const addresses = [at(service, 'spec', 'clusterIP'), ...listAt(service, 'spec', 'clusterIPs')];
  const all = [...ports, at(service, 'spec', 'healthCheckNodePort'), ...addresses];
  return all.filter((each): each is Json => Boolean(each) && each !== 'None');
}

/** Those that a Service asks for and does not have yet. */
export function newAllocations(service: KubeObject, live: KubeObject | undefined): Json[] {
  const held = new Set(allocationsOf(live));
  return allocationsOf(service).filter((each) => !held.has(each));
}

export function allocations(request: AdmissionRequest): Ruling {
  const { kind, object, live, facts } = request;
  const services = ifPresent(facts.services);
  if (!services || groupKindOf(kind.resource) !== 'Service') return {};
  const wanted = new Set(newAllocations(object, live));
  const spec = rootOf(request).child('spec');
  const places: Place[] = [
    ...spec.child('ports').children.map((port) => port.child('nodePort')),
    ...[spec.child('healthCheckNodePort'), spec.child('clusterIP'), spec.child('clusterIPs').child(1)],
  ];
  const problems = places.flatMap((place) => {
    const { value = null } = place;
    const holder = wanted.has(value) ? holdersAmong(services).get(value) : undefined;
    if (!holder || identityKey(identityOf(holder)) === identityKey(identityOf(object))) return [];
    const { namespace = '', name } = identityOf(holder);
    const what = typeof value === 'number' ? `node port ${value}` : `address ${place.text}`;
    return [place.problem('allocated', `The Service ${namespace}/${name} has the ${what} already`)];
  });
  return { problems };
}

/** Where two ask for the same, the first gets it. */
function holdersAmong(services: readonly KubeObject[]): Map<Json, KubeObject> {
  const index =
    holders.get(services) ??
    new Map(services.toReversed().flatMap((service) => allocationsOf(service).map((each) => [each, service] as const)));
  holders.set(services, index);
  return index;
}
