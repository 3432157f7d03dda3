import { mkdirSync } from 'node:fs';
import { relative } from 'node:path';
import { describe, expect, it } from 'vitest';
import { chartOf } from '../../server/src/render/helm/chart';
import { Overlays } from '../../server/src/render/kustomize/overlays';
import { Workspace } from './workspace';

it.each([
  ['shop/templates/deep/a.yaml', 'template'],
  ['shop/charts/db/templates/a.yaml', 'template'],
  ['shop/values.yaml', 'defaults'],
  ['shop/envs/prod/values.yaml', 'values'],
  ['shop/prod.yaml', 'values'],
  ['shop/files/prod.yaml', 'other'],
  ['shop/artifacthub-repo.yml', 'other'],
  ['shop/values-prod.yaml', 'values'],
  ['shop/charts/db/values.yaml', 'defaults'],
  ['shop/charts/db/values-prod.yaml', 'other'],
  ['shop/crds/values.yaml', 'other'],
  ['shop/values-map.yaml', 'other'],
  ['shop/Chart.yaml', 'other'],
  ['elsewhere/values.yaml', undefined],
])('knows what %s is to a chart', async (file, role) => {
  const work = new Workspace({
    'shop/Chart.yaml': 'name: store\n',
    'shop/values.yaml': 'replicas: 1\n',
    'shop/prod.yaml': 'replicas: 3\nglobal: {}\n',
    'shop/files/prod.yaml': 'replicas: 3\n',
    'shop/artifacthub-repo.yml': 'owners: []\n',
    'shop/charts/db/Chart.yaml': 'name: db\n',
    'shop/values-map.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n',
    '../Chart.yaml': 'name: outside\n',
  });
  expect(await chartOf(work.path(file), work.environment())).toEqual(
    role && { dir: work.path('shop'), name: 'store', role },
  );
});

describe('overlays', () => {
  const workspace = () =>
    new Workspace({
      'base/kustomization.yaml': 'resources: [deep/web.yaml]\nconfigMapGenerator: [{ name: a, files: [k=a.conf] }]\n',
      'part/kustomization.yml': 'kind: Component\npatches: [{ path: patch.yaml }]\n',
      'prod/kustomization.yaml': 'resources: [../base/]\ncomponents: [../part]\ntransformers: [t.yaml]\n',
      'prod/t.yaml': 'kind: PatchTransformer\npath: late.yaml\n',
      'staging/Kustomization': 'bases: [../base]\npatches: [bare.yaml]\n',
      'node_modules/x/kustomization.yaml': 'resources: [../../base]\n',
      'broken/kustomization.yaml': 'resources: [',
      'loop/kustomization.yaml': 'resources: [., a.yaml]\n',
    });
  const using = async (work: Workspace, overlays: Overlays, file: string) =>
    (await overlays.using(work.path(file))).map((dir) => relative(work.root, dir));

  it.each([
    ['base/deep/web.yaml', ['prod', 'staging']],
    ['base/a.conf', ['prod', 'staging']],
    ['base/kustomization.yaml', ['prod', 'staging']],
    ['part/patch.yaml', ['prod']],
    ['prod/late.yaml', ['prod']],
    ['staging/bare.yaml', ['staging']],
    ['prod/kustomization.yaml', ['prod']],
    ['broken/kustomization.yaml', ['broken']],
    ['loop/a.yaml', ['loop']],
    ['base/unused.yaml', []],
    ['no/such/file.yaml', []],
  ])('finds the top-most that read %s', async (file, expected) => {
    const work = workspace();
    expect(await using(work, new Overlays(work.environment()), file)).toEqual(expected);
  });

  it('remembers until told to forget, and reads unsaved text', async () => {
    const work = workspace();
    const overlays = new Overlays(work.environment());
    await overlays.using(work.path('base/a.conf'));
    work.unsaved.set(work.path('staging/Kustomization'), 'resources: []\n');
    expect(await using(work, overlays, 'base/a.conf')).toEqual(['prod', 'staging']);
    overlays.forget();
    expect(await using(work, overlays, 'base/a.conf')).toEqual(['prod']);
    expect(await overlays.using('untitled:1')).toEqual([]);
  });

  it('looks in the repository if there is no workspace, else only upwards', async () => {
    const work = workspace();
    const find = () => using(work, new Overlays(work.environment({ root: undefined })), 'base/deep/web.yaml');
    expect(await find()).toEqual(['base']);
    mkdirSync(work.path('.git'));
    expect(await find()).toEqual(['prod', 'staging']);
  });
});
