import { longRun } from '../../support/long-run';
import { compareAdmission } from './differential';
import { randomSettings } from './random';

longRun('admission', ['namespaces', 250], async ({ plane, count, seed }) => {
  const { disagreements, ...counts } = await compareAdmission(plane, randomSettings(count, seed));
  for (const disagreement of disagreements) console.log(`${disagreement}\n`);
  console.log({ ...counts, disagreements: disagreements.length });
  return disagreements.length === 0;
});
