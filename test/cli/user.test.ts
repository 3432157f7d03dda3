import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { kubeconfig, sandbox, tlsServer } from '../cluster/loopback';
import { applylens, BUNDLE } from '../support/run';
import { EXAMPLES, folderWith, SERVICE } from './example';

test('standard input is read no further than the limit', async () => {
  const child = spawn(process.execPath, [BUNDLE, 'check', '-f', '-'], { cwd: folderWith({}), env: {} });
  const megabyte = Buffer.alloc(1 << 20, '#');
  let sent = 0;
  function* pieces() {
    for (; sent < 600; sent++) yield megabyte;
  }
  pipeline(Readable.from(pieces(), { objectMode: false }), child.stdin, () => undefined);
  const [stderr, [status]] = await Promise.all([child.stderr.toArray(), once(child, 'close')]);
  expect([status, stderr.join('')]).toEqual([2, expect.stringMatching(/<stdin> is larger than the limit of 64 MB/)]);
  expect(sent).toBeLessThan(80);
});

test('what a login program says goes to standard error, and into no report', async () => {
  const { dir, write } = sandbox();
  const { cluster } = await tlsServer();
  const command = write('login', '#!/bin/sh\nprintf "\\033[1mEnter ABCD-1234\\n" >&2; exit 1', 0o700);
  const exec = { apiVersion: 'client.authentication.k8s.io/v1', command };
  const env = { KUBECONFIG: write('config', kubeconfig(cluster, { exec })) };
  const { stdout, stderr } = await applylens(['check', '-f', '-', '-o', 'json'], { cwd: dir, env, stdin: SERVICE });
  expect(stderr).toMatch(/^Enter ABCD-1234\n/);
  expect(stdout).toContain('failed with status 1');
  expect(stdout).not.toContain('ABCD');
});

test.each([
  ['/bin/bash', String.raw`'--kubeconfig=/it'\''s'`],
  ['/usr/bin/pwsh', `'--kubeconfig=/it''s'`],
])('a command is quoted for %s', async (SHELL, quoted) => {
  const words = ['check', '-f', join(EXAMPLES, 'web.yaml'), '--kubeconfig', "/it's"];
  const { stdout } = await applylens(words, { cwd: EXAMPLES, env: { SHELL } });
  expect(stdout).toContain(quoted);
});
