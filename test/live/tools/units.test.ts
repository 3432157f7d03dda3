import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { FixBudget } from '../../../server/src/views/fix-budget';
import { ControlPlane } from '../../support/control-plane';
import { configMap, deployment, Scene, told } from './scene';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await ControlPlane.start();
});
afterAll(() => plane?.stop());

const AS_CI = 'apply --server-side --field-manager=ci';
const withImage = (image: string) => {
  const object = deployment({ replicas: 3 });
  object.spec.template.spec.containers[0].image = image;
  return object;
};

test('a forced hotfix does not hide the pipeline, and either can be pinned', async () => {
  const scene = await Scene.open(plane);
  await scene.kubectl(AS_CI, withImage('shop:1'));
  await scene.kubectl('apply --server-side --force-conflicts', withImage('shop:hotfix'));
  const report = await scene.checkObject(withImage('shop:1'));
  expect([report.applier?.manager, report.outcome]).toEqual(['ci', 'rejected']);
  await expect(scene.kubectl(AS_CI, withImage('shop:1'))).rejects.toThrow(/conflict with "kubectl"/);

  const pins = (await report.findings[0]!.fixes()).filter(({ title }) => title.startsWith('It is applied with'));
  expect(pins).toHaveLength(2);
  await scene.carryOut(pins.find(({ title }) => !title.includes('=ci'))!);
  const [pinned] = await scene.check({ files: [join(scene.dir, 'object.yaml')] });
  expect([pinned!.applier?.manager, pinned!.outcome]).toEqual(['kubectl', 'change']);
});

test('a forced hotfix does not hide the pipeline of a small object', async () => {
  const scene = await Scene.open(plane);
  const small = (a: string) => configMap('small', { a, b: '1' });
  await scene.kubectl(AS_CI, small('1'));
  await scene.kubectl('apply --server-side --force-conflicts', small('hotfix'));
  const report = await scene.checkObject(small('1'));
  expect([report.applier?.manager, report.outcome]).toEqual(['ci', 'rejected']);
});

test('an operator that applies a few fields is no rival', async () => {
  const scene = await Scene.open(plane);
  await scene.kubectl(AS_CI, withImage('shop:1'));
  await scene.apply({ ...deployment(), spec: { replicas: 3 } }, 'operator');
  const report = await scene.checkObject(withImage('shop:2'));
  expect([report.applier?.manager, report.outcome, told(report), report.notes]).toEqual(['ci', 'change', [], []]);
});

test('an object that has lost its applier is applied like the others of its file', async () => {
  const scene = await Scene.open(plane);
  const [one, other] = [configMap('one', { a: '1' }), configMap('other', { a: '1' })];
  for (const object of [one, other]) await scene.kubectl(AS_CI, object);
  await scene.patch(one, 'kubectl-edit', { data: { a: '2' } });
  const [report] = await scene.check({ files: [scene.write('all.yaml', one, other)] });
  expect([report!.applier?.manager, told(report!)]).toEqual(['ci', ['ssa-conflict .data.a']]);
  await expect(scene.kubectl(AS_CI, one)).rejects.toThrow(/conflict with "kubectl-edit"/);
});

test("in a move to server-side apply, an edit of one's own value is no finding", async () => {
  const scene = await Scene.open(plane);
  await scene.kubectl('apply', withImage('shop:1'));
  const report = await scene.checkObject(withImage('shop:2'), { serverSide: true });
  expect([report.outcome, told(report)]).toEqual(['change', []]);

  scene.writeChart(configMap('map', { a: '1', b: '1' }));
  await scene.mustUpgrade(['--server-side=false']);
  await scene.patch(configMap('map', {}), 'kubectl-edit', { data: { b: 'hotfix' } });
  scene.writeChart(configMap('map', { a: '2', b: '1' }));
  const [forced] = await scene.checkChart({ serverSide: true, forceConflicts: true });
  expect(told(forced!)).toEqual(['forced-takeover .data.b']);
});

