// What saves runs of Helm and Kustomize never changes an answer.
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import fc from 'fast-check';
import pLimit from 'p-limit';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { helm, kustomize } from '../../scripts/programs';
import type { CheckReport } from '../../server/src/analysis';
import { blame } from '../../server/src/cli/commands/blame';
import { blameText } from '../../server/src/cli/mcp/answers';
import { Progress } from '../../server/src/cli/progress';
import type { Location } from '../../server/src/manifest/manifest';
import { buildKustomization } from '../../server/src/render/kustomize/render';
import { MissedLines } from '../../server/src/render/missed-lines';
import { Workspace } from '../render/workspace';
import * as make from '../support/memory';
import { type Files, type Project, setUp } from '../support/memory';
import { printedBy } from './secrets/outputs';

const SEED = Number(process.env.SEED ?? 1);

/** An environment in which a program notes each of its runs, and a function that counts them since its last call. */
function counting(name: string, program: string) {
  const workspace = new Workspace();
  const log = workspace.path('runs');
  const script = workspace.program(name, `echo >> '${log}'\nexec '${program}' "$@"`);
  const runs = () => {
    const { length } = readFileSync(log, { encoding: 'utf8', flag: 'a+' });
    writeFileSync(log, '');
    return length;
  };
  return { env: { PATH: `${dirname(script)}${delimiter}${process.env.PATH}` }, runs };
}

/** All have the same names, so that they would collide in one build, and take each other's names for their own. */
const KUSTOMIZATIONS = fc.record({
  namespace: fc.constantFrom('shop', 'shop', 'default', '${TEAM}'),
  namePrefix: fc.constantFrom(undefined, undefined, 'a-', 'b-'),
  settings: fc.constantFrom('generated', 'written', 'missing'),
  extra: fc.constantFrom(undefined, undefined, 'account', 'widget', 'binding', 'class'),
  labels: fc.constantFrom(undefined, [{ pairs: { team: 'on' } }]),
});

function filesOf(dir: string, { settings, extra, ...own }: any, more: object = {}): Record<string, string> {
  const web = make.deployment('web');
  web.spec.template.spec.containers[0].envFrom = [{ configMapRef: { name: 'settings' } }];
  Object.assign(web.spec.template.spec, { serviceAccountName: 'web', priorityClassName: 'high' });
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'web' } };
  const extras: Record<string, object[]> = {
    account: [account],
    widget: [{ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'web' }, spec: { namespace: 'x' } }],
    binding: [
      account,
      {
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'RoleBinding',
        metadata: { name: 'web' },
        subjects: [{ kind: 'ServiceAccount', name: 'web', namespace: 'default' }],
      },
    ],
    class: [{ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'high' } }],
  };
  const objects = [web, ...(settings === 'written' ? [make.configMap('settings', { a: '---\nb' })] : [])];
  const configMapGenerator = settings === 'generated' ? [{ name: 'settings', literals: [`dir=${dir}`] }] : undefined;
  return {
    [`${dir}/kustomization.yaml`]: make.yaml({
      resources: [`../../bases/${dir}`],
      configMapGenerator,
      ...own,
      ...more,
    }),
    [`bases/${dir}/kustomization.yaml`]: 'resources: [all.yaml]\n',
    [`bases/${dir}/all.yaml`]: make.yaml(...objects, ...(extras[extra] ?? [])),
  };
}

/** Builds each folder alone, and then all at once behind one queue. Gives how many runs the second took. */
async function expectSameInBatch(workspace: Workspace, dirs: string[]): Promise<number> {
  const { env, runs } = counting('kustomize', kustomize());
  const buildAll = (queue?: ReturnType<typeof pLimit>) =>
    pLimit(queue ? Infinity : 2).map(dirs, async (dir) => {
      const { built, problems } = await buildKustomization(workspace.path(dir), workspace.environment({ env, queue }));
      return { printed: built.map(({ printed }) => printed), problems };
    });
  const alone = await buildAll();
  runs();
  expect(await buildAll(pLimit(1))).toEqual(alone);
  expect(alone.filter(({ printed }) => printed.length > 0).length).toBeGreaterThan(dirs.length / 2);
  return runs();
}

