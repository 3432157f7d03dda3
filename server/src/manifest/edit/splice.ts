import type { Span } from '../syntax/tree';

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
