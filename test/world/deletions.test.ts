// What the server and the garbage collector delete along with an object.
import { describe, expect, test } from 'vitest';
import type { Options } from '../../server/src/analysis';
import { object, role, web } from '../consequences/shop';
import { CLIENT, type Write } from '../findings/history';
import { changesIn, claim, configMap, crd, helmRecord, namespace, secret, setUp } from '../support/memory';
import { toldInFull } from '../support/told-in-full';

const KEPT = configMap('kept');
const volume = (policy: string) =>
  object('v1', 'PersistentVolume', 'disk', {
    spec: {
      persistentVolumeReclaimPolicy: policy,
      capacity: { storage: '2Gi' },
      accessModes: ['ReadWriteOnce'],
      nfs: { server: 'a', path: '/a' },
    },
  });
const bound = (name: string, metadata: object = {}) => ({
  ...claim(name, metadata),
  spec: { ...claim(name).spec, volumeName: 'disk' },
});
const set = (spec: object) => ({
  ...web({}, {}, { volumeClaimTemplates: [claim('data')], ...spec }),
  kind: 'StatefulSet',
});
const DELETES = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete', whenScaled: 'Delete' } };
const OWNED = { ownerReferences: [{ name: 'owner', uid: 'owner' }] };

/** The object has the uid `owner`, and is pruned. */
async function pruned(gone: any, live: object[], ...more: Write[]) {
  const project = setUp(
    { 'a.yaml': KEPT },
    { live: [crd('example.com/v1', 'Database'), crd('example.com/v1', 'Fleet', { scope: 'Cluster' })] },
  );
  await project.cluster.apply([gone, KEPT]);
  const stored = project.cluster.get(gone.kind, gone.metadata.name);
  project.cluster.add({ ...stored, metadata: { ...stored.metadata, uid: 'owner' } }, ...live);
  for (const write of more) await write(project.cluster);
  const pruneAllowlist = [`${gone.apiVersion === 'v1' ? 'core/v1' : gone.apiVersion}/${gone.kind}`];
  const options: Options = { ...CLIENT, files: ['a.yaml'], prune: true, all: true, pruneAllowlist };
  return { project, report: await project.check(options) };
}

describe('storage', () => {
  const unreadable: Write = (cluster) => cluster.forbid('PersistentVolumeClaim');

  test.each<[string, object, object[], ...Write[]]>([
    ['of a volume that deletes its data is lost', volume('Delete'), []],
    ['of a volume that retains it is not', volume('Retain'), []],
    [
      'of a claim has the size that it really got',
      bound('data'),
      [volume('Delete')],
      (cluster) =>
        cluster.add({ ...cluster.get('PersistentVolumeClaim', 'data'), status: { capacity: { storage: '5Gi' } } }),
    ],
    [
      'of a StatefulSet is lost for certain or perhaps, claim by claim',
      set(DELETES),
      [volume('Delete'), bound('data-web-0', OWNED), { ...bound('data-web-1'), spec: { volumeName: 'unknown' } }],
    ],
    ['of a StatefulSet is in doubt if claims cannot be listed', set(DELETES), [], unreadable],
  ])('%s', async (_, gone, live, ...more) => {
    const { project, report } = await pruned(gone, live, ...more);
    expect(await toldInFull(project, report)).toMatchSnapshot();
  });

  test.each<[string, object, object, string[]]>([
    ['a claim that is only changed', bound('data'), bound('data', { labels: { a: 'b' } }), []],
    ['a volume that is only changed', volume('Retain'), volume('Delete'), []],
    [
      'a claim that is deleted and made again',
      bound('data'),
      { ...bound('data'), spec: { ...bound('data').spec, accessModes: ['ReadOnlyMany'] } },
      ['recreate', 'data-loss'],
    ],
    ['a StatefulSet that keeps its size', set(DELETES), set({ ...DELETES, minReadySeconds: 1 }), []],
    [
      'a StatefulSet with no claims',
      set({ ...DELETES, volumeClaimTemplates: undefined }),
      set({ ...DELETES, volumeClaimTemplates: undefined, replicas: 1 }),
      ['scale'],
    ],
    ['a StatefulSet that shrinks', set(DELETES), set({ ...DELETES, replicas: 1 }), ['scale', 'data-loss']],
  ])('of %s', async (_, before: any, after, types) => {
    const project = setUp({ 'a.yaml': after }, { live: before.kind === 'PersistentVolume' ? [] : [volume('Delete')] });
    await project.cluster.apply(before);
    if (before.kind === 'StatefulSet') project.cluster.forbid('PersistentVolumeClaim');
    const { objects } = await project.check({ ...CLIENT, files: ['a.yaml'], force: true });
    expect(objects[0]!.effects.map(({ type }) => type)).toEqual(types);
  });
});

