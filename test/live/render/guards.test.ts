import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { dirname } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { helm, kustomize } from '../../../scripts/programs';
import { helmMajor } from '../../../server/src/render/helm/run';
import { only, problemOf, remove, type Workspace } from '../../render/workspace';
import { Chart, chartYaml, configMap } from './charts';
import { Overlay } from './overlays';

const PROD = 'overlays/prod/kustomization.yaml';
const MAP = { 'templates/map.yaml': configMap('  a: b') };
const SPIN = '{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}';

/** A port on loopback that counts who calls. */
async function listener() {
  const heard = { url: '', calls: 0 };
  const server = createServer((socket) => {
    heard.calls++;
    socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  heard.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return heard;
}

/** Gives the renderer a temporary folder of its own, and lists what is in it. */
function watchCopies(work: Workspace) {
  const folder = work.path('../tmp');
  mkdirSync(folder);
  vi.stubEnv('TMPDIR', folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  return () => readdirSync(folder);
}

describe.each([3, 4] as const)('Helm %i', (major) => {
  it('contacts no cluster, schema or repository, and runs no plugin', async () => {
    const server = await listener();
    const shop = new Chart(helm(major), {
      'values.schema.json': JSON.stringify({ $ref: `${server.url}/schema.json` }),
      'templates/map.yaml': configMap('  a: "{{ lookup "v1" "Pod" "a" "b" | len }}{{ getHostByName "localhost" }}"'),
      '../../kubeconfig': JSON.stringify({
        clusters: [{ name: 'c', cluster: { server: server.url } }],
        contexts: [{ name: 'c', context: { cluster: 'c' } }],
        'current-context': 'c',
      }),
    });
    const env = { KUBECONFIG: shop.path('../kubeconfig'), HELM_KUBEAPISERVER: server.url, HELM_PLUGINS: shop.root };
    const seen = shop.path('../seen');
    const report = `echo "[$HELM_KUBEAPISERVER$(cat "$KUBECONFIG")$(ls "$HELM_PLUGINS")] $*" >> '${seen}'`;
    const helmPath = shop.program('helm', `${report}\nexec '${helm(major)}' "$@"`);
    const rendering = await shop.render({}, { helmPath, env: { ...env, PATH: process.env.PATH } });
    expect(only(rendering, 'ConfigMap').object.data).toEqual({ a: '0' });
    for (const call of readFileSync(seen, 'utf8').trim().split('\n')) {
      expect(call).toMatch(/^\[\] template .*--skip-schema-validation/);
      expect(call).not.toMatch(/--(dry-run|validate|enable-dns|post-renderer|dependency-update)/);
    }
    shop.write({ 'shop/Chart.yaml': chartYaml('shop', `dependencies:\n- name: db\n  repository: ${server.url}\n`) });
    expect(problemOf(await shop.render()).message).toContain('helm dependency build');
    expect(server.calls).toBe(0);
  });

  it('takes a release name and values as data', async () => {
    const shop = new Chart(helm(major), { 'templates/map.yaml': configMap('  a: {{ .Values.a | quote }}') });
    const text = `$(touch ${shop.path('ran')}); --help`;
    expect(only(await shop.render({ values: [{ type: 'set', text: `a=${text}` }] }), 'ConfigMap').object.data).toEqual({
      a: text,
    });
    expect(existsSync(shop.path('ran'))).toBe(false);
    expect(problemOf(await shop.render({ release: '--help' })).message).toContain('release name');
  });
});

describe('a chart', () => {
  it('does not follow a link out of the workspace, the repository or else its own folder', async () => {
    const shop = new Chart(helm(4), {
      'templates/map.yaml': configMap('  a: {{ .Files.Get "link" }}'),
      '../inside': 'shared',
      '../../outside': 'private',
    });
    symlinkSync('../inside', shop.path('shop/link'));
    expect(only(await shop.render(), 'ConfigMap').object.data).toEqual({ a: 'shared' });
    expect(problemOf(await shop.render({}, { root: undefined })).message).toContain('link that leaves');
    mkdirSync(shop.path('.git'));
    expect((await shop.render({}, { root: undefined })).problems).toEqual([]);

    symlinkSync('../outside', shop.path('values.yaml'));
    symlinkSync('../../outside', shop.path('shop/other'));
    for (const root of [shop.root, undefined]) {
      expect(problemOf(await shop.render({}, { root })).message).toContain('link that leaves');
      expect(
        problemOf(await shop.render({ values: [{ type: 'file', file: shop.path('values.yaml') }] }, { root })).message,
      ).toContain('leads out');
    }
    expect(
      problemOf(await shop.render({ values: [{ type: 'file', file: shop.path('../outside') }] })).message,
    ).toContain('leads out');
    shop.write({ 'shop/.helmignore': '# links\nother\n' });
    expect((await shop.render()).problems).toEqual([]);
    symlinkSync('.', shop.path('shop/loop'));
    expect(problemOf(await shop.render()).message).toContain('a folder that holds it');
  });

  it('is rendered in a private copy that holds no stored values and is removed', async () => {
    const shop = new Chart(helm(4), {
      'values.yaml': 'a: 1\n',
      'templates/map.yaml': configMap('  a: {{ .Values.a }}'),
    });
    const copies = watchCopies(shop);
    const seen = shop.path('../seen');
    const report = `{ ls -ld . | cut -c 1-10; grep -rl hunter2 .; echo "$*" | grep hunter2; } >> '${seen}'`;
    const helmPath = shop.program('helm', `${report}\nexec '${helm(4)}' "$@"`);
    const map = only(
      await shop.render({ values: [{ type: 'inline', values: { a: 'hunter2' } }] }, { helmPath }),
      'ConfigMap',
    );
    await map.edit([remove('data/a')]);
    expect(map.object.data).toEqual({ a: 'hunter2' });
    expect(new Set(readFileSync(seen, 'utf8').trim().split('\n'))).toEqual(new Set(['drwx------']));
    expect(copies()).toEqual([]);
  });

  it.each([
    [SPIN, { milliseconds: 300 }, 'ran for more than 0.3 s'],
    [configMap('  a: {{ repeat 2000000 "x" }}'), { outputBytes: 2 ** 20 }, 'printed more than 1 MB'],
    ['#'.repeat(2 ** 21), { sourceBytes: 2 ** 20 }, 'over the limit'],
    ['', { sourceFiles: 1 }, 'over the limit'],
  ])('is stopped at a limit: %#', async (template, limits, message) => {
    const shop = new Chart(helm(4), { 'templates/map.yaml': template });
    const copies = watchCopies(shop);
    expect(problemOf(await shop.render({}, { limits })).message).toContain(message);
    expect(copies()).toEqual([]);
  });

  it('is cancelled with the reason of the signal, and its program is ended', async () => {
    const shop = new Chart(helm(4), { 'templates/map.yaml': SPIN });
    const copies = watchCopies(shop);
    const helmPath = shop.program('helm', `echo $$ > '${shop.path('pid')}'\nexec '${helm(4)}' "$@"`);
    const [controller, reason] = [new AbortController(), new Error('newer text')];
    const rendering = shop.render({}, { helmPath, signal: controller.signal });
    await vi.waitFor(() => expect(shop.read('pid')).toMatch(/\d\n/), 60_000);
    controller.abort(reason);
    await expect(rendering).rejects.toBe(reason);
    expect(() => process.kill(Number(shop.read('pid')), 0)).toThrow('ESRCH');
    expect(copies()).toEqual([]);
  });

  it('says what is missing', async () => {
    const shop = new Chart(helm(4), MAP);
    const none = { helmPath: undefined, env: { PATH: shop.root } };
    expect(problemOf(await shop.render({}, none)).message).toMatch(/^helm was not found.*applylens\.helmPath/);
    await expect(helmMajor(shop.environment(none))).rejects.toThrow('helm was not found');
    await expect(helmMajor(shop.environment({ helmPath: shop.program('old', 'echo v2.17.0') }))).rejects.toThrow(
      'Helm 2',
    );
    expect(problemOf(await shop.render({ chart: shop.root })).message).toContain('no Chart.yaml');
    expect(problemOf(await shop.render({ values: [{ type: 'file', file: shop.path('no.yaml') }] })).message).toContain(
      'no.yaml is not a file',
    );
    shop.write({ 'shop/charts/db.tgz': 'not an archive' });
    expect(problemOf(await shop.render()).message).toContain('db.tgz is damaged');
  });
});

describe('a kustomization', () => {
  const plugin = (more: string) => `apiVersion: builtin\nkind: PatchTransformer\nmetadata:\n  name: t\n${more}\n`;

  it.each([
    ['  - URL/web.yaml'],
    ['  - git::URL/shop.git'],
    ['Components: [URL/shop.git]'],
    ['patches: [{ path: URL }]'],
    ['patchesStrategicMerge: [URL]'],
    ['configMapGenerator: [{ name: a, files: [key=URL] }]'],
    ['secretGenerator: [{ name: a, envs: [URL] }]'],
    ['replacements: [{ path: URL }]'],
    ['openapi: { path: URL }'],
    ['crds: [URL]'],
    ['transformers: [plugin.yaml]'],
    ['transformers: [plugins]'],
    [`transformers: [${JSON.stringify(plugin('path: URL'))}]`],
  ])('downloads nothing for %s', async (entry) => {
    const server = await listener();
    const work = new Overlay(`${entry.replace('URL', server.url)}\n`, {
      'overlays/prod/plugin.yaml': plugin(`path: ${server.url}`),
      'overlays/prod/plugins/kustomization.yaml': 'resources: [inner.yaml]\n',
      'overlays/prod/plugins/inner.yaml': plugin(`path: ${server.url}`),
    });
    const { message, location } = problemOf(await work.render());
    expect(message).toContain('is remote');
    expect(work.read(location.file.slice(work.root.length)).split('\n')[location.range.start.line]).toContain(
      server.url,
    );
    expect(server.calls).toBe(0);
  });

  it('runs no plugin, function or Helm', async () => {
    const work = new Overlay('generators: [function.yaml]\n');
    const script = work.program('function', `touch '${work.path('ran')}'`);
    const annotations = { 'config.kubernetes.io/function': `exec:\n  path: ${script}\n` };
    const generator = { apiVersion: 'example.com/v1', kind: 'Maker', metadata: { name: 'm', annotations } };
    work.write({ 'overlays/prod/function.yaml': JSON.stringify(generator) });
    expect((await work.render()).incomplete).toContain('The generator plugin Maker is not run');
    work.write({ [PROD]: 'transformers: [function.yaml]\n' });
    expect(problemOf(await work.render()).message).toContain('external plugins disabled');
    expect(existsSync(work.path('ran'))).toBe(false);

    work.write({ [PROD]: 'helmCharts:\n  - name: db\n' });
    const { message, location } = problemOf(await work.render());
    expect([message, work.show(location)]).toEqual([
      expect.stringContaining('not been rendered'),
      `${PROD}: - name: db`,
    ]);

    work.write({ [PROD]: 'transformers: [t]\n', 'overlays/prod/t/kustomization.yaml': 'patches: [{ patch: "[]" }]\n' });
    expect(problemOf(await work.render()).message).toContain('rewrites plugin configurations');
  });

  it('stays in the workspace or repository, and elsewhere reads only what lies in a kustomization', async () => {
    const work = new Overlay('', {
      '../far/kustomization.yaml': 'resources: [a.yaml]\n',
      '../far/a.yaml': configMap('  a: b'),
    });
    const refusal = async (entry: string, root?: string) => {
      work.write({ [PROD]: `resources: [${entry}]\n` });
      return (await work.render({ root })).problems[0]?.message;
    };
    symlinkSync('../../../far', work.path('overlays/prod/folder'));
    symlinkSync('../../../far/a.yaml', work.path('overlays/prod/file.yaml'));
    for (const entry of ['../../../far', 'folder', 'file.yaml']) {
      expect(await refusal(entry, work.root)).toContain('leads out');
    }
    expect(await refusal('../../../far')).toBeUndefined();
    expect(await refusal('file.yaml')).toContain('only files in or below');
    expect(await refusal(work.path('base'))).toContain('Make it relative');
    expect(await refusal('../'.repeat(40) + work.path('base'))).toContain('Make it relative');
    mkdirSync(work.path('.git'));
    expect(await refusal('../../../far')).toContain('leads out');
    expect(await refusal('../../base')).toBeUndefined();
  });

  it('is built with no flags in a copy that is removed, can be cancelled, and says which program is missing', async () => {
    const work = new Overlay();
    const copies = watchCopies(work);
    const kustomizePath = work.program('kustomize', `[ $# = 2 ] && exec '${kustomize()}' "$@"`);
    expect((await work.render({ kustomizePath })).manifests).toHaveLength(1);
    expect(copies()).toEqual([]);
    await expect(work.render({ signal: AbortSignal.abort('stale') })).rejects.toBe('stale');
    const { message } = problemOf(await work.render({ kustomizePath: undefined, env: { PATH: dirname(work.root) } }));
    expect(message).toMatch(/^kustomize and kubectl were not found.*applylens\.kustomizePath/);
  });
});
