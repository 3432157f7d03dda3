import type { FieldEdit } from '../engine/edit';
import { at, type Pointer } from '../engine/json';
import type { KubeObject } from '../engine/object';
import { rememberingFor } from '../engine/remembering';
import type { Directive, Location, Manifest, Position, SourceChange } from './manifest';
import type { HeldObject } from './objects';
import type { YamlDocument } from './yaml-document';

/** Every item of a List asks, so its text is searched only once. */
const namesTemplate = rememberingFor(({ source }: YamlDocument) =>
  /^# Source: [^/\n]+\/(templates|charts|crds)\//m.test(source.text),
);

/** An object in a plain file. In a List, its pointers start at its own item. */
export class FileManifest implements Manifest {
  readonly object: KubeObject;
  readonly fragment?: string;
  readonly directives: readonly Directive[];
  private readonly prefix: Pointer;

  constructor(
    private readonly document: YamlDocument,
    { object, prefix, fragment }: HeldObject,
    directives: readonly Directive[],
  ) {
    this.object = object;
    this.prefix = prefix;
    this.fragment = fragment;
    this.directives = prefix.length === 0 ? directives : directives.flatMap((each) => this.ownDirective(each));
  }

  /** Whether Helm has printed it: Helm names the template above each object. */
  get isFromHelm(): boolean {
    return namesTemplate(this.document);
  }

  get proofSize(): number {
    return this.document.source.size;
  }

  locate(pointer: Pointer): [Location, ...Location[]] {
    const exists = pointer.length > 0 && at(this.object, ...pointer.slice(0, 1)) !== undefined;
    return this.document.locate([...this.prefix, ...(exists ? pointer : ['kind'])]);
  }

  fieldsAt(file: string, position: Position): Pointer[] {
    return this.document.fieldsAt(file, position).flatMap((pointer) => this.own(pointer));
  }

  fieldsIn(file: string): { pointer: Pointer; line: number }[] {
    return this.document
      .fieldsIn(file, this.prefix)
      .flatMap(({ pointer, line }) => this.own(pointer).map((own) => ({ pointer: own, line })));
  }

  plainText(pointer: Pointer): string | undefined {
    return this.document.plainText([...this.prefix, ...pointer]);
  }

  edit(edits: readonly FieldEdit[]): Promise<SourceChange | undefined> {
    const inDocument = edits.map((edit) => ({ ...edit, pointer: [...this.prefix, ...edit.pointer] }));
    return Promise.resolve(this.document.edit(inDocument));
  }

  comment(pointer: Pointer, flags: string): SourceChange | undefined {
    // The document's comment would speak for every item of a List.
    if (pointer.length === 0 && this.prefix.length > 0) return undefined;
    return this.document.comment([...this.prefix, ...pointer], flags);
  }

  private ownDirective(directive: Directive): Directive[] {
    if (!directive.pointer) return [directive];
    return this.own(directive.pointer).map((pointer) => ({ ...directive, pointer }));
  }

  /** The pointer from this object, if it lies inside it. */
  private own(pointer: Pointer): Pointer[] {
    const { prefix } = this;
    const inside = pointer.length > prefix.length && prefix.every((step, i) => step === pointer[i]);
    return inside ? [pointer.slice(prefix.length)] : [];
  }
}
