// What an editor shows for charts, kustomizations and GitOps repositories.
import { TextDocument } from 'vscode-languageserver-textdocument';
import { expect, test } from 'vitest';
import type { OpenFile } from '../../server/src/analysis';
import { codeLenses } from '../../server/src/lsp/annotations';
import { fileDiagnostics } from '../../server/src/lsp/diagnostics';
import { unitPlan } from '../../server/src/lsp/unit-plan';
import { helmRelease, HOME } from '../planning/fleet';
import {
  changesIn,
  claim,
  configMap,
  deployment,
  FLUX,
  helmRecord,
  kustomization,
  type Project,
  setUp,
  withRenderers,
  yaml,
} from '../support/memory';

const NAME = '{{ .Release.Name }}';
const CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: wiki\nversion: 1.0.0\n',
  'chart/values.yaml': '# Defaults\nimage:\n  repository: wiki\nreplicas: 1\npersistence:\n  enabled: true\n',
  'chart/templates/data.yaml': `{{- if .Values.persistence.enabled }}\n${yaml(claim(`${NAME}-data`))}{{- end }}\n`,
  'chart/templates/maps.yaml': [configMap(`${NAME}-a`), configMap(`${NAME}-b`)],
  'chart/templates/web.yaml': yaml(deployment(NAME, { replicas: 99 }))
    .replace('99', '{{ .Values.replicas }}')
    .replace('shop:1', '{{ .Values.image.repository }}'),
};

const release = (name: string, enabled = true) => helmRelease(name, { values: { persistence: { enabled } } });

async function fleet() {
  const files = {
    ...CHART,
    'apps/wiki/release.yaml': release('wiki'),
    'apps/other.yaml': configMap('other', {}, HOME),
  };
  const project = setUp(files, { git: true, live: [...FLUX, kustomization('apps', './apps')], env: withRenderers() });
  project.cluster.carryOut(await project.check());
  const objects = [claim('wiki-data'), configMap('wiki-a'), configMap('wiki-b'), deployment('wiki', { replicas: 1 })];
  project.cluster.add(helmRecord('wiki', 'default', objects));
  return withVolume(project);
}

function withVolume(project: Project) {
  const data = project.cluster.get('PersistentVolumeClaim', 'wiki-data');
  const spec = { capacity: { storage: '2Gi' }, persistentVolumeReclaimPolicy: 'Delete' };
  project.cluster.add(
    { ...data, spec: { ...data.spec, volumeName: 'disk' }, status: { phase: 'Bound' } },
    { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'disk' }, spec },
  );
  return project;
}

/** Each underline with the text of its line, and the lenses. */
async function shown(project: Project, name: string, file: OpenFile) {
  const [path, report] = [project.path(name), await file.current()];
  const text = await project.lens.read(path);
  const view = { file: path, report, text: TextDocument.create(path, 'yaml', 1, text), configured: { codeLens: true } };
  const loud = fileDiagnostics(report, path).filter(({ severity = 1 }) => severity <= 2);
  return {
    underlines: loud.map(({ range, message }) => [text.split('\n')[range.start.line]!.trim(), message]),
    lenses: codeLenses(view as any, true).map(({ command }) => command!),
    view: view as any,
  };
}

