import { InputError } from '../../manifest/input-error';
import type { RenderEnvironment } from '../environment';
import { type Finished, ProgramNotFound, runIsolated } from '../program';
import { type Changes, inCopy, type Sources } from '../sources';

/** All that is needed to build a kustomization again. */
export interface BuildJob {
  dir: string;
  sources: Sources;
  environment: RenderEnvironment;
}

const ADVICE = 'Put kustomize or kubectl on PATH, or set applylens.kustomizePath.';

/** Builds a copy with these changes. No flag is passed, so plugins and Helm stay off and loading stays restricted. */
export async function build({ dir, sources, environment }: BuildJob, changes: Changes = new Map()): Promise<Finished> {
  const programs = environment.kustomizePath ? [environment.kustomizePath] : ['kustomize', 'kubectl'];
  for (const program of programs) {
    const verb = /kubectl(\.exe)?$/.test(program) ? 'kustomize' : 'build';
    try {
      return await runIsolated(async (folder) => {
        await sources.copyTo(folder, changes);
        return { program, words: [verb, inCopy(folder, dir)] };
      }, environment);
    } catch (error) {
      if (!(error instanceof ProgramNotFound)) throw error;
    }
  }
  throw new InputError(`${programs.join(' and ')} ${programs.length > 1 ? 'were' : 'was'} not found. ${ADVICE}`);
}
