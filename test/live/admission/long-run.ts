import { parseArgs } from 'node:util';
import { ControlPlane } from '../../support/control-plane';
import { compareAdmission } from './differential';
import { randomSettings } from './random';

const USAGE = 'Usage: npm run admission -- [--namespaces 250] [--seed 1] [--kubernetes 1.34.3]';

async function main(): Promise<void> {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({ options: { namespaces: text, seed: text, kubernetes: text } });
  const [count, seed] = [Number(values.namespaces ?? 250), Number(values.seed ?? 1)];
  if (!Number.isInteger(count) || count < 1 || !Number.isInteger(seed)) throw new Error(USAGE);
  const plane = await ControlPlane.start(values.kubernetes);
  try {
    const { disagreements, ...counts } = await compareAdmission(plane, randomSettings(count, seed));
    for (const disagreement of disagreements) console.log(`${disagreement}\n`);
    console.log({ ...counts, disagreements: disagreements.length });
    if (disagreements.length > 0) process.exitCode = 1;
  } finally {
    await plane.stop();
  }
}

// Exiting is what stops the control plane.
process.once('SIGTERM', () => process.exit(2));

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 2;
});
