// What an open file shows, and when.
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import type { FileReport } from '../../server/src/analysis';
import { Unavailable } from '../../server/src/cluster/cluster';
import { key, object, service, web } from '../consequences/shop';
import {
  application,
  ARGO_CD,
  claim,
  configMap,
  deployment,
  namespace,
  printout,
  setUp,
  yaml,
} from '../support/memory';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }));
afterEach(() => void vi.useRealTimers());

const pause = () => vi.advanceTimersByTime(400);
const settings = (a: unknown, name = 'settings') => yaml(configMap(name, { a }));
const messagesIn = ({ objects }: FileReport) =>
  objects.flatMap(({ findings }) => findings.map(({ message }) => message));
const linesIn = ({ objects }: FileReport) =>
  objects.flatMap(({ findings }) => findings.map(({ locations }) => locations[0]!.range.start.line));

/** An open ConfigMap that someone has edited in the cluster since it was applied. */
async function opened() {
  const project = setUp({ 'a.yaml': settings('1') });
  await project.deploy({ files: ['a.yaml'] });
  await project.cluster.patch('configmap/settings', { data: { a: 'hotfix' } }, 'kubectl-edit');
  const { file, reports } = await project.open('a.yaml');
  return { project, file, reports, first: await file.current() };
}

describe('while someone types', () => {
  test('an answer for older text is never published', async () => {
    const { file, reports } = await opened();
    file.update(settings('2'), 2);
    const outdated = file.current();
    file.update(settings('hotfix'), 3);
    expect((await outdated).version).toBe(3);
    expect(reports.map(({ version }) => version)).toEqual([1, 3]);
  });

  test('an edit of a value is checked at once, and a refusal waits for the pause', async () => {
    const { file, reports } = await opened();
    file.update(settings(5), 2);
    expect(printout(await file.current())).toEqual(['rejected ConfigMap settings: apply-rejected .data.a']);
    expect(printout(reports.at(-1)!)).toEqual(['rejected ConfigMap settings']);
    pause();
    await file.current();
    expect(printout(reports.at(-1)!)).toEqual(['rejected ConfigMap settings: apply-rejected .data.a']);
    file.update(settings(6), 3);
    await file.current();
    expect(printout(reports.at(-1)!)).toEqual(['rejected ConfigMap settings: apply-rejected .data.a']);
  });

  test.each([
    ['a new name', settings('1', 'other'), 'create ConfigMap other'],
    ['a new flag', `# applylens: -n kube-system\n${settings('1')}`, 'create ConfigMap kube-system/settings'],
    ['one more object', `${settings('hotfix')}---\n${settings('1', 'other')}`, 'create ConfigMap other'],
  ])('%s is not looked up before the pause', async (_, text, line) => {
    const { project, file, reports } = await opened();
    project.cluster.asked.length = 0;
    file.update(text, 2);
    const answer = file.current();
    project.cluster.add(configMap('unrelated'));
    vi.advanceTimersByTime(399);
    await new Promise(setImmediate);
    expect([project.cluster.asked, reports.length]).toEqual([[], 1]);
    pause();
    expect(printout(await answer)).toContain(line);
  });

  test('a comment that only ignores a finding needs no pause', async () => {
    const { file } = await opened();
    file.update(`# applylens: --server-side=false\n${settings('1')}`, 2);
    pause();
    await file.current();
    file.update(`# applylens: --server-side=false --ignore silent-overwrite\n${settings('1')}`, 3);
    expect(printout(await file.current())).toEqual(['change ConfigMap settings']);
  });

  test('text that cannot be read keeps the last findings, on their lines, and without fixes', async () => {
    const { file, reports, first } = await opened();
    const broken = (above: string) => `${above}${settings('1')}  b: [`;
    file.update(broken('# One.\n# Two.\n'), 2);
    await file.current();
    expect(reports.at(-1)!.problems).toEqual([]);
    pause();
    const report = await file.current();
    expect(report.problems).toHaveLength(1);
    expect(report.objects).toMatchObject([{ outcome: 'unknown', name: 'settings', notes: [], effects: [] }]);
    expect(messagesIn(report)).toEqual([`${messagesIn(first)[0]} (This is from the last text that could be read.)`]);
    expect(linesIn(report)).toEqual([linesIn(first)[0]! + 2]);
    const [old, carried] = [first.objects[0]!, report.objects[0]!];
    expect(await carried.findings[0]!.fixes()).toEqual([]);
    expect([carried.blame('a.yaml'), carried.ownership(), carried.values()]).toEqual([
      [],
      old.ownership(),
      { hidden: [] },
    ]);
    expect(carried.preview()).toEqual({
      ...old.preview(),
      heading: [expect.stringContaining('What follows is old'), ...old.preview().heading],
    });
    const other = (await file.whatIf({ serverSide: true })).objects[0]!.preview();
    expect([other.predicted, other.heading]).toEqual([other.live, [expect.stringContaining('the live object')]]);
  });

  test('a finding above the broken line stays where it is, until the settings change', async () => {
    const { file, first } = await opened();
    file.update(`${settings('1')}  b: [\n\n\n`, 2);
    pause();
    expect(linesIn(await file.current())).toEqual(linesIn(first));
    file.configure({ namespace: 'kube-system' });
    expect((await file.current()).objects).toEqual([]);
  });

  test('a finding that was on the last line stays inside the text', async () => {
    const { file } = await opened();
    file.update(settings('1').replace(/\ndata:[^]*/, '\ndata: ['), 2);
    pause();
    expect(linesIn(await file.current())).toEqual([4]);
  });

  test('an object that is taken out on purpose is not carried over', async () => {
    const { file } = await opened();
    file.update(settings('1', 'other'), 2);
    pause();
    expect(printout(await file.current())).toEqual(['create ConfigMap other']);
  });
});

