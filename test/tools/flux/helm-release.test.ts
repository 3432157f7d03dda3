import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { known } from '../../../server/src/engine/fact';
import { methodOf, traitsOf } from '../../../server/src/tools/flux/helm-release-applier';
import { asksForDeployed, buildChart } from '../../../server/src/tools/flux/helm-release-chart';
import { installedBy, reinstallCause, releaseNameOf } from '../../../server/src/tools/flux/helm-release-name';
import { sentDefinitions } from '../../../server/src/tools/flux/helm-release-objects';
import { chartSourceOf } from '../../../server/src/tools/flux/helm-release-source';
import { releaseValues } from '../../../server/src/tools/flux/helm-release-values';
import { diskTree } from '../../../server/src/tree/disk';
import { folderWith } from '../../cli/example';

const release = (spec: object, name = 'shop'): any => ({
  apiVersion: 'helm.toolkit.fluxcd.io/v2',
  kind: 'HelmRelease',
  metadata: { name, namespace: 'apps' },
  spec,
});
const object = (kind: string, name: string, rest: object): any => ({
  kind,
  metadata: { name, namespace: 'apps' },
  ...rest,
});
const among = (objects: any[], type: string, name: string) =>
  objects.find(({ kind, metadata }) => kind === type.split('.')[0] && metadata.name === name);
const finder =
  (objects: any[], manifest?: any) => async (type: string, _namespace: string | undefined, name: string) => {
    const found = among(objects, type, name);
    return known(found && { object: found, manifest });
  };
const cluster = (objects: any[] = [], kind?: object): any => ({
  cluster: {},
  get: async (type: any, _namespace: string, name: string) => known(among(objects, type.kind ?? type, name)),
  kind: async () => known(kind),
});

describe('the release', () => {
  test('is named after the target namespace, and keeps its records at home', () => {
    expect(releaseNameOf(release({}))).toEqual({ name: 'shop', namespace: 'apps', storage: 'apps' });
    expect(releaseNameOf(release({ targetNamespace: 'web' }))).toEqual({
      name: 'web-shop',
      namespace: 'web',
      storage: 'apps',
    });
  });

  test("has a long name shortened, as in the example of Flux's manual", () => {
    const long = release({ targetNamespace: 'a-very-lengthy-target-namespace' }, 'with-a-nice-object-name');
    expect(releaseNameOf(long).name).toBe('a-very-lengthy-target-namespace-with-a-n-97af5d7f41f3');
  });

  const history = [
    { version: 1, name: 'old', namespace: 'apps', chartName: 'old' },
    { version: 2, name: 'shop', namespace: 'apps', chartName: 'web' },
  ];
  const installed = installedBy({
    ...release({ releaseName: 'ahead' }),
    status: { history, storageNamespace: 'apps' },
  });

  test.each([
    [{ releaseName: 'store' }, 'web', 'name changes from shop to store'],
    [{ releaseName: 'shop', targetNamespace: 'web' }, 'web', "'s namespace changes from apps to web"],
    [{ storageNamespace: 'records' }, 'web', 'storage namespace changes from apps to records'],
    [{}, 'other', 'chart changes from web to other'],
  ])('is uninstalled for %j with the chart %s', (spec, chart, cause) => {
    expect(reinstallCause(release(spec), installed, chart)).toContain(cause);
  });

  test.each([
    [{ releaseName: 'shop', storageNamespace: 'apps' }, 'web'],
    [{}, undefined],
    [{ upgrade: { chartNameChangeStrategy: 'InPlaceUpdate' } }, 'other'],
  ])('is upgraded for %j with the chart %s', (spec, chart) => {
    expect(reinstallCause(release(spec), installed, chart)).toBeUndefined();
  });
});

