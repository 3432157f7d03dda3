import type { Position } from '../manifest';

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
