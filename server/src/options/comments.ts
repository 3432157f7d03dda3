import { dirname, isAbsolute } from 'node:path';
import { InputError } from '../manifest/input-error';
import type { Directive } from '../manifest/manifest';
import { parseFlags } from './flags';
import { mergeOptions, type Options } from './options';

const MOST_REMEMBERED = 500;
const NO_OPTIONS: Options = {};

// Building the parser costs more than a prediction, and the same comments come back on every keystroke.
const parsed = new Map<string, Options>();

/** The flags of one comment. Throws an InputError on its line. */
export function flagsOf({ flags, location }: Directive, cwd: string): Options {
  const base = isAbsolute(location.file) ? dirname(location.file) : cwd;
  const key = `${base}\0${flags}`;
  let options = parsed.get(key);
  if (options) return options;
  try {
    options = parseFlags(flags, base, 'comment');
  } catch (error) {
    throw error instanceof InputError ? new InputError(error.message, location) : error;
  }
  if (parsed.size >= MOST_REMEMBERED) parsed.clear();
  parsed.set(key, options);
  return options;
}

/** What comments say about a whole object. On a field's line, `--ignore` is for that field alone. */
export function optionsIn(directives: readonly Directive[], cwd: string): Options {
  if (directives.length === 0) return NO_OPTIONS;
  const places = directives.map((directive) => {
    const { ignore, ...rest } = flagsOf(directive, cwd);
    return directive.scope === 'field' || !ignore ? rest : { ...rest, ignore };
  });
  return mergeOptions(places);
}
