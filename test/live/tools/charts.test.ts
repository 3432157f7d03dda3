import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { helm, helmfile, pathWith } from '../../../scripts/programs';
import { createLens, type ObjectReport } from '../../../server/src/analysis';
import { ifPresent, known } from '../../../server/src/engine/fact';
import { readRelease } from '../../../server/src/tools/helm/release';
import { remoteChart } from '../../../server/src/tools/helm/remote';
import { diskTree } from '../../../server/src/tree/disk';
import { Scene as Look } from '../../../server/src/units/scene';
import { Workspace } from '../../../server/src/units/workspace';
import { ControlPlane } from '../../support/control-plane';
import { applylens, run } from '../../support/run';
import { readCase, Stage } from '../cases/stage';
import { configMap, deployment, Scene, told } from './scene';

let plane: ControlPlane;
let scene: Scene;

beforeAll(async () => {
  plane = await ControlPlane.start();
});
beforeEach(async () => {
  scene = await Scene.open(plane);
});
afterAll(() => plane?.stop());

const outcomes = (reports: ObjectReport[]) => reports.map(({ name, outcome }) => `${name} ${outcome}`);
const hook = (name: string, events: string) => configMap(name, { a: '1' }, { annotations: { 'helm.sh/hook': events } });
const digestOf = (body: Buffer) => `sha256:${createHash('sha256').update(body).digest('hex')}`;
const cli = (words: string) =>
  applylens([...words.split(' '), '--context=reader', `-n=${scene.namespace}`], {
    env: { ...scene.env, XDG_CACHE_HOME: join(scene.dir, 'cache') },
    cwd: scene.dir,
  });
const SCALABLE = stringify(deployment({ replicas: 'COUNT' }, { name: 'NAME' }))
  .replace('COUNT', '{{ .Values.replicas }}')
  .replace('NAME', '{{ .Release.Name }}');

test('a values file is checked against its own release, and a template against them all', async () => {
  scene.writeChart(SCALABLE);
  scene.write('chart/values.yaml', { replicas: 2 });
  const [prod, staging, lost] = Object.entries({ prod: 4, staging: 3, demo: 7 }).map(([name, replicas]) =>
    scene.write(`chart/values-${name}.yaml`, { replicas }),
  );
  await scene.mustUpgrade(['--values', prod!], 'shop-prod');
  await scene.mustUpgrade(['--values', staging!], 'other');
  const about = (file: string) => scene.check({ files: [file] });
  expect(outcomes(await about(staging!))).toEqual(['other unchanged']);
  expect((await about(lost!))[0]!.findings[0]!.message).toContain(
    'which release of the chart chart takes values-demo.yaml',
  );

  await scene.patch(deployment({}, { name: 'shop-prod' }), 'autoscaler', { spec: { replicas: 5 } }, '/scale');
  const reports = await about(join(scene.chart, 'templates/all.yaml'));
  expect(outcomes(reports).sort()).toEqual(['other unchanged', 'shop-prod rejected']);
  const fixes = await reports.find(({ name }) => name === 'shop-prod')!.findings[0]!.fixes();
  const removal = fixes.find(({ title }) => title.startsWith('Remove replicas'))!;
  expect(removal.title).toContain(`in the release ${scene.namespace}/other, replicas goes from 3 to 1`);
  expect(removal.title).toContain('may also change the release that takes chart/values-demo.yaml');
  expect(removal.preferred).toBe(false);
  expect(fixes.find(({ title }) => title.startsWith('Match'))!.edits).toMatchObject([{ file: prod }]);

  scene.write('chart/values-prod.yaml', { replicas: -1 });
  const all = await scene.check({ files: [scene.chart], recursive: true });
  expect(outcomes(all)).toContain('chart unknown');
  expect(all.filter(({ name }) => name === 'shop-prod').flatMap(told)).toEqual([
    expect.stringContaining('.spec.replicas'),
  ]);
  expect(all.find(({ name }) => name === 'shop-prod')!.findings[0]!.message).toContain('-1');
});

