import { applyEdits, type FieldEdit } from '../engine/edit';
import { at, equal, isObject, type Json, type Pointer, stringAt } from '../engine/json';
import { once } from '../engine/maps';
import { commentOnDocument, commentOnField, notesOf } from './directives';
import { provedRewrite } from './edit/rewriter';
import { LIMITS, tooMany } from './limits';
import type { Directive, Location, Position, SourceChange, SourceProblem, TextEdit } from './manifest';
import { lineEnd, positionOf, type Splice } from './syntax/lines';
import { Source } from './syntax/source';
import { type Piece, split } from './syntax/split';
import { eachField, entriesAround, type Member, fieldsOf, PastLimit, resolved, type Span, trail } from './syntax/tree';

const START: Position = { line: 0, character: 0 };
/** The documents of a file keep their trees until they have this many values between them. */
const VALUES_WITH_TREES = 300_000;

export interface YamlReading {
  documents: readonly YamlDocument[];
  problems: readonly SourceProblem[];
}

/** Reads any YAML or JSON in kubectl's dialect. Empty documents are left out. */
export function readYaml(text: string, file: string): { documents: YamlDocument[]; problems: SourceProblem[] } {
  const all = allDocuments(text, file);
  return {
    documents: all.filter(({ value }) => value !== null),
    problems: all.flatMap(({ problem }) => problem ?? []),
  };
}

/** Every document of a file, with the empty and the unreadable ones. */
export function allDocuments(
  text: string,
  file: string,
  sourceOf = (piece: Piece): Source => new Source(piece),
): YamlDocument[] {
  let [origin, values] = [START, 0];
  try {
    return split(text).map((piece) => {
      const source = sourceOf(piece);
      if ((values += source.size) > LIMITS.fileValues) {
        throw new PastLimit(tooMany('file', LIMITS.fileValues, 'values'), 0);
      }
      if (values > VALUES_WITH_TREES) source.giveUpTree();
      const document = new YamlDocument(source, file, origin);
      origin = positionOf(source.lineStarts, source.text.length, origin);
      return document;
    });
  } catch (error) {
    if (error instanceof PastLimit) return [refusedFile(error.message, file)];
    throw error;
  }
}

/** Stands for a whole file that is not parsed. */
export function refusedFile(message: string, file: string): YamlDocument {
  return new YamlDocument(Source.refused(message), file, START);
}

/** One document at its place in a file. The methods mean what those of `Manifest` do. */
export class YamlDocument {
  /** The YAML in its strings that has been asked for, by the offset of each one's key. */
  private blocks: Map<number | undefined, YamlDocument[]> | undefined;

  constructor(
    readonly source: Source,
    readonly file: string,
    private readonly origin: Position,
  ) {}

  get value(): Json {
    return this.source.value;
  }

  get problem(): SourceProblem | undefined {
    const { error, text } = this.source;
    if (!error) return undefined;
    const start = Math.min(error.offset, text.trimEnd().length);
    return { message: error.message, location: this.location({ start, end: lineEnd(text, start) }) };
  }

  /** The comments that are written in this document. */
  get directives(): Directive[] {
    return notesOf(this.source).map(({ start, end, flagsEnd, ...note }) => ({
      ...note,
      location: this.location({ start, end }),
    }));
  }

  locate(pointer: Pointer): [Location, ...Location[]] {
    const { tree, text } = this.source;
    const found = trail(tree, pointer);
    const entry = found.at(-1) ?? fieldsOf(tree).get('kind') ?? tree.entries[0];
    const place = this.location(entry ? this.span(entry) : { start: tree.start, end: lineEnd(text, tree.start) });
    const inner = pointer.slice(found.length);
    const scalar = inner.length > 0 ? stringAt(this.value, ...pointer.slice(0, found.length)) : undefined;
    if (!scalar) return [place];
    const read = (): YamlDocument[] => blockDocuments(scalar, place, '\n'.repeat(this.origin.line) + text);
    const [block] = once((this.blocks ??= new Map<number | undefined, YamlDocument[]>()), entry?.start, read);
    return block && at(block.value, ...inner.slice(0, 1)) !== undefined ? block.locate(inner) : [place];
  }

