import { supports } from '../../features';
import { at, equal, isObject, type Json } from '../../json';
import { groupKindOf, type KubeObject } from '../../object';
import { fieldPath } from '../../path';
import type { Problem, Target } from '../../write';
import { same, stepsInto } from '../go-type';
import type { Place } from '../place';
import { IMMUTABLE } from './immutable-fields';

export function immutableProblems(object: Place, { kind, live }: Target): Problem[] {
  if (!live || !isObject(object.value)) return [];
  const next = object.value;
  return (IMMUTABLE[groupKindOf(kind.resource)] ?? []).flatMap((entry) => {
    const { field, except = [], when, until } = entry;
    if ((until && supports(kind.server, until)) || (when && !when(live, next))) return [];
    const routes = except.map((route) => route.split('.'));
    const changed = changes(object.at(field), at(live, ...field.split('.')), routes);
    return changed.map((place) => place.problem('immutable', `cannot be changed ${entry.detail ?? ''}`.trimEnd()));
  });
}

/** The maps in which an immutable object tells `{}` from nothing, though it stores both as nothing. */
const NEVER_EMPTY = new Map([
  ['Secret', 'data'],
  ['ConfigMap', 'binaryData'],
]);

/** Takes the object before it is decoded, since decoding drops an empty map. */
export function emptyMapProblems(object: KubeObject, { kind, live }: Target): Problem[] {
  const name = NEVER_EMPTY.get(groupKindOf(kind.resource));
  if (!name || live?.immutable !== true || live[name] !== undefined || !equal(object[name], {})) return [];
  return [{ cause: 'immutable', path: fieldPath(name), detail: 'cannot be set, even to {}, while immutable is true' }];
}

/** The smallest separately owned places in which a value differs from the old one. */
function changes(place: Place, old: Json | undefined, except: string[][]): Place[] {
  if (except.some((route) => !route.length) || same(place, old)) return [];
  const { schema, value } = place;
  const steps = except.length ? stepsInto(value ?? {}, old ?? {}) : stepsInto(value, old);
  if (!steps || (schema.shapeOf(value) === 'leaf' && !except.length)) return [place];
  return steps.flatMap((step) => {
    const below = except.filter(([first]) => first === step || first === '*').map((route) => route.slice(1));
    return changes(place.child(step), at(old, step), below);
  });
}
