import type { FixReport, Severity } from '../../analysis/index';
import { oneLine, visible } from '../escape';
import { objectName, placeOf, someObjects } from '../names';
import { type Fixes, type Group, type InputProblem, locationOf } from '../results';
import type { Style } from '../terminal';
import { excerpt, type SourceLines } from './excerpt';
import { paragraph } from './prose';

export const SEVERITY_COLORS = {
  error: 'red',
  warning: 'yellow',
  information: 'blue',
  hint: 'cyan',
} as const satisfies Record<Severity, string>;

/** The first line has a compiler's form, which terminals and editors turn into a link. */
export function findingLines(group: Group, sources: SourceLines, fixes: Fixes, style: Style): string[] {
  const { object, finding, others } = group;
  const { bold, dim, [SEVERITY_COLORS[finding.severity]]: paint } = style.colors;
  const location = locationOf(group);
  const place = location ? `${bold(visible(placeOf(location)))}: ` : '';
  const related = finding.locations.slice(1);
  return [
    `${place}${bold(paint(`${finding.severity}[${finding.code}]`))}: ${visible(objectName(object))}`,
    ...paragraph(finding.message, style, '  '),
    ...(location ? excerpt(location, sources, paint, style) : []),
    ...related.flatMap((other) => [
      dim(`  also from ${visible(placeOf(other))}`),
      ...excerpt(other, sources, dim, style),
    ]),
    ...(others.length > 0 ? paragraph(`Likewise: ${someObjects(others)}.`, style, '  ') : []),
    // A fix that only hides the finding would repeat under each of them.
    ...fixes(finding).flatMap((fix) => (fix.ignores ? [] : fixLines(fix, style))),
    '',
  ];
}

function fixLines({ title, preferred, command }: FixReport, style: Style): string[] {
  const { green, dim, cyan } = style.colors;
  const [first = '', ...rest] = paragraph(preferred ? `${title} [preferred]` : title, style, '  fix: ');
  // A command is never wrapped, so that it can be copied.
  const commandLines = (command?.split('\n') ?? []).map((line) => `         ${cyan(visible(line))}`);
  return [first.replace('fix:', preferred ? green : dim), ...rest, ...commandLines];
}

/** No excerpt: in text that cannot be read, nobody can tell which values are a Secret's. */
export function problemLines({ location, message }: InputProblem, style: Style): string[] {
  const { bold, red } = style.colors;
  const label = bold(red('error'));
  if (!location) return [`${label}: ${oneLine(message)}`];
  return [`${bold(visible(placeOf(location)))}: ${label}: ${oneLine(message)}`];
}
