// One cluster before a deploy and after it, as the questions about what follows need to see it.
import { type Fact, ifPresent, type Unreadable } from '../engine/fact';
import { stringAt } from '../engine/json';
import type { Resource } from '../engine/kind';
import { grouped, once } from '../engine/maps';
import { controllerOf, groupKindOf, identityOf, type KubeObject, label } from '../engine/object';
import { CONFIG_MAP, POD, podTemplateOf, SECRET, WORKLOADS } from '../engine/references/kinds';
import { keyOfNamed, type Named, namedOf } from '../engine/references/references';
import { rememberingFor } from '../engine/remembering';
import type { Manifest } from '../manifest/manifest';
import type { Step } from '../plan/step';
import { softly } from '../world/admission-lists';
import { resourceOf, type World } from '../world/world';

/** Objects that were found. With `unread`, there may be more. */
export interface Seen {
  objects: readonly KubeObject[];
  unread?: Unread;
}

export interface Unread {
  kind: string;
  reason: Unreadable['reason'];
  /** Set if it is only waiting for a pause in typing, which is not worth a word. */
  isPutOff: boolean;
}

/** A cluster at one of the two moments. Kinds are given as `Kind.group`. */
export interface ClusterView {
  /** Without `needsContents` the object may come with its metadata alone. */
  get(target: Named, needsContents: boolean): Promise<Seen>;
  /** With no namespace, of them all. ConfigMaps, Secrets and Pods may come with their metadata alone. */
  list(kind: string, namespace: string | undefined): Promise<Seen>;
}

/** What the deploy means to do to one object. */
export interface Fate {
  /** Absent for an object that the same deploy writes, and that was not asked about. */
  step?: Step;
  before: KubeObject | undefined;
  /** Undefined if it is deleted. */
  after: KubeObject | undefined;
  /** False if `after` is only the manifest, because the write is refused or could not be predicted. */
  isPredicted: boolean;
  /** Where an object that has no step is written. */
  manifest?: Manifest;
}

/** What the checks of one open file have in common. */
export interface TypingState {
  /** What has been read since the last pause in typing. */
  asked: Set<string>;
  /** While it is set, anything else is put off until the next pause. */
  isTyping: boolean;
}

const PUT_OFF: Unreadable = {
  is: 'unreadable',
  reason: 'not-recorded',
  message: 'It is read after a pause in typing.',
};

const NOTHING: Seen = { objects: [] };
/** These are large or secret, and for most questions their names are enough. */
const BY_NAME = [CONFIG_MAP, SECRET, POD];
/** When more namespaces than this are asked about together, one list of the whole cluster answers for all. */
const FEW_NAMESPACES = 2;

/** Every cluster serves these at v1. A snapshot may hold their lists, and no word of discovery about them. */
function typeOf(kind: string): Resource | string {
  const [, name] = /^(\w+)\.apps$/.exec(kind) ?? [];
  return name ? resourceOf('apps/v1', name, `${name.toLowerCase()}s`, true) : kind;
}

function seenOf(fact: Fact<readonly KubeObject[]>, kind: string): Seen {
  if (fact.is !== 'unreadable') return { objects: ifPresent(fact) ?? [] };
  return { objects: [], unread: { kind, reason: fact.reason, isPutOff: fact === PUT_OFF } };
}

export function together(all: readonly Seen[]): Seen {
  return { objects: all.flatMap(({ objects }) => objects), unread: all.find(({ unread }) => unread)?.unread };
}

const byName = rememberingFor((objects: readonly KubeObject[]) => grouped(objects, (each) => identityOf(each).name));

/** Which object a fate is about. */
const addressOf = rememberingFor((fate: Fate): Named & { key: string } => {
  const named = namedOf(objectOf(fate));
  return { ...named, key: keyOfNamed(named) };
});

