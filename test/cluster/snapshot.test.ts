import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { type Cluster, Unavailable } from '../../server/src/cluster/cluster';
import { Recorder } from '../../server/src/cluster/recorder';
import { LAST_APPLIED } from '../../server/src/engine/object';
import { eventually, failureOf, MAPS, sandbox } from './loopback';

const FIXTURE = join(__dirname, 'fixtures', 'snapshot-version-1.json');
const SECRETS = { ...MAPS, kind: 'Secret', plural: 'secrets' };

/** A cluster that holds these objects. The names `forbidden` and `unreachable` fail. */
function holding(objects: any[], context = 'prod', isCurrent = false): Cluster {
  const get = async (_resource: unknown, _namespace: unknown, name: string) => {
    if (name === 'forbidden' || name === 'unreachable') throw new Unavailable(name, 'marker');
    return objects.find(({ metadata }) => metadata.name === name);
  };
  return { context, namespace: context, isCurrent, reader: { get, list: async () => objects } } as any;
}

async function replay(recorder: Recorder, context?: string) {
  const { write, clusters } = sandbox();
  return clusters().open({ snapshot: write('snapshot.json', await recorder.text()), context });
}

test('a file of format version 1 opens, under any context name', async () => {
  const { context, namespace, recordedAt, reader } = await sandbox()
    .clusters()
    .open({ snapshot: FIXTURE, context: 'x' });
  expect([context, namespace, Date.parse(recordedAt ?? '') > 0]).toEqual(['reader', 'default', true]);
  const kind = await reader.kind('v1', 'ConfigMap');
  expect(kind).toMatchObject({ builtIn: true, resource: MAPS, server: { major: 1, minor: 34, patch: 3 } });
  expect(kind.components).toHaveProperty(['io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta']);
  expect(await reader.kind('v1', 'ConfigMap')).toBe(kind);
  expect(await reader.version()).toEqual(kind.server);
  expect([await reader.resource('cm'), await reader.resource('configmaps')]).toEqual([MAPS, MAPS]);
  expect(await reader.resource('widgets')).toBeUndefined();
  expect(await reader.get(MAPS, 'default', 'web')).toMatchObject({ data: { value: 'first' } });
  expect(await reader.get(MAPS, 'default', 'absent')).toBeUndefined();
  expect(await reader.list(MAPS, { namespace: 'default', labels: { app: 'web' } })).toHaveLength(1);
  expect((await failureOf(reader.kind('example.com/v1', 'Widget'))).reason).toBe('unknown-kind');
});

test('what was not recorded is never absent', async () => {
  const { reader } = await sandbox().clusters().open({ snapshot: FIXTURE });
  const reads = [
    ...[
      reader.get(MAPS, 'default', 'other'),
      reader.get(MAPS, 'other', 'web'),
      reader.get(MAPS, 'default', '__proto__'),
    ],
    ...[reader.list(MAPS, { namespace: 'default' }), reader.kind('v1', 'Pod'), reader.resource('pods')],
    ...[reader.apiVersions(), reader.dryRun({} as any)],
  ];
  expect((await Promise.all(reads.map(failureOf))).map(({ reason }) => reason)).toEqual(
    reads.map(() => 'not-recorded'),
  );
});

