// A fix to a base or a template is tried in every unit that renders it.
import { describe, expect, test } from 'vitest';
import type { Options } from '../../server/src/analysis';
import { configMap, type Files, FLUX, kustomization, type Project, secret, setUp } from '../support/memory';
import { rendererCalls, useSmallRenderers } from '../support/small-renderers';
import { CHART_YAML, helmRelease, HOME } from './fleet';

useSmallRenderers();

const OTHER = { namespace: 'kube-public' };

/** The titles of the edits for the findings in the namespace `default`. A star marks a preferred one. */
async function titlesIn(project: Project, options: Options = {}) {
  const { objects } = await project.check(options);
  const findings = objects.filter(({ namespace }) => namespace === 'default').flatMap(({ findings }) => findings);
  rendererCalls.length = 0;
  return (await Promise.all(findings.map((finding) => finding.fixes())))
    .flat()
    .filter(({ edits, ignores }) => edits.length > 0 && !ignores)
    .map(({ title, preferred }) => `${preferred ? '* ' : ''}${title}`);
}

describe('a fix to a base', () => {
  const BASE = { 'base/a.yaml': configMap('a', { k: '1', stays: '1' }) };
  const flags = (kustomize: string) => ({ kustomize, serverSide: true });

  /** `dev` and `prod` are deployed, and an operator has changed `k` of each object in `dev`. */
  async function overlays(files: Files, targets = ['configmap/a']) {
    const project = setUp({
      'base/kustomization.yaml': { resources: ['a.yaml'] },
      'dev/kustomization.yaml': { resources: ['../base'], ...HOME },
      'prod/kustomization.yaml': { resources: ['../base'], ...OTHER },
      ...files,
    });
    for (const name of ['dev', 'prod']) project.cluster.carryOut(await project.check(flags(name)));
    for (const target of targets) await project.cluster.patch(target, { data: { k: 'bmV3' } }, 'operator');
    return project;
  }
  const patched = (...patches: object[]) => ({
    'prod/kustomization.yaml': { resources: ['../base'], ...OTHER, patches: [{ path: 'patch.yaml' }] },
    'prod/patch.yaml': patches,
  });

  test.each<[string, Files, string?]>([
    ['says what it does to another overlay', BASE],
    ['names no change where that overrides the field', { ...BASE, ...patched(configMap('a', { k: '2' })) }],
    ['shows no value of a Secret', { 'base/a.yaml': secret('a', { k: 'hunter2', stays: 'same' }) }, 'secret/a'],
  ])('%s', async (_, files, target = 'configmap/a') => {
    expect(await titlesIn(await overlays(files, [target]), flags('dev'))).toMatchSnapshot();
  });

  test('says where it could not be tried', async () => {
    const project = await overlays(BASE);
    project.cluster.forbid('ConfigMap', OTHER.namespace);
    const forbidden = await titlesIn(project, flags('dev'));
    project.write({ 'prod/kustomization.yaml': { resources: ['../base', 'lost.yaml'] } });
    expect([forbidden, await titlesIn(project, flags('dev'))]).toMatchSnapshot();
  });

  test('is tried in the other overlays, though a rule names one', async () => {
    const project = await overlays({ ...BASE, '.applylens.yaml': { rules: [{ files: 'base/**', flags: '-k dev' }] } });
    expect(await titlesIn(project, { files: ['base/a.yaml'], serverSide: true })).toEqual(
      Array(2).fill(expect.stringContaining('in the kustomization prod')),
    );
  });

  test('says that it was tried where the other overlay keeps its values', async () => {
    const project = await overlays(BASE);
    await project.cluster.apply(configMap('a', { k: '1' }, OTHER), { serverSide: true, fieldManager: 'operator' });
    expect(await titlesIn(project, flags('dev'))).toMatchSnapshot();
  });

  test('shares its builds with the fixes for other objects, and each gets its own verdict', async () => {
    const names = ['a', 'b', 'c'];
    const base = { 'base/a.yaml': names.map((name) => configMap(name, { k: name, stays: '1' })) };
    const targets = names.map((name) => `configmap/${name}`);
    const project = await overlays({ ...base, ...patched(configMap('b', { k: '2' })) }, targets);
    expect(await titlesIn(project, flags('dev'))).toMatchSnapshot();
    // One as it stands, one for all removals, and one for all new values.
    expect(rendererCalls.filter((call) => call.endsWith('prod'))).toHaveLength(3);
  });

  test('says nothing more where there is no other overlay, also outside a checkout', async () => {
    const project = (await overlays(BASE)).write({ prod: null });
    const titles = await titlesIn(project, flags('dev'));
    expect(titles).toMatchSnapshot();
    expect(await titlesIn(project.write({ '.git': null }), flags('dev'))).toEqual(titles);
  });
});

describe('a fix to a chart', () => {
  const CHART = {
    ...CHART_YAML,
    'chart/values.yaml': 'k: one\n',
    'chart/templates/a.yaml': configMap('a', { k: '{{ .Values.k }}', stays: '1' }),
  };
  const edited = async (project: Project) => {
    await project.cluster.patch('configmap/a', { data: { k: 'hotfix' } }, 'operator', HOME);
    return project;
  };

  test('is not held against its own release', async () => {
    const [project, flags] = [setUp(CHART), { chart: 'chart', release: 'shop', ...HOME }];
    await project.deploy(flags);
    expect(await titlesIn(await edited(project), flags)).toMatchSnapshot();
  });

  test('says what it does to another release', async () => {
    const releases = [helmRelease('one'), helmRelease('two', { targetNamespace: OTHER.namespace })];
    const project = setUp(
      { ...CHART, 'apps/all.yaml': releases },
      { live: [...FLUX, kustomization('apps', './apps')] },
    );
    project.cluster.carryOut(await project.check());
    expect(await titlesIn(await edited(project))).toMatchSnapshot();
  });
});
