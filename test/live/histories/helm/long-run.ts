import { parseArgs } from 'node:util';
import { Clusters } from '../../../../server/src/cluster/clusters';
import { ControlPlane } from '../../../support/control-plane';
import { runHistories } from '../runner';
import { Tally } from '../tally';
import { installWidget } from '../widget';
import { helmHistories } from './random';

const USAGE = 'Usage: npm run histories:helm -- [--count 300] [--seed 1]';
/** Each upgrade is a process of its own, so a batch only sets how often progress is shown. */
const BATCH = 20;

async function main(): Promise<void> {
  const { values } = parseArgs({ options: { count: { type: 'string' }, seed: { type: 'string' } } });
  const [count, seed] = [Number(values.count ?? 300), Number(values.seed ?? 1)];
  if (!Number.isInteger(count) || count < 1 || !Number.isInteger(seed)) throw new Error(USAGE);
  const tally = new Tally();
  const plane = await ControlPlane.start();
  const clusters = new Clusters({ env: plane.env, cwd: plane.dir, log: () => undefined });
  try {
    await installWidget(plane);
    const histories = helmHistories(await clusters.open({ kubeconfig: plane.readerKubeconfig }), count, seed);
    let upgrades = 0;
    for (let start = 0; start < count; start += BATCH) {
      const reported = tally.disagreements.length;
      const trials = await runHistories(plane, histories.slice(start, start + BATCH));
      upgrades += trials.filter(({ write }) => write.command.startsWith('helm')).length;
      for (const disagreement of tally.add(trials).disagreements.slice(reported)) console.log(`${disagreement}\n`);
      console.log(`Seed ${seed}, ${upgrades} upgrades in ${tally}`);
    }
  } finally {
    clusters.close();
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
