import { annotation, type KubeObject, LAST_APPLIED } from '../engine/object';
import type { Target, WriteResult } from '../engine/write';
import { withoutNulls } from '../engine/writes/json-merge';
import { LAST_APPLIED_PATH, lastAppliedOf, withLastApplied } from '../engine/writes/last-applied';
import { patchThreeWay } from '../engine/writes/patch';
import { replace, type UpdateOptions } from '../engine/writes/update';

/** kubectl's client-side apply. Its version is taken to be the server's. */
export function applyClientSide(manifest: KubeObject, target: Target, options: UpdateOptions): WriteResult {
  const { kind, live } = target;
  const modified = withLastApplied(manifest);
  if (!live) return replace(kind.server.minor >= 31 ? withoutNulls(modified) : modified, target, options);
  const original = lastAppliedOf(live);
  if (!original && annotation(live, LAST_APPLIED)) {
    const detail = 'is not a JSON object in the live object, so kubectl cannot compute a patch';
    return { status: 'invalid', problems: [{ cause: 'bad-patch', path: LAST_APPLIED_PATH, detail }] };
  }
  return patchThreeWay(original ?? {}, modified, { ...target, live }, options);
}
