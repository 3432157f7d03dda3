import type { Pointer } from '../engine/json';
import type { Directive } from './manifest';
import { lineBreakOf, lineEnd, lineStart, nextLineStart, type Splice, textBefore } from './syntax/lines';
import type { Source } from './syntax/source';
import { eachField, eachNode, type Node, type Span, trail } from './syntax/tree';

/** A directive in one document, wherever that stands in its file. */
export interface Note extends Span, Omit<Directive, 'location'> {
  /** Where more flags can be added. */
  flagsEnd: number;
}

const DIRECTIVE = /#[ \t]*applylens(-file)?:(.*?)(?=\s#|$)/;
const NONE: readonly Note[] = [];
const known = new WeakMap<Source, readonly Note[]>();

export function notesOf(source: Source): readonly Note[] {
  let notes = known.get(source);
  if (!notes) known.set(source, (notes = source.json || !source.text.includes('applylens') ? NONE : read(source)));
  return notes;
}

function read(source: Source): Note[] {
  const { text } = source;
  const fields = fieldsByLine(source);
  return comments(source).flatMap(({ start, end }) => {
    const found = DIRECTIVE.exec(text.slice(start, end));
    if (!found) return [];
    const pointer = found[1] ? undefined : fields.get(lineStart(text, start));
    const scope = found[1] ? 'file' : pointer ? 'field' : 'document';
    const from = start + found.index;
    const flagsEnd = from + found[0].trimEnd().length;
    return [{ scope, flags: found[2]?.trim() ?? '', ...(pointer && { pointer }), start: from, end, flagsEnd }];
  });
}

/** In broken text only the comments at the left margin are sure to be comments. */
function comments({ text, tree, error }: Source): Span[] {
  if (!error) return commentsIn(text, tree);
  return [...text.matchAll(/^#.*/gm)].map(({ index, 0: comment }) => ({ start: index, end: index + comment.length }));
}

/** A comment speaks of its line's first key, or else of its list item. */
function fieldsByLine({ text, tree, lineStarts }: Source): Map<number, Pointer> {
  const fields = new Map<number, Pointer>();
  let line = 0;
  eachField(tree, ({ start }, pointer) => {
    while ((lineStarts[line] ?? 0) > start) line--;
    while ((lineStarts[line + 1] ?? Infinity) <= start) line++;
    const key = line === 0 ? lineStart(text, start) : (lineStarts[line] ?? 0);
    const outer = fields.get(key);
    const opensItem = outer && typeof outer.at(-1) === 'number' && /^[\s-]*$/.test(text.slice(key, start));
    if (!outer || opensItem) fields.set(key, pointer);
  });
  return fields;
}

/** Adds flags to the comment on a field's line. Undefined if the line can hold none, or it would speak of another field. */
export function commentOnField(source: Source, pointer: Pointer, flags: string): Splice | undefined {
  const { text, tree } = source;
  const entry = trail(tree, pointer)[pointer.length - 1];
  if (!entry) return undefined;
  const end = lineEnd(text, entry.start);
  const { fields, splitScalars } = linesOf(source);
  const spokenOf = fields.get(lineStart(text, entry.start));
  const fits = spokenOf?.length === pointer.length && pointer.every((step, i) => step === spokenOf[i]);
  if (!fits || splitScalars.has(end)) return undefined;
  const note = notesOf(source).find((each) => each.end === end);
  if (note) return note.scope === 'field' ? extend(note, flags) : undefined;
  return { start: end, end, text: `${text[end - 1] === ' ' ? '' : ' '}# applylens: ${flags}` };
}

interface Lines {
  /** By the start of a line, the field that a comment on it is about. */
  fields: ReadonlyMap<number, Pointer>;
  /** The line ends that lie inside a scalar. */
  splitScalars: ReadonlySet<number>;
}

// A report offers a comment for each finding, and one document can have thousands. Only the last one's are kept.
let knownLines = new WeakMap<Node, Lines>();

function linesOf(source: Source): Lines {
  const { tree, text } = source;
  let lines = knownLines.get(tree);
  if (lines) return lines;
  const splitScalars = new Set<number>();
  eachNode(tree, ({ kind, start, end }) => {
    if (kind !== 'plain' && kind !== 'quoted') return;
    for (const { index } of text.slice(start, end).matchAll(/\r?\n/g)) splitScalars.add(start + index);
  });
  knownLines = new WeakMap([[tree, (lines = { fields: fieldsByLine(source), splitScalars })]]);
  return lines;
}

/** Adds flags to the document's own comment, or writes one above its first field. */
export function commentOnDocument(source: Source, flags: string): Splice {
  const { text, tree } = source;
  const note = notesOf(source).findLast(({ scope }) => scope === 'document');
  if (note) return extend(note, flags);
  const isFirstOnLine = textBefore(text, tree.start).trim() === '';
  const start = isFirstOnLine ? lineStart(text, tree.start) : text.startsWith('---') ? nextLineStart(text, 0) : 0;
  return { start, end: start, text: `# applylens: ${flags}${lineBreakOf(text)}` };
}

function extend({ flagsEnd }: Note, flags: string): Splice {
  return { start: flagsEnd, end: flagsEnd, text: ` ${flags}` };
}

/** Every real comment: a `#` inside a key, a string or a block scalar starts none. */
export function commentsIn(text: string, root: Node): Span[] {
  const content: Span[] = [];
  eachNode(root, ({ kind, start, end, entries }) => {
    if (kind === 'map') for (const entry of entries) content.push({ start: entry.start, end: entry.afterMark });
    else if (kind !== 'list') content.push({ start: kind === 'block' ? lineEnd(text, start) : start, end });
  });
  content.sort((a, b) => a.start - b.start);
  const comments: Span[] = [];
  let next = 0;
  for (let start = text.indexOf('#'), end; start >= 0; start = text.indexOf('#', end)) {
    while ((content[next]?.end ?? Infinity) <= start) next++;
    const span = content[next];
    const inside = span !== undefined && span.start <= start;
    end = inside ? span.end : lineEnd(text, start);
    if (!inside) comments.push({ start, end });
  }
  return comments;
}
