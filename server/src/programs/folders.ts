import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where downloads and schemas are kept. */
export function cacheFolder(env: NodeJS.ProcessEnv): string {
  return join(userFolder('cache', env), 'applylens');
}

/** Where programs keep their caches or their settings, by the rules that Helm follows. */
export function userFolder(use: 'cache' | 'config', env: NodeJS.ProcessEnv): string {
  const chosen = use === 'cache' ? env.XDG_CACHE_HOME : env.XDG_CONFIG_HOME;
  if (chosen) return chosen;
  const home = env.HOME || homedir();
  if (process.platform === 'win32') return (use === 'cache' ? env.TEMP : env.APPDATA) || home;
  if (process.platform === 'darwin') return join(home, 'Library', use === 'cache' ? 'Caches' : 'Preferences');
  return join(home, `.${use}`);
}
