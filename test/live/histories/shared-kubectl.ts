import pLimit from 'p-limit';
import { stringifyJson } from '../../../server/src/engine/json';
import { identityOf, type KubeObject } from '../../../server/src/engine/object';
import type { ControlPlane } from '../../support/control-plane';
import type { Finished } from '../../support/run';
import type { Answer } from './history';

const waiting = new Map<string, { manifests: KubeObject[]; finished: Promise<Finished> }>();
const twoAtOnce = pLimit(2);

/** Runs kubectl on one manifest. Calls with the same words share one process, since starting it costs the most. */
export async function sharedKubectl(plane: ControlPlane, words: string[], manifest: KubeObject): Promise<Answer> {
  const key = [plane.port, ...words].join(' ');
  if (!waiting.has(key)) {
    const manifests: KubeObject[] = [];
    const finished = twoAtOnce(async () => {
      await new Promise(setImmediate);
      waiting.delete(key);
      const input = manifests.map((each) => stringifyJson(each)).join('\n');
      return plane.kubectl([...words, '-f', '-'], input);
    });
    waiting.set(key, { manifests, finished });
  }
  const { manifests, finished } = waiting.get(key)!;
  manifests.push(manifest);
  const { stdout, stderr } = await finished;
  const { name } = identityOf(manifest);
  if (stdout.includes(`/${name} `)) return { accepted: true };
  const lines = stderr.split('\n').filter((line) => line.includes(`"${name}"`) && !line.startsWith('{'));
  return { accepted: false, message: (lines.join('\n') || stderr).slice(-1000) };
}
