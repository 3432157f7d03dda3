import { equal, type JsonObject, type Pointer } from '../../engine/json';
import { Source } from '../syntax/source';
import { split } from '../syntax/split';
import { Rewriter } from './rewriter';
import { joined, type Splice, spliced } from './splice';
import { Writer } from './writer';

/** Splices after which the document reads as `wanted`, proved by reading it again. */
export function provedRewrite(
  source: Source,
  wanted: JsonObject,
  removed: readonly Pointer[],
): { splices: Splice[]; alsoChanges?: string } | undefined {
  if (source.tree.kind !== 'map') return undefined;
  // A new block scalar can swallow the comments below it. One line cannot.
  for (const style of ['block', 'one-line'] as const) {
    const writer = new Writer(source, style);
    const rewriter = new Rewriter(writer, removed);
    rewriter.document(source.tree, wanted);
    const splices = joined(writer.splices);
    const [piece, ...more] = split(spliced(source.text, splices));
    if (!piece || more.length > 0 || (source.json && !piece.json)) continue;
    const again = new Source({ text: piece.text, json: source.json });
    if (equal(again.value, wanted)) return { splices, alsoChanges: rewriter.alsoChanges() };
  }
  return undefined;
}
