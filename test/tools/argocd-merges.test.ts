// Whether a merge makes Argo CD sync, and what that sync does. The real controllers have shown or their source says each result.
import { describe, expect, test } from 'vitest';
import { LAST_APPLIED } from '../../server/src/engine/object';
import { closedWindow } from '../../server/src/tools/argocd/windows';
import { commit, git } from '../support/git';
import {
  application,
  ARGO_CD,
  changesIn,
  claim,
  configMap,
  crd,
  deployment,
  type Files,
  namespace,
  type Project,
  REPOSITORY,
  secret,
  setUp,
} from '../support/memory';

const annotated = (key: string, value: string, more: object = {}) => ({ annotations: { [key]: value, ...more } });
const hook = (phase: string, more: object = {}) => annotated('argocd.argoproj.io/hook', phase, more);
const withOptions = (...syncOptions: string[]) => ({ syncPolicy: { automated: { prune: true }, syncOptions } });
const SUCCEEDED = { 'argocd.argoproj.io/hook-delete-policy': 'HookSucceeded' };
const IGNORES_REPLICAS = {
  ignoreDifferences: [{ group: 'apps', kind: 'Deployment', jsonPointers: ['/spec/replicas'] }],
};
const BLOCKED = '(blocked by Application shop)';
const WEB = { 'apps/web.yaml': configMap('web', { a: 'b' }) };
const EDITED = { 'apps/web.yaml': configMap('web', { a: 'c' }) };

/** A root Application, whose child `shop` has synced the folder apps. */
async function synced(files: Files, spec: object = {}, live: object[] = [], inGit = false): Promise<Project> {
  const all = { 'clusters/shop.yaml': application('shop', 'apps', spec), ...files };
  const project = setUp(all, { live: [...ARGO_CD, ...live, application('root', 'clusters')], git: inGit });
  await project.deploy();
  return project;
}

/** The same in a git repository, at a commit that the Application's status names. */
async function syncedAtCommit(files: Files, spec: object = {}): Promise<Project> {
  const project = await synced(files, spec, [], true);
  const shop = project.cluster.get('Application', 'shop');
  const [revision, { source }] = [git(project.root, 'rev-parse', 'HEAD').trim(), shop.spec];
  const sync = { status: 'Synced', revision, comparedTo: { source } };
  project.cluster.add({
    ...shop,
    status: { ...shop.status, sync, operationState: { syncResult: { revision, source } } },
  });
  return project;
}

function appProject(spec: object = {}): any {
  const all = { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }], ...spec };
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'AppProject',
    metadata: { name: 'shop', namespace: 'argocd' },
    spec: all,
  };
}

async function titlesFor(project: Project, kind: string): Promise<string[]> {
  const findings = (await project.check()).objects
    .filter((each) => each.kind === kind)
    .flatMap((each) => each.findings);
  const fixes = (await Promise.all(findings.map((finding) => finding.fixes())))
    .flat()
    .filter(({ ignores }) => !ignores);
  return fixes.map(({ title, preferred }) => (preferred ? `preferred: ${title}` : title));
}

