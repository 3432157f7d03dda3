import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { helm, kubernetes, pathWith } from '../../scripts/programs';
import { folderWith } from '../cli/example';
import { parseReport, parseSarif } from '../cli/schemas';
import { ControlPlane } from '../support/control-plane';
import { applylens, BUNDLE, ROOT, run, type RunOptions } from '../support/run';

const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - { name: web, image: "nginx:1.27" }
`;
const SERVICE = 'apiVersion: v1\nkind: Service\nmetadata: { name: web }\nspec: { ports: [{ port: 80 }] }\n';
const configMap = (name: string, data: object = {}) =>
  `${JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data })}\n`;
const CONFLICT = { code: 'ssa-conflict', path: '.spec.replicas' };

let plane: ControlPlane;
const readerEnv = (...programs: string[]) => ({
  ...plane.env,
  KUBECONFIG: plane.readerKubeconfig,
  PATH: pathWith(...programs, kubernetes().kubectl),
});
const asReader = (words: string | string[], options: RunOptions = {}) =>
  applylens(typeof words === 'string' ? words.split(' ') : words, { env: readerEnv(), ...options });
const objectsOf = async (words: string, options?: RunOptions) =>
  parseReport((await asReader(`${words} -o json`, options)).stdout).objects;
const kubectl = (words: string, stdin?: string) => plane.must(['-n', 'shop', ...words.split(' ')], stdin);

beforeAll(async () => {
  plane = await ControlPlane.start();
  await plane.namespace('shop');
  await kubectl('apply --server-side --field-manager=ci -f -', `${DEPLOYMENT}---\n${SERVICE}`);
  await kubectl('autoscale deployment web --max=10');
  await kubectl('scale deployment web --replicas=5');
});
afterAll(() => plane?.stop());

describe('input', () => {
  test('standard input', async () => {
    const [{ findings }] = await objectsOf('check -n shop -f -', { stdin: DEPLOYMENT });
    expect(findings).toMatchObject([{ ...CONFLICT, file: '<stdin>', line: 6 }]);
    const { stdout } = await asReader('check -n shop -', { stdin: DEPLOYMENT });
    expect(stdout).toContain('6 |   replicas: 3');
  });

  test('a folder, with its subfolders only for -R', async () => {
    const cwd = folderWith({ 'k8s/web.yaml': DEPLOYMENT, 'k8s/notes.txt': '[', 'k8s/more/map.json': configMap('new') });
    const files = async (words: string) => (await objectsOf(words, { cwd })).map(({ file }) => file).sort();
    expect(await files('check -n shop k8s')).toEqual(['k8s/web.yaml']);
    expect(await files('check -n shop -R -f k8s')).toEqual(['k8s/more/map.json', 'k8s/web.yaml']);
  });

  test('a kustomization', async () => {
    const cwd = folderWith({
      'base/web.yaml': DEPLOYMENT,
      'base/kustomization.yaml': 'resources: [web.yaml]\n',
      'prod/kustomization.yaml': 'namespace: shop\nresources: [../base]\nreplicas:\n  - name: web\n    count: 2\n',
    });
    expect(await objectsOf('check -k prod', { cwd })).toMatchObject([
      { renderedFrom: 'prod', findings: [{ ...CONFLICT, file: 'prod/kustomization.yaml', line: 5, predicted: 2 }] },
    ]);
  });

  test('a chart, with an object that the upgrade prunes', async () => {
    const chart = {
      'chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 0.1.0\n',
      'chart/values.yaml': 'replicaCount: 3\n',
      'chart/templates/web.yaml': DEPLOYMENT.replace('replicas: 3', 'replicas: {{ .Values.replicaCount }}'),
    };
    const before = folderWith({ ...chart, 'chart/templates/old.yaml': configMap('old') });
    const namespace = await plane.namespace();
    const admin = { ...plane.env, HELM_CACHE_HOME: before, HELM_CONFIG_HOME: before, HELM_DATA_HOME: before };
    expect(await run(helm(4), ['install', 'web', 'chart', '-n', namespace], { cwd: before, env: admin })).toMatchObject(
      { status: 0 },
    );
    await plane.must(['-n', namespace, 'scale', 'deployment', 'web', '--replicas=5']);

    const words = `check --chart chart --release web -n ${namespace} -o sarif`;
    const { stdout } = await asReader(words, { cwd: folderWith(chart), env: readerEnv(helm(4)) });
    const { results } = parseSarif(stdout).runs[0];
    const places = results.map(({ ruleId, locations }) => [ruleId, locations[0].physicalLocation.artifactLocation.uri]);
    expect(places).toEqual([
      ['ssa-conflict', 'chart/values.yaml'],
      ['object-deleted', expect.stringMatching(/^chart/)],
    ]);
  });

  test('none: whatever .applylens.yaml covers, with its flags', async () => {
    const cwd = folderWith({
      '.applylens.yaml': 'rules:\n  - files: "k8s/**"\n    flags: -n shop --applier kubectl\n',
      'k8s/web.yaml': DEPLOYMENT,
      'other/service.yaml': SERVICE,
    });
    expect(await objectsOf('check', { cwd })).toMatchObject([
      { kind: 'Deployment', findings: [{ code: 'silent-overwrite' }] },
    ]);
  });
});

test('it is a kubectl plugin', async () => {
  const cwd = folderWith({ 'web.yaml': DEPLOYMENT });
  const plugin = join(cwd, 'kubectl-applylens');
  symlinkSync(BUNDLE, plugin);
  const start = (words: string) =>
    run(kubernetes().kubectl, words.split(' '), { cwd, env: readerEnv(plugin, process.execPath) });
  expect(await start('applylens check -n shop -f web.yaml')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('ssa-conflict'),
  });
  expect((await start('applylens check --help')).stdout).toMatch(/^Usage: kubectl applylens check /);
});

describe('a patch', () => {
  const image = { spec: { template: { spec: { containers: [{ name: 'web', image: 'nginx:1.28' }] } } } };

  test.each([
    [`--patch ${JSON.stringify(image)}`, '.spec.template.spec.containers[name="web"].image', 'ci'],
    ['--type merge --subresource scale -p {"spec":{"replicas":2}}', '.spec.replicas', 'kubectl'],
    ['--type json --patch-file patch.yaml', '.spec.template.spec.containers[name="web"].image', 'ci'],
  ])('%s names whose field it takes', async (flags, path, manager) => {
    const cwd = folderWith({
      'patch.yaml': '- { op: replace, path: /spec/template/spec/containers/0/image, value: httpd }\n',
    });
    const [{ outcome, findings }] = await objectsOf(`preview deploy/web -n shop ${flags}`, { cwd });
    expect(outcome).toBe('change');
    expect(findings).toMatchObject([{ code: 'silent-overwrite', path, managers: [{ manager }] }]);
  });

  test('of an object that does not exist is not clean, nor is its blame', async () => {
    for (const words of ['preview deploy/none -n shop --patch {}', 'blame deploy/none -n shop']) {
      const { status, stdout, stderr } = await asReader(words);
      expect(status).not.toBe(0);
      expect(stdout + stderr).toContain('none');
    }
  });
});

test('a snapshot gives the same answers with no cluster, and none for an object outside it', async () => {
  const cwd = folderWith({ 'web.yaml': `${DEPLOYMENT}---\n${configMap('new')}`, 'outside.yaml': configMap('outside') });
  expect(await asReader('snapshot -n shop web.yaml --output-file shop.json', { cwd })).toMatchObject({
    status: 0,
    stdout: '',
  });
  const offline = (file: string) => objectsOf(`check -n shop ${file} --snapshot shop.json`, { cwd, env: undefined });
  const answers = (objects: any[]) =>
    objects.map(({ outcome, findings }) => [outcome, findings.map(({ message }) => message)]);

  const recorded = await offline('web.yaml');
  expect(recorded.map(({ outcome }) => outcome)).toEqual(['rejected', 'create']);
  expect(answers(recorded)).toEqual(answers(await objectsOf('check -n shop web.yaml', { cwd })));
  expect(await offline('outside.yaml')).toMatchObject([{ outcome: 'unknown', findings: [{ code: 'not-checked' }] }]);
});

test('the role in docs/ci.md is enough, and gives the same answers as reading everything', async () => {
  const page = readFileSync(join(ROOT, 'docs', 'ci.md'), 'utf8');
  await kubectl('apply -f -', /```yaml\n(apiVersion: v1\nkind: ServiceAccount[^`]*)```/.exec(page)?.[1]);
  await kubectl('create rolebinding limited --role=applylens --user=limited');
  await kubectl('create clusterrolebinding limited --clusterrole=applylens --user=limited');
  // Enough objects of one kind that they are listed, and one that needs the autoscaler.
  const maps = Array.from({ length: 60 }, (_, i) => configMap(`map-${i}`));
  const stdin = [DEPLOYMENT.replace('replicas: 3', 'replicas: 5'), SERVICE, ...maps].join('---\n');
  const answers = async (context: string) =>
    (await objectsOf(`check -n shop -f - --context ${context}`, { stdin })).map(
      ({ outcome, notes, unverified, findings }) => ({
        ...{ outcome, notes, unverified },
        codes: findings.map(({ code }) => code),
      }),
    );
  const expected = await answers('reader');
  expect(expected[0].codes).toContain('controller-contends');
  await expect.poll(() => answers('limited'), { timeout: 30_000 }).toEqual(expected);
});

