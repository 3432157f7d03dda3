import { givenAmong } from '../choose';
import { at, stringAt } from '../../engine/json';
import { groupKindOf, type Identity, identityKey, identityOf, type KubeObject } from '../../engine/object';
import { type World, required, unread } from '../../world/world';
import type { Fix } from '../../findings/finding';
import { notChecked } from '../../findings/not-checked';
import { unsafeOrder } from '../../findings/unsafe-order';
import { listed } from '../../findings/wording';
import type { Options } from '../../options/options';
import { deletion, type LiveObject, orphan, type Removal, type Step, unchecked } from '../../plan/step';
import type { Scene } from '../../units/scene';
import { clusterOf, isInCluster, namesContext } from './destination';
import { deletionHookNotes } from './hooks';
import { KEEP_IN_GIT, keeping } from './keep';
import { isPrunedBefore } from './order';
import { liveProjectOf, PROJECT } from './permission';
import { cascades, fateInDeletion, fateInSync, IGNORED, type Leaving, needsConfirmation } from './send/fates';
import { isLetGo } from './send/hooks';
import { optionsOf } from './send/options';
import { type ArgoScope, markedBy } from './send/tracking';
import { APPLICATION, findApplication, installationOf } from './settings';
import { trackedBy, type Tracking } from './tracked';

/** An Application whose sources have all been rendered. */
export interface Pruning {
  scope: ArgoScope & { application: KubeObject };
  /** The Application as the cluster has it. */
  live: KubeObject | undefined;
  rendered: readonly KubeObject[];
  world: World;
  scene: Scene;
  options: Options;
}

/** The steps for the objects that are tracked to an Application and that no source has. */
export async function prunedByApplication(pruning: Pruning): Promise<Step[]> {
  const { scope, live, rendered, world, options } = pruning;
  const { application } = scope;
  const usual = stringAt(application, 'spec', 'destination', 'namespace');
  // An object of a kind with no namespaces loses the one that it is given.
  const keys = new Set(
    rendered
      .filter((object) => !isLetGo(object))
      .map(identityOf)
      .flatMap((each) => [each.namespace ?? usual, undefined].map((namespace) => identityKey({ ...each, namespace }))),
  );
  const tracking = await trackedBy(scope, live, pruning, (identity: Identity) => keys.has(identityKey(identity)));
  const steps = await stepsOf(tracking, application, world, {
    subject: 'An Argo CD sync',
    fateOf: (object) => fateInSync(scope, object),
    keepsDependents: optionsOf(application).includes('PrunePropagationPolicy=orphan'),
    keep: (liveObject) => keeping(liveObject, live, options, pruning.scene),
  });
  const deletions = steps.filter((step): step is Removal => step.type === 'delete');
  return steps.map((step) => (step.type === 'delete' ? withStrandedApplications(step, deletions) : step));
}

/** Argo CD cannot finish deleting an Application whose AppProject has gone. The project's own finalizer makes it wait. */
function withStrandedApplications(project: Removal, deletions: readonly Removal[]): Removal {
  const { identity, stored } = project;
  if (groupKindOf(identity) !== PROJECT || cascades(stored.live)) return project;
  const stranded = deletions
    .map((step) => step.stored.live)
    .filter((live) => groupKindOf(identityOf(live)) === APPLICATION && at(live, 'spec', 'project') === identity.name)
    .filter((live) => cascades(live) && !isPrunedBefore(live, stored.live));
  if (stranded.length === 0) return project;
  const names = listed(stranded.map((live) => identityOf(live).name));
  const message = `The AppProject ${identity.name} can be deleted before Argo CD has deleted the objects of ${names}, and that deletion then hangs. Remove the Applications first, and the project in a later merge.`;
  return { ...project, findings: [unsafeOrder(message), ...project.findings] };
}

/** A live Application that is pointed at another cluster forgets its objects in this one. */
export async function leftByMove(pruning: Omit<Pruning, 'rendered'>, cluster: string): Promise<Step[]> {
  const { scope, live, world } = pruning;
  const why = `the Application now deploys to ${cluster}, and Argo CD deletes nothing in a former destination`;
  return stepsOf(await trackedBy(scope, live, pruning), scope.application, world, {
    subject: 'An Argo CD sync',
    fateOf: (object) => (fateInSync(scope, object).type === 'ignored' ? IGNORED : { type: 'spared', why }),
  });
}

