// Keystrokes in files that Helm or Kustomize renders: the guess that comes at once, and the render that confirms it.
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import type { FileReport, FileSettings, Options } from '../../server/src/analysis';
import { keyOfQuestion } from '../../server/src/cluster/question';
import { FileChecker } from '../../server/src/editor/file-checker';
import { configMap, deployment, type Files, FLUX, kustomization, setUp, withRenderers, yaml } from '../support/memory';

const HOME = { namespace: 'default' };
const web = (spec: object = {}) => yaml(deployment('web', { replicas: 3, minReadySeconds: 7, ...spec }, HOME));

const VALUES = 'replicas: 3\ntag: "1"\npassword: first-password\n';
const CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
  'chart/values.yaml': VALUES,
  // No guess can know that more than four replicas are not allowed.
  'chart/templates/web.yaml': web({ replicas: 99 })
    .replace('99', '{{ if gt (int .Values.replicas) 4 }}4{{ else }}{{ .Values.replicas }}{{ end }}')
    .replace('shop:1', 'shop:{{ .Values.tag }}\n          args: ["{{ .Values.password }}"]'),
  'chart/templates/secret.yaml':
    'apiVersion: v1\nkind: Secret\nmetadata:\n  name: web\nstringData:\n  password: {{ .Values.password }}\n',
};
const RELEASE = `${yaml({
  apiVersion: 'helm.toolkit.fluxcd.io/v2',
  kind: 'HelmRelease',
  metadata: { name: 'shop', ...HOME },
  spec: {
    chart: {
      spec: { chart: './chart', sourceRef: { kind: 'GitRepository', name: 'platform', namespace: 'flux-system' } },
    },
  },
})}  values:\n${VALUES.replace(/^(?=.)/gm, '    ')}`;

const overlay = (more: object = {}) => ({
  'base/kustomization.yaml': 'resources: [web.yaml, settings.yaml]\n',
  'base/web.yaml': web(),
  'base/settings.yaml': configMap('settings', { mode: 'quick' }, HOME),
  'prod/kustomization.yaml': yaml({ resources: ['../base'], ...more }),
});

interface Place {
  files: Files;
  /** The file that is typed in. */
  name: string;
  options?: Options;
  settings?: FileSettings;
  live?: object[];
}

const BASE: Place = { files: overlay(), name: 'base/web.yaml', options: { kustomize: 'prod' } };
const VALUES_FILE: Place = {
  files: CHART,
  name: 'chart/values.yaml',
  options: { chart: 'chart', release: 'shop' },
  settings: { flags: '--release shop' },
};
const PLACES: Record<string, Place> = {
  'a base': BASE,
  'a patch': {
    files: { ...overlay({ patches: [{ path: 'patch.yaml' }] }), 'prod/patch.yaml': web() },
    name: 'prod/patch.yaml',
    options: { kustomize: 'prod' },
  },
  'a Flux unit': { files: overlay(), name: 'base/web.yaml', live: [...FLUX, kustomization('apps', './prod')] },
  'a values file': VALUES_FILE,
  "a HelmRelease's values": {
    files: { ...CHART, 'apps/release.yaml': RELEASE },
    name: 'apps/release.yaml',
    live: [...FLUX, kustomization('apps', './apps')],
  },
};

/** The place is deployed, an autoscaler has made it 5 replicas, and the file is open with 2. */
async function editor({ files, name, options, settings, live }: Place) {
  const project = setUp(files, { live, env: withRenderers() });
  project.cluster.carryOut(await project.check(options));
  await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'autoscaler', { subresource: 'scale' });
  let text = (await project.lens.read(project.path(name))).replace('replicas: 3', 'replicas: 2');
  project.write({ [name]: text });
  const { file, reports } = await project.open(name, settings);
  await file.current();
  let version = 1;
  const type = (edit: (text: string) => string) => file.update((text = edit(text)), ++version);
  /** Other settings share no render and no prediction. */
  const fresh = async () => {
    const other = await project.open(name, { ...settings, ownFlags: `fresh ${version}` });
    return other.file.current().finally(() => other.file.close());
  };
  const pause = () => {
    vi.advanceTimersByTime(400);
    return file.current();
  };
  return { project, file, reports, type, fresh, pause };
}

const set = (key: string, value: unknown) => (text: string) =>
  text.replace(new RegExp(`${key}:.*`), `${key}: ${String(value)}`);

function findingsIn({ objects }: FileReport) {
  return objects.flatMap(({ kind, name, findings }) =>
    findings.map(({ code, path, message, locations }) => ({
      about: `${kind} ${name} ${code} ${path}`,
      message,
      range: locations[0]?.range,
    })),
  );
}

/** Long enough for a guess, and too short for a program to run. */
async function moment() {
  for (let turn = 0; turn < 5; turn++) await setImmediate();
}

// The pause in typing comes only when a test says so.
beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }));
afterEach(() => void vi.useRealTimers());

const EDIT = fc.oneof(
  { weight: 5, arbitrary: fc.constantFrom(1, 3, 4, 5, 12, -1).map((count) => set('replicas', count)) },
  fc.constantFrom('', '[', 'many').map((half) => set('replicas', half)),
  fc.constantFrom(set('minReadySeconds', -3), set('minReadySeconds', 7), set('tag', '"2"'), set('image', 'shop:2')),
  fc.constant((text: string) => (text.startsWith('#') ? text.replace('# Note\n', '') : `# Note\n${text}`)),
);

