import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { delimiter, dirname } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { helm } from '../../../scripts/programs';
import { startControllers } from '../../support/controllers';
import { applylens, run as runProgram } from '../../support/run';
import { plane, productRequests, usePlane, Workbench } from '../lsp/workbench';
import { compareAdmission } from './differential';
import { claim, configMap, deployment, object, policy, service, webhook, widgetDefinition } from './objects';
import { randomSettings } from './random';

const ASK = ['--context', 'writer', '--dry-run=server'];

usePlane();
beforeAll(() => void (plane.dryRunsAskedFor = true));

const yamlOf = (objects: object[]) =>
  objects.map((each) => stringify(each, { aliasDuplicateObjects: false })).join('---\n');
const create = ({ namespace }: Workbench, ...objects: object[]) =>
  plane.must(['create', '-n', namespace, '-f', '-'], yamlOf(objects));

function run(bench: Workbench, objects: object[], ...flags: string[]) {
  const words = ['check', '-f', bench.write('input.yaml', yamlOf(objects)), '-n', bench.namespace, ...flags];
  return applylens(words, { env: { ...plane.env, KUBECONFIG: plane.readerKubeconfig }, cwd: bench.folder });
}

/** The report's objects by name. */
async function report(bench: Workbench, objects: object[], ...flags: string[]): Promise<Record<string, any>> {
  const { stdout } = await run(bench, objects, '-o', 'json', ...flags);
  return Object.fromEntries(JSON.parse(stdout).objects.map((each: any) => [each.name, each]));
}

/** The server takes a moment to pick up a new rule. */
function untilServer({ namespace }: Workbench, body: object, holds: (answer: any) => unknown) {
  const path = `/api/v1/namespaces/${namespace}/configmaps?dryRun=All`;
  return vi.waitUntil(async () => holds(await plane.request('POST', path, body)), { timeout: 60_000, interval: 100 });
}

const finding = (code: string, path: string, message: RegExp) => ({
  code,
  path,
  message: expect.stringMatching(message),
});

test('random pods, claims and Services meet the same admission here as on the server', async () => {
  const { accepted, refused, disagreements } = await compareAdmission(plane, randomSettings(12, 1));
  expect(disagreements).toEqual([]);
  expect(Math.min(accepted, refused)).toBeGreaterThan(50);
});

describe('a real webhook', () => {
  const seen = configMap('seen', { size: 'small', colour: 'red' });
  const both = [seen, configMap('spared', {})];
  let server: https.Server;
  let bench: Workbench;

  beforeAll(async () => {
    const [cert, key] = [readFileSync(plane.caFile), readFileSync(plane.caFile.replace(/crt$/, 'key'))];
    server = https.createServer({ cert, key }, async (request, response) => {
      const { request: asked, ...type } = JSON.parse(Buffer.concat(await request.toArray()).toString());
      const allowed = asked.object?.data?.size !== 'huge';
      const answer = {
        uid: asked.uid,
        allowed,
        status: { message: 'nothing may be huge' },
        warnings: ['the colour is loud'],
      };
      response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...type, response: answer }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}/`;
    const matchConditions = [{ name: 'most', expression: "request.name != 'spared'" }];
    bench = await Workbench.create();
    await create(bench, webhook(bench.namespace, { url, caBundle: cert.toString('base64') }, { matchConditions }));
    await untilServer(bench, seen, ({ warning }) => warning);
  });

  afterAll(() => server?.close().closeAllConnections());

  test('leaves unverified the objects that it would see, once in every format', async () => {
    const { seen, spared } = await report(bench, both);
    expect(seen).toMatchObject({
      outcome: 'create',
      findings: [],
      unverified: [{ type: 'webhook', name: 'guard.example.com' }],
    });
    expect(spared).not.toHaveProperty('unverified');
    const many = [...both, configMap('third', {})];
    for (const format of ['text', 'github', 'sarif']) {
      const { status, stdout } = await run(bench, many, '-o', format);
      expect([status, stdout.match(/guard\.example\.com/g)?.length], format).toEqual([0, 1]);
      if (format === 'text') expect(stdout).toMatch(/No findings, but 2 objects are not fully verified\.\n$/);
    }
  });

  test('fails --strict, until a dry run has asked it', async () => {
    expect((await run(bench, both, '--strict')).status).toBe(2);
    const { status, stdout } = await run(bench, both, '--strict', '-o', 'json', ...ASK);
    expect(status).toBe(0);
    expect(JSON.parse(stdout).objects[0].findings).toMatchObject([
      finding('server-warning', '.data.colour', /is loud/),
    ]);
  });

  test('is recorded in a snapshot', async () => {
    const file = bench.write('input.yaml', yamlOf(both));
    const words = [
      'snapshot',
      '-f',
      file,
      '-n',
      bench.namespace,
      '--context',
      'reader',
      '--output-file',
      'cluster.json',
    ];
    await applylens(words, { env: plane.env, cwd: bench.folder });
    const { seen, spared } = await report(bench, both, '--snapshot', 'cluster.json');
    expect([seen.unverified, spared.unverified]).toMatchObject([[{ type: 'webhook' }], undefined]);
  });

  test('shows in the lens, the state and the preview, and its refusal lands on the value that it names', async () => {
    const text = `# applylens: -n ${bench.namespace} --context writer\n${yamlOf([seen])}`.replace('small', 'huge');
    const { client, document } = await bench.open(text);
    const { uri } = document;
    await document.shows();
    const { command } = (await document.codeLenses())[1]!;
    expect(command).toMatchObject({
      command: 'applylens.confirmWithServer',
      title: expect.stringMatching(/^Not verified.*guard/),
    });
    const state = await client.until(() => client.all('applylens/state')[0]);
    expect(state.objects[0].unverified).toEqual([expect.stringContaining('guard')]);
    expect((await client.request('applylens/preview', { uri })).predicted).toContain('# Not verified: The webhook');

    await client.request('applylens/confirm', { uri });
    const [refusal] = await document.shows('apply-rejected');
    expect(text.split('\n')[refusal!.range.start.line]).toContain('size: huge');
    document.replace('colour: red', 'colour: blue');
    await document.diagnostics((all) => /before your last edit/.test(String(all[0]?.message)));
    document.replace('size: huge', 'size: small');
    await document.shows();
    expect(await document.codeLenses()).toHaveLength(2);
  });
});

