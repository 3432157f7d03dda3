import { CST } from 'yaml';
import { LIMITS, tooMany } from '../limits';
import { Anchors } from './anchors';
import { lineEnd } from './lines';
import { plainKey, plainValue } from './scalars';
import { BadSyntax, collection, leaf, type Member, type Node, PastLimit } from './tree';

const UNUSUAL = /[^\n\r -~\xa1-\u2027\u202a-\ufefe\uff00-\ufffd]|^\.\.\./m;
const PLAIN = /(?:[^-?:,[\]{}#&*!|>'"%@`<\s]|-(?=\S)|:(?=\w))[^\s:]*(?:(?::(?=\S)| +(?=[^\s#:]))[^\s:]*)*/y;
const PLAIN_IN_FLOW = /(?:[\w./]|-(?=[\w-]))[\w./=@+-]*(?::[\w./=@+-]+)*/y;
const QUOTED = /"[^"\\\n]*"|'[^'\n]*'(?!')/y;
// Generated CRDs fold their long strings over several lines.
const FOLDED_SINGLE = /'[^'\n]*(?:(?:''|\n +(?=\S))[^'\n]*)*'/y;
const FOLDED_DOUBLE = /"[^"\\\n]*(?:(?:\\[nt"\\ ]|\\u00[\da-f]{2}|\n +(?=\S))[^"\\\n]*)*"/y;
const FOLD = /\r?\n +/y;
const PLAIN_AFTER_FOLD = /[^\s#:][^\s:]*(?:(?::(?=\S)| +(?=[^\s#:]))[^\s:]*)*/y;
const BLANK_LINES = /(?: *(?:#.*)?(?:\r?\n|$))*/y;
const LINE_END = /(?: +#.*| *)(?:\r?\n|$)/y;
// Helm's `nindent` leaves a blank line at the top, and Go states the indentation of a text that starts with a space.
const BLOCK_HEADER = /(?:>-?|\|[1-9]?-?(?: *\r?\n)*?)\r?\n +(?=\S)/y;
const ANCHOR = /&[\w-]+(?=\s)/y;
const ALIAS = /\*[\w-]+(?=[\s,\]}]|$)/y;
// yq writes the tag.
const MERGE_KEY = /(?:!!merge )?<<:(?=\s)/y;
const GIVE_UP = new Error('Not everyday YAML');

/**
 * Reads everyday YAML many times faster than the full parser, into the same tree.
 * It judges nothing: at anything unusual or wrong it gives undefined, and the full parser decides.
 */
export function parseQuickly(text: string): Node | undefined {
  if (UNUSUAL.test(text)) return undefined;
  try {
    return new QuickParser(text).document();
  } catch (error) {
    if (
      error === GIVE_UP ||
      error instanceof RangeError ||
      (error instanceof BadSyntax && !(error instanceof PastLimit))
    ) {
      return undefined;
    }
    throw error;
  }
}

class QuickParser {
  private at = 0;
  /** Of the line that is being read; -1 at the end of the text. */
  private indent = 0;
  private values = 0;
  private readonly anchors = new Anchors();

  constructor(private readonly text: string) {}

  document(): Node {
    this.skipBlankLines();
    const root = this.indent < 0 ? leaf('plain', null, 0, 0) : this.block(0);
    if (this.indent >= 0) throw GIVE_UP;
    return root;
  }

  private block(depth: number): Node {
    if (depth > LIMITS.depth / 2) throw GIVE_UP;
    const { indent } = this;
    const isList = this.atDash();
    const entries: Member[] = [];
    while (this.indent === indent && this.atDash() === isList) {
      this.count(depth + 1, isList);
      entries.push(isList ? this.item(entries.length, depth + 1) : this.pair(depth + 1));
    }
    if (this.indent > indent) throw GIVE_UP;
    return collection(isList ? 'list' : 'map', entries);
  }

  private pair(depth: number): Member {
    const { at: first, indent } = this;
    const isMerge = '<!'.includes(this.text.charAt(first)) && this.skip(MERGE_KEY);
    const start = isMerge ? this.at - '<<:'.length : first;
    const step = isMerge ? '<<' : this.key(PLAIN);
    if (step === undefined) throw GIVE_UP;
    const afterMark = this.at;
    const anchor = this.anchor();
    const node = anchor
      ? this.anchors.define(anchor, depth, () => this.valueOfKey(indent, depth))
      : this.valueOfKey(indent, depth, afterMark);
    return isMerge ? { step, start, afterMark, node, merge: true } : { step, start, afterMark, node };
  }

  /** `afterMark` is where an empty value stands. Without it, there must be a value of the key's own. */
  private valueOfKey(indent: number, depth: number, afterMark?: number): Node {
    if (!this.skip(LINE_END)) return this.restOfLine(indent, depth);
    this.skipBlankLines();
    if (this.indent > indent || (this.indent === indent && this.atDash())) return this.block(depth);
    if (afterMark === undefined) throw GIVE_UP;
    return leaf('plain', null, afterMark, afterMark);
  }

  private item(step: number, depth: number): Member {
    const { at: start, indent } = this;
    const afterMark = ++this.at;
    const anchor = this.anchor();
    const node = anchor
      ? this.anchors.define(anchor, depth, () => this.valueOfItem(indent, depth))
      : this.valueOfItem(indent, depth, start);
    return { step, start, afterMark, node };
  }

  /** Without the place of the `dash`, no map or list can start on its line: an anchor there would be that of the first key. */
  private valueOfItem(indent: number, depth: number, dash?: number): Node {
    if (this.skip(LINE_END)) {
      this.skipBlankLines();
      if (this.indent <= indent) throw GIVE_UP;
      return this.block(depth);
    }
    this.skipSpaces();
    const content = this.at;
    const isBlock = this.atDash() || this.skip(MERGE_KEY) || this.key(PLAIN) !== undefined;
    this.at = content;
    if (!isBlock) return this.restOfLine(indent, depth);
    if (dash === undefined) throw GIVE_UP;
    this.indent += content - dash;
    return this.block(depth);
  }

  /** The name of the anchor that follows on this line, if one does. */
  private anchor(): string | undefined {
    const { at: before, text } = this;
    this.skipSpaces();
    const start = this.at;
    if (text[start] === '&' && this.skip(ANCHOR)) {
      if (/^ *\*/.test(text.slice(this.at, lineEnd(text, this.at)))) throw GIVE_UP;
      return text.slice(start + 1, this.at);
    }
    this.at = before;
    return undefined;
  }

  private key(plain: RegExp): string | undefined {
    const start = this.at;
    const quoted = this.skip(QUOTED);
    if (!(quoted || this.skip(plain)) || this.text[this.at] !== ':' || this.at - start > 1000) return undefined;
    const written = this.text.slice(start, this.at++);
    const isJson = quoted && plain === PLAIN_IN_FLOW;
    if (!isJson && !' \r\n'.includes(this.text.charAt(this.at))) return undefined;
    return quoted ? written.slice(1, -1) : plainKey(written);
  }

  private restOfLine(indent: number, depth: number): Node {
    this.skipSpaces();
    const first = this.text[this.at];
    const node = first === '|' || first === '>' ? this.blockString(indent) : this.foldable(indent, depth);
    if (!this.skip(LINE_END)) throw GIVE_UP;
    this.skipBlankLines();
    return node;
  }

  private foldable(parentIndent: number, depth: number): Node {
    const { at: start, text } = this;
    const node = this.inline(PLAIN, depth);
    let { end } = node;
    while (node.kind === 'plain' && this.skip(FOLD)) {
      const indent = this.at - text.indexOf('\n', end) - 1;
      if (indent <= parentIndent || !this.skip(PLAIN_AFTER_FOLD)) break;
      end = this.at;
    }
    this.at = end;
    return end === node.end ? node : leaf('plain', text.slice(start, end).replace(/\r?\n +/g, ' '), start, end);
  }

  private inline(plain: RegExp, depth: number): Node {
    const { at: start, text } = this;
    if (text[start] === '{' || text[start] === '[') return this.flow(text[start] === '{' ? 'map' : 'list', depth);
    if (text[start] === '*' && this.skip(ALIAS)) {
      return this.anchors.alias(text.slice(start + 1, this.at), { start, end: this.at }, depth);
    }
    if (this.skip(QUOTED)) return leaf('quoted', text.slice(start + 1, this.at - 1), start, this.at);
    if (!this.skip(plain)) return this.foldedQuote();
    const value = plainValue(text.slice(start, this.at));
    if (typeof value === 'number' && !Number.isFinite(value)) throw GIVE_UP;
    return leaf('plain', value, start, this.at);
  }

  private foldedQuote(): Node {
    const { at: start, text } = this;
    if (!this.skip(FOLDED_SINGLE) && !this.skip(FOLDED_DOUBLE)) throw GIVE_UP;
    const type = text[start] === '"' ? 'double-quoted-scalar' : 'single-quoted-scalar';
    const { value } = CST.resolveAsScalar({ type, offset: 0, indent: 0, source: text.slice(start, this.at) });
    return leaf('quoted', value, start, this.at);
  }

  private flow(kind: 'map' | 'list', depth: number): Node {
    const opening = this.at++;
    const entries: Member[] = [];
    for (this.skipSpaces(); this.text[this.at] !== (kind === 'map' ? '}' : ']'); this.skipSpaces()) {
      if (entries.length > 0 && this.text[this.at++] !== ',') throw GIVE_UP;
      this.skipSpaces();
      const start = this.at;
      const step = kind === 'map' ? this.key(PLAIN_IN_FLOW) : entries.length;
      if (step === undefined || depth > LIMITS.depth / 2 || entries.length > 1000) throw GIVE_UP;
      const afterMark = this.at;
      this.skipSpaces();
      this.count(depth + 1, kind === 'list');
      entries.push({ step, start, afterMark, node: this.inline(PLAIN_IN_FLOW, depth + 1) });
    }
    return collection(kind, entries, { start: opening, end: ++this.at });
  }

  private blockString(parentIndent: number): Node {
    const { at: start, text } = this;
    if (!this.skip(BLOCK_HEADER)) throw GIVE_UP;
    let from = text.indexOf('\n', start) + 1;
    const header = text.slice(start, from);
    const first = this.at - text.lastIndexOf('\n', this.at) - 1;
    const stated = Number(header[1]);
    const margin = ' '.repeat(stated > 0 ? parentIndent + stated : first);
    if (margin.length <= parentIndent || margin.length > first) throw GIVE_UP;
    let lastWritten = '';
    const lines: string[] = [];
    for (let to; from < text.length; from = to + 1) {
      to = text.indexOf('\n', from);
      if (to < 0) throw GIVE_UP;
      const written = text.slice(from, text[to - 1] === '\r' ? to - 1 : to);
      const line = margin.startsWith(written) ? '' : written;
      // A line of spaces is text only between other lines of a literal block.
      if (line !== '' && line.trim() === '' && (header[0] === '>' || lastWritten === '')) throw GIVE_UP;
      if (line !== '' && !line.startsWith(margin)) break;
      if (line !== '') [this.at, lastWritten] = [from + line.length, line];
      lines.push(line.slice(margin.length));
    }
    if (lastWritten.trim() === '') throw GIVE_UP;
    while (lines.at(-1) === '') lines.pop();
    const value = header[0] === '>' ? folded(lines) : lines.join('\n');
    return leaf('block', value + (header.includes('-') ? '' : '\n'), start, this.at);
  }

  private count(depth: number, isItem: boolean): void {
    this.anchors.count(depth);
    if (!isItem) this.anchors.count(depth);
    const { documentValues } = LIMITS;
    if (++this.values > documentValues) throw new PastLimit(tooMany('document', documentValues, 'values'), 0);
  }

  private atDash(): boolean {
    return this.text[this.at] === '-' && ' \r\n'.includes(this.text[this.at + 1] ?? '-');
  }

  private skipBlankLines(): void {
    this.skip(BLANK_LINES);
    const lineStart = this.at;
    this.skipSpaces();
    this.indent = this.at < this.text.length ? this.at - lineStart : -1;
  }

  private skipSpaces(): void {
    while (this.text[this.at] === ' ') this.at++;
  }

  private skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return false;
    this.at = pattern.lastIndex;
    return true;
  }
}

/** Between two lines at the margin, a single break becomes a space, and of several breaks one is dropped. */
function folded(lines: string[]): string {
  let [value, breaks, atMargin] = ['', '', false];
  for (const line of lines) {
    if (line !== '') {
      const joins = atMargin && line[0] !== ' ';
      value += (joins ? breaks.slice(1) || ' ' : breaks) + line;
      [breaks, atMargin] = ['', line[0] !== ' '];
    }
    breaks += '\n';
  }
  return value;
}
