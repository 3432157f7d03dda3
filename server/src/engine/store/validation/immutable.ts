import { at, equal, isObject, type Json } from '../../json';
import { groupKindOf } from '../../object';
import type { Problem, Target } from '../../write';
import { goName } from '../go-type';
import type { Place } from '../place';
import { amountOf } from '../quantity';
import { IMMUTABLE } from './immutable-fields';

export function immutableProblems(object: Place, { kind, live }: Target): Problem[] {
  if (!live || !isObject(object.value)) return [];
  const next = object.value;
  return (IMMUTABLE[groupKindOf(kind.resource)] ?? []).flatMap(({ field, except = [], when, detail }) => {
    if (when && !when(live, next, kind.server.minor)) return [];
    const changed = changes(
      object.at(field),
      at(live, ...field.split('.')),
      except.map((route) => route.split('.')),
    );
    return changed.map((place) =>
      place.problem('immutable', detail ? `cannot be changed ${detail}` : 'cannot be changed'),
    );
  });
}

/** The smallest separately owned places in which a value differs from the old one. */
function changes(place: Place, old: Json | undefined, except: string[][]): Place[] {
  if (except.some((route) => !route.length) || same(place, old)) return [];
  const { schema, value } = place;
  const steps = stepsInto(value, old, except.length > 0);
  if (!steps || (schema.shapeOf(value) === 'leaf' && !except.length)) return [place];
  return steps.flatMap((step) => {
    const below = except.filter(([first]) => first === step || first === '*').map((route) => route.slice(1));
    return changes(place.child(step), at(old, step), below);
  });
}

function stepsInto(
  value: Json | undefined,
  old: Json | undefined,
  evenIfAbsent: boolean,
): (string | number)[] | undefined {
  if (Array.isArray(value) && Array.isArray(old)) return value.length === old.length ? [...value.keys()] : undefined;
  const maps = [value, old].filter(isObject);
  return maps.length >= (evenIfAbsent ? 1 : 2) ? [...new Set(maps.flatMap((map) => Object.keys(map)))] : undefined;
}

/** The server compares quantities by amount: `1Gi` is `1073741824`. */
function same(place: Place, old: Json | undefined): boolean {
  if (equal(place.value ?? null, old ?? null)) return true;
  if (goName(place.schema) === 'api.resource.Quantity')
    return typeof old === 'string' && amountOf(old) === amountOf(place.text);
  return stepsInto(place.value, old, false)?.every((step) => same(place.child(step), at(old, step))) ?? false;
}
