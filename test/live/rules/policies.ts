// Policies of the kinds that people write, and Deployments for them to judge.
import fc from 'fast-check';
import { few, maybe, one } from './samples';

const containers = 'object.spec.template.spec.containers';
const limit = { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } };
const withinLimit = 'object.spec.replicas <= int(params.data.most)';
const reference = (paramRef: object) => ({ paramRef: { parameterNotFoundAction: 'Deny', ...paramRef } });
const WARN = { validationActions: ['Warn'] };

/** A validation, what else the policy says, and what its binding says. */
const POLICIES: [validation: string | object, policy?: object, binding?: object][] = [
  ['object.spec.replicas <= 3'],
  [{ expression: 'object.spec.replicas <= 3', messageExpression: "'has ' + string(object.spec.replicas)" }],
  [{ expression: 'false', message: 'stated', messageExpression: 'string(object.metadata.labels.team)' }],
  ["object.metadata.labels.team != 'a'"],
  ["object.metadata.labels.team != 'a'", { failurePolicy: 'Ignore' }],
  ["object.metadata.labels.team != 'a'", {}, WARN],
  ['false', {}, { validationActions: ['Audit'] }],
  ["object.metadata.?labels.team.orValue('') in ['a', 'b']"],
  ["has(object.metadata.annotations) && 'example.com/owner' in object.metadata.annotations"],
  [`${containers}.all(c, c.image.startsWith('registry.example.com/') && !c.image.endsWith(':latest'))`],
  [`${containers}.all(c, has(c.resources.limits) && quantity(c.resources.limits.memory).isLessThan(quantity('1Gi')))`],
  [`!${containers}.exists(c, c.?securityContext.privileged == optional.of(true))`],
  [`${containers}.all(c, c.imagePullPolicy == 'Always')`],
  ["object.spec.strategy.rollingUpdate.maxSurge == '25%' && object.metadata.generation == 1"],
  ['has(object.spec.template.metadata.creationTimestamp)'],
  ['has(object.spec.paused) || has(object.status.replicas) || has(object.spec.replicas.nothing)'],
  ['oldObject == null || object.spec.replicas >= oldObject.spec.replicas'],
  ['object.spec.template == oldObject.spec.template'],
  ["request.operation == 'CREATE' && request.name == object.metadata.name && request.namespace == object.metadata.namespace"],
  ["request.kind.kind == 'Deployment' && request.resource.resource == 'deployments' && !has(request.subResource)"],
  ["request.operation != 'DELETE' || (object == null && oldObject.spec.replicas < 3)", { operations: ['DELETE'] }],
  ["namespaceObject.metadata.labels.stage == 'prod' && object.spec.replicas > 1"],
  [
    'size(variables.untagged) == 0',
    {
      variables: [
        { name: 'all', expression: `${containers} + object.spec.template.spec.?initContainers.orValue([])` },
        { name: 'unused', expression: 'object.nothing' },
        { name: 'untagged', expression: "variables.all.filter(c, !c.image.contains(':'))" },
      ],
    },
  ],
  ['false', { matchConditions: [{ name: 'large', expression: 'object.spec.replicas > 3' }] }],
  ['true', { matchConditions: ["object.metadata.labels.team == 'a'", 'object.spec.replicas > 1'].map((expression, i) => ({ name: `c${i}`, expression })) }],
  ['true', { auditAnnotations: [{ key: 'team', valueExpression: 'string(object.metadata.labels.team)' }] }, WARN],
  ['false', {}, { matchResources: { namespaceSelector: { matchLabels: { stage: 'test' } } } }],
  [withinLimit, limit, reference({ name: 'three' })],
  [withinLimit, limit, reference({ selector: { matchLabels: { limit: 'yes' } }, namespace: 'policies' })],
  [withinLimit, limit, { ...reference({ name: 'missing' }), ...WARN }],
  [withinLimit, { ...limit, failurePolicy: 'Ignore' }, reference({ name: 'missing' })],
  [withinLimit, limit, reference({ name: 'missing', parameterNotFoundAction: 'Allow' })],
  ['params != null', limit],
];

export const PARAMETERS = Object.entries({ three: '3', one: '1' }).map(([name, most]) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'policies', labels: { limit: 'yes' } },
  data: { most },
}));

/** Each sees only the objects that have its name as the label `policy`. */
export const BOUND = POLICIES.map(([validation, { operations = ['CREATE', 'UPDATE'], ...policy } = {} as any, binding], i) => {
  const metadata = { name: `policy-${i}` };
  const matchConstraints = {
    objectSelector: { matchLabels: { policy: metadata.name } },
    resourceRules: [{ apiGroups: ['apps'], apiVersions: ['v1'], resources: ['deployments'], operations }],
  };
  const validations = [typeof validation === 'string' ? { expression: validation, message: 'stated' } : validation];
  return {
    policy: { metadata, spec: { matchConstraints, validations, ...policy } },
    binding: { metadata, spec: { policyName: metadata.name, validationActions: ['Deny'], ...binding } },
  };
});

const container = fc.record({
  image: one('registry.example.com/web:1', 'registry.example.com/web:latest', 'web'),
  resources: maybe(one<object>({ limits: { memory: '512Mi' } }, { limits: { memory: '2G' } }, { limits: { cpu: 1 } })),
  securityContext: maybe(fc.record({ privileged: maybe(fc.boolean()) })),
});

export const choices = fc.record({
  team: maybe(one('a', 'b', 'c')),
  annotations: maybe(one<object>({ 'example.com/owner': 'ann' }, { other: '' })),
  replicas: maybe(one(1, 2, 5)),
  paused: maybe(fc.boolean()),
  first: container,
  inits: few(container),
});

export function deploymentOf(policy: string, name: string, { team, annotations, replicas, paused, first, inits }: any) {
  const labels = { app: 'web' };
  const initContainers = inits.map((each: object, i: number) => ({ ...each, name: `init-${i}` }));
  const template = { metadata: { labels }, spec: { containers: [{ ...first, name: 'web' }], initContainers } };
  const metadata = { name, namespace: 'policies', labels: { policy, team }, annotations };
  const spec = { replicas, paused, selector: { matchLabels: labels }, template };
  return JSON.parse(JSON.stringify({ apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec }));
}
