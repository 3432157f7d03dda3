// Which clusters stand in offline, and what the base leaves in them.
import { describe, expect, onTestFinished, test } from 'vitest';
import { createLens, type Options, type Report } from '../../server/src/analysis';
import { object, service, web as webWith } from '../consequences/shop';
import { CHART_YAML, DATA, EDITED, explained, helmRelease, HOME, WEB } from '../planning/fleet';
import { commit, git } from '../support/git';
import {
  application,
  ARGO_CD,
  changesIn,
  claim,
  configMap,
  type Files,
  gitRepository,
  kustomization,
  lineOf,
  printout,
  secret,
  setUp,
} from '../support/memory';
import { useSmallRenderers } from '../support/small-renderers';

useSmallRenderers();

const OFFLINE = { offline: true };
const LOSS = 'delete PersistentVolumeClaim data: object-deleted';
const repository = (files: Files) => setUp(files, { git: true });
const rules = (...files: string[]) => ({ '.applylens.yaml': { rules: [{ files, flags: '--context live' }] } });
const byContext = ({ objects }: Report) =>
  objects.filter(({ outcome }) => outcome !== 'unchanged').map((each) => `${each.context}: ${lineOf(each)}`);
const flux = (name: string, path: string) => ({
  [`clusters/${name}/sync.yaml`]: [gitRepository(), kustomization('flux-system', `./clusters/${name}`)],
  [`clusters/${name}/apps.yaml`]: kustomization('apps', path),
});

describe('the clusters of a first install', () => {
  const APPS = { 'apps/web.yaml': WEB };
  const ROOT = { 'start/root.yaml': application('root', 'apps') };

  test.each<[string, Files, Options, string[]]>([
    ['of named files are one without a name', ROOT, { files: ['apps'] }, ['offline']],
    ['of named files are the contexts that are named', {}, { files: ['apps'], contexts: ['a', 'b'] }, ['a', 'b']],
    ['of rules are theirs, though there is a root', { ...ROOT, ...rules('apps/**') }, {}, ['live']],
    ['of --repo are its roots, though there are rules', { ...ROOT, ...rules('apps/**') }, { repo: '.' }, ['start']],
    ['include the top folder', { 'root.yaml': application('root', 'apps') }, {}, ['.']],
    [
      'are the roots that are named',
      { ...flux('a', './apps'), ...flux('b', './apps'), ...flux('c', './apps') },
      { contexts: ['clusters/c', 'clusters/a'] },
      ['clusters/a', 'clusters/c'],
    ],
    [
      'are only the roots that deploy themselves, where a tool has such',
      { ...flux('a', './apps'), 'drafts/k.yaml': kustomization('draft', './apps'), ...ROOT },
      {},
      ['start', 'clusters/a'],
    ],
    [
      'include the folder of definitions whose source the repository lacks',
      { 'clusters/a/apps.yaml': kustomization('apps', './apps') },
      {},
      ['clusters/a'],
    ],
    [
      'are one for two definitions in one folder',
      { ...ROOT, 'start/other.yaml': application('other', 'other'), 'other/a.yaml': DATA },
      {},
      ['start'],
    ],
    [
      'are one for each folder with a definition of the same name',
      { ...ROOT, 'again/root.yaml': application('root', 'apps') },
      {},
      ['again', 'start'],
    ],
    [
      'include two definitions that deploy each other',
      { 'a/b.yaml': application('b', 'b'), 'b/a.yaml': application('a', 'a'), 'a/web.yaml': WEB },
      {},
      ['a', 'b'],
    ],
  ])('%s', async (_, files, options, contexts) => {
    const report = await setUp({ ...APPS, ...files }).check({ ...OFFLINE, ...options });
    expect(report.contexts ?? [report.objects[0]!.context]).toEqual(contexts);
    expect(changesIn(report)).toContain('create ConfigMap web');
  });

  test("of an editor's folder are one, and --repo wants a root", async () => {
    const { lens, root } = setUp(APPS);
    expect(printout(await lens.check({ options: OFFLINE, folder: root }))).toEqual(['create ConfigMap web']);
    await expect(lens.check({ options: { ...OFFLINE, repo: root }, folder: root })).rejects.toThrow(/^No Flux/);
  });

  test('take every namespace to exist', async () => {
    const project = setUp({ 'a.yaml': configMap('a', {}, { namespace: 'shop' }) });
    expect(await project.changes({ ...OFFLINE, files: ['a.yaml'] })).toEqual(['create ConfigMap shop/a']);
  });
});

