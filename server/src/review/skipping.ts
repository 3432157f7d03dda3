import { resolve } from 'node:path';
import { ifPresent } from '../engine/fact';
import { at, stringAt } from '../engine/json';
import { entriesOf } from '../engine/managed-fields';
import { groupedByEach, once } from '../engine/maps';
import { groupKindOf, type Identity, identityKey, identityOf, type KubeObject } from '../engine/object';
import { fieldPath } from '../engine/path';
import { rememberingFor } from '../engine/remembering';
import { fails } from '../plan/step';
import { gitOpsOf } from '../planning/starts';
import { FEW_UNITS, readAhead } from '../planning/waves';
import { findFeeds } from '../tools/feeds';
import { upwardsFrom } from '../tree/boundary';
import type { Checkout } from '../tree/checkout';
import type { Revision } from '../tree/revision';
import { type UnitInputs, inputsOf, termsOf } from '../units/inputs';
import { Scene } from '../units/scene';
import { type Contents, EMPTY, hasFailed, type Plan, type Planned, type Rendered, type Unit } from '../units/unit';
import type { Workspace } from '../units/workspace';
import { ADMISSION_KINDS, groupKindOfList, softly } from '../world/admission-lists';
import { CRD, topicsOf } from '../world/changes';

const SPEC = fieldPath('spec');
const feedsIn = rememberingFor(findFeeds);

/** Whether the working tree has skipped a unit at its first attempt. */
interface HeadChoice {
  isSkipped: Promise<boolean>;
  tell: (isSkipped: boolean) => void;
}

/** Which units a review has to rehearse. A unit is skipped until something that it reads is seen to differ. */
export class Skipping {
  /** By key. */
  readonly woken = new Set<string>();
  /** The keys of those that have been rendered so far. */
  readonly rendered = new Set<string>();
  readonly digests = new WeakMap<Unit, string>();
  /** Those of the working tree's units, by their terms. */
  private readonly inputs = new Map<string, Promise<UnitInputs>>();
  /** By key. */
  private readonly choices = new Map<string, HeadChoice>();
  /** The changed files, and all the folders above them. */
  private readonly changedPaths: ReadonlySet<string>;

  constructor(
    readonly revision: Revision,
    readonly checkout: Checkout,
  ) {
    this.changedPaths = new Set([...revision.changed].flatMap(upwardsFrom));
  }

  /** If files are only edited, and none in its folder, a unit that reads none of them has read the same at the base. */
  inputsOf(unit: Unit, scene: Scene): Promise<UnitInputs> {
    // Reading such a unit would fetch its release's records, which can have megabytes.
    if (unit.isRemote && !this.mayReadChangedFile(unit)) return Promise.resolve({ digest: '', contents: EMPTY });
    const isBase = scene.workspace.checkouts.commitAt(this.checkout.git.root) !== undefined;
    const mayReuse = isBase && this.revision.isOnlyEdited && !this.hasChangeInFolder(unit);
    const inputs = (mayReuse ? this.inputs.get(termsOf(unit)) : undefined) ?? inputsOf(unit, scene);
    if (!isBase) this.inputs.set(termsOf(unit), inputs);
    return inputs;
  }

  /**
   * Whether all that a unit reads is known, and none of that is a changed file. Other changes in its folder do not
   * count, since the folder of a root often holds those of all other units. If they matter, the two digests differ.
   */
  allows(unit: Unit, contents: Contents): boolean {
    if (contents.runsOnAnyCommit) return false;
    // A chart that would have to be downloaded stops the reading. Its unit knows which files could come after.
    if (hasFailed(contents)) return unit.mayRead !== undefined && !this.readsChangedFile({ unit, contents });
    return contents.result.is === 'built' && contents.steps.length === 0 && !this.hasChangedSource(contents);
  }

  choiceFor({ key }: Unit): HeadChoice {
    return once(this.choices, key, () => {
      let tell: HeadChoice['tell'] = () => undefined;
      return { isSkipped: new Promise<boolean>((resolve) => (tell = resolve)), tell };
    });
  }

  /** One that fails has not shown all that it reads. */
  readsChangedFile({ unit, contents }: Pick<Rendered, 'unit' | 'contents'>): boolean {
    if (this.hasChangedSource(contents) || this.hasChangeInFolder(unit)) return true;
    return hasFailed(contents) && this.mayReadChangedFile(unit);
  }

  /** Whether its steps go unpredicted. A plain file is always read, and lends its objects to the others. */
  isIdle(rendered: Rendered): boolean {
    const { unit, contents } = rendered;
    const isFile = !unit.deployedBy && unit.folder === undefined && contents.manifests.length > 0;
    return (
      !this.woken.has(unit.key) && (contents.result.is === 'skipped' || (isFile && !this.readsChangedFile(rendered)))
    );
  }

