import { codeOf } from '../../bytes/bytes';
import { type Json, stringAt } from '../../engine/json';
import { Unavailable } from '../cluster';
import type { Credential, LoginProgram } from '../kubeconfig/endpoint';

const MAX_OUTPUT = 1024 * 1024;

interface LoginSetting {
  context: string;
  env: NodeJS.ProcessEnv;
  cwd: string;
  timeout: number;
  signal: AbortSignal;
}

interface Issued {
  credential: Credential;
  expires: number;
}

/** Runs a login program once. Nothing that it prints goes into a message: even its errors can hold tokens. */
export async function runLogin(program: LoginProgram, setting: LoginSetting): Promise<Issued> {
  try {
    return issuedBy(await output(program, setting));
  } catch (error) {
    const { context } = setting;
    const next = `Run \`kubectl --context ${context} version\` in a terminal to log in or see why, then try again.`;
    const what = `The login program of context "${context}" (${program.command}) ${(error as Error).message}`;
    throw new Unavailable('login-failed', `${what}. ${next}`);
  }
}

async function output(program: LoginProgram, { env, cwd, timeout, signal }: LoginSetting): Promise<string> {
  const { spawn } = await import('node:child_process');
  const { apiVersion, cluster, command, args, installHint } = program;
  const info = JSON.stringify({ kind: 'ExecCredential', apiVersion, spec: { cluster, interactive: false } });
  let child;
  try {
    child = spawn(command, args, {
      env: { ...env, ...program.env, KUBERNETES_EXEC_INFO: info },
      cwd,
      signal,
      stdio: ['ignore', 'pipe', 'ignore'],
      windowsHide: true,
    });
  } catch (error) {
    throw new Error(`could not be started (${codeOf(error)})`, { cause: error });
  }
  return new Promise((resolve, reject) => {
    let text = '';
    const fail = (how: string): void => {
      clearTimeout(timer);
      child.kill('SIGKILL');
      child.stdout.destroy();
      reject(new Error(how));
    };
    const timer = setTimeout(() => fail(`did not finish in ${timeout / 1000} s`), timeout);
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      if ((text += chunk).length > MAX_OUTPUT) fail('printed far more than a credential');
    });
    child.on('error', (error) => {
      const hint = installHint ? `: ${installHint.trim().replace(/\s+/g, ' ').replace(/\.$/, '')}` : '';
      fail(codeOf(error) === 'ENOENT' ? `is not installed${hint}` : `could not be started (${codeOf(error)})`);
    });
    child.on('close', (status, killedBy) => {
      clearTimeout(timer);
      if (status === 0) resolve(text);
      else fail(`failed with ${killedBy ?? `status ${status}`}`);
    });
  });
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
