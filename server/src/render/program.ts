import { mkdirSync, writeFileSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { codeOf, textOf } from '../bytes/bytes';
import { InputError } from '../manifest/input-error';
import { temporaryFolder } from '../programs/cleanup';
import { ProgramFailure, runProgram } from '../programs/run';
import { limitsOf, type RenderEnvironment } from './environment';

export class ProgramNotFound extends InputError {}

export interface Call {
  program: string;
  words: string[];
  stdin?: string;
  /** The temporary folder if absent. */
  cwd?: string;
  /** Beats the isolated environment. */
  env?: NodeJS.ProcessEnv;
}

export interface Finished {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** Runs a program with no shell, in a folder that only this user can read. `prepare` fills it; it is always removed. */
export function runIsolated(
  prepare: (folder: string) => Call | Promise<Call>,
  environment: RenderEnvironment,
): Promise<Finished> {
  return environment.queue?.(runInFolder, prepare, environment) ?? runInFolder(prepare, environment);
}

async function runInFolder(
  prepare: (folder: string) => Call | Promise<Call>,
  environment: RenderEnvironment,
): Promise<Finished> {
  environment.signal?.throwIfAborted();
  const { path: folder, remove } = await realpath(tmpdir())
    .then((parent) => temporaryFolder(join(parent, 'applylens-')))
    .catch((error: unknown) => Promise.reject(temporaryFolderError(error)));
  try {
    const call = await fill(folder, prepare);
    environment.signal?.throwIfAborted();
    return await run(call, folder, environment).finally(() => environment.signal?.throwIfAborted());
  } finally {
    await remove();
  }
}

async function fill(folder: string, prepare: (folder: string) => Call | Promise<Call>): Promise<Call> {
  try {
    mkdirSync(join(folder, 'empty'));
    writeFileSync(join(folder, 'kubeconfig'), '', { mode: 0o600 });
    return await prepare(folder);
  } catch (error) {
    throw ['ENOSPC', 'EDQUOT'].includes(codeOf(error)) ? temporaryFolderError(error) : error;
  }
}

/** For a system error from making or filling a temporary folder. */
export function temporaryFolderError(error: unknown): InputError {
  const how = codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be written to (${codeOf(error)})`;
  const variable = process.platform === 'win32' ? 'TEMP' : 'TMPDIR';
  return new InputError(`The temporary folder ${tmpdir()} ${how}. Set ${variable} to a folder that you can write to.`);
}

/** No cluster, plugin or repository. The rest stays, because a version manager's shim needs it to find the program. */
function isolatedEnv(env: NodeJS.ProcessEnv, folder: string): NodeJS.ProcessEnv {
  const kept = Object.entries(env).filter(([name]) => !/^(HELM_|KUBE|KUSTOMIZE_)/i.test(name));
  const empty = join(folder, 'empty');
  return {
    // A render is short, and Go would spend a quarter of it on collecting garbage.
    GOGC: '400',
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

async function run(call: Call, folder: string, environment: RenderEnvironment): Promise<Finished> {
  const { milliseconds, outputBytes } = limitsOf(environment);
  const setting = {
    cwd: call.cwd ?? folder,
    env: { ...isolatedEnv(environment.env, folder), ...call.env },
    signal: environment.signal,
  };
  try {
    const { status, stdout, stderr } = await runProgram({ ...call, ...setting, milliseconds, outputBytes });
    return { ok: status === 0, stdout: textOf(stdout), stderr };
  } catch (error) {
    throw error instanceof ProgramFailure ? explained(call.program, error) : error;
  }
}

function explained(program: string, { reason, message }: ProgramFailure): InputError {
  if (reason === 'not-found') return new ProgramNotFound(`${program} ${message}.`);
  if (reason === 'not-started') {
    return new InputError(`${program} ${message}. Check that it is a program that you may run.`);
  }
  return new InputError(`${basename(program)} was stopped because it ${message}. Look for a loop that runs too long.`);
}
