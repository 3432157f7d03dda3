import { parseArgs } from 'node:util';
import { ControlPlane } from '../../support/control-plane';
import { randomHistories } from './random';
import { runHistories } from './runner';
import { Tally } from './tally';
import { installWidget } from './widget';

const USAGE = 'Usage: npm run histories -- [--count 2000] [--seed 1] [--kubernetes 1.34.3]';
/** Histories that run in lockstep. More of them share each kubectl process, and need more memory. */
const BATCH = 500;

async function main(): Promise<void> {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({ options: { count: text, seed: text, kubernetes: text } });
  const [count, seed] = [Number(values.count ?? 2000), Number(values.seed ?? 1)];
  if (!Number.isInteger(count) || count < 1 || !Number.isInteger(seed)) throw new Error(USAGE);
  const histories = randomHistories(count, seed);
  const tally = new Tally();
  // The Go programs trade memory for time.
  process.env.GOGC ??= '400';
  const plane = await ControlPlane.start(values.kubernetes);
  try {
    await installWidget(plane);
    const { gitVersion } = (await plane.request('GET', '/version')).json;
    for (let start = 0; start < count; start += BATCH) {
      const reported = tally.disagreements.length;
      tally.add(await runHistories(plane, histories.slice(start, start + BATCH)));
      for (const disagreement of tally.disagreements.slice(reported)) console.log(`${disagreement}\n`);
      console.log(`Kubernetes ${gitVersion}, seed ${seed}: ${tally}`);
    }
  } finally {
    await plane.stop();
  }
  for (const why of new Set(tally.unknowns)) console.log(`unknown: ${why}`);
  if (tally.disagreements.length > 0) process.exitCode = 1;
}

// Exiting is what stops the control plane.
process.once('SIGTERM', () => process.exit(2));

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 2;
});
