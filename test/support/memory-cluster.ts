import { createLens, type Lens, type ObjectReport, type Options, type Report } from '../../server/src/analysis';
import type { ClusterAccess } from '../../server/src/analysis/lens';
import { type Cluster, type Subscription, Unavailable } from '../../server/src/cluster/cluster';
import { loadBuiltIn } from '../../server/src/cluster/memory/built-in';
import { MemoryCluster } from '../../server/src/cluster/memory/memory-cluster';
import { type Question, UnchangingReader } from '../../server/src/cluster/question';
import { annotation, groupOf, identityKey, identityOf } from '../../server/src/engine/object';
import type { ObjectView } from '../../server/src/views/object';
import { mapTree } from './map-tree';
import { helmRecord, namespace, type Objects, objectsIn, yaml } from './objects';

const BUILT_IN = await loadBuiltIn('1.34');
/** One instance, as the product has while the file stays the same. With another, no answer is reused. */
const NO_KUBERC = { apply: new Map() };

/** A cluster in memory that a test can change. Its one context is `test`. */
export class TestCluster implements Cluster {
  readonly context = 'test';
  readonly namespace = 'default';
  readonly isCurrent = true;
  /** Every question that the product has asked. */
  readonly asked: Question[] = [];
  /** Set it to play the server's dry run. */
  dryRun: Subscription['dryRun'] | undefined;
  private readonly objects = new Map<string, any>();
  private readonly forbidden: { kind: string; namespace?: string }[] = [];
  private readonly listeners = new Set<() => void>();
  private current: Subscription | undefined;
  private writes = 0;

  constructor(...objects: Objects[]) {
    this.add(...objects);
  }

  /**
   * Stores objects as they are, with no defaults and no managedFields: `apply` gives those. One of a namespaced kind
   * goes to `default` if it names no namespace, and a namespace that is missing is made.
   */
  add(...objects: Objects[]): this {
    for (const object of objectsIn(...objects)) {
      const home = this.isNamespaced(object) ? (object.metadata.namespace ?? 'default') : undefined;
      if (home) this.needNamespace(home);
      const resourceVersion = String(++this.writes);
      const metadata = { uid: `uid-${resourceVersion}`, creationTimestamp: '2026-01-01T00:00:00Z', ...object.metadata };
      const stored = { ...object, metadata: { ...metadata, ...(home ? { namespace: home } : {}), resourceVersion } };
      this.objects.set(identityKey(identityOf(stored)), stored);
    }
    return this.changed();
  }

  /** The one object of this kind and name. The namespace is needed only to tell several apart. */
  get(kind: string, name: string, namespace?: string): any {
    const found = this.all(kind).filter(
      ({ metadata }) => metadata.name === name && (namespace === undefined || metadata.namespace === namespace),
    );
    if (found.length > 1) throw new Error(`Several namespaces have a ${kind} ${name}. Name one.`);
    return found[0];
  }

  all(kind?: string): any[] {
    return [...this.objects.values()].filter((object) => kind === undefined || object.kind === kind);
  }

  remove(kind: string, name: string, namespace?: string): this {
    if (!this.objects.delete(identityKey(identityOf(this.get(kind, name, namespace) ?? {})))) {
      throw new Error(`There is no ${kind} ${name}.`);
    }
    return this.changed();
  }

  /** From now on the product is not allowed to get or list this kind, in one namespace or in all. */
  forbid(kind: string, namespace?: string): this {
    this.forbidden.push({ kind, namespace });
    return this.changed();
  }

  /** Applies with our own engine: as `kubectl apply`, or as `options` say (`serverSide`, `fieldManager`, `applier`). */
  async apply(objects: Objects | Objects[], options: Options = {}): Promise<void> {
    const all = objectsIn(...[objects].flat());
    for (const { metadata } of all) this.needNamespace(metadata.namespace ?? options.namespace ?? 'default');
    const stdin = () => Promise.resolve(Buffer.from(yaml(...all)));
    await this.write((lens) => lens.check({ options: { applier: 'kubectl', ...options, files: ['-'] }, stdin }));
  }

