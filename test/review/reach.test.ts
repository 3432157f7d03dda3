// What a review rehearses besides the changed files, and what it then shows.
import { describe, expect, test } from 'vitest';
import type { Options } from '../../server/src/analysis';
import { object } from '../consequences/shop';
import { BAD, CHART_YAML, DATA, EDITED, explained, HOME, underArgoCd, underFlux, WEB } from '../planning/fleet';
import { git } from '../support/git';
import {
  application,
  ARGO_CD,
  claim,
  configMap,
  crd,
  deployment,
  type Files,
  FLUX,
  kustomization,
  namespace,
  printout,
  type Project,
  REPOSITORY,
  setUp,
} from '../support/memory';
import { rendererCalls, useSmallRenderers } from '../support/small-renderers';
import { helmRelease } from '../planning/fleet';

useSmallRenderers();

const GIT = { git: true };
const LOSS = 'delete PersistentVolumeClaim data: object-deleted';
const ADMISSION = 'admissionregistration.k8s.io/v1';
const IN_WIKI = { namespace: 'wiki' };

/** One repository takes many changes in turn. Each is undone before the next. */
async function reviewOf(project: Project, change: Files, options: Options = {}) {
  rendererCalls.length = 0;
  const report = await project.write(change).review(options);
  git(project.root, 'stash', '--include-untracked');
  return report;
}

test('a settled unit is rehearsed only if the change bears on its objects', async () => {
  const gadgets = crd('a.example/v1', 'Gadget');
  const widgets = crd('a.example/v1', 'Widget');
  const gate = object('v1', 'ServiceAccount', 'gate');
  const policy = object(ADMISSION, 'ValidatingAdmissionPolicy', 'gate', {
    spec: { paramKind: { apiVersion: 'v1', kind: 'ServiceAccount' } },
  });
  const project = await underArgoCd(
    {
      'clusters/all.yaml': [application('shop', 'shop'), application('wiki', 'wiki')],
      'shop/web.yaml': WEB,
      'wiki/all.yaml': [deployment('wiki', {}, IN_WIKI), object('a.example/v1', 'Widget', 'one', {}, IN_WIKI)],
    },
    { ...GIT, live: [namespace('wiki'), namespace('other'), gadgets, widgets, policy] },
  );
  const inWiki = (made: any) => ({ ...made, metadata: { ...made.metadata, ...IN_WIKI } });
  const quota = object('v1', 'ResourceQuota', 'few', { spec: { hard: { pods: '9' } } });
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'other' };
  const autoscaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'a', {
    spec: { maxReplicas: 2, scaleTargetRef },
  });
  const cases: [string, object, boolean][] = [
    ['what has no bearing', [inWiki(configMap('new')), quota, autoscaler, namespace('other'), gadgets], false],
    ['a quota there', inWiki(quota), true],
    ['an autoscaler there', inWiki(autoscaler), true],
    ['its Namespace', namespace('wiki'), true],
    ['its CRD', widgets, true],
    ["a policy's parameter", gate, true],
    ['one of its objects', deployment('wiki', {}, IN_WIKI), true],
  ];
  const found = [];
  for (const [name, added] of cases) {
    // A cluster that has changed is asked again.
    project.write({ 'shop/new.yaml': added }).cluster.add().asked.length = 0;
    await project.review();
    const isRead = project.cluster.asked.some((each) => each.about === 'object' && each.name === 'one');
    found.push([name, isRead]);
  }
  expect(found).toEqual(cases.map(([name, , isRead]) => [name, isRead]));
});

