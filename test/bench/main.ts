import { cpus, loadavg } from 'node:os';
import { ControlPlane } from '../support/control-plane';
import { appOfApps } from './app-of-apps';
import { audit } from './audit';
import { check } from './check';
import { coldStart } from './cold-start';
import { conflicts } from './conflicts';
import { keystroke } from './keystroke';
import { largeFiles } from './large-files';
import { memory } from './memory';
import { fallsIn } from './recorded';
import { renderedKeystroke } from './rendered-keystroke';
import { manyUnits, repository } from './repository';
import { type Row, table } from './row';
import { Stage } from './stage';

/** The parts that leave many definitions or objects in the cluster come last. */
const PARTS = new Map([
  ['keystroke', keystroke],
  ['cold-start', coldStart],
  ['memory', memory],
  ['large-files', largeFiles],
  ['repository', repository],
  ['rendered-keystroke', renderedKeystroke],
  ['conflicts', conflicts],
  ['audit', audit],
  ['app-of-apps', appOfApps],
  ['many-units', manyUnits],
  ['check', check],
]);

/** Measures the parts that are named, or all. Fails if an answer is wrong, or a figure is worse than the recorded one. */
async function main(chosen: string[]): Promise<number> {
  const unknown = chosen.find((name) => !PARTS.has(name));
  if (unknown) {
    console.error(`There is no part "${unknown}". Choose from: ${[...PARTS.keys()].join(', ')}.`);
    return 2;
  }
  const load = loadavg()[0]!.toFixed(1);
  const plane = await ControlPlane.start();
  const rows: Row[] = [];
  const failures: string[] = [];
  try {
    const { json } = await plane.request('GET', '/version');
    const machine = `${cpus().length} × ${cpus()[0]?.model.trim()}, load ${load}`;
    console.log(`Kubernetes ${json.gitVersion}, Node ${process.version}, ${machine}`);
    const stage = new Stage(plane);
    for (const [name, part] of PARTS) {
      if (chosen.length > 0 && !chosen.includes(name)) continue;
      console.error(`Measuring ${name}, after ${Math.round(process.uptime())} s…`);
      try {
        rows.push(...(await part(stage)));
      } catch (error) {
        console.error(error);
        failures.push(`The part ${name} gave a wrong answer, or could not be measured.`);
      }
    }
  } finally {
    console.log(table(rows));
    await plane.stop();
  }
  failures.push(...fallsIn(table(rows)));
  for (const failure of failures) console.error(failure);
  return failures.length > 0 ? 1 : 0;
}

void main(process.argv.slice(2)).then((status) => (process.exitCode = status));
