// What Flux does besides applying: its order, force, remediation, and when it does not run.
import { describe, expect, test } from 'vitest';
import type { ObjectReport } from '../../server/src/analysis';
import { commit, git } from '../support/git';
import {
  changesIn,
  claim,
  configMap,
  crd,
  deployment,
  type Files,
  FLUX,
  gitRepository,
  helmRecord,
  kustomization,
  namespace,
  type Project,
  setUp,
  withRenderers,
  yaml,
} from '../support/memory';

const HOME = { namespace: 'default' };
const DATA = claim('data', HOME);
const shop = (spec = {}) => ({ 'clusters/shop.yaml': kustomization('shop', './apps', spec) });

async function deployed(files: Files, inGit = false) {
  const start = { ...shop(), 'apps/web.yaml': configMap('web', {}, HOME) };
  const live = [...FLUX, kustomization('root', './clusters')];
  const project = setUp({ ...start, ...files }, { live, git: inGit, env: withRenderers() });
  await project.deploy();
  return project;
}

/** The printout without Flux's own objects, and with `again` for an object that is deleted and made again. */
async function told(project: Project): Promise<string[]> {
  const report = await project.check();
  const objects = report.objects.filter(({ apiVersion }) => !apiVersion.includes('fluxcd'));
  const isRemade = ({ effects }: ObjectReport) => effects.some(({ type }) => type === 'recreate');
  return objects
    .flatMap((object) =>
      changesIn({ objects: [object], problems: [] }).map((line) => (isRemade(object) ? `again: ${line}` : line)),
    )
    .concat(report.problems.map(({ message }) => message));
}

describe('the order of Kustomizations', () => {
  test('pruning that is turned off comes too late, unless the unit depends on its parent', async () => {
    for (const [dependsOn, line] of [
      [[], 'delete PersistentVolumeClaim data: unsafe-order'],
      [[{ name: 'root' }], 'unchanged PersistentVolumeClaim data: object-orphaned'],
    ] as const) {
      const project = await deployed({ ...shop({ dependsOn }), 'apps/data.yaml': DATA });
      project.write({ ...shop({ dependsOn, prune: false }), 'apps/data.yaml': null });
      expect(await told(project)).toEqual([line]);
    }
  });

  test('a root that turns its own pruning off still prunes a child once', async () => {
    const root = (prune: boolean) => ({ 'clusters/root.yaml': kustomization('root', './clusters', { prune }) });
    const project = await deployed(root(true));
    project.write({ ...root(false), 'clusters/shop.yaml': null });
    expect(await told(project)).toEqual(['delete ConfigMap web: unsafe-order']);
  });

  test('a variable can arrive after its use', async () => {
    const vars = (data: object) => ({ 'clusters/vars.yaml': configMap('vars', data, { namespace: 'flux-system' }) });
    const project = await deployed({
      ...shop({ postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'vars' }] } }),
      ...vars({ X: 'x' }),
      'apps/data.yaml': claim('prod-data', HOME),
    });
    project.write({ ...vars({ X: 'x', STAGE: 'prod' }), 'apps/data.yaml': claim('${STAGE:=dev}-data', HOME) });
    expect(await told(project)).toContain('again: change PersistentVolumeClaim prod-data: unsafe-order');
  });

  test('a move is safe only to a unit that goes first', async () => {
    const units = [kustomization('base', './base'), kustomization('shop', './apps', { dependsOn: [{ name: 'base' }] })];
    const [up, down] = [namespace('up'), configMap('down', {}, HOME)];
    const project = await deployed({ 'clusters/shop.yaml': units, 'base/all.yaml': down, 'apps/all.yaml': up });
    project.cluster.add(claim('by-hand', { namespace: 'up' }));
    project.write({ 'base/all.yaml': up, 'apps/all.yaml': down });
    expect(await told(project)).toEqual(['change Namespace up', 'again: change ConfigMap down: unsafe-order']);
  });
});

