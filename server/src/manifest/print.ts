import { isObject, type Json, type Pointer } from '../engine/json';
import { plainValue } from './syntax/scalars';

export interface PrintedLine {
  text: string;
  pointer: Pointer;
}

const UNPRINTABLE = /[^\n -~\xa1-\u2027\u202a-\ufefe\uff00-\ufffd]|\p{Cs}/u;
const UNPRINTABLE_IN_JSON = /[\x7f-\xa0\u2028\u2029\ufeff\ufffe\uffff]/g;
const NOT_PLAIN = /^[\s,[\]{}#&*!|>'"%@`]|^[-?:](?:\s|$)|^(?:---|\.\.\.|<<$|=$)|:(?:\s|$)|\s#|\s$|\n/;
/** Other YAML readers take these for times and dates, so kubectl quotes them too. */
const TIME = /^[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?$|^\d{4}-\d\d?-\d\d?(?:$|[Tt ])/;
const ASTRAL = /[\u{10000}-\u{10ffff}]/gu;

/** YAML as kubectl prints it: keys in order, lists level with their key. Each line says which field it belongs to. */
export function printYaml(value: Json): PrintedLine[] {
  const lines: PrintedLine[] = [];
  if (hasEntries(value)) printEntries(value, [], '', lines);
  else lines.push({ text: printFlow(value), pointer: [] });
  return lines;
}

function printEntries(value: Json, parent: Pointer, indent: string, lines: PrintedLine[]): void {
  for (const [step, child] of entriesOf(value)) {
    const pointer = [...parent, step];
    const mark = indent + (typeof step === 'number' ? '-' : `${printString(step)}:`);
    if (!hasEntries(child)) {
      const [head, ...body] = printScalar(child);
      lines.push({ text: `${mark} ${head}`, pointer });
      for (const line of body) lines.push({ text: line && `${indent}  ${line}`, pointer });
    } else if (typeof step === 'number') {
      const first = lines.length;
      printEntries(child, pointer, `${indent}  `, lines);
      const line = lines[first];
      if (line) line.text = mark + line.text.slice(mark.length);
    } else {
      lines.push({ text: mark, pointer });
      printEntries(child, pointer, Array.isArray(child) ? indent : `${indent}  `, lines);
    }
  }
}

function entriesOf(value: Json): [string | number, Json][] {
  if (Array.isArray(value)) return [...value.entries()];
  return isObject(value) ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : [];
}

export function hasEntries(value: Json): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).length > 0;
}

/** The first line follows the key. Any others are the body of a block scalar, not yet indented. */
export function printScalar(value: Json): [string, ...string[]] {
  if (typeof value !== 'string') return [printFlow(value)];
  const fitsBlock = value.includes('\n') && !/^\s|\n\n$| \n| $/.test(value) && isPrintable(value);
  if (!fitsBlock) return [printString(value)];
  return value.endsWith('\n') ? ['|', ...value.slice(0, -1).split('\n')] : ['|-', ...value.split('\n')];
}

/** On one line, and safe inside brackets. */
export function printFlow(value: Json): string {
  if (typeof value === 'string') return /[,[\]{}:?]/.test(value) ? quote(value) : printString(value);
  if (Array.isArray(value)) return `[${value.map(printFlow).join(', ')}]`;
  if (!isObject(value)) return String(value);
  const pairs = Object.entries(value).map(([key, child]) => `${printFlow(key)}: ${printFlow(child)}`);
  return `{${pairs.join(', ')}}`;
}

export function printString(text: string): string {
  const isPlain = plainValue(text) === text && !NOT_PLAIN.test(text) && !TIME.test(text) && isPrintable(text);
  return isPlain ? text : quote(text);
}

/** In double quotes, valid both as YAML and as JSON. */
export function quote(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(UNPRINTABLE_IN_JSON, escape);
}

function isPrintable(text: string): boolean {
  return !UNPRINTABLE.test(text.replace(ASTRAL, ''));
}
