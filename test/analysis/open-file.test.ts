// An open file that is applied as it stands: what it follows, and what it keeps.
import { setImmediate } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import type { FileReport } from '../../server/src/analysis';
import { FileChecker } from '../../server/src/editor/file-checker';
import { from, web } from '../consequences/shop';
import { EDITED, WEB } from '../planning/fleet';
import {
  application,
  ARGO_CD,
  configMap,
  type Files,
  printout,
  type Setup,
  setUp,
  TestCluster,
  yaml,
} from '../support/memory';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] }));
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

async function opened(files: Files, setup?: Setup) {
  const project = setUp(files, setup);
  const { file, reports } = await project.open('a.yaml');
  const pause = () => (vi.advanceTimersByTime(400), file.current());
  return { project, file, reports, pause, first: await file.current() };
}

const REFUSAL = { accepted: false, code: 422, message: 'No.', causes: [{ message: 'It is not allowed.' }] } as const;
const outcomeOf = ({ objects }: FileReport) => objects[0]!.outcome;

test('a change in the cluster is shown while someone types', async () => {
  const { project, file, reports } = await opened({ 'a.yaml': WEB });
  file.update(yaml(EDITED), 2);
  await file.current();
  project.cluster.add(WEB);
  expect([outcomeOf(await file.current()), reports.length]).toEqual(['change', 3]);
});

test('a cluster that keeps changing starts a check anew, but not for ever', async () => {
  const { project, file, reports } = await opened({ 'a.yaml': WEB });
  const checks = vi.spyOn(FileChecker.prototype, 'check');
  const changeAfter = (milliseconds: number) => {
    vi.advanceTimersByTime(milliseconds);
    project.cluster.add(WEB);
    return checks.mock.calls.length;
  };
  expect([changeAfter(1000), changeAfter(300), changeAfter(1)]).toEqual([1, 2, 2]);
  await file.current();
  await setImmediate();
  await file.current();
  expect([checks.mock.calls.length, reports.length]).toEqual([3, 3]);
});

test('a very large document waits for the pause', async () => {
  const large = (a: string) => yaml(configMap('large', { a, text: 'x'.repeat(100_000) }));
  const { file, reports, pause } = await opened({ 'a.yaml': large('1') });
  const checks = vi.spyOn(FileChecker.prototype, 'check');
  file.update(large('2'), 2);
  expect(checks).not.toHaveBeenCalled();
  expect([(await pause()).version, reports.length]).toEqual([2, 2]);
});

test('a fault of our own is told as a problem, and logged without its text', async () => {
  const log = vi.fn();
  const { file, pause, project } = await opened({ 'a.yaml': WEB }, { log });
  vi.spyOn(FileChecker.prototype, 'check').mockRejectedValue(new TypeError('hunter2'));
  file.update(yaml(EDITED), 2);
  expect(await pause()).toMatchObject({
    version: 2,
    objects: [{ name: 'web', outcome: 'unknown' }],
    problems: [{ message: expect.stringMatching(/^Apply Lens failed/), location: { file: project.path('a.yaml') } }],
  });
  expect(log.mock.calls).toEqual([[`Checking ${project.path('a.yaml')} failed: TypeError`]]);
});

test('a cluster that the file no longer goes to is no longer followed, and a refresh reaches the other', async () => {
  const other = Object.assign(new TestCluster(), { context: 'other' });
  const { project, file, reports, pause } = await opened({ 'a.yaml': WEB }, { others: [other] });
  file.configure({ context: 'other' });
  await file.current();
  await setImmediate();
  project.cluster.add(WEB);
  await file.current();
  expect(reports).toHaveLength(2);
  const [refresh, sweep] = [vi.spyOn(other.reader, 'refresh'), vi.spyOn(other.reader, 'sweep')];
  file.refresh();
  await pause();
  expect([refresh.mock.calls.length, reports.length]).toEqual([1, 2]);
  file.configure({ context: 'other' });
  await file.current();
  await setImmediate();
  expect(sweep).toHaveBeenCalledOnce();
});

test('a file that goes to two clusters gives the older time of reading, and doubts only the one that is out of touch', async () => {
  const other = Object.assign(new TestCluster(), { context: 'other' });
  const text = `${yaml(WEB)}---\n# applylens: --context other\n${yaml(WEB)}`;
  const { project, file } = await opened({ 'a.yaml': text }, { others: [other] });
  const outage = { cause: { reason: 'unreachable', message: 'No answer.' }, since: new Date() };
  Object.assign(project.cluster.reader, { readAt: new Date(2000) });
  Object.assign(other.reader, { readAt: new Date(1000), outage });
  file.configure({});
  const { readAt, objects } = await file.current();
  expect([readAt, objects.map(({ outcome }) => outcome)]).toEqual([new Date(1000), ['create', 'unknown']]);
  expect(objects[1]!.findings[0]!.message).toContain('read 1 s ago');
});

test("the server's answer under other flags stays with those flags", async () => {
  const { project, file, reports } = await opened({ 'a.yaml': EDITED });
  project.cluster.dryRun = async () => REFUSAL as never;
  expect(outcomeOf(await file.confirm({ serverSide: true }))).toBe('rejected');
  expect([outcomeOf(await file.current()), reports.length]).toEqual(['create', 2]);
  project.cluster.dryRun = () => expect.unreachable();
  expect(outcomeOf(await file.whatIf({ serverSide: true }))).toBe('rejected');
});