test('under Flux a unit is built only for its own files, its definition, its variables or what it waits for', async () => {
  const postBuild = { substituteFrom: [{ kind: 'ConfigMap', name: 'vars' }] };
  const units = (spec: object = {}) => ({
    'clusters/all.yaml': [
      kustomization('base', './base'),
      kustomization('shop', './shop', { postBuild, dependsOn: [{ name: 'base' }], ...spec }),
    ],
  });
  const vars = (NAME: string) => ({ 'base/vars.yaml': configMap('vars', { NAME }, { namespace: 'flux-system' }) });
  const project = await underFlux({ ...units(), ...vars('data'), 'shop/a.yaml': claim('${NAME}', HOME) }, GIT);
  const builds = () => rendererCalls.some((call) => call.includes('/shop'));

  expect([printout(await reviewOf(project, { 'base/web.yaml': WEB })), builds()]).toEqual([
    ['create ConfigMap web'],
    false,
  ]);
  expect(printout(await reviewOf(project, vars('other'), { files: ['base/vars.yaml'] }))).toEqual([
    'change ConfigMap flux-system/vars',
    'create PersistentVolumeClaim other',
    LOSS,
  ]);
  const labelled = units({ commonMetadata: { labels: { of: 'shop' } } });
  expect(printout(await reviewOf(project, labelled))).toEqual([
    'change Kustomization flux-system/shop',
    'change PersistentVolumeClaim data',
  ]);
  // A request that changes nothing is not news because it is blocked.
  const blocked = await reviewOf(project, { 'base/bad.yaml': BAD });
  expect([printout(blocked), builds()]).toEqual([['rejected ConfigMap Bad_Name: apply-rejected .metadata.name'], true]);
  expect(blocked.review!.others.map(({ name }) => name)).toEqual(['vars', 'data']);
});

test('a unit that was suspended by hand is resumed by its parent, whose files are the same', async () => {
  const project = await underFlux(
    { 'clusters/shop.yaml': kustomization('shop', './apps'), 'apps/all.yaml': [WEB, DATA] },
    GIT,
  );
  await project.cluster.patch('kustomization/shop', { spec: { suspend: true } }, 'kubectl-patch', {
    namespace: 'flux-system',
  });
  expect(printout(await reviewOf(project, { 'apps/all.yaml': WEB }))).toEqual([LOSS]);
});

describe('under Argo CD', () => {
  const FILES = {
    'clusters/shop.yaml': application('shop', 'shop'),
    'clusters/wiki.yaml': application('wiki', 'wiki'),
    'shop/data.yaml': DATA,
    'shop/web.yaml': WEB,
    'wiki/all.yaml': configMap('wiki'),
  };

  test('a named definition brings what goes with it, and a named file only its own objects', async () => {
    const project = await underArgoCd(FILES, GIT);
    const change = { 'clusters/shop.yaml': null, 'wiki/all.yaml': configMap('wiki', { a: 'b' }) };
    expect(printout(await reviewOf(project, change, { files: ['clusters/shop.yaml'] })).sort()).toEqual([
      'delete Application argocd/shop: object-deleted',
      'delete ConfigMap web: object-deleted',
      LOSS,
    ]);
    const report = await reviewOf(
      project,
      { 'shop/web.yaml': EDITED, 'shop/data.yaml': null },
      { files: ['shop/web.yaml'] },
    );
    expect([printout(report), report.review!.others]).toEqual([['change ConfigMap web'], []]);
  });

  test('the rest of a touched unit is told apart, and old drift in another unit is not told', async () => {
    const project = await underArgoCd(FILES, GIT);
    project.cluster.remove('PersistentVolumeClaim', 'data').remove('ConfigMap', 'wiki');
    const report = await project.write({ 'shop/web.yaml': EDITED }).review();
    expect([printout(report), report.review]).toMatchObject([
      ['change ConfigMap web'],
      { base: 'main', commit: git(project.root, 'rev-parse', 'main').trim(), others: [{ name: 'data' }] },
    ]);
  });

  test('a unit that cannot be checked, and units that cannot be listed, are never no change', async () => {
    const plugin = application('wiki', 'wiki', {
      source: { repoURL: REPOSITORY, path: 'wiki', plugin: { name: 'x' } },
    });
    const project = setUp(FILES, { ...GIT, live: [...ARGO_CD, plugin, application('shop', 'shop')] });
    expect(printout(await reviewOf(project, { 'shop/web.yaml': EDITED }))).toEqual(['create ConfigMap web']);
    expect(printout(await reviewOf(project, { 'wiki/all.yaml': WEB }))).toEqual([
      expect.stringMatching(/^unknown Application argocd\/wiki: not-checked/),
    ]);
    project.cluster.forbid('Application');
    expect(printout(await reviewOf(project, { 'notes.txt': 'New.' }))).toEqual([
      'unknown Repository project: not-checked (forbidden)',
    ]);
  });

  test('an edit of an ApplicationSet brings the units that it makes', async () => {
    const set = (path: string) => {
      const { spec, metadata } = application('{{name}}', path);
      const template = { metadata: { name: metadata.name }, spec };
      const generators = [{ list: { elements: [{ name: 'shop' }] } }];
      const made = object('argoproj.io/v1alpha1', 'ApplicationSet', 'all', { spec: { generators, template } });
      return { 'clusters/set.yaml': { ...made, metadata: { name: 'all', namespace: 'argocd' } } };
    };
    const project = setUp(
      { ...set('shop'), 'shop/web.yaml': WEB, 'next/data.yaml': DATA },
      { ...GIT, live: [...ARGO_CD, application('root', 'clusters')] },
    );
    const report = await project.write(set('next')).review({ files: ['clusters/set.yaml'] });
    expect(printout(report)).toContain('create PersistentVolumeClaim data');
  });
});

