import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { helm, kustomize } from '../../scripts/programs';
import { type App, install, MISHAPS } from '../live/audit/mess';
import { ControlPlane } from '../support/control-plane';
import { startControllers } from '../support/controllers';
import { branched, change } from '../support/git';
import { run } from '../support/run';
import { eventually, pictureIfFailed } from './checks';
import { CodeServer } from './code-server';
import { deployFleet } from './fleet';
import { AS_CI, autoscale, contested, deployment } from './shop';
import { colourOfText, decorations, textOf, underlined, type Workbench } from './workbench';

// One window with nothing configured, whose kubeconfig is that of a user who may only read.
let plane: ControlPlane;
let vscode: CodeServer;
let window: Workbench;
let folder: string;

beforeAll(async () => {
  plane = await ControlPlane.start();
  vscode = await CodeServer.start({ kubeconfig: plane.readerKubeconfig, programs: [helm(4), kustomize()] });
  folder = vscode.write('shop', { 'compose-like.yaml': 'services:\n  cache:\n    image: redis\n' });
  window = await vscode.open(folder);
});

afterEach(async (context) => {
  await pictureIfFailed(vscode.frontWindow, context);
  if (context.task.result?.state !== 'fail') return window.tidy();
  // What a failed test has picked or left open must not fail the next one.
  await window.close();
  window = await vscode.open(folder);
});

afterAll(async () => {
  await vscode?.stop();
  await plane?.stop();
});

function open(file: string, text: string) {
  vscode.write('shop', { [file]: text });
  return window.openFile(file);
}

async function openContested(name: string) {
  const editor = await open(`${name}.yaml`, await contested(plane, name));
  await eventually(() => underlined(editor, 'error')).toEqual(['replicas: 3']);
  // The code lens comes last, and moves every line below it.
  await eventually(() => lens(editor).innerText()).toMatch(/refused/);
  return editor;
}

async function openApplied(name: string) {
  await plane.must([...AS_CI, '-f', '-'], deployment(name));
  const editor = await open(`${name}.yaml`, deployment(name));
  await eventually(() => lens(editor).innerText()).toMatch(/no.change/);
  return editor;
}

const lens = (editor) => editor.locator('.codelens-decoration a').first();
const status = () => window.status.innerText();
const treeRow = (text: string | RegExp) =>
  window.page.locator('.pane', { hasText: 'Field Ownership' }).getByRole('treeitem').filter({ hasText: text }).first();

async function helmAsAdmin(...words: string[]) {
  const { status, stderr } = await run(helm(4), words, { env: { ...plane.env, HOME: plane.dir }, cwd: folder });
  expect(status, stderr).toBe(0);
}

