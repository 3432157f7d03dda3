// What a write does to running pods: to its own, and to those that read it.
import { describe, expect, test } from 'vitest';
import { from, key, object, web } from '../consequences/shop';
import { applied, checked, CLIENT, forbidden, type Row, stored, tells, type Write } from '../findings/history';
import { configMap, crd, secret } from '../support/memory';

const NEW = { image: 'shop:2' };
const kind = (name: string, made: object, apiVersion = 'apps/v1') => ({ ...made, apiVersion, kind: name });
const withStatus =
  (name: string, status: object): Write =>
  (cluster) =>
    cluster.add({ ...cluster.get(name, 'web'), status });
const daemons = (container: object, spec: object = {}) =>
  kind('DaemonSet', web(container, {}, { replicas: undefined, ...spec }));
const set = (container: object, spec: object = {}) => kind('StatefulSet', web(container, {}, spec));
const partition = (number: number) => ({ updateStrategy: { rollingUpdate: { partition: number } } });

async function hasNoEffect(...row: Row) {
  const { objects } = (await checked(...row)).report;
  expect(objects).toMatchObject([{ outcome: 'change', effects: [], notes: [] }]);
}

describe('a workload', () => {
  const annotated = web({ ...NEW, workingDir: '/a' });
  annotated.spec.template.metadata.annotations = { a: 'b' };
  const rolling = (rollingUpdate: object) => ({ strategy: { rollingUpdate } });
  const custom = (container: object, strategy: object) =>
    kind('Rollout', web(container, {}, { strategy }), 'argoproj.io/v1alpha1');
  const ROLLOUTS = stored(crd('argoproj.io/v1alpha1', 'Rollout'));
  const ON_DELETE = { updateStrategy: { type: 'OnDelete' } };
  const selecting = (app: string) => {
    const made = web();
    made.spec.selector.matchLabels = made.spec.template.metadata.labels = { app };
    return made;
  };
  const FORCE = { ...CLIENT, force: true };

  test.each<Row>([
    ['names the image first among the causes, and metadata last', [applied(CLIENT, web())], annotated],
    ['restarts only the pods that it keeps', [applied(CLIENT, web({}, {}, { replicas: 5 }))], web(NEW)],
    ['restarts only the pods that it has', [applied(CLIENT, web())], web(NEW, {}, { replicas: 5 })],
    [
      'names a limit of no unavailable pods',
      [applied(CLIENT, web())],
      web(NEW, {}, rolling({ maxSurge: 2, maxUnavailable: 0 })),
    ],
    [
      'does not name a surge of none',
      [applied(CLIENT, web())],
      web(NEW, {}, rolling({ maxSurge: 0, maxUnavailable: 1 })),
    ],
    ['that is scaled up from nothing restarts none', [applied(CLIENT, web({}, {}, { replicas: 0 }))], web(NEW)],
    [
      'of a custom kind may have a blue-green release',
      [ROLLOUTS, applied(CLIENT, custom({}, { blueGreen: {} }))],
      custom(NEW, { blueGreen: {} }),
    ],
    [
      'of a custom kind may have a rolling update',
      [ROLLOUTS, applied(CLIENT, custom({}, { type: 'RollingUpdate' }))],
      custom(NEW, { type: 'RollingUpdate' }),
    ],
    [
      'on each node restarts as many pods as its status has',
      [applied(CLIENT, daemons({})), withStatus('DaemonSet', { observedGeneration: 1, desiredNumberScheduled: 4 })],
      daemons(NEW),
    ],
    [
      'on each node catches up once it leaves OnDelete',
      [
        applied(CLIENT, daemons({}, ON_DELETE)),
        withStatus('DaemonSet', { currentNumberScheduled: 4, updatedNumberScheduled: 1 }),
      ],
      daemons({}, { updateStrategy: { type: 'RollingUpdate' } }),
    ],
    ['that is deleted and made again stops all its pods', [applied(CLIENT, selecting('old'))], selecting('new'), FORCE],
    [
      'is not spoken of where a ConfigMap is made again',
      [applied(CLIENT, { ...configMap('c', { a: '1' }), immutable: true })],
      configMap('c', { a: '2' }),
      FORCE,
    ],
  ])('%s', tells);

  const cron = (image: string) => {
    const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image }] } };
    return object('batch/v1', 'CronJob', 'web', { spec: { schedule: '@daily', jobTemplate: { spec: { template } } } });
  };

  test.each<Row>([
    [
      'keeps its pods if it is a ReplicaSet',
      [applied(CLIENT, kind('ReplicaSet', web()))],
      kind('ReplicaSet', web(NEW)),
    ],
    ['keeps its pods if it is a CronJob', [applied(CLIENT, cron('a:1'))], cron('a:2')],
    ['keeps the pods below its partition', [applied(CLIENT, set({}, partition(5)))], set(NEW, partition(5))],
    [
      'keeps its pods if the partition goes up',
      [applied(CLIENT, set({}, partition(0))), withStatus('StatefulSet', { replicas: 2, updatedReplicas: 1 })],
      set({}, partition(1)),
    ],
    [
      'keeps its pods after a pause if all are up to date',
      [applied(CLIENT, web({}, {}, { paused: true })), withStatus('Deployment', { replicas: 2, updatedReplicas: 2 })],
      web(),
    ],
    [
      'keeps its pods if a field outside the template changes',
      [applied(CLIENT, web())],
      web({}, {}, { minReadySeconds: 5 }),
    ],
    [
      'does not scale if its kind has no scale',
      [ROLLOUTS, applied(CLIENT, custom({}, {}))],
      kind('Rollout', web({}, {}, { replicas: 5, strategy: {} }), 'argoproj.io/v1alpha1'),
    ],
  ])('%s', hasNoEffect);
});