describe('by hand', () => {
  test('an unchanged file is rehearsed if the change bears on it, and lends its objects to the others', async () => {
    const inShop = configMap('web', {}, { namespace: 'shop' });
    const project = setUp({ 'k8s/a.yaml': namespace('shop'), 'k8s/b.yaml': inShop, 'k8s/c.yaml': DATA }, GIT);
    const K8S = { files: ['k8s'] };
    expect(printout(await reviewOf(project, { 'k8s/d.yaml': claim('new', { namespace: 'shop' }) }, K8S))).toEqual([
      'create PersistentVolumeClaim shop/new',
    ]);
    expect(printout(await reviewOf(project, { 'k8s/a.yaml': null }, K8S))).toEqual([
      'rejected ConfigMap shop/web: apply-rejected .metadata.namespace',
    ]);
  });

  test('an overlay is built only if it reads a changed file, and loses what its base loses', async () => {
    const project = setUp(
      {
        'base/kustomization.yaml': { resources: ['all.yaml'] },
        'base/all.yaml': [WEB, namespace('shop')],
        'prod/kustomization.yaml': { resources: ['../base'] },
      },
      GIT,
    );
    const PROD = { kustomize: 'prod' };
    await project.deploy(PROD);
    expect([printout(await reviewOf(project, { 'notes.txt': 'New.' }, PROD)), rendererCalls]).toEqual([[], []]);
    const [gone] = (await reviewOf(project, { 'base/all.yaml': WEB }, PROD)).objects;
    expect(explained({ objects: [gone!], problems: [] })).toMatchSnapshot();
    expect(await gone!.findings[0]!.fixes()).toContainEqual(
      expect.objectContaining({ command: 'kubectl delete namespaces/shop --context=test', preferred: false }),
    );
    expect(
      printout(await reviewOf(project, { 'base/kustomization.yaml': { resources: ['lost.yaml'] } }, PROD)),
    ).toEqual([expect.stringMatching(/^problem: /)]);
    expect(printout(await reviewOf(project, { prod: null }, PROD))).toEqual([
      'unchanged ConfigMap web: object-orphaned',
      'unchanged Namespace shop: object-orphaned',
    ]);
  });

  test('a chart or a file of values that only one side has is no wrong call', async () => {
    const project = setUp({ ...CHART_YAML, 'chart/templates/a.yaml': configMap('a', { k: 'v{{ .Values.k }}' }) }, GIT);
    const flags = { chart: 'chart', release: 'shop', ...HOME };
    await project.deploy(flags);
    expect(printout(await reviewOf(project, { 'new.yaml': 'k: 1\n' }, { ...flags, values: ['new.yaml'] }))).toEqual([
      'change ConfigMap a',
    ]);
    const added = { 'next/Chart.yaml': CHART_YAML['chart/Chart.yaml'], 'next/templates/a.yaml': WEB };
    expect(printout(await reviewOf(project, added, { ...flags, chart: 'next', release: 'next' }))).toEqual([
      'create ConfigMap web',
    ]);
  });

  test('an object that a controller has deployed is not said to stay when it leaves a file', async () => {
    const project = setUp({ 'k8s/all.yaml': [WEB, DATA], 'other/old.yaml': claim('data', IN_WIKI) }, GIT);
    const flags = { files: ['k8s/all.yaml'], applier: 'flux' } as const;
    await project.cluster.apply([WEB, DATA]);
    const review = async (change: Files) =>
      explained(await reviewOf(project, change, { ...flags, files: [...flags.files] }));
    expect(await review({ 'k8s/all.yaml': WEB, 'other/old.yaml': [claim('data', IN_WIKI), BAD] })).toMatchSnapshot();
    expect(await review({ 'k8s/all.yaml': WEB, 'other/new.yaml': [BAD, DATA] })).toMatchSnapshot();
  });

  test('the same text is a change under other flags, and a base with no objects says so', async () => {
    const project = setUp({ 'k8s/web.yaml': WEB, 'empty/notes.txt': 'None.' }, GIT);
    const rules = { '.applylens.yaml': { rules: [{ files: 'k8s/**', flags: '--server-side' }] } };
    expect(printout(await reviewOf(project, rules, { files: ['k8s'] }))).toEqual(['create ConfigMap web']);
    expect(explained(await reviewOf(project, { 'empty/data.yaml': DATA }, { files: ['empty'] }))).toMatchSnapshot();
  });
});

