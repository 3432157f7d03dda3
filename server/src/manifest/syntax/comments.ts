import { lineEnd } from './lines';
import { eachNode, type Node, type Span } from './tree';

/** Every real comment: a `#` inside a key, a string or a block scalar starts none. */
export function commentsIn(text: string, root: Node): Span[] {
  const content: Span[] = [];
  eachNode(root, ({ kind, start, end, entries }) => {
    if (kind === 'map') for (const entry of entries) content.push({ start: entry.start, end: entry.afterMark });
    else if (kind !== 'list') content.push({ start: kind === 'block' ? lineEnd(text, start) : start, end });
  });
  content.sort((a, b) => a.start - b.start);
  const comments: Span[] = [];
  let next = 0;
  for (let start = text.indexOf('#'), end; start >= 0; start = text.indexOf('#', end)) {
    while ((content[next]?.end ?? Infinity) <= start) next++;
    const span = content[next];
    const inside = span !== undefined && span.start <= start;
    end = inside ? span.end : lineEnd(text, start);
    if (!inside) comments.push({ start, end });
  }
  return comments;
}
