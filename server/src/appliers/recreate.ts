import type { KubeObject } from '../engine/object';
import type { Target } from '../engine/write';
import type { Applier, Prediction } from './applier';

/** For tools that answer a refused update by deleting the object and creating it again. */
export function orRecreate(
  predict: Applier['predict'],
  setting: string,
  manifest: KubeObject,
  target: Target,
): Prediction {
  const updated = predict(manifest, target);
  if (!target.live || updated.result.status !== 'invalid') return updated;
  const created = predict(manifest, { ...target, live: undefined });
  const recreates = `the server refuses the update, and ${setting} is set`;
  return created.result.status === 'stored' ? { ...created, request: undefined, recreates } : updated;
}