describe('a workload that reads a ConfigMap', () => {
  const BEFORE = applied(CLIENT, configMap('c', { a: '1', b: '1' }));
  const AFTER = configMap('c', { a: '2', b: '1' });
  const mount = (more: object = {}) => ({ volumeMounts: [{ name: 'v', mountPath: '/v', ...more }] });
  const volumes = (source: object = { configMap: { name: 'c' } }) => ({
    volumes: [
      { name: 'other', emptyDir: {} },
      { name: 'v', ...source },
    ],
  });
  const items = (...keys: string[]) =>
    volumes({ configMap: { name: 'c', items: keys.map((each) => ({ key: each, path: `${each}.txt` })) } });
  const init = (more: object) => ({ initContainers: [{ name: 'init', image: 'a', ...mount(), ...more }] });

  test.each<[string, boolean, object]>([
    ['in an init container', true, web({}, { ...volumes(), ...init({}) })],
    [
      'in a sidecar, which sees the volume change',
      false,
      web({}, { ...volumes(), ...init({ restartPolicy: 'Always' }) }),
    ],
    ['by an expression for the subPath', true, web(mount({ subPathExpr: '$(A)' }), volumes())],
    [
      'through a projected volume',
      true,
      web(mount({ subPath: 'a' }), volumes({ projected: { sources: [{ configMap: { name: 'c' } }] } })),
    ],
    ['as an item under another name', true, web(mount({ subPath: 'a.txt' }), items('b', 'a'))],
    ['as the item of another key', false, web(mount({ subPath: 'b.txt' }), items('b', 'a'))],
    ['in an init container that has the key among its items', true, web({}, { ...items('b', 'a'), ...init({}) })],
    ['in an init container that has only other items', false, web({}, { ...items('b'), ...init({}) })],
    [
      'of another name',
      false,
      web(
        { ...from('configMap', 'd'), ...key('configMap', 'd', 'a'), ...mount({ subPath: 'a' }) },
        volumes({ configMap: { name: 'd' } }),
      ),
    ],
    [
      'in its second container',
      true,
      web(
        {},
        {
          containers: [
            { name: 'a', image: 'a' },
            { name: 'b', image: 'a', envFrom: [{ configMapRef: { name: 'd' } }, { configMapRef: { name: 'c' } }] },
          ],
        },
      ),
    ],
  ])('%s keeps old values: %s', async (_, isStale, reader) => {
    const { report } = await checked('', [BEFORE, stored(reader)], AFTER);
    expect(report.objects[0]!.effects.map(({ type }) => type)).toEqual(isStale ? ['stale-consumers'] : []);
  });

  const reader = (name: string, annotations: object = {}) => web(from('configMap', 'c'), {}, {}, { name, annotations });
  const AUTO = { 'reloader.stakater.com/auto': 'true' };
  const fleet = kind('Fleet', reader('fleet'), 'example.com/v1');
  const FLEETS = stored(crd('example.com/v1', 'Fleet'));
  const mounting = web(mount({ subPath: 'a' }), volumes({ secret: { secretName: 's' } }));
  const binary = (text: string) => ({ ...configMap('c'), binaryData: { a: btoa(text) } });

  test.each<Row>([
    [
      'is named with the others that keep old values',
      [BEFORE, stored(reader('a'), reader('b'), reader('c', AUTO))],
      AFTER,
    ],
    [
      'is named if a Secret changes',
      [applied(CLIENT, secret('s', { a: 'first' })), stored(mounting)],
      secret('s', { a: 'second' }),
    ],
    ['is named if binary data changes', [applied(CLIENT, binary('1')), stored(reader('a'))], binary('2')],
    [
      'is named if the deploy only scales it',
      [BEFORE, applied(CLIENT, reader('web'))],
      [AFTER, web(from('configMap', 'c'), {}, { replicas: 3 })],
    ],
    ['is named if it is of a custom kind and in the deploy', [BEFORE, FLEETS, applied(CLIENT, fleet)], [AFTER, fleet]],
    [
      'is not named if the deploy restarts or creates it',
      [BEFORE, applied(CLIENT, reader('web'))],
      [AFTER, web({ ...from('configMap', 'c'), ...NEW }), reader('new')],
    ],
    ['could be missed where workloads cannot be listed', [BEFORE, forbidden('StatefulSet')], AFTER],
  ])('%s', tells);

  test.each<Row>([
    [
      'does not mind a new label',
      [BEFORE, stored(reader('a'))],
      configMap('c', { a: '1', b: '1' }, { labels: { data: 'x' } }),
    ],
    [
      'is not looked for in another namespace',
      [BEFORE, stored(web(from('configMap', 'c'), {}, {}, { namespace: 'other' }))],
      AFTER,
    ],
    [
      'of a rare kind that cannot be listed is worth no note',
      [BEFORE, stored(crd('argoproj.io/v1alpha1', 'Rollout')), forbidden('Rollout')],
      AFTER,
    ],
  ])('%s', hasNoEffect);

  const inTemplate = (own: object, annotations: object) => {
    const made = reader('web', own);
    made.spec.template.metadata.annotations = annotations;
    return made;
  };
  const BY_NAME = 'configmap.reloader.stakater.com/reload';
  const EXCLUDED = 'configmaps.exclude.reloader.stakater.com/reload';

  test.each<[string, object, string?]>([
    ['any spelling of true', reader('web', { 'configmap.reloader.stakater.com/auto': '1' }), 'rollout'],
    ['a word that only holds one', reader('web', { 'reloader.stakater.com/auto': 'not' }), 'stale-consumers'],
    ['a word that only starts with one', reader('web', { 'reloader.stakater.com/auto': 'trues' }), 'stale-consumers'],
    ['a pattern that fits a part of the name', reader('web', { [BY_NAME]: 'x?' }), 'stale-consumers'],
    ['a pattern that is none', reader('web', { [BY_NAME]: '(' }), 'stale-consumers'],
    ["the workload's own annotation before the template's", inTemplate({ [BY_NAME]: 'd' }, AUTO), 'stale-consumers'],
    ["an exclusion beside the template's annotation", inTemplate({ [EXCLUDED]: 'b, c' }, AUTO), 'stale-consumers'],
    ['a pause', web(from('configMap', 'c'), {}, { paused: true }, { annotations: AUTO }), 'stale-consumers'],
    [
      'a reader of other things',
      web({ envFrom: [{ secretRef: { name: 'c' } }, { configMapRef: { name: 'd' } }] }, {}, {}, { annotations: AUTO }),
    ],
  ])('Reloader and %s', async (_, workload, type?) => {
    const { report } = await checked('', [BEFORE, stored(workload)], AFTER);
    expect(report.objects[0]!.effects.map((effect) => effect.type)).toEqual(type ? [type] : []);
  });
});
