import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, test } from 'vitest';
import { applylens, BUNDLE, run } from '../support/run';
import { configMaps, DEPLOYMENT, EXAMPLES, exampleWith, lineOf, SERVICE } from './example';
import { parseReport } from './schemas';

const ESCAPE = '\u001b';
const env = { KUBECONFIG: join(EXAMPLES, 'none') };
const onExample = (words: string) => applylens(words.split(' '), { cwd: EXAMPLES });
/** Node's arguments to run the command after this script. */
const after = (script: string) => ['--import', `data:text/javascript,${script}`, BUNDLE];
const asTerminal = (stream: string) => after(`Object.assign(process.${stream}, { isTTY: true, columns: 60 })`);

describe('text', () => {
  test('check shows the line, the fixes, the recording and a summary', async () => {
    const { stdout, stderr } = await onExample('check');
    const line = lineOf('replicas: 3');
    expect(stdout).toContain(`web.yaml:${line}:3: error[ssa-conflict]: Deployment shop/web\n`);
    expect(stdout).toContain(`   ${line} |   replicas: 3\n      |   ^^^^^^^^^^^\n  fix: `);
    expect(stdout).toMatch(/\n +kubectl apply .*--force-conflicts/);
    expect(stdout).toMatch(/From a snapshot recorded \d{4}-\d\d-\d\d \d\d:\d\d UTC/);
    expect(stdout).toMatch(
      /3 objects in context example: 1 would be refused, 2 would change\.\n1 error, 1 warning\.\n$/,
    );
    expect(stderr).toBe('');
  });

  test('preview shows changed lines with owners, under the keys that hold them', async () => {
    const { stdout } = await onExample('preview web.yaml');
    expect(stdout).toMatch(
      /\n {2}- {3}replicas: 5 +# kube-controller-manager \(\/scale\)\n {2}\+ {3}replicas: 3 +# ci\n/,
    );
    expect(stdout).toMatch(/ template:\n[^]* containers:\n[^]*\+ .*image: nginx:1\.28 +# ci\n/);
    expect(stdout.slice(0, stdout.indexOf('web.yaml:'))).not.toMatch(
      /managedFields|last-applied-configuration|dnsPolicy/,
    );
  });

  test('preview marks a line that only changes hands', async () => {
    const cwd = exampleWith({ 'web.yaml': SERVICE });
    const { stdout } = await applylens(['preview', 'web.yaml', '--server-side', '--field-manager=other'], { cwd });
    expect(stdout).toMatch(/\n {2}~ .*port: 80 +# ci → ci, other\n/);
  });

  test('blame has an owner column, for a file and for a live object', async () => {
    const file = await onExample('blame web.yaml');
    expect(file.stdout).toMatch(
      new RegExp(`\nkube-controller-manager \\(/scale\\) +${lineOf('replicas: 3')} \\| +replicas: 3\n`),
    );
    const live = await onExample('blame deployment/web -n shop --snapshot cluster.snapshot.json');
    expect((await onExample('blame deploy/web -n shop --snapshot cluster.snapshot.json')).stdout).toBe(live.stdout);
    expect(live.stdout).toMatch(/\nmesh-injector +\d+ \| .*name: mesh-proxy\n/);
    expect(live.stdout).toMatch(/\nno owner +\d+ \| +dnsPolicy: ClusterFirst\n/);
  });

  test('one cause of not-checked is said once', async () => {
    const cwd = exampleWith({});
    const { stdout } = await applylens(['check', '-f', '-'], { cwd, stdin: configMaps(200) });
    expect(stdout.match(/\[not-checked\]/g)).toHaveLength(1);
    expect(stdout).toContain('and 196 more.');
    expect(stdout).toContain('200 objects could not be checked.');
  });

  test('a very long line is cut around the place', async () => {
    const long = `"metadata":{"name":"web-settings","namespace":"shop","labels":{"a":"b"}},${' '.repeat(5000)}`;
    const cwd = exampleWith({
      'a.yaml': `{"apiVersion":"v1","kind":"ConfigMap",${long}"data":{"CHECKOUT_TIMEOUT":"1s"}}`,
    });
    const { stdout } = await applylens(['check', 'a.yaml'], { cwd });
    const [, source = '', marks = ''] = /\n( +1 \| ….*CHECKOUT_TIMEOUT.*)\n(.*)/.exec(stdout) ?? [];
    expect(source.length).toBeLessThan(250);
    expect(source.slice(marks.indexOf('^'))).toMatch(/^"CHECKOUT_TIMEOUT"/);
  });
});

describe('colour', () => {
  const check = (more: object) =>
    run(process.execPath, [...asTerminal('stdout'), 'check'], { cwd: EXAMPLES, env: { ...env, ...more } });

  test('is for a terminal, and NO_COLOR takes away nothing else', async () => {
    const [colored, plain] = [await check({}), await check({ NO_COLOR: '1' })];
    expect(colored.stdout).toContain(`${ESCAPE}[31m`);
    expect(plain.stdout).toBe(stripVTControlCharacters(colored.stdout));
  });

  test('is not for a pipe, even in CI', async () => {
    const { stdout } = await applylens(['preview'], { cwd: EXAMPLES, env: { ...env, CI: 'true' } });
    expect(stdout).toContain('ssa-conflict');
    expect(stdout).not.toContain(ESCAPE);
  });
});

describe('the process', () => {
  const LARGE = ['check', 'many.yaml', '-o', 'json'];

  test('writes all of a large report', async () => {
    const { stdout } = await applylens(LARGE, { cwd: exampleWith({ 'many.yaml': configMaps(1000) }) });
    expect(parseReport(stdout).objects).toHaveLength(1000);
  });

  test('ends quietly on a closed pipe, with its verdict', async () => {
    const child = spawn(process.execPath, [BUNDLE, 'preview', 'web.yaml'], {
      cwd: exampleWith({ 'web.yaml': DEPLOYMENT }),
      env,
    });
    child.stdout.destroy();
    const [stderr, [status]] = await Promise.all([child.stderr.toArray(), once(child, 'close')]);
    expect({ status, stderr }).toEqual({ status: 1, stderr: [] });
  });

  test('shows progress while it waits, and erases it on Ctrl-C', async () => {
    const child = spawn(process.execPath, [...asTerminal('stderr'), 'check', '-f', '-'], { cwd: EXAMPLES, env });
    let stderr = '';
    child.stderr.on('data', (chunk) => (stderr += chunk));
    await expect.poll(() => stderr, { timeout: 50_000 }).toContain('Reading');
    child.kill('SIGINT');
    const [stdout, [status]] = await Promise.all([child.stdout.toArray(), once(child, 'close')]);
    expect({ status, stdout, end: stderr.slice(-4) }).toEqual({ status: 130, stdout: [], end: `\r${ESCAPE}[K` });
  });

  test('gives one line and status 2 for an error that nothing expects', async () => {
    const fault = after(
      `process.stdin.on('newListener', () => setImmediate(() => { throw new Error('out of luck') }))`,
    );
    const child = spawn(process.execPath, [...fault, 'check', '-f', '-'], { cwd: EXAMPLES, env });
    const [stderr, [status]] = await Promise.all([child.stderr.toArray(), once(child, 'close')]);
    expect(status).toBe(2);
    expect(stderr.join('')).toMatch(/^error: .*no answer: out of luck\n$/);
  });
});
