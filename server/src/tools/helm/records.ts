import { Unavailable } from '../../cluster/cluster';
import { ifPresent } from '../../engine/fact';
import { parseJson, stringifyJson, withValue } from '../../engine/json';
import type { Resource } from '../../engine/kind';
import { addTo } from '../../engine/maps';
import { groupKindOf, type Identity, identityKey, identityOf, type KubeObject, label } from '../../engine/object';
import type { Finding } from '../../findings/finding';
import { notChecked } from '../../findings/not-checked';
import { CONFIG_MAPS, findingFor, SECRETS, type World } from '../../world/world';
import { type Release, releaseFrom } from './release';

/** A release whose record has been read. */
export interface StoredRelease extends Pick<Release, 'baseIsServerSide' | 'newestIsServerSide' | 'blocked'> {
  name: string;
  namespace: string;
  /** The namespace of its records, and their kind. */
  storage: string;
  driver: Resource;
}

/** One object as a release's record has it. */
export interface RecordedObject {
  release: StoredRelease;
  identity: Identity;
  /** JSON takes far less room than the object. It may hold a Secret's values. */
  text: string;
}

/** The old revisions are most of the records, and no upgrade starts from one while there is a newer. */
const CURRENT_RECORDS = 'owner=helm,status!=superseded';

/** Finds the releases that have an object, for an audit. It keeps their manifests, and neither their charts nor their values. */
export class ReleaseRecords {
  /** The releases whose record cannot be decoded. */
  private readonly broken: { name: string; storage: string; error: Unavailable }[] = [];
  private failure: Unavailable | undefined;
  private readonly objects = new Map<string, RecordedObject[]>();
  private readonly loads = new Map<string | undefined, Promise<Unavailable | undefined>>();

  constructor(
    private readonly world: World,
    /** The audited namespace. Undefined for all. */
    private readonly namespace: string | undefined,
    private readonly isWhole: boolean,
  ) {}

  async load(): Promise<void> {
    this.failure = await this.loadFrom(this.namespace);
  }

  selectorFor(resource: Resource): string | undefined {
    return [SECRETS, CONFIG_MAPS].map(groupKindOf).includes(groupKindOf(resource)) ? 'owner!=helm' : undefined;
  }

  /** Reads the records in one namespace, or in all. Gives the reason if that fails. */
  loadFrom(namespace: string | undefined): Promise<Unavailable | undefined> {
    const load = this.loads.get(undefined) ?? this.loads.get(namespace) ?? this.read(namespace);
    this.loads.set(namespace, load);
    return load;
  }

  /** What the records read so far have of an object. Each is given out once, and then forgotten. */
  take(identity: Identity): RecordedObject[] {
    const key = identityKey(identity);
    const found = this.objects.get(key) ?? [];
    this.objects.delete(key);
    return found;
  }

  has(identity: Identity): boolean {
    return this.objects.has(identityKey(identity));
  }

  /** The objects that have not been taken, of the releases in the audited namespace. */
  unlisted(): Identity[] {
    const isAudited = ({ release }: RecordedObject): boolean =>
      [undefined, release.namespace, release.storage].includes(this.namespace);
    return [...this.objects.values()].flatMap((all) => all.find(isAudited)?.identity ?? []);
  }

  gaps(): { identity: Identity; finding: Finding }[] {
    const records = (namespace: string | undefined, pattern: string): Identity => {
      return { apiVersion: 'v1', kind: 'Secret', namespace, name: `sh.helm.release.v1.${pattern}` };
    };
    const gaps = this.broken.map(({ name, storage, error }) => ({
      identity: records(storage, `${name}.*`),
      finding: findingFor(error),
    }));
    if (!this.failure || !this.isWhole) return gaps;
    const why = `Helm's release records cannot be read, so releases are audited for ownership only. ${this.failure.message}`;
    return [{ identity: records(this.namespace, '*'), finding: notChecked(this.failure.reason, why) }, ...gaps];
  }

  private async read(namespace: string | undefined): Promise<Unavailable | undefined> {
    // HELM_DRIVER can put the records in ConfigMaps. Most have Secrets, so only a failure to list those is one.
    const reads = [SECRETS, CONFIG_MAPS].map((driver) =>
      this.readFrom(driver, namespace).catch((error: unknown) => {
        if (error instanceof Unavailable) return error;
        throw error;
      }),
    );
    return (await Promise.all(reads))[0] ?? undefined;
  }

  private async readFrom(driver: Resource, namespace: string | undefined): Promise<void> {
    const open = new Map<string, KubeObject[]>();
    for await (const page of this.world.reader.pages(driver, { namespace, selector: CURRENT_RECORDS })) {
      let last = '';
      for (const holder of page) {
        last = `${identityOf(holder).namespace}/${label(holder, 'name')}`;
        addTo(open, last, holder);
      }
      // A list comes in the order of names, so only its last release can go on in the next page.
      for (const [key, history] of open) if (key !== last && open.delete(key)) await this.add(history, driver);
    }
    for (const history of open.values()) await this.add(history, driver);
  }

  private async add(holders: KubeObject[], driver: Resource): Promise<void> {
    const [any = {}] = holders;
    const [name, storage = ''] = [label(any, 'name'), identityOf(any).namespace];
    if (name === undefined) return;
    try {
      const {
        objects,
        baseIsServerSide,
        newestIsServerSide,
        blocked,
        namespace = storage,
      } = releaseFrom(holders, name);
      const release = { name, namespace, storage, driver, baseIsServerSide, newestIsServerSide, blocked };
      for (const object of objects) await this.keep(object, release);
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      this.broken.push({ name, storage, error });
    }
  }

  private async keep(object: KubeObject, release: StoredRelease): Promise<void> {
    const written = identityOf(object);
    const resource = ifPresent(await this.world.resource(groupKindOf(written)).catch(() => undefined));
    const namespace = resource?.namespaced === false ? undefined : (written.namespace ?? release.namespace);
    const text = stringifyJson(withValue(object, ['metadata', 'namespace'], namespace));
    // A name that a parser cut out of the record would keep all of the record in memory.
    const identity = structuredClone({ ...written, namespace });
    const others = (this.objects.get(identityKey(identity)) ?? []).filter((other) => other.release !== release);
    this.objects.set(identityKey(identity), [...others, { release, identity, text }]);
  }
}

/** The release as an upgrade of this one object needs it. */
export function releaseAround({ release, text }: RecordedObject): Release & { objects: [KubeObject] } {
  return { ...release, installed: true, objects: [parseJson(text) as KubeObject], chart: () => undefined };
}

/** The words after `kubectl` that make Helm forget a release, and leave its objects. */
export function forgettingWords({ driver, storage, name }: StoredRelease): string[] {
  return ['delete', driver.plural, `--namespace=${storage}`, `--selector=owner=helm,name=${name}`];
}