test.each<[Options, Files, RegExp]>([
  [{ files: ['-'] }, {}, /^Standard input has no earlier revision/],
  [{ files: ['a.yaml'] }, { '.git': null }, /a\.yaml is not in a git checkout/],
  [{ files: ['a.yaml'] }, {}, /project is no git checkout/],
])('--base with %o and %o is a wrong call', async (options, files, message) => {
  await expect(setUp({ 'a.yaml': WEB }).write(files).review(options)).rejects.toThrow(message);
});

test('a field that was removed by hand is put back by the parent, whose files are the same', async () => {
  const postBuild = { substitute: { NAME: 'data' } };
  const files = { 'clusters/shop.yaml': kustomization('shop', './apps', { postBuild }), 'apps/all.yaml': [WEB, DATA] };
  const project = await underFlux(files, GIT);
  const renamed = { 'apps/all.yaml': [WEB, claim('${NAME}-2', HOME)] };
  const expected = ['create PersistentVolumeClaim data-2', LOSS];
  const buildsParent = () => rendererCalls.some((call) => call.includes('/clusters'));
  expect([printout(await reviewOf(project, renamed)), buildsParent()]).toEqual([expected, false]);

  const removal = [{ op: 'remove', path: '/spec/postBuild' }];
  await project.cluster.patch('kustomization/shop', removal, 'kubectl-patch', { namespace: 'flux-system' });
  expect([printout(await reviewOf(project, renamed)), buildsParent()]).toEqual([expected, true]);
  // Both sides have the same files there.
  expect(rendererCalls.filter((call) => call.includes('/clusters'))).toHaveLength(1);
});

test('the records of a release from a registry are read only if the change bears on it', async () => {
  const source = (tag: string) => ({
    ...object('source.toolkit.fluxcd.io/v1', 'OCIRepository', 'wiki', {}, HOME),
    spec: { url: 'oci://registry.example/wiki', ref: { tag } },
  });
  const values = (size: string) => configMap('values', { 'values.yaml': `size: ${size}` }, HOME);
  const valuesFrom = [{ kind: 'ConfigMap', name: 'values' }];
  const release = object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'wiki', {}, HOME);
  const project = setUp(
    {
      'clusters/release.yaml': { ...release, spec: { chartRef: { kind: 'OCIRepository', name: 'wiki' }, valuesFrom } },
      'clusters/source.yaml': source('1.0.0'),
      'clusters/values.yaml': values('small'),
    },
    { ...GIT, live: [...FLUX, kustomization('root', './clusters')] },
  );
  project.cluster.carryOut(await project.check());
  const conditions = [{ type: 'Ready', status: 'True' }];
  project.cluster.add({ ...project.cluster.get('HelmRelease', 'wiki'), status: { conditions } });
  const reaches = async (change: Files) => {
    project.cluster.add().asked.length = 0;
    const isShown = printout(await reviewOf(project, change)).some((line) => line.includes('HelmRelease wiki'));
    return [isShown, project.cluster.asked.some((each) => each.about === 'list' && each.labels?.owner === 'helm')];
  };
  expect(await reaches({ 'clusters/web.yaml': WEB })).toEqual([false, false]);
  expect(await reaches({ 'clusters/source.yaml': source('2.0.0') })).toEqual([true, true]);
  expect(await reaches({ 'clusters/values.yaml': values('large') })).toEqual([true, true]);
});

