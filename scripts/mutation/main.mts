// How much of the middle layers the pure tier holds: the share of a random sample of mutants that it kills.
//   npm run mutants -- [seed] [size of the sample]
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { Stryker } from '@stryker-mutator/core';
import { Instrumenter } from '@stryker-mutator/instrumenter';
import { buildSync } from 'esbuild';
import { keyOf, type Mutant } from './only-sample';

const LAYERS = [
  ...['plan', 'planning', 'trials', 'units', 'world', 'review', 'offline'],
  ...['audit', 'editor', 'analysis', 'consequences', 'findings'],
];
const PLUGIN = '.cache/mutation/only-sample.mjs';
const GOAL = 0.8;

/** Every mutant that Stryker can make in the layers, except those that only empty a message. */
async function allMutants(): Promise<Mutant[]> {
  const listed = execFileSync('git', ['ls-files', ...LAYERS.map((layer) => `server/src/${layer}/*.ts`)]);
  const names = listed.toString().trim().split('\n');
  const texts = new Map(names.map((name) => [resolve(name), readFileSync(name, 'utf8')]));
  const silent = { debug: () => undefined, info: () => undefined, isDebugEnabled: () => false };
  const { mutants } = await new Instrumenter(silent as never).instrument(
    [...texts].map(([name, content]) => ({ name, content, mutate: true })),
    // An ignored mutant is listed but not written into the code, which saves most of the time.
    { plugins: null, excludedMutations: [], ignorers: [{ shouldIgnore: () => 'Only listed' }] },
  );
  return mutants.filter((mutant) => !emptiesMessage(mutant, texts.get(mutant.fileName) ?? ''));
}

/** A string with a space in it is taken for a message. Codes, keys and names have none. */
function emptiesMessage({ mutatorName, location: { start, end } }: Mutant, text: string): boolean {
  if (mutatorName !== 'StringLiteral') return false;
  return start.line !== end.line || text.split('\n')[start.line]!.slice(start.column, end.column).includes(' ');
}

function sampleOf(mutants: Mutant[], seed: string, size: number): Mutant[] {
  const rankOf = (mutant: Mutant): string =>
    createHash('sha256')
      .update(`${seed} ${keyOf(mutant)}`)
      .digest('hex');
  const ranked = mutants.map((mutant) => ({ mutant, rank: rankOf(mutant) }));
  ranked.sort((a, b) => a.rank.localeCompare(b.rank));
  return ranked.slice(0, size).map(({ mutant }) => mutant);
}

function rangeOf({ fileName, location: { start, end } }: Mutant): string {
  return `${relative('.', fileName)}:${start.line + 1}:${start.column}-${end.line + 1}:${end.column}`;
}

const [seed = '1', size = '100'] = process.argv.slice(2);
const population = await allMutants();
const sample = sampleOf(population, seed, Number(size));

// Stryker loads the plugin in processes of its own, which cannot read TypeScript.
buildSync({ entryPoints: ['scripts/mutation/only-sample.ts'], format: 'esm', outfile: PLUGIN });
process.env.MUTANT_SAMPLE = JSON.stringify(sample.map(keyOf));
const results = await new Stryker({
  mutate: sample.map(rangeOf),
  plugins: ['@stryker-mutator/vitest-runner', resolve(PLUGIN)],
  checkers: ['only-sample'],
  testRunner: 'vitest',
  vitest: { configFile: 'scripts/mutation/vitest.config.mts', related: false },
  concurrency: 2,
  disableTypeChecks: false,
  // A time-out counts as a kill, so a busy machine must not cause one.
  timeoutMS: 120_000,
  dryRunTimeoutMinutes: 15,
  tempDirName: '.cache/mutation/sandbox',
  ignorePatterns: ['/.cache', '/dist'],
  reporters: ['progress-append-only', 'missed'],
}).runMutationTest();

const sampled = results.filter(({ status }) => status !== 'CompileError');
const killed = sampled.filter(({ status }) => status === 'Killed' || status === 'Timeout').length;
for (const status of new Set(sampled.map((each) => each.status))) {
  console.log(`${status}: ${sampled.filter((each) => each.status === status).length}`);
}
console.log(`Seed ${seed}: ${killed} of ${sampled.length} killed, drawn from ${population.length} mutants.`);
process.exitCode = killed >= GOAL * sample.length ? 0 : 1;
