import { type Assessment, REPLICAS } from './assessment';
import { isRespected } from './drift-hidden';
import type { Finding } from './finding';
import { leaveToOwner } from './fixes/contested';
import { ignoreRule } from './fixes/ignore-rule';
import { managersOf } from './identities';
import { listed } from './wording';

export function contention(assessment: Assessment): Finding[] {
  const { applier, situation } = assessment;
  if (situation.autoscalers.length === 0 || !assessment.setsReplicas || isRespected(assessment, REPLICAS)) return [];
  const live = assessment.part('live', REPLICAS);
  const effect = applier.serverSide && !applier.force ? 'be refused with a conflict' : 'undo its work';
  const names = listed(situation.autoscalers.map((name) => `\`${name}\``));
  return [
    {
      code: 'controller-contends',
      severity: 'warning',
      path: REPLICAS,
      message: `${applier.subject} sets replicas, and so does the autoscaler ${names}. Once that has scaled, the apply will ${effect}.`,
      managers: live ? managersOf(assessment.owners(live, 'other')) : [],
      fixes: (trial) => [...leaveToOwner(trial, [REPLICAS]), ...ignoreRule(trial, REPLICAS, [])],
    },
  ];
}
