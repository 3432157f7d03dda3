// What a deletion takes along, and whether data goes with it.
import { describe, expect, test } from 'vitest';
import { changed, effectsIn, FILE, object, reportOn } from '../consequences/shop';
import {
  application,
  ARGO_CD,
  changesIn,
  claim,
  configMap,
  crd,
  deployment,
  FLUX,
  kustomization,
  namespace,
  setUp,
} from '../support/memory';
import { git } from '../support/git';
import { told } from '../support/told';
import { Unavailable } from '../../server/src/cluster/cluster';
import { binding, role, rule } from '../consequences/shop';
import { secret } from '../support/memory';
import { useSmallRenderers } from '../support/small-renderers';
import { underArgoCd, underFlux, WEB } from './fleet';

useSmallRenderers();

const DISK = {
  capacity: { storage: '2Gi' },
  accessModes: ['ReadWriteOnce'],
  nfs: { server: 'nas', path: '/data' },
  volumeMode: 'Filesystem',
};
const volume = (name: string, persistentVolumeReclaimPolicy: string) =>
  object('v1', 'PersistentVolume', name, { spec: { ...DISK, persistentVolumeReclaimPolicy } });
const bound = (name: string, spec: object = {}, metadata: object = {}) => {
  const made = claim(name, metadata);
  return { ...made, spec: { ...made.spec, volumeName: 'disk', ...spec } };
};

describe('the data', () => {
  const CLAIMS = { pruneAllowlist: ['core/v1/PersistentVolumeClaim'] };
  const fast = object('storage.k8s.io/v1', 'StorageClass', 'fast', {
    provisioner: 'a.example',
    reclaimPolicy: 'Delete',
  });

  test.each<[string, object, object[], string?]>([
    ['is deleted', bound('data'), [volume('disk', 'Delete')], '(2Gi, reclaim policy Delete) is deleted.'],
    ['is retained', bound('data'), [volume('disk', 'Retain')]],
    ['of a claim with no volume is none', claim('data'), []],
    ['is in doubt', bound('data'), [], '(2Gi, reclaim policy not known) may be deleted.'],
    [
      'is likely to follow its class',
      bound('data', { storageClassName: 'fast' }),
      [fast],
      '(2Gi, reclaim policy Delete by its class) may be deleted.',
    ],
  ])('%s', async (_, before, live, loss) => {
    const report = await reportOn({ live, before: [before], after: [configMap('a')] }, CLAIMS);
    expect(changesIn(report)).toContain('delete PersistentVolumeClaim data: object-deleted');
    expect(effectsIn(report)).toEqual(
      loss ? [`PersistentVolumeClaim data data-loss: The data of the claim data ${loss}`] : [],
    );
  });

  test('is deleted if the same deploy ends the policy Retain, and at risk if it starts it', async () => {
    const lossWith = async (from: string, to: string) =>
      effectsIn(
        await reportOn(
          { before: [bound('data'), volume('disk', from)], after: [configMap('a'), volume('disk', to)] },
          CLAIMS,
        ),
      );
    const loss =
      'PersistentVolumeClaim data data-loss: The data of the claim data (2Gi, reclaim policy Delete) is deleted.';
    expect(await lossWith('Retain', 'Delete')).toEqual([loss]);
    expect(await lossWith('Delete', 'Retain')).toEqual([loss]);
    expect(await lossWith('Retain', 'Retain')).toEqual([]);
  });

  test.each([
    [
      'Released',
      ['PersistentVolume disk data-loss: The data of the volume disk (2Gi, reclaim policy Delete) is deleted.'],
    ],
    ['Bound', []],
  ])('of a %s volume whose policy becomes Delete', async (phase, losses) => {
    const live = [{ ...volume('disk', 'Retain'), status: { phase } }];
    expect(effectsIn(await reportOn({ live, after: [volume('disk', 'Delete')] }))).toEqual(losses);
  });

  const set = (replicas: number, policy: object, start = 0) => {
    const { spec } = deployment('db', { replicas });
    const more = { persistentVolumeClaimRetentionPolicy: policy, volumeClaimTemplates: [claim('data')] };
    return object('apps/v1', 'StatefulSet', 'db', { spec: { ...spec, ...more, ordinals: { start } } });
  };
  const [SCALED, DELETED] = [{ whenScaled: 'Delete' }, { whenDeleted: 'Delete' }];

  test.each<[string, object, object, string[]]>([
    ['scaled down', set(3, SCALED), set(1, SCALED), ['data-db-1', 'data-db-2']],
    ['scaled down, counting from 1', set(3, SCALED, 1), set(2, SCALED, 1), ['data-db-3']],
    ['scaled to nothing', set(1, SCALED), set(0, SCALED), ['data-db-0']],
    ['scaled up', set(1, SCALED), set(3, SCALED), []],
    ['scaled down, which retains', set(3, DELETED), set(1, DELETED), []],
    ['deleted', set(2, DELETED), configMap('a'), ['data-db-0', 'data-db-1']],
    ['deleted, which retains', set(2, SCALED), configMap('a'), []],
  ])('of a StatefulSet that is %s', async (_, before, after, lost) => {
    const names = ['data-db-0', 'data-db-1', 'data-db-2', 'data-db-3', 'data-db-1-old', 'logs-db-1'];
    const live = [volume('disk', 'Delete'), ...names.map((name) => bound(name))];
    const report = await reportOn(
      { live, before: [before], after: [after] },
      { pruneAllowlist: ['apps/v1/StatefulSet'] },
    );
    expect(
      effectsIn(report)
        .join()
        .match(/(?<=the claim )\S+/g) ?? [],
    ).toEqual(lost);
  });
});

