import { FaultProxy } from '../support/fault-proxy';
import { duration, median, repeated, type Row, times } from './row';
import type { Stage } from './stage';

const STARTS = 15;

export async function coldStart(stage: Stage): Promise<Row[]> {
  const direct = await row(
    stage,
    'Cold start to first diagnostic',
    stage.plane.readerKubeconfig,
    stage.plane.kubeconfig,
  );
  const proxy = await FaultProxy.start(stage.plane);
  try {
    proxy.latency = 100;
    const distant = await row(stage, 'The same, 100 ms a request', proxy.kubeconfig, proxy.kubeconfigFor('admin'));
    return [direct, { ...distant, target: undefined }];
  } finally {
    await proxy.stop();
  }
}

/** The two take turns, so that a busy moment slows both. */
async function row(stage: Stage, work: string, reader: string, admin: string): Promise<Row> {
  const { file } = await stage.oneDeployment();
  const before = stage.requests();
  const all = await repeated(STARTS, async () => ({
    theirs: await stage.kubectlDiff(file, 1, [`--kubeconfig=${admin}`]),
    ours: await firstDiagnostic(stage, file, reader),
  }));
  const [ms, kubectl] = [median(all.map(({ ours }) => ours)), median(all.map(({ theirs }) => theirs))];
  return {
    work,
    figure: duration(ms),
    ratio: `${times(ms / kubectl)} the time of kubectl, ${duration(kubectl)}`,
    requests: Math.ceil((stage.requests() - before) / STARTS),
    target: { text: 'at most 2.5×', holds: ms / kubectl <= 2.5 },
  };
}

function firstDiagnostic(stage: Stage, file: string, kubeconfig: string): Promise<number> {
  const env = { ...stage.env, KUBECONFIG: kubeconfig };
  const start = performance.now();
  return stage.withServer(async (client) => {
    await client.open(file).shows('ssa-conflict');
    return performance.now() - start;
  }, env);
}