test('an answer is not reused once the object, or anything that it rests on, has changed', async () => {
  const project = setUp({ 'a.yaml': deployment('web', { replicas: 2 }, { namespace: 'shop' }) });
  const { file } = await project.open('a.yaml');
  const now = async () => printout(await file.current()).join();
  expect(await now()).toBe('rejected Deployment shop/web: apply-rejected .metadata.namespace');
  project.cluster.add(namespace('shop'));
  expect(await now()).toBe('create Deployment shop/web');
  await project.deploy({ files: ['a.yaml'] });
  expect(await now()).toBe('unchanged Deployment shop/web');
  project.cluster.add(configMap('unrelated'));
  expect(await now()).toBe('unchanged Deployment shop/web');
  const spec = { maxReplicas: 9, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } };
  project.cluster.add(object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', { spec }, { namespace: 'shop' }));
  expect(await now()).toBe('unchanged Deployment shop/web: controller-contends .spec.replicas');
  await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'admin', { namespace: 'shop' });
  expect(await now()).toBe('change Deployment shop/web: silent-overwrite .spec.replicas');
});

test('a question under other flags is answered, and not published', async () => {
  const { file, reports, first } = await opened();
  expect(printout(await file.whatIf({ serverSide: true }))).toEqual([
    'rejected ConfigMap settings: ssa-conflict .data.a',
  ]);
  expect(reports).toHaveLength(1);
  file.update(settings('1'), 2);
  expect(printout(await file.current())).toEqual(printout(first));
});

test('a closed file publishes nothing more, and asks nothing more', async () => {
  const { project, file, reports } = await opened();
  file.update(settings('2'), 2);
  file.close();
  project.cluster.asked.length = 0;
  project.cluster.add(configMap('other'));
  pause();
  expect(await file.current()).toEqual({ objects: [], problems: [], units: [], version: 2 });
  await new Promise(setImmediate);
  expect([reports.length, project.cluster.asked]).toEqual([1, []]);
});

test('a new rule reaches the open files, and a file that they do not read does not', async () => {
  const { project, file, reports } = await opened();
  project.write({ 'other/b.yaml': settings('1', 'other') });
  pause();
  await file.current();
  expect(reports).toHaveLength(1);
  project.write({ '.applylens.yaml': { rules: [{ files: '**', flags: '--server-side' }] } });
  pause();
  expect(printout(await file.current())).toEqual(['rejected ConfigMap settings: ssa-conflict .data.a']);
});

