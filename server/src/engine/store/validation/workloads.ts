import { field, isObject, type Json, listAt, objectAt, stringAt } from '../../json';
import type { Problem } from '../../write';
import type { Place } from '../place';
import {
  among,
  atMostLong,
  between,
  countOrPercentage,
  countOrShare,
  dnsLabel,
  notNegative,
  positive,
} from './formats';
import { cronSchedule } from './cron';
import { atMostOne, each, excludedBy, given, is, refused, required, type Rule, type Rules, valid, when } from './rule';

const LONG_RUNNING: Rule[] = [
  required('selector'),
  selectsTemplate,
  valid('template.spec.restartPolicy', among('Always')),
  refused('template.spec.activeDeadlineSeconds', 'may not be set in pods that are meant to keep running'),
  valid('replicas minReadySeconds', notNegative),
];

const isNone = (amount: Place): boolean => /^0+%?$/.test(amount.text) || amount.value === 0;

export const WORKLOAD_RULES: Rules = {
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
      refused('maxUnavailable', 'may not be 0 when maxSurge is 0'),
    ),
  ],
  'apps.ReplicaSetSpec': LONG_RUNNING,
  ReplicationControllerSpec: [required('selector template'), selectsTemplate],
  'apps.DaemonSetSpec': [...LONG_RUNNING, valid('revisionHistoryLimit', notNegative)],
  'apps.DaemonSetUpdateStrategy': [
    when(is('type', 'RollingUpdate'), valid('rollingUpdate.maxSurge rollingUpdate.maxUnavailable', countOrShare)),
    when(is('type', 'RollingUpdate'), each('rollingUpdate', surgesOrReplaces)),
  ],
  'apps.StatefulSet': [valid('metadata.name', dnsLabel)],
  'apps.StatefulSetSpec': [
    ...LONG_RUNNING,
    valid('updateStrategy.rollingUpdate.partition ordinals.start', notNegative),
    valid('persistentVolumeClaimRetentionPolicy.*', among('Retain', 'Delete')),
  ],
  'apps.StatefulSetUpdateStrategy': [excludedBy('type', ['OnDelete'], 'rollingUpdate')],

  'batch.Job': [
    when(is('spec.manualSelector', true), given('spec.selector')),
    when(is('spec.manualSelector', false), each('spec.selector.matchLabels.*', generatedOnly)),
  ],
  'batch.JobSpec': [
    valid('template.spec.restartPolicy', among('OnFailure', 'Never')),
    valid('parallelism completions backoffLimit activeDeadlineSeconds ttlSecondsAfterFinished', notNegative),
    selectsTemplate,
  ],
  'batch.CronJob': [valid('metadata.name', atMostLong(52))],
  'batch.CronJobSpec': [
    required('schedule'),
    valid('schedule', cronSchedule),
    valid('startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit', notNegative),
  ],

  'autoscaling.HorizontalPodAutoscalerSpec': [...scalerRules(), valid('targetCPUUtilizationPercentage', positive)],
  'autoscaling.v2.HorizontalPodAutoscalerSpec': scalerRules(),
  'autoscaling.v2.MetricSpec': [
    required('type'),
    valid('type', among('Resource', 'ContainerResource', 'Pods', 'Object', 'External')),
    atMostOne('resource containerResource pods object external'),
    (metric) =>
      metric.children.length > 1 ? [] : [metric.problem('required', 'needs the source that its type names')],
  ],
  'autoscaling.v2.ResourceMetricSource': [required('name')],
  'autoscaling.v2.MetricTarget': [
    required('type'),
    valid('type', among('Utilization', 'Value', 'AverageValue')),
    valid('averageUtilization', positive),
    (target) => (target.children.length > 1 ? [] : [target.problem('required', 'needs a value to aim at')]),
    when((target) => target.parent?.step === 'resource', atMostOne('averageUtilization averageValue')),
  ],
  'autoscaling.v2.HPAScalingRules': [
    valid('stabilizationWindowSeconds', between(0, 3600)),
    valid('selectPolicy', among('Max', 'Min', 'Disabled')),
    required('policies.*.type'),
    valid('policies.*.type', among('Pods', 'Percent')),
    valid('policies.*.value', positive),
    valid('policies.*.periodSeconds', between(1, 1800)),
  ],
  'policy.PodDisruptionBudgetSpec': [
    atMostOne('minAvailable maxUnavailable'),
    valid('minAvailable maxUnavailable', countOrShare),
  ],
};

function scalerRules(): Rule[] {
  return [
    required('scaleTargetRef.kind scaleTargetRef.name'),
    // A minimum of 0 depends on a feature gate.
    valid('minReplicas', notNegative),
    each('maxReplicas', (most, spec) => {
      const least = spec.at('minReplicas');
      const tooFew = Number(most.value) < Math.max(1, Number(least.value));
      return tooFew && most.problem('invalid-value', 'must be at least 1, and at least minReplicas', [least]);
    }),
  ];
}

function generatedOnly(label: Place): Problem | false {
  const isGenerated = /(^|\/)(controller-uid|job-name)$/.test(String(label.step));
  return !isGenerated && label.problem('invalid-value', 'needs manualSelector: true');
}

function surgesOrReplaces(update: Place): Problem | undefined {
  const [surge, unavailable] = [update.at('maxSurge'), update.at('maxUnavailable')];
  if (isNone(surge) !== isNone(unavailable)) return undefined;
  return isNone(surge)
    ? unavailable.problem('invalid-value', 'may not be 0 when maxSurge is 0', [surge])
    : surge.problem('one-of', 'must be 0 unless maxUnavailable is 0', [unavailable]);
}

function selectsTemplate(spec: Place): Problem[] {
  const [selector, labels] = [spec.at('selector'), spec.at('template.metadata.labels')];
  // A ReplicationController's selector is a plain map of labels.
  const route = selector.schema.declares('matchLabels') ? ['matchLabels'] : [];
  const wanted = Object.entries(objectAt(selector.value, ...route) ?? {});
  const unmet = [
    ...wanted.filter(([key, value]) => field(labels.value, key) !== value).map(([key]) => key),
    ...listAt(selector.value, 'matchExpressions')
      .filter((expression) => !isMet(expression, labels.value))
      .map((expression) => stringAt(expression, 'key') ?? ''),
  ];
  return unmet.map((key) => labels.child(key).problem('invalid-value', 'must match the selector', [selector]));
}

function isMet(expression: Json, labels: Json | undefined): boolean {
  if (!isObject(expression)) return true;
  const value = field(labels, stringAt(expression, 'key') ?? '');
  const listed = value !== undefined && listAt(expression, 'values').includes(value);
  if (expression.operator === 'In' || expression.operator === 'NotIn') return listed === (expression.operator === 'In');
  return (value !== undefined) === (expression.operator === 'Exists');
}
