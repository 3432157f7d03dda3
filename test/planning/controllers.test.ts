// How the units of a repository wait for each other, feed each other, and settle.
import { describe, expect, test } from 'vitest';
import { object } from '../consequences/shop';
import {
  application,
  ARGO_CD,
  claim,
  configMap,
  crd,
  type Files,
  FLUX,
  gitRepository,
  kustomization,
  namespace,
  printout,
  REPOSITORY,
  setUp,
} from '../support/memory';
import { rendererCalls, useSmallRenderers } from '../support/small-renderers';
import { after, BAD, CHART_YAML, DATA, EDITED, explained, helmRelease, HOME, underFlux, WEB } from './fleet';

useSmallRenderers();

const SHOP = { 'clusters/shop.yaml': kustomization('shop', './apps'), 'apps/web.yaml': WEB };
const IN_FLUX = { namespace: 'flux-system' };
const ROOT = [...FLUX, kustomization('root', './clusters')];

describe('a unit that depends on another', () => {
  const CHAIN = [
    ...FLUX,
    kustomization('last', './last', after('shop')),
    kustomization('shop', './apps', after('base')),
    kustomization('base', './base'),
  ];
  const FILES = {
    'apps/web.yaml': configMap('web', {}, { namespace: 'new' }),
    'last/data.yaml': claim('data', { namespace: 'new' }),
  };

  test.each<[string, Files]>([
    ['runs once that is ready', { 'base/all.yaml': namespace('new') }],
    ['waits if that is refused, and is judged as if it were not', { 'base/all.yaml': [namespace('new'), BAD] }],
    ['waits if that cannot be built', { 'base/all.yaml': 'kind: [', 'apps/new.yaml': namespace('new') }],
  ])('%s', async (_, files) => {
    expect(explained(await setUp({ ...FILES, ...files }, { live: CHAIN }).check())).toMatchSnapshot();
  });

  test('says why its deletions do not happen yet', async () => {
    const units = [kustomization('base', './base'), kustomization('shop', './apps', after('base'))];
    const project = await underFlux({
      'clusters/all.yaml': units,
      'base/all.yaml': namespace('new'),
      'apps/all.yaml': [WEB, DATA],
    });
    project.write({ 'base/all.yaml': [namespace('new'), BAD], 'apps/all.yaml': EDITED });
    expect(explained(await project.check())).toMatchSnapshot();
  });

  test('is still planned if the two wait for each other', async () => {
    const live = [...FLUX, kustomization('a', './a', after('b')), kustomization('b', './b', after('a'))];
    const { objects } = await setUp({ 'a/a.yaml': WEB, 'b/b.yaml': DATA }, { live }).check();
    expect(objects.map(({ name }) => name)).toEqual(['web', 'data']);
  });
});

