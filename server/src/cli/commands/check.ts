import type { Report } from '../../analysis/index';
import { githubAnnotations, unverifiedAnnotations } from '../formats/github';
import { jsonReport } from '../formats/json';
import { entriesOf, groupsOf, locationOf, type Results, resultsOf, tryFixes } from '../results';
import type { Session } from '../session';
import { stderr, stdout, styleOf } from '../terminal';
import { readSources } from '../text/excerpt';
import { findingLines, problemLines } from '../text/findings';
import { summaryLines, uncheckedLines, unverifiedLines } from '../text/summary';
import { exitStatus, failsStrict, NO_ANSWER, type Policy } from '../verdict';

export interface CheckFlags extends Policy {
  output: 'text' | 'json' | 'sarif' | 'github';
  /** Also show the predicted objects. */
  preview?: boolean;
}

/** Prints the report of `check` or `preview`, and returns the exit status. */
export async function printReport(report: Report, flags: CheckFlags, session: Session): Promise<number> {
  const results = resultsOf(report);
  const status = exitStatus(results, flags);
  const problems = results.problems.flatMap((problem) => problemLines(problem, stderr));
  if (flags.output === 'text') {
    const body = await textBody(results, flags, session);
    session.finish();
    await stdout.print(body);
    await stderr.print(problems);
    await stdout.print(summaryLines(results, flags, stdout));
    return status;
  }
  const text = await machineReport(results, flags, session);
  session.finish();
  await stdout.write(text);
  // The report has most likely gone to a file or a program, and whoever reads the log needs to know why it failed.
  await stderr.print(problems);
  if (flags.output === 'github') await stderr.print(summaryLines(results, flags, stderr));
  else if (status === NO_ANSWER) {
    const { objects } = results;
    await stderr.print([...uncheckedLines(objects, stderr), ...unverifiedLines(objects.filter(failsStrict), stderr)]);
  }
  return status;
}

async function textBody({ objects }: Results, { preview }: CheckFlags, session: Session): Promise<string[]> {
  const style = styleOf(stdout);
  const groups = groupsOf(objects);
  const fixes = await tryFixes(groups, session);
  const sources = await readSources(
    session.lens,
    groups.flatMap((group) => [locationOf(group), ...group.finding.locations]),
  );
  const findings = groups.flatMap((group) => findingLines(group, sources, fixes, style));
  if (!preview) return findings;
  const { previewLines } = await import('../text/diff');
  const predicted = objects.filter(({ outcome }) => outcome !== 'unknown');
  return [...predicted.flatMap((object) => previewLines(object, style)), ...findings];
}

async function machineReport(results: Results, { output, preview }: CheckFlags, session: Session): Promise<string> {
  if (output === 'github') {
    const groups = groupsOf(results.objects);
    const annotations = githubAnnotations(groups, results.problems, await tryFixes(groups, session));
    return annotations + unverifiedAnnotations(results.objects);
  }
  const fixes = await tryFixes(entriesOf(results.objects), session);
  if (output === 'sarif') return (await import('../formats/sarif')).sarifReport(results, fixes);
  return jsonReport(results, fixes, preview ? (object) => ({ result: object.result() }) : undefined);
}
