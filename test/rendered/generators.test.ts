import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { kustomize } from '../../scripts/programs';
import { loadBuiltIn, RECORDED_VERSIONS } from '../../server/src/cluster/memory/built-in';
import { MemoryCluster } from '../../server/src/cluster/memory/memory-cluster';
import { generatedBy } from '../../server/src/tools/argocd/sets/applications';
import { registeredClusters } from '../../server/src/tools/argocd/sets/clusters';
import { diskTree } from '../../server/src/tree/disk';
import { World } from '../../server/src/world/world';
import { notesOf, RECORDING, SECRETS, SETS } from '../controllers/cluster-sets';
import {
  application,
  ARGO_CD,
  configMap,
  deployment,
  type Files,
  namespace,
  objectsIn,
  printout,
  secret,
  setUp,
  withRenderers,
  yaml,
} from '../support/memory';

const template = (name: string, more = '') => `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-${name}
  namespace: {{ .Release.Namespace }}${more}
data:
  size: {{ .Values.size | quote }}
  all: {{ toJson .Values | quote }}
`;
const chartIn = (dir: string): Files => ({
  [`${dir}/Chart.yaml`]: { apiVersion: 'v2', name: 'cache', version: '1.0.0' },
  [`${dir}/values.yaml`]: { size: 'small', colour: 'red', list: [1, 2] },
  [`${dir}/templates/map.yaml`]: template('map'),
});
const settings = (buildOptions: string) =>
  configMap('argocd-cm', { 'kustomize.buildOptions': buildOptions }, { namespace: 'argocd' });
const viaPlugin = () => {
  const app = application('app', 'app');
  app.spec.source.plugin = { name: 'with-helm' };
  return app;
};
const inflating = (entry: object = {}) => ({ helmCharts: [{ name: 'cache', releaseName: 'cache', ...entry }] });

