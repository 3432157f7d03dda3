import { objectAt, stringAt } from '../engine/json';
import { entriesOf, type Entry } from '../engine/managed-fields';
import { annotation, type KubeObject, LAST_APPLIED, withAnnotation } from '../engine/object';
import type { Target, WriteResult } from '../engine/write';
import { adoptEntries } from '../engine/writes/adopt';
import { type ApplyOptions, KUBECTL, serverSideApply } from '../engine/writes/apply';
import { LAST_APPLIED_PATH } from '../engine/writes/last-applied';
import type { LiveTarget } from '../engine/writes/patch';
import type { Prediction } from './applier';

type Outcome = Pick<Prediction, 'result' | 'adopted' | 'stopsHalfway' | 'request'>;

/**
 * `kubectl apply --server-side`: the apply and, if client-side apply has written the object before, up to three more
 * writes that take over its fields. A failure of any of those is only a warning.
 */
export function applyServerSide(manifest: KubeObject, target: Target, options: ApplyOptions): Outcome {
  const result = serverSideApply(manifest, target, options);
  const outcome =
    result.status === 'stored' ? migrate(manifest, { ...target, live: result.object }, options) : { result };
  return { ...outcome, request: { type: 'apply', body: manifest } };
}

function migrate(manifest: KubeObject, target: LiveTarget, options: ApplyOptions): Outcome {
  const applied: WriteResult = { status: 'stored', object: target.live };
  const saved = options.manager === KUBECTL ? saveLastApplied(target) : applied;
  if (saved.status !== 'stored') return { result: saved.status === 'unknown' ? saved : applied };

  const names = ownersOfLastApplied(saved.object, 'Update').map((entry) => entry.manager);
  const isClientSide = (entry: Entry): boolean => entry.operation === 'Update' && names.includes(entry.manager);
  const { object, adopted } = adoptEntries(saved.object, options.manager, isClientSide);
  if (adopted.length === 0) return { result: saved };

  const halfway: Outcome = { result: { status: 'stored', object }, adopted, stopsHalfway: true };
  // The writes so far have made a resourceVersion in the manifest stale.
  if (stringAt(manifest, 'metadata', 'resourceVersion')) return halfway;
  const again = serverSideApply(manifest, { ...target, live: object }, options);
  return again.status === 'stored' || again.status === 'unknown' ? { result: again, adopted } : halfway;
}

/** Gives last-applied an owner of its own, so that the second apply does not prune it. */
function saveLastApplied(target: LiveTarget): WriteResult {
  const { kind, live } = target;
  const text = annotation(live, LAST_APPLIED);
  if (text === undefined || ownersOfLastApplied(live, 'Apply').length > 0) return { status: 'stored', object: live };
  const { name = null } = objectAt(live, 'metadata') ?? {};
  const stub = { apiVersion: kind.resource.apiVersion, kind: kind.resource.kind, metadata: { name } };
  return serverSideApply(withAnnotation(stub, LAST_APPLIED, text), target, { manager: 'kubectl-last-applied' });
}

function ownersOfLastApplied(object: KubeObject, operation: Entry['operation']): Entry[] {
  return entriesOf(object).filter((entry) => entry.operation === operation && entry.fields.has(LAST_APPLIED_PATH));
}