describe('the clusters of a review', () => {
  const FLEET = {
    'prod/root.yaml': [application('root', 'prod'), application('own', 'own')],
    'own/all.yaml': [DATA, configMap('kept')],
    'manual/all.yaml': configMap('manual'),
  };
  const DEV = { 'dev/root.yaml': application('root', 'dev') };
  const CHANGE = { 'own/all.yaml': configMap('kept'), 'manual/all.yaml': configMap('manual', { a: 'b' }) };

  test('of named files are the roots that deploy them, and else one that a person applies to', async () => {
    const project = repository({ ...FLEET, ...DEV }).write(CHANGE);
    const review = async (options: Options) => byContext(await project.review({ ...OFFLINE, ...options }));
    expect(await review({ files: ['own'] })).toEqual([`prod: ${LOSS}`]);
    expect(await review({ files: ['manual'] })).toEqual(['offline: change ConfigMap manual']);
  });

  test('leave out one whose folder is gone, take in a new one, and name what nothing deploys', async () => {
    const change = { ...CHANGE, dev: null, 'new/root.yaml': application('root', 'new'), 'notes/a.yaml': 'a: 1\n' };
    const report = await repository({ ...FLEET, ...DEV, 'old.yaml': configMap('old') })
      .write({ ...change, 'old.yaml': null })
      .review(OFFLINE);
    expect([report.contexts, byContext(report), report.notes]).toMatchSnapshot();
  });

  test('are the roots for what rules cover and a controller deploys, and those of the rules for the rest', async () => {
    const project = repository({ ...FLEET, ...rules('own/**', 'manual/**') });
    const review = async () => byContext(await project.review(OFFLINE));
    project.write({ 'own/all.yaml': CHANGE['own/all.yaml'] });
    expect(await review()).toEqual([`prod: ${LOSS}`]);
    project.write(CHANGE);
    expect(await review()).toEqual([`prod: ${LOSS}`, 'live: change ConfigMap manual']);
  });

  test('are those of the rules if no root deploys what they cover', async () => {
    const files = { 'start/root.yaml': application('root', 'shop'), 'shop/all.yaml': WEB, 'manual/a.yaml': WEB };
    const project = repository({ ...files, ...rules('manual/**') });
    project.write({ 'manual/a.yaml': EDITED, 'shop/all.yaml': [WEB, DATA] });
    expect(byContext(await project.review(OFFLINE))).toEqual(['live: change ConfigMap web']);
  });

  test('do not include a base that a root builds on, and a new definition by hand brings its unit', async () => {
    const project = repository({
      'a/root.yaml': kustomization('root', './prod'),
      'prod/kustomization.yaml': { resources: ['../shared/base'] },
      'shared/base/kustomization.yaml': { resources: ['apps.yaml'] },
      'shared/base/apps.yaml': kustomization('apps', './apps'),
      'apps/web.yaml': WEB,
      'db/data.yaml': DATA,
    });
    const report = await project
      .write({ 'apps/web.yaml': EDITED, 'a/db.yaml': kustomization('db', './db') })
      .review(OFFLINE);
    expect(byContext(report).sort()).toEqual([
      'a: change ConfigMap web',
      'a: create Kustomization flux-system/db',
      'a: create PersistentVolumeClaim data',
    ]);
  });
});

