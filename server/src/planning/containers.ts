import { resourceDefinedBy } from '../engine/defined-kind';
import { groupKindOf } from '../engine/object';
import type { Finding } from '../findings/finding';
import { sentences } from '../findings/wording';
import type { Step } from '../plan/step';
import { type Plan, withSteps } from '../units/unit';

/** No command keeps an object whose Namespace or CRD is deleted too. Its findings say what does. */
export function withContainers(plans: readonly Plan[]): readonly Plan[] {
  const deletions = plans.flatMap(({ items }) => items.flatMap(({ step }) => (step.type === 'delete' ? [step] : [])));
  if (deletions.length === 0) return plans;
  const containers = new Map<string, Step>();
  for (const step of deletions) {
    const defined = step.identity.kind === 'CustomResourceDefinition' && resourceDefinedBy(step.stored.live);
    if (defined) containers.set(`${step.context} kind ${groupKindOf(defined)}`, step);
    if (groupKindOf(step.identity) === 'Namespace') containers.set(`${step.context} in ${step.identity.name}`, step);
  }
  return withSteps(plans, ({ step }) => {
    const { context, identity, findings } = step;
    const container =
      containers.get(`${context} in ${identity.namespace}`) ??
      containers.get(`${context} kind ${groupKindOf(identity)}`);
    return container && step.type === 'delete'
      ? { ...step, findings: findings.map((each) => goingWith(container, each)) }
      : step;
  });
}

function goingWith({ identity: { kind, name } }: Step, finding: Finding): Finding {
  if (!finding.advice?.length) return finding;
  const message = sentences(finding.message, `To keep it, keep the ${kind} ${name} too, which would take it along.`);
  return { ...finding, message, advice: [] };
}
