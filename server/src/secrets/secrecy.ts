import type { Reader } from '../cluster/cluster';
import { isObject, type Pointer } from '../engine/json';
import { addTo } from '../engine/maps';
import { groupKindOf, type Identity, identityOf, type KubeObject } from '../engine/object';
import { rememberingFor } from '../engine/remembering';
import { schemaOf } from '../engine/schema';
import { isSecret, SHORTEST_TELLTALE } from '../engine/secret';
import type { Manifest } from '../manifest/manifest';
import { keyOf } from '../plan/step';
import { fieldsOf, samePointer } from '../render/fields';
import type { Connect } from '../units/scene';
import type { Plan, Planned } from '../units/unit';
import type { World } from '../world/world';
import { type Feed, type FeedFinder, joined, NO_FEED } from './feed';
import { withHanded } from './handed';
import { Neighbours } from './neighbours';
import { ObjectSecrets } from './object-secrets';
import { SecretTexts, SHORTEST_FOUND } from './texts';
import { isUnmistakable, type SecretValue, valuesOfSecret, valuesOfText } from './values';

/**
 * What is secret in one run of a command, or in one check of an open file. It learns from the Secrets that the run
 * reads, from the units on both sides of a review, and from what has fed each live object.
 */
export class Secrecy {
  /** What is hidden wherever it stands. */
  private readonly known = new SecretTexts();
  private readonly noticed = new WeakSet<KubeObject>();
  private readonly learned = new WeakSet<readonly SecretValue[]>();
  /** By kind and name, since a manifest may leave its namespace to its unit. */
  private readonly manifests = new Map<string, Manifest[]>();
  /** What each unit's own manifests and live Secrets show, by its key. */
  private readonly units = new Map<string, Feed>();
  /** The values of the Secrets that each definition deploys, by its kind and name. */
  private readonly handed = new Map<string, string[]>();
  /** For each Application that a set generates, that set. */
  private readonly generators = new Map<string, string>();
  private readonly planned = new Map<string, Planned>();
  private readonly feeds = new WeakMap<KubeObject, Feed>();
  private readonly records = new WeakMap<readonly KubeObject[], Map<string, KubeObject>>();
  private readonly finders = new Map<Reader, ReturnType<FeedFinder>>();
  private readonly neighbours = new Map<Feed, Map<Feed, Neighbours>>();

  constructor(private readonly findFeeds: FeedFinder) {}

  /** Any text, without the values that are hidden wherever they stand. */
  hide(text: string): string {
    return this.known.hide(text);
  }

  /** The same reader, which tells this of each Secret that passes through it. */
  watching(reader: Reader): Reader {
    const see = <T extends KubeObject | undefined | readonly KubeObject[]>(answer: T): T => {
      for (const object of [answer].flat()) if (isObject(object) && isSecret(object)) this.notice(object);
      return answer;
    };
    return {
      version: () => reader.version(),
      apiVersions: () => reader.apiVersions(),
      resource: (name) => reader.resource(name),
      kind: (apiVersion, kind) => reader.kind(apiVersion, kind),
      dryRun: (request) => reader.dryRun(request),
      get: (resource, namespace, name) => reader.get(resource, namespace, name).then(see),
      list: (resource, query) => reader.list(resource, query).then(see),
      async *pages(resource, query) {
        for await (const page of reader.pages(resource, query)) yield see(page);
      },
    };
  }

  /** Learns from some plans, and reads what has fed the live objects of `items`. Call it before `about`. */
  async study(plans: ReadonlySet<Plan>, items: readonly Planned[], connect: Connect): Promise<void> {
    for (const { unit, contents } of plans) {
      const set = unit.deployedBy && nameOfObject(unit.deployedBy.object);
      if (set) for (const { object } of contents.defines) this.generators.set(nameOfObject(object), set);
    }
    for (const plan of plans) this.learnFrom(plan);
    const worlds = new Map<string | undefined, World>();
    const reads: Promise<void>[] = [];
    // A snapshot was masked when it was recorded.
    const read = items.filter(({ step }) => step.stored?.live && step.recordedAt === undefined);
    for (const { step, options } of read) {
      if (!worlds.has(step.context)) worlds.set(step.context, await worldOf(step.context, options, connect));
    }
    for (const { step } of read) {
      const feed = this.readFeed(step.stored?.live as KubeObject, worlds.get(step.context) as World);
      if (feed) reads.push(feed);
    }
    await Promise.all(reads);
    for (const item of items) {
      const { step, plan } = item;
      if (!step.stored?.live) continue;
      this.planned.set(keyOf(step), item);
      if (this.mayHideNames(step.stored.live, plan.unit.key)) this.learnNames(this.about(item));
    }
  }

