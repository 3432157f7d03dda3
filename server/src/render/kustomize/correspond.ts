import { at, equal, field, isObject, type Json, type Pointer } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import type { Input } from './inputs';
import { MERGE_KEYS } from './tagged-build';

/** Where a field of the output stands in a resource or patch, whose lists may hold other items in another order. */
export function correspond(object: KubeObject, pointer: Pointer, input: Input): Pointer | undefined {
  const path = input.path ?? [];
  const fits = (step: string, i: number): boolean =>
    step === String(pointer[i]) || (step === '-' && typeof pointer[i] === 'number');
  if (path.length > pointer.length || !path.every(fits)) return undefined;
  let built = at(object, ...pointer.slice(0, path.length));
  let written: Json | undefined = input.value;
  if (path.at(-1) === '-' && indexIn([written], built, -1) < 0) return undefined;
  const found = [...input.pointer];
  for (const step of pointer.slice(path.length)) {
    built = at(built, step);
    const own: string | number =
      typeof step === 'number' && Array.isArray(written) ? indexIn(written, built, step) : step;
    written = at(written, own);
    if (written === undefined) return undefined;
    found.push(own);
  }
  return found;
}

function indexIn(items: Json[], item: Json | undefined, index: number): number {
  if (equal(items[index], item)) return index;
  const key = MERGE_KEYS.find((name) => field(item, name) !== undefined);
  const same = items.findIndex((other) => (key ? equal(field(other, key), field(item, key)) : equal(other, item)));
  // A map with no key is known only by its position.
  return same < 0 && isObject(item) && !key && index < items.length ? index : same;
}
