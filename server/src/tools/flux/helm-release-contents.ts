import { annotation, identityOf, type KubeObject } from '../../engine/object';
import { DEFINITIONS, type World } from '../../world/world';
import { Undecided } from '../../findings/not-checked';
import { InputError } from '../../manifest/input-error';
import type { Manifest } from '../../manifest/manifest';
import { type Step, unchecked } from '../../plan/step';
import { redact } from '../../render/problem';
import { targetOf } from '../../units/destination';
import { failure } from '../../units/scene';
import type { Choice, Lookup } from '../../units/tool';
import { deployingUser } from '../../units/procedure';
import { type UnitBuild, type Contents, EMPTY, FAILED, type PlanItem, type Unit } from '../../units/unit';
import { chooseHelm, unreadRecord } from '../helm/choose';
import { HOOK } from '../helm/hooks';
import { helmOrder } from '../helm/order';
import { prunedSteps } from '../helm/pruning';
import { forbiddenRecord } from '../helm/record-rights';
import { refusingRepeats } from '../helm/repeats';
import { accountOf } from './account';
import { releaseMarks } from '../helm/send/upgrade';
import { recreating } from '../send/applier';
import { marksIn, withMarks } from '../send/marks';
import { missingDependency } from './dependencies';
import { controlledBy, definitionApplier, detectsDrift, HELM_UPGRADE } from './helm-release-applier';
import { standstill, withStandstill } from './helm-release-idle';
import { HELM_PREFIX } from './helm-release-name';
import { createdNamespace, namespaceSteps } from './helm-release-namespace';
import { hiding } from './helm-release-objects';
import { type ReleaseJob, releaseObjects, type ReleaseObjects } from './helm-release-render';
import { ReleaseState } from './helm-release-state';
import { isUninstalled, reinstallSteps } from './helm-release-uninstall';
import { withDefinition } from './kustomization';
import { remadeClaims, remedied } from './remediation';
import { driftCorrection } from './send/drift';
import { fluxMarks } from './send/reconcile';
import { suspendedSource, whileStopped } from './suspension';

const copies = new WeakMap<KubeObject, WeakMap<KubeObject, KubeObject>>();

/** A failure is a result here, so that it comes with the files that were read and with an uninstall that is due. */
export async function releaseContents(unit: Unit, job: ReleaseJob): Promise<UnitBuild> {
  const { object, manifest } = job.definition;
  let state: ReleaseState | undefined;
  try {
    if (manifest?.fragment) throw new Undecided('fragment', `The chart's objects are not known. ${manifest.fragment}`);
    state = await ReleaseState.of(object, job.repository.world, targetOf(job.repository));
    const made = await releaseObjects(job, state);
    const { problems } = made;
    return problems ? failed({ ...EMPTY, problems }, job, state) : await succeeded(made, job, state);
  } catch (error) {
    job.scene.signal?.throwIfAborted();
    const isUnplaced = error instanceof InputError && !error.location;
    return failed(failure(unit, isUnplaced ? new InputError(error.message, job.home) : error), job, state);
  }
}

/** Nothing is pruned on the word of a failed render. What an uninstall deletes does not depend on it. */
function failed(contents: Contents, { definition, repository }: ReleaseJob, state?: ReleaseState): UnitBuild {
  const hidden = definition.manifest?.secrets?.values ?? [];
  const nothing = { objects: [], namespace: '' };
  return {
    ...contents,
    result: FAILED.result,
    problems: contents.problems.map((problem) =>
      hidden.length > 0 ? { ...problem, message: `${redact(problem.message, hidden)}.` } : problem,
    ),
    procedure: {
      otherSteps: async () => (state?.reinstall ? reinstallSteps(state.reinstall, nothing, targetOf(repository)) : []),
    },
  };
}

