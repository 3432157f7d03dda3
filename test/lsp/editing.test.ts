// What an editor shows for plain files, with the cluster in memory.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Pause } from '../../client/src/pause';
import { digestOf } from '../../server/src/analysis';
import { inEditorWords } from '../../server/src/lsp/advice';
import { blameOf } from '../../server/src/lsp/annotations';
import { codeActions, withWarningFirst } from '../../server/src/lsp/code-actions';
import { DiskWatch } from '../../server/src/lsp/disk-watch';
import { firstDifference, previewSides } from '../../server/src/lsp/printouts';
import { Problems } from '../../server/src/lsp/problems';
import { reviewRows } from '../../server/src/lsp/review-rows';
import { fileOf, uriOf } from '../../server/src/lsp/text';
import { WorkspaceCheck } from '../../server/src/lsp/workspace-check';
import { configMap, deployment, type Project, setUp } from '../support/memory';

const AS_CI = { serverSide: true, fieldManager: 'ci' };
const eventually = <T>(look: () => T) => expect.poll(look, { timeout: 30_000 });

/** Check Workspace on folders with these settings. `listed` has the codes that each file shows. */
function workspace(project: Project, folders: Record<string, object>) {
  const listed: Record<string, unknown[]> = {};
  const sendDiagnostics = ({ uri, diagnostics }) => {
    listed[fileOf(uri).slice(project.root.length + 1)] = diagnostics.map(({ code }) => code);
  };
  const settingsOf = (root: string) => Object.entries(folders).find(([name]) => project.path(name) === root)![1];
  const configurations = {
    folders: Object.keys(folders).map((name) => project.path(name)),
    of: (uri: string) => ({ enable: true, settings: { root: fileOf(uri), ...settingsOf(fileOf(uri)) } }),
  };
  const problems = new Problems({ sendDiagnostics } as any);
  const check = new WorkspaceCheck({ lens: project.lens, configurations, problems } as any);
  onTestFinished(() => check.stop());
  const progress = { begin() {}, report() {}, done() {} };
  return { check, listed, run: () => check.run(progress, { onCancellationRequested() {} } as any) };
}

describe('Check Workspace', () => {
  test('follows the cluster and the settings, and counts what it lists', async () => {
    const web = deployment('web', { replicas: 3 });
    const project = setUp({ 'web.yaml': web });
    await project.cluster.apply(web, { ...AS_CI, fieldManager: 'other' });
    const folders = { '.': { flags: '--server-side --field-manager=ci' } };
    const { check, listed, run } = workspace(project, folders);
    expect(await run()).toEqual({ objects: 1, findings: 0, notChecked: 0 });
    expect(listed['web.yaml']).toContain('co-owned');
    await project.cluster.patch('deployment/web', { spec: { replicas: 5 } }, 'autoscaler');
    await eventually(() => listed['web.yaml']).toContain('ssa-conflict');
    folders['.'].flags += ' --force-conflicts';
    await check.reconfigure();
    expect(listed['web.yaml']).toEqual(['not-checked']);
    await eventually(() => listed['web.yaml']).toContain('forced-takeover');
  });

  test('leaves a nested folder to its own settings', async () => {
    const project = setUp({ 'team/web.yaml': configMap('web') });
    await project.cluster.apply(configMap('web'), { namespace: 'team' });
    const { run } = workspace(project, { '.': { namespace: 'missing' }, team: { namespace: 'team' } });
    expect(await run()).toEqual({ objects: 1, findings: 0, notChecked: 0 });
  });

  test("keeps a hidden overlay's finding when its file is opened and closed", () => {
    const sent: unknown[] = [];
    const sendDiagnostics = ({ diagnostics }) => sent.push(diagnostics.map(({ message }) => message));
    const problems = new Problems({ sendDiagnostics } as any);
    const of = (unit: string): any => ({ diagnostic: { message: unit }, units: [unit] });
    problems.showChecked(new Map([['/base.yaml', [of('eu'), of('us')]]]));
    const units: any = [
      { key: 'eu', isShown: true },
      { key: 'us', isShown: false },
    ];
    problems.showOpen('/base.yaml', { uri: 'file:///base.yaml', diagnostics: [of('eu').diagnostic] }, units);
    problems.release('/base.yaml', 'file:///base.yaml', true);
    expect(sent).toEqual(Array(3).fill(['eu', 'us']));
  });
});

