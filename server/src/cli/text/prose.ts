import { oneLine } from '../escape';
import { count } from '../names';
import type { Style } from '../terminal';

/** Sentences, escaped and wrapped. `lead` starts the first line, and the others are indented as far. */
export function paragraph(text: string, { colors, width }: Style, lead = ''): string[] {
  const indent = ' '.repeat(lead.length);
  let inCode = false;
  const colorCode = (line: string): string => {
    const parts = line.split('`').map((part, i) => {
      if (i > 0) inCode = !inCode;
      return inCode ? colors.cyan(part) : part;
    });
    return parts.join(colors.dim('`'));
  };
  return wrap(oneLine(text), width - lead.length).map((line, i) => (i === 0 ? lead : indent) + colorCode(line));
}

function wrap(text: string, width: number): string[] {
  if (text.length <= width) return [text];
  const lines: string[] = [];
  let line: string | undefined;
  for (const word of text.split(' ')) {
    if (line === undefined) line = word;
    else if (line.length + 1 + word.length <= width) line += ` ${word}`;
    else {
      lines.push(line);
      line = word;
    }
  }
  return [...lines, line ?? ''];
}

const WIDE = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}]/gu;

/** How many cells of a terminal the text takes. */
export function cells(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  return [...text.replace(/\p{Mark}/gu, '').replace(WIDE, '  ')].length;
}

/** The spaces that fill the text up to a column. */
export function padding(text: string, column: number): string {
  return ' '.repeat(Math.max(0, column - cells(text)));
}

/** The width of a column that fits most of these texts. One that is longer than `limit` sticks out alone. */
export function columnWidth(texts: string[], limit: number): number {
  return texts.map(cells).reduce((widest, width) => (width > widest && width <= limit ? width : widest), 0);
}

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

/** `2025-03-01 09:30 UTC, 3 days ago`. */
export function moment(time: string): string {
  const date = new Date(time);
  const age = Date.now() - date.getTime();
  if (Number.isNaN(age)) return time;
  const when = `${date.toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  const [unit, size] = UNITS.find(([, size]) => age >= size) ?? [];
  return unit && size ? `${when}, ${count(Math.floor(age / size), unit)} ago` : when;
}
