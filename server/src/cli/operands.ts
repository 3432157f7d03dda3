import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { InputError, type Options } from '../analysis/index';

/** Adds bare paths to the files of `-f`. */
export function withPaths(options: Options, paths: string[]): Options {
  if (paths.length === 0) return options;
  return {
    ...options,
    files: [...(options.files ?? []), ...paths.map((path) => (path === '-' ? path : resolve(path)))],
  };
}

/** Sorts the arguments of a command that takes either paths or one `KIND/NAME`. */
export function pathsOrTarget(
  options: Options,
  words: string[],
  patching = false,
): { options: Options; target?: string } {
  const target = words.find((word) => patching || namesObject(word));
  if (target === undefined) return { options: withPaths(options, words) };
  if (words.length > 1 || options.files || options.kustomize || options.chart) {
    throw new InputError(`${target} is read as the name of an object. Give one KIND/NAME, or manifests, and not both.`);
  }
  return { options, target };
}

/** `deploy/web` could be a path too. What is on the disk wins, and so does a mistyped manifest in a real folder. */
function namesObject(word: string): boolean {
  if (!/^[a-z][\w.-]*\/[^/]+$/i.test(word) || existsSync(word)) return false;
  return !(/\.(ya?ml|json)$/i.test(word) && existsSync(dirname(word)));
}
