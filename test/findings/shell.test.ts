import { expect, test } from 'vitest';
import { clusterFlags } from '../../server/src/findings/fixes/commands';
import { type Shell, shellOf, shellText } from '../../server/src/findings/fixes/shell';
import { run } from '../support/run';

const PATCH = JSON.stringify([{ path: '/k:{"name":"a b"}', value: "it's $HOME" }]);

test('a POSIX shell hands every word on unchanged', async () => {
  const words = [PATCH, '', '=a', '`id`', '$(id)', 'a\nb', '*', '~', 'a\\', '--context=a:b/c'];
  const command = shellText([process.execPath, '-p', 'JSON.stringify(process.argv.slice(1))', '--', ...words]);
  expect(JSON.parse((await run('/bin/sh', ['-c', command])).stdout)).toEqual(words);
});

test.each<[Shell, string, string]>([
  ['fish', PATCH, String.raw`'[{"path":"/k:{\\"name\\":\\"a b\\"}","value":"it\'s $HOME"}]'`],
  ['pwsh', PATCH, String.raw`'[{"path":"/k:{\"name\":\"a b\"}","value":"it''s $HOME"}]'`],
  ['pwsh', 'a\u2019; b', "'a\u2019\u2019; b'"],
  ['pwsh', '@a,b', "'@a,b'"],
  ['pwsh', '1kb', "'1kb'"],
  ['pwsh', '--context=prod', '--context=prod'],
  [
    'powershell',
    PATCH,
    `'[{\\"path\\":\\"/k:{\\\\\\"name\\\\\\":\\\\\\"a\\u0020b\\\\\\"}\\",\\"value\\":\\"it''s\\u0020$HOME\\"}]'`,
  ],
  ['powershell', 'C:\\My Charts\\', "'C:\\My Charts\\\\'"],
  ['pwsh', '-f', '-f'],
  ['pwsh', '-', '-'],
  ['pwsh', '-fx', "'-fx'"],
  ['pwsh', 'a;b', "'a;b'"],
  ['fish', 'a=b', 'a=b'],
  ['powershell', '', `'""'`],
  ['powershell', 'a "b" c', String.raw`'a \"b\" c'`],
  ['powershell', 'jsonpath={"a b"}', `'jsonpath={\\"a\\u0020b\\"}'`],
  ['powershell', 'see {"a"}', String.raw`'see {\"a\"}'`],
  ['cmd', 'a\nb', '"a b"'],
  ['cmd', 'a"b', String.raw`^"a\^"b^"`],
  ['cmd', 'a\\b \\\\', '"a\\b \\\\\\\\"'],
  ['cmd', '{"a":"b c"}', String.raw`"{\"a\":\"b c\"}"`],
  ['cmd', '{"a":"b&%c%"}', String.raw`^"{\^"a\^":\^"b^&^%c^%\^"}^"`],
  ['cmd', 'apps\\web.yaml', 'apps\\web.yaml'],
])('%s quotes %s', (shell, word, quoted) => {
  expect(shellText(['kubectl', word], shell)).toBe(`kubectl ${quoted}`);
});

test.each<[string | undefined, object, string, Shell]>([
  ['C:\\Program Files\\PowerShell\\7\\pwsh.exe', { SHELL: '/bin/bash' }, 'win32', 'pwsh'],
  ['C:\\Windows\\System32\\WindowsPowerShell\\v1.0\\powershell.exe', {}, 'win32', 'powershell'],
  ['C:\\Windows\\System32\\CMD.EXE', {}, 'win32', 'cmd'],
  ['C:\\Program Files\\Git\\bin\\bash.exe', {}, 'win32', 'posix'],
  [undefined, { SHELL: '/usr/bin/fish' }, 'linux', 'fish'],
  ['/opt/pwsh-preview', {}, 'linux', 'pwsh'],
  ['', { SHELL: 'fish' }, 'linux', 'fish'],
  [undefined, {}, 'linux', 'posix'],
  [undefined, { PSModulePath: 'c:\\program files\\powershell\\7\\Modules' }, 'win32', 'pwsh'],
  [undefined, { PROMPT: '$P$G' }, 'win32', 'cmd'],
  [undefined, {}, 'win32', 'powershell'],
])('the shell %s with %j on %s', (path, env, platform, shell) => {
  expect(shellOf(path, { ...env }, platform)).toBe(shell);
});

test.each<[object, string | undefined, string[]]>([
  [{}, undefined, []],
  [{ context: 'prod', kubeconfig: 'k' }, undefined, ['--kubeconfig=k', '--context=prod']],
  [{ context: 'in-cluster', kubeconfig: 'k' }, undefined, ['--kubeconfig=k']],
  [{ context: 'prod', aim: { context: 'hub' } }, '--kube-context', ['--kube-context=hub']],
  [{ kubeconfig: 'k', aim: { cluster: 'edge' } }, undefined, ['--kubeconfig=k', '--cluster=edge']],
  [{ context: 'prod', aim: { cluster: 'edge' } }, '--kube-context', []],
])('a command for %j with %s is aimed by %j', (invocation, flag, words) => {
  expect(clusterFlags(invocation, flag)).toEqual(words);
});
