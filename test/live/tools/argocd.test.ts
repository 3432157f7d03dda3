import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { delimiter, dirname, join, relative } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { helm } from '../../../scripts/programs';
import { createLens, type ObjectReport, type Options } from '../../../server/src/analysis';
import { ControlPlane } from '../../support/control-plane';
import { branched, change, git } from '../../support/git';
import { LspClient } from '../../support/lsp-client';
import { BUNDLE, run } from '../../support/run';
import { configMap, defineKind, deployment, Scene, told } from './scene';

// No controller runs here. `deploy` makes the requests that a sync is known to make.

const URL = 'https://git.example.com/team/platform.git';
const FINALIZERS = ['resources-finalizer.argocd.argoproj.io'];
const HERE = 'https://kubernetes.default.svc';

const application = (name: string, source: object, spec: object = {}): any => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name, namespace: 'argocd', finalizers: FINALIZERS },
  spec: {
    project: 'default',
    ...(Array.isArray(source) ? { sources: source } : { source: { repoURL: URL, ...source } }),
    destination: { server: HERE, namespace: name },
    syncPolicy: { automated: { prune: true }, syncOptions: ['CreateNamespace=true'] },
    ...spec,
  },
});
const job = (metadata: object, image = 'shop:1') => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata,
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'run', image }] } } },
});
const yaml = (...objects: object[]) => objects.map((object) => stringify(object)).join('---\n');

