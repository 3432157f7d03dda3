import { MEGABYTE, textOf } from '../../bytes/bytes';
import { type Json, stringAt } from '../../engine/json';
import { ProgramFailure, runProgram } from '../../programs/run';
import { Unavailable } from '../cluster';
import type { Credential, LoginProgram } from '../kubeconfig/endpoint';
import { allows } from '../kubeconfig/kuberc';
import type { Environment } from './credentials';

/** A program that is waiting for the user gets this many times as long. */
const PATIENCE = 5;

interface Issued {
  credential: Credential;
  expires: number;
}

/** Rejects if the user's kuberc does not let the program run. */
export async function checkPolicy(program: LoginProgram, context: string, environment: Environment): Promise<void> {
  const { policy, command } = program;
  if (!policy || (await allows(policy, command, environment))) return;
  const what = `Context "${context}" logs in by running ${command}, which the credentialPluginPolicy in ${policy.file} forbids`;
  throw new Unavailable('bad-kubeconfig', `${what}. Allow it there, or choose another context.`);
}

/** Runs a login program once. Nothing that it prints goes into a message, since messages are stored and shared. */
export async function runLogin(
  program: LoginProgram,
  context: string,
  environment: Environment,
  signal: AbortSignal,
): Promise<Issued> {
  try {
    return issuedBy(await output(program, context, environment, signal));
  } catch (error) {
    const next = `Run \`kubectl --context ${context} version\` in a terminal to log in or see why, then try again.`;
    const what = `The login program of context "${context}" (${program.command}) ${howItFailed(error, program)}`;
    throw new Unavailable('login-failed', `${what}. ${next}`);
  }
}

async function output(
  program: LoginProgram,
  context: string,
  { env, cwd, limits, lendTerminal, onLoginOutput }: Environment,
  closed: AbortSignal,
): Promise<string> {
  const { apiVersion, cluster, command, args, interactiveMode } = program;
  const interactive = interactiveMode !== 'Never' && (lendTerminal?.() ?? false);
  if (interactiveMode === 'Always' && !interactive) throw new Error('needs a terminal (interactiveMode: Always)');
  const info = JSON.stringify({ kind: 'ExecCredential', apiVersion, spec: { cluster, interactive } });
  const mute = new AbortController();
  const giveUp = (): void => mute.abort(new Error(`did not finish in ${limits.loginTimeout / 1000} s`));
  const timer = interactive ? undefined : setTimeout(giveUp, limits.loginTimeout);
  const { status, killedBy, stdout } = await runProgram({
    ...{ program: command, words: args, cwd, interactive, outputBytes: MEGABYTE },
    env: { ...env, ...program.env, KUBERNETES_EXEC_INFO: info },
    signal: AbortSignal.any([closed, mute.signal]),
    milliseconds: PATIENCE * limits.loginTimeout,
    onStderr: (text) => {
      clearTimeout(timer);
      onLoginOutput?.(context, text);
    },
  }).finally(() => clearTimeout(timer));
  if (status !== 0) throw new Error(`failed with ${killedBy ?? `status ${status}`}`);
  return textOf(stdout);
}

function howItFailed(error: unknown, { installHint }: LoginProgram): string {
  const reason = error instanceof ProgramFailure ? error.reason : undefined;
  if (reason === 'too-large') return 'printed far more than a credential';
  if (reason !== 'not-found') return (error as Error).message;
  return `is not installed${installHint ? `: ${installHint.trim().replace(/\s+/g, ' ').replace(/\.$/, '')}` : ''}`;
}

function issuedBy(text: string): Issued {
  let printed: Json;
  try {
    printed = JSON.parse(text) as Json;
  } catch {
    printed = null;
  }
  const status = (key: string): string | undefined => stringAt(printed, 'status', key) || undefined;
  const [token, cert, key] = [status('token'), status('clientCertificateData'), status('clientKeyData')];
  if (!token && !(cert && key)) throw new Error('printed no ExecCredential with a token or a certificate');
  const expires = Date.parse(status('expirationTimestamp') ?? '');
  return {
    credential: { authorization: token && `Bearer ${token.trim()}`, cert, key },
    expires: Number.isNaN(expires) ? Infinity : expires,
  };
}
