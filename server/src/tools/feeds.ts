// Follows a live object's marks to the Secrets that have fed it: through Helm's record, and through Flux's definitions.
import { type Fact, ifPresent } from '../engine/fact';
import { at, type Json, listAt, stringAt, stringifyJson } from '../engine/json';
import { entriesOf } from '../engine/managed-fields';
import { annotation, controllerOf, groupKindOf, identityOf, type KubeObject, label } from '../engine/object';
import { rememberingFor } from '../engine/remembering';
import { readYaml } from '../manifest/yaml-document';
import { type Doubt, type Feed, type FeedFinder, joined, NO_FEED } from '../secrets/feed';
import { type SecretValue, valuesOfSecret, valuesOfText, valuesOfTree } from '../secrets/values';
import { softly } from '../world/admission-lists';
import { CONFIG_MAPS, SECRETS, type World } from '../world/world';
import { HELM_PREFIX, HELM_RELEASE, installedBy } from './flux/helm-release-name';
import { KUSTOMIZATION } from './flux/inventory';
import { FLUX_MANAGER, FLUX_PREFIX } from './flux/send/reconcile';
import { textsIn } from './texts';
import { readRelease, type Release, type ReleaseName } from './helm/release';
import { releaseFeed } from './helm/secrets';
import { HELM_CONTROLLER, RELEASE_NAME, RELEASE_NAMESPACE } from './helm/send/upgrade';

/** A Kustomization's feed, which holds for an object only if that was written after its Secrets last changed. */
interface Substitution {
  feed: Feed;
  /** The same, for an object that may still hold earlier values. */
  outdated: Feed;
  isOutdated: (live: KubeObject) => boolean;
}

/** A definition can be fed by its parent, and that by its own. The root usually deploys itself. */
const MOST_PARENTS = 4;

export const findFeeds: FeedFinder = (world) => {
  const feeds = new Feeds(world);
  return (live) => feeds.of(live, 0);
};

/** What a live object says of who made it. A definition is given by its namespace and name. */
interface Marks {
  kustomization?: [string, string];
  helmRelease?: [string, string];
  release?: ReleaseName;
  owner?: Json;
}

const marksOf = rememberingFor((live: KubeObject): Marks => {
  const definition = (prefix: string): [string, string] | undefined => {
    const [namespace, name] = ['namespace', 'name'].map((part) => label(live, `${prefix}/${part}`));
    return namespace && name ? [namespace, name] : undefined;
  };
  const [namespace, name] = [RELEASE_NAMESPACE, RELEASE_NAME].map((key) => annotation(live, key));
  return {
    kustomization: definition(FLUX_PREFIX),
    helmRelease: definition(HELM_PREFIX),
    release: namespace && name ? { name, namespace } : undefined,
    owner: controllerOf(live),
  };
});

/** Its reads go through `softly`: an outage must not fail a report that is ready. It only hides more. */
class Feeds {
  private readonly memory = new Map<string, Promise<unknown>>();

  constructor(private readonly world: World) {}

  /** Undefined if it has no marks. */
  of(live: KubeObject, depth: number): Promise<Feed> | undefined {
    const marks = marksOf(live);
    const { release } = marks;
    const { kustomization, helmRelease, owner }: Marks = depth <= MOST_PARENTS ? marks : {};
    const found: Promise<Feed>[] = [];
    if (kustomization) {
      const substitution = this.once([KUSTOMIZATION, kustomization, depth], () =>
        this.substitution(...kustomization, depth),
      );
      found.push(substitution.then(({ feed, outdated, isOutdated }) => (isOutdated(live) ? outdated : feed)));
    }
    if (helmRelease) {
      found.push(this.once([HELM_RELEASE, helmRelease, depth], () => this.helmRelease(...helmRelease, release, depth)));
    } else if (release) {
      found.push(this.once([release], async () => releaseFeed(await this.record(release), release, 'helm')));
    }
    if (owner && !kustomization && !helmRelease) {
      const home = identityOf(live).namespace;
      found.push(this.once([owner, home, depth], () => this.owned(owner, home, depth)));
    }
    return found.length > 1 ? Promise.all(found).then(joined) : found[0];
  }

