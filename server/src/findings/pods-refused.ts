import { pathKey } from '../engine/path';
import type { Assessment } from './assessment';
import type { Descriptor, Found } from './finding';
import { sentences } from './wording';

/**
 * The rollout then stalls, and a dry run usually does not show it.
 *
 * > `kubectl apply` will succeed, but the new pods will be refused. The quota compute has 1Gi left of 8Gi for
 * > requests.memory, and 4 pods need 2Gi more than now.
 *
 * Change the field that it points at, or have the rule changed. It is reported only if the apply starts pods: for a new
 * workload, another template or more replicas. [Admission](admission.md) says what is checked.
 */
export const PODS_REFUSED: Descriptor<'pods-refused'> = {
  code: 'pods-refused',
  severity: 'warning',
  meaning:
    "The apply succeeds, but Pod Security, a LimitRange, a quota or a policy will refuse the workload's new pods.",
  find: refusedPods,
  inPatches: true,
  passing: true,
};

function refusedPods({ applier, prediction: { result } }: Assessment): Found[] {
  const problems = result.status === 'stored' ? (result.podProblems ?? []) : [];
  const causes = new Map(problems.map((problem) => [`${pathKey(problem.path)} ${problem.detail}`, problem]));
  return [...causes.values()].map(({ path, detail }) => {
    const why = detail.replace(/\.?$/, '.');
    return {
      path,
      message: sentences(`${applier.subject} will succeed, but the new pods will be refused.`, why),
      managers: [],
      addition: ({ code }) => sentences(code !== 'pods-refused' && 'The new pods will be refused.', why),
    };
  });
}
