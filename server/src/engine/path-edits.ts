import type { FieldEdit } from './edit';
import { at, isEmpty, isObject, type Json, type JsonObject, listAt, put } from './json';
import { follow, keyOf, nameOf, type Path, pointerOf } from './path';

/** The edit that takes a field out of a document, with the maps and lists that it would leave empty. */
export function removal(document: JsonObject, path: Path): FieldEdit | undefined {
  let pointer = pointerOf(document, path);
  if (!pointer || pointer.length === 0) return undefined;
  while (pointer.length > 1 && Object.keys(at(document, ...pointer.slice(0, -1)) ?? {}).length === 1) {
    pointer = pointer.slice(0, -1);
  }
  return { op: 'remove', pointer };
}

/** The edit that gives a field a value, with the parents and list items that it lacks. */
export function assignment(document: JsonObject, path: Path, value: Json): FieldEdit {
  const pointer = follow(document, path);
  const [first, ...rest] = path.slice(pointer.length);
  if (first === undefined) return { op: 'set', pointer, value };
  if (isEmpty(at(document, ...pointer)) && pointer.length > 0) {
    return { op: 'set', pointer, value: nested([first, ...rest], value) };
  }
  const name = nameOf(first);
  const step = name ?? listAt(document, ...pointer).length;
  return {
    op: 'set',
    pointer: [...pointer, step],
    value: name === undefined ? item(first, rest, value) : nested(rest, value),
  };
}

function nested([first, ...rest]: Path, value: Json): Json {
  if (first === undefined) return value;
  const name = nameOf(first);
  if (name === undefined) return [item(first, rest, value)];
  const map: JsonObject = {};
  put(map, name, nested(rest, value));
  return map;
}

function item(element: string, rest: Path, value: Json): Json {
  const content = nested(rest, value);
  return element[0] === 'k' && isObject(content) ? { ...keyOf(element), ...content } : content;
}

/** The fewest edits that turn one document into another, where the second only sets or adds. */
export function assignmentsBetween(
  before: Json | undefined,
  after: Json,
  pointer: FieldEdit['pointer'] = [],
): FieldEdit[] {
  if (before === after) return [];
  const steps = Array.isArray(after) ? [...after.keys()] : isObject(after) ? Object.keys(after) : [];
  const grows = !isEmpty(before) && typeof before === 'object' && Array.isArray(before) === Array.isArray(after);
  const keepsAll = grows && Object.keys(before ?? {}).every((key) => Object.hasOwn(Object(after) as object, key));
  if (!keepsAll || steps.length === 0) return [{ op: 'set', pointer, value: after }];
  return steps.flatMap((step) => assignmentsBetween(at(before, step), at(after, step) as Json, [...pointer, step]));
}