test('the choice of a release for a values file is a rule for that file alone', async () => {
  scene.writeChart(configMap('a', {}));
  const file = scene.write('chart/values-eu.yaml', { a: 1 });
  const lens = createLens({ env: scene.env, cwd: scene.dir, log: () => undefined, trusted: true });
  const [edit] = await lens.releaseRule(scene.chart, 'shop', 'eu', { root: scene.dir }, file);
  lens.close();
  expect(edit!.newText).toMatch(
    /files: .chart\/values-eu.yaml.\n.*--chart=chart --release=shop --namespace=eu --values=chart\/values-eu.yaml/,
  );
});

test('no value that ends in a Secret reaches an output', async () => {
  const secret = (data: string) => `apiVersion: v1\nkind: Secret\nmetadata:\n  name: login\nstringData:\n${data}`;
  scene.writeChart(
    secret(
      '  a: {{ .Values.auth.password }}\n  b: {{ .Values.token }}\n  c: {{ .Values.pin | toString | sha256sum }}\n',
    ),
    'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n  mode: {{ .Values.auth.mode }}\n  size: {{ .Values.size }}\n  url: db://{{ .Values.token }}\n',
  );
  scene.write('chart/values.yaml', 'auth: { password: hunter2-a, mode: slow }\n');
  const values = '--set token=hunter2-b,size=large --set-string pin=hunter2-c';
  await scene.mustUpgrade(values.split(' '));
  await scene.patch(configMap('web', {}), 'someone', { data: { mode: 'fast', url: 'db://hunter2-d' } });
  const base = `--chart chart --release shop ${values}`;
  scene.write('chart/values-other.yaml', 'auth: { password: hunter2-e }\n');
  const [text, json, unpaired] = await Promise.all([
    cli(`preview ${base}`),
    cli(`preview -o json ${base}`),
    cli('check -f chart/values-other.yaml'),
  ]);
  expect(unpaired.stdout).toContain('1 | auth: ***');
  expect(text.stdout).toContain('auth: { password: ***, mode: slow }');
  expect(json.stdout).toContain('--set=token=***,size=large');
  expect(json.stdout).toContain('.data.url');
  expect(text.stdout + json.stdout).not.toContain('hunter2');

  cpSync(scene.chart, join(scene.dir, 'templates/chart'), { recursive: true });
  const below = await cli(`check ${base.replace('--chart chart', '--chart templates/chart')}`);
  expect(below.stdout).toContain('auth: { password: ***, mode: slow }');
});

test.each([3, 4] as const)(
  'Helm %i makes hooks anew, and no annotation keeps an object that becomes one',
  async (major) => {
    scene.major = major;
    const kept = configMap('turns', { a: '1' }, { annotations: { 'helm.sh/resource-policy': 'keep' } });
    scene.writeChart(kept, hook('again', 'pre-install,pre-upgrade'));
    await scene.mustUpgrade();
    const job = { ...deployment().spec.template, metadata: undefined };
    job.spec.restartPolicy = 'Never';
    const metadata = { generateName: 'migrate-', annotations: { 'helm.sh/hook': 'post-upgrade' } };
    const same = [hook('turns', 'pre-upgrade'), hook('again', 'pre-upgrade'), hook('never', 'pre-delete')];
    scene.writeChart(...same, { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { template: job } });
    const reports = await scene.checkChart();
    expect(outcomes(reports).sort()).toEqual([
      'again create',
      expect.stringMatching(/^migrate-.* create/),
      'turns delete',
    ]);
    expect(reports.flatMap(({ unverified = [] }) => unverified.filter(({ type }) => type === 'hook'))).toHaveLength(1);
    const [finding] = reports.flatMap(({ findings }) => findings);
    const remedies = (await finding!.fixes()).filter(({ ignores }) => !ignores);
    expect([finding!.message, remedies]).toEqual([expect.stringContaining('has become a hook'), []]);
    scene.writeChart(kept, hook('run-{{ .Release.Revision }}', 'pre-upgrade'));
    expect(outcomes(await scene.checkChart())).toEqual(['turns unchanged', 'run-1 create']);
    scene.writeChart(...same);
    expect(outcomes(await scene.checkChart({ noHooks: true }))).toEqual(['turns unchanged']);

    await scene.expectTrue(
      reports.find(({ name }) => name === 'again')!,
      () => scene.mustUpgrade(),
    );
    expect(await scene.live(kept)).toBeUndefined();
  },
);