describe('under Flux the parent of an untouched unit is built only if', () => {
  const FILES = {
    'clusters/all.yaml': [
      kustomization('shop', './shop'),
      kustomization('wiki', './wiki'),
      configMap('root', {}, HOME),
    ],
    'shop/a.yaml': WEB,
    'wiki/a.yaml': DATA,
  };
  const IN_FLUX = { namespace: 'flux-system' };
  const patchWiki = (patch: object) => (project: Project) =>
    project.cluster.patch('kustomization/wiki', patch, 'kubectl-edit', IN_FLUX);

  test.each<[string, (project: Project) => unknown, string[]]>([
    ['never, while the cluster is as the base has it', () => undefined, ['shop']],
    ['not for a label on a child', patchWiki({ metadata: { labels: { a: 'b' } } }), ['shop']],
    ['a child was edited by hand', patchWiki({ spec: { timeout: '1m' } }), ['clusters', 'shop', 'wiki']],
    ['a child is missing', ({ cluster }) => cluster.remove('Kustomization', 'wiki'), ['clusters', 'shop', 'wiki']],
    ['not for another object that is missing', ({ cluster }) => cluster.remove('ConfigMap', 'root'), ['shop']],
  ])('%s', async (_, prepare, folders) => {
    const project = await underFlux(FILES, GIT);
    await prepare(project);
    expect(printout(await reviewOf(project, { 'shop/a.yaml': EDITED }))).toEqual(['change ConfigMap web']);
    const built = ['clusters', 'shop', 'wiki'].filter((folder) =>
      rendererCalls.some((call) => call.includes(`/${folder}`)),
    );
    expect(built).toEqual(folders);
  });
});

test('a release whose chart gets a new version with each commit is part of every review', async () => {
  const chart = { spec: { ...helmRelease('shop').spec.chart.spec, reconcileStrategy: 'Revision' } };
  const project = await underFlux(
    {
      ...CHART_YAML,
      'chart/templates/all.yaml': [configMap('same', { a: '1' }), configMap('drifted', { a: '1' })],
      'clusters/shop.yaml': helmRelease('shop', { chart }),
    },
    GIT,
  );
  project.cluster.remove('ConfigMap', 'drifted');
  expect(printout(await reviewOf(project, { 'notes.txt': 'New.' }))).toEqual(['create ConfigMap drifted']);
});

test('a named file brings the failure of its own unit, and not that of another', async () => {
  const broken = (name: string) =>
    application(name, name, { source: { repoURL: REPOSITORY, path: name, plugin: { name: 'x' } } });
  const project = setUp(
    { 'shop/a.yaml': WEB, 'wiki/a.yaml': DATA },
    { ...GIT, live: [...ARGO_CD, broken('shop'), broken('wiki')] },
  );
  const change = { 'shop/a.yaml': EDITED, 'wiki/a.yaml': claim('other') };
  expect(printout(await reviewOf(project, change, { files: ['shop/a.yaml'] }))).toEqual([
    expect.stringMatching(/^unknown Application argocd\/shop: not-checked/),
  ]);
});

test('an object that cannot be read is still told when it leaves a file, and a move in from an edited file is a change', async () => {
  const project = setUp({ 'k8s/all.yaml': [WEB, DATA], 'other/a.yaml': [configMap('a'), configMap('b')] }, GIT);
  await project.cluster.apply([WEB, DATA, configMap('a')]);
  const K8S = { files: ['k8s'] };
  const moved = { 'k8s/a.yaml': configMap('a'), 'other/a.yaml': configMap('b') };
  expect(printout(await reviewOf(project, moved, K8S))).toEqual(['unchanged ConfigMap a']);
  project.cluster.forbid('PersistentVolumeClaim');
  expect(printout(await reviewOf(project, { 'k8s/all.yaml': WEB }, K8S))).toEqual([
    'unknown PersistentVolumeClaim data: not-checked (forbidden)',
  ]);
});
