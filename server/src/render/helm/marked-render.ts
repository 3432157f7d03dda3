import { join } from 'node:path';
import { diffArrays } from 'diff';
import { optional } from '../problem';
import type { Doubt } from './doubts';
import type { Layout, TemplateFile } from './layout';
import { spotsOf, stripMarkers, type TemplateSpot, withMarkers } from './marker';
import { folderOf } from './request';
import { type ChartJob, helmTemplate, type Section, sectionsOf } from './run';

export interface Mark extends TemplateSpot {
  template: TemplateFile;
  doubt?: Doubt;
}

/** A line of output, and the template that printed it. */
export interface MarkedLine {
  text: string;
  marks: { column: number; mark: Mark }[];
  /** The last action that began on an earlier line. */
  carried?: Mark;
}

/** For each template file, the documents that it printed, whether or not they are valid YAML. */
export type MarkedOutput = Map<string, MarkedLine[][]>;

/** For each line of a section, its marked twin. */
export type LineMap = (MarkedLine | undefined)[];

const MAX_CHANGED_LINES = 2000;

/** Renders with markers. One invalid file makes `--debug` print all the others as they are, unparsed. */
export async function markedRender(
  job: ChartJob,
  layout: Layout,
  doubts: Map<string, Doubt[]>,
  options: { named: boolean },
): Promise<MarkedOutput | undefined> {
  const marks: Mark[] = [];
  const changes = new Map([[join(folderOf(job.request), 'templates', 'applylens-invalid.yaml'), 'a: b: [']]);
  for (const template of layout.templates.values()) {
    if (template.file === undefined || changes.has(template.file)) continue;
    const doubtful = (doubts.get(template.name) ?? []).map((doubt) => ({ ...doubt, doubt }));
    const spots = [...doubtful, ...spotsOf(template.text, options)];
    const numbered = spots.map((spot) => ({ ...spot, id: marks.push({ ...spot, template }) - 1 }));
    changes.set(template.file, withMarkers(template.text, numbered));
  }
  const sections = sectionsOf(
    (await optional(helmTemplate(job, changes, ['--skip-schema-validation', '--debug'])))?.stdout ?? '',
  );
  if (sections.length === 0) return undefined;
  return new Map(sections.map(({ source, text }) => [source, documentsIn(text, marks)]));
}

function documentsIn(output: string, table: Mark[]): MarkedLine[][] {
  const documents: MarkedLine[][] = [[]];
  let carried: Mark | undefined;
  for (const line of output.split('\n')) {
    const { text, markers } = stripMarkers(line);
    const marks = markers.flatMap(({ id, column }) => (table[id] ? [{ column, mark: table[id] }] : []));
    if (text.startsWith('---')) documents.push([]);
    documents.at(-1)?.push({ text, marks, carried });
    carried = marks.findLast(({ mark }) => mark.piece.kind === 'print')?.mark ?? carried;
  }
  return documents;
}

/** Pairs each section of the clean output with the most similar document of the same file. */
export function alignSections(sections: Section[], marked: MarkedOutput | undefined): LineMap[] {
  const unused = new Map([...(marked ?? [])].map(([source, documents]) => [source, new Set(documents)]));
  return sections.map(({ source, text }) => {
    const lines = text.split('\n').map((line) => line.trim());
    const best = mostSimilar(lines, unused.get(source) ?? []);
    if (!best) return [];
    unused.get(source)?.delete(best);
    return align(lines, best);
  });
}

function mostSimilar(lines: string[], documents: Iterable<MarkedLine[]>): MarkedLine[] | undefined {
  const wanted = new Set(lines.filter(Boolean));
  let [best, bestDistance]: [MarkedLine[] | undefined, number] = [undefined, Infinity];
  for (const document of documents) {
    const own = new Set(document.map(({ text }) => text.replace(/^---/, '').trim()).filter(Boolean));
    const shared = [...own].filter((line) => wanted.has(line)).length;
    const distance = own.size + wanted.size - 2 * shared;
    if (distance === 0) return document;
    if (shared > 0 && distance < bestDistance) [best, bestDistance] = [document, distance];
  }
  return best;
}

/** Changed runs of the same length, such as checksums and random values, pair line by line. Blank lines take no part. */
function align(lines: string[], document: MarkedLine[]): LineMap {
  const numbers = [...lines.keys()].filter((i) => lines[i] !== '');
  const twins = withoutBlanks(document);
  const texts = [lines.filter(Boolean), twins.map(({ text }) => text.trim())] as const;
  const runs = diffArrays(...texts, { maxEditLength: MAX_CHANGED_LINES }) ?? [];
  const map: LineMap = [];
  let [left, right] = [0, 0];
  for (const [i, { added, removed, count }] of runs.entries()) {
    const next = runs[i + 1];
    const paired = removed ? next?.added && next.count === count : !added;
    if (paired) numbers.slice(left, left + count).forEach((line, k) => (map[line] = twins[right + k]));
    if (!added) left += count;
    if (!removed) right += count;
  }
  return map;
}

/** A doubtful block that printed nothing leaves its mark on a blank line: it moves to the end of the line before. */
function withoutBlanks(document: MarkedLine[]): MarkedLine[] {
  const kept: MarkedLine[] = [];
  for (const line of document) {
    const doubts = line.marks.filter(({ mark }) => mark.doubt).map(({ mark }) => ({ mark, column: Infinity }));
    if (!/^(---)?\s*$/.test(line.text)) kept.push({ ...line, marks: [...line.marks] });
    else kept.at(-1)?.marks.push(...doubts);
  }
  return kept;
}