describe('force', () => {
  const forced = (files: Files) => deployed({ ...shop({ force: true }), 'apps/data.yaml': DATA, ...files });

  test('deletes an object for good over an invalid value', async () => {
    const project = await forced({});
    project.write({ 'apps/data.yaml': claim('data', { ...HOME, labels: { owner: 'team a' } }) });
    expect(await told(project)).toEqual([
      'delete PersistentVolumeClaim data: apply-rejected .metadata.labels.owner, object-deleted',
    ]);
  });

  test('does not make an object again while another of its stage is refused', async () => {
    const project = await forced({});
    project.write({
      'apps/data.yaml': { ...DATA, spec: { ...DATA.spec, accessModes: ['ReadWriteMany'] } },
      'apps/web.yaml': [configMap('web', {}, HOME), configMap('Bad_Name', {}, HOME)],
    });
    expect(await told(project)).toContain('delete PersistentVolumeClaim data: object-deleted');
  });

  test('takes the resources of a CRD along', async () => {
    const project = await forced({ 'apps/crd.yaml': crd('shop.example/v1', 'Widget') });
    project.cluster.add({ apiVersion: 'shop.example/v1', kind: 'Widget', metadata: { name: 'one' } });
    project.write({ 'apps/crd.yaml': crd('shop.example/v1', 'Widget', { scope: 'Cluster' }) });
    expect(await told(project)).toEqual([
      'again: change CustomResourceDefinition widgets.shop.example: object-deleted',
      'delete Widget one: object-deleted',
    ]);
  });
});

describe('a Kustomization', () => {
  const EDIT = { 'apps/web.yaml': configMap('web', { a: 'b' }, HOME) };

  test('deploys nothing while it, its source or a dependency is suspended', async () => {
    const units = [kustomization('base', './base'), kustomization('shop', './apps', { dependsOn: [{ name: 'base' }] })];
    const project = await deployed({ 'clusters/shop.yaml': units, 'base/all.yaml': configMap('base', {}, HOME) });
    project.write(EDIT);
    const severities = [];
    for (const target of ['kustomization/base', 'kustomization/shop']) {
      await project.cluster.patch(target, { spec: { suspend: true } }, 'flux', { namespace: 'flux-system' });
      const web = (await project.check()).objects.find(({ name }) => name === 'web')!;
      expect(web).toMatchObject({ blockedBy: { name: 'shop' }, findings: [{ code: 'not-deployed' }] });
      severities.push(web.findings[0]!.severity);
    }
    expect(severities).toEqual(['error', 'information']);

    const other = await deployed({});
    other.write(EDIT).cluster.add(gitRepository('platform', { suspend: true }));
    expect(await told(other)).toEqual(['change ConfigMap web (blocked by Kustomization shop): not-deployed']);
  });

  test('that kubectl has suspended is resumed, also in a review that skips its parent', async () => {
    const project = await deployed({ 'apps/data.yaml': DATA }, true);
    const suspend = { spec: { suspend: true } };
    await project.cluster.patch('kustomization/shop', suspend, 'kubectl-patch', { namespace: 'flux-system' });
    const review = await project.write({ 'apps/data.yaml': null }).review({}, 'HEAD');
    expect(changesIn(review)).toContain('delete PersistentVolumeClaim data: object-deleted');
  });

  test('deploys nothing while a dependency does not exist', async () => {
    const project = (await deployed({})).write(shop({ dependsOn: [{ name: 'nothing' }] }));
    await project.deploy();
    expect(await told(project.write(EDIT))).toEqual(['change ConfigMap web (blocked by Kustomization shop)']);
  });

  test('says nothing of its own labels on objects that it skips', async () => {
    const marked = (name: string, ssa: string) =>
      configMap(name, {}, { ...HOME, annotations: { 'kustomize.toolkit.fluxcd.io/ssa': ssa } });
    const project = await deployed({ 'apps/all.yaml': [marked('once', 'IfNotPresent'), marked('never', 'Ignore')] });
    expect(await told(project)).toEqual([]);
  });

  test('says nothing of the mark that has it skip an object which lacks that mark', async () => {
    const project = await deployed({});
    await project.cluster.apply(configMap('theirs', { a: 'b' }, HOME));
    const annotations = { 'kustomize.toolkit.fluxcd.io/ssa': 'IfNotPresent' };
    project.write({ 'apps/theirs.yaml': configMap('theirs', { a: 'b' }, { ...HOME, annotations }) });
    expect(await told(project)).toEqual([]);
  });

  test('drops all the labels of an object if one is a number', async () => {
    const project = await deployed({});
    project.write({ 'apps/web.yaml': configMap('web', {}, { ...HOME, labels: { team: 'a', version: 1 } }) });
    expect(await told(project)).toEqual([
      'unchanged ConfigMap web: change-ignored .metadata.labels.team, change-ignored .metadata.labels.version',
    ]);
  });

  test("warns of an edit to a field that it ignores, and not of someone else's value there", async () => {
    const web = (replicas: number) => ({ 'apps/web.yaml': deployment('web', { replicas }, HOME) });
    const project = await deployed({ ...shop({ ignore: [{ paths: ['/spec/replicas'] }] }), ...web(2) });
    expect(await told(project.write(web(3)))).toEqual(['unchanged Deployment web: change-ignored .spec.replicas']);
    await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'autoscaler');
    expect(await told(project)).toEqual([]);
  });

  test('fails on its next pass over an object that a policy of its own forbids', async () => {
    const type = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'no-data' } };
    const rule = { apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['configmaps'] };
    const spec = { matchConstraints: { resourceRules: [rule] }, validations: [{ expression: '!has(object.data)' }] };
    const project = await deployed({});
    project.write({
      ...EDIT,
      'apps/policy.yaml': [
        { ...type, kind: 'ValidatingAdmissionPolicy', spec },
        {
          ...type,
          kind: 'ValidatingAdmissionPolicyBinding',
          spec: { policyName: 'no-data', validationActions: ['Deny'] },
        },
      ],
    });
    expect(await told(project)).toContainEqual(expect.stringMatching(/^change ConfigMap web: apply-rejected/));
  });
});