test('random kustomizations that share a run of Kustomize print what each prints alone', async () => {
  const all = fc.sample(KUSTOMIZATIONS, { seed: SEED, numRuns: 24 });
  const dirs = all.map((_, i) => `apps/${i}`);
  const workspace = new Workspace(Object.assign({}, ...all.map((each, i) => filesOf(dirs[i]!, each))));
  const apart = all.filter(({ extra }) => extra === 'binding' || extra === 'class').length;
  const renamed = all.filter(({ namePrefix }) => namePrefix).length;
  // One with a prefix is built a second time, for its lines.
  expect(await expectSameInBatch(workspace, dirs)).toBeLessThan(2 * apart + (all.length - apart + renamed) / 2);
});

const patched = (patch: object[]) => ({ patches: [{ target: { kind: 'Deployment' }, patch: make.yaml(patch) }] });

test.each([
  ['fails', patched([{ op: 'remove', path: '/spec/missing' }])],
  ['has a namespace that needs quotes', { namespace: '123' }],
  ['becomes a kind with no namespace', patched([{ op: 'replace', path: '/kind', value: 'PriorityClass' }])],
  ['sorts in its own way', { sortOptions: { order: 'fifo' } }],
])('a kustomization that %s spoils no other', async (_, odd) => {
  const usual = { namespace: 'shop', settings: 'generated' };
  const files = [filesOf('apps/a', usual), filesOf('apps/odd', usual, odd), filesOf('apps/b', usual)];
  await expectSameInBatch(new Workspace(Object.assign({}, ...files)), ['apps/a', 'apps/odd', 'apps/b']);
});

const TEMPLATE = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    note: {{ tpl .Values.note . }}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: shop:{{ .Values.tag }}
`;
const UNQUOTED = TEMPLATE.replace('tpl .Values.note .', '.Values.note');
const VALUES = 'note: plain\nreplicas: 3\ntag: one\npassword: hunter2-canary\n';

/** All that `check` prints of a report. */
async function shown({ objects, problems, sourceLines }: CheckReport, asksForOneLine = false) {
  const lineAt = async (file: string, line: number) =>
    (await sourceLines(file, asksForOneLine ? [line] : undefined))[line];
  const all = objects.map(async ({ kind, outcome, locations, findings }) => ({
    ...{ kind, outcome, locations },
    findings: await Promise.all(
      findings.map(async (finding) => ({
        ...finding,
        predicted: finding.code === 'value-regenerated' ? undefined : finding.predicted,
        fixes: await finding.fixes(),
        lines: await Promise.all(finding.locations.map(({ file, range }) => lineAt(file, range.start.line))),
      })),
    ),
  }));
  return { objects: await Promise.all(all), problems };
}

const scaled = (project: Project) => project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'autoscaler');
const values = (from: string, to: string): Files => ({ 'web/values.yaml': VALUES.replace(from, to) });
const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata: {name: web}\nstringData: {a: {{ .Values.password }} }\n';

test.each<[string, Files, { runs?: number; code?: string; prepare?: typeof scaled }]>([
  ['no finding', values('one', 'two'), { runs: 1 }],
  ['a finding', values('3', '4'), { prepare: scaled, code: 'silent-overwrite' }],
  ['a comment that hides one', values('3', '4 # applylens: --ignore silent-overwrite'), { prepare: scaled }],
  ['a refusal that quotes its source', values('plain', '"off"'), { code: 'apply-rejected' }],
  [
    'a refusal that quotes a value which Helm prints in another way',
    { ...values('plain', '0755'), 'web/templates/web.yaml': UNQUOTED },
    { code: 'apply-rejected' },
  ],
  ['the name of a random function in a text', { 'web/templates/_a.tpl': '{{ define "now" }}{{ end }}' }, { runs: 1 }],
  ['a random value in the values', values('plain', '"x{{ randAlpha 9 }}"'), { code: 'value-regenerated' }],
  [
    'a value of a Secret in another object',
    {
      'web/templates/secret.yaml': SECRET,
      'web/templates/web.yaml': TEMPLATE.replace('.Values.tag', '.Values.password'),
    },
    {},
  ],
])(
  'a chart with %s gives the same report if lines are found only for findings',
  async (_, files, { runs, code, prepare }) => {
    const counter = counting('helm', helm(3));
    const chart = {
      'web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
      'web/templates/web.yaml': TEMPLATE,
    };
    const live = [make.ARGO_CD, make.application('web', 'web')].flat();
    const project = setUp({ ...chart, 'web/values.yaml': VALUES }, { env: counter.env, live, git: true });
    await project.deploy();
    await prepare?.(project);
    project.write(files);
    const whole = await shown(await project.lens.check({ options: {}, withEveryLine: true }));
    counter.runs();
    const report = await project.lens.check({ options: {} });
    expect(await shown(report, true)).toEqual(whole);
    expect(report.objects.flatMap(({ findings }) => findings.map((finding) => finding.code))).toEqual(
      code ? [code] : [],
    );
    expect(JSON.stringify(report.objects.map((object) => object.result()))).not.toContain('hunter2-canary');
    if (runs) expect(counter.runs()).toBe(runs);
  },
);

const CHILD = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: {{ .name }}, namespace: argocd}
spec:
  project: {{ .project | default "default" }}
  destination: {server: "https://kubernetes.default.svc", namespace: {{ .name }} }
  syncPolicy: {automated: {prune: true}, syncOptions: [CreateNamespace=true]}
  source:
    repoURL: ${make.REPOSITORY}
    {{- if .source }}
    {{- toYaml .source | nindent 4 }}
    {{- else }}
    path: web
    helm:
      values: |
        {{- .text | default (toYaml .values) | nindent 8 }}
    {{- end }}
`;
const childrenWith = (blog: object): Files => ({
  'root/values.yaml': {
    apps: [
      { name: 'shop', values: { tag: 'a' } },
      { name: 'blog', values: { tag: 'b' }, ...blog },
    ],
  },
});
const scaledBlog = (project: Project) =>
  project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'autoscaler', { namespace: 'blog' });

