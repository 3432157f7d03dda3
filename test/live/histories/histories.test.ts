import { afterAll, beforeAll, expect, test } from 'vitest';
import { SCENARIOS } from '../../engine/writes/scenarios';
import { ControlPlane } from '../../support/control-plane';
import { randomHistories } from './random';
import { runHistories } from './runner';
import { Tally } from './tally';
import { installWidget } from './widget';

let plane: ControlPlane;

beforeAll(async () => {
  plane = await ControlPlane.start();
  await installWidget(plane);
});
afterAll(() => plane?.stop());

test('every step of every recorded scenario agrees with the server', async () => {
  const tally = new Tally().add(await runHistories(plane, Object.values(SCENARIOS)));
  expect(tally.disagreements).toEqual([]);
  expect(tally.unknowns).toEqual([]);
});

test('random histories agree with the server', { timeout: 600_000 }, async () => {
  const tally = new Tally().add(await runHistories(plane, randomHistories(300, 1)));
  console.log(String(tally));
  expect(tally.disagreements).toEqual([]);
  // Agreement means little if the engine gives up, or if the server refuses most of what is generated.
  expect(tally.unknowns.length).toBeLessThan(tally.steps / 100);
  expect(tally.outcomes.stored).toBeGreaterThan(tally.steps / 2);
  expect(tally.outcomes.conflict).toBeGreaterThan(tally.steps / 50);
});
