import { expect, it } from 'vitest';
import { compiledPattern } from '../../../server/src/engine/store/validation/pattern';

it.each([
  ['^[a-z]+$', 'cafe', 'café'],
  ['^(?i)(abort|warn)?$', 'WARN', 'nope'],
  ['^[[:alpha:]]$', 'A', '1'],
  ['^\\pL$', 'é', '-'],
  ['^\\Qa.\\E$', 'a.', 'ab'],
  ['^.$', '😀', '\n'],
  ['b', 'abc', 'ac'],
  ['^(a+)+$', 'aa', `${'a'.repeat(100)}!`],
])('reads %s as RE2 does', (source, good, bad) => {
  expect([good, bad].map((text) => compiledPattern(source)?.test(text))).toEqual([true, false]);
});

it('has no matcher for what RE2 lacks', () => {
  expect(compiledPattern('(?=a)')).toBeUndefined();
});
