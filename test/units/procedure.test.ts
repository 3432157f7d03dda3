import { expect, test } from 'vitest';
import { whileIdle } from '../../server/src/units/idle';
import { byName, deployingUser, inKindOrder } from '../../server/src/units/procedure';

const manifest = (kind: string, name = '', namespace?: string, apiVersion = 'v1'): any => ({
  object: { apiVersion, kind, metadata: { name, namespace } },
});

test('kinds are sent in the given order, the others by group and name, and one kind keeps its order', () => {
  const first = [...'ZYXWVUTSRQP'];
  const given = [
    ...['A', 'B', 'P', 'D', 'C', 'X', 'Z'].map((kind) => manifest(kind)),
    manifest('C', '2'),
    manifest('C', '1'),
    manifest('AB', '', undefined, 'apps/v1'),
  ];
  const order = (last?: string[]) =>
    inKindOrder(given, first, last)
      .map(({ object }: any) => object.kind + object.metadata.name)
      .join(' ');
  expect([order(['B', 'A']), order()]).toEqual(['Z X P C C2 C1 D AB B A', 'Z X P A B C C2 C1 D AB']);
});

test('objects are sorted by namespace and then by name', () => {
  const sorted = [manifest('A', 'z'), manifest('A', 'b', 'a'), manifest('A', 'c', 'a'), manifest('A', 'a', 'b')];
  expect(byName(sorted.toReversed())).toEqual(sorted);
});

test("a unit's own user beats --as, and --as-group needs a user", () => {
  const user: any = { name: 'controller' };
  expect([deployingUser({ user }, { as: 'ann' }), deployingUser({}, {})]).toEqual([user, undefined]);
  expect(JSON.stringify(deployingUser({}, { as: 'ann', asGroup: ['ops'] }))).toMatch(/ann.*ops/);
  expect(() => deployingUser({}, { asGroup: ['ops'] })).toThrow(/needs a user/);
});

const owned = (...managers: string[]) => ({
  metadata: {
    managedFields: managers.map((manager) => ({
      manager,
      operation: 'Apply',
      fieldsType: 'FieldsV1',
      fieldsV1: { 'f:data': {} },
    })),
  },
});

test.each<[string, object | undefined, boolean, string[]]>([
  ['create', undefined, true, ['not-deployed', 'old']],
  ['change', undefined, true, ['not-deployed', 'old']],
  ['delete', undefined, true, ['not-deployed', 'old']],
  ['rejected', undefined, true, ['old']],
  ['unchanged', undefined, false, ['old']],
  ['unchanged', { live: owned('b', 'a', 'c'), result: owned('c', 'b', 'a') }, false, ['old']],
  ['unchanged', { live: owned('a'), result: owned('b') }, true, ['old']],
])('in a unit that does not run, a step that is %s (%#)', (outcome, assessment, isBlocked, codes) => {
  const identity = { apiVersion: 'v1', kind: 'Unit', name: 'shop' };
  const step: any = { outcome, assessment, findings: [{ code: 'old' }] };
  const [item] = whileIdle([{ step, options: {} }], identity, { why: 'it rests' } as any);
  expect([item!.step.blockedBy, item!.step.findings.map(({ code }) => code)]).toEqual([
    isBlocked ? { identity, why: 'it rests' } : undefined,
    codes,
  ]);
});
