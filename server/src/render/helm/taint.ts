import type { Spot } from './marker';
import { bareCode, definedIn, lineBefore, literalsOf, type Piece, piecesOf, textStarts } from './template';

/** An action or block whose output cannot be known before the real upgrade. */
export interface Doubt extends Spot {
  why: string;
  /** The least indentation of what it prints: infinite if it only completes a field, and 0 if it reaches further. */
  indent: number;
}

export interface TaintOptions {
  isUpgrade: boolean;
  /** Text that `tpl` may be given: the values, and the chart's other files. */
  data: string[];
}

interface Parsed {
  name: string;
  text: string;
  pieces: Piece[];
}

const CAUSES: [RegExp, string][] = [
  [/(?<![\w.$])lookup\b/, 'The chart reads it from the cluster with `lookup`.'],
  [/(?<![\w.$])now\b/, 'The chart computes it from the current time.'],
];
const REVISION: [RegExp, string] = [/\.Release\.Revision\b/, 'The chart computes it from `.Release.Revision`.'];
const MUTATION = /\b(?:set|unset|[mM]erge(?:Overwrite)?)\s+\(?(\$\w*|\.)(\S*)/;

/** Follows `lookup`, `now` and the revision through variables, conditions and named templates. By template name. */
export function doubtsIn(templates: { name: string; text: string }[], options: TaintOptions): Map<string, Doubt[]> {
  const causes = options.isUpgrade ? [...CAUSES, REVISION] : CAUSES;
  const causeIn = (pieces: Piece[]): string | undefined =>
    causes.find(([pattern]) => pieces.some((piece) => pattern.test(bareCode(piece))))?.[1];
  const inData = causeIn(options.data.flatMap(piecesOf));
  const parsed = templates.map(({ name, text }) => ({ name, text, pieces: piecesOf(text) }));
  const tainted = new Map<string, string>();
  const causeOf = (piece: Piece): string | undefined =>
    causeIn([piece]) ?? (/\btpl\b/.test(piece.code) ? inData : undefined) ?? includedCause(piece, tainted);
  for (let known = -1; known < tainted.size;) {
    known = tainted.size;
    for (const { name, pieces } of parsed) {
      for (const piece of pieces) {
        const why = piece.code && causeOf(piece);
        if (why) tainted.set(definedIn(piece) ?? name, why);
      }
    }
  }
  const written = new Map<string, string>();
  if (tainted.size > 0) for (const { pieces } of parsed) spread(pieces, causeOf, written);
  const doubtsOfFile = (file: Parsed): Doubt[] => doubtsOf(file, spread(file.pieces, causeOf, written));
  return new Map(tainted.size > 0 ? parsed.map((file) => [file.name, doubtsOfFile(file)]) : []);
}

/** Files are included by a computed name, such as `print $.Template.BasePath "/secret.yaml"`. */
function includedCause(piece: Piece, tainted: Map<string, string>): string | undefined {
  if (tainted.size === 0 || !/\b(include|template|block)\b/.test(bareCode(piece))) return undefined;
  const names = literalsOf(piece).map((literal) => literal.replace(/^%s/, ''));
  const isNamed = (name: string): boolean =>
    names.some((end) => name === end || (end[0] === '/' && name.endsWith(end)));
  return [...tainted].find(([name]) => isNamed(name))?.[1];
}

/** Why each action of a file is in doubt. `written` gathers the keys that templates `set` on values that all share. */
function spread(
  pieces: Piece[],
  causeOf: (piece: Piece) => string | undefined,
  written: Map<string, string>,
): Map<Piece, string> {
  const variables = new Map<string, string>();
  const causes = new Map<Piece, string>();
  const firstIn = (known: Map<string, string>, words: string[] | null): string | undefined =>
    words?.map((word) => known.get(word)).find(Boolean);
  // A second pass carries a value back to the start of a loop.
  for (const piece of [...pieces, ...pieces]) {
    const code = bareCode(piece);
    const [declaration = '', declared = ''] = /^(?:(?:else\s+)?(?:if|with|range)\s+)?([$\w\s,]+?):?=/.exec(code) ?? [];
    const why =
      causeOf(piece) ??
      firstIn(variables, code.slice(declaration.length).match(/\$\w+/g)) ??
      firstIn(written, piece.code.match(/\w+/g)) ??
      piece.blocks.map((block) => causes.get(block)).find(Boolean);
    if (!why) continue;
    causes.set(piece, why);
    const block = piece.blocks.at(-1);
    if (block && (piece.kind === 'else' || /^(break|continue)$/.test(code))) causes.set(block, why);
    for (const name of declared.match(/\$\w+/g) ?? []) variables.set(name, why);
    const [, target, chain = ''] = MUTATION.exec(code) ?? [];
    if (target && target.length > 1) variables.set(target, why);
    else if (target) written.set((/\bset\b/.test(code) && literalsOf(piece)[0]) || chain.replace(/.*\.|\W/g, ''), why);
  }
  return causes;
}

function doubtsOf({ text, pieces }: Parsed, causes: Map<Piece, string>): Doubt[] {
  return [...causes].flatMap(([piece, why]) => {
    if (definedIn(piece) !== undefined || piece.blocks.some((block) => causes.has(block))) return [];
    const content = piece.kind === 'open' ? pieces.filter(({ blocks }) => blocks.includes(piece)) : [piece];
    const indents = content.flatMap((part) => indentsOf(text, part));
    return indents.length > 0 ? [{ piece, offset: piece.start, why, indent: Math.min(...indents) }] : [];
  });
}

function indentsOf(template: string, piece: Piece): number[] {
  const indentAt = (offset: number): number => {
    const before = lineBefore(template, offset);
    return /:(\s|$)/.test(before.replace(/\{\{.*?\}\}/g, '')) ? Infinity : before.search(/\S|$/);
  };
  if (piece.kind === 'text') return textStarts(template, piece).map(indentAt);
  if (piece.kind !== 'print') return [];
  const stated = /\bn?indent\s+(\d+)/.exec(piece.code)?.[1];
  if (stated) return [Number(stated)];
  // An action that trims the line break before it brings its own indentation, which could be any.
  const trims = template.startsWith('{{-', piece.start) && lineBefore(template, piece.start).trim() === '';
  return [trims ? 0 : indentAt(piece.start)];
}