describe('what goes along', () => {
  const DATABASE = object('example.com/v1', 'Database', 'orders');
  const inShop = (more: object = {}) => ({ namespace: 'shop', ...more });
  const controlled = (controller: boolean) => inShop({ ownerReferences: [{ name: 'a', uid: 'a', controller }] });
  const owned = (apiVersion: string, kind: string, metadata: object = {}) =>
    object(apiVersion, kind, 'a', {}, { ...OWNED, ...metadata });
  const USUAL = [
    owned('v1', 'PersistentVolumeClaim'),
    owned('v1', 'Secret'),
    owned('v1', 'ConfigMap'),
    owned('v1', 'Service'),
    owned('apps/v1', 'Deployment'),
    owned('apps/v1', 'StatefulSet'),
  ];
  const PARTS = [
    owned('v1', 'Pod'),
    owned('apps/v1', 'ReplicaSet'),
    owned('apps/v1', 'ControllerRevision'),
    owned('batch/v1', 'Job'),
  ];
  const operated = { ...DATABASE, spec: web().spec };

  test.each<[string, object, object[], string[]]>([
    [
      'with a built-in owner are the usual kinds',
      configMap('owner'),
      [...USUAL, owned('v1', 'ServiceAccount')],
      ['ConfigMap a', 'Deployment a', 'PersistentVolumeClaim a', 'Secret a', 'Service a', 'StatefulSet a'],
    ],
    [
      "with an operator's object is any kind",
      DATABASE,
      [owned('v1', 'ServiceAccount'), owned('v1', 'Pod')],
      ['Pod a', 'ServiceAccount a'],
    ],
    ['with a workload is not told of its own parts', operated, [...PARTS, owned('v1', 'Service')], ['Service a']],
    ['with an owner that orphans is nothing', configMap('owner', {}, { finalizers: ['orphan'] }), USUAL, []],
    [
      'stops at a dependent that orphans',
      DATABASE,
      [
        owned('v1', 'ConfigMap', { uid: 'middle', finalizers: ['orphan'] }),
        secret('b', {}, { ownerReferences: [{ uid: 'middle' }] }),
      ],
      ['ConfigMap a'],
    ],
    [
      'is told once though two owners go',
      DATABASE,
      [
        owned('v1', 'ConfigMap', { uid: 'middle' }),
        secret('b', {}, { ownerReferences: [{ uid: 'middle' }, { uid: 'owner' }] }),
      ],
      ['ConfigMap a', 'Secret b'],
    ],
    [
      'with an owner outside namespaces is in any of them, or in none',
      object('example.com/v1', 'Fleet', 'f'),
      [owned('v1', 'Secret', inShop()), owned('rbac.authorization.k8s.io/v1', 'ClusterRole')],
      ['ClusterRole a', 'Secret shop/a'],
    ],
    [
      'with an owner in a namespace is nothing outside it',
      DATABASE,
      [owned('v1', 'Secret', inShop()), owned('rbac.authorization.k8s.io/v1', 'ClusterRole')],
      [],
    ],
    [
      'with a StatefulSet is a claim that is not from its template',
      set(DELETES),
      [claim('data-web-10', OWNED), claim('data-web-1-copy', OWNED), secret('key-web-0', {}, OWNED)],
      ['PersistentVolumeClaim data-web-1-copy', 'Secret key-web-0'],
    ],
    [
      'with a StatefulSet that retains is a claim that it owns all the same',
      set({}),
      [claim('data-web-0', OWNED)],
      ['PersistentVolumeClaim data-web-0'],
    ],
    [
      'with a Namespace is what someone would miss',
      namespace('shop'),
      [
        claim('made', controlled(true)),
        configMap('made', {}, controlled(true)),
        configMap('owned', {}, controlled(false)),
        { ...role('reader'), metadata: inShop({ name: 'reader' }) },
        object('v1', 'ServiceAccount', 'default', {}, inShop()),
        object('v1', 'Event', 'a', {}, inShop()),
        object('coordination.k8s.io/v1', 'Lease', 'a', {}, inShop()),
        object('discovery.k8s.io/v1', 'EndpointSlice', 'a', {}, inShop()),
        crd('example.com/v1', 'EventSource'),
        object('example.com/v1', 'EventSource', 'a', {}, inShop()),
        helmRecord('shop', 'shop', []),
      ],
      ['ConfigMap shop/owned', 'EventSource shop/a', 'PersistentVolumeClaim shop/made', 'Role shop/reader'],
    ],
  ])('%s', async (_, gone, live, expected) => {
    const [first, ...rest] = changesIn((await pruned(gone, live)).report);
    expect(first).toMatch(/^delete .*: object-deleted$/);
    expect(rest.toSorted()).toEqual(expected.map((name) => `delete ${name}: object-deleted`));
  });

  test('with a Namespace is in doubt for the kinds that cannot be listed', async () => {
    const { report } = await pruned(namespace('shop'), [], (cluster) => cluster.forbid('Secret').forbid('Job'));
    expect(report.objects.filter(({ kind }) => kind === 'Namespace')).toHaveLength(1);
    expect(report.objects.flatMap(({ findings }) => findings).at(-1)!.message).toBe(
      'Not checked. More objects may go with this one: this user is not allowed to list 2 kinds (Job and Secret). Get the right to list them.',
    );
  });
});

