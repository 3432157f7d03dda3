import fc from 'fast-check';
import { expect, test } from 'vitest';
import { entriesOf } from '../../../server/src/engine/managed-fields';
import { schemaOf } from '../../../server/src/engine/schema';
import { adoptEntries } from '../../../server/src/engine/writes/adopt';
import { applyMergePatch, twoWayMergePatch, withoutNulls } from '../../../server/src/engine/writes/json-merge';
import { threeWayStrategicPatch } from '../../../server/src/engine/writes/strategic/diff';
import { SPECIES } from '../../live/histories/manifests';
import { play } from './play';
import { recordedKind } from './recording';
import {
  configMap,
  csa,
  deployment,
  env,
  json,
  merge,
  put,
  scale,
  secret,
  ssa,
  strategic,
  web,
  widget,
} from './vocabulary';

test('a client-side apply deletes only what last-applied had, and takes what it changes', async () => {
  const history = configMap(
    csa({ data: { a: '1', b: '1' } }),
    merge('editor', { data: { a: '2', c: '1' } }),
    csa({ data: { a: '1' } }),
  );
  const { object, ownersOf } = await play(history);
  expect([object.data, ownersOf('.data.a')]).toEqual([{ a: '1', c: '1' }, ['kubectl-client-side-apply']]);
});

test('a three-way patch carries its directives', () => {
  const schema = schemaOf(recordedKind('apps/v1', 'Deployment'));
  const live = {
    metadata: { finalizers: ['a', 'b'] },
    spec: { strategy: { type: 'RollingUpdate', rollingUpdate: {} } },
  };
  const modified = { metadata: { finalizers: ['b'] }, spec: { strategy: { type: 'Recreate' } } };
  expect(threeWayStrategicPatch(schema, { metadata: live.metadata }, modified, live)).toEqual({
    metadata: { '$deleteFromPrimitiveList/finalizers': ['a'], '$setElementOrder/finalizers': ['b'] },
    spec: { strategy: { $retainKeys: ['type'], type: 'Recreate' } },
  });
});

test('a two-way merge patch turns one document into the other', () => {
  const document = SPECIES.Widget.body.map(withoutNulls);
  const property = fc.property(document, document, (before, after) => {
    expect(applyMergePatch(before, twoWayMergePatch(before, after))).toEqual(after);
  });
  fc.assert(property, { seed: 1 });
});

test('a repeated key that breaks the order of a patch is named', async () => {
  const { outcome } = await play(deployment(csa(env('A=1 B=1 A=2')), csa(env('A=3 B=2 A=4'))));
  expect(outcome).toBe('repeated-key .spec.template.spec.containers[name="web"].env[name="A"]');
});

test('an edit to a long list with a repeated key is unknown', async () => {
  const long = 'A=1 B C D E F G H I J K L A=2';
  expect((await play(deployment(csa(env(long)), csa(env(`${long} M`))))).outcome).toBe('unknown');
});

test.each([
  [strategic('editor', []), 'bad-patch'],
  [strategic('editor', { spec: { $patch: 'merge' } }), 'bad-patch .spec'],
  [strategic('editor', { spec: { strategy: { $retainKeys: [], type: 'Recreate' } } }), 'bad-patch .spec.strategy'],
  [
    strategic('editor', { spec: { template: { spec: { containers: [{ image: 'x' }] } } } }),
    'missing-key .spec.template.spec.containers',
  ],
  [
    strategic('editor', { spec: { template: { spec: { containers: ['web'] } } } }),
    'missing-key .spec.template.spec.containers',
  ],
  [merge('editor', { spec: { replicas: 'two' } }), 'wrong-type .spec.replicas'],
  [merge('editor', { kind: 'Pod' }), 'immutable .kind'],
  [json('editor', 'remove'), 'bad-patch'],
  [json('editor', { op: 'delete', path: '/spec' }), 'bad-patch'],
  [json('editor', { op: 'replace', path: '', value: 1 }), 'bad-patch'],
  [json('editor', { op: 'add', path: '/__proto__/polluted', value: 1 }), 'unknown'],
])('bad patch %# is answered with a cause', async (step, expected) => {
  expect((await play(deployment(csa(web()), step))).outcome).toBe(expected);
});

test('a failed JSON patch does not quote a Secret', async () => {
  const { result } = await play(
    secret(csa({ data: { a: 'c2VjcmV0' } }), json('editor', { op: 'test', path: '/data/a', value: 'x' })),
  );
  expect(result).toEqual({
    status: 'invalid',
    problems: [{ cause: 'bad-patch', path: [], detail: 'operation 1 of the patch is a test that fails' }],
  });
});

test('a custom resource is scaled only where its replicas path is known', async () => {
  const history = widget(ssa('ci', { spec: { replicas: 1 } }), scale('hpa', 3));
  expect((await play(history)).ownersOf('.spec.replicas')).toEqual(['hpa']);
  expect((await play({ ...history, definition: undefined })).outcome).toBe('unknown');
});

test('adopted entries become one Apply entry, and a subresource entry stays', async () => {
  const { object } = await play(
    deployment(put('helm', web()), merge('editor', { spec: { paused: true } }), scale('helm', 2)),
  );
  const moved = adoptEntries(object, 'flux', () => true);
  const [applied, scaled] = entriesOf(moved.object);
  expect(moved.adopted).toEqual(['helm', 'editor']);
  expect([applied, scaled]).toMatchObject([
    { manager: 'flux', operation: 'Apply' },
    { manager: 'helm', subresource: 'scale' },
  ]);
  expect([applied!.fields.has(['f:spec', 'f:paused']), applied!.fields.has(['f:spec', 'f:selector'])]).toEqual([
    true,
    true,
  ]);
});