test('a change on disk counts if the file was read, whatever its name and wherever it lies', async () => {
  const project = setUp({ 'app/nginx.conf': 'a', 'app/notes.md': 'b', '.gitignore': '*.log\n' });
  await project.lens.read(project.path('app/nginx.conf'));
  const [changedOnDisk, notify, register] = [vi.fn(), vi.fn(), vi.fn(() => Promise.resolve())];
  const didChangeWatchedFiles = { dynamicRegistration: true, relativePatternSupport: true };
  let onEvents;
  const watch = new DiskWatch(
    { onDidChangeWatchedFiles: (handler) => (onEvents = handler), client: { register } } as any,
    {
      lens: project.lens,
      documents: { changedOnDisk },
      configurations: { folders: [project.root] },
      editor: { extras: true, notify, capabilities: { workspace: { didChangeWatchedFiles } } },
    } as any,
  );
  const send = (type: number, ...names: string[]) =>
    onEvents({ changes: names.map((name) => ({ uri: uriOf(project.path(name)), type })) });
  send(2, 'app/out.log', '.git/index');
  send(2, 'app/notes.md');
  await eventually(() => notify).toHaveBeenCalledOnce();
  send(2, 'app/nginx.conf');
  send(3, 'app');
  expect(changedOnDisk.mock.calls.flat()).toEqual([project.path('app/nginx.conf'), project.path('app')]);

  for (const folder of [project.path('app'), '/charts/wiki', '/charts/wiki']) watch.readIn(folder);
  const watchers = [{ globPattern: { baseUri: 'file:///charts/wiki', pattern: '*' } }];
  await eventually(() => register).toHaveBeenCalledExactlyOnceWith(expect.anything(), { watchers });
});

describe('events that never stop', () => {
  test('do not put off what waits for a pause', () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const action = vi.fn();
    const pause = new Pause(250, action);
    for (let event = 0; event < 30; event++) {
      pause.restart();
      vi.advanceTimersByTime(100);
    }
    expect(action).toHaveBeenCalledTimes(3);
  });

  test('do not keep an open file from its report', async () => {
    const project = setUp({ 'web.yaml': configMap('web') });
    const { file, reports } = await project.open('web.yaml');
    await file.current();
    // Each check now takes longer than the time between two changes.
    const subscribe = vi.spyOn(Object.getPrototypeOf(project.cluster.reader), 'get');
    subscribe.mockImplementation(() => sleep(100, undefined));
    onTestFinished(() => subscribe.mockRestore());
    const writing = setInterval(() => project.cluster.add(configMap('other')), 20);
    onTestFinished(() => clearInterval(writing));
    await eventually(() => reports.length).toBeGreaterThan(2);
  });
});

test('a fight is told also within one manager, and where a key is removed and put back', async () => {
  const map = configMap('web', { size: 'small', mode: 'on' });
  const project = setUp({ 'web.yaml': map });
  const apply = () => project.cluster.apply(map, { serverSide: true, forceConflicts: true });
  await apply();
  const { file } = await project.open('web.yaml');
  for (let round = 0; round < 2; round++) {
    await file.current();
    await project.cluster.patch('configmap/web', { data: { size: 'large', mode: null } }, 'kubectl');
    await file.current();
    await apply();
  }
  const [object] = (await file.current()).objects;
  const notesOn = (line: number) => object!.fieldAt(project.path('web.yaml'), { line, character: 3 })?.notes.join();
  expect(notesOn(5)).toContain('kubectl (Apply) and kubectl (Update) are fighting');
  expect(notesOn(6)).toContain('it was removed, and put back by kubectl, 2 times');
});

