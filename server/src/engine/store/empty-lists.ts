import { isObject, type Json, type JsonObject, type Pointer, withValue } from '../json';
import type { KubeObject } from '../object';

/** Parts that are stored as the JSON that they came in, or that are not decoded. */
const VERBATIM = new Set(['metadata', 'status', 'openAPIV3Schema', 'parameters', 'data']);

/** Built-in objects are stored as protobuf, which has no empty list. A Role's `rules: []` reads back as null. */
export function withoutEmptyLists(object: KubeObject): KubeObject {
  const pointer: (string | number)[] = [];
  const found: Pointer[] = [];
  const visit = (value: Json, step: string | number): void => {
    if (typeof value !== 'object' || value === null) return;
    pointer.push(step);
    if (isObject(value)) visitFields(value);
    else if (value.length) value.forEach(visit);
    else found.push([...pointer]);
    pointer.pop();
  };
  const visitFields = (struct: JsonObject): void => {
    for (const key of Object.keys(struct)) if (!VERBATIM.has(key)) visit(struct[key] ?? null, key);
  };
  visitFields(object);
  return found.reduce((result, list) => withValue(result, list, null), object);
}