describe('an Application that stays Synced', () => {
  test('does not run a changed hook, until another object changes', async () => {
    const project = await synced({ ...WEB, 'apps/hook.yaml': configMap('migrate', { v: '1' }, hook('PreSync')) });
    project.write({ 'apps/hook.yaml': configMap('migrate', { v: '2' }, hook('PreSync')) });
    expect(await project.changes()).toEqual([`change ConfigMap migrate ${BLOCKED}: not-deployed`]);
    project.write(EDITED);
    expect(await project.changes()).toEqual(['change ConfigMap migrate', 'change ConfigMap web']);
  });

  test('says so of a hook that leaves no copy behind only if it was edited', async () => {
    const project = await syncedAtCommit({
      ...WEB,
      'apps/hook.yaml': configMap('once', { v: '1' }, hook('PreSync', SUCCEEDED)),
    });
    project.cluster.remove('ConfigMap', 'once');
    expect(await project.changes()).toEqual([`create ConfigMap once ${BLOCKED}`]);
    project.write({ 'apps/hook.yaml': configMap('once', { v: '2' }, hook('PreSync', SUCCEEDED)) });
    expect(await project.changes()).toEqual([`create ConfigMap once ${BLOCKED}: not-deployed`]);
  });

  test('does not take an edit to an ignored field', async () => {
    const project = await synced({ 'apps/web.yaml': deployment('web', { replicas: 2 }) }, IGNORES_REPLICAS);
    project.write({ 'apps/web.yaml': deployment('web', { replicas: 3 }) });
    expect(await project.changes()).toEqual([
      `change Deployment web ${BLOCKED}: not-deployed, drift-hidden .spec.replicas`,
    ]);
  });

  test('does not prune an object with IgnoreExtraneous', async () => {
    const old = configMap('old', {}, annotated('argocd.argoproj.io/compare-options', 'IgnoreExtraneous'));
    const project = (await synced({ ...WEB, 'apps/old.yaml': old })).write({ 'apps/old.yaml': null });
    expect(await project.changes()).toEqual([`delete ConfigMap old ${BLOCKED}: not-deployed, object-deleted`]);
    expect(await project.write(EDITED).changes()).toContain('delete ConfigMap old: object-deleted');
  });

  test('does not see a key that goes under Replace, which keeps no record', async () => {
    const project = await syncedAtCommit(
      { 'apps/web.yaml': configMap('web', { a: 'b', old: 'c' }) },
      withOptions('Replace=true'),
    );
    expect((await project.write(WEB).changes())[0]).toContain(`change ConfigMap web ${BLOCKED}: not-deployed`);
  });

  test('does not see a file outside manifest-generate-paths', async () => {
    const shop = application('shop', 'apps');
    shop.metadata.annotations = { 'argocd.argoproj.io/manifest-generate-paths': 'other.yaml; /docs' };
    const project = await syncedAtCommit({ ...WEB, 'clusters/shop.yaml': shop, 'docs/a.md': 'a' });
    expect(await project.write(EDITED).changes()).toEqual([`change ConfigMap web ${BLOCKED}: not-deployed`]);
    commit(project.root, { 'docs/a.md': 'b' });
    expect(await project.write({ 'docs/a.md': 'b' }).changes()).toEqual(['change ConfigMap web']);
  });
});

