import { basename, join } from 'node:path';
import { type Fact, ifPresent } from '../../engine/fact';
import { at, equal, listAt, stringAt, withValue } from '../../engine/json';
import { groupKindOf, identityKey, identityOf, type KubeObject } from '../../engine/object';
import { unread, type World } from '../../world/world';
import { listed } from '../../findings/wording';
import { type Manifest, type SourceProblem, startOf } from '../../manifest/manifest';
import { mergeOptions, type Options } from '../../options/options';
import { type Step, unchecked } from '../../plan/step';
import { targetOf } from '../../units/destination';
import { changesSomething } from '../../units/idle';
import type { Scene } from '../../units/scene';
import type { GivenDefinition, Repository } from '../../units/tool';
import {
  type UnitBuild,
  type Contents,
  type Definition,
  EMPTY,
  FAILED,
  type PlanItem,
  type Unit,
} from '../../units/unit';
import { controllerUnit } from '../controller-unit';
import { choiceOf } from './choose';
import { concluded } from './conclude';
import { setOwning } from './definition';
import { clusterOf, isInCluster } from './destination';
import { keptFromLive } from './effective';
import { History } from './history';
import { creationOf, impliedNamespace, noLongerManaged } from './namespace';
import { syncOrder } from './order';
import { type Objection, permissionOf } from './permission';
import { leftByMove, prunedByApplication } from './pruning';
import { atDestination, isForContext, proveDestination } from './reach';
import { renderSources } from './render';
import { hookOf, isSynced } from './send/hooks';
import { isAutomated } from './send/options';
import { isExcluded } from './send/rules';
import { belongsTo } from './send/tracking';
import { saysTheSame } from './send/written-back';
import { APPLICATION, APPLICATION_SET, findApplication, type Installation, installationOf } from './settings';
import { settledOf } from './settled';
import { originsIn, sourcePointers, sourcesOf } from './sources';

/** An Application of the working tree, and what the cluster says of it. */
export interface App {
  /** With what the live one keeps through its parent's sync. */
  definition: Definition;
  notes: string[];
  repository: Repository;
  options: Options;
  live: Fact<KubeObject>;
  installation: Installation;
  givenDefinitions: readonly GivenDefinition[];
  /** Whether its Argo CD runs in the context's cluster. */
  isHosted: boolean;
}

const named = new WeakMap<KubeObject, KubeObject>();

export async function applicationUnit(definition: Definition, repository: Repository): Promise<Unit> {
  const { world, flags, scene, root } = repository;
  const { object } = definition;
  const { name, namespace } = identityOf(object);
  const options = mergeOptions([flags.given, flags.fallback]);
  const [live, kind, givenDefinitions] = await Promise.all([
    findApplication(world, name, namespace),
    world.resource(APPLICATION),
    scene.givenDefinitions(options.gitops),
  ]);
  const installation = await installationOf(ifPresent(live) ?? object, world, givenDefinitions);
  const isHosted = !options.gitops?.length || (isInCluster(object) ? kind.is !== 'absent' : live.is === 'present');
  const notes = keptFromLive(definition, ifPresent(live), installation);
  const here: App = { definition, notes, repository, options, live, installation, givenDefinitions, isHosted };
  await proveDestination(object, here);
  if (isHosted && live.is === 'present') await proveDestination(live.value, here);
  const app = await atDestination(here);
  const own = originsIn(object).filter(({ url }) => repository.isOurs(url));
  const settled = equal(object.spec, ifPresent(live)?.spec) ? settledOf(ifPresent(live)) : undefined;
  const unit = {
    ...controllerUnit(definition, app.repository.flags),
    settled,
    render: (stage: Scene) => contentsOf(app, stage),
  };
  const [folder] = own.filter(({ path }) => path !== '.' || sourcePointers(object).length === 1);
  if (folder) return { ...unit, folder: join(root, folder.path), entry: unit.entry || join(root, folder.path) };
  return (await hasChildren(app)) ? unit : { ...unit, mayRead: (file) => mayLend(app.definition.object, file) };
}

async function hasChildren({ definition, repository: { world }, installation }: App): Promise<boolean> {
  const lists = await Promise.all([world.list(APPLICATION), world.list(APPLICATION_SET)]);
  const scope = { ...installation, application: definition.object };
  return lists.some((list) => ifPresent(list)?.some((child) => belongsTo(scope, child)));
}

