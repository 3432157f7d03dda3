import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { flux } from '../../scripts/programs';
import type { Report } from '../../server/src/analysis';
import { INSTANCE, operated, RECORDING, RESOURCE_SETS } from '../controllers/flux-operator';
import {
  claim,
  configMap,
  crd,
  type Files,
  FLUX,
  kustomization,
  lineOf,
  printout,
  REPOSITORY,
  secret,
  setUp,
  withRenderers,
} from '../support/memory';
import { registry } from '../support/registry';

const API = 'fluxcd.controlplane.io/v1';
const OPERATOR = [
  ...FLUX,
  ...['FluxInstance', 'ResourceSet', 'ResourceSetInputProvider'].map((kind) => crd(API, kind)),
];
const here = { namespace: 'default' };

describe('Flux Operator', () => {
  const instance = (path: string, more: object = {}) =>
    operated('FluxInstance', 'flux', {
      sync: { kind: 'GitRepository', url: REPOSITORY, ref: 'refs/heads/main', path },
      ...more,
    });

  test('a FluxInstance is the root, also of itself, with its patches', async () => {
    const patch = '[{"op": "add", "path": "/spec/commonMetadata", "value": {"labels": {"a": "b"}}}]';
    const own = instance('cluster', { kustomize: { patches: [{ target: { kind: 'Kustomization' }, patch }] } });
    const files = { 'cluster/flux.yaml': own, 'cluster/map.yaml': configMap('settings', {}, here) };
    const report = await setUp(files, { live: [...OPERATOR, own], env: withRenderers() }).check();
    expect(printout(report).sort()).toEqual([
      expect.stringMatching(/^change FluxInstance/),
      'create ConfigMap settings',
    ]);
    expect(report.objects.find(({ name }) => name === 'settings')!.result()).toMatchObject({
      metadata: { labels: { a: 'b' } },
    });
    const fresh = await setUp(files, { live: OPERATOR, env: withRenderers() }).check({ gitops: ['cluster/flux.yaml'] });
    expect(printout(fresh).sort()).toEqual(['create ConfigMap settings', 'create FluxInstance flux-system/flux']);
  });

  const recorded = JSON.parse(readFileSync(RECORDING, 'utf8'));
  const written = ({ objects }: Report) =>
    objects
      .filter(({ kind }) => kind === 'ConfigMap')
      .map((object) => object.result() as any)
      .map(({ metadata: { name, namespace, labels, annotations }, data }) => ({
        name,
        namespace,
        labels,
        annotations,
        data,
      }))
      .sort((a, b) => a.name.localeCompare(b.name));

  test('ResourceSets make the objects that the real flux-operator has built of them', async () => {
    const project = setUp({ 'sets.yaml': RESOURCE_SETS }, { live: OPERATOR, env: withRenderers() });
    const real = setUp({ 'made.yaml': recorded.resourceSets });
    expect(written(await project.check({ gitops: ['sets.yaml'] }))).toEqual(
      written(await real.check({ files: ['made.yaml'], serverSide: true })),
    );
  });

  test('a FluxInstance deploys what the source and the Kustomization do that the real flux-operator has built', async () => {
    const files = { 'cluster/map.yaml': configMap('settings') };
    const deployedBy = async (roots: object[]) =>
      written(await setUp(files, { live: [...OPERATOR, ...roots], env: withRenderers() }).check());
    const predicted = await deployedBy([INSTANCE]);
    expect(predicted).toMatchObject([{ name: 'patched-settings' }]);
    expect(predicted).toEqual(await deployedBy(recorded.instance));
  });

  test('a copy has the data of its source, and is not checked if there is none', async () => {
    const from = (source: string) => ({
      ...here,
      annotations: { 'fluxcd.controlplane.io/copyFrom': `default/${source}` },
    });
    const resources = [
      configMap('copy', {}, from('a')),
      secret('copy', {}, from('a')),
      configMap('lost', {}, from('b')),
    ];
    const live = [...OPERATOR, configMap('a', { size: 'large' }), secret('a', { token: 'hunter2' })];
    const project = setUp({ 'set.yaml': operated('ResourceSet', 'copies', { resources }) }, { live });
    const report = await project.check({ gitops: ['set.yaml'] });
    const data = Object.fromEntries(report.objects.map((each) => [lineOf(each), each.result()?.data]));
    expect(data).toEqual({
      'create ConfigMap copy': { size: 'large' },
      'create Secret copy': { token: '***' },
      'unknown ConfigMap lost: not-checked (fragment)': undefined,
    });
  });

  test('a ResourceSet makes its objects for each input, and deletes those of an input that has gone', async () => {
    const map = configMap(
      '<< inputs.team | slugify >>',
      { size: '<< inputs.size | quote >>', helm: '{{ kept }}' },
      here,
    );
    const set = operated('ResourceSet', 'teams', {
      inputs: [{ team: 'Red Team', size: 1 }],
      inputsFrom: [{ name: 'more' }],
      resources: [map],
      resourcesTemplate: `<<- if eq inputs.team "blue" >>\n${JSON.stringify(configMap('only-blue', {}, here))}\n<<- end >>`,
    });
    const provider = operated('ResourceSetInputProvider', 'more', {
      type: 'Static',
      defaultValues: { team: 'blue', size: 2 },
    });
    const labels = {
      'resourceset.fluxcd.controlplane.io/name': 'teams',
      'resourceset.fluxcd.controlplane.io/namespace': 'flux-system',
    };
    const inventory = { entries: [{ id: 'default_green__PersistentVolumeClaim', v: 'v1' }] };
    const live = [
      ...OPERATOR,
      kustomization('root', './cluster'),
      { ...set, status: { inventory } },
      claim('green', { labels }),
    ];
    const project = setUp({ 'cluster/teams.yaml': [set, provider] }, { live, env: withRenderers() });
    const report = await project.check();
    expect(
      printout(report)
        .filter((line) => !line.includes('flux-system/'))
        .sort(),
    ).toEqual([
      'create ConfigMap blue',
      'create ConfigMap only-blue',
      'create ConfigMap red-team',
      'delete PersistentVolumeClaim green: object-deleted',
    ]);
    expect(report.objects.find(({ name }) => name === 'red-team')!.result()).toMatchObject({
      metadata: { labels },
      data: { size: '1', helm: '{{ kept }}' },
    });
    project.write({ 'cluster/teams.yaml': [{ ...set, spec: { ...set.spec, inputs: [{ team: 'red' }] } }, provider] });
    expect(printout(await project.check())).toContainEqual(
      expect.stringContaining('uses inputs.size, which an input lacks'),
    );
  });
});