test.each([3, 4] as const)('a chart sees the capabilities that an upgrade with Helm %i shows it', async (major) => {
  scene.major = major;
  const builtIn =
    '{{ range sortAlpha .Capabilities.APIVersions }}{{ if not (contains "example.com" .) }}{{ . }} {{ end }}{{ end }}';
  scene.writeChart(
    `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  apis: ${builtIn}\n  version: {{ toJson (list .Capabilities.KubeVersion.Version .Capabilities.KubeVersion.Minor) | quote }}\n`,
  );
  await scene.mustUpgrade();
  const [report] = await scene.checkChart();
  expect(report!.result()!.data).toEqual((await scene.live(configMap('web', {}))).data);
});

test('what is said of a helmfile is what `helmfile sync` then does', async () => {
  scene.writeChart(
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }} }\ndata: {{ toJson .Values }}\n',
  );
  const write = (mode: string, installed: boolean) =>
    scene.write('helmfile.yaml', {
      releases: [
        { name: 'front', chart: './chart', values: [installed ? { mode, dropped: 'x' } : { mode }] },
        { name: 'back', chart: './chart', values: [{ mode: 'slow' }], installed },
      ].map((release) => ({ ...release, namespace: scene.namespace })),
    });
  const env = { ...scene.env, PATH: pathWith(helm(4), helmfile()), HELMFILE_UPGRADE_NOTICE_DISABLED: 'true' };
  const sync = async () =>
    expect((await run(helmfile(), ['sync', '--skip-deps'], { env, cwd: scene.dir })).status).toBe(0);
  write('slow', true);
  await sync();
  write('fast', false);
  const words = ['check', '--helmfile=helmfile.yaml', '--context=reader', '-o', 'json'];
  const { objects } = JSON.parse((await applylens(words, { env, cwd: scene.dir })).stdout);
  expect(outcomes(objects).sort()).toEqual(['back delete', 'front change']);
  await sync();
  const [front, back] = await Promise.all(['front', 'back'].map((name) => scene.live(configMap(name, {}))));
  expect([front.data, back]).toEqual([{ mode: 'fast' }, undefined]);
});

