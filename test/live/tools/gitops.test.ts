import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import type { ObjectReport } from '../../../server/src/analysis';
import { ControlPlane } from '../../support/control-plane';
import { configMap, defineKind, deployment, Scene, told } from './scene';

// No controller runs here. Each prediction is held against the requests that the controller is known to make.

let plane: ControlPlane;
let scene: Scene;

beforeAll(async () => {
  plane = await ControlPlane.start();
  await Promise.all([
    plane.namespace('argocd'),
    defineKind(plane, 'argoproj.io/v1alpha1', 'Application'),
    defineKind(plane, 'kustomize.toolkit.fluxcd.io/v1', 'Kustomization'),
    defineKind(plane, 'helm.toolkit.fluxcd.io/v2', 'HelmRelease'),
  ]);
});
beforeEach(async () => {
  scene = await Scene.open(plane);
});
afterAll(() => plane?.stop());

const marked = (object: any, marks: { labels?: object; annotations?: object }) => {
  const merged = Object.entries(marks).map(([map, more]) => [map, { ...object.metadata[map], ...more }]);
  return { ...object, metadata: { ...object.metadata, ...Object.fromEntries(merged) } };
};
const notesOnReplicas = (report: ObjectReport) => {
  const { file, range } = report.findings.find(({ path }) => path === '.spec.replicas')!.locations[0]!;
  return report.fieldAt(file, range.start)!.notes.join(' ');
};

/** Moves entries into a manager's Apply entry by a patch, as Argo CD and Flux do before an apply. */
async function adopt(object: any, manager: string, chosen: (entry: any) => boolean): Promise<void> {
  const union = (a: any, b: any): any =>
    Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, union(a?.[key], b?.[key])]));
  const { managedFields } = (await scene.live(object)).metadata;
  const moved = managedFields.filter(
    (entry: any) => !entry.subresource && (chosen(entry) || (entry.manager === manager && entry.operation === 'Apply')),
  );
  const own = { ...moved[0], manager, operation: 'Apply', fieldsV1: moved.map((e: any) => e.fieldsV1).reduce(union) };
  const value = [own, ...managedFields.filter((entry: any) => !moved.includes(entry))];
  await scene.patch(object, manager, [{ op: 'replace', path: '/metadata/managedFields', value }]);
}

