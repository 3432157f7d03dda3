import { COPY_ANNOTATION, MASK, OPEN_KEYS } from '../engine/secret';
import { commentsIn } from './directives';
import { joined, LINE_BREAK, lineEnd, type Splice, spliced } from './syntax/lines';
import { Source } from './syntax/source';
import { type Piece, split } from './syntax/split';
import {
  eachNode,
  type Member,
  fieldsOf,
  mergeSources,
  type Node,
  PastLimit,
  resolved,
  type Span,
} from './syntax/tree';

const MENTIONS_SECRET = /\bkind["']?\s*:[^]{0,40}?\bSecret|\bstringData\b|\bsecretGenerator\b/i;
/** Without one of these words, or an escape that could spell one, a document is not worth parsing. */
const MAY_HOLD_SECRET = /secret|\b(string)?data\b|\\/i;
const COMMENTED_OUT = /^[ \t]*#[# \t-]*kind: *Secret\b/m;
const OTHER_KIND = /^kind: *(?!Secret|\w*List)[A-Z]\w*\s*$/m;
/** All that is shown of a Secret whose structure is not known. */
const HARMLESS =
  /^(?:(?:apiVersion: *v1|kind: *Secret|---|metadata:|data:|stringData:)\s*$|(?:apiVersion|kind|metadata|type|data|stringData): |\s*)/;

/** The lines of a file, with the values of Secrets as `***`. Where it is in doubt, it hides. */
export function maskedLines(text: string): string[] {
  let afterSecret = false;
  // One document at a time, so that only one tree is held.
  const pieces = piecesOf(text).map((piece) => {
    if (!afterSecret && !MAY_HOLD_SECRET.test(piece.text)) return piece.text;
    const source = new Source(piece, true);
    const isTyped = source.error ? OTHER_KIND.test(source.text) : typeof kindOf(source) === 'string';
    // A stray `---` cuts a Secret in two, and its second half has no kind.
    const suspect = !isTyped && (afterSecret || /^[ \t{]*"?data"? *:/m.test(source.text));
    const mentioned = MENTIONS_SECRET.test(source.text);
    afterSecret = mentioned || suspect;
    const unparsed = source.tree.kind !== 'map' && source.tree.kind !== 'list';
    return suspect || (unparsed && mentioned) ? maskAll(source.text) : maskValues(source);
  });
  return pieces.join('').split(LINE_BREAK);
}

function piecesOf(text: string): Piece[] {
  try {
    return split(text);
  } catch (error) {
    if (error instanceof PastLimit) return [];
    throw error;
  }
}

function kindOf({ tree }: Source): unknown {
  return fieldsOf(tree).get('kind')?.node.value;
}

function maskAll(text: string): string {
  return text.replace(/[^\r\n]+/g, (line) => {
    const shown = HARMLESS.exec(line)?.[0] ?? '';
    return shown === line ? line : shown + MASK;
  });
}

function maskValues({ text, tree }: Source): string {
  const secret = new Set<Node>();
  const objects = [tree, ...items(under([tree], 'items'))];
  eachNode(tree, (node) => secretParts(node).forEach((part) => collect(part, secret)));
  // A mistyped or unindented key may hold a value too.
  for (const { step, node } of objects.filter((each) => hasKind(each, 'secret')).flatMap(writtenEntries)) {
    if (!OPEN_KEYS.includes(String(step))) collect(node, secret);
  }
  if (secret.size === 0 && !COMMENTED_OUT.test(text)) return text;
  const values = [...secret].filter(({ kind }) => kind === 'plain' || kind === 'quoted' || kind === 'block');
  // An old value is often left behind in a comment.
  const comments = commentsIn(text, tree).filter(({ start }) => !/^#\s*applylens/.test(text.slice(start, start + 20)));
  const splices = [
    ...values.map(({ kind, start, end }) =>
      hide(text, { start: kind === 'block' ? lineEnd(text, start) : start, end }),
    ),
    ...[...secret].flatMap((node) => keysWithoutValue(node, text)).map((span) => hide(text, span)),
    ...comments.map(({ start, end }) => hide(text, { start: start + 1, end })),
  ];
  return spliced(text, joined(splices.filter(({ start, end }) => start < end)));
}

function secretParts(node: Node): Node[] {
  if (node.kind !== 'map') return [];
  const secrets = hasKind(node, 'secretlist') ? items(under([node], 'items')) : hasKind(node, 'secret') ? [node] : [];
  // Tools keep copies of the whole object, as JSON, in annotations.
  const annotations = under(under(secrets, 'metadata'), 'annotations').flatMap(writtenEntries);
  const copies = annotations.filter(({ step, node }) => COPY_ANNOTATION.test(String(step)) || holdsData(node));
  return [
    ...under(secrets, 'data'),
    ...under([node, ...secrets], 'stringData'),
    ...under(items(under([node], 'secretGenerator')), 'literals'),
    ...copies.map((entry) => entry.node),
  ];
}

function hasKind(node: Node, kind: string): boolean {
  return under([node], 'kind').some(({ value }) => typeof value === 'string' && value.toLowerCase() === kind);
}

/** In `{a:b}` the missing space makes the value a part of the key. */
function keysWithoutValue({ kind, entries }: Node, text: string): Span[] {
  const bare = kind === 'map' ? entries.filter(({ afterMark }) => text[afterMark - 1] !== ':') : [];
  return bare.map(({ start, afterMark }) => ({ start, end: afterMark }));
}

function holdsData({ value }: Node): boolean {
  return typeof value === 'string' && /data["']?\s*:/i.test(value);
}

/** With the entries that a repeated key or a merge key overrides: their text is still there. */
function writtenEntries(node: Node): Member[] {
  return resolved(node).entries.flatMap((entry) => (entry.merge ? mergeSources(entry).flatMap(writtenEntries) : entry));
}

function under(maps: Node[], key: string): Node[] {
  return maps.flatMap(writtenEntries).flatMap(({ step, node }) => (step === key ? node : []));
}

function items(lists: Node[]): Node[] {
  return lists.flatMap(writtenEntries).map(({ node }) => node);
}

function collect(node: Node, into: Set<Node>): void {
  if (into.has(node)) return;
  into.add(node);
  if (node.target) collect(node.target, into);
  for (const entry of node.entries) collect(entry.node, into);
}

/** Each line keeps its indentation and its line break. */
function hide(text: string, { start, end }: Span): Splice {
  return { start, end, text: text.slice(start, end).replace(/\S[^\r\n]*/g, MASK) };
}
