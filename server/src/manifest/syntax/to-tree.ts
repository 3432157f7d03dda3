import { type Alias, CST, type Document, isAlias, isMap, isScalar, type Pair, type ParsedNode } from 'yaml';
import type { Scalar, YAMLMap, YAMLSeq } from 'yaml';
import type { Json } from '../../engine/json';
import { Anchors } from './anchors';
import { lineEnd } from './lines';
import { plainKey, plainValue } from './scalars';
import { collection, type Member, leaf, type Node, BadSyntax } from './tree';

const TAG = 'tag:yaml.org,2002:';
const TAG_TYPES = new Map<string | undefined, (value: Json, text: string) => boolean>([
  [`${TAG}null`, (value) => value === null],
  [`${TAG}bool`, (value) => typeof value === 'boolean'],
  [`${TAG}int`, (value, text) => isNumber(value) && (/^[-+]?0x/i.test(text) || !/[.e]/i.test(text))],
  [`${TAG}float`, isNumber],
  [`${TAG}timestamp`, (_, text) => /^\d{4}-\d\d?-\d\d?([Tt ]|$)/.test(text)],
]);
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

/** Gives the library's syntax the values that kubectl would. Throws BadSyntax. */
export function toTree(document: Document.Parsed, text: string): Node {
  return new TreeBuilder(text).node(document.contents, 0, 0);
}

class TreeBuilder {
  private readonly anchors = new Anchors();

  constructor(private readonly text: string) {}

  node(source: ParsedNode | null, afterMark: number, depth: number): Node {
    this.anchors.count(depth);
    if (!source) return leaf('plain', null, afterMark, afterMark);
    if (isAlias(source)) {
      return this.anchors.alias(source.source, { start: source.range[0], end: source.range[1] }, depth);
    }
    if (!source.anchor) return this.content(source, afterMark, depth);
    if (/[^\w-]/.test(source.anchor)) {
      throw new BadSyntax("kubectl takes only letters, digits, - and _ in an anchor's name. Rename it.", afterMark);
    }
    return this.anchors.define(source.anchor, depth, () => this.content(source, afterMark, depth));
  }

  private content(source: Exclude<ParsedNode, Alias.Parsed>, afterMark: number, depth: number): Node {
    if (isScalar(source)) return { ...this.scalar(source, afterMark), ...(source.tag && { tagged: true }) };
    const entries = isMap(source) ? this.pairs(source, depth + 1) : this.items(source, depth + 1);
    const flow = source.flow ? { start: source.range[0], end: source.range[1] } : undefined;
    return collection(isMap(source) ? 'map' : 'list', entries, flow);
  }

  private pairs(map: YAMLMap.Parsed, depth: number): Member[] {
    return map.items.map(({ key, value, srcToken }: Pair<ParsedNode | null, ParsedNode | null>) => {
      const name = this.node(key, map.range[0], depth);
      const isPlain = isScalar(key) && (key.tag ? key.tag === `${TAG}float` : key.type === 'PLAIN');
      const plain = isPlain ? key.source : undefined;
      const step = plain === undefined ? keyOf(name.value) : plainKey(plain);
      if (step === undefined) throw new BadSyntax('A key cannot be null, a map or a list. Quote it.', name.start);
      const colon = srcToken?.sep?.find(({ type }) => type === 'map-value-ind');
      const afterMark = colon ? colon.offset + 1 : name.end;
      const isExplicit = srcToken?.start.some(({ type }) => type === 'explicit-key-ind');
      if (!isExplicit && colon && this.text.slice(name.start, afterMark).includes('\n')) {
        throw new BadSyntax('A key must be on one line with its colon. Join the lines.', name.start);
      }
      const node = this.node(value, afterMark, depth);
      return { step, start: name.start, afterMark, node, ...(isMergeKey(key) && { merge: true }) };
    });
  }

  private items({ items, srcToken, range }: YAMLSeq.Parsed, depth: number): Member[] {
    const marks = srcToken?.type === 'block-seq' ? srcToken.items.flatMap(({ start }) => start) : [];
    const dashes = marks.filter(({ type }) => type === 'seq-item-ind');
    return items.map((item, step) => {
      const dash = dashes[step]?.offset;
      const start = dash ?? item.range?.[0] ?? range[0];
      const afterMark = dash === undefined ? start : dash + 1;
      return { step, start, afterMark, node: this.node(item, afterMark, depth) };
    });
  }

  private scalar(source: Scalar.Parsed, afterMark: number): Node {
    const [start, end] = source.range;
    const value = scalarValue(source, source.type === 'QUOTE_DOUBLE' ? this.unescape(source) : source.source);
    if (typeof value === 'number' && !Number.isFinite(value)) {
      throw new BadSyntax('kubectl does not accept infinity or NaN. Quote the value.', start);
    }
    if (start === end && !source.anchor && !source.tag) return leaf('plain', value, afterMark, afterMark);
    if (!source.type?.startsWith('BLOCK')) return leaf(source.type === 'PLAIN' ? 'plain' : 'quoted', value, start, end);
    return leaf('block', value, start, this.blockEnd(start, end));
  }

  /** Blank lines at the end are a part of a block scalar only if it keeps them. */
  private blockEnd(start: number, end: number): number {
    const written = this.text.slice(start, end);
    const tab = /^[|>][-+]?(?!\S).*\r?\n[ \r\n]*\t/.exec(written)?.[0].length;
    if (tab) {
      throw new BadSyntax('kubectl does not accept a tab at the start of this text. Use spaces.', start + tab - 1);
    }
    const content = /^.\d?\+/.test(written) ? written.replace(/\r?\n$/, '') : written.trimEnd();
    return lineEnd(this.text, start + content.length);
  }

  private unescape({ source, range: [start, end] }: Scalar.Parsed): string {
    const written = this.text.slice(start, end);
    if (!/\\['/]/.test(written)) return source;
    const standard = written.replace(/\\./g, (escape, offset: number) => {
      if (escape !== '\\/') return escape === "\\'" ? "'" : escape;
      throw new BadSyntax('kubectl does not accept \\/ in YAML. Remove the backslash.', start + offset);
    });
    return CST.resolveAsScalar({ type: 'double-quoted-scalar', offset: 0, indent: 0, source: standard }).value;
  }
}

function isMergeKey(key: ParsedNode | null): boolean {
  if (!isScalar(key) || key.source !== '<<') return false;
  return key.tag ? key.tag === '!' || key.tag === `${TAG}merge` : key.type === 'PLAIN';
}

function isNumber(value: Json): boolean {
  return typeof value === 'bigint' || typeof value === 'number';
}

function keyOf(value: Json): string | undefined {
  return typeof value === 'object' ? undefined : String(value);
}

function scalarValue({ tag, type, range: [start] }: Scalar.Parsed, text: string): Json {
  if (!tag) return type === 'PLAIN' ? plainValue(text) : text;
  if (tag === `${TAG}binary`) {
    const encoded = text.replace(/[\r\n]/g, '');
    if (encoded.length % 4 === 0 && BASE64.test(encoded)) return Buffer.from(encoded, 'base64').toString();
    throw new BadSyntax('A !!binary value must be base64. Encode it, or remove the tag.', start);
  }
  const fits = TAG_TYPES.get(tag);
  if (!fits) return text;
  if (fits(plainValue(text), text)) return plainValue(text);
  throw new BadSyntax('This value is not of the type that its tag names. Remove the tag.', start);
}
