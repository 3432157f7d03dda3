// The calls of the facade besides a plain check, and one report over several clusters.
import { describe, expect, test, vi } from 'vitest';
import { createLens, type Options } from '../../server/src/analysis';
import { documentationUrl } from '../../server/src/analysis/lens';
import { CHART_YAML, EDITED, HOME, WEB } from '../planning/fleet';
import { git } from '../support/git';
import { mapTree } from '../support/map-tree';
import { configMap, helmRecord, printout, secret, setUp, TestCluster, yaml } from '../support/memory';
import { useSmallRenderers } from '../support/small-renderers';

useSmallRenderers();

const FILE = { files: ['a.yaml'] };
const other = (...objects: object[]) => Object.assign(new TestCluster(...objects), { context: 'other' });

/** A lens on one file, with a source of clusters that the test shapes. */
function lensWith(source: object, cluster = new TestCluster()) {
  const [log, tree] = [vi.fn(), mapTree(new Map([['/project/a.yaml', yaml(WEB)]]))];
  const lens = createLens({ cwd: '/project', env: {}, log, trusted: true }, tree, { ...cluster.source(), ...source });
  const open = () =>
    lens.open({ file: '/project/a.yaml', text: yaml(WEB), version: 1, settings: {}, onReport: () => undefined });
  return { lens, log, open };
}

describe('several clusters', () => {
  test('--all-contexts checks each, and tells a problem of the files once', async () => {
    const project = setUp({ 'a.yaml': `${yaml(WEB)}---\nkind: [` }, { others: [other(WEB)] });
    const { objects, problems, contexts } = await project.check({ ...FILE, allContexts: true });
    expect([objects.map(({ context, outcome }) => `${context} ${outcome}`), problems.length, contexts]).toEqual([
      ['test create', 'other change'],
      1,
      ['test', 'other'],
    ]);
    expect(await project.check({ ...FILE, context: 'other' })).not.toHaveProperty('contexts');
  });

  test('an object that gets to no cluster is still named with each', async () => {
    const project = setUp({ 'a.yaml': `# applylens: --no-such\n${yaml(WEB)}` }, { others: [other()] });
    const contextsOf = async (options: Options) =>
      (await project.check({ ...FILE, ...options })).objects.map(({ context }) => context);
    expect(await contextsOf({ contexts: ['test', 'other'] })).toEqual(['test', 'other']);
    expect(await contextsOf({ context: 'test' })).toEqual([undefined]);
  });

  test('a review has the rest of the touched units of each', async () => {
    const project = setUp({ 'a.yaml': [WEB, configMap('same')] }, { others: [other()], git: true });
    const { review } = await project
      .write({ 'a.yaml': [EDITED, configMap('same')] })
      .review({ ...FILE, allContexts: true });
    expect(review!.others.map(({ context, name }) => `${context} ${name}`)).toEqual(['test same', 'other same']);
  });

  test('--all-contexts with no context is a wrong call', async () => {
    const { lens } = lensWith({ contexts: async () => ({ names: [] }) });
    await expect(lens.check({ options: { files: ['/project/a.yaml'], allContexts: true } })).rejects.toThrow(
      /finds no context/,
    );
  });

  test.each<Options>([{ contexts: ['test', 'other'] }, { allContexts: true }])(
    '%o is not for one object',
    async (options) => {
      await expect(setUp({}, { live: [WEB] }).lens.inspect('configmap/web', { options })).rejects.toThrow(
        /one --context/,
      );
    },
  );
});

test('a live object is inspected by its name', async () => {
  const project = setUp();
  await project.cluster.apply(EDITED, { serverSide: true, fieldManager: 'ci' });
  const { objects, notes } = await project.lens.inspect('configmap/web', { options: {} });
  expect([objects[0]!.ownership()!.managers[0]!.owner!.manager, notes]).toEqual(['ci', []]);
});

test('--offline asks no cluster, in a check and in an open file', async () => {
  const project = setUp({ 'a.yaml': configMap('web', {}, { namespace: 'new' }) });
  const { file } = await project.open('a.yaml');
  await file.current();
  project.cluster.asked.length = 0;
  const reports = [await file.whatIf({ offline: true }), await project.check({ ...FILE, offline: true })];
  expect(reports.map(({ objects }) => objects)).toMatchObject(
    Array(2).fill([{ outcome: 'create', context: 'offline' }]),
  );
  expect(project.cluster.asked).toEqual([]);
  await expect(project.audit(undefined, { offline: true })).rejects.toThrow(/^An audit reads a cluster/);
});

test('the settings give the context and the namespace, beat their own flags, and are ignored if empty', async () => {
  const { lens, root } = setUp({ 'a.yaml': configMap('a') }, { others: [other()] });
  const placeWith = async (settings: object) => {
    const [object] = (await lens.checkFolder(root, { root, ...settings }, {})).objects;
    return `${object!.context} ${object!.namespace}`;
  };
  const flags = '--context other -n kube-system';
  expect(await placeWith({ flags, context: '', namespace: '' })).toBe('other kube-system');
  expect(await placeWith({ flags, context: 'test', namespace: 'kube-public' })).toBe('test kube-public');
});

test("only the user's own settings can name a path outside the checkout", async () => {
  const project = setUp({ 'a.yaml': WEB, '../apps.yaml': 'a: 1\n' });
  const { lens, root } = project;
  const flags = '--gitops ../apps.yaml';
  const said = async (ownFlags?: string) =>
    JSON.stringify(await lens.checkFolder(root, { root, flags, ownFlags }, {}).then(printout, String));
  expect(await said()).toMatch(/is not part of/);
  expect(await said(flags)).not.toMatch(/is not part of/);
});

