// A controller on a hub is followed to the clusters that it deploys to.
import { describe, expect, test } from 'vitest';
import type { Report } from '../../server/src/analysis';
import {
  application,
  ARGO_CD,
  claim,
  configMap,
  FLUX,
  gitRepository,
  kustomization,
  lineOf,
  secret,
  setUp,
  TestCluster,
  yaml,
} from '../support/memory';
import { useSmallRenderers } from '../support/small-renderers';

useSmallRenderers();

const HOME = { namespace: 'default' };
const SERVER = 'https://prod.example.com';
const spoke = (context: string) => Object.assign(new TestCluster(), { context, address: `${SERVER}:443/` });
const told = ({ objects }: Report) =>
  objects.filter(({ outcome }) => outcome !== 'unchanged').map((object) => `${object.context}: ${lineOf(object)}`);
const BEFORE = { 'apps/all.yaml': [configMap('web', {}, HOME), claim('data', HOME)] };
const AFTER = { 'apps/all.yaml': configMap('web', { a: 'b' }, HOME) };
const changesAt = (context: string) => [
  `${context}: change ConfigMap web`,
  `${context}: delete PersistentVolumeClaim data: object-deleted`,
];

describe('Flux', () => {
  const value = yaml({
    'current-context': 'one',
    contexts: [{ name: 'one', context: { cluster: 'one' } }],
    clusters: [{ name: 'one', cluster: { server: SERVER } }],
  });
  const remote = kustomization('apps', './apps', { kubeConfig: { secretRef: { name: 'prod-kubeconfig' } } });
  const entries = ['default_web__ConfigMap', 'default_data__PersistentVolumeClaim'].map((id) => ({ id, v: 'v1' }));
  async function hubOf(there: TestCluster) {
    const labels = {
      'kustomize.toolkit.fluxcd.io/name': 'apps',
      'kustomize.toolkit.fluxcd.io/namespace': 'flux-system',
    };
    const objects = [configMap('web', {}, { ...HOME, labels }), claim('data', { ...HOME, labels })];
    await there.apply(objects, { serverSide: true, fieldManager: 'kustomize-controller' });
    const login = secret('prod-kubeconfig', { value }, { namespace: 'flux-system' });
    const live = [...FLUX, login, { ...remote, status: { inventory: { entries } } }];
    return setUp(BEFORE, { live, others: [there], git: true }).write(AFTER);
  }

  test('a kubeConfig leads to the context with its server, and naming that too changes nothing', async () => {
    const project = await hubOf(spoke('live'));
    expect(told(await project.review())).toEqual(changesAt('live'));
    expect(told(await project.review({ contexts: ['test', 'live'] }))).toEqual(changesAt('live'));
  });

  test('if its Secret is forbidden, the name decides, and with no such context nothing is all clear', async () => {
    const [named, other] = [await hubOf(spoke('prod')), await hubOf(spoke('live'))];
    for (const { cluster } of [named, other]) cluster.forbid('Secret');
    expect(told(await named.review())).toEqual(changesAt('prod'));
    expect(told(await other.review()).join()).toContain('not-checked (no-units)');
  });

  test('offline, the other cluster is a context of its own', async () => {
    const root = { 'hub/all.yaml': [gitRepository(), kustomization('flux-system', './hub'), remote] };
    const project = setUp({ ...BEFORE, ...root }, { git: true }).write(AFTER);
    expect(told(await project.review({ offline: true }))).toEqual(changesAt('hub → prod'));
  });
});

describe('Argo CD', () => {
  const labels = { 'argocd.argoproj.io/secret-type': 'cluster' };
  const registered = secret('prod', { name: 'prod', server: SERVER }, { namespace: 'argocd', labels });
  const remote = (place: object) => application('apps', 'apps', { destination: { ...place, ...HOME } });

  test.each([{ server: SERVER }, { name: 'prod' }])('%o leads to the context with that server', async (place) => {
    const there = spoke('live');
    const tracked = (id: string) => ({ ...HOME, annotations: { 'argocd.argoproj.io/tracking-id': `apps:/${id}` } });
    await there.apply([
      configMap('web', {}, tracked('ConfigMap:default/web')),
      claim('data', tracked('PersistentVolumeClaim:default/data')),
    ]);
    const project = setUp(BEFORE, { live: [...ARGO_CD, registered, remote(place)], others: [there], git: true });
    expect(told(await project.write(AFTER).review())).toEqual(changesAt('live'));
  });

  test('offline, each destination is a cluster of its own', async () => {
    const project = setUp({ ...BEFORE, 'hub/apps.yaml': remote({ name: 'prod' }) }, { git: true }).write(AFTER);
    expect(told(await project.review({ offline: true }))).toEqual(changesAt('hub → prod'));
  });
});
