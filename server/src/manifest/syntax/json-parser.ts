import type { Json } from '../../engine/json';
import { LIMITS, TOO_DEEP, tooMany } from '../limits';
import { plainValue } from './scalars';
import { collection, type Member, leaf, type Node, PastLimit } from './tree';

/** The tree of text that is already known to be valid JSON, and not too deep. */
export function jsonTree(text: string): Node {
  const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|[-+.\w]+|[[\]{}:]/g;
  const next = (): string => tokens.exec(text)?.[0] ?? '';

  function node(token: string): Node {
    const start = tokens.lastIndex - token.length;
    if (token[0] === '"') return leaf('quoted', JSON.parse(token) as Json, start, tokens.lastIndex);
    if (token !== '{' && token !== '[') return leaf('plain', plainValue(token), start, tokens.lastIndex);
    const entries: Member[] = [];
    for (let first = next(); first !== '}' && first !== ']'; first = next()) {
      entries.push(token === '{' ? pair(first) : item(first, entries.length));
    }
    return collection(token === '{' ? 'map' : 'list', entries, { start, end: tokens.lastIndex });
  }

  function pair(key: string): Member {
    const start = tokens.lastIndex - key.length;
    next();
    return { step: JSON.parse(key) as string, start, afterMark: tokens.lastIndex, node: node(next()) };
  }

  function item(token: string, step: number): Member {
    const start = tokens.lastIndex - token.length;
    return { step, start, afterMark: start, node: node(token) };
  }

  return node(next());
}

/**
 * Where each object of a JSON stream ends, if the text is one. It builds nothing, and throws at a limit, so the
 * library's parser gets only what fits in memory.
 */
export function jsonEnds(text: string): number[] {
  const ends: number[] = [];
  let [depth, values, inString] = [0, 0, false];
  for (let i = 0; i < text.length && ends.length <= LIMITS.fileDocuments; i++) {
    const character = text[i];
    if (character === '"') inString = !inString;
    else if (inString) i += character === '\\' ? 1 : 0;
    else if (character === ',' || character === '{' || character === '[') {
      if (character !== ',' && ++depth > LIMITS.depth) throw new PastLimit(TOO_DEEP, i);
      if (++values > LIMITS.documentValues) {
        throw new PastLimit(tooMany('document', LIMITS.documentValues, 'values'), 0);
      }
    } else if ((character === '}' || character === ']') && --depth === 0) {
      ends.push(i + 1);
      values = 0;
    }
  }
  return ends;
}
