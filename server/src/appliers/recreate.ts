import type { Target } from '../engine/write';
import type { Prediction } from './applier';

/** For tools that answer a refused update by deleting the object and creating it again, if `setting` is on. */
export function orRecreate(sendTo: (target: Target) => Prediction, setting: string, target: Target): Prediction {
  const updated = sendTo(target);
  if (!target.live || updated.result.status !== 'invalid') return updated;
  const created = sendTo({ ...target, live: undefined });
  const recreates = `the server refuses the update, and ${setting} is set`;
  return created.result.status === 'stored' ? { ...created, request: undefined, recreates } : updated;
}
