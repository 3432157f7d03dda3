import { diffArrays } from 'diff';
import { equal, field, isEmpty, isObject, type Json, type JsonObject } from '../engine/json';
import { printYaml } from '../manifest/print';

/** One value that differs between the live object and the predicted one. */
export interface Difference {
  /** The way to the map or list that holds it. A list's item is named: `containers[web]`. */
  parents: string[];
  /** Undefined for an item of a list. */
  key?: string;
  live?: Json;
  predicted?: Json;
}

/** The lines that change in one map or list. Each starts with `-`, `+` or a space. */
export interface Hunk {
  /** `spec.template.spec.containers[web]`. Empty for the top of the object. */
  path: string;
  lines: string[];
}

/** The fields that name the items of a list, if one of them tells all apart. */
const NAMING = ['name', 'mountPath', 'containerPort', 'port', 'host', 'path', 'key', 'type'];
const CONTEXT = 2;
/** A diff takes time by the square of its length. Past this it shows all that was, then all that will be. */
const LONGEST_DIFF = 4000;

/** It goes into every map, and into every list whose items have names, whether the server merges that or not. */
export function differencesOf(live: JsonObject, predicted: JsonObject, parents: string[] = []): Difference[] {
  const added = Object.keys(predicted).filter((key) => field(live, key) === undefined);
  const keys = [...Object.keys(live), ...added].filter((key) => !equal(field(live, key), field(predicted, key)));
  return keys.sort().flatMap((key): Difference[] => {
    const [before, after] = [field(live, key), field(predicted, key)];
    if ([before, after].every((value) => isEmpty(value) && !isObject(value))) return [];
    if (isObject(before) && isObject(after)) return differencesOf(before, after, [...parents, key]);
    const inItems =
      Array.isArray(before) && Array.isArray(after) ? itemDifferences(before, after, parents, key) : undefined;
    return inItems ?? [{ parents, key, live: before, predicted: after }];
  });
}

/** Undefined if the items have no names, or if their order changes. */
function itemDifferences(live: Json[], predicted: Json[], parents: string[], key: string): Difference[] | undefined {
  const naming = NAMING.find((name) => [live, predicted].every((items) => byName(items, name).size === items.length));
  if (!naming) return undefined;
  const [before, after] = [byName(live, naming), byName(predicted, naming)];
  const kept = (one: typeof before, other: typeof before): string[] =>
    [...one.keys()].filter((name) => other.has(name));
  if (!equal(kept(before, after), kept(after, before))) return undefined;
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((name): Difference[] => {
    const [old, next] = [before.get(name), after.get(name)];
    if (old && next) return differencesOf(old, next, [...parents, `${key}[${name}]`]);
    return [{ parents: [...parents, key], live: old, predicted: next }];
  });
}

function byName(items: Json[], naming: string): Map<string, JsonObject> {
  const named = new Map<string, JsonObject>();
  for (const item of items.filter(isObject)) {
    const name = field(item, naming);
    if (typeof name === 'string' || typeof name === 'number') named.set(String(name), item);
  }
  return named;
}

/** Differences in the same map or list make one hunk. */
export function hunksOf(differences: readonly Difference[]): Hunk[] {
  const hunks = new Map<string, string[]>();
  for (const { parents, key, live, predicted } of differences) {
    const linesOf = (value: Json | undefined): string[] =>
      value === undefined ? [] : printYaml(key === undefined ? [value] : { [key]: value }).map(({ text }) => text);
    const path = parents.join('.');
    hunks.set(path, (hunks.get(path) ?? []).concat(lineDiff(linesOf(live), linesOf(predicted))));
  }
  return [...hunks].map(([path, lines]) => ({ path, lines }));
}

/** The first line has the key, so it always shows. */
function lineDiff(before: string[], after: string[]): string[] {
  const parts = diffArrays(before, after, { maxEditLength: LONGEST_DIFF }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return parts.flatMap(({ value, added, removed }, i) => {
    if (added || removed) return value.map((line) => `${added ? '+' : '-'} ${line}`);
    const [head, tail] = [i === 0 ? 1 : CONTEXT, i === parts.length - 1 ? 0 : CONTEXT];
    const isShort = value.length <= head + tail + 1;
    return (isShort ? value : [...value.slice(0, head), '  …', ...value.slice(value.length - tail)]).map(
      (line) => `  ${line}`,
    );
  });
}