describe.each(Object.entries(PLACES))('in %s', (_, place) => {
  test('a value is answered at once, a guess clears nothing, and the last answer is that of a fresh check', async () => {
    const { file, reports, type, fresh, pause } = await editor(place);
    const before = reports.length;
    type(set('replicas', 1));
    await file.current();
    const [guess, rendered] = reports.slice(before);
    expect([guess?.isUnconfirmed, rendered?.isUnconfirmed]).toEqual([true, undefined]);
    expect(findingsIn(rendered!).find(({ about }) => about.endsWith('.spec.replicas'))?.message).toMatch(/ 1\b/);
    expect(findingsIn(guess!)).toEqual(findingsIn(rendered!));

    const seed = Number(process.env.SEED ?? 26) + place.name.length;
    for (const burst of fc.sample(fc.array(EDIT, { minLength: 1, maxLength: 6 }), { numRuns: 3, seed })) {
      // A text that cannot be rendered keeps its last findings, which a fresh check does not have.
      for (const edit of [...burst, (text: string) => text.replace(/replicas: (\[|many|)$/m, 'replicas: 2')]) {
        type(edit);
        await moment();
      }
      const last = await pause();
      expect(last.isUnconfirmed).toBeUndefined();
      expect(reports.at(-1)?.version).toBe(last.version);
      expect(findingsIn(reports.at(-1)!)).toEqual(findingsIn(await fresh()));
    }
    for (const [i, report] of reports.entries()) {
      const about = (each: FileReport) => findingsIn(each).map((finding) => finding.about);
      if (report.isUnconfirmed) expect(about(report)).toEqual(expect.arrayContaining(about(reports[i - 1]!)));
    }
  });
});

test('a finding that the guess would clear stays, since the chart can do something else with the value', async () => {
  const { file, reports, type } = await editor(VALUES_FILE);
  type(set('replicas', 5));
  const rendered = await file.current();
  const guess = reports.find(({ isUnconfirmed }) => isUnconfirmed)!;
  expect(findingsIn(guess).map(({ message }) => message)).toContainEqual(
    expect.stringMatching(/refused.*is being checked again/),
  );
  expect(findingsIn(rendered).map(({ message }) => message)).toEqual([expect.stringMatching(/ 4\b/)]);
});

test('a value that also ends in a Secret waits for the render', async () => {
  const { file, reports, type } = await editor(VALUES_FILE);
  type(set('password', 'second-password'));
  await file.current();
  expect(reports.filter(({ isUnconfirmed }) => isUnconfirmed)).toEqual([]);
});

test('a line that an overlay overrides is not carried', async () => {
  const { file, reports, type } = await editor({ ...BASE, files: overlay({ replicas: [{ name: 'web', count: 2 }] }) });
  type(set('replicas', 1));
  await file.current();
  expect(reports.filter(({ isUnconfirmed }) => isUnconfirmed)).toEqual([]);
});

test('the render that confirms an edit predicts only the object that has changed', async () => {
  const both = `${web()}---\n${yaml(configMap('more', { mode: 'quick' }, HOME))}`;
  const { file, type } = await editor({ ...BASE, files: { ...overlay(), 'base/web.yaml': both } });
  const predictions = async () =>
    new Map((await file.current()).objects.map((object: any) => [object.name, object.planned.step.assessment]));
  const before = await predictions();
  type((text) => `# Note\n${set('replicas', 1)(text)}`);
  const after = await predictions();
  expect([...after].map(([name, prediction]) => [name, prediction === before.get(name)])).toEqual([
    ['more', true],
    ['web', false],
  ]);
});

test.each(['a values file', "a HelmRelease's values"])(
  'in %s, too, only the changed object is predicted',
  async (name) => {
    const place = PLACES[name]!;
    // The object is shown in the file, since a value feeds it.
    const more = yaml(configMap('more', { tag: 'TAG' }, HOME)).replace('TAG', '"{{ .Values.tag }}"');
    const { file, type } = await editor({ ...place, files: { ...place.files, 'chart/templates/more.yaml': more } });
    const prediction = async (name: string) =>
      ((await file.current()).objects.find((object) => object.name === name) as any).planned.step.assessment;
    const before = await prediction('more');
    type(set('replicas', 1));
    expect(await prediction('more')).toBe(before);
    type(set('tag', '"2"'));
    expect(await prediction('more')).not.toBe(before);
  },
);

test('a new name is not looked up before the pause', async () => {
  const { project, reports, type, pause } = await editor(BASE);
  const asked = () => project.cluster.asked.map(keyOfQuestion).filter((key) => key.endsWith(' webs'));
  const rendering = vi.spyOn(FileChecker.prototype, 'checkBeforePause');
  type((text) => text.replace('name: web', 'name: webs'));
  while (rendering.mock.calls.length === 0) await moment();
  await rendering.mock.results[0]?.value;
  await moment();
  expect(asked()).toEqual([]);
  expect(reports.at(-1)?.version).toBe(1);
  expect((await pause()).objects.map(({ name }) => name)).toEqual(['webs']);
  expect(asked()).not.toEqual([]);
});