const ROOT = application('root', { path: 'apps' }, { destination: { name: 'in-cluster', namespace: 'argocd' } });
const PLAIN = application('plain', { path: 'plain', directory: { recurse: true, exclude: '{drafts/*,*.json}' } });
const BUILT = application('built', {
  path: 'built',
  kustomize: {
    images: ['shop=shop:2'],
    replicas: [{ name: 'web', count: 2 }],
    commonLabels: { of: '$ARGOCD_APP_NAME' },
  },
});
const CHART = application('chart', [
  {
    repoURL: URL,
    path: 'chart',
    helm: {
      releaseName: 'shop',
      valueFiles: ['$values/values/b.yaml', '$values/values/a.yaml'],
      values: 'unused: 1\nreplicas: 3\n',
      parameters: [{ name: 'list', value: 'x,y' }],
    },
  },
  { repoURL: 'git@git.example.com:team/platform', ref: 'values' },
]);
const FAR = application(
  'far',
  { path: 'far' },
  { destination: { server: 'https://far.example.com', namespace: 'far' } },
);
const TEAM = (name: string, path: string) => application(name, { path });
const SET = {
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'ApplicationSet',
  metadata: { name: 'teams', namespace: 'argocd' },
  spec: {
    goTemplate: true,
    generators: [{ git: { repoURL: URL, directories: [{ path: 'teams/*' }] } }],
    template: {
      metadata: { name: 'team-{{ .path.basename | normalize }}' },
      spec: TEAM('team-{{ index .path.segments 1 | lower }}', '{{.path.path}}').spec,
    },
  },
};
const MIGRATION = { name: 'migrate', annotations: { 'argocd.argoproj.io/hook': 'PreSync' } };
const SCRIPT = configMap('script', { home: '${HOME}' });
const KEPT = configMap('kept', { a: '1' }, { annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false' } });
const FILES = {
  'apps/plain.yaml': yaml(PLAIN),
  'apps/built.yaml': yaml(BUILT),
  'apps/chart.yaml': yaml(CHART),
  'apps/far.yaml': yaml(FAR),
  'apps/teams.yaml': yaml(SET),
  'plain/web.yaml': yaml(deployment({ replicas: 1 })),
  'plain/more/script.yml': yaml(SCRIPT),
  'plain/more/kept.yaml': yaml(KEPT),
  'plain/migrate.yaml': yaml(job(MIGRATION)),
  'plain/notes.yaml': 'owner: shop\n',
  'plain/drafts/next.yaml': yaml(configMap('draft', {})),
  'built/kustomization.yaml': 'resources: [web.yaml]\n',
  'built/web.yaml': yaml(deployment()),
  'built/.argocd-source-built.yaml': 'kustomize:\n  namePrefix: eu-\n',
  'chart/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
  'chart/values.yaml': 'replicas: 1\nmode: none\nlist: none\n',
  'chart/templates/web.yaml': yaml(deployment({ replicas: 0 })).replace(
    'replicas: 0',
    'replicas: {{ .Values.replicas }}',
  ),
  'chart/templates/settings.yaml': yaml(
    configMap('{{ .Release.Name }}', { all: '{{ .Values.mode }} {{ .Values.list }}' }),
  ),
  'chart/templates/test.yaml': yaml(job({ name: 'test', annotations: { 'helm.sh/hook': 'test' } })),
  'values/a.yaml': 'mode: a\n',
  'values/b.yaml': 'mode: b\n',
  'teams/Red/all.yaml': yaml(configMap('red', { a: '1' })),
  'teams/blue/all.yaml': yaml(configMap('blue', { a: '1' })),
  'far/all.yaml': yaml(configMap('far', { a: '1' })),
};

let plane: ControlPlane;
let root: string;
let env: NodeJS.ProcessEnv;

/** Applies an Application's objects with its tracking id. With `status` it also records them, as the controller does. */
async function deploy(app: any, objects: any[], status = true): Promise<void> {
  const { namespace } = app.spec.destination;
  const resources = objects.map(({ apiVersion, kind, metadata: { name } }) => {
    const [version, group = ''] = apiVersion.split('/').reverse();
    return { group, version, kind, namespace, name };
  });
  const items = objects.map((object, i) => {
    const id = `${app.metadata.name}:${resources[i]!.group}/${object.kind}:${namespace}/${object.metadata.name}`;
    const annotations = { ...object.metadata.annotations, 'argocd.argoproj.io/tracking-id': id };
    return { ...object, metadata: { ...object.metadata, namespace, annotations } };
  });
  await plane.request('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
  const words = ['apply', '--validate=warn', '--field-manager=argocd-controller', '-f', '-'];
  await plane.must(words, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const url = `/apis/argoproj.io/v1alpha1/namespaces/argocd/applications/${app.metadata.name}`;
  if (status) await plane.request('PATCH', url, { status: { resources } }, 'application/merge-patch+json');
}

const create = (object: object) => plane.must(['create', '-f', '-'], JSON.stringify(object));

beforeAll(async () => {
  plane = await ControlPlane.start();
  root = join(plane.dir, 'platform');
  env = { ...plane.env, KUBECONFIG: plane.readerKubeconfig, PATH: `${dirname(helm(4))}${delimiter}${plane.env.PATH}` };
  env.XDG_CACHE_HOME = join(plane.dir, 'downloads');
  change(root, FILES);
  git(branched(root), 'remote', 'add', 'origin', 'ssh://git@git.example.com/team/platform');
  await Promise.all([
    plane.namespace('argocd'),
    ...['Application', 'ApplicationSet', 'AppProject'].map((kind) => defineKind(plane, 'argoproj.io/v1alpha1', kind)),
  ]);
  await create(configMap('argocd-cm', {}, { namespace: 'argocd' }));
  await create(ROOT);
  await deploy(ROOT, [PLAIN, BUILT, CHART, FAR, SET]);
  const built = deployment({ replicas: 2 }, { name: 'eu-web', labels: { of: 'built' } });
  built.spec.selector.matchLabels.of = built.spec.template.metadata.labels.of = 'built';
  built.spec.template.spec.containers[0].image = 'shop:2';
  const flags = ['--values=values/b.yaml', '--values=values/a.yaml', '--set=replicas=3,list=x\\,y', '--no-hooks'];
  const { stdout } = await run(helm(4), ['template', 'shop', 'chart', ...flags], { cwd: root, env });
  await Promise.all([
    deploy(PLAIN, [deployment({ replicas: 1 }), SCRIPT, KEPT, job(MIGRATION)]),
    deploy(BUILT, [built]),
    deploy(
      CHART,
      parseAllDocuments(stdout).map((document) => document.toJS()),
    ),
    ...['Red', 'blue'].map(async (folder) => {
      const team = TEAM(`team-${folder.toLowerCase()}`, `teams/${folder}`);
      team.metadata.ownerReferences = [{ apiVersion: SET.apiVersion, kind: SET.kind, name: 'teams', uid: '1' }];
      await create(team);
      await deploy(team, [configMap(folder.toLowerCase(), { a: '1' })], false);
    }),
  ]);
});
afterEach(() => {
  git(root, 'checkout', '--quiet', '.');
  git(root, 'clean', '--quiet', '--force', '-d');
});
afterAll(() => plane?.stop());

async function check(files: Record<string, string | null> = {}, options: Options = {}, base?: string) {
  change(root, files);
  const lens = createLens({ env, cwd: root, log: () => undefined, trusted: true });
  try {
    const report = await lens.check({ options, base });
    const changed = report.objects.filter(({ outcome, findings }) => outcome !== 'unchanged' || findings.length > 0);
    const fixes = await Promise.all(changed.flatMap(({ findings }) => findings.map((finding) => finding.fixes())));
    return { ...report, changed, fixes: fixes.flat(), news: changed.map(summary).sort() };
  } finally {
    lens.close();
  }
}
const summary = (object: ObjectReport) =>
  [object.outcome, object.kind, `${object.namespace ?? ''}/${object.name}`, ...told(object)].join(' ');
const edited = (name: keyof typeof FILES, from: string, to: string) => ({ [name]: FILES[name].replace(from, to) });
const lineOf = ({ file, range }: any) =>
  `${relative(root, file)}: ${readFileSync(file, 'utf8').split('\n')[range.start.line]!.trim()}`;
const scale = (namespace: string, name: string, replicas: number, manager = 'autoscaler') => {
  const url = `/apis/apps/v1/namespaces/${namespace}/deployments/${name}?fieldManager=${manager}`;
  return plane.request('PATCH', url, { spec: { replicas } }, 'application/merge-patch+json');
};

describe('an app of apps', () => {
  test('is all unchanged with no flags, and says what it passed over', async () => {
    const { status, stdout, stderr } = await run(process.execPath, [BUNDLE, 'check', '-o', 'json'], { cwd: root, env });
    const objects = JSON.parse(stdout).objects.map((o: any) => `${o.outcome} ${o.deployedBy.name} ${o.kind} ${o.name}`);
    expect(objects.sort()).toEqual(
      [
        'built Deployment eu-web',
        ...['chart ConfigMap shop', 'chart Deployment web'],
        ...['plain ConfigMap kept', 'plain ConfigMap script', 'plain Deployment web', 'plain Job migrate'],
        ...['built', 'chart', 'far', 'plain'].map((name) => `root Application ${name}`),
        ...['root ApplicationSet teams', 'team-blue ConfigMap blue', 'team-red ConfigMap red'],
      ].map((line) => `unchanged ${line}`),
    );
    expect(status, stderr).toBe(0);
    expect((await check()).notes.join()).toContain('https://far.example.com');
  });

  test('follows edits to files, to values and to the children as their parent renders them', async () => {
    const { news } = await check({
      ...edited('plain/web.yaml', 'replicas: 1', 'replicas: 4'),
      ...edited('plain/migrate.yaml', 'shop:1', 'shop:2'),
      ...edited('apps/built.yaml', 'shop:2', 'shop:3'),
      'plain/seed.yaml': yaml(job({ generateName: 'seed-', annotations: { 'helm.sh/hook': 'post-install' } })),
      'values/a.yaml': 'mode: c\n',
      'teams/green/all.yaml': yaml(configMap('green', {})),
    });
    expect(news).toEqual([
      'change Application argocd/built',
      'change ConfigMap chart/shop',
      'change Deployment built/eu-web',
      'change Deployment plain/web',
      'change Job plain/migrate',
      'create ConfigMap team-green/green',
      'create Job plain/seed-0000000-postsync-0000000000',
      'create Namespace /team-green',
    ]);
  });

  test('prunes, orphans, and follows a dropped Application and a dropped folder down', async () => {
    const { news } = await check({ 'plain/more': null, 'apps/chart.yaml': null, 'teams/blue': null });
    expect(news).toEqual([
      'delete Application argocd/chart object-deleted',
      'delete Application argocd/team-blue object-deleted',
      'delete ConfigMap chart/shop object-deleted',
      'delete ConfigMap plain/script object-deleted',
      'delete ConfigMap team-blue/blue object-deleted',
      'delete Deployment chart/web object-deleted',
      'unchanged ConfigMap plain/kept object-orphaned',
    ]);
  });

  test('a dropped ApplicationSet takes its Applications and their objects along', async () => {
    const { changed } = await check({ 'apps/teams.yaml': null });
    expect(changed.map(({ outcome, name }) => `${outcome} ${name}`).sort()).toEqual(
      ['blue', 'red', 'team-blue', 'team-red', 'teams'].map((name) => `delete ${name}`),
    );
  });

  test('a review sees a generated Application change, come and go', async () => {
    const template = structuredClone(SET.spec.template);
    template.spec.source.directory = { exclude: 'all.yaml' };
    const narrowed = { 'apps/teams.yaml': yaml({ ...SET, spec: { ...SET.spec, template } }) };
    expect((await check(narrowed, {}, 'main')).news).toContain(
      'delete ConfigMap team-red/red apply-rejected object-deleted',
    );
    const moved = { 'apps/teams.yaml': FILES['apps/teams.yaml'], 'teams/blue': null, 'teams/green/a.yaml': yaml(KEPT) };
    expect((await check(moved, {}, 'main')).news).toEqual([
      'create ConfigMap team-green/kept',
      'create Namespace /team-green',
      'delete Application argocd/team-blue object-deleted',
      'delete ConfigMap team-blue/blue object-deleted',
    ]);
  });

  test('with --fetch, renders each kind of source from another repository, with values from this one', async () => {
    const served = join(plane.dir, 'served');
    change(join(served, 'team/other'), FILES);
    branched(join(served, 'team/other'));
    const daemon = createServer({ pauseOnConnect: true }, (socket) => {
      const words = ['daemon', '--inetd', '--export-all', `--base-path=${served}`, '--log-destination=none'];
      spawn('git', words, { stdio: [socket, socket, 'ignore'] }).on('close', () => socket.destroy());
    });
    onTestFinished(() => void daemon.close());
    await once(daemon.listen(0, '127.0.0.1'), 'listening');
    const repoURL = `git://127.0.0.1:${(daemon.address() as AddressInfo).port}/team/other`;
    const helm = { valueFiles: ['../values/b.yaml', '$own/values/c.yaml'] };
    const sources = [
      ...['far', 'built'].map((path) => ({ repoURL, path })),
      { repoURL, path: 'chart', targetRevision: 'main', helm },
      { repoURL: URL, ref: 'own' },
    ];
    const files = { 'apps/more.yaml': yaml(application('other', sources)), 'values/c.yaml': 'list: own\n' };
    const { changed } = await check(files, { fetch: true });
    const made = changed.filter(({ namespace }) => namespace === 'other');
    expect(made.map(({ name }) => name).sort()).toEqual(['far', 'other', 'web']);
    expect(made.find(({ name }) => name === 'other')!.result()!.data).toEqual({ all: 'b own' });
  });

  test('a value that an Application hands to a Secret is not shown in the Application either', async () => {
    change(root, {
      'chart/templates/secret.yaml': yaml({
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'login' },
        stringData: { a: '{{ .Values.list }}', b: '{{ .Values.password }}' },
      }),
      'apps/chart.yaml': FILES['apps/chart.yaml']
        .replace('x,y', 'hunter-one')
        .replace('unused: 1', 'password: hunter-two'),
    });
    for (const format of ['json', 'text']) {
      const { stdout } = await run(process.execPath, [BUNDLE, 'preview', '-o', format], { cwd: root, env });
      expect(stdout).toContain('login');
      expect(stdout).not.toContain('hunter');
    }
  });

  test('what cannot be rendered prunes nothing, and the other units get their answers', async () => {
    const { news, problems, changed } = await check({
      'apps/plain.yaml': `${FILES['apps/plain.yaml']}  broken: [\n`,
      'plain/web.yaml': null,
      'plain/main.jsonnet': '{}',
      'built/web.yaml': null,
      'chart/.argocd-source.yaml': 'helm: null\nplugin: {name: vault}\n',
      ...edited('teams/blue/all.yaml', '"1"', '"2"'),
    });
    expect(problems.map(({ location }) => relative(root, location.file)).sort()).toEqual([
      'apps/plain.yaml',
      'built/kustomization.yaml',
    ]);
    expect(news).toEqual([
      'change ConfigMap team-blue/blue',
      'unchanged Application argocd/chart not-checked',
      'unknown Application argocd/plain not-checked',
    ]);
    expect(changed.map(({ findings }) => findings[0]?.message).join()).toMatch(/(?=.*plugin)(?=.*Jsonnet)/);
  });

  test('names --fetch for what is elsewhere, and takes from the cluster what it cannot generate', async () => {
    const { changed, objects } = await check({
      'apps/more.yaml': yaml(
        application('git', { repoURL: 'https://git.example.com/team/other', path: 'web' }),
        application('helm', { repoURL: 'https://charts.example.com', chart: 'none', targetRevision: '1.0.0' }),
      ),
      ...edited('apps/plain.yaml', 'path: plain', 'path: plain\n    targetRevision: v2.0.0'),
      'apps/teams.yaml': yaml({ ...SET, spec: { ...SET.spec, generators: [{ scmProvider: {} }] } }),
    });
    const unknown = changed.filter(({ findings }) => findings[0]?.code === 'not-checked');
    expect(Object.fromEntries(unknown.map(({ name, findings }) => [name, findings[0]!.message]))).toEqual({
      git: expect.stringContaining('--fetch'),
      helm: expect.stringContaining('--fetch'),
      plain: expect.stringMatching(/v2\.0\.0.*--fetch/),
      teams: expect.stringContaining('taken from the cluster'),
    });
    expect(objects.find(({ name }) => name === 'red')?.outcome).toBe('unchanged');
  });

  test('refuses a namespace that nothing creates, and an object with no namespace at all', async () => {
    const { news } = await check({
      'apps/more.yaml': yaml(
        application('closed', { path: 'far' }, { syncPolicy: {} }),
        application('nowhere', { path: 'far' }, { destination: { server: HERE } }),
      ),
    });
    expect(news.filter((line) => line.includes('ConfigMap'))).toEqual([
      'rejected ConfigMap closed/far apply-rejected .metadata.namespace',
      'rejected ConfigMap default/far apply-rejected .metadata.namespace',
    ]);
  });

  test("a finding and its fix land on the Application's own line where that sets the value", async () => {
    await Promise.all([scale('built', 'eu-web', 5), scale('chart', 'web', 5)]);
    const { changed, fixes } = await check();
    await Promise.all([
      scale('built', 'eu-web', 2, 'argocd-controller'),
      scale('chart', 'web', 3, 'argocd-controller'),
    ]);
    const lines = ['apps/built.yaml: count: 2', 'apps/chart.yaml: replicas: 3'];
    expect(changed.map(({ findings }) => lineOf(findings[0]!.locations[0])).sort()).toEqual(lines);
    const matching = fixes.filter(({ title }) => title.startsWith('Match the live value'));
    expect(matching.map(({ edits }) => lineOf(edits[0])).sort()).toEqual(lines);
  });

  test('a child keeps what others added to it, and is followed into the working tree even with no marks', async () => {
    const patch = (name: string, body: object) => {
      const url = `/apis/argoproj.io/v1alpha1/namespaces/argocd/applications/${name}?fieldManager=updater`;
      return plane.request('PATCH', url, body, 'application/merge-patch+json');
    };
    const mark = (id: string | null) => ({ metadata: { annotations: { 'argocd.argoproj.io/tracking-id': id } } });
    const suffix = (nameSuffix: string | null) => ({ spec: { source: { kustomize: { nameSuffix } } } });
    onTestFinished(async () => {
      await patch('built', suffix(null));
      await patch('plain', mark('root:argoproj.io/Application:argocd/plain'));
    });
    await Promise.all([patch('built', suffix('-b')), patch('plain', mark(null))]);
    const { news } = await check(edited('apps/plain.yaml', '*.json', 'web.*'));
    expect(news).toEqual([
      'change Application argocd/plain drift-reverted .metadata.annotations.argocd.argoproj.io/tracking-id',
      'create Deployment built/eu-web-b',
      'delete Deployment built/eu-web object-deleted',
      'delete Deployment plain/web object-deleted',
    ]);
  });

  test("follows an Application's project, namespace metadata and cluster", async () => {
    const managedNamespaceMetadata = { labels: { team: 'shop' } };
    const project = { apiVersion: ROOT.apiVersion, kind: 'AppProject', metadata: { name: 'narrow' } };
    const { news } = await check({
      'apps/project.yaml': yaml({
        ...project,
        spec: { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }], namespaceResourceWhitelist: [] },
      }),
      ...edited('apps/built.yaml', 'project: default', 'project: narrow'),
      ...edited('apps/chart.yaml', HERE, 'https://far.example.com'),
      'apps/plain.yaml': yaml({
        ...PLAIN,
        spec: { ...PLAIN.spec, syncPolicy: { ...PLAIN.spec.syncPolicy, managedNamespaceMetadata } },
      }),
      'plain/web.yaml': yaml(deployment({ replicas: 1 }, { annotations: { 'helm.sh/hook': 'test' } })),
    });
    expect(news.filter((line) => !line.includes('argocd/'))).toEqual([
      'change Namespace /plain',
      'delete Deployment plain/web object-deleted',
      'rejected Deployment built/eu-web apply-rejected .kind',
      'unchanged ConfigMap chart/shop object-orphaned',
      'unchanged Deployment chart/web object-orphaned',
    ]);
  });

  test("knows this cluster under Argo CD's own name for it, and sees through a set that asks a server", async () => {
    const named = application('named', { path: 'far' }, { destination: { name: 'main', namespace: 'named' } });
    delete named.metadata.finalizers;
    const generators = [{ matrix: { generators: [{ scmProvider: {} }, ...SET.spec.generators] } }];
    const set = { ...SET, spec: { ...SET.spec, generators } };
    const url = '/apis/argoproj.io/v1alpha1/namespaces/argocd';
    const setSpec = (spec: object) =>
      plane.request('PATCH', `${url}/applicationsets/teams`, { spec }, 'application/merge-patch+json');
    onTestFinished(async () => {
      await Promise.all([setSpec(SET.spec), plane.request('DELETE', `${url}/applications/named`)]);
    });
    await Promise.all([plane.request('POST', `${url}/applications`, named), setSpec(set.spec)]);
    await deploy(named, [configMap('far', { a: '0' })]);
    const { news } = await check({
      'apps/teams.yaml': yaml(set),
      'teams/blue': null,
      'teams/green/a.yaml': yaml(KEPT),
    });
    expect(news).toEqual([
      'change ConfigMap named/far',
      'delete Application argocd/team-blue object-deleted',
      'delete ConfigMap team-blue/blue object-deleted',
      'unchanged ApplicationSet argocd/teams not-checked',
    ]);
  });

  test('Applications that deploy each other hide none of the units below them', async () => {
    const mark = (owner: string | null) => {
      const annotations = { 'argocd.argoproj.io/tracking-id': owner && `${owner}:argoproj.io/Application:argocd/root` };
      const url = '/apis/argoproj.io/v1alpha1/namespaces/argocd/applications/root';
      return plane.request('PATCH', url, { metadata: { annotations } }, 'application/merge-patch+json');
    };
    const units = async () => [...new Set((await check()).objects.map(({ unit }) => unit.key))].sort();
    const all = await units();
    await mark('plain');
    onTestFinished(async () => void (await mark(null)));
    expect(await units()).toEqual(expect.arrayContaining(all));
  });

  test('--gitops starts from an Application of an Argo CD that runs elsewhere', async () => {
    const spoke = application('spoke', { path: 'far' }, { destination: { name: 'eu-1', namespace: 'spoke' } });
    await deploy(spoke, [configMap('far', { a: '0' }), configMap('gone', {})], false);
    const { news } = await check({ 'hub/spoke.yaml': yaml(spoke) }, { gitops: [join(root, 'hub/spoke.yaml')] });
    expect(news).toEqual(['change ConfigMap spoke/far', 'delete ConfigMap spoke/gone object-deleted']);
  });

  test('an open file is checked through its Application, as it is typed', async () => {
    const client = await LspClient.start({ env, folder: root });
    const codes = (document: { uri: string }, wanted: string[]) =>
      client.until(
        () =>
          client.published
            .get(document.uri)
            ?.diagnostics.map(({ code }) => code)
            .join() === wanted.join(),
        () => JSON.stringify([...client.published]),
      );
    try {
      const web = client.open(join(root, 'plain/web.yaml'));
      await codes(web, []);
      web.replace('replicas: 1', 'replicas: -1');
      await codes(web, ['apply-rejected']);
      const apps = client.open(join(root, 'apps/plain.yaml'));
      apps.replace('path: plain', 'path: plain/more');
      await codes(apps, ['object-deleted']);
      await codes(web, []);
    } finally {
      await client.stop();
    }
  });
});

describe('one object', () => {
  const SYNC = 'apply --validate=warn --field-manager=argocd-controller';

  test('a binding whose role changes is made again, and an unknown field is dropped', async () => {
    const scene = await Scene.open(plane);
    const options = { applier: 'argocd' } as const;
    const binding = (name: string) => ({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      metadata: { name: 'web', namespace: scene.namespace },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
    });
    await scene.kubectl(SYNC, binding('view'));
    const before = await scene.live(binding('view'));
    const report = await scene.checkObject(binding('edit'), options);
    expect([report.outcome, told(report)]).toEqual(['change', ['object-deleted']]);
    await scene.kubectl('auth reconcile', binding('edit'));
    await scene.kubectl(SYNC, binding('edit'));
    const after = await scene.live(binding('edit'));
    expect([after.roleRef, after.metadata.uid === before.metadata.uid]).toEqual([report.result()!.roleRef, false]);

    const odd = deployment({ replica: 2 });
    await scene.expectTrue(await scene.checkObject(odd, options), () => scene.kubectl(SYNC, odd));
  });

  test('a reader who cannot read the Application, or what it may prune, is never told that all is clear', async () => {
    const app = application('replaced', { path: 'far' }, { syncPolicy: { syncOptions: ['Replace=true'] } });
    await create(app);
    await deploy(app, [configMap('far', { a: '1' })]);
    const added = { data: { theirs: '1' } };
    await plane.request('PATCH', '/api/v1/namespaces/replaced/configmaps/far', added, 'application/merge-patch+json');
    // The rules of `view` are gathered by a controller, from this role.
    await plane.must([
      'create',
      'clusterrolebinding',
      'view',
      '--clusterrole=system:aggregate-to-view',
      '--user=limited',
    ]);
    const asked = { files: [join(root, 'far/all.yaml')], namespace: 'replaced' };
    expect((await check({}, asked)).news).toEqual([
      'change ConfigMap replaced/far not-deployed silent-overwrite .data.theirs',
    ]);
    const limited = await check({}, { ...asked, context: 'limited' });
    expect(limited.changed).toMatchObject([{ outcome: 'unknown', findings: [{ reason: 'forbidden' }] }]);
    expect((await check({}, { context: 'limited' })).news).toEqual(['unknown Repository /platform not-checked']);
    const unplaced = await check({}, { files: asked.files, context: 'limited' });
    expect(unplaced.objects[0]!.unverified.map(({ name }) => name)).toContain('Kustomization or Application');
    const gitops = [join(root, 'hub/app.yaml')];
    const given = await check({ 'hub/app.yaml': yaml(app) }, { context: 'limited', gitops });
    expect(given.news).toContain('unknown Application argocd/replaced not-checked');
  });
});
