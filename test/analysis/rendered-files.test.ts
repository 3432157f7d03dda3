// An open file that Kustomize or Helm renders: the guess on a keystroke, the render after it, and where findings land.
import { setImmediate } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import type { FileReport, FileSettings, Options } from '../../server/src/analysis';
import { keyOfQuestion } from '../../server/src/cluster/question';
import { FileChecker } from '../../server/src/editor/file-checker';
import { Predictor } from '../../server/src/planning/predictor';
import { Workspace } from '../../server/src/units/workspace';
import { CHART_YAML, DATA, helmRelease, HOME, underArgoCd, WEB } from '../planning/fleet';
import {
  application,
  claim,
  configMap,
  deployment,
  type Files,
  FLUX,
  helmRecord,
  kustomization,
  printout,
  type Project,
  secret,
  setUp,
  yaml,
} from '../support/memory';
import { rendererCalls, useSmallRenderers } from '../support/small-renderers';

useSmallRenderers();
// The pause in typing comes only when a test says so.
beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }));
afterEach(() => void vi.useRealTimers());

const web = (replicas = 2) => deployment('web', { replicas, minReadySeconds: 7 }, HOME);
const MORE = configMap('more', { mode: 'quick', token: 'first-token' }, HOME);
const overlay = (patch?: object) => ({
  'base/kustomization.yaml': { resources: ['web.yaml'] },
  'base/web.yaml': [web(), MORE],
  'prod/kustomization.yaml': { resources: ['../base'], patches: patch && [{ path: 'patch.yaml' }] },
  ...(patch && { 'prod/patch.yaml': patch }),
});
const CHART = {
  ...CHART_YAML,
  'chart/values.yaml': 'replicas: 2\ntag: one\npassword: first-password\nunused: 1\n',
  'chart/templates/web.yaml': yaml(web(99), secret('login'))
    .replace('99', '{{ .Values.replicas }}')
    .replace('shop:1', 'shop:{{ .Values.tag }}\n          args:\n            - {{ .Values.password }}')
    .replace('data: {}', 'stringData:\n  password: {{ .Values.password }}'),
};

interface Place {
  files: Files;
  name: string;
  options?: Options;
  settings?: FileSettings;
  live?: object[];
}

const BASE: Place = { files: overlay(), name: 'base/web.yaml', options: { kustomize: 'prod' } };
const UNDER_FLUX: Place = { ...BASE, options: {}, live: [...FLUX, kustomization('apps', './prod')] };
const VALUES: Place = {
  files: CHART,
  name: 'chart/values.yaml',
  options: { chart: 'chart', release: 'shop' },
  settings: { flags: '--release shop' },
};

async function editing(project: Project, name: string, settings?: FileSettings) {
  const { file, reports } = await project.open(name, settings);
  const first = await file.current();
  let [text, version] = [await project.lens.read(project.path(name)), 1];
  const key = (from: string, to: string) => file.update((text = text.replace(from, to)), ++version);
  /** The reports that an edit publishes before the pause. */
  const type = async (from: string, to: string) => {
    const before = reports.length;
    key(from, to);
    await file.current();
    return reports.slice(before);
  };
  const pause = () => (vi.advanceTimersByTime(400), file.current());
  /** Each finding with the text that its first location underlines. */
  const underlined = ({ objects }: FileReport) =>
    objects.flatMap(({ name, findings }) =>
      findings.map(({ code, locations: [first] }) => {
        const { start, end } = first!.range;
        const line = text.split('\n')[start.line]!;
        return `${name} ${code}: ${line.slice(start.character, end.line === start.line ? end.character : undefined)}`;
      }),
    );
  return { project, file, reports, first, key, type, pause, underlined };
}

/** The place is deployed, an autoscaler has made it 5 replicas, and the file is open. */
async function scaled({ files, name, options, settings, live }: Place) {
  const project = setUp(files, { live });
  project.cluster.carryOut(await project.check(options));
  await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'autoscaler', { subresource: 'scale' });
  return editing(project, name, settings);
}

const messagesIn = ({ objects }: FileReport) => objects.flatMap(({ findings }) => findings.map((each) => each.message));
const resultIn = ({ objects }: FileReport, name = 'web'): any => objects.find((each) => each.name === name)!.result();
const areGuesses = (reports: FileReport[]) => reports.map(({ isUnconfirmed = false }) => isUnconfirmed);

