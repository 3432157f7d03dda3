import { describe, expect, test } from 'vitest';
import { FULL_CAPABILITIES } from '../../support/lsp-client';
import { run } from '../../support/run';
import { containerPatch, eventually, openWatches, plane, productRequests, usePlane, Workbench } from './workbench';

usePlane();

describe('diagnostics', () => {
  test('a contested field is underlined, with no settings', async () => {
    const { document } = await (await Workbench.contested()).open(undefined, {});
    expect(await document.shows('ssa-conflict')).toEqual([
      {
        range: document.rangeOf('replicas: 3'),
        severity: 1,
        source: 'applylens',
        code: 'ssa-conflict',
        codeDescription: { href: expect.stringMatching(/findings\.md#ssa-conflict$/) },
        message: expect.stringMatching(/kubectl apply --server-side.*kube-controller-manager/),
      },
    ]);
  });

  test('they follow typing, which asks nothing of the cluster or the editor', async () => {
    await eventually(openWatches).toBe(0);
    const { client, document } = await (await Workbench.contested()).open();
    await document.shows('ssa-conflict');
    await eventually(() => productRequests().filter((line) => /^watch .*autoscalers/.test(line))).not.toEqual([]);
    await eventually(openWatches).toBe(1);
    const before = [productRequests(), client.all('workspace/configuration')];
    for (let round = 0; round < 10; round++) {
      document.replace('replicas: 3', 'replicas: 5');
      await document.shows();
      document.replace('replicas: 5', 'replicas: 3');
      await document.shows('ssa-conflict');
    }
    expect([productRequests(), client.all('workspace/configuration')]).toEqual(before);
  });

  test('a name is looked up only after a pause, whatever the editor asks meanwhile', async () => {
    const { document } = await (await Workbench.contested()).open();
    await document.shows('ssa-conflict');
    const asked = ['web', 'web-', 'web-x'].map((name, index) => {
      document.replace(`name: ${name}\n`, `name: ${name}${'-xy'[index]}\n`);
      return document.codeLenses();
    });
    for (const [lens] of await Promise.all(asked)) expect(lens?.command?.title).toContain('create');
    expect(
      new Set(
        productRequests()
          .join()
          .match(/web-\w*/g),
      ),
    ).toEqual(new Set(['web-xy']));
  });

  test('an edit of your own field raises nothing', async () => {
    const { document } = await (await Workbench.applied()).open();
    document.replace('nginx:1.27', 'nginx:1.28');
    expect(await document.diagnostics()).toEqual([]);
    expect((await document.codeLenses()).map(({ command }) => command?.title)).toEqual([
      'Apply · changes 1 field · restarts 3 pods',
    ]);
  });

  test('broken YAML keeps the last findings, on their lines', async () => {
    const { client, document } = await (await Workbench.contested()).open();
    await document.shows('ssa-conflict');
    document.replace('metadata:\n', 'metadata:\n  labels: "open\n');
    const diagnostics = await document.diagnostics((all) => all.some(({ code }) => code === undefined));
    expect(diagnostics.find(({ code }) => code === undefined)).toMatchObject({ severity: 1, source: 'applylens' });
    expect(diagnostics.find(({ code }) => code === 'ssa-conflict')?.range).toEqual(document.rangeOf('replicas: 3'));
    expect((await document.codeActions('replicas: 3')).filter(({ edit }) => edit)).toEqual([]);
    expect(diagnostics.find(({ code }) => code === 'ssa-conflict')?.message).toContain(
      'the last text that could be read',
    );
    for (const mode of ['configured', 'server-side']) {
      const { predicted } = await client.request('applylens/preview', { uri: document.uri, mode });
      expect(predicted).toMatch(/^# After: Deployment.*\n# Not checked: the text cannot be read/);
    }
  });
});

describe('hovers', () => {
  test('say who owns a field, its values, and what the apply will do', async () => {
    const { document } = await (await Workbench.contested()).open();
    expect((await document.hover('replicas'))?.split('  \n')).toEqual([
      '**spec.replicas** · live `5` · this file `3`',
      expect.stringMatching(/^Owned by \*\*kube-controller-manager\*\* \(Update through \/scale\): .*autoscaler/),
      '`kubectl apply --server-side --field-manager=ci` on `reader`: **refused, conflict**',
    ]);
  });

  test("give the object's outcome on its kind and name", async () => {
    const { document } = await (await Workbench.contested()).open();
    expect(await document.hover('kind')).toMatch(/^\*\*Deployment .*web\*\* +\n.*\*\*refused: 1 conflict\*\*$/);
    expect(await document.hover('name: web')).toMatch(/\nNo manager can own it +\n.*\*\*refused: 1 conflict\*\*$/);
  });

  test('work inside lists, and say how a list merges', async () => {
    const bench = await Workbench.applied();
    await bench.patch(containerPatch({ name: 'web', image: 'nginx:1.28' }), 'kubectl-set');
    const { document } = await bench.open();
    expect(await document.hover('nginx')).toMatch(
      /live `"nginx:1.28"`.*\n.*\*\*kubectl-set\*\* \(Update, last wrote (just now|\d+ minutes? ago)\)/,
    );
    expect(await document.hover('containerPort')).toContain('Owned by **ci** (Apply');
    expect(await document.hover('containers')).toMatch(/by `name`/);
    expect(await document.hover('args')).toMatch(/replaced (as a )?whole/);
  });

  test('name every co-owner, and say when a field is new', async () => {
    const bench = await Workbench.applied();
    await bench.apply(bench.deployment(), ['--server-side', '--field-manager=ops']);
    const flags = '# applylens: --server-side --field-manager=ci\n';
    const { document } = await bench.open(flags + bench.deployment().replace('spec:\n', 'spec:\n  paused: true\n'));
    expect(await document.hover('replicas')).toMatch(/Owned by \*\*(ci|ops)\*\*.*\nShared with \*\*(?!\1)(ci|ops)\*\*/);
    expect(await document.hover('paused')).toContain('Not in the cluster');
  });
});

describe('quick fixes', () => {
  test.each([
    [/^Remove replicas/, 'selector:'],
    [/^Match the live value 5/, 'replicas: 5 # enough for a quiet day'],
  ])('after %s a real apply succeeds, and keeps the 5', async (title, kept) => {
    const bench = await Workbench.contested();
    const { document } = await bench.open();
    await expect(bench.apply(document.text)).rejects.toThrow('conflict');
    document.apply((await document.codeActions('replicas')).find((action) => title.test(action.title))!.edit!);
    await document.shows();
    expect(document.text).toContain(kept);
    await bench.apply(document.text);
    expect((await bench.live()).spec.replicas).toBe(5);
  });

  test('forcing is only a command to copy, and it works', async () => {
    const bench = await Workbench.contested();
    const { document } = await bench.open();
    const actions = await document.codeActions('replicas');
    expect(actions[0]).toMatchObject({ kind: 'quickfix', isPreferred: true, diagnostics: [{ code: 'ssa-conflict' }] });
    const force = actions.find(({ title }) => title.includes('--force-conflicts'))!;
    expect(force).toMatchObject({ isPreferred: false, command: { command: 'applylens.copyCommand' } });
    expect(force.edit).toBeUndefined();
    await runAsAdmin(force.command!.arguments![0], bench);
    expect((await bench.live()).spec.replicas).toBe(3);
  });

  test('a fix for all conflicts is offered once', async () => {
    const bench = await Workbench.contested();
    await bench.patch(containerPatch({ name: 'web', image: 'nginx:1.28' }), 'kubectl-set');
    const { document } = await bench.open();
    const actions = await document.codeActions(document.text);
    const forAll = actions.filter(({ title, edit }) => edit && /^Match the live values/.test(title));
    expect(forAll.map(({ diagnostics }) => diagnostics?.length)).toEqual([2]);
    document.apply(forAll[0]!.edit!);
    await document.shows();
    await bench.apply(document.text);
  });

  test('under client-side apply the line is removed only after the hand-over has run', async () => {
    const bench = await Workbench.contested([]);
    const { document } = await bench.open();
    await document.shows('silent-overwrite');
    const offered = async (title: RegExp) => (await document.codeActions('replicas')).find((a) => title.test(a.title));
    const handOver = (await offered(/^Hand replicas over.*step 1 of 2/))!;
    expect([handOver.edit, handOver.isPreferred, await offered(/^Remove/)]).toEqual([undefined, false, undefined]);
    await runAsAdmin(handOver.command!.arguments![0], bench);
    await eventually(() => offered(/^Remove replicas.*stays 5/)).toMatchObject({ isPreferred: true });
    document.apply((await offered(/^Remove replicas/))!.edit!);
    await document.shows();
    await bench.apply(document.text, []);
    expect((await bench.live()).spec.replicas).toBe(5);
  });

  test("a changed selector goes back together with the pods' labels", async () => {
    const bench = await Workbench.applied();
    const { document } = await bench.open(bench.deployment().replaceAll('app: web', 'app: shop'));
    await document.shows('apply-rejected');
    const actions = await document.codeActions('selector');
    expect(actions.map(({ title }) => title).join('\n')).toMatch(
      /^Match the live selector.*\n.*deletes the Deployment/,
    );
    document.apply(actions[0]!.edit!);
    expect(document.text).toBe(bench.deployment());
  });

  test('a value that YAML misreads is quoted', async () => {
    const bench = await Workbench.create();
    const { document } = await bench.open(bench.configMap('country: no'));
    await document.shows('apply-rejected');
    document.apply((await document.codeActions('country')).find(({ title }) => /quote/i.test(title))!.edit!);
    await document.shows();
    await bench.apply(document.text);
    expect(await plane.must(['get', '-f', '-', '-o', 'json'], document.text)).toContain('"country": "no"');
  });

  test('a finding can be ignored on its line', async () => {
    const { document } = await (await Workbench.contested([])).open();
    const ignore = (await document.codeActions('replicas')).find(({ title }) => /^Ignore/.test(title))!;
    document.apply(ignore.edit!);
    await document.shows();
    expect(document.text).toMatch(/replicas: 3 #.*applylens: --ignore[ =]silent-overwrite/);
  });

  test('edits carry the version, and none is offered on save or on other lines', async () => {
    const { document } = await (await Workbench.contested()).open(undefined, { capabilities: FULL_CAPABILITIES });
    const [first] = await document.codeActions('replicas', ['quickfix']);
    expect(first?.edit?.documentChanges).toMatchObject([{ textDocument: { uri: document.uri, version: 1 } }]);
    expect(await document.codeActions('replicas', ['source.fixAll'])).toEqual([]);
    expect(await document.codeActions('selector')).toEqual([]);
  });
});

describe('previews', () => {
  test('show live against predicted under the outcome, with no bookkeeping', async () => {
    const { client, document } = await (await Workbench.contested([])).open();
    const preview = (mode: string) => client.request('applylens/preview', { uri: document.uri, mode });
    const { live, predicted } = await preview('configured');
    const changed = predicted.split('\n').filter((line: string) => !live.split('\n').includes(line));
    expect(changed).toEqual([expect.stringMatching(/^# After: Deployment .*web on reader$/), '  replicas: 3']);
    expect(live).not.toMatch(/managedFields:|resourceVersion:|last-applied-configuration:/);
    expect(predicted).toMatch(/^#.*kube-controller-manager/m);
    expect((await preview('server-side')).predicted).toMatch(/^#.*(conflict|refuse)/m);
    expect((await preview('client-side')).predicted).toBe(predicted);
    await document.shows('silent-overwrite');
  });

  test('name each conflict with its owner, and mark its line', async () => {
    const bench = await Workbench.contested();
    await bench.patch(containerPatch({ name: 'web', image: 'nginx:1.28' }), 'hotfix');
    const { client, document } = await bench.open();
    const { predicted } = await client.request('applylens/preview', { uri: document.uri });
    expect(predicted).toMatch(/^# Conflict: spec.replicas, with[\s#]+kube-controller-manager/m);
    expect(predicted.split('\n').filter((line: string) => line.includes('# conflict'))).toEqual([
      '  replicas: 3  # conflict: kube-controller-manager/scale',
      expect.stringMatching(/image: nginx:1.27 +# conflict: hotfix$/),
    ]);
  });

  test('open from a lens above the first key of each object', async () => {
    const bench = await Workbench.create();
    const exported = 'apiVersion: v1\ndata:\n  a: b\nkind: ConfigMap\nmetadata:\n  name: exported\n';
    const { document } = await bench.open(`# about\n${bench.deployment()}---\n${exported}`);
    const lines = (await document.codeLenses()).map(({ range }) => range.start.line);
    expect(lines).toEqual([1, document.rangeOf('apiVersion: v1').start.line]);
  });

  test('are of the object at the cursor', async () => {
    const bench = await Workbench.applied();
    const { client, document } = await bench.open(`${bench.deployment()}---\n# next\n${bench.configMap('a: b')}`);
    const at = async (piece: string) => {
      const params = { uri: document.uri, mode: 'configured', position: document.rangeOf(piece).start };
      return (await client.request('applylens/preview', params)).title.split(' ')[0];
    };
    expect([await at('ports'), await at('# next'), await at('a: b')]).toEqual(['Deployment', 'ConfigMap', 'ConfigMap']);
  });
});

/** A fix's command names the context that was checked, so here that name stands for the admin. */
async function runAsAdmin(command: string, bench: Workbench): Promise<void> {
  const KUBECONFIG = bench.kubeconfig((config) =>
    config.users.forEach(({ user }: any) => (user.token = 'admin-token')),
  );
  const { status, stderr } = await run('sh', ['-ec', command], {
    env: { ...plane.env, KUBECONFIG },
    cwd: bench.folder,
  });
  expect(status, `${command}\n${stderr}`).toBe(0);
}
