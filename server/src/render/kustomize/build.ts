import { InputError } from '../../manifest/input-error';
import type { RenderEnvironment } from '../environment';
import { type Finished, ProgramNotFound, runIsolated } from '../program';
import { type Changes, inCopy, type Sources } from '../sources';

/** All that is needed to build a kustomization again. */
export interface BuildJob {
  dir: string;
  sources: Sources;
  environment: RenderEnvironment;
  /** Lets a kustomization load files from outside its own folder. The copy holds only those that were vetted. */
  unrestricted: boolean;
}

const ADVICE = 'Put kustomize or kubectl on PATH, or set applylens.kustomizePath.';

/** Builds a copy with these changes. Plugins and Helm stay off. */
export async function build(job: BuildJob, changes: Changes = new Map()): Promise<Finished> {
  const { dir, sources, environment } = job;
  const flags = job.unrestricted ? ['--load-restrictor=LoadRestrictionsNone'] : [];
  const programs = environment.kustomizePath ? [environment.kustomizePath] : ['kustomize', 'kubectl'];
  for (const program of programs) {
    const verb = /kubectl(\.exe)?$/.test(program) ? 'kustomize' : 'build';
    try {
      return await runIsolated(async (folder) => {
        await sources.copyTo(folder, changes);
        return { program, words: [verb, inCopy(folder, dir), ...flags] };
      }, environment);
    } catch (error) {
      if (!(error instanceof ProgramNotFound)) throw error;
    }
  }
  throw new InputError(`${programs.join(' and ')} ${programs.length > 1 ? 'were' : 'was'} not found. ${ADVICE}`);
}
