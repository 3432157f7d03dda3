import { expect, test } from 'vitest';
import { offlineCluster } from '../../server/src/offline/empty';
import { SnapshotGaps } from '../../server/src/offline/snapshot-gaps';
import { WEB } from '../planning/fleet';
import { TestCluster } from '../support/memory';

const gapsOf = (...clusters: object[][]) =>
  new SnapshotGaps(() => Promise.all(clusters.map((objects) => offlineCluster('base', objects as any, true))));
const { resource } = (await gapsOf([]).kind('v1', 'ConfigMap'))!;

test('the base answers for a snapshot, and each object is counted once', async () => {
  const gaps = gapsOf([WEB]);
  expect(gaps.notes).toEqual([]);
  const found = await Promise.all(['web', 'web', 'new'].map((name) => gaps.get(resource, 'default', name)));
  expect([found, gaps.notes]).toEqual([[WEB, WEB, undefined], [expect.stringContaining('lacks 2 objects')]]);
});

test('of several clusters it answers only for an object that none has', async () => {
  const gaps = gapsOf([], [WEB]);
  expect(await gaps.get(resource, 'default', 'new')).toBeUndefined();
  await expect(gaps.get(resource, 'default', 'web')).rejects.toMatchObject({ reason: 'not-recorded' });
});

test('a kind that the base does not serve has no objects, and any other failure is passed on', async () => {
  const gaps = new SnapshotGaps(async () => [new TestCluster().forbid('ConfigMap')]);
  const unserved = { ...resource, apiVersion: 'a.example/v1', kind: 'Widget', plural: 'widgets' };
  const answers = [gaps.kind('a.example/v1', 'Widget'), gaps.get(unserved, 'default', 'a'), gapsOf().kind('v1', 'Pod')];
  expect(await Promise.all(answers)).toEqual([undefined, undefined, undefined]);
  await expect(gaps.get(resource, 'default', 'web')).rejects.toMatchObject({ reason: 'forbidden' });
});
