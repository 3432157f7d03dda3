import { expect, test } from 'vitest';
import { parseSelector, selectorOf, selectsLabels } from '../../server/src/engine/selector';

const labels = { app: 'web', 'example.com/tier': 'front', blank: '', rank: '7' };

test.each([
  ['', true],
  ['app=web', true],
  ['app == web , rank', true],
  ['app=db', false],
  ['app!=web', false],
  ['missing!=web', true],
  ['blank=', true],
  ['missing=', false],
  ['example.com/tier in (back, front),!canary', true],
  ['app notin (web,db)', false],
  ['missing notin (web)', true],
  ['!app', false],
  ['constructor', false],
  ['rank>6,rank<8', true],
  ['app>6', false],
])('kubectl -l %j: %s', (text, selected) => {
  expect(selectsLabels(parseSelector(text), labels)).toBe(selected);
});

test.each([
  ['app=web,', 'is no label selector'],
  ['app in web', 'is no label selector'],
  ['app in (web', 'is no label selector'],
  ['-app', 'cannot be the key'],
  ['app=a=b', 'cannot be the value'],
  ['rank>high', 'not a whole number'],
])('%j is refused', (text, message) => {
  expect(() => parseSelector(text)).toThrow(message);
});

test("an object's selector means the same as its text", () => {
  const matchExpressions = [
    { key: 'tier', operator: 'NotIn', values: ['a', 'b'] },
    { key: 'canary', operator: 'DoesNotExist' },
  ];
  expect(selectorOf({ matchLabels: { app: 'web' }, matchExpressions })).toEqual(
    parseSelector('app=web,tier notin (a,b),!canary'),
  );
});