test('crds/ is installed once, and never upgraded', async () => {
  const group = `${scene.namespace}.example.com`;
  const crd = (type: string) => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `dials.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Dial', plural: 'dials' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', properties: { size: { type } } } },
        },
      ],
    },
  });
  // The CRDs are there before Helm asks the cluster, so the chart sees them on its first install too.
  const sees = [`${group}/v1`, `${group}/v1/Dial`].map((api) => `{{ .Capabilities.APIVersions.Has \`${api}\` }}`);
  scene.writeChart(configMap('a', { sees: sees.join(' ') }));
  scene.write('chart/charts/part/Chart.yaml', { apiVersion: 'v2', name: 'part', version: '1.0.0' });
  scene.write('chart/charts/part/crds/dials.yaml', crd('integer'));
  const first = await scene.checkChart();
  expect(outcomes(first)).toEqual([`dials.${group} create`, 'a create']);
  expect(outcomes(await scene.checkChart({ skipCrds: true }))).toEqual(['a create']);
  // Without --wait, Helm 4 can ask before the server has published them.
  expect((await scene.expectTrue(first[1]!, () => scene.mustUpgrade(['--wait']))).data).toEqual({ sees: 'true true' });
  expect(outcomes(await scene.checkChart())).toEqual(['a unchanged']);
  scene.write('chart/charts/part/crds/dials.yaml', crd('string'));
  expect((await scene.checkChart()).flatMap(told)).toEqual(['change-ignored']);
});

test("--reuse-values keeps the old chart's defaults, and --force-replace drops the keys of others", async () => {
  scene.major = 3;
  scene.writeChart('apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata: {{ toJson .Values }}\n');
  scene.write('chart/values.yaml', { a: 'old', b: 'old' });
  await scene.mustUpgrade(['--set=b=stored']);
  scene.write('chart/values.yaml', { a: 'new', b: 'new' });
  await scene.patch(configMap('web', {}), 'someone', { data: { theirs: '1' } });
  const file = scene.write('text', 'from a file');
  const [report] = await scene.checkChart({ reuseValues: true, forceReplace: true, setFile: [`c=${file}`] });
  const after = await scene.expectTrue(report!, () =>
    scene.mustUpgrade(['--reuse-values', '--force', `--set-file=c=${file}`]),
  );
  expect(after.data).toEqual({ a: 'old', b: 'stored', c: 'from a file' });
});

test('--lookup reads what the chart asks for, and masks what it takes from a Secret', async () => {
  await scene.kubectl('create', configMap('pointer', { to: 'login' }));
  await scene.kubectl('create', {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'login' },
    stringData: { key: 'hunter2' },
  });
  const get = (kind: string, name: string) => `(lookup "v1" "${kind}" .Release.Namespace ${name})`;
  scene.writeChart(
    `{{ $name := dig "data" "to" "none" ${get('ConfigMap', '"pointer"')} }}\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n` +
      `  key: {{ dig "data" "key" "" ${get('Secret', '$name')} | b64dec | quote }}\n` +
      `  secrets: "{{ len (dig "items" list ${get('Secret', '""')}) }}"\n` +
      `  own: {{ empty (lookup "v1" "Namespace" "" .Release.Namespace) | not | quote }}\n`,
  );
  const [report] = await scene.checkChart({ lookup: true });
  expect(report!.result()!.data).toEqual({ key: '***', secrets: '1', own: 'true' });
});

