import { type Json, stringifyJson } from '../../engine/json';
import { hasEntries, printFlow, printScalar, printString, printYaml, quote } from '../print';
import { lineBreakOf, lineEnd, lineStart, nextLineStart, type Splice, textBefore } from '../syntax/lines';
import type { Piece } from '../syntax/split';
import type { Member, Node } from '../syntax/tree';

/** A new key or list index, with its value. */
export type Addition = [step: string | number, value: Json];

/** Turns changes to a tree into splices, in the style of the text around them. */
export class Writer {
  readonly splices: Splice[] = [];
  private readonly text: string;
  private readonly json: boolean;
  private readonly lineBreak: string;

  constructor(
    { text, json }: Piece,
    private readonly style: 'block' | 'one-line',
  ) {
    this.text = text;
    this.json = json;
    this.lineBreak = lineBreakOf(text);
  }

  /** Tells whether the anchor before the value, if it has one, is still there. */
  replace(parent: Node, entry: Member, value: Json): boolean {
    const { node, afterMark } = entry;
    const inline = this.inlineValue(parent, entry, value);
    const isInline = node.kind !== 'block' && (node.flow === true || node.entries.length === 0);
    if (inline !== undefined && isInline && !node.tagged && node.start < node.end) {
      this.put(node.start, node.end, this.inSameQuotes(node, value) ?? inline);
      return true;
    }
    const colon = typeof entry.step === 'string' && this.text[afterMark - 1] !== ':' ? ':' : '';
    if (parent.flow) this.put(afterMark, node.end, `${colon} ${inline}`);
    else this.replaceLines(entry, value);
    return false;
  }

  /** Undefined if the value is better written over several lines. */
  private inlineValue(parent: Node, entry: Member, value: Json): string | undefined {
    if (parent.flow || (entry.node.flow && entry.node.entries.length > 0)) return this.flowValue(value, entry);
    const [head, ...body] = this.blockValue(entry.step, value);
    return body.length === 0 ? head.trimStart() : undefined;
  }

  /** The comment on the key's line stays there. */
  private replaceLines(entry: Member, value: Json): void {
    const { node, afterMark, step } = entry;
    const [head, ...body] = this.blockValue(step, value);
    const [firstEnd, end] = [lineEnd(this.text, afterMark), lineEnd(this.text, node.end)];
    const hasOwnLines = node.start > firstEnd || node.kind === 'block';
    const rest = hasOwnLines ? this.text.slice(afterMark, firstEnd) : this.text.slice(node.end, end);
    const comment = /[ \t]+#.*/.exec(rest)?.[0] ?? '';
    this.put(afterMark, end, head + comment + this.lines(body, this.column(entry)));
  }

  /** Removes entries from a collection that is not left empty, and adds others at its end. */
  reshape(node: Node, gone: ReadonlySet<Member>, added: Addition[]): void {
    if (gone.size === 0 && added.length === 0) return;
    if (node.flow) this.reshapeFlow(node, gone, added);
    else this.reshapeBlock(node, gone, added);
  }

  private reshapeBlock({ entries }: Node, gone: ReadonlySet<Member>, added: Addition[]): void {
    const [first, last] = [entries[0], entries.at(-1)];
    if (!first || !last) return;
    const kept = entries.filter((entry) => !gone.has(entry));
    const column = this.column(first);
    const lines = added.flatMap(([step, value]) => {
      const [head, ...body] = this.blockValue(step, value);
      return [(typeof step === 'number' ? '-' : `${printString(step)}:`) + head, ...body];
    });
    const end = lineEnd(this.text, (kept.at(-1) ?? last).node.end);
    if (!kept[0]) return this.put(first.start, end, this.lines(lines, column).trimStart());
    if (lines.length > 0) this.put(end, end, this.lines(lines, column));
    for (const entry of gone) {
      if (this.startsLine(entry)) this.removeLines(entry, entry.start > kept[0].start);
      else this.closeUpAfterDash(entry, kept[0], entries);
    }
  }

  /** A last entry goes with the line break before it, since an outer collection may add lines at its end. */
  private removeLines({ start, node }: Member, followsKept: boolean): void {
    const [from, to] = [lineStart(this.text, start), lineEnd(this.text, node.end)];
    if (followsKept && to < this.text.length) this.put(from - (this.text.endsWith('\r\n', from) ? 2 : 1), to, '');
    else this.put(from, nextLineStart(this.text, to), '');
  }

