import type { KubeObject } from '../../server/src/engine/object';
import { Assessment } from '../../server/src/findings/assessment';
import { kubectl } from '../../server/src/tools/kubectl/send/apply';
import { recordedKind } from '../engine/writes/recording';
import { manifestOf, placeOf } from '../live/histories/history';
import { randomHistories } from '../live/histories/random';

/** Plays random histories on the engine alone, and gives each `kubectl apply` in them. */
export async function* randomApplies(count: number, seed: number): AsyncGenerator<Assessment> {
  for (const history of randomHistories(count, seed)) {
    const kind = recordedKind(history.apiVersion, history.kind);
    let live: KubeObject | undefined;
    for (const step of kind ? history.steps.filter(({ apiVersion }) => !apiVersion) : []) {
      const subject = { ...placeOf(history, step, 'shop', 'web'), live };
      const target = { kind, live, now: '2025-01-01T00:00:00Z', definition: history.definition };
      const { command, input, predict } = step(subject);
      if (command.startsWith('kubectl apply')) {
        const manager = /--field-manager=(\S+)/.exec(command)?.[1];
        const applier = kubectl({
          serverSide: command.includes('--server-side'),
          force: command.includes('--force'),
          manager,
        });
        const invocation = { input: ['-f', 'web.yaml'] };
        yield new Assessment({ manifest: manifestOf(subject, input), target, applier, autoscalers: [], invocation });
      }
      const result = await predict(target);
      if (result.status === 'stored') live = result.object;
    }
  }
}
