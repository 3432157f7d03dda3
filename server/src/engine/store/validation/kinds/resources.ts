import type { Problem } from '../../../write';
import type { Place } from '../../place';
import { amountOf, ONE } from '../../quantity';
import {
  allOf,
  among,
  dnsLabel,
  dnsSubdomain,
  matching,
  notNegativeQuantity,
  qualifiedName,
  quantity,
} from '../formats';
import {
  each,
  exactlyOne,
  excludedBy,
  type Format,
  is,
  naming,
  refused,
  required,
  selector,
  unique,
  valid,
  type ValidationRule,
  type ValidationRules,
  validKeys,
  when,
} from '../rule';
import { inContainers } from './pods';

const COMPUTE = '(cpu|memory|ephemeral-storage)';
const COUNTED =
  'pods|resourcequotas|services(\\.nodeports|\\.loadbalancers)?|replicationcontrollers|secrets|configmaps|persistentvolumeclaims';
const OF_QUOTAS = `((requests|limits)\\.)?${COMPUTE}|(requests\\.)?hugepages-.*|requests\\.storage|${COUNTED}`;
const IS_COUNTED = new RegExp(`^(${COUNTED})$`);

function resourceName(standard: string, examples: string): Format {
  return allOf(qualifiedName, matching(new RegExp(`^(${standard})$|/`), `must be ${examples} or a name with a domain`));
}

