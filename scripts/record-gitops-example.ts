// Deploys yesterday's examples/gitops on a real API server, and records its cluster.snapshot.json.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Deployer, objectsIn } from '../test/live/flux/deployer';
import { ControlPlane } from '../test/support/control-plane';
import { applylens, ROOT } from '../test/support/run';

const EXAMPLE = join(ROOT, 'examples', 'gitops');

async function playHistory(deployer: Deployer): Promise<void> {
  const { plane } = deployer;
  const earlier = join(plane.dir, 'earlier');
  cpSync(EXAMPLE, earlier, { recursive: true });
  const undo = (name: string, change: (text: string) => string): void =>
    writeFileSync(join(earlier, name), change(readFileSync(join(earlier, name), 'utf8')));
  undo('apps/production/kustomization.yaml', (text) => text.replace('# - ', '- '));
  undo('clusters/production/shop.yaml', (text) =>
    text.replace('1.28', '1.27').replace(/ {2}patches:[^]*value: 3\n/, ''),
  );
  await deployer.install();
  const bootstrap = objectsIn(readFileSync(join(earlier, 'clusters/production/flux-system.yaml'), 'utf8'));
  await deployer.apply(bootstrap);
  await deployer.deploy(bootstrap.at(-1), ({ spec }: { spec: { path: string } }) => join(earlier, spec.path));

  // No controller runs here, so these send what each would have sent, under its name.
  const patch = (target: string, manager: string, body: object): Promise<string> =>
    plane.must(['-n', 'shop', 'patch', ...target.split(' '), `--field-manager=${manager}`, '-p', JSON.stringify(body)]);
  await patch('deployment/web --subresource=scale', 'kube-controller-manager', { spec: { replicas: 5 } });
  await patch('configmap/web-settings', 'kubectl-edit', { data: { CHECKOUT_TIMEOUT: '30s' } });
}

async function record({ plane, env }: Deployer): Promise<void> {
  await plane.must(['--kubeconfig', plane.readerKubeconfig, 'config', 'rename-context', 'reader', 'example']);
  const input = ['--repo', EXAMPLE, '--kubeconfig', plane.readerKubeconfig];
  const output = ['--output-file', join(EXAMPLE, 'cluster.snapshot.json')];
  const { status, stderr } = await applylens(['snapshot', ...input, ...output], { env });
  process.stderr.write(stderr);
  process.exitCode = status ?? 1;
}

async function main(): Promise<void> {
  const plane = await ControlPlane.start();
  try {
    const deployer = new Deployer(plane);
    await playHistory(deployer);
    await record(deployer);
  } finally {
    await plane.stop();
  }
}

void main();
