import { NotServed } from '../cluster/at-version';
import { type Cluster, type ListQuery, type Reader, Unavailable } from '../cluster/cluster';
import { kindDefinedBy } from '../engine/defined-kind';
import { ABSENT, type Fact, ifPresent, known, type Unreadable } from '../engine/fact';
import type { Kind, Resource } from '../engine/kind';
import { grouped, once } from '../engine/maps';
import { groupKindOf, groupOf, type Identity, identityKey, identityOf, type KubeObject, label } from '../engine/object';
import { rememberingFor } from '../engine/remembering';
import { parseSelector, selects } from '../engine/selector';
import { fieldPath } from '../engine/path';
import { refused } from '../findings/apply-rejected';
import type { Finding } from '../findings/finding';
import { notChecked, Undecided } from '../findings/not-checked';
import { InputError } from '../manifest/input-error';
import type { Manifest } from '../manifest/manifest';
import type { Address, LiveObject } from '../plan/step';
import { type RequestResult, resultOfChange, type Change, Changes, topics } from './changes';

type Type = Pick<Identity, 'apiVersion' | 'kind'>;

export const CONFIG_MAPS = resourceOf('v1', 'ConfigMap', 'configmaps', true);
export const NAMESPACES = resourceOf('v1', 'Namespace', 'namespaces', false);
export const DEFINITIONS = resourceOf(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
  false,
);
export const SECRETS = resourceOf('v1', 'Secret', 'secrets', true);

/** A resource that every cluster has, which saves asking discovery. */
export function resourceOf(apiVersion: string, kind: string, plural: string, namespaced: boolean): Resource {
  return { apiVersion, kind, plural, namespaced, subresources: [], servedAt: [apiVersion] };
}

/** An object as the world has it. */
export interface FoundObject {
  /** With its namespace filled in. */
  object: KubeObject;
  /** Where it is written. Absent if only the cluster has it. */
  manifest?: Manifest;
}

/** Which rehearsed changes a world shows. */
export interface Moment {
  /** Those of deploys that have had their turn. */
  others: Changes;
  /** The deploy that is under way. Its changes count up to the position, and those of an earlier try do not. */
  own?: { deploy: string; changesOn: (topic: string) => readonly Change[]; position: number };
  /** For a deploy that does not get to run. It would run only after the stopped writes, so it sees them as made. */
  isBlocked?: boolean;
  /** Hears each topic that is asked about. `wantsSource` if it also matters where an unchanged object is written. */
  onRead?: (topic: string, wantsSource: boolean) => void;
  /** Answers of `once`, which the moments of one deploy share. */
  memory: Map<string, Promise<unknown>>;
}

/** Stands in where a snapshot lacks an object that is to be written, or its kind. */
export interface Fallback {
  kind(apiVersion: string, kind: string): Promise<Kind | undefined>;
  get: Reader['get'];
}

type LastChange = { change: Change; after: Exclude<RequestResult, { is: 'stopped' }> };

const definedKinds = new WeakMap<KubeObject, Map<string, Kind | undefined>>();

/**
 * A cluster at one moment: as it is now, with the results of rehearsed requests on top. Each answer is present, absent
 * or unreadable, and the caller must deal with all three. An outage is none of them: it rejects with `Unavailable`.
 */
export class World {
  constructor(
    readonly cluster: Cluster,
    /** The cluster as it is now, whatever the moment. Its reads reject with `Unavailable`. */
    readonly reader: Reader,
    private readonly fallback?: Fallback,
    private readonly moment: Moment = { others: Changes.NONE, memory: new Map() },
  ) {}

  at(moment: Moment): World {
    return new World(this.cluster, this.reader, this.fallback, moment);
  }

  /** The same cluster, in which these objects stand in the place of the live ones of their names. */
  holding(objects: readonly KubeObject[]): World {
    if (objects.length === 0) return this;
    const { reader } = this;
    const keyOf = (object: KubeObject): string => identityKey(identityOf(object));
    const byKey = new Map(objects.map((object) => [keyOf(object), object]));
    const replaced = (live: KubeObject): KubeObject => byKey.get(keyOf(live)) ?? live;
    const get: Reader['get'] = (...address) => reader.get(...address).then((live) => live && replaced(live));
    const allReplaced = rememberingFor((all: readonly KubeObject[]) => all.map(replaced));
    const list: Reader['list'] = (...query) => reader.list(...query).then(allReplaced);
    return new World(this.cluster, Object.assign(Object.create(reader) as Reader, { get, list }), this.fallback);
  }