test("the server's refusal outlasts a change in the cluster, and not a dry run that is not answered", async () => {
  const { project, file } = await opened({ 'a.yaml': EDITED });
  project.cluster.dryRun = async () => REFUSAL as never;
  const confirming = file.confirm();
  project.cluster.add(configMap('other'));
  expect([outcomeOf(await confirming), outcomeOf(await file.current())]).toEqual(['rejected', 'rejected']);
  project.cluster.dryRun = undefined;
  await file.confirm();
  file.configure({});
  expect(outcomeOf(await file.current())).toBe('create');
});

test("the server's acceptance ends when the live object changes, and does not lift what could not be read", async () => {
  const { project, file, first } = await opened({ 'a.yaml': web() });
  project.cluster.forbid('HorizontalPodAutoscaler');
  project.cluster.dryRun = async () => ({ accepted: true, object: first.objects[0]!.result()!, warnings: [] });
  await file.confirm();
  file.update(`# Same.\n${yaml(web())}`, 2);
  expect((await file.current()).objects).toMatchObject([{ isConfirmed: true, unverified: [{ type: 'read' }] }]);
  project.cluster.add(web());
  expect((await file.current()).objects[0]!.isConfirmed).toBeFalsy();
});

test('a target that is missing is looked for in the files beside, which are then followed', async () => {
  const files = { 'a.yaml': web(from('configMap', 'db')), 'broken.yaml': 'a: [', 'db.txt': yaml(configMap('db')) };
  const { project, reports, pause, first } = await opened(files);
  expect(printout(first)).toEqual([expect.stringContaining('broken-reference')]);
  project.write({ 'other/db.yaml': configMap('db') });
  await pause();
  expect(reports).toHaveLength(1);
  project.write({ 'db.yaml': configMap('db') });
  expect(printout(await pause())).toEqual(['create Deployment web']);
  project.write(Object.fromEntries(Array.from({ length: 199 }, (_, i) => [`${i}.yaml`, ''])));
  expect(printout(await pause())).toEqual([expect.stringContaining('broken-reference')]);
});

test('a link says if its target stays as it is, or cannot be read', async () => {
  const objects = [web(from('configMap', 'db')), configMap('db')];
  const { project, file } = await opened({ 'a.yaml': objects });
  const line = yaml(...objects)
    .split('\n')
    .findIndex((each) => each.includes('name: db'));
  const said = async () => (await (await file.current()).linksAt!({ line, character: 24 })).map(({ text }) => text);
  await project.cluster.apply(configMap('db'));
  expect(await said()).toEqual([expect.stringMatching(/This deploy leaves it as it is\.$/)]);
  project.cluster.forbid('ConfigMap');
  expect(await said()).toEqual([expect.stringMatching(/This deploy applies it\.$/)]);
  file.update(yaml(objects[0]), 2);
  expect(await said()).toEqual([expect.stringMatching(/which cannot be read\.$/)]);
});

test('a document that was never saved is checked by itself', async () => {
  const text = yaml(web(from('configMap', 'db')));
  const file = setUp().lens.open({ file: 'untitled:1', text, version: 1, settings: {}, onReport: () => undefined });
  expect(printout(await file.current())).toEqual([expect.stringMatching(/^create Deployment web: broken-reference/)]);
});

test('a comment for the whole file is followed as it is typed, and a file can become a manifest', async () => {
  const { file, first, pause } = await opened({ 'a.yaml': 'owner: shop\n' });
  expect(first).toEqual({ objects: [], problems: [], units: [], version: 1 });
  file.update(`# applylens-file: -n kube-system\n${yaml(configMap('a'))}`, 2);
  expect(printout(await pause())).toEqual(['create ConfigMap kube-system/a']);
  expect((await file.current()).sources).toBeUndefined();
});

test('an object keeps the applier that it was last seen with, when an edit by hand wipes that', async () => {
  const project = setUp({ 'a.yaml': EDITED });
  await project.cluster.apply(EDITED, { serverSide: true, fieldManager: 'ci' });
  const { file } = await project.open('a.yaml');
  await file.current();
  project.cluster.add(WEB);
  expect((await file.current()).objects[0]!.applier).toMatchObject({ serverSide: true, manager: 'ci' });
});

test('a keystroke predicts only the edited document, until its live object changes', async () => {
  const { project, file, first } = await opened({ 'a.yaml': [WEB, configMap('b')] });
  const predictions = ({ objects }: FileReport) => objects.map((object: any) => object.planned.step.assessment);
  const isKept = async () => predictions(await file.current()).map((each, i) => each === predictions(first)[i]);
  file.update(yaml(EDITED, configMap('b')), 2);
  expect(await isKept()).toEqual([false, true]);
  project.cluster.add(configMap('b'));
  expect(await isKept()).toEqual([false, false]);
});

test('a file of definitions that a rule names is followed, and a mistake in the rules is not told in other YAML', async () => {
  const into = (namespace: string) => ({
    'other/app.yaml': application('shop', 'lost', { destination: { name: 'in-cluster', namespace } }),
  });
  const rules = (flags: string) => ({ '.applylens.yaml': { rules: [{ files: '*.yaml', flags }] } });
  const files = { 'a.yaml': configMap('a'), ...into('default'), ...rules('--gitops other/app.yaml') };
  const { project, file, pause } = await opened(files, { live: ARGO_CD });
  project.write(into('kube-public'));
  expect(printout(await pause())).toEqual(['create ConfigMap kube-public/a']);
  project.write(rules('--no-such'));
  expect((await pause()).problems).toHaveLength(1);
  file.update('owner: shop\n', 2);
  expect((await pause()).problems).toEqual([]);
});
