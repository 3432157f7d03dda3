import { equal, field, isObject, type Json, type JsonObject, type Pointer } from '../../engine/json';
import { joined, type Splice, spliced } from '../syntax/lines';
import { Source } from '../syntax/source';
import { split } from '../syntax/split';
import { eachNode, type Member, fieldsOf, mergeSources, type Node } from '../syntax/tree';
import { type Addition, Writer } from './writer';

/**
 * Finds the least that must be written for a tree to say a new value.
 * A change never travels through an anchor: an alias that would change with it is written out instead.
 */
export class Rewriter {
  /** What each changed anchor now says; undefined if it is gone. Anchors come before their aliases, so one pass does. */
  private readonly anchors = new Map<Node, Json | undefined>();
  private readonly writtenOut: string[] = [];
  private readonly removed: Set<string>;

  constructor(
    private readonly writer: Writer,
    removed: readonly Pointer[],
  ) {
    this.removed = new Set(removed.map((pointer) => JSON.stringify(pointer)));
  }

  document(root: Node, wanted: JsonObject): void {
    this.map(root, wanted, []);
  }

  alsoChanges(): string | undefined {
    const { length } = this.writtenOut;
    const names = [...new Set(this.writtenOut)].map((name) => `&${name}`).join(', ');
    return length > 0 ? `also writes out ${length} ${length === 1 ? 'use' : 'uses'} of ${names}` : undefined;
  }

  private entry(parent: Node, entry: Member, wanted: Json, pointer: Pointer): void {
    const { node } = entry;
    if (node.anchor) this.anchors.set(node, wanted);
    if (node.entries.length > 0 && this.editInside(node, wanted, pointer)) return;
    if (equal(this.nowSays(node), wanted)) return;
    if (node.target?.anchor) this.writtenOut.push(node.target.anchor);
    this.forget(node);
    if (this.writer.replace(parent, entry, wanted) && node.anchor) this.anchors.set(node, wanted);
  }

  /** False if nothing of the node would stay, so that it must be replaced whole. */
  private editInside(node: Node, wanted: Json, pointer: Pointer): boolean {
    if (node.kind === 'list' && Array.isArray(wanted) && wanted.length > 0) this.list(node, wanted, pointer);
    else if (node.kind === 'map' && isObject(wanted) && Object.keys(wanted).length > 0) this.map(node, wanted, pointer);
    else return false;
    return true;
  }

  private map(node: Node, wanted: JsonObject, pointer: Pointer): void {
    const fields = fieldsOf(node);
    const gone = new Set<Member>();
    const given = new Map<string, Json>();
    for (const entry of node.entries) {
      const key = String(entry.step);
      const value = field(wanted, key);
      if (entry.merge ? !this.keepMerge(entry, wanted, given) : value === undefined) {
        gone.add(entry);
        this.forget(entry.node);
      } else if (!entry.merge && value !== undefined && fields.get(key) === entry) {
        this.entry(node, entry, value, [...pointer, key]);
        given.set(key, value);
      }
    }
    const added: Addition[] = Object.entries(wanted).filter(([key, value]) => !equal(given.get(key), value));
    this.writer.reshape(node, gone, added);
  }

  /** A later key can override what a merge key brings in, but nothing can take it away. */
  private keepMerge(entry: Member, wanted: JsonObject, given: Map<string, Json>): boolean {
    const sources = mergeSources(entry);
    const pairs = sources.flatMap(({ value }) => (isObject(value) ? Object.entries(value) : []));
    const intact = sources.every((source) => equal(this.nowSays(source), source.value));
    if (intact && pairs.every(([key]) => field(wanted, key) !== undefined)) {
      for (const [key, value] of pairs) given.set(key, value);
      return true;
    }
    this.writtenOut.push(...sources.flatMap(({ target }) => target?.anchor ?? []));
    return false;
  }

  private list(node: Node, wanted: Json[], pointer: Pointer): void {
    const named = new Set(node.entries.filter(({ step }) => this.removed.has(JSON.stringify([...pointer, step]))));
    const gone = new Set<Member>();
    let next = 0;
    for (const entry of node.entries) {
      const value = wanted[next];
      const tooLong = node.entries.length - gone.size > wanted.length;
      if (value === undefined || (named.size > 0 ? named.has(entry) : tooLong && !equal(entry.node.value, value))) {
        gone.add(entry);
        this.forget(entry.node);
      } else {
        this.entry(node, entry, value, [...pointer, entry.step]);
        next++;
      }
    }
    this.writer.reshape(node, gone, [...wanted.entries()].slice(next));
  }

  private nowSays({ target, value }: Node): Json | undefined {
    return target && this.anchors.has(target) ? this.anchors.get(target) : value;
  }

  private forget(node: Node): void {
    eachNode(node, (inner) => inner.anchor && this.anchors.set(inner, undefined));
  }
}

/** Splices after which the document reads as `wanted`, proved by reading it again. */
export function provedRewrite(
  source: Source,
  wanted: JsonObject,
  removed: readonly Pointer[],
): { splices: Splice[]; alsoChanges?: string } | undefined {
  if (source.tree.kind !== 'map') return undefined;
  // A new block scalar can swallow the comments below it. One line cannot.
  for (const style of ['block', 'one-line'] as const) {
    const writer = new Writer(source, style);
    const rewriter = new Rewriter(writer, removed);
    rewriter.document(source.tree, wanted);
    const splices = joined(writer.splices);
    const [piece, ...more] = split(spliced(source.text, splices));
    if (!piece || more.length > 0 || (source.json && !piece.json)) continue;
    const again = new Source({ text: piece.text, json: source.json });
    if (equal(again.value, wanted)) return { splices, alsoChanges: rewriter.alsoChanges() };
  }
  return undefined;
}
