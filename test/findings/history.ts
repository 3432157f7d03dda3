// Short words for what has happened to an object before its file is checked.
import { expect, onTestFinished, vi } from 'vitest';
import type { Options } from '../../server/src/analysis';
import { type Setup, setUp, type TestCluster } from '../support/memory';
import { toldInFull } from '../support/told-in-full';

export type Write = (cluster: TestCluster) => unknown;

export const CLIENT: Options = { applier: 'kubectl', serverSide: false };
export const MOVE: Options = { applier: 'kubectl', serverSide: true };
export const as = (fieldManager: string): Options => ({ ...MOVE, fieldManager });
export const CI = as('ci');
export const FORCED: Options = { ...CI, forceConflicts: true };
export const HELM_3: Options = { applier: 'helm', release: 'shop', serverSide: false, namespace: 'default' };
export const HELM_4: Options = { ...HELM_3, serverSide: true };

export const stored =
  (...objects: object[]): Write =>
  (cluster) =>
    cluster.add(...objects);

export const applied =
  (options: Options, object: object): Write =>
  (cluster) =>
    cluster.apply(object, options);

export const patched =
  (manager: string, target: string, patch: object, type?: 'strategic'): Write =>
  (cluster) =>
    cluster.patch(target, patch, manager, { type });

export const scaled =
  (manager: string, replicas: number): Write =>
  (cluster) =>
    cluster.patch('deployment/web', { spec: { replicas } }, manager, { subresource: 'scale' });

export const forbidden =
  (kind: string, namespace?: string): Write =>
  (cluster) =>
    cluster.forbid(kind, namespace);

export function entry(manager: string, fieldsV1: object, more: object = {}): object {
  const time = '2020-01-01T00:00:00Z';
  return { manager, operation: 'Update', apiVersion: 'v1', time, fieldsType: 'FieldsV1', fieldsV1, ...more };
}

export type Row = [name: string, history: Write[], file: string | object, options?: Options, setup?: Setup];

export async function play(cluster: TestCluster, history: Write[]) {
  // The server sorts managedFields by time, in whole seconds.
  onTestFinished(() => void vi.useRealTimers());
  for (const [minute, write] of history.entries()) {
    vi.setSystemTime(Date.UTC(2026, 1, 1, 0, minute));
    await write(cluster);
  }
  vi.useRealTimers();
}

export async function checked(...[, history, file, options = CLIENT, setup]: Row) {
  const project = setUp({ 'a.yaml': file }, setup);
  await play(project.cluster, history);
  return { project, report: await project.check({ files: ['a.yaml'], ...options }) };
}

/** Holds all that the check says. After a change of wording, read the difference and run with --update. */
export async function tells(...row: Row) {
  const { project, report } = await checked(...row);
  expect(await toldInFull(project, report)).toMatchSnapshot();
}

export async function findsNothing(...row: Row) {
  const { objects, problems } = (await checked(...row)).report;
  expect(objects).not.toEqual([]);
  expect([...problems, ...objects.flatMap(({ findings }) => findings)].map(({ message }) => message)).toEqual([]);
}
