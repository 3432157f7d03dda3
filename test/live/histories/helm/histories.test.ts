import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Cluster } from '../../../../server/src/cluster/cluster';
import { Clusters } from '../../../../server/src/cluster/clusters';
import { ControlPlane } from '../../../support/control-plane';
import { atVersion, type Step } from '../history';
import { runHistories } from '../runner';
import { patch, put } from '../steps';
import { Tally } from '../tally';
import { installWidget, WIDGET_CRD } from '../widget';
import { helmHistories } from './random';
import { mark, upgrade, type Upgrade } from './steps';

let plane: ControlPlane;
let clusters: Clusters;
let cluster: Cluster;

beforeAll(async () => {
  plane = await ControlPlane.start();
  await installWidget(plane);
  clusters = new Clusters({ env: plane.env, cwd: plane.dir, log: () => undefined });
  cluster = await clusters.open({ kubeconfig: plane.readerKubeconfig });
});
afterAll(() => {
  clusters?.close();
  return plane?.stop();
});

test('corners that chance seldom reaches', async () => {
  const helm3 = (body: object) => upgrade(cluster, { major: 3 }, body);
  const helm4 = (body: object, how: Partial<Upgrade> = {}) => upgrade(cluster, { major: 4, ...how }, body);
  const edit = patch({ type: 'merge', patch: { data: { a: 'theirs' } } });
  const [one, two] = [{ data: { a: '1' } }, { data: { a: '1', b: '2' } }];
  const nulls = { metadata: { labels: { team: null }, annotations: { note: null } } };
  const corners: Step[][] = [
    // A null label or annotation is stored as "".
    [helm3(nulls), helm4(one, { serverSide: true }), helm4(nulls)],
    // One failed attempt makes `auto` server-side, and one upgrade by Helm 3 undoes that.
    [helm3(one), edit, helm4(one, { serverSide: true }), helm4(one), helm3(one), edit, helm4(one)],
    // Client-side, a field that a failed upgrade added is never removed.
    [helm3(one), helm4(two, { failsLater: true }), helm3(one)],
  ];
  const histories = corners.map((steps) => ({ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', steps }));
  const tally = new Tally().add(await runHistories(plane, histories));
  expect(tally.disagreements).toEqual([]);
  expect(tally.outcomes).toEqual({ stored: 11, conflict: 2, invalid: 0 });
  expect(tally.unknowns).toEqual([]);
});

test('an object whose apiVersion changes is checked for adoption, and merged from its old self', async () => {
  const widget = { apiVersion: 'example.com/v1', kind: 'Widget', plural: 'widgets', definition: WIDGET_CRD };
  const histories = ([3, 4] as const).map((major) => {
    const install = upgrade(cluster, { major: 3 }, { spec: { note: 'a', replicas: 1 } });
    const next = atVersion('example.com/v1beta1', upgrade(cluster, { major }, { spec: { replicas: 1 } }));
    return { ...widget, steps: [install, put('someone', { spec: { note: 'a', replicas: 2 } }), next, mark, next] };
  });
  const tally = new Tally().add(await runHistories(plane, histories));
  expect([tally.disagreements, tally.unknowns]).toEqual([[], []]);
  expect(tally.outcomes.invalid).toBe(2);
});

test('random histories agree with both Helms', { timeout: 600_000 }, async () => {
  const tally = new Tally().add(await runHistories(plane, helmHistories(cluster, 30, 1)));
  console.log(String(tally));
  expect(tally.disagreements).toEqual([]);
  expect(tally.unknowns.length).toBeLessThan(tally.steps / 50);
  expect(tally.outcomes.stored).toBeGreaterThan(tally.steps / 2);
});
