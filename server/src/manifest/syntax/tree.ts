import { isObject, type Json, type JsonObject, type Pointer, put } from '../../engine/json';

/** Offsets in one document's text. */
export interface Span {
  start: number;
  end: number;
}

/** A value as it is written. Its span leaves out its anchor, its tag and any comment after it. */
export interface Node extends Span {
  kind: 'map' | 'list' | 'alias' | 'plain' | 'quoted' | 'block';
  value: Json;
  /** As written, so with repeated keys and merge keys. */
  entries: readonly Member[];
  flow?: boolean;
  anchor?: string;
  tagged?: boolean;
  /** What an alias stands for. */
  target?: Node;
}

/** A key with its value, or a list item. */
export interface Member {
  step: string | number;
  /** At the key or the dash. */
  start: number;
  /** Just after the colon or the dash. */
  afterMark: number;
  node: Node;
  /** A `<<` key. */
  merge?: boolean;
}

/** Text that kubectl would not read. The message quotes no value. */
export class BadSyntax extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** Text that is past a limit, whether or not kubectl would read it. */
export class PastLimit extends BadSyntax {}

const NO_ENTRIES: readonly Member[] = [];

export function leaf(kind: Node['kind'], value: Json, start: number, end: number): Node {
  return { kind, value, start, end, entries: NO_ENTRIES };
}

/** A collection with no `flow` span is in block style, and reaches from its first entry to its last. */
export function collection(kind: 'map' | 'list', entries: Member[], flow?: Span): Node {
  const value = kind === 'map' ? mapValue(entries) : entries.map(({ node }) => node.value);
  const start = flow?.start ?? entries[0]?.start ?? 0;
  const end = flow?.end ?? entries.at(-1)?.node.end ?? 0;
  // A list that was pushed to has room for 16 more, and its copy has none.
  return { kind, value, start, end, entries: entries.length ? entries.slice() : NO_ENTRIES, flow: flow !== undefined };
}

/** The last to set a key wins, even if that is a merge key. The YAML specification differs. */
function mapValue(entries: Member[]): JsonObject {
  const value: JsonObject = {};
  for (const entry of entries) {
    if (!entry.merge) put(value, String(entry.step), entry.node.value);
    else for (const source of mergeSources(entry)) copyKeys(source, value);
  }
  return value;
}

function copyKeys({ value, start }: Node, into: JsonObject): void {
  if (!isObject(value)) throw new BadSyntax('A merge key (<<) takes a map or a list of maps. Correct it.', start);
  for (const [key, child] of Object.entries(value)) put(into, key, child);
}

/** The maps that a merge key brings in, weakest first. */
export function mergeSources({ node }: Member): Node[] {
  return node.kind === 'list' ? node.entries.map((item) => item.node).reverse() : [node];
}

export function resolved(node: Node): Node {
  return node.target ?? node;
}

const indexes = new WeakMap<Node, Map<string | number, Member>>();

/** The entry that gives each key or index its value, through aliases and merge keys. */
export function fieldsOf(node: Node): ReadonlyMap<string | number, Member> {
  const written = resolved(node);
  let fields = indexes.get(written);
  if (fields) return fields;
  fields = new Map();
  for (const entry of written.entries) {
    const given = entry.merge ? mergeSources(entry).flatMap((source) => [...fieldsOf(source).values()]) : [entry];
    for (const each of given) fields.set(each.step, each);
  }
  indexes.set(written, fields);
  return fields;
}

/** The entries along a pointer, as far as it exists. */
export function trail(root: Node, pointer: Pointer): Member[] {
  const entries: Member[] = [];
  for (const step of pointer) {
    const entry = fieldsOf(entries.at(-1)?.node ?? root).get(step);
    if (!entry) break;
    entries.push(entry);
  }
  return entries;
}

/** The fields whose text holds an offset, outermost first. */
export function entriesAround(node: Node, offset: number): Member[] {
  const entry = node.entries.find(({ start, node: { end } }) => start <= offset && offset <= end);
  return entry && fieldsOf(node).get(entry.step) === entry ? [entry, ...entriesAround(entry.node, offset)] : [];
}

/** Visits a node and all that is written inside it, in the order of the text. Aliases are not followed. */
export function eachNode(node: Node, visit: (node: Node) => void): void {
  visit(node);
  for (const entry of node.entries) eachNode(entry.node, visit);
}

/** Visits every field that has a say in the value, outermost first. Aliases are not followed. */
export function eachField(node: Node, visit: (entry: Member, pointer: Pointer) => void, parent: Pointer = []): void {
  if (node.entries.length === 0) return;
  for (const entry of fieldsOf(node).values()) {
    if (entry.start < node.start) continue;
    const pointer = [...parent, entry.step];
    visit(entry, pointer);
    eachField(entry.node, visit, pointer);
  }
}
