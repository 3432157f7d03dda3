import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { copyExample } from '../../client/src/help';
import { liesInProject, looksLikeManifest } from '../../client/src/start-on-demand';

vi.mock('vscode', () => ({}));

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