  private async substitution(namespace: string, name: string, depth: number): Promise<Substitution> {
    const definition = await softly(this.world.get(KUSTOMIZATION, namespace, name));
    const object = ifPresent(definition);
    const references = listAt(object, 'spec', 'postBuild', 'substituteFrom');
    const { secrets, maps, isUnknown } = await this.referred(references, namespace);
    const inherited = await this.inherited([object, ...maps], FLUX_MANAGER, depth);
    const own = { ...NO_FEED, taken: secrets.flatMap(valuesOfSecret), names: [namespace, name] };
    // Flux keeps no record of where it has put a variable, and someone may have set another password there by hand.
    const known = joined([own, inherited, secrets.length > 0 ? doubted(FLUX_MANAGER, 'credentials') : NO_FEED]);
    const outdated = joined([known, doubted(FLUX_MANAGER)]);
    const ready = listAt(object, 'status', 'conditions').find(
      (each) => at(each, 'type') === 'Ready' && at(each, 'status') === 'True',
    );
    const isOutdated = (live: KubeObject): boolean => {
      const applied = entriesOf(live).filter(({ manager }) => manager === FLUX_MANAGER);
      const read = latest([stringAt(ready, 'lastTransitionTime'), ...applied.map(({ time }) => time)]);
      return secrets.some((secret) => hasChangedSince(secret, read));
    };
    const rotated = { ...outdated, doubts: outdated.doubts.map((doubt): Doubt => ({ ...doubt, isRotated: true })) };
    return { feed: isUnknown || definition.is === 'unreadable' ? outdated : known, outdated: rotated, isOutdated };
  }

  private async helmRelease(
    namespace: string,
    name: string,
    marked: ReleaseName | undefined,
    depth: number,
  ): Promise<Feed> {
    const definition = await softly(this.world.get(HELM_RELEASE, namespace, name));
    const object = ifPresent(definition);
    const installed = object ? installedBy(object) : { name, namespace, ...marked, storage: namespace };
    const references = listAt(object, 'spec', 'valuesFrom');
    const [release, { secrets, maps, isUnknown }] = await Promise.all([
      this.record(installed),
      this.referred(references, namespace),
    ]);
    // The record has the values as they were deployed. Those that nothing else gives came from a Secret.
    const open = [
      stringifyJson(at(object, 'spec', 'values') ?? {}),
      ...maps.flatMap((map) => [...textsIn(map).values()]),
    ].join('\n');
    const isOpen = ({ text }: SecretValue): boolean =>
      open.includes(text) || open.includes(JSON.stringify(text).slice(1, -1));
    const hasSecrets = isUnknown || secrets.length > 0;
    const recorded = hasSecrets ? valuesOfTree(release?.values).filter((value) => !isOpen(value)) : [];
    const current = secrets.flatMap((secret) => valuesGivenBy(secret, references));
    const isBlind = definition.is === 'unreadable' || (isUnknown && !release?.installed);
    return joined([
      { ...NO_FEED, taken: [...current, ...recorded], names: [namespace, name] },
      releaseFeed(release, installed, HELM_CONTROLLER),
      isBlind ? doubted(HELM_CONTROLLER) : NO_FEED,
      await this.inherited([object, ...maps], HELM_CONTROLLER, depth),
    ]);
  }