  about({ step, manifest, plan }: Planned): ObjectSecrets {
    const { live, kind } = step.stored ?? {};
    const { assessment } = step;
    const versions = [assessment?.situation.manifest, assessment?.prediction.base, assessment?.prediction.sent];
    const subject = {
      live,
      manifest: manifest && this.marked(manifest),
      others: this.manifestsOf(step.identity, manifest).map((other) => this.marked(other)),
      versions: [...versions, assessment?.result, this.recordOf(live)].filter((version) => version !== undefined),
      schema: kind?.root ? schemaOf(kind) : undefined,
      feed: this.feedOf(live),
      neighbours: this.neighboursOf(live, plan.unit.key),
    };
    return new ObjectSecrets(subject, this.known);
  }

  /** Reads what has fed objects that are in no plan, such as those of a snapshot. Call it before `aboutLive`. */
  async studyLive(objects: readonly KubeObject[], world: World): Promise<void> {
    if (world.cluster.recordedAt !== undefined) return;
    await Promise.all(objects.flatMap((live) => this.readFeed(live, world) ?? []));
    for (const live of objects) {
      if (this.mayHideNames(live)) this.learnNames(this.aboutLive(live, world.cluster.context));
    }
  }

  aboutLive(live: KubeObject, context: string): ObjectSecrets {
    const planned = this.planned.get(keyOf({ identity: identityOf(live), context }));
    if (planned) return this.about(planned);
    const others = this.manifestsOf(identityOf(live)).map((manifest) => this.marked(manifest));
    const subject = {
      live,
      others,
      versions: [this.recordOf(live)].filter((version) => version !== undefined),
      feed: this.feedOf(live),
      neighbours: this.neighboursOf(live),
    };
    return new ObjectSecrets(subject, this.known);
  }

  /** An audit reads every Secret of a cluster, and most feed nothing that it reports. */
  private notice(secret: KubeObject): void {
    if (this.noticed.has(secret)) return;
    this.noticed.add(secret);
    for (const { text } of valuesOfSecret(secret).filter(isUnmistakable)) this.known.addAsItIs(text);
  }

  private know(values: readonly SecretValue[]): void {
    if (this.learned.has(values)) return;
    this.learned.add(values);
    for (const value of values) {
      const { text } = value;
      if (isUnmistakable(value)) this.known.add(text, 'anywhere');
      // Kustomize's `replacements` copies a value as the Secret has it. No base64 is commonplace.
      else if (text.length >= SHORTEST_FOUND) this.known.add(Buffer.from(text).toString('base64'), 'word');
    }
  }

  private learnFrom({ unit, contents, items }: Plan): void {
    const objects = [...contents.manifests.map(({ object }) => object), ...items.map(({ step }) => step.stored?.live)];
    const beside = objects
      .filter((object) => object !== undefined)
      .filter(isSecret)
      .flatMap(valuesOfSecret);
    const marked = [...contents.manifests, ...(unit.deployedBy?.manifest ? [unit.deployedBy.manifest] : [])];
    const taken = [
      ...new Set(marked.filter(({ secrets }) => secrets).flatMap(({ secrets }) => secrets?.values ?? [])),
    ].flatMap((text) => valuesOfText(text));
    for (const manifest of contents.manifests) {
      const key = nameOfObject(manifest.object);
      addTo(this.manifests, key, manifest);
      if (manifest.secrets) this.learnMarkedNames(manifest);
    }
    if (beside.length + taken.length === 0) return;
    this.know([...beside, ...taken]);
    const definition = unit.deployedBy && nameOfObject(unit.deployedBy.object);
    const holder = definition && (this.generators.get(definition) ?? definition);
    if (holder) this.handed.set(holder, [...(this.handed.get(holder) ?? []), ...beside.map(({ text }) => text)]);
    const names = contents.chart ? [contents.chart.name, contents.chart.namespace] : [];
    this.units.set(unit.key, joined([this.units.get(unit.key) ?? NO_FEED, { taken, beside, names, doubts: [] }]));
  }

  private marked(manifest: Manifest): Manifest {
    const handed = this.handed.size > 0 && this.handed.get(nameOfObject(manifest.object));
    return handed ? withHanded(manifest, handed) : manifest;
  }

