import { expect, test } from 'vitest';
import { inWaves } from '../../server/src/planning/waves';

/** After how many arrivals each wave went. */
async function wavesOf(callers: number, isSplit: boolean) {
  const waves: number[] = [];
  let arrived = 0;
  const gate = inWaves(callers, isSplit, () => waves.push(arrived));
  await Promise.all(Array.from({ length: callers }, () => (arrived++, gate())));
  return waves;
}

test.each([
  [1, true, [1]],
  [20, false, [20]],
  [20, true, [8, 16, 20]],
  [76, true, [10, 20, 30, 40, 50, 60, 70, 76]],
])('%i callers (split: %s) all pass, in waves after %j', async (callers, isSplit, waves) => {
  expect(await wavesOf(callers, isSplit)).toEqual(waves);
});
