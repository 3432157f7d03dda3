import fc from 'fast-check';
import { expect, it } from 'vitest';
import { failsPattern } from '../../../server/src/engine/store/validation/pattern';

it('agrees with JavaScript where the dialects do', () => {
  const repeat = fc.constantFrom('', '', '*', '+', '?', '*?', '{2}', '{1,2}', '{2,}');
  const { pattern } = fc.letrec<{ pattern: string; atom: string }>((tie) => ({
    atom: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom('a', 'b', '.', '\\.', '[^a]', '[-a\\]]', '\\d'),
      tie('pattern').map((it) => `(${it})`),
    ),
    pattern: fc
      .array(fc.tuple(tie('atom'), repeat, fc.constantFrom('', '', '|', '$')), { maxLength: 3 })
      .map((parts) => parts.flat().join('')),
  }));
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '.', '1'), maxLength: 6 });
  const agrees = (body: string, start: string, given: string) => {
    const source = `${start}(?:${body})$`;
    expect(failsPattern(source, given)).toBe(!new RegExp(source).test(given));
  };
  fc.assert(fc.property(pattern, fc.constantFrom('^', ''), text, agrees), { seed: 1, numRuns: 2000 });
});

it('answers for a pattern that would hang a backtracking matcher', () => {
  expect(failsPattern('^(a+)+$', `${'a'.repeat(100)}!`)).toBe(true);
});

it.each(['(?i)^a$', '^[[:alpha:]]$', '^\\pL$', '^\\QA\\E$'])(
  'raises no alarm for %s, which only RE2 knows',
  (source) => {
    expect(failsPattern(source, 'A')).toBe(false);
  },
);
