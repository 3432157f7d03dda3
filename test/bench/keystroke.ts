import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Position } from 'vscode-languageserver';
import type { LspDocument } from '../support/lsp-client';
import { shortDeployment } from './manifests';
import { duration, median, repeated, type Row, timed, times } from './row';
import type { Stage } from './stage';

const KEYSTROKES = 100;
const BETWEEN_KEYS_MS = 50;
/** Longer than the pause after which the server looks up what it has put off. */
const SETTLE_MS = 1000;

export async function keystroke(stage: Stage): Promise<Row[]> {
  const { file, kubectl } = await stage.oneDeployment();
  const many = stage.write(
    'many.yaml',
    `---\n${(await stage.deployments('many', 500, shortDeployment)).join('---\n')}`,
  );
  await stage.scale('many', 'app-250', 5);
  const row = async (work: string, path: string, factor: number): Promise<Row> => {
    const { ms, requests } = await typeIn(stage, path);
    const target = { text: `${factor}× faster; no request`, holds: kubectl / ms >= factor && requests === 0 };
    const ratio = `${times(kubectl / ms)} faster than kubectl, ${duration(kubectl)}`;
    return { work, figure: duration(ms), ratio, requests, target };
  };
  return [await row('Keystroke, one Deployment', file, 20), await row('Keystroke, 500 in 10,000 lines', many, 10)];
}

function typeIn(stage: Stage, file: string): Promise<{ ms: number; requests: number }> {
  return stage.withServer(async (client) => {
    const document = client.open(file);
    const place = await contestedDigit(document);
    await sleep(SETTLE_MS);
    const before = stage.requests();
    const all = await repeated(KEYSTROKES, async (turn) => {
      await sleep(BETWEEN_KEYS_MS);
      return (await timed(() => typeDigit(document, place, turn)))[0];
    });
    await sleep(SETTLE_MS);
    return { ms: median(all), requests: stage.requests() - before };
  });
}

/** Waits for the conflict on `replicas`, and returns where its value is. */
export async function contestedDigit(document: LspDocument): Promise<Position> {
  const [conflict] = await document.shows('ssa-conflict');
  return { line: conflict!.range.start.line, character: '  replicas: '.length };
}

/** Types another number of replicas, and checks that the next diagnostics are about that number. */
export async function typeDigit(document: LspDocument, start: Position, turn: number): Promise<void> {
  const digit = String(1 + (turn % 4));
  document.change([{ range: { start, end: { ...start, character: start.character + 1 } }, text: digit }]);
  assert.match(JSON.stringify(await document.diagnostics()), new RegExp(`the manifest says ${digit}\\.`));
}
