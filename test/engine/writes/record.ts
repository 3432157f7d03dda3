// Records the last step of each scenario from a real API server: npx tsx test/engine/writes/record.ts
import { writeFileSync } from 'node:fs';
import { stringifyJson } from '../../../server/src/engine/json';
import type { Kind } from '../../../server/src/engine/kind';
import { runHistories } from '../../live/histories/runner';
import { Tally } from '../../live/histories/tally';
import { installWidget } from '../../live/histories/widget';
import { ControlPlane } from '../../support/control-plane';
import { KINDS_FILE, STEPS_FILE } from './recording';
import { SCENARIOS } from './scenarios';

/** The components that a kind reaches, without their documentation. */
function reach(kind: Kind, name: string, into: Map<string, string>): void {
  if (into.has(name)) return;
  const text = JSON.stringify(kind.components[name], (key, value) =>
    key === 'description' && typeof value === 'string' ? undefined : value,
  );
  into.set(name, text);
  for (const [, target] of text.matchAll(/"#\/components\/schemas\/([^"]+)"/g)) reach(kind, target!, into);
}

async function main(): Promise<void> {
  const plane = await ControlPlane.start();
  const trials = await installWidget(plane)
    .then(() => runHistories(plane, Object.values(SCENARIOS)))
    .finally(() => plane.stop());
  const steps = Object.entries(SCENARIOS).map(([scenario, history]) => {
    const { subject, before, answer, after } = trials.findLast((trial) => trial.history === history)!;
    return stringifyJson({ scenario, name: subject.name, before, answer, after: answer.accepted ? after : undefined });
  });
  const kinds = [...new Set(trials.map(({ kind }) => kind))];
  const components = new Map<string, string>();
  for (const kind of kinds) reach(kind, kind.root!, components);
  const lines = [
    ...new Set(kinds.map(({ components, ...kind }) => JSON.stringify({ kind }))),
    ...[...components].map(([name, text]) => `{"name":"${name}","component":${text}}`),
  ];
  writeFileSync(STEPS_FILE, `${steps.join('\n')}\n`);
  writeFileSync(KINDS_FILE, `${lines.join('\n')}\n`);
  const tally = new Tally().add(trials);
  console.log([...tally.disagreements, ...tally.unknowns, tally].join('\n\n'));
}

void main();
