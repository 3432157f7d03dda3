import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { dirname, join } from 'node:path';

/** Runs git with none of the user's configuration, and returns what it prints. */
export function git(cwd: string, ...words: string[]): string {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' };
  const settings = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'maintenance.auto=false'];
  return execFileSync('git', [...settings, ...words], { cwd, env, encoding: 'utf8', stdio: 'pipe' });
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
  git(root, 'add', '--all');
  git(root, 'commit', '--quiet', '--allow-empty', '--message=change');
}

/** Makes a folder a repository with all its files on `main`, and starts the branch `change`. */
export function branched(root: string): string {
  git(root, 'init', '--quiet', '--initial-branch=main');
  commit(root);
  git(root, 'switch', '--quiet', '--create', 'change');
  return root;
}
