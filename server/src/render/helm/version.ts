import { InputError } from '../../manifest/input-error';
import type { RenderEnvironment } from '../environment';
import { type Call, type Finished, ProgramNotFound, runIsolated } from '../program';

export async function runHelm(
  prepare: (folder: string) => Promise<Omit<Call, 'program'>>,
  environment: RenderEnvironment,
): Promise<Finished> {
  const program = environment.helmPath || 'helm';
  try {
    return await runIsolated(async (folder) => ({ program, ...(await prepare(folder)) }), environment);
  } catch (error) {
    if (!(error instanceof ProgramNotFound)) throw error;
    throw new InputError(`${error.message} Install Helm 3 or 4 and put it on PATH, or set applylens.helmPath.`);
  }
}

/** Which Helm's rules apply. */
export async function helmMajor(environment: RenderEnvironment): Promise<3 | 4> {
  const { stdout } = await runHelm(() => Promise.resolve({ words: ['version', '--short'] }), environment);
  const major = /^v?(\d+)\.\d+/m.exec(stdout)?.[1];
  if (major === '3') return 3;
  if (major === '4') return 4;
  const found = major ? `is Helm ${major}` : 'did not print a Helm version';
  throw new InputError(`${environment.helmPath || 'helm'} ${found}. Use Helm 3 or 4, or set applylens.helmPath.`);
}