  fieldsAt(file: string, { line, character }: Position): Pointer[] {
    const { lineStarts, text, tree } = this.source;
    const lineStart = lineStarts[line - this.origin.line];
    if (file !== this.file || lineStart === undefined) return [];
    const column = character - (line === this.origin.line ? this.origin.character : 0);
    const offset = lineStart + column;
    if (offset > lineEnd(text, lineStart)) return [];
    const entries = entriesAround(tree, offset);
    const depth = entries.findLastIndex((entry) => entry.node.entries.length === 0 || offset <= this.span(entry).end);
    return depth < 0 ? [] : [entries.slice(0, depth + 1).map(({ step }) => step)];
  }

  fieldsIn(file: string, under: Pointer = []): { pointer: Pointer; line: number }[] {
    const fields: { pointer: Pointer; line: number }[] = [];
    if (file !== this.file) return fields;
    const node = trail(this.source.tree, under).at(-1)?.node ?? this.source.tree;
    eachField(node, ({ start }, pointer) => fields.push({ pointer, line: this.position(start).line }), under);
    return fields;
  }

  plainText(pointer: Pointer): string | undefined {
    const entry = trail(this.source.tree, pointer)[pointer.length - 1];
    const node = entry && resolved(entry.node);
    if (node?.kind !== 'plain' || node.start === node.end) return undefined;
    return this.source.text.slice(node.start, node.end);
  }

  edit(edits: readonly FieldEdit[]): SourceChange | undefined {
    if (!isObject(this.value)) return undefined;
    const removed = edits.filter(({ op }) => op === 'remove').map(({ pointer }) => pointer);
    const rewrite = provedRewrite(this.source, applyEdits(this.value, edits), removed);
    if (!rewrite) return undefined;
    const { splices, alsoChanges } = rewrite;
    return { edits: splices.map((splice) => this.textEdit(splice)), ...(alsoChanges && { alsoChanges }) };
  }

  comment(pointer: Pointer, flags: string): SourceChange | undefined {
    const { source } = this;
    // Flags can hold a name from the cluster, which must not break out of the comment.
    if (source.json || /[\p{Cc}\p{Zl}\p{Zp}]|\s#/u.test(flags)) return undefined;
    const splice = pointer.length > 0 ? commentOnField(source, pointer, flags) : commentOnDocument(source, flags);
    return splice && { edits: [this.textEdit(splice)] };
  }

  /** From the key to the end of the value on that line. */
  private span({ start, afterMark, node }: Member): Span {
    const { text } = this.source;
    const last = lineEnd(text, start);
    if (node.start > last) return { start, end: Math.min(afterMark, last) };
    const first = node.flow ? undefined : node.entries[0];
    return { start, end: first ? this.span(first).end : Math.min(node.end, last) };
  }

  private textEdit(splice: Splice): TextEdit {
    return { ...this.location(splice), newText: splice.text };
  }

  private location({ start, end }: Span): Location {
    return { file: this.file, range: { start: this.position(start), end: this.position(end) } };
  }

  private position(offset: number): Position {
    return positionOf(this.source.lineStarts, offset, this.origin);
  }
}

/**
 * Reads YAML in a block scalar where it stands, with the lines above it blanked, so that its positions are the file's.
 * Empty if the lines below the key do not say the same as the scalar.
 */
export function blockDocuments(scalar: string, key: Location, fileText: string): YamlDocument[] {
  const first = key.range.start.line + 1;
  const count = scalar.replace(/\n$/, '').split('\n').length;
  const lines = fileText.split(/(?<=\n)/, first + count);
  if (!/[|>]/.test(lines[first - 1] ?? '')) return [];
  const text = '\n'.repeat(first) + lines.slice(first, first + count).join('');
  const { documents } = readYaml(scalar.endsWith('\n') ? text : text.replace(/\r?\n$/, ''), key.file);
  const valuesOf = (all: YamlDocument[]): Json[] => all.map(({ value }) => value);
  return equal(valuesOf(documents), valuesOf(readYaml(scalar, '').documents)) ? documents : [];
}

/** The value of a setting that holds YAML as text. */
export function yamlIn(text: Json | undefined): Json {
  return typeof text === 'string' ? (readYaml(text, 'setting').documents[0]?.value ?? null) : (text ?? null);
}