describe('recording', () => {
  test('values, absences and refusals come back; passing faults do not', async () => {
    const object = { kind: 'ConfigMap', metadata: { name: 'a' }, big: 2n ** 62n + 1n, text: 'line\n'.repeat(30) };
    const recorder = new Recorder();
    const live = recorder.wrap(holding([object])).reader;
    for (const name of ['a', 'absent', 'forbidden', 'unreachable']) void live.get(MAPS, 'x', name);
    const { reader } = await replay(recorder);
    expect([await reader.get(MAPS, 'x', 'a'), await reader.get(MAPS, 'x', 'absent')]).toEqual([object, undefined]);
    expect((await failureOf(reader.get(MAPS, 'x', 'forbidden'))).reason).toBe('forbidden');
    expect((await failureOf(reader.get(MAPS, 'x', 'unreachable'))).reason).toBe('not-recorded');
    expect(await recorder.text()).not.toContain('marker');
  });

  test('no Secret value or Helm record is kept', async () => {
    const secret = { apiVersion: 'v1', kind: 'Secret', data: { key: 'marker' } };
    const objects = [
      { ...secret, metadata: { name: 'db', annotations: { [LAST_APPLIED]: JSON.stringify(secret) } } },
      { ...secret, type: 'helm.sh/release.v1', metadata: { name: 'release' } },
      { ...secret, kind: 'ConfigMap', metadata: { name: 'in-map', labels: { owner: 'helm' } } },
    ];
    const recorder = new Recorder();
    const live = recorder.wrap(holding(objects)).reader;
    expect(await live.get(SECRETS, 'x', 'db')).toBe(objects[0]);
    await Promise.all([
      live.get(SECRETS, 'x', 'release'),
      live.get(MAPS, 'x', 'in-map'),
      live.list(SECRETS, {}),
      live.list(MAPS, {}),
    ]);
    expect(await recorder.text()).not.toMatch(/marker|release|in-map/);
    const { reader } = await replay(recorder);
    expect((await reader.get(SECRETS, 'x', 'db'))?.data).toEqual({ key: '***' });
    expect((await failureOf(reader.list(SECRETS, {}))).reason).toBe('not-recorded');
  });

  test('the order of reading does not change the file', async () => {
    const text = async (names: string[]) => {
      const recorder = new Recorder();
      for (const context of names) {
        for (const name of names) await recorder.wrap(holding([], context)).reader.get(MAPS, 'x', name);
      }
      return (await recorder.text()).replace(/"recordedAt".*/, '');
    };
    expect(await text(['b', 'c', 'a'])).toBe(await text(['a', 'b', 'c']));
  });

  test('several contexts stay apart', async () => {
    const recorder = new Recorder();
    recorder.wrap(holding([], 'prod'));
    recorder.wrap(holding([], 'test', true));
    expect([(await replay(recorder)).namespace, (await replay(recorder, 'prod')).namespace]).toEqual(['test', 'prod']);
    expect((await failureOf(replay(recorder, 'other'))).message).toMatch(/no context "other"\. .*prod, test/);
  });
});

test.each<[(text: string) => string, RegExp]>([
  [(text) => text.slice(0, 500), /not valid JSON\. Record it again/],
  [() => '[]', /not an Apply Lens snapshot/],
  [(text) => text.replace('"version": 1', '"version": 2'), /format version 2.*Update Apply Lens/],
  [(text) => text.replace('"recordedAt"', '"at"'), /damaged at "recordedAt"/],
  [(text) => text.replace('"io.k8s.api.core.v1.ConfigMap":', '"other":'), /damaged at "kind v1 ConfigMap"/],
  [(text) => text.replace('{"value":null}', '{}'), /damaged at "object v1 ConfigMap default absent"/],
])('a bad file is explained: %#', async (spoil, message) => {
  const { write, clusters } = sandbox();
  const failure = await failureOf(
    clusters().open({ snapshot: write('bad.json', spoil(readFileSync(FIXTURE, 'utf8'))) }),
  );
  expect(failure).toMatchObject({ reason: 'bad-snapshot', message: expect.stringMatching(message) });
});

test('a missing file is opened once it is there', async () => {
  const { write, clusters } = sandbox();
  const [all, onChange] = [clusters(), vi.fn()];
  all.follow(onChange);
  expect((await failureOf(all.open({ snapshot: 'late.json' }))).message).toMatch(/does not exist/);
  write('late.json', readFileSync(FIXTURE));
  await eventually(() => expect(onChange).toHaveBeenCalled());
  expect((await all.open({ snapshot: 'late.json' })).context).toBe('reader');
});
