import { describe, expect, test } from 'vitest';
import { withAnnotation } from '../../server/src/engine/object';
import { replace } from '../../server/src/engine/writes/update';
import { fateInDeletion, fateInSync, FINALIZER } from '../../server/src/tools/argocd/send/fates';
import { matchesGlob, matchesPath } from '../../server/src/tools/argocd/send/glob';
import { hookOf, isLetGo } from '../../server/src/tools/argocd/send/hooks';
import { projectObjection } from '../../server/src/tools/argocd/send/project';
import { argocd } from '../../server/src/tools/argocd/send/sync';
import { belongsTo } from '../../server/src/tools/argocd/send/tracking';
import { recordedKind } from '../engine/writes/recording';

const OPTIONS = 'argocd.argoproj.io/sync-options';
const TRACKING = 'argocd.argoproj.io/tracking-id';

const application = (syncOptions: string[] = [], automated?: object, metadata: object = {}): any => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name: 'shop', namespace: 'argocd', ...metadata },
  spec: { destination: { namespace: 'shop' }, syncPolicy: { syncOptions, ...(automated && { automated }) } },
});
const configMap = (data: object = { a: '1' }, annotations: object = {}, more: object = {}): any => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'web', namespace: 'shop', annotations },
  data,
  ...more,
});
const tracked = (annotations: object = {}) => configMap({}, { [TRACKING]: 'shop:/ConfigMap:shop/web', ...annotations });

function sync(app: any, manifest: any, live?: any, more: object = {}): any {
  const applier = argocd({ application: app, manifest, live, ...more });
  const target = { kind: recordedKind('v1', 'ConfigMap'), live, now: '2025-01-02T00:00:00Z' };
  return { applier, ...applier.predict(manifest, target) };
}
const synced = (manifest: any) => sync(application(), manifest).result.object;

describe('a sync', () => {
  test.each([
    [[], '', '', 'An Argo CD sync'],
    [['Replace=true'], 'Replace=false', '', 'An Argo CD sync with Replace'],
    [['Replace=false'], 'Replace=true', '', 'An Argo CD sync with Replace'],
    [['ServerSideApply=true'], 'Replace=false', 'Replace=true', 'An Argo CD sync with Replace'],
    [['ServerSideApply=true'], 'ServerSideApply=false', '', 'An Argo CD sync'],
    [['ServerSideApply=false'], 'Prune=false, ServerSideApply=true', '', 'An Argo CD sync with ServerSideApply'],
    [[], '', 'ServerSideApply=true', 'An Argo CD sync'],
  ])('with %j, "%s" on the manifest and "%s" on the live object is "%s"', (options, own, live, subject) => {
    const stored = withAnnotation(synced(configMap()), OPTIONS, live);
    expect(sync(application(options), configMap({}, { [OPTIONS]: own }), stored).applier.subject).toBe(subject);
  });

  test('is forced by the manifest or the live object, and never by the Application', () => {
    const frozen = (a: string, annotations = {}) => configMap({ a }, annotations, { immutable: true });
    const live = synced(frozen('1'));
    expect(sync(application(['Force=true']), frozen('2'), live).result.status).toBe('invalid');
    expect(sync(application(), frozen('2', { [OPTIONS]: 'Force=true' }), live).recreates).toContain('Force=true');
    expect(sync(application(), frozen('2'), withAnnotation(live, OPTIONS, 'Force=true')).recreates).toBeDefined();
  });

  test('fails with Force and ServerSideApply together, even for a new object', () => {
    const { result } = sync(application(['ServerSideApply=true']), configMap({}, { [OPTIONS]: 'Force=true' }));
    expect(result.problems).toMatchObject([{ cause: 'tool', detail: expect.stringContaining('ServerSideApply') }]);
  });

  test('respects ignore rules only if the Application says so', () => {
    const ignoring = (options: string[]) => {
      const app = application(options);
      return { ...app, spec: { ...app.spec, ignoreDifferences: [{ kind: 'Config*', jsonPointers: ['/data/a'] }] } };
    };
    const next = configMap({ a: '2' }, { [OPTIONS]: 'RespectIgnoreDifferences=true' });
    const after = (options: string[]) => sync(ignoring(options), next, synced(configMap())).result.object.data.a;
    expect([after([]), after(['RespectIgnoreDifferences=true'])]).toEqual(['2', '1']);
  });

  test('drops an unknown field client-side, and is refused for it server-side', () => {
    const odd = configMap({}, {}, { colour: 'red' });
    expect(sync(application(), odd).result).toMatchObject({ status: 'stored' });
    expect(sync(application(), odd).result.object.colour).toBeUndefined();
    expect(sync(application(['ServerSideApply=true']), odd).result.status).toBe('invalid');
  });

  test("creates only the destination's namespace, and only if told to", () => {
    const advice = (options: string[], namespace: string) =>
      sync(application(options), { ...configMap(), metadata: { name: 'web', namespace } }).applier.namespaceAdvice;
    expect(advice(['CreateNamespace=true'], 'shop')).toBeUndefined();
    expect(advice([], 'shop')).toContain('Add CreateNamespace=true');
    expect(advice(['CreateNamespace=true'], 'other')).toContain("only the destination's");
  });

  test("marks an object with its Application, which has its namespace in front outside Argo CD's own", () => {
    const idUnder = (home: string) => sync(application(), configMap(), undefined, { home }).sent.metadata.annotations;
    expect(idUnder('argocd')[TRACKING]).toBe('shop:/ConfigMap:shop/web');
    expect(idUnder('gitops')[TRACKING]).toBe('argocd_shop:/ConfigMap:shop/web');
  });

  test('with ApplyOutOfSyncOnly leaves an object whose differences are all ignored', () => {
    const app = application(['ApplyOutOfSyncOnly=true']);
    app.spec.ignoreDifferences = [{ kind: 'ConfigMap', jsonPointers: ['/data/a'] }];
    const after = (data: object) =>
      sync(app, configMap(data), synced(configMap({ a: '1', b: '1' }))).result.object.data;
    expect(after({ a: '2', b: '1' })).toEqual({ a: '1', b: '1' });
    expect(after({ a: '2', b: '2' })).toEqual({ a: '2', b: '2' });
  });

  test("with FailOnSharedResource fails for another Application's object", () => {
    const theirs = sync(application([], undefined, { name: 'other' }), configMap()).result.object;
    const status = (options: string[], live: any) => sync(application(options), configMap(), live).result.status;
    const FAILS = ['FailOnSharedResource=true'];
    expect([status(FAILS, theirs), status(FAILS, synced(configMap())), status([], theirs)]).toEqual([
      'invalid',
      'stored',
      'stored',
    ]);
  });

  test('deletes an object that becomes a hook', () => {
    const hook = (value: string, key = 'helm.sh/hook') => configMap({}, { [key]: value });
    expect(sync(application(), hook('pre-install'), synced(configMap())).recreates).toContain('hook');
    expect(sync(application(), hook('pre-install'), synced(hook('pre-install'))).recreates).toBeUndefined();
    const all = [hook('test'), hook('pre-install'), hook('Skip', 'argocd.argoproj.io/hook')];
    expect(all.map(isLetGo)).toEqual([true, false, false]);
  });

  test('makes a hook again where an update would be refused, unless its policy keeps the last copy', () => {
    const hook = (a: string, more = {}) =>
      configMap({ a }, { 'argocd.argoproj.io/hook': 'PreSync', ...more }, { immutable: true });
    const live = synced(hook('1'));
    expect(sync(application(), hook('2'), live).result.object.data).toEqual({ a: '2' });
    const kept = { 'argocd.argoproj.io/hook-delete-policy': 'HookSucceeded' };
    expect(sync(application(), hook('2', kept), live).result.status).toBe('invalid');
  });
});

