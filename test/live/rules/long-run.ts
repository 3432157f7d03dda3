import { parseArgs } from 'node:util';
import { ControlPlane } from '../../support/control-plane';
import { compareExpressions, compareFormats, compareKeywords, comparePolicies } from './differential';

const USAGE = 'Usage: npm run rules -- [--objects 500] [--seed 1] [--kubernetes 1.34.3]';

async function main(): Promise<void> {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({ options: { objects: text, seed: text, kubernetes: text } });
  const [count, seed] = [Number(values.objects ?? 500), Number(values.seed ?? 1)];
  if (!Number.isInteger(count) || count < 1 || !Number.isInteger(seed)) throw new Error(USAGE);
  const plane = await ControlPlane.start(values.kubernetes);
  const parts = {
    expressions: () => compareExpressions(plane, count, seed),
    formats: () => compareFormats(plane, count * 2, seed),
    keywords: () => compareKeywords(plane),
    // Before 1.30 policies are off by default.
    ...(!values.kubernetes?.startsWith('1.29') && { policies: () => comparePolicies(plane, Math.ceil(count / 25), seed) }),
  };
  try {
    for (const [name, compare] of Object.entries(parts)) {
      const { disagreements, ...counts } = await compare();
      for (const disagreement of new Set(disagreements)) console.log(disagreement);
      console.log(name, { ...counts, disagreements: disagreements.length });
      if (disagreements.length > 0) process.exitCode = 1;
    }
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
