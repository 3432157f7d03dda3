// PodDisruptionBudgets that a deploy leaves with no eviction to allow.
import { at, equal } from '../engine/json';
import { grouped } from '../engine/maps';
import { identityOf, type KubeObject } from '../engine/object';
import { covers, podsHeldBy } from '../engine/references/budgets';
import { BUDGET, kindOf, REPLICATED } from '../engine/references/kinds';
import { namedOf, podLabelsOf } from '../engine/references/references';
import { rememberingFor } from '../engine/remembering';
import { counted } from '../findings/wording';
import type { Effect } from '../plan/effects';
import { type Fate, objectOf, type Outlook, together } from './outlook';

/** Each effect is on the budget if the deploy changes that, and else on a workload that it covers. */
export async function blockedEvictions(outlook: Outlook): Promise<[Fate, Effect][]> {
  const byNamespace = grouped(
    outlook.fates.filter(bearsOnBudgets),
    (fate) => identityOf(objectOf(fate)).namespace ?? '',
  );
  const found = await Promise.all([...byNamespace].map(([namespace, fates]) => blockedIn(namespace, fates, outlook)));
  return found.flat();
}

const bearsOnBudgets = rememberingFor((fate: Fate): boolean => {
  const { step, before, after, isPredicted } = fate;
  if (!step || !isPredicted || step.outcome === 'unchanged') return false;
  const kind = kindOf(objectOf(fate));
  if (kind === BUDGET) return after !== undefined;
  if (!REPLICATED.includes(kind)) return false;
  const isSameSize = at(before, 'spec', 'replicas') === at(after, 'spec', 'replicas');
  return !before || !after || !isSameSize || !equal(podLabelsOf(before), podLabelsOf(after));
});

async function blockedIn(namespace: string, fates: Fate[], outlook: Outlook): Promise<[Fate, Effect][]> {
  const budgets = (await outlook.after.list(BUDGET, namespace)).objects.flatMap((budget) => {
    const own = outlook.fateOf(namedOf(budget));
    const isCovered = (fate: Fate): boolean => [fate.before, fate.after].some((each) => each && covers(budget, each));
    const cause = own && bearsOnBudgets(own) ? own : fates.find(isCovered);
    return cause ? [{ budget, cause, old: own?.step ? own.before : budget }] : [];
  });
  if (budgets.length === 0) return [];
  const workloads = async (moment: 'before' | 'after'): Promise<readonly KubeObject[] | undefined> => {
    const { objects, unread } = together(
      await Promise.all(REPLICATED.map((kind) => outlook[moment].list(kind, namespace))),
    );
    return unread?.kind.endsWith('.apps') ? undefined : objects;
  };
  const [before, after] = await Promise.all([workloads('before'), workloads('after')]);
  if (!before || !after) return [];
  return budgets.flatMap(({ budget, cause, old }): [Fate, Effect][] => {
    const pods = podsHeldBy(budget, after);
    if (pods === undefined || (old && podsHeldBy(old, before) !== undefined)) return [];
    const what = `PodDisruptionBudget ${identityOf(budget).name} will allow no eviction of its ${counted(pods, 'pod')}`;
    const message = `${what}, so a node that runs one cannot be drained.`;
    return [[cause, { type: 'eviction-blocked', message, brief: 'blocks evictions' }]];
  });
}
