import type { CheckReport, Location } from '../../analysis/index';
import { visible } from '../escape';
import type { Style } from '../terminal';
import { cells } from './prose';

/** A file's lines, with Secret values masked. None for a file that cannot be read. */
export type SourceLines = (file: string) => string[];

/** How much of a long line, such as minified JSON, is shown on each side of the place. */
const REACH = 100;

export async function readSources(
  { sourceLines }: Partial<Pick<CheckReport, 'sourceLines'>>,
  locations: (Location | undefined)[],
  shown: 'whole files' | 'those lines' = 'whole files',
): Promise<SourceLines> {
  const lines = new Map<string, string[]>();
  const known = locations.filter((location) => location !== undefined);
  for (const file of new Set(known.map((location) => location.file))) {
    const wanted = known.filter((location) => location.file === file).map(({ range }) => range.start.line);
    lines.set(file, (await sourceLines?.(file, shown === 'those lines' ? wanted : undefined).catch(() => [])) ?? []);
  }
  return (file) => lines.get(file) ?? [];
}

/** The line of a place, and marks beneath the place. */
export function excerpt(
  { file, range }: Location,
  sources: SourceLines,
  paint: (text: string) => string,
  { colors }: Style,
): string[] {
  const line = sources(file)[range.start.line];
  if (!line?.trim()) return [];
  // A masked line may be shorter than the one that the range was measured on.
  const start = range.start.character < line.length ? range.start.character : line.search(/\S/);
  const end = range.end.line === range.start.line ? Math.max(start, range.end.character) : line.length;
  const [first, last] = [Math.max(0, start - REACH), start + REACH];
  const before = (first > 0 ? '…' : '') + sourceText(line.slice(first, start));
  const marked = sourceText(line.slice(start, Math.min(end, last)));
  const after = sourceText(line.slice(Math.min(end, last), last)) + (line.length > last ? '…' : '');
  const number = String(range.start.line + 1).padStart(5);
  const marks = ' '.repeat(cells(before)) + paint('^'.repeat(Math.max(1, cells(marked))));
  return [
    `${colors.dim(`${number} |`)} ${before}${marked}${after}`,
    `${colors.dim(`${' '.repeat(number.length)} |`)} ${marks}`,
  ];
}

export function sourceText(text: string): string {
  return visible(text.replaceAll('\t', '  '));
}
