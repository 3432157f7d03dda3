// An object that one unit deletes and another writes, or that goes for several reasons, is one entry.
import { describe, expect, test } from 'vitest';
import { object } from '../consequences/shop';
import { application, claim, configMap, crd, type Files, kustomization, namespace } from '../support/memory';
import { useSmallRenderers } from '../support/small-renderers';
import { after, BAD, DATA, explained, HOME, underArgoCd, underFlux, WEB } from './fleet';

useSmallRenderers();

const KEPT = { 'base/kept.yaml': configMap('base', {}, HOME), 'apps/kept.yaml': configMap('apps', {}, HOME) };
const IN_UP = { namespace: 'up' };
const EARLY = { 'argocd.argoproj.io/sync-wave': '-1' };
const SPARED = { 'argocd.argoproj.io/sync-options': 'Prune=false' };

describe('under Flux, where `shop` depends on `base`', () => {
  const UNITS = {
    'clusters/all.yaml': [kustomization('base', './base'), kustomization('shop', './apps', after('base'))],
  };
  const ignored = claim('data', { ...HOME, annotations: { 'kustomize.toolkit.fluxcd.io/ssa': 'IfNotPresent' } });

  test('a move to `base` is safe, also for what is in a Namespace, and a move from it is not', async () => {
    const project = await underFlux({ ...UNITS, 'base/all.yaml': WEB, 'apps/all.yaml': [namespace('up'), DATA] });
    project.cluster.add(claim('by-hand', IN_UP));
    project.write({ 'base/all.yaml': namespace('up'), 'apps/all.yaml': WEB });
    expect(explained(await project.check())).toMatchSnapshot();
  });

  test('a move to `base` is not safe if that skips the object', async () => {
    const project = await underFlux({ ...UNITS, ...KEPT, 'apps/all.yaml': DATA });
    project.write({ 'base/all.yaml': ignored, 'apps/all.yaml': null });
    expect(await project.changes()).toEqual([expect.stringMatching(/^change .* data: unsafe-order/)]);
  });

  test('an object that is pruned and goes with its CRD cannot be kept by itself', async () => {
    const widget = object('a.example/v1', 'Widget', 'one', {}, HOME);
    const files = { 'base/crd.yaml': crd('a.example/v1', 'Widget'), 'apps/a.yaml': widget };
    const project = await underFlux({ ...UNITS, ...KEPT, ...files });
    expect(explained(await project.write({ 'base/crd.yaml': null, 'apps/a.yaml': null }).check())).toMatchSnapshot();
  });
});

describe('under Argo CD', () => {
  const UNITS = { 'clusters/all.yaml': [application('base', 'base'), application('shop', 'apps')], ...KEPT };
  const wave = { annotations: { 'argocd.argoproj.io/sync-wave': '1' } };
  const healing = { syncPolicy: { automated: { prune: true, selfHeal: true } } };
  const SPACE = { 'base/up.yaml': namespace('up'), 'apps/data.yaml': claim('data', IN_UP) };

  test.each<[string, Files, Files]>([
    ['a move can leave an object deleted', { 'apps/a.yaml': DATA }, { 'apps/a.yaml': null, 'base/a.yaml': DATA }],
    [
      'a unit that heals makes it again in any order',
      { 'apps/a.yaml': DATA, 'clusters/all.yaml': [application('base', 'base', healing), application('shop', 'apps')] },
      { 'apps/a.yaml': null, 'base/a.yaml': DATA },
    ],
    [
      'a move to a unit that is stopped is a deletion',
      { 'apps/a.yaml': DATA },
      { 'apps/a.yaml': null, 'base/a.yaml': [BAD, claim('data', wave)] },
    ],
    [
      'a move of an object that is refused is a deletion',
      { 'apps/a.yaml': DATA },
      { 'apps/a.yaml': null, 'base/a.yaml': claim('data', { labels: { a: 'b c' } }) },
    ],
    [
      'a move from a unit that does not get to prune loses nothing yet',
      { 'apps/a.yaml': claim('data', wave) },
      { 'apps/a.yaml': { ...BAD, metadata: { name: 'Bad_Name', annotations: EARLY } }, 'base/a.yaml': DATA },
    ],
    [
      'an object goes with a Namespace that moves, and is made again',
      SPACE,
      { 'base/up.yaml': null, 'apps/up.yaml': namespace('up') },
    ],
    [
      'an object that is pruned and goes with its Namespace is named once, with its unit',
      SPACE,
      { 'base/up.yaml': null, 'apps/data.yaml': null },
    ],
    [
      'an object that goes with its unit and with its Namespace is named with its unit',
      SPACE,
      { 'base/up.yaml': null, 'clusters/all.yaml': application('base', 'base') },
    ],
    [
      'an object that is spared still goes with its Namespace',
      { ...SPACE, 'apps/data.yaml': claim('data', { ...IN_UP, annotations: SPARED }) },
      { 'base/up.yaml': null, 'apps/data.yaml': null },
    ],
    [
      'a unit that is deleted takes its children and their objects along',
      { 'apps/child.yaml': application('child', 'child'), 'child/a.yaml': DATA },
      { 'clusters/all.yaml': application('base', 'base') },
    ],
    [
      'a unit that moves to another parent is made again, and so are its objects',
      { 'apps/child.yaml': application('child', 'child'), 'child/a.yaml': DATA },
      { 'apps/child.yaml': null, 'base/child.yaml': application('child', 'child') },
    ],
  ])('%s', async (_, before, change) => {
    const project = await underArgoCd({ ...UNITS, ...before });
    expect(explained(await project.write(change).check())).toMatchSnapshot();
  });

  test('no edit is offered for an object that goes anyway', async () => {
    const settings = (k: string) => ({ 'apps/a.yaml': configMap('a', { k }, IN_UP) });
    const project = await underArgoCd({ ...UNITS, ...SPACE, ...settings('1') });
    await project.cluster.patch('configmap/a', { data: { k: '2' } }, 'operator', IN_UP);
    const hasEdits = async () => {
      const { findings } = (await project.check()).objects.find(({ name }) => name === 'a')!;
      const fixes = await findings.find(({ code }) => code === 'silent-overwrite')?.fixes();
      return fixes?.some(({ edits, ignores }) => edits.length > 0 && !ignores) ?? false;
    };
    expect(await hasEdits()).toBe(true);
    project.write({ 'base/up.yaml': null, 'apps/up.yaml': namespace('up') });
    expect(await hasEdits()).toBe(false);
  });
});