describe('Argo CD', () => {
  const DEFAULT = 'apply --validate=warn --openapi-patch=false --field-manager=argocd-controller';
  const SERVER_SIDE = 'apply --server-side --force-conflicts --field-manager=argocd-controller';
  const REPLACE = 'replace --field-manager=argocd-application-controller';
  const RESPECT = 'RespectIgnoreDifferences=true';

  // An Application is named after the test's namespace.
  const application = (syncOptions: string[] = [], spec: object = {}, metadata: object = {}) => ({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name: scene.namespace, namespace: 'argocd', ...metadata },
    spec: { destination: { namespace: scene.namespace }, syncPolicy: { syncOptions }, ...spec },
  });
  const settings = (data: object) => configMap('argocd-cm', data, { namespace: 'argocd' });
  const ignoring = (selector: object) => ({ ignoreDifferences: [{ group: 'apps', kind: 'Deployment', ...selector }] });
  const tracked = (object: any) => {
    const id = `${scene.namespace}:${object.kind === 'Deployment' ? 'apps' : ''}/${object.kind}:${scene.namespace}/web`;
    return marked(object, { annotations: { 'argocd.argoproj.io/tracking-id': id } });
  };
  const check = (object: object, ...givenDefinitions: object[]) =>
    scene.checkObject(
      object,
      givenDefinitions.length ? { gitops: [scene.write('gitops.yaml', ...givenDefinitions)] } : {},
    );
  const sync = (command: string, object: object) => () => scene.kubectl(command, tracked(object));
  const web = deployment({ replicas: 2 });

  test.each([
    ['default', [], DEFAULT, ['silent-overwrite .spec.replicas', 'field-deleted .spec.minReadySeconds']],
    [
      'ServerSideApply',
      ['ServerSideApply=true'],
      SERVER_SIDE,
      ['forced-takeover .spec.replicas', 'field-deleted .spec.minReadySeconds'],
    ],
  ])('a %s sync creates, overwrites and prunes', async (_, options, command, findings) => {
    const first = deployment({ replicas: 2, minReadySeconds: 5 });
    await scene.expectTrue(await check(first, application(options)), sync(command, first));
    await scene.scale(5);
    await scene.patch(web, 'someone', { metadata: { labels: { theirs: 'kept' } } });
    // With no Application to read, the entries show the mode.
    const inferred = await check(web);
    expect(inferred.notes.join()).toContain('Application was not found');
    const report = await check(web, application(options));
    expect([told(report), told(inferred)]).toEqual([findings, findings]);
    await scene.expectTrue(report, sync(command, web));
  });

  test("Replace beats ServerSideApply and loses others' fields, and with Force the object", async () => {
    await sync(DEFAULT, web)();
    await scene.patch(web, 'someone', { spec: { minReadySeconds: 9 } });
    const report = await check(web, application(['ServerSideApply=true', 'Replace=true']));
    expect(told(report)).toEqual(['silent-overwrite .spec.minReadySeconds']);
    await scene.expectTrue(report, sync(REPLACE, web));

    const forcing = marked(web, { annotations: { 'argocd.argoproj.io/sync-options': 'Replace=true, Force=true' } });
    const forced = await check(forcing, application());
    expect(told(forced)).toContain('object-deleted');
    await scene.expectTrue(forced, sync(`${REPLACE} --force`, forcing));
  });

  test('Force recreates an object whose patch is refused', async () => {
    await sync(DEFAULT, web)();
    const renamed = deployment({ replicas: 2 }, {}, 'renamed');
    expect((await check(renamed, application(['Force=true']))).outcome).toBe('rejected');
    const forcing = marked(renamed, { annotations: { 'argocd.argoproj.io/sync-options': 'Force=true' } });
    const report = await check(forcing, application());
    expect(told(report)).toContain('object-deleted');
    await scene.expectTrue(report, sync(`${DEFAULT} --force`, forcing));
  });

  test("kubectl's migration takes over Argo CD's own client-side entry", async () => {
    await sync(DEFAULT, configMap('web', { a: '1', old: '1' }))();
    const next = configMap('web', { a: '1' });
    const report = await check(next, application(['ServerSideApply=true', 'ClientSideApplyMigration=false']));
    expect(report.findings).toMatchObject([{ code: 'field-deleted', severity: 'warning', path: '.data.old' }]);
    await scene.expectTrue(report, sync(SERVER_SIDE, next));
  });

  test("Argo CD's migration takes over the manager that the Application names, unless it is off", async () => {
    const next = configMap('web', { a: '1' });
    await scene.kubectl('create --field-manager=legacy', configMap('web', { a: '1', old: '1' }));
    const naming = { annotations: { 'argocd.argoproj.io/client-side-apply-migration-manager': 'legacy' } };
    const off = await check(next, application(['ServerSideApply=true', 'ClientSideApplyMigration=false'], {}, naming));
    expect(off.result()!.data).toEqual({ a: '1', old: '1' });
    const after = await scene.expectTrue(
      await check(next, application(['ServerSideApply=true'], {}, naming)),
      async () => {
        await adopt(next, 'argocd-controller', ({ manager }) => manager === 'legacy');
        await sync(SERVER_SIDE, next)();
      },
    );
    expect(after.data).toEqual({ a: '1' });
  });

  test('tracking by label, from argocd-cm and then from the live object', async () => {
    const labelled = (object: object) => marked(object, { labels: { 'app.kubernetes.io/instance': scene.namespace } });
    const [first, next] = [configMap('web', { a: '1' }), configMap('web', { a: '2' })];
    const created = await check(first, application(), settings({ 'application.resourceTrackingMethod': 'label' }));
    await scene.expectTrue(created, () => scene.kubectl(DEFAULT, labelled(first)));
    await scene.expectTrue(await check(next), () => scene.kubectl(DEFAULT, labelled(next)));
  });

  describe('with replicas scaled to 5', () => {
    beforeEach(async () => {
      await scene.apply(tracked(web), 'argocd-controller');
      await scene.scale(5);
    });

    test.each([
      { jsonPointers: ['/spec/replicas'] },
      { jqPathExpressions: ['.spec | select(has("selector")) | .replicas'] },
      { managedFieldsManagers: ['autoscaler'] },
    ])('%j hides the drift, and keeps it only if respected', async (selector) => {
      const overwriting = ['forced-takeover .spec.replicas', 'drift-hidden .spec.replicas'];
      const shared = settings({
        'resource.customizations.ignoreDifferences.apps_Deployment': JSON.stringify(selector),
      });
      expect(told(await check(web, application(['ServerSideApply=true']), shared))).toEqual(overwriting);
      await scene.apply(application(['ServerSideApply=true'], ignoring(selector)), 'test');
      expect(told(await check(web))).toEqual(overwriting);

      await scene.apply(application(['ServerSideApply=true', RESPECT], ignoring(selector)), 'test');
      const report = await check(web);
      expect(told(report)).toEqual(['drift-hidden .spec.replicas']);
      await scene.expectTrue(report, sync(SERVER_SIDE, deployment({ replicas: 5 })));
    });

    test('argocd-cm is read beside an Application in any namespace, with its legacy key', async () => {
      const rule = JSON.stringify({ 'apps/Deployment': { ignoreDifferences: 'jsonPointers: [/spec/replicas]' } });
      await scene.apply(configMap('argocd-cm', { 'resource.customizations': rule }), 'test');
      await scene.apply(application([RESPECT], {}, { namespace: scene.namespace }), 'test');
      const report = await check(web);
      expect(report.findings).toMatchObject([{ code: 'drift-hidden', message: expect.stringContaining('argocd-cm') }]);
      await scene.expectTrue(report, sync(DEFAULT, deployment({ replicas: 5 })));
    });

    test('an expression that is not evaluated may hide anything that differs', async () => {
      const vague = ignoring({ jqPathExpressions: ['.. | .replicas?'] });
      const { findings } = await check(web, application([], vague));
      expect(findings[1]).toMatchObject({ code: 'drift-hidden', message: expect.stringContaining('may be ignored') });
      expect((await check(web, application([RESPECT], vague))).outcome).toBe('unknown');
      expect((await check(deployment({ replicas: 5 }), application([RESPECT], vague))).outcome).toBe('unchanged');
    });

    test('the rule is a fix, as an edit to a file and as a command', async () => {
      const gitops = [scene.write('gitops.yaml', application(['ServerSideApply=true']))];
      const other = { group: '', kind: 'Service', jsonPointers: ['/spec'] };
      await scene.apply(application([], { syncPolicy: {}, ignoreDifferences: [other] }), 'test');
      for (const options of [{ gitops }, {}]) {
        const fixes = await (await scene.checkObject(web, options)).findings[0]!.fixes();
        const fix = fixes.find(({ title }) => title.startsWith('Make the Application'))!;
        expect(fix.command === undefined).toBe('gitops' in options);
        await scene.carryOut(fix);
        const report = await scene.checkObject(web, options);
        expect(told(report)).toEqual(['drift-hidden .spec.replicas']);
        expect(report.result()).toMatchObject({ spec: { replicas: 5 } });
      }
    });

    test('a hover says that self-heal undoes manual changes, unless a rule hides them', async () => {
      const healing = { syncPolicy: { automated: { selfHeal: true } } };
      const rule = ignoring({ jsonPointers: ['/spec/replicas'] });
      expect(notesOnReplicas(await check(web, application([], healing)))).toContain('self-heal');
      expect(notesOnReplicas(await check(web, application()))).not.toContain('self-heal');
      expect(notesOnReplicas(await check(web, application([], { ...healing, ...rule })))).not.toContain('self-heal');
    });

    test("what the Application adds to a render is not guessed at, unless the input is Argo CD's own", async () => {
      const overriding = application([], { source: { kustomize: { replicas: [{ name: 'web', count: 5 }] } } });
      expect(await check(web, overriding)).toMatchObject({
        outcome: 'unknown',
        findings: [{ reason: 'beyond-model' }],
      });
      expect((await check(tracked(deployment({ replicas: 5 })), overriding)).outcome).toBe('unchanged');

      scene.writeChart(web);
      const inline = application([], { source: { helm: { valuesObject: { replicas: 5 } } } });
      for (const gitops of [undefined, [scene.write('gitops.yaml', inline)]]) {
        expect((await scene.checkChart({ gitops })).map(told)).toEqual([['not-checked']]);
      }
      const [plain] = await scene.checkChart({ gitops: [scene.write('gitops.yaml', application())] });
      await scene.expectTrue(plain!, sync(DEFAULT, web));
    });
  });
});