test('a reader of one namespace gets one line on all that it is not allowed to read', async () => {
  const bench = await Workbench.create();
  const rules = [{ apiGroups: ['', 'apps', 'autoscaling'], resources: ['*'], verbs: ['get', 'list', 'watch'] }];
  const binding = { roleRef: { kind: 'Role', name: 'view' }, subjects: [{ kind: 'User', name: 'limited' }] };
  const rbac = 'rbac.authorization.k8s.io/v1';
  await create(bench, object(rbac, 'Role', 'view', { rules }), object(rbac, 'RoleBinding', 'view', binding));
  const { status, stdout } = await run(bench, [deployment('web', 1), claim('data', '1Gi')], '--context', 'limited');
  expect([status, stdout.trim().split('\n')]).toEqual([
    0,
    [
      'Not verified: This user is not allowed to read webhooks, admission policies or storage classes. (2 objects)',
      '2 objects in context limited: 2 would be created.',
      'No findings, but 2 objects are not fully verified.',
    ],
  ]);
});

test('rules earlier in the input count as present, and its objects share a quota', async () => {
  const bench = await Workbench.create();
  const { namespace } = bench;
  const limit = {
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
    validations: [{ expression: 'object.spec.replicas <= int(params.data.most)' }],
  };
  const input = [
    object('v1', 'ResourceQuota', 'storage', { spec: { hard: { 'requests.storage': '10Gi' } } }),
    object('scheduling.k8s.io/v1', 'PriorityClass', 'new', { value: 5 }),
    configMap('limits', { most: '3' }),
    ...policy('deployments', namespace, limit, { paramRef: { name: 'limits', parameterNotFoundAction: 'Deny' } }),
    object('v1', 'Namespace', namespace, {
      metadata: { name: namespace, labels: { 'pod-security.kubernetes.io/enforce': 'baseline' } },
    }),
    claim('first', '6Gi'),
    claim('second', '6Gi'),
    deployment('many', 4),
    deployment('ranked', 1, { priorityClassName: 'new', hostPID: true }),
    service('early', { type: 'NodePort', ports: [{ port: 80, nodePort: 30100 }] }),
    service('late', { type: 'NodePort', ports: [{ port: 80, nodePort: 30100 }] }),
  ];
  for (const flags of [[], ASK]) {
    const { first, second, many, ranked, early, late } = await report(bench, input, ...flags);
    expect([first.findings, early.findings]).toEqual([[], []]);
    expect([second, many, ranked, late].map(({ findings }) => findings)).toMatchObject([
      [finding('apply-rejected', '.spec.resources.requests.storage', /rest of this input.* 4Gi left of 10Gi/)],
      [finding('apply-rejected', '.spec.replicas', /ValidatingAdmissionPolicy/)],
      [finding('pods-refused', '.spec.template.spec.hostPID', /baseline/)],
      [finding('apply-rejected', '.spec.ports[port=80,protocol="TCP"].nodePort', /early has the node port/)],
    ]);
  }
});

