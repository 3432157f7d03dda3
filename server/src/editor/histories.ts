import { timestamp } from '../facts/standing';
import { keyOf, type Step } from '../plan/step';
import { History } from '../views/history';

/** The history of each object of one open file. */
export class Histories {
  private readonly byObject = new Map<string, History>();
  // Most steps come back unchanged on each keystroke.
  private readonly byStep = new WeakMap<Step, History>();

  observe(step: Step): History {
    const known = this.byStep.get(step);
    if (known) return known;
    const history = this.byObject.get(keyOf(step)) ?? new History();
    this.byObject.set(keyOf(step), history);
    this.byStep.set(step, history);
    if (step.standing) history.observe(step.standing.live, timestamp);
    return history;
  }

  keepOnly(checked: readonly { step: Step }[]): void {
    if (this.byObject.size <= checked.length) return;
    const present = new Set(checked.map(({ step }) => keyOf(step)));
    for (const key of this.byObject.keys()) if (!present.has(key)) this.byObject.delete(key);
  }
}
