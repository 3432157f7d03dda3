import { claimsOf } from '../claims';
import { compare } from '../compare';
import { FieldSet } from '../field-set';
import { isObject, type Json, type JsonObject, objectAt, parseJson, stringifyJson, withValue } from '../json';
import type { Kind } from '../kind';
import { withoutEntries } from '../managed-fields';
import { annotation, type KubeObject, LAST_APPLIED, withAnnotation } from '../object';
import { fieldPath } from '../path';
import { schemaOf } from '../schema';
import { schemaProblems } from './check';

export const LAST_APPLIED_PATH = fieldPath('metadata', 'annotations', LAST_APPLIED);
const MAX_ANNOTATION_BYTES = 262_144;

// The same live object is asked about on every keystroke.
const parsed = new WeakMap<KubeObject, KubeObject | undefined>();

/** The object in the last-applied annotation. Undefined if there is none, or if it is not a JSON object. */
export function lastAppliedOf(object: KubeObject | undefined): KubeObject | undefined {
  const text = annotation(object, LAST_APPLIED);
  if (!object || !text) return undefined;
  if (!parsed.has(object)) parsed.set(object, parseObject(text));
  return parsed.get(object);
}

function parseObject(text: string): JsonObject | undefined {
  try {
    const value = parseJson(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The manifest with a record of itself, as client-side apply sends it. */
export function withLastApplied(manifest: KubeObject): KubeObject {
  const annotations = objectAt(manifest, 'metadata', 'annotations') ?? {};
  const recorded = withValue(manifest, ['metadata', 'annotations'], withValue(annotations, [LAST_APPLIED], undefined));
  return withAnnotation(recorded, LAST_APPLIED, recordOf(recorded));
}

/** For the manager `kubectl` the server keeps an existing record up to date, and drops one that no longer fits. */
export function refreshLastApplied(object: KubeObject, manifest: KubeObject): KubeObject {
  if (!annotation(object, LAST_APPLIED)) return object;
  const recorded = objectAt(manifest, 'metadata', 'annotations')
    ? withAnnotation(manifest, LAST_APPLIED, undefined)
    : withValue(manifest, ['metadata', 'annotations'], undefined);
  const refreshed = withAnnotation(object, LAST_APPLIED, recordOf(recorded));
  const text = Object.entries(objectAt(refreshed, 'metadata', 'annotations') ?? {}).flat();
  if (
    new TextEncoder().encode(text.filter((part) => typeof part === 'string').join('')).length <= MAX_ANNOTATION_BYTES
  ) {
    return refreshed;
  }
  const rest = withValue(objectAt(object, 'metadata', 'annotations') ?? {}, [LAST_APPLIED], undefined);
  return withValue(object, ['metadata', 'annotations'], Object.keys(rest).length > 0 ? rest : undefined);
}

/** The paths on which the manager `kubectl` never conflicts: those that still hold what last-applied says. */
export function forgivablePaths(kind: Kind, live: KubeObject): FieldSet {
  const record = lastAppliedOf(live);
  const current = withoutEntries(live);
  if (record?.apiVersion !== kind.resource.apiVersion) return FieldSet.EMPTY;
  if ([record, current].some((object) => schemaProblems(kind, object).length > 0)) return FieldSet.EMPTY;
  const { added, modified, removed } = compare(schemaOf(kind), record, current);
  return claimsOf(schemaOf(kind), record).minus(added).minus(modified).minus(removed);
}

/** JSON as Go writes it, since the text itself is a value that managers own and compare. */
function recordOf(object: KubeObject): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${sortedJson(object).replace(/[<>&\u2028\u2029]/g, escape)}\n`;
}

function sortedJson(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(sortedJson).join(',')}]`;
  if (!isObject(value)) return typeof value === 'bigint' ? String(value) : stringifyJson(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${sortedJson(value[key] as Json)}`).join(',')}}`;
}