  /** The first key of a list item shares its line with the dash, so what follows moves up. */
  private closeUpAfterDash(removed: Member, firstKept: Member, entries: readonly Member[]): void {
    const leading = entries.slice(0, entries.indexOf(firstKept) + 1);
    const gaps = leading.map(({ node }, i) => {
      return this.text.slice(lineEnd(this.text, node.end), leading[i + 1]?.start ?? 0);
    });
    if (gaps.every((gap) => gap.trim() === '')) this.put(removed.start, firstKept.start, '');
    else this.put(removed.start - 1, lineEnd(this.text, removed.node.end), '');
  }

  private reshapeFlow({ entries }: Node, gone: ReadonlySet<Member>, added: Addition[]): void {
    const [first, last] = [entries[0], entries.at(-1)];
    if (!first || !last) return;
    const lastKept = entries.findLast((entry) => !gone.has(entry));
    for (const [i, entry] of entries.entries()) {
      if (entry === lastKept || !lastKept) break;
      if (gone.has(entry)) this.removeFromFlow(entry, entries[i + 1] ?? last);
    }
    const space = this.json && !/[:,]\s/.test(this.text) ? '' : ' ';
    const separator = this.startsLine(last) ? `,${this.lineBreak}${textBefore(this.text, last.start)}` : `,${space}`;
    const items = added.map(([step, value]) => {
      const key = typeof step === 'number' ? '' : `${this.json ? quote(step) : printFlow(step)}:${space}`;
      return key + this.flowValue(value, last);
    });
    if (!lastKept) return this.put(first.start, last.node.end, items.join(separator));
    const comments = this.text.slice(lastKept.node.end, entries[entries.indexOf(lastKept) + 1]?.start ?? 0);
    const closesOnOwnLine = /^[ \t]*[\r\n]/.test(this.text.slice(last.node.end));
    const kept = (closesOnOwnLine ? /\s#(?:[^]*\S)?/ : /\s#[^]*/).exec(comments)?.[0] ?? '';
    this.put(lastKept.node.end, last.node.end, items.map((item) => separator + item).join('') + kept);
  }

  private removeFromFlow(entry: Member, next: Member): void {
    const below = nextLineStart(this.text, entry.node.end);
    const comment = this.text.slice(below, next.start).search(/#/);
    this.put(entry.start, comment < 0 ? next.start : below + comment, '');
  }

  private flowValue(value: Json, beside: Member): string {
    if (!this.json) return printFlow(value);
    if (!this.startsLine(beside)) return stringifyJson(value);
    const unit = /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? '  ';
    const margin = this.lineBreak + textBefore(this.text, beside.start);
    return stringifyJson(value, 1).replace(/\n( *)/g, (_, levels: string) => margin + unit.repeat(levels.length));
  }

  /** What follows the colon or the dash, then the lines below, indented from the key. */
  private blockValue(step: string | number, value: Json): [string, ...string[]] {
    const indented = (lines: string[]): string[] => lines.map((line) => line && `  ${line}`);
    if (this.style === 'one-line') return [` ${printFlow(value)}`];
    const [first = '', ...rest] = hasEntries(value) ? printYaml(value).map(({ text }) => text) : printScalar(value);
    if (typeof step === 'number' || !hasEntries(value)) return [` ${first}`, ...indented(rest)];
    const listsAreLevel = Array.isArray(value) && /^( *)[\w"'].*:\r?\n\1- /m.test(this.text);
    return ['', ...(listsAreLevel ? [first, ...rest] : indented([first, ...rest]))];
  }

  private inSameQuotes({ kind, start }: Node, value: Json): string | undefined {
    if (kind !== 'quoted' || typeof value !== 'string') return undefined;
    return this.text[start] === "'" && /^[ -~]*$/.test(value) ? `'${value.replaceAll("'", "''")}'` : quote(value);
  }

  private lines(lines: string[], column: number): string {
    return lines.map((line) => this.lineBreak + (line && ' '.repeat(column) + line)).join('');
  }

  private column({ start }: Member): number {
    return start - lineStart(this.text, start);
  }

  private startsLine({ start }: Member): boolean {
    return textBefore(this.text, start).trim() === '';
  }

  private put(start: number, end: number, text: string): void {
    this.splices.push({ start, end, text });
  }
}
