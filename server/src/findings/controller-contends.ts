import { type Assessment, REPLICAS } from './assessment';
import { isRespected } from './drift-hidden';
import type { Descriptor, Found } from './finding';
import { leaveToOwner } from './fixes/contested';
import { ignoreRule } from './fixes/ignore-rule';
import { isAutoscaler, managersOf } from './managers';
import { listed } from './wording';

/**
 * It is reported even if the two agree now.
 *
 * > `kubectl apply` sets replicas, and so does the autoscaler `web`. Once that has scaled, the apply will undo its
 * > work.
 *
 * [Hand `replicas` over](#field-reset) and remove it. Autoscalers in the same input count. Without the right to list
 * them, the report says that this is not verified.
 */
export const CONTROLLER_CONTENDS: Descriptor<'controller-contends'> = {
  code: 'controller-contends',
  severity: 'warning',
  meaning: 'An autoscaler targets the object, and the manifest sets replicas.',
  find: contention,
  followsFixes: true,
};

function contention(assessment: Assessment): Found[] {
  const { applier, situation } = assessment;
  if (situation.autoscalers.length === 0 || !assessment.setsReplicas || isRespected(assessment, REPLICAS)) return [];
  const live = assessment.part('live', REPLICAS);
  const effect = applier.serverSide && !applier.force ? 'be refused with a conflict' : 'undo its work';
  const names = listed(situation.autoscalers.map((name) => `\`${name}\``));
  return [
    {
      path: REPLICAS,
      message: `${applier.subject} sets replicas, and so does the autoscaler ${names}. Once that has scaled, the apply will ${effect}.`,
      managers: live ? managersOf(assessment.owners(live, 'other')) : [],
      addition: (earlier) => (earlier.managers.some(isAutoscaler) ? undefined : 'An autoscaler sets it too.'),
      fixes: (trial) => [...leaveToOwner(trial, [REPLICAS]), ...ignoreRule(trial, REPLICAS, [])],
    },
  ];
}
