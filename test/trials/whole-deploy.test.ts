// A fix is rehearsed with the whole deploy, in each order, before it is offered.
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { FixBudget, type Options } from '../../server/src/analysis';
import { keyOfQuestion } from '../../server/src/cluster/question';
import {
  application,
  ARGO_CD,
  claim,
  configMap,
  deployment,
  type Files,
  namespace,
  type Project,
  setUp,
} from '../support/memory';
import { object } from '../consequences/shop';

const PVC = 'PersistentVolumeClaim';
const KEEP = 'Copy the command that makes Argo CD keep the object';

async function deployed(files: Files) {
  const project = setUp(files, { live: [...ARGO_CD, application('root', 'clusters')] });
  await project.deploy();
  return project;
}

/** Those of all findings on the objects of a kind. A star marks the preferred ones. */
async function titles(project: Project, kind: string, budget?: FixBudget, options?: Options) {
  const objects = (await project.check(options)).objects.filter((object) => object.kind === kind);
  const fixes = await Promise.all(objects.flatMap(({ findings }) => findings.map((each) => each.fixes(budget))));
  return fixes.flat().flatMap(({ title, preferred, ignores }) => (ignores ? [] : `${preferred ? '* ' : ''}${title}`));
}

describe('a keep command', () => {
  const SHOP = { 'clusters/shop.yaml': application('shop', 'apps'), 'apps/web.yaml': configMap('web') };

  test('is offered for each object that it keeps, with one rehearsal for all', async () => {
    const names = Array.from({ length: 30 }, (_, i) => `data-${i}`);
    const project = await deployed({ ...SHOP, 'apps/data.yaml': names.map((name) => claim(name)) });
    project.write({ 'apps/data.yaml': null });
    const budget = new FixBudget();
    expect(await titles(project, PVC, budget)).toEqual(names.map(() => KEEP));
    expect(budget.note).toBeUndefined();
  });

  test('gives way to a sentence if the Namespace goes too', async () => {
    const project = await deployed({ ...SHOP, 'apps/db.yaml': [namespace('db'), claim('data', { namespace: 'db' })] });
    project.write({ 'apps/db.yaml': null });
    expect(await titles(project, PVC)).toEqual([]);
    expect(await titles(project, 'Namespace')).toEqual([KEEP]);
    const { findings } = (await project.check()).objects.find(({ kind }) => kind === PVC)!;
    expect(findings[0]!.message).toContain('To keep it, keep the Namespace db too, which would take it along.');
  });

  test('is not offered if the garbage collector would delete the object all the same', async () => {
    const project = await deployed({ ...SHOP, 'apps/db.yaml': [deployment('db'), claim('data')] });
    const owner = (await project.check()).objects.find(({ kind }) => kind === 'Deployment')!.result() as any;
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'db', uid: owner.metadata.uid }];
    await project.cluster.patch('pvc/data', { metadata: { ownerReferences } }, 'operator');
    project.write({ 'apps/db.yaml': null });
    expect(await titles(project, PVC)).toEqual([]);
    expect(await titles(project, 'Deployment')).toEqual([KEEP]);
  });

  test('is offered for a claim that moves, and for one that only an early run deletes', async () => {
    const project = await deployed({ ...SHOP, 'apps/data.yaml': claim('data') });
    project.write({ 'clusters/shop.yaml': application('shop', 'apps', { syncPolicy: { automated: {} } }) });
    project.write({ 'apps/data.yaml': null });
    expect(await titles(project, PVC)).toEqual([KEEP]);
    project.write({ ...SHOP, 'clusters/db.yaml': application('db', 'db'), 'db/data.yaml': claim('data') });
    expect(await titles(project, PVC)).toEqual([KEEP]);
  });
});