describe('an Application that does not get to sync', () => {
  test('by itself waits for someone, which is only information', async () => {
    const project = await synced(WEB);
    await project
      .write({ 'clusters/shop.yaml': application('shop', 'apps', { syncPolicy: { automated: { enabled: false } } }) })
      .deploy();
    project.write(EDITED);
    const web = (await project.check()).objects.find(({ name }) => name === 'web')!;
    expect([web.blockedBy?.name, web.findings[0]]).toMatchObject([
      'shop',
      { code: 'not-deployed', severity: 'information' },
    ]);
  });

  test.each([
    [{ sourceRepos: ['https://git.example.com/*'] }, 'does not permit the repository'],
    [{ sourceRepos: ['*', `!${REPOSITORY}`] }, 'does not permit the repository'],
    [{ sourceRepos: ['https://GIT.example.com/team/platform'] }, undefined],
    [{ sourceRepos: ['https://git.example.com/**'] }, undefined],
    [
      { destinations: [{ server: 'https://other.example.com', namespace: '*' }] },
      'does not permit the namespace default',
    ],
    [null, 'does not exist'],
  ])('under the AppProject %j says: %s', async (spec, words) => {
    const project = await synced(WEB, { project: 'shop' }, [appProject()]);
    if (spec) project.cluster.add(appProject(spec));
    else project.cluster.remove('AppProject', 'shop');
    const lines = await project.write(EDITED).changes();
    expect(lines).toContain(words ? `change ConfigMap web ${BLOCKED}` : 'change ConfigMap web');
    expect(lines.filter((line) => line.startsWith('problem'))).toEqual(words ? [expect.stringContaining(words)] : []);
  });

  test('may use a repository whose Secret names its project', async () => {
    const labels = { 'argocd.argoproj.io/secret-type': 'repository' };
    const live = [
      appProject({ sourceRepos: [] }),
      secret('repo', { project: 'shop' }, { namespace: 'argocd', labels }),
    ];
    expect(await (await synced(WEB, { project: 'shop' }, live)).write(EDITED).changes()).toEqual([
      'change ConfigMap web',
    ]);
  });

  test('waits while a sync window denies it', async () => {
    const project = await synced(WEB, { project: 'shop' }, [appProject()]);
    project.cluster.add(
      appProject({ syncWindows: [{ kind: 'deny', schedule: '* * * * *', duration: '1h', applications: ['sh*'] }] }),
    );
    expect(await project.write(EDITED).changes()).toEqual([`change ConfigMap web ${BLOCKED}: not-deployed`]);
  });

  test.each([
    [{ kind: 'deny', schedule: '0 9 * * *' }, 'denies'],
    [{ kind: 'deny', schedule: '0 8 * * *' }, undefined],
    [{ kind: 'deny', schedule: '0 10 * * *', timeZone: 'Europe/Paris' }, 'denies'],
    [{ kind: 'deny', schedule: '0 9 * * *', namespaces: ['other'], andOperator: true }, undefined],
    [{ kind: 'allow', schedule: '0 9 * * mon-fri' }, 'no sync window'],
    [{ kind: 'allow', schedule: '0 9 * * sat' }, undefined],
    [{ kind: 'allow', schedule: 'always' }, 'cannot read'],
  ])('on a Saturday at 9:30 UTC, the window %j of one hour says: %s', (window, words) => {
    const project = appProject({ syncWindows: [{ duration: '1h', applications: ['*'], ...window }] });
    const why = closedWindow(project, application('shop', 'apps'), new Date('2026-01-03T09:30:00Z'))?.why;
    expect(why).toEqual(words && expect.stringContaining(words));
  });

  test('refuses to prune all that it has, unless a copy of one of its objects is left', async () => {
    const project = await synced({ 'apps/all.yaml': [claim('data'), configMap('web')], 'apps/README': 'notes' });
    expect(await project.write({ 'apps/all.yaml': null }).changes()).toEqual([
      `delete PersistentVolumeClaim data ${BLOCKED}: apply-rejected, object-deleted`,
      `delete ConfigMap web ${BLOCKED}: object-deleted`,
    ]);
    const [web, shop] = [project.cluster.get('ConfigMap', 'web'), project.cluster.get('Application', 'shop')];
    const resources = [...shop.status.resources, { version: 'v1', kind: 'ConfigMap', namespace: 'other', name: 'web' }];
    project.cluster.add(configMap('web', {}, { namespace: 'other', annotations: web.metadata.annotations }));
    project.cluster.add({ ...shop, status: { ...shop.status, resources } });
    expect(await project.changes()).toContain('delete PersistentVolumeClaim data: object-deleted');
  });

  test('is deleted without its objects until someone confirms one of them', async () => {
    const data = claim('data', annotated('argocd.argoproj.io/sync-options', 'Delete=confirm'));
    const project = await synced({ ...WEB, 'apps/data.yaml': data, 'clusters/more.yaml': configMap('more') });
    expect(await project.write({ 'clusters/shop.yaml': null }).changes()).toContain(
      `delete ConfigMap web ${BLOCKED}: object-deleted`,
    );
  });

  test('stops before a wave whose pruning is to be confirmed', async () => {
    const data = claim('data', annotated('argocd.argoproj.io/sync-options', 'Prune=confirm'));
    const project = (await synced({ ...WEB, 'apps/data.yaml': data })).write({ ...EDITED, 'apps/data.yaml': null });
    expect(await project.changes()).toEqual([
      `change ConfigMap web ${BLOCKED}: not-deployed`,
      `delete PersistentVolumeClaim data ${BLOCKED}: not-deployed, object-deleted`,
    ]);
  });
});

