import { formatPath } from '../../../../server/src/engine/path';
import { replace } from '../../../../server/src/engine/writes/update';
import { watched } from '../coverage';
import { type Answered, sentIn, type Specimens } from './trials';

export interface Judged {
  trial: Answered;
  verdict: 'accepted' | 'predicted' | 'missed' | 'false refusal' | 'unknown' | 'depends on the cluster';
  /** The entries of the tables that took part in a prediction which the server confirmed. */
  confirmed: object[];
  text: string;
}

/** Refusals that follow from other objects or from the server's flags, which validation does not see. */
const OF_THE_CLUSTER =
  /is forbidden: (no PriorityClass|pod rejected|the integer value|the string value|only dynamically)|already exists|already allocated|not in the valid range|failed to allocate|not configured (on this cluster|for dual-stack)|does not match the current range/;

export function judge(trial: Answered, specimens: Specimens): Judged {
  const specimen = specimens[trial.specimen]!;
  const target = { kind: specimen.kind, live: trial.write === 'update' ? specimen.live : undefined, now: '' };
  const { result, confirm } = watched(() =>
    replace(sentIn(trial, specimen), target, { manager: 'test', strict: true }),
  );
  const problems = result.status === 'invalid' ? result.problems : [];
  const verdict = verdictOf(trial, result.status);
  const slips = trial.slips.map(([pointer, value]) => `${pointer.join('.')} = ${JSON.stringify(value)?.slice(0, 200)}`);
  const said =
    trial.message?.replace(/\s+/g, ' ') ??
    problems.map(({ path, detail }) => `${formatPath(path)} ${detail}`).join('; ');
  const text = `${verdict}: ${trial.write} ${trial.specimen} with ${slips.join(' and ')}\n  ${said}`;
  return { trial, verdict, text, confirmed: verdict === 'predicted' ? confirm() : [] };
}

function verdictOf({ status, message = '' }: Answered, predicted: string): Judged['verdict'] {
  if (predicted === 'unknown') return 'unknown';
  if (status < 300) return predicted === 'stored' ? 'accepted' : 'false refusal';
  if (OF_THE_CLUSTER.test(message)) return 'depends on the cluster';
  return predicted === 'stored' ? 'missed' : 'predicted';
}

export function tally(all: Judged[]) {
  const count = (wanted: Judged['verdict']) => all.filter(({ verdict }) => verdict === wanted).length;
  const [predicted, missed] = [count('predicted'), count('missed')];
  return {
    trials: all.length,
    accepted: count('accepted'),
    falseRefusals: count('false refusal'),
    refusals: predicted + missed,
    predicted,
    share: predicted / (predicted + missed),
    unknown: count('unknown'),
    dependOnTheCluster: count('depends on the cluster'),
  };
}
