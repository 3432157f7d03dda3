// What `npm test` runs: lint, the type check, and the three tiers of tests.
import { spawnSync } from 'node:child_process';
import { actionlint, chromium, codeServer, flux, helm, jq, kubernetes, kustomize, MissingProgram } from './programs';

const cluster = (): unknown => [kubernetes(), helm(3), helm(4), kustomize(), flux()];

/** Each tier, with what finds or installs its programs. */
const TIERS: Record<string, () => unknown> = {
  pure: () => undefined,
  live: () => [cluster(), actionlint(), jq()],
  editor: () => [cluster(), chromium(), codeServer()],
};

function passes(command: string): boolean {
  console.log(`\n> ${command}`);
  return spawnSync(command, { shell: true, stdio: 'inherit' }).status === 0;
}

/** Why a tier cannot run here, if it cannot. */
function obstacle(findPrograms: () => unknown): string | undefined {
  try {
    findPrograms();
    return undefined;
  } catch (error) {
    if (error instanceof MissingProgram) return error.message;
    throw error;
  }
}

function main(): boolean {
  if (!['build', 'lint', 'typecheck'].every((script) => passes(`npm run --silent ${script}`))) return false;
  const tiers = Object.entries(TIERS).map(([name, findPrograms]) => ({ name, why: obstacle(findPrograms) }));
  const projects = tiers.filter(({ why }) => why === undefined).map(({ name }) => `--project ${name}`);
  const passed = passes(`npx vitest run ${projects.join(' ')}`);
  const skipped = tiers.filter(({ why }) => why !== undefined);
  for (const { name, why } of skipped) console.error(`\n!!! SKIPPED: the ${name} tests did not run. ${why}`);
  if (skipped.length === 0 || process.env.CI !== 'true') return passed;
  console.error('\nWith CI=true a skipped tier is a failure.');
  return false;
}

process.exitCode = main() ? 0 : 1;
