/** One line of the printed table. */
export interface Row {
  work: string;
  /** What Apply Lens took. */
  figure: string;
  /** The same beside what it is compared with. */
  ratio?: string;
  requests?: number;
  /** What we aim at. Missing it is reported, and fails nothing. */
  target?: { text: string; holds: boolean };
}

/** In Markdown, as docs/performance.md has it. */
export function table(rows: Row[]): string {
  const head = ['Work', 'Apply Lens', 'Compared', 'Requests', 'Goal', 'Reached'];
  const cells = rows.map(({ work, figure, ratio = '', requests, target }) => [
    ...[work, figure, ratio, requests?.toString() ?? ''],
    ...(target ? [target.text, target.holds ? 'yes' : 'no'] : ['', '']),
  ]);
  return [head, head.map(() => '---'), ...cells].map((line) => `| ${line.join(' | ')} |`).join('\n');
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Number(ms.toPrecision(3))} ms` : `${(ms / 1000).toFixed(2)} s`;
}

export function times(ratio: number): string {
  return `${ratio.toFixed(1)}×`;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;
}

/** Milliseconds of wall-clock time, and what the work gave. */
export async function timed<T>(work: () => Promise<T>): Promise<[number, T]> {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

/** One after the other. */
export async function repeated<T>(count: number, work: (turn: number) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let turn = 0; turn < count; turn++) results.push(await work(turn));
  return results;
}
