import { at } from '../../engine/json';
import { annotation, identityOf, type KubeObject } from '../../engine/object';
import { masked, SHORTEST_TELLTALE } from '../../engine/secret';
import { type World, unread } from '../../world/world';
import { notChecked } from '../../findings/not-checked';
import { orphan, type Step, unchecked } from '../../plan/step';
import { KEEP } from '../helm/hooks';
import { uninstallSteps } from '../helm/pruning';
import { isSameObject, readRelease, type Release } from '../helm/release';
import { RELEASE_NAME } from '../helm/send/upgrade';
import { lostAccount } from './suspension';
import { type Installed, installedBy } from './helm-release-name';
import { findIn } from './helm-release-source';
import { releaseValues } from './helm-release-values';

/** A release that Flux uninstalls to install another in its place. */
export interface Reinstall {
  /** The HelmRelease as the cluster has it. */
  live: KubeObject;
  installed: Installed;
  /** Absent if its record cannot be read. */
  release?: Release;
  /** A clause. */
  cause: string;
}

/** What goes, or is left behind, when a HelmRelease is deleted. */
export async function releaseSteps(live: KubeObject, world: World): Promise<Step[]> {
  const identity = identityOf(live);
  const isSuspended = at(live, 'spec', 'suspend') === true;
  if (at(live, 'spec', 'kubeConfig')) {
    const doubt = `The HelmRelease ${identity.name} deploys to another cluster, and uninstalls its release there.`;
    return isSuspended ? [] : [unchecked(world.addressOf(identity), notChecked('beyond-model', doubt))];
  }
  const { name, storage } = installedBy(live);
  const record = await readRelease(world, name, storage);
  if (record.is === 'absent') return [];
  if (record.is === 'unreadable') {
    const consequence = `The release ${name} ${isSuspended ? 'stays behind' : 'is uninstalled'}, and its objects are not known.`;
    return [unchecked(world.addressOf(identity), unread(record, consequence))];
  }
  const why = `its release is uninstalled with the HelmRelease ${identity.name}`;
  const steps = await removalSteps(live, record.value, world, why);
  const spared = isSuspended ? 'the HelmRelease is deleted while it is suspended' : await lostAccount(live, world);
  if (!spared) return steps;
  return steps.map((step) => {
    if (step.type !== 'delete') return step;
    const { kind, live: object } = step.stored;
    return orphan(
      { ...world.addressOf(step.identity), kind, live: object },
      `the HelmRelease ${identity.name}`,
      spared,
    );
  });
}

/** A preview shows what is deleted, so what the release took from Secrets is hidden in it. */
async function removalSteps(live: KubeObject, release: Release, world: World, why: string): Promise<Step[]> {
  const [steps, given] = await Promise.all([
    uninstallSteps(release, installedBy(live).namespace, world, 'Flux', why),
    releaseValues({ object: live }, { find: findIn(world), world }).catch(() => undefined),
  ]);
  const values = given?.hidden.filter((text) => text.length >= SHORTEST_TELLTALE) ?? [];
  const keepsDependents = at(live, 'spec', 'uninstall', 'deletionPropagation') === 'orphan';
  return steps.map((found) => {
    const step = found.type === 'delete' ? { ...found, keepsDependents } : found;
    if (values.length === 0 || (step.type !== 'delete' && step.type !== 'orphan')) return step;
    return { ...step, stored: { ...step.stored, live: masked(step.stored.live, { paths: [], values }) } };
  });
}

/** Whether the uninstall deletes this live object. */
export function isUninstalled(live: KubeObject, { installed, release }: Reinstall): boolean {
  const objects = release?.objects ?? (annotation(live, RELEASE_NAME) === installed.name ? [live] : []);
  const recorded = objects.find((object) => isSameObject(object, identityOf(live), installed.namespace));
  return recorded !== undefined && annotation(recorded, KEEP.annotation)?.trim().toLowerCase() !== KEEP.value;
}

/** What the uninstall deletes and the install does not make again. `made` is empty if that is not known. */
export async function reinstallSteps(
  { live, installed, release, cause }: Reinstall,
  made: { objects: readonly KubeObject[]; namespace: string },
  world: World,
): Promise<Step[]> {
  if (!release) {
    const doubt = `Objects are deleted, because ${cause}. Which ones is not known: it takes the right to list Secrets in ${installed.storage}.`;
    return [unchecked({ identity: identityOf(live) }, notChecked('forbidden', doubt))];
  }
  const isMade = ({ identity }: Step): boolean =>
    made.objects.some((object) => isSameObject(object, identity, made.namespace));
  return (await removalSteps(live, release, world, cause)).filter((step) => !isMade(step));
}
