// A unit can deploy the new files before its definition or its variables have changed.
import { describe, expect, test } from 'vitest';
import { application, claim, configMap, deployment, type Files, kustomization, yaml } from '../support/memory';
import { useSmallRenderers } from '../support/small-renderers';
import { after, BAD, DATA, EDITED, explained, HOME, underArgoCd, underFlux, WEB } from './fleet';

useSmallRenderers();

const shop = (spec: object = {}) => ({ 'clusters/shop.yaml': kustomization('shop', './apps', spec) });
const NO_DATA = { 'apps/all.yaml': WEB };
const WITH_DATA = { 'apps/all.yaml': [WEB, DATA] };
const withVariables = (substitute: object, more: object = {}) => shop({ postBuild: { substitute }, ...more });
const web = (spec: object) => ({
  'apps/all.yaml': yaml(deployment('web', spec, HOME)).replace(/"(\$\{.*\})"/, '$1'),
});

async function whatHappens(before: Files, change: Files) {
  const report = await (await underFlux(before)).write(change).check();
  return explained({ ...report, objects: report.objects.filter(({ kind }) => kind !== 'Kustomization') });
}

describe('pruning that is turned off', () => {
  test.each<[string, object, object]>([
    ['comes too late', {}, { prune: false, interval: '1m' }],
    ['comes in time for a unit that depends on its parent', after('root'), { ...after('root'), prune: false }],
    ['comes too late if that dependency is new', {}, { ...after('root'), prune: false }],
  ])('%s', async (_, old, next) => {
    expect(await whatHappens({ ...shop(old), ...WITH_DATA }, { ...shop(next), ...NO_DATA })).toMatchSnapshot();
  });

  test('does no harm while the old definition waits for a unit that fails', async () => {
    const base = { 'clusters/base.yaml': kustomization('base', './base'), 'base/all.yaml': claim('base', HOME) };
    const change = { ...shop({ ...after('base'), prune: false }), ...NO_DATA, 'base/bad.yaml': BAD };
    expect(await whatHappens({ ...base, ...shop(after('base')), ...WITH_DATA }, change)).not.toContain('unsafe-order');
  });

  test('by a root for itself still prunes a child once', async () => {
    const root = (prune: boolean) => ({ 'clusters/root.yaml': kustomization('root', './clusters', { prune }) });
    const change = { ...root(false), 'clusters/shop.yaml': null };
    expect(await whatHappens({ ...root(true), ...shop(), ...NO_DATA }, change)).toMatchSnapshot();
  });
});

test('a unit that is deleted and leaves its objects behind can prune them in a last run', async () => {
  const before = { ...shop({ deletionPolicy: 'Orphan' }), ...WITH_DATA, 'clusters/stays.yaml': claim('stays', HOME) };
  expect(await whatHappens(before, { 'clusters/shop.yaml': null, ...NO_DATA })).toMatchSnapshot();
});

test('a deletion that happens in every order is not blamed on the order', async () => {
  const change = { ...shop({ interval: '1m' }), ...NO_DATA };
  expect(await whatHappens({ ...shop(), ...WITH_DATA }, change)).toMatch(/^delete [^:]* data: object-deleted \[/);
});

describe('a variable that comes after its use', () => {
  test.each<[string, number, number, number, boolean]>([
    ['scales a workload down on the way', 3, 1, 4, true],
    ['does no harm if the default is what runs', 3, 3, 4, false],
    ['does no harm if the default is what will run', 3, 2, 2, false],
    ['does no harm if the default lies between the two', 4, 3, 2, false],
  ])('%s', async (_, before, between, end, isHarmful) => {
    const text = await whatHappens(
      { ...withVariables({ X: 'x' }), ...web({ replicas: before }) },
      { ...withVariables({ X: 'x', N: String(end) }), ...web({ replicas: `\${N:=${between}}` }) },
    );
    expect(/unsafe-order[^]*and then (.*?)\./.exec(text)?.[1]).toBe(
      isHarmful ? 'scales Deployment web down to 1' : undefined,
    );
  });

  test('leaves a value that cannot be changed again', async () => {
    const sealed = { ...configMap('web', { stage: '${STAGE:=dev}' }, HOME), immutable: true };
    const change = { ...withVariables({ X: 'x', STAGE: 'prod' }), 'apps/all.yaml': [sealed, DATA] };
    expect(await whatHappens({ ...withVariables({ X: 'x' }), 'apps/all.yaml': DATA }, change)).toMatchSnapshot();
  });

  test('is no harm if the first run only fails, and deletes nothing', async () => {
    const change = {
      ...withVariables({ X: 'x', NAME: 'data' }),
      'apps/all.yaml': [EDITED, claim('${NAME:=Bad_Name}', HOME)],
    };
    expect(await whatHappens({ ...withVariables({ X: 'x' }), ...WITH_DATA }, change)).toBe(
      'change ConfigMap web [the Kustomization flux-system/shop]',
    );
  });
});

describe('variables from two units', () => {
  const from = (name: string) => ({ kind: 'ConfigMap', name });
  const vars = (name: string, data: object) => ({
    [`${name}/vars.yaml`]: configMap(name, data, { namespace: 'flux-system' }),
  });
  // The name stays `wxz`, and is another while only one of the two has changed.
  const fleet = (two: object, own: object) => ({
    'clusters/all.yaml': [kustomization('one', './one'), kustomization('two', './two', two)],
    ...shop({ postBuild: { substituteFrom: [from('one'), from('two')] }, ...own }),
    ...vars('one', { A: 'w' }),
    ...vars('two', { B: 'xz' }),
    'apps/all.yaml': claim('${A}${B}', HOME),
  });
  const CHANGE = { ...vars('one', { A: 'wx' }), ...vars('two', { B: 'z' }) };

  test.each<[string, object, object]>([
    ['can arrive one without the other', {}, {}],
    ['arrive only in the order of their dependencies', after('one'), {}],
    ['are both there for a unit that depends on them, also through another', after('one'), after('two')],
  ])('%s', async (_, two, own) => {
    expect(await whatHappens(fleet(two, own), CHANGE)).toMatchSnapshot();
  });
});

test('a unit that is suspended with the change can still deploy that', async () => {
  const change = { ...shop({ suspend: true }), 'apps/all.yaml': [EDITED, DATA] };
  expect(await whatHappens({ ...shop(), ...NO_DATA }, change)).toMatchSnapshot();
});

test('force that is turned off comes too late for an edit that cannot be applied', async () => {
  const shared = { ...DATA, spec: { ...DATA.spec, accessModes: ['ReadWriteMany'] } };
  const change = { ...shop({ force: false }), 'apps/all.yaml': [WEB, shared] };
  expect(await whatHappens({ ...shop({ force: true }), ...WITH_DATA }, change)).toMatchSnapshot();
});

test('a new path with the old files still there does no harm, and without them it does', async () => {
  const project = await underArgoCd({ 'clusters/shop.yaml': application('shop', 'apps'), ...WITH_DATA });
  project.write({ 'clusters/shop.yaml': application('shop', 'store'), 'store/all.yaml': [WEB, DATA] });
  expect(explained(await project.check())).not.toContain('unsafe-order');
  expect(explained(await project.write(NO_DATA).check())).toMatchSnapshot();
});