describe('a typed value', () => {
  test.each([
    ['a base', BASE],
    ['a unit of Flux', UNDER_FLUX],
    ['the values of a chart', VALUES],
  ])('in %s is answered at once, as the render then answers', async (_, place) => {
    const { project, type, underlined, first } = await scaled(place);
    project.cluster.asked.length = 0;
    const reports = await type('replicas: 2', 'replicas: 100');
    const [guess, rendered] = reports as [FileReport, FileReport];
    expect([areGuesses(reports), guess.version, project.cluster.asked]).toEqual([[true, false], 2, []]);
    expect(messagesIn(guess)).toEqual([expect.stringContaining('100')]);
    expect(underlined(guess)).toEqual([expect.stringMatching(/100$/)]);
    for (const view of [messagesIn, underlined, printout]) expect(view(guess)).toEqual(view(rendered));
    expect(guess.units).toEqual(first.units);
    const fixes = await guess.objects.flatMap(({ findings }) => findings)[0]!.fixes();
    expect(fixes.flatMap(({ edits }) => edits)).toEqual([]);
  });

  test('is carried into the text that it is a part of', async () => {
    const [guess] = await (await scaled(VALUES)).type('tag: one', 'tag: two');
    expect([guess!.isUnconfirmed, resultIn(guess!, 'login').kind]).toEqual([true, 'Secret']);
    expect(guess!.objects.find(({ name }) => name === 'web')!.values().predicted).toMatchObject({
      spec: { template: { spec: { containers: [{ image: 'shop:two' }] } } },
    });
  });

  test('moves only the underline of its own line, and leaves the other objects as they were', async () => {
    const { type, underlined, first } = await scaled(BASE);
    const [guess] = await type('minReadySeconds: 7', 'minReadySeconds: 70');
    expect([underlined(guess!), resultIn(guess!).spec.minReadySeconds]).toEqual([underlined(first), 70]);
    expect(guess!.objects.map((object, i) => object === first.objects[i])).toEqual([false, true]);
  });

  test('clears no finding before the render does', async () => {
    const { key, type, first, reports } = await scaled(BASE);
    key('replicas: 2', 'replicas: 5');
    while (reports.length < 2) await setImmediate();
    const [guess, rendered] = await type('minReadySeconds: 7', 'minReadySeconds: 8');
    const old = `${messagesIn(first)[0]} (This is from before the last edit, and is being checked again.)`;
    expect(areGuesses(reports)).toEqual([false, true, true, false]);
    expect([messagesIn(guess!), messagesIn(rendered!)]).toEqual([[old], []]);
    expect(await guess!.objects[0]!.findings[0]!.fixes()).toEqual([]);
  });

  test('that is refused says so only at the pause, and keeps the old finding in the guess', async () => {
    const { type, pause } = await scaled(BASE);
    expect((await type('replicas: 2', 'replicas: -1')).map((report) => printout(report)[0])).toEqual([
      'rejected Deployment web: silent-overwrite .spec.replicas',
      'rejected Deployment web',
    ]);
    expect(printout(await pause())[0]).toBe('rejected Deployment web: apply-rejected .spec.replicas');
  });

  const withSecret = (token: string) => ({
    ...BASE,
    files: { ...overlay(), 'base/web.yaml': [web(), MORE, { ...secret('login', {}, HOME), stringData: { token } }] },
  });
  const definition = {
    ...UNDER_FLUX,
    files: { ...overlay(), 'base/web.yaml': [web(), helmRelease('a', { timeout: '1m' })] },
  };

  test.each<[string, Place, string, string]>([
    ['feeds no field', VALUES, 'unused: 1', 'unused: 2'],
    ['also ends in a Secret', VALUES, 'first-password', 'second-password'],
    ['is the value of a Secret elsewhere', withSecret('first-token'), 'first-token', 'second-token'],
    ['is a part of such a value', withSecret('a quick one'), 'mode: quick', 'mode: a-long-enough-value'],
    ['is in a Secret', withSecret('abc'), 'token: abc', 'token: abd'],
    ['an overlay overrides with the same', { ...BASE, files: overlay(web()) }, 'replicas: 2', 'replicas: 1'],
    ['an overlay overrides', { ...BASE, files: overlay(web(3)) }, 'replicas: 2', 'replicas: 1'],
    ['is in a definition', definition, 'timeout: 1m', 'timeout: 2m'],
  ])('that %s waits for the render', async (_, place, from, to) => {
    expect(areGuesses(await (await scaled(place)).type(from, to))).toEqual([false]);
  });

  test('is predicted again by the render, and the objects beside it are not', async () => {
    const { type, first } = await scaled(BASE);
    const predictions = ({ objects }: FileReport) => objects.map((object: any) => object.planned.step.assessment);
    const [rendered] = await type('replicas: 2', 'replicas: 1\n  # Fewer.');
    expect(predictions(rendered!).map((each, i) => each === predictions(first)[i])).toEqual([false, true]);
  });
});

