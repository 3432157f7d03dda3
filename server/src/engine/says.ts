import { equal, field, isEmpty, isObject, type Json } from './json';

/** Whether `actual` says all that `wanted` says. Its maps may have more keys, such as defaults. */
export function says(actual: Json | undefined, wanted: Json | undefined): boolean {
  if (actual === wanted) return true;
  if (Array.isArray(wanted) && Array.isArray(actual)) {
    return wanted.length === actual.length && wanted.every((item, i) => says(actual[i], item));
  }
  if (!isObject(wanted) || !isObject(actual)) return equal(actual, wanted) || (isEmpty(actual) && isEmpty(wanted));
  return Object.keys(wanted).every((key) => says(field(actual, key), wanted[key]));
}