  /** What `kubectl patch deployment/web` does under this manager's name. A list is a JSON patch. */
  async patch(
    target: string,
    patch: object,
    manager: string,
    more: { namespace?: string; subresource?: 'scale'; type?: 'strategic' | 'merge' | 'json' } = {},
  ) {
    const type = more.type ?? (Array.isArray(patch) ? 'json' : 'merge');
    const request = { target, patch: JSON.stringify(patch), type, subresource: more.subresource } as const;
    await this.write((lens) => lens.patch(request, { options: { fieldManager: manager, namespace: more.namespace } }));
  }

  /** Does what a report predicts, and keeps the records that Flux, Argo CD and Helm would keep of it. */
  carryOut(report: Report): this {
    for (const object of report.objects.filter(({ blockedBy }) => !blockedBy)) {
      if (object.outcome === 'delete') this.objects.delete(identityKey(object));
      else if (['create', 'change'].includes(object.outcome)) this.add(resultOf(object));
    }
    const applied = [...report.objects, ...(report.review?.others ?? [])].filter((object) => resultOf(object));
    for (const { key } of new Set(report.objects.map(({ unit }) => unit))) {
      const { deployedBy } = report.objects.find(({ unit }) => unit.key === key)!;
      const own = applied.filter(({ unit }) => unit.key === key);
      const definition = deployedBy && this.get(deployedBy.kind, deployedBy.name, deployedBy.namespace);
      if (definition) this.add({ ...definition, status: { ...definition.status, ...statusOf(definition.kind, own) } });
      this.recordRelease(own);
    }
    return this.changed();
  }

  /** What `createLens` takes. Every context but those of `others` is this cluster. */
  source(others: TestCluster[] = []): ClusterAccess {
    return {
      open: (choice) => Promise.resolve(others.find(({ context }) => context === choice.context) ?? this),
      contexts: () =>
        Promise.resolve({ names: [this, ...others].map(({ context }) => context), current: this.context }),
      kuberc: () => Promise.resolve(NO_KUBERC),
      follow: () => undefined,
      close: () => undefined,
    };
  }

  get reader(): Subscription {
    if (this.current) return this.current;
    const inner = new MemoryCluster(this.context, BUILT_IN, this.all()).reader;
    const dryRun: Subscription['dryRun'] = (request) => (this.dryRun ? this.dryRun(request) : inner.dryRun(request));
    this.current = new GuardedReader(inner, dryRun, (question) => {
      this.asked.push(question);
      if (question.about !== 'object' && question.about !== 'list') return;
      const { resource, namespace: asked } = question;
      const covers = (namespace?: string) => namespace === undefined || asked === undefined || namespace === asked;
      if (!this.forbidden.some(({ kind, namespace }) => kind === resource.kind && covers(namespace))) return;
      const what = `The cluster of context "test" refused access to ${resource.plural}`;
      throw new Unavailable('forbidden', `${what}. Ask for that right, or choose another context.`);
    });
    return this.current;
  }

  /** Each read goes to the cluster as it is then. */
  subscribe(onChange: () => void): Subscription {
    this.listeners.add(onChange);
    return new Proxy({} as Subscription, {
      get: (_, key: keyof Subscription) => {
        if (key === 'close') return () => this.listeners.delete(onChange);
        const value = this.reader[key];
        return typeof value === 'function' ? value.bind(this.reader) : value;
      },
    });
  }

  forget(): void {}

  close(): void {}

  private changed(): this {
    this.current = undefined;
    for (const listener of this.listeners) listener();
    return this;
  }