describe('a definition', () => {
  test('whose change is blocked goes on as the cluster has it', async () => {
    const project = await underFlux(SHOP);
    project.write({
      'clusters/shop.yaml': [kustomization('shop', './other'), BAD],
      'other/all.yaml': DATA,
      'apps/web.yaml': EDITED,
    });
    expect(await project.changes()).toEqual([
      'change Kustomization flux-system/shop (blocked by ConfigMap Bad_Name)',
      'rejected ConfigMap Bad_Name: apply-rejected .metadata.name',
      'change ConfigMap web',
    ]);
  });

  test('that gives itself a path that does not exist settles, with that problem', async () => {
    const project = setUp({ 'clusters/root.yaml': kustomization('root', './nowhere') }, { live: ROOT });
    expect(printout(await project.check())).toEqual([expect.stringMatching(/^problem: .*nowhere/)]);
  });

  test('that moves itself to another folder is followed there', async () => {
    const moved = kustomization('root', './new');
    const files = { 'clusters/root.yaml': moved, 'new/all.yaml': [moved, WEB] };
    expect(await setUp(files, { live: ROOT }).changes()).toEqual([
      expect.stringMatching(/^change Kustomization flux-system.root/),
      'create ConfigMap web',
    ]);
  });

  test('that keeps undoing itself is not all clear', async () => {
    const files = { 'a/root.yaml': application('root', 'b'), 'b/root.yaml': application('root', 'a') };
    const report = await setUp(files, { live: [...ARGO_CD, application('root', 'a')] }).check();
    expect(explained(report)).toMatchSnapshot();
  });

  test('that is being deleted deploys nothing more', async () => {
    const leaving = kustomization('old', './old');
    leaving.metadata.deletionTimestamp = '2026-01-01T00:00:00Z';
    const live = [...FLUX, leaving, kustomization('shop', './apps')];
    expect(await setUp({ 'old/a.yaml': DATA, 'apps/a.yaml': WEB }, { live }).changes()).toEqual([
      'create ConfigMap web',
    ]);
  });

  test('that its parent leaves behind goes on deploying', async () => {
    const root = application('root', 'clusters', { syncPolicy: { automated: {} } });
    const files = { 'clusters/a.yaml': [application('shop', 'apps'), DATA], 'apps/web.yaml': WEB };
    const project = setUp(files, { live: [...ARGO_CD, root] });
    await project.deploy();
    expect(await project.write({ 'clusters/a.yaml': DATA, 'apps/web.yaml': EDITED }).changes()).toEqual([
      'unchanged Application argocd/shop: object-orphaned',
      'change ConfigMap web',
    ]);
  });

  test('is told from one of the same name in another namespace', async () => {
    const source = { sourceRef: { kind: 'GitRepository', name: 'platform', ...IN_FLUX } };
    const twin = { ...kustomization('shop', './other', source), metadata: { name: 'shop', ...HOME } };
    const project = await underFlux({ ...SHOP, 'clusters/twin.yaml': twin, 'other/a.yaml': DATA });
    expect(await project.write({ 'clusters/twin.yaml': null, 'apps/web.yaml': EDITED }).changes()).toEqual([
      'delete Kustomization shop: object-deleted',
      'delete PersistentVolumeClaim data: object-deleted',
      'change ConfigMap web',
    ]);
  });

  test('whose source is missing is not checked, and the others are', async () => {
    const lost = kustomization('lost', './apps', { sourceRef: { kind: 'GitRepository', name: 'nowhere' } });
    const report = await setUp({ ...SHOP, 'clusters/lost.yaml': lost }, { live: ROOT }).check();
    expect(explained(report)).toMatchSnapshot();
    expect(report.objects.find(({ name }) => name === 'lost')!.locations).toMatchObject([
      { file: expect.stringContaining('lost.yaml') },
    ]);
  });

  test('that is encrypted says nothing of its objects', async () => {
    const sealed = {
      ...kustomization('shop', 'ENC[AES256_GCM,data:a,iv:b,tag:c,type:str]'),
      sops: { version: '3.9.0', mac: 'ENC[AES256_GCM,data:a,iv:b,tag:c,type:str]' },
    };
    const live = [...FLUX, kustomization('root', './clusters', { decryption: { provider: 'sops' } })];
    expect(explained(await setUp({ ...SHOP, 'clusters/shop.yaml': sealed }, { live }).check())).toMatchSnapshot();
  });

  test('gets the namespace and the ignore flags of the rules for its file, and not their context', async () => {
    const rules = [{ files: 'clusters/shop.yaml', flags: '--ignore apply-rejected --context other' }];
    const files = { ...SHOP, 'apps/web.yaml': BAD, '.applylens.yaml': { rules } };
    const { objects } = await setUp(files, { live: ROOT }).check({ repo: '.' });
    expect(objects.at(-1)).toMatchObject({ name: 'Bad_Name', context: 'test', findings: [] });
  });
});