describe('helmCharts', () => {
  test('give the objects that Kustomize builds', async () => {
    const entries = {
      inline: { valuesInline: { size: 'large', colour: null, list: [3] } },
      files: { valuesFile: 'a.yaml', additionalValuesFiles: ['b.yaml'], valuesInline: { size: 'large', b: 0 } },
      merge: { valuesMerge: 'merge', valuesInline: { size: 'large', more: 1 }, namespace: 'default' },
      replace: { valuesMerge: 'replace', valuesFile: 'a.yaml', valuesInline: { colour: null } },
    };
    const hook = (event: string) => `\n  annotations: {helm.sh/hook: ${event}}`;
    const project = setUp(
      {
        ...chartIn('base/charts/cache'),
        ...chartIn('app/vendor/cache-1.0.0/cache'),
        'app/vendor/cache-1.0.0/cache/templates/hook.yaml': template('hook', hook('pre-install')),
        'base/a.yaml': { size: 'from a', a: 1 },
        'base/b.yaml': { b: 2 },
        'base/kustomization.yaml': {
          helmCharts: Object.entries(entries).map(([releaseName, more]) => ({ name: 'cache', releaseName, ...more })),
        },
        'app/kustomization.yaml': {
          namespace: 'shop',
          namePrefix: 'prod-',
          resources: ['../base'],
          helmGlobals: { chartHome: 'vendor' },
          helmCharts: [{ name: 'cache', version: '1.0.0', repo: 'https://charts.test', skipHooks: true }],
          patches: [{ target: { name: 'inline-map' }, patch: '- {op: add, path: /data/patched, value: x}' }],
        },
        '.applylens.yaml': { rules: [{ files: 'app/**', flags: '--enable-helm' }] },
      },
      { live: [...ARGO_CD, namespace('shop'), viaPlugin()], env: withRenderers(), git: true },
    );
    const printed = execFileSync(kustomize(), ['build', '--enable-helm', project.path('app')], {
      env: { ...withRenderers(), HOME: project.root },
    });
    const gist = (objects: any[]) =>
      Object.fromEntries(objects.map(({ metadata, data }) => [`${metadata.namespace}/${metadata.name}`, data]));
    const report = await project.check();
    expect([report.problems, report.objects.length]).toEqual([[], 5]);
    expect(gist(report.objects.map((object) => object.result()))).toEqual(gist(objectsIn(printed.toString())));
  });

  test('need their flag, and have findings and fixes on the line of a value', async () => {
    const kustomization =
      'helmCharts:\n  - name: cache\n    releaseName: cache\n    valuesInline:\n      size: large\n';
    const template = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: cache}\ndata:\n  size: {{ .Values.size }}\n';
    const project = setUp(
      {
        ...chartIn('app/charts/cache'),
        'app/charts/cache/templates/map.yaml': template,
        'app/kustomization.yaml': kustomization,
      },
      { env: withRenderers() },
    );
    expect(printout(await project.check({ kustomize: 'app' }))).toEqual([expect.stringContaining('--enable-helm')]);
    const options = { kustomize: 'app', enableHelm: true, serverSide: true };
    await project.deploy(options);
    await project.cluster.patch('configmap/cache', { data: { size: 'huge' } }, 'someone');
    const [finding] = (await project.check(options)).objects[0].findings;
    const line = { file: project.path('app/kustomization.yaml'), range: { start: { line: 4 } } };
    expect([finding.code, finding.locations[0]]).toMatchObject(['ssa-conflict', line]);
    const match = (await finding.fixes()).find(({ title }) => title.startsWith('Match'));
    expect(match!.edits).toMatchObject([{ ...line, newText: 'huge' }]);
  });

  test('have their lines in a run that finds only those of findings', async () => {
    const project = setUp(
      {
        ...chartIn('app/charts/cache'),
        'app/charts/cache/templates/map.yaml':
          'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.size }}\n',
        'app/kustomization.yaml': inflating({ valuesInline: { size: 'Not_Valid' } }),
      },
      { env: withRenderers() },
    );
    const options = { kustomize: project.path('app'), enableHelm: true };
    const { objects } = await project.lens.check({ options });
    const line = { file: project.path('app/kustomization.yaml'), range: { start: { line: 4 } } };
    expect(objects[0].findings[0].locations[0]).toMatchObject(line);
  });

  test("follow argocd-cm's build options, or the command of a plugin", async () => {
    const files = { ...chartIn('app/charts/cache'), 'app/kustomization.yaml': inflating() };
    const check = async (...live: object[]) =>
      printout(await setUp(files, { live: [...ARGO_CD, ...live], env: withRenderers() }).check());
    const created = ['create ConfigMap cache-map'];
    expect(await check(application('app', 'app'), settings('--enable-helm'))).toEqual(created);
    expect(await check(application('app', 'app'), settings(''))).toEqual([
      expect.stringContaining('Add --enable-helm to kustomize.buildOptions'),
    ]);
    const plugins = (command: string) => {
      const plugin = {
        metadata: { name: 'with-helm' },
        spec: { generate: { command: ['sh', '-c'], args: [command] } },
      };
      return configMap('argocd-cmp-cm', { 'with-helm.yaml': JSON.stringify(plugin) }, { namespace: 'argocd' });
    };
    expect(await check(viaPlugin(), plugins('kustomize build --enable-helm'))).toEqual(created);
    expect(await check(viaPlugin(), plugins('kustomize build --enable-helm | envsubst'))).toEqual([
      'unknown Application argocd/app: not-checked (beyond-model)',
    ]);
  });

  test('that are not downloaded leave the rest checked, and nothing is said to be deleted', async () => {
    const files = { ...chartIn('app/charts/cache'), 'app/web.yaml': deployment('web') };
    const project = setUp(
      { ...files, 'app/kustomization.yaml': { resources: ['web.yaml'], ...inflating() } },
      { live: [...ARGO_CD, application('app', 'app'), settings('--enable-helm')], env: withRenderers() },
    );
    await project.deploy();
    const remote = inflating({ repo: 'https://charts.test', version: '2.0.0' });
    project.write({ 'app/kustomization.yaml': { resources: ['web.yaml'], ...remote } });
    expect(printout(await project.check())).toEqual([
      'unchanged Deployment web',
      'unknown Application argocd/app: not-checked (not-fetched)',
    ]);
  });
});

test('a remote resource that is not downloaded leaves the rest checked, if the rest does not depend on it', async () => {
  const project = setUp(
    { 'app/web.yaml': deployment('web'), 'app/old.yaml': configMap('old') },
    { live: [...ARGO_CD, application('app', 'app')], env: withRenderers() },
  );
  await project.deploy();
  const check = async (more: object, options = {}) => {
    const resources = ['web.yaml', 'https://files.test/all.yaml'];
    return printout(await project.write({ 'app/kustomization.yaml': { resources, ...more } }).check(options));
  };
  const gap = 'unknown Application argocd/app: not-checked (not-fetched)';
  expect(await check({})).toEqual(['unchanged Deployment web', gap]);
  expect(await check({}, { kustomize: 'app' })).toEqual([
    'unchanged Deployment web',
    expect.stringContaining('not-fetched'),
  ]);
  expect(await check({ namePrefix: 'p-' })).toEqual([gap]);
  expect(await check({ patches: [{ patch: yaml(configMap('remote')) }] })).toEqual([gap]);
  expect(await check({ components: ['https://git.test/team/repo//component'] })).toEqual([gap]);
});

