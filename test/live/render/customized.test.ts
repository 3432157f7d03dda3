import { expect, it } from 'vitest';
import { kustomize } from '../../../scripts/programs';
import { readManifests } from '../../../server/src/manifest/reader';
import { type Customization, renderCustomized } from '../../../server/src/render/kustomize/customized';
import { itemsAsSettings, type Setting } from '../../../server/src/render/kustomize/settings';
import { Renders } from '../../../server/src/units/renders';
import { only, pointer, problemOf, remove, set } from '../../render/workspace';
import { Overlay } from './overlays';

const CONTAINER = 'spec/template/spec/containers/0';
const DEFINITION = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
spec:
  targetNamespace: shop
  image: nginx:1.28
  images:
    - name: nginx
      newTag: "1.27"
  patches:
    - target:
        kind: Deployment
      patch: |
        - op: replace
          path: /spec/replicas
          value: 5 # applylens: --ignore co-owned
`;
const OWN_PATCH = `patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        minReadySeconds: 9
`;

class Deployed extends Overlay {
  readonly setting = this.environment({ kustomizePath: kustomize() });
  readonly renders = new Renders(this.setting);

  get definition() {
    const [manifest] = readManifests(this.read('apps.yaml'), this.path('apps.yaml')).manifests;
    return { object: manifest.object, manifest };
  }

  get settings(): Setting[] {
    const { definition } = this;
    return [
      { key: ['namespace'], value: 'shop', how: 'set', ...definition, pointer: pointer('spec/targetNamespace') },
      ...itemsAsSettings(definition, ['spec', 'patches'], 'patches', 'append'),
      ...itemsAsSettings(definition, ['spec', 'images'], 'images', 'merge'),
    ];
  }

  build(more: Partial<Customization> = {}) {
    return renderCustomized(
      { dir: this.path('overlays/prod'), root: this.root, settings: this.settings, ...more },
      {
        workspace: { environment: this.setting },
        render: (renderer, request): any => this.renders.get(renderer, request),
      },
    );
  }
}

const deployed = (kustomization = '', files = {}) => new Deployed(kustomization, { 'apps.yaml': DEFINITION, ...files });

it('puts each field on the setting, patch or resource that gives it', async () => {
  const overlay = deployed(`namespace: other\nimages:\n  - name: nginx\n    newName: mirror\n${OWN_PATCH}`);
  const rendering = await overlay.build();
  const web = only(rendering, 'Deployment');
  expect(overlay.where(web, 'metadata/namespace')).toEqual(['apps.yaml: targetNamespace: shop']);
  expect(overlay.where(web, 'spec/replicas')).toEqual(['apps.yaml: value: 5', 'base/web.yaml: replicas: 1']);
  expect(overlay.where(web, `${CONTAINER}/image`)[0]).toBe('apps.yaml: newTag: "1.27"');
  expect(overlay.where(web, 'spec/minReadySeconds')).toEqual(['overlays/prod/kustomization.yaml: minReadySeconds: 9']);
  expect(rendering.printed[0]).toContain('image: mirror:1.27');
  expect(web.fieldsAt(...overlay.at('apps.yaml', 'value: 5'))).toEqual([pointer('spec/replicas')]);
  expect(web.directives).toMatchObject([{ flags: '--ignore co-owned', pointer: pointer('spec/replicas') }]);
  expect(rendering.sources.toSorted()).toEqual(
    ['base/kustomization.yaml', 'base/web.yaml', 'overlays/prod/kustomization.yaml'].map((name) => overlay.path(name)),
  );

  expect(overlay.apply(await web.edit([set('spec/replicas', 6), set(`${CONTAINER}/image`, 'mirror:1.29')]))).toEqual([
    'apps.yaml - newTag: "1.27"',
    'apps.yaml + newTag: "1.29"',
    'apps.yaml - value: 5 # applylens: --ignore co-owned',
    'apps.yaml + value: 6 # applylens: --ignore co-owned',
  ]);
  expect(overlay.apply(await web.edit([remove('spec/minReadySeconds')]))).toContain(
    'overlays/prod/kustomization.yaml - minReadySeconds: 9',
  );
});

it('keeps a build while its settings only move, and follows their lines', async () => {
  const overlay = deployed();
  const before = only(await overlay.build(), 'Deployment');
  overlay.write({ 'apps.yaml': `# one more line\n${DEFINITION}` });
  const after = only(await overlay.build(), 'Deployment');
  expect(after.object).toBe(before.object);
  expect(overlay.where(after, 'spec/replicas')[0]).toBe('apps.yaml: value: 5');
});

