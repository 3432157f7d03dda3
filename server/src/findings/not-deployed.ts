import { type Descriptor, type Finding, findingOf } from './finding';

/**
 * The object is shown as blocked. It is only information if that is intended, as for a suspended unit.
 * It is an error where the unit then counts as failed, as one does that depends on a suspended Kustomization.
 *
 * > This change will not reach the cluster, because Argo CD compares no hooks, so the Application shop stays Synced.
 * > Sync it by hand, or merge this together with a change to another of its objects.
 *
 * The message says what makes the controller run. The [Flux](flux.md#when-flux-does-not-run) and [Argo
 * CD](argocd.md#whether-it-syncs) pages list the causes.
 */
export const NOT_DEPLOYED: Descriptor<'not-deployed'> = {
  code: 'not-deployed',
  severity: 'warning',
  meaning: 'A change will not reach the cluster, because the controller sees no reason to run.',
};

/** Why a controller does not run. */
export interface Idleness {
  /** A clause: "the Kustomization apps is suspended". */
  why: string;
  /** What makes it run. Whole sentences. */
  advice: string;
  /** Set if someone has stopped it on purpose. */
  isMeant?: boolean;
  /** Set if the controller reports that the unit has failed. */
  isFailure?: boolean;
}

export function notDeployed({ why, advice, isMeant, isFailure }: Idleness): Finding {
  const message = `This change will not reach the cluster, because ${why}. ${advice}`;
  const severity = isFailure ? 'error' : isMeant ? 'information' : 'warning';
  return findingOf(NOT_DEPLOYED, { path: [], message, managers: [], severity });
}
