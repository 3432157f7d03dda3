import { describe, expect, test } from 'vitest';
import { Unavailable } from '../../server/src/cluster/cluster';
import { ifPresent } from '../../server/src/engine/fact';
import { identityOf } from '../../server/src/engine/object';
import { softly } from '../../server/src/world/admission-lists';
import { type Change, Changes, kindOfTopic, topics } from '../../server/src/world/changes';
import { CONFIG_MAPS, type Moment, required, World } from '../../server/src/world/world';
import { configMap, crd, namespace, TestCluster } from '../support/memory';

const map = (name: string, value: string, metadata: object = {}) =>
  configMap(name, { value }, { namespace: 'default', ...metadata });
const cluster = new TestCluster(map('a', 'live'), map('b', 'live'), map('a', 'elsewhere', { namespace: 'other' }));

const change = (object: any, after: Change['after'], more: Partial<Change> = {}): Change => ({
  ...{ deploy: 'other', position: 0, context: 'test', identity: identityOf(object), object, isDeletion: false },
  ...{ after, ...more },
});
const written = (object: any, more?: Partial<Change>) =>
  change(object, { is: 'stored', object, isChanged: true }, more);
const kept = (object: any) =>
  change(object, { is: 'stored', object, isChanged: false }, { manifest: 'its file' as any });
const deleted = (object: any) => change(object, { is: 'deleted' }, { isDeletion: true });
const stopped = (object: any, more?: Partial<Change>) =>
  change(object, { is: 'stopped', by: { identity: identityOf(object), why: '' } }, more);

function after(others: Change[], moment: Partial<Moment> = {}, on = cluster): World {
  return new World(on, on.reader).at({ others: new Changes(others), memory: new Map(), ...moment });
}

function own(position: number, ...all: Change[]): Moment['own'] {
  const changes = new Changes(all.map((each, i) => ({ ...each, deploy: 'own', position: i })));
  return { deploy: 'own', position, changesOn: (topic) => changes.on(topic) };
}

const valuesOf = (objects: any) =>
  objects
    ?.filter(({ data }: any) => data?.value)
    .map(({ metadata, data }: any) => `${metadata.name}=${data.value}`)
    .toSorted();
const [FIRST, SECOND, THIRD] = ['first', 'second', 'third'].map((value) => map('a', value));

test.each<[string, World, string?]>([
  ['the live object if nothing has happened', after([]), 'live'],
  ['the last write', after([written(FIRST), written(SECOND)]), 'second'],
  [
    'a write that is predicted only when asked for',
    after([change(FIRST, async () => ({ is: 'stored', object: FIRST, isChanged: true }))]),
    'first',
  ],
  ['nothing after a deletion', after([deleted(FIRST)])],
  ['what one deploy writes and another deletes', after([written(FIRST), deleted(FIRST)]), 'first'],
  ['the live object after a write that changes nothing', after([kept(FIRST)]), 'live'],
  ['the write before one that is stopped', after([written(FIRST), stopped(SECOND)]), 'first'],
  ['a stopped write to a deploy that waits for it', after([stopped(FIRST)], { isBlocked: true }), 'first'],
  ['no stopped deletion even then', after([stopped(FIRST, { isDeletion: true })], { isBlocked: true }), 'live'],
  ['no write to another cluster', after([written(FIRST, { context: 'far' })]), 'live'],
  ['no write to another namespace', after([written(map('a', 'first', { namespace: 'other' }))]), 'live'],
  ['no request of its own deploy at the start', after([], { own: own(0, written(FIRST)) }), 'live'],
  [
    'the requests of its own deploy so far',
    after([], { own: own(2, written(FIRST), written(SECOND), written(THIRD)) }),
    'second',
  ],
  ["its own deletion after another's write", after([written(FIRST)], { own: own(1, deleted(FIRST)) })],
  ['nothing of an earlier try of its own deploy', after([written(FIRST, { deploy: 'own' })], { own: own(0) }), 'live'],
  ['the live object again when asked for the cluster as it is', after([written(FIRST)]).live, 'live'],
])('a world shows %s', async (_, world, value?) => {
  const expected = value ? [`a=${value}`] : [];
  expect(valuesOf([ifPresent(await world.get('cm', 'default', 'a')) ?? {}])).toEqual(expected);
  expect(valuesOf(ifPresent(await world.list(CONFIG_MAPS, { namespace: 'default' })))).toEqual([...expected, 'b=live']);
  expect(await world.hasDeleted('ConfigMap', 'default', 'a')).toBe(value === undefined);
});

test('a list has only the written objects that fit its labels and its selector', async () => {
  const labels = { c: { x: '1', y: '1' }, d: { x: '1', y: '2' }, e: {} };
  const world = after(Object.entries(labels).map(([name, labels]) => written(map(name, 'new', { labels }))));
  const listed = async (query: object) => valuesOf(ifPresent(await world.list(CONFIG_MAPS, query)));
  expect(await listed({ labels: { x: '1', y: '1' } })).toEqual(['c=new']);
  expect(await listed({ selector: 'x=1' })).toEqual(['c=new', 'd=new']);
});

test('a kind outside namespaces is found whatever namespace is asked for', async () => {
  const world = after([written(namespace('new'))]);
  expect((await world.get('Namespace', 'default', 'new')).is).toBe('present');
  expect(ifPresent(await world.list('Namespace', { namespace: 'default' }))).toContainEqual(namespace('new'));
});

