import { causesOf, isStandstill, type Report, SEVERITIES } from '../../analysis/index';
import { visible } from '../escape';
import { githubAnnotations, unverifiedAnnotations } from '../formats/github';
import { jsonReport } from '../formats/json';
import { unverifiedText } from '../names';
import { outlineOf } from '../outline';
import { entriesOf, type Group, groupsOf, locationOf, type Results, resultsOf, tryFixes } from '../results';
import type { Session } from '../session';
import { stderr, stdout, styleOf } from '../terminal';
import { readSources } from '../text/excerpt';
import { findingLines, problemLines } from '../text/findings';
import { paragraph } from '../text/prose';
import { summaryLines, uncheckedLines, unverifiedLines } from '../text/summary';
import { exitStatus, failsStrict, NO_ANSWER, type Policy } from '../verdict';

export interface CheckFlags extends Policy {
  output: 'text' | 'json' | 'sarif' | 'github' | 'markdown';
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

/** A preview or a review leads with its counts. Then come each cluster's findings, gravest first, and the rest by unit. */
async function textBody(results: Results, { preview }: CheckFlags, session: Session): Promise<string[]> {
  const { objects, review } = results;
  const style = styleOf(stdout);
  const isPlan = preview === true || review !== undefined;
  if (!isPlan && !results.contexts && objects.every(({ effects }) => effects.length === 0)) {
    return findingsText(groupsOf(objects), results, session);
  }
  const { imageLines, unitLines } = await import('../text/plan');
  const { headline, chapters, elsewhere } = outlineOf(results);
  const depth = review ? (preview ? 'values' : 'outcomes') : preview ? 'owners' : 'effects';
  const gravity = ({ finding }: Group): number => (isStandstill(finding) ? -1 : SEVERITIES.indexOf(finding.severity));
  const parts = [isPlan ? [style.colors.bold(visible(headline)), ''] : []];
  for (const { title, objects: own, digest } of chapters) {
    const groups = groupsOf(own, review ? 'by cause' : 'each');
    const body = [
      ...(await findingsText(isPlan ? groups.toSorted((a, b) => gravity(a) - gravity(b)) : groups, results, session)),
      ...(review ? imageLines(own, style) : []),
      ...unitLines(digest, depth, style),
    ];
    parts.push(chapters.length > 1 && body.length > 0 ? [style.colors.inverse(` ${visible(title)} `), ''] : [], body);
  }
  return [...parts.flat(), ...(elsewhere ? paragraph(elsewhere, style) : [])];
}

async function findingsText(all: Group[], results: Results, session: Session): Promise<string[]> {
  // The object that takes others along speaks for them.
  const groups = all.filter(({ object, finding }) => !(object.goesWith && finding.code === 'object-deleted'));
  const fixes = await tryFixes(groups, results, session);
  const places = groups.flatMap((group) => [locationOf(group), ...group.finding.locations]);
  const [sources, style] = [await readSources(results, places, 'those lines'), styleOf(stdout)];
  return groups.flatMap((group) => findingLines(group, sources, fixes, style));
}

async function machineReport(results: Results, { output, preview }: CheckFlags, session: Session): Promise<string> {
  if (output === 'markdown') {
    const remarks = causesOf(results.objects).map((cause) => `Not verified: ${unverifiedText(cause)}`);
    const { context, contexts, allContexts } = session.run.options;
    const named = allContexts ? '*' : (contexts?.join() ?? context);
    return (await import('../formats/markdown')).markdownReport(results, named, remarks);
  }
  if (output === 'github') {
    const groups = groupsOf(results.objects);
    const annotations = githubAnnotations(groups, results.problems, await tryFixes(groups, results, session));
    return annotations + unverifiedAnnotations(results.objects);
  }
  const fixes = await tryFixes(entriesOf(results.objects), results, session);
  if (output === 'sarif') return (await import('../formats/sarif')).sarifReport(results, fixes);
  return jsonReport(results, fixes, preview ? (object) => ({ result: object.result() }) : undefined);
}
