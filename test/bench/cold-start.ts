import { FaultProxy } from '../support/fault-proxy';
import { duration, median, repeated, type Row, times } from './row';
import type { Stage } from './stage';

const STARTS = 9;

export async function coldStart(stage: Stage): Promise<Row[]> {
  const { file, kubectl } = await stage.oneDeployment();
  const direct = await row(stage, 'Cold start to first diagnostic', kubectl, stage.env);
  const proxy = await FaultProxy.start(stage.plane);
  try {
    proxy.latency = 100;
    const admin = proxy.kubeconfigFor('admin');
    const distant = median(await repeated(STARTS, () => stage.kubectlDiff(file, 1, [`--kubeconfig=${admin}`])));
    const env = { ...stage.env, KUBECONFIG: proxy.kubeconfig };
    return [direct, { ...(await row(stage, 'The same, 100 ms a request', distant, env)), target: undefined }];
  } finally {
    await proxy.stop();
  }
}

async function row(stage: Stage, work: string, kubectl: number, env: NodeJS.ProcessEnv): Promise<Row> {
  const { file } = await stage.oneDeployment();
  const before = stage.requests();
  const all = await repeated(STARTS, () => {
    const start = performance.now();
    return stage.withServer(async (client) => {
      await client.open(file).shows('ssa-conflict');
      return performance.now() - start;
    }, env);
  });
  const ms = median(all);
  return {
    work,
    figure: duration(ms),
    ratio: `${times(ms / kubectl)} the time of kubectl, ${duration(kubectl)}`,
    requests: Math.ceil((stage.requests() - before) / STARTS),
    target: { text: 'at most 5×', holds: ms / kubectl <= 5 },
  };
}
