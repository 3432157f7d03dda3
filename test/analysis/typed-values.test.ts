import { expect, test } from 'vitest';
import { typedValues } from '../../server/src/editor/typed-values';

test.each([
  ['a number', 'a: 1\nb: 5', 'a: 1\nb: 500', [{ line: 1, end: 4, growth: 2, before: 5, after: 500 }]],
  [
    'an item of a list',
    '  - a: xyz # b',
    '  - a: x # b',
    [{ line: 0, end: 10, growth: -2, before: 'xyz', after: 'x' }],
  ],
  ['nothing', 'a: 1', 'a: 1', []],
  ['eight lines', 'a: 1\n'.repeat(8), 'a: 2\n'.repeat(8), Array(8).fill(expect.objectContaining({ after: 2 }))],
])('%s is typed over', (_, before, after, values) => {
  expect(typedValues(before, after)).toEqual(values);
});

test.each([
  ['a new line', 'a: 1', 'a: 1\nb: 2'],
  ['a paste', 'a: 1\n'.repeat(9), 'a: 2\n'.repeat(9)],
  ['another indentation', 'a: 1', ' a: 2'],
  ['another key', 'a: 1', 'b: 1'],
  ['a value beside another key', 'a: 1\nb: 1', 'a: 2\nc: 1'],
  ['two values of one line', 'a: { b: 1, c: 1 }', 'a: { b: 2, c: 2 }'],
  ['another type', 'a: 1', 'a: x'],
  ['a list for a map', 'a: {}', 'a: []'],
  ['a value that was empty', 'a: ""', 'a: "x"'],
  ['a line of a long text', 'one', 'two'],
  ['a comment', 'a: 1 # b', 'a: 1 # c'],
  ['a line that is no longer YAML', 'a: 1', 'a: ['],
])('%s is no typed value', (_, before, after) => {
  expect(typedValues(before, after)).toBeUndefined();
});