test.each([
  ['notes.yaml', 'owner: [shop\n', []],
  ['.applylens.yaml', 'rules: []\n', []],
  ['.applylens.yaml', 'rules: [{ files: "**", flags: --no-such }]\n', [/^problem: .*--no-such/]],
  ['a.yaml', `# applylens: --no-such\n${settings('1')}`, [/bad-flags/, /^problem: .*--no-such/]],
])('%s with %j', async (name, text, expected) => {
  const { file } = await setUp({ [name]: text }).open(name);
  expect(printout(await file.current())).toEqual(expected.map((each) => expect.stringMatching(each)));
});

test('a mistake in the rules is told in each file that it stops, with its place', async () => {
  const project = setUp({ 'a.yaml': settings('1'), '.applylens.yaml': 'rules:\n  - { files: "**", flags: --no }\n' });
  const { problems } = await (await project.open('a.yaml')).file.current();
  expect(problems).toMatchObject([
    { message: expect.stringMatching(/^\.applylens\.yaml:2: /), location: { file: project.path('a.yaml') } },
  ]);
});

test('an untrusted workspace asks the cluster nothing for an open file', async () => {
  const project = setUp({ 'a.yaml': settings('1') }, { trusted: false });
  const { file } = await project.open('a.yaml');
  expect(printout(await file.current())).toEqual(['unknown ConfigMap settings: not-checked (untrusted)']);
  expect(project.cluster.asked).toEqual([]);
});

test('a check sees the text that the editor holds, until it lets go', async () => {
  const project = setUp({ 'a.yaml': settings('1') });
  project.lens.hold(project.path('a.yaml'), settings('1', 'unsaved'));
  expect(await project.changes({ files: ['a.yaml'] })).toEqual(['create ConfigMap unsaved']);
  project.lens.hold(project.path('a.yaml'), undefined);
  expect(await project.changes({ files: ['a.yaml'] })).toEqual(['create ConfigMap settings']);
});

test('out of touch with the cluster, the findings stay with their age, and the check is repeated', async () => {
  const { project, file, reports } = await opened();
  const cause = new Unavailable('unreachable', 'The server does not answer.');
  const readAt = new Date(0);
  for (const [seconds, age] of [
    [50, '5\\d s'],
    [600, '10 min'],
    [10_800, '3 h'],
  ] as const) {
    Object.assign(project.cluster.reader, { readAt, outage: { cause, since: new Date(Date.now() - seconds * 1000) } });
    if (reports.length === 1) file.configure({});
    else vi.advanceTimersByTime(30_000);
    const report = await file.current();
    expect(printout(report)).toEqual([
      'unknown ConfigMap settings: silent-overwrite .data.a, not-checked (unreachable)',
    ]);
    expect([messagesIn(report)[1], report.readAt]).toEqual([expect.stringMatching(`read ${age} ago`), readAt]);
  }
});

describe('Confirm With Server', () => {
  const data = (a: string, b: string) => yaml(configMap('settings', { a, b }));
  async function confirmed(field?: string) {
    const project = setUp({ 'a.yaml': data('1', '1') });
    await project.deploy({ files: ['a.yaml'] });
    const { file } = await project.write({ 'a.yaml': data('2', '1') }).open('a.yaml');
    const causes = [{ field, message: 'It is not allowed.' }];
    project.cluster.dryRun = async () => ({ accepted: false, code: 422, message: 'No.', causes });
    expect((await file.confirm()).objects[0]!.outcome).toBe('rejected');
    return (text: string) => {
      file.update(text, 2);
      return file.current();
    };
  }

  test.each(['data.a', undefined])('a refusal over %s stays until that field changes', async (field) => {
    const edited = await confirmed(field);
    expect(messagesIn(await edited(`# Why?\n${data('2', '1')}`))).toEqual([expect.stringMatching(/not allowed\.$/)]);
    expect(messagesIn(await edited(data('2', '3')))).toEqual([expect.stringMatching(/allowed\. That was before your/)]);
    expect(printout(await edited(data('3', '1')))).toEqual(['change ConfigMap settings']);
  });

  test('an acceptance holds only for the very same apply', async () => {
    const project = setUp({ 'a.yaml': settings('1') });
    const { file } = await project.open('a.yaml');
    const object = (await file.current()).objects[0]!.result()!;
    project.cluster.dryRun = async () => ({ accepted: true, object, warnings: ['It is old'] });
    await file.confirm();
    file.update(`# Same.\n${settings('1')}`, 2);
    expect(printout(await file.current())).toEqual(['create ConfigMap settings: server-warning']);
    file.update(settings('2'), 3);
    expect(printout(await file.current())).toEqual(['create ConfigMap settings']);
  });
});

