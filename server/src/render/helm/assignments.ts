import { isObject, type Json, type JsonObject, parseJson, type Pointer, put } from '../../engine/json';
import { InputError } from '../../manifest/input-error';
import type { SetLayer } from './request';

/** One `key=value` of a `--set` flag. */
export interface Assignment {
  /** As written. */
  key: string;
  /** The value as written. */
  text: string;
  pointer: Pointer;
  value: Json;
}

/** Helm's own limit. */
const LAST_INDEX = 65_536;
const KEY = /^(?:[^\\=,]|\\.)+(?==)/s;
const VALUE = /^(?:\{(?:[^\\}]|\\.)*\}|(?:[^\\,]|\\.)*)/s;

/** What a flag says. The value of a `--set-file` is its path. Throws an InputError, which quotes nothing. */
export function assignmentsOf({ type, text }: Pick<SetLayer, 'type' | 'text'>): Assignment[] {
  if (type === 'set-json' && text.trimStart().startsWith('{')) return [assignment(type, '', text)];
  const found: Assignment[] = [];
  for (let rest = text; rest !== '';) {
    const key = (type === 'set-literal' ? /^[^=]+(?==)/ : KEY).exec(rest)?.[0];
    if (key === undefined) throw new InputError(`A --${type} has a key with no value. Write it as key=value.`);
    rest = rest.slice(key.length + 1);
    const value = type === 'set-literal' ? rest : type === 'set-json' ? firstJson(rest) : (VALUE.exec(rest)?.[0] ?? '');
    found.push(assignment(type, key, value));
    rest = rest.slice(value.length).replace(/^,/, '');
  }
  return found;
}

/** The flag's text for assignments that have these values as written. */
export function textOf(assignments: readonly Pick<Assignment, 'key' | 'text'>[]): string {
  return assignments.map(({ key, text }) => (key === '' ? text : `${key}=${text}`)).join(',');
}

/** A text as the value of a `--set`. */
export function escaped(text: string): string {
  return text.replace(/[\\,]|^\{/g, '\\$&');
}

function assignment(type: SetLayer['type'], key: string, text: string): Assignment {
  const pointer = [...key.matchAll(/\[(\d+)\]|(?:[^\\.[]|\\.)+/gs)].map(([name, index]) =>
    index === undefined ? unescaped(name) : Number(index),
  );
  if (pointer.some((step) => typeof step === 'number' && step > LAST_INDEX)) {
    throw new InputError(`A --${type} has a list index over ${LAST_INDEX}. Use a smaller one.`);
  }
  return { key, text, pointer, value: valueOf(type, text) };
}

function valueOf(type: SetLayer['type'], text: string): Json {
  if (type === 'set-literal') return text;
  if (type === 'set-json') return jsonIn(text);
  const typed = (item: string): Json => (type === 'set' ? guessed(unescaped(item)) : unescaped(item));
  if (!/^\{.*\}$/s.test(text)) return typed(text);
  return text
    .slice(1, -1)
    .split(/(?<!\\),/)
    .map(typed);
}

function guessed(text: string): Json {
  if (/^(true|false|null)$/i.test(text)) return parseJson(text.toLowerCase());
  return /^(0|-?[1-9]\d{0,17})$/.test(text) ? parseJson(text) : text;
}

function unescaped(text: string): string {
  return text.replace(/\\(.)/gs, '$1');
}

/** Up to the first comma that is in no string, map or list. */
function firstJson(text: string): string {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"(?:[^"\\]|\\.)*"|[[\]{},]/gs)) {
    if (token === ',' && depth === 0) return text.slice(0, index);
    depth += Number('[{'.includes(token)) - Number(']}'.includes(token));
  }
  return text;
}

function jsonIn(text: string): Json {
  try {
    return text.trim() === '' ? null : parseJson(text);
  } catch {
    throw new InputError('A --set-json has a value that is not JSON. Check its quotes and brackets.');
  }
}

/** As Helm merges values: maps by key, and all else whole. */
export function merged(base: Json | undefined, over: Json): Json {
  if (!isObject(base) || !isObject(over)) return over;
  const result = { ...base };
  for (const [key, value] of Object.entries(over)) {
    put(result, key, merged(Object.hasOwn(base, key) ? base[key] : undefined, value));
  }
  return result;
}

/** Lists grow with nulls up to the index, and what is in the way is replaced. */
export function assigned(base: Json | undefined, [step, ...rest]: Pointer, value: Json): Json {
  if (step === undefined) return value;
  if (typeof step === 'string') {
    const map: JsonObject = isObject(base) ? { ...base } : {};
    put(map, step, assigned(Object.hasOwn(map, step) ? map[step] : undefined, rest, value));
    return map;
  }
  const list = Array.isArray(base) ? [...base] : [];
  while (list.length < step) list.push(null);
  list[step] = assigned(list[step], rest, value);
  return list;
}

export function withAssignments(base: Json, assignments: readonly Assignment[]): Json {
  return assignments.reduce<Json>(
    (values, { pointer, value }) => (pointer.length > 0 ? assigned(values, pointer, value) : merged(values, value)),
    base,
  );
}