  /** Another cluster at this moment. */
  beside(other: World): World {
    return other.at(this.moment);
  }

  /** The same cluster before anything is deployed. */
  get live(): World {
    return new World(this.cluster, this.reader, this.fallback);
  }

  /** As the cluster serves it now, by any name that kubectl accepts, such as `Kustomization.kustomize.toolkit.fluxcd.io`. */
  resource(name: string): Promise<Fact<Resource>> {
    return factOf(this.reader.resource(name));
  }

  kind(type: Type): Promise<Fact<Kind>> {
    return factOf(this.requireKind(type));
  }

  async requireKind(type: Type): Promise<Kind> {
    const { apiVersion, kind } = type;
    const fromFallback = async (error: unknown): Promise<Kind> =>
      (await this.fallbackAfter(error).kind(apiVersion, kind)) ?? Promise.reject(error as Error);
    return (await this.definedKind(type)) ?? this.reader.kind(apiVersion, kind).catch(fromFallback);
  }

  /** The object that a write meets. It is the cluster's, whatever the moment. Rejects with `Unavailable`. */
  target(resource: Resource, namespace: string | undefined, name: string): Promise<KubeObject | undefined> {
    const read = this.reader.get(resource, namespace, name);
    return this.fallback
      ? read.catch((error: unknown) => this.fallbackAfter(error).get(resource, namespace, name))
      : read;
  }

  /** The kind as a rehearsed request has left its CRD. Undefined if none has changed that. */
  async definedKind(type: Type): Promise<Kind | undefined> {
    // The group of a CRD always has a dot.
    if (!groupOf(type.apiVersion).includes('.')) return undefined;
    const changes = this.changesOn(topics.definition(groupKindOf(type)));
    const last = changes.length > 0 ? await this.lastOf(changes, false) : undefined;
    if (!last) return undefined;
    const kind = last.after.is === 'stored' ? await this.kindFrom(last.after.object, type.apiVersion) : undefined;
    if (kind) return kind;
    const fate = last.after.is === 'deleted' ? 'is deleted' : `does not serve ${type.apiVersion} with a schema`;
    throw new Unavailable('unknown-kind', `The CRD ${last.change.identity.name} ${fate}. Check the apiVersion.`);
  }

  /** Absent too if the cluster does not have the kind. */
  async get(type: Resource | string, namespace: string | undefined, name: string): Promise<Fact<KubeObject>> {
    const found = await this.look(type, namespace, name, false);
    return found.is === 'present' ? known(found.value.object) : found;
  }

  /** The same with the place where it is written. It also finds the objects that are only given, as with `--gitops`. */
  find(groupKind: string, namespace: string | undefined, name: string): Promise<Fact<FoundObject>> {
    return this.look(groupKind, namespace, name, true);
  }

  /** Absent only if the cluster does not have the kind. It is the cluster's own array if nothing in it has changed. */
  async list(type: Resource | string, query: ListQuery = {}): Promise<Fact<readonly KubeObject[]>> {
    const resource = typeof type === 'string' ? await this.resource(type) : known(type);
    const [live, settled] = await Promise.all([
      resource.is === 'present' ? factOf(this.reader.list(resource.value, query)) : resource,
      this.settledIn(nameOf(type, resource), ifPresent(resource)?.namespaced === false ? undefined : query.namespace),
    ]);
    if (settled.length === 0 || live.is === 'unreadable') return live;
    const stored = settled.flatMap(({ after }) =>
      after.is === 'stored' && fits(query, after.object) ? [after.object] : [],
    );
    return known([...untouchedBy(settled, ifPresent(live) ?? []), ...stored]);
  }

  /** Every object of a kind, as `find` gives them. If the cluster's cannot be read, the written ones are better than none. */
  async all(groupKind: string): Promise<Fact<FoundObject[]>> {
    const [live, settled] = await Promise.all([this.live.list(groupKind), this.settledIn(groupKind, undefined, true)]);
    const written = settled.flatMap(({ change: { manifest }, after }) =>
      after.is === 'stored' ? [{ object: after.object, manifest }] : [],
    );
    if (live.is !== 'present') return written.length > 0 ? known(written) : live;
    return known([...written, ...untouchedBy(settled, live.value).map((object) => ({ object }))]);
  }