test('-f answers for the objects of its own files, and says what they were seen through', async () => {
  const scene = await Scene.open(plane);
  scene.write('kustomization.yaml', { namePrefix: 'x-', resources: ['setup/a.yaml', 'b.yaml'] });
  scene.write('setup/a.yaml', configMap('a', {}));
  scene.write('b.yaml', configMap('b', { 'not a key': '' }));
  const reports = await scene.check({ files: [join(scene.dir, 'setup')] });
  expect(reports.map(({ name, outcome }) => `${name} ${outcome}`)).toEqual(['x-a create']);
  expect(reports[0]!.notes).toEqual([expect.stringContaining('Seen through the kustomization')]);
});

test('the forcing command says what it takes from the other objects of its file', async () => {
  const scene = await Scene.open(plane);
  const [web, map] = [withImage('shop:1'), configMap('settings', { mode: 'slow' })];
  for (const object of [web, map]) await scene.kubectl(AS_CI, object);
  await scene.scale(5);
  await scene.patch(map, 'kubectl-edit', { data: { mode: 'hotfix' } });
  const [report] = await scene.check({ files: [scene.write('all.yaml', web, map)] });
  const forcing = (await report!.findings[0]!.fixes()).find(({ command }) => command?.includes('--force-conflicts'));
  expect(forcing?.title).toMatch(/5 → 3.*also takes data\.mode of ConfigMap settings/);
});

test('edits to a base are tried together in the other overlay, and each says only what it does itself', async () => {
  const [prod, dev] = [await Scene.open(plane), await Scene.open(plane)];
  const counts = { one: 2, two: 3, three: 4 };
  const objects = Object.entries(counts).map(([name, replicas]) => deployment({ replicas }, { name }));
  prod.write('base/all.yaml', ...objects);
  prod.write('base/kustomization.yaml', { resources: ['all.yaml'] });
  prod.write('prod/kustomization.yaml', { namespace: prod.namespace, resources: ['../base'] });
  const replicas = [{ name: 'two', count: 7 }];
  prod.write('dev/kustomization.yaml', { namespace: dev.namespace, resources: ['../base'], replicas });
  for (const name of ['prod', 'dev']) await plane.must([...AS_CI.split(' '), '-k', join(prod.dir, name)]);
  for (const object of objects) await prod.patch(object, 'autoscaler', { spec: { replicas: 5 } }, '/scale');
  const removals = async (budget?: FixBudget) => {
    const reports = await prod.check({ kustomize: join(prod.dir, 'prod') });
    const fixes = await Promise.all(reports.map(({ findings }) => findings[0]!.fixes(budget)));
    return fixes.map((each) => each.find(({ title }) => title.startsWith('Remove replicas'))!.title);
  };
  // With no checkout around it, only the base itself is seen, and that is no other overlay.
  expect((await removals()).join()).not.toMatch(/overlay|kustomization/);

  prod.write('.git/HEAD', '');
  const budget = new FixBudget();
  const renders = vi.spyOn(budget, 'allowsRuns');
  const effects = (await removals(budget)).map((title) => /goes from \d to \d/g.exec(title)?.[0]);
  expect(effects).toEqual(['goes from 2 to 1', 'goes from 4 to 1', undefined]);
  expect(renders.mock.calls).toEqual([
    [1, 3],
    [1, 3],
  ]);
});

test('an edit to a base says what it does in the other overlay', async () => {
  const [prod, dev] = [await Scene.open(plane), await Scene.open(plane)];
  prod.write('.git/HEAD', '');
  prod.write('base/web.yaml', withImage('shop:1'));
  prod.write('base/kustomization.yaml', { resources: ['web.yaml'] });
  for (const [name, { namespace }] of Object.entries({ prod, dev })) {
    prod.write(`${name}/kustomization.yaml`, { namespace, resources: ['../base'] });
    await plane.must([...AS_CI.split(' '), '-k', join(prod.dir, name)]);
  }
  await prod.scale(5);
  const [report] = await prod.check({ kustomize: join(prod.dir, 'prod') });
  const removal = (await report!.findings[0]!.fixes()).find(({ title }) => title.startsWith('Remove replicas'))!;
  expect(removal).toMatchObject({ preferred: false, title: expect.stringMatching(/dev, replicas goes from 3 to 1/) });
  await prod.carryOut(removal);
  await plane.must([...AS_CI.split(' '), '-k', join(prod.dir, 'dev')]);
  expect((await dev.live(deployment())).spec.replicas).toBe(1);
});
