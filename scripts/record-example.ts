// Plays the history behind examples/web.yaml on a real API server, and records examples/cluster.snapshot.json.
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ControlPlane } from '../test/support/control-plane';
import { applylens, ROOT } from '../test/support/run';

const MANIFESTS = join(ROOT, 'examples', 'web.yaml');
const SNAPSHOT = join(ROOT, 'examples', 'cluster.snapshot.json');
const SIDECAR = { name: 'mesh-proxy', image: 'envoyproxy/envoy:v1.34.1' };

/** The example's documents as they were applied last, before today's edits. */
function earlierDocuments(): string[] {
  return readFileSync(MANIFESTS, 'utf8')
    .replace('nginx:1.28', 'nginx:1.27')
    .replace(/ +- name: metrics\n.*\n/, '')
    .split('---\n');
}

async function playHistory(plane: ControlPlane): Promise<void> {
  const kubectl = (words: string, stdin?: string): Promise<string> =>
    plane.must(['-n', 'shop', ...words.split(' ')], stdin);
  const patch = (target: string, manager: string, body: object): Promise<string> =>
    kubectl(`patch ${target} --field-manager=${manager} --patch ${JSON.stringify(body)}`);
  const [deployment, settings, service] = earlierDocuments();
  await plane.namespace('shop');
  for (const document of [deployment, service]) await kubectl('apply --server-side --field-manager=ci -f -', document);
  await kubectl('apply -f -', settings);
  await kubectl('autoscale deployment web --min=2 --max=10');

  // No controller runs here, so these send what each would have sent, under its name.
  await patch('deployment/web --subresource=scale', 'kube-controller-manager', { spec: { replicas: 5 } });
  await patch('deployment/web', 'mesh-injector', { spec: { template: { spec: { containers: [SIDECAR] } } } });
  await patch('configmap/web-settings', 'kubectl-edit', { data: { CHECKOUT_TIMEOUT: '30s' } });
}

async function record(plane: ControlPlane): Promise<void> {
  await plane.must(['--kubeconfig', plane.readerKubeconfig, 'config', 'rename-context', 'reader', 'example']);
  // Beside the original lies the rule that points at the old snapshot.
  const copy = join(plane.dir, 'web.yaml');
  copyFileSync(MANIFESTS, copy);
  const words = ['snapshot', '-f', copy, '--kubeconfig', plane.readerKubeconfig, '--output-file', SNAPSHOT];
  const { status, stderr } = await applylens(words);
  process.stderr.write(stderr);
  process.exitCode = status ?? 1;
}

async function main(): Promise<void> {
  const plane = await ControlPlane.start();
  try {
    await playHistory(plane);
    await record(plane);
  } finally {
    await plane.stop();
  }
}

void main();
