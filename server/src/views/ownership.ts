import { type Manager, managerKey } from '../engine/managed-fields';
import { addTo } from '../engine/maps';
import type { KubeObject } from '../engine/object';
import { formatPath, pointerOf } from '../engine/path';
import { timestamp } from '../world/site';
import { withoutBookkeeping } from '../findings/changes';
import type { Manifest } from '../manifest/manifest';
import { keyOf, type Step } from '../plan/step';
import type { ObjectSecrets } from '../secrets/object-secrets';
import { ownedLines } from './lines';
import type { OwnerMap } from './owners';
import type { Ownership } from './report';
import { type Transfer, transfersBetween } from './transfers';

const MOST_KEPT = 200;
/** Two changes are one overwrite and its repair. A third shows that both sides keep at it. */
const FIGHT = 3;
/** A field that is put back once was repaired. One that is put back twice is fought over. */
const RESTORED = 2;

/** Who owns what in one object, and how that has changed while it was watched. */
export function ownershipOf(
  owners: OwnerMap,
  manifest: Manifest | undefined,
  history: History | undefined,
  secrets: ObjectSecrets,
): Ownership {
  const lines = ownedLines(withoutBookkeeping(owners.object), owners, secrets);
  const managers = new Map<string, Ownership['managers'][number]>();
  for (const [line, { path, segments, owners: here }] of lines.entries()) {
    if (!here || path === lines[line - 1]?.path) continue;
    const pointer = manifest && pointerOf(manifest.object, segments);
    const field = { path, line, location: pointer && manifest?.locate(pointer)[0] };
    for (const owner of here.length > 0 ? here : [undefined]) {
      const key = owner ? managerKey(owner) : '';
      const group = managers.get(key) ?? { owner, fields: [] };
      managers.set(key, group);
      group.fields.push(field);
    }
  }
  const size = ({ owner, fields }: Ownership['managers'][number]): number => (owner ? fields.length : 0);
  return {
    lines: lines.map(({ segments, ...line }) => line),
    managers: [...managers.values()].sort((a, b) => size(b) - size(a)),
    changes: history?.changes ?? [],
    fights: history?.fights ?? [],
  };
}

/** The changes of owner of one object that were seen while it was watched. */
export class History {
  changes: Ownership['changes'] = [];
  private last: KubeObject | undefined;
  /** The fields that were seen to go, and who has put each back how often. Nothing records who removes a field. */
  private readonly removed = new Map<string, { managers: Manager[]; changes: number }>();

  observe(live: KubeObject | undefined, time: () => string): void {
    const { last } = this;
    this.last = live;
    if (!last || !live || last === live) return;
    const transfers = transfersBetween(last, live);
    for (const transfer of transfers) if (!transfer.stays) this.cameOrWent(transfer);
    const moved = transfers.filter(({ stays }) => stays);
    const seen = moved.map(({ path, from, to }) => ({ time: time(), path: formatPath(path), from, to }));
    this.changes = [...this.changes, ...seen].slice(-MOST_KEPT);
  }

  get fights(): Ownership['fights'] {
    const byPath = new Map<string, Ownership['changes']>();
    for (const change of this.changes) addTo(byPath, change.path, change);
    const overValues = [...byPath].flatMap(([path, changes]) => {
      const managers = fightersIn(changes);
      const rounds = changes.filter(({ from, to }) => without(managers, without(to, from)).length < managers.length);
      return managers.length > 1 && rounds.length >= FIGHT ? [{ path, managers, changes: rounds.length }] : [];
    });
    const restored = [...this.removed].filter(([, { changes }]) => changes >= RESTORED);
    return [...overValues, ...restored.map(([path, fight]) => ({ path, ...fight, isRemoved: true as const }))];
  }

  private cameOrWent({ path, to }: Transfer): void {
    const key = formatPath(path);
    const known = this.removed.get(key);
    if (known && to.length > 0) {
      this.removed.set(key, { managers: [...without(known.managers, to), ...to], changes: known.changes + 1 });
    } else if (!known && to.length === 0 && this.removed.size < MOST_KEPT) {
      this.removed.set(key, { managers: [], changes: 0 });
    }
  }
}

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
    if (step.stored) history.observe(step.stored.live, timestamp);
    return history;
  }

  keepOnly(checked: readonly { step: Step }[]): void {
    if (this.byObject.size <= checked.length) return;
    const present = new Set(checked.map(({ step }) => keyOf(step)));
    for (const key of this.byObject.keys()) if (!present.has(key)) this.byObject.delete(key);
  }
}

/** Those who took a field back after they had lost it. One who wrote once is not among them. */
function fightersIn(changes: Ownership['changes']): Manager[] {
  const losers = new Set<string>();
  const fighters = new Map<string, Manager>();
  for (const { from, to } of changes) {
    for (const manager of without(to, from)) {
      if (losers.has(managerKey(manager))) fighters.set(managerKey(manager), manager);
    }
    for (const manager of without(from, to)) losers.add(managerKey(manager));
  }
  return [...fighters.values()];
}

function without(managers: Manager[], others: Manager[]): Manager[] {
  return managers.filter((manager) => !others.some((other) => managerKey(other) === managerKey(manager)));
}