  /** The objects of a kind that rehearsed requests have created or changed so far. */
  async changed(groupKind: string, namespace?: string): Promise<KubeObject[]> {
    const settled = await this.settledIn(groupKind, namespace);
    return settled.flatMap(({ after }) => (after.is === 'stored' ? [after.object] : []));
  }

  /** Whether a rehearsed request has deleted the object. The cluster is not asked. */
  async hasDeleted(groupKind: string, namespace: string | undefined, name: string): Promise<boolean> {
    const changes = inNamespace(this.changesOn(topics.named(groupKind, name)), namespace);
    return changes.some(({ isDeletion }) => isDeletion) && (await this.lastOf(changes, false))?.after.is === 'deleted';
  }

  /** Every request on a topic that is planned: also those that come later, and those that are stopped. */
  planned(topic: string): readonly Change[] {
    return this.changesOn(topic, { position: Infinity, wantsSource: true });
  }

  /** Does a piece of work once for all the moments of a deploy at which the objects of these kinds are the same. */
  once<T>(key: string, groupKinds: readonly string[], work: () => Promise<T>): Promise<T> {
    const { own, memory } = this.moment;
    const counts = own ? groupKinds.map((each) => countBefore(own.changesOn(topics.list(each)), own.position)) : [];
    return once(memory, `${this.cluster.context} ${counts.join()} ${key}`, work) as Promise<T>;
  }

  addressOf(identity: Identity): Address {
    const { context, aim, recordedAt } = this.cluster;
    return { identity, context, aim, recordedAt };
  }

  /** A live object, ready to be deleted or orphaned in a plan. */
  async liveObjectOf(live: KubeObject): Promise<LiveObject> {
    const identity = identityOf(live);
    return { ...this.addressOf(identity), kind: await this.reader.kind(identity.apiVersion, identity.kind), live };
  }

  private async look(
    type: Resource | string,
    within: string | undefined,
    name: string,
    wantsSource: boolean,
  ): Promise<Fact<FoundObject>> {
    const resource = typeof type === 'string' ? await this.resource(type) : known(type);
    const namespace = ifPresent(resource)?.namespaced === false ? undefined : within;
    const changes = inNamespace(this.changesOn(topics.named(nameOf(type, resource), name), { wantsSource }), namespace);
    const last = changes.length > 0 ? await this.lastOf(changes, wantsSource) : undefined;
    if (last) {
      return last.after.is === 'stored' ? known({ object: last.after.object, manifest: last.change.manifest }) : ABSENT;
    }
    const live = resource.is === 'present' ? await factOf(this.reader.get(resource.value, namespace, name)) : resource;
    // What the run itself writes, sooner or later, does not come from elsewhere.
    const groupKind = nameOf(type, resource);
    if (
      live.is === 'absent' &&
      this.cluster.mayHoldMore?.has(groupKind) &&
      this.planned(topics.named(groupKind, name)).length === 0
    ) {
      return {
        is: 'unreadable',
        reason: 'offline',
        message: `Only a cluster can tell whether it has the ${groupKind.split('.')[0]} ${name}. Check against one.`,
      };
    }
    return live.is === 'present' ? known({ object: live.value }) : live;
  }

  /** Throws the error again, unless it is one that the fallback is for. */
  private fallbackAfter(error: unknown): Fallback {
    if (this.fallback && error instanceof Unavailable && error.reason === 'not-recorded') return this.fallback;
    throw error;
  }

  /** The change that counts for each object of a kind. */
  private async settledIn(
    groupKind: string,
    namespace: string | undefined,
    wantsSource = false,
  ): Promise<LastChange[]> {
    const all = inNamespace(this.changesOn(topics.list(groupKind), { wantsSource }), namespace);
    const byObject = grouped(all, ({ identity }) => identityKey(identity));
    const settled = await Promise.all([...byObject.values()].map((changes) => this.lastOf(changes, wantsSource)));
    return settled.filter((each) => each !== undefined);
  }

  /** Of the changes to one object, the last that takes effect. One that changes nothing counts only for its source. */
  private async lastOf(changes: readonly Change[], wantsSource: boolean): Promise<LastChange | undefined> {
    for (const change of changes.toReversed()) {
      const after = await resultOfChange(change);
      if (after.is === 'deleted' || (after.is === 'stored' && (after.isChanged || wantsSource))) {
        return { change, after };
      }
      if (after.is === 'stopped' && this.moment.isBlocked && !change.isDeletion) {
        return { change, after: { is: 'stored', object: change.object, isChanged: true } };
      }
    }
    return undefined;
  }

