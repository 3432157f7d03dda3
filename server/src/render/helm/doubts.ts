import type { TemplateSpot } from './marker';
import { type Causes, causesIn, type TaintOptions } from './taint';
import { definedIn, lineBefore, piecesOf, type TemplatePiece, textStarts } from './template';

/** An action or block whose output cannot be known before the real upgrade. */
export interface Doubt extends TemplateSpot {
  why: string;
  /** The least indentation of what it prints: infinite if it only completes a field, and 0 if it reaches further. */
  indent: number;
}

/** The outermost doubtful output of each template file, by its name. `data` is the text that `tpl` may be given. */
export function doubtsIn(
  templates: { name: string; text: string }[],
  { data, ...options }: Omit<TaintOptions, 'data'> & { data: string[] },
): Map<string, Doubt[]> {
  const pieces = new Map(templates.map(({ name, text }) => [name, piecesOf(text)]));
  const causes = causesIn(pieces, { ...options, data: data.flatMap(piecesOf) });
  return new Map(templates.map(({ name, text }) => [name, doubtsOf(text, pieces.get(name) ?? [], causes)]));
}

function doubtsOf(template: string, pieces: readonly TemplatePiece[], causes: Causes): Doubt[] {
  return pieces.flatMap((piece) => {
    const why = causes.get(piece);
    if (!why || definedIn(piece) !== undefined || piece.blocks.some((block) => causes.has(block))) return [];
    const content = /^(if|with|range)\b/.test(piece.code)
      ? pieces.filter(({ blocks }) => blocks.includes(piece))
      : [piece];
    const indents = content.flatMap((part) => indentsOf(template, part));
    return indents.length > 0 ? [{ piece, offset: piece.start, why, indent: Math.min(...indents) }] : [];
  });
}

function indentsOf(template: string, piece: TemplatePiece): number[] {
  const indentAt = (offset: number): number => {
    const before = lineBefore(template, offset);
    return /:(\s|$)/.test(before.replace(/\{\{.*?\}\}/g, '')) ? Infinity : before.search(/\S|$/);
  };
  if (piece.kind === 'text') return textStarts(template, piece).map(indentAt);
  if (/^block\b/.test(piece.code)) return [0];
  if (piece.kind !== 'print' || /^fail\b|\|\s*fail$/.test(piece.code)) return [];
  const stated = /\bn?indent\s+(\d+)/.exec(piece.code)?.[1];
  if (stated) return [Number(stated)];
  // An action that trims the line break before it brings its own indentation, which could be any.
  const trims = template.startsWith('{{-', piece.start) && lineBefore(template, piece.start).trim() === '';
  return [trims ? 0 : indentAt(piece.start)];
}