describe('a sync', () => {
  test('gives a managed Namespace its metadata whatever the ignore rules say', async () => {
    const ignoreDifferences = [{ kind: 'Namespace', jsonPointers: ['/metadata/labels/mesh'] }];
    const { syncPolicy } = withOptions('CreateNamespace=true', 'RespectIgnoreDifferences=true');
    const spec = { syncPolicy, ignoreDifferences, destination: { name: 'in-cluster', namespace: 'db' } };
    const project = await synced(WEB, spec);
    await project.cluster.apply(namespace('db', { labels: { mesh: 'on' } }));
    const managed = { ...syncPolicy, managedNamespaceMetadata: { labels: { team: 'shop' } } };
    project.write({ 'clusters/shop.yaml': application('shop', 'apps', { ...spec, syncPolicy: managed }) });
    const { metadata }: any = (await project.check()).objects.find(({ kind }) => kind === 'Namespace')!.result();
    expect(metadata.labels).toEqual({ team: 'shop', 'kubernetes.io/metadata.name': 'db' });
    expect(metadata.managedFields[0]).toMatchObject({ operation: 'Apply', fieldsV1: { 'f:spec': {} } });
  });

  test('of an Application that has drifted is in the review of any commit', async () => {
    const project = await syncedAtCommit({ 'apps/web.yaml': deployment('web', { replicas: 2 }) });
    await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'autoscaler');
    await project.cluster.patch(
      'application/shop',
      { status: { sync: { status: 'OutOfSync' } } },
      'argocd-application-controller',
      { namespace: 'argocd' },
    );
    const review = await project.write({ 'README.md': 'notes' }).review();
    expect(changesIn(review)).toEqual(['change Deployment web: silent-overwrite .spec.replicas']);
  });

  test('makes a claim and a Secret anew that Helm would make only on install', async () => {
    const once = annotated('helm.sh/hook', 'pre-install');
    const each = secret('each', { a: 'b' }, annotated('helm.sh/hook', 'pre-install,pre-upgrade'));
    const project = await synced({
      ...WEB,
      'apps/hooks.yaml': [claim('data', once), secret('key', { a: 'b' }, once), each],
    });
    const { objects } = await project.write(EDITED).check();
    const effects = objects.flatMap(({ name, effects }) => effects.map(({ type }) => `${name} ${type}`));
    expect(effects.sort()).toEqual(['data recreate', 'key recreate']);
  });

  test('deletes a claim for good that becomes a hook with HookSucceeded', async () => {
    const project = await synced({ ...WEB, 'apps/data.yaml': claim('data') });
    project.write({ 'apps/data.yaml': claim('data', hook('PreSync', SUCCEEDED)) });
    expect(await project.changes()).toEqual(['delete PersistentVolumeClaim data: object-deleted']);
  });

  test('runs a SyncFail hook, and removes a hook with HookFailed, only if it fails', async () => {
    const kept = claim('kept', hook('PostSync', { 'argocd.argoproj.io/hook-delete-policy': 'HookFailed' }));
    const project = await synced({ 'apps/web.yaml': deployment('web'), 'apps/kept.yaml': kept });
    project.write({ 'apps/web.yaml': [deployment('web'), configMap('new')] });
    project.write({ 'apps/sorry.yaml': configMap('sorry', {}, hook('SyncFail')) });
    expect(await project.changes()).toEqual(['create ConfigMap new']);
    project.write({ 'apps/web.yaml': deployment('web', deployment('other').spec) });
    expect(await project.changes()).toEqual([
      'delete PersistentVolumeClaim kept: object-deleted',
      'create ConfigMap sorry',
      'rejected Deployment web: apply-rejected .spec.selector',
    ]);
    project.write({ 'apps/web.yaml': deployment('web'), 'apps/new.yaml': configMap('new') });
    project.write({ 'apps/kept.yaml': { ...kept, metadata: { ...kept.metadata, labels: { a: 'not valid' } } } });
    expect(await project.changes()).toContainEqual(
      expect.stringMatching(/^delete PersistentVolumeClaim kept: apply-rejected.*object-deleted/),
    );
  });

  test('prunes a claim that becomes a later hook, and makes it again only if it gets that far', async () => {
    const project = await synced({ 'apps/web.yaml': deployment('web'), 'apps/data.yaml': claim('data') });
    const policy = { 'argocd.argoproj.io/hook-delete-policy': 'HookFailed' };
    const { objects } = await project.write({ 'apps/data.yaml': claim('data', hook('Sync', policy)) }).check();
    expect(objects.flatMap(({ effects }) => effects.map(({ type }) => type))).toContain('recreate');
    project.write({ 'apps/data.yaml': claim('data', hook('PostSync')) });
    project.write({ 'apps/web.yaml': deployment('web', deployment('other').spec) });
    expect(await project.changes()).toContain('delete PersistentVolumeClaim data: object-deleted');
  });

  test('leaves a hook as it is whose last apply had only the finalizer of a running hook more', async () => {
    const kept = claim('kept', hook('PreSync', { 'argocd.argoproj.io/hook-delete-policy': 'HookFailed' }));
    const project = await synced({ ...WEB, 'apps/kept.yaml': kept });
    const live = project.cluster.get('PersistentVolumeClaim', 'kept');
    const record = JSON.parse(live.metadata.annotations[LAST_APPLIED]);
    record.metadata.finalizers = ['argocd.argoproj.io/hook-finalizer'];
    const annotations = { ...live.metadata.annotations, [LAST_APPLIED]: JSON.stringify(record) };
    const finalizers = ['kubernetes.io/pvc-protection'];
    project.cluster.add({ ...live, metadata: { ...live.metadata, annotations, finalizers } });
    expect(await project.write(EDITED).changes()).toEqual(['change ConfigMap web']);
  });

  test('creates the Namespace of its destination, once for all Applications that ask for it', async () => {
    const spec = { ...withOptions('CreateNamespace=true'), destination: { name: 'in-cluster', namespace: 'db' } };
    const project = (await synced(WEB)).write({
      'clusters/more.yaml': [application('one', 'one', spec), application('two', 'two', spec)],
      'one/all.yaml': configMap('one'),
      'two/all.yaml': configMap('two'),
    });
    expect((await project.changes()).filter((line) => line.includes('Namespace'))).toEqual(['create Namespace db']);
  });

  test('makes a Namespace before a hook that needs it', async () => {
    const project = await synced(WEB);
    project.write({
      'apps/jobs.yaml': [configMap('seed', {}, { namespace: 'jobs', ...hook('PreSync') }), namespace('jobs')],
    });
    expect(await project.changes()).toEqual(['create ConfigMap jobs/seed', 'create Namespace jobs']);
  });

  test('with ApplyOutOfSyncOnly leaves an object that differs only in ignored fields', async () => {
    const files = { ...WEB, 'apps/app.yaml': deployment('app', { replicas: 2 }) };
    const project = await synced(files, { ...withOptions('ApplyOutOfSyncOnly=true'), ...IGNORES_REPLICAS });
    await project.cluster.patch('deployment/app', { spec: { replicas: 5 } }, 'autoscaler');
    expect(await project.write(EDITED).changes()).toContain('unchanged Deployment app: drift-hidden .spec.replicas');
  });

  test("with RespectIgnoreDifferences keeps a custom resource's whole list, and the edit to it is lost", async () => {
    const route = (host: string) => ({
      ...configMap('web'),
      apiVersion: 'shop.example/v1',
      kind: 'Route',
      spec: { to: [{ host, weight: 1 }] },
    });
    const ignoreDifferences = [{ group: 'shop.example', kind: 'Route', jqPathExpressions: ['.spec.to[].weight'] }];
    const spec = { ...withOptions('RespectIgnoreDifferences=true'), ignoreDifferences };
    const project = await synced({ 'apps/route.yaml': route('old') }, spec, [crd('shop.example/v1', 'Route')]);
    project.write({ 'apps/route.yaml': route('new') });
    expect(await project.changes()).toEqual(['unchanged Route web: change-ignored .spec.to']);
  });

  test('does not overwrite Argo CD itself, nor what a controller notes again after a replace', async () => {
    const role = (...resources: string[]) => ({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'Role',
      metadata: { name: 'shop' },
      rules: [{ apiGroups: [''], resources, verbs: ['get'] }],
    });
    const replaced = deployment('app', {}, annotated('argocd.argoproj.io/sync-options', 'Replace=true'));
    const project = await synced({ 'apps/role.yaml': role('pods'), 'apps/app.yaml': replaced });
    await project.cluster.patch('role/shop', role('pods', 'secrets'), 'argocd-application-controller');
    const noted = { metadata: annotated('deployment.kubernetes.io/revision', '1') };
    await project.cluster.patch('deployment/app', noted, 'kube-controller-manager');
    expect(await project.changes()).toEqual(['change Role shop']);
  });

  test('leaves out of an Application what its controller has dropped', async () => {
    const source = { repoURL: REPOSITORY, path: 'apps', directory: { recurse: false } };
    const project = await synced(WEB, { source, syncPolicy: { automated: { prune: true, selfHeal: false } } });
    const dropped = {
      status: { health: { status: 'Healthy' } },
      spec: { source: { directory: null }, syncPolicy: { automated: { selfHeal: null } } },
    };
    await project.cluster.patch('application/shop', dropped, 'argocd-application-controller', { namespace: 'argocd' });
    expect(await project.changes()).toEqual([]);
  });
});