test.each([
  [{}, undefined],
  [{ 'helm.sh/hook': 'crd-install' }, undefined],
  [{ 'helm.sh/hook': 'pre-install,post-upgrade' }, { phases: ['PreSync', 'PostSync'], isRemade: true }],
  [{ 'helm.sh/hook': 'test' }, { phases: [], isRemade: true }],
  [
    { 'helm.sh/hook': 'pre-install', 'argocd.argoproj.io/hook': 'Skip' },
    { phases: [], isRemade: true },
  ],
  [
    { 'helm.sh/hook': 'pre-upgrade', 'helm.sh/hook-delete-policy': 'hook-failed' },
    { phases: ['PreSync'], isRemade: false, removedAfter: ['failure'] },
  ],
])('the annotations %j make the hook %j', (annotations, hook) => {
  expect(hookOf(configMap({}, annotations))).toEqual(hook && { removedAfter: [], ...hook });
});

test('an object belongs to an Application by an id that names them both, or by the label if argocd-cm says so', () => {
  const scope = { application: application(), home: 'argocd', settings: {} };
  const labelled = { ...configMap(), metadata: { name: 'web', labels: { 'app.kubernetes.io/instance': 'shop' } } };
  expect(belongsTo(scope, tracked())).toBe(true);
  expect(belongsTo(scope, tracked({ [TRACKING]: 'shop:/ConfigMap:shop/original' }))).toBe(false);
  expect(belongsTo(scope, tracked({ [TRACKING]: 'team_shop:/ConfigMap:shop/web' }))).toBe(false);
  expect(belongsTo({ ...scope, settings: { installationID: 'second' } }, tracked())).toBe(false);
  expect(belongsTo(scope, labelled)).toBe(false);
  expect(belongsTo({ ...scope, settings: { 'application.resourceTrackingMethod': 'label' } }, labelled)).toBe(true);
});

