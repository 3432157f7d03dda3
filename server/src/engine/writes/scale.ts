import { FieldSet } from '../field-set';
import { at, type Json, type JsonObject, listAt, objectAt, stringAt, withValue } from '../json';
import { entriesOf, type Entry } from '../managed-fields';
import { fieldPath, nameOf, type Path } from '../path';
import { Schema } from '../schema';
import { decode } from '../store/decode';
import { commit, requireSchema } from './commit';
import { dispossess, distinctEntries } from './ownership';
import { applyPatch, type LiveTarget, type Patch, type Patched, requireAccepted } from './patch';
import { attempt, giveUp, refuse } from './refusal';

const MAX_REPLICAS = 2 ** 31 - 1;
/** What the Scale of a custom resource with no count holds, so that a patch has to set one. */
const UNSET = -(2 ** 31);

/** A patch of the scale subresource. It is written against a Scale object, and moves one field of the real one. */
export function patchScale(request: Patch, target: LiveTarget, manager: string): Patched {
  const { kind, live } = target;
  let patched: JsonObject | undefined;
  const result = attempt(() => {
    requireSchema(target);
    const pointer = replicasPointer(target);
    requireAccepted(request, target);
    const current = at(live, ...pointer) ?? UNSET;
    const scale = applyPatch(Schema.FREE, scaleOf(live, current), request);
    const wanted = countIn(scale, pointer);
    patched = withValue(live, pointer, wanted);
    for (const name of ['uid', 'resourceVersion']) {
      patched = withValue(patched, ['metadata', name], at(scale, 'metadata', name) ?? at(live, 'metadata', name));
    }
    const path = fieldPath(...pointer);
    const entries = wanted === current ? splitOwners(target, path) : moveOwnership(target, path, wanted, manager);
    return commit(decode(kind, patched).object, entries, { ...target, subresource: 'scale' });
  });
  return { result, patched };
}

function replicasPointer({ kind, live, definition }: LiveTarget): string[] {
  const { kind: name, apiVersion, subresources } = kind.resource;
  if (!subresources.includes('scale')) refuse('bad-patch', [], `${name} has no scale subresource`);
  if (kind.builtIn) return ['spec', 'replicas'];
  const version = listAt(definition, 'spec', 'versions').find((v) => apiVersion.endsWith(`/${stringAt(v, 'name')}`));
  const declared = stringAt(version, 'subresources', 'scale', 'specReplicasPath');
  if (declared) return declared.split('.').slice(1);
  // An earlier scale has left the path in its entry.
  const scaled = entriesOf(live).find((entry) => entry.subresource === 'scale' && entry.apiVersion === apiVersion);
  const names = scaled?.fields.paths()[0]?.flatMap((element) => nameOf(element) ?? []);
  return (
    names ?? giveUp(`Only the CRD of ${name} says which field its scale subresource sets, and it could not be read.`)
  );
}

/** A Scale leaves out a count of 0. */
function scaleOf(live: JsonObject, replicas: Json): JsonObject {
  const { name, namespace, uid, resourceVersion } = objectAt(live, 'metadata') ?? {};
  const known = Object.entries({ name, namespace, uid, resourceVersion }).filter(([, value]) => value !== undefined);
  return {
    apiVersion: 'autoscaling/v1',
    kind: 'Scale',
    metadata: Object.fromEntries(known) as JsonObject,
    spec: replicas === 0 ? {} : { replicas },
    status: { replicas: at(live, 'status', 'replicas') ?? 0 },
  };
}

function countIn(scale: JsonObject, pointer: string[]): number {
  const count = at(scale, 'spec', 'replicas') ?? 0;
  const path = fieldPath(...pointer);
  if (typeof count !== 'number' || !Number.isInteger(count)) refuse('wrong-type', path, 'must be a whole number');
  if (count < 0 || count > MAX_REPLICAS) refuse('invalid-value', path, `must be between 0 and ${MAX_REPLICAS}`);
  return count;
}

function moveOwnership(target: LiveTarget, path: Path, count: number, manager: string): Entry[] {
  const fields = FieldSet.of([path]);
  const before = distinctEntries(entriesOf(target.live));
  const others = dispossess(before, { written: fields, removed: FieldSet.EMPTY });
  // To the Scale, 0 is a removal; and a Scale whose count has no owner is an object that nobody tracks.
  if (count === 0 || !before.some((entry) => entry.fields.has(path))) return others;
  const { apiVersion } = target.kind.resource;
  return [...others, { manager, operation: 'Update', subresource: 'scale', apiVersion, fields }];
}

/** An unchanged count comes back from the Scale as a second entry of each updater, which the next write forgets. */
function splitOwners({ kind, live }: LiveTarget, path: Path): Entry[] {
  const fields = FieldSet.of([path]);
  return distinctEntries(entriesOf(live)).flatMap((entry) =>
    entry.operation === 'Update' && entry.fields.has(path)
      ? [
          { ...entry, fields, apiVersion: kind.resource.apiVersion, time: undefined },
          { ...entry, fields: entry.fields.minus(fields) },
        ]
      : [entry],
  );
}
