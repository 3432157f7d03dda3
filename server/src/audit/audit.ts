import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import { Unavailable } from '../cluster/cluster';
import { LiveReferences } from '../consequences/live-references';
import type { Resource } from '../engine/kind';
import { controllerOf, type Identity, identityOf, type KubeObject } from '../engine/object';
import type { Finding } from '../findings/finding';
import { InputError } from '../manifest/input-error';
import { mergeOptions, type Options } from '../options/options';
import { standIn, unchecked } from '../plan/step';
import type { Records, RecordStore } from '../units/records';
import type { Scene } from '../units/scene';
import type { Settings } from '../units/workspace';
import { findingFor, NAMESPACES, type World } from '../world/world';
import { pagesOf, resourcesOf, type Selection, silentApis } from './listing';
import { auditMissing, auditObject, type Auditor } from './object';
import { redeployer } from './redeploy';
import { AuditResult } from './result';

/** How many kinds are listed at once. Each holds up to two pages. */
const KINDS_AT_ONCE = 4;
/** How many objects are audited in one batch. Their reads go out together, and Ctrl-C is heard between batches. */
const OBJECTS_AT_ONCE = 50;

export interface AuditRun {
  options: Options;
  signal?: AbortSignal;
  /** In an editor, the cluster and the namespace are those of a file's rules, or else of the settings. */
  editor?: { settings: Settings; file?: string };
  /** Whether to make a snapshot. */
  records?: boolean;
  /** So many objects have been looked at, and so many of the `total` kinds are done. */
  onProgress?: (progress: { objects: number; kinds: number; total: number }) => void;
}

/** Applies each object's own record again, on paper. A wrong call rejects. */
export async function audit(selection: Selection, scene: Scene, given: AuditRun): Promise<AuditResult> {
  requireSense(selection, given.options, scene);
  const { editor } = given;
  const { context, namespace, kubeconfig, snapshot, ignore } = editor
    ? await scene.workspace.fallback(editor.file ?? '')
    : given.options;
  const around = editor ? { context, namespace, kubeconfig, snapshot, ignore } : {};
  const run = { ...given, options: mergeOptions([given.options, around]) };
  const result = new AuditResult(run.options, selection, scene.tools);
  let world: World | undefined;
  try {
    world = await scene.connect(run.options);
    await new Audit(scene, run, world, result).run();
  } catch (error) {
    scene.signal?.throwIfAborted();
    if (error instanceof InputError) throw error;
    if (error instanceof Unavailable && error.reason === 'bad-name') throw new InputError(error.message);
    const identity = standIn('Cluster', world?.cluster.context ?? run.options.context ?? '*');
    result.addGap(unchecked(world?.addressOf(identity) ?? { identity }, findingFor(error)));
  }
  return result;
}

function requireSense({ target, allNamespaces, selector }: Selection, options: Options, { tools }: Scene): void {
  const [type, name, ...more] = target?.split('/') ?? [];
  if (type === '' || name === '' || more.length > 0 || (name && type?.includes(','))) {
    throw new InputError(`${target} names nothing. Write KIND or KIND/NAME, as in deployment/web.`);
  }
  if (name && (allNamespaces || selector)) {
    throw new InputError(`${target} is one object. Drop -A and -l, or the name.`);
  }
  if (allNamespaces && options.namespace) throw new InputError('Give -n or -A, and not both.');
  if (options.release && !tools.find(({ name }) => name === options.applier)?.auditing.hasReleases) {
    throw new InputError('In an audit, --release names the release that is to adopt the objects. Add --applier=helm.');
  }
}

/** Lists the selected objects, and audits them a batch at a time. */
class Audit {
  private readonly auditor: Auditor;
  private readonly records: Records[];
  private readonly stores: RecordStore[];
  private readonly progress = { objects: 0, kinds: 0, total: 0 };

  constructor(
    private readonly scene: Scene,
    private readonly request: AuditRun,
    private readonly world: World,
    private readonly result: AuditResult,
  ) {
    const { options, selection } = result;
    const { cluster } = world;
    const namespace = selection.allNamespaces ? undefined : (options.namespace ?? cluster.namespace);
    const invocation = { aim: cluster.aim, shell: scene.workspace.host.shell };
    result.scope = { cluster, namespace, invocation };
    this.auditor = {
      world,
      namespace,
      options,
      invocation,
      isWhole: selection.target === undefined && selection.selector === undefined,
      isNamed: selection.target?.includes('/') === true,
      toolManagers: scene.tools.flatMap(({ auditing }) => auditing.managers),
      redeploy: redeployer(scene, world, options),
      references: new LiveReferences(world),
    };
    this.records = scene.tools.map(({ auditing }) => auditing.records(this.auditor));
    this.stores = this.records.flatMap(({ store }) => store ?? []);
  }

