// What is worked out once all the steps of a run are known.
import { describe, expect, test } from 'vitest';
import { binding, FILE, from, object, referencesIn, reportOn, role, web } from '../consequences/shop';
import {
  application,
  ARGO_CD,
  claim,
  configMap,
  crd,
  deployment,
  namespace,
  printout,
  secret,
  setUp,
  yaml,
} from '../support/memory';
import { DATA, explained, underArgoCd } from './fleet';

const ADMISSION = 'admissionregistration.k8s.io/v1';

describe('the garbage collector', () => {
  const ownedBy = (...owners: any[]) => ({
    ownerReferences: owners.map(({ apiVersion, kind, metadata: { name, uid } }) => ({ apiVersion, kind, name, uid })),
  });
  const PRUNING = { ...FILE, prune: true, all: true, namespace: 'default', pruneAllowlist: ['core/v1/ConfigMap'] };
  const KEPT = secret('kept');

  /** The ConfigMaps `one` and `two` are pruned. */
  async function owners() {
    const project = setUp({ 'all.yaml': KEPT });
    await project.cluster.apply([configMap('one'), configMap('two'), KEPT]);
    const [one, two, kept] = [...project.cluster.all('ConfigMap'), project.cluster.get('Secret', 'kept')];
    return { project, one, two, kept };
  }

  test('deletes what loses all its owners, and what that owns', async () => {
    const { project, one, two, kept } = await owners();
    const child = secret('child', {}, { uid: 'child', ...ownedBy(two) });
    project.cluster.add(child, claim('grandchild', ownedBy(child)), claim('shared', ownedBy(one, kept)));
    expect(explained(await project.check(PRUNING))).toMatchSnapshot();
  });

  test('deletes an object that the deploy applies, unless that releases it', async () => {
    const { project, one } = await owners();
    await project.cluster.apply(secret('kept', {}, ownedBy(one)));
    const outcome = async () => (await project.check(PRUNING)).objects.filter(({ name }) => name === 'kept');
    expect(await outcome()).toMatchObject([{ outcome: 'change' }]);
    project.write({ 'all.yaml': secret('kept', {}, ownedBy(one)) });
    expect(await outcome()).toMatchObject([{ outcome: 'delete', goesWith: { name: 'one' } }]);
  });

  test('waits for a deletion that is blocked', async () => {
    const { project, one } = await owners();
    project.write({ 'all.yaml': secret('Bad_Name') }).cluster.add(claim('child', ownedBy(one)));
    expect(await project.changes(PRUNING)).toContain(
      'delete PersistentVolumeClaim child (blocked by Secret Bad_Name): object-deleted',
    );
  });

  test('deletes what an object owned that is made again, and not if that is refused', async () => {
    const sealed = (k: string) => ({ ...configMap('one', { k }), immutable: true });
    const project = setUp({ 'all.yaml': sealed('2') });
    await project.cluster.apply(sealed('1'));
    project.cluster.add(claim('child', ownedBy(project.cluster.get('ConfigMap', 'one'))));
    expect(explained(await project.check({ ...FILE, force: true }))).toMatchSnapshot();
    expect(await project.changes(FILE)).toEqual([expect.stringMatching(/^rejected ConfigMap one/)]);
  });
});

test('a claim whose volume cannot be read may lose its data', async () => {
  const project = setUp({ 'all.yaml': configMap('a') });
  await project.cluster.apply({ ...DATA, spec: { ...DATA.spec, volumeName: 'disk' } });
  project.cluster.forbid('PersistentVolume');
  const pruning = { prune: true, all: true, pruneAllowlist: ['core/v1/PersistentVolumeClaim'] };
  expect(explained(await project.check({ ...FILE, ...pruning }))).toMatchSnapshot();
});

