import { definedIn, lineBefore, piecesOf, type TemplatePiece, textStarts } from './template';

/** A place in a template whose output is wanted. */
export interface TemplateSpot {
  piece: TemplatePiece;
  offset: number;
}

const MARKER = /\uE000(\d+)\uE001/g;
const KEY = /^(- +)?["']?[\w./-]+["']?:(\s|$)/;

/**
 * The start of each line of text and each action that prints. Named templates also compute names, which get truncated
 * and compared, so in them only lines that look like a YAML key are taken, and only if `named` is set.
 */
export function spotsOf(template: string, { named }: { named: boolean }): TemplateSpot[] {
  return piecesOf(template).flatMap((piece) => {
    const offsets = piece.kind === 'text' ? textStarts(template, piece) : piece.kind === 'print' ? [piece.start] : [];
    const isKey = (offset: number): boolean =>
      lineBefore(template, offset).trim() === '' && KEY.test(template.slice(offset, piece.end));
    const wanted = definedIn(piece) === undefined ? offsets : named ? offsets.filter(isKey) : [];
    return wanted.map((offset) => ({ piece, offset }));
  });
}

/** The template, made to print each spot's number there. With the markers stripped, its output is the same. */
export function withMarkers(template: string, spots: readonly (TemplateSpot & { id: number })[]): string {
  let [result, done] = ['', 0];
  for (const { piece, offset, id } of spots.toSorted((a, b) => a.offset - b.offset)) {
    const marker = `\uE000${id}\uE001`;
    const trim = /^\{\{-\s/.test(template.slice(offset, offset + 4)) ? '-' : '';
    result += template.slice(done, offset) + (piece.kind === 'text' ? marker : `{{${trim} "${marker}" }}`);
    done = offset;
  }
  return result + template.slice(done);
}

/** A line of marked output as it is without its markers, and the column at which each stood. */
export function stripMarkers(line: string): { text: string; markers: { id: number; column: number }[] } {
  const markers: { id: number; column: number }[] = [];
  let removed = 0;
  const text = line.replace(MARKER, (marker: string, id: string, index: number) => {
    markers.push({ id: Number(id), column: index - removed });
    removed += marker.length;
    return '';
  });
  return { text, markers };
}
