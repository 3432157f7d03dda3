import { at, type JsonObject, listAt, stringAt } from '../../../json';
import { selectorOf, selectsLabels } from '../../../selector';
import type { Problem } from '../../../write';
import type { Place } from '../../place';
import { cronSchedule, timeZone } from '../cron';
import {
  allOf,
  among,
  atMostItems,
  atMostLong,
  between,
  dnsLabel,
  domainPath,
  matching,
  notNegative,
  qualifiedName,
} from '../formats';
import {
  each,
  exactlyOne,
  given,
  has,
  is,
  isCreation,
  naming,
  not,
  notAbove,
  refused,
  required,
  valid,
  type ValidationRules,
  when,
  within,
} from '../rule';
import { containerNames } from './pods';
import { selectsTemplate } from './workloads';

const MOST_INDEXES = 100_000;
const isIndexed = is('completionMode', 'Indexed');

export const JOB_RULES: ValidationRules = {
  'batch.Job': [
    when(is('spec.manualSelector', true), given('spec.selector')),
    when((job, { live }) => !!live || job.at('spec.manualSelector').value === true, within('spec', selectsTemplate)),
    when(is('spec.manualSelector', false), when(isCreation, generatedSelectorProblems)),
    when(
      (_, { live }) => at(live, 'spec', 'manualSelector') === true,
      refused('spec.manualSelector', "must stay true, since the selector is not the server's", ({ value }, job) => {
        return !value && job.at('spec.template.metadata.labels.controller-uid').value !== job.at('metadata.uid').value;
      }),
    ),
    when(
      is('spec.completionMode', 'Indexed'),
      refused(
        'metadata.name',
        "must make a host name of at most 63 characters, with no dots, together with a pod's index",
        (name, job) => {
          const count = Number(job.at('spec.completions').value);
          return count > 0 && dnsLabel(`${name.text}-${count - 1}`) !== undefined;
        },
      ),
    ),
  ],
  'batch.JobSpec': [
    valid('template.spec.restartPolicy', among('OnFailure', 'Never')),
    valid('parallelism completions backoffLimit activeDeadlineSeconds ttlSecondsAfterFinished', notNegative),
    valid('backoffLimitPerIndex maxFailedIndexes', notNegative),
    valid('managedBy', allOf(domainPath, atMostLong(63))),
    when(
      not(isIndexed),
      refused('backoffLimitPerIndex maxFailedIndexes successPolicy', 'needs completionMode Indexed'),
    ),
    when(isIndexed, given('completions', 'is required when completionMode is Indexed')),
    when(isIndexed, valid('parallelism maxFailedIndexes', between(0, MOST_INDEXES))),
    notAbove('maxFailedIndexes', 'completions'),
    when(is('backoffLimitPerIndex', undefined), refused('maxFailedIndexes', 'needs backoffLimitPerIndex')),
    when(
      (spec) => spec.at('backoffLimitPerIndex').present && Number(spec.at('completions').value) > MOST_INDEXES,
      given('maxFailedIndexes', `is required with more than ${MOST_INDEXES} completions`),
      valid('parallelism maxFailedIndexes', between(0, 10_000)),
    ),
    when(
      has('podFailurePolicy'),
      valid('template.spec.restartPolicy', matching(/^Never$/, 'must be Never when there is a podFailurePolicy')),
      valid('podReplacementPolicy', matching(/^Failed$/, 'must be Failed when there is a podFailurePolicy')),
    ),
    when(
      is('backoffLimitPerIndex', undefined),
      refused(
        'podFailurePolicy.rules.*.action',
        'may be FailIndex only with backoffLimitPerIndex',
        ({ text }) => text === 'FailIndex',
      ),
    ),
    naming('podFailurePolicy.rules.*.onExitCodes.containerName', 'a container', (spec) =>
      containerNames(spec.at('template.spec')),
    ),
    required('podFailurePolicy.rules.*.onExitCodes.values successPolicy.rules'),
    valid('podFailurePolicy.rules successPolicy.rules', atMostItems(20)),
    each('successPolicy.rules.*', successProblem),
  ],
  'batch.PodFailurePolicyRule': [
    exactlyOne('onExitCodes onPodConditions'),
    valid('onPodConditions', atMostItems(20)),
    valid('onPodConditions.*.type', qualifiedName),
    valid('onPodConditions.*.status', among('True', 'False', 'Unknown')),
  ],
  'batch.PodFailurePolicyOnExitCodesRequirement': [
    valid('containerName', dnsLabel),
    valid('values', atMostItems(255)),
    when(
      is('operator', 'In'),
      refused('values.*', 'cannot be 0 with the operator In', ({ value }) => value === 0),
    ),
    refused('values', 'must rise, with no code twice', ({ value }) => !rises(listAt(value).map(Number))),
  ],
  'batch.CronJob': [
    when(isCreation, valid('metadata.name', atMostLong(52))),
    when(
      (_, { live }) => !stringAt(live, 'spec', 'schedule')?.includes('TZ'),
      valid('spec.schedule', matching(/^(?!.*TZ)/s, 'cannot name a time zone: use timeZone for that')),
    ),
  ],
  'batch.CronJobSpec': [
    valid('schedule', cronSchedule),
    valid('timeZone', timeZone),
    when(has('timeZone'), valid('schedule', matching(/^(?!.*TZ)/s, 'cannot name a time zone: use timeZone for that'))),
    valid('startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit', notNegative),
    refused('jobTemplate.spec.selector', 'cannot be set, since each Job gets its own'),
    refused('jobTemplate.spec.manualSelector', 'cannot be true in a CronJob', ({ value }) => value === true),
  ],
};