test.each<[string, object, { runs?: number; found?: string; prepare?: typeof scaled }]>([
  // The child is first rendered as the cluster has it, while its parent renders.
  ['no finding', { values: { tag: 'c' } }, { runs: 4 }],
  ["a finding at the parent's values", { values: { replicas: 4 } }, { prepare: scaledBlog, found: 'root/values.yaml' }],
  ['a project that is missing', { project: 'other' }, { found: 'root/' }],
  ['values that are no map', { text: '- a' }, { found: 'root/' }],
  [
    'a value that the schema refuses',
    { source: { path: 'web', helm: { valuesObject: { replicas: 'many' } } } },
    { found: 'root/values.yaml' },
  ],
  [
    'a patch that Kustomize refuses',
    { source: { path: 'plain', kustomize: patched([{ op: 'remove', path: '/spec/missing' }]) } },
    { found: 'root/' },
  ],
])('an app of apps with %s gives the same report if lines are found only for findings', async (_, blog, expected) => {
  const counter = counting('helm', helm(3));
  const files = {
    'root/Chart.yaml': 'apiVersion: v2\nname: root\nversion: 1.0.0\n',
    'root/templates/apps.yaml': `{{- range .Values.apps }}\n---\n${CHILD}{{- end }}\n`,
    'web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'web/templates/web.yaml': TEMPLATE,
    'web/values.yaml': VALUES,
    'web/values.schema.json': JSON.stringify({ properties: { replicas: { type: 'integer' } } }),
    'plain/kustomization.yaml': 'resources: [web.yaml]\n',
    'plain/web.yaml': make.deployment('web'),
    ...childrenWith({}),
  };
  const live = [...make.ARGO_CD, make.application('root', 'root')];
  const env = { PATH: `${counter.env.PATH}${delimiter}${dirname(kustomize())}` };
  const project = setUp(files, { env, live, git: true });
  await project.deploy();
  await expected.prepare?.(project);
  project.write(childrenWith(blog));
  const whole = await shown(await project.lens.check({ options: {}, withEveryLine: true }));
  counter.runs();
  const report = await project.lens.check({ options: {} });
  expect(await shown(report, true)).toEqual(whole);
  const places = [
    ...report.objects.flatMap(({ findings }) => findings.flatMap(({ locations }) => locations)),
    ...report.problems.flatMap(({ location }) => location ?? []),
  ].map(({ file }) => file);
  if (expected.found) expect(places).toContainEqual(expect.stringContaining(expected.found));
  else expect([places, counter.runs()]).toEqual([[], expected.runs]);
});