describe('a file in a repository', () => {
  const shop = (name: string, namespace: string) =>
    application(name, 'shop', { destination: { server: 'https://kubernetes.default.svc', namespace } });
  const FILES = {
    'apps/all.yaml': [shop('one', 'default'), shop('two', 'kube-public')],
    'shop/a.yaml': [configMap('settings', { a: '1' }), claim('data')],
    'shop/b.yaml': configMap('more'),
    'drafts/c.yaml': configMap('draft'),
  };
  async function deployed() {
    const project = setUp(FILES, { live: [...ARGO_CD, application('root', 'apps')] });
    await project.deploy();
    return project;
  }

  test('shows its own objects in each unit, and the user chooses among the units', async () => {
    const project = await deployed();
    const { file } = await project.open('shop/b.yaml');
    const { units, sources, objects } = await file.current();
    expect(objects.map(({ namespace, name }) => `${namespace}/${name}`)).toEqual(['default/more', 'kube-public/more']);
    expect(units).toMatchObject(['one', 'two'].map((name) => ({ label: `Application ${name}`, isShown: true })));
    expect(sources).toContain(project.path('shop/a.yaml'));
    const shownWithout = async (hidden: typeof units) => {
      file.configure({ root: project.root, hiddenUnits: hidden.map(({ id }) => id) });
      return (await file.current()).objects.map(({ namespace }) => namespace);
    };
    expect(await shownWithout(units.slice(0, 1))).toEqual(['kube-public']);
    expect(await shownWithout(units)).toEqual(['default', 'kube-public']);
  });

  test('shows the deletion of what was in it, and of nothing else', async () => {
    const project = await deployed();
    const { file } = await project.open('shop/a.yaml');
    await file.current();
    project.write({ 'shop/b.yaml': null });
    file.update(settings('1'), 2);
    pause();
    const report = await file.current();
    expect(printout(report).filter((line) => !line.includes('kube-public'))).toEqual([
      'unchanged ConfigMap settings',
      'delete PersistentVolumeClaim data: object-deleted',
    ]);
    expect(messagesIn(report)[0]).toMatch(/^An Argo CD sync will delete/);
    expect(linesIn(report)).toEqual([0, 0]);
  });

  test("a definition shows its unit's warnings on its own line, and follows the unit's files", async () => {
    const project = await deployed();
    const { file } = await project.open('apps/all.yaml');
    expect(messagesIn(await file.current())).toEqual([]);
    project.write({ 'shop/new.yaml': deployment('web', { replicas: -1 }) });
    pause();
    const report = await file.current();
    expect(messagesIn(report)).toEqual(Array(2).fill(expect.stringMatching(/^Deployment web: .*refused/)));
    const [finding] = report.objects.flatMap(({ findings }) => findings);
    expect(finding!.locations.map(({ file }) => file)).toEqual(
      ['apps/all.yaml', 'shop/new.yaml'].map((name) => project.path(name)),
    );
    expect(finding!.locations[0]!.range.start.line).toBe(1);
  });

  test('keeps its units and its objects while its text cannot be read', async () => {
    const { file } = await (await deployed()).open('shop/b.yaml');
    const before = await file.current();
    file.update(`${yaml(configMap('more'))}other: [`, 2);
    pause();
    const { units, objects } = await file.current();
    expect(units).toEqual(before.units);
    expect(objects.map(({ name, outcome }) => `${outcome} ${name}`)).toEqual(['unknown more', 'unknown more']);
  });

  test('that nothing deploys says so, until something does', async () => {
    const project = await deployed();
    const { file } = await project.open('drafts/c.yaml');
    expect(await file.current()).toMatchObject({ objects: [], notes: [expect.stringContaining('do not deploy')] });
    project.write({ 'apps/drafts.yaml': application('drafts', 'drafts') });
    pause();
    expect(printout(await file.current())).toEqual(['create ConfigMap draft']);
  });
});