  /** A test's own writes have every right, and are not among the product's questions. */
  private async write(predict: (lens: Lens) => Promise<Report>): Promise<void> {
    const unguarded = new MemoryCluster(this.context, BUILT_IN, this.all());
    const clusters = { ...this.source(), open: () => Promise.resolve(unguarded) };
    const lens = createLens({ env: {}, cwd: '/', log: () => undefined, trusted: true }, mapTree(new Map()), clusters);
    const report = await predict(lens).finally(() => lens.close());
    requireSuccess(report);
    // A write that changes no value can still change who owns what.
    for (const object of report.objects) if (object.outcome === 'unchanged') this.add(resultOf(object));
    this.carryOut(report);
  }

  private recordRelease(objects: ObjectReport[]): void {
    const owned = objects.filter((object) => annotation(resultOf(object), 'meta.helm.sh/release-name'));
    if (owned[0]?.applier?.tool !== 'helm') return;
    const [name, home] = ['name', 'namespace'].map((part) =>
      annotation(resultOf(owned[0]!), `meta.helm.sh/release-${part}`),
    );
    const manifests = owned.map((object) => (object as ObjectView).planned.manifest!.object);
    this.add(helmRecord(name!, home!, manifests, owned[0].applier.serverSide ? { apply_method: 'ssa' } : {}));
  }

  private needNamespace(name: string): void {
    const isBuiltIn = BUILT_IN.objects.some((object) => identityOf(object).name === name);
    if (!isBuiltIn && !this.objects.has(identityKey(identityOf(namespace(name))))) this.add(namespace(name));
  }

  private isNamespaced({ apiVersion, kind }: any): boolean {
    const builtIn = BUILT_IN.discovery.find((each) => each.apiVersion === apiVersion)?.served ?? [];
    const served = builtIn.find((each) => each.kind === kind);
    if (served) return served.namespaced;
    const definition = this.all('CustomResourceDefinition').find(
      ({ spec }) => spec.group === groupOf(apiVersion) && spec.names.kind === kind,
    );
    if (!definition) throw new Error(`The cluster does not serve ${kind} at ${apiVersion}. Add its CRD first.`);
    return definition.spec.scope === 'Namespaced';
  }
}

/** Throws if anything in a report is refused or not known. */
export function requireSuccess({ objects, problems }: Report): void {
  const failed = objects.filter(({ outcome }) => outcome === 'rejected' || outcome === 'unknown');
  const messages = [...problems, ...failed.flatMap(({ findings }) => findings)].map(({ message }) => message);
  if (failed.length + problems.length > 0) throw new Error(`The deploy fails. ${messages.join('\n')}`);
}

/** A report's own `result()` hides the values of Secrets. */
function resultOf(object: ObjectReport): any {
  return (object as ObjectView).planned.step.assessment?.result;
}

/** How a Kustomization or an Application lists what it has applied. */
function statusOf(definitionKind: string, objects: ObjectReport[]): object {
  const resources = objects.map(({ apiVersion, kind, namespace, name }) => {
    const [version, group = ''] = apiVersion.split('/').reverse();
    return { group, version, kind, ...(namespace ? { namespace } : {}), name };
  });
  if (definitionKind === 'Application') return { resources };
  if (definitionKind !== 'Kustomization') return {};
  const entries = resources.map(({ group, version, kind, namespace = '', name }) => ({
    id: [namespace, name.replaceAll(':', '__'), group, kind].join('_'),
    v: version,
  }));
  return { inventory: { entries } };
}

/** Lets `guard` see each question first, and refuse it. */
class GuardedReader extends UnchangingReader {
  constructor(
    private readonly inner: Subscription,
    readonly dryRun: Subscription['dryRun'],
    private readonly guard: (question: Question) => void,
  ) {
    super();
  }

  protected lookUp(question: Question): unknown {
    this.guard(question);
    switch (question.about) {
      case 'resource':
        return this.inner.resource(question.name);
      case 'kind':
        return this.inner.kind(question.apiVersion, question.kind);
      case 'object':
        return this.inner.get(question.resource, question.namespace, question.name);
      case 'list':
        return this.inner.list(question.resource, question);
      default:
        return this.inner[question.about]();
    }
  }
}
