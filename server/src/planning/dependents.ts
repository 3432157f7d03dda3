import type { Unverified } from '../engine/admission/unverified';
import { grouped } from '../engine/maps';
import { identityKey, identityOf, type KubeObject } from '../engine/object';
import { listed } from '../findings/wording';
import { deletion, keyOf, type Step, subjectOf, unchecked } from '../plan/step';
import type { Scene } from '../units/scene';
import { itemsOf, type Plan, type PlanItem, type Planned } from '../units/unit';
import { type Dependent, dependentsOf, ownersOf, uidOf } from '../world/dependents';
import { findingFor, type World } from '../world/world';
import { withCascades } from './cascade';

/** The plans with what the garbage collector deletes after their own deletions, and what goes with that in turn. */
export async function withDependents(plans: readonly Plan[], scene: Scene): Promise<readonly Plan[]> {
  if (!plans.some(({ items }) => items.some(isOwner))) return plans;
  const items = itemsOf(plans);
  const byContext = [...grouped(items, ({ step }) => step.context ?? '').values()];
  const collected = (await Promise.all(byContext.map((own) => collectedAmong(own, scene)))).flat();
  if (collected.length === 0) return plans;
  // An object that its unit applies or spares is still deleted, so that step takes the place of the unit's own.
  const replacements = new Map(collected.map(({ step }) => [keyOf(step), step]));
  const planned = new Set(items.map(({ step }) => keyOf(step)));
  const added = collected.filter(({ step }) => !planned.has(keyOf(step)));
  // A deletion can have a second step, which says what is not known of it. That one stays.
  const owners = new Set(items.filter(isOwner).map(({ step }) => keyOf(step)));
  const replaced = (step: Step): Step =>
    step.type === 'none' && owners.has(keyOf(step)) ? step : (replacements.get(keyOf(step)) ?? step);
  return Promise.all(
    plans.map(async (plan) => {
      const own = plan.items.map((item) => ({ ...item, step: replaced(item.step) }));
      const news = added.filter((each) => each.plan === plan).map(({ step, options }): PlanItem => ({ step, options }));
      const further = (await withCascades(news, scene)).filter(({ step }) => !planned.has(keyOf(step)));
      return { ...plan, items: [...own, ...further] };
    }),
  );
}

/** An object that is made again has another uid, so what it owned goes too. */
function isOwner({ step }: PlanItem): boolean {
  if (step.type === 'recreate') return step.outcome !== 'rejected';
  // All that is in a Namespace has been named with it.
  return step.type === 'delete' && !step.keepsDependents && step.goesWith?.kind !== 'Namespace';
}

function liveOf({ step }: PlanItem): KubeObject {
  return step.stored?.live ?? {};
}

/** New steps, and other steps for objects that have one. All the items are of one cluster. */
async function collectedAmong(items: readonly Planned[], scene: Scene): Promise<Planned[]> {
  const owners = items.filter(isOwner);
  const [first] = owners;
  if (!first) return [];
  try {
    const world = await scene.connect(first.options);
    const gone = new Set(items.filter(({ step }) => step.type === 'delete').map((item) => uidOf(liveOf(item))));
    const written = new Map(items.map(({ step }) => [identityKey(step.identity), step.assessment?.result]));
    // An apply can release an object from its owner.
    const isReleased = (object: KubeObject): boolean => {
      const result = written.get(identityKey(identityOf(object)));
      return result !== undefined && ownersOf(result).join() !== ownersOf(object).join();
    };
    const { dependents, unread } = await dependentsOf(owners.map(liveOf), { gone, isReleased }, world);
    const causes = new Map(owners.map((item) => [uidOf(liveOf(item)), item]));
    for (const { object, owner } of dependents) causes.set(uidOf(object), causes.get(uidOf(owner)) ?? first);
    const steps = await Promise.all(
      dependents.map(async (dependent) => {
        const cause = causes.get(uidOf(dependent.object)) ?? first;
        return { ...cause, step: await stepOf(dependent, cause.step, world) };
      }),
    );
    const doubt = unread.length > 0 ? doubtAbout(unread) : undefined;
    const doubted = doubt
      ? owners.map((item) => ({ ...item, step: { ...item.step, unverified: [...item.step.unverified, doubt] } }))
      : [];
    return [...doubted, ...steps];
  } catch (error) {
    return owners.map((item) => ({ ...item, step: unchecked(item.step, findingFor(error), item.step.stored) }));
  }
}

async function stepOf({ object, owner }: Dependent, cause: Step, world: World): Promise<Step> {
  const { kind, name } = identityOf(owner);
  const why = `the garbage collector deletes it with its owner, the ${kind} ${name}`;
  const step = deletion(await world.liveObjectOf(object), subjectOf(cause) ?? 'The apply', why);
  return { ...step, goesWith: identityOf(owner), blockedBy: cause.blockedBy };
}

function doubtAbout(unread: readonly { kind: string; reason: string }[]): Unverified {
  const kinds = listed([...new Set(unread.map(({ kind }) => kind))]);
  const message = `What it owns is deleted with it, and not all of that is known. These kinds cannot be listed: ${kinds}.`;
  return { type: 'read', name: 'what it owns', message, reason: unread[0]?.reason };
}
