import { selectorOf, selectsLabels } from '../../../selector';
import type { Problem } from '../../../write';
import type { Place } from '../../place';
import { among, countOrPercentage, countOrShare, dnsLabel, notNegative, orEmpty } from '../formats';
import {
  atMostOne,
  each,
  excludedBy,
  is,
  refused,
  required,
  since,
  valid,
  type ValidationRule,
  type ValidationRules,
  when,
} from '../rule';
import { nameRule } from './metadata';

const LONG_RUNNING: ValidationRule[] = [
  required('selector'),
  selectsTemplate,
  valid('template.spec.restartPolicy', among('Always')),
  refused('template.spec.activeDeadlineSeconds', 'cannot be set in pods that are meant to keep running'),
  valid('replicas minReadySeconds', notNegative),
];

const isNone = (amount: Place): boolean => /^0+%?$/.test(amount.text) || amount.value === 0;

export const WORKLOAD_RULES: ValidationRules = {
  'apps.DeploymentSpec': [
    ...LONG_RUNNING,
    valid('revisionHistoryLimit', notNegative),
    each('progressDeadlineSeconds', (deadline, spec) => {
      const ready = spec.at('minReadySeconds');
      const tooShort = Number(deadline.value) <= Number(ready.value ?? 0);
      return tooShort && deadline.problem('invalid-value', 'must be more than minReadySeconds', [ready]);
    }),
  ],
  'apps.DeploymentStrategy': [excludedBy('type', ['Recreate'], 'rollingUpdate')],
  'apps.RollingUpdateDeployment': [
    valid('maxSurge', countOrPercentage),
    valid('maxUnavailable', countOrShare),
    when(
      (update) => isNone(update.at('maxSurge')) && isNone(update.at('maxUnavailable')),
      refused('maxUnavailable', 'cannot be 0 when maxSurge is 0'),
    ),
  ],
  'apps.ReplicaSetSpec': LONG_RUNNING,
  ReplicationControllerSpec: [...LONG_RUNNING, required('template')],
  'apps.DaemonSetSpec': [...LONG_RUNNING, valid('revisionHistoryLimit', notNegative)],
  'apps.DaemonSetUpdateStrategy': [
    when(is('type', 'RollingUpdate'), valid('rollingUpdate.maxSurge rollingUpdate.maxUnavailable', countOrShare)),
    when(is('type', 'RollingUpdate'), each('rollingUpdate', surgesOrReplaces)),
  ],
  'apps.StatefulSet': [nameRule(dnsLabel)],
  'apps.StatefulSetSpec': [
    ...LONG_RUNNING,
    valid('updateStrategy.rollingUpdate.partition ordinals.start', notNegative),
    valid('persistentVolumeClaimRetentionPolicy.*', among('Retain', 'Delete')),
    since('statefulSetTemplatesValidated', valid('serviceName', orEmpty(dnsLabel))),
  ],
  'apps.StatefulSetUpdateStrategy': [
    excludedBy('type', ['OnDelete'], 'rollingUpdate'),
    since(
      'statefulSetMaxUnavailable',
      valid('rollingUpdate.maxUnavailable', countOrShare),
      refused('rollingUpdate.maxUnavailable', 'cannot be 0', isNone),
    ),
  ],
  'policy.PodDisruptionBudgetSpec': [
    atMostOne('minAvailable maxUnavailable'),
    valid('minAvailable maxUnavailable', countOrShare),
  ],
};

function surgesOrReplaces(update: Place): Problem | undefined {
  const [surge, unavailable] = [update.at('maxSurge'), update.at('maxUnavailable')];
  if (isNone(surge) !== isNone(unavailable)) return undefined;
  return isNone(surge)
    ? unavailable.problem('invalid-value', 'cannot be 0 when maxSurge is 0', [surge])
    : surge.problem('one-of', 'must be 0 unless maxUnavailable is 0', [unavailable]);
}

export function selectsTemplate(spec: Place): Problem[] {
  const [wanted, labels] = [spec.at('selector'), spec.at('template.metadata.labels')];
  // A ReplicationController's selector is a plain map of labels.
  const demands = selectorOf(
    wanted.schema.declares('matchLabels') ? wanted.value : { matchLabels: wanted.value ?? {} },
  );
  return demands
    .filter((demand) => !selectsLabels([demand], labels.value))
    .map(({ key }) => labels.child(key).problem('invalid-value', 'must match the selector', [wanted]));
}