test('a label that Helm wrote first counts once Argo CD has applied it too', () => {
  const manifest = configMap();
  manifest.metadata.labels = { 'app.kubernetes.io/instance': 'shop' };
  const target = { kind: recordedKind('v1', 'ConfigMap'), live: undefined, now: '2025-01-01T00:00:00Z' };
  const installed = (replace(manifest, target, { manager: 'helm' }) as any).object;
  const settings = { 'application.resourceTrackingMethod': 'label' };
  const adopted = sync(application(), manifest, installed, { settings }).result.object;
  const scope = { application: application(), home: 'argocd', settings: {} };
  expect([belongsTo(scope, installed), belongsTo(scope, adopted)]).toEqual([false, true]);
});

const ANYWHERE = { destinations: [{ server: '*', namespace: '*' }] };
test.each([
  [ANYWHERE, 'shop', undefined],
  [ANYWHERE, undefined, 'Add ConfigMap to its clusterResourceWhitelist'],
  [{ clusterResourceWhitelist: [{ group: '*', kind: '*' }] }, undefined, undefined],
  [{ clusterResourceWhitelist: [{ group: '', kind: 'ConfigMap', name: 'team-*' }] }, undefined, 'Add'],
  [{ ...ANYWHERE, namespaceResourceWhitelist: [{ group: 'apps', kind: '*' }] }, 'shop', 'Add'],
  [{ ...ANYWHERE, namespaceResourceBlacklist: [{ group: '', kind: 'ConfigMap' }] }, 'shop', 'Remove'],
  [{ destinations: [{ name: 'eu', namespace: 'sh*' }] }, 'shop', undefined],
  [{ destinations: [{ name: 'eu', namespace: 'sh*' }] }, 'other', 'destinations'],
  [{ destinations: [...ANYWHERE.destinations, { server: '*', namespace: '!kube-*' }] }, 'kube-system', 'destinations'],
])('the AppProject %j, for an object in %s, says: %s', (spec, namespace, advice) => {
  const object = { ...configMap(), metadata: { name: 'web', namespace } };
  const detail = projectObjection({ metadata: { name: 'team' }, spec } as any, object)?.detail;
  expect(detail).toEqual(advice && expect.stringContaining(advice));
});

describe('an object that is gone from the sources', () => {
  const PRUNES = { prune: true };
  test.each([
    ['deleted', [], PRUNES, {}],
    ['deleted', [], PRUNES, { [OPTIONS]: 'Delete=false', 'helm.sh/resource-policy': 'keep' }],
    ['deleted', ['Prune=false'], PRUNES, { [OPTIONS]: 'Prune=confirm' }],
    ['spared', [], {}, {}],
    ['spared', [], { prune: true, enabled: false }, {}],
    ['spared', ['Prune=false'], PRUNES, {}],
    ['spared', [], PRUNES, { [OPTIONS]: 'Prune=false' }],
    ['ignored', [], PRUNES, { [OPTIONS]: 'Prune=false', 'argocd.argoproj.io/compare-options': 'IgnoreExtraneous' }],
    ['ignored', [], PRUNES, { 'helm.sh/hook': 'pre-install' }],
  ])('is %s under %j and %j, with %j', (type, options, automated, annotations) => {
    expect(fateInSync({ application: application(options, automated) }, tracked(annotations)).type).toBe(type);
  });

  test('is out of sight if argocd-cm excludes its kind in this cluster', () => {
    const fateUnder = (settings: any) =>
      fateInSync({ application: application([], PRUNES), settings }, tracked(), false).type;
    expect(fateUnder({ 'resource.exclusions': [{ apiGroups: [''], kinds: ['*'] }] })).toBe('ignored');
    expect(fateUnder({ 'resource.exclusions': [{ kinds: ['*'], clusters: ['https://far*'] }] })).toBe('deleted');
    expect(fateUnder({ 'resource.inclusions': [{ kinds: ['Secret'] }] })).toBe('ignored');
  });
});

test.each([
  ['deleted', [`${FINALIZER}/background`], { [OPTIONS]: 'Prune=false' }],
  ['spared', [], {}],
  ['spared', [FINALIZER], { [OPTIONS]: 'Delete=false' }],
  ['spared', [FINALIZER], { 'helm.sh/resource-policy': 'keep' }],
])("a deleted Application's object is %s with the finalizers %j and %j", (type, finalizers, annotations) => {
  expect(fateInDeletion({ application: application([], {}, { finalizers }) }, tracked(annotations)).type).toBe(type);
});

test.each([
  ['*.yaml', 'a/b.yaml', true, false],
  ['{*.yml,env-?/*}', 'env-1/a.json', true, false],
  ['apps/[!a]*', 'apps/web', true, true],
  ['a.b+(c)*', 'a.b+(c)d', true, true],
  ['a.b*', 'axb', false, false],
  ['{a,b', 'a', false, false],
  [`${'*a'.repeat(40)}b`, 'a'.repeat(200), false, false],
])('%s against %s: as a glob %s, as a path pattern %s', (glob, text, asGlob, asPath) => {
  expect([matchesGlob(glob, text), matchesPath(glob, text)]).toEqual([asGlob, asPath]);
});