/** The cluster as it is now. */
class Before implements ClusterView {
  private readonly lists = new Map<string, Promise<Seen>>();
  /** By kind: the namespaces that are asked about in this turn of the event loop. */
  private readonly gathering = new Map<
    string,
    { count: number; whole: Promise<Map<string, KubeObject[]> | undefined> }
  >();

  constructor(
    private readonly world: World,
    private readonly following: TypingState | undefined,
  ) {}

  async get({ kind, namespace, name }: Named, needsContents: boolean): Promise<Seen> {
    const hidesValues = kind === SECRET && !needsContents;
    // An open file follows lists, which answer for any name that is typed.
    if (this.following || hidesValues) {
      const { objects, unread } = await this.list(kind, namespace);
      const found = byName(objects).get(name) ?? [];
      const isEnough = found.length === 0 || !needsContents || !BY_NAME.includes(kind);
      // Offline, a list has only what the repository holds.
      const isWhole = found.length > 0 || !this.world.cluster.mayHoldMore?.has(kind);
      if (unread ? hidesValues : isEnough && isWhole) return { objects: found, unread };
    }
    const fact = await this.ask(`${kind} ${namespace} ${name}`, () => this.world.get(typeOf(kind), namespace, name));
    return seenOf(fact.is === 'present' ? { ...fact, value: [fact.value] } : fact, kind);
  }

  list(kind: string, namespace: string | undefined): Promise<Seen> {
    return once(this.lists, `${kind} ${namespace}`, async () => {
      const whole = namespace === undefined || this.following ? undefined : await this.wholeIfWorthIt(kind);
      if (whole) return { objects: [...(whole.get(namespace ?? '') ?? []), ...(whole.get('') ?? [])] };
      const namesOnly = BY_NAME.includes(kind) || undefined;
      return seenOf(
        await this.ask(`${kind} ${namespace}`, () => this.world.list(typeOf(kind), { namespace, namesOnly })),
        kind,
      );
    });
  }

  private ask<T>(question: string, read: () => Promise<Fact<T>>): Promise<Fact<T>> {
    const key = `${this.world.cluster.context} ${question}`;
    if (this.following?.isTyping && !this.following.asked.has(key)) return Promise.resolve(PUT_OFF);
    this.following?.asked.add(key);
    return softly(read());
  }

  /** The objects of all namespaces by their namespace, if many are asked about and that list can be read. */
  private wholeIfWorthIt(kind: string): Promise<Map<string, KubeObject[]> | undefined> {
    const batch = once(this.gathering, kind, () => ({
      count: 0,
      whole: new Promise((resolve) => setImmediate(resolve)).then(async () => {
        const count = this.gathering.get(kind)?.count ?? 0;
        this.gathering.delete(kind);
        const isWorthIt = count > FEW_NAMESPACES || this.lists.has(`${kind} ${undefined}`);
        const all = isWorthIt ? await this.list(kind, undefined) : undefined;
        return all && !all.unread ? grouped(all.objects, (object) => identityOf(object).namespace ?? '') : undefined;
      }),
    }));
    batch.count++;
    return batch.whole;
  }
}

/**
 * The cluster as the deploy means to leave it. A write that is refused or not checked counts as made: that has its own
 * finding, and one cause is said once.
 */
class After implements ClusterView {
  private readonly lists = new Map<string, Promise<Seen>>();

  constructor(private readonly outlook: Outlook) {}

  async get(target: Named, needsContents: boolean): Promise<Seen> {
    const fate = this.outlook.fateOf(target);
    if (!fate) return this.outlook.before.get(target, needsContents);
    if (!fate.after) return NOTHING;
    const written = { objects: [fate.after] };
    if (fate.isPredicted || !needsContents) return written;
    // What it has now may stay.
    return together([written, await this.outlook.before.get(target, true)]);
  }

  list(kind: string, namespace: string | undefined): Promise<Seen> {
    return once(this.lists, `${kind} ${namespace}`, async () => {
      const { objects, unread } = await this.outlook.before.list(kind, namespace);
      const untouched = objects.filter((object) => !this.outlook.fateOf(namedOf(object)));
      const written = this.outlook.fatesIn(namespace, kind).flatMap(({ after }) => (after ? [after] : []));
      return { objects: [...written, ...untouched], unread };
    });
  }
}