test('an edit of a HelmRelease shows on its line, also where only a subfolder is open', async () => {
  const project = await fleet();
  const [name, root] = ['apps/wiki/release.yaml', project.path('apps/wiki')];
  project.write({ [name]: release('wiki', false) });
  const { file } = await project.open(name, { root });
  const off = await shown(project, name, file);
  expect(off.underlines).toEqual([
    ['enabled: false', expect.stringMatching(/data.*will delete PersistentVolumeClaim/)],
  ]);
  const deletion = 'delete PersistentVolumeClaim wiki-data: object-deleted';
  expect(changesIn(await project.lens.checkFolder(root, { root }, {}))).toContain(deletion);
  expect(changesIn(await project.lens.check({ options: {}, folder: root, base: 'main' }))).toContain(deletion);
  file.close();
  project.lens.hold(project.path(name), undefined);

  project.write({ [name]: release('docs') });
  const renamed = await shown(project, name, (await project.open(name, { root })).file);
  expect(renamed.underlines).toEqual([
    ['name: docs', expect.stringMatching(/data.*will delete HelmRelease wiki.*Also deleted/)],
  ]);
  expect(renamed.lenses.map(({ title }) => title)).toEqual([
    'Kustomization apps · deletes data · 5 deleted, 1 created',
    'HelmRelease docs · 4 created',
  ]);
  const plan = unitPlan(renamed.view.report, renamed.lenses[0]!.arguments![2])!;
  expect(plan.live.match(/^kind: .*/gm)).toHaveLength(5);
  expect(plan.predicted.match(/^kind: .*/gm)).toEqual(['kind: HelmRelease']);
});

test('a finding is on the value that decides, and says what overrides it', async () => {
  const project = setUp(CHART, { env: withRenderers() });
  await project.deploy({ chart: 'chart', release: 'wiki', set: ['replicas=2'] });
  const objects = [claim('wiki-data'), deployment('wiki', { replicas: 2 })];
  project.cluster.add(helmRecord('wiki', 'default', objects, { config: { replicas: 2 }, apply_method: 'ssa' }));
  await withVolume(project).cluster.patch('deployment/wiki', { spec: { replicas: 5 } }, 'autoscaler');
  const name = 'chart/values.yaml';
  project.write({ [name]: CHART[name].replace('true', 'false') });
  const { file } = await project.open(name);
  const { underlines } = await shown(project, name, file);
  expect(underlines).toEqual([
    [
      'replicas: 1',
      expect.stringMatching(/the chart renders 2\..* replicas is overridden by the release's stored values/),
    ],
    ['enabled: false', expect.stringContaining('will delete PersistentVolumeClaim wiki-data')],
  ]);

  // The setting narrows the search, and Select Release still finds the release and can correct a choice.
  const [chart, settings] = [project.path('chart'), { root: project.root, namespace: 'shop' }];
  file.configure(settings);
  expect((await file.current()).objects[0]?.findings[0]?.message).toContain('the namespace shop has no releases');
  expect(await project.lens.releases(chart, settings, project.path(name))).toEqual([
    { release: 'wiki', namespace: 'default' },
  ]);
  await expect(project.lens.releaseRule(chart, 'My Wiki', 'default', settings)).rejects.toThrow('Helm refuses');
  await expect(project.lens.releaseRule(chart, 'wiki', 'a b', settings)).rejects.toThrow('No namespace');
  let rules = '';
  for (const choice of ['wkii', 'wiki']) {
    const edits = await project.lens.releaseRule(chart, choice, 'default', settings);
    rules = TextDocument.applyEdits(TextDocument.create('', '', 1, rules), edits);
    project.write({ '.applylens.yaml': rules });
    expect((await file.current()).chart).toBe(chart);
  }
  expect(rules.match(/--release=\w+/g)).toEqual(['--release=wiki']);
});

test('a folder that goes has one event, which reaches an open file and a check of the workspace', async () => {
  const files = { 'apps/kustomization.yaml': 'resources: [web.yaml, data]\n', 'apps/web.yaml': configMap('web') };
  const project = setUp(
    {
      ...files,
      'apps/data/kustomization.yaml': 'resources: [../../store]\n',
      'store/kustomization.yaml': 'resources: [a.yaml]\n',
      'store/a.yaml': claim('data'),
    },
    { env: withRenderers() },
  );
  const { file } = await project.open('apps/kustomization.yaml');
  const check = () => project.lens.checkFolder(project.path('apps'), { root: project.root }, {}, true);
  expect([(await file.current()).problems, (await check()).problems]).toEqual([[], []]);
  project.write({ store: null });
  expect((await file.current()).problems).toHaveLength(1);
  expect((await check()).problems).not.toEqual([]);
});