test('a check of a folder follows what it has read, until it is closed', async () => {
  const project = setUp({ 'a.yaml': WEB });
  const { lens, root, cluster } = project;
  const onChange = vi.fn();
  const following = lens.follow(onChange);
  expect(printout(await lens.checkFolder(root, { root }, { following }, true))).toEqual(['create ConfigMap web']);
  following.sweep();
  cluster.add(WEB);
  expect(onChange).toHaveBeenCalledTimes(1);
  // During an outage nothing is read, and its end must still be heard of.
  Object.assign(cluster.reader, { outage: {} });
  following.sweep();
  cluster.add(EDITED);
  expect(onChange).toHaveBeenCalledTimes(2);
  // No check has used the cluster since the last sweep.
  following.sweep();
  cluster.add(WEB);
  expect(onChange).toHaveBeenCalledTimes(2);
  await lens.checkFolder(root, { root }, { following });
  following.close();
  cluster.add(EDITED);
  expect(onChange).toHaveBeenCalledTimes(2);
});

test('a change of the kubeconfig reaches open files and followers, and closing the lens closes all', async () => {
  let cluster = new TestCluster();
  const [follow, close, stays, leaves] = [vi.fn(), vi.fn(), vi.fn(), vi.fn()];
  const { lens, open } = lensWith({ open: async () => cluster, follow, close });
  const file = open();
  await file.current();
  lens.follow(stays);
  lens.follow(leaves).close();
  cluster = other(WEB);
  expect(follow).toHaveBeenCalledTimes(1);
  follow.mock.calls[0]![0]();
  expect((await file.current()).objects).toMatchObject([{ context: 'other', outcome: 'change' }]);
  lens.close();
  expect([stays, leaves, close].map(({ mock }) => mock.calls.length)).toEqual([1, 0, 1]);
  expect((await file.current()).objects).toEqual([]);
});

test('an editor is told the contexts, the branches, and what the checks have looked at', async () => {
  const contexts = vi.fn(async () => ({ names: ['a'] }));
  const { lens } = lensWith({ contexts });
  expect([await lens.contexts({ kubeconfig: '' }), await lens.contexts({ kubeconfig: '/k' })]).toHaveLength(2);
  expect(contexts.mock.calls).toEqual([[undefined], ['/k']]);

  const project = setUp({ 'k8s/deep/a.yaml': WEB, 'other/b.yaml': WEB }, { git: true });
  git(project.root, 'branch', 'staging');
  expect(await project.lens.branches(project.path('k8s'))).toEqual(expect.arrayContaining(['main', 'staging']));
  await project.check({ files: ['k8s/deep/a.yaml'] });
  const known = ['k8s/deep/a.yaml', 'k8s', 'k8s/never.yaml'].map((name) => project.lens.knownAs(project.path(name)));
  expect(known).toEqual(['file', 'folder', undefined]);
});

test("a chart's releases are offered, and the choice becomes a rule", async () => {
  const records = ['one', 'two'].map((name) =>
    helmRecord(name, 'default', [WEB], { chart: { metadata: { name: 'shop', version: '1.0.0' } } }),
  );
  const project = setUp(
    { ...CHART_YAML, 'chart/values-prod.yaml': 'a: 1\n', 'chart/templates/a.yaml': WEB },
    { live: records },
  );
  const [chart, settings] = [project.path('chart'), { root: project.root }];
  const candidates = ['one', 'two'].map((release) => ({ release, ...HOME }));
  const { file } = await project.open('chart/values-prod.yaml');
  expect(await file.current()).toMatchObject({ chart, unresolvedChart: { chart, candidates } });
  expect(await project.lens.releases(chart, settings, project.path('chart/values-prod.yaml'))).toEqual(candidates);
  const [edit] = await project.lens.releaseRule(
    chart,
    'two',
    'default',
    settings,
    project.path('chart/values-prod.yaml'),
  );
  project.write({ '.applylens.yaml': edit!.newText });
  file.configure(settings);
  expect(await file.current()).toMatchObject({ chart, unresolvedChart: undefined, units: [{ label: 'release two' }] });
});

test('a snapshot holds no value of a Secret, so a Secret is not checked against it', async () => {
  const project = setUp({ 'a.yaml': [secret('login', { password: 'correct-horse' }), WEB] });
  await project.deploy(FILE);
  const options = { files: [project.path('a.yaml')] };
  const { text, report } = await project.lens.snapshot({ options });
  expect([text.includes('"login"'), text.includes(btoa('correct-horse')), report.objects.length]).toEqual([
    true,
    false,
    2,
  ]);
  const { lens } = lensWith({}, Object.assign(project.cluster, { recordedAt: '2026-01-01T00:00:00Z' }));
  const stdin = async () => Buffer.from(yaml(secret('login'), WEB));
  expect(printout(await lens.check({ options: { files: ['-'] }, stdin }))).toEqual([
    'unknown Secret login: not-checked (not-recorded)',
    'unchanged ConfigMap web',
  ]);
});

test('a run that is cancelled rejects', async () => {
  const project = setUp({ 'a.yaml': WEB });
  const stop = new AbortController();
  const run = { options: { files: [project.path('a.yaml')] }, signal: stop.signal, onProgress: () => stop.abort() };
  await expect(project.lens.check(run)).rejects.toMatchObject({ name: 'AbortError' });
});

test('a code links to its section of the page that is shipped', () => {
  expect(documentationUrl('not-checked')).toMatch(/^file:.*\/src\/docs\/findings\.md#not-checked$/);
});