  /** True if any of them was idle. */
  wake(units: readonly Rendered[]): boolean {
    const idle = units.filter((each) => this.isIdle(each));
    for (const { unit } of idle) this.woken.add(unit.key);
    return idle.length > 0;
  }

  /** The units of one side that the other lacks, or renders from something else. */
  unequal(units: readonly Rendered[], others: readonly Rendered[]): Rendered[] {
    const stateOf = ({ unit, contents, inRepository }: Rendered): string =>
      [termsOf(unit), contents.result.is, inRepository?.blockedBy?.why, this.digests.get(unit)].join();
    const known = new Set(others.map(stateOf));
    return units.filter((each) => !known.has(stateOf(each)));
  }

  private mayReadChangedFile({ mayRead }: Unit): boolean {
    return mayRead !== undefined && [...this.revision.changed].some(mayRead);
  }

  private hasChangedSource({ sources }: Contents): boolean {
    return sources.some((file) => this.revision.changed.has(file));
  }

  private hasChangeInFolder({ folder }: Unit): boolean {
    return folder !== undefined && this.changedPaths.has(resolve(folder));
  }
}

/** A scene that renders only the units that cannot be skipped. */
export class SkippingScene extends Scene {
  constructor(
    private readonly skipping: Skipping,
    workspace: Workspace,
    scene: Scene,
    /** Set for the base. It settles once the working tree has all its units. */
    private readonly headIsGathered?: Promise<true>,
  ) {
    super(workspace, scene.tools, scene.connect, scene.signal);
  }

  override async open(unit: Unit): Promise<Rendered> {
    const { skipping } = this;
    const maySkip = !skipping.woken.has(unit.key) && (!unit.deployedBy || (await this.isSettled(unit)));
    const inputs = maySkip ? await skipping.inputsOf(unit, this) : undefined;
    const isAllowed = inputs !== undefined && skipping.allows(unit, inputs.contents);
    const choice = skipping.choiceFor(unit);
    if (!this.headIsGathered) choice.tell(isAllowed);
    // The base renders whatever the working tree does. Finding that out afterwards would cost another round.
    if (isAllowed && (!this.headIsGathered || (await Promise.race([choice.isSkipped, this.headIsGathered])))) {
      skipping.digests.set(unit, inputs.digest);
      const { sources } = inputs.contents;
      return { unit, contents: { ...EMPTY, sources, result: { is: 'skipped' } }, procedure: {} };
    }
    const { size } = skipping.rendered.add(unit.key);
    // Units get here one by one. If there are many, the lists that their steps ask for together serve them better.
    if (size <= FEW_UNITS) readAhead(unit, size, this);
    const rendered = await super.open(unit);
    if (!hasFailed(rendered.contents)) return rendered;
    // Its failure belongs in the review if it would have read a changed file.
    const { contents } = inputs ?? (await inputsOf(unit, this));
    return {
      ...rendered,
      contents: { ...rendered.contents, sources: [...rendered.contents.sources, ...contents.sources] },
    };
  }

  protected override over(workspace: Workspace): Scene {
    return new SkippingScene(this.skipping, workspace, this, this.headIsGathered);
  }

  /** The children of a skipped unit are taken from the cluster, so that must have them as the base defines them. */
  private async isSettled({ settled, flags }: Unit): Promise<boolean> {
    const children = settled?.objects?.filter((identity) => gitOpsOf(identity, this)) ?? [];
    if (!settled || children.length === 0) return settled !== undefined;
    const { checkout, revision } = this.skipping;
    if (await checkout.isBefore(settled.commit ?? '', revision.commit)) return false;
    const world = await this.connect({ ...flags.fallback, ...flags.given });
    const found = children.map((child) => softly(world.get(groupKindOf(child), child.namespace, child.name)));
    const lives = (await Promise.all(found)).flatMap((child) => (child.is === 'present' ? [child.value] : []));
    if (lives.length < children.length || lives.some((live) => this.isEditedByHand(live))) return false;
    // After a Secret has changed, they hold values of it that only rendering their parent shows to be secret.
    const feeds = await Promise.all(lives.map(async (live) => feedsIn(world)(live)));
    return !feeds.some((feed) => feed?.doubts.some(({ isRotated }) => isRotated));
  }