describe('an OCI artifact', () => {
  const source = (url: string, more: object = {}) => ({
    apiVersion: 'source.toolkit.fluxcd.io/v1',
    kind: 'OCIRepository',
    metadata: { name: 'packed', namespace: 'flux-system' },
    spec: { url, insecure: true, ref: { semver: '1.x' } },
    ...more,
  });
  const reader = (path: string) =>
    kustomization('apps', path, { sourceRef: { kind: 'OCIRepository', name: 'packed' } });
  const files = { 'deploy/apps/map.yaml': configMap('packed', {}, here) };
  const URL = 'oci://registry.test/team/deploy';

  test('that is built from this checkout is the working tree, by its origin or by a rule', async () => {
    const status = { artifact: { metadata: { 'org.opencontainers.image.source': REPOSITORY } } };
    const byOrigin = setUp(files, {
      live: [...FLUX, source(URL, { status }), reader('./apps')],
      env: withRenderers(),
      git: true,
    });
    expect(printout(await byOrigin.check())).toEqual(['create ConfigMap packed']);
    const rules = { rules: [{ files: 'deploy/**', flags: `--artifact ${URL}=deploy/apps` }] };
    const byRule = setUp(
      { ...files, '.applylens.yaml': rules },
      { live: [...FLUX, source(URL), reader('./')], env: withRenderers() },
    );
    expect(printout(await byRule.check())).toEqual(['create ConfigMap packed']);
  });

  test('is taken to be this checkout offline, if a root reads it', async () => {
    const sync = { kind: 'OCIRepository', url: URL, ref: 'latest', path: 'clusters/a' };
    const roots = {
      'clusters/a/flux.yaml': operated('FluxInstance', 'flux', { sync }),
      'clusters/a/map.yaml': configMap('beside', {}, here),
    };
    const maps = async (more: Files) =>
      printout(await setUp(more, { env: withRenderers(), git: true }).check({ offline: true })).filter((line) =>
        /not-checked|ConfigMap/.test(line),
      );
    expect(await maps(roots)).toEqual(['create ConfigMap beside']);
    expect(await maps({ ...files, 'deploy/cluster/apps.yaml': reader('./apps') })).toEqual(['create ConfigMap packed']);
  });

  test('that `flux push` has put in a registry is downloaded with --fetch', async () => {
    const url = `oci://127.0.0.1:${await registry()}/team/deploy`;
    const project = setUp(
      { ...files, 'cluster/apps.yaml': [source(url), reader('./apps')] },
      { live: [...FLUX, kustomization('root', './cluster')], env: withRenderers(), git: true },
    );
    const words = ['push', 'artifact', `${url}:1.2.0`, '--path=deploy', '--source=elsewhere', '--revision=main@sha1:0'];
    await promisify(execFile)(flux(), words, { cwd: project.root, env: { HOME: project.root } });
    const below = async (fetch: boolean) =>
      printout(await project.check({ fetch })).filter((line) => /not-checked|ConfigMap/.test(line));
    expect(await below(false)).toEqual([expect.stringContaining('not-fetched')]);
    expect(await below(true)).toEqual(['create ConfigMap packed']);
  });
});
