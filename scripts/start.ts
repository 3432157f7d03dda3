// `npm start`: builds, checks the example against its recorded cluster, and opens it in VS Code.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { onPath } from './programs';

const ROOT = join(__dirname, '..');
const EXAMPLES = join(ROOT, 'examples');

function node(...words: string[]): boolean {
  return spawnSync(process.execPath, words, { cwd: ROOT, stdio: 'inherit' }).status === 0;
}

function checkExample(): boolean {
  console.log('\n$ applylens check -f examples/web.yaml\n');
  // The example is there to have findings, so they are no failure.
  return node('dist/applylens.js', 'check', '-f', 'examples/web.yaml', '--fail-on', 'never');
}

function openEditor(): void {
  const code = onPath('code');
  const words = ['--new-window', `--extensionDevelopmentPath=${ROOT}`, EXAMPLES, join(EXAMPLES, 'web.yaml')];
  if (code && spawnSync(code, words, { stdio: 'inherit' }).status === 0) {
    console.log('\nThe example is opening in VS Code. Hover over `replicas`, then open the light bulb.');
  } else {
    console.log(`\nVS Code was not opened: \`code\` ${code ? 'failed' : 'is not on PATH'}. In a terminal, try also:`);
    for (const command of ['preview', 'blame']) console.log(`  node dist/applylens.js ${command} -f examples/web.yaml`);
  }
}

if (node('--import', 'tsx', 'scripts/build.ts') && checkExample()) openEditor();
else process.exitCode = 1;
