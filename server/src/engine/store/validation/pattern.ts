import type * as Library from 're2js';
import { remembering } from '../../remembering';

/**
 * A regular expression as the server reads it, or undefined if it is none. RE2 matches in linear time, so a pattern
 * from a cluster cannot hang us as it could hang JavaScript's matcher.
 */
export const compiledPattern = remembering((source): Library.RE2JS | undefined => {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loads on first use, and without waiting
  const { RE2JS } = require('re2js') as typeof Library;
  try {
    return RE2JS.compile(source);
  } catch {
    return undefined;
  }
});