/** Acts just before lines that were left for later are looked for. */
function whenLinesAreFound(act: () => void): void {
  const { deferring } = MissedLines.prototype;
  const spy = vi.spyOn(MissedLines.prototype, 'deferring');
  spy.mockImplementation(function (this: MissedLines, plain, trace) {
    return deferring.call(this, plain, () => {
      act();
      return trace();
    });
  });
  onTestFinished(() => spy.mockRestore());
}

describe('in an editor', () => {
  const chartIn = (dir: string, template: string): Files => ({
    [`${dir}/Chart.yaml`]: `apiVersion: v2\nname: ${dir}\nversion: 1.0.0\n`,
    [`${dir}/templates/all.yaml`]: template,
    [`${dir}/values.yaml`]: VALUES,
  });
  const SETTINGS = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  tag: {{ .Values.tag }}\n';
  const READER = `${UNQUOTED}          envFrom:\n            - configMapRef:\n                name: settings\n`;
  const appFor = (dir: string, more: object = {}) =>
    make.application(dir, dir, { source: { repoURL: make.REPOSITORY, path: dir, ...more } });

  async function deployed(files: Files = {}) {
    const { env, runs } = counting('helm', helm(3));
    const apps = { 'apps/web.yaml': appFor('web'), 'apps/settings.yaml': appFor('settings') };
    const all = { ...apps, ...chartIn('web', READER), ...chartIn('settings', SETTINGS), ...files };
    const project = setUp(all, { env, live: [...make.ARGO_CD, make.application('root', 'apps')], git: true });
    await project.deploy();
    runs();
    const open = async (name: string) => (await project.open(name)).file.current();
    const textAt = async ({ file, range }: Location) => (await project.lens.read(file)).split('\n')[range.start.line];
    return { project, runs, open, textAt };
  }

  test('a chart that does not read the open file is rendered once', async () => {
    const runsWith = async (count: number) => {
      const dirs = Array.from({ length: count }, (_, i) => `more${i}`);
      const files = dirs.map((dir) => ({
        [`apps/${dir}.yaml`]: appFor(dir),
        ...chartIn(dir, SETTINGS.replace('settings', dir)),
      }));
      const { runs, open } = await deployed(Object.assign({}, ...files));
      await open('web/values.yaml');
      return runs();
    };
    expect((await runsWith(2)) - (await runsWith(0))).toBe(2);
  });

  test('a check of the folder renders each chart once, and gives a finding its line', async () => {
    const { project, runs, textAt } = await deployed();
    const checked = (again: boolean) => project.lens.checkFolder(project.root, { root: project.root }, {}, again);
    await checked(false);
    expect(runs()).toBe(2);
    project.write(values('plain', '0755'));
    for (const again of [false, true]) {
      const [finding] = (await checked(again)).objects.flatMap(({ findings }) => findings);
      expect(await textAt(finding!.locations[0]!)).toBe('note: 0755');
    }
  });

  test('a check of the folder that is cancelled finds no more lines', async () => {
    const { project, runs } = await deployed();
    project.write(values('plain', '0755'));
    const stop = new AbortController();
    whenLinesAreFound(() => stop.abort());
    await expect(project.lens.checkFolder(project.root, {}, { signal: stop.signal })).rejects.toThrow(/abort/);
    expect(runs()).toBe(2);
  });

  test('a reference leads to its line in such a chart', async () => {
    const { open, textAt } = await deployed();
    const { linksAt } = await open('web/templates/all.yaml');
    const [link] = await linksAt!({ line: READER.split('\n').length - 2, character: 24 });
    expect(await Promise.all(link!.definitions.map(textAt))).toEqual(['  name: settings']);
  });

  test.each([
    ['its values file', 'web/values.yaml', values('plain', '0755')],
    ['its Application', 'apps/web.yaml', { 'apps/web.yaml': appFor('web', { helm: { values: 'note: 0755\n' } }) }],
  ])('a finding in such a chart has its line and its words once %s is opened', async (_, name, edit) => {
    const { project, open, textAt } = await deployed();
    project.write(edit);
    await open('settings/values.yaml');
    const [finding] = (await open(name)).objects.flatMap(({ findings }) => findings);
    expect(finding?.message).toContain('an unquoted 0755 as 493');
    expect(await textAt(finding!.locations[0]!)).toContain('note: 0755');
  });

  test('an edit to a template reaches each release that shares the chart', async () => {
    const blog = appFor('settings');
    [blog.metadata.name, blog.spec.destination.namespace] = ['blog', 'kube-public'];
    const { project } = await deployed({ 'apps/blog.yaml': blog });
    const { file } = await project.open('settings/values.yaml');
    await file.current();
    project.lens.hold(project.path('settings/templates/all.yaml'), `${SETTINGS}  more: text\n`);
    expect((await file.current()).objects.map(({ outcome }) => outcome)).toEqual(['change', 'change']);
  });
});

