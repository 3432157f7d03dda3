import { type Manager, managerKey } from '../engine/managed-fields';
import type { KubeObject } from '../engine/object';
import { formatPath } from '../engine/path';
import type { Ownership } from './report';
import { transfersBetween } from './transfers';

const MOST_KEPT = 200;
/** Two changes are one overwrite and its repair. A third shows that both sides keep at it. */
const FIGHT = 3;

/** The changes of owner of one object that were seen while it was watched. */
export class History {
  changes: Ownership['changes'] = [];
  private last: KubeObject | undefined;

  observe(live: KubeObject | undefined, time: () => string): void {
    const { last } = this;
    this.last = live;
    if (!last || !live || last === live) return;
    const moved = transfersBetween(last, live).filter(({ stays }) => stays);
    const seen = moved.map(({ path, from, to }) => ({ time: time(), path: formatPath(path), from, to }));
    this.changes = [...this.changes, ...seen].slice(-MOST_KEPT);
  }

  get fights(): Ownership['fights'] {
    const byPath = new Map<string, Ownership['changes']>();
    for (const change of this.changes) byPath.set(change.path, [...(byPath.get(change.path) ?? []), change]);
    return [...byPath].flatMap(([path, changes]) => {
      const losses = changes.map(({ from, to }) => without(from, to)).filter((losers) => losers.length > 0);
      const sides = changes.flatMap(({ from, to }) => [...from, ...to]);
      const managers = [...new Map(sides.map((manager) => [managerKey(manager), manager])).values()];
      const returns = new Set(losses.flat().map(managerKey)).size < losses.flat().length;
      return changes.length >= FIGHT && returns && managers.length > 1
        ? [{ path, managers, changes: changes.length }]
        : [];
    });
  }
}

function without(managers: Manager[], others: Manager[]): Manager[] {
  return managers.filter((manager) => !others.some((other) => managerKey(other) === managerKey(manager)));
}
