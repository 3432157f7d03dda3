import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BUNDLE } from '../support/run';
import { EXAMPLES } from './example';

const env = { KUBECONFIG: join(EXAMPLES, 'none') };
const INITIALIZE = { jsonrpc: '2.0', id: 1, method: 'initialize', params: { processId: null, capabilities: {} } };

test('lsp with no flag talks over standard input and output', async () => {
  const child = spawn(process.execPath, [BUNDLE, 'lsp'], { env });
  onTestFinished(() => void child.kill());
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  const body = JSON.stringify(INITIALIZE);
  child.stdin.write(`Content-Length: ${body.length}\r\n\r\n${body}`);
  await expect.poll(() => output, { timeout: 50_000 }).toMatch(/^Content-Length: [^]*"hoverProvider"/);
});

test('lsp takes the arguments that VS Code passes', async () => {
  const child = fork(BUNDLE, ['lsp', '--node-ipc', `--clientProcessId=${process.pid}`], { env, execArgv: [] });
  onTestFinished(() => void child.kill());
  child.send(INITIALIZE);
  const [reply] = await once(child, 'message');
  expect(reply.result.capabilities).toHaveProperty('hoverProvider');
});