describe('a deletion under Argo CD', () => {
  const IN_SHOP = { namespace: 'shop' };

  async function without(gone: object, live: object[]) {
    const files = { 'all/gone.yaml': gone, 'all/kept.yaml': configMap('kept') };
    const project = setUp(files, { live: [...ARGO_CD, application('all', 'all')] });
    await project.deploy();
    project.cluster.add(...live);
    return project.write({ 'all/gone.yaml': null });
  }

  test('of a Namespace takes what is in it, apart from what every namespace gets', async () => {
    const usual = [configMap('kube-root-ca.crt', {}, IN_SHOP), object('v1', 'Endpoints', 'web', {}, IN_SHOP)];
    const live = [bound('data', {}, IN_SHOP), volume('disk', 'Delete'), configMap('elsewhere'), ...usual];
    const project = await without(namespace('shop'), live);
    const report = await project.check();
    expect(changesIn(report)).toEqual([
      'delete Namespace shop: object-deleted',
      'delete PersistentVolumeClaim shop/data: object-deleted',
    ]);
    expect(report.objects.at(-1)!.goesWith).toMatchObject({ kind: 'Namespace', name: 'shop' });
    expect(await told(report)).toMatchSnapshot();
    project.cluster.forbid('Secret');
    expect(await project.changes()).toEqual([
      'delete Namespace shop: object-deleted, not-checked (forbidden)',
      'delete PersistentVolumeClaim shop/data: object-deleted',
    ]);
  });
});

test('the deletion of a CRD takes the objects of its kind', async () => {
  const project = await changed({ before: [crd('example.com/v1', 'Widget')], after: [configMap('a')] });
  project.cluster.add(object('example.com/v1', 'Widget', 'w'));
  const pruneAllowlist = ['apiextensions.k8s.io/v1/CustomResourceDefinition'];
  expect(await project.changes({ ...FILE, prune: true, all: true, pruneAllowlist })).toEqual([
    'create ConfigMap a',
    'delete CustomResourceDefinition widgets.example.com: object-deleted',
    'delete Widget w: object-deleted',
  ]);
});

