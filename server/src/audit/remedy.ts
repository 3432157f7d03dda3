import type { Path } from '../engine/path';
import type { Applier } from '../tools/send/applier';
import type { Examined } from './examine';
import type { Rewrite } from './rewrites';

/** One way out of a finding, not yet tried. */
export interface Remedy {
  title: string;
  /** What its command does to the live object. */
  rewrite?: Rewrite;
  /** What the user does to the source afterwards. */
  edit?: Rewrite;
  /** The deploy that must come next, if that is not the audited one. */
  applier?: Applier;
  /** `safe` loses nothing, `planned` belongs in the script though it takes a decision, and `other` does not. */
  rank: 'safe' | 'planned' | 'other';
  /** Set if its command is meant to change values. */
  writes?: true;
  /** Set if it is about whole units, so that there is nothing to try on this object. */
  isAdvice?: true;
  /** The words after `kubectl` of such a remedy. */
  words?: string[];
  /** The field that the next deploy must leave as it is. */
  keeps?: Path;
}

export const NO_CHANGE = '(no value changes)';

export const MARKING = 'Mark the object as part of the release';
/** What moves a Flux HelmRelease to server-side apply. */
export const FLUX_SERVER_SIDE = '`spec.upgrade.serverSideApply: enabled`';

export function sourceOf({ claims }: Examined): string {
  return claims.applier?.tool === 'helm' ? 'the chart' : 'the manifest';
}