describe('values', () => {
  const map = object('ConfigMap', 'map', {
    data: { 'values.yaml': 'a: {b: 1, c: 1}\nlist: [1, 2]', n: '5', quoted: '"5"', comma: 'x,y' },
  });
  const keys = object('Secret', 'keys', { data: { token: Buffer.from('hunter2').toString('base64') } });
  const given = (valuesFrom: object[], values?: object, find = finder([map, keys]), world = cluster()) =>
    releaseValues({ object: release({ valuesFrom, values }) }, { find, world });
  const whole = { kind: 'ConfigMap', name: 'map' };
  const at = (valuesKey: string, targetPath: string) => ({ ...whole, valuesKey, targetPath });
  const token = { kind: 'Secret', name: 'keys', valuesKey: 'token', targetPath: 'auth.token' };

  test.each([
    [[whole], { a: { b: 2 }, list: [3] }, { a: { b: 2, c: 1 }, list: [3] }],
    [[at('n', 'x'), at('quoted', 'y')], undefined, { x: 5, y: '5' }],
    [[{ ...at('comma', 'x'), literal: true }], undefined, { x: 'x,y' }],
    [[at('n', 'env[0].value')], { env: [{ name: 'N' }] }, { env: [{ name: 'N', value: 5 }] }],
    [[at('n', 'a.b')], { a: { b: 2 } }, { a: { b: 5 } }],
    [
      [
        { ...whole, name: 'gone', optional: true },
        { ...whole, valuesKey: 'gone', optional: true },
      ],
      { a: 1 },
      { a: 1 },
    ],
  ])('%j under %j', async (valuesFrom, values, merged) => {
    expect((await given(valuesFrom, values)).whole).toEqual(merged);
  });

  test.each([
    [[at('n', 'x')], { x: 1 }, 'disagree on which wins'],
    [[whole, at('n', 'a.b')], { a: { b: 2 } }, 'disagree on which wins'],
    [[{ ...whole, name: 'gone' }], {}, 'neither in the checkout nor in the cluster'],
    [[{ ...whole, valuesKey: 'gone' }], {}, 'It has no such key'],
    [[{ ...whole, valuesKey: 'n' }], {}, 'no YAML map'],
    [[at('comma', 'x')], {}, 'write each comma'],
  ])('%j under %j gives no answer', async (valuesFrom, values, why) => {
    await expect(given(valuesFrom, values)).rejects.toThrow(why);
  });

  test("a Secret's are marked, and an encrypted one's come from the cluster or are unknown", async () => {
    expect(await given([token])).toMatchObject({ hidden: ['hunter2'], layers: [{ secret: true }, {}] });
    const encrypted = finder([object('Secret', 'keys', { stringData: { token: 'ENC[AES256_GCM,x]' } })], {
      fragment: 'SOPS.',
    });
    await expect(given([token], {}, encrypted)).rejects.toMatchObject({ finding: { reason: 'fragment' } });
    const { whole: merged, notes } = await given([token], {}, encrypted, cluster([keys]));
    expect(merged).toEqual({ auth: { token: 'hunter2' } });
    expect(notes).toEqual([expect.stringContaining('An edit is not seen')]);
  });
});

