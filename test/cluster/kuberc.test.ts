import { existsSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { eventually, failureOf, kubeconfig, MAPS, sandbox, tlsServer } from './loopback';

const HEAD = { apiVersion: 'kubectl.config.k8s.io/v1beta1', kind: 'Preference' };
const SERVER_SIDE = [{ name: 'server-side', default: 'true' }];
const BETA = {
  ...HEAD,
  defaults: [
    { command: 'apply', options: SERVER_SIDE },
    { command: 'delete', options: [{ name: 'interactive', default: 'true' }] },
  ],
};
const ALPHA = {
  ...HEAD,
  apiVersion: 'kubectl.config.k8s.io/v1alpha1',
  overrides: [{ command: 'apply', flags: SERVER_SIDE }],
};

test.each<[string, object | string, object, object]>([
  ['v1beta1', BETA, {}, { 'server-side': 'true' }],
  ['v1alpha1', ALPHA, {}, { 'server-side': 'true' }],
  ['a later version first', `apiVersion: v9\n---\n${JSON.stringify(BETA)}`, {}, { 'server-side': 'true' }],
  ['a default with no quotes', JSON.stringify(BETA).replace('"true"', 'true'), {}, {}],
  ['KUBERC=off', BETA, { KUBERC: 'off' }, {}],
  ['KUBECTL_KUBERC=false', BETA, { KUBECTL_KUBERC: 'false' }, {}],
  ['a broken file that was not named', 'a: [', {}, {}],
])('the defaults of apply, with %s', async (_name, content, env, expected) => {
  const { dir, write, clusters } = sandbox();
  write('.kube/kuberc', content);
  const { apply } = await clusters({ env: { HOME: dir, ...env } }).kuberc();
  expect(Object.fromEntries(apply)).toEqual(expected);
});

test.each<[object | undefined, RegExp]>([
  [undefined, /does not exist/],
  [{ kind: 'Other' }, /holds no valid Preference/],
  [{ ...HEAD, credentialPluginPolicy: 'denyall' }, /other than AllowAll/],
  [{ ...HEAD, credentialPluginPolicy: 'Allowlist' }, /Allowlist that is empty/],
  [{ ...HEAD, credentialPluginAllowlist: [{ name: 'a' }] }, /Policy is not Allowlist/],
])('a named kuberc that kubectl refuses is refused: %j', async (content, message) => {
  const { write, clusters } = sandbox();
  if (content) write('mine', content);
  expect((await failureOf(clusters({ env: { KUBERC: 'mine' } }).kuberc())).message).toMatch(message);
});

test('a change is followed', async () => {
  const { dir, write, clusters } = sandbox();
  const [all, onChange] = [clusters({ env: { HOME: dir } }), vi.fn()];
  all.follow(onChange);
  expect((await all.kuberc()).apply.size).toBe(0);
  write('.kube/kuberc', BETA);
  await eventually(async () =>
    expect([onChange.mock.calls.length > 0, (await all.kuberc()).apply.size]).toEqual([true, 1]),
  );
});

test.each<[string, object | undefined, boolean]>([
  ['AllowAll', undefined, true],
  ['DenyAll', undefined, false],
  ['Allowlist', { name: 'login' }, true],
  ['Allowlist', { command: 'DIR/bin/login' }, true],
  ['Allowlist', { command: 'DIR/elsewhere/login' }, false],
])('credentialPluginPolicy %s %j', async (credentialPluginPolicy, entry, runs) => {
  const { dir, write, clusters } = sandbox();
  const { cluster } = await tlsServer();
  for (const folder of ['bin', 'elsewhere']) {
    write(`${folder}/login`, `#!/bin/sh\n: > ran\necho '{"status":{"token":"t"}}'`, 0o700);
  }
  const kuberc = { ...HEAD, credentialPluginPolicy, credentialPluginAllowlist: entry && [entry] };
  write('.kube/kuberc', JSON.stringify(kuberc).replace('DIR', dir));
  write(
    '.kube/config',
    kubeconfig(cluster, { exec: { apiVersion: 'client.authentication.k8s.io/v1', command: 'login' } }),
  );
  const mayLogIn = vi.fn(async () => true);
  const { reader } = await clusters({ env: { HOME: dir, PATH: `${dir}/bin` }, mayLogIn }).open({});
  const outcome = await reader.list(MAPS, {}).catch(({ message }) => message);
  expect(outcome).toEqual(
    runs ? [] : expect.stringMatching(/running login, which the credentialPluginPolicy in .*kuberc forbids/),
  );
  expect([existsSync(`${dir}/ran`), mayLogIn.mock.calls.length]).toEqual([runs, Number(runs)]);
});
