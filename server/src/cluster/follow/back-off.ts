import type { Unavailable } from '../cluster';
import type { Limits } from '../limits';

const REFUSAL_FACTOR = 6;

/** The pause after the given number of failures in a row. Rights and kinds change more slowly than networks do. */
export function backOff(failures: number, cause: Unavailable | undefined, limits: Limits): number {
  const slow = !cause || ['forbidden', 'unknown-kind', 'too-large'].includes(cause.reason);
  const pause = Math.min(limits.retryFirst * 2 ** (failures - 1), limits.retryLongest) * (slow ? REFUSAL_FACTOR : 1);
  // Uneven pauses keep many watches from coming back at the same moment.
  return pause * (1 - Math.random() / 4);
}
