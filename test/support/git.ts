import { execFileSync, execSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { dirname, join } from 'node:path';

const ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' };
const SETTINGS = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'maintenance.auto=false'];
const COMMIT = ['add --all', 'commit --quiet --allow-empty --message=change'];

/** Runs git with none of the user's configuration, and returns what it prints. */
export function git(cwd: string, ...words: string[]): string {
  return execFileSync('git', [...SETTINGS, ...words], { cwd, env: ENV, encoding: 'utf8', stdio: 'pipe' });
}

/** Through one shell, since a test's large process is slow to start another. */
function gitInTurn(cwd: string, commands: string[]): void {
  const script = commands.map((command) => `git ${SETTINGS.join(' ')} ${command}`).join(' && ');
  execSync(script, { cwd, env: ENV, stdio: 'pipe' });
}

/** Writes these files, and removes those that are null. */
export function change(root: string, files: Record<string, string | null>): void {
  for (const [name, text] of Object.entries(files)) {
    const path = join(root, name);
    if (text === null) {
      rmSync(path, { recursive: true });
      continue;
    }
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

export function commit(root: string, files: Record<string, string | null> = {}): void {
  change(root, files);
  gitInTurn(root, COMMIT);
}

/** Makes a folder a repository with all its files on `main`, and starts the branch `change`. */
export function branched(root: string, remote?: string): string {
  const origin = remote ? [`remote add origin ${remote}`] : [];
  gitInTurn(root, ['init --quiet --initial-branch=main', ...COMMIT, 'switch --quiet --create change', ...origin]);
  return root;
}
