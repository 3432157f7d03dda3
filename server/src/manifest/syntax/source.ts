import { type Json, parseJson } from '../../engine/json';
import { LIMITS, TOO_DEEP } from '../limits';
import { parseFully } from './full-parser';
import { jsonTree } from './json-parser';
import { likelyCause } from './likely-cause';
import { lineStarts } from './lines';
import { parseQuickly } from './quick-parser';
import type { Piece } from './split';
import { leaf, type Node, Unreadable } from './tree';

const SEPARATOR = 'kubectl accepts nothing but a comment after "---". Move the rest to the next line, or indent it.';
/** A tree takes several times the room of its text. A small one is quick to build again when it is needed. */
const WORTH_KEEPING = 50_000;

/** One document's text and what it says. It does not know where in its file it stands, so it can move. */
export class Source implements Piece {
  readonly text: string;
  readonly json: boolean;
  /** Null if the document is empty or unreadable. */
  readonly value: Json = null;
  readonly error?: Unreadable;
  readonly lineStarts: readonly number[];
  private root?: Node;

  /** A document that was just `edited` will be asked for positions at once. */
  constructor({ text, json }: Piece, edited = false) {
    this.text = text;
    this.json = json;
    this.lineStarts = lineStarts(text);
    try {
      const root = json ? undefined : this.parse();
      this.value = root ? root.value : jsonValue(text);
      if (edited || text.length > WORTH_KEEPING) this.root = root;
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      this.error = likelyCause(text, error);
    }
  }

  /** Stands in for text that is not even looked at. */
  static refused(message: string): Source {
    return Object.assign(new Source({ text: '', json: false }), { error: new Unreadable(message, 0) });
  }

  /** An empty node if the text cannot be parsed. */
  get tree(): Node {
    return (this.root ??= this.error ? leaf('plain', null, 0, 0) : this.parse());
  }

  private parse(): Node {
    if (this.json) return jsonTree(this.text);
    // Each replacement keeps the length, so offsets hold for the text as it was given.
    const text = this.text.replace(/\r(?!\n)/g, '\n');
    if (/^\ufeff?---(?![ \t]*(?:#|$))/.test(this.text.split('\n', 1)[0]?.trimEnd() ?? '')) {
      throw new Unreadable(SEPARATOR, 0);
    }
    const body = text.replace(/^\ufeff?---[ \t]*/, (marker) => ' '.repeat(marker.length));
    return parseQuickly(body) ?? parseFully(body);
  }
}

function jsonValue(text: string): Json {
  const content = text.trimStart();
  if (isTooDeep(JSON.parse(content), 0)) throw new Unreadable(TOO_DEEP, 0);
  return parseJson(content);
}

function isTooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth >= LIMITS.depth || Object.values(value).some((child) => isTooDeep(child, depth + 1));
}
