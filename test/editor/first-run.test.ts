import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { ControlPlane } from '../support/control-plane';
import { eventually, pictureIfFailed } from './checks';
import { CodeServer } from './code-server';
import { contested } from './shop';
import { textOf, underlined, type Workbench } from './workbench';

// An editor with no KUBECONFIG, in which folders start untrusted.
let plane: ControlPlane;
let vscode: CodeServer;
let window: Workbench;

beforeAll(async () => {
  plane = await ControlPlane.start();
  vscode = await CodeServer.start({ restricted: true });
});

afterEach(async (context) => {
  await pictureIfFailed(vscode.frontWindow, context);
  await window?.close();
  vscode.configure({});
});

afterAll(async () => {
  await vscode?.stop();
  await plane?.stop();
});

const status = () => window.status.innerText();
const requests = () => plane.audit().filter(({ userAgent }) => userAgent?.startsWith('applylens'));

async function trustFolder() {
  // The menu has the entry only after a first check.
  await eventually(status).toContain('not checked: untrusted');
  await window.status.click();
  await window.pick('Manage Workspace Trust');
  await window.page
    .getByRole('button', { name: /^Trust( |$)/ })
    .first()
    .click();
  await window.page.locator('[id="status.workspaceTrust"]').waitFor({ state: 'hidden' });
  await window.press('Escape');
}

test('the walkthrough does the main job on the example, with no kubeconfig', async () => {
  window = await vscode.open();
  await window.command('Welcome: Open Walkthrough...');
  await window.pick('Get Started with Apply Lens');
  const picture = window.page.locator('.getting-started-media img');
  await eventually(() => picture.evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
  await window.page.getByRole('button', { name: 'Open Example', exact: true }).click();

  const editor = window.editor('web.yaml');
  await eventually(() => underlined(editor, 'error')).toEqual([expect.stringMatching(/^replicas: 3/)]);
  await eventually(status).toContain('snapshot');

  await window.page.getByText('Preview, then fix').click();
  await window.page
    .locator('.gettingStartedContainer')
    .getByRole('button', { name: 'Preview Apply', exact: true })
    .click();
  await eventually(() => textOf(window.view('predicted.yaml'))).toMatch(/replicas: 3 +# conflict/);

  await window.click(editor, /^\s*replicas$/);
  await window.fix(editor, /Remove replicas/);
  await eventually(() => underlined(editor, 'error')).toEqual([]);
  await window.press('Control+s');
  await window.page.locator('.tab.dirty').waitFor({ state: 'detached' });
});

test('a trusted workspace can neither choose a kubeconfig, as the user can, nor have a Secret logged', async () => {
  const settings = {
    'applylens.kubeconfig': plane.readerKubeconfig,
    'vs-kubernetes': { 'vs-kubernetes.kubeconfig': plane.readerKubeconfig },
    'applylens.trace.server': 'verbose',
  };
  const manifest = 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: any\nstringData:\n  key: s3cret-marker\n';
  const before = requests().length;
  window = await vscode.open(
    vscode.write('cloned', { '.vscode/settings.json': JSON.stringify(settings), 'secret.yaml': manifest }),
  );
  await window.openFile('secret.yaml');
  await trustFolder();
  await window.openFile('secret.yaml');
  await eventually(status).toContain('not checked: no kubeconfig');
  const editor = window.editor('secret.yaml');
  await window.click(editor, 'kind');
  await window.fix(editor, /Check with no cluster/);
  await eventually(status).toContain('offline · kubectl apply');
  await window.status.click();
  await window.pick('Check Against a Cluster');
  await eventually(status).toContain('not checked: no kubeconfig');
  expect(requests()).toHaveLength(before);

  vscode.configure({}, { 'applylens.kubeconfig': plane.readerKubeconfig });
  await eventually(status).toContain('reader · kubectl apply');
  await eventually(() => vscode.log()).toContain('textDocument/didOpen');
  expect(vscode.log()).not.toContain('s3cret-marker');
});

test('nothing is contacted or run before the folder is trusted and the login is allowed', async () => {
  const ran = join(vscode.dir, 'login-ran');
  const credential = {
    apiVersion: 'client.authentication.k8s.io/v1',
    kind: 'ExecCredential',
    status: { token: 'reader-token' },
  };
  const exec = {
    apiVersion: credential.apiVersion,
    command: 'sh',
    args: [join(vscode.dir, 'user/login.sh')],
    interactiveMode: 'Never',
  };
  const kubeconfig = {
    ...JSON.parse(readFileSync(plane.readerKubeconfig, 'utf8')),
    users: [{ name: 'reader', user: { exec } }],
  };
  vscode.write('user', {
    'login.sh': `touch '${ran}'\necho '${JSON.stringify(credential)}'\n`,
    kubeconfig: JSON.stringify(kubeconfig),
  });
  vscode.configure({ 'vs-kubernetes': { 'vs-kubernetes.kubeconfig': '${userHome}/user/kubeconfig' } });
  const before = requests().length;
  window = await vscode.open(vscode.write('untrusted', { 'web.yaml': await contested(plane, 'web') }));
  const editor = await window.openFile('web.yaml');
  await eventually(status).toContain('not checked: untrusted');
  expect(await window.notification('logs in by running').count()).toBe(0);

  await trustFolder();
  await window.openFile('web.yaml');
  await eventually(status).toContain('may Apply Lens log in?');
  // The question leaves the screen after a while, and the status bar brings it back.
  await window.status.click();
  const question = window.page.locator('.notification-list-item:visible', {
    hasText: /"reader" logs in by running "sh/,
  });
  await question.getByRole('button', { name: 'Not Now' }).click();
  await eventually(status).toContain('not checked: login needed');
  expect(existsSync(ran)).toBe(false);
  expect(requests()).toHaveLength(before);

  await window.command('Apply Lens: Restart');
  await question.getByRole('button', { name: 'Allow' }).click();
  await eventually(() => underlined(editor, 'error')).toEqual(['replicas: 3']);
  expect(existsSync(ran)).toBe(true);

  // A new server would ask again, if the answer were not remembered.
  const seen = requests().length;
  await window.command('Apply Lens: Restart');
  await eventually(() => requests().length).toBeGreaterThan(seen);
  await eventually(() => underlined(editor, 'error')).toEqual(['replicas: 3']);
  expect(await question.count()).toBe(0);
});
