// What stays of the last report, on reports that are made for the test.
import { expect, test } from 'vitest';
import { withLastGood, withoutClearing } from '../../server/src/editor/provisional';

const at = (line: number, file = 'a.yaml') => ({
  file,
  range: { start: { line, character: 2 }, end: { line, character: 5 } },
});
const finding = (message: string, more: object = {}) => ({
  ...{ code: 'silent-overwrite', severity: 'warning', path: '.a', locations: [], message },
  ...more,
});
const object = (name: string, unit: string, findings: object[] = [], locations: object[] = []) => ({
  ...{ apiVersion: 'v1', kind: 'ConfigMap', name, unit: { key: unit }, findings, locations },
});
const report = (objects: object[], more: object = {}): any => ({ objects, problems: [], units: [], ...more });
const BROKEN = { problems: [{}] };
const messagesIn = ({ objects }: any) =>
  objects.map(({ name, findings }: any) => [name, ...findings.map(({ message }: any) => message)].join(', '));

test.each([
  ['a line is added', 'abXcd', [0, 1, 3, 4]],
  ['a line is changed', 'aXcd', [0, 1, 2, 3]],
  ['two lines are removed', 'ad', [0, 1, 1, 1]],
  ['the end is removed', 'ab', [0, 1, 1, 1]],
  ['a line is added at the end', 'abcdX', [0, 1, 2, 3]],
])('old findings stay on their lines when %s', (_, now, lines) => {
  const other = at(3, 'b.yaml');
  const shown = {
    text: 'a\nb\nc\nd',
    report: report([object('a', 'u', [], [...[0, 1, 2, 3].map((n) => at(n)), other])]),
  };
  const { objects } = withLastGood(report([], BROKEN), 'a.yaml', [...now].join('\n'), shown);
  expect(objects[0]!.locations).toEqual([...lines.map((line) => at(line)), other]);
});

test('broken text brings back the objects that it hides and their units, and marks a finding once', () => {
  const units = (...keys: string[]) => keys.map((key) => ({ key }));
  const old = [object('a', 'stays', [finding('Old.')]), object('b', 'stays'), object('a', 'hidden')];
  let shown = report(old, { units: units('stays', 'other', 'hidden', 'empty') });
  for (let i = 0; i < 2; i++) {
    const now = report([object('b', 'stays')], { ...BROKEN, units: units('stays', 'other') });
    shown = withLastGood(now, 'a.yaml', '', { text: '', report: shown });
  }
  expect([messagesIn(shown), shown.units]).toEqual([
    ['b', 'a, Old. (This is from the last text that could be read.)', 'a'],
    units('stays', 'other', 'hidden'),
  ]);
});

const AGAIN = 'Old. (This is from before the last edit, and is being checked again.)';

test.each<[string, object[], object[], string]>([
  ['rewords a finding', [finding('Old.')], [finding('New.')], 'a, New.'],
  ['keeps one that it would move', [finding('Old.')], [finding('New.', { path: '.b' })], `a, New., ${AGAIN}`],
  ['keeps one that it would soften', [finding('Old.', { severity: 'error' })], [finding('New.')], `a, New., ${AGAIN}`],
  ['keeps two that it would make one', [finding('Old.'), finding(AGAIN)], [finding('New.')], `a, ${AGAIN}, ${AGAIN}`],
])('a guess %s, and keeps the objects and problems that it lacks', (_, before, guessed, expected) => {
  const shown = report([object('a', 'u', before), object('b', 'u')], BROKEN);
  const kept = withoutClearing(report([object('a', 'u', guessed), object('c', 'u')]), shown);
  expect([messagesIn(kept), kept.problems]).toEqual([[expected, 'c', 'b'], BROKEN.problems]);
});
