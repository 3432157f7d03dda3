import { stringAt } from '../../engine/json';
import { groupKindOf, identityOf, type KubeObject } from '../../engine/object';
import { type Destination, leadsTo } from '../../units/destination';
import type { World } from '../../world/world';
import type { GivenDefinition } from '../../units/tool';
import { IN_CLUSTER } from './send/rules';
import { APPLICATION } from './settings';

/** The cluster that an Application deploys to, as it names that. */
export function clusterOf(application: KubeObject): string {
  const server = stringAt(application, 'spec', 'destination', 'server')?.replace(/(:443)?\/*$/, '');
  const name = stringAt(application, 'spec', 'destination', 'name');
  return server || (name && name !== 'in-cluster' ? name : IN_CLUSTER);
}

/** Whether it deploys to the cluster that its Argo CD runs in. */
export function isInCluster(application: KubeObject): boolean {
  return /^https:\/\/kubernetes\.default(\.svc(\.cluster\.local)?)?$/.test(clusterOf(application));
}

/** The address and the name in its destination. It should have only one of them. */
export function destinationOf(application: KubeObject): Destination {
  const part = (key: string): string | undefined => stringAt(application, 'spec', 'destination', key) || undefined;
  return { server: part('server'), name: part('name') };
}

/** Whether its destination has the address or the name of the context. */
export function namesContext(application: KubeObject, { cluster }: World): boolean {
  return leadsTo(cluster, destinationOf(application));
}

/** Whether `--gitops` names Applications for this destination and for no other, and so says that it is the context. */
export function isOnlyGiven(application: KubeObject, givenDefinitions: readonly GivenDefinition[]): boolean {
  const given = givenDefinitions
    .map(({ manifest }) => manifest.object)
    .filter((object) => groupKindOf(identityOf(object)) === APPLICATION);
  const isNamed = given.some((object) => identityOf(object).name === identityOf(application).name);
  const isAlike = given.every((object) => clusterOf(object) === clusterOf(application));
  // An app of apps is for the cluster of Argo CD, and says nothing of where its children go.
  return isAlike && (isNamed || (given.length > 0 && !isInCluster(application)));
}
