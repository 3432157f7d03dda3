import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { Clusters } from '../../../../server/src/cluster/clusters';
import { ControlPlane } from '../../../support/control-plane';
import { unconfirmedOn } from '../coverage';
import { type Answered, randomTrials, readSpecimens, runTrials, type Specimens, witnesses, WITNESSES } from './trials';
import { judge, type Judged, tally } from './verdicts';

const USAGE = `Usage: npm run refusals -- [OPTION...]
  --count 30000  --seed 1  --kubernetes 1.34.3
  --answers FILE      keep the server's answers there, or if it exists use them and start no server
  --specimens FOLDER  spoil these objects instead
  --witnesses         renew witnesses.jsonl, and list the rules that no trial broke`;

interface Run {
  specimens: Specimens;
  answers: Answered[];
}

function readOptions() {
  const text = { type: 'string' } as const;
  const options = { count: text, seed: text, kubernetes: text, answers: text, specimens: text };
  const { values } = parseArgs({ options: { ...options, witnesses: { type: 'boolean' } } });
  const [count, seed] = [Number(values.count ?? 30000), Number(values.seed ?? 1)];
  if (!Number.isInteger(count) || count < 1 || !Number.isInteger(seed)) throw new Error(USAGE);
  return { ...values, count, seed };
}

async function askServer(options: ReturnType<typeof readOptions>): Promise<Run> {
  // The Go programs trade memory for time.
  process.env.GOGC ??= '400';
  const plane = await ControlPlane.start(options.kubernetes);
  const clusters = new Clusters({ env: plane.env, cwd: plane.dir, log: () => undefined });
  try {
    const { reader } = await clusters.open({ kubeconfig: plane.readerKubeconfig });
    const specimens = await readSpecimens(plane, reader, options.specimens);
    const share = { create: Math.ceil(options.count * 0.6), update: Math.floor(options.count * 0.4) };
    const answers = await runTrials(plane, specimens, (write) => [
      ...(options.witnesses ? witnesses(specimens, write) : []),
      ...randomTrials(specimens, write, share[write], options.seed),
    ]);
    return { specimens, answers };
  } finally {
    clusters.close();
    await plane.stop();
  }
}

/** Keeps for each rule the shortest trial that broke it, and if possible no other rule. */
function renewWitnesses(judged: Judged[], { specimens }: Run): void {
  const lineOf = ({ trial: { specimen, write, slips } }: Judged) =>
    JSON.stringify({ specimen, write, slips: slips.map((slip) => slip.filter((part) => part !== undefined)) });
  const weight = (it: Judged) => new Set(it.confirmed).size * 1000 + lineOf(it).length;
  const seen = new Set<object>();
  const isNew = (entry: object) => seen.size < seen.add(entry).size;
  const sorted = judged.toSorted((a, b) => weight(a) - weight(b));
  const lines = sorted.filter(({ confirmed }) => confirmed.filter(isNew).length).map(lineOf);
  writeFileSync(WITNESSES, `${lines.sort().join('\n')}\n`);
  const { server } = Object.values(specimens)[0]!.kind;
  for (const name of unconfirmedOn(server)) if (name.startsWith('rule')) console.log(`never broken: ${name}`);
}

async function main(): Promise<void> {
  const options = readOptions();
  const kept = options.answers && existsSync(options.answers) && readFileSync(options.answers, 'utf8');
  const run: Run = kept ? JSON.parse(kept) : await askServer(options);
  if (options.answers && !kept) writeFileSync(options.answers, JSON.stringify(run));

  const judged = run.answers.map((answer) => judge(answer, run.specimens));
  for (const { verdict, text } of judged) if (verdict === 'missed' || verdict === 'false refusal') console.log(text);
  if (options.witnesses) renewWitnesses(judged, run);
  const [create, update] = ['create', 'update'].map((write) => tally(judged.filter((it) => it.trial.write === write)));
  const all = tally(judged);
  console.table({ create, update, all });
  if (all.falseRefusals > 0 || all.share < 0.99) process.exitCode = 1;
}

// Exiting is what stops the control plane.
process.once('SIGTERM', () => process.exit(2));

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 2;
});