describe('the order of a merge', () => {
  const setOf = (name: string, generator: object, template: object) => ({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name, namespace: 'argocd' },
    spec: { generators: [generator], template },
  });
  const shops = (name: string) =>
    setOf(name, { list: { elements: [{}] } }, { metadata: { name: 'shop' }, spec: application('shop', 'apps').spec });
  const DATA = { ...WEB, 'apps/data.yaml': claim('data') };

  /** The Application is as the set's controller has made it. */
  async function generated(set: any, path: string, files: Files): Promise<Project> {
    const child = application('shop', path);
    child.metadata.ownerReferences = [{ apiVersion: set.apiVersion, kind: set.kind, name: set.metadata.name }];
    const project = setUp(
      { 'clusters/set.yaml': set, ...files },
      { live: [...ARGO_CD, application('root', 'clusters'), child] },
    );
    await project.deploy();
    return project;
  }
  const claimIn = async (project: Project) => (await project.changes()).filter((line) => line.includes('Claim'));

  test('can leave an Application failed, if its sync option comes with the object that needs it', async () => {
    const project = await synced(WEB);
    project.write({
      'apps/big.yaml': configMap('big', { a: 'x'.repeat(270_000) }),
      'clusters/shop.yaml': application('shop', 'apps', withOptions('ServerSideApply=true')),
    });
    expect(await project.changes()).toContain('create ConfigMap big: unsafe-order');
  });

  test.each([
    [{}, 'unsafe-order, object-deleted'],
    [annotated('argocd.argoproj.io/sync-wave', '-1'), 'object-deleted'],
  ])('can strand an Application that goes with its AppProject (%j)', async (more, codes) => {
    const own = appProject();
    Object.assign(own.metadata, more);
    const files = { ...WEB, 'clusters/own.yaml': own, 'clusters/rest.yaml': configMap('rest') };
    const project = await synced(files, { project: 'shop' });
    project.write({ 'clusters/own.yaml': null, 'clusters/shop.yaml': null });
    expect(await project.changes()).toContain(`delete AppProject argocd/shop: ${codes}`);
  });

  test('is in the review when a claim leaves the old folder of an Application that moves', async () => {
    const project = await syncedAtCommit(DATA);
    project.write({ 'apps/data.yaml': null, 'store/all.yaml': [claim('data'), WEB['apps/web.yaml']] });
    project.write({ 'clusters/shop.yaml': application('shop', 'store') });
    expect(changesIn(await project.review())).toContain('change PersistentVolumeClaim data: unsafe-order');
  });

  test('can lose a claim whose Application moves into an ApplicationSet', async () => {
    const project = (await synced(DATA)).write({ 'clusters/shop.yaml': shops('shops') });
    expect(await claimIn(project)).toEqual(['change PersistentVolumeClaim data: unsafe-order']);
  });

  test('can lose a claim whose ApplicationSet is renamed', async () => {
    const project = (await generated(shops('shops'), 'apps', DATA)).write({ 'clusters/set.yaml': shops('stores') });
    expect(await claimIn(project)).toEqual(['change PersistentVolumeClaim data: unsafe-order']);
  });

  test("can lose a claim that goes while the ApplicationSet's template turns pruning off", async () => {
    const set = shops('shops') as any;
    const project = await generated(set, 'apps', DATA);
    set.spec.template.spec.syncPolicy = { automated: { prune: false } };
    project.write({ 'clusters/set.yaml': set, 'apps/data.yaml': null });
    expect(await claimIn(project)).toEqual(['delete PersistentVolumeClaim data: unsafe-order']);
  });

  test('loses a claim with Prune=false whose generated Application is renamed with its folder', async () => {
    const template = { metadata: { name: '{{path.basename}}' }, spec: application('shop', '{{path}}').spec };
    const set = setOf('shops', { git: { repoURL: REPOSITORY, directories: [{ path: 'apps/*' }] } }, template);
    const data = claim('data', annotated('argocd.argoproj.io/sync-options', 'Prune=false'));
    const project = await generated(set, 'apps/shop', { 'apps/shop/data.yaml': data });
    project.write({ 'apps/shop': null, 'apps/store/data.yaml': data });
    expect(await claimIn(project)).toEqual(['change PersistentVolumeClaim data: unsafe-order']);
    const [fix] = await (await project.check()).objects.find(({ name }) => name === 'data')!.findings[0]!.fixes();
    expect(fix?.command).toContain('Delete=false');
  });

  test('loses a claim whose Namespace is left to CreateNamespace', async () => {
    const spec = { ...withOptions('CreateNamespace=true'), destination: { name: 'in-cluster', namespace: 'db' } };
    const project = await synced({ ...DATA, 'apps/ns.yaml': namespace('db') }, spec);
    expect(await claimIn(project.write({ 'apps/ns.yaml': null }))).toEqual([expect.stringContaining('object-deleted')]);
  });
});