test('a missing dependency is downloaded only with --fetch and only once, unless Helm has it', async () => {
  scene.write('part/Chart.yaml', { apiVersion: 'v2', name: 'part', version: '1.2.0' });
  scene.write('part/templates/map.yaml', configMap('part', {}));
  await run('helm', ['package', 'part'], { env: scene.env, cwd: scene.dir });
  const requests: string[] = [];
  const index = {
    apiVersion: 'v1',
    entries: { part: [{ apiVersion: 'v2', name: 'part', version: '1.2.0', urls: ['part-1.2.0.tgz'] }] },
  };
  const server = createServer(({ url = '' }, response) => {
    requests.push(url);
    response.end(url.endsWith('.tgz') ? readFileSync(join(scene.dir, 'part-1.2.0.tgz')) : JSON.stringify(index));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const repository = `http://127.0.0.1:${(server.address() as any).port}`;
    scene.write('chart/Chart.yaml', {
      apiVersion: 'v2',
      name: 'whole',
      version: '1.0.0',
      dependencies: [{ name: 'part', version: '>=1.0.0, <2', repository }],
    });
    const check = 'preview --chart chart --release shop';
    expect([(await cli(check)).stdout, requests]).toEqual([expect.stringMatching(/Add\s+--fetch/), []]);
    expect((await cli(`${check} --fetch`)).stdout).toContain('name: part');
    expect([(await cli(check)).stdout, requests]).toEqual([
      expect.stringContaining('name: part'),
      ['/index.yaml', '/part-1.2.0.tgz'],
    ]);

    for (const major of [3, 4] as const) {
      const env = { ...scene.env, XDG_CACHE_HOME: join(scene.dir, `of-${major}`), HELM_CACHE_HOME: undefined };
      await run(helm(major), ['template', 'part', `--repo=${repository}`], { env });
      const { stdout } = await applylens([...check.split(' '), '--context=reader'], { env, cwd: scene.dir });
      expect(stdout).toMatch(/from\s+Helm's\s+cache/);
    }
  } finally {
    server.close();
  }
});

test.each([
  ['hook-job-refused-helm3', 'rejected'],
  ['lookup-keeps-value-helm3', 'unchanged'],
  ['take-ownership-custom-helm3', 'change'],
])('the case %s is %s', async (name, outcome) => {
  const stage = await Stage.play(plane, readCase(`charts/${name}`));
  const words = `check --chart ${stage.dir} --context reader -o json ${stage.flags} ${stage.given.predict ?? ''}`;
  const { objects } = JSON.parse((await applylens(words.split(/ +/).filter(Boolean), { env: stage.env() })).stdout);
  expect([objects.at(-1).outcome, (await stage.apply()).status === 0]).toEqual([outcome, outcome !== 'rejected']);
});

test('a chart comes from the record that holds it whole, and else from its OCI repository', async () => {
  scene.writeChart(configMap('a', {}));
  await scene.mustUpgrade();
  const name = scene.namespace;
  await run('helm', ['package', 'chart', '--version=0.2.0'], { env: scene.env, cwd: scene.dir });
  const parts = Object.entries({
    'config.v1+json': Buffer.from(JSON.stringify({ apiVersion: 'v2', name, version: '0.2.0' })),
    'chart.content.v1.tar+gzip': readFileSync(join(scene.dir, `${name}-0.2.0.tgz`)),
  }).map(([type, body]) => ({
    mediaType: `application/vnd.cncf.helm.${type}`,
    digest: digestOf(body),
    size: body.length,
    body,
  }));
  const [config, layer] = parts.map(({ body, ...descriptor }) => descriptor);
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const manifest = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType, config, layers: [layer] }));
  const server = createServer(({ url = '' }, response) => {
    const blob = parts.find(({ digest }) => url.endsWith(digest))?.body;
    const body = url.includes('/tags/') ? Buffer.from('{"tags":["0.2.0"]}') : (blob ?? manifest);
    response
      .writeHead(200, {
        'content-type': mediaType,
        'content-length': body.length,
        'docker-content-digest': digestOf(body),
      })
      .end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const env = { ...scene.env, XDG_CACHE_HOME: join(scene.dir, 'cache') };
  const workspace = new Workspace(diskTree(), {}, { env, cwd: scene.dir, log: () => undefined, trusted: true });
  const record = await scene.live({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'sh.helm.release.v1.shop.v1' },
  });
  const release = ifPresent(await readRelease({ list: async () => known([record]) } as any, 'shop', name));
  const url = `oci://127.0.0.1:${(server.address() as any).port}/charts`;
  const find = async (version: string, fetch = false) => {
    const look = new Look(workspace, [], () => Promise.reject(new Error('No cluster is needed.')));
    const { chart } = await remoteChart({ url, name, version, plainHttp: true, release }, { fetch }, look);
    return [chart.version, chart.files.has('templates/all.yaml')];
  };
  try {
    expect(await find('0.x')).toEqual(['0.1.0', true]);
    await expect(find('0.2.0')).rejects.toThrow('Add --fetch');
    expect(await find('0.x', true)).toEqual(['0.2.0', true]);
  } finally {
    server.close();
  }
  expect(await find('0.2.0')).toEqual(['0.2.0', true]);
});

test('among many releases, only the likely records are read', async () => {
  scene.writeChart(configMap('a', {}, { labels: { 'helm.sh/chart': `${scene.namespace}-0.1.0` } }));
  await scene.mustUpgrade([], 'unlike');
  // These are of the same chart, so reading any of them would leave the release in doubt.
  const { data } = await scene.live({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'sh.helm.release.v1.unlike.v1' },
  });
  const other = `${await plane.namespace()}`;
  for (let i = 0; i < 25; i++) {
    const metadata = { name: `record-${i}`, labels: { owner: 'helm', status: 'deployed', name: `other${i}` } };
    await plane.request('POST', `/api/v1/namespaces/${other}/secrets`, { metadata, data });
  }
  expect(outcomes(await scene.check({ chart: scene.chart, namespace: undefined }))).toEqual(['a unchanged']);
});
