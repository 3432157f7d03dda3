import { LIMITS, TOO_DEEP } from '../limits';
import { BadSyntax, leaf, type Node, PastLimit, type Span } from './tree';

/** The anchors of one document that is being read, and how far its aliases expand. */
export class Anchors {
  /** An anchor has no node while it is still being read. */
  private readonly anchors = new Map<string, { node?: Node; size: number; height: number }>();
  private values = 0;
  private aliased = 0;
  private deepest = 0;

  /** Call it for each key and each value. */
  count(depth: number): void {
    this.values++;
    if (depth > this.deepest) this.deepest = depth;
  }

  /** Reads the value that bears an anchor. */
  define(name: string, depth: number, read: () => Node): Node {
    const { values, deepest } = this;
    const anchor = { size: 0, height: 0 };
    this.anchors.set(name, anchor);
    this.deepest = depth;
    const node = { ...read(), anchor: name };
    Object.assign(anchor, { node, size: this.values - values, height: this.deepest - depth });
    this.deepest = Math.max(this.deepest, deepest);
    return node;
  }

  /** The value is shared, not copied. The budget protects whoever walks it. */
  alias(name: string, { start, end }: Span, depth: number): Node {
    const anchor = this.anchors.get(name);
    if (!anchor?.node) {
      const advice = 'Define the anchor earlier in this document, or quote a value that starts with *.';
      throw new BadSyntax(`This alias names no anchor that is complete by this line. ${advice}`, start);
    }
    // A long string costs as much as many values once it is printed.
    const size = anchor.size + ((anchor.node.end - anchor.node.start) >> 6);
    this.values += size;
    this.aliased += size + 1;
    this.deepest = Math.max(this.deepest, depth + anchor.height);
    if (this.deepest > LIMITS.depth) throw new PastLimit(TOO_DEEP, start);
    if (this.aliased > LIMITS.aliasedValues) {
      const limit = `${LIMITS.aliasedValues} values, which is the limit`;
      throw new PastLimit(`The aliases in this document expand to more than ${limit}. Use fewer.`, start);
    }
    return { ...leaf('alias', anchor.node.value, start, end), target: anchor.node };
  }
}
