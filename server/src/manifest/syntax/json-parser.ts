import type { Json } from '../../engine/json';
import { plainValue } from './scalars';
import { collection, type Entry, leaf, type Node } from './tree';

/** The tree of text that is already known to be valid JSON, and not too deep. */
export function jsonTree(text: string): Node {
  const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|[-+.\w]+|[[\]{}:]/g;
  const next = (): string => tokens.exec(text)?.[0] ?? '';

  function node(token: string): Node {
    const start = tokens.lastIndex - token.length;
    if (token[0] === '"') return leaf('quoted', JSON.parse(token) as Json, start, tokens.lastIndex);
    if (token !== '{' && token !== '[') return leaf('plain', plainValue(token), start, tokens.lastIndex);
    const entries: Entry[] = [];
    for (let first = next(); first !== '}' && first !== ']'; first = next()) {
      entries.push(token === '{' ? pair(first) : item(first, entries.length));
    }
    return collection(token === '{' ? 'map' : 'list', entries, { start, end: tokens.lastIndex });
  }

  function pair(key: string): Entry {
    const start = tokens.lastIndex - key.length;
    next();
    return { step: JSON.parse(key) as string, start, afterMark: tokens.lastIndex, node: node(next()) };
  }

  function item(token: string, step: number): Entry {
    const start = tokens.lastIndex - token.length;
    return { step, start, afterMark: start, node: node(token) };
  }

  return node(next());
}
