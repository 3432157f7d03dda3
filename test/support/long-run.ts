import { parseArgs } from 'node:util';
import { ControlPlane } from './control-plane';

interface Run {
  plane: ControlPlane;
  count: number;
  seed: number;
  kubernetes?: string;
}

/** Runs a seeded comparison as the npm script `name`. `--SIZE` says how large. It exits with 1 unless all agrees. */
export function longRun(name: string, [size, usual]: [string, number], agrees: (run: Run) => Promise<boolean>): void {
  const main = async () => {
    const text = { type: 'string' } as const;
    const values = parseArgs({ options: { [size]: text, seed: text, kubernetes: text } }).values as Record<
      string,
      string
    >;
    const [count, seed, kubernetes] = [Number(values[size] ?? usual), Number(values.seed ?? 1), values.kubernetes];
    if (!Number.isInteger(count) || count < 1 || !Number.isInteger(seed)) {
      throw new Error(`Usage: npm run ${name} -- [--${size} ${usual}] [--seed 1] [--kubernetes 1.34.3]`);
    }
    const plane = await ControlPlane.start(kubernetes);
    if (!(await agrees({ plane, count, seed, kubernetes }).finally(() => plane.stop()))) process.exitCode = 1;
  };
  // Exiting is what stops the control plane.
  process.once('SIGTERM', () => process.exit(2));
  main().catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 2;
  });
}