test.each(['No deletions', 'No deletions.'])('a policy can refuse a deletion: %s', async (message) => {
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['DELETE'], resources: ['configmaps'] }];
  const spec = { matchConstraints: { resourceRules }, validations: [{ expression: 'false', message }] };
  const live = [
    object(ADMISSION, 'ValidatingAdmissionPolicy', 'keep', { spec }),
    object(ADMISSION, 'ValidatingAdmissionPolicyBinding', 'keep', {
      spec: { policyName: 'keep', validationActions: ['Deny'] },
    }),
  ];
  const { objects } = await reportOn({ live, before: [configMap('old')], after: [configMap('new')] });
  expect(objects).toMatchObject([
    { outcome: 'create' },
    {
      outcome: 'rejected',
      findings: [
        { message: expect.stringMatching(/^`kubectl apply.*It deletes this object\. .*No deletions\.?"?\.$/) },
      ],
    },
  ]);
});

describe('a CRD with a new schema', () => {
  const widgets = (size: object, scope = 'Namespaced') => {
    const made = crd('shop.example/v1', 'Widget', { scope });
    const spec = { type: 'object', properties: { size: { type: 'integer', ...size } } };
    made.spec.versions[0].schema.openAPIV3Schema = { type: 'object', properties: { spec } };
    return made;
  };
  const widget = (name: string, size: number) => object('shop.example/v1', 'Widget', name, { spec: { size } });

  async function after(next: object[], scope?: string) {
    const project = setUp({ 'all.yaml': next });
    await project.cluster.apply(widgets({ maximum: 10 }, scope));
    project.cluster.add(widget('small', 1), widget('large', 8), widget('never-valid', 11));
    const said = async () => {
      const { effects, unverified } = (await project.check(FILE)).objects[0]!;
      return [...effects.filter(({ type }) => type === 'invalidates'), ...unverified];
    };
    return { project, said };
  }

  test.each(['Namespaced', 'Cluster'])('names the %s objects that only it refuses', async (scope) => {
    expect(await (await after([widgets({ maximum: 5 }, scope)], scope)).said()).toMatchSnapshot();
  });

  test('is quiet if they all fit, or if the deploy mends them', async () => {
    expect(await (await after([widgets({ maximum: 9 })])).said()).toEqual([]);
    expect(await (await after([widgets({ maximum: 5 }), widget('large', 2)])).said()).toEqual([]);
  });

  test('is not verified if they cannot be listed, unless the schema stays', async () => {
    const { project, said } = await after([widgets({ maximum: 5 })]);
    project.cluster.forbid('Widget');
    expect(await said()).toMatchSnapshot();
    const same = widgets({ maximum: 10 });
    project.write({ 'all.yaml': { ...same, metadata: { ...same.metadata, labels: { of: 'shop' } } } });
    expect(await said()).toEqual([]);
  });
});

test('a resource of a cluster-wide kind whose CRD comes too late gets no namespace', async () => {
  const all = [crd('shop.example/v1', 'Fleet', { scope: 'Cluster' }), object('shop.example/v1', 'Fleet', 'one')];
  const project = setUp({ 'all.yaml': all });
  for (const offline of [false, true]) {
    expect((await project.check({ ...FILE, offline })).objects[1]).toMatchObject({
      outcome: 'rejected',
      namespace: undefined,
    });
  }
});

test('a new quota holds for the objects after it', async () => {
  const quota = object('v1', 'ResourceQuota', 'few', { spec: { hard: { persistentvolumeclaims: '0' } } });
  const project = setUp({ 'all.yaml': [claim('early'), quota, claim('late')] });
  expect((await project.check(FILE)).objects.map(({ outcome }) => outcome)).toEqual(['create', 'create', 'rejected']);
});

test('the same object twice in one command is in doubt only if the two differ', async () => {
  const project = setUp({ 'k8s/a.yaml': configMap('a'), 'k8s/b.yaml': [configMap('b'), configMap('a')] });
  expect(await project.changes({ files: ['k8s'] })).toEqual(['create ConfigMap a', 'create ConfigMap b']);
  project.write({ 'k8s/b.yaml': [configMap('b'), configMap('a', { k: '1' })] });
  expect(explained(await project.check({ files: ['k8s'] }))).toContain('also at k8s/a.yaml:2, and one would undo');
  // Files that rules cover are applied one by one.
  project.write({ '.applylens.yaml': { rules: [{ files: 'k8s/**', flags: '--applier kubectl' }] } });
  expect((await project.changes()).join()).not.toContain('ambiguous');
});

describe('an encrypted object', () => {
  const CIPHER = 'ENC[AES256_GCM,data:a,iv:b,tag:c,type:str]';
  const sops = { version: '3.9.0', mac: CIPHER };
  const SECRET = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' }, sops };
  const UNKNOWN = 'unknown Secret a: not-checked (fragment)';

  test.each<[string, object, string]>([
    ['has no finding on its hidden values', { ...SECRET, data: { k: CIPHER } }, UNKNOWN],
    ['nor on those that Kustomize has encoded', { ...SECRET, data: { k: btoa(CIPHER) } }, UNKNOWN],
    ['nor on those that go to `data`', { ...SECRET, stringData: { k: CIPHER } }, UNKNOWN],
    ['nor on values that are all hidden', SECRET, UNKNOWN],
    [
      'overwrites a value that is in clear',
      { ...SECRET, metadata: { name: 'a', labels: { of: 'shop' } }, data: { k: CIPHER } },
      'unknown Secret a: silent-overwrite .metadata.labels.of, not-checked (fragment)',
    ],
    [
      'is refused over a type that cannot change',
      { ...SECRET, type: 'shop.example/login', data: { k: CIPHER } },
      'rejected Secret a: apply-rejected .type, not-checked (fragment)',
    ],
    [
      'is not predicted if its name is hidden',
      { ...SECRET, metadata: { name: CIPHER, labels: { of: 'no spaces!' } } },
      expect.stringMatching(/^unknown Secret [^ ]*: not-checked \(fragment\)$/),
    ],
  ])('%s', async (_, written, line) => {
    const project = setUp({ 'all.yaml': written });
    await project.cluster.apply(secret('a', { k: 'old' }));
    await project.cluster.patch('secret/a', { metadata: { labels: { of: 'ops' } }, data: { k: 'bmV3' } }, 'operator');
    const report = await project.check(FILE);
    expect([printout(report), report.objects[0]!.result()]).toEqual([[line], undefined]);
  });

  test('of another kind is predicted with the live value, and asks for no dry run', async () => {
    const sealed = { ...configMap('a', { k: CIPHER }), immutable: true, sops };
    const project = setUp({ 'all.yaml': sealed }, { live: [{ ...configMap('a', { k: 'old' }), immutable: true }] });
    project.cluster.dryRun = () => expect.unreachable();
    expect(await project.changes({ ...FILE, dryRun: true })).toEqual(['unknown ConfigMap a: not-checked (fragment)']);
  });
});

test('a workload that a later rule refuses is said to start no pods', async () => {
  const quota = object('v1', 'ResourceQuota', 'none', { spec: { hard: { 'limits.cpu': '1' } } });
  expect(await setUp({ 'all.yaml': [deployment('web'), quota] }).changes(FILE)).toEqual([
    expect.stringMatching(/^create Deployment web: pods-refused/),
    'create ResourceQuota none',
  ]);
});

describe('a reference to an object of the same run', () => {
  const READER = web(from('configMap', 'db'));
  const referencesOf = async (objects: object[] | string, options: object = {}) => {
    const project = setUp({ 'all.yaml': objects });
    return referencesIn(await project.check({ ...FILE, ...options })).filter((line) => !line.startsWith('FAILS'));
  };
  const BROKEN = [expect.stringMatching(/^Deployment web .*db/)];

  test('holds if that is written, though its apply is refused or cannot be predicted', async () => {
    expect(await referencesOf([READER])).toEqual(BROKEN);
    expect(await referencesOf([READER, configMap('db', { a: 1 })])).toEqual([]);
    expect(await referencesOf(`${yaml(READER)}---\n# applylens: --no-such\n${yaml(configMap('db'))}`)).toEqual([]);
  });

  test('does not hold if that is in another namespace, or is left out by -l', async () => {
    expect(await referencesOf([READER, configMap('db', { a: 1 }, { namespace: 'kube-public' })])).toEqual(BROKEN);
    const labelled = web(from('configMap', 'db'), {}, {}, { labels: { of: 'shop' } });
    expect(await referencesOf([labelled, configMap('db')], { selector: 'of=shop' })).toEqual(BROKEN);
  });

  test('holds for a cluster-wide object that cannot be predicted', async () => {
    const unusable = `# applylens: --no-such\n${yaml(role('reader', [], 'ClusterRole'))}`;
    const bound = yaml(binding('reader', undefined, 'ClusterRole'));
    expect(await referencesOf(bound)).toHaveLength(1);
    expect(await referencesOf(`${bound}---\n${unusable}`)).toEqual([]);
  });

  test.each([
    ['the same unit', 'shop/db.yaml', []],
    ['another unit', 'store/db.yaml', []],
    ['no unit', 'drafts/db.yaml', BROKEN],
  ])('from one named file, where %s has the target', async (_, name, expected) => {
    const files = { 'shop/web.yaml': READER, 'store/a.yaml': configMap('a'), [name]: configMap('db') };
    const project = setUp(files, { live: [...ARGO_CD, application('shop', 'shop'), application('store', 'store')] });
    expect(referencesIn(await project.check({ files: ['shop/web.yaml'] }))).toEqual(expected);
  });
});

test('a named file meets what its unit and the others prune, and shows none of that', async () => {
  const project = await underArgoCd({
    'clusters/all.yaml': [application('shop', 'shop'), namespace('shop')],
    'shop/a.yaml': configMap('a'),
    'shop/b.yaml': configMap('b'),
    'shop/c.yaml': configMap('c'),
  });
  project.write({
    'clusters/all.yaml': application('shop', 'shop'),
    'shop/a.yaml': configMap('new', {}, { namespace: 'shop' }),
    'shop/c.yaml': null,
  });
  expect(await project.changes({ files: ['shop/a.yaml'] })).toEqual([
    'rejected ConfigMap shop/new: apply-rejected .metadata.namespace',
  ]);
});

test('each object follows its own comments, and one that cannot be used is one problem', async () => {
  const documents = ['-n kube-system', '-n kube-public', '--no-such'].map(
    (flags, i) => `# applylens: ${flags}\n${yaml(configMap(`a${i}`))}`,
  );
  expect(await setUp({ 'all.yaml': [...documents, yaml(configMap('b'))].join('---\n') }).changes(FILE)).toEqual([
    'create ConfigMap kube-system/a0',
    'create ConfigMap kube-public/a1',
    'unknown ConfigMap a2: not-checked (bad-flags)',
    'create ConfigMap b',
    expect.stringMatching(/^problem: .*--no-such/),
  ]);
});

test('an offered command names the namespace only where the manifest does not', async () => {
  const project = setUp({
    'all.yaml': [configMap('a', { k: '2' }), configMap('b', { k: '2' }, { namespace: 'default' })],
  });
  await project.cluster.apply([configMap('a', { k: '1' }), configMap('b', { k: '1' })], {
    serverSide: true,
    fieldManager: 'other',
  });
  const { objects } = await project.check({ ...FILE, serverSide: true, kubeconfig: '/config' });
  const fixes = await Promise.all(objects.map(({ findings }) => findings[0]!.fixes()));
  expect(fixes.flat().flatMap(({ command }) => command?.replace(/.* -f /, '') ?? [])).toEqual([
    'all.yaml --namespace=default --kubeconfig=/config --context=test',
    'all.yaml --kubeconfig=/config --context=test',
  ]);
});
