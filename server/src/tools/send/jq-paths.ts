import type * as Library from '@michaelhomer/jqjs';
import { at, isObject, type Json, type Pointer } from '../../engine/json';

/*
 * The library judges the conditions of `select`. Paths are followed here, because its `path()` silently gives wrong
 * answers for `?` and `.[]`. Expressions come from clusters and files, so only those that must end soon are accepted.
 */

/** From one place to the places below it, or undefined where jq raises an error. */
type JqStep = (value: Json) => Pointer[] | undefined;

const STRING = String.raw`"(?:[^"\\\p{Cc}]|\\["\\/bfnrt])*"`;
const NAME = String.raw`[A-Za-z_]\w*`;
const FIELD = new RegExp(String.raw`^(?:\.(${NAME})|\.(${STRING})|\.?\[\s*(${STRING})\s*\])`, 'u');
const INDEX = /^\.?\[\s*(-?\d+)?\s*\]/;
const ENDING = /^\??(\s*\|\s*(?=\S))?/;
/** With only these words a condition can neither loop nor build a large value. */
const WORDS = new Set('has startswith endswith contains length type and or not true false null'.split(' '));
const LONGEST = 1000;

/** The places that a jq expression selects. Undefined if it cannot be evaluated here. */
export function jqPaths(expression: string, document: Json): Pointer[] | undefined {
  const steps = expression.length <= LONGEST ? parse(expression.trim()) : undefined;
  try {
    return steps && select(steps, document);
  } catch {
    // The library also throws for what it has not implemented.
    return undefined;
  }
}

function select(steps: JqStep[], document: Json): Pointer[] {
  let places: Pointer[] = [[]];
  for (const step of steps) {
    const next = places.map((place) => step(at(document, ...place) ?? null)?.map((rest) => [...place, ...rest]));
    // Argo CD passes over a rule that fails, as `.env[]` does when one container has no env.
    if (next.includes(undefined)) return [];
    places = next.flatMap((found) => found ?? []);
  }
  return places.filter((place) => at(document, ...place) !== undefined);
}

function parse(expression: string): JqStep[] | undefined {
  const steps: JqStep[] = [];
  let rest = expression;
  let afterPipe = true;
  while (rest !== '') {
    const found: Parsed | undefined =
      afterPipe && !rest.startsWith('.') ? condition(rest) : (field(rest) ?? index(rest));
    if (!found) return undefined;
    const ending: string = ENDING.exec(rest.slice(found.length))?.[0] ?? '';
    steps.push(ending.includes('?') ? (value) => found.step(value) ?? [] : found.step);
    rest = rest.slice(found.length + ending.length);
    afterPipe = ending.includes('|');
  }
  return steps.length > 0 ? steps : undefined;
}

interface Parsed {
  step: JqStep;
  length: number;
}

function field(text: string): Parsed | undefined {
  const [whole, name, quoted, bracketed] = FIELD.exec(text) ?? [];
  if (!whole) return undefined;
  const key = name ?? (JSON.parse(quoted ?? bracketed ?? '') as string);
  return { length: whole.length, step: (value) => (value === null || isObject(value) ? [[key]] : undefined) };
}

function index(text: string): Parsed | undefined {
  const [whole, digits] = INDEX.exec(text) ?? [];
  if (!whole) return undefined;
  const one: JqStep = (value) => {
    if (!Array.isArray(value)) return value === null ? [[0]] : undefined;
    return [[Number(digits) + (Number(digits) < 0 ? value.length : 0)]];
  };
  return { length: whole.length, step: digits === undefined ? every : one };
}

function every(value: Json): Pointer[] | undefined {
  if (Array.isArray(value)) return value.map((_, i) => [i]);
  return isObject(value) ? Object.keys(value).map((key) => [key]) : undefined;
}

function condition(text: string): Parsed | undefined {
  const start = /^select\s*\(/.exec(text)?.[0].length;
  // Strings become digits of the same length, so that nothing in them passes for code.
  const code = text.replace(new RegExp(STRING, 'gu'), (string) => '0'.repeat(string.length));
  const end = start && closingOf(code, start);
  if (!end || !isSafe(code.slice(start, end))) return undefined;
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loads on first use, and without waiting
  const { compile } = require('@michaelhomer/jqjs') as typeof Library;
  let holds: ReturnType<typeof compile> | undefined;
  const step: JqStep = (value) => {
    const answers = [...(holds ??= compile(text.slice(start, end)))(value)];
    return answers.some((answer) => answer !== false && answer !== null && answer !== undefined) ? [[]] : [];
  };
  return { length: end + 1, step };
}

function closingOf(code: string, start: number): number | undefined {
  for (let i = start, depth = 1; i < code.length; i++) {
    if (code[i] === '(') depth++;
    if (code[i] === ')' && --depth === 0) return i;
  }
  return undefined;
}

/** Fields, literals and comparisons only: no arithmetic, assignment or iteration, so it has one answer. */
function isSafe(code: string): boolean {
  // The library misreads `."key"`, and finds JavaScript's own members on a map.
  const misread = /\.[.0]|\.(constructor|__proto__|toString|valueOf)\b/.test(code);
  const bare = code.replace(/\[0+\]|\.[A-Za-z_]\w*|[=!<>]=|[<>]/g, ' ');
  const words = bare.match(/[A-Za-z_]\w*/g) ?? [];
  return !misread && /^[\w\s().|]*$/.test(bare) && words.every((word) => WORDS.has(word));
}