describe('what the base leaves', () => {
  test("is known to Flux's inventory and to Helm's record, so that both prune", async () => {
    const project = repository({
      ...flux('prod', './apps'),
      ...CHART_YAML,
      'chart/templates/all.yaml': `{{ if .Values.keeps }}\napiVersion: v1\nkind: Secret\nmetadata: { name: kept }\n{{ end }}`,
      'apps/all.yaml': [helmRelease('shop', { values: { keeps: true } }), DATA],
    });
    const report = await project
      .write({ 'apps/all.yaml': helmRelease('shop', { values: { keeps: false } }) })
      .review(OFFLINE);
    expect(changesIn(report)).toEqual(['change HelmRelease shop', LOSS, 'delete Secret kept: object-deleted']);
  });

  test('includes encrypted objects, addresses and volumes, and no namespace that it does not use', async () => {
    const sops = { version: '3.9.0', mac: 'ENC[AES256_GCM,data:a,iv:b,tag:c,type:str]' };
    const sealed = { ...configMap('sealed', { k: sops.mac }), sops };
    const withSpec = (made: any, spec: object) => ({ ...made, spec: { ...made.spec, ...spec } });
    const [headless, alias] = [
      withSpec(service('headless'), { clusterIP: 'None' }),
      object('v1', 'Service', 'alias', { spec: { type: 'ExternalName', externalName: 'a.example' } }),
    ];
    const project = repository({
      'all.yaml': [sealed, headless, alias, DATA, withSpec(claim('own'), { volumeName: 'a' })],
    });
    const labelled = (made: any) => ({ ...made, metadata: { ...made.metadata, labels: { of: 'shop' } } });
    project.write({
      'all.yaml': [
        ...[headless, alias, withSpec(claim('own'), { volumeName: 'a' })].map(labelled),
        withSpec(DATA, { volumeName: 'other' }),
        configMap('sealed', { k: 'clear' }),
        configMap('new', {}, { namespace: 'new' }),
      ],
    });
    const { objects } = await project.review({ ...OFFLINE, files: ['all.yaml'] });
    expect(objects.map(({ outcome, name }) => `${outcome} ${name}`)).toEqual([
      'change headless',
      'change alias',
      'change own',
      'rejected data',
      'change sealed',
      'rejected new',
    ]);
  });

  test('is not known if it does not render, and a new cluster has no such base', async () => {
    const listing = (...resources: string[]) => ({ 'apps/kustomization.yaml': { resources } });
    const project = repository({
      ...flux('prod', './apps'),
      ...listing('web.yaml', 'lost.yaml'),
      'apps/web.yaml': WEB,
    });
    project.write({ ...listing('web.yaml'), ...flux('dev', './new'), 'new/data.yaml': DATA });
    const { objects } = await project.review(OFFLINE);
    const unchecked = objects.filter(({ findings }) => findings.some(({ reason }) => reason === 'bad-base'));
    expect(unchecked).toMatchObject([{ name: 'apps', context: 'clusters/prod' }]);
  });
});

test.each(['Secret', 'StorageClass', 'PriorityClass', 'IngressClass', 'RuntimeClass', 'ClusterRole'])(
  'a missing %s is not verified, since it is often kept out of a repository',
  async (kind) => {
    const users: Record<string, object> = {
      Secret: webWith({ envFrom: [{ secretRef: { name: 'x' } }] }),
      StorageClass: { ...DATA, spec: { ...DATA.spec, storageClassName: 'x' } },
      PriorityClass: webWith({}, { priorityClassName: 'x' }),
      RuntimeClass: webWith({}, { runtimeClassName: 'x' }),
      IngressClass: object('networking.k8s.io/v1', 'Ingress', 'a', {
        spec: { ingressClassName: 'x', rules: [{ host: 'a.example' }] },
      }),
      ClusterRole: object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'a', {
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind, name: 'x' },
      }),
    };
    const { objects } = await setUp({ 'a.yaml': users[kind]! }).check({ ...OFFLINE, files: ['a.yaml'] });
    expect(objects).toMatchObject([{ outcome: 'create', findings: [] }]);
    expect(objects[0]!.unverified).not.toEqual([]);
  },
);

test('a review against one cluster names each folder through which it reaches another', async () => {
  const project = setUp(
    {
      'dev/root.yaml': [application('root', 'dev'), application('shop', 'shop'), application('own', 'own')],
      'prod/root.yaml': [application('root', 'prod'), application('shop', 'shop')],
      'shop/web.yaml': WEB,
      'own/a.yaml': DATA,
      'own/b.yaml': configMap('b'),
    },
    { git: true, live: [...ARGO_CD, application('root', 'prod')] },
  );
  project.write({ 'shop/web.yaml': EDITED, 'own/a.yaml': null, 'dev/notes.txt': 'New.', 'notes.txt': 'New.' });
  expect((await project.review()).notes).toMatchSnapshot();
});