test('warnings are the same with and without a dry run, and a pruned field is no refusal', async () => {
  const bench = await Workbench.create();
  const group = `${bench.namespace}.example.com`;
  const rule = { validations: [{ expression: "object.data.size != 'huge'", message: 'think of the disks' }] };
  const huge = configMap('huge', { size: 'huge' });
  await create(
    bench,
    ...policy('configmaps', bench.namespace, rule, { validationActions: ['Warn'] }),
    widgetDefinition(group, { deprecated: true }),
  );
  await untilServer(bench, huge, ({ warning }) => warning);
  const widget = object(`${group}/v1`, 'Widget', 'widget', { spec: { routes: [{ path: '/', retries: 3 }] } });
  for (const flags of [[], ASK]) {
    const found = await report(
      bench,
      [huge, widget],
      '--applier',
      'helm',
      '--release',
      'shop',
      '--server-side=false',
      ...flags,
    );
    expect(found.huge.findings).toMatchObject([finding('server-warning', '.data.size', /think of the disks/)]);
    expect(found.widget.findings.map(({ code, path }: any) => `${code} ${path}`).sort()).toEqual([
      'change-ignored .spec.routes[0].retries',
      'server-warning .apiVersion',
    ]);
  }
});

test('an address that is taken is refused, though a dry run lets it pass', async () => {
  const bench = await Workbench.create();
  const [holder, rival] = ['holder', 'rival'].map((name) => service(name, { clusterIP: '127.96.0.77' }));
  await create(bench, holder);
  expect((await report(bench, [holder, rival], ...ASK)).rival.outcome).toBe('rejected');
  await expect(create(bench, rival)).rejects.toThrow('already allocated');
});

test("pods-refused foretells a rollout that Kubernetes' own controllers cannot finish", async () => {
  onTestFinished(startControllers(plane, ['deployment', 'replicaset', 'resourcequota']));
  const bench = await Workbench.create();
  const read = async (path: string) =>
    (await plane.request('GET', path.replace('*', `namespaces/${bench.namespace}`))).json;
  const until = (holds: () => Promise<unknown>) => vi.waitUntil(holds, { timeout: 60_000, interval: 100 });
  const hasPods = (count: string) => async () =>
    (await read('/api/v1/*/resourcequotas/few')).status.used?.pods === count;
  await create(bench, object('v1', 'ResourceQuota', 'few', { spec: { hard: { pods: '3' } } }));
  await until(hasPods('0'));
  const apply = async (manifest: object) => {
    const { web } = await report(bench, [manifest]);
    await plane.must(['apply', '-n', bench.namespace, '-f', '-'], yamlOf([manifest]));
    return web.findings;
  };
  expect(await apply(deployment('web', 3))).toEqual([]);
  await until(hasPods('3'));
  expect(await apply(deployment('web', 3, { subdomain: 'shop' }))).toMatchObject([
    finding('pods-refused', '.spec.replicas', /before it stops an old one/),
  ]);
  await until(async () =>
    /exceeded quota: few/.test(JSON.stringify((await read('/apis/apps/v1/*/deployments/web')).status)),
  );
});

test('a policy that guards against deletion refuses a prune', async () => {
  const bench = await Workbench.create();
  const { namespace, folder } = bench;
  const env = { ...plane.env, PATH: `${dirname(helm(4))}${delimiter}${plane.env.PATH}` };
  bench.write('Chart.yaml', 'apiVersion: v2\nname: shop\nversion: 0.1.0\n');
  bench.write('templates/maps.yaml', yamlOf([configMap('kept', {}), configMap('precious', {})]));
  await runProgram(helm(4), ['install', 'shop', folder, '-n', namespace], { env });
  const validations = [{ expression: "request.operation != 'DELETE'", message: 'nothing is ever deleted' }];
  await create(bench, ...policy('configmaps', namespace, { validations }));
  bench.write('templates/maps.yaml', yamlOf([configMap('kept', {})]));
  const words = ['check', '--chart', folder, '--release', 'shop', '-n', namespace, '--context', 'reader', '-o', 'json'];
  expect(JSON.parse((await applylens(words, { env })).stdout).objects).toMatchObject([
    { name: 'kept', findings: [] },
    {
      name: 'precious',
      outcome: 'rejected',
      findings: [{ message: expect.stringContaining('nothing is ever deleted') }],
    },
  ]);
});

test('the editor follows quotas and policies by watch, and typing asks for nothing', async () => {
  const bench = await Workbench.create();
  const { namespace } = bench;
  const { document } = await bench.open(`# applylens: -n ${namespace}\n${yamlOf([deployment('web', 3)])}`);
  await document.shows();
  await create(
    bench,
    object('v1', 'LimitRange', 'small', { spec: { limits: [{ type: 'Container', max: { memory: '500Mi' } }] } }),
  );
  await document.diagnostics((all) => all.length > 0 && all.every(({ code }) => code === 'pods-refused'));
  await create(
    bench,
    ...policy('deployments', namespace, { validations: [{ expression: 'object.spec.replicas < 3' }] }),
  );
  await document.shows('apply-rejected');

  const reads = () => productRequests().filter((line) => !line.startsWith('watch')).length;
  const before = reads();
  document.replace('replicas: 3', 'replicas: 2');
  document.replace('memory: 1Gi', 'memory: 100Mi');
  document.replace('      containers:', '      priorityClassName: missing\n      containers:');
  const [refusal] = await document.shows('pods-refused');
  expect([refusal!.message, reads()]).toEqual([expect.stringContaining('no PriorityClass missing'), before]);
});
