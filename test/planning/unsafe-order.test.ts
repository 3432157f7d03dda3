// Controllers do not wait for each other. These rules hold for any of them, and are tried here on Argo CD's plain folders.
import { describe, expect, test } from 'vitest';
import { application, ARGO_CD, claim, configMap, deployment, type Files, namespace, setUp } from '../support/memory';

async function deployed(files: Files) {
  const project = setUp(files, { live: [...ARGO_CD, application('root', 'clusters')] });
  await project.deploy();
  return project;
}

async function entry(project: Awaited<ReturnType<typeof deployed>>, kind: string) {
  const entries = (await project.check()).objects.filter((object) => object.kind === kind);
  expect(entries).toHaveLength(1);
  const [{ outcome, effects, findings }] = entries as [(typeof entries)[number]];
  return { outcome, effects: effects.map(({ type }) => type), findings };
}

const PVC = 'PersistentVolumeClaim';
const SHOP = { 'clusters/shop.yaml': application('shop', 'apps'), 'apps/web.yaml': configMap('web') };
const NO_PRUNING = { syncPolicy: { automated: {} } };

describe('a unit that runs before its definition changes', () => {
  test('deletes what the new definition would spare, and the finding names the file to merge first', async () => {
    const project = await deployed({ ...SHOP, 'apps/data.yaml': claim('data') });
    project.write({ 'clusters/shop.yaml': application('shop', 'apps', NO_PRUNING), 'apps/data.yaml': null });
    expect(await entry(project, PVC)).toMatchObject({
      outcome: 'delete',
      findings: [
        {
          code: 'unsafe-order',
          message: expect.stringMatching(
            /its spec.syncPolicy, and then deletes .* data\. Merge .*clusters.shop.yaml first/,
          ),
        },
      ],
    });
  });

  test('is shown in the editor, on the definition, until the order no longer matters', async () => {
    const project = await deployed({ ...SHOP, 'apps/data.yaml': claim('data') });
    project.write({ 'clusters/shop.yaml': application('shop', 'apps', NO_PRUNING), 'apps/data.yaml': null });
    const { file } = await project.open('clusters/shop.yaml');
    const found = async () =>
      (await file.current()).objects
        .flatMap(({ findings }) => findings)
        .filter(({ severity }) => severity === 'warning');
    expect(await found()).toMatchObject([
      { code: 'unsafe-order', message: expect.stringContaining('deletes PersistentVolumeClaim data') },
    ]);
    project.write({ 'apps/data.yaml': claim('data') });
    expect(await found()).toEqual([]);
  });

  test('deletes and makes again what moves with its path', async () => {
    const project = await deployed({ ...SHOP, 'apps/data.yaml': claim('data') });
    project.write({
      'clusters/shop.yaml': application('shop', 'store'),
      'apps/data.yaml': null,
      'store/data.yaml': claim('data'),
    });
    expect(await entry(project, PVC)).toMatchObject({
      outcome: 'change',
      effects: ['recreate'],
      findings: [{ code: 'unsafe-order', message: expect.stringContaining('with a copy of the files') }],
    });
  });

  test('overwrites what a new ignore rule would spare', async () => {
    const web = (image: string) => {
      const object = deployment('web', { replicas: 2 });
      object.spec.template.spec.containers[0].image = image;
      return object;
    };
    const project = await deployed({ ...SHOP, 'apps/web.yaml': web('shop:1') });
    await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'autoscaler');
    project.write({
      'apps/web.yaml': web('shop:2'),
      'clusters/shop.yaml': application('shop', 'apps', {
        ignoreDifferences: [{ group: 'apps', kind: 'Deployment', jsonPointers: ['/spec/replicas'] }],
        syncPolicy: { automated: { prune: true }, syncOptions: ['RespectIgnoreDifferences=true'] },
      }),
    });
    const found = (await project.check()).objects.find(({ kind }) => kind === 'Deployment')!;
    expect(found.result()).toMatchObject({ spec: { replicas: 2 } });
    expect(found.findings[0]!.message).toContain('overwrites replicas of Deployment web');
  });

  test('is not spoken of where it does no harm', async () => {
    const project = await deployed({ ...SHOP, 'apps/data.yaml': claim('data') });
    project.write({
      'clusters/shop.yaml': application('shop', 'apps', NO_PRUNING),
      'apps/web.yaml': configMap('web', { a: 'b' }),
    });
    expect((await project.changes()).slice(1)).toEqual(['change ConfigMap web']);
  });
});

describe('an object in two units', () => {
  const TWO = { ...SHOP, 'clusters/store.yaml': application('store', 'store'), 'store/all.yaml': configMap('store') };

  test('is one entry when it moves, with the loss of its data', async () => {
    const project = await deployed({ ...TWO, 'apps/data.yaml': claim('data') });
    const live = project.cluster.get(PVC, 'data');
    project.cluster.add({ ...live, spec: { ...live.spec, volumeName: 'disk' } });
    project.write({ 'apps/data.yaml': null, 'store/data.yaml': claim('data') });
    expect(await entry(project, PVC)).toMatchObject({
      outcome: 'change',
      effects: ['recreate', 'data-loss'],
      findings: [{ code: 'unsafe-order', message: expect.stringContaining('moves from the Application') }],
    });
  });

  test('is made again, with its Namespace, when its unit is renamed', async () => {
    const files = { 'apps/data.yaml': [namespace('data'), claim('data', { namespace: 'data' })] };
    const project = await deployed({ ...SHOP, ...files });
    project.write({ 'clusters/shop.yaml': application('store', 'apps') });
    for (const kind of [PVC, 'Namespace']) {
      expect(await entry(project, kind)).toMatchObject({ effects: ['recreate'], findings: [{ code: 'unsafe-order' }] });
    }
  });

  test('is one deletion, with the refusal, when its Namespace goes with another unit', async () => {
    const files = { 'store/ns.yaml': namespace('data'), 'apps/data.yaml': claim('data', { namespace: 'data' }) };
    const project = await deployed({ ...TWO, ...files });
    project.write({ 'store/ns.yaml': null });
    expect(await entry(project, PVC)).toMatchObject({
      outcome: 'delete',
      findings: [{ code: 'object-deleted' }, { code: 'apply-rejected' }],
    });
  });

  test('is one entry when both apply it', async () => {
    const project = await deployed(TWO);
    project.write({ 'apps/data.yaml': claim('data'), 'store/data.yaml': claim('data') });
    expect(await entry(project, PVC)).toMatchObject({ findings: [{ code: 'two-appliers' }] });
  });
});

describe('`kubectl apply --force`', () => {
  test.each([
    ['a label that is not valid', { metadata: { name: 'web', labels: { a: 'b c' } } }],
    ['a value of the wrong type', { data: { a: 1 } }],
    ['an unknown field', { dat: {} }],
  ])('deletes an object over %s, and puts a copy back', async (_, mistake) => {
    const project = setUp({ 'web.yaml': configMap('web') });
    await project.deploy({ files: ['web.yaml'] });
    project.write({ 'web.yaml': { ...configMap('web'), ...mistake } });
    const [web] = (await project.check({ files: ['web.yaml'], force: true })).objects;
    expect(web).toMatchObject({ outcome: 'change', effects: [{ type: 'recreate' }] });
    expect(web!.findings.map(({ code }) => code)).toEqual(['apply-rejected', 'object-deleted']);
  });
});
