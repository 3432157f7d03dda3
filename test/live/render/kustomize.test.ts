import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, it } from 'vitest';
import { kubernetes, kustomize } from '../../../scripts/programs';
import { readManifests } from '../../../server/src/manifest/reader';
import { Overlay, patch } from './overlays';
import { only, pointer, problemOf, remove, set } from '../../render/workspace';

const CONTAINERS = 'spec/template/spec/containers';
const PROD = 'overlays/prod/kustomization.yaml';

const everything = () =>
  new Overlay(
    `namespace: shop
namePrefix: prod-
components:
  - ../../components/slow
labels:
  - pairs:
      team: sales
commonAnnotations:
  owner: ann
replicas:
  - name: web
    count: 4
images:
  - name: nginx
    newTag: "1.27"
configMapGenerator:
  - name: settings
    literals:
      - colour=red
secretGenerator:
  - name: login
    literals:
      - password=hunter2
patches:
  - path: sidecar.yaml
  - path: json.yaml
    target: { kind: Deployment }
  - target: { kind: Deployment, name: web }
    patch: |-
      - op: add
        path: /spec/revisionHistoryLimit
        value: 7
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        paused: true
`,
    {
      'overlays/prod/sidecar.yaml': patch(
        '  replicas: 4\n  template:\n    spec:\n      containers:\n        - name: proxy\n          image: envoy\n' +
          '        - name: web\n          args: [--prod]\n          env:\n            - name: MODE\n              value: prod',
      ),
      'overlays/prod/json.yaml':
        '- op: test\n  path: /spec/paused\n  value: false\n- op: add\n  path: /spec/progressDeadlineSeconds\n  value: 90\n',
      'components/slow/kustomization.yaml':
        'apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches:\n  - path: slow.yaml\n',
      'components/slow/slow.yaml': patch('  minReadySeconds: 30\n  paused: false'),
    },
  );

it.each(['kustomize', 'kubectl'])('lands each field on the line that set it, with %s on PATH', async (name) => {
  const work = everything();
  const PATH = dirname(name === 'kubectl' ? kubernetes().kubectl : kustomize());
  const rendering = await work.render({ kustomizePath: undefined, env: { PATH } });
  const direct = execFileSync(kustomize(), ['build', work.path('overlays/prod')], { encoding: 'utf8' });
  expect(rendering.manifests.map(({ object }) => object)).toEqual(
    readManifests(direct, '').manifests.map(({ object }) => object),
  );
  expect(rendering.sources).toHaveLength(7);
  const web = only(rendering, 'Deployment');
  const expected = {
    '': 'base/web.yaml: kind: Deployment',
    spec: 'base/web.yaml: spec:',
    'spec/strategy': 'base/web.yaml: spec:',
    'metadata/name': `${PROD}: namePrefix: prod-`,
    'metadata/namespace': `${PROD}: namespace: shop`,
    'metadata/labels': `${PROD}: team: sales`,
    'metadata/labels/team': `${PROD}: team: sales`,
    'metadata/annotations/owner': `${PROD}: owner: ann`,
    'spec/replicas': `${PROD}: count: 4`,
    'spec/paused': `${PROD}: paused: true`,
    'spec/revisionHistoryLimit': `${PROD}: value: 7`,
    'spec/progressDeadlineSeconds': 'overlays/prod/json.yaml: value: 90',
    'spec/minReadySeconds': 'components/slow/slow.yaml: minReadySeconds: 30',
    [`${CONTAINERS}/0/image`]: 'overlays/prod/sidecar.yaml: image: envoy',
    [`${CONTAINERS}/1/name`]: 'base/web.yaml: name: web',
    [`${CONTAINERS}/1/image`]: `${PROD}: newTag: "1.27"`,
    [`${CONTAINERS}/1/imagePullPolicy`]: 'base/web.yaml: imagePullPolicy: Always',
    [`${CONTAINERS}/1/args`]: 'overlays/prod/sidecar.yaml: args: [--prod]',
    [`${CONTAINERS}/1/env/0/value`]: 'overlays/prod/sidecar.yaml: value: prod',
  };
  expect(Object.fromEntries(Object.keys(expected).map((path) => [path, work.where(web, path)[0]]))).toEqual(expected);
  expect(work.where(web, 'spec/replicas')[1]).toBe('base/web.yaml: replicas: 1');
  expect(work.where(only(rendering, 'ConfigMap'), 'data/colour')).toEqual([`${PROD}: - colour=red`]);
  expect(work.where(only(rendering, 'Secret'), 'data/password')).toEqual([`${PROD}: name: login`]);
  expect(web.fieldsAt(...work.at(PROD, 'count: 4'))).toEqual([['spec', 'replicas']]);
  expect(web.fieldsAt(...work.at('base/web.yaml', 'imagePull'))).toEqual([pointer(`${CONTAINERS}/1/imagePullPolicy`)]);
});

