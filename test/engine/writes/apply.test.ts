import { describe, expect, test } from 'vitest';
import { LAST_APPLIED } from '../../../server/src/engine/object';
import { play } from './play';
import { configMap, csa, deployment, env, force, merge, put, scale, ssa, web, widget } from './vocabulary';

const data = (values: object) => ({ data: values });

describe('conflicts', () => {
  test('another value of an owned field is refused', async () => {
    const { outcome } = await play(
      deployment(ssa('ci', web({}, { replicas: 2 })), scale('hpa', 5), ssa('ci', web({}, { replicas: 2 }))),
    );
    expect(outcome).toBe('conflict with hpa .spec.replicas');
  });

  test('an equal value is shared, and a forced one is taken', async () => {
    const { ownersOf } = await play(
      configMap(ssa('one', data({ a: '1', b: '1' })), force('two', data({ a: '1', b: '2' }))),
    );
    expect([ownersOf('.data.a'), ownersOf('.data.b')]).toEqual([['one', 'two'], ['two']]);
  });

  test('Apply and Update entries with one name are different managers', async () => {
    const { outcome } = await play(configMap(put('ci', data({ a: '1' })), ssa('ci', data({ a: '2' }))));
    expect(outcome).toBe('conflict with ci .data.a');
  });

  test('status has no owner where it is a subresource', async () => {
    const { object, ownersOf } = await play(widget(ssa('ci', { spec: {}, status: { phase: 'Ready' } })));
    expect([object.status, ownersOf('.status.phase')]).toEqual([undefined, []]);
  });

  test('only the conflicts that last-applied does not excuse are reported to kubectl', async () => {
    const history = configMap(
      csa(data({ a: '1', b: '1' })),
      merge('editor', data({ b: '2' })),
      ssa('kubectl', data({ a: '3', b: '3' })),
    );
    expect((await play(history)).outcome).toBe('conflict with editor .data.b');
  });
});

describe('pruning', () => {
  test('a dropped field goes unless it is shared', async () => {
    const history = configMap(
      ssa('ci', data({ a: '1', b: '1', c: '1' })),
      ssa('two', data({ b: '1' })),
      ssa('ci', data({ c: '1' })),
    );
    expect((await play(history)).object.data).toEqual({ b: '1', c: '1' });
  });

  test('a dropped field with a default is reset, and has no owner', async () => {
    const { object, ownersOf } = await play(deployment(ssa('ci', web({}, { replicas: 5 })), ssa('ci', web())));
    expect([object.spec.replicas, ownersOf('.spec.replicas')]).toEqual([1, []]);
  });

  test('an emptied map of a custom resource is null, except in the first releases of 1.36', async () => {
    const history = widget(ssa('ci', { spec: { retry: { limit: 1 } } }), ssa('ci', { spec: { retry: {} } }));
    expect((await play(history)).outcome).toBe('null-left .spec.retry');
    expect((await play(history, { server: { major: 1, minor: 36, patch: 1 } })).object.spec.retry).toEqual({});
  });
});

test.each([
  ['X Y', 'N', 'X Y N', 'N X Y'],
  ['A X B', 'A N B', 'A X N B', 'A N X B'],
  ['A X B Y', 'B A', 'X B Y A', 'X B A Y'],
])('live %s with manifest %s becomes %s server-side and %s client-side', async (live, manifest, ...expected) => {
  const orders = [];
  for (const step of [ssa('ci', env(manifest)), csa(env(manifest))]) {
    const { object } = await play(deployment(put('one', env(live)), step));
    orders.push(object.spec.template.spec.containers[0].env.map(({ name }: any) => name).join(' '));
  }
  expect(orders).toEqual(expected);
});

test.each([
  [{ mode: 1 }, 'wrong-type .spec.mode'],
  [{ replicas: 1.5 }, 'wrong-type .spec.replicas'],
  [{ tags: 'a' }, 'wrong-type .spec.tags'],
  [{ plainList: ['a', true] }, 'wrong-type .spec.plainList[1]'],
  [{ colour: 'red' }, 'unknown-field .spec.colour'],
  [{ tags: ['a', 'a'] }, 'repeated-key .spec.tags[="a"]'],
  [{ routes: [{ port: 1 }, { port: 1, protocol: 'TCP' }] }, 'repeated-key .spec.routes[port=1,protocol="TCP"]'],
  [{ rules: [{ name: 'a' }, {}] }, 'missing-key .spec.rules[1]'],
  [{ rules: [null] }, 'missing-key .spec.rules[0]'],
])('the manifest %j is refused as %s', async (spec, expected) => {
  expect((await play(widget(ssa('ci', { spec })))).outcome).toBe(expected);
});

describe('times', () => {
  const first = ssa('ci', data({ a: '1' }));
  const timesAfter = async (...steps: (typeof first)[]) =>
    (await play(configMap(first, ...steps))).object.metadata.managedFields.map(({ time }: any) => time);

  test('an apply that changes nothing keeps its time', async () => {
    expect(await timesAfter(first)).toEqual(['2025-01-01T00:00:00Z']);
  });

  test('an apply that changes a value is stamped', async () => {
    expect(await timesAfter(ssa('ci', data({ a: '2' })))).toEqual(['2025-01-01T00:01:00Z']);
  });
});

test('the server drops a last-applied that no longer fits', async () => {
  const { object, outcome } = await play(
    configMap(csa(data({ a: '1' })), ssa('kubectl', data({ a: 'x'.repeat(270_000) }))),
  );
  expect([outcome, object.metadata.annotations?.[LAST_APPLIED]]).toEqual(['stored', undefined]);
});

test('without a schema nothing is guessed', async () => {
  for (const step of [ssa('ci', {}), csa({}), merge('editor', {}), scale('hpa', 1)]) {
    expect((await play(widget(put('one', {}), step), { root: undefined })).outcome).toBe('unknown');
  }
});
