// Which units hold a file, and what is said of a unit that cannot be rendered.
import { describe, expect, test } from 'vitest';
import type { Options } from '../../server/src/analysis';
import {
  application,
  ARGO_CD,
  configMap,
  type Files,
  FLUX,
  kustomization,
  namespace,
  printout,
  setUp,
  yaml,
} from '../support/memory';
import { rendererCalls, useSmallRenderers } from '../support/small-renderers';
import { CHART_YAML, DATA, explained, helmRelease, HOME, WEB } from './fleet';

useSmallRenderers();

const rules = (...all: [string, string][]) => ({
  '.applylens.yaml': { rules: all.map(([files, flags]) => ({ files, flags })) },
});
const OVERLAYS = {
  'base/kustomization.yaml': { resources: ['a.yaml', 'b.yaml'] },
  'base/a.yaml': configMap('a', {}, { labels: { of: 'shop' } }),
  'base/b.yaml': configMap('b'),
  'dev/kustomization.yaml': { resources: ['../base'], namespace: 'default' },
  'prod/kustomization.yaml': { resources: ['../base'], namespace: 'kube-public', patches: [{ path: 'patch.yaml' }] },
  'prod/patch.yaml': configMap('a', { k: 'prod' }),
};
const CHART = {
  ...CHART_YAML,
  'chart/values.yaml': 'name: a\n',
  'chart/templates/a.yaml': configMap('{{ .Values.name }}'),
  'chart/templates/b.yaml': configMap('b'),
};

/** `namespace/name in unit` for each object, with `*` if it is said to be only a part of its unit. */
async function held(files: Files, options: Options, live: object[] = []) {
  const { objects, problems, notes = [] } = await setUp(files, { live }).check(options);
  return [
    ...objects.map(({ namespace, name, unit, notes, findings }) => {
      const isPart = notes.some((note) => note.startsWith('Seen through'));
      const found = findings.map(({ code, reason }) => ` (${reason ?? code})`).join('');
      return `${namespace ?? ''}/${name} in ${unit.name}${isPart ? '*' : ''}${found}`;
    }),
    ...problems.map(({ message }) => `problem: ${message}`),
    ...notes.filter((note) => !note.startsWith('No git remote')),
  ];
}

describe('with kustomizations', () => {
  const [DEV, PROD] = [
    (name: string) => `default/${name} in the kustomization dev`,
    (name: string) => `kube-public/${name} in the kustomization prod`,
  ];

  test.each<[string, Options, string[], Files?]>([
    ['a base is seen through each overlay', { files: ['base/a.yaml'] }, [`${DEV('a')}*`, `${PROD('a')}*`]],
    ['a patch is seen through its overlay', { files: ['prod/patch.yaml'] }, [`${PROD('a')}*`]],
    ['a kustomization file stands for all', { files: ['dev/kustomization.yaml'] }, [DEV('a'), DEV('b')]],
    ['-k beside -f is the whole unit', { files: ['prod/patch.yaml'], kustomize: 'prod' }, [PROD('a'), PROD('b')]],
    [
      'kubectl applies a whole manifest as it stands',
      { files: ['base/a.yaml'], applier: 'kubectl' },
      ['default/a in the file base/a.yaml'],
    ],
    ['-l chooses among the objects', { kustomize: 'dev', selector: 'of=shop' }, [DEV('a')]],
    ['a rule names the overlay', { files: ['base/a.yaml'] }, [`${PROD('a')}*`], rules(['base/**', '-k prod'])],
    [
      'so does a comment',
      { files: ['base/b.yaml'] },
      [`${DEV('b')}*`],
      { 'base/b.yaml': `# applylens-file: -k ../dev\n${yaml(configMap('b'))}` },
    ],
    ['the rules cover whole units', {}, [DEV('a'), DEV('b')], rules(['base/a.yaml', '-k dev'])],
    [
      'an overlay that cannot be built is a problem',
      { kustomize: 'dev' },
      [expect.stringMatching(/^problem: No such file/)],
      { 'dev/kustomization.yaml': { resources: ['lost.yaml'] } },
    ],
    [
      'a component is not checked by itself',
      { kustomize: 'dev' },
      ['/dev in the kustomization dev (fragment)'],
      { 'dev/kustomization.yaml': { kind: 'Component' } },
    ],
  ])('%s', async (_, options, expected, files) => {
    expect(await held({ ...OVERLAYS, ...files }, options)).toEqual(expected);
  });

  test('a unit is built once, however many files lead to it', async () => {
    expect(await held(OVERLAYS, { files: ['base/a.yaml', 'base/b.yaml'] })).toEqual(
      [DEV('a'), DEV('b'), PROD('a'), PROD('b')].map((line) => `${line}*`),
    );
    expect(rendererCalls.filter((call) => call.endsWith('dev'))).toHaveLength(1);
  });

  test('a unit is planned under the flags of each rule that leads to it', async () => {
    const files = { ...OVERLAYS, ...rules(['base/a.yaml', '-k dev --server-side'], ['base/b.yaml', '-k dev']) };
    const { objects } = await setUp(files).check({ files: ['base/a.yaml', 'base/b.yaml'] });
    expect(objects.map(({ name, applier }) => [name, applier!.serverSide])).toEqual([
      ['a', true],
      ['b', false],
    ]);
  });

  test('nothing is rendered in an untrusted workspace', async () => {
    const report = await setUp(OVERLAYS, { trusted: false }).check({ kustomize: 'dev' });
    expect([printout(report), rendererCalls]).toEqual([['unknown Kustomization dev: not-checked (untrusted)'], []]);
  });

  test('an overlay is not verified if the definitions that may deploy it cannot be listed', async () => {
    const project = setUp(OVERLAYS, { live: FLUX });
    project.cluster.forbid('Kustomization');
    const unverified = async (options: Options) =>
      (await project.check({ files: ['prod/patch.yaml'], ...options })).objects.map((each) => each.unverified);
    expect(await unverified({})).toMatchObject([[{ type: 'read', name: 'Kustomization or Application' }]]);
    expect(await unverified({ applier: 'flux' })).toEqual([[]]);
  });
});

