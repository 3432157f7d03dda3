import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import pLimit from 'p-limit';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { findProgram } from '../../server/src/programs/find';
import { runProgram } from '../../server/src/programs/run';
import { runIsolated } from '../../server/src/render/program';
import { sandbox } from '../cluster/loopback';
import { ROOT, run } from '../support/run';

const LIMITS = { milliseconds: 30_000, outputBytes: 1000 };
const prints = (text: string) => `#!/bin/sh\necho ${text} "$@"\n`;

test('a program comes from PATH, never from the working folder', async () => {
  const { dir, write } = sandbox();
  const [own, installed] = [write('aws', prints('own'), 0o700), write('bin/aws', prints('installed'), 0o700)];
  const here = vi.spyOn(process, 'cwd').mockReturnValue(dir);
  onTestFinished(() => here.mockRestore());
  expect(await findProgram('aws', { PATH: `.::${dir}/bin` }, dir)).toBe(installed);
  expect(await findProgram('aws', { PATH: '.' }, dir)).toBeUndefined();
  expect(await findProgram('./aws', {}, dir)).toBe(own);
});

test('a run tells its status and both outputs, or why there are none', async () => {
  const { dir, write } = sandbox();
  const running = (program: string, more = {}) =>
    runProgram({ program, words: ['a b', '$HOME'], cwd: dir, env: process.env, ...LIMITS, ...more });
  const exit = await running(write('both', '#!/bin/sh\ncat; echo "$1|$2" >&2; exit 3', 0o700), { stdin: 'in' });
  expect(exit).toMatchObject({ status: 3, stdout: Buffer.from('in'), stderr: 'a b|$HOME\n' });
  await expect(running('no-such-program')).rejects.toMatchObject({ reason: 'not-found' });
  await expect(running(write('plain', ''))).rejects.toThrow('could not be started (EACCES)');
  await expect(running('yes')).rejects.toMatchObject({ reason: 'too-large' });
  const sleeper = write('sleeper', '#!/bin/sh\nexec sleep 600', 0o700);
  await expect(running(sleeper, { milliseconds: 50 })).rejects.toMatchObject({ reason: 'too-slow' });
  await expect(running(sleeper, { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({ name: 'TimeoutError' });
});

test.each([
  ['missing', /^The temporary folder .*missing does not exist\. Set TMPDIR/],
  ['file', /^The temporary folder .*file cannot be written to \(ENOTDIR\)\. Set TMPDIR/],
])('a temporary folder that is no use is named: %s', async (name, message) => {
  const { dir, write } = sandbox();
  write('file', '');
  vi.stubEnv('TMPDIR', join(dir, name));
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(runIsolated(() => ({ program: 'true', words: [] }), { env: {} } as any)).rejects.toThrow(message);
});

describe('runs that only read their files', () => {
  /** Each run prints the file of its copy. */
  function reading(environment: any) {
    const folders: string[] = [];
    const started: string[] = [];
    const read = async (key: string, bytes = 0, signal?: AbortSignal) => {
      const write = (folder: string) =>
        Promise.resolve(void (folders.push(folder), writeFileSync(join(folder, 'a'), key)));
      const call = () => (started.push(key), { program: 'cat', words: ['a'] });
      return (await runIsolated(call, { ...environment, signal }, { key, bytes, write })).stdout;
    };
    return { read, folders, started };
  }

  test('share a copy of equal files, which goes with the last of them', async () => {
    const { read, folders } = reading({ env: process.env, queue: pLimit(1) });
    expect(await Promise.all([read('one'), read('two'), read('one')])).toEqual(['one', 'two', 'one']);
    expect(folders.map((folder) => existsSync(folder))).toEqual([false, false]);
    expect([await read('one'), folders.length]).toEqual(['one', 3]);
  });

  test('go on if one of them is cancelled', async () => {
    const { read, folders } = reading({ env: process.env });
    const stop = new AbortController();
    const all = Promise.allSettled([read('one', 0, stop.signal), read('one')]);
    stop.abort();
    expect(await all).toMatchObject([{ status: 'rejected' }, { value: 'one' }]);
    expect(folders.map((folder) => existsSync(folder))).toEqual([false]);
  });

  test('start with the largest, and otherwise in order', async () => {
    const { read, started } = reading({ env: process.env, queue: pLimit(1) });
    await Promise.all([read('small', 1), read('first', 5), read('large', 9), read('second', 5)]);
    expect(started).toEqual(['large', 'first', 'second', 'small']);
  });
});

// Windows itself is not run. The libraries read the platform as they load, so they get a process that claims to be it.
describe('with the platform set to Windows', () => {
  async function onWindows(expression: string, cwd: string, env = {}) {
    const contents = `Object.defineProperty(process, 'platform', { value: 'win32' });
      const { findProgram, homeFolder } = require('./server/src/programs/find');
      const { runProgram } = require('./server/src/programs/run');
      (async () => console.log(JSON.stringify(${expression})))();`;
    const outfile = join(sandbox().dir, 'windows.js');
    buildSync({ stdin: { contents, resolveDir: ROOT }, bundle: true, platform: 'node', outfile });
    const { stdout, stderr } = await run(process.execPath, [outfile], { cwd, env });
    expect(stderr).toBe('');
    return JSON.parse(stdout);
  }

  test("a checkout's aws.exe is passed over, and aws.cmd is started through cmd.exe", async () => {
    const { dir, write } = sandbox();
    write('aws.exe', prints('own'), 0o700);
    const batch = write('bin/aws.cmd', '@echo off');
    const comspec = write('cmd', prints('$NoDefaultCurrentDirectoryInExePath'), 0o700);
    const env = { Path: join(dir, 'bin'), PATHEXT: '.exe:.cmd' };
    const invocation = JSON.stringify({ program: 'aws', words: ['a & b'], cwd: dir, env, ...LIMITS });
    const line = await onWindows(`String((await runProgram(${invocation})).stdout)`, dir, { comspec });
    expect(line).toMatch(/^1 \/d .*\/c /);
    expect(line).toContain(batch);
    expect(line).toContain('"a & b"');
  });

  test('the home folder is the first that holds a kubeconfig', async () => {
    const { dir, write } = sandbox();
    for (const file of ['home/other', 'drive/.kube/config', 'profile/.kube/config', 'bare/other']) write(file, '');
    const all = { HOME: `${dir}/home`, HOMEDRIVE: dir, HOMEPATH: '/drive', UserProfile: `${dir}/profile` };
    const others = [
      { HOME: `${dir}/profile` },
      { HOMEPATH: '' },
      { HOME: `${dir}/gone`, HOMEPATH: '/home', UserProfile: `${dir}/bare` },
    ];
    const settings = JSON.stringify([all, ...others.map((other) => ({ ...all, ...other }))]);
    const homes = await onWindows(`${settings}.map(homeFolder)`, dir);
    expect(homes).toEqual(['drive', 'profile', 'profile', 'bare'].map((name) => join(dir, name)));
  });
});
