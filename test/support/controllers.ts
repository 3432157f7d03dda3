import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { kubernetes } from '../../scripts/programs';
import type { ControlPlane } from './control-plane';

/** Runs some of Kubernetes' own controllers against a test server, with no port of their own. Returns how to stop them. */
export function startControllers(plane: ControlPlane, controllers: string[]): () => Promise<void> {
  const program = join(dirname(kubernetes().apiserver), 'kube-controller-manager');
  const log = openSync(join(plane.dir, 'controllers.log'), 'a');
  const words = [`--kubeconfig=${plane.kubeconfig}`, `--controllers=${controllers.join(',')}`];
  const child = spawn(program, [...words, '--leader-elect=false', '--secure-port=0'], { stdio: ['ignore', log, log] });
  const kill = () => child.kill('SIGKILL');
  process.on('exit', kill);
  return async () => {
    process.off('exit', kill);
    if (kill()) await once(child, 'exit');
  };
}
