import { givenAmong } from '../choose';
import { ifPresent, known } from '../../engine/fact';
import { stringAt } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import { unread } from '../../world/world';
import { Undecided } from '../../findings/not-checked';
import { listed } from '../../findings/wording';
import type { Choice, Lookup } from '../../units/tool';
import { applicationOverride } from './overrides';
import { hookOf, isOnlyForFailure, isSynced } from './send/hooks';
import type { Sync } from './send/options';
import { argocd } from './send/sync';
import { labelledApplication, trackedApplication } from './send/tracking';
import { APPLICATION, findApplication, type Installation, installationOf } from './settings';

const NO_APPLICATION =
  'The Argo CD Application was not found, so its sync options and ignore rules are not known. Name its file with --gitops.';
const UNREAD_APPLICATION =
  'The Argo CD Application cannot be read, and its sync options could replace or recreate this object. Name its file with --gitops, or get the right to read it.';

/** For an object that is checked outside its Application's unit: the flags and the live marks lead to the Application. */
export async function chooseByMarks(lookup: Lookup): Promise<Choice> {
  const { world, givenDefinitions } = lookup;
  const { live } = lookup.target;
  const usual = await installationOf(undefined, world, givenDefinitions);
  const id = trackedApplication(live) ?? labelledApplication(live, usual.settings);
  const [name, namespace] = id?.split('_').reverse() ?? [];
  const definitionSource = givenAmong(givenDefinitions, APPLICATION, name)?.manifest;
  const found =
    definitionSource || !name ? known(definitionSource?.object) : await findApplication(world, name, namespace);
  const application = ifPresent(found);
  requirePredictable(lookup, application, id);
  const choice = choiceOf(lookup, application ? await installationOf(application, world, givenDefinitions) : usual, {
    application,
  });
  if (found.is === 'unreadable') return { applier: choice.applier, doubt: unread(found, UNREAD_APPLICATION) };
  return found.is === 'absent' ? { applier: choice.applier, notes: [NO_APPLICATION] } : { ...choice, definitionSource };
}

/** How one Argo CD syncs one object. */
export function choiceOf(
  { options, manifest, target }: Lookup,
  { remarks, ...installation }: Installation,
  about: Pick<Sync, 'application' | 'isGenerated' | 'lacksNamespace' | 'isImplied' | 'project'>,
): Choice {
  const serverSide = typeof options.serverSide === 'boolean' ? options.serverSide : undefined;
  const applier = argocd({ ...installation, ...about, serverSide, manifest, live: target.live });
  const hook = hookOf(manifest);
  const again = hook?.isRemade ? 'deletes its last copy and creates it again' : 'applies it';
  const how = stringAt(manifest, 'metadata', 'generateName') ? 'creates one more, under a new name' : again;
  const notes = hook
    ? [
        `This is a ${listed(hook.phases)} hook. ${isOnlyForFailure(manifest) ? 'A sync that fails' : 'Each sync'} ${how}.`,
      ]
    : [];
  return { applier, madeFrom: [installation, about], ...remarks, notes: [...(remarks.notes ?? []), ...notes] };
}

/** Refuses where the manifest might not be what a sync applies. */
function requirePredictable(lookup: Lookup, application: KubeObject | undefined, id: string | undefined): void {
  const { manifest, options, chart } = lookup;
  const refuse = (why: string): never => {
    throw new Undecided('beyond-model', why);
  };
  if (!isSynced(manifest) || isOnlyForFailure(manifest)) {
    refuse('This is a hook that an ordinary Argo CD sync does not apply.');
  }
  // Only Argo CD's own output has the tracking id already.
  if (trackedApplication(manifest) !== undefined) return;
  if (chart && id && !application) {
    refuse(`The Argo CD Application ${id} was not found, and may give this chart values. Name its file with --gitops.`);
  }
  const setting = application && applicationOverride(application, manifest, options);
  if (!setting) return;
  const flags = /valueFiles|parameters/.test(setting) ? 'Give the same with --values and --set, or check' : 'Check';
  refuse(
    `The Argo CD Application ${identityOf(application).name} may change this object through ${setting}. ${flags} its checkout with --repo.`,
  );
}
