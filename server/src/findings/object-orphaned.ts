import type { Identity } from '../engine/object';
import { type Descriptor, type Finding, findingOf, type Fix } from './finding';

/**
 * > ConfigMap old is gone from the Kustomization apps, and will stay in the cluster: the Kustomization does not have
 * > `prune: true`.
 *
 * The object keeps running, and no file describes it any more. Delete it by hand, put its manifest back, or turn
 * pruning on.
 */
export const OBJECT_ORPHANED: Descriptor<'object-orphaned'> = {
  code: 'object-orphaned',
  severity: 'warning',
  meaning: 'An object is gone from the sources, and nothing will delete it.',
};

/** `from` names what no longer has the object, and `spared` is a clause that says why it stays. */
export function objectOrphaned({ kind, name }: Identity, from: string, spared: string, advice: Fix[]): Finding {
  const message = `${kind} ${name} is gone from ${from}, and will stay in the cluster: ${spared}.`;
  return findingOf(OBJECT_ORPHANED, { path: [], message, managers: [], advice });
}
