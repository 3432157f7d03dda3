import { type Json, parseJson } from '../../engine/json';
import { parseFully } from './full-parser';
import { jsonTree } from './json-parser';
import { likelyCause } from './likely-cause';
import { lineStarts } from './lines';
import { parseQuickly } from './quick-parser';
import type { Piece } from './split';
import { leaf, type Node, BadSyntax } from './tree';

const SEPARATOR = 'kubectl accepts nothing but a comment after "---". Move the rest to the next line, or indent it.';
/** A tree takes several times the room of its text. A small one is quick to build again when it is needed. */
const WORTH_KEEPING = 50_000;
/** The one tree that is kept for all sources that are not allowed to keep their own. */
let borrowed = new WeakMap<Source, Node>();

/** One document's text and what it says. It does not know where in its file it stands, so it can move. */
export class Source implements Piece {
  readonly text: string;
  readonly json: boolean;
  /** Null if the document is empty or unreadable. */
  readonly value: Json = null;
  readonly error?: BadSyntax;
  readonly lineStarts: readonly number[];
  /** How many values it holds. */
  readonly size: number = 0;
  private root?: Node;
  private keepsTree = true;

  /** A document that was just `edited` will be asked for positions at once. */
  constructor({ text, json }: Piece, edited = false) {
    this.text = text;
    this.json = json;
    this.lineStarts = lineStarts(text);
    try {
      const root = json ? undefined : this.parse();
      this.value = root ? root.value : parseJson(text.trimStart());
      this.size = valuesIn(this.value);
      if (edited || text.length > WORTH_KEEPING) this.root = root;
    } catch (error) {
      if (!(error instanceof BadSyntax)) throw error;
      this.error = likelyCause(text, error);
    }
  }

  /** Stands in for text that is not even looked at. */
  static refused(message: string): Source {
    return Object.assign(new Source({ text: '', json: false }), { error: new BadSyntax(message, 0) });
  }

  /** An empty node if the text cannot be parsed. */
  get tree(): Node {
    const root = this.root ?? borrowed.get(this) ?? (this.error ? leaf('plain', null, 0, 0) : this.parse());
    if (this.keepsTree) this.root = root;
    else if (!borrowed.has(this)) borrowed = new WeakMap([[this, root]]);
    return root;
  }

  /** In a file with too many values for all its trees to be kept. */
  giveUpTree(): void {
    if (this.root) borrowed = new WeakMap([[this, this.root]]);
    [this.root, this.keepsTree] = [undefined, false];
  }

  private parse(): Node {
    if (this.text.length > WORTH_KEEPING) borrowed = new WeakMap();
    if (this.json) return jsonTree(this.text);
    // Each replacement keeps the length, so offsets hold for the text as it was given.
    const text = this.text.replace(/\r(?!\n)/g, '\n');
    if (/^\ufeff?---(?![ \t]*(?:#|$))/.test(this.text.split('\n', 1)[0]?.trimEnd() ?? '')) {
      throw new BadSyntax(SEPARATOR, 0);
    }
    const body = text.replace(/^\ufeff?---[ \t]*/, (marker) => ' '.repeat(marker.length));
    return parseQuickly(body) ?? parseFully(body);
  }
}

function valuesIn(value: Json): number {
  if (typeof value !== 'object' || value === null) return 0;
  let count = 0;
  for (const child of Array.isArray(value) ? value : Object.values(value)) count += 1 + valuesIn(child);
  return count;
}