describe('a Flux Kustomization', () => {
  const labels = { 'kustomize.toolkit.fluxcd.io/name': 'apps', 'kustomize.toolkit.fluxcd.io/namespace': 'flux-system' };
  const status = { inventory: { entries: [{ id: 'default_gone__ConfigMap', v: 'v1' }] } };
  const GONE = configMap('gone', { a: '1' }, { labels });
  const [DELETED, LEFT] = ['delete ConfigMap gone: object-deleted', 'unchanged ConfigMap gone: object-orphaned'];

  test.each([
    [true, DELETED],
    [false, LEFT],
  ])('with `prune: %s` loses an object', async (prune, line) => {
    const live = [...FLUX, { ...kustomization('apps', './apps', { prune }), status }];
    const project = setUp({ 'apps/all.yaml': [GONE, configMap('kept')] }, { live, git: true });
    await project.cluster.apply(GONE, { serverSide: true, fieldManager: 'kustomize-controller' });
    project.write({ 'apps/all.yaml': configMap('kept') });
    // With another remote the checkout is no source of Flux's, so nothing is built.
    git(project.root, 'remote', 'set-url', 'origin', 'https://git.example.com/team/other.git');
    expect(changesIn(await project.review({ files: ['apps/all.yaml'], applier: 'flux' }))).toContain(line);
  });

  test.each([
    [{ prune: true }, DELETED],
    [{ prune: false }, LEFT],
    [{ prune: false, deletionPolicy: 'Delete' }, DELETED],
    [{ deletionPolicy: 'Orphan' }, LEFT],
    [{ suspend: true }, LEFT],
  ])('with %o is deleted', async (spec, line) => {
    const source = { sourceRef: { kind: 'OCIRepository', name: 'elsewhere' } };
    const project = setUp({ 'a.yaml': configMap('kept', {}, { namespace: 'flux-system' }) }, { live: [...FLUX, GONE] });
    await project.cluster.apply(kustomization('apps', './apps', { ...spec, ...source }));
    project.cluster.add({ ...project.cluster.get('Kustomization', 'apps'), status });
    const pruning = { prune: true, all: true, pruneAllowlist: ['kustomize.toolkit.fluxcd.io/v1/Kustomization'] };
    expect(await project.changes({ files: ['a.yaml'], ...pruning })).toContain(line);
  });
});

describe('a Kustomization that deploys as a ServiceAccount', () => {
  const IN_FLUX = { namespace: 'flux-system' };
  const account = (name: string) => object('v1', 'ServiceAccount', name, {}, IN_FLUX);
  const EVERYTHING = role('all', [rule('*', '*', '*')], 'ClusterRole');
  const GRANT = binding('all', { kind: 'ServiceAccount', name: 'shop', ...IN_FLUX }, 'ClusterRole');

  test.each<[string, object[], string]>([
    [
      'cleans up while that stays',
      [account('shop'), configMap('shop', {}, IN_FLUX)],
      'delete ConfigMap web: object-deleted',
    ],
    ['cleans up though a namesake and another account go', [account('shop')], 'delete ConfigMap web: object-deleted'],
    ['leaves its objects if that goes too', [account('other')], 'unchanged ConfigMap web: object-orphaned'],
  ])('%s', async (_, kept, line) => {
    const unit = kustomization('shop', './apps', { serviceAccountName: 'shop' });
    const all = [account('shop'), account('other'), configMap('shop', {}, IN_FLUX), unit];
    const project = await underFlux({ 'clusters/all.yaml': all, 'apps/a.yaml': WEB }, { live: [EVERYTHING, GRANT] });
    expect(await project.write({ 'clusters/all.yaml': kept }).changes()).toContain(line);
  });
});