describe('a fix', () => {
  const DATA = { ...WEB, 'apps/data.yaml': claim('data') };

  test('keeps a claim both from pruning and from the deletion of its Application', async () => {
    const project = (await synced(DATA)).write({ 'apps/data.yaml': null });
    const [fix] = await (await project.check()).objects.find(({ name }) => name === 'data')!.findings[0]!.fixes();
    expect(fix?.command).toContain('sync-options=Prune=false,Delete=false');
  });

  test('that self-heal would undo is not offered', async () => {
    const data = claim('data', annotated('argocd.argoproj.io/sync-options', 'Validate=false'));
    const project = await synced(
      { ...WEB, 'apps/data.yaml': data },
      { syncPolicy: { automated: { prune: true, selfHeal: true } } },
    );
    expect(await titlesFor(project.write({ 'apps/data.yaml': null }), 'PersistentVolumeClaim')).toEqual([]);
  });

  test('does not offer to keep a claim whose Namespace goes', async () => {
    const project = await synced({ ...WEB, 'apps/db.yaml': [namespace('db'), claim('data', { namespace: 'db' })] });
    expect(await titlesFor(project.write({ 'apps/db.yaml': null }), 'PersistentVolumeClaim')).toEqual([]);
  });

  test('to the Application is to be merged first', async () => {
    const project = await synced({ 'apps/web.yaml': deployment('web', { replicas: 2 }) });
    await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'autoscaler');
    expect(await titlesFor(project, 'Deployment')).toContainEqual(
      expect.stringMatching(/ignore replicas.*merge it first/),
    );
  });

  test('that puts back what the user took out is not preferred', async () => {
    const project = await synced({ 'apps/web.yaml': deployment('web', { replicas: 2 }) });
    const titles = await titlesFor(project.write({ 'apps/web.yaml': deployment('web') }), 'Deployment');
    expect(titles).toContainEqual(expect.stringMatching(/^Add replicas/));
  });
});
