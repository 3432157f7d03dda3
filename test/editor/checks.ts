import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, type TestContext } from 'vitest';
import type { Workbench } from './workbench';

/**
 * An assertion that is tried until it holds. Use it for all that the window draws: underlines, lenses, trees and the
 * status bar each get their own message, so seeing one says nothing about another.
 */
export function eventually<T>(read: () => T) {
  return expect.poll(read, { timeout: 45_000, interval: 100 });
}

/** A failure in a browser is hard to read without a picture. */
export async function pictureIfFailed(window: Workbench | undefined, { task }: TestContext) {
  if (task.result?.state !== 'fail' || !window) return;
  const file = join(tmpdir(), `applylens-${task.name.replace(/\W+/g, '-').slice(0, 40)}.png`);
  writeFileSync(file, await window.page.screenshot());
  console.error(`The window at the failure: ${file}`);
}
