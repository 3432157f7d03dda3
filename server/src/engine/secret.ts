import { field, isObject, type Json, type JsonObject, objectAt, parseJson, put, stringifyJson } from './json';
import { annotation, type KubeObject, LAST_APPLIED, withAnnotation } from './object';

export const MASK = '***';
export const SECRET_FIELDS: readonly string[] = ['data', 'stringData'];

export function isSecret(object: KubeObject | undefined): boolean {
  return object?.kind === 'Secret' && object.apiVersion === 'v1';
}

/** The object as it may be shown: a Secret's values are `***`, also in annotations that hold a copy of it. */
export function masked(object: KubeObject): KubeObject {
  if (!isSecret(object)) return object;
  let result = maskValues(object);
  for (const key of Object.keys(objectAt(object, 'metadata', 'annotations') ?? {})) {
    const text = annotation(object, key);
    if (text !== undefined) result = withAnnotation(result, key, maskCopy(key, text));
  }
  return result;
}

function maskValues(object: JsonObject): JsonObject {
  const result = { ...object };
  for (const name of SECRET_FIELDS) {
    const values = field(object, name);
    if (values === undefined || values === null) continue;
    const hidden: JsonObject = {};
    if (isObject(values)) for (const key of Object.keys(values)) put(hidden, key, MASK);
    result[name] = isObject(values) ? hidden : MASK;
  }
  return result;
}

// kubectl is not the only tool that keeps a JSON copy of the object in an annotation.
function maskCopy(key: string, text: string): string {
  let copy: Json;
  try {
    copy = parseJson(text);
  } catch {
    return key === LAST_APPLIED ? MASK : text;
  }
  if (!isObject(copy) || !SECRET_FIELDS.some((name) => name in copy)) return text;
  const hidden = masked({ ...copy, apiVersion: 'v1', kind: 'Secret' });
  return stringifyJson(hidden) + (text.endsWith('\n') ? '\n' : '');
}
