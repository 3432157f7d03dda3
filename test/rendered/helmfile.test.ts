import { execFile } from 'node:child_process';
import { chmodSync, existsSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { helm, helmfile, kustomize, pathWith } from '../../scripts/programs';
import type { Options } from '../../server/src/analysis';
import { serveRepositories } from '../controllers/git-server';
import { branched, change, git } from '../support/git';
import {
  configMap,
  deployment,
  type Files,
  helmRecord,
  namespace,
  objectsIn,
  printout,
  type Project,
  setUp,
  yaml,
} from '../support/memory';

const env = (major: 3 | 4 = 4) => ({
  PATH: pathWith(helm(major), helmfile(), kustomize()),
  API_TOKEN: 'hunter2-from-outside',
});
const CHART: Files = {
  'app/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
  'app/values.yaml': { mode: 'slow' },
  'app/templates/map.yaml':
    'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n{{- range $k, $v := .Values }}\n  {{ $k }}: {{ $v | quote }}\n{{- end }}\n',
};
const release = (name: string, more: object = {}) => ({ name, chart: './app', ...more });

test('helmfile runs only if that is allowed, and its hooks never do', async () => {
  const project = setUp({ ...CHART, 'helmfile.yaml': '' }, { env: env() });
  const touch = (name: string) => ({ events: ['prepare', 'cleanup'], command: 'touch', args: [project.path(name)] });
  project.write({ 'helmfile.yaml': { hooks: [touch('a')], releases: [release('web', { hooks: [touch('b')] })] } });
  const refused = ['unknown Helmfile helmfile.yaml: not-checked (not-allowed)'];
  expect(printout(await project.check())).toEqual(refused);
  expect(printout(await project.check({ runHelmfile: true }))).toEqual(['create ConfigMap web']);
  expect(['a', 'b'].map((name) => existsSync(project.path(name)))).toEqual([false, false]);
  project.write({ '.applylens.yaml': { rules: [{ files: 'helmfile.yaml', flags: '--helmfile helmfile.yaml' }] } });
  expect(printout(await project.check())).toEqual(refused);
  project.write({ '.applylens.yaml': { rules: [{ files: 'helmfile.yaml', flags: '--run-helmfile' }] } });
  await expect(project.check()).rejects.toThrow('--run-helmfile is not allowed in .applylens.yaml');
});

test('environments, templates, selectors and conditions decide the releases and their values', async () => {
  const state = `environments:
  prod: {values: [{size: large, extra: {enabled: false}}]}
---
releases:
  - name: web
    chart: ./app
    labels: {tier: front}
    values: [plain.yaml, missing.yaml, sized.yaml.gotmpl, {inline: "{{ .Environment.Name }}"}]
    missingFileHandler: Warn
    secrets: [secrets.yaml]
    set: [{name: flag, value: "a,b"}]
  - {name: extra, chart: ./app, labels: {tier: front}, condition: extra.enabled}
  - {name: db, chart: "oci://registry.test/charts/db", version: 1.0.0}
`;
  const cipher = 'ENC[AES256_GCM,data:AAAA,type:str]';
  const project = setUp(
    {
      ...CHART,
      'helmfile.yaml.gotmpl': state,
      'plain.yaml': { mode: 'fast' },
      'secrets.yaml': { password: cipher, sops: { mac: cipher } },
      'sized.yaml.gotmpl': 'size: {{ .Values.size }}\ntoken: {{ requiredEnv "API_TOKEN" }}\n',
    },
    { env: env() },
  );
  const prod = { helmfile: project.path('helmfile.yaml.gotmpl'), runHelmfile: true, environment: 'prod' };
  const report = await project.check(prod);
  expect(printout(report)).toEqual(['create ConfigMap web', 'unknown Release db: not-checked (not-fetched)']);
  const data = { mode: 'fast', size: 'large', inline: 'prod', flag: 'a,b', token: '***', password: '***' };
  expect(report.objects[0].result()!.data).toEqual(data);
  expect(printout(await project.check({ ...prod, selector: 'tier=front' }))).toEqual(['create ConfigMap web']);
  expect(printout(await project.check({ ...prod, environment: 'nowhere' }))).toEqual([
    expect.stringContaining('helmfile fails: '),
  ]);
});

test('a release that is not installed is deleted, and a refusal stops the releases that need it', async () => {
  const old = configMap('old');
  const releases = [release('old', { installed: false }), release('web', { needs: ['bad'] }), release('bad')];
  const project = setUp(
    {
      ...CHART,
      'helmfile.yaml': { releases },
      'app/templates/bad.yaml': `{{ if eq .Release.Name "bad" }}${JSON.stringify(configMap('No_Name'))}{{ end }}`,
    },
    { env: env(), live: [old, helmRecord('old', 'default', [old])] },
  );
  const { objects } = await project.check({ runHelmfile: true });
  const fates = Object.fromEntries(objects.map(({ name, outcome, blockedBy }) => [name, [outcome, blockedBy?.name]]));
  expect(fates).toMatchObject({ old: ['delete', undefined], No_Name: ['rejected', undefined], web: ['create', 'bad'] });
});

/** What `helmfile template` prints, and what is predicted, by the name of each object. */
async function bothRenders(project: Project, options: Options = {}, major: 3 | 4 = 4) {
  const { stdout } = await promisify(execFile)(helmfile(), ['--quiet', 'template', '--skip-deps'], {
    cwd: project.root,
    env: { ...env(major), HOME: project.path('../home'), HELMFILE_UPGRADE_NOTICE_DISABLED: 'true' },
  });
  const report = await project.check({ runHelmfile: true, ...options });
  expect(printout(report).filter((line) => !line.startsWith('create'))).toEqual([]);
  const gist = (objects: any[]) =>
    Object.fromEntries(
      objects.map(({ metadata: { name, namespace = 'default', labels }, data }) => [
        name,
        [namespace, labels?.team, data],
      ]),
    );
  return { report, real: gist(objectsIn(stdout)), predicted: gist(report.objects.map((each) => each.result())) };
}

test('releases that helmfile rewrites or makes a chart for give the objects that `helmfile template` prints', async () => {
  const target = { version: 'v1', kind: 'ConfigMap', name: 'web' };
  const labels = { labels: { team: 'red' }, fieldSpecs: [{ path: 'metadata/labels', create: true }] };
  const releases = [
    release('web', {
      values: [{ size: 1000000, step: 'chart' }],
      set: [{ name: 'count', value: 1000000 }],
      strategicMergePatches: ['patch.yaml'],
      jsonPatches: [
        { target, patch: ['mode', 'step'].map((key) => ({ op: 'add', path: `/data/${key}`, value: 'json' })) },
      ],
      transformers: [{ apiVersion: 'builtin', kind: 'LabelTransformer', metadata: { name: 'team' }, ...labels }],
    }),
    release('moved', { forceNamespace: 'kube-system' }),
    { name: 'plain', chart: './plain' },
    { name: 'built', chart: './built', namespace: 'kube-system', values: [{ namePrefix: 'outer-' }] },
  ];
  const files = {
    ...CHART,
    'helmfile.yaml': { releases },
    'patch.yaml': configMap('web', { step: 'merge', braces: '{{ kept }}' }),
    'plain/deep/map.yaml': configMap('plain', { a: 'b' }),
    'built/kustomization.yaml': { namePrefix: 'inner-', resources: ['map.yaml'] },
    'built/map.yaml': configMap('map', { a: 'b' }),
  };
  const { real, predicted } = await bothRenders(
    setUp(files, { env: env(), git: true, live: [namespace('kube-system')] }),
  );
  expect(predicted).toEqual(real);
  expect(Object.keys(real).sort()).toEqual(['moved', 'outer-inner-map', 'plain', 'web']);
});

test('a chart from Git and added dependencies give the objects that `helmfile template` prints', async () => {
  const project = setUp(CHART, { env: env(), git: true });
  const served = project.path('../served');
  const subchart = (dir: string, name: string) => ({
    [`${dir}/Chart.yaml`]: yaml({ apiVersion: 'v2', name, version: '1.0.0' }),
    [`${dir}/templates/map.yaml`]: yaml(configMap('{{ .Release.Name }}-{{ .Chart.Name }}', { a: '{{ .Values.a }}x' })),
  });
  change(join(served, 'charts.git'), subchart('charts/far', 'far'));
  git(branched(join(served, 'charts.git')), 'tag', 'v1');
  const server = await serveRepositories(served);
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/charts.git`;
  const dependencies = ['first', 'off'].map((alias) => ({ chart: './part', version: '1.0.0', alias }));
  const releases = [
    { name: 'git', chart: `git::${url}@charts/far?ref=v1` },
    release('web', { dependencies, values: [{ first: { a: 'b' }, off: { enabled: false } }] }),
  ];
  project.write({ ...subchart('part', 'part'), 'app/templates/map.yaml': null, 'helmfile.yaml': { releases } });
  expect(printout(await project.check({ runHelmfile: true }))).toContain(
    'unknown Release git: not-checked (not-fetched)',
  );
  const { real, predicted } = await bothRenders(project, { fetch: true });
  expect(predicted).toEqual(real);
  expect(Object.keys(real).sort()).toEqual(['git-far', 'web-first']);
});

test('a dependency that is not downloaded leaves the other releases checked', async () => {
  const releases = [release('web'), release('more', { dependencies: [{ chart: 'far/raw', version: '1.0.0' }] })];
  const repositories = [{ name: 'far', url: 'http://127.0.0.1:1' }];
  // The other release may make the ConfigMap that this needs.
  const web = deployment('web');
  web.spec.template.spec.containers[0].envFrom = [{ configMapRef: { name: 'shared' } }];
  const files = { ...CHART, 'app/templates/map.yaml': web, 'helmfile.yaml': { releases, repositories } };
  const report = await setUp(files, { env: env() }).check({ runHelmfile: true });
  expect(printout(report)).toEqual(['create Deployment web', 'unknown Release more: not-checked (not-fetched)']);
  expect(report.objects[1].findings[0].locations[0].range.start.line).toBe(3);
});

test('a post-renderer is run, and what it brings in from outside is hidden', async () => {
  const web = release('web', { postRenderer: './post.sh', postRendererArgs: ['fast'], values: [{ token: 'TOKEN' }] });
  const script = '#!/bin/sh\nsed "s/slow/$1/; s/name: web/name: renamed/; s/TOKEN/$API_TOKEN/"\n';
  const project = setUp(
    { ...CHART, 'helmfile.yaml': { releases: [web] }, 'post.sh': script },
    { env: env(3), git: true },
  );
  chmodSync(project.path('post.sh'), 0o755);
  const { real, predicted } = await bothRenders(project, {}, 3);
  expect(real).toEqual({ renamed: ['default', undefined, { mode: 'fast', token: 'hunter2-from-outside' }] });
  expect(predicted).toEqual({ renamed: ['default', undefined, { mode: 'fast', token: '***' }] });
});

test('a value that is made from a secret stays hidden when a patch or a post-renderer moves it in its list', async () => {
  const podWith = (name: string, env: object[]) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name },
    spec: { containers: [{ name: 'web', env, image: 'web' }] },
  });
  const values = ['values.yaml.gotmpl'];
  const releases = [
    release('patched', {
      values,
      strategicMergePatches: [podWith('pod-patched', [{ name: 'FIRST', value: 'added' }])],
    }),
    release('piped', { values, postRenderer: './post.sh' }),
  ];
  const files = {
    ...CHART,
    'app/templates/map.yaml': podWith('pod-{{ .Release.Name }}', [
      { name: 'KEY', value: 'x{{ upper .Values.token }}' },
    ]),
    'values.yaml.gotmpl': 'token: {{ requiredEnv "API_TOKEN" }}\n',
    'helmfile.yaml': { releases },
    'post.sh': '#!/bin/sh\nawk \'/- name: KEY/ { first = $0; sub(/KEY/, "FIRST", first); print first } { print }\'\n',
  };
  const project = setUp(files, { env: env(3) });
  const report = await project.check({ runHelmfile: true });
  const shown = report.objects.map((object) => object.result() as any);
  expect(shown.map((pod) => pod.spec.containers[0].env.map(({ name }: any) => name))).toEqual([
    ['FIRST', 'KEY'],
    ['FIRST', 'KEY'],
  ]);
  expect(shown.map((pod) => pod.spec.containers[0].env[1].value)).toEqual(['***', '***']);
});

test('a review shows the release that a branch edits, and does not delete one that only leaves the helmfile', async () => {
  const releases = [release('web', { values: ['web.yaml'] }), release('forgotten')];
  const files = { ...CHART, 'helmfile.yaml': { releases }, 'web.yaml': { mode: 'slow' } };
  const project = setUp(files, { env: env(), git: true });
  await project.deploy({ runHelmfile: true });
  project.write({ 'helmfile.yaml': { releases: releases.slice(0, 1) }, 'web.yaml': { mode: 'fast' } });
  const lines = printout(await project.review({ runHelmfile: true }));
  expect(lines.filter((line) => !line.startsWith('unchanged'))).toEqual(['change ConfigMap web']);
});

test('offline, a release is upgraded from what the base installs', async () => {
  const files = {
    ...CHART,
    'app/templates/old.yaml': configMap('old'),
    'helmfile.yaml': { releases: [release('web')] },
  };
  const project = setUp(files, { env: env(), git: true }).write({ 'app/templates/old.yaml': null });
  for (const input of [{ helmfile: project.path('helmfile.yaml') }, {}]) {
    const report = await project.review({ ...input, runHelmfile: true, offline: true });
    expect(printout(report)).toEqual(['delete ConfigMap old: object-deleted']);
  }
});
