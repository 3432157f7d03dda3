import { ifPresent } from '../engine/fact';
import { groupKindOf, type Identity, identityKey } from '../engine/object';
import { type Blocker, isLoss, keyOf } from '../plan/step';
import type { Repository } from '../units/tool';
import type { Plan, UnitInfo } from '../units/unit';
import { resultOfChange, type Change, type Changes, topics } from '../world/changes';
import { headStartsOf } from './head-start';
import { gitOpsOf } from './starts';
import { withWorstOrder } from './worst-order';

/** A unit where all have come to rest. */
export interface SettledUnit {
  /** The key of its definition and of its deploy. */
  key: string;
  plan: Plan;
  /** Set if it waits for a unit that does not get ready. */
  blockedBy?: Blocker;
  /** What making and rendering it has asked the world. */
  topics: readonly string[];
}

/** By key, the plans of the due units that can run early, with the harm that they do then. `all` is what the deploys do. */
export async function inWorstOrder(
  settled: readonly SettledUnit[],
  isDue: (key: string) => boolean,
  units: ReadonlyMap<string, UnitInfo>,
  all: Changes,
  repository: Omit<Repository, 'find' | 'all'>,
): Promise<Map<string, Plan>> {
  const { world, scene } = repository;
  const steps = settled.flatMap(({ plan }) => plan.items.map(({ step }) => step));
  const lost = new Set(steps.filter(isLoss).map(keyOf));
  const due = settled.filter(({ key }) => isDue(key));
  const plans = due.map(async ({ key, plan, blockedBy, topics: read }): Promise<[string, Plan][]> => {
    const runners = [{ identity: plan.unit.identity, read }, ...sparingUnitsIn(plan, repository)];
    const starts = runners.map(async ({ identity, read }) => {
      const inputs = await inputsOf(identity, read, all, (deploy) => units.has(deploy));
      if (inputs.length === 0) return [];
      const live = ifPresent(await world.get(groupKindOf(identity), identity.namespace, identity.name));
      const runner = live && { key: identityKey(identity), live: { object: live }, inputs, units, blockedBy };
      return runner ? headStartsOf(runner, all, repository) : [];
    });
    const early = (await Promise.all(starts)).flat();
    const shorten = (path: string): string => scene.workspace.shorten(path);
    const worst = early.reduce((each, start) => withWorstOrder(each, start, lost, shorten), plan);
    return early.length > 0 ? [[key, { ...worst, canRunEarly: true }]] : [];
  });
  return new Map((await Promise.all(plans)).flat());
}

/** A unit that is deleted and leaves its objects behind can still prune them in a last run before that. */
function sparingUnitsIn({ items }: Plan, { scene }: Pick<Repository, 'scene'>): { identity: Identity; read: [] }[] {
  if (!items.some(({ step }) => step.type === 'orphan')) return [];
  return items
    .filter(({ step }) => step.type === 'delete' && isLoss(step) && gitOpsOf(step.identity, scene))
    .map(({ step }) => ({ identity: step.identity, read: [] }));
}

/** The requests that alter a unit's definition, or another object that it has read. */
async function inputsOf(
  identity: Identity,
  read: readonly string[],
  all: Changes,
  isDeployed: (deploy: string) => boolean,
): Promise<Change[]> {
  const own = all.on(topics.named(groupKindOf(identity), identity.name));
  const requests = new Set([
    ...own.filter((change) => change.identity.namespace === identity.namespace),
    ...read.flatMap((topic) => all.on(topic)),
  ]);
  const inputs = [...requests].map(async (change) => {
    if (!isDeployed(change.deploy)) return [];
    const after = await resultOfChange(change);
    return after.is === 'deleted' || (after.is === 'stored' && after.isChanged) ? [change] : [];
  });
  return (await Promise.all(inputs)).flat();
}