describe('before the pause', () => {
  test('a new name is neither guessed nor looked up', async () => {
    const { project, reports, key, pause } = await scaled(BASE);
    const asked = () => project.cluster.asked.map(keyOfQuestion).filter((each) => each.endsWith(' webs'));
    const rendering = vi.spyOn(FileChecker.prototype, 'checkBeforePause');
    key('name: web', 'name: webs');
    while (rendering.mock.calls.length === 0) await setImmediate();
    await rendering.mock.results[0]!.value;
    rendering.mockRestore();
    expect([asked(), reports.length]).toEqual([[], 1]);
    expect(printout(await pause())).toContain('create Deployment webs');
    expect(asked()).not.toEqual([]);
  });

  test('quick keys share one render, and a change in the cluster is shown', async () => {
    const { project, file, key, type, reports } = await scaled(BASE);
    rendererCalls.length = 0;
    key('replicas: 2', 'replicas: 3');
    const published = await type('replicas: 3', 'replicas: 4');
    expect([published.map(({ version }) => version), rendererCalls.length]).toEqual([[3, 3], 1]);
    project.cluster.remove('ConfigMap', 'more');
    expect(printout(await file.current())).toContain('create ConfigMap more');
    expect(reports.at(-1)!.version).toBe(3);
  });
});

test.each<[string, Place, Files]>([
  ['a patch', { ...BASE, files: overlay(web(2)) }, { 'prod/patch.yaml': web(4) }],
  ['a template', VALUES, { 'chart/templates/web.yaml': yaml(web(4)).replace('shop:1', 'shop:{{ .Values.tag }}') }],
])('%s that changes after the first render, and before the first report, is not missed', async (_, place, change) => {
  const project = setUp(place.files);
  const { answer } = Predictor.prototype;
  const predicting = vi.spyOn(Predictor.prototype, 'answer').mockImplementation(function (this: Predictor, ...given) {
    predicting.mockRestore();
    project.write(change);
    return answer.apply(this, given);
  });
  const { pause } = await editing(project, place.name, place.settings);
  expect(resultIn(await pause()).spec.replicas).toBe(4);
});

test('a check of older text stays cancelled if it is repeated for its lines', async () => {
  const withLines = vi.spyOn(Workspace.prototype, 'withLines');
  const { type } = await editing(setUp(overlay()), 'base/web.yaml');
  await type('replicas: 2', 'replicas: 3');
  const older = withLines.mock.calls.map(([check]) => check);
  withLines.mockRestore();
  await type('replicas: 3', 'replicas: 4');
  expect(older).toHaveLength(2);
  for (const check of older) await expect(check()).rejects.toThrow(/abort/);
});

describe('the units of a base', () => {
  const FILES = { ...overlay(), 'dev/kustomization.yaml': { resources: ['../base'], namespace: 'kube-public' } };

  test('are named by their folders, and a setting chooses one if it can', async () => {
    const { file, first, project } = await editing(setUp(FILES), 'base/web.yaml');
    expect(first.units).toMatchObject(
      ['dev', 'prod'].map((label) => ({ label, id: expect.stringMatching(/^\w{12}$/) })),
    );
    const shown = async (settings: FileSettings) => {
      file.configure({ root: project.root, ...settings });
      const { units, objects } = await file.current();
      return [units.map(({ isShown }) => isShown), [...new Set(objects.map(({ namespace }) => namespace))]];
    };
    rendererCalls.length = 0;
    expect(await shown({ overlay: 'prod', hiddenUnits: [first.units[1]!.id] })).toEqual([[false, true], ['default']]);
    expect(await shown({ overlay: 'lost' })).toEqual([
      [true, true],
      ['kube-public', 'default'],
    ]);
    expect(rendererCalls).toEqual([]);
  });

  test('follow their sources and new files in their folders, and no other file', async () => {
    const { project, reports, pause } = await editing(setUp(FILES), 'base/web.yaml');
    const isCheckedAfter = async (change: () => unknown) => {
      const before = reports.length;
      change();
      await setImmediate();
      await pause();
      return reports.length > before;
    };
    const hold = (name: string, text: string) => () => project.lens.hold(project.path(name), text);
    expect([
      await isCheckedAfter(() => project.write({ 'other/a.yaml': WEB })),
      await isCheckedAfter(hold('prod/a.yaml', 'a: 1')),
      await isCheckedAfter(hold('prod/a.yaml', 'a: 2')),
      await isCheckedAfter(hold('dev/kustomization.yaml', 'resources: [../base]')),
      await isCheckedAfter(hold('dev/kustomization.yaml', 'resources: [../base]')),
      await isCheckedAfter(() => project.write({ 'prod/b.yaml': WEB })),
    ]).toEqual([false, true, false, true, false, true]);
  });

  test('hear of a folder that goes or comes with one event', async () => {
    const { project, pause } = await editing(setUp(FILES), 'prod/kustomization.yaml');
    project.write({ base: null });
    expect((await pause()).problems).toHaveLength(1);
    const other = await editing(setUp(overlay()), 'base/web.yaml');
    const heard = vi.spyOn(other.project.lens, 'fileChanged').mockImplementation(() => undefined);
    other.project.write(FILES);
    heard.mockRestore();
    other.project.lens.fileChanged(other.project.path('dev'));
    await setImmediate();
    expect((await other.pause()).units).toHaveLength(2);
  });

  test('are built again on a refresh only after a failure', async () => {
    for (const [text, builds] of [
      [yaml(WEB), 0],
      ['a: b: c', 1],
    ] as const) {
      const { file, pause } = await editing(setUp({ ...overlay(), 'base/web.yaml': text }), 'prod/kustomization.yaml');
      rendererCalls.length = 0;
      file.refresh();
      await pause();
      expect(Math.min(rendererCalls.length, 1)).toBe(builds);
    }
  });
});

