import pLimit from 'p-limit';
import { names } from './manifests';
import { megabytes } from './probe';
import { duration, type Row, times } from './row';
import type { Measured, Stage } from './stage';

export async function check(stage: Stage): Promise<Row[]> {
  const file = stage.write('thousand.yaml', (await stage.deployments('thousand', 1000)).join('---\n'));
  const kubectl = await stage.kubectlDiff(file, 1000);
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
    1,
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

function measure(stage: Stage, file: string, runs: number, summary: RegExp, status = 0): Promise<Measured> {
  return stage.check(['--server-side', '-f', file], {}, runs, summary, status);
}

function row(work: string, { ms, peak, requests }: Measured): Row {
  return { work, figure: `${duration(ms)}, ${megabytes(peak)}`, requests };
}