describe('with a chart', () => {
  const release = { release: 'shop', ...HOME };
  const names = async (options: Options, files: Files = {}) =>
    (await held({ ...CHART, ...files }, { ...release, ...options })).map((line) => line.replace(/ in [^*(]*/, ''));

  test('a template gives its own objects, and the values give all', async () => {
    expect(await names({ files: ['chart/templates/a.yaml'] })).toEqual(['default/a*']);
    expect(await names({ files: ['chart/values.yaml'] })).toEqual(['default/a', 'default/b']);
  });

  test('-l does not choose among its objects, and they are applied by Helm', async () => {
    const { objects } = await setUp(CHART).check({ chart: 'chart', ...release, selector: 'of=shop' });
    expect(objects.map(({ applier }) => applier!.tool)).toEqual(['helm', 'helm']);
  });

  test('-f is not for its values', async () => {
    const lines = await names({ chart: 'chart', files: ['prod.yaml'] }, { 'prod.yaml': 'name: c\n' });
    expect(lines).toContainEqual(expect.stringMatching(/^problem: .*--values/));
  });

  test('a refusal stops the objects after it, and not those before it', async () => {
    const [project, flags] = [setUp(CHART), { chart: 'chart', ...release, serverSide: false }];
    await project.deploy(flags);
    project.write({ 'chart/templates/b.yaml': [DATA, configMap('A_Bad_Name'), namespace('shop')] });
    expect((await project.changes(flags)).sort()).toEqual([
      'create Namespace shop',
      'create PersistentVolumeClaim data (blocked by ConfigMap A_Bad_Name)',
      'delete ConfigMap b (blocked by ConfigMap A_Bad_Name): object-deleted',
      'rejected ConfigMap A_Bad_Name: apply-rejected .metadata.name',
    ]);
  });
});

describe('in a repository of Flux', () => {
  const live = [...FLUX, kustomization('dev', './dev')];
  const ONLY =
    'Only the objects in these files were checked. To see what else the files change or delete, run it with no -f.';
  const FLUX_DEV = (name: string) => `default/${name} in the Kustomization flux-system/dev`;

  test.each<[string, Options, unknown[], Files?]>([
    ['a base is seen only through what is deployed', { files: ['base/a.yaml'] }, [`${FLUX_DEV('a')}*`, ONLY]],
    ['all the files of a unit are the unit', { files: ['base', 'dev'] }, [FLUX_DEV('a'), FLUX_DEV('b')]],
    [
      'a named overlay of another cluster is checked, with a note',
      { files: ['prod/patch.yaml'] },
      ['kube-public/a in the kustomization prod*', expect.stringContaining('do not deploy prod/patch.yaml to test')],
    ],
    [
      'a chart that nothing deploys counts as a file that is passed over',
      { files: ['dev'], recursive: true },
      [FLUX_DEV('a'), FLUX_DEV('b'), expect.stringMatching(/^Passed over 1 file that/)],
      { 'dev/chart/Chart.yaml': CHART_YAML['chart/Chart.yaml'], 'dev/chart/values.yaml': 'a: 1\n' },
    ],
    [
      'a rule that names a tool has a found file checked',
      { files: ['dev', 'extra'] },
      [FLUX_DEV('a'), FLUX_DEV('b'), 'default/web in the file extra/web.yaml'],
      { 'extra/web.yaml': WEB, ...rules(['extra/**', '--applier argocd']) },
    ],
    [
      'a file in the folder of a unit that does not build gets that problem',
      { files: ['dev/new.yaml'] },
      [expect.stringMatching(/^problem: No such file/)],
      { 'dev/kustomization.yaml': { resources: ['lost.yaml', 'new.yaml'] }, 'dev/new.yaml': WEB },
    ],
  ])('%s', async (_, options, expected, files) => {
    expect(await held({ ...OVERLAYS, ...files }, options, live)).toEqual(expected);
  });

  test.each<Options>([{ applier: 'helm' }, { release: 'shop' }, { serverSide: true }, { fieldManager: 'ci' }])(
    '%o says that a person applies a file',
    async (options) => {
      const project = setUp({ 'dev/web.yaml': WEB }, { live });
      expect((await project.check({ files: ['dev/web.yaml'], ...options })).objects).toMatchObject([
        { unit: { name: 'the file dev/web.yaml' } },
      ]);
    },
  );
});

describe('definitions that are given with --gitops', () => {
  const into = (name: string, namespace: string, syncOptions: string[] = []) =>
    application(name, 'elsewhere', {
      destination: { server: 'https://kubernetes.default.svc', namespace },
      syncPolicy: { syncOptions },
    });
  const check = (definitions: object[] | string, files: Files = {}, live: object[] = []) =>
    setUp({ 'a.yaml': configMap('a'), 'apps.yaml': definitions, ...files }, { live: [...ARGO_CD, ...live] }).check({
      files: ['a.yaml'],
      gitops: ['apps.yaml'],
    });

  test('say how and where a file is applied, and in which order', async () => {
    const files = { 'a.yaml': [configMap('a'), namespace('shop')] };
    const report = await check([into('one', 'shop', ['ServerSideApply=true'])], files);
    expect(printout(report)).toEqual(['create ConfigMap shop/a', 'create Namespace shop']);
    expect(report.objects[0]!.applier).toMatchObject({ tool: 'argocd', serverSide: true, inferred: false });
  });

  test('leave the namespace open if they disagree, unless the object names it', async () => {
    const two = [into('one', 'default'), into('two', 'kube-public')];
    expect(explained(await check(two))).toMatchSnapshot();
    expect((await check(two, { 'a.yaml': WEB })).objects).toMatchObject([{ outcome: 'create' }]);
  });

  test('are told apart by the marks of the live object', async () => {
    const two = [into('one', 'default'), into('two', 'default', ['ServerSideApply=true'])];
    const annotations = { 'argocd.argoproj.io/tracking-id': 'two:/ConfigMap:default/a' };
    const { objects } = await check([...two, helmRelease('other')], {}, [configMap('a', {}, { annotations })]);
    expect(objects).toMatchObject([{ namespace: 'default', applier: { serverSide: true } }]);
  });

  test.each([
    ['has none', yaml(WEB), /apps\.yaml has no Application/],
    ['cannot be read', 'apiVersion: v1\nkind: [', /^unknown|problem/],
  ])('in a file that %s are no all clear', async (_, text, message) => {
    const report = await check(text);
    expect(report.objects).toMatchObject([{ outcome: 'unknown' }]);
    expect(explained(report)).toMatch(message);
  });
});

test('outside a checkout, a run with no input is a wrong call', async () => {
  const project = setUp({ 'a.yaml': WEB }).write({ '.git': null });
  await expect(project.check()).rejects.toThrow(/^There is nothing to check\..*\.applylens\.yaml\.$/);
});

test.each([
  ['{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {', 1],
  ['{\n  "apiVersion": "v1"\n  "kind": "ConfigMap"\n  "metadata" : {}\n', 1],
  ['{"apiVersion": "v1", "metadata": {', 0],
  ['job:\n  apiVersion: v1\n  kind: ConfigMap\n  metadata: [', 0],
  ['apiVersion: kustomize.config.k8s.io/v1\nkind: Other\nmetadata: [', 0],
])('a broken file in a folder is a problem only if it looks like a manifest: %j', async (text, count) => {
  const { problems } = await setUp({ 'k8s/a.yaml': WEB, 'k8s/b.json': text }).check({ files: ['k8s'] });
  expect(Math.min(problems.length, 1)).toBe(count);
});

test.each([
  ['a.yaml', 'a.yaml'],
  ['-a.yaml', './-a.yaml'],
  ['../outside.yaml', expect.stringMatching(/^\/.*outside\.yaml$/)],
])('the file %s is named as a command would name it', async (name, shown) => {
  const { objects } = await setUp({ [name]: WEB }).check({ files: [name] });
  expect(objects.map(({ unit }) => unit.name.replace('the file ', ''))).toEqual([shown]);
});