describe('a deletion is no all-clear if the cluster stops answering about', () => {
  async function failing(gone: any, kind: string) {
    const project = await changed({ before: [gone], after: [configMap('a')] });
    const { reader } = project.cluster;
    for (const verb of ['get', 'list'] as const) {
      const real = (reader[verb] as any).bind(reader);
      reader[verb] = (resource: any, ...rest: any[]) =>
        resource.kind === kind ? Promise.reject(new Unavailable('unreachable', 'No answer.')) : real(resource, ...rest);
    }
    const pruneAllowlist = [`core/v1/${gone.kind}`];
    return project.check({ ...FILE, prune: true, all: true, pruneAllowlist });
  }

  test('what is in a Namespace', async () => {
    expect(changesIn(await failing(namespace('shop'), 'Job'))).toContainEqual(
      expect.stringMatching(/Namespace shop: .*not-checked \(unreachable\)/),
    );
  });

  test('what an object owns', async () => {
    const { objects } = await failing(configMap('owner'), 'StatefulSet');
    expect(objects.at(-1)).toMatchObject({
      outcome: 'delete',
      unverified: [{ name: 'what it owns' }, { name: 'references' }],
    });
  });

  test('the volume of a claim', async () => {
    expect(effectsIn(await failing(bound('data'), 'PersistentVolume'))).toEqual([
      'PersistentVolumeClaim data data-loss: The data of its volumes (which could not be read) may be deleted.',
    ]);
  });
});

test('what an object owns is told with the unit that deletes that object, however far down', async () => {
  const files = {
    'clusters/all.yaml': [application('one', 'one'), application('two', 'two')],
    ...Object.fromEntries(['one', 'two'].map((name) => [`${name}/kept.yaml`, configMap(`${name}-kept`)])),
    ...Object.fromEntries(['one', 'two'].map((name) => [`${name}/a.yaml`, configMap(name)])),
  };
  const project = await underArgoCd(files);
  for (const name of ['one', 'two']) {
    const owned = (kind: string, owner: string) => ({
      ownerReferences: [{ uid: project.cluster.get(kind, owner).metadata.uid }],
    });
    project.cluster.add(secret(name, {}, owned('ConfigMap', name)));
    project.cluster.add(claim(name, owned('Secret', name)));
  }
  const { objects } = await project.write({ 'one/a.yaml': null, 'two/a.yaml': null }).check();
  const gone = objects.filter(({ outcome }) => outcome === 'delete');
  expect(gone.map(({ name, unit }) => unit.name.endsWith(name))).toEqual(Array(6).fill(true));
});

test('the claims of a StatefulSet are those of each template, in its namespace, with ordinals of any length', async () => {
  const set = (replicas: number) => {
    const more = { volumeClaimTemplates: [claim('data'), claim('logs')] };
    const { spec } = deployment('db', {
      replicas,
      persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' },
      ...more,
    });
    return object('apps/v1', 'StatefulSet', 'db', { spec });
  };
  const own = ['data-db-9', 'data-db-10', 'logs-db-10', 'data-db-1e1', 'data-db-0x0a'].map((name) => bound(name));
  const live = [volume('disk', 'Delete'), ...own, bound('data-db-11', {}, { namespace: 'other' })];
  const report = await reportOn({ live, before: [set(12)], after: [set(10)] });
  expect(
    effectsIn(report)
      .join()
      .match(/(?<=the claim )\S+/g),
  ).toEqual(['data-db-10', 'logs-db-10']);
});

test('a released volume that keeps the policy Delete loses nothing by an edit', async () => {
  const live = [{ ...volume('disk', 'Delete'), status: { phase: 'Released' } }];
  const labelled = { ...volume('disk', 'Delete'), metadata: { name: 'disk', labels: { a: 'b' } } };
  expect(effectsIn(await reportOn({ live, after: [labelled] }))).toEqual([]);
});

test("Flux's keep command writes under a name that Flux does not take over", async () => {
  const project = await underFlux({ 'clusters/a.yaml': [WEB, namespace('shop')] });
  const { findings } = (await project.write({ 'clusters/a.yaml': WEB }).check()).objects.find(
    ({ name }) => name === 'shop',
  )!;
  expect((await findings[0]!.fixes()).flatMap(({ command }) => command ?? [])).toMatchSnapshot();
});
