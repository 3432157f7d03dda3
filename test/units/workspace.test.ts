import { expect, test, vi } from 'vitest';
import { type Settings, Workspace } from '../../server/src/units/workspace';
import { mapTree } from '../support/map-tree';

const workspaceWith = (settings: Settings, host: object = {}) =>
  new Workspace(mapTree(new Map()), settings, { env: {}, cwd: '/shop', log: () => undefined, trusted: true, ...host });

test.each([
  [undefined, undefined, false],
  [true, undefined, true],
  [undefined, true, true],
  [false, true, false],
])('with the flag %s and the setting %s, a download is allowed: %s', (fetch, setting, isAllowed) => {
  expect(workspaceWith({ fetch: setting }).allows('fetch', { fetch })).toBe(isAllowed);
});

test('a workspace without downloads still allows the rest as it is set', () => {
  const workspace = workspaceWith({ fetch: true, lookup: true }).withoutDownloads();
  const flags = ['fetch', 'lookup', 'runHelmfile'] as const;
  expect(flags.map((flag) => workspace.allows(flag, { fetch: true }))).toEqual([false, true, false]);
});

test('a download is shown until it ends, also if it fails', async () => {
  const [log, end] = [vi.fn(), vi.fn()];
  const workspace = workspaceWith({}, { log, showDownload: () => end });
  expect(await workspace.download('the chart', async () => end.mock.calls.length)).toBe(0);
  await expect(workspace.download('the chart', () => Promise.reject(new Error('No.')))).rejects.toThrow('No.');
  expect([log.mock.calls[0], end.mock.calls.length]).toEqual([['Downloading the chart'], 2]);
  expect(await workspaceWith({}).download('the chart', async () => 'done')).toBe('done');
});

test.each([
  ['/shop', '.'],
  ['/shop/..a/b-', '..a/b-'],
  ['<stdin>', '-'],
])('%s is named %s', (path, name) => {
  expect(workspaceWith({}).shorten(path)).toBe(name);
});