// The bundle leaves out much of the library that makes the tunnel.
test('the built command goes through a proxy', async () => {
  const tunnels: unknown[] = [];
  const proxy = createServer().on('connect', ({ url }, socket) => {
    tunnels.push(url);
    const upstream = connect(plane.port, '127.0.0.1').on('error', () => socket.destroy());
    socket.on('error', () => upstream.destroy()).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(upstream).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const config = JSON.parse(readFileSync(plane.readerKubeconfig, 'utf8'));
  config.clusters[0].cluster['proxy-url'] = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const cwd = folderWith({ config: JSON.stringify(config), 'web.yaml': DEPLOYMENT });
  const [{ findings }] = await objectsOf('check -n shop -f web.yaml --kubeconfig config', { cwd });
  expect(findings).toMatchObject([CONFLICT]);
  expect(tunnels).toContain(`127.0.0.1:${plane.port}`);
});

test('a lack of rights is said once, though the server names each object', async () => {
  const stdin = ['a', 'b', 'c'].map((name) => configMap(name)).join('');
  const { status, stdout } = await asReader('check -n shop -f - --context nobody', { stdin });
  expect(status).toBe(2);
  expect(stdout.match(/\[not-checked\]/g)).toHaveLength(1);
  expect(stdout).toContain('Likewise: ConfigMap shop/b, ConfigMap shop/c.');
});

describe('guards', () => {
  const EVERY_OUTPUT = [
    ...['check', 'preview'].flatMap((command) =>
      ['text', 'json', 'sarif', 'github'].map((format) => `${command} -o ${format}`),
    ),
    ...['blame -o text', 'blame -o json', 'snapshot --allow-unchecked'],
  ];
  const printedBy = async (words: string[], cwd: string) => {
    const { stdout, stderr } = await asReader([...words, '-n', 'shop', '--verbose'], { cwd });
    return stdout + stderr;
  };

  test("a Secret's values are in no output of any command", async () => {
    const base64 = (text: string) => Buffer.from(text).toString('base64');
    const secret = (age: string) => `apiVersion: v1
kind: Secret
metadata: { name: login }
data:
  password: ${base64(`MARKER-${age}`)}
stringData: { token: MARKER-${age}-token }
`;
    await kubectl('apply -f -', secret('old'));
    const patch = `{"data":{"password":"${base64('MARKER-live')}"},"stringData":{"token":"MARKER-live-token"}}`;
    await kubectl(`patch secret login --field-manager=rotator -p ${patch}`);
    const cwd = folderWith({
      'secret.yaml': secret('new'),
      'broken.yaml': `${secret('new')}  extra: "MARKER-broken\n`,
    });
    const calls = [
      ...EVERY_OUTPUT.map((words) => `${words} secret.yaml`),
      ...['text', 'json'].flatMap((format) => [
        `preview -o ${format} secret.yaml --server-side --field-manager=ci`,
        `preview -o ${format} secret/login --patch {"stringData":{"token":"MARKER-patch"}}`,
        `blame -o ${format} secret/login`,
      ]),
    ];
    const leak = new RegExp(`MARKER|${base64('MARKER')}`);
    for (const words of calls) {
      const printed = await printedBy(words.split(' '), cwd);
      expect(printed, words).toMatch(/password|token/);
      expect(printed, words).not.toMatch(leak);
    }
    expect(await printedBy(['check', 'broken.yaml'], cwd)).toMatch(/^broken\.yaml:\d+/m);
    expect(await printedBy(['blame', 'broken.yaml'], cwd)).not.toMatch(leak);
  });

  test("nor are those that a chart's values or a kustomization's patch give it", async () => {
    const secret = 'apiVersion: v1\nkind: Secret\nmetadata: { name: rendered }\n';
    await kubectl('apply --server-side --field-manager=rotator -f -', `${secret}data: { password: AAAA }\n`);
    const cwd = folderWith({
      'chart/Chart.yaml': 'apiVersion: v2\nname: login\nversion: 0.1.0\n',
      'chart/values.yaml': 'password: MARKER00\n',
      'chart/templates/secret.yaml': `${secret}data:\n  password: {{ .Values.password }}\n`,
      'overlay/secret.yaml': `${secret}data:\n  password: MARKER01\n`,
      'overlay/patch.yaml': '- op: replace\n  path: /data/password\n  value: MARKER02\n',
      'overlay/kustomization.yaml':
        'resources: [secret.yaml]\npatches: [{ path: patch.yaml, target: { kind: Secret } }]\n',
    });
    for (const input of ['--chart chart --release login --applier argocd', '-k overlay']) {
      for (const command of ['preview', 'preview -o json', 'blame']) {
        const { stdout, stderr } = await asReader(`${command} ${input} -n shop`, { cwd, env: readerEnv(helm(4)) });
        expect(stdout, `${command} ${input}`).toContain('rotator');
        expect(stdout + stderr, `${command} ${input}`).not.toContain('MARKER');
      }
    }
  });

  test('hostile names, keys and values stay text', async () => {
    const hostile = 'x\u001b[2J\u009b2J\u202e\r\n::error::forged ##[error]forged';
    // The server takes only printable manager names, and any key in a custom resource.
    const manager = '::error::forged ##[error]forged %0A::error::forged $(id)';
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await plane.request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: 'notes.example.com' },
      spec: {
        ...{ group: 'example.com', scope: 'Namespaced', names: { kind: 'Note', plural: 'notes' } },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    });
    const note = (value: string) => ({
      apiVersion: 'example.com/v1',
      kind: 'Note',
      metadata: { name: 'a' },
      spec: { [hostile]: value },
    });
    const path = `/apis/example.com/v1/namespaces/shop/notes?fieldManager=${encodeURIComponent(manager)}`;
    await expect
      .poll(async () => (await plane.request('POST', path, note(hostile))).status, { timeout: 30_000 })
      .toBe(201);
    const file = `${hostile}.json`;
    const cwd = folderWith({ [file]: JSON.stringify(note(`new ${hostile}`), null, 1) });
    await expect.poll(() => printedBy(['check', file], cwd), { timeout: 30_000 }).toContain('silent-overwrite');

    for (const words of EVERY_OUTPUT) {
      const printed = await printedBy([...words.split(' '), file, '--server-side', '--field-manager=ci'], cwd);
      expect(printed, words).toContain('forged');
      expect(printed.replaceAll('\n', ''), words).not.toMatch(/[\p{Cc}\p{Bidi_Control}]|##\[/u);
      const commands = printed.split('\n').filter((line) => line.trimStart().startsWith('::'));
      expect(commands, words).toEqual(
        words.endsWith('github') ? [expect.stringMatching(/^::error file=[^:]*title=ssa-conflict/)] : [],
      );
      if (words.endsWith('github')) expect(commands[0]).not.toMatch(/%0A\s*::/);
    }
  });
});

describe('kuberc', () => {
  const manifest = DEPLOYMENT.replace('name: web\n', 'name: habit\n');
  const withDefaults = (defaults: Record<string, string>) => {
    const options = Object.entries(defaults).map(([name, value]) => ({ name, default: value }));
    const kuberc = { apiVersion: 'kubectl.config.k8s.io/v1beta1', kind: 'Preference' };
    const HOME = folderWith({
      '.kube/kuberc': JSON.stringify({ ...kuberc, defaults: [{ command: 'apply', options }] }),
    });
    const home = { HOME, KUBERC: '' };
    const check = async (flags = '', stdin = manifest) =>
      (await objectsOf(`check -n shop -f - ${flags}`.trim(), { stdin, env: { ...readerEnv(), ...home } }))[0];
    return { home, check };
  };
  beforeAll(async () => {
    await kubectl('apply -f -', manifest);
    await kubectl('scale deployment habit --replicas=5');
  });

  test.each(['', '--applier=kubectl'])(
    'server-side by default gives the conflict that kubectl reports: %s',
    async (flags) => {
      const { home, check } = withDefaults({ 'server-side': 'true' });
      const { findings, notes } = await check(flags);
      expect(findings).toMatchObject([
        { ...CONFLICT, message: expect.stringContaining('kubectl apply --server-side') },
      ]);
      expect(notes).toContain('Your kuberc gives kubectl apply --server-side=true.');
      const env = { ...plane.env, ...home };
      const real = await run(kubernetes().kubectl, ['apply', '-n', 'shop', '-f', '-'], { env, stdin: manifest });
      expect(real.stderr).toMatch(/1 conflict.*\.spec\.replicas/);
    },
  );

  test('a flag wins, and the command that is named overrides the default', async () => {
    const { findings } = await withDefaults({ 'server-side': 'true' }).check('--server-side=false');
    expect(findings).toMatchObject([
      { code: 'silent-overwrite', message: expect.stringContaining('--server-side=false') },
    ]);
  });

  test("the user's force is not taken for a pipeline's", async () => {
    const { check } = withDefaults({ 'server-side': 'true', 'force-conflicts': 'true' });
    expect(await check('', DEPLOYMENT)).toMatchObject({
      applier: { manager: 'ci', force: false },
      outcome: 'rejected',
    });
  });

  test('a default that is not followed is named', async () => {
    const { notes } = await withDefaults({ overwrite: 'false' }).check();
    expect(notes).toContain('Your kuberc gives kubectl apply --overwrite=false, which this check does not follow.');
  });
});
