import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { copyExample } from '../../client/src/help';
import { Choices } from '../../client/src/settings';
import { liesInProject, looksLikeManifest } from '../../client/src/start-on-demand';

vi.mock('vscode', () => ({
  EventEmitter: class {
    fire() {}
  },
  Uri: { parse: (path: string) => ({ scheme: 'file', path }) },
  workspace: { getWorkspaceFolder: () => ({ uri: 'file:///shop' }) },
}));

const scratch = mkdtempSync(join(tmpdir(), 'applylens-'));
afterAll(() => rmSync(scratch, { recursive: true }));

function write(path: string, text = '', mode = 0o644) {
  mkdirSync(dirname(join(scratch, path)), { recursive: true });
  writeFileSync(join(scratch, path), text, { mode });
}

test.each([
  ['apiVersion: v1\nkind: Service', true],
  ['{"kind":"Service","apiVersion" : "v1"}', true],
  ['services:\n  web:\n    kind: cache', false],
  ['{"name": "a package"}', false],
])('%j is worth starting the server for: %s', (text, expected) => {
  expect(looksLikeManifest(text)).toBe(expected);
});

test('so is any YAML in a chart or a kustomization', async () => {
  write('chart/Chart.yaml');
  write('overlay/kustomization.yaml');
  expect(await liesInProject(join(scratch, 'chart/env/prod.yaml'))).toBe(true);
  expect(await liesInProject(join(scratch, 'overlay/patch.yaml'))).toBe(true);
  expect(await liesInProject(join(scratch, 'other/compose.yaml'))).toBe(false);
});

test('the example is copied writable, and an edited copy is not overwritten', async () => {
  write('examples/web.yaml', 'original', 0o444);
  write('examples/.applylens.yaml', 'rules');
  const copy = () => copyExample(join(scratch, 'examples'), join(scratch, 'storage'));

  const first = await copy();
  expect(statSync(first).mode & 0o200).toBe(0o200);
  expect(readFileSync(join(dirname(first), '.applylens.yaml'), 'utf8')).toBe('rules');
  expect(await copy()).toBe(first);

  writeFileSync(first, 'edited');
  expect(readFileSync(await copy(), 'utf8')).toBe('original');
  expect(readFileSync(first, 'utf8')).toBe('edited');
});

// Only an earlier release can have stored an overlay, so a real editor cannot be brought into this state.
test('an overlay that release 0.1.0 has kept becomes hidden units, once a file with that overlay is open', async () => {
  const stored = new Map<string, object>([['picked:file:///shop', { context: 'prod', overlay: '/shop/eu' }]]);
  const store = { get: (key) => stored.get(key), update: (key, value) => stored.set(key, value) };
  const choices = new Choices(store as any);
  const open = (...names: string[]) =>
    choices.migrate({ uri: '/shop/base.yaml', units: names.map((id) => ({ id, folder: `/shop/${id}` })) } as any);
  await open('blue', 'green');
  expect([...stored.values()]).toEqual([{ context: 'prod', overlay: '/shop/eu' }]);
  await open('eu', 'us');
  await open('eu', 'asia');
  expect([...stored.values()]).toEqual([{ context: 'prod', hiddenUnits: ['us'] }]);
});
