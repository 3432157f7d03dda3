import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { listFiles, PackageManager } from '@vscode/vsce';
import { expect, onTestFinished, test } from 'vitest';
import { contributes, icon, main } from '../../package.json';
import { packageExtension } from '../../scripts/package';
import { ROOT } from '../support/run';

test('the .vsix is under 2 MB', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'applylens-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await packageExtension(join(folder, 'applylens.vsix'));
  expect(statSync(join(folder, 'applylens.vsix')).size).toBeLessThan(2_000_000);
});

test('the .vsix holds what the extension and its README use, and nothing else', async () => {
  const pictures = readFileSync(join(ROOT, 'README.md'), 'utf8').match(/docs\/images\/[\w-]+\.png/g) ?? [];
  const needed = [
    ...['package.json', 'README.md', 'LICENSE', 'dist/THIRD-PARTY-LICENSES.txt', 'dist/applylens.js', main, icon],
    ...readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
    ...[
      'CHANGELOG.md',
      'schemas/report.schema.json',
      'examples/web.yaml',
      'examples/.applylens.yaml',
      'examples/cluster.snapshot.json',
    ],
    'dist/kubernetes-1.34.json',
    ...readdirSync(join(ROOT, 'dist', 'parts')).map((name) => `dist/parts/${name}`),
    ...pictures,
    ...contributes.grammars.map(({ path }) => path),
    ...contributes.yamlValidation.map(({ url }) => url),
    ...contributes.walkthroughs.flatMap(({ steps }) => steps.map(({ media }) => media.image)),
  ];
  const packed = await listFiles({ cwd: ROOT, packageManager: PackageManager.None });
  expect(packed.sort()).toEqual([...new Set(needed.map(posix.normalize))].sort());

  const linksIn = (page: string) =>
    [...readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!https?:|#)([^)#\s]+)/g)].map(([, link]) =>
      posix.join(posix.dirname(page), link!),
    );
  const links = packed.filter((file) => file.endsWith('.md')).flatMap(linksIn);
  expect(links.filter((link) => !packed.includes(link))).toEqual([]);
});

test('the manual lists every command and setting', () => {
  const manual = readFileSync(join(ROOT, 'docs', 'vs-code.md'), 'utf8');
  const names = [
    ...contributes.commands.map(({ command }) => command),
    ...Object.keys(contributes.configuration.properties),
  ];
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