test('blame, also for an agent, has the owners of each line of a chart that has no finding', async () => {
  const files = {
    'web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'web/templates/web.yaml': TEMPLATE,
    'web/values.yaml': VALUES,
  };
  const live = [...make.ARGO_CD, make.application('web', 'web')];
  const project = setUp(files, { env: make.withRenderers(), live, git: true });
  await project.deploy();
  const work = { lens: project.lens, run: { options: {}, signal: new AbortController().signal } };
  const session = { ...work, progress: new Progress(), finish: () => undefined };
  const printed = await printedBy(() => blame(undefined, { output: 'text' }, session));
  for (const text of [printed, await blameText(undefined, work)]) expect(text).toMatch(/argocd-controller.*replicas:/);
});

describe('two releases of one chart', () => {
  const files = {
    'web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'web/templates/web.yaml': TEMPLATE,
    'web/templates/secret.yaml': `{{- if eq .Release.Name "blog" }}\n${SECRET.replace('password', 'tag')}{{- end }}\n`,
    'web/values.yaml': VALUES,
  };
  async function deployed() {
    const apps = ['shop', 'blog'].map((name) => {
      const app = make.application(name, 'web');
      app.spec.destination.namespace = name;
      return [make.namespace(name), app];
    });
    const project = setUp(files, { env: make.withRenderers(), live: [...make.ARGO_CD, ...apps.flat()], git: true });
    await project.deploy();
    return project;
  }

  test('both see an edit that is made between two runs', async () => {
    const project = (await deployed()).write(values('3', '4'));
    expect((await project.changes()).sort()).toEqual(['change Deployment blog/web', 'change Deployment shop/web']);
  });

  test('the line of a finding in one hides even a short value that the other puts in a Secret', async () => {
    const project = (await deployed()).write(values('one', 'two'));
    const patch = { spec: { template: { spec: { containers: [{ name: 'web', image: 'shop:hotfix' }] } } } };
    await project.cluster.patch('deployment/web', patch, 'someone', { namespace: 'shop', type: 'strategic' });
    const report = await shown(await project.lens.check({ options: {} }), true);
    expect(report.objects.flatMap(({ findings }) => findings.flatMap(({ lines }) => lines))).toContain('tag: ***');
  });
});

test('each of several objects of one kind in a template has its own line, from one render', async () => {
  const { env, runs } = counting('helm', helm(3));
  const [first, second] = ['b', 'a'].map((name) => make.yaml(make.configMap(name)));
  const files = {
    'web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'web/templates/all.yaml': `${first}---\n${second}`,
  };
  const project = setUp(files, { env, live: [...make.ARGO_CD, make.application('web', 'web')], git: true });
  const { objects } = await project.lens.check({ options: {} });
  const lines = objects.map(({ name, locations }) => [name, locations[0]!.range.start.line + 1]);
  expect([Object.fromEntries(lines), runs()]).toEqual([{ b: 2, a: 8 }, 1]);
});

test("a review does not build a root for a change in a unit that lies in the root's folder", async () => {
  const { env, runs } = counting('kustomize', kustomize());
  const files = {
    'apps/kustomization.yaml': { resources: ['shop/unit.yaml'] },
    'apps/shop/unit.yaml': make.kustomization('shop', 'apps/shop/app', { targetNamespace: 'default' }),
    'apps/shop/app/settings.yaml': make.configMap('settings', { a: '1' }),
  };
  const project = setUp(files, { env, git: true, live: [...make.FLUX, make.kustomization('apps', 'apps')] });
  await project.deploy();
  project.write({ 'apps/shop/app/settings.yaml': make.configMap('settings', { a: '2' }) });
  runs();
  expect(make.changesIn(await project.review())).toEqual(['change ConfigMap settings']);
  expect(runs()).toBe(2);
});
