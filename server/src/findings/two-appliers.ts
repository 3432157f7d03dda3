import type { Manager } from '../engine/managed-fields';
import { type Descriptor, type Finding, findingOf } from './finding';
import { capitalised, listed } from './wording';

/**
 * > The Kustomization apps and the Kustomization infra both apply this object. Each undoes what the other writes, and
 * > if one of them drops the object it may be deleted.
 *
 * Keep the object in one unit. When you move it, turn pruning off for it until the new unit has applied it.
 */
export const TWO_APPLIERS: Descriptor<'two-appliers'> = {
  code: 'two-appliers',
  severity: 'warning',
  meaning: 'Two units or tools claim one object.',
};

/** `claimants` are phrases such as "the Kustomization apps". */
export function twoAppliers(claimants: readonly string[], managers: Manager[] = []): Finding {
  const who = `${capitalised(listed(claimants))} ${claimants.length > 2 ? 'all' : 'both'} apply this object.`;
  const message = `${who} Each undoes what the other writes, and if one of them drops the object it may be deleted.`;
  return findingOf(TWO_APPLIERS, { path: [], message, managers });
}
