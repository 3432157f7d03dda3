import { type Child, childrenOf } from '../engine/children';
import { isEmpty, type Json } from '../engine/json';
import type { Path } from '../engine/path';
import type { Schema } from '../engine/schema';

const NO_PARTS: ReadonlyMap<string, Part> = new Map();

/** A value at a path, with its separately owned parts. Unlike a search by path, stepping into a list is not linear. */
export class Part {
  private parts: Map<string, Part> | undefined;

  /** It has no link to its parent, since a change that keeps one part would then keep them all. */
  private constructor(
    readonly path: Path,
    private readonly self: Child,
  ) {}

  static root(schema: Schema, value: Json): Part {
    return new Part([], { schema, value });
  }

  get value(): Json {
    return this.self.value;
  }

  get schema(): Schema {
    return this.self.schema;
  }

  /** Several list items that share this key. The value is then the list of them. */
  get repeated(): boolean {
    return this.self.repeated ?? false;
  }

  get children(): ReadonlyMap<string, Part> {
    if (this.parts) return this.parts;
    if (this.repeated || typeof this.value !== 'object') return NO_PARTS;
    const parts = new Map<string, Part>();
    childrenOf(this.schema, this.value).forEach((child, element) => {
      parts.set(element, new Part([...this.path, element], child));
    });
    return (this.parts = parts);
  }

  /** Owned as one: a scalar, an atomic value or an empty container. */
  get isLeaf(): boolean {
    return this.repeated || this.schema.shapeOf(this.value) === 'leaf' || isEmpty(this.value);
  }

  /** A list, or a map of arbitrary keys such as labels: its parts are things of their own, unlike a struct's. */
  get isCollection(): boolean {
    return !this.isLeaf && (Array.isArray(this.value) || this.schema.declaredKeys.length === 0);
  }

  /** `path` is relative to this part. */
  at(path: Path): Part | undefined {
    return path.reduce<Part | undefined>((part, element) => part?.children.get(element), this);
  }

  leaves(into: Part[] = []): Part[] {
    if (this.isLeaf) into.push(this);
    for (const child of this.children.values()) child.leaves(into);
    return into;
  }
}