export const containerResource = allOf(
  resourceName(`${COMPUTE}|hugepages-.*`, 'cpu, memory, ephemeral-storage, hugepages-SIZE'),
  matching(/^(?!requests\.)|kubernetes\.io\//, 'cannot start with "requests."'),
);
const podResource = matching(/^(cpu|memory|hugepages-.*)$/, 'must be cpu, memory or hugepages-SIZE');
const quotaResource = resourceName(OF_QUOTAS, 'one that quotas know, such as pods or requests.cpu,');
const anyResource = resourceName(`${OF_QUOTAS}|storage`, 'a standard resource, such as storage,');

const isExtended = (name: string): boolean => name.includes('/') && !/kubernetes\.io\/|^requests\./.test(name);
export const extendedResource = allOf(qualifiedName, (name) =>
  typeof name === 'string' && isExtended(name) ? undefined : 'must have a domain of its own, as in example.com/gpu',
);
const isHugePages = ({ step }: Place): boolean => String(step).startsWith('hugepages-');
/** A node promises no more of such a resource than it has, so a request must equal its limit. */
const isExclusive = (amount: Place): boolean => isExtended(String(amount.step)) || isHugePages(amount);
const amountAt = ({ text }: Place): bigint | undefined => amountOf(text);

function amounts(maps: string): ValidationRule[] {
  const fields = maps.replace(/\S+/g, '$&.*');
  return [
    valid(fields, notNegativeQuantity),
    refused(fields, 'must be a whole number', (amount) => {
      const name = String(amount.step);
      return (isExtended(name) || IS_COUNTED.test(name)) && (amountAt(amount) ?? 0n) % ONE !== 0n;
    }),
  ];
}

function containerAmounts(maps: string): ValidationRule[] {
  const fields = maps.replace(/\S+/g, '$&.*');
  const select = selector(fields);
  return [
    validKeys(maps, containerResource),
    ...amounts(maps),
    refused(fields, 'must be a multiple of the size of a page', (amount) => {
      if (!isHugePages(amount)) return false;
      const size = amountOf(String(amount.step).slice('hugepages-'.length)) ?? 0n;
      const whole = (((amountAt(amount) ?? 0n) + ONE - 1n) / ONE) * ONE;
      return size <= 0n || size % ONE !== 0n || whole % size !== 0n;
    }),
    refused(fields, 'needs cpu or memory beside it', (amount, struct) => {
      return isHugePages(amount) && !select(struct).some(({ step }) => step === 'cpu' || step === 'memory');
    }),
  ];
}

/** In each resource, the amount in one map cannot pass that in another. */
function ordered(lower: string, upper: string, name = upper): ValidationRule {
  return each(`${lower}.*`, (amount, struct) => {
    const limit = struct.at(upper).child(amount.step);
    const passes = (amountAt(amount) ?? 0n) > (amountAt(limit) ?? Infinity);
    return passes && amount.problem('invalid-value', `cannot be more than the ${name} of ${limit.text}`, [limit]);
  });
}

const POD_SCOPES = ['Terminating', 'NotTerminating', 'BestEffort', 'NotBestEffort', 'CrossNamespacePodAffinity'];
const scopeNames = selector('scopes.* scopeSelector.matchExpressions.*.scopeName');

export const RESOURCE_RULES: ValidationRules = {
  ResourceRequirements: [
    ...containerAmounts('limits requests'),
    ordered('requests', 'limits', 'limit'),
    refused('requests.*', 'needs a limit of the same amount', (request, resources) => {
      return isExclusive(request) && amountAt(request) !== amountAt(resources.at('limits').child(request.step));
    }),
    required('claims.*.name'),
    valid('claims.*.request', dnsLabel),
    unique('claims.*', 'name', 'request'),
  ],
  PodSpec: [
    ...containerAmounts('overhead'),
    validKeys('resources.limits resources.requests', podResource),
    refused('resources.claims', 'may be set only in a container'),
    each('containers.*.resources.limits.*', (limit, spec) => {
      const ofPod = spec.at('resources.limits').child(limit.step);
      const passes = ofPod.present && (amountAt(limit) ?? 0n) > (amountAt(ofPod) ?? 0n);
      return passes && limit.problem('invalid-value', `cannot be more than the pod's limit of ${ofPod.text}`, [ofPod]);
    }),
    refused('resources.requests.*', 'cannot be less than the containers request together', (request, spec) => {
      const requests = spec.at('containers').children.map((each) => each.at('resources.requests').child(request.step));
      return requests.reduce((sum, each) => sum + (amountAt(each) ?? 0n), 0n) > (amountAt(request) ?? 0n);
    }),
    unique('resourceClaims.*', 'name'),
    naming(inContainers('resources.claims.*.name'), 'one of resourceClaims', selector('resourceClaims.*.name')),
  ],
  PodResourceClaim: [
    valid('name', dnsLabel),
    exactlyOne('resourceClaimName resourceClaimTemplateName source'),
    valid('resourceClaimName resourceClaimTemplateName', dnsSubdomain),
  ],
  'node.Overhead': containerAmounts('podFixed'),

  LimitRangeSpec: [unique('limits.*', 'type')],
  LimitRangeItem: [
    valid(
      'type',
      allOf(
        qualifiedName,
        matching(/^(Pod|Container|PersistentVolumeClaim)$|\//, 'must be Pod, Container or PersistentVolumeClaim'),
      ),
    ),
    when(
      is('type', 'Pod', 'Container'),
      validKeys('max min default defaultRequest maxLimitRequestRatio', containerResource),
    ),
    validKeys('max min default defaultRequest maxLimitRequestRatio', anyResource),
    excludedBy('type', ['Pod'], 'default defaultRequest'),
    when(
      is('type', 'PersistentVolumeClaim'),
      when(is('min.storage', undefined), (item) =>
        item.at('max.storage').present ? [] : [item.problem('required', 'needs min.storage or max.storage')],
      ),
    ),
    ...['max', 'default', 'defaultRequest'].map((upper) => ordered('min', upper)),
    ...['max', 'default'].map((upper) => ordered('defaultRequest', upper)),
    ordered('default', 'max'),
    valid(
      'maxLimitRequestRatio.*',
      quantity((ratio) => ratio >= ONE, 'must be at least 1'),
    ),
    refused('maxLimitRequestRatio.*', 'cannot be more than max divided by min', (ratio, item) => {
      const [least, most] = ['min', 'max'].map((end) => amountAt(item.at(end).child(ratio.step)));
      if (least === undefined || most === undefined) return false;
      return Number(amountAt(ratio)) / Number(ONE) > Number(most) / Number(least);
    }),
    refused(
      'defaultRequest.*',
      'must equal the default, since this resource cannot be overcommitted',
      (request, item) => {
        const limit = item.at('default').child(request.step);
        return (
          !/^(?!hugepages-)[^/]*$|kubernetes\.io\//.test(String(request.step)) &&
          limit.present &&
          amountAt(limit) !== amountAt(request)
        );
      },
    ),
  ],

  ResourceQuotaSpec: [
    validKeys('hard', quotaResource),
    ...amounts('hard'),
    valid('scopes.*', among(...POD_SCOPES, 'PriorityClass', 'VolumeAttributesClass')),
    each('hard.*', outsideScope),
    refused('scopes scopeSelector', 'cannot hold a scope and its opposite', (scopes, spec) => {
      const names = scopeNames(spec).filter((name) => (name.parent?.step === 'scopes') === (scopes.step === 'scopes'));
      const texts = new Set(names.map(({ text }) => text));
      return ['Terminating', 'BestEffort'].some((name) => texts.has(name) && texts.has(`Not${name}`));
    }),
  ],
  ScopedResourceSelectorRequirement: [
    when(is('scopeName', ...POD_SCOPES), valid('operator', among('Exists'))),
    when(is('operator', 'In', 'NotIn'), required('values', 'is required with this operator')),
    excludedBy('operator', ['Exists', 'DoesNotExist'], 'values'),
  ],
};

function outsideScope(amount: Place, spec: Place): Problem | undefined {
  const name = String(amount.step);
  if (name.includes('/') || quotaResource(name)) return undefined;
  const counted = (scope: string): RegExp => {
    if (scope === 'VolumeAttributesClass') return /^(persistentvolumeclaims|requests\.storage)$/;
    return scope === 'BestEffort' ? /^pods$/ : /^(pods|((requests|limits)\.)?(cpu|memory))$/;
  };
  const scope = scopeNames(spec).find(({ text }) => !counted(text).test(name));
  return scope && amount.problem('invalid-value', `cannot be counted in the scope ${scope.text}`, [scope]);
}
