import { at, listAt } from '../../../json';
import { selectorOf } from '../../../selector';
import type { Place } from '../../place';
import {
  among,
  atMostItems,
  between,
  dnsLabel,
  dnsSubdomain,
  labelValue,
  matching,
  positive,
  qualifiedName,
} from '../formats';
import {
  excludedBy,
  is,
  not,
  refused,
  required,
  since,
  unique,
  until,
  valid,
  type ValidationRule,
  type ValidationRules,
  when,
  within,
} from '../rule';
import { labelRules } from './metadata';

const LABEL_KEYS = 'matchLabelKeys mismatchLabelKeys';
const LABEL_KEY_RULES: ValidationRule[] = [
  valid('matchLabelKeys.* mismatchLabelKeys.*', qualifiedName),
  when(is('labelSelector', undefined), refused(LABEL_KEYS, 'needs a labelSelector')),
];

export const SCHEDULING_RULES: ValidationRules = {
  PodSpec: [
    ...labelRules('nodeSelector'),
    unique('topologySpreadConstraints.*', 'topologyKey', 'whenUnsatisfiable'),
    valid('schedulingGates.*.name', qualifiedName),
    unique('schedulingGates.*', 'name'),
  ],
  Toleration: [
    valid('key', qualifiedName),
    when(is('operator', 'Equal', undefined), required('key', 'is required unless operator is Exists')),
    when(is('operator', 'Equal', undefined), valid('value', labelValue)),
    excludedBy('operator', ['Exists'], 'value'),
    when(not(is('effect', 'NoExecute')), refused('tolerationSeconds', 'needs the effect NoExecute')),
  ],
  TopologySpreadConstraint: [
    valid('maxSkew minDomains', positive),
    required('topologyKey whenUnsatisfiable'),
    excludedBy('whenUnsatisfiable', ['ScheduleAnyway'], 'minDomains'),
    ...LABEL_KEY_RULES,
    until(
      'spreadKeysMerged',
      refused('matchLabelKeys.*', 'cannot be in labelSelector too', (key, spread) => isSelected(key, spread)),
    ),
  ],
  NodeSelector: [
    required('nodeSelectorTerms'),
    since('nodeSelectorValuesValidated', valid('nodeSelectorTerms.*.matchExpressions.*.values.*', labelValue)),
  ],
  NodeSelectorTerm: [
    within(
      'matchExpressions.*',
      valid('key', qualifiedName),
      when(is('operator', 'In', 'NotIn', 'Gt', 'Lt'), required('values', 'is required with this operator')),
      when(is('operator', 'Gt', 'Lt'), valid('values', atMostItems(1))),
      excludedBy('operator', ['Exists', 'DoesNotExist'], 'values'),
    ),
    within(
      'matchFields.*',
      valid('key', among('metadata.name')),
      valid('operator', among('In', 'NotIn')),
      required('values'),
      valid('values', atMostItems(1)),
      valid('values.*', dnsSubdomain),
    ),
  ],
  PreferredSchedulingTerm: [valid('weight', between(1, 100))],
  WeightedPodAffinityTerm: [valid('weight', between(1, 100))],
  PodAffinityTerm: [
    valid('topologyKey', qualifiedName),
    valid('namespaces.*', dnsLabel),
    ...LABEL_KEY_RULES,
    refused('matchLabelKeys.*', 'cannot be in mismatchLabelKeys too', ({ text }, term) =>
      listAt(term.value, 'mismatchLabelKeys').includes(text),
    ),
  ],

  'scheduling.PriorityClass': [
    when(
      not(is('metadata.name', 'system-node-critical', 'system-cluster-critical')),
      valid('metadata.name', matching(/^(?!system-)/, 'cannot start with "system-"')),
      refused('value', 'cannot be more than 1000000000', ({ value }) => Number(value) > 1e9),
    ),
  ],
  'node.RuntimeClass': [
    valid('handler', dnsLabel),
    ...labelRules('scheduling.nodeSelector'),
    unique('scheduling.tolerations.*'),
  ],
  NodeSpec: [
    valid('taints.*.key', qualifiedName),
    valid('taints.*.value', labelValue),
    unique('taints.*', 'key', 'effect'),
  ],
};

function isSelected({ text }: Place, { value }: Place): boolean {
  return selectorOf(at(value, 'labelSelector')).some(({ key }) => key === text);
}