export class Outlook {
  readonly before: ClusterView;
  readonly after: ClusterView = new After(this);
  /** One for each object. */
  readonly fates: readonly Fate[];
  private readonly byKey = new Map<string, Fate>();
  private readonly byNamespace: Map<string, Fate[]>;
  private readonly workloadLists = new Map<string, Promise<Seen>>();

  constructor(
    world: World,
    fates: readonly Fate[],
    readonly following?: TypingState,
  ) {
    this.before = new Before(world, following);
    // An object that one unit deletes and another writes is there in the end.
    const rank = ({ step, after, isPredicted }: Fate): number => (!step ? 0 : !after ? 1 : isPredicted ? 3 : 2);
    for (const fate of fates) {
      const { key } = addressOf(fate);
      const earlier = this.byKey.get(key);
      if (!earlier || rank(fate) >= rank(earlier)) this.byKey.set(key, fate);
    }
    this.fates = [...this.byKey.values()];
    this.byNamespace = grouped(this.fates, (fate) => addressOf(fate).namespace ?? '');
  }

  fateOf(target: Named): Fate | undefined {
    return this.byKey.get(keyOfNamed(target));
  }

  /** With those that are in no namespace. */
  fatesIn(namespace: string | undefined, kind?: string): readonly Fate[] {
    const all =
      namespace === undefined ? this.fates : [namespace, ''].flatMap((key) => this.byNamespace.get(key) ?? []);
    return kind === undefined ? all : all.filter((fate) => addressOf(fate).kind === kind);
  }

  /** All that has pods in a namespace: workloads, and the pods that belong to none that we know. */
  workloads(moment: 'before' | 'after', namespace: string | undefined): Promise<Seen> {
    return once(this.workloadLists, `${moment} ${namespace}`, async () => {
      const lists = await Promise.all([...WORKLOADS, POD].map((kind) => this.before.list(kind, namespace)));
      const pods = (lists.at(-1)?.objects ?? []).filter((pod) => this.standsAlone(pod));
      const whole = await Promise.all(pods.map((pod) => this.before.get(namedOf(pod), true)));
      const live = together([...lists.slice(0, -1), ...whole, { objects: [], unread: lists.at(-1)?.unread }]);
      const written = this.fatesIn(namespace)
        .map((fate) => fate[moment])
        .filter((object) => object !== undefined);
      const untouched = live.objects.filter((object) => {
        const fate = this.fateOf(namedOf(object));
        return moment === 'before' ? !fate?.before : !fate;
      });
      return { objects: [...written.filter(podTemplateOf), ...untouched], unread: live.unread };
    });
  }

  /** What the deploy does to the object that controls this one, if it does anything. */
  fateOfController(object: KubeObject): Fate | undefined {
    const owner = controllerOf(object);
    const [apiVersion = '', kind = '', name = ''] = ['apiVersion', 'kind', 'name'].map((key) => stringAt(owner, key));
    const named = { kind: groupKindOf({ apiVersion, kind }), namespace: identityOf(object).namespace, name };
    return this.fateOf(named) ?? this.fateOf({ ...named, namespace: undefined });
  }

  private standsAlone(pod: KubeObject): boolean {
    const kind = stringAt(controllerOf(pod), 'kind') ?? '';
    const hasHash = ['pod-template-hash', 'rollouts-pod-template-hash'].some((key) => label(pod, key) !== undefined);
    if (['StatefulSet', 'DaemonSet', 'Job', 'CloneSet'].includes(kind) || (kind === 'ReplicaSet' && hasHash)) {
      return false;
    }
    const owner = this.fateOfController(pod);
    return !owner || !podTemplateOf(objectOf(owner));
  }
}

export function objectOf({ before, after }: Fate): KubeObject {
  return after ?? before ?? {};
}
