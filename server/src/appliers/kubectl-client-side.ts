import { withValue } from '../engine/json';
import { annotation, type KubeObject, LAST_APPLIED } from '../engine/object';
import type { Target } from '../engine/write';
import { withoutNulls } from '../engine/writes/json-merge';
import { LAST_APPLIED_PATH, lastAppliedOf, withLastApplied } from '../engine/writes/last-applied';
import { patchThreeWay } from '../engine/writes/patch';
import { replace, type UpdateOptions } from '../engine/writes/update';
import type { Prediction } from './applier';

/** kubectl's client-side apply. Its version is taken to be the server's. */
export function applyClientSide(
  manifest: KubeObject,
  target: Target,
  options: UpdateOptions,
): Pick<Prediction, 'result' | 'request'> {
  const { kind, live } = target;
  const modified = withLastApplied(kind, manifest);
  if (!live) {
    const pruned = kind.server.minor >= 31 ? withoutNulls(modified) : modified;
    const body = withValue(pruned, ['metadata', 'resourceVersion'], undefined);
    return { result: replace(body, target, options), request: { type: 'create', body } };
  }
  const original = lastAppliedOf(live);
  if (!original && annotation(live, LAST_APPLIED)) {
    const detail = 'is not a JSON object in the live object, so kubectl cannot compute a patch';
    return { result: { status: 'invalid', problems: [{ cause: 'bad-patch', path: LAST_APPLIED_PATH, detail }] } };
  }
  const { result, request } = patchThreeWay(original ?? {}, modified, { ...target, live }, options);
  return { result, request: request && { type: request.type, body: request.patch } };
}