describe('a generator plugin', () => {
  const cipher = 'ENC[AES256_GCM,data:AAAA,type:str]';
  const encrypted = (name: string, annotations?: object) => ({
    ...secret(name, {}, { annotations }),
    stringData: { token: cipher },
    sops: { mac: cipher },
  });
  const plugin = (kind: string, more: object = {}) => ({
    apiVersion: 'example.com/v1',
    kind,
    metadata: { name: 'made', annotations: { 'config.kubernetes.io/function': 'exec: {path: ./run}' } },
    ...more,
  });
  const withPlugins = (files: Files, buildOptions = '--enable-alpha-plugins --enable-exec') =>
    setUp(
      {
        'app/kustomization.yaml': { namePrefix: 'p-', resources: ['web.yaml'], generators: ['plugins.yaml'] },
        'app/web.yaml': [deployment('web'), secret('base', { token: 'placeholder' })],
        'app/run': '#!/bin/sh\ntouch "$(dirname "$0")/ran"\n',
        ...files,
      },
      { live: [...ARGO_CD, application('app', 'app'), settings(buildOptions)], env: withRenderers() },
    );

  test('that decrypts is left out, and its Secrets are there with unknown values', async () => {
    const builtIn = { apiVersion: 'builtin', kind: 'ConfigMapGenerator', metadata: { name: 'map' }, literals: ['a=1'] };
    const project = withPlugins({
      'app/plugins.yaml': [
        plugin('ksops', { files: ['../login.enc.yaml'], secretFrom: [{ metadata: { name: 'env' }, envs: ['.env'] }] }),
        plugin('SopsSecretGenerator', { disableNameSuffixHash: true }),
        { ...builtIn, options: { disableNameSuffixHash: true } },
      ],
      'login.enc.yaml': [encrypted('login'), encrypted('base', { 'kustomize.config.k8s.io/behavior': 'replace' })],
    });
    expect(printout(await project.check()).sort()).toEqual([
      'create ConfigMap p-map',
      'create Deployment p-web',
      ...['base', 'env', 'login', 'made'].map((name) => `unknown Secret p-${name}: not-checked (fragment)`),
    ]);
    expect(existsSync(project.path('app/ran'))).toBe(false);
  });

  test('leaves the rest as Kustomize builds it when the plugin runs', async () => {
    const uses = deployment('web');
    uses.spec.template.spec.containers[0].envFrom = ['login', 'base'].map((name) => ({ secretRef: { name } }));
    const secrets = [encrypted('login'), encrypted('base', { 'kustomize.config.k8s.io/behavior': 'replace' })];
    const decrypted = secrets.map(({ sops, ...rest }) => ({ ...rest, stringData: { token: 'clear' } }));
    const project = setUp(
      {
        'base/kustomization.yaml': { namePrefix: 'p-', resources: ['web.yaml'], generators: ['plugins.yaml'] },
        'base/web.yaml': [uses, secret('base', { token: 'placeholder' })],
        'base/plugins.yaml': plugin('ksops', {
          files: ['login.enc.yaml'],
          secretFrom: [{ metadata: { name: 'env' } }],
        }),
        'base/login.enc.yaml': secrets,
        // Like KSOPS, it prints the decrypted objects of `files`, and a Secret for each entry of `secretFrom`.
        'base/run': `#!/bin/sh\ncat > /dev/null\ncat <<'END'\n${yaml(...decrypted, secret('env', { token: 'clear' }))}END\n`,
        'app/kustomization.yaml': {
          namespace: 'default',
          nameSuffix: '-prod',
          labels: [{ pairs: { env: 'prod' } }],
          resources: ['../base'],
          patches: [{ target: { name: 'login' }, patch: '- {op: add, path: /metadata/labels, value: {a: b}}' }],
        },
      },
      { env: withRenderers(), git: true },
    );
    chmodSync(project.path('base/run'), 0o755);
    const words = ['build', '--enable-alpha-plugins', '--enable-exec', project.path('app')];
    const built = objectsIn(execFileSync(kustomize(), words).toString());
    const { objects } = await project.check({ kustomize: 'app' });
    const named = (kind: string, name: string) => `${kind} ${name}`;
    expect(objects.map(({ kind, name }) => named(kind, name)).sort()).toEqual(
      built.map(({ kind, metadata }) => named(kind, metadata.name)).sort(),
    );
    const web = objects.find(({ kind }) => kind === 'Deployment')!;
    expect(web.result()).toMatchObject(built.find(({ kind }) => kind === 'Deployment'));
    expect(web.findings).toEqual([]);
  });

  test("leaves an encrypted object's parts in clear checked", async () => {
    const login = { ...encrypted('login'), type: 'example.com/token' };
    const project = withPlugins({
      'app/plugins.yaml': plugin('ksops', { files: ['login.yaml'] }),
      'app/login.yaml': login,
    });
    project.cluster.add({ ...secret('p-login', { token: 'hunter2' }), type: 'Opaque' });
    const report = await project.check();
    expect(printout(report)).toContain('rejected Secret p-login: apply-rejected .type, not-checked (fragment)');
    expect(report.objects.find(({ name }) => name === 'p-login')!.result()).toBeUndefined();
  });

  test('that is not known is a gap, and an error if Argo CD runs no plugins', async () => {
    const files = { 'app/plugins.yaml': plugin('PolicyGenerator') };
    expect(printout(await withPlugins(files).check()).sort()).toEqual([
      'create Deployment p-web',
      'create Secret p-base',
      'unknown Application argocd/app: not-checked (beyond-model)',
    ]);
    expect(printout(await withPlugins(files, '').check())).toEqual([expect.stringContaining('plugins disabled')]);
  });
});

