import { escapeLikeGo, isObject, type Json, type JsonObject } from './json';
import { addTo } from './maps';
import { canonicalElement, type Path } from './path';

const NO_CHILDREN: ReadonlyMap<string, FieldSet> = new Map();
/** Most of a fieldsV1 is leaves, so they share one object. */
const NO_FIELDS: JsonObject = Object.freeze({});

function dropIfEmpty(child: FieldSet, element: string, children: Map<string, FieldSet>): void {
  if (child.isEmpty) children.delete(element);
}

/** An immutable set of paths, kept as a trie. Membership is exact: a node says nothing about its children. */
export class FieldSet {
  static readonly EMPTY = new FieldSet(false, NO_CHILDREN);
  /** The set that holds only the empty path: as a child, "this element and nothing below it". */
  static readonly LEAF = new FieldSet(true, NO_CHILDREN);

  private constructor(
    /** Whether the path that leads to this node is in the set. */
    readonly member: boolean,
    /** No child is empty. */
    readonly children: ReadonlyMap<string, FieldSet>,
  ) {}

  /** A node over the given children, which it keeps. Empty ones are dropped. */
  static node(member: boolean, children: Map<string, FieldSet>): FieldSet {
    children.forEach(dropIfEmpty);
    if (children.size === 0) return member ? FieldSet.LEAF : FieldSet.EMPTY;
    return new FieldSet(member, children);
  }

  static of(paths: Iterable<Path>, depth = 0): FieldSet {
    let member = false;
    const groups = new Map<string, Path[]>();
    for (const path of paths) {
      const element = path[depth];
      if (element === undefined) member = true;
      else addTo(groups, element, path);
    }
    const children = new Map<string, FieldSet>();
    for (const [element, group] of groups) children.set(element, FieldSet.of(group, depth + 1));
    return FieldSet.node(member, children);
  }

  static fromFieldsV1(fields: Json | undefined, isRoot = true): FieldSet {
    if (!isObject(fields)) return FieldSet.EMPTY;
    const elements = Object.keys(fields);
    if (elements.length === 0) return isRoot ? FieldSet.EMPTY : FieldSet.LEAF;
    const children = new Map<string, FieldSet>();
    for (const element of elements) {
      if (element !== '.') children.set(canonicalElement(element), FieldSet.fromFieldsV1(fields[element], false));
    }
    return FieldSet.node(!isRoot && (children.size === 0 || '.' in fields), children);
  }

  toFieldsV1(): JsonObject {
    if (this.children.size === 0) return NO_FIELDS;
    const fields: JsonObject = this.member ? { '.': NO_FIELDS } : {};
    for (const element of [...this.children.keys()].sort()) {
      fields[element[0] === 'f' ? element : escapeLikeGo(element)] = this.child(element).toFieldsV1();
    }
    return fields;
  }

  get isEmpty(): boolean {
    return !this.member && this.children.size === 0;
  }

  /** How many members have none below them. */
  get leafCount(): number {
    let count = Number(this.member && this.children.size === 0);
    for (const child of this.children.values()) count += child.leafCount;
    return count;
  }

  child(element: string): FieldSet {
    return this.children.get(element) ?? FieldSet.EMPTY;
  }

  /** The part of the set at and below a path, relative to it. */
  at(path: Path): FieldSet {
    return path.reduce<FieldSet>((node, element) => node.child(element), this);
  }

  has(path: Path): boolean {
    return this.at(path).member;
  }

  /** Every member, parents before their children. */
  paths(prefix: Path = [], into: Path[] = []): Path[] {
    if (this.member) into.push(prefix);
    for (const [element, child] of this.children) child.paths([...prefix, element], into);
    return into;
  }

  union(other: FieldSet): FieldSet {
    if (other.isEmpty || other === this) return this;
    if (this.isEmpty) return other;
    const children = new Map(this.children);
    for (const [element, child] of other.children) children.set(element, this.child(element).union(child));
    return FieldSet.node(this.member || other.member, children);
  }

  intersect(other: FieldSet): FieldSet {
    if (other === this) return this;
    if (this.children.size > other.children.size) return other.intersect(this);
    const children = new Map<string, FieldSet>();
    for (const [element, child] of this.children) {
      const theirs = other.children.get(element);
      if (theirs) children.set(element, child.intersect(theirs));
    }
    return FieldSet.node(this.member && other.member, children);
  }

  minus(other: FieldSet): FieldSet {
    if (other === this) return FieldSet.EMPTY;
    if (other.isEmpty || this.isEmpty) return this;
    return this.narrowed(this.member && !other.member, other, (child, theirs) => child.minus(theirs));
  }

  /** Without the members of `other` and everything below them. */
  minusSubtrees(other: FieldSet): FieldSet {
    if (other.member) return FieldSet.EMPTY;
    if (other.isEmpty || this.isEmpty) return this;
    return this.narrowed(this.member, other, (child, theirs) => child.minusSubtrees(theirs));
  }

  equals(other: FieldSet): boolean {
    if (other === this) return true;
    if (this.member !== other.member || this.children.size !== other.children.size) return false;
    for (const [element, child] of this.children) if (!child.equals(other.child(element))) return false;
    return true;
  }

  /** Narrows each child that `other` has too. A set that loses nothing stays the same instance. */
  private narrowed(
    member: boolean,
    other: FieldSet,
    narrow: (child: FieldSet, theirs: FieldSet) => FieldSet,
  ): FieldSet {
    let children: Map<string, FieldSet> | undefined;
    for (const [element, theirs] of other.children) {
      const child = this.children.get(element);
      const rest = child && narrow(child, theirs);
      if (rest && rest !== child) (children ??= new Map(this.children)).set(element, rest);
    }
    return children || member !== this.member ? FieldSet.node(member, children ?? new Map(this.children)) : this;
  }
}