describe('the chart', () => {
  const inRegistry = (ref: object, url = 'oci://example.com/charts/app') =>
    chartSourceOf(
      release({ chartRef: { kind: 'OCIRepository', name: 'app' } }),
      finder([object('OCIRepository', 'app', { spec: { url, ref } })]),
    );

  test('is put together from an ExternalArtifact, unless its generator merges files', async () => {
    const root = folderWith({
      'charts/web/Chart.yaml': 'name: web\nversion: 1.0.0\n',
      'charts/web/values.yaml': 'size: 1\ncolour: red\n',
      'prod.yaml': 'size: 2\n',
    });
    const copy = [
      { from: '@git/charts/web/', to: '@artifact/' },
      { from: '@git/prod.yaml', to: '@artifact/web/values.yaml', strategy: 'Overwrite' },
    ];
    const sources = [{ alias: 'git', kind: 'GitRepository', name: 'main' }];
    const generator = object('ArtifactGenerator', 'all', { spec: { sources, artifacts: [{ name: 'web', copy }] } });
    const find = finder([object('GitRepository', 'main', { spec: { url: 'ours' } })]);
    const all = async () => known([{ object: generator }]);
    const scene = { checkout: async () => undefined, once: async () => [] };
    const repository: any = { root, find, all, scene, world: { cluster: {} }, isOurs: () => true };
    const source = await chartSourceOf(release({ chartRef: { kind: 'ExternalArtifact', name: 'web' } }), find);
    const build = () => buildChart(source, {}, repository, { workspace: { tree: diskTree() }, environment: {} } as any);
    const built = await build();
    expect(parse(String((built.chart as any).files.get('values.yaml')))).toEqual({ size: 2 });
    expect(built.sources).toEqual(
      expect.arrayContaining([join(root, 'prod.yaml'), join(root, 'charts/web/Chart.yaml')]),
    );
    copy[1]!.strategy = 'Merge';
    await expect(build()).rejects.toMatchObject({ finding: { reason: 'beyond-model' } });
  });

  test('is found through a HelmChart', async () => {
    const spec = { chart: 'web', version: '1.x', sourceRef: { kind: 'HelmRepository', name: 'charts' } };
    const find = finder([
      object('HelmChart', 'web', { spec }),
      object('HelmRepository', 'charts', { spec: { type: 'oci', url: 'oci://example.com/charts' } }),
    ]);
    const { place } = await chartSourceOf(release({ chartRef: { kind: 'HelmChart', name: 'web' } }), find);
    expect(place).toMatchObject({ address: { url: 'oci://example.com/charts', name: 'web', version: '1.x' } });
  });

  test.each([
    [{ tag: '1.2.0' }, true],
    [{ semver: '1.x', tag: '9.0.0' }, false],
    [{ tag: '1.3.0' }, false],
    [{ tag: '1.2.0', digest: 'sha256:abcdef012345ffff' }, true],
    [{ tag: '1.2.0@sha256:000000000000ffff' }, false],
  ])('that is deployed fits %j: %s', async (ref, fits) => {
    const deployed = {
      release: { chartName: 'named-otherwise', chartVersion: '1.2.0+abcdef012345' } as any,
      source: await inRegistry({ tag: '1.2.0' }),
    };
    expect(await asksForDeployed(await inRegistry(ref), deployed)).toBe(fits);
    expect(await asksForDeployed(await inRegistry(ref, 'oci://example.com/charts/other'), deployed)).toBe(false);
  });
});

describe('the controller', () => {
  const schema = (spec: object) => ({ root: 'r', components: { r: { properties: { spec: { properties: spec } } } } });
  const install = { properties: { serverSideApply: {} } };
  const versions = {
    1.4: schema({ install: {} }),
    1.5: schema({ install }),
    1.6: schema({ install, postRenderStrategy: {} }),
  };
  const args = ['--feature-gates=UseHelm3Defaults=true'];
  const gated = object('Deployment', 'helm-controller', { spec: { template: { spec: { containers: [{ args }] } } } });

  test.each([
    [1.4, [], {}, false],
    [1.5, [], {}, undefined],
    [1.5, [gated], {}, false],
    [1.5, [gated], { install: { serverSideApply: true } }, true],
  ] as const)('%s with %j installs %j server-side: %s', async (version, objects, spec, serverSide) => {
    const traits = await traitsOf(release(spec), cluster([...objects], versions[version]));
    expect(methodOf(release(spec), false, traits)).toBe(serverSide);
  });

  test.each([
    [1.4, undefined, false, ['new']],
    [1.5, undefined, true, ['old', 'new']],
    [1.6, undefined, true, ['new']],
    [1.4, 'CreateReplace', false, ['old', 'new']],
    [1.5, 'Skip', true, []],
  ] as const)('%s under the policy %s, server-side %s, sends the CRDs %j', async (version, crds, serverSide, names) => {
    const [old, fresh] = ['old', 'new'].map((name) => object('CustomResourceDefinition', name, {}));
    const world = cluster([old], versions[version]);
    const read = async (): Promise<any[]> =>
      [old, fresh, object('ConfigMap', 'stray', {})].map((each) => ({ object: each }));
    const own = release({ upgrade: { crds } });
    const sent = await sentDefinitions(
      own,
      read,
      { installed: true, serverSide, traits: await traitsOf(own, world) },
      world,
    );
    expect(sent.map((each: any) => each.object.metadata.name)).toEqual(names);
  });
});
