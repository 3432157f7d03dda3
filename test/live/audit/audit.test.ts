import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { helm, pathWith } from '../../../scripts/programs';
import { parseReport, parseSarif } from '../../cli/schemas';
import { ControlPlane } from '../../support/control-plane';
import { applylens, run } from '../../support/run';
import { type App, helmUpgrade, install, manifestsOf, MISHAPS, move, PASSWORD, textOf } from './mess';

const SEED = Number(process.env.SEED ?? 1);
const NAMESPACES = Number(process.env.RUNS ?? 2);

let plane: ControlPlane;
beforeAll(async () => void (plane = await ControlPlane.start()));
afterAll(() => plane.stop());

const lens = (...words: string[]) =>
  applylens(words, { env: { ...plane.env, KUBECONFIG: plane.readerKubeconfig, PATH: pathWith(helm(4)) } });
const audit = (...words: string[]) => lens('audit', ...words);
const shell = (...words: string[]) => run('sh', words, { env: plane.env });

async function report(...words: string[]) {
  const { status, stdout } = await audit(...words, '-o', 'json');
  const json = parseReport(stdout);
  const findings = json.objects.flatMap((object: any) =>
    object.findings.map((finding: any) => ({ ...finding, object })),
  );
  const lines: string[] = findings.map(({ object, code, managers }: any) =>
    [object.name, code, ...managers.map(({ manager }: any) => manager)].join(' '),
  );
  return { status, stdout, json, findings, lines: lines.sort() };
}

/** Every value of a namespace's objects, as `Kind namespace/name path` to the value. */
async function valuesIn(namespaces: string[]): Promise<Map<string, unknown>> {
  const values = new Map<string, unknown>();
  const visit = (value: any, path: string): unknown =>
    value && typeof value === 'object'
      ? Object.entries(value).forEach(([key, child]) => visit(child, `${path}.${key}`))
      : path.includes('last-applied') || values.set(path, value);
  for (const plural of ['/apis/apps/v1/deployments', '/api/v1/services', '/api/v1/configmaps', '/api/v1/secrets']) {
    const { kind, items } = (await plane.request('GET', `${plural}?labelSelector=owner!%3Dhelm`)).json;
    for (const { metadata, status, ...body } of items.filter((item: any) =>
      namespaces.includes(item.metadata.namespace),
    )) {
      const { labels, annotations, namespace, name } = metadata;
      visit({ ...body, labels, annotations }, `${kind.replace('List', '')} ${namespace}/${name} `);
    }
  }
  return values;
}

const changed = (before: Map<string, unknown>, after: Map<string, unknown>) =>
  [...new Set([...before.keys(), ...after.keys()])].filter((key) => before.get(key) !== after.get(key));

const configMap = (name: string, data: object, metadata = {}) =>
  JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, ...metadata }, data });

async function applyAs(manager: string, namespace: string, text: string) {
  const url = `/api/v1/namespaces/${namespace}/configmaps/${JSON.parse(text).metadata.name}?fieldManager=${manager}`;
  expect((await plane.request('PATCH', url, text, 'application/apply-patch+yaml')).status).toBeLessThan(300);
}

