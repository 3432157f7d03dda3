import { stringifyJson } from '../engine/json';
import type { User } from '../engine/rights/access';
import { parseSelector, selects } from '../engine/selector';
import { InputError } from '../manifest/input-error';
import type { Directive, Manifest, SourceProblem } from '../manifest/manifest';
import { optionsIn, requireConfined } from '../options/comments';
import { mergeOptions, type Options } from '../options/options';
import { deployingUser, type Procedure } from '../units/procedure';
import type { Workspace } from '../units/workspace';
import type { Contents, Rendered } from '../units/unit';

/** One object to check, with the flags of all four places merged. */
export interface Job extends Merged {
  manifest: Manifest;
  contents: Contents;
  choose: Procedure['choose'];
  /** Who sends it, if that is known. */
  user: User | undefined;
  mayBeDeployed?: boolean;
}

interface Merged {
  options: Options;
  /** Equal for jobs that would give the same answer for the same object. If it is empty, no answer is kept. */
  terms: string;
  /** Set if one of its comments cannot be used. */
  problem?: SourceProblem;
}

/** One for each manifest that the unit applies, whether it was asked about or not. */
export async function jobsOf(rendered: Rendered, workspace: Workspace): Promise<Job[]> {
  const {
    contents,
    procedure: { choose },
  } = rendered;
  // Most objects of a file have the same comments, or none.
  const byComments = new Map<string, Merged>();
  const jobs: Job[] = [];
  for (const manifest of contents.manifests) {
    const { directives } = manifest;
    const key = directives.map(({ scope, flags, location }) => `${scope} ${flags} ${location.file}`).join('\n');
    const merged = byComments.get(key) ?? (await merge(rendered, directives, workspace));
    byComments.set(key, merged);
    const { options, terms, problem } = merged;
    const user = deployingUser(rendered.procedure, options);
    jobs.push({
      manifest,
      contents,
      choose,
      user,
      options,
      terms,
      problem,
      mayBeDeployed: rendered.unit.flags.mayBeDeployed,
    });
  }
  // `-l` is a flag of kubectl alone.
  return rendered.unit.deployedBy || contents.chart ? jobs : jobs.filter(isSelected);
}

function isSelected({ options: { selector }, manifest }: Job): boolean {
  return !selector || selects(parseSelector(selector), manifest.object);
}

async function merge(
  { unit, contents, procedure }: Rendered,
  directives: readonly Directive[],
  { cwd, confinement }: Workspace,
): Promise<Merged> {
  const { given, fallback, mayBeDeployed } = unit.flags;
  try {
    await requireConfined(directives, cwd, confinement);
    const options = mergeOptions([given, optionsIn(directives, cwd), fallback]);
    return {
      options,
      terms: stringifyJson([unit.key, options, contents.chart, contents.notes, procedure.user, mayBeDeployed]),
    };
  } catch (error) {
    if (!(error instanceof InputError) || !error.location) throw error;
    const problem = { message: error.message, location: error.location };
    return { options: mergeOptions([given, fallback]), terms: '', problem };
  }
}
