import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LspDocument } from '../support/lsp-client';
import { configMap, largeDefinition } from './manifests';
import { duration, median, repeated, type Row, timed } from './row';
import type { Stage } from './stage';

/** VS Code itself waits 300 ms before it shows a hover. */
const STALL_MS = 300;
const EDITS = 5;
/** Otherwise the file is taken to be applied by the object's only manager. */
const AS_KUBECTL = '# applylens: --server-side --field-manager=kubectl\n';

interface LargeFile {
  work: string;
  text: string;
  /** The piece whose last character is typed over. */
  edited: string;
  conflicts: number;
}

export async function largeFiles(stage: Stage): Promise<Row[]> {
  const namespace = await stage.plane.namespace('keys');
  const keys = (name: string, value: string) => configMap(namespace, name, 10_000, value);
  const definition = largeDefinition();
  await stage.apply('/apis/apiextensions.k8s.io/v1/customresourcedefinitions/giants.example.com', definition);
  await stage.apply('/api/v1/namespaces/keys/configmaps/ours', keys('ours', 'value'));
  await stage.apply('/api/v1/namespaces/keys/configmaps/theirs', keys('theirs', 'other'), 'operator');
  const files: LargeFile[] = [
    { work: 'a 1 MB CRD', text: definition, edited: 'maxLength: 253', conflicts: 0 },
    { work: '10,000 keys', text: keys('ours', 'value'), edited: 'value-19', conflicts: 0 },
    { work: '10,000 conflicts', text: AS_KUBECTL + keys('theirs', 'value'), edited: 'value-19', conflicts: 10_000 },
  ];
  return repeated(files.length, (i) => hoverBeside(stage, files[i]!));
}

/** Hovers in a small file all the time that a large one is opened and edited. */
export async function hoverBeside(stage: Stage, large: LargeFile): Promise<Row> {
  const { file } = await stage.oneDeployment();
  return stage.withServer(async (client) => {
    const small = client.open(file);
    await small.shows('ssa-conflict');
    const editing = timed(() => edit(client.open(stage.write('large-file.yaml', large.text)), large));
    const hovers = await hoverUntil(small, editing);
    const [, { opening, keystroke }] = await editing;
    const longest = Math.max(...hovers);
    return {
      work: `Longest hover beside ${large.work}`,
      figure: duration(longest),
      ratio: `that file: opens in ${duration(opening)}, an edit shows after ${duration(keystroke)}`,
      target: { text: `under ${STALL_MS} ms`, holds: longest < STALL_MS },
    };
  });
}

async function hoverUntil(document: LspDocument, work: Promise<unknown>): Promise<number[]> {
  const done = work.then(() => true);
  const hovers: number[] = [];
  do {
    const [ms, text] = await timed(() => document.hover('replicas'));
    assert.match(text ?? '', /Owned by/);
    hovers.push(ms);
  } while (!(await Promise.race([done, sleep(10)])));
  return hovers;
}

async function edit(document: LspDocument, { edited, conflicts }: LargeFile) {
  const checked = async () => {
    const all = await document.diagnostics();
    assert.equal(all.length, conflicts);
    assert.ok(all.every(({ code }) => code === 'ssa-conflict'));
  };
  const [opening] = await timed(checked);
  const { end } = document.rangeOf(edited);
  const range = { start: { ...end, character: end.character - 1 }, end };
  const keystrokes = await repeated(EDITS, async (turn) => {
    await sleep(100);
    document.change([{ range, text: String(turn % 2) }]);
    return (await timed(checked))[0];
  });
  // An editor asks for these unprompted.
  await Promise.all([document.codeLenses(), document.unpromptedCodeActions(range)]);
  if (conflicts === 0) assert.match((await document.hover(range.start)) ?? '', /change/);
  // The check that follows a pause counts too.
  await sleep(1000);
  return { opening, keystroke: median(keystrokes) };
}
