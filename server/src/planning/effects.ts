import { Unavailable } from '../cluster/cluster';
import { addTo } from '../engine/maps';
import { dataLoss, mayReleaseStorage, type Released, releasedBy } from '../world/volumes';
import { counted, listed } from '../findings/wording';
import type { Effect } from '../plan/effects';
import { keyOf, type Step } from '../plan/step';
import { type Plan, type PlanItem, withSteps } from '../units/unit';
import type { Worlds } from './worlds';

/** The plans with what follows from their deletions: lost data, and how much each takes along. */
export async function withLosses(plans: readonly Plan[], worlds: Worlds): Promise<readonly Plan[]> {
  const items = plans.flatMap((plan) => plan.items);
  const released = new Map<PlanItem, Released[]>();
  const steps = new Map<PlanItem, Step>();
  await Promise.all(
    items
      .filter(({ step }) => step.stored?.live !== undefined && mayReleaseStorage(step))
      .map(async (item) => {
        const storage = await storageOf(item, worlds).catch(unknownStorage);
        released.set(item, storage);
        steps.set(item, adding(item.step, dataLoss(storage)));
      }),
  );
  for (const [cause, taken] of cascadesIn(items)) {
    steps.set(cause, adding(steps.get(cause) ?? cause.step, [cascade(taken, released)]));
  }
  return steps.size > 0 ? withSteps(plans, (item) => steps.get(item) ?? item.step) : plans;
}

/** The same deploy can change a volume's policy from Retain to Delete, before or after its claim goes. */
async function storageOf({ step, options }: PlanItem, { before, after }: Worlds): Promise<Released[]> {
  const now = await releasedBy(step, await before(options));
  if (now.every(({ isLost }) => isLost !== false)) return now;
  const later = await releasedBy(step, await after(options));
  return now.map((storage, i) => (later.length === now.length && later[i]?.isLost ? later[i] : storage));
}

function adding(step: Step, effects: readonly Effect[]): Step {
  return effects.length > 0 ? { ...step, effects: [...step.effects, ...effects] } : step;
}

function unknownStorage(error: unknown): Released[] {
  if (error instanceof Unavailable) return [{ name: 'its volumes (which could not be read)', isLost: undefined }];
  throw error;
}

/** For each deletion that takes others along: all of them, however far down. */
function cascadesIn(items: readonly PlanItem[]): Map<PlanItem, PlanItem[]> {
  const deletions = items.filter(({ step }) => step.type === 'delete');
  const causes = items.filter(({ step }) => step.type === 'delete' || step.type === 'recreate');
  const byKey = new Map(causes.map((item) => [keyOf(item.step), item]));
  const causeOf = ({ step }: PlanItem): PlanItem | undefined =>
    step.type === 'delete' && step.goesWith ? byKey.get(keyOf({ ...step, identity: step.goesWith })) : undefined;
  const cascades = new Map<PlanItem, PlanItem[]>();
  for (const item of deletions) {
    for (let cause = causeOf(item); cause; cause = causeOf(cause)) {
      addTo(cascades, cause, item);
    }
  }
  return cascades;
}

function cascade(taken: readonly PlanItem[], released: ReadonlyMap<PlanItem, Released[]>): Effect {
  const storage = taken.flatMap((item) => released.get(item) ?? []).map(({ name }) => name);
  const all = taken.map(({ step: { identity } }) => `${identity.kind} ${identity.name}`);
  const which = storage.length > 0 ? `, among them ${listed([...new Set(storage)])}` : `: ${listed(all)}`;
  const brief = `takes ${counted(taken.length, 'object')} with it`;
  return { type: 'cascade', message: `It ${brief}${which}.`, brief };
}
