// The command that makes a live object into another. test/live/audit runs such commands on a real server.
import { describe, expect, test } from 'vitest';
import { FieldSet } from '../../server/src/engine/field-set';
import { entriesOf } from '../../server/src/engine/managed-fields';
import { LAST_APPLIED, withAnnotation } from '../../server/src/engine/object';
import { jsonPointer, operationsAt } from '../../server/src/findings/fixes/commands';
import { NOBODY, patchTo } from '../../server/src/findings/fixes/patch';
import { disown, forget, keepOnly } from '../../server/src/findings/fixes/rewrites';
import { web } from '../engine/writes/vocabulary';
import { assess, csa, patch, ssa } from './check';

const data = (values: object) => ({ data: values });
const withData = (live: any, values: object) => ({ ...live, data: { ...live.data, ...values } });
const of = (live: any, manager: string) => entriesOf(live).filter((entry) => entry.manager === manager);

describe('a patch', () => {
  const assessment = assess('ConfigMap', [
    ssa('one', data({ a: '1', b: '1' })),
    ssa('two', data({ c: '1', d: '1' })),
    ssa('ci', {}),
  ]);
  const live = assessment.live!;
  const looksUp = (wanted: any, to = assessment) => patchTo(to, wanted)!.command.includes('go-template');

  test('is none if there is nothing to do, or if the server would refuse it', () => {
    expect(patchTo(assessment, live)).toBeUndefined();
    expect(patchTo(assessment, withData(live, { 'no key': '1' }))).toBeUndefined();
  });

  test('is none if it would not fit on a command line', () => {
    expect(patchTo(assessment, withData(live, { e: 'x'.repeat(119_000) }))).toBeDefined();
    expect(patchTo(assessment, withData(live, { e: 'é'.repeat(61_000) }))).toBeUndefined();
  });

  test('tests each value that it replaces, and names a manager only if it writes one', () => {
    expect(patchTo(assessment, withData(live, { a: '2' }))!.command).toBe(
      `kubectl patch configmaps/web --namespace=shop --field-manager=ci --type=json -p '[{"op":"test","path":"/data/a","value":"1"},{"op":"replace","path":"/data/a","value":"2"}]'`,
    );
    expect(patchTo(assessment, { ...live, data: { b: '1', c: '1', d: '1' } })!.command).toBe(
      `kubectl patch configmaps/web --namespace=shop --type=json -p '[{"op":"remove","path":"/data/a"}]'`,
    );
  });

  test('can leave a value with no owner, by a second command', () => {
    const { command, live: after } = patchTo(assessment, withData(live, { e: '1' }), NOBODY)!;
    expect(command.split(' &&\n  ')).toEqual([
      expect.stringContaining(`--field-manager=${NOBODY}`),
      expect.not.stringContaining('/time'),
    ]);
    expect(entriesOf(after).map(({ manager }) => manager)).toEqual(['one', 'two']);
  });

  test('looks an entry up only if its place can change', () => {
    const [first, second] = [
      disown(of(live, 'one'), [['f:data', 'f:a']]),
      disown(of(live, 'two'), [['f:data', 'f:c']]),
    ];
    expect([looksUp(first(live)), looksUp(second(live)), looksUp(first(second(live)))]).toEqual([false, true, false]);
  });

  test('looks an update up also where a status can be applied before it', () => {
    const without = (kind: string, body: object, path: string[]) => {
      const updated = assess(kind, [csa(body), csa(body)]);
      return looksUp(disown(entriesOf(updated.live), [path])(updated.live!), updated);
    };
    expect(without('Deployment', web(), ['f:spec', 'f:replicas'])).toBe(true);
    expect(without('ConfigMap', data({ a: '1' }), ['f:data', 'f:a'])).toBe(false);
  });

  test('keeps braces in a value from starting an action of its template', () => {
    const wanted = withData(keepOnly(of(live, 'two'), FieldSet.EMPTY)(live), { e: '{{a}}' });
    expect(patchTo(assessment, wanted)!.command).toContain(String.raw`"value":"{\u007ba}}"`);
  });

  test("removes a Secret's last-applied, and never writes it", () => {
    const history = [csa(data({ a: btoa('1'), b: btoa('1') })), patch('operator', {}), csa({})];
    const [secret, hiding] = [
      assess('Secret', history),
      assess('ConfigMap', history).with({ secrets: { fields: [], values: [] } }),
    ];
    for (const each of [secret, hiding]) {
      expect(patchTo(each, forget([['f:data', 'f:a']])(each.live!))).toBeUndefined();
      expect(patchTo(each, withAnnotation(each.live!, LAST_APPLIED, undefined))).toBeDefined();
    }
    expect(forget([['f:data', 'f:other']])(secret.live!)).toBe(secret.live);
    expect(forget([['f:data', 'f:a']])(live)).toBe(live);
  });
});

test('a pointer escapes slashes and tildes', () => {
  expect(jsonPointer(['a/b', '~1', 0])).toBe('/a~1b/~01/0');
});

test.each<[string, string[], any, string[]?]>([
  [
    'removes an item of a set after a test of its value',
    ['f:set', 'v:"b"'],
    undefined,
    ['test /set/1 b', 'remove /set/1'],
  ],
  [
    'tests only the keys that an item has',
    ['f:ports', 'k:{"port":80,"protocol":"TCP"}', 'f:name'],
    'a',
    ['test /ports/0/port 80', 'add /ports/0/name a'],
  ],
  ['appends a new item', ['f:set', 'v:"c"'], 'c', ['add /set/- c']],
  ['cannot remove what is not there', ['f:other'], undefined],
  ['cannot add to what is not there', ['f:other', 'f:a'], 'a'],
])('an operation %s', (_, path, value, expected?) => {
  const operations = operationsAt({ set: ['a', 'b'], ports: [{ port: 80 }] }, path, value);
  expect(operations?.map((each) => Object.values(each).join(' '))).toEqual(expected);
});