describe('an edit of a definition', () => {
  async function edited(byHand: object) {
    const project = await deployed({
      'clusters/shop.yaml': application('shop', 'apps'),
      'apps/all.yaml': [configMap('web', { k: '1' }), claim('data')],
      'other/all.yaml': configMap('web', { k: '2' }),
      'same/all.yaml': [configMap('web', { k: '1' }), claim('data')],
      'wrong/all.yaml': [configMap('web', { 'no key': '1' }), claim('data')],
    });
    await project.cluster.patch('application/shop', { spec: byHand }, 'kubectl-edit', { namespace: 'argocd' });
    return project;
  }
  const matching = async (path: string, budget?: FixBudget) =>
    (await titles(await edited({ source: { path } }), 'Application', budget)).filter((title) =>
      title.includes('Match'),
    );

  test('says what its unit then deletes and changes', async () => {
    expect(await matching('other')).toMatchInlineSnapshot(`
      [
        "Match the live value "other" (in the Application argocd/shop, PersistentVolumeClaim data is deleted and ConfigMap web changes)",
      ]
    `);
  });

  test('says nothing more if its unit does the same', async () => {
    expect(await matching('same')).toMatchInlineSnapshot(`
      [
        "Match the live value "same"",
      ]
    `);
  });

  test('is not offered if its unit would then be refused', async () => {
    expect(await matching('wrong')).toEqual([]);
  });

  test('is left out, and never offered untried, once the budget is spent', async () => {
    const budget = new FixBudget();
    budget.allowsRuns(24, 1);
    expect(await matching('same', budget)).toEqual([]);
    expect(budget.note).toMatch(/fix(es)? that other objects or units depend on/);
  });
});

describe('a fix that promises a value', () => {
  const serverSide = { syncPolicy: { automated: { prune: true }, syncOptions: ['ServerSideApply=true'] } };

  async function scaled(spec: object) {
    const project = await deployed({
      'clusters/shop.yaml': application('shop', 'apps', spec),
      'apps/web.yaml': [namespace('shop'), deployment('web', { replicas: 2 }, { namespace: 'shop' })],
    });
    await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'operator', { namespace: 'shop' });
    return project;
  }

  test('is offered while the value stays in every order', async () => {
    const project = await scaled(serverSide);
    expect(await titles(project, 'Deployment')).toMatchInlineSnapshot(`
      [
        "* Remove replicas and leave it to operator (stays 5)",
        "Match the live value 5 and share ownership",
        "Make the Application shop ignore replicas, in syncs too (stays 5) (in shop.yaml; merge it first, by itself)",
      ]
    `);
  });

  test('is not offered if an early run with the old definition loses the value', async () => {
    const project = await scaled({});
    project.write({ 'clusters/shop.yaml': application('shop', 'apps', serverSide) });
    expect(await titles(project, 'Deployment')).toMatchInlineSnapshot(`
      [
        "Match the live value 5 and share ownership",
        "Make the Application shop ignore replicas, in syncs too (stays 5) (in shop.yaml; merge it first, by itself)",
      ]
    `);
  });

  test('is tried in that order in an open file too, without looking up a name that is being typed', async () => {
    const project = await scaled({});
    project.write({ 'clusters/shop.yaml': application('shop', 'apps', serverSide) });
    const { file } = await project.open('apps/web.yaml');
    await file.current();
    const text = await project.lens.read(project.path('apps/web.yaml'));
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const before = new Set(project.cluster.asked.map(keyOfQuestion));
    const volume = 'volumes: [{ name: v, persistentVolumeClaim: { claimName: half-typ } }]';
    file.update(text.replace(/^( *)containers:/m, `$1${volume}\n$&`), 2);
    const { objects } = await file.current();
    expect(JSON.stringify(objects.map((each) => each.result()))).toContain('half-typ');
    const fixes = await Promise.all(objects.flatMap(({ findings }) => findings.map((each) => each.fixes())));
    const offered = fixes.flat().map(({ title }) => title);
    expect(offered).toContain('Match the live value 5 and share ownership');
    expect(offered.filter((title) => title.startsWith('Remove replicas'))).toEqual([]);
    expect(project.cluster.asked.map(keyOfQuestion).filter((key) => !before.has(key))).toEqual([]);
  });

  test('is not offered for an object whose Namespace another unit deletes', async () => {
    const project = await deployed({
      'clusters/all.yaml': [application('shop', 'apps', serverSide), application('base', 'base')],
      'base/all.yaml': [namespace('shop'), configMap('base')],
      'apps/web.yaml': deployment('web', { replicas: 2 }, { namespace: 'shop' }),
    });
    await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'operator', { namespace: 'shop' });
    project.write({ 'base/all.yaml': configMap('base') });
    expect((await titles(project, 'Deployment')).filter((title) => title.includes('stays'))).toEqual([]);
  });
});

