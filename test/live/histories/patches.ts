import { at, isObject, type Json, type JsonObject, type Pointer, withValue } from '../../../server/src/engine/json';
import { type Dice, excerpt, pick, places } from './edits';

/** A merge patch that sets parts of a manifest, and at times deletes one. */
export function mergePatch(body: JsonObject, dice: Dice): JsonObject {
  const patch = excerpt(body, dice);
  const keys = places(patch).filter((pointer) => typeof pointer.at(-1) === 'string');
  const doomed = dice[5]! % 4 === 0 ? pick(keys, dice[6]) : undefined;
  return doomed ? withValue(patch, doomed, null) : patch;
}

/** The same, at times with a directive. */
export function strategicPatch(body: JsonObject, dice: Dice): JsonObject {
  const patch = mergePatch(body, dice);
  const containers = places(patch).filter((pointer) => typeof (at(patch, ...pointer) ?? 0) === 'object');
  const pointer = pick(containers.filter(({ length }) => length > 1).slice(-3), dice[7]);
  if (!pointer || dice[8]! % 2 === 0) return patch;
  const value = at(patch, ...pointer)!;
  const beside = (prefix: string) => [...pointer.slice(0, -1), `${prefix}/${pointer.at(-1)}`];
  if (isObject(value)) {
    const directive = pick<JsonObject>(
      [{ $patch: 'delete' }, { $patch: 'replace' }, { $retainKeys: Object.keys(value) }],
      dice[9],
    );
    return withValue(patch, pointer, { ...value, ...directive });
  }
  if (pointer.at(-1) === 'finalizers' && dice[9]! % 2 === 0) {
    return withValue(withValue(patch, pointer, undefined), beside('$deleteFromPrimitiveList'), value);
  }
  if (!/^(finalizers|containers|env|ports|volumes)$/.test(String(pointer.at(-1)))) return patch;
  if (dice[9]! % 3 === 0 && pointer.at(-1) !== 'finalizers') {
    return withValue(patch, pointer, [...(value as Json[]), { $patch: 'replace' }]);
  }
  const whole = at(body, ...pointer);
  return withValue(patch, beside('$setElementOrder'), Array.isArray(whole) && whole.length ? whole : value);
}

/** A JSON Patch of one or two operations on places of the live object or of a manifest. */
export function jsonPatch(body: JsonObject, live: JsonObject, dice: Dice): Json[] {
  const operation = (how: number, where: number): Json[] => {
    const op = pick(['add', 'add', 'replace', 'remove', 'remove', 'test'], how)!;
    const source = op === 'remove' ? live : body;
    const pointer = pick(places(source), where);
    if (!pointer) return [];
    const fromEnd = typeof pointer.at(-1) === 'number' && how % 5 === 0;
    const path = spell(fromEnd ? [...pointer.slice(0, -1), op === 'add' && where % 2 ? '-' : -1] : pointer);
    return [op === 'remove' ? { op, path } : { op, path, value: at(source, ...pointer)! }];
  };
  return [...operation(dice[0]!, dice[1]!), ...(dice[2]! % 3 === 0 ? operation(dice[3]!, dice[4]!) : [])];
}

function spell(pointer: Pointer): string {
  return pointer.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