  /** A name or a key stands in sentences about other objects too, so what rendering put into one is hidden everywhere. */
  private learnMarkedNames({ object, secrets }: Manifest): void {
    const { fields = [], values = [] } = secrets ?? {};
    const isMarked = (pointer: Pointer): boolean => fields.some((field) => samePointer(field, pointer));
    const inside = (text: string): string[] =>
      values.filter((value) => value.length >= SHORTEST_TELLTALE && text.includes(value));
    for (const key of ['name', 'namespace'] as const) {
      const name = identityOf(object)[key];
      if (name === undefined || !isMarked(['metadata', key])) continue;
      for (const text of inside(name).length > 0 ? inside(name) : [name]) this.known.add(text, 'word');
    }
    for (const pointer of fields.length > 0 ? fieldsOf(object) : []) {
      const parts = inside(String(pointer.at(-1)));
      if (parts.length > 0 && isMarked(pointer.slice(0, -1))) for (const text of parts) this.known.add(text, 'word');
    }
  }

  private mayHideNames(live: KubeObject, unitKey?: string): boolean {
    return this.feedOf(live).doubts.length > 0 || !this.neighboursOf(live, unitKey).inNames.isEmpty;
  }

  /** The same for the names and keys that only the live object still has. */
  private learnNames({ hiddenNames }: ObjectSecrets): void {
    for (const name of hiddenNames) this.known.add(name, 'word');
  }

  /** Undefined if nothing has fed it. That is so for most objects, and a keystroke goes through all of a file's. */
  private readFeed(live: KubeObject, world: World): Promise<void> | undefined {
    const find = this.finders.get(world.reader) ?? this.findFeeds(world);
    this.finders.set(world.reader, find);
    return find(live)?.then((feed) => this.learnFeed(live, feed, world));
  }

  private async learnFeed(live: KubeObject, feed: Feed, world: World): Promise<void> {
    this.feeds.set(live, feed);
    this.know(feed.taken);
    this.know(feed.beside);
    // A pod has copies of its owner's values. And a unit can be rendered from its live definition, whose hidden values
    // must not pass for spelled out.
    for (const carrier of feed.carriers ?? []) {
      if (this.noticed.has(carrier)) continue;
      this.noticed.add(carrier);
      await this.readFeed(carrier, world);
      this.know(this.aboutLive(carrier, world.cluster.context).hiddenTexts.flatMap((text) => valuesOfText(text)));
    }
  }

  private feedOf(live: KubeObject | undefined): Feed {
    return (live && this.feeds.get(live)) ?? NO_FEED;
  }

  private recordOf(live: KubeObject | undefined): KubeObject | undefined {
    const { recorded } = this.feedOf(live);
    if (!live || !recorded?.length) return undefined;
    const byName = this.records.get(recorded) ?? new Map(recorded.map((object) => [nameOfObject(object), object]));
    this.records.set(recorded, byName);
    return byName.get(nameOfObject(live));
  }

  private manifestsOf(identity: Identity, except?: Manifest): Manifest[] {
    const isSame = ({ object }: Manifest): boolean =>
      [undefined, identity.namespace].includes(identityOf(object).namespace);
    const named = this.manifests.get(nameOf(identity)) ?? [];
    return named.filter((manifest) => manifest !== except && (!identity.namespace || isSame(manifest)));
  }

  /** Most objects of a unit share them. */
  private neighboursOf(live: KubeObject | undefined, unitKey = ''): Neighbours {
    const [feed, own] = [this.feedOf(live), this.units.get(unitKey) ?? NO_FEED];
    const byUnit = this.neighbours.get(feed) ?? new Map<Feed, Neighbours>();
    const neighbours = byUnit.get(own) ?? new Neighbours(joined([feed, own]));
    this.neighbours.set(feed, byUnit.set(own, neighbours));
    return neighbours;
  }
}

// Most objects and steps outlast a keystroke, and so do their names.
const nameOf = rememberingFor((identity: Identity) => `${groupKindOf(identity)} ${identity.name}`);
const nameOfObject = rememberingFor((object: KubeObject) => nameOf(identityOf(object)));

/** The flags of an item name its cluster, unless a run covers several. */
async function worldOf(context: string | undefined, options: Planned['options'], connect: Connect): Promise<World> {
  const world = await connect(options);
  return world.cluster.context === context ? world : connect({ ...options, context });
}