it('edits a setting that is written in another form', async () => {
  const overlay = deployed();
  const spell = ({ name, newTag }: any) => `${name}:${newTag}`;
  const value = { name: 'nginx', newTag: '1.28' };
  const settings: Setting[] = [
    { key: ['images'], value, how: 'replace', ...overlay.definition, pointer: pointer('spec/image'), spell },
  ];
  const web = only(await overlay.build({ settings }), 'Deployment');
  expect(overlay.apply(await web.edit([set(`${CONTAINER}/image`, 'nginx:1.30')]))).toEqual([
    'apps.yaml - image: nginx:1.28',
    'apps.yaml + image: nginx:1.30',
  ]);
});

it('builds given manifests, and leads back to their lines', async () => {
  const overlay = deployed();
  const resources = readManifests(overlay.read('base/web.yaml'), overlay.path('base/web.yaml')).manifests;
  const rendering = await overlay.build({ dir: overlay.path('nowhere'), resources });
  const web = only(rendering, 'Deployment');
  expect(rendering.sources).toEqual([]);
  expect(overlay.where(web, 'spec/replicas')).toEqual(['apps.yaml: value: 5', 'base/web.yaml: replicas: 1']);
  expect(overlay.apply(await web.edit([remove(`${CONTAINER}/imagePullPolicy`)]))).toEqual([
    'base/web.yaml - imagePullPolicy: Always',
  ]);
});

it('generates a kustomization from YAML files and from folders that have one', async () => {
  const map = (name: string) => `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "${name}"}}\n`;
  const overlay = deployed('', {
    'overlays/deep/a.yml': map('a'),
    'overlays/b.json': map('b'),
    'overlays/prod/unlisted.yaml': map('c'),
    'empty/README.md': '',
  });
  const { manifests } = await overlay.build({ dir: overlay.path('overlays'), generates: true });
  expect(manifests.map(({ object }: any) => object.metadata.name)).toEqual(['a', 'web']);
  const empty = await overlay.build({ dir: overlay.path('empty'), generates: true, settings: [] });
  expect(empty).toMatchObject({ manifests: [], problems: [] });
  const home = overlay.definition.manifest.locate(['spec'])[0];
  expect(problemOf(await overlay.build({ dir: overlay.path('gone'), generates: true, home })).location).toBe(home);
});

it('lifts the load restrictions inside the checkout alone', async () => {
  const overlay = deployed('', {
    'in/kustomization.yaml': 'resources:\n  - ../base/web.yaml\n',
    'out/kustomization.yaml': 'resources:\n  - ../../web.yaml\n',
    '../web.yaml': 'kind: Secret\n',
  });
  only(await overlay.build({ dir: overlay.path('in'), unrestricted: true }), 'Deployment');
  expect(problemOf(await overlay.build({ dir: overlay.path('in') })).message).toContain('only files in or below');
  const { message, location } = problemOf(await overlay.build({ dir: overlay.path('out'), unrestricted: true }));
  expect(message).toContain('leads out of');
  expect(overlay.show(location)).toBe('out/kustomization.yaml: - ../../web.yaml');
});

it('puts a patch that fails on the setting', async () => {
  const overlay = deployed('', { 'apps.yaml': DEFINITION.replace('/spec/replicas', '/spec/no/such') });
  expect(overlay.show(problemOf(await overlay.build()).location)).toMatch(/^apps.yaml: (- target|patch):/);
});