function rises(numbers: number[]): boolean {
  return numbers.every((number, index) => index === 0 || number > (numbers[index - 1] ?? 0));
}

/** The server labels a new Job's pods with its name and uid, and selects them by the uid. */
function generatedSelectorProblems(job: Place): Problem[] {
  const name = job.at('metadata.name');
  const problems =
    name.text.length > 63
      ? [
          name.problem(
            'invalid-value',
            'must be at most 63 characters long, since it becomes the job-name label of the pods',
          ),
        ]
      : [];
  for (const label of job.at('spec.template.metadata.labels').children) {
    const [, meaning] = /^(?:batch\.kubernetes\.io\/)?(controller-uid|job-name)$/.exec(String(label.step)) ?? [];
    const isWrong = meaning === 'controller-uid' || (meaning && name.text && label.text !== name.text);
    if (isWrong) problems.push(label.problem('invalid-value', "is the server's to set, unless manualSelector is true"));
  }
  const generated = { 'job-name': name.text, 'controller-uid': '?' };
  const labels = Object.fromEntries(
    Object.entries(generated).flatMap(([key, value]) => [
      [key, value],
      [`batch.kubernetes.io/${key}`, value],
    ]),
  ) as JsonObject;
  const wanted = job.at('spec.selector');
  const unmet = selectorOf(wanted.value).filter((demand) => !selectsLabels([demand], labels));
  const placeOf = (key: string): Place =>
    wanted.at('matchLabels').child(key).present ? wanted.at('matchLabels').child(key) : wanted;
  return [...problems, ...unmet.map(({ key }) => placeOf(key).problem('invalid-value', 'needs manualSelector: true'))];
}

function successProblem(rule: Place, spec: Place): Problem | false {
  const [indexes, count] = [rule.at('succeededIndexes'), rule.at('succeededCount')];
  if (rule.blank) return rule.problem('required', 'needs succeededIndexes or succeededCount');
  const completions = Number(spec.at('completions').value ?? Infinity);
  const ranges = indexes.text ? indexes.text.split(',').map((range) => range.split('-')) : [];
  const ends = ranges.flat().map((end) => (/^\+?\d+$/.test(end) ? Number(end) : NaN));
  if (ranges.some(({ length }) => length > 2) || !rises([-1, ...ends, completions])) {
    return indexes.problem('invalid-value', 'must be rising indexes and ranges below completions, such as 0,2-3');
  }
  const listed = ranges.reduce((sum, range) => sum + Number(range.at(-1)) - Number(range[0]) + 1, 0);
  const detail = count.present && between(0, indexes.present ? listed : completions)(count.value ?? 0);
  return !!detail && count.problem('invalid-value', detail);
}
