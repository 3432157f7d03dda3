import { structuredPatch } from 'diff';
import {
  causesOf,
  type FileReport,
  type ObjectReport,
  type OwnedLine,
  type Ownership,
  type Preview,
  type SourceProblem,
} from '../analysis';
import { titleOf } from './objects';
import { describeOwner, distinctLabels, labelsOf } from './owners';
import { oneLine, shortened, withoutMarks, wrapped } from './text';

/** What a heading says of where an answer comes from. */
type PrintoutOrigin = Pick<FileReport, 'units' | 'readAt'>;

/** What a diff editor beside a manifest has room for on a laptop. */
const HEADING_WIDTH = 47;
const WIDEST_COLUMN = 48;
const LATEST_CHANGES = 10;
/** Beyond this many changed lines, finding the smallest diff takes too long. */
const MOST_EDITS = 2000;

/** With the effects and what is not verified, for which the command line has places of its own. */
function previewOf(object: ObjectReport): Preview {
  const preview = object.preview();
  const causes = causesOf([object]).map(({ message }) => `Not verified: ${message}`);
  const advice = causes.length > 0 && !object.recordedAt ? ['Confirm With Server asks the server itself.'] : [];
  const heading = preview.heading.toSpliced(1, 0, ...object.effects.map(({ message }) => message));
  return { ...preview, heading: [...heading, ...causes, ...advice] };
}

/** The first lines differ, so a diff editor opens at the heading and not below it. */
export function previewSides(object: ObjectReport, report: PrintoutOrigin): { live: string; predicted: string } {
  const { heading, live, predicted } = markedPreview(object, report);
  const side = (label: string, lines: string[]): string =>
    joined([...comments([`${label}: ${placeOf(object, report)}`, ...heading]), ...lines]);
  return { live: side('Now', live), predicted: side('After', predicted) };
}

/** The line at which the two sides first differ below their heading. */
export function firstDifference({ live, predicted }: { live: string; predicted: string }): number | undefined {
  const [before, after] = [live.split('\n'), predicted.split('\n')];
  const [top, bottom] = [before, after].map((lines) => lines.findIndex((line) => !line.startsWith('#'))) as [
    number,
    number,
  ];
  const index = after.slice(bottom).findIndex((line, i) => line !== before[top + i]);
  return index < 0 ? undefined : bottom + index;
}

/** What both sides of a preview say when there is no object to show, and why. */
export function previewOfProblem({ message }: SourceProblem): { live: string; predicted: string } {
  const text = joined(comments([`Not checked: the text cannot be read. ${message}`]));
  return { live: text, predicted: text };
}

/** The preview as one unified diff. */
export function previewDiff(object: ObjectReport, report: FileReport): string {
  const { heading, live, predicted } = markedPreview(object, report);
  return unifiedDiff([placeOf(object, report), ...heading], live, predicted);
}

export function unifiedDiff(heading: string[], before: string[], after: string[]): string {
  const options = { context: before.length, maxEditLength: MOST_EDITS };
  const patch = structuredPatch('', '', joined(before), joined(after), '', '', options);
  const lines = patch
    ? (patch.hunks[0]?.lines ?? before.map((line) => ` ${line}`))
    : [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)];
  const top = ['--- live', '+++ predicted', `@@ -1,${before.length} +1,${after.length} @@`];
  return joined([...comments(heading), ...top, ...lines]);
}

/** Each conflict is named in the heading, and marked on its first line. */
export function markedPreview(
  object: ObjectReport,
  { readAt }: PrintoutOrigin,
): { heading: string[]; live: string[]; predicted: string[] } {
  const { heading, live, predicted } = previewOf(object);
  const conflicts = object.outcome === 'rejected' ? object.findings.filter(({ code }) => code === 'ssa-conflict') : [];
  const unmarked = new Map(conflicts.map(({ path, managers }) => [path, `  # conflict: ${labelsOf(managers)}`]));
  const named = conflicts.map(({ path, managers }) => `Conflict: ${path.slice(1)}, with ${labelsOf(managers)}.`);
  const marked = (line: OwnedLine): string => {
    const mark = unmarked.get(line.path) ?? '';
    unmarked.delete(line.path);
    return yamlOf(line) + mark;
  };
  const [outcome = '', ...rest] = heading;
  // A field that forcing would delete has a line only on the live side.
  const after = predicted.map(marked);
  return { heading: [outcome, ...named, ...rest, ...ageLines(readAt)], live: live.map(marked), predicted: after };
}

function ageLines(readAt: Date | undefined): string[] {
  return readAt ? [`As of ${readAt.toLocaleTimeString()}: this context cannot watch for changes.`] : [];
}

/** The live object behind its owner column. `offset` is the number of lines above it. */
export function ownershipText(
  object: ObjectReport,
  ownership: Ownership,
  report: PrintoutOrigin,
): { text: string; offset: number } {
  const heading = comments(ownershipHeading(object, ownership, report)).map(withoutBar);
  const labels = ownership.lines.map(({ owners }) =>
    owners ? shortened(withoutBar(labelsOf(owners)), WIDEST_COLUMN) : '',
  );
  const width = labels.reduce((widest, label) => Math.max(widest, label.length), 0);
  const body = ownership.lines.map((line, index) => `${(labels[index] ?? '').padEnd(width)} │ ${yamlOf(line)}`);
  return { text: joined([...heading, ...body]), offset: heading.length };
}

function ownershipHeading(
  object: ObjectReport,
  { managers, fights, changes }: Ownership,
  report: PrintoutOrigin,
): string[] {
  const gaps = object.findings.filter(({ code }) => code === 'not-checked').map(({ message }) => message);
  return [
    placeOf(object, report),
    ...ageLines(report.readAt),
    ...(gaps.length === 0 && object.outcome === 'unknown' ? [`These owners may be old (${object.summary}).`] : gaps),
    ...managers.flatMap(({ owner }) => (owner ? [describeOwner(owner)] : [])),
    ...fights.map(({ path, changes, managers, isRemoved }) =>
      isRemoved
        ? `Fight: ${path} was removed, and put back by ${labelsOf(managers)}, ${changes} times`
        : `Fight: ${path} changed hands ${changes} times between ${distinctLabels(managers).join(', ')}`,
    ),
    ...changes
      .slice(-LATEST_CHANGES)
      .map(({ time, path, from, to }) => `${time} ${path}: ${labelsOf(from)} → ${labelsOf(to)}`),
  ];
}

function placeOf(object: ObjectReport, { units }: PrintoutOrigin): string {
  const { context, recordedAt } = object;
  return `${titleOf(object)}${units.length > 1 ? ` of ${object.unit.name}` : ''}${context ? ` on ${context}` : ''}${recordedAt ? `, as recorded at ${recordedAt}` : ''}`;
}

/** A sentence's further lines are indented, so no part of one can pass for a sentence of its own. */
export function comments(sentences: string[]): string[] {
  return sentences.flatMap((sentence) =>
    wrapped(withoutMarks(sentence), HEADING_WIDTH).map((line, index) => `# ${index === 0 ? '' : '  '}${line}`),
  );
}

function yamlOf({ text }: OwnedLine): string {
  return text.split('\t').map(oneLine).join('\t');
}

/** Only the end of the owner column may have this bar. */
function withoutBar(text: string): string {
  return text.replaceAll('│', '|');
}

export function joined(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}
