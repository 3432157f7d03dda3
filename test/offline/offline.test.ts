// With no cluster, the base revision stands in for one. test/rendered/offline.test.ts has Flux and Helm.
import { expect, onTestFinished, test } from 'vitest';
import { createLens } from '../../server/src/analysis';
import { object, service } from '../consequences/shop';
import {
  application,
  ARGO_CD,
  changesIn,
  claim,
  configMap,
  crd,
  deployment,
  printout,
  setUp,
  yaml,
} from '../support/memory';
import { told } from '../support/told';

const OFFLINE = { offline: true };
const IN_SHOP = { namespace: 'shop' };
const cluster = (name: string) => ({
  [`clusters/${name}/root.yaml`]: application('root', `clusters/${name}`),
  [`clusters/${name}/shop.yaml`]: [application('shop', 'shop'), application('own', `own/${name}`)],
  [`own/${name}/a.yaml`]: configMap('own', { name }),
});
const FLEET = { ...cluster('dev'), ...cluster('prod'), 'shop/all.yaml': [configMap('one'), claim('data')] };

test('each root is a cluster, in which the base is deployed, and its claims hold data', async () => {
  const project = setUp(FLEET, { git: true }).write({
    'shop/all.yaml': configMap('one'),
    'own/dev/a.yaml': configMap('own', { name: 'new' }),
  });
  const report = await project.review(OFFLINE);
  expect(report.contexts).toEqual(['clusters/dev', 'clusters/prod']);
  expect(report.objects.map(({ context, outcome, name }) => `${context} ${outcome} ${name}`).sort()).toEqual([
    'clusters/dev change own',
    'clusters/dev delete data',
    'clusters/prod delete data',
  ]);
  expect(report.objects.at(-1)!.effects).toMatchObject([{ type: 'data-loss' }]);
  expect(report.notes).toEqual([expect.stringContaining('Only a cluster can tell')]);
  expect(project.cluster.asked).toEqual([]);
  expect((await project.review({ ...OFFLINE, context: 'clusters/prod' })).objects).toHaveLength(1);
  await expect(project.review({ ...OFFLINE, context: 'prod' })).rejects.toThrow(/clusters\/dev, clusters\/prod/);
});

test.each([
  ['deploy themselves', FLEET, ['clusters/dev', 'clusters/prod']],
  [
    'no other deploys, shallowest first',
    {
      'z/a.yaml': application('a', 'apps'),
      'b/c/b.yaml': application('b', 'shop'),
      'apps/c.yaml': application('c', 'shop'),
    },
    ['z', 'b/c'],
  ],
  [
    'have the same name in one folder',
    { 'roots/dev.yaml': application('root', 'shop'), 'roots/prod.yaml': application('root', 'shop') },
    ['roots/dev.yaml', 'roots/prod.yaml'],
  ],
])('the roots are the definitions that %s', async (_, files, contexts) => {
  const report = await setUp({ 'shop/all.yaml': configMap('one'), ...files }).check(OFFLINE);
  expect([report.contexts, report.notes!.at(-1)]).toEqual([contexts, expect.stringContaining('first install')]);
});

test('a base that takes several deploys is deployed whole, and a Service keeps its address', async () => {
  const widget = (size: number) => object('example.com/v1', 'Widget', 'w', { spec: { size } }, IN_SHOP);
  const definition = crd('example.com/v1', 'Widget');
  const project = setUp({ 'all.yaml': [widget(1), definition, service('web')] }, { git: true });
  const headless = { ...service('web'), spec: { ...service('web').spec, clusterIP: 'None' } };
  const report = await project
    .write({ 'all.yaml': [widget(2), definition, headless] })
    .review({ ...OFFLINE, files: ['all.yaml'] });
  expect(changesIn(report)).toEqual([
    'change Widget shop/w',
    expect.stringMatching(/^rejected Service web: apply-rejected \.spec\.clusterIP/),
  ]);
});

test('what an installer may have put into the cluster is no alarm, and an unknown kind is not verified', async () => {
  const web = deployment('web', {}, IN_SHOP);
  const needs = { priorityClassName: 'high', volumes: [{ name: 'login', secret: { secretName: 'login' } }] };
  Object.assign(web.spec.template.spec, needs);
  const project = setUp({ 'all.yaml': [web, object('other.example/v1', 'Gadget', 'g', {}, IN_SHOP)] });
  const report = await project.check({ ...OFFLINE, files: ['all.yaml'] });
  expect(changesIn(report)).toEqual(['create Deployment shop/web', 'create Gadget shop/g']);
  expect(await told(report)).toMatchSnapshot();
});

test('the base stands in for what a snapshot lacks', async () => {
  const project = setUp({ 'a.yaml': configMap('a'), 'b.yaml': configMap('b', { k: 'old' }) }, { git: true });
  const { text } = await project.lens.snapshot({ options: { files: [project.path('a.yaml')] } });
  project.write({ 'cluster.json': text, 'b.yaml': configMap('b', { k: 'new' }) });
  const lens = createLens({ cwd: project.root, env: { PATH: process.env.PATH }, log: () => undefined, trusted: true });
  onTestFinished(() => lens.close());
  const options = { files: [project.path('b.yaml')], snapshot: project.path('cluster.json') };
  expect(printout(await lens.check({ options }))).toEqual(['unknown ConfigMap b: not-checked (not-recorded)']);
  const report = await lens.check({ options, base: 'main' });
  expect([printout(report), report.notes]).toEqual([
    ['change ConfigMap b'],
    [expect.stringContaining('lacks 1 object')],
  ]);
});

test('a review against one cluster names the others that the change reaches', async () => {
  const project = setUp(FLEET, { git: true, live: [...ARGO_CD, application('root', 'clusters/prod')] });
  await project.deploy();
  expect((await project.write({ 'own/prod/a.yaml': configMap('own') }).review()).notes).toEqual([]);
  expect((await project.write({ 'shop/all.yaml': claim('data') }).review()).notes).toEqual([
    expect.stringContaining('also reaches clusters/dev (through shop)'),
  ]);
});

test('a root that cannot be read is named', async () => {
  const project = setUp({ 'root.yaml': yaml(application('shop', 'shop')).replace('  name:', '\tname:') });
  await expect(project.check({ offline: true })).rejects.toThrow(/^root\.yaml:4 cannot be read\..*tab/);
});
