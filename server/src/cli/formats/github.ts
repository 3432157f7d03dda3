import {
  causesOf,
  type FixReport,
  type Location,
  type ObjectReport,
  SEVERITIES,
  type Severity,
} from '../../analysis/index';
import { inert, oneLine, visible } from '../escape';
import { objectName, repositoryFileName, someObjects, unverifiedText } from '../names';
import { type Fixes, type Group, type InputProblem, locationOf } from '../results';
import { failsStrict } from '../verdict';

const LEVELS: Record<Severity, string> = { error: 'error', warning: 'warning', information: 'notice', hint: 'notice' };

/** GitHub Actions workflow commands. GitHub shows only the first few of a step, so the gravest come first. */
export function githubAnnotations(groups: Group[], problems: InputProblem[], fixes: Fixes): string {
  const rank = ({ finding }: Group): number => SEVERITIES.indexOf(finding.severity);
  return [
    ...problems.map(({ location, message }) =>
      annotation('error', 'Input could not be used', location, [oneLine(message)]),
    ),
    ...groups.toSorted((a, b) => rank(a) - rank(b)).map((group) => findingAnnotation(group, fixes(group.finding))),
  ].join('');
}

/** One for each cause, on no line: a cluster with a policy engine would have one on every object. */
export function unverifiedAnnotations(objects: ObjectReport[]): string {
  return causesOf(objects)
    .map((cause) => {
      const level = cause.objects.some(failsStrict) ? 'error' : 'notice';
      return annotation(level, 'Not verified', undefined, [oneLine(unverifiedText(cause))]);
    })
    .join('');
}

function findingAnnotation(group: Group, fixes: FixReport[]): string {
  const { object, finding, others } = group;
  const lines = [
    oneLine(finding.message),
    ...(others.length > 0 ? [`Likewise: ${visible(someObjects(others))}.`] : []),
    ...fixes.filter((fix) => !fix.ignores).flatMap(fixLines),
  ];
  return annotation(LEVELS[finding.severity], `${finding.code}: ${objectName(object)}`, locationOf(group), lines);
}

function fixLines({ title, command }: FixReport): string[] {
  return [`Fix: ${oneLine(title)}`, ...(command?.split('\n') ?? []).map((line) => `    ${visible(line)}`)];
}

function annotation(level: string, title: string, location: Location | undefined, lines: string[]): string {
  const properties = Object.entries({ ...(location && placeProperties(location)), title })
    .map(([name, value]) => `${name}=${escapeProperty(inert(visible(String(value))))}`)
    .join(',');
  // The runner prints the message to the log line by line.
  return `::${level} ${properties}::${escapeData(lines.map(inert).join('\n'))}\n`;
}

function placeProperties({ file, range: { start, end } }: Location): Record<string, string | number> {
  const place = { file: repositoryFileName(file), line: start.line + 1 };
  // GitHub takes columns only within one line.
  if (start.line !== end.line) return { ...place, endLine: end.line + 1 };
  return { ...place, col: start.character + 1, endColumn: end.character + 1 };
}

function escapeData(text: string): string {
  return text.replace(/[%\n]/g, encodeURIComponent);
}

function escapeProperty(text: string): string {
  return text.replace(/[%:,]/g, encodeURIComponent);
}
