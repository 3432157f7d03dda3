// The order of Helm's and Flux's requests.
import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import {
  claim,
  configMap,
  crd,
  deployment,
  type Files,
  FLUX,
  kustomization,
  namespace,
  setUp,
  withRenderers,
} from '../support/memory';

const WIDGETS = crd('shop.example/v1', 'Widget');
const HOME = { namespace: 'default' };
const widget = (metadata = {}) => ({
  apiVersion: 'shop.example/v1',
  kind: 'Widget',
  metadata: { name: 'one', ...HOME, ...metadata },
});
const chart = (dir: string) => ({
  [`${dir}/Chart.yaml`]: `apiVersion: v2\nname: ${dir.split('/').at(-1)}\nversion: 1.0.0\n`,
});
const door = (name: string) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name },
  spec: { type: 'NodePort', ports: [{ port: 80, nodePort: 30099 }] },
});

describe('Helm', () => {
  const flags = { chart: 'shop', release: 'shop', namespace: 'default' };
  const withChart = (files: Files, major: 3 | 4 = 3) =>
    setUp({ ...chart('shop'), ...files }, { env: withRenderers(major) });
  const hook = (event: string) => ({ annotations: { 'helm.sh/hook': event } });

  test('a CRD under templates/ comes too late for all but a later hook, and one in crds/ does not', async () => {
    const project = withChart({ 'shop/templates/all.yaml': [WIDGETS, widget()] });
    expect(await project.changes(flags)).toEqual([
      'create CustomResourceDefinition widgets.shop.example (blocked by Widget one)',
      'rejected Widget one: apply-rejected',
    ]);
    project.write({ 'shop/templates/all.yaml': [WIDGETS, widget(hook('post-install'))] });
    expect((await project.changes(flags)).at(-1)).toBe('create Widget one');
    project.write({ 'shop/templates/all.yaml': widget(), 'shop/crds/widgets.yaml': WIDGETS });
    expect((await project.changes(flags)).at(-1)).toBe('create Widget one');
  });

  test('a hook that runs first does not find the Namespace of the chart', async () => {
    const early = configMap('early', {}, { namespace: 'shop', ...hook('pre-install') });
    expect(await withChart({ 'shop/templates/all.yaml': [namespace('shop'), early] }).changes(flags)).toEqual([
      'create Namespace shop (blocked by ConfigMap early)',
      'rejected ConfigMap shop/early: apply-rejected .metadata.namespace',
    ]);
  });

  test('a creation that fails stops the objects after it, and the deletions', async () => {
    const project = withChart({ 'shop/templates/all.yaml': [configMap('web'), door('door')] });
    await project.deploy(flags);
    project.write({ 'shop/templates/all.yaml': [configMap('web', { a: 'b' }), door('gate'), deployment('web')] });
    expect((await project.changes(flags)).map((line) => line.split(':')[0])).toEqual([
      'change ConfigMap web',
      'rejected Service gate',
      'create Deployment web (blocked by Service gate)',
      'delete Service door (blocked by Service gate)',
    ]);
  });

  test('a new object that is rendered twice is refused client-side, and not server-side', async () => {
    const files = { 'shop/templates/a.yaml': configMap('web'), 'shop/templates/b.yaml': configMap('web') };
    expect(await withChart(files).changes(flags)).toEqual(['rejected ConfigMap web: apply-rejected .metadata.name']);
    expect(await withChart(files, 4).changes(flags)).toEqual(['create ConfigMap web']);
  });

  test('a record that passes the size of a Secret stops everything, and its largest file is named', async () => {
    const project = withChart({
      'shop/templates/all.yaml': configMap('web'),
      'shop/backup.txt': randomBytes(900_000).toString('base64'),
    });
    const { objects } = await project.check(flags);
    expect(objects).toMatchObject([
      { name: 'web', blockedBy: { kind: 'Chart' } },
      { outcome: 'rejected', findings: [{ message: expect.stringContaining('backup.txt') }] },
    ]);
    project.write({ 'shop/backup.txt': 'all the same '.repeat(100_000) });
    expect(await project.changes(flags)).toEqual(['create ConfigMap web']);
  });
});

describe('Flux', () => {
  const release = (name: string, spec = {}) => ({
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    kind: 'HelmRelease',
    metadata: { name, ...HOME },
    spec: {
      chart: {
        spec: {
          chart: `./charts/${name}`,
          sourceRef: { kind: 'GitRepository', name: 'platform', namespace: 'flux-system' },
        },
      },
      ...spec,
    },
  });
  async function deployed(files: Files) {
    const live = [...FLUX, kustomization('root', './clusters')];
    const start = {
      'clusters/shop.yaml': kustomization('shop', './apps'),
      'apps/web.yaml': configMap('web', {}, HOME),
    };
    const project = setUp({ ...start, ...files }, { live, env: withRenderers() });
    await project.deploy();
    return project;
  }

  test('one refusal stops its stage and the pruning, and not the stages before it', async () => {
    const project = await deployed({ 'apps/data.yaml': claim('data', HOME) });
    project.write({
      'apps/data.yaml': null,
      'apps/web.yaml': [configMap('web', { a: 'b' }, HOME), configMap('Bad_Name', {}, HOME), namespace('shop')],
    });
    expect(await project.changes()).toEqual([
      'create Namespace shop',
      'rejected ConfigMap Bad_Name: apply-rejected .metadata.name',
      'change ConfigMap web (blocked by ConfigMap Bad_Name)',
      'delete PersistentVolumeClaim data (blocked by ConfigMap Bad_Name): object-deleted',
    ]);
  });

  test('a resource beside the HelmRelease that brings its CRD is stuck, and one in another unit is not', async () => {
    const project = await deployed({});
    project.write({
      ...chart('charts/op'),
      'charts/op/crds/widgets.yaml': WIDGETS,
      'apps/op.yaml': [release('op'), widget()],
    });
    expect(await project.changes()).toEqual([
      'create HelmRelease op (blocked by Widget one)',
      'rejected Widget one: apply-rejected',
      'create CustomResourceDefinition widgets.shop.example (blocked by Widget one)',
    ]);
    project.write({
      'apps/op.yaml': release('op'),
      'clusters/widgets.yaml': kustomization('widgets', './widgets'),
      'widgets/one.yaml': widget(),
    });
    expect(await project.changes()).toContain('create Widget one');
  });
});
