import { describe, expect, test } from 'vitest';
import { ignoreRulesOf } from '../../server/src/tools/argocd/send/rules';
import { trackedApplication, trackingOf } from '../../server/src/tools/argocd/send/tracking';
import { selects } from '../../server/src/tools/flux/send/selection';

const metadata = { name: 'web', namespace: 'shop', labels: { tier: 'front' } };
const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', metadata };
const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata };

describe("an Application's rule", () => {
  test.each<[object, any, boolean]>([
    [{ group: 'apps', kind: 'Deployment' }, deployment, true],
    [{ kind: 'Deployment' }, deployment, false],
    [{ kind: 'ConfigMap' }, configMap, true],
    [{ group: '*', kind: '*' }, configMap, true],
    [{ group: 'a*', kind: '{Deployment,StatefulSet}' }, deployment, true],
    [{ group: 'apps' }, deployment, false],
    [{ group: 'apps', kind: '(Deployment)+' }, deployment, false],
    [{ group: 'apps', kind: '*', name: 'web', namespace: 'shop' }, deployment, true],
    [{ group: 'apps', kind: '*', name: 'w*' }, deployment, false],
    [{ group: 'apps', kind: '*', namespace: 'other' }, deployment, false],
  ])('%j', (selector, object, matches) => {
    const application = { spec: { ignoreDifferences: [{ ...selector, jsonPointers: ['/spec'] }] } };
    expect(ignoreRulesOf({ application }, object)).toHaveLength(matches ? 1 : 0);
  });
});

describe("argocd-cm's rule", () => {
  const rule = { jsonPointers: ['/data'], managedFieldsManagers: ['bot'] };
  const texts = (settings: any, object: any) => ignoreRulesOf({ settings }, object).map(({ text }) => text);

  test.each<[string, any, string[]]>([
    ['all', deployment, ['/data', 'bot']],
    ['apps_Deployment', deployment, ['/data', 'bot']],
    ['apps_Deployment', configMap, []],
    ['Deployment', deployment, []],
    ['_ConfigMap', configMap, ['/data', 'bot']],
    ['ConfigMap', configMap, ['/data']],
  ])('under %s', (key, object, wanted) => {
    expect(texts({ [`resource.customizations.ignoreDifferences.${key}`]: rule }, object)).toEqual(wanted);
  });

  test('adds up with one under the legacy key', () => {
    const settings = {
      'resource.customizations.ignoreDifferences.all': { jsonPointers: ['/a'] },
      'resource.customizations': { 'apps/Deployment': { ignoreDifferences: { jsonPointers: ['/b'] } } },
    };
    expect(texts(settings, deployment)).toEqual(['/a', '/b']);
  });
});

describe('tracking', () => {
  const withId = (id: string, object: any = deployment) => ({
    ...object,
    metadata: { ...object.metadata, annotations: { 'argocd.argoproj.io/tracking-id': id } },
  });

  test('an id counts only if it names the object itself', () => {
    expect(trackedApplication(withId('shop:apps/Deployment:shop/web'))).toBe('shop');
    expect(trackedApplication(withId('shop:apps/Deployment:shop/api'))).toBeUndefined();
    expect(trackedApplication(withId('shop:apps/Deployment:copy/web'))).toBeUndefined();
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'a:b' } };
    expect(trackedApplication(withId('shop:rbac.authorization.k8s.io/ClusterRole:prod/a:b', role))).toBe('shop');
  });

  test("an Application outside Argo CD's namespace has its own in front", () => {
    const application = { metadata: { name: 'shop', namespace: 'team' } };
    const { annotations } = trackingOf({ application, home: 'argocd', manifest: configMap, live: undefined });
    expect(annotations).toEqual({ 'argocd.argoproj.io/tracking-id': 'team_shop:/ConfigMap:shop/web' });
  });
});

describe('a Kustomize target', () => {
  test.each<[any, boolean | undefined]>([
    [undefined, true],
    [{ group: 'apps', version: 'v1', kind: 'Deployment', name: 'web' }, true],
    [{ version: 'v2' }, false],
    [{ name: 'we' }, false],
    [{ name: 'w.*', kind: '(Deployment|StatefulSet)' }, true],
    [{ name: '(w+)+eb' }, true],
    [{ name: '(w' }, undefined],
    [{ name: '(w', kind: 'Service' }, false],
    [{ labelSelector: 'tier=front,!canary' }, true],
    [{ labelSelector: 'tier!=front' }, false],
    [{ annotationSelector: 'tier' }, false],
    [{ labelSelector: 'tier in (front,back)' }, true],
  ])('%j', (target, wanted) => {
    expect(selects(target, deployment)).toBe(wanted);
  });
});
