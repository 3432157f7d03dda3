import { expect, test } from 'vitest';
import type { FieldEdit } from '../../server/src/engine/edit';
import { documentOf, edited } from './support';

const steps = (path: string) => path.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step));
const set = (path: string, value: any): FieldEdit => ({ op: 'set', pointer: steps(path), value });
const remove = (path: string): FieldEdit => ({ op: 'remove', pointer: steps(path) });

const ROWS: [string, FieldEdit[], string, string?][] = [
  ['a:   1 # c\n', [set('a', 5)], 'a:   5 # c\n'],
  ['a: y\nb: 0755\n', [set('a', 'y'), set('b', '0755')], 'a: "y"\nb: "0755"\n'],
  ["a: 'x'\n", [set('a', "it's")], "a: 'it''s'\n"],
  ['a: # c\nb: 1\n', [set('a', 1), set('b', null)], 'a: 1 # c\nb: null\n'],
  ['a: 1 # c\n', [set('a', 'x\ny\n')], 'a: | # c\n  x\n  y\n'],
  ['a: 1\n    # c\n', [set('a', 'x\ny\n')], 'a: "x\\ny\\n"\n    # c\n'],
  ['a: | # c\n  x\nb: 1\n', [set('a', 'z')], 'a: z # c\nb: 1\n'],
  ['a:\n    b: 1 # c\nd: 1\n', [set('a.e.f', [1])], 'a:\n    b: 1 # c\n    e:\n      f:\n      - 1\nd: 1\n'],
  ['a:\n  - x\n', [set('a.1', { b: 1, c: 2 })], 'a:\n  - x\n  - b: 1\n    c: 2\n'],
  ['a: {}\n', [set('a.b', 1)], 'a:\n  b: 1\n'],
  ['a: 1', [set('b', 2)], 'a: 1\nb: 2'],
  ['# c\na: 1 # d\n\nb: 2\n', [remove('a')], '# c\n\nb: 2\n'],
  ['a: # c\n  b: 1\nd: 1\n', [remove('a.b')], 'a: {} # c\nd: 1\n'],
  ['a:\n- b: 1\n  c: 2\n  d: 3\n', [remove('a.0.b'), remove('a.0.c')], 'a:\n- d: 3\n'],
  ['a:\n- b: 1\n  # c\n  d: 3\n', [remove('a.0.b')], 'a:\n-\n  # c\n  d: 3\n'],
  ['a:\n- x # 0\n- x # 1\n- z # 2\n', [remove('a.0'), set('a.2', 'w')], 'a:\n- x # 1\n- w # 2\n'],
  ['a: 1\nb: 2\na: 3\n', [remove('a')], 'b: 2\n'],
  ['a: {b: 1, c: 2, d: 3}\n', [remove('a.b'), remove('a.d'), set('a.e', 'x,z')], 'a: {c: 2, e: "x,z"}\n'],
  ['a: [\n  x, # 0\n  z\n]\n', [remove('a.1')], 'a: [\n  x # 0\n]\n'],
  ['{"a":1,"b":2}', [remove('b'), set('c', 'x')], '{"a":1,"c":"x"}'],
  ['{\n\t"a": 1,\n\t"b": 2\n}', [remove('a'), set('c.d', 1)], '{\n\t"b": 2,\n\t"c": {\n\t\t"d": 1\n\t}\n}'],
  ['a: &m {x: 1}\nb:\n  <<: *m\n', [set('b.x', 2)], 'a: &m {x: 1}\nb:\n  <<: *m\n  x: 2\n'],
  ['a: &m 1\nb: *m\n', [set('a', 2), set('b', 2)], 'a: &m 2\nb: *m\n'],
  ['a: &m 1\nb: *m\n', [set('b', 2)], 'a: &m 1\nb: 2\n', 'also writes out 1 use of &m'],
  ['a: &m 1\nb: *m\nc: *m\n', [set('a', 2)], 'a: &m 2\nb: 1\nc: 1\n', 'also writes out 2 uses of &m'],
  [
    'a: &m {x: 1, z: 2}\nb:\n  <<: *m\n',
    [remove('b.x')],
    'a: &m {x: 1, z: 2}\nb:\n  z: 2\n',
    'also writes out 1 use of &m',
  ],
];

test.each(ROWS)('%j with %j', (before, edits, after, alsoChanges) => {
  const change = documentOf(before).edit(edits)!;
  expect([edited(before, change.edits), change.alsoChanges]).toEqual([after, alsoChanges]);
});

test.each(ROWS.filter(([before]) => before.includes('\n')))('CRLF: %j with %j', (before, edits, after) => {
  const text = before.replaceAll('\n', '\r\n');
  expect(edited(text, documentOf(text).edit(edits)!.edits)).toBe(after.replaceAll('\n', '\r\n'));
});

test('an edit that would change another value is not offered', () => {
  // The second blank line would become part of the block scalar.
  expect(documentOf('a: |+\n  x\n\nb: 1\n\nc: 1\n').edit([remove('b')])).toBeUndefined();
});
