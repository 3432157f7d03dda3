// When a step of the working tree is the same as one of the base, on plans that are made for the test.
import { expect, test } from 'vitest';
import { fieldPath } from '../../server/src/engine/path';
import { differenceOf } from '../../server/src/review/difference';
import { configMap } from '../support/objects';

const identity = { apiVersion: 'v1', kind: 'ConfigMap', name: 'a' };
const finding = (code: string, key = 'a', reason?: string) => ({ code, path: fieldPath('data', key), reason });
const assessed = (subject: string, key: string) => ({ applier: { subject }, changes: [{ path: fieldPath(key) }] });
const written = (k: string, ...uncertain: string[][]) => ({
  object: configMap('a', { k }),
  uncertain: uncertain.map((pointer) => ({ pointer })),
});
const [ONE, TWO] = ['one', 'two'].map((key) => ({ key }));

function plan({ manifest = written('1'), unit = ONE, ...step }: any): any {
  const whole = { identity, type: 'update', outcome: 'change', findings: [], ...step };
  return { unit, items: [{ manifest: manifest ?? undefined, step: whole }] };
}

test.each<[string, object, object, boolean]>([
  ['nothing', {}, {}, true],
  ['a value', {}, { manifest: written('2') }, false],
  ['a value that is now drawn at random', {}, { manifest: written('2', ['data', 'k']) }, true],
  ['a value that was drawn at random', { manifest: written('2', ['data', 'k']) }, {}, true],
  ['a value of an object that is in doubt as a whole', {}, { manifest: written('2', []) }, false],
  ['a manifest that goes', {}, { manifest: null }, false],
  ['a manifest that comes', { manifest: null }, {}, false],
  ['nothing, with no manifest', { manifest: null }, { manifest: null }, true],
  ['the file that a person applies', {}, { unit: TWO }, true],
  ['the unit of a controller', {}, { unit: { ...TWO, deployedBy: {} } }, false],
  ['the type', {}, { type: 'recreate' }, false],
  ['the outcome', {}, { outcome: 'rejected' }, false],
  ['what blocks it', {}, { blockedBy: { identity } }, false],
  [
    'what blocks a write that changes nothing',
    { outcome: 'unchanged' },
    { outcome: 'unchanged', blockedBy: { identity } },
    true,
  ],
  ['the applier', { assessment: assessed('Helm', 'a') }, { assessment: assessed('Flux', 'a') }, false],
  ['the field that changes', { assessment: assessed('Helm', 'a') }, { assessment: assessed('Helm', 'b') }, false],
  ['a finding', { findings: [finding('a')] }, { findings: [finding('b')] }, false],
  [
    'the order of findings',
    { findings: [finding('a'), finding('b')] },
    { findings: [finding('b'), finding('a')] },
    true,
  ],
])('a difference in %s', (_, before, after, isSame) => {
  const { same, changed, undone } = differenceOf([plan(after)], [plan(before)]);
  expect([same.length, changed.length, undone.length]).toEqual(isSame ? [1, 0, 0] : [0, 1, 1]);
});

test('a finding is old if any unit of the base has it, on the same field and for the same reason', () => {
  const { isIntroduced } = differenceOf([], [plan({}), plan({ findings: [finding('a'), finding('b')] })]);
  const findings = [finding('a'), finding('c'), finding('a', 'other'), finding('a', 'a', 'forbidden')];
  expect(findings.map((each) => isIntroduced({ identity } as any, each as any))).toEqual([false, true, true, true]);
  expect(isIntroduced({ identity: { ...identity, name: 'b' } } as any, findings[0] as any)).toBe(true);
});