describe('audit', () => {
  it('is quiet on what Kubernetes makes itself', async () => {
    const { status, json } = await report('-A', '--server-side');
    expect([status, json.objects, json.audit.units]).toEqual([0, [], []]);
    expect(json.audit.skipped.notApplied).toBeGreaterThan(100);
  });

  it('plans a move after which nothing conflicts, nothing unnamed has changed, and a second audit is quiet', async () => {
    const namespaces = await Promise.all(Array.from({ length: NAMESPACES }, (_, i) => plane.namespace(`mess-${i}`)));
    const ways = ['helm', 'apply', 'create'] as const;
    const apps = namespaces.flatMap((namespace) =>
      ways.map((by): App => ({ namespace, name: `by-${by}`, by, setsReplicas: true })),
    );
    const names = Object.keys(MISHAPS) as (keyof typeof MISHAPS)[];
    const histories = fc.sample(fc.shuffledSubarray(names, { minLength: 4 }), { seed: SEED, numRuns: apps.length });
    await Promise.all(
      apps.map(async (app, i) => {
        await install(plane, app);
        for (const name of histories[i]!) await MISHAPS[name](plane, app);
      }),
    );
    const before = await valuesIn(namespaces);

    const file = join(plane.dir, 'plan.sh');
    const first = await report('-A', '--server-side', '--script', file);
    const script = readFileSync(file, 'utf8');
    expect(first.status).toBe(1);
    expect(first.findings.map(({ code }: any) => code)).toEqual(
      expect.arrayContaining(['ssa-conflict', 'stale-manager']),
    );
    expect(
      first.findings.filter(({ severity, fixes }: any) => severity !== 'information' && fixes.length === 0),
    ).toEqual([]);
    for (const spelling of [PASSWORD, btoa(PASSWORD).slice(0, 20)]) {
      expect(script + first.stdout).not.toContain(spelling);
    }
    expect(await shell(file)).toMatchObject({ status: 0, stderr: '' });
    expect(changed(before, await valuesIn(namespaces))).toEqual([]);

    // The one edit of the sources that the plan asks for.
    const blocks = script.replaceAll('\n#     ', ' ').split('\n\n');
    const blockOf = (object: string) => blocks.find((block) => block.startsWith(`# ${object}\n`)) ?? '';
    for (const app of apps) {
      app.setsReplicas = !blockOf(`Deployment ${app.namespace}/${app.name}`).includes('Hand replicas over');
    }
    await Promise.all(apps.map((app) => move(plane, app)));

    const named = blocks.flatMap((block) => {
      const outlook = /the next deploy (.*)\./.exec(block)?.[1]?.split('; ') ?? [];
      const fields = outlook
        .filter((clause) => !/^(restarts|scales) /.test(clause))
        .map((clause) => clause.split(' ')[1]!);
      return fields.map((field) => `${block.slice(2, block.indexOf('\n'))} ${field.split('.').at(-1)}`);
    });
    const real = changed(before, await valuesIn(namespaces)).map((key) => key.replace(/ \..*\./, ' '));
    expect(real.sort()).toEqual(named.sort());
    expect(real.length).toBeGreaterThan(0);
    for (const flags of [[], ['--server-side']]) {
      expect(await report('-A', ...flags)).toMatchObject({ status: 0, lines: [] });
    }
  }, 600_000);

  it('tells stale managers and rivals from operators, and guards each command', async () => {
    const namespace = await plane.namespace('owners');
    const kubectl = (verb: string, ...texts: string[]) =>
      plane.must([verb, '-n', namespace, '-f', '-'], texts.join('\n'));
    const app: App = { namespace, name: 'release', by: 'helm', setsReplicas: true };
    const data = { a: '1', b: '2' };
    await helmUpgrade(
      plane,
      3,
      app,
      [],
      ['rivalled', 'gone'].map((name) => JSON.parse(configMap(name, data))),
    );
    await plane.request('DELETE', `/api/v1/namespaces/${namespace}/configmaps/gone`);
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name: 'p', uid: 'u', controller: true }];
    await kubectl('create', configMap('created', data), configMap('made', data, { ownerReferences }));
    await kubectl(
      'apply',
      ...['created', 'made', 'rivalled', 'operated'].map((name) => configMap(name, data)),
      configMap('large', { text: 'x'.repeat(230_000) }),
    );
    await applyAs('operator', namespace, configMap('operated', { own: 'x' }));
    for (const manager of ['old-name', 'new-name']) await applyAs(manager, namespace, configMap('renamed', data));

    const { lines, findings, json } = await report('-n', namespace);
    expect(lines).toEqual([
      'created stale-manager kubectl-create',
      'gone drift-reverted',
      'large last-applied-large',
      'renamed stale-manager old-name',
      'rivalled two-appliers kubectl-client-side-apply',
    ]);
    expect(json.audit.skipped.madeByControllers).toBe(1);
    expect(json.objects.find(({ name }: any) => name === 'renamed').unverified[0].message).toContain('keeps no record');

    const commandOf = (name: string) => findings.find(({ object }: any) => object.name === name).fixes[0].command;
    expect(commandOf('created')).toMatch(/^kubectl patch .* --cluster=local /);
    await applyAs('operator', namespace, configMap('created', { own: 'x' }));
    const ran = await Promise.all(
      ['created', 'large', 'renamed', 'rivalled'].map((name) => shell('-c', commandOf(name))),
    );
    expect(ran.map(({ status }) => status)).toEqual([1, 0, 0, 0]);
    expect((await report('configmaps', '-n', namespace)).lines).toEqual(['created stale-manager kubectl-create']);
  });

  it('gives commands that outlast a status write and each other, but not a change to what they take', async () => {
    const namespace = await plane.namespace('guards');
    const apps = ['first', 'second', 'third'].map((name): App => ({
      namespace,
      name,
      by: 'create',
      setsReplicas: true,
    }));
    const patch = (name: string, rest: string, body: object) => {
      const url = `/apis/apps/v1/namespaces/${namespace}/deployments/${name}${rest}`;
      return plane.request('PATCH', url, body, 'application/merge-patch+json');
    };
    const writeStatus = (name: string, replicas: number) =>
      patch(name, '/status?fieldManager=kube-controller-manager', { status: { replicas } });
    for (const app of apps) {
      await install(plane, app);
      await writeStatus(app.name, 1);
      await MISHAPS.hotfix(plane, app);
      await MISHAPS['hand scale'](plane, app);
    }
    const { findings } = await report('deployments', '-n', namespace, '--server-side');
    const commandsOf = (name: string): string[] =>
      findings
        .filter(({ object }: any) => object.name === name)
        .map(({ fixes }: any) => fixes.find(({ title }: any) => title.includes('no value changes')).command);
    // Three conflicts, one of them over the spelling of a quantity, and a stale manager.
    expect(commandsOf('first')).toHaveLength(4);

    await writeStatus('first', 2);
    for (const command of commandsOf('first')) expect(await shell('-c', command)).toMatchObject({ stderr: '' });
    await plane.must(['apply', '--server-side', '-n', namespace, '-f', '-'], textOf(manifestsOf(apps[0]!).slice(0, 1)));
    expect((await report('deployment/first', '-n', namespace)).lines).toEqual([]);

    await patch('second', '/scale?fieldManager=kubectl', { spec: { replicas: 9 } });
    const scaled = commandsOf('second').find((command) => command.includes('"scale"'))!;
    expect(await shell('-c', scaled)).toMatchObject({ status: 1 });

    // Client-side, both commands rewrite last-applied.
    const handOvers = (await report('deployment/third', '-n', namespace)).findings
      .filter(({ code }: any) => code === 'silent-overwrite')
      .map(({ fixes }: any) => fixes[0].command);
    expect(handOvers).toHaveLength(2);
    await writeStatus('third', 2);
    for (const command of handOvers) expect(await shell('-c', command)).toMatchObject({ stderr: '' });
    expect(await shell('-c', handOvers[0])).toMatchObject({ status: 1 });
    const { metadata } = (await plane.request('GET', `/apis/apps/v1/namespaces/${namespace}/deployments/third`)).json;
    const { spec } = JSON.parse(metadata.annotations['kubectl.kubernetes.io/last-applied-configuration']);
    expect([spec.replicas, Object.keys(spec.template.spec.containers[0])]).toEqual([
      undefined,
      ['env', 'name', 'resources'],
    ]);
  });

  it('mends an entry at a version that a CRD no longer has', async () => {
    const namespace = await plane.namespace('versions');
    const version = (name: string, storage: boolean) => ({
      ...{ name, served: true, storage },
      schema: { openAPIV3Schema: { type: 'object', properties: { size: { type: 'integer' } } } },
    });
    const definitions = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
    const spec = { group: 'example.com', scope: 'Namespaced', names: { plural: 'widgets', kind: 'Widget' } };
    const versions = [version('v1', true), version('v1beta1', false)];
    await plane.request('POST', definitions, {
      metadata: { name: 'widgets.example.com' },
      spec: { ...spec, versions },
    });
    const apply = (at: string) => {
      const widget = { apiVersion: `example.com/${at}`, kind: 'Widget', metadata: { name: 'w' }, size: 1 };
      const url = `/apis/example.com/${at}/namespaces/${namespace}/widgets/w?fieldManager=ci`;
      return plane.request('PATCH', url, widget, 'application/apply-patch+yaml').then(({ status }) => status);
    };
    await expect.poll(() => apply('v1beta1'), { timeout: 20_000 }).toBe(201);
    const dropping = { spec: { versions: [version('v1', true)] } };
    await plane.request('PATCH', `${definitions}/widgets.example.com`, dropping, 'application/merge-patch+json');
    const served = async () => (await plane.request('GET', '/apis/example.com')).json.versions.length;
    await expect.poll(served, { timeout: 20_000 }).toBe(1);

    const { lines, findings } = await report('widgets', '-n', namespace);
    expect(lines).toEqual(['w stale-manager ci']);
    expect(await apply('v1')).toBeGreaterThanOrEqual(400);
    expect(await shell('-c', findings[0].fixes[0].command)).toMatchObject({ status: 0 });
    expect(await apply('v1')).toBe(200);
  });

  it('adopts an object into Helm with no co-owner left', async () => {
    const namespace = await plane.namespace('adoption');
    const objects = ['first', 'adopted'].map((name) => JSON.parse(configMap(name, { a: '1' })));
    const app: App = { namespace, name: 'release', by: 'helm', setsReplicas: true };
    const chart = await helmUpgrade(plane, 4, app, [], objects.slice(0, 1));
    writeFileSync(join(chart, 'templates', 'all.yaml'), textOf(objects));
    await plane.must(['create', '-n', namespace, '-f', '-'], JSON.stringify(objects[1]));
    const { stdout } = await lens('check', '--chart', chart, '--release', 'release', '-n', namespace, '-o', 'json');
    const [fix] = parseReport(stdout).objects.find(({ name }: any) => name === 'adopted').findings[0].fixes;
    expect(await shell('-ec', fix.command)).toMatchObject({ status: 0 });
    await helmUpgrade(plane, 4, app, [], objects);
    expect((await report('-n', namespace)).lines).toEqual(['adopted stale-manager kubectl-create']);
  });

  it.each([3, 4] as const)('has Helm %i adopt objects with a record and without, and then is quiet', async (major) => {
    const namespace = await plane.namespace(`adopted-by-${major}`);
    const app: App = { namespace, name: 'release', by: 'helm', setsReplicas: true };
    const texts = ['first', 'applied', 'created', 'piped'].map((name) => configMap(name, { a: '1' }));
    const objects = texts.map((text) => JSON.parse(text));
    await Promise.all([
      helmUpgrade(plane, major, app, [], objects.slice(0, 1)),
      ...['apply', 'create'].map((verb, i) => plane.must([verb, '-n', namespace, '-f', '-'], texts[i + 1])),
      applyAs('ci', namespace, texts[3]!),
    ]);
    const file = join(plane.dir, 'adoption.sh');
    const planned = async (...flags: string[]) =>
      (await report('cm', '-n', namespace, '--script', file, ...flags)).lines;
    expect((await planned('--applier=helm', '--release=release')).filter((line) => line.endsWith('rejected'))).toEqual(
      ['applied', 'created', 'piped'].map((name) => `${name} apply-rejected`),
    );
    expect(await shell(file)).toMatchObject({ status: 0 });
    expect(await shell(file)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`Not mended: ConfigMap ${namespace}/piped`),
    });
    await helmUpgrade(plane, major, app, [], objects);
    expect(await planned()).toEqual(['created stale-manager kubectl-create', 'piped stale-manager ci']);
    expect(await shell(file)).toMatchObject({ status: 0 });
    expect(await planned()).toEqual([]);
  });

  it('hands a release to Flux, which can then drop a field', async () => {
    const namespace = await plane.namespace('handed-on');
    const app: App = { namespace, name: 'release', by: 'helm', setsReplicas: true };
    await helmUpgrade(plane, 3, app, [], [JSON.parse(configMap('settings', { a: '1', b: '2' }))]);
    const edit = `/api/v1/namespaces/${namespace}/configmaps/settings?fieldManager=kubectl-edit`;
    await plane.request('PATCH', edit, { data: { extra: 'x' } }, 'application/merge-patch+json');
    const { stdout: script } = await audit('-n', namespace, '--applier=flux', '--script=-');
    expect(await shell('-c', script)).toMatchObject({ status: 0 });
    const labels = {
      'kustomize.toolkit.fluxcd.io/name': 'apps',
      'kustomize.toolkit.fluxcd.io/namespace': 'flux-system',
    };
    await applyAs('kustomize-controller', namespace, configMap('settings', { a: '1' }, { labels }));
    const { json } = await plane.request('GET', `/api/v1/namespaces/${namespace}/configmaps/settings`);
    expect(json.data).toEqual({ a: '1', extra: 'x' });

    const { lines, findings } = await report('-n', namespace);
    expect(lines).toEqual(['settings two-appliers']);
    expect(script).toContain(findings[0].fixes[0].command);
    expect(await shell('-c', findings[0].fixes[0].command)).toMatchObject({ status: 0 });
    expect(await report('-n', namespace)).toMatchObject({ status: 0, lines: [] });
  });

  it("speaks Flux's terms for a HelmRelease, and has it suspended before it is handed on", async () => {
    const namespace = await plane.namespace('controlled');
    const labels = { 'helm.toolkit.fluxcd.io/name': 'release', 'helm.toolkit.fluxcd.io/namespace': namespace };
    const app: App = { namespace, name: 'release', by: 'helm', setsReplicas: true };
    await helmUpgrade(plane, 3, app, [], [JSON.parse(configMap('settings', { a: '1' }, { labels }))]);
    const renaming = [{ op: 'replace', path: '/metadata/managedFields/0/manager', value: 'helm-controller' }];
    const url = `/api/v1/namespaces/${namespace}/configmaps/settings`;
    await plane.request('PATCH', url, renaming, 'application/json-patch+json');
    const [moved, handed] = await Promise.all(
      ['--server-side', '--applier=argocd'].map((flag) => audit('cm', '-n', namespace, flag, '--script=-')),
    );
    expect(moved!.stdout).toContain('set `spec.upgrade.serverSideApply: enabled`');
    expect(handed!.stdout).toMatch(/Only the selected objects[^]*Suspend its HelmRelease[^]*delete secrets/);
  });

  it('names what it cannot read, replays a snapshot, and prints every format', async () => {
    const namespace = await plane.namespace('formats');
    const app: App = { namespace, name: 'web', by: 'apply', setsReplicas: true };
    await plane.must(['apply', '-n', namespace, '-f', '-'], textOf(manifestsOf(app)));
    await MISHAPS.hotfix(plane, app);
    const file = join(plane.dir, 'audit.snapshot.json');
    const live = await report('-n', namespace, '--save-snapshot', file);
    expect(live.lines).toEqual(['web silent-overwrite kubectl-set']);
    expect(readFileSync(file, 'utf8')).not.toContain(btoa(PASSWORD));
    const replay = (...words: string[]) => applylens(['audit', '-n', namespace, '--snapshot', file, ...words]);
    const [json, sarif, markdown, forbidden, mistyped] = await Promise.all([
      ...['json', 'sarif', 'markdown'].map((format) => replay('-o', format)),
      audit('-n', namespace, '--context', 'nobody'),
      audit('-n', 'no-such'),
    ]);
    const objects = parseReport(json!.stdout).objects.map(({ kind, outcome }: any) => `${kind} ${outcome}`);
    expect([json!.status, objects]).toEqual([2, ['Deployment change', 'Secret unknown', 'Secret unknown']]);
    expect(parseSarif(sarif!.stdout).runs[0].results[0].ruleId).toBe('silent-overwrite');
    expect(markdown!.stdout).toContain('0 of 1 unit in order');
    expect(forbidden).toMatchObject({ status: 2, stdout: expect.stringMatching(/could not be listed: .*StatefulSet/) });
    expect(mistyped).toMatchObject({ status: 2, stderr: expect.stringContaining('no-such does not exist') });
  });
});
