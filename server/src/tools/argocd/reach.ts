import { ifPresent } from '../../engine/fact';
import { listAt, stringAt } from '../../engine/json';
import { groupKindOf, identityOf, type KubeObject } from '../../engine/object';
import { followedTo } from '../../units/destination';
import type { Repository } from '../../units/tool';
import type { World } from '../../world/world';
import type { App } from './application';
import { clusterOf, destinationOf, isInCluster, isOnlyGiven, namesContext } from './destination';
import { belongsTo } from './send/tracking';
import { registeredClusters } from './sets/clusters';
import { APPLICATION, type Installation } from './settings';
import { identityIn, trackedBy } from './tracked';

/** Enough to tell this cluster from one that only holds an Application's leftovers. */
const MOST_SAMPLES = 5;

/** For each look at a cluster, the destinations that have turned out to be the context's cluster. */
const proven = new WeakMap<World, Set<string>>();

/** Argo CD can have its own name or address for the context's cluster. Its marks on live objects show which. */
export async function proveDestination(application: KubeObject, app: App): Promise<void> {
  const { repository, installation, isHosted } = app;
  const { world, scene } = repository;
  if (isInCluster(application) || namesContext(application, world)) return;
  const cluster = clusterOf(application);
  const isHere = isHosted
    ? await scene.once(JSON.stringify(['argocd destination', world.cluster.context, cluster]), () =>
        hasSyncedHere(cluster, installation, repository),
      )
    : (await trackedBy({ ...installation, application }, undefined, repository)).objects.length > 0;
  if (isHere) proven.set(world, new Set(proven.get(world)).add(cluster));
}

/** Whether an Application, as it is written or as it is live, deploys to the context's cluster. */
export function isForContext(application: KubeObject, { repository, givenDefinitions, isHosted }: App): boolean {
  if (namesContext(application, repository.world) || proven.get(repository.world)?.has(clusterOf(application))) {
    return true;
  }
  return isHosted ? isInCluster(application) : isOnlyGiven(application, givenDefinitions);
}

/** The Application with the cluster that it deploys to, if that is another one and a context leads there. */
export async function atDestination(app: App): Promise<App> {
  const { definition, repository, installation, isHosted, options } = app;
  if (!isHosted || isInCluster(definition.object) || isForContext(definition.object, app)) return app;
  const { server, name } = destinationOf(definition.object);
  const { world, scene } = repository;
  const home = installation.home ?? identityOf(definition.object).namespace ?? 'argocd';
  const all = await scene.once(`argocd clusters ${world.cluster.context} ${home}`, () =>
    registeredClusters(world, home),
  );
  const known = all?.find((each) => (server ? each.server === server : each.name === name));
  const there = await followedTo({ server: server ?? known?.server, name: name ?? known?.name }, repository);
  return there ? { ...app, repository: there, options: { ...options, context: there.flags.given.context } } : app;
}

/** Whether this cluster has a sample of what the live Applications for a destination say that they have synced. */
async function hasSyncedHere(cluster: string, installation: Installation, { world }: Repository): Promise<boolean> {
  const applications = (ifPresent(await world.list(APPLICATION)) ?? []).filter((each) => clusterOf(each) === cluster);
  const samples = applications.flatMap((application) => {
    const entry = listAt(application, 'status', 'resources').find(
      (each) => stringAt(each, 'namespace') && (stringAt(each, 'status') ?? 'Synced') === 'Synced',
    );
    return entry ? [{ application, identity: identityIn(entry) }] : [];
  });
  const answers = await Promise.all(
    samples.slice(0, MOST_SAMPLES).map(async ({ application, identity }) => {
      const found = await world.get(groupKindOf(identity), identity.namespace, identity.name);
      if (found.is === 'unreadable') return undefined;
      return found.is === 'present' && belongsTo({ ...installation, application }, found.value);
    }),
  );
  return answers.includes(true) && !answers.includes(false);
}
