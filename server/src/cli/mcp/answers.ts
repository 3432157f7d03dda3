import { createColors } from 'picocolors';
import { FixBudget, type FixReport, type Lens, type Run } from '../../analysis/index';
import { oneLine } from '../escape';
import { count, objectName, placeOf, someObjects } from '../names';
import { outlineOf } from '../outline';
import { type Group, groupsOf, locationOf, type Results, resultsOf } from '../results';
import type { Style } from '../terminal';
import { blameLines, fileListings, objectListings } from '../text/blame';
import { readSources } from '../text/excerpt';
import { problemLines } from '../text/findings';
import { type Depth, imageLines, unitLines } from '../text/plan';
import { uncheckedLines, unverifiedLines } from '../text/summary';
import { exitStatus } from '../verdict';

export interface Work {
  lens: Lens;
  run: Run & { signal: AbortSignal };
}

const PLAIN: Style = { colors: createColors(false), width: Infinity };
/** An agent pays for every word. */
const [MOST_FINDINGS, MOST_LINES, LONGEST_LINE] = [20, 200, 600];
const VERDICTS = [
  'Clean: no warning and no error.',
  'Not clean: there are warnings or errors.',
  'Incomplete: something could not be checked.',
];

/** The verdict and the counts first, so that no cut can take them. */
export async function reportText(report: Results, depth: Depth): Promise<string> {
  const results = resultsOf(report);
  const { headline, chapters, elsewhere } = outlineOf(results);
  const groups = groupsOf(results.objects, 'by cause');
  const budget = new FixBudget();
  const findings = await Promise.all(
    groups.slice(0, MOST_FINDINGS).map(async (group) => findingLines(group, await group.finding.fixes(budget))),
  );
  return cut([
    VERDICTS[exitStatus(results, { failOn: 'warning' })] ?? '',
    results.audit?.headline ?? headline,
    ...results.problems.flatMap((problem) => problemLines(problem, PLAIN)),
    ...findings.flat(),
    ...(groups.length > MOST_FINDINGS ? [`${count(groups.length - MOST_FINDINGS, 'more finding')}.`] : []),
    ...unverifiedLines(results.objects, PLAIN),
    ...[elsewhere ?? [], results.notes ?? []].flat().map(oneLine),
    ...chapters.flatMap(({ title, objects, digest }) => [
      ...(chapters.length > 1 ? [title] : []),
      ...imageLines(objects, PLAIN),
      ...unitLines(digest, depth, PLAIN),
    ]),
  ]);
}

export async function blameText(object: string | undefined, { lens, run }: Work): Promise<string> {
  const report = await (object ? lens.inspect(object, run) : lens.check({ ...run, withEveryLine: true }));
  const live = report.objects.filter((each) => each.ownership());
  const missing = report.objects.filter((each) => !live.includes(each));
  const absent = missing.filter(({ outcome }) => outcome !== 'unknown');
  const sources = await readSources(
    report,
    live.flatMap(({ locations }) => locations),
  );
  return cut([
    ...resultsOf(report).problems.flatMap((problem) => problemLines(problem, PLAIN)),
    ...uncheckedLines(missing, PLAIN),
    ...(absent.length > 0 ? [oneLine(`Not in the cluster, so without owners: ${someObjects(absent)}.`)] : []),
    ...blameLines(object ? objectListings(live) : fileListings(live, sources), PLAIN),
  ]);
}

function findingLines(group: Group, fixes: readonly FixReport[]): string[] {
  const { object, finding, others } = group;
  const location = locationOf(group);
  const who = others.length > 0 ? someObjects([object, ...others]) : objectName(object);
  return [
    oneLine(
      `${location ? `${placeOf(location)}: ` : ''}${finding.severity}[${finding.code}]: ${who}: ${finding.message}`,
    ),
    ...fixes.filter((fix) => !fix.ignores).flatMap(fixLines),
  ];
}

function fixLines({ title, preferred, edits, command }: FixReport): string[] {
  const replacements = edits.map(({ newText, ...place }) => {
    const { end } = place.range;
    return `    replace ${oneLine(placeOf(place))} up to ${end.line + 1}:${end.character + 1} with ${JSON.stringify(newText)}`;
  });
  const commands = command?.split('\n').map((line) => `    for a person to run: ${line}`) ?? [];
  return [`  fix${preferred ? ' (loses nothing)' : ''}: ${oneLine(title)}`, ...replacements, ...commands];
}

function cut(all: readonly string[]): string {
  const lines = all.filter((line) => line.trim() !== '');
  const more =
    lines.length > MOST_LINES
      ? [`${count(lines.length - MOST_LINES, 'more line')}. Name fewer files or objects to see them.`]
      : [];
  // A part of an edit or a command would do harm, so a long line is left out whole.
  const fitting = (line: string): string =>
    line.length <= LONGEST_LINE
      ? line
      : /^ {4}(replace|for a)/.test(line)
        ? '    (too long to show)'
        : `${line.slice(0, LONGEST_LINE)}…`;
  return [...lines.slice(0, MOST_LINES).map(fitting), ...more].join('\n');
}