test('the base does not stand in for a snapshot where the repository has several clusters', async () => {
  const files = { 'a/root.yaml': application('root', 'shop'), 'b/root.yaml': application('root', 'shop') };
  const project = setUp({ ...files, 'shop/web.yaml': WEB }, { git: true, live: [...ARGO_CD, files['a/root.yaml']] });
  const { text } = await project.lens.snapshot({ options: {} });
  const more = { 'shop/more.yaml': [configMap('old', {}, HOME)] };
  commit(project.write(more).root);
  git(project.root, 'branch', '--force', 'main');
  project.write({ 'cluster.json': text, 'shop/more.yaml': [configMap('old', { a: 'b' }), secret('new')] });
  const lens = createLens({ cwd: project.root, env: { PATH: process.env.PATH }, log: () => undefined, trusted: true });
  onTestFinished(() => lens.close());
  expect(
    explained(await lens.check({ options: { snapshot: project.path('cluster.json') }, base: 'main' })),
  ).toMatchSnapshot();
});

test("a rule's context can have the name of a root's folder", async () => {
  const project = repository({
    '.applylens.yaml': { rules: [{ files: ['manual/**', 'apps/**'], flags: '--context prod' }] },
    'prod/root.yaml': application('root', 'apps'),
    'apps/web.yaml': WEB,
    'apps/data.yaml': DATA,
    'manual/note.yaml': configMap('note', { k: '1' }),
  });
  const report = await project.write({ 'manual/note.yaml': configMap('note', { k: '2' }) }).review(OFFLINE);
  expect(byContext(report)).toEqual(['prod: change ConfigMap note']);
});

test('the base leaves the namespace that Argo CD makes, an address for a Service, and nothing that was refused', async () => {
  const destination = { server: 'https://kubernetes.default.svc', namespace: 'made' };
  const syncPolicy = { automated: { prune: true }, syncOptions: ['CreateNamespace=true'] };
  const alias = object('v1', 'Service', 'alias', { spec: { type: 'ExternalName', externalName: 'a.example' } });
  const labelled = (made: any) => ({ ...made, metadata: { ...made.metadata, labels: { of: 'shop' } } });
  const project = repository({
    'prod/root.yaml': [application('root', 'prod'), application('shop', 'shop', { destination, syncPolicy })],
    'shop/all.yaml': [configMap('elsewhere', {}, HOME), configMap('bad', { 'no key': '' }, HOME)],
    'prod/services.yaml': [service('web'), alias],
  });
  const { objects } = await project
    .write({
      'shop/all.yaml': [configMap('elsewhere', {}, HOME), configMap('bad', {}, HOME)],
      'prod/services.yaml': [service('web'), alias].map(labelled),
    })
    .review(OFFLINE);
  const specOf = (name: string): any => objects.find((each) => each.name === name)!.result()!.spec;
  expect(objects.map(({ outcome, name }) => `${outcome} ${name}`).sort()).toEqual([
    'change alias',
    'change web',
    'create bad',
  ]);
  expect(specOf('web')).toMatchObject({ clusterIP: '192.0.2.1', clusterIPs: ['192.0.2.1'], ipFamilies: ['IPv4'] });
  expect(specOf('alias')).not.toHaveProperty('clusterIP');
});

test('a review of a named kustomization is of the root that deploys it, unless an applier is named', async () => {
  const project = repository({
    ...flux('prod', './apps'),
    'apps/kustomization.yaml': { resources: ['all.yaml'] },
    'apps/all.yaml': [WEB, DATA],
  }).write({ 'apps/all.yaml': WEB });
  const review = async (options: Options) =>
    (await project.review({ ...OFFLINE, kustomize: 'apps', ...options })).objects;
  expect(await review({})).toMatchObject([{ context: 'clusters/prod', name: 'data' }]);
  expect(await review({ applier: 'kubectl' })).toMatchObject([{ context: 'offline', name: 'data' }]);
});

test('rules for deployed files bring no second cluster, and a named root leaves out what a person applies', async () => {
  const project = repository({
    'prod/root.yaml': [application('root', 'prod'), application('own', 'own')],
    'own/all.yaml': WEB,
    'manual/a.yaml': configMap('manual'),
    ...rules('own/**', 'manual/**'),
  });
  const contextsOf = async (options: Options = {}) => [
    ...new Set(byContext(await project.review({ ...OFFLINE, ...options })).map((line) => line.split(':')[0])),
  ];
  project.write({ 'own/new.yaml': DATA });
  expect(await contextsOf()).toEqual(['prod']);
  project.write({ 'manual/a.yaml': configMap('manual', { a: 'b' }) });
  expect([await contextsOf(), await contextsOf({ context: 'prod' })]).toEqual([['prod', 'live'], ['prod']]);
});
