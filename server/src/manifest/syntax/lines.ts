import type { Position } from '../manifest';
import type { Span } from './tree';

export const LINE_BREAK = /\r\n|\r|\n/;

export function lineStart(text: string, offset: number): number {
  let at = offset;
  while (at > 0 && text[at - 1] !== '\n' && text[at - 1] !== '\r') at--;
  return at === 0 && offset > 0 && text[0] === '\ufeff' ? 1 : at;
}

/** Just before the line break. */
export function lineEnd(text: string, offset: number): number {
  const lineBreak = /[\r\n]/g;
  lineBreak.lastIndex = offset;
  return lineBreak.exec(text)?.index ?? text.length;
}

export function nextLineStart(text: string, offset: number): number {
  const end = lineEnd(text, offset);
  return Math.min(text.length, end + (text.startsWith('\r\n', end) ? 2 : 1));
}

/** What stands on the line before an offset. */
export function textBefore(text: string, offset: number): string {
  return text.slice(lineStart(text, offset), offset);
}

export function lineBreakOf(text: string): string {
  return LINE_BREAK.exec(text)?.[0] ?? '\n';
}

export function lineStarts(text: string): number[] {
  const starts = [0];
  for (const lineBreak = /\r\n?|\n/g; lineBreak.test(text);) starts.push(lineBreak.lastIndex);
  return starts;
}

/** The position in the file of an offset in a document that begins at `origin`. */
export function positionOf(starts: readonly number[], offset: number, origin: Position): Position {
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return { line: origin.line + low, character: offset - (starts[low] ?? 0) + (low === 0 ? origin.character : 0) };
}

/** New text in place of a span. */
export interface Splice extends Span {
  text: string;
}

/** Sorted, with those that touch joined into one: editors disagree on the order of edits at one position. */
export function joined(splices: readonly Splice[]): Splice[] {
  const result: Splice[] = [];
  for (const splice of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    const last = result.at(-1);
    if (!last || last.end < splice.start) result.push({ ...splice });
    else Object.assign(last, { end: Math.max(last.end, splice.end), text: last.text + splice.text });
  }
  return result;
}

/** The splices must be sorted, and must not overlap. */
export function spliced(text: string, splices: readonly Splice[]): string {
  const parts = splices.map((splice, i) => text.slice(splices[i - 1]?.end ?? 0, splice.start) + splice.text);
  return parts.join('') + text.slice(splices.at(-1)?.end ?? 0);
}