describe('what one unit writes for another', () => {
  const postBuild = { substitute: { X: 'x' }, substituteFrom: [{ kind: 'ConfigMap', name: 'vars', optional: true }] };
  const vars = (STAGE: string) => configMap('vars', { STAGE }, IN_FLUX);
  const STAGED = { 'apps/data.yaml': claim('${STAGE:=dev}-data', HOME) };

  test('is read by it, though that unit comes later', async () => {
    const live = [...FLUX, kustomization('shop', './apps', { postBuild }), kustomization('vars', './vars')];
    expect(await setUp({ ...STAGED, 'vars/all.yaml': vars('prod') }, { live }).changes()).toEqual([
      'create PersistentVolumeClaim prod-data',
      'create ConfigMap flux-system/vars',
    ]);
  });

  test('is gone for it when the same commit prunes that', async () => {
    const project = await underFlux({
      ...STAGED,
      'clusters/shop.yaml': kustomization('shop', './apps', { postBuild }),
      'clusters/vars.yaml': vars('prod'),
    });
    expect(await project.write({ 'clusters/vars.yaml': null }).changes()).toEqual([
      'delete ConfigMap flux-system/vars: object-deleted',
      'create PersistentVolumeClaim dev-data',
      'delete PersistentVolumeClaim prod-data: object-deleted',
    ]);
  });

  test('takes back what a child did with the first answer', async () => {
    const live = [...FLUX, kustomization('shop', './apps', { postBuild }), kustomization('vars', './vars')];
    const files = {
      'apps/child.yaml': kustomization('${STAGE:=dev}', './${STAGE:=dev}'),
      'dev/all.yaml': namespace('dev'),
      'prod/all.yaml': configMap('web', {}, { namespace: 'dev' }),
      'vars/child.yaml': kustomization('more', './more'),
      'more/all.yaml': vars('prod'),
    };
    expect(await setUp(files, { live }).changes()).toEqual([
      'create Kustomization flux-system/prod',
      'create Kustomization flux-system/more',
      'rejected ConfigMap dev/web: apply-rejected .metadata.namespace',
      'create ConfigMap flux-system/vars',
    ]);
  });

  test('can be a kind, which is lost again with its CRD', async () => {
    const widget = object('shop.example/v1', 'Widget', 'one', {}, HOME);
    const project = await underFlux({
      ...SHOP,
      'clusters/crd.yaml': crd('shop.example/v1', 'Widget'),
      'apps/web.yaml': widget,
    });
    expect(explained(await project.write({ 'clusters/crd.yaml': null }).check())).toMatchSnapshot();
  });
});

describe('a HelmRelease', () => {
  const FILES = {
    ...CHART_YAML,
    'chart/templates/web.yaml': configMap('{{ .Values.name }}'),
    'apps/release.yaml': helmRelease('shop', { valuesFrom: [{ kind: 'ConfigMap', name: 'values' }] }),
    'apps/child.yaml': kustomization('child', './child'),
    'child/values.yaml': configMap('values', { 'values.yaml': 'name: web' }, HOME),
    'child/data.yaml': DATA,
  };
  const live = [...FLUX, kustomization('apps', './apps')];
  const helmRuns = () => rendererCalls.filter((call) => call.startsWith('helm template')).length;

  test('waits for the Kustomizations, which bring its values', async () => {
    expect((await setUp(FILES, { live }).changes()).filter((line) => line.includes('ConfigMap'))).toEqual([
      'create ConfigMap web',
      'create ConfigMap values',
    ]);
  });

  test('is rendered for a file of its chart, and not for another file', async () => {
    const project = setUp(FILES, { live });
    expect(await project.changes({ files: ['child/data.yaml'] })).toEqual(['create PersistentVolumeClaim data']);
    expect(helmRuns()).toBe(0);
    expect(await project.changes({ files: ['chart/templates/web.yaml'] })).toEqual(['create ConfigMap web']);
  });

  test('is stuck beside a resource that needs its CRD', async () => {
    const files = {
      ...CHART_YAML,
      'chart/templates/crd.yaml': crd('shop.example/v1', 'Widget'),
      'apps/all.yaml': [helmRelease('op'), object('shop.example/v1', 'Widget', 'one', {}, HOME)],
    };
    expect(explained(await setUp(files, { live }).check())).toMatchSnapshot();
  });
});

