import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

export interface Finished {
  status: number | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  stdin?: string | Uint8Array;
}

export const ROOT = join(__dirname, '..', '..');
/** The built command. `npm test` builds it first. */
export const BUNDLE = join(ROOT, 'dist', 'applylens.js');

/** Runs a program to its end without blocking, so that servers in the test's own process keep answering. */
export async function run(program: string, words: string[], { env, cwd, stdin }: RunOptions = {}): Promise<Finished> {
  const child = spawn(program, words, { env, cwd });
  child.stdin.on('error', () => undefined).end(stdin);
  const [out, err, [status]] = await Promise.all([
    child.stdout.toArray(),
    child.stderr.toArray(),
    once(child, 'close'),
  ]);
  return {
    status: status as number | null,
    stdout: Buffer.concat(out).toString(),
    stderr: Buffer.concat(err).toString(),
  };
}

/** Runs the built command. Unless `env` names a kubeconfig, it has none: never the user's. */
export function applylens(words: string[], options: RunOptions = {}): Promise<Finished> {
  const env = options.env ?? { PATH: process.env.PATH, KUBECONFIG: join(ROOT, 'test', 'no-such-kubeconfig') };
  return run(process.execPath, [BUNDLE, ...words], { ...options, env });
}
