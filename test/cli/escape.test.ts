import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inert, inertJson, visible } from '../../server/src/cli/escape';

const PIECES = [
  '\u001b',
  '\u009b',
  '\r',
  '\n',
  '\u2028',
  '\u202e',
  '\u2066',
  '\u007f',
  '::',
  '#',
  '[',
  'vso',
  ' ',
  '\\',
  'é',
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(''));
const SEEDED = { seed: 1, numRuns: 5000 };
const HARMLESS = /^[ -~é]*$/;

test('a line of text holds no control character and no pipeline command', () => {
  const property = fc.property(hostile, (text) => {
    const line = inert(visible(text));
    expect(line).toMatch(HARMLESS);
    expect(line).not.toMatch(/^\s*::|##(vso)?\[/);
  });
  fc.assert(property, SEEDED);
});

test('JSON holds none either, and keeps its value', () => {
  const property = fc.property(hostile, (text) => {
    const json = inertJson(JSON.stringify(text));
    expect(json).toMatch(HARMLESS);
    expect(json).not.toMatch(/##(vso)?\[/);
    expect(JSON.parse(json)).toBe(text);
  });
  fc.assert(property, SEEDED);
});

test('ordinary text in any script is left alone', () => {
  const text = 'größe: 日本語 עברית 👩‍💻 a::b # [x]';
  expect(inert(visible(text))).toBe(text);
});
