import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { ROOT } from '../support/run';

export const EXAMPLES = join(ROOT, 'examples');
export const WEB = readFileSync(join(EXAMPLES, 'web.yaml'), 'utf8');
export const [DEPLOYMENT, SETTINGS, SERVICE] = WEB.split('---\n');

/** The number, from 1, of the example's line that holds this text. */
export function lineOf(text: string): number {
  return WEB.split('\n').findIndex((line) => line.includes(text)) + 1;
}

/** A folder with these files, which lasts as long as the test. */
export function folderWith(files: Record<string, string>): string {
  const folder = mkdtempSync(join(tmpdir(), 'applylens-cli-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** The same, beside the example's snapshot and the rule that points at it. */
export function exampleWith(files: Record<string, string>): string {
  const folder = folderWith(files);
  for (const name of ['.applylens.yaml', 'cluster.snapshot.json']) cpSync(join(EXAMPLES, name), join(folder, name));
  return folder;
}

export function configMaps(amount: number): string {
  const one = (i: number) => `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: map-${i}, namespace: shop }\n`;
  return Array.from({ length: amount }, (_, i) => one(i)).join('---\n');
}