async function succeeded(made: ReleaseObjects, job: ReleaseJob, state: ReleaseState): Promise<UnitBuild> {
  const { definition, notes } = job;
  const { object, chart } = state;
  const { hooks = [], definitions = [] } = made;
  const user = accountOf(object);
  const finished = (manifest: Manifest): Manifest =>
    hiding(withDefinition(manifest, definition), definition.manifest?.secrets?.values ?? []);
  const manifests = made.manifests.map(finished);
  const definitionNames = new Set(definitions.map((each) => identityOf(each.object).name));
  const chooseForEach = (lookup: Lookup): Promise<Choice> =>
    lookup.manifest.kind === DEFINITIONS.kind && definitionNames.has(identityOf(lookup.manifest).name)
      ? Promise.resolve({ applier: definitionApplier(object, state.isServerSide) })
      : choose(lookup, state, made);
  return {
    ...EMPTY,
    manifests: [...definitions, ...[...manifests, ...hooks.map(finished)].map((each) => ownedBy(object, each))],
    chart,
    recorded: made.recorded,
    namespace: chart.namespace,
    implied: createdNamespace(state),
    notes,
    runsOnAnyCommit: made.isStamped && !standstill(object, {}),
    procedure: {
      choose: refusingRepeats(chooseForEach, manifests, chart.namespace),
      blockedBy: standstill(object, made) ?? (await missingDependency(object, job.repository)),
      conclude: (items, world) => concluded(items, made, job, state, world),
      order: helmOrder({
        subject: HELM_UPGRADE,
        installed: state.isUpgrade,
        isDefinition: (each) => definitions.includes(each),
      }),
      user,
      otherSteps: async () => [
        ...(await forbiddenRecord(
          chart,
          deployingUser({ user }, job.options),
          targetOf(job.repository),
          identityOf(object),
          HELM_UPGRADE,
        )),
        ...(await leavingSteps({ ...made, manifests }, job, state)),
      ],
    },
  };
}

async function concluded(
  items: readonly PlanItem[],
  made: ReleaseObjects,
  { options, repository }: ReleaseJob,
  state: ReleaseState,
  world: World,
): Promise<readonly PlanItem[]> {
  const { object } = state;
  if (made.isAsDeployed || made.hasGivenUp || standstill(object, made)) return withStandstill(items, object, made);
  const stopped = made.onlyFrom && (await suspendedSource(made.onlyFrom, world.beside(repository.world)));
  if (stopped) return whileStopped(items, identityOf(object), stopped);
  const isOwn = ({ manifest }: PlanItem): boolean => manifest !== undefined && !made.definitions?.includes(manifest);
  // A unit that is held back as a whole creates no Namespace either.
  const namespaces = items.every(({ step }) => step.blockedBy) ? [] : await namespaceSteps(state, world);
  const sent = withStandstill(items, object, made);
  const claims = await remadeClaims(sent, made.installHooks ?? [], state, world);
  return [...remedied(sent, state, isOwn), ...[...namespaces, ...claims].map((step) => ({ step, options }))];
}

async function choose(lookup: Lookup, state: ReleaseState, { isAsDeployed }: ReleaseObjects): Promise<Choice> {
  const { object, chart, traits, release, reinstall } = state;
  const { live } = lookup.target;
  if (isAsDeployed && detectsDrift(object)) {
    const marks = withMarks(
      withMarks({}, fluxMarks(HELM_PREFIX, object, live)),
      releaseMarks(chart.name, chart.namespace),
    );
    return { applier: driftCorrection(object, marksIn(marks.metadata)), madeFrom: [object.spec, marks] };
  }
  // The HelmRelease settles the method, whatever flags are meant for other tools.
  const asked = { ...lookup, release, options: { ...lookup.options, serverSide: undefined } };
  const choice = await chooseHelm(asked, controlledBy(object, traits, lookup));
  if (!reinstall || !live || annotation(lookup.manifest, HOOK) !== undefined) return choice;
  return isUninstalled(live, reinstall)
    ? { applier: recreating({ ...choice.applier, subject: 'Flux' }, reinstall.cause) }
    : choice;
}

async function leavingSteps(made: ReleaseObjects, job: ReleaseJob, state: ReleaseState): Promise<Step[]> {
  const { repository, scene, options } = job;
  const world = targetOf(repository);
  const { object, chart, release, reinstall } = state;
  if (reinstall) {
    const objects = made.manifests.map((manifest) => manifest.object);
    return reinstallSteps(reinstall, { objects, namespace: chart.namespace }, world);
  }
  if (!release) {
    const { finding } = unreadRecord('the objects that an upgrade deletes are not known');
    return state.isUpgrade ? [unchecked({ identity: identityOf(object) }, finding)] : [];
  }
  const place = { world, options, givenDefinitions: [], tools: scene.tools, shell: scene.workspace.host.shell };
  return prunedSteps({ ...place, release, chart, rendering: made, hooks: made.hooks, subject: HELM_UPGRADE });
}

/** Answers are kept by instance, and an edit of the HelmRelease can change them without changing what is rendered. */
function ownedBy(release: KubeObject, manifest: Manifest): Manifest {
  const own = copies.get(release) ?? new WeakMap<KubeObject, KubeObject>();
  const object = own.get(manifest.object) ?? { ...manifest.object };
  copies.set(release, own.set(manifest.object, object));
  return { ...manifest, object };
}
