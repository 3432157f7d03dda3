import { contestedDigit, typeDigit } from './keystroke';
import { names } from './manifests';
import { megabytes, memoryOf, probed } from './probe';
import { repeated, type Row } from './row';
import type { Stage } from './stage';

const FILES = 50;
const ROUNDS = 10;
/** The heap may grow by this share between the first round, which warms the compiler up, and the last. */
const FLAT = 0.1;

/** Each round is 1,000 edits and 100 changes in the cluster, spread over all files. */
export async function memory(stage: Stage): Promise<Row[]> {
  const texts = await stage.deployments('open', FILES);
  for (const name of names(FILES)) await stage.scale('open', name, 5);
  const before = stage.requests();
  return stage.withServer(async (client) => {
    const documents = texts.map((text, i) => client.open(stage.write(`open-${i}.yaml`, text)));
    const places = await Promise.all(documents.map((document) => contestedDigit(document)));
    const opened = await memoryOf(client);
    const requests = stage.requests() - before;
    let replicas = 5;
    const rounds = await repeated(ROUNDS, async () => {
      await repeated(1000, (i) => typeDigit(documents[i % FILES]!, places[i % FILES]!, Math.floor(i / FILES)));
      await repeated(100, async (i) => {
        await stage.scale('open', `app-${i % FILES}`, ++replicas);
        await documents[i % FILES]!.diagnostics((all) => JSON.stringify(all).includes(`It is ${replicas},`));
      });
      return memoryOf(client);
    });
    const [first, last] = [rounds[0]!, rounds.at(-1)!];
    return [
      {
        work: 'Language server, 50 files open',
        figure: megabytes(opened.peak),
        requests,
        target: { text: 'under 200 MB', holds: opened.peak < 200 },
      },
      {
        work: 'After 10,000 edits, 1,000 events',
        figure: megabytes(last.peak),
        ratio: `heap ${megabytes(last.heap)}; ${megabytes(first.heap)} after a tenth`,
        requests: stage.requests() - before - requests,
        target: { text: 'under 200 MB; flat', holds: last.peak < 200 && last.heap <= first.heap * (1 + FLAT) },
      },
    ];
  }, probed(stage));
}
