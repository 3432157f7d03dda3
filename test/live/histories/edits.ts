import fc, { type Arbitrary } from 'fast-check';
import { at, isObject, type Json, type JsonObject, type Pointer, withValue } from '../../../server/src/engine/json';

/** Numbers drawn in advance, from which choices are made once the document to choose in is known. */
export type Dice = number[];
export const dice: Arbitrary<Dice> = fc.array(fc.noBias(fc.nat(9999)), { minLength: 12, maxLength: 12 });

/** Fields that tell list items apart, or that the server cannot do without. Edits leave them be. */
const FIXED = /^(name|port|containerPort|uid|apiVersion|kind|app|key|operator|fieldPath|secretName|command|\d+)$/;
/** Values that are edited only as a whole. */
const WHOLE = /^(selector|ownerReferences|tolerations|volumeClaimTemplates|valueFrom|httpGet|exec|configMap|secret)$/;
const SERVER =
  /^(managedFields|resourceVersion|generation|namespace|creationTimestamp|status|ipFamil.*|clusterIPs|nodePort|.*(kubectl|deprecated|uid|job-name).*)$/;

/** Every place in a document that an edit may touch. */
export function places(value: Json, pointer: Pointer = []): Pointer[] {
  if (typeof value !== 'object' || value === null) return [];
  const steps = Array.isArray(value) ? [...value.keys()] : Object.keys(value).filter((key) => !SERVER.test(key));
  return steps.flatMap((step) => {
    const here = [...pointer, step];
    const editable = typeof step === 'number' || (!FIXED.test(step) && !(pointer.length === 0 && step === 'metadata'));
    return [...(editable ? [here] : []), ...(WHOLE.test(String(step)) ? [] : places(at(value, step)!, here))];
  });
}

export function pick<T>(choices: T[], die: number | undefined): T | undefined {
  return choices[(die ?? 0) % choices.length];
}

/** A manifest after an ordinary edit or two: something dropped, emptied, reordered, or taken from another manifest. */
export function edited(body: JsonObject, donor: JsonObject, [count = 0, ...rest]: Dice): JsonObject {
  let result = body;
  for (let i = 0; i < count % 4; i++) result = editOnce(result, donor, rest[2 * i]!, rest[2 * i + 1]!);
  return result;
}

function editOnce(body: JsonObject, donor: JsonObject, how: number, where: number): JsonObject {
  if (how % 16 < 8) {
    const fitting = places(donor).filter((p) => typeof p.at(-1) === 'string' && isObject(at(body, ...p.slice(0, -1))));
    const pointer = pick(fitting, where);
    return pointer ? withValue(body, pointer, at(donor, ...pointer)) : body;
  }
  const pointer = pick(places(body), where);
  if (!pointer) return body;
  const value = at(body, ...pointer);
  if (how % 16 < 13 || typeof pointer.at(-1) === 'number') return withValue(body, pointer, undefined);
  if (how % 16 === 13) return withValue(body, pointer, null);
  if (Array.isArray(value)) return withValue(body, pointer, how % 16 === 14 ? [] : value.toReversed());
  return isObject(value) ? withValue(body, pointer, {}) : body;
}

/** A few places of a manifest, with just enough around them to say which list items they are in. */
export function excerpt(body: JsonObject, [count = 0, ...rest]: Dice): JsonObject {
  const all = places(body);
  const chosen = all.length > 0 ? rest.slice(0, 1 + (count % 3)).map((die) => pick(all, die)!) : [];
  return keep(body, chosen) as JsonObject;
}

function keep(value: Json, pointers: Pointer[]): Json {
  if (pointers.some((pointer) => pointer.length === 0)) return value;
  const below = (step: string | number) => pointers.filter(([first]) => first === step).map((p) => p.slice(1));
  if (Array.isArray(value)) {
    const keys = (item: any) =>
      ['name', 'port', 'containerPort', 'protocol'].filter((key) => key in item).map((key) => [key]);
    const withKeys = (item: Json, i: number) => [...below(i), ...(isObject(item) ? keys(item) : [])];
    return value.flatMap((item, i) => (below(i).length > 0 ? [keep(item, withKeys(item, i))] : []));
  }
  const keys = Object.keys(value as JsonObject).filter((key) => below(key).length > 0);
  return Object.fromEntries(keys.map((key) => [key, keep(at(value, key)!, below(key))]));
}
