import { type Hover, MarkupKind } from 'vscode-languageserver';
import { type FieldReport, type Json, type ObjectReport, type Position, stringifyJson } from '../analysis';
import { MARKDOWN, type Markup, PLAIN_TEXT } from './markup';
import { fullTitleOf, gravestFirst, identified, type Identified } from './objects';
import type { View } from './open-document';
import { ageOf, howOf, nameOf, unwatched } from './owners';
import { counted, shortened } from './text';

/** One line of a values file or a patch can feed many objects. */
const MOST_FIELDS = 4;
const LONGEST_VALUE = 100;

/** Who owns the field, what it is now, what the apply will do to it, and what it points to. */
export async function hover({ file, report }: View, position: Position, kind: MarkupKind): Promise<Hover | null> {
  const markup = kind === MarkupKind.Markdown ? MARKDOWN : PLAIN_TEXT;
  const all = identified(report).flatMap((each) => {
    const { object } = each;
    const field = object.fieldAt(file, position);
    if (field) return { object, location: field.location, lines: () => fieldLines(each, field, markup) };
    const location = object.locations.find((place) => place.file === file && place.range.start.line === position.line);
    return location ? { object, location, lines: () => objectLines(each, markup) } : [];
  });
  const found = gravestFirst(all);
  if (!found[0]) return null;
  const sections = found.slice(0, MOST_FIELDS).map(({ lines }) => markup.lines(lines()));
  if (found.length > MOST_FIELDS) sections.push(`And in ${counted(found.length - MOST_FIELDS, 'more object')}.`);
  const links = new Set((await report.linksAt?.(position))?.map(({ text }) => text));
  sections.push(...[...links].slice(0, MOST_FIELDS).map((text) => markup.sentence(text)));
  if (report.readAt) sections.push(markup.text(unwatched(report.readAt)));
  const { location } = found[0];
  const range = location.file === file ? location.range : undefined;
  return { contents: { kind, value: markup.sections(sections) }, range };
}

function fieldLines(found: Identified, field: FieldReport, markup: Markup): string[] {
  const { object, unit } = found;
  const where = object.renderedFrom || unit ? ` in ${markup.text(fullTitleOf(found))}` : '';
  return [
    [markup.strong(field.name) + where, ...values(field, markup)].join(' · '),
    ...owners(field, markup),
    ...effect(found, field.untracked ? object.summary : field.effect, markup),
    ...notChecked(object, markup),
    ...field.notes.map((note) => markup.sentence(note)),
  ];
}

/** On the `kind` line. Not every editor has code lenses to show the outcome. */
function objectLines(found: Identified, markup: Markup): string[] {
  const { object } = found;
  const notes = [...object.effects.map(({ message }) => message), ...object.notes].map((note) => markup.sentence(note));
  return [
    markup.strong(fullTitleOf(found)),
    ...effect(found, object.summary, markup),
    ...notChecked(object, markup),
    ...notes,
  ];
}

function values({ values }: FieldReport, markup: Markup): string[] {
  const shown = (label: string, value: Json | undefined): string[] =>
    value === undefined ? [] : [`${label} ${markup.code(shortened(stringifyJson(value), LONGEST_VALUE))}`];
  return [...shown('live', values?.live), ...shown('this file', values?.file)];
}

function owners({ owners, exists, values, untracked }: FieldReport, markup: Markup): string[] {
  if (untracked) return ['No manager can own it'];
  if (owners.length === 0) return [exists ? 'Nobody owns it' : 'Not in the cluster'];
  const [first, further] = values ? ['Owned by', 'Shared with'] : ['Has fields owned by', 'and by'];
  return owners.map((owner, index) => {
    const about = owner.about && `: ${markup.sentence(owner.about)}`;
    return `${index === 0 ? first : further} ${markup.strong(nameOf(owner))} (${markup.text(howOf(owner))})${about}`;
  });
}

function effect({ object, unit }: Identified, words: string | undefined, markup: Markup): string[] {
  if (!words) return [];
  const context = object.context ? ` on ${markup.code(object.context)}` : '';
  const recorded = object.recordedAt ? ` (a snapshot, recorded ${ageOf(object.recordedAt) ?? 'earlier'})` : '';
  const outcome = words.includes('`') ? markup.sentence(words) : markup.strong(words);
  const { deployedBy } = object;
  // Where a file has several units, the title names this one already.
  const of = deployedBy && !unit ? ` of ${markup.text(deployedBy.kind)} ${markup.code(deployedBy.name)}` : '';
  return [`${markup.sentence(object.subject ?? 'The apply')}${of}${context}${recorded}: ${outcome}`];
}

/** The live values above may be old. */
function notChecked({ findings }: ObjectReport, markup: Markup): string[] {
  return findings.filter(({ code }) => code === 'not-checked').map(({ message }) => markup.sentence(message));
}
