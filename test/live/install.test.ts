import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { ROOT, run } from '../support/run';

const scratch = mkdtempSync(join(tmpdir(), 'applylens-install-'));
const QUIETLY = ['--no-audit', '--no-fund', '--prefer-offline'];
const LONG = 600_000;
// Under `npm test` these would point the inner npm back at the checkout.
const OUTER_NPM = /^npm_(config_(local_|global_)?prefix|package_|lifecycle_)/i;
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !OUTER_NPM.test(name) && !name.startsWith('GIT_')),
  ),
  KUBECONFIG: join(scratch, 'none'),
};

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

async function must(cwd: string, program: string, ...words: string[]): Promise<string> {
  const { status, stdout, stderr } = await run(program, words, { cwd, env });
  expect(status, `${program} ${words.join(' ')}: ${stderr}`).toBe(0);
  return stdout;
}

/** What a clone would hold, so that building it leaves the checkout's own dist/ alone. */
async function copyOfWorkTree(name: string): Promise<string> {
  const files = await must(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\0').filter((file) => file && existsSync(join(ROOT, file)))) {
    cpSync(join(ROOT, file), join(scratch, name, file));
  }
  return join(scratch, name);
}

async function expectMainJob(command: string): Promise<void> {
  const cwd = mkdtempSync(join(scratch, 'shop-'));
  cpSync(join(ROOT, 'examples'), cwd, { recursive: true });
  const { status, stdout } = await run(command, ['check'], { cwd, env });
  expect(stdout).toContain('error[ssa-conflict]: Deployment shop/web');
  expect(status).toBe(1);
}

test('the command runs when installed from npm pack, which holds nothing else', { timeout: LONG }, async () => {
  const source = await copyOfWorkTree('source');
  symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'));
  await must(source, 'npm', 'pack');
  const tarball = readdirSync(source).filter((name) => name.endsWith('.tgz'));
  const prefix = join(scratch, 'global');
  await must(source, 'npm', 'install', '--global', '--prefix', prefix, ...QUIETLY, `./${tarball}`);
  rmSync(source, { recursive: true });

  for (const name of ['applylens', 'kubectl-applylens']) await expectMainJob(join(prefix, 'bin', name));
  const installed = join(prefix, 'lib', 'node_modules', 'applylens');
  const files = (readdirSync(installed, { recursive: true }) as string[]).filter(
    (name) => !name.startsWith('schemas/'),
  );
  expect(files.sort()).toEqual([
    ...['LICENSE', 'README.md', 'dist', 'dist/THIRD-PARTY-LICENSES.txt', 'dist/applylens.js'],
    // npm always packs the file that `main` names.
    'dist/extension.js',
    'dist/kubernetes-1.34.json',
    'dist/parts',
    ...readdirSync(join(ROOT, 'dist', 'parts')).map((name) => `dist/parts/${name}`),
    ...['docs', 'docs/findings.md', 'package.json', 'schemas'],
  ]);
  expect(readdirSync(join(installed, 'schemas'))).toContain('report.schema.json');
  expect(readFileSync(join(installed, 'dist', 'THIRD-PARTY-LICENSES.txt'), 'utf8')).toMatch(/^yaml \d.*\n\nCopyright/m);
});

test('the command runs when installed from a git URL', { timeout: LONG }, async () => {
  const repository = await copyOfWorkTree('repository');
  const settings = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false'];
  for (const words of ['init -q', 'add .', 'commit -q -m copy']) {
    await must(repository, 'git', ...settings, ...words.split(' '));
  }
  const project = join(scratch, 'project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  await must(project, 'npm', 'install', '--save-dev', ...QUIETLY, `git+${pathToFileURL(repository)}`);
  rmSync(repository, { recursive: true });

  await expectMainJob(join(project, 'node_modules', '.bin', 'applylens'));
});
