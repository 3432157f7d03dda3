import { mkdirSync, writeFileSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { LimitFunction } from 'p-limit';
import { codeOf, textOf } from '../bytes/bytes';
import { once } from '../engine/maps';
import { rememberingFor } from '../engine/remembering';
import { InputError } from '../manifest/input-error';
import { type TemporaryFolder, temporaryFolder } from '../programs/cleanup';
import { ProgramFailure, type ProgramRun, runProgram } from '../programs/run';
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

/** Files that a program only reads. Runs that wait or run at the same time share one copy of them. */
export interface Copy {
  /** Equal for equal files. */
  key: string;
  /** The largest go first, so that no core is left idle at the end. */
  bytes: number;
  write: (folder: string) => Promise<void>;
}

type Prepare = (folder: string) => Call | Promise<Call>;

/** A temporary folder, and how many runs need it. */
interface Room {
  users: number;
  folder?: Promise<TemporaryFolder>;
  filled?: Promise<NodeJS.ProcessEnv>;
}

const roomsOf = rememberingFor<NodeJS.ProcessEnv, Map<string, Room>>(() => new Map());
const waitingIn = rememberingFor<LimitFunction, { bytes: number; start: () => Promise<void> }[]>(() => []);

/**
 * Runs a program with no shell, in a folder that only this user can read, and that is always removed. `prepare` may
 * write to the folder only if there is no `copy`.
 */
export async function runIsolated(prepare: Prepare, environment: RenderEnvironment, copy?: Copy): Promise<Finished> {
  const rooms = roomsOf(environment.env);
  const room = copy ? once(rooms, copy.key, (): Room => ({ users: 0 })) : { users: 0 };
  room.users++;
  try {
    return await inTurn(() => runIn(room, prepare, environment, copy), environment.queue, copy?.bytes);
  } finally {
    if (--room.users === 0) {
      if (copy) rooms.delete(copy.key);
      await (await room.folder?.catch(() => undefined))?.remove();
    }
  }
}

function inTurn(work: () => Promise<Finished>, queue: LimitFunction | undefined, bytes = 0): Promise<Finished> {
  if (!queue) return work();
  const waiting = waitingIn(queue);
  return new Promise((resolve, reject) => {
    const place = waiting.findLastIndex((other) => other.bytes >= bytes) + 1;
    waiting.splice(place, 0, { bytes, start: () => work().then(resolve, reject) });
    void queue(() => waiting.shift()?.start());
  });
}

async function runIn(room: Room, prepare: Prepare, environment: RenderEnvironment, copy?: Copy): Promise<Finished> {
  const { signal } = environment;
  signal?.throwIfAborted();
  const { path: folder } = await (room.folder ??= realpath(tmpdir())
    .then((parent) => temporaryFolder(join(parent, 'applylens-')))
    .catch((error: unknown) => Promise.reject(temporaryFolderError(error))));
  const env = await (room.filled ??= writing(async () => {
    mkdirSync(join(folder, 'empty'));
    writeFileSync(join(folder, 'kubeconfig'), '', { mode: 0o600 });
    await copy?.write(folder);
    return isolatedEnv(environment.env, folder);
  }));
  const call = await writing(() => prepare(folder));
  signal?.throwIfAborted();
  const placed = { ...call, cwd: call.cwd ?? folder, env: { ...env, ...call.env } };
  return run(placed, environment).finally(() => signal?.throwIfAborted());
}

async function writing<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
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

async function run(call: Call & Pick<ProgramRun, 'cwd' | 'env'>, environment: RenderEnvironment): Promise<Finished> {
  const { milliseconds, outputBytes } = limitsOf(environment);
  const { signal } = environment;
  try {
    const { status, stdout, stderr } = await runProgram({ ...call, signal, milliseconds, outputBytes });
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
