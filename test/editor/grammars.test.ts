import { existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import manifest from '../../package.json';
import { codeServer } from '../../scripts/programs';
import { ROOT, run } from '../support/run';

const FIXTURES = join(__dirname, 'fixtures', 'grammars');
const RUNNER = join(ROOT, 'node_modules', 'vscode-tmgrammar-test', 'dist', 'unit.js');
/** Where conda-forge, the release archives and npm keep VS Code, from code-server's bin folder. */
const LAYOUTS = [
  '../share/code-server/lib/vscode',
  '../lib/vscode',
  '../../lib/vscode',
  '../lib/code-server/lib/vscode',
];

let folder: string;
let yamlGrammars: string[];

beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), 'applylens-grammars-'));
  const bin = dirname(realpathSync(codeServer()));
  const syntaxes = LAYOUTS.map((layout) => join(bin, layout, 'extensions', 'yaml', 'syntaxes')).find(existsSync);
  if (!syntaxes) throw new Error(`VS Code's YAML grammars are not beside ${bin}.`);
  yamlGrammars = readdirSync(syntaxes).map((name) => join(syntaxes, name));
});

afterAll(() => rmSync(folder, { recursive: true }));

/** Runs one file of assertions with VS Code's own YAML grammars, and these of ours. */
function highlight(fixture: string, grammars: { path: string }[]) {
  const config = join(folder, 'package.json');
  const located = grammars.map((grammar) => ({ ...grammar, path: relative(folder, join(ROOT, grammar.path)) }));
  writeFileSync(config, JSON.stringify({ contributes: { grammars: located } }));
  const words = ['--config', config, ...yamlGrammars.flatMap((path) => ['-g', path]), join(FIXTURES, fixture)];
  return run(process.execPath, [RUNNER, ...words]);
}

test.each(['managed-fields.txt', 'directives.txt', 'ownership.txt'])('%s', async (fixture) => {
  const { status, stdout, stderr } = await highlight(fixture, manifest.contributes.grammars);
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toContain('run successfuly');
});

test('the assertions fail without the injections', async () => {
  const { status, stdout } = await highlight('managed-fields.txt', []);
  expect(status).not.toBe(0);
  expect(stdout).toContain('keyword.other.field.applylens');
});
