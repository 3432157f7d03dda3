// The figures in docs/performance.md are what a run is held to, so pasting a new table there sets the bar.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/run';

/** Each reads one figure of a row, such that more is worse. `room` is how many times worse noise can make it. */
const FIGURES = [
  { name: 'ratio', room: 1.5, of: ({ compared }: Cells) => 1 / numberIn(compared, /^([\d.]+)× faster/) },
  { name: 'ratio', room: 1.5, of: ({ compared }: Cells) => numberIn(compared, /^([\d.]+)× the time/) },
  { name: 'memory', room: 1.3, of: ({ figure }: Cells) => numberIn(figure, /([\d.]+) MB/) },
  // A few more requests can come from a timer, or from how reads fall together.
  { name: 'number of requests', room: 1.3, of: ({ requests }: Cells) => numberIn(requests, /(\d+)/) + 10 },
];

type Cells = Record<'work' | 'figure' | 'compared' | 'requests', string>;

/** A sentence for each figure of a table that is worse than the recorded one by more than noise. */
export function fallsIn(table: string, page = readFileSync(join(ROOT, 'docs', 'performance.md'), 'utf8')): string[] {
  const recorded = new Map(rowsIn(page).map((cells) => [cells.work, cells]));
  return rowsIn(table).flatMap((now) => {
    const before = recorded.get(now.work);
    const worse = FIGURES.filter(({ room, of }) => before && of(now) > of(before) * room);
    return worse.map(({ name }) => `${now.work}: the ${name} is worse than in docs/performance.md.`);
  });
}

function rowsIn(markdown: string): Cells[] {
  const lines = markdown.split('\n').filter((line) => line.startsWith('|'));
  return lines.map((line) => {
    const [, work = '', figure = '', compared = '', requests = ''] = line.split('|').map((cell) => cell.trim());
    return { work, figure, compared, requests };
  });
}

/** NaN if there is none, which is neither more nor less than anything. */
function numberIn(text: string, pattern: RegExp): number {
  return Number(pattern.exec(text)?.[1]);
}