describe('the source that a checkout stands for', () => {
  const from = (repoURL: string, name: string, path = name) =>
    application(name, path, { source: { repoURL: `https://git.example.com/${repoURL}`, path } });
  const FILES = { 'a/a.yaml': configMap('a'), 'b/b.yaml': configMap('b'), 'c/c.yaml': configMap('c') };
  const found = async (applications: object[], git = false, options = {}) => {
    const report = await setUp(FILES, { live: [...ARGO_CD, ...applications], git }).check(options);
    return [explained(report), ...report.notes!.filter((note) => note.startsWith('No git'))].join('\n');
  };

  test.each<[string, object[]]>([
    ['is the one of whose folders it has most', [from('x/one', 'a'), from('x/two', 'b'), from('x/two', 'c')]],
    ['is none if it has none of their folders', [from('x/one', 'lost'), from('x/two', 'file', 'a/a.yaml')]],
    ['is the only one, if that names its top folder', [from('x/one', 'top', '.')]],
    ['is none of two that name their top folders', [from('x/one', 'top', '.'), from('x/two', 'too', '.')]],
    ['is none if there is no definition', []],
  ])('with no remote %s', async (_, applications) => {
    expect(await found(applications)).toMatchSnapshot();
  });

  test('with a remote is that, and else another only if the user names the repository', async () => {
    const project = setUp(FILES, { live: [...ARGO_CD, from('x/one', 'a'), from('x/two', 'top', '.')], git: true });
    expect(await project.check({ files: ['a'] })).toMatchObject({ objects: [{ deployedBy: undefined }], notes: [] });
    expect(await project.changes({ repo: '.' })).toEqual(['create ConfigMap a']);
    project.cluster.add(from('fork/platform', 'b'));
    expect((await project.check({ files: ['b'] })).objects).toMatchObject([{ deployedBy: { name: 'b' } }]);
    project.cluster.add(application('c', 'c', { source: { repoURL: REPOSITORY, path: 'c' } }));
    expect(await project.changes()).toEqual(['create ConfigMap c']);
    for (const name of ['a', 'b', 'c']) project.cluster.remove('Application', name);
    expect(explained(await project.check())).toMatchSnapshot();
  });

  test('can be named by a file of definitions, which takes the place of those in the cluster', async () => {
    const unplaced = { ...kustomization('b', './b', { targetNamespace: 'default' }), metadata: { name: 'b' } };
    const files = { ...FILES, 'start.yaml': [gitRepository(), unplaced] };
    const project = setUp(files, { live: [...FLUX.slice(0, -1), ...ARGO_CD, application('a', 'a')] });
    expect(await project.changes({ gitops: ['start.yaml'], repo: '.', ...IN_FLUX })).toEqual(['create ConfigMap b']);
  });

  test('may have more units than can be listed', async () => {
    const sets = crd('fluxcd.controlplane.io/v1', 'ResourceSet');
    const live = [...FLUX, ...ARGO_CD, sets, kustomization('a', './a', { targetNamespace: 'default' })];
    const project = setUp(FILES, { live });
    // The Kustomizations that a ResourceSet makes are in the cluster too.
    project.cluster.forbid('ResourceSet');
    expect(await project.changes()).toEqual(['create ConfigMap a']);
    project.cluster.forbid('Application').forbid('HelmRelease');
    expect(explained(await project.check())).toMatchSnapshot();
    // One of the units that cannot be listed may deploy it.
    expect(await project.check({ files: ['b'] })).toMatchObject({ objects: [{ name: 'b' }], notes: [] });
  });
});

describe('units for other clusters', () => {
  const far = (name: string) =>
    application(name, 'apps', { destination: { server: `https://${name}.example.com`, ...HOME } });

  test.each<[string, object[]]>([
    ['alone are no all clear', [far('one'), far('two')]],
    ['are named beside the others', [far('one'), application('here', 'apps')]],
    [
      'of two tools are units',
      [far('one'), kustomization('k', './apps', { kubeConfig: { secretRef: { name: 'k' } } })],
    ],
  ])('%s', async (_, definitions) => {
    const project = setUp({ 'apps/web.yaml': WEB }, { live: [...FLUX, ...ARGO_CD, ...definitions] });
    expect(explained(await project.check())).toMatchSnapshot();
  });
});
