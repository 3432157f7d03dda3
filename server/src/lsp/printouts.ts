import { structuredPatch } from 'diff';
import { causesOf, type ObjectReport, type OwnedLine, type Ownership, type Preview } from '../analysis';
import { titleOf } from './objects';
import { describeOwner, labelsOf } from './owners';
import { oneLine, shortened, withoutMarks, wrapped } from './text';

/** One side of a diff editor is narrow. */
const HEADING_WIDTH = 72;
const WIDEST_COLUMN = 48;
const LATEST_CHANGES = 10;
/** Beyond this many changed lines, finding the smallest diff takes too long. */
const MOST_EDITS = 2000;

/** With what is not verified, which the command line says once for all objects instead. */
export function previewOf(object: ObjectReport): Preview {
  const preview = object.preview();
  const causes = causesOf([object]).map(({ message }) => `Not verified: ${message}`);
  const advice = causes.length > 0 && !object.recordedAt ? ['Confirm With Server asks the server itself.'] : [];
  return { ...preview, heading: [...preview.heading, ...causes, ...advice] };
}

/** The first lines differ, so a diff editor opens at the heading and not below it. */
export function previewSides(object: ObjectReport): { live: string; predicted: string } {
  const { heading, live, predicted } = previewOf(object);
  const side = (label: string, lines: OwnedLine[]): string =>
    joined([...comments([`${label}: ${placeOf(object)}`]), ...comments(heading), ...lines.map(yamlOf)]);
  return { live: side('Now', live), predicted: side('After', predicted) };
}

/** The preview as one unified diff. */
export function previewDiff(object: ObjectReport): string {
  const { heading, live, predicted } = previewOf(object);
  const [before, after] = [live.map(yamlOf), predicted.map(yamlOf)];
  const options = { context: before.length, maxEditLength: MOST_EDITS };
  const patch = structuredPatch('', '', joined(before), joined(after), '', '', options);
  const lines = patch
    ? (patch.hunks[0]?.lines ?? before.map((line) => ` ${line}`))
    : [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)];
  const top = ['--- live', '+++ predicted', `@@ -1,${before.length} +1,${after.length} @@`];
  return joined([...comments([placeOf(object), ...heading]), ...top, ...lines]);
}

/** The live object behind its owner column. `offset` is the number of lines above it. */
export function ownershipText(object: ObjectReport, ownership: Ownership): { text: string; offset: number } {
  const heading = comments(ownershipHeading(object, ownership)).map(withoutBar);
  const labels = ownership.lines.map(({ owners }) =>
    owners ? shortened(withoutBar(labelsOf(owners)), WIDEST_COLUMN) : '',
  );
  const width = labels.reduce((widest, label) => Math.max(widest, label.length), 0);
  const body = ownership.lines.map((line, index) => `${(labels[index] ?? '').padEnd(width)} │ ${yamlOf(line)}`);
  return { text: joined([...heading, ...body]), offset: heading.length };
}

function ownershipHeading(object: ObjectReport, { managers, fights, changes }: Ownership): string[] {
  return [
    placeOf(object),
    ...object.findings.filter(({ code }) => code === 'not-checked').map(({ message }) => message),
    ...managers.flatMap(({ owner }) => (owner ? [describeOwner(owner)] : [])),
    ...fights.map(
      (fight) => `Fight: ${fight.path} changed hands ${fight.changes} times between ${labelsOf(fight.managers)}`,
    ),
    ...changes
      .slice(-LATEST_CHANGES)
      .map(({ time, path, from, to }) => `${time} ${path}: ${labelsOf(from)} → ${labelsOf(to)}`),
  ];
}

function placeOf(object: ObjectReport): string {
  const { context, recordedAt } = object;
  return `${titleOf(object)}${context ? ` on ${context}` : ''}${recordedAt ? `, as recorded at ${recordedAt}` : ''}`;
}

/** A sentence's further lines are indented, so no part of one can pass for a sentence of its own. */
function comments(sentences: string[]): string[] {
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

function joined(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}
