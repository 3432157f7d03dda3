import { once } from 'node:events';
import type { LspClient } from '../support/lsp-client';
import type { Stage } from './stage';

/** In megabytes. */
export interface Memory {
  /** The most that the process has had resident. */
  peak: number;
  /** What the heap holds after a full collection. Only a signal asks for it. */
  heap: number;
}

const PROBE = `
const tell = () => {
  const memory = { peak: process.resourceUsage().maxRSS / 1024, heap: process.memoryUsage().heapUsed / 1024 ** 2 };
  process.stderr.write('\\n' + JSON.stringify(memory));
};
process.on('exit', tell).on('SIGUSR2', () => (gc(), tell()));
`;

/** An environment in which Node ends its standard error with its memory use: at exit, and on a signal. */
export function probed(stage: Stage): NodeJS.ProcessEnv {
  return { ...stage.env, NODE_OPTIONS: `--expose-gc --require "${stage.write('probe.cjs', PROBE)}"` };
}

export function memoryIn(stderr: string): Memory {
  return JSON.parse(stderr.slice(stderr.lastIndexOf('\n'))) as Memory;
}

export async function memoryOf(client: LspClient): Promise<Memory> {
  client.process.kill('SIGUSR2');
  await once(client.process.stderr, 'data');
  return memoryIn(client.stderr);
}

export function megabytes(amount: number): string {
  return `${amount.toFixed(amount < 100 ? 1 : 0)} MB`;
}