describe('in a unit that can run early', () => {
  const SHOP = {
    'clusters/shop.yaml': application('shop', 'apps'),
    'apps/web.yaml': deployment('web', { replicas: 2 }),
  };
  const EARLY = {
    'clusters/shop.yaml': application('shop', 'apps', { revisionHistoryLimit: 3, syncPolicy: { automated: {} } }),
  };

  test('a keep command is left out once the budget is spent', async () => {
    const project = await deployed({ ...SHOP, 'apps/data.yaml': claim('data') });
    const budget = new FixBudget();
    budget.allowsRuns(24, 1);
    expect(await titles(project.write({ ...EARLY, 'apps/data.yaml': null }), PVC, budget)).toEqual([]);
    expect(budget.note).toBeDefined();
  });

  test('a refusal is mended', async () => {
    const project = await deployed(SHOP);
    project.write({ ...EARLY, 'apps/web.yaml': deployment('web', { replicas: '3' }) });
    expect(await titles(project, 'Deployment')).toEqual(['* Remove the quotes: 3']);
  });
});

test('a refusal is mended in an object whose Namespace another unit deletes', async () => {
  const inShop = (replicas: unknown) => ({ 'apps/web.yaml': deployment('web', { replicas }, { namespace: 'shop' }) });
  const project = await deployed({
    'clusters/all.yaml': [application('shop', 'apps'), application('base', 'base')],
    'base/all.yaml': [namespace('shop'), configMap('base')],
    ...inShop(2),
  });
  project.write({ 'base/all.yaml': configMap('base'), ...inShop('3') });
  expect(await titles(project, 'Deployment')).toMatchSnapshot();
});

test("an edit of a policy's own kind is rehearsed with the files that kubectl applies beside it", async () => {
  const limits = (cpu: string) =>
    object('v1', 'LimitRange', 'l', { spec: { limits: [{ type: 'Container', max: { cpu } }] } });
  const pod = object('v1', 'Pod', 'p', {
    spec: { containers: [{ name: 'a', image: 'a', resources: { limits: { cpu: '2' } } }] },
  });
  const matching = async (byHand: string) => {
    const project = setUp({ 'k8s/a.yaml': limits('4'), 'k8s/b.yaml': pod });
    await project.cluster.apply(limits('4'));
    await project.cluster.patch('limitrange/l', limits(byHand), 'kubectl-edit');
    return (await titles(project, 'LimitRange', undefined, { files: ['k8s'] })).filter((title) =>
      title.includes('Match'),
    );
  };
  expect([await matching('1'), await matching('3')]).toMatchSnapshot();
});

test('past the budget for edits, each conflict of an object still has the command that they share', async () => {
  const data = (value: string) => Object.fromEntries(Array.from({ length: 60 }, (_, i) => [`k${i}`, value]));
  const project = setUp({ 'a.yaml': configMap('c', data('2')) });
  await project.cluster.apply(configMap('c', data('1')), { serverSide: true, fieldManager: 'other' });
  const { findings } = (await project.check({ files: ['a.yaml'], serverSide: true, fieldManager: 'ci' })).objects[0]!;
  const budget = new FixBudget();
  while (budget.allowsEdits(0, 1));
  const fixes = [];
  for (const finding of findings) fixes.push((await finding.fixes(budget)).filter(({ ignores }) => !ignores));
  expect(fixes.at(-1)).toMatchObject([{ command: expect.stringContaining('--force-conflicts'), edits: [] }]);
});