/** Whether a chart from elsewhere may take its values from a file of the checkout. */
function mayLend(application: KubeObject, file: string): boolean {
  return sourcePointers(application).some((pointer) => {
    const helm = at(application, ...pointer, 'helm');
    const paths = [...listAt(helm, 'valueFiles'), ...listAt(helm, 'fileParameters').map((each) => at(each, 'path'))];
    return paths.some((path) => typeof path === 'string' && (path.endsWith(basename(file)) || /.[*?[{$]/.test(path)));
  });
}

async function contentsOf(app: App, scene: Scene): Promise<UnitBuild> {
  const { definition, repository, installation, options, live, isHosted } = app;
  const { object: application } = definition;
  const world = targetOf(repository);
  const isMoved = isHosted && live.is === 'present' && isForContext(live.value, app) && !isForContext(application, app);
  const leftHere = async (): Promise<Step[]> => {
    if (!isMoved) return [];
    const former = { scope: { ...installation, application: live.value }, live: live.value, scene, options };
    return leftByMove({ ...former, world: repository.world }, clusterOf(application));
  };
  const isChecked = repository.target !== undefined || isForContext(application, app);
  const elsewhere: Contents = { ...EMPTY, result: { is: 'elsewhere', cluster: clusterOf(application) } };
  const mayBeHub = !isHosted && isInCluster(application);
  if (!mayBeHub && !isChecked) return isMoved ? { ...elsewhere, procedure: { otherSteps: leftHere } } : elsewhere;
  const { manifests: all, problems, sources, inputs, notes, gaps } = await renderSources(app, scene);
  const namespace = stringAt(application, 'spec', 'destination', 'namespace') || undefined;
  const address = world.addressOf(identityOf(application));
  const failed = problems.length + gaps.length > 0;
  const unknown = gaps.map((gap) => unchecked(address, gap));
  // An app of apps of an Argo CD that runs elsewhere is only followed, to the Applications for this cluster.
  const children = mayBeHub ? all.filter(({ object }) => isArgoDefinition(object)) : [];
  if (children.length > 0 || !isChecked) {
    const defines = children.map((manifest) => ({ object: manifest.object, manifest }));
    return { ...elsewhere, defines, problems, sources, steps: unknown, ...(failed && { result: FAILED.result }) };
  }

  const permission = await permissionOf(app);
  const project = permission.objection ? undefined : permission.project?.object;
  const scope = { ...installation, application, project };
  const { kept, repeated } = lastOfEach(all.map(asApplied), namespace);
  const excluded = kept.filter(({ object }) => isExcluded(scope, identityOf(object)));
  const manifests = kept.filter((manifest) => isSynced(manifest.object) && !excluded.includes(manifest));
  const homeless = new Set(namespace ? [] : manifests.map(({ object }) => identityKey(identityOf(object))));
  const isGenerated = setOwning(application) !== undefined;
  const rendered = kept.map(({ object }) => object);
  const implied = impliedNamespace(definition, rendered);
  const refusal = permission.objection;
  // Both are shown on a line of the Application.
  if (refusal ?? implied?.manifest) await definition.manifest?.findLines?.();
  const otherSteps = async (): Promise<Step[]> => {
    if (failed) return [];
    if (live.is === 'unreadable' && !options.gitops) return [unchecked(address, unread(live, UNREAD_STATUS))];
    // An Application that is yet to be created has nothing to prune.
    if (live.is === 'absent' && !options.gitops) return [];
    const pruned = await prunedByApplication({ scope, live: ifPresent(live), rendered, world, scene, options });
    return [...pruned, ...(await noLongerManaged(implied, definition, ifPresent(live), world)), ...(await leftHere())];
  };
  const managedNamespace = failed ? undefined : implied?.manifest;
  const applied = managedNamespace ? [managedNamespace, ...manifests] : manifests;
  const history = new History(app, sources, scene);
  const syncing = { app, scope, history, manifests: applied, managedNamespace, otherSteps };
  const conclude = async (predicted: readonly PlanItem[], others: World): Promise<PlanItem[]> => {
    const items = await concluded(predicted, syncing);
    const syncs = items.some(({ step }) => changesSomething(step) && !step.blockedBy);
    const namespaces = syncs && implied && !managedNamespace ? await creationOf(implied, scope, others) : [];
    return [...items, ...namespaces.map((step) => ({ step, options }))];
  };
  const blockedBy = refusal && {
    identity: address.identity,
    why: `Argo CD refuses to sync the Application ${address.identity.name}`,
  };
  return {
    ...(failed ? FAILED : EMPTY),
    manifests: applied,
    problems: refusal ? [...problems, problemOf(refusal, app, permission.project, sources)] : problems,
    sources,
    inputs,
    // With no line of the Application to stand on, a file serves a finding better than the source's folder.
    entry: definition.manifest ? undefined : inputs.find((file) => sources.includes(file)),
    namespace,
    steps: unknown,
    notes: [
      ...app.notes,
      ...notes,
      ...about(repeated, 'more than once. Argo CD applies the last copy.'),
      ...about(excluded, 'too, which argocd-cm hides from Argo CD. That is not applied.'),
    ],
    runsOnAnyCommit: syncsAtAnyCommit(app),
    implied: implied ? [implied.object] : [],
    procedure: {
      order: syncOrder(application),
      otherSteps,
      blockedBy,
      staysFailed: ({ object }) => (saysTheSame(sourcesOf(object), sourcesOf(application)) ? NO_SECOND_TRY : undefined),
      conclude: failed || refusal ? undefined : conclude,
      choose: (lookup) => {
        const identity = identityOf(lookup.manifest);
        const lacksNamespace = Boolean(identity.namespace) && homeless.has(identityKey({ ...identity, namespace }));
        const isImplied = implied !== undefined && identityKey(identity) === identityKey(identityOf(implied.object));
        const choice = choiceOf(lookup, installation, { application, isGenerated, lacksNamespace, isImplied, project });
        const all = [choice.unverified ?? [], permission.unverified ?? []].flat();
        return Promise.resolve({ ...choice, unverified: all, definitionSource: definition.manifest });
      },
    },
  };
}

/** An automated Application that is OutOfSync already waits only for a new commit, whatever that changes. */
function syncsAtAnyCommit({ definition: { object }, live, repository }: App): boolean {
  const isOutOfSync = stringAt(ifPresent(live), 'status', 'sync', 'status') === 'OutOfSync';
  return isOutOfSync && isAutomated(object) && originsIn(object).some(({ url }) => repository.isOurs(url));
}

/** On the Application's own line. One that only the cluster has is shown on its project, or else on one of its files. */
function problemOf(
  { why, advice, pointer }: Objection,
  { definition, repository }: App,
  project: Definition | undefined,
  sources: readonly string[],
): SourceProblem {
  const message = `Argo CD will not sync the Application ${identityOf(definition.object).name}: ${why}. ${advice}`;
  const written = definition.manifest?.locate(pointer) ?? project?.manifest?.locate(['spec']);
  return { message, location: written?.[0] ?? startOf(sources[0] ?? repository.root) };
}

const NO_SECOND_TRY = 'Argo CD does not try one commit again for a change that leaves the sources as they are';
const UNREAD_STATUS = 'The live Application cannot be read, so it is not known what a sync prunes.';

function isArgoDefinition(object: KubeObject): boolean {
  return [APPLICATION, APPLICATION_SET].includes(groupKindOf(identityOf(object)));
}

/** Argo CD fills in no placeholder and decrypts nothing. It names a hook that has only a `generateName`. */
function asApplied(manifest: Manifest): Manifest {
  const { object, fragment } = manifest;
  if (!fragment || at(object, 'sops') !== undefined) return manifest;
  const hook = hookOf(object);
  if (hook && !identityOf(object).name && !named.has(object)) {
    // The real name has the commit and the time in place of the zeros.
    const name = `${stringAt(object, 'metadata', 'generateName')}0000000-${hook.phases[0]?.toLowerCase()}-0000000000`;
    named.set(object, withValue(object, ['metadata', 'name'], name));
  }
  return Object.create(manifest, { object: { value: named.get(object) ?? object }, fragment: {} }) as Manifest;
}

/** Of several objects with one name, the last is applied. */
function lastOfEach(manifests: Manifest[], usual: string | undefined): { kept: Manifest[]; repeated: Manifest[] } {
  const byName = new Map<string, Manifest>();
  const repeated: Manifest[] = [];
  for (const [i, manifest] of manifests.entries()) {
    const { namespace = usual, ...identity } = identityOf(manifest.object);
    const key = stringAt(manifest.object, 'metadata', 'generateName')
      ? `${i}`
      : identityKey({ ...identity, namespace });
    if (byName.has(key)) repeated.push(manifest);
    byName.set(key, manifest);
  }
  return { kept: [...byName.values()], repeated };
}

function about(manifests: Manifest[], ending: string): string[] {
  const names = manifests.map(({ object }) => identityOf(object)).map(({ kind, name }) => `${kind} ${name}`);
  return names.length > 0 ? [`The Application's sources have ${listed(names)} ${ending}`] : [];
}