/** The step for one object that is gone from an input, by the Application that its marks name. */
export async function leftByApplication(live: KubeObject, options: Options, scene: Scene): Promise<Step[] | undefined> {
  const [world, givenDefinitions] = await Promise.all([scene.connect(options), scene.givenDefinitions(options.gitops)]);
  const { settings } = await installationOf(undefined, world, givenDefinitions);
  const { name, namespace } = markedBy(live, settings) ?? {};
  if (!name) return undefined;
  const application =
    givenAmong(givenDefinitions, APPLICATION, name)?.manifest.object ??
    required(await findApplication(world, name, namespace), 'It is not known whether Argo CD deletes this object.');
  if (!application) return undefined;
  const scope = { ...(await installationOf(application, world, givenDefinitions)), application };
  return stepsOf({ objects: [live], hidden: [] }, application, world, {
    subject: 'An Argo CD sync',
    fateOf: (object) => fateInSync(scope, object),
    keep: (liveObject) => keeping(liveObject, application, options, scene),
  });
}

/** What goes with a deleted Application, and what it leaves behind. */
export async function stepsOfDeletion(application: KubeObject, world: World, scene: Scene): Promise<Step[]> {
  if (!isInCluster(application) && !namesContext(application, world)) {
    const why = `The objects of this Application go with it, in the cluster ${clusterOf(application)}, which was not read.`;
    const address = world.addressOf(identityOf(application));
    return cascades(application) ? [unchecked(address, notChecked('beyond-model', why))] : [];
  }
  const installation = await installationOf(application, world, []);
  const scope = { ...installation, application, project: await liveProjectOf(application, installation, world) };
  const tracked = await stepsOf(await trackedBy(scope, application, { world, scene }), application, world, {
    subject: 'Argo CD',
    fateOf: (object) => fateInDeletion(scope, object),
    keep: (liveObject) => keeping(liveObject, application, {}, scene),
  });
  const steps = tracked.map((step) => ({ ...step, notes: [...step.notes, ...deletionHookNotes(application)] }));
  const held = steps.find(
    (step) => step.type === 'delete' && needsConfirmation('Delete', step.stored.live, application),
  );
  if (!held) return steps;
  const why = `Argo CD waits for someone to confirm that ${held.identity.kind} ${held.identity.name} is deleted`;
  return steps.map((step) => ({ ...step, blockedBy: { identity: identityOf(application), why } }));
}

interface PruneCause {
  subject: string;
  fateOf(live: KubeObject): Leaving;
  /** Undefined if no command can keep it. */
  keep?(liveObject: LiveObject): Fix | undefined;
  keepsDependents?: boolean;
}

async function stepsOf(tracking: Tracking, application: KubeObject, world: World, cause: PruneCause): Promise<Step[]> {
  const identity = identityOf(application);
  const steps = await Promise.all(
    tracking.objects.map(async (object): Promise<Step[]> => {
      const fate = cause.fateOf(object);
      if (fate.type === 'ignored') return [];
      const liveObject = await world.liveObjectOf(object);
      const fix = cause.keep?.(liveObject);
      if (fate.type === 'spared') return [orphan(liveObject, `the Application ${identity.name}`, fate.why)];
      const step = deletion(liveObject, cause.subject, fix ? fate.why : `${fate.why}. ${KEEP_IN_GIT}`, fix && [fix]);
      return [{ ...step, keepsDependents: cause.keepsDependents }];
    }),
  );
  const [first] = tracking.hidden;
  if (!first) return steps.flat();
  const unknown = listed(tracking.hidden.map(({ what }) => what));
  const consequence = `It is not known whether Argo CD deletes more of the Application ${identity.name}: ${unknown} cannot be read.`;
  return [...steps.flat(), unchecked(world.addressOf(identity), unread(first.fact, consequence))];
}
