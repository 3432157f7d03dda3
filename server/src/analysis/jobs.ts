import { identityOf } from '../engine/object';
import { notChecked } from '../findings/not-checked';
import { InputError } from '../manifest/input-error';
import type { Directive, Manifest, SourceProblem } from '../manifest/manifest';
import { mergeOptions } from '../options/merge';
import type { Options } from '../options/options';
import type { Batch } from './batch';
import { optionsIn } from './comments';
import { unchecked, type Verdict } from './verdict';

/** One object to check, with the flags of all four places merged. */
export interface Job extends Merged {
  manifest: Manifest;
  batch: Batch;
  /** Set if there is nothing to ask, because a comment cannot be used. */
  verdict?: Verdict;
}

interface Merged {
  options: Options;
  /** Equal for equal options. */
  flags: string;
  problem?: SourceProblem;
}

export function jobsOf(batch: Batch, cwd: string): { jobs: Job[]; problems: SourceProblem[] } {
  // Most objects of a file have the same comments, or none.
  const byComments = new Map<string, Merged>();
  const jobs = batch.manifests.map((manifest): Job => {
    const { directives, object } = manifest;
    const key = directives.map(({ scope, flags, location }) => `${scope} ${flags} ${location.file}`).join('\n');
    const merged = byComments.get(key) ?? merge(batch, directives, cwd);
    byComments.set(key, merged);
    const { options, flags, problem } = merged;
    if (!problem) return { manifest, batch, options, flags };
    const finding = notChecked('bad-flags', `An applylens comment cannot be used. ${problem.message}`);
    return { manifest, batch, options, flags, verdict: unchecked({ identity: identityOf(object) }, finding) };
  });
  const problems = [...byComments.values()].flatMap(({ problem }) => problem ?? []);
  return { jobs, problems: [...new Map(problems.map((problem) => [JSON.stringify(problem), problem])).values()] };
}

function merge({ given, fallback, chart }: Batch, directives: readonly Directive[], cwd: string): Merged {
  try {
    const options = mergeOptions([given, optionsIn(directives, cwd), fallback]);
    return { options, flags: JSON.stringify([options, chart]) };
  } catch (error) {
    if (!(error instanceof InputError) || !error.location) throw error;
    const problem = { message: error.message, location: error.location };
    return { options: mergeOptions([given, fallback]), flags: '', problem };
  }
}
