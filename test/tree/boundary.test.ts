import { relative } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { wayFrom } from '../../server/src/tree/boundary';

const PATH = fc
  .array(fc.constantFrom('a', 'ab', '..a', '.', '..', ''), { maxLength: 3 })
  .map((steps) => steps.join('/'));

test('the way from a folder is what Node gives, also for untidy paths', () => {
  const agrees = (start: string, joint: string, rest: string) => {
    const [folder, path] = [`/${start}`, `/${start}${joint}${rest}`];
    expect(wayFrom(folder, path)).toBe(relative(folder, path));
  };
  fc.assert(fc.property(PATH, fc.constantFrom('/', ''), PATH, agrees), { seed: 1, numRuns: 2000 });
});
