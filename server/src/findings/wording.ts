import { isObject, type Json, stringifyJson } from '../engine/json';
import { keyOf, nameOf, type Path } from '../engine/path';
import type { Schema } from '../engine/schema';

const LONGEST_VALUE = 60;
const MOST_LISTED = 4;

/** A field as a person would name it: `replicas`, `containers[web].image`, `data.debug`. */
export function fieldName(path: Path): string {
  const words: string[] = [];
  for (const element of path) {
    const name = nameOf(element);
    if (name !== undefined) words.push(name);
    else words.push(`${words.pop() ?? ''}[${itemName(element)}]`);
  }
  const [last = 'the object', parent] = words.reverse();
  return parent === undefined || parent === 'spec' ? last : `${parent}.${last}`;
}

function itemName(element: string): string {
  if (element[0] !== 'k') return element.slice(2);
  return Object.values(keyOf(element))
    .map((value) => (typeof value === 'string' ? value : stringifyJson(value)))
    .join('/');
}

/** A value on one short line. */
export function showValue(value: Json | undefined): string {
  return shortened(value, LONGEST_VALUE);
}

/** The same with more room, for a list item that a message is about. */
export function showItem(value: Json | undefined): string {
  return shortened(value, 3 * LONGEST_VALUE);
}

function shortened(value: Json | undefined, longest: number): string {
  if (value === undefined) return 'nothing';
  const text = flow(value);
  return text.length > longest ? `${text.slice(0, longest - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

function flow(value: Json, nested = false): string {
  if (Array.isArray(value)) return `[${value.map((item) => flow(item, true)).join(', ')}]`;
  if (!isObject(value)) {
    return nested && typeof value === 'string' && /^[\w./:-]+$/.test(value) ? value : stringifyJson(value);
  }
  const pairs = Object.entries(value).map(([key, child]) => `${key}: ${flow(child, true)}`);
  return `{${pairs.join(', ')}}`;
}

/** "a, b and c", or "a, b, c, d and 3 more". */
export function listed(items: readonly string[]): string {
  const shown =
    items.length > MOST_LISTED + 1 ? [...items.slice(0, MOST_LISTED), `${items.length - MOST_LISTED} more`] : items;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : (shown[0] ?? '');
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

export function sentences(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' ');
}

export function lowered(text: string): string {
  return text.charAt(0).toLowerCase() + text.slice(1);
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Whether a list is replaced whole only because its CRD does not say how to merge it. */
export function lacksListType(schema: Schema, builtIn: boolean): boolean {
  return !builtIn && schema.extension('list-type') === undefined;
}
