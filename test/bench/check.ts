import assert from 'node:assert/strict';
import pLimit from 'p-limit';
import { applylens } from '../support/run';
import { names } from './manifests';
import { megabytes, memoryIn, probed } from './probe';
import { duration, median, repeated, type Row, timed, times } from './row';
import type { Stage } from './stage';

interface Measured {
  ms: number;
  peak: number;
  requests: number;
}

export async function check(stage: Stage): Promise<Row[]> {
  const file = stage.write('thousand.yaml', (await stage.deployments('thousand', 1000)).join('---\n'));
  const kubectl = median(await repeated(3, () => stage.kubectlDiff(file, 1000)));
  const thousand = await measure(stage, file, 5, /: 1000 would change\.\nNo findings/);
  const faster = ({ ms }: Measured) => `${times(kubectl / ms)} faster than kubectl, ${duration(kubectl)}`;
  await pLimit(16).map(names(1000), (name) => stage.scale('thousand', name, 5));
  const conflicts = await measure(stage, file, 3, /: 1000 would be refused\.\n1,?000 errors/, 1);
  return [
    {
      ...row('`check`, 1,000 Deployments', thousand),
      ratio: faster(thousand),
      target: { text: '8× faster; 20 requests', holds: kubectl / thousand.ms >= 8 && thousand.requests <= 20 },
    },
    { ...row('`check`, 1,000 conflicts, with fixes', conflicts), ratio: faster(conflicts) },
    ...(await tenThousand(stage, thousand)),
  ];
}

async function tenThousand(stage: Stage, thousand: Measured): Promise<Row[]> {
  const manifests = await stage.deployments('large', 10_000);
  const all = await measure(
    stage,
    stage.write('large.yaml', manifests.join('---\n')),
    3,
    /: 10000 would change\.\nNo findings/,
  );
  const one = await measure(
    stage,
    stage.write('large-one.yaml', manifests[5000]!),
    5,
    /: 1 would change\.\nNo findings/,
  );
  return [
    {
      ...row('`check`, 10,000 Deployments', all),
      ratio: `${times(all.ms / thousand.ms)} the time of 1,000`,
      target: { text: 'at most 12×; under 1 GB', holds: all.ms / thousand.ms <= 12 && all.peak < 1000 },
    },
    row('`check`, one of those 10,000', one),
  ];
}

/** The whole process, from its start to its exit. */
async function measure(stage: Stage, file: string, runs: number, summary: RegExp, status = 0): Promise<Measured> {
  const env = probed(stage);
  const before = stage.requests();
  const all = await repeated(runs, async () => {
    const [ms, finished] = await timed(() => applylens(['check', '--server-side', '-f', file], { env }));
    assert.equal(finished.status, status, finished.stderr);
    assert.match(finished.stdout.slice(-1000), summary);
    return { ms, peak: memoryIn(finished.stderr).peak };
  });
  return {
    ms: median(all.map(({ ms }) => ms)),
    peak: Math.max(...all.map(({ peak }) => peak)),
    requests: Math.ceil((stage.requests() - before) / runs),
  };
}

function row(work: string, { ms, peak, requests }: Measured): Row {
  return { work, figure: `${duration(ms)}, ${megabytes(peak)}`, requests };
}