  private changesOn(topic: string, { position = this.moment.own?.position ?? 0, wantsSource = false } = {}): Change[] {
    const { others, own, onRead } = this.moment;
    onRead?.(topic, wantsSource);
    // Where one deploy deletes what another writes, the object is there in the end: the writer puts it back.
    const theirs = others
      .on(topic)
      .filter(({ deploy }) => deploy !== own?.deploy)
      .sort((a, b) => Number(b.isDeletion) - Number(a.isDeletion));
    const ours = own?.changesOn(topic) ?? [];
    const all = [...theirs, ...ours.slice(0, countBefore(ours, position))];
    return all.filter(({ context }) => context === this.cluster.context);
  }

  private async kindFrom(definition: KubeObject, apiVersion: string): Promise<Kind | undefined> {
    const builtIn = await this.reader.kind(DEFINITIONS.apiVersion, DEFINITIONS.kind);
    const kinds = once(definedKinds, definition, () => new Map<string, Kind | undefined>());
    return once(kinds, apiVersion, () => kindDefinedBy(definition, apiVersion, builtIn));
  }
}

function nameOf(type: Resource | string, resource: Fact<Resource>): string {
  if (resource.is === 'present') return groupKindOf(resource.value);
  return typeof type === 'string' ? type : groupKindOf(type);
}

function inNamespace(changes: Change[], namespace: string | undefined): Change[] {
  return namespace === undefined ? changes : changes.filter(({ identity }) => identity.namespace === namespace);
}

/** How many of a deploy's changes come before a position. */
function countBefore(changes: readonly Change[], position: number): number {
  let [low, high] = [0, changes.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((changes[middle] as Change).position < position) low = middle + 1;
    else high = middle;
  }
  return low;
}

function untouchedBy(settled: readonly LastChange[], live: readonly KubeObject[]): KubeObject[] {
  const keyOf = (object: KubeObject): string => identityKey(identityOf(object));
  const touched = new Set(
    settled.map(({ change, after }) => keyOf(after.is === 'stored' ? after.object : change.object)),
  );
  return live.filter((object) => !touched.has(keyOf(object)));
}

function fits({ labels = {}, selector = '' }: ListQuery, object: KubeObject): boolean {
  const hasLabels = Object.entries(labels).every(([key, value]) => label(object, key) === value);
  return hasLabels && selects(parseSelector(selector), object);
}

async function factOf<T>(read: Promise<T | undefined>): Promise<Fact<T>> {
  try {
    return known(await read);
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    const { reason, message } = error;
    if (reason === 'unknown-kind' || reason === 'bad-name') return ABSENT;
    if (reason === 'forbidden' || reason === 'not-recorded') return { is: 'unreadable', reason, message };
    throw error;
  }
}

/** The `not-checked` for a fact that cannot be read. `consequence` is a whole sentence on what is then not known. */
export function unread({ reason, message }: Unreadable, consequence: string): Finding {
  return notChecked(reason, `${consequence} ${message}`);
}

/** The value of a fact that the check cannot do without. Undefined if it is absent. */
export function required<T>(fact: Fact<T>, consequence: string): T | undefined {
  if (fact.is === 'unreadable') throw new Undecided(fact.reason, `${consequence} ${fact.message}`);
  return fact.is === 'present' ? fact.value : undefined;
}

/** Why a check ended early. An error of our own is a result too: it must not look like "all clear". */
export function findingFor(error: unknown): Finding {
  if (error instanceof Undecided) return error.finding;
  if (error instanceof NotServed) return { ...refused('The apply', error.message), path: fieldPath('apiVersion') };
  if (error instanceof Unavailable) return notChecked(error.reason, error.message);
  if (error instanceof InputError) return notChecked('bad-input', error.message);
  const frame = error instanceof Error ? /^\s+(at .*)/m.exec(error.stack ?? '')?.[1] : undefined;
  const where = error instanceof Error ? [error.name, frame].filter(Boolean).join(' ') : 'an error';
  const why = `Apply Lens failed on this object (${where}). Please report it, with the manifest.`;
  return notChecked('internal-error', why);
}
