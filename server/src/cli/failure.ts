import { CommanderError } from 'commander';
import { InputError } from '../analysis/index';
import { inert, oneLine } from './escape';
import { placeOf } from './names';
import { stderr } from './terminal';
import { CLEAN, NO_ANSWER } from './verdict';

/** Says in one line why a command ended early, and returns its exit status. */
export function statusOfFailure(error: unknown): number {
  // Commander has printed its own message, help or version.
  if (error instanceof CommanderError) return error.exitCode === 0 ? CLEAN : NO_ANSWER;
  stderr.writeNow(`${stderr.colors.red('error:')} ${inert(oneLine(describe(error)))}\n`);
  return NO_ANSWER;
}

function describe(error: unknown): string {
  if (error instanceof InputError) return `${error.location ? `${placeOf(error.location)}: ` : ''}${error.message}`;
  const cause = error instanceof Error ? error.message : String(error);
  return `Apply Lens failed unexpectedly, so there is no answer: ${cause}`;
}
