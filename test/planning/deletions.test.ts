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
