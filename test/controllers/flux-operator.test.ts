import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { flux } from '../../scripts/programs';
import { objectsIn, yaml } from '../support/objects';
import { registry } from '../support/registry';
import { run } from '../support/run';
import { INSTANCE, RECORDING, RESOURCE_SETS } from './flux-operator';

const PROGRAMS = process.env.CONTROLLERS!;
const OPERATOR = join(PROGRAMS, 'flux-operator');

async function printed(program: string, words: string[], stdin?: string): Promise<string> {
  const { status, stdout, stderr } = await run(program, words, { env: { KUBECONFIG: devNull, HOME: PROGRAMS }, stdin });
  expect(status, stderr).toBe(0);
  return stdout;
}

// `vitest run FILE --update` records it again.
test.runIf(existsSync(OPERATOR))(
  'the real flux-operator builds the recorded objects',
  { timeout: 120_000 },
  async () => {
    const build = async (words: string[], object: object) =>
      objectsIn(await printed(OPERATOR, ['build', ...words, '-f', '-'], yaml(object)));
    const resourceSets = (await Promise.all(RESOURCE_SETS.map((set) => build(['resourceset'], set)))).flat();

    // It takes Flux's own manifests from a registry.
    const artifact = `oci://127.0.0.1:${await registry()}/manifests:latest`;
    const path = `--path=${join(PROGRAMS, 'flux-operator-manifests')}`;
    await printed(flux(), ['push', 'artifact', artifact, path, '--source=test', '--revision=main@sha1:0']);
    const installed = await build(['instance', `--distribution-artifact=${artifact}`], INSTANCE);
    const instance = installed.filter(({ kind }) => ['GitRepository', 'Kustomization'].includes(kind));
    await expect(`${JSON.stringify({ resourceSets, instance }, null, 2)}\n`).toMatchFileSnapshot(RECORDING);
  },
);
