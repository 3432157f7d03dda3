import { basename } from 'node:path';
import { prepareWords } from '../analysis/index';
import { statusOfFailure } from './failure';
import { createProgram } from './program';
import { NO_ANSWER } from './verdict';

// kubectl starts a plugin under its own file name.
const name = basename(process.argv[1] ?? '').startsWith('kubectl-') ? 'kubectl applylens' : 'applylens';

// Only a command that ran to its end may lower this, so that no accident looks like a clean run.
process.exitCode = NO_ANSWER;

// The process ends when its output has drained: an explicit exit would cut a long report short.
createProgram(name)
  .parseAsync(prepareWords(process.argv.slice(2)), { from: 'user' })
  .catch((error: unknown) => (process.exitCode = statusOfFailure(error)));