  /** Any commit makes its parent apply such a definition again, which can resume it or change what it prunes. */
  private isEditedByHand(definition: KubeObject): boolean {
    const managers = this.tools.flatMap(({ auditing }) => auditing.managers);
    const entries = entriesOf(definition);
    const applied = entries.filter(({ manager }) => managers.includes(manager));
    // A field that the parent owns too has the parent's value.
    return entries.some(
      ({ fields }) => !applied.reduce((rest, own) => rest.minus(own.fields), fields).at(SPEC).isEmpty,
    );
  }
}

/**
 * The units above the touched ones that have deployed a definition which has been changed since it was made. A field
 * that is removed by hand leaves no other trace, and the parent puts it back at the next commit.
 */
export function parentsInDoubt(touched: readonly Pick<Plan, 'unit'>[], units: readonly Rendered[]): Rendered[] {
  const parents = groupedByEach(units, ({ unit }) => unit.settled?.objects?.map(identityKey) ?? []);
  const lineage = new Set(touched.map(({ unit }) => unit));
  const inDoubt: Rendered[] = [];
  // A set also goes through what is added to it on the way.
  for (const { identity, deployedBy } of lineage) {
    const isChanged = at(deployedBy?.object, 'metadata', 'generation') !== 1;
    for (const parent of parents.get(identityKey(identity)) ?? []) {
      lineage.add(parent.unit);
      if (isChanged && parent.unit.settled?.missesDrift) inDoubt.push(parent);
    }
  }
  return inDoubt;
}

/** The topics on which these items alter what the world answers. */
export function topicsIn(items: readonly Planned[]): Set<string> {
  return new Set(
    items.flatMap(({ step, manifest }) => topicsOf({ ...step, object: manifest?.object ?? step.stored?.live ?? {} })),
  );
}

/** Those of the units whose objects could fare otherwise because these items differ between the two plans. */
export async function reachedBy(
  items: readonly Planned[],
  units: readonly Rendered[],
  scene: Scene,
): Promise<Rendered[]> {
  const keys = new Set(items.map(({ step }) => identityKey(step.identity)));
  const owners = items.flatMap(({ step: { stored } }) =>
    scene.tools.map(({ gitops }) => stored?.live && gitops?.parentOf(stored.live)),
  );
  const names = new Set(owners.map((owner) => owner?.name));
  const kinds = await kindsThatAdmissionReads(items, scene);
  const admitting = items.filter(({ step }) => kinds.has(groupKindOf(step.identity)));
  // What a person applies might not be in the cluster yet. It could bring what a step lacks, or hold what seems gone.
  const needsAll = items.some(({ step, manifest }) => fails(step) || !manifest);
  return units.filter(({ unit, contents }) => {
    const isRendered = contents.result.is !== 'skipped';
    const objects = isRendered ? contents.manifests.map(({ object }) => identityOf(object)) : unit.settled?.objects;
    if (unit.deployedBy ? names.has(unit.identity.name) && !objects : needsAll && !isRendered) return true;
    if (objects?.some((identity) => keys.has(identityKey(identity)))) return true;
    return admitting.some((item) => (objects ?? [undefined]).some((identity) => bearsOn(item, identity, unit)));
  });
}

async function kindsThatAdmissionReads([first]: readonly Planned[], scene: Scene): Promise<Set<string>> {
  const world = first && (await scene.connect(first.options).catch(() => undefined));
  const names = ['policies', 'mutatingPolicies'] as const;
  const lists = await Promise.all(world ? names.map((name) => softly(world.list(groupKindOfList(name)))) : []);
  const parameters = lists
    .flatMap((list) => ifPresent(list) ?? [])
    .map((policy) => {
      const [apiVersion = '', kind = ''] = ['apiVersion', 'kind'].map((key) =>
        stringAt(policy, 'spec', 'paramKind', key),
      );
      return groupKindOf({ apiVersion, kind });
    });
  return new Set([...ADMISSION_KINDS, ...parameters, CRD, 'Namespace', 'HorizontalPodAutoscaler.autoscaling']);
}

/** Whether the admission of an object, or of any object if that is not known, reads the item's. */
function bearsOn({ step, manifest }: Planned, object: Identity | undefined, { settled }: Unit): boolean {
  const { kind, name, namespace } = step.identity;
  const isIn = (home: string | undefined): boolean => (object?.namespace ?? home) === home;
  if (['LimitRange', 'ResourceQuota', 'HorizontalPodAutoscaler'].includes(kind)) return isIn(namespace);
  if (kind !== 'Namespace' && kind !== 'CustomResourceDefinition') return true;
  // Nothing that is deployed already needs a namespace or a kind that the cluster lacks.
  if (settled && !step.stored?.live) return false;
  if (kind === 'Namespace') return isIn(name);
  return !object || object.kind === stringAt(manifest?.object ?? step.stored?.live, 'spec', 'names', 'kind');
}