test('a server-side preview names what is left behind, and knows its first change', async () => {
  const project = setUp({ 'web.yaml': configMap('web', { size: 'large' }) });
  await project.cluster.apply(configMap('web', { size: 'small', debug: 'on' }), AS_CI);
  await project.cluster.apply(configMap('web', { debug: 'on', own: 'a' }), { ...AS_CI, fieldManager: 'other' });
  const report = await (await project.open('web.yaml')).file.whatIf({ ...AS_CI, forceConflicts: true });
  const sides = previewSides(report.objects[0]!, report);
  expect(sides.predicted.replaceAll('\n#  ', '')).toContain('will leave data.debug');
  expect(sides.predicted.split('\n')[firstDifference(sides)!]).toContain('size: large');
});

test('blame tells owners of different objects from owners of one field', () => {
  const ownedBy = (...lines: string[][]) => ({
    blame: () =>
      lines.map((names, line) => ({ line, owners: names.map((manager) => ({ manager, operation: 'Apply' })) })),
  });
  const objects = [ownedBy(['ci'], ['ci', 'hpa']), ownedBy(['hpa'], ['ci'])];
  expect(blameOf({ report: { objects } } as any).map(({ areApart }) => areApart)).toEqual([true, undefined]);
});

test("a review's error names its file", async () => {
  const project = setUp({ 'apps/web.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: [\n' });
  const report = await project.check({ files: ['apps/web.yaml'] });
  const [row] = reviewRows(report, digestOf(report), { identify: (uri) => ({ uri, version: null }) }, project.root);
  expect(row?.label).toMatch(/^apps\/web\.yaml:\d+: /);
});

test('a fix whose render is called off is no error', async () => {
  const range = { start: { line: 0, character: 0 }, end: { line: 0, character: 0 } };
  const fixes = () => Promise.reject(new DOMException('Called off', 'AbortError'));
  const finding = { code: 'ssa-conflict', message: '', locations: [], fixes };
  const view = { text: { version: 1 }, report: { objects: [{ findings: [finding] }], units: [] } };
  const session: any = { documents: { get: () => view, view: () => view } };
  expect(
    await codeActions({ textDocument: { uri: '' }, range, context: { diagnostics: [] } }, {} as any, session),
  ).toEqual([]);
});

test('a long title has its warning first', () => {
  const what = 'Copy the command that deletes the StatefulSet, so that the apply creates it again';
  expect(withWarningFirst(`${what} (its pods stop) (in web.yaml)`)).toBe(`(its pods stop; in web.yaml) ${what}`);
  expect(withWarningFirst('Remove replicas (stays 5)')).toBe('Remove replicas (stays 5)');
});

test.each([
  ['Set KUBECONFIG, or check with no cluster by adding --offline.', /or run Apply Lens: Check With No Cluster\.$/],
  ['It is remote. Add --fetch to download it.', /^It is remote\. Turn on applylens\.fetch in your user settings to/],
  [
    'Add --fetch, or turn on applylens.fetch in your user settings.',
    /^Turn on applylens\.fetch in your user settings\.$/,
  ],
  ['Name it with --release and -n, or in a rule of .applylens.yaml.', /^Name it with Apply Lens: Select Release\.$/],
  [
    'Name its file with --gitops, or get the right to read it.',
    /--gitops in a `# applylens:` comment or a rule.*, or get/,
  ],
  ['Check without --base to see them.', /^Run Apply Lens: Check Workspace to see them\.$/],
  ['Run `applylens check` on its sources for the rest.', /^Run Apply Lens: Check Workspace on its sources for/],
  ['Check -n and --context.', /^Check the namespace and the context\.$/],
  ['Build it yourself, and check the output with -f.', /^Build it yourself, and open the output\.$/],
  ['Run `kubectl --context prod version`.', /^Run `kubectl --context prod version`\.$/],
])('the editor has its own words for: %s', (message, inEditor) => {
  expect(inEditorWords(message)).toMatch(inEditor);
});
