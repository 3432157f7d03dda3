import { spawn } from 'node:child_process';
import { openSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ControlPlane, freePorts } from '../support/control-plane';
import { ARGO_CD, secret, yaml } from '../support/objects';
import { notesOf, RECORDING, SECRETS, SETS } from './cluster-sets';

const PROGRAMS = process.env.CONTROLLERS!;
const API = '/apis/argoproj.io/v1alpha1';
const PATIENCE = { timeout: 240_000, interval: 500 };

// `vitest run FILE --update` records it again.
test('the real Argo CD makes the recorded Applications of clusters generators', { timeout: 600_000 }, async () => {
  const plane = await ControlPlane.start();
  onTestFinished(() => plane.stop());
  await plane.namespace('argocd');
  await plane.must(['apply', '--server-side', '-n', 'argocd', '-f', join(PROGRAMS, 'argocd-manifests')]);
  await vi.waitFor(() => plane.must(['wait', '--for=condition=Established', 'crd', '--all']), PATIENCE);
  const partOfArgo = { namespace: 'argocd', labels: { 'app.kubernetes.io/part-of': 'argocd' } };
  const project = ARGO_CD.find(({ kind }: any) => kind === 'AppProject')!;
  const key = secret('argocd-secret', { 'server.secretkey': 'test' }, partOfArgo);
  await plane.must(['create', '-f', '-'], yaml(project, key, ...SECRETS, ...SETS));

  // The name picks the program. These generators need no repo-server, so nothing listens on its port.
  const program = join(plane.dir, 'argocd-applicationset-controller');
  symlinkSync(join(PROGRAMS, 'argocd'), program);
  const [unused, webhook] = await freePorts(2);
  const words = [
    ...['-n', 'argocd', '--metrics-addr=0', '--probe-addr=0'],
    ...[`--argocd-repo-server=127.0.0.1:${unused}`, `--webhook-addr=127.0.0.1:${webhook}`],
  ];
  const log = openSync(join(plane.dir, 'applicationset-controller.log'), 'a');
  const env = { KUBECONFIG: plane.kubeconfig, HOME: plane.dir, ARGOCD_FAKE_IN_CLUSTER: 'true' };
  const controller = spawn(program, words, { env, stdio: ['ignore', log, log] });
  onTestFinished(() => void controller.kill('SIGKILL'));

  const list = async (plural: string): Promise<any[]> => (await plane.request('GET', `${API}/${plural}`)).json.items;
  const isDone = ({ type, status }: any) => type === 'ResourcesUpToDate' && status === 'True';
  await vi.waitFor(async () => {
    const waiting = (await list('applicationsets')).filter(({ status }) => !status?.conditions?.some(isDone));
    expect(waiting.map(({ metadata, status }) => [metadata.name, status?.conditions?.[0].message])).toEqual([]);
  }, PATIENCE);
  await expect(`${JSON.stringify(notesOf(await list('applications')), null, 2)}\n`).toMatchFileSnapshot(RECORDING);
});