describe('a HelmRelease', () => {
  const web = (app: string) => deployment('web', { replicas: 2, ...deployment(app).spec });
  const release = (spec = {}) => ({
    'apps/release.yaml': {
      apiVersion: 'helm.toolkit.fluxcd.io/v2',
      kind: 'HelmRelease',
      metadata: { name: 'shop', ...HOME },
      spec: {
        chart: {
          spec: { chart: './chart', sourceRef: { kind: 'GitRepository', name: 'platform', namespace: 'flux-system' } },
        },
        ...spec,
      },
    },
  });
  const chart = (version: string, ...objects: object[]) => ({
    'chart/Chart.yaml': `apiVersion: v2\nname: shop\nversion: ${version}\n`,
    'chart/templates/all.yaml': objects,
  });
  const OBJECTS = [claim('data'), web('web'), configMap('conf', { a: 'b' })];
  const [CLAIM, , CONF] = OBJECTS;

  async function installed(spec = {}, record = {}) {
    const project = await deployed({});
    project.write({ ...release(spec), ...chart('1.0.0', ...OBJECTS) });
    project.cluster.carryOut(await project.check());
    const templates = [{ name: 'templates/all.yaml', data: Buffer.from(yaml(...OBJECTS)).toString('base64') }];
    const packed = { metadata: { apiVersion: 'v2', name: 'shop', version: '1.0.0' }, templates };
    project.cluster.add(helmRecord('shop', 'default', OBJECTS, { apply_method: 'ssa', chart: packed, ...record }));
    return project;
  }

  test('does not get an edit to a chart whose version stays, even when its values change', async () => {
    const project = await installed();
    project.write(chart('1.0.0', web('web'), configMap('conf', { a: 'c' })));
    expect(await told(project)).toEqual([
      'change ConfigMap conf (blocked by HelmRelease shop): not-deployed',
      'delete PersistentVolumeClaim data (blocked by HelmRelease shop): not-deployed, object-deleted',
    ]);
    project.write(release({ values: { a: 1 } }));
    expect(await told(project)).toEqual([
      'unchanged ConfigMap conf: not-deployed',
      'unchanged PersistentVolumeClaim data: not-deployed',
    ]);
    project.write(chart('1.0.0', ...OBJECTS, configMap('new')));
    expect(await told(project)).toEqual(['create ConfigMap new (blocked by HelmRelease shop): not-deployed']);
  });

  test('corrects drift only with drift detection, and not where a rule ignores it', async () => {
    const project = await installed();
    await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'autoscaler');
    project.cluster.remove('ConfigMap', 'conf');
    expect(await told(project)).toEqual([
      'create ConfigMap conf (blocked by HelmRelease shop)',
      'change Deployment web (blocked by HelmRelease shop): forced-takeover .spec.replicas',
    ]);
    project.write(release({ driftDetection: { mode: 'enabled', ignore: [{ paths: ['/spec/replicas'] }] } }));
    expect(await told(project)).toEqual(['create ConfigMap conf']);
    project.write(chart('1.0.0', CLAIM, web('web'), configMap('conf', { a: 'edited' })));
    expect(await told(project)).toEqual(['create ConfigMap conf: not-deployed']);
  });

  test('is uninstalled and installed again after a refusal, if its remediation says so', async () => {
    const project = await installed({ upgrade: { remediation: { retries: 1, strategy: 'uninstall' } } });
    project.write(chart('2.0.0', CLAIM, web('other')));
    expect(await told(project)).toEqual([
      'again: change PersistentVolumeClaim data: object-deleted',
      'again: change Deployment web: object-deleted',
      'unchanged ConfigMap conf: object-orphaned',
    ]);
  });

  test('is rolled back after a refusal, which deletes what it had adopted', async () => {
    const project = await installed({ upgrade: { remediation: { retries: 1 } } });
    await project.cluster.apply(claim('old', HOME));
    project.write(chart('2.0.0', CLAIM, claim('old'), web('other'), configMap('conf', { a: 'c' })));
    expect(await told(project)).toEqual([
      'change ConfigMap conf (blocked by Deployment web)',
      'delete PersistentVolumeClaim old: object-deleted',
      'rejected Deployment web: apply-rejected .spec.selector',
    ]);
  });

  test('is not rolled back to a revision from before it adopted the release', async () => {
    const project = await installed();
    project.cluster.remove('HelmRelease', 'shop');
    project.write(release({ upgrade: { remediation: { retries: 1 } } }));
    project.write(chart('2.0.0', CLAIM, web('other'), configMap('conf', { a: 'c' })));
    expect(await told(project)).toContain('change ConfigMap conf');
  });

  test('undoes changes by hand in its rollback, also on the object that is refused', async () => {
    const project = await installed({ upgrade: { remediation: { retries: 1 } } });
    await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'autoscaler');
    project.cluster.remove('ConfigMap', 'conf');
    project.write(chart('2.0.0', CLAIM, web('other'), CONF));
    expect(await told(project)).toEqual([
      'create ConfigMap conf',
      'change Deployment web: apply-rejected .spec.selector, forced-takeover .spec.replicas',
    ]);
  });

  test('ends up installed after an uninstall over a refused hook that only upgrades run', async () => {
    const project = await installed({ upgrade: { remediation: { retries: 1, strategy: 'uninstall' } } });
    const hook = configMap('hook', {}, { labels: { a: 'not valid' }, annotations: { 'helm.sh/hook': 'pre-upgrade' } });
    const lines = await told(project.write(chart('2.0.0', CLAIM, hook)));
    expect(lines).toContain('again: change PersistentVolumeClaim data: object-deleted');
    expect(lines.join()).not.toContain('apply-rejected');
  });

  test('makes a claim again that is an install hook, when its remediation installs it anew', async () => {
    const project = await installed({ upgrade: { remediation: { retries: 1, strategy: 'uninstall' } } });
    const once = claim('once', { ...HOME, annotations: { 'helm.sh/hook': 'pre-install' } });
    await project.cluster.apply(once);
    expect((await told(project.write(chart('2.0.0', web('web'), once)))).join()).not.toContain('once');
    expect(await told(project.write(chart('2.0.0', web('other'), once)))).toContainEqual(
      expect.stringMatching(/^again: change PersistentVolumeClaim once: .*object-deleted/),
    );
  });

  test('fails over valuesFiles for a chart with no values.yaml, and names missing values once', async () => {
    const { spec } = release()['apps/release.yaml'].spec.chart;
    const project = await installed();
    project.write({ 'prod.yaml': 'a: b', ...release({ chart: { spec: { ...spec, valuesFiles: ['prod.yaml'] } } }) });
    expect(await told(project)).toEqual([expect.stringContaining('has none. Add an empty one')]);
    project.write(release({ valuesFrom: [{ kind: 'ConfigMap', name: 'nothing' }] }));
    const { problems, objects } = await project.check();
    const codes = objects.flatMap(({ findings }) => findings.map(({ code }) => code));
    expect([problems, codes.sort()]).toEqual([[], ['broken-reference', 'not-checked']]);
  });

  test('with the strategy Revision is upgraded by a commit that does not touch it', async () => {
    const { spec } = release()['apps/release.yaml'].spec.chart;
    const files = {
      ...release({ chart: { spec: { ...spec, reconcileStrategy: 'Revision' } } }),
      ...chart('1.0.0', configMap('conf', { version: 'v{{ .Chart.Version }}' })),
    };
    const project = await deployed({}, true);
    project.write(files);
    commit(project.root, {});
    const first = await project.check();
    const conf = first.objects.find(({ name }) => name === 'conf')!.result() as any;
    const version = `1.0.0+${git(project.root, 'rev-parse', 'HEAD').slice(0, 12)}`;
    expect(conf.data).toEqual({ version: `v${version}` });
    const record = { apply_method: 'ssa', chart: { metadata: { name: 'shop', version } } };
    project.cluster.carryOut(first).add(helmRecord('shop', 'default', [configMap('conf', conf.data)], record));
    expect(await told(project)).toEqual([]);
    project.write({ 'README.md': 'Hello\n' });
    expect(changesIn(await project.review({}, 'HEAD'))).toEqual(['change ConfigMap conf']);
  });

  test('makes an object again that comes from a Kustomization, and no edit promises otherwise', async () => {
    const moved = deployment('web', { replicas: 2 }, HOME);
    const project = await deployed({ 'apps/web.yaml': moved });
    project.write({ 'apps/web.yaml': null, ...release(), ...chart('1.0.0', moved) });
    const { findings } = (await project.check()).objects.find(({ kind }) => kind === 'Deployment')!;
    const fixes = (await Promise.all(findings.map((finding) => finding.fixes()))).flat();
    expect(findings.map(({ code }) => code)).toEqual(['unsafe-order']);
    expect(fixes.filter(({ preferred }) => preferred)).toEqual([]);
    expect(fixes.map(({ command }) => command).join()).toContain('prune=disabled');
  });

  test('can be uninstalled after its Kustomization has applied the manifests that replace it', async () => {
    const project = await installed();
    project.write({ 'apps/release.yaml': null, 'apps/data.yaml': DATA });
    expect(await told(project)).toContain('again: change PersistentVolumeClaim data: unsafe-order');
  });

  test('is refused while its record is stuck uninstalling', async () => {
    const project = await installed({}, { info: { status: 'uninstalling' } });
    project.write(chart('2.0.0', CONF));
    expect(await told(project)).toContain('rejected ConfigMap conf: apply-rejected');
  });

  test('leaves its objects behind when its ServiceAccount goes with it', async () => {
    const project = await installed();
    await project.cluster.patch('helmrelease/shop', { spec: { serviceAccountName: 'gone' } }, 'flux');
    project.write({ 'apps/release.yaml': null });
    expect(await told(project)).toContain('unchanged PersistentVolumeClaim data: object-orphaned');
  });
});