describe('the main job', () => {
  test('a Deployment whose replicas an autoscaler has taken', async () => {
    const editor = await openContested('web');
    const apply = () => plane.kubectl([...AS_CI, '-f', join(folder, 'web.yaml')]);
    expect((await apply()).stderr).toContain('conflict');
    await eventually(status).toMatch(/reader · kubectl apply --server-side/);

    const hover = await window.hover(editor, 'replicas');
    await eventually(() => hover.innerText()).toMatch(/Owned by kube-controller-manager.*autoscaler/);
    await eventually(() => hover.innerText()).toMatch(/live 5 · this file 3[^]*refused/);

    await window.click(editor, 'replicas');
    const fixes = await (await window.lightBulb(editor)).allInnerTexts();
    expect(fixes.join('\n')).toMatch(/Remove replicas[^]*Match the live value 5/);
    await window.press('Escape');

    await window.page.getByRole('button', { name: /^Preview Apply/ }).click();
    await eventually(() => textOf(window.view('predicted.yaml'))).toMatch(/conflict[^]*replicas: 3/);
    // A comment's usual green cannot be read on an added line.
    const colourOf = (text: string) => colourOfText(window.view('predicted.yaml'), text);
    await eventually(async () => (await colourOf('conflict: ')) === (await colourOf('# Nothing'))).toBe(false);

    await window.click(editor, 'replicas');
    await window.fix(editor, /Remove replicas/);
    await eventually(() => underlined(editor, 'error')).toEqual([]);
    await eventually(() => textOf(window.view('predicted.yaml'))).not.toMatch(/conflict|replicas: 3/);
    await window.press('Control+s');
    await eventually(() => readFileSync(join(folder, 'web.yaml'), 'utf8')).toBe(
      deployment('web').replace('  replicas: 3\n', ''),
    );

    expect(await apply()).toMatchObject({ status: 0 });
    expect(await plane.must(['get', 'deployment', 'web', '-o', 'jsonpath={.spec.replicas}'])).toBe('5');
  });

  test('a scale changes the diagnostics, the code lens and an open preview, with no edit', async () => {
    const editor = await openApplied('live');
    await lens(editor).click();
    await eventually(() => textOf(window.view('predicted.yaml'))).toMatch(/^# After: Deployment default\/live/);
    expect(await underlined(editor, 'error')).toEqual([]);

    await autoscale(plane, 'live', 7);
    await eventually(() => underlined(editor, 'error')).toEqual(['replicas: 3']);
    await eventually(() => lens(editor).innerText()).toMatch(/refused/);
    await eventually(() => window.page.locator('.monaco-diff-editor').innerText()).toMatch(/replicas:\s7/);

    await window.page.locator('.tab', { hasText: 'live.yaml' }).click({ button: 'middle' });
    await eventually(() => textOf(window.view('predicted.yaml'))).toMatch(/^# Not checked: the manifest is closed/);
  });

  test('the other two previews show the other ways to apply', async () => {
    const editor = await openContested('modes');
    await window.command('Apply Lens: Preview Apply (Client-Side)');
    await eventually(() => textOf(window.view('predicted.yaml'))).toMatch(/kubectl apply(?! --server)[^]*replicas: 3/);

    await editor.locator('.view-line').first().click({ button: 'right' });
    await window.menu('Apply Lens', 'Preview Apply (Server-Side)');
    await eventually(() => textOf(window.view('predicted.yaml'))).toMatch(/--server-side[^]*conflict/);
  });

  test('the forcing command is copied, and works', async () => {
    const editor = await openContested('forced');
    await window.click(editor, 'replicas');
    await window.fix(editor, /--force-conflicts/);
    const copied = () => window.page.evaluate('navigator.clipboard.readText()');
    await eventually(copied).toMatch(/^kubectl .*--force-conflicts/);
    await eventually(() => underlined(editor, 'error')).toEqual(['replicas: 3']);

    // It runs as it was copied, for a user whose context can write.
    const command = String(await copied());
    expect(await run('sh', ['-c', command], { env: plane.env, cwd: folder })).toMatchObject({ status: 0 });
    await eventually(() => underlined(editor, 'error')).toEqual([]);
  });

  test("a finding's code leads to its section of the manual", async () => {
    const hover = await window.hover(await openContested('linked'), 'replicas');
    await hover.locator('a.code-link').click();
    const page = window.page.frameLocator('iframe.webview').frameLocator('#active-frame');
    const top = async () =>
      Math.abs(await page.locator('#ssa-conflict').evaluate((e) => e.getBoundingClientRect().top));
    await eventually(top).toBeLessThan(100);
  });

  test('Confirm With Server, without the right to patch, leaves the local answer standing', async () => {
    const editor = await openContested('confirmed');
    expect(plane.audit().filter(({ requestURI }) => requestURI.includes('dryRun'))).toEqual([]);
    plane.dryRunsAskedFor = true;
    await window.command('Apply Lens: Confirm With Server');
    expect(await window.notification('default/confirmed').innerText()).toMatch(
      /^Not confirmed\. A dry run takes the right/,
    );
    expect(plane.audit().some(({ requestURI }) => /confirmed\?.*dryRun=All/.test(requestURI))).toBe(true);
    await eventually(() => underlined(editor, 'error')).toEqual(['replicas: 3']);

    // On a preview it asks about the apply that is shown there.
    await window.command('Apply Lens: Preview Apply (Client-Side)');
    await eventually(() => textOf(window.view('predicted.yaml'))).toMatch(/kubectl apply(?! --server)/);
    await window.command('Apply Lens: Confirm With Server');
    const lastDryRun = () => plane.audit().findLast(({ requestURI }) => requestURI.includes('dryRun'))?.requestURI;
    await eventually(lastDryRun).toContain('fieldManager=kubectl-client-side-apply');
  });
});

describe('ownership', () => {
  test('the tree and the lens keep up while others write many times a second', async () => {
    const editor = await openApplied('busy');
    await window.command('Explorer: Focus on Field Ownership View');
    await treeRow(/^ci/).waitFor();
    let isBusy = true;
    const writing = (async () => {
      for (let round = 0; isBusy; round++) await Promise.all([autoscale(plane, 'busy', 5 + (round % 2)), sleep(110)]);
    })();
    onTestFinished(() => ((isBusy = false), writing));
    await eventually(() => lens(editor).innerText()).toMatch(/refused/);
    await treeRow(/^kube-controller-manager/).waitFor();
  });

  test('blame notes the current line, and colours the whole file on request', async () => {
    const editor = await openContested('blamed');
    await plane.must(
      ['apply', '--server-side', '--field-manager=other', '-f', '-'],
      deployment('blamed').replace(/ {2}replicas.*\n/, ''),
    );
    const added = async (word: string, side) => (await decorations(editor, word, side))[0];
    await window.click(editor, 'replicas');
    await eventually(async () => (await added('replicas', 'after'))?.content).toMatch(/kube-controller-manager/);
    expect(await added('image', 'after')).toBeUndefined();

    await window.command('Apply Lens: Toggle File Blame');
    await eventually(async () => (await added('image', 'before'))?.content).toMatch(/ci \+1/);
    expect((await added('replicas', 'before')).color).not.toBe((await added('image', 'before')).color);
    // Beside a preview, the column leaves its room to the text.
    expect((await added('replicas', 'before')).content).toContain('kube-controller');
    await window.command('Apply Lens: Preview Apply');
    await eventually(async () => (await added('replicas', 'before'))?.content).toMatch(/^"▎.{1,9}"$/);
    await window.command('Apply Lens: Toggle File Blame');
    await eventually(() => added('image', 'before')).toBeUndefined();
  });

  test('the ownership view shows what the file lacks, and follows the cluster', async () => {
    await openApplied('viewed');
    await window.command('Apply Lens: Show Ownership');
    const view = () => textOf(window.view('owners'));
    await eventually(view).toMatch(/^ci +│ +replicas: 3$/m);
    await eventually(view).toMatch(/│ +progressDeadlineSeconds: 600/);
    await eventually(() => window.page.locator('[id="status.editor.mode"]').innerText()).toContain('Field Ownership');
    await autoscale(plane, 'viewed', 4);
    await eventually(view).toMatch(/^kube-controller-manager.*│ +replicas: 4$/m);
  });

  test('the tree leads to a line, and calls out a fight', async () => {
    const editor = await openApplied('tree');
    await window.command('Explorer: Focus on Field Ownership View');
    await treeRow(/^ci/).click();
    await treeRow('spec.replicas').click();
    await eventually(() => window.page.locator('[id="status.editor.selection"]').innerText()).toContain('Ln 7,');
    await treeRow(/^ci/).click();

    for (const replicas of [5, 6]) {
      await autoscale(plane, 'tree', replicas);
      await eventually(() => lens(editor).innerText()).toMatch(/refused/);
      await plane.must([...AS_CI, '--force-conflicts', '-f', '-'], deployment('tree'));
      await eventually(() => lens(editor).innerText()).toMatch(/no.change/);
    }
    await eventually(() => treeRow('Fight over spec.replicas').innerText()).toContain('ci and kube-controller-manager');
    await eventually(() => treeRow('→ ci').innerText()).toMatch(/\d:\d\d:\d\d/);
  });
});

describe('choosing', () => {
  async function choose(entry: string, option: string) {
    await window.status.click();
    await window.pick(entry);
    await window.pick(option);
  }

  test('the status bar picks an applier and a context, and the kubeconfig stays as it is', async () => {
    const kubeconfig = readFileSync(plane.readerKubeconfig, 'utf8');
    const editor = await openContested('picked');
    await choose('Select Applier…', 'kubectl apply');
    await eventually(() => underlined(editor, 'warning')).toEqual(['replicas: 3']);
    await choose('Select Applier…', 'kubectl apply --server-side');
    await window.answer('Field manager', 'ci');
    await eventually(() => underlined(editor, 'error')).toEqual(['replicas: 3']);
    await choose('Select Applier…', 'Default');

    await choose('Select Context…', 'nobody');
    await eventually(status).toContain('nobody · not checked: forbidden');
    await window.reload();
    await window.openFile('picked.yaml');
    await eventually(status).toContain('nobody · not checked: forbidden');
    await choose('Select Context…', 'Default');
    await eventually(status).toContain('reader · kubectl apply --server-side');
    expect(readFileSync(plane.readerKubeconfig, 'utf8')).toBe(kubeconfig);
  });

  test('JSON and unsaved documents are checked, and other YAML gets nothing', async () => {
    const json = await plane.must(
      ['create', '--dry-run=client', '-o', 'json', '-f', '-'],
      await contested(plane, 'json'),
    );
    const editor = await open('manifest.json', json);
    await eventually(() => underlined(editor, 'error')).toEqual(['"replicas": 3,']);

    await window.openFile('compose-like.yaml');
    await window.status.waitFor({ state: 'hidden' });
    await eventually(() => window.page.getByRole('button', { name: /^Preview Apply/ }).count()).toBe(0);

    await window.command('File: New Untitled Text File');
    await window.command('Change Language Mode');
    await window.page.keyboard.type('yaml');
    await window.pick('YAML');
    await window.paste(deployment('json'));
    await eventually(() => underlined(window.page.locator('.monaco-editor.focused'), 'error')).toEqual(['replicas: 3']);
  });

  test('Check Workspace reports on files that are not open', async () => {
    vscode.write('shop', { 'apps/closed.yaml': await contested(plane, 'closed') });
    await window.command('Apply Lens: Check Workspace');
    await window.notification(/\d+ objects?: \d+ findings?/).waitFor();
    await window.page.getByPlaceholder(/^Filter \(e\.g\. text/).fill('closed.yaml');
    const problems = () => window.page.locator('.markers-panel').innerText();
    await eventually(problems).toMatch(/closed\.yaml[^]*ssa-conflict/);
    // It follows the context, and the cluster.
    await window.command('Apply Lens: Select Context…');
    await window.pick('nobody');
    await eventually(problems).toMatch(/closed\.yaml[^]*is forbidden/);
    await window.command('Apply Lens: Select Context…');
    await window.pick('Default');
    await eventually(problems).toMatch(/closed\.yaml[^]*ssa-conflict/);
    await autoscale(plane, 'closed', 3);
    await eventually(problems).not.toContain('ssa-conflict');
    await window.command('View: Toggle Panel Visibility');
  });

  test('Audit Cluster shows a hotfix in a tree, with its owners one click away', async () => {
    const namespace = await plane.namespace('audited');
    const app: App = { namespace, name: 'web', by: 'apply', setsReplicas: true };
    await install(plane, app);
    await MISHAPS.hotfix(plane, app);
    await window.command('Apply Lens: Audit Cluster');
    await window.pick('Another namespace…');
    await window.page.locator('.quick-input-message', { hasText: 'Namespace' }).waitFor();
    await window.page.keyboard.type(`${namespace}\n`);
    await window.pick('A move to server-side apply');
    const rows = window.page.locator('.part.panel').getByRole('treeitem');
    await eventually(() => rows.first().innerText()).toMatch(/what kubectl applies in audited\s*not ready/);
    await rows.filter({ hasText: 'Deployment audited/web' }).click();
    await eventually(() => textOf(window.view('owners'))).toMatch(/kubectl-set/);
    await eventually(() => rows.allInnerTexts()).toContainEqual(expect.stringMatching(/^image.*will be refused/s));
    await window.command('View: Toggle Panel Visibility');
  });

  test('a change to replicaCount in the values of a chart is flagged there', async () => {
    await helmAsAdmin('create', 'site');
    await helmAsAdmin('install', 'site', 'site', '--server-side=false');
    await autoscale(plane, 'site', 5);
    const editor = await window.openFile('site/values.yaml');
    await window.retype(editor, 'replicaCount', 'replicaCount: 2');
    await eventually(() => underlined(editor, 'warning')).toEqual(['replicaCount: 2']);
    await eventually(async () => (await window.hover(editor, 'replicaCount')).innerText()).toMatch(/from 5 to 2/);
  });

  test('a values file that fits neither release asks which, and writes the rule', async () => {
    await helmAsAdmin('create', 'twice');
    for (const release of ['blue', 'green']) await helmAsAdmin('install', release, 'twice');
    vscode.write('shop', { 'twice/values-next.yaml': 'replicaCount: 4\n' });
    await window.openFile('twice/values-next.yaml');
    await eventually(status).toContain('choose a release');
    await choose('Select Release…', 'green');
    await eventually(status).toMatch(/reader · helm upgrade/);
    expect(readFileSync(join(folder, '.applylens.yaml'), 'utf8')).toMatch(/--release[= ]green.*values-next\.yaml/s);
  });

  test('a change to the count in an overlay is flagged there, and its base offers each overlay', async () => {
    const overlay = (name: string) =>
      `resources:\n  - ../../base\nnameSuffix: -${name}\nreplicas:\n  - name: api\n    count: 5\n`;
    vscode.write('shop', {
      'base/kustomization.yaml': 'resources:\n  - api.yaml\n',
      'base/api.yaml': deployment('api'),
      'overlays/eu/kustomization.yaml': overlay('eu'),
      'overlays/us/kustomization.yaml': overlay('us'),
    });
    await plane.must(['apply', '-k', join(folder, 'overlays/eu')]);
    await autoscale(plane, 'api-eu', 6);
    const editor = await window.openFile('overlays/eu/kustomization.yaml');
    await window.retype(editor, 'count', 'count: 2');
    await eventually(() => underlined(editor, 'warning')).toEqual(['count: 2']);
    await eventually(async () => (await window.hover(editor, 'count')).innerText()).toMatch(/from 6 to 2/);

    const base = await window.openFile('base/api.yaml');
    await eventually(status).toContain('all 2 units');
    await choose('Select Overlay…', 'overlays/us');
    await eventually(status).toContain('only overlays/us');
    await eventually(() => lens(base).innerText()).toMatch(/creat/);
  });

  test('each folder of a workspace has its own settings', async () => {
    const text = await contested(plane, 'twofold');
    const settings = JSON.stringify({ 'applylens.flags': '--applier=kubectl' });
    const both = vscode.write('both', {
      'one/first.yaml': text,
      'two/second.yaml': text,
      'two/.vscode/settings.json': settings,
      'both.code-workspace': JSON.stringify({ folders: [{ path: 'one' }, { path: 'two' }] }),
    });
    const other = await vscode.open(join(both, 'both.code-workspace'));
    onTestFinished(() => other.close());
    const first = await other.openFile('first.yaml');
    await eventually(() => underlined(first, 'error')).toEqual(['replicas: 3']);
    const second = await other.openFile('second.yaml');
    await eventually(() => underlined(second, 'warning')).toEqual(['replicas: 3']);
  });
});

describe('a fix in another file', () => {
  /** A release whose replicas were scaled by hand. */
  async function scaledChart(name: string, template: string) {
    vscode.write(`shop/${name}`, {
      'Chart.yaml': `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`,
      'values.yaml': 'count: 3\n',
      [`templates/${template}`]: deployment(name).replace('replicas: 3', 'replicas: {{ .Values.count }}'),
    });
    await helmAsAdmin('install', name, name);
    await autoscale(plane, name, 5);
  }

  test('opens the closed file that it edits, and clears its finding', async () => {
    await scaledChart('shut', 'web.gotmpl');
    const values = await window.openFile('shut/values.yaml');
    await eventually(() => underlined(values, 'error')).toEqual(['count: 3']);
    await eventually(() => lens(values).innerText()).toMatch(/refused/);
    await window.click(values, 'count');
    await window.fix(values, /Remove replicas/);
    const template = window.editor('templates/web.gotmpl');
    await eventually(() => textOf(template)).toBe(deployment('shut').replace('  replicas: 3\n', ''));
    await window.openFile('shut/values.yaml');
    await eventually(() => lens(values).innerText()).toMatch(/no.change/);
    await eventually(() => underlined(values, 'error')).toEqual([]);
  });

  test('is refused if that file changes while the light bulb is open', async () => {
    await scaledChart('stale', 'web.helm');
    const template = await window.openFile('stale/templates/web.helm');
    await eventually(() => underlined(template, 'error')).toEqual(['replicas: {{ .Values.count }}']);
    await eventually(() => window.page.locator('[id="status.editor.mode"]').innerText()).toContain('helm');
    await eventually(() => lens(template).innerText()).toMatch(/refused/);
    await window.click(template, 'replicas');
    await window.fix(template, /Match the live value/, () =>
      vscode.write('shop/stale', { 'values.yaml': 'extra: 1\ncount: 3\n' }),
    );
    await window.notification('values.yaml has changed since this fix was made').waitFor();
    expect(await window.page.locator('.tab.dirty').count()).toBe(0);
  });
});

test('a real autoscaler takes replicas, and the editor sees it happen', async () => {
  const editor = await openApplied('scaled');
  await plane.must(['delete', 'hpa', '--all']);
  await plane.must(['autoscale', 'deployment', 'scaled', '--min=4', '--max=9']);
  onTestFinished(startControllers(plane, ['horizontalpodautoscaling']));
  await eventually(() => underlined(editor, 'error')).toEqual(['replicas: 3']);
  const hover = await window.hover(editor, 'replicas');
  await eventually(() => hover.innerText()).toMatch(/live 4[^]*kube-controller-manager.*the autoscaler scaled/);
});

test('a repository of Flux and of an Argo CD app of apps needs no configuration', async () => {
  const root = join(vscode.dir, 'fleet');
  await deployFleet(plane, root);
  await window.close();
  window = await vscode.open(root);
  for (const [app, tool, kind] of [
    ['shop', 'Flux', 'Kustomization'],
    ['blog', 'Argo CD', 'Application'],
  ] as const) {
    const editor = await window.openFile(`${app}/maps.yaml`);
    const lenses = async () =>
      (await editor.locator('.codelens-decoration').allInnerTexts()).join().replace(/\s/g, ' ');
    await eventually(lenses).toMatch(/no change[^]*no change/);
    await eventually(status).toContain(tool);
    await window.retype(editor, 'size', 'size: large');
    await eventually(lenses).toContain(`default/${app} · changes 1 field · by ${kind} ${app}`);
    await window.press('Control+Shift+End', 'Delete');
    await eventually(lenses).toContain(`default/${app}-old · deletes the object`);
    await eventually(() => underlined(editor, 'warning')).toHaveLength(1);
  }
  await window.openFile('drafts/idea.yaml');
  await eventually(status).toContain('not deployed');
});

test('a review and an open file follow the disk: any file that is read, also outside the open folder', async () => {
  const root = branched(
    vscode.write('outer', {
      '.applylens.yaml': 'rules:\n  - files: "app/**"\n    flags: -k app\n',
      'app/kustomization.yaml': 'resources: [../base, data]\n',
      'app/data/kustomization.yaml': 'resources: [map.yaml]\n',
      'app/data/map.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: outer-data\n',
      'base/kustomization.yaml': 'configMapGenerator:\n  - name: outer\n    files: [nginx.conf]\n',
      'base/nginx.conf': 'listen 80;\n',
    }),
  );
  await plane.must(['apply', '-k', join(root, 'app')]);
  await window.close();
  window = await vscode.open(join(root, 'app'));
  await window.command('Apply Lens: Review Changes…');
  await window.pick('main');
  const panel = () => window.page.locator('.part.panel').innerText();
  await eventually(panel).toMatch(/no changes/i);
  await window.page.locator('.explorer-folders-view').getByRole('treeitem', { name: 'kustomization.yaml' }).click();
  const editor = window.editor('app/kustomization.yaml');
  await eventually(() => lens(editor).innerText()).toMatch(/no.change/);

  change(root, { 'base/nginx.conf': 'listen 81;\n' });
  await eventually(panel).toContain('1 created');
  await eventually(() => editor.locator('.codelens-decoration').allInnerTexts()).toContainEqual(
    expect.stringMatching(/creat/),
  );
  // A folder that is moved away has one event, under its own name.
  renameSync(join(root, 'app/data'), join(vscode.dir, 'moved'));
  await eventually(panel).toMatch(/kustomization\.yaml:\d+: /);
  await eventually(() => underlined(editor, 'error')).toHaveLength(1);
});

test('Review Changes shows what merging would do, and follows unsaved edits', async () => {
  const files = { 'portal.yaml': deployment('portal'), 'retired.yaml': deployment('retired') };
  const root = branched(vscode.write('merge', files));
  await plane.must([...AS_CI, '-f', root]);
  change(root, { 'portal.yaml': files['portal.yaml'].replace(/image: .*/, 'image: portal:2'), 'retired.yaml': null });
  await window.close();
  window = await vscode.open(root, { width: 1500, height: 900 });
  const panel = window.page.locator('.part.panel');
  const row = (text: RegExp) => panel.getByRole('treeitem').filter({ hasText: text }).first();
  await window.command('Apply Lens: Review Changes…');
  await window.pick('main');
  await eventually(() => panel.innerText()).toContain('reader: 1 orphaned, 1 restart');
  await row(/retired: .*nothing prunes it/).waitFor();

  await row(/portal.*restarts 3 pods/).click();
  await eventually(() => textOf(window.view('predicted.yaml'))).toContain('It restarts 3 pods');
  await row(/portal.*restarts 3 pods/)
    .locator('.monaco-tl-twistie')
    .click();
  await row(/It restarts 3 pods/).click();
  const editor = window.editor('portal.yaml');
  await eventually(() => lens(editor).innerText()).toMatch(/changes.1.field.·.restarts.3.pods/);
  await window.retype(editor, 'replicas', 'replicas: 5');
  await row(/portal.*scales 3 → 5/).waitFor();
  const hover = await window.hover(editor, 'replicas');
  await eventually(() => hover.innerText()).toContain('It scales from 3 to 5 replicas.');
  expect(await hover.innerText()).not.toContain('restarts');
});