describe('a finding', () => {
  const THREE = { ...overlay({ ...deployment('web'), spec: { replicas: 3 } }) };

  test('on a field that an overlay sets shows in the patch, and at the top of the kustomization', async () => {
    const { project, first, underlined } = await scaled({ ...BASE, files: THREE, name: 'prod/patch.yaml' });
    expect([underlined(first), printout(first).length]).toEqual([['web silent-overwrite: replicas: 3'], 1]);
    const top = await editing(project, 'prod/kustomization.yaml');
    expect([messagesIn(top.first), printout(top.first).length]).toEqual([
      [`Deployment web: ${messagesIn(first)[0]}`],
      2,
    ]);
    const [finding] = top.first.objects[0]!.findings;
    expect(finding!.locations.slice(0, 2).map(({ file }) => file)).toEqual(
      ['prod/kustomization.yaml', 'prod/patch.yaml'].map((name) => project.path(name)),
    );
  });

  test('on a field of the base does not show in a patch, unless the object is not checked', async () => {
    const files = overlay({ ...deployment('web'), spec: { paused: true } });
    const { project, file, first } = await scaled({ ...BASE, files, name: 'prod/patch.yaml' });
    // The object's place is the first line that the patch gives it.
    expect([printout(first), first.objects[0]!.locations.map(({ range }) => range.start.line)]).toEqual([
      ['change Deployment web'],
      [5],
    ]);
    project.cluster.forbid('Deployment');
    expect(messagesIn(await file.current())).toEqual([expect.stringMatching(/^Not checked\./)]);
  });

  test('on a value that the release overrides shows on that value, and says so', async () => {
    const project = setUp(CHART);
    await project.deploy({ ...VALUES.options });
    const record = { config: { replicas: 3 }, apply_method: 'ssa' };
    project.cluster.add(helmRecord('shop', 'default', [web(3), secret('login')], record));
    await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'autoscaler');
    const { first, underlined } = await editing(project, VALUES.name, VALUES.settings);
    expect([underlined(first), messagesIn(first)]).toEqual([
      ['web ssa-conflict: replicas: 2'],
      [expect.stringContaining("overridden by the release's stored values")],
    ]);
  });

  describe('on a deletion', () => {
    const FILES = { 'clusters/shop.yaml': application('shop', 'shop'), 'shop/a.yaml': WEB, 'shop/data.yaml': DATA };
    async function renamedTo(...objects: object[]) {
      const project = (await underArgoCd(FILES)).write({ 'shop/data.yaml': objects });
      const { first, underlined } = await editing(project, 'shop/data.yaml');
      return underlined(first);
    }

    test('shows on the new name, where one object of that kind takes the place of the old', async () => {
      expect(await renamedTo(configMap('other'), claim('store'))).toEqual(['data object-deleted: name: store']);
      expect(await renamedTo(configMap('other'))).toEqual([]);
      expect(await renamedTo(claim('one'), claim('two'))).toEqual([]);
    });

    test('shows in the file that had the definition that it goes with', async () => {
      const project = await underArgoCd({
        ...FILES,
        'clusters/shop.yaml': [configMap('a'), application('shop', 'shop')],
      });
      const { key, pause } = await editing(project, 'clusters/shop.yaml');
      key(`---\n${yaml(application('shop', 'shop'))}`, '');
      expect(printout(await pause()).sort()).toEqual([
        'delete Application argocd/shop: object-deleted',
        'delete ConfigMap web: object-deleted',
        'delete PersistentVolumeClaim data: object-deleted',
        'unchanged ConfigMap a',
      ]);
    });
  });
});