  async run(): Promise<void> {
    const { world, stores } = this;
    const { selection } = this.result;
    const [resources] = await Promise.all([resourcesOf(selection, world), ...stores.map((store) => store.load())]);
    if (resources.some(({ namespaced }) => namespaced)) await this.requireNamespace();
    this.progress.total = resources.length;
    await pLimit(KINDS_AT_ONCE).map(resources, (resource) => this.auditKind(resource));
    for (const { apiVersion, error } of selection.target === undefined ? await silentApis(world) : []) {
      this.addGap({ apiVersion, kind: 'APIService', name: apiVersion }, findingFor(error));
    }
    for (const store of stores) {
      // A release is ready only if all of it is, also what it has in other namespaces or in none.
      if (this.auditor.isWhole) {
        await this.inBatches(store.unlisted(), (identity) => this.auditUnlisted(identity, store));
      }
      for (const { identity, finding } of store.gaps()) this.addGap(identity, finding);
    }
  }

  /** A mistyped namespace must not pass for one in order. */
  private async requireNamespace(): Promise<void> {
    const { namespace } = this.auditor;
    if (namespace === undefined || (await this.world.get(NAMESPACES, undefined, namespace)).is !== 'absent') return;
    throw new InputError(`The namespace ${namespace} does not exist. Check -n and --context.`);
  }

  private async auditKind(resource: Resource): Promise<void> {
    const { target, selector } = this.result.selection;
    const namespace = resource.namespaced ? this.auditor.namespace : undefined;
    const terms = [selector, ...this.stores.map((store) => store.selectorFor(resource))].filter(Boolean).join(',');
    try {
      for await (const page of pagesOf(resource, namespace, { target, selector: terms || undefined }, this.world)) {
        await this.inBatches(page, (live) => this.auditLive(live));
      }
    } catch (error) {
      const isGap = error instanceof Unavailable && !['bad-name', 'unreachable', 'unauthorized'].includes(error.reason);
      if (!isGap) throw error;
      const { apiVersion, kind } = resource;
      this.addGap({ apiVersion, kind, namespace, name: target?.split('/')[1] ?? '*' }, findingFor(error));
    }
    this.progress.kinds++;
    this.request.onProgress?.(this.progress);
  }

  private async auditLive(live: KubeObject): Promise<void> {
    // An operator may make itself the owner of what a release has. The next upgrade applies that all the same.
    if (controllerOf(live) && !this.stores.some((store) => store.has(identityOf(live)))) {
      this.result.skipped.madeByControllers++;
      return;
    }
    const deployers = await Promise.all(this.records.map(async (records) => records.deployersOf(live)));
    this.result.add(await auditObject(live, deployers.flat(), this.auditor));
  }

  private async auditUnlisted(identity: Identity, store: RecordStore): Promise<void> {
    const { world, result } = this;
    try {
      const kind = await world.kind(identity);
      const live =
        kind.is === 'present' && (await world.reader.get(kind.value.resource, identity.namespace, identity.name));
      if (live) return await this.auditLive(live);
      const deployer = store.deployerOfMissing(identity);
      if (deployer) result.add(await auditMissing(identity, deployer, this.auditor));
    } catch (error) {
      const step = unchecked(world.addressOf(identity), findingFor(error));
      result.add({ step, deployer: store.deployerOfMissing(identity) });
    }
  }

  private async inBatches<T>(items: readonly T[], work: (item: T) => Promise<void>): Promise<void> {
    for (let start = 0; start < items.length; start += OBJECTS_AT_ONCE) {
      this.scene.signal?.throwIfAborted();
      const batch = items.slice(start, start + OBJECTS_AT_ONCE);
      await Promise.all(batch.map(work));
      this.progress.objects += batch.length;
      this.request.onProgress?.(this.progress);
      await setImmediate();
    }
  }

  private addGap(identity: Identity, finding: Finding): void {
    this.result.addGap(unchecked(this.world.addressOf(identity), finding));
  }
}
