import { setImmediate } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { announcing, turns, withoutRequests } from '../../server/src/editor/pacing';
import { ReadFiles } from '../../server/src/editor/read-files';
import { World } from '../../server/src/world/world';
import { mapTree } from '../support/map-tree';
import { TestCluster } from '../support/memory';

test('work that needs a request gives nothing and goes no further, and a later request is let through', async () => {
  const request = vi.fn();
  expect(await withoutRequests((before) => before().then(request))).toBeUndefined();
  const later = await withoutRequests(async (before) => before);
  await later!();
  expect(request).not.toHaveBeenCalled();
  await expect(withoutRequests(() => Promise.reject(new Error('A fault.')))).rejects.toThrow('A fault.');
});

test('one caller goes on in each turn of the event loop', async () => {
  const [takeTurn, order] = [turns(), [] as string[]];
  const all = ['a', 'b'].map((name) => takeTurn().then(() => order.push(name)));
  await Promise.resolve();
  await Promise.all([...all, setImmediate().then(() => order.push('key'))]);
  expect(order).toEqual(['a', 'key', 'b']);
});

test('each set of flags and each read is announced under a key of its own, and waits for its turn', async () => {
  const [cluster, keys] = [new TestCluster(), [] as string[]];
  let turn: Promise<void> | undefined = undefined;
  const connect = announcing(
    async () => new World(cluster, cluster.reader),
    (key) => (keys.push(key), turn),
  );
  const { reader } = await connect({});
  expect((await connect({ namespace: 'shop' })).reader).toBe(reader);
  const resource = (await reader.kind('v1', 'Secret')).resource;
  await Promise.all([reader.kind('v1', 'Pod'), reader.resource('pods'), reader.resource('jobs')]);
  await Promise.all(
    ['a', 'b'].flatMap((each) => [reader.get(resource, each, 'a'), reader.list(resource, { namespace: each })]),
  );
  expect(new Set(keys).size).toBe(10);
  turn = new Promise(() => undefined);
  cluster.asked.length = 0;
  void reader.resource('secrets');
  await setImmediate();
  expect(cluster.asked).toEqual([]);
});

test('what the checks look at is noted, and only the folder of what can be read is watched', async () => {
  const watched: string[] = [];
  const texts = new Map(['/a/one', '/a/deep/two', '/ab/three', '/c/four'].map((file) => [file, '']));
  const read = new ReadFiles(mapTree(texts), (folder) => watched.push(folder));
  const { tree } = read;
  await Promise.all([tree.read('/a/one'), tree.bytes('/a/deep/two', 1), tree.kind('/ab/three'), tree.list('/c')]);
  await expect(tree.read('/d/lost')).rejects.toThrow();
  expect(watched.sort()).toEqual(['/a', '/a/deep']);
  expect([read.below('/a'), read.below('/c'), read.below('/a/one')]).toEqual([['/a/one', '/a/deep/two'], [], []]);
  expect(['/ab/three', '/d/lost', '/c', '/', '/c/four'].map((path) => read.knownAs(path))).toEqual([
    'file',
    'file',
    'folder',
    'folder',
    undefined,
  ]);
});
