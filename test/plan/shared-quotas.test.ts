import { expect, test } from 'vitest';
import { object, web } from '../consequences/shop';
import { claim, setUp } from '../support/memory';

const quota = (resource: string, hard: string, used: string, namespace = 'default') =>
  object(
    'v1',
    'ResourceQuota',
    'q',
    { spec: { hard: { [resource]: hard } }, status: { hard: { [resource]: hard }, used: { [resource]: used } } },
    { namespace },
  );
const pods = (name: string, replicas: number, namespace = 'default') => web({}, {}, { replicas }, { name, namespace });

test.each<[string, object[], object[], object[], string[]]>([
  ['two that fit together', [quota('pods', '4', '0')], [], [pods('a', 2), pods('b', 2)], []],
  [
    'the second that no longer fits',
    [quota('pods', '3', '0')],
    [],
    [pods('a', 2), pods('b', 2)],
    ['create Deployment b: pods-refused'],
  ],
  [
    'pods that are refused take nothing',
    [quota('pods', '3', '0')],
    [],
    [pods('a', 2), pods('b', 2), pods('c', 1)],
    ['create Deployment b: pods-refused'],
  ],
  ['what a later one gives back counts', [quota('pods', '3', '3')], [pods('b', 3)], [pods('a', 2), pods('b', 1)], []],
  [
    'it counts only once',
    [quota('pods', '3', '3')],
    [pods('a', 3)],
    [pods('a', 1), pods('b', 2), pods('c', 1)],
    ['create Deployment c: pods-refused'],
  ],
  [
    'each namespace has its own',
    [quota('pods', '3', '0'), quota('pods', '3', '0', 'other')],
    [],
    [pods('a', 2), pods('b', 2, 'other')],
    [],
  ],
  [
    'an object that no longer fits is refused',
    [quota('requests.storage', '3Gi', '0')],
    [],
    [claim('a'), claim('b')],
    ['rejected PersistentVolumeClaim b: apply-rejected'],
  ],
])('the objects of a deploy share a quota: %s', async (_, quotas, before, after, refused) => {
  const project = setUp({ 'a.yaml': after });
  if (before.length > 0) await project.cluster.apply(before);
  project.cluster.add(...quotas);
  const lines = await project.changes({ files: ['a.yaml'] });
  expect(lines.filter((line) => line.includes(':')).map((line) => line.replace(/ \..*/, ''))).toEqual(refused);
});
