import type { Path } from '../engine/path';
import type { Finding } from './finding';

/** `why` is one or more whole sentences: the cause, and the next step. */
export function notChecked(reason: string, why: string, path: Path = []): Finding {
  return { code: 'not-checked', severity: 'information', path, message: `Not checked. ${why}`, managers: [], reason };
}
