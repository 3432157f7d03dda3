import { at, equal, isObject, type Json } from '../json';
import { goName } from './go-type';
import type { Place } from './place';
import { amountOf } from './quantity';

/** Equality as the server sees it for built-in types: quantities count by amount, so `1Gi` is `1073741824`. */
export function same(place: Place, old: Json | undefined): boolean {
  if (equal(place.value ?? null, old ?? null)) return true;
  if (goName(place.schema) === 'api.resource.Quantity') {
    return typeof old === 'string' && amountOf(old) === amountOf(place.text);
  }
  return stepsInto(place.value, old)?.every((step) => same(place.child(step), at(old, step))) ?? false;
}

/** The keys or indexes by which two values can be compared part by part, if they can. */
export function stepsInto(value: Json | undefined, old: Json | undefined): (string | number)[] | undefined {
  if (Array.isArray(value) && Array.isArray(old)) return value.length === old.length ? [...value.keys()] : undefined;
  return isObject(value) && isObject(old) ? Object.keys({ ...value, ...old }) : undefined;
}
