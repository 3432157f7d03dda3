import { admitDeletion } from '../engine/admission/admit';
import { readAdmission } from '../facts/admission';
import { contextOf, type Destination } from '../facts/companions';
import { findingFor } from '../facts/facts';
import { refusal, type Removal, type Step, unchecked } from '../plan/step';
import type { Plan, Planned } from '../units/unit';
import type { PlanningServices } from './object';

/** Webhooks and policies can guard against deletion too. This changes the steps of the objects that the plans prune. */
export async function admitDeletions(plans: readonly Plan[], services: PlanningServices): Promise<void> {
  const items = plans.flatMap(({ items }) => items.filter(({ step }) => step.type === 'delete'));
  await Promise.all(items.map(async (item) => (item.step = await admitted(item, services))));
}

async function admitted(
  { step: planned, options }: Planned,
  { scene, companions, answers }: PlanningServices,
): Promise<Step> {
  const step = planned as Removal;
  const { kind, live } = step.standing;
  try {
    const facts = await scene.connect(options);
    const destination: Destination = { facts, companions, answers, context: contextOf(facts.cluster, options.context) };
    const admission = await readAdmission(kind, live, Promise.resolve(live), destination);
    const { problems = [], unverified = [] } = admitDeletion(kind, live, admission);
    const [denial] = problems;
    if (!denial) return { ...step, unverified: [...step.unverified, ...unverified] };
    const why = `It deletes this object. ${denial.detail.replace(/\.?$/, '.')}`;
    return { ...refusal(facts.addressOf(step.identity), step.subject ?? 'The apply', why), standing: step.standing };
  } catch (error) {
    return unchecked(step, findingFor(error), step.standing);
  }
}