describe('Flux', () => {
  const MANAGER = 'kustomize-controller';
  const PREFIX = 'kustomize.toolkit.fluxcd.io';
  const web = deployment({ replicas: 2 });

  const governor = (apiVersion: string, kind: string, spec: object) => ({
    apiVersion,
    kind,
    metadata: { name: 'shop', namespace: scene.namespace },
    spec: { interval: '5m', ...spec },
  });
  const govern = (spec: object) => scene.apply(governor(`${PREFIX}/v1`, 'Kustomization', spec), 'test');
  const labelled = (object: object, prefix = PREFIX) =>
    marked(object, { labels: { [`${prefix}/name`]: 'shop', [`${prefix}/namespace`]: scene.namespace } });
  const policy = (name: string, value: string) => marked(web, { annotations: { [`${PREFIX}/${name}`]: value } });
  /** Flux sends a Deployment with the empty parts of its Go type. */
  const typed = (object: any) => {
    const sent = structuredClone(object);
    sent.spec.strategy = {};
    sent.spec.template.spec.containers[0].resources = {};
    return labelled(sent);
  };
  const apply = (object: object) => () =>
    scene.kubectl(`apply --server-side --force-conflicts --field-manager=${MANAGER}`, typed(object));

  describe('kustomize-controller', () => {
    beforeEach(async () => {
      await govern({});
      await scene.apply(typed(web), MANAGER);
      await scene.scale(5);
    });

    test('forces its values, and deletes what kubectl added but not what others did', async () => {
      await govern({ commonMetadata: { labels: { team: 'a' } } });
      await scene.kubectl('apply --openapi-patch=false', deployment({ minReadySeconds: 9 }));
      await scene.patch(web, 'kubectl-edit', { spec: { paused: true } });
      await scene.patch(web, 'operator', { spec: { revisionHistoryLimit: 1 } });
      const report = await scene.checkObject(web);
      const lost = ['minReadySeconds', 'paused', 'replicas'].map((name) => `forced-takeover .spec.${name}`);
      expect(told(report).sort()).toEqual(lost);
      expect(notesOnReplicas(report)).toContain('every 5m');
      await scene.expectTrue(report, async () => {
        await adopt(web, MANAGER, ({ manager }) => manager.startsWith('kubectl'));
        const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': null };
        await scene.patch(web, MANAGER, { metadata: { annotations } });
        await apply(marked(web, { labels: { team: 'a' } }))();
      });
    });

    test('says so when a flag cannot change how it applies', async () => {
      const notesUnder = async (flags: object) => (await scene.checkObject(web, { applier: 'flux', ...flags })).notes;
      expect(await notesUnder({ serverSide: true, fieldManager: MANAGER })).toEqual([]);
      expect(await notesUnder({ serverSide: false, fieldManager: 'ci' })).toEqual([
        expect.stringContaining(`writes as ${MANAGER}, so --field-manager has no effect`),
        expect.stringContaining('always server-side, so --server-side=false has no effect'),
      ]);
    });

    test('takes nothing over under Merge, and writes nothing under Ignore or IfNotPresent', async () => {
      await scene.patch(web, 'kubectl-edit', { spec: { paused: true } });
      for (const skipped of [policy('ssa', 'Ignore'), policy('ssa', 'IfNotPresent'), policy('reconcile', 'disabled')]) {
        const report = await scene.checkObject(skipped);
        expect(told(report)).toContain('change-ignored .spec.replicas');
        await scene.expectTrue(report, async () => undefined);
      }
      const merging = policy('ssa', 'merge');
      const after = await scene.expectTrue(await scene.checkObject(merging), apply(merging));
      expect(after.spec).toMatchObject({ paused: true, replicas: 2 });
    });

    test("sends an ignored field's live value, or leaves it to another applier", async () => {
      const paths = ['/spec/replicas'];
      await govern({ ignore: [{ paths, target: { labelSelector: 'tier=back' } }] });
      expect(told(await scene.checkObject(web))).toEqual(['forced-takeover .spec.replicas']);
      await govern({ ignore: [{ paths, target: { labelSelector: 'tier notin (back' } }] });
      expect((await scene.checkObject(web)).outcome).toBe('unknown');

      await govern({ ignore: [{ paths, target: { kind: 'Deployment' } }] });
      // Flux sends nothing unless another field differs too.
      await scene.expectTrue(await scene.checkObject(web), () => Promise.resolve());
      const edited = (minReadySeconds: number, spec = {}) => deployment({ replicas: 2, minReadySeconds, ...spec });
      await scene.expectTrue(await scene.checkObject(edited(1)), apply(edited(1, { replicas: 5 })));
      await scene.apply({ ...web, spec: { replicas: 7 } }, 'operator');
      const report = await scene.checkObject(edited(2));
      expect(told(report)).toEqual([]);
      await scene.expectTrue(report, apply(deployment({ minReadySeconds: 2 })));
    });

    test('recreates an object whose update is refused, if force is on', async () => {
      const renamed = deployment({ replicas: 2 }, {}, 'renamed');
      expect((await scene.checkObject(renamed)).outcome).toBe('rejected');
      await govern({ force: true });
      const report = await scene.checkObject(renamed);
      expect(told(report)).toContain('object-deleted');
      await scene.expectTrue(report, async () => {
        await scene.kubectl('delete', web);
        await apply(renamed)();
      });
    });

    test("does not guess at the Kustomization's patches, unless the input is Flux's own", async () => {
      await govern({ patches: [{ target: { kind: 'Deployment' }, patch: '[]' }] });
      expect(told(await scene.checkObject(web))).toEqual(['not-checked']);
      expect(told(await scene.checkObject(labelled(web)))).toEqual(['forced-takeover .spec.replicas']);
    });
  });

  test('helm-controller is a forced Helm under another name', async () => {
    const HELM = 'helm.toolkit.fluxcd.io';
    const release = (spec: object) => scene.apply(governor(`${HELM}/v2`, 'HelmRelease', spec), 'test');
    await release({ values: { size: 2 }, driftDetection: { mode: 'enabled' } });
    scene.writeChart(labelled(web, HELM));
    await scene.mustUpgrade(['--set=size=2']);
    await adopt(web, 'helm-controller', ({ manager }) => manager === 'helm');
    await scene.scale(5);
    scene.writeChart(web);

    const [report] = await scene.checkChart();
    expect(report!.applier).toMatchObject({ tool: 'flux', manager: 'helm-controller', serverSide: true, force: true });
    expect(told(report!)).toEqual(['forced-takeover .spec.replicas']);
    expect(notesOnReplicas(report!)).toContain('drift detection');
    const { labels, annotations } = (await scene.live(web)).metadata;
    await scene.expectTrue(report!, () => scene.apply(marked(web, { labels, annotations }), 'helm-controller'));

    await release({ values: { size: 3 } });
    expect((await scene.checkChart()).map(told)).toEqual([['not-checked']]);
  });
});