describe('a reference under the cursor', () => {
  const READER = web(key('configMap', 'db', 'host'));
  const DB = configMap('db', { host: 'pg' });

  test.each<[string, object[], object[], object[], string, RegExp, string?]>([
    ['in the file', [READER, DB], [], [], 'name: db', /^Points to .*db\. This deploy creates it\.$/, 'a.yaml name: db'],
    ['a key', [READER, DB], [], [], 'key: host', /key host.*This deploy creates it\.$/, 'a.yaml host: pg'],
    ['changed', [READER, DB], [], [configMap('db')], 'name: db', /This deploy changes it\.$/, 'a.yaml name: db'],
    ['in the cluster', [READER], [], [DB], 'key: host', /It is in the cluster, and not part of this deploy\.$/],
    ['beside the file', [READER], [DB], [], 'name: db', /^Points to .*db/, 'b.yaml name: db'],
    ['a missing key', [READER], [], [configMap('db')], 'key: host', /will not have after this deploy\.$/],
    ['optional', [web(key('configMap', 'db', 'host', { optional: true }))], [], [], 'name: db', /It can do without\.$/],
    [
      'the second key',
      [READER, configMap('db', { a: '1', host: 'pg' })],
      [],
      [],
      'key: host',
      /key host/,
      'a.yaml host: pg',
    ],
    [
      'the name where the key is missing',
      [READER, configMap('db', { a: '1' })],
      [],
      [],
      'key: host',
      /will not have/,
      'a.yaml name: db',
    ],
    ['a selector', [service('shop'), web()], [], [], 'app: web', /those of Deployment web\.$/, 'a.yaml name: web'],
  ])('%s', async (_, objects, beside, live, cursor, text, definition) => {
    const texts: Record<string, string> = { 'a.yaml': yaml(...objects), 'b.yaml': yaml(configMap('other'), ...beside) };
    const project = setUp(texts, { live });
    const { linksAt } = await (await project.open('a.yaml')).file.current();
    const lines = texts['a.yaml']!.split('\n');
    const line = lines.findIndex((each) => each.includes(cursor));
    const links = await linksAt!({ line, character: lines[line]!.length - 1 });
    expect(links.map((link) => link.text)).toEqual([expect.stringMatching(text)]);
    const places = links[0]!.definitions.map(({ file, range }) => {
      const name = file.slice(project.root.length + 1);
      return `${name} ${texts[name]!.split('\n')[range.start.line]!.trim()}`;
    });
    expect(places).toEqual(definition ? [definition] : []);
    expect(await linksAt!({ line: 1, character: 8 })).toEqual([]);
  });
});

test("an edit in an Application's folder predicts only the changed object again", async () => {
  const text = (value: string) => yaml(configMap('edited', { k: value }), configMap('same', { k: '1' }));
  const project = setUp({ 'apps/all.yaml': text('1') }, { live: [...ARGO_CD, application('shop', 'apps')] });
  await project.deploy();
  const { file } = await project.open('apps/all.yaml');
  const predictions = async () => (await file.current()).objects.map((each: any) => each.planned.step.assessment);
  const [edited, same] = await predictions();
  file.update(text('2'), 2);
  const [editedLater, sameLater] = await predictions();
  expect([editedLater === edited, sameLater === same]).toEqual([false, true]);
});
