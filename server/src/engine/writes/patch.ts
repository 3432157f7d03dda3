import { isEmpty, isObject, type Json, type JsonObject } from '../json';
import type { KubeObject } from '../object';
import { type Schema, schemaOf } from '../schema';
import type { Target, WriteResult } from '../write';
import { requireSchema } from './commit';
import { applyMergePatch, threeWayMergePatch, twoWayMergePatch } from './json-merge';
import { applyJsonPatch } from './json-patch';
import { attempt, refuse } from './refusal';
import { applyStrategicPatch } from './strategic/apply';
import { threeWayStrategicPatch } from './strategic/diff';
import { update, type UpdateOptions } from './update';

export interface Patch {
  type: 'strategic' | 'merge' | 'json';
  patch: Json;
}

/** A target whose object exists. */
export type LiveTarget = Target & { live: KubeObject };

export interface Patched {
  result: WriteResult;
  /** The patch that was sent. Absent if the client found nothing to send, or could not make one. */
  request?: Patch;
  /** The object that the patch asked for, before defaults, if it could be followed. */
  patched?: KubeObject;
}

/** One PATCH request that is not an apply. */
export function patchObject(request: Patch, target: LiveTarget, options: UpdateOptions): Patched {
  let patched: KubeObject | undefined;
  const result = attempt(() => {
    requireSchema(target);
    requireAccepted(request, target);
    patched = applyPatch(schemaOf(target.kind), target.live, request);
    return update(patched, target, options);
  });
  return { result, request, patched };
}

/**
 * Sends what `modified` has dropped since `original`, and whatever differs from live: as a strategic merge patch, or
 * for a custom resource as a JSON merge patch.
 */
export function patchThreeWay(
  original: KubeObject,
  modified: KubeObject,
  target: LiveTarget,
  options: UpdateOptions,
): Patched {
  const { kind, live } = target;
  let sent: Patched | undefined;
  const result = attempt(() => {
    requireSchema(target);
    const request: Patch = kind.builtIn
      ? { type: 'strategic', patch: threeWayStrategicPatch(schemaOf(kind), original, modified, live) }
      : { type: 'merge', patch: threeWayMergePatch(original, modified, live) };
    sent = sendUnlessEmpty(request, target, options);
    return sent.result;
  });
  return sent ?? { result };
}

/** Sends only what differs between two manifests, as a JSON merge patch. Drift in other fields stays. */
export function patchTwoWay(
  original: KubeObject,
  modified: KubeObject,
  target: LiveTarget,
  options: UpdateOptions,
): Patched {
  return sendUnlessEmpty({ type: 'merge', patch: twoWayMergePatch(original, modified) }, target, options);
}

function sendUnlessEmpty(request: Patch, target: LiveTarget, options: UpdateOptions): Patched {
  return isEmpty(request.patch)
    ? { result: { status: 'stored', object: target.live } }
    : patchObject(request, target, options);
}

export function requireAccepted({ type }: Patch, { kind }: Target): void {
  if (type !== 'strategic' || kind.builtIn) return;
  refuse('bad-patch', [], 'a custom resource takes no strategic merge patch; use --type merge or --type json');
}

export function applyPatch(schema: Schema, document: JsonObject, { type, patch }: Patch): JsonObject {
  if (type === 'json') return applyJsonPatch(document, patch);
  if (!isObject(patch)) {
    refuse('bad-patch', [], `a ${type} patch must be a map; for a list of operations use --type json`);
  }
  return type === 'merge' ? applyMergePatch(document, patch) : applyStrategicPatch(schema, document, patch);
}