test.each<[number, string | undefined, (string | undefined)[]]>([
  [2, undefined, ['n0', 'n1']],
  [3, undefined, [undefined]],
  [3, 'closed', [undefined, 'n0', 'n1', 'n2']],
])('what owners in %i namespaces have is found by few lists, with %s forbidden', async (count, closed, lists) => {
  const homes = Array.from({ length: count }, (_, i) => `n${i}`);
  const project = setUp({ 'a.yaml': homes.map((namespace) => configMap('kept', {}, { namespace })) });
  await project.cluster.apply(homes.map((namespace) => configMap('owner', {}, { namespace })));
  for (const namespace of homes) {
    const { uid } = project.cluster.get('ConfigMap', 'owner', namespace).metadata;
    project.cluster.add(claim('a', { namespace, ownerReferences: [{ uid }] }));
  }
  if (closed) project.cluster.forbid('PersistentVolumeClaim', closed);
  const { objects } = await project.check({
    ...CLIENT,
    files: ['a.yaml'],
    prune: true,
    all: true,
    pruneAllowlist: ['core/v1/ConfigMap'],
  });
  expect(objects.filter(({ kind }) => kind === 'PersistentVolumeClaim')).toHaveLength(count);
  expect(objects.flatMap(({ unverified }) => unverified)).toEqual([]);
  const asked = project.cluster.asked.flatMap((each) =>
    each.about === 'list' && each.resource.kind === 'PersistentVolumeClaim' && each.namesOnly ? [each.namespace] : [],
  );
  expect(asked).toEqual(lists);
});