test('a search tells where an object is written, also if that changes nothing', async () => {
  const reads: unknown[] = [];
  const world = after([kept(FIRST), deleted(map('b', 'live'))], { onRead: (...read) => void reads.push(read) });
  expect(ifPresent(await world.find('ConfigMap', 'default', 'a'))).toEqual({ object: FIRST, manifest: 'its file' });
  expect(valuesOf(ifPresent(await world.all('ConfigMap'))!.map(({ object }) => object))).toEqual([
    'a=elsewhere',
    'a=first',
  ]);
  expect(await world.changed('ConfigMap')).toEqual([]);
  await world.get('ConfigMap', 'default', 'a');
  world.planned('Secret');
  expect(reads).toEqual([
    ['ConfigMap a', true],
    ['ConfigMap', true],
    ['ConfigMap', false],
    ['ConfigMap a', false],
    ['Secret', true],
  ]);
});

test('what is planned includes what comes later', () => {
  const world = after([stopped(FIRST)], { own: own(0, written(SECOND)) });
  expect(world.planned(topics.list('ConfigMap')).map(({ object }) => object)).toEqual([FIRST, SECOND]);
});

describe('where a kind cannot be read', () => {
  const closed = new TestCluster(map('b', 'live')).forbid('ConfigMap');

  test('a written object is known, and a whole list is not', async () => {
    const world = after([written(FIRST)], {}, closed);
    expect(ifPresent(await world.get('ConfigMap', 'default', 'a'))).toBe(FIRST);
    expect(await world.list('ConfigMap')).toMatchObject({ is: 'unreadable', reason: 'forbidden' });
    expect(ifPresent(await world.all('ConfigMap'))).toEqual([{ object: FIRST }]);
    expect(await after([], {}, closed).all('ConfigMap')).toMatchObject({ is: 'unreadable' });
  });

  test('a check that needs it ends', async () => {
    const fact = await after([], {}, closed).get('ConfigMap', 'default', 'b');
    expect(() => required(fact, 'It is not known.')).toThrow(/^It is not known\. .*refused access to configmaps/);
  });
});

test.each([
  ['unknown-kind', 'absent'],
  ['bad-name', 'absent'],
  ['not-recorded', 'unreadable'],
  ['unreachable', 'an outage'],
] as const)('a read that fails as %s is %s', async (reason, expected) => {
  const reader = { get: () => Promise.reject(new Unavailable(reason, 'No.')) };
  const read = new World(cluster, reader as any).get(CONFIG_MAPS, 'default', 'a');
  expect(
    await read.then(
      ({ is }) => is,
      () => 'an outage',
    ),
  ).toBe(expected);
  if (expected !== 'absent') expect(await softly(read)).toEqual({ is: 'unreadable', reason, message: 'No.' });
});

test('an error of our own is never taken for an answer', async () => {
  const reader = { get: () => Promise.reject(new TypeError('Bug')) };
  await expect(softly(new World(cluster, reader as any).get(CONFIG_MAPS, 'default', 'a'))).rejects.toThrow('Bug');
});

test('only what a snapshot has not recorded is taken from the fallback', async () => {
  const failing = (reason: 'not-recorded' | 'forbidden') => {
    const fail = () => Promise.reject(new Unavailable(reason, 'No.'));
    const fallback = {
      get: async () => FIRST,
      kind: async (_: string, kind: string) => (kind === 'Known' ? 'the kind' : undefined),
    };
    return new World(cluster, { get: fail, kind: fail } as any, fallback as any);
  };
  expect(await failing('not-recorded').target(CONFIG_MAPS, 'default', 'a')).toBe(FIRST);
  expect(await failing('not-recorded').requireKind({ apiVersion: 'v1', kind: 'Known' })).toBe('the kind');
  await expect(failing('not-recorded').requireKind({ apiVersion: 'v1', kind: 'Other' })).rejects.toThrow('No.');
  await expect(failing('forbidden').target(CONFIG_MAPS, 'default', 'a')).rejects.toThrow('No.');
});

test('offline, what the repository lacks is unknown, unless the run itself writes it', async () => {
  const partial = Object.assign(new TestCluster(map('b', 'live')), { mayHoldMore: new Set(['ConfigMap']) });
  const world = after([], { own: own(0, written(FIRST)) }, partial);
  const found = await Promise.all(['a', 'b', 'c'].map((name) => world.get('ConfigMap', 'default', name)));
  expect(found).toMatchObject([{ is: 'absent' }, { is: 'present' }, { is: 'unreadable', reason: 'offline' }]);
  expect((await world.get('Secret', 'default', 'c')).is).toBe('absent');
});

test('a kind comes and goes with its CRD', async () => {
  const [WIDGETS, WIDGET] = [crd('example.com/v1', 'Widget'), { apiVersion: 'example.com/v1', kind: 'Widget' }];
  expect((await after([]).kind(WIDGET)).is).toBe('absent');
  expect((await after([written(WIDGETS)]).requireKind(WIDGET)).resource).toMatchObject({ plural: 'widgets' });
  await expect(after([deleted(WIDGETS)]).requireKind(WIDGET)).rejects.toThrow(
    'The CRD widgets.example.com is deleted.',
  );
});

test('work is done again only once an object of its kinds has changed', async () => {
  const memory = new Map();
  const changes = [written(namespace('new')), written(FIRST)];
  const doneAt = (position: number, key = 'work') =>
    after([], { memory, own: own(position, ...changes) }).once(key, ['ConfigMap'], async () => position);
  expect([await doneAt(0), await doneAt(1), await doneAt(2), await doneAt(1, 'other work')]).toEqual([0, 0, 2, 1]);
});

test('a topic names its kind', () => {
  const all = [topics.list('Deployment.apps'), topics.named('Secret', 'a.b'), topics.definition('Widget.example.com')];
  expect(all.map(kindOfTopic)).toEqual(['Deployment', 'Secret', 'CustomResourceDefinition']);
});
