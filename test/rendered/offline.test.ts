// With no cluster, the base revision stands in for one.
import { expect, test } from 'vitest';
import { sectionsOf } from '../../server/src/analysis';
import {
  application,
  changesIn,
  claim,
  configMap,
  crd,
  deployment,
  type Files,
  gitRepository,
  kustomization,
  namespace,
  secret,
  setUp,
  withRenderers,
  yaml,
} from '../support/memory';

const OFFLINE = { offline: true };
const IN_SHOP = { namespace: 'shop' };
const web = (app = 'web') =>
  deployment(
    'web',
    {
      selector: { matchLabels: { app } },
      template: { metadata: { labels: { app } }, spec: { containers: [{ name: 'web', image: 'shop:1' }] } },
    },
    IN_SHOP,
  );
const cluster = (name: string) => ({
  [`clusters/${name}/sync.yaml`]: [gitRepository(), kustomization('flux-system', `./clusters/${name}`)],
  [`clusters/${name}/apps.yaml`]: [namespace('shop'), kustomization('apps', `./apps/${name}`)],
  [`apps/${name}/kustomization.yaml`]: 'resources: [../base, own.yaml]\n',
  [`apps/${name}/own.yaml`]: configMap('own', { name }, IN_SHOP),
});
const FLEET = {
  ...cluster('dev'),
  ...cluster('prod'),
  'apps/base/kustomization.yaml': 'resources: [all.yaml]\n',
  'apps/base/all.yaml': [web(), claim('data', IN_SHOP)],
};
const repository = (files: Files) => setUp(files, { env: withRenderers(), git: true });

test('each root is a cluster, in which the base is deployed', async () => {
  const report = await repository(FLEET)
    .write({ 'apps/base/all.yaml': web('shop') })
    .review(OFFLINE);
  expect(report.contexts).toEqual(['clusters/dev', 'clusters/prod']);
  const inProd = report.objects.filter(({ context }) => context === 'clusters/prod');
  expect(inProd.map(({ kind, outcome }) => `${outcome} ${kind}`).sort()).toEqual([
    'delete PersistentVolumeClaim',
    'rejected Deployment',
  ]);
  expect(report.objects).toHaveLength(4);
  expect(report.notes?.filter((note) => note.includes('Only a cluster can tell'))).toHaveLength(1);
});

test("the repository's own CRD is held against its objects, and another kind is unverified", async () => {
  const definition = crd('shop.example/v1', 'Widget');
  definition.spec.versions[0].schema.openAPIV3Schema = {
    type: 'object',
    properties: { spec: { type: 'object', properties: { size: { type: 'integer', maximum: 5 } } } },
  };
  const custom = (apiVersion: string, kind: string, size: number, metadata: object = IN_SHOP) => ({
    ...{ apiVersion, kind, metadata: { name: 'one', ...metadata } },
    spec: { size },
  });
  const objects = (size: number) => ({
    'apps/prod/own.yaml': [definition, custom('shop.example/v1', 'Widget', size)],
    'clusters/prod/other.yaml': [
      custom('other.example/v1', 'Gadget', size),
      custom('other.example/v1', 'Fleet', size, {}),
    ],
  });
  const report = await repository({ ...FLEET, ...objects(1) })
    .write(objects(9))
    .review(OFFLINE);
  expect(report.objects.map(({ kind, outcome, unverified }) => [kind, outcome, unverified.length]).sort()).toEqual([
    ['Fleet', 'change', 1],
    ['Gadget', 'change', 1],
    ['Widget', 'rejected', 0],
  ]);
});

test('an edit of a definition that nothing in the repository deploys is reviewed too', async () => {
  const files = { 'one/all.yaml': configMap('one', {}, { namespace: 'default' }), 'two/all.yaml': namespace('two') };
  for (const definition of [application, kustomization]) {
    const project = repository({ ...files, 'clusters/prod/web.yaml': definition('web', 'one') });
    const report = await project.write({ 'clusters/prod/web.yaml': definition('web', 'two') }).review(OFFLINE);
    expect(changesIn(report)).toEqual(
      expect.arrayContaining(['create Namespace two', 'delete ConfigMap one: object-deleted']),
    );
  }
});

test('a chart is upgraded from the release that the base installs', async () => {
  const chart = { chart: 'chart', release: 'web', namespace: 'default', ...OFFLINE };
  const project = repository({
    'chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'chart/templates/one.yaml': configMap('one'),
    'chart/templates/two.yaml': configMap('two'),
  });
  const report = await project.write({ 'chart/templates/two.yaml': null }).review(chart);
  expect(changesIn(report)).toEqual(['delete ConfigMap two: object-deleted']);
  // Also in a context that is named, and with a file of values that the base lacks.
  const other = await project
    .write({ 'new.yaml': 'a: 1\n' })
    .review({ ...chart, context: 'prod', values: ['new.yaml'] });
  expect(changesIn(other)).toEqual(['delete ConfigMap two: object-deleted']);
});

test('a HelmRelease is upgraded for new values, and not for a chart that keeps its version', async () => {
  const release = (values: object) => ({
    ...{ apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease', metadata: { name: 'web', ...IN_SHOP } },
    spec: {
      chart: {
        spec: { chart: './chart', sourceRef: { kind: 'GitRepository', name: 'platform', namespace: 'flux-system' } },
      },
      values,
    },
  });
  const project = repository({
    ...FLEET,
    'apps/prod/own.yaml': release({ keeps: true }),
    'chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'chart/templates/one.yaml': configMap('one'),
    'chart/templates/two.yaml': `{{ if .Values.keeps }}\n${yaml(claim('kept'))}{{ end }}\n`,
  });
  const changes = async (files: Files) => changesIn(await project.write(files).review(OFFLINE)).join();
  expect(await changes({ 'chart/templates/one.yaml': configMap('one', { a: 'b' }) })).toContain('not-deployed');
  expect(await changes({ 'apps/prod/own.yaml': release({}) })).toContain('delete PersistentVolumeClaim shop/kept');
});

test('clusters in which different hidden values change are not one section', async () => {
  const login = (user: string, password: string) => secret('login', { user, password }, IN_SHOP);
  const project = repository({ ...FLEET, 'apps/dev/own.yaml': login('a', 'a'), 'apps/prod/own.yaml': login('a', 'a') });
  project.write({ 'apps/dev/own.yaml': login('b', 'a'), 'apps/prod/own.yaml': login('a', 'b') });
  const { objects, contexts } = await project.review(OFFLINE);
  expect(sectionsOf(objects, contexts)).toHaveLength(2);
});
