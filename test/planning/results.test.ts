// What later steps are shown of a write that was not predicted.
import { expect, test } from 'vitest';
import { identityOf } from '../../server/src/engine/object';
import { asWritten, ifMissing } from '../../server/src/planning/results';
import { CONFIG_MAPS, World } from '../../server/src/world/world';
import { object } from '../consequences/shop';
import { configMap, deployment, namespace, TestCluster } from '../support/memory';
import { HOME } from './fleet';

function worldOf(...live: object[]) {
  const cluster = new TestCluster(...live);
  return new World(cluster, cluster.reader);
}

const addressOf = (made: any) => ({ ...identityOf(made), ...HOME });
const stored = async (made: any) => ((await asWritten(made, addressOf(made), worldOf())) as any).object;

test('a built-in kind gets its defaults, and a namespace only if it lives in one', async () => {
  expect(await stored(deployment('web'))).toMatchObject({ metadata: HOME, spec: { replicas: 1 } });
  expect((await stored(namespace('shop', HOME))).metadata).not.toHaveProperty('namespace');
});

test.each([
  object('v1', 'Secret', 's', { stringData: { a: 'b' } }),
  object('example.com/v1', 'Widget', 'w', { size: 1 }),
])('a $kind stays as it is written', async (made) => {
  expect(await stored(made)).toEqual({ ...made, metadata: { ...made.metadata, ...HOME } });
});

test('a quota has counted nothing of what it limits anew', async () => {
  const hard = { pods: '5', secrets: '2' };
  const quota = object('v1', 'ResourceQuota', 'q', { spec: { hard }, status: { used: { pods: '3' } } });
  expect((await stored(quota)).status).toEqual({ hard, used: { pods: '3', secrets: '0' } });
});

test('an object that is made only if it is missing leaves the live one alone', async () => {
  const made = configMap('c', { a: 'new' });
  const resultIn = (...live: object[]) => ifMissing(made, addressOf(made), worldOf(...live));
  expect(await resultIn()).toMatchObject({ is: 'stored', object: { data: { a: 'new' } }, isChanged: true });
  expect(await resultIn(configMap('c', { a: 'old' }))).toMatchObject({
    is: 'stored',
    object: { data: { a: 'old' } },
    isChanged: false,
  });
});

test('a world can hold other objects in the place of live ones', async () => {
  const [held, absent] = ['a', 'absent'].map((name) => configMap(name, { k: 'held' }, HOME));
  const { reader } = worldOf(...['a', 'b'].map((name) => configMap(name, { k: 'live' }))).holding([held, absent]);
  const found = await Promise.all(['a', 'b', 'absent'].map((name) => reader.get(CONFIG_MAPS, 'default', name)));
  expect(found.map((each) => each?.data)).toEqual([{ k: 'held' }, { k: 'live' }, undefined]);
  expect((await reader.list(CONFIG_MAPS, HOME)).map(({ data }) => data)).toEqual([{ k: 'held' }, { k: 'live' }]);
});
