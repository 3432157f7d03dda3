import { Clusters } from '../../../server/src/cluster/clusters';
import { parseJson } from '../../../server/src/engine/json';
import type { Kind } from '../../../server/src/engine/kind';
import type { KubeObject } from '../../../server/src/engine/object';
import type { WriteResult } from '../../../server/src/engine/write';
import type { ControlPlane } from '../../support/control-plane';
import { frozen, type History, placeOf, type Step, type Subject, type Write } from './history';
import { differences, type Observation } from './verdict';

/** One step, predicted and really made. */
export interface Trial extends Observation {
  history: History;
  subject: Subject;
  kind: Kind;
  write: Write;
  predicted: WriteResult;
  /** Empty if the prediction was right, or `unknown`. */
  differences: string[];
}

/**
 * Runs histories in lockstep, each on an object of its own in a fresh namespace. Every step is predicted from the
 * real object, so one wrong prediction does not spoil the next. The trials come in the order of the rounds.
 */
export async function runHistories(plane: ControlPlane, histories: History[]): Promise<Trial[]> {
  const namespace = await plane.namespace();
  const clusters = new Clusters({ env: plane.env, cwd: plane.dir, log: () => undefined });
  const trials: Trial[] = [];
  try {
    const { reader } = await clusters.open({ kubeconfig: plane.readerKubeconfig });
    let read = objectsNow(plane);
    for (let round = 0; histories.some(({ steps }) => round < steps.length); round++) {
      const planned = [];
      for (const [index, history] of histories.entries()) {
        const step = history.steps[round];
        if (!step) continue;
        const place = placeOf(history, step, namespace, `h${index}`);
        const kind = await reader.kind(place.apiVersion, place.kind);
        planned.push(await plan(history, step, { ...place, live: await read(place) }, kind));
      }
      const answers = await Promise.all(planned.map(({ write }) => write.perform(plane)));
      read = objectsNow(plane);
      for (const [i, trial] of planned.entries()) {
        const seen = { before: trial.subject.live, answer: answers[i]!, after: await read(trial.subject) };
        const wrong = trial.predicted.status === 'unknown' ? [] : differences(trial.predicted, seen);
        trials.push({ ...trial, ...seen, differences: wrong });
      }
    }
  } finally {
    clusters.close();
  }
  // Node ports are few, and a long run would use them up.
  await plane.request('DELETE', `/api/v1/namespaces/${namespace}/services`);
  return trials;
}

async function plan(history: History, step: Step, subject: Subject, kind: Kind) {
  const write = step(subject);
  const now = new Date().toISOString().replace(/\.\d+/, '');
  const predicted = await write.predict({ kind, live: subject.live, now, definition: history.definition });
  return { history, subject, kind, write, predicted };
}

/** Reads objects with one list for each collection. */
function objectsNow(plane: ControlPlane) {
  const lists = new Map<string, Map<string, KubeObject>>();
  return async ({ collection, name }: Omit<Subject, 'live'>) => {
    if (!lists.has(collection)) {
      const list: any = parseJson((await plane.request('GET', collection)).text);
      const identity = { apiVersion: list.apiVersion, kind: list.kind.replace(/List$/, '') };
      lists.set(
        collection,
        new Map(list.items.map((item: any) => [item.metadata.name, frozen({ ...identity, ...item })])),
      );
    }
    return lists.get(collection)!.get(name);
  };
}
