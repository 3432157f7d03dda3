import { expect, test } from 'vitest';
import { LAST_APPLIED } from '../../server/src/engine/object';
import { kubectl } from '../../server/src/tools/kubectl/send/apply';
import { patchApplier } from '../../server/src/tools/kubectl/send/imperative';
import { play } from '../engine/writes/play';
import { recordedKind } from '../engine/writes/recording';
import { configMap, csa, deployment, ssa, web } from '../engine/writes/vocabulary';

const manifest = (data: any) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'web', namespace: 'shop' },
  data,
});
const targetOf = (live: any) => ({ kind: recordedKind('v1', 'ConfigMap'), live, now: '2025-01-02T00:00:00Z' });
const applied = async () => targetOf((await play(configMap(csa({ data: { a: '1', b: '1' } })))).object);

test.each([
  [{ serverSide: false, force: true }, '`kubectl apply`'],
  [{ serverSide: true, manager: 'kubectl' }, '`kubectl apply --server-side`'],
  [
    { serverSide: true, manager: 'ci', force: true },
    '`kubectl apply --server-side --field-manager=ci --force-conflicts`',
  ],
])('%j is named %s', (flags, subject) => {
  expect(kubectl(flags).subject).toBe(subject);
});

test('only an unforced server-side apply can be forced', () => {
  const forced = kubectl({ serverSide: true, manager: 'ci' }).forced!();
  expect(forced).toMatchObject({ manager: 'ci', force: true, forced: undefined });
  expect(kubectl({ serverSide: false }).forced).toBeUndefined();
});

test('a migration reports its base, whom it adopts, and its first request', async () => {
  const sent = manifest({ a: '1' });
  const prediction = kubectl({ serverSide: true }).predict(sent, await applied());
  expect(prediction).toMatchObject({ sent, base: { data: { b: '1' } }, adopted: ['kubectl-client-side-apply'] });
  expect(prediction.request).toEqual({ type: 'apply', body: sent });
});

test('a migration resets what client-side apply had set', async () => {
  const { object, managers } = await play(deployment(csa(web({}, { replicas: 5 })), ssa('kubectl', web())));
  expect([object.spec.replicas, managers.toSorted()]).toEqual([1, ['kubectl', 'kubectl-last-applied']]);
});

test('a client-side apply sends a creation, a patch or nothing', async () => {
  const applier = kubectl({ serverSide: false });
  const target = await applied();
  expect(applier.predict(manifest({}), targetOf(undefined)).request?.type).toBe('create');
  expect(applier.predict(manifest({ a: '1', b: '1' }), target).request).toBeUndefined();
  expect(applier.predict(manifest({ a: '1' }), target).request).toEqual({
    type: 'strategic',
    body: {
      data: { b: null },
      metadata: { annotations: { [LAST_APPLIED]: expect.stringContaining('"data":{"a":"1"}') } },
    },
  });
});

test('a patch sends the patched object, and cannot create one', async () => {
  const applier = patchApplier({ type: 'merge', patch: { data: { a: '2' } } });
  expect([applier.subject, applier.manager]).toEqual(['`kubectl patch --type=merge`', 'kubectl-patch']);
  expect(applier.predict({}, await applied()).sent.data).toEqual({ a: '2', b: '1' });
  expect(applier.predict({}, targetOf(undefined)).result).toMatchObject({ problems: [{ cause: 'bad-patch' }] });
});
