import { spawn } from 'node:child_process';
import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { InputError } from '../manifest/input-error';
import { limitsOf, MEBIBYTE, type RenderEnvironment } from './environment';

export class ProgramNotFound extends InputError {}

export interface Call {
  program: string;
  words: string[];
  stdin?: string;
}

export interface Finished {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** Runs a program with no shell, in a folder that only this user can read. `prepare` fills it; it is always removed. */
export async function runIsolated(
  prepare: (folder: string) => Call | Promise<Call>,
  environment: RenderEnvironment,
): Promise<Finished> {
  environment.signal?.throwIfAborted();
  const folder = await mkdtemp(join(await realpath(tmpdir()), 'applylens-'));
  try {
    await Promise.all([mkdir(join(folder, 'empty')), writeFile(join(folder, 'kubeconfig'), '', { mode: 0o600 })]);
    const call = await prepare(folder);
    environment.signal?.throwIfAborted();
    return await run(call, folder, environment).finally(() => environment.signal?.throwIfAborted());
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** No cluster, plugin or repository. The rest stays, because a version manager's shim needs it to find the program. */
function isolatedEnv(env: NodeJS.ProcessEnv, folder: string): NodeJS.ProcessEnv {
  const kept = Object.entries(env).filter(([name]) => !/^(HELM_|KUBE|KUSTOMIZE_)/i.test(name));
  const empty = join(folder, 'empty');
  return {
    ...Object.fromEntries(kept),
    KUBECONFIG: join(folder, 'kubeconfig'),
    KUBERC: 'off',
    HELM_PLUGINS: empty,
    HELM_CACHE_HOME: empty,
    HELM_CONFIG_HOME: empty,
    HELM_DATA_HOME: empty,
    KUSTOMIZE_PLUGIN_HOME: empty,
    GIT_ALLOW_PROTOCOL: 'none',
  };
}

function run({ program, words, stdin }: Call, folder: string, environment: RenderEnvironment): Promise<Finished> {
  const { milliseconds, outputBytes } = limitsOf(environment);
  const child = spawn(program, words, { cwd: folder, env: isolatedEnv(environment.env, folder), windowsHide: true });
  let failure: Error | undefined;
  const stop = (why: string): void => {
    failure ??= new InputError(`${basename(program)} was stopped because ${why}. Look for a loop that runs too long.`);
    child.kill('SIGKILL');
    // A wrapper script's own children would keep the pipes open.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  let size = 0;
  const collect = (stream: NodeJS.ReadableStream): Buffer[] => {
    const chunks: Buffer[] = [];
    stream.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > outputBytes) stop(`it printed more than ${outputBytes / MEBIBYTE} MiB`);
      else chunks.push(chunk);
    });
    return chunks;
  };
  const [out, err] = [collect(child.stdout), collect(child.stderr)];
  const timer = setTimeout(stop, milliseconds, `it ran for more than ${milliseconds / 1000} s`);
  const cancel = (): void => stop('it was cancelled');
  environment.signal?.addEventListener('abort', cancel);
  child.on('error', (error) => (failure ??= startFailure(program, error)));
  child.stdin.on('error', () => undefined).end(stdin);
  return new Promise((resolve, reject) => {
    child.on('close', (status) => {
      clearTimeout(timer);
      environment.signal?.removeEventListener('abort', cancel);
      if (failure) reject(failure);
      else resolve({ ok: status === 0, stdout: Buffer.concat(out).toString(), stderr: Buffer.concat(err).toString() });
    });
  });
}

function startFailure(program: string, { code }: NodeJS.ErrnoException): InputError {
  if (code === 'ENOENT') return new ProgramNotFound(`${program} was not found.`);
  return new InputError(`${program} could not be started (${code}). Check that it is a program that you may run.`);
}
