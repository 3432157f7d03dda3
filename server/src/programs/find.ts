import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve } from 'node:path';

/**
 * The absolute path of the program that a name means. A name with a slash is a path, and starts at `cwd`.
 * Any other is looked for on PATH alone: the working folder may be a cloned repository.
 */
export async function findProgram(name: string, env: NodeJS.ProcessEnv, cwd: string): Promise<string | undefined> {
  const { default: which } = await import('which');
  // Given a bare name, the library would try the working folder first on Windows.
  const check = (path: string): string | null => which.sync(path, { pathExt: variable(env, 'PATHEXT'), nothrow: true });
  if (/[/\\]/.test(name)) {
    const path = resolve(cwd, name);
    // A file that cannot be run is found, so that starting it tells why.
    return check(path) ?? (existsSync(path) ? path : undefined);
  }
  const folders = (variable(env, 'PATH') ?? '').split(delimiter).map((folder) => folder.replace(/^"(.*)"$/, '$1'));
  for (const folder of folders.filter((each) => isAbsolute(each))) {
    const found = check(join(folder, name));
    if (found) return found;
  }
  return undefined;
}

/** The home folder as kubectl finds it. On Windows three variables can name it, and they often differ. */
export function homeFolder(env: NodeJS.ProcessEnv): string | undefined {
  if (process.platform !== 'win32') return env.HOME || undefined;
  const [home, drive, path, profile] = ['HOME', 'HOMEDRIVE', 'HOMEPATH', 'USERPROFILE'].map((it) => variable(env, it));
  const onDrive = drive && path && drive + path;
  const set = [home, profile, onDrive].filter((folder): folder is string => Boolean(folder));
  return (
    [home, onDrive, profile].find((folder) => folder && existsSync(join(folder, '.kube', 'config'))) ??
    set.find((folder) => existsSync(folder)) ??
    set[0]
  );
}

/** Windows ignores the case of a variable's name, but a copy of `process.env` does not. */
function variable(env: NodeJS.ProcessEnv, name: string): string | undefined {
  if (process.platform !== 'win32') return env[name];
  return env[name] ?? Object.entries(env).find(([key]) => key.toUpperCase() === name)?.[1];
}
