import { at, equal, field, isObject, type Json, type JsonObject, parseJson, type Pointer, stringifyJson } from './json';
import { remembering } from './remembering';

/**
 * A field's identity in FieldsV1 elements: `f:spec`, `k:{"name":"web"}`, `v:"x"`, `i:0`.
 * Elements are always in canonical spelling, so they compare as strings.
 */
export type Path = readonly string[];

/** The element of a map key. A string that has been used as a key before is quicker to look up than a new one. */
export const fieldElement = remembering((name) => `f:${name}`);

export function fieldPath(...names: string[]): Path {
  return names.map(fieldElement);
}

const quoted = remembering((name) => JSON.stringify(name));

export function keyElement(key: JsonObject): string {
  const pairs = Object.keys(key)
    .sort()
    .map((name) => `${quoted(name)}:${stringifyJson(key[name])}`);
  return `k:{${pairs.join(',')}}`;
}

export function valueElement(value: Json): string {
  return `v:${stringifyJson(value)}`;
}

/** The server escapes `<`, `>` and `&` in elements, and other writers might not sort keys. */
export function canonicalElement(element: string): string {
  return element[0] !== 'f' && /^[kv]:/.test(element) ? respelled(element) : element;
}

const respelled = remembering((element) => {
  try {
    const value = parseJson(element.slice(2));
    return element[0] === 'k' && isObject(value) ? keyElement(value) : valueElement(value);
  } catch {
    return element;
  }
});

/** The map key that an element names, if it is an `f:` element. */
export function nameOf(element: string | undefined): string | undefined {
  return element?.startsWith('f:') ? element.slice(2) : undefined;
}

/** Whether a field is one of those that name its list item, as `name` does a container. */
export function isItemKey(path: Path): boolean {
  const [item, name] = [path.at(-2), nameOf(path.at(-1))];
  return item?.[0] === 'k' && name !== undefined && Object.hasOwn(keyOf(item), name);
}

/** The key fields of a `k:` element. */
export function keyOf(element: string): JsonObject {
  try {
    const key = parseJson(element.slice(2));
    return isObject(key) ? key : {};
  } catch {
    return {};
  }
}

/** A path as the API server prints it: `.spec.containers[name="web"].image`. */
export function formatPath(path: Path): string {
  return path.map(formatElement).join('');
}

function formatElement(element: string): string {
  const text = element.slice(2);
  if (element[0] === 'f') return `.${text}`;
  if (element[0] === 'v') return `[=${text}]`;
  if (element[0] !== 'k') return `[${text}]`;
  const pairs = Object.entries(keyOf(element)).map(([name, value]) => `${name}=${stringifyJson(value)}`);
  return `[${pairs.join(',')}]`;
}

/** A string for use as a Map key. */
export function pathKey(path: Path): string {
  return path.join('\0');
}

/** Whether `path` is `ancestor` or lies below it. */
export function isWithin(path: Path, ancestor: Path): boolean {
  return ancestor.length <= path.length && ancestor.every((element, i) => element === path[i]);
}

export function samePath(a: Path, b: Path): boolean {
  return a.length === b.length && isWithin(a, b);
}

/**
 * Follows a path into a document as far as it exists: the pointer is shorter than the path if the rest is missing.
 * It needs no schema: an item that leaves a key field to its default matches when no item spells the key out.
 */
export function follow(root: Json | undefined, path: Path): Pointer {
  const pointer: (string | number)[] = [];
  let here = root;
  for (const element of path) {
    const step = stepOf(here, element);
    if (step === undefined) break;
    pointer.push(step);
    here = at(here, step);
  }
  return pointer;
}

export function pointerOf(root: Json | undefined, path: Path): Pointer | undefined {
  const pointer = follow(root, path);
  return pointer.length === path.length ? pointer : undefined;
}

export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  const pointer = pointerOf(root, path);
  return pointer && at(root, ...pointer);
}

function stepOf(node: Json | undefined, element: string): string | number | undefined {
  const text = element.slice(2);
  if (element[0] === 'f') return field(node, text) === undefined ? undefined : text;
  if (!Array.isArray(node)) return undefined;
  const index =
    element[0] === 'k'
      ? indexOfKey(node, keyOf(element))
      : node.findIndex((item, i) => (element[0] === 'v' ? valueElement(item) === element : String(i) === text));
  return index < 0 ? undefined : index;
}

function indexOfKey(items: Json[], key: JsonObject): number {
  const pairs = Object.entries(key);
  const exact = items.findIndex((item) => pairs.every(([name, value]) => equal(field(item, name), value)));
  if (exact >= 0) return exact;
  // The only built-in key with a default that is not a zero value is `protocol`.
  const fits = (item: Json, [name, value]: [string, Json]): boolean =>
    field(item, name) === undefined ? name !== 'protocol' || value === 'TCP' : equal(field(item, name), value);
  return items.findIndex(
    (item) => pairs.every((pair) => fits(item, pair)) && pairs.some(([name]) => field(item, name) !== undefined),
  );
}
