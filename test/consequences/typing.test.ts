// An open file reads ahead what the usual edits need, and follows what its answer rests on.
import { expect, test } from 'vitest';
import { configMap, printout, secret, setUp, yaml } from '../support/memory';
import { from, key, object, policyWith, web } from './shop';

const SETTINGS = configMap('settings', { db: 'pg' });

async function opened(before: object, live: object[]) {
  const project = setUp({ 'a.yaml': before }, { live });
  await project.cluster.apply(before);
  const { file } = await project.open('a.yaml');
  await file.current();
  return { cluster: project.cluster, file };
}

test.each<[string, object, object[], object, string[]]>([
  ['a new ConfigMap that exists', web(), [SETTINGS], web(from('configMap', 'settings')), ['rollout']],
  [
    'another key of the same Secret',
    web(key('secret', 's', 'a')),
    [secret('s', { a: '1' })],
    web(key('secret', 's', 'b')),
    ['broken-reference'],
  ],
  [
    'another value in a ConfigMap',
    SETTINGS,
    [web(from('configMap', 'settings'))],
    configMap('settings', { db: 'my' }),
    ['stale-consumers'],
  ],
])('typing %s is answered at once', async (_, before, live, after, expected) => {
  const { file } = await opened(before, live);
  file.update(yaml(after), 2);
  const [{ findings, effects, unverified }] = (await file.current()).objects as [any];
  expect([...findings, ...effects, ...unverified].map(({ code, type }) => code ?? type)).toEqual(expected);
});

test.each<[string, object, string[]]>([
  ['a workload', web(from('secret', 's', { optional: true })), ['ConfigMap', 'PodDisruptionBudget', 'Secret']],
  ['a ConfigMap', SETTINGS, ['Deployment']],
  ['an account', object('v1', 'ServiceAccount', 'a'), []],
])('for %s, only what its edits could need is listed ahead', async (_, made, kinds) => {
  const { cluster } = await opened(made, []);
  const listed = cluster.asked.flatMap((each) => (each.about === 'list' ? each.resource.kind : []));
  expect(['ConfigMap', 'Deployment', 'PodDisruptionBudget', 'Secret'].filter((kind) => listed.includes(kind))).toEqual(
    kinds,
  );
});

test("an open file follows a policy's parameter", async () => {
  const policy = policyWith('ConfigMap', 'settings', "params.data.db == 'pg'");
  const { cluster, file } = await opened(web(), [SETTINGS, ...policy]);
  file.update(yaml(web({ image: 'shop:2' })), 2);
  expect(printout(await file.current())).toEqual(['change Deployment web']);
  cluster.add(configMap('settings', { db: 'my' }));
  await expect.poll(async () => (await file.current()).objects[0]!.outcome, { timeout: 30_000 }).toBe('rejected');
});