  /** A controller copies values from its owner, and an old ReplicaSet keeps those that the owner no longer has. */
  private async owned(reference: Json, namespace: string | undefined, depth: number): Promise<Feed> {
    const [apiVersion = '', kind = '', name = ''] = ['apiVersion', 'kind', 'name'].map((key) =>
      stringAt(reference, key),
    );
    const fact = await softly(this.world.get(groupKindOf({ apiVersion, kind }), namespace, name));
    const owner = ifPresent(fact);
    const feed = (await (owner && this.of(owner, depth + 1))) ?? NO_FEED;
    if (fact.is !== 'unreadable' && feed.taken.length + feed.beside.length + feed.doubts.length === 0) return NO_FEED;
    const doubts = [...feed.doubts, { hides: 'unusual' as const }].map((doubt): Doubt => ({
      ...doubt,
      manager: '',
      isGenerated: true,
    }));
    return { ...feed, recorded: [], doubts, carriers: owner && [owner] };
  }

  /** What was substituted into a definition or its ConfigMaps goes on into what it deploys. */
  private async inherited(objects: (KubeObject | undefined)[], manager: string, depth: number): Promise<Feed> {
    const feeds = objects.flatMap((object) => (object && this.of(object, depth + 1)) ?? []);
    const { taken, doubts } = joined(await Promise.all(feeds));
    const carriers = doubts.length > 0 ? objects.filter((object) => object !== undefined) : [];
    return { ...NO_FEED, taken, carriers, doubts: doubts.map((doubt): Doubt => ({ ...doubt, manager })) };
  }

  /** The objects of `substituteFrom` or `valuesFrom`. `isUnknown` if a Secret that was or is needed cannot be read. */
  private async referred(
    references: readonly Json[],
    namespace: string,
  ): Promise<{ secrets: KubeObject[]; maps: KubeObject[]; isUnknown: boolean }> {
    const read = (reference: Json): Promise<Fact<KubeObject>> => {
      const resource = at(reference, 'kind') === 'Secret' ? SECRETS : CONFIG_MAPS;
      return softly(this.world.get(resource, namespace, stringAt(reference, 'name') ?? ''));
    };
    const facts = await Promise.all(references.map(read));
    const isMissed = (reference: Json, i: number): boolean =>
      at(reference, 'kind') === 'Secret' &&
      (facts[i]?.is === 'unreadable' || (facts[i]?.is === 'absent' && at(reference, 'optional') !== true));
    const objects = facts.map((fact) => ifPresent(fact)).filter((object) => object !== undefined);
    return {
      secrets: objects.filter(({ kind }) => kind === 'Secret'),
      maps: objects.filter(({ kind }) => kind !== 'Secret'),
      isUnknown: references.some(isMissed),
    };
  }

  private async record({ name, namespace, storage }: ReleaseName): Promise<Release | undefined> {
    return ifPresent(await softly(readRelease(this.world, name, storage ?? namespace)));
  }

  private once<T>(parts: unknown[], work: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(parts);
    if (!this.memory.has(key)) this.memory.set(key, work());
    return this.memory.get(key) as Promise<T>;
  }
}

function doubted(manager: string, hides: Doubt['hides'] = 'all'): Feed {
  return { ...NO_FEED, doubts: [{ hides, manager }] };
}

/** What a Secret gives a HelmRelease: a value for a `targetPath`, or else a file of values. */
function valuesGivenBy(secret: KubeObject, references: readonly Json[]): SecretValue[] {
  const own = references.filter(
    (each) => at(each, 'kind') === 'Secret' && at(each, 'name') === identityOf(secret).name,
  );
  return own.flatMap((reference) => {
    const text = textsIn(secret).get(stringAt(reference, 'valuesKey') || 'values.yaml') ?? '';
    const path = stringAt(reference, 'targetPath');
    return path ? valuesOfText(text, path) : valuesOfTree(readYaml(text, 'values').documents[0]?.value);
  });
}

/** Times are in whole seconds. A Secret is often made in the second of a deploy, but seldom changed in it. */
function hasChangedSince(secret: KubeObject, time: string): boolean {
  const changed = latest(entriesOf(secret).map((entry) => entry.time));
  return changed > time || (changed === time && changed !== stringAt(secret, 'metadata', 'creationTimestamp'));
}

function latest(times: (string | undefined)[]): string {
  return times.reduce<string>((last, time = '') => (time > last ? time : last), '');
}
