import type { FieldEdit } from '../engine/edit';
import type { Pointer } from '../engine/json';
import type { KubeObject } from '../engine/object';
import type { Secrets } from '../engine/secret';

/** From 0, in UTF-16 code units, as in LSP. */
export interface Position {
  line: number;
  character: number;
}

export interface Range {
  start: Position;
  end: Position;
}

export interface Location {
  /** An absolute path, or the name that the text was read under, such as `<stdin>` or an editor's URI. */
  file: string;
  range: Range;
}

export interface TextEdit extends Location {
  newText: string;
}

/** Text edits that are proved, by reading or rendering again, to make exactly the field edits asked for. */
export interface SourceChange {
  edits: TextEdit[];
  /** What else the edits change, as a clause for the fix's title: `also changes 2 other uses of &limits`. */
  alsoChanges?: string;
}

/** Text that cannot be read or rendered. The message names the cause and the next step, and quotes no value. */
export interface SourceProblem {
  location: Location;
  message: string;
}

/** A `# applylens:` comment. */
export interface Directive {
  /** `field` is a comment at the end of a line that holds a field. */
  scope: 'file' | 'document' | 'field';
  flags: string;
  location: Location;
  pointer?: Pointer;
}

export interface Uncertain {
  pointer: Pointer;
  why: string;
  /** Set for a text that is drawn at random, and so is certain to differ from the last. */
  isRandom?: boolean;
}

/** One object that is to be applied, and the text that it came from: a plain file, a chart or a kustomization. */
export interface Manifest {
  /** The same instance for as long as the document's text is unchanged, even if the document moves in its file. */
  readonly object: KubeObject;
  /** The comments that govern it, the file's among them. */
  readonly directives: readonly Directive[];
  /** Set if it must not be predicted as it stands. A whole sentence: why, and what to do. */
  readonly fragment?: string;
  /** How many values must be read again to prove an edit, if that is done by reading its whole document. */
  readonly proofSize?: number;
  /** Places whose value is not known ahead, such as a chart's random strings. `[]` stands for the whole object. */
  readonly uncertain?: readonly Uncertain[];
  /** What it has from a Secret, whatever its own kind: the fields that hold it, and the values. None may be shown. */
  readonly secrets?: Secrets;
  /** Set if it is taken from Helm's record. No source spells its values out, so any can have come from a Secret. */
  readonly isRecorded?: true;
  /** Remarks on how it was rendered. Whole sentences. */
  readonly notes?: readonly string[];

  /** Set if only `locate([])` can be relied on until this has been awaited. See render/missed-lines.ts. */
  readonly findLines?: () => Promise<void>;
  /**
   * Where a field is written: from its key to the end of its value on that line. A field that is not there gives its
   * nearest parent, and `[]` gives the `kind` line. The first place is the one to edit; a rendered field may have more.
   * A pointer can go on into a string that holds YAML.
   */
  locate(pointer: Pointer): [Location, ...Location[]];
  /** The fields that this place in a source file stands for. */
  fieldsAt(file: string, position: Position): Pointer[];
  /** Every field that starts on a line of this file, outermost first. */
  fieldsIn(file: string): { pointer: Pointer; line: number }[];
  /** For a chart's object: set if the value that feeds a field overrides others. */
  overrideAt?(pointer: Pointer): Override | undefined;
  /** For a chart's object: the line of the value that keeps the same chart from printing another object. */
  switchOf?(identity: { kind: string; name: string }): Location[];
  /** The text of a scalar that is written with no quotes, such as `y` or `0755`. */
  plainText(pointer: Pointer): string | undefined;
  /** Undefined if no edit of the source has exactly this effect. Comments, indentation and line ends are kept. */
  edit(edits: readonly FieldEdit[]): Promise<SourceChange | undefined>;
  /** Adds flags to the comment of a field's line, or of the document for `[]`. Undefined where no comment can stand. */
  comment(pointer: Pointer, flags: string): SourceChange | undefined;
}

/** A value of a chart that is given more than once. */
export interface Override {
  /** `image.tag`. */
  key: string;
  /** Who has the last word: `values-prod.yaml:3`, `--set`. */
  by: string;
  /** Whether that has a line in a file. */
  isWritten: boolean;
  /** The lines that have no effect. */
  overridden: Location[];
}

/** All that one file, chart or kustomization holds. */
export interface Reading {
  manifests: Manifest[];
  problems: SourceProblem[];
}

/** Where a finding about a whole file goes. */
export function startOf(file: string): Location {
  const start = { line: 0, character: 0 };
  return { file, range: { start, end: start } };
}

/** A manifest that is written in the same place, and holds another object. */
export function withObject(manifest: Manifest, object: KubeObject): Manifest {
  return Object.create(manifest, { object: { value: object } }) as Manifest;
}

export function bothSecrets(one: Secrets | undefined, other: Secrets | undefined): Secrets | undefined {
  if (!one || !other) return one ?? other;
  return { fields: [...one.fields, ...other.fields], values: [...one.values, ...other.values] };
}
