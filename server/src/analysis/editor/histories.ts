import { identityKey } from '../../engine/object';
import { timestamp } from '../target';
import type { Verdict } from '../verdict';
import { History } from '../views/history';

/** The history of each object of one open file. */
export class Histories {
  private readonly byObject = new Map<string, History>();
  // Most verdicts come back unchanged on each keystroke.
  private readonly byVerdict = new WeakMap<Verdict, History>();

  observe(verdict: Verdict): History {
    const known = this.byVerdict.get(verdict);
    if (known) return known;
    const history = this.byObject.get(keyOf(verdict)) ?? new History();
    this.byObject.set(keyOf(verdict), history);
    this.byVerdict.set(verdict, history);
    if (verdict.live !== undefined) history.observe(verdict.live ?? undefined, timestamp);
    return history;
  }

  keepOnly(checked: readonly { verdict: Verdict }[]): void {
    if (this.byObject.size <= checked.length) return;
    const present = new Set(checked.map(({ verdict }) => keyOf(verdict)));
    for (const key of this.byObject.keys()) if (!present.has(key)) this.byObject.delete(key);
  }
}

function keyOf({ context, identity }: Verdict): string {
  return `${context} ${identityKey(identity)}`;
}