it('edits the line that set a field, if that alone does it', async () => {
  const work = everything();
  const web = only(await work.render(), 'Deployment');
  const edit = async (one: any) => {
    work.unsaved.clear();
    return work.apply(await web.edit([one]));
  };
  expect(await edit(set('spec/replicas', 6))).toEqual([`${PROD} - count: 4`, `${PROD} + count: 6`]);
  expect(await edit(set(`${CONTAINERS}/1/image`, 'nginx:1.28'))).toContain(`${PROD} + newTag: "1.28"`);
  expect(await edit(set('spec/paused', false))).toContain(`${PROD} + paused: false`);
  expect(await edit(set('spec/revisionHistoryLimit', 8))).toContain(`${PROD} + value: 8`);
  expect(await edit(remove('spec/progressDeadlineSeconds'))).toContain('overlays/prod/json.yaml - value: 90');
  expect(await edit(set(`${CONTAINERS}/1/tty`, true))).toEqual(['overlays/prod/sidecar.yaml + tty: true']);
  expect(await web.edit([remove('spec/replicas')])).toBeUndefined();
});

it('says when an edit reaches other overlays', async () => {
  const work = new Overlay();
  const web = only(await work.render(), 'Deployment');
  expect(await web.edit([remove('spec/replicas')])).not.toHaveProperty('alsoChanges');
  work.write({ 'overlays/staging/kustomization.yaml': 'resources: [../../base]\n' });
  const change = await web.edit([remove('spec/replicas')]);
  expect(change?.alsoChanges).toBe('also changes a file shared with the overlay staging');
  expect(work.apply(change)).toEqual(['base/web.yaml - replicas: 1']);
  expect(only(await work.render(), 'Deployment').object.spec).not.toHaveProperty('replicas');
});

it('still places fields when tags break the build', async () => {
  const work = new Overlay('patches:\n  - path: more.yaml\n', { 'overlays/prod/more.yaml': patch('  replicas: 3') });
  const kustomizePath = work.program('kustomize', `grep -rq zq0qz copy && exit 1\nexec '${kustomize()}' "$@"`);
  const web = only(await work.render({ kustomizePath }), 'Deployment');
  expect(work.where(web, 'spec/replicas')).toEqual([
    'overlays/prod/more.yaml: replicas: 3',
    'base/web.yaml: replicas: 1',
  ]);
});

it('finds its own comments again, and knows a placeholder', async () => {
  const work = new Overlay('# applylens: --applier flux\nreplicas:\n  - name: web\n    count: 2\n');
  const web = only(await work.render(), 'Deployment');
  expect(web.fragment).toBeUndefined();
  work.apply(web.comment(['spec', 'replicas'], '--ignore controller-contends'));
  work.apply(web.comment([], '--ignore co-owned'));
  work.unsaved.set(work.path('base/web.yaml'), work.read('base/web.yaml').replace('1.26', '${TAG}'));
  const again = only(await work.render(), 'Deployment');
  expect(again.directives.map(({ flags, pointer }) => [flags, pointer])).toEqual([
    ['--ignore controller-contends', ['spec', 'replicas']],
    ['--applier flux', undefined],
    ['--ignore co-owned', undefined],
  ]);
  expect(again.fragment).toContain('placeholder');
});

it('follows a link to a base as Kustomize does, and reads what built-in plugins name', async () => {
  const transformer = 'apiVersion: builtin\nkind: PatchTransformer\nmetadata:\n  name: t\npath: more.yaml\n';
  const work = new Overlay('', {
    [PROD]: 'resources: [linked]\ntransformers: [plugin.yaml]\n',
    'overlays/prod/plugin.yaml': transformer,
    'overlays/prod/more.yaml': patch('  replicas: 3'),
    'middle/kustomization.yaml': 'resources: [../base/]\n',
  });
  symlinkSync('../../middle', work.path('overlays/prod/linked'));
  expect(work.where(only(await work.render(), 'Deployment'), 'spec/replicas')[0]).toBe(
    'overlays/prod/more.yaml: replicas: 3',
  );
});

it.each([
  ['  - missing.yaml\n', {}, 'No such file', `${PROD}: - missing.yaml`],
  ['  - .\n', {}, 'includes itself', `${PROD}: - .`],
  ['replica: 3\n', {}, 'unknown field "replica"', `${PROD}: replica: 3`],
  [
    '',
    { 'base/kustomization.yaml': 'resources: [web.yaml]\nnom: x\n' },
    'unknown field',
    'base/kustomization.yaml: nom: x',
  ],
  ['', { 'base/web.yaml': 'a: 1\nb: hunter2: x\n' }, '', 'base/web.yaml: '],
  [
    'patches:\n  - path: p.yaml\n',
    { 'overlays/prod/p.yaml': patch('  a: b').replace('web', 'api') },
    'api',
    `${PROD}: path: p.yaml`,
  ],
  ['secretGenerator:\n  - name: s\n    literals: [hunter2]\n', {}, 'KEY=VALUE', `${PROD}: `],
  [
    '  - s.yaml\n',
    { 'overlays/prod/s.yaml': 'apiVersion: v1\nkind: Secret\nstringData:\n  a: hunter2\n' },
    'metadata',
    `${PROD}: - s.yaml`,
  ],
  ['patches:\n  - patch: "hunter2"\n', {}, 'unable to parse', `${PROD}: `],
])('gives one problem that quotes no secret for %j %j', async (entries, files, cause, place) => {
  const work = new Overlay(entries, files);
  const { message, location } = problemOf(await work.render());
  expect(message).toContain(cause);
  expect(message).not.toMatch(/hunter2|\n|applylens-/);
  expect(work.show(location)).toContain(place);
});