test("a clusters generator takes its clusters from Argo CD's Secrets", async () => {
  const labels = { 'argocd.argoproj.io/secret-type': 'cluster', env: 'prod' };
  const cluster = secret(
    'own',
    { name: 'own', server: 'https://kubernetes.default.svc' },
    { namespace: 'argocd', labels },
  );
  const { spec } = application('', 'envs/{{metadata.labels.env}}');
  const set = {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name: 'all', namespace: 'argocd' },
    spec: { generators: [{ clusters: {} }], template: { metadata: { name: '{{name}}' }, spec } },
  };
  const files = { 'envs/prod/map.yaml': configMap('prod'), 'envs/test/map.yaml': configMap('test') };
  const project = setUp(files, { live: [...ARGO_CD, cluster, set], git: true });
  expect(printout(await project.check()).filter((line) => line.includes('ConfigMap'))).toEqual([
    'create ConfigMap prod',
  ]);
});

test('clusters generators give the Applications that the real Argo CD has made of them', async () => {
  const cluster = new MemoryCluster('test', await loadBuiltIn(RECORDED_VERSIONS[0]), SECRETS);
  const clusters = await registeredClusters(new World(cluster, cluster.reader), 'argocd');
  const job = {
    clusters,
    isStrict: false,
    environment: { tree: diskTree(), env: withRenderers() },
    read: new Set<string>(),
    filesOf: () => Promise.reject(new Error('No set has a git generator.')),
  };
  const generated = await Promise.all(
    SETS.map((set) => generatedBy(set as any, { ...job, isGo: set.spec.goTemplate })),
  );
  expect(notesOf(generated.flat())).toEqual(JSON.parse(readFileSync(RECORDING, 'utf8')));
});

test('a finding lands on its own line of the values that a parent chart prints into an Application', async () => {
  const { spec } = application('', 'jobs');
  const child = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: jobs, namespace: argocd}
spec:
  project: default
  destination: ${JSON.stringify(spec.destination)}
  source:
    repoURL: ${spec.source.repoURL}
    path: jobs
    helm:
      values: |
        {{- toYaml .Values.jobs | nindent 8 }}
`;
  const project = setUp(
    {
      'apps/Chart.yaml': { apiVersion: 'v2', name: 'apps', version: '1.0.0' },
      'apps/templates/jobs.yaml': child,
      'apps/values.yaml': 'jobs:\n  name: Not_Valid\n  paused: true\n  worker: Not_Valid\n',
      'jobs/Chart.yaml': { apiVersion: 'v2', name: 'jobs', version: '1.0.0' },
      'jobs/templates/map.yaml':
        'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.name }}\n---\n' +
        'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: switch\ndata:\n  paused: {{ .Values.paused }}\n',
    },
    { live: [...ARGO_CD, application('apps', 'apps')], env: withRenderers() },
  );
  const { objects } = await project.check();
  const lines = ['Not_Valid', 'switch'].map((name) => {
    const { file, range } = objects.find((each) => each.name === name)!.findings[0].locations[0];
    return [file, range.start.line];
  });
  expect(lines).toEqual([1, 2].map((line) => [project.path('apps/values.yaml'), line]));
});
