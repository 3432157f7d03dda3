import { describe, expect, test } from 'vitest';
import { object } from '../consequences/shop';
import { configMap, crd, setUp } from '../support/memory';

describe("a policy's parameter", () => {
  const ADMISSION = 'admissionregistration.k8s.io/v1';
  const policy = (paramRef: object, paramKind = { apiVersion: 'v1', kind: 'ConfigMap' }) => [
    object(ADMISSION, 'ValidatingAdmissionPolicy', 'tier', {
      spec: {
        failurePolicy: 'Fail',
        paramKind,
        matchConstraints: {
          resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['serviceaccounts'] }],
        },
        validations: [{ expression: "params.data.open == 'yes'" }],
      },
    }),
    object(ADMISSION, 'ValidatingAdmissionPolicyBinding', 'tier', {
      spec: {
        policyName: 'tier',
        validationActions: ['Deny'],
        paramRef: { parameterNotFoundAction: 'Deny', ...paramRef },
      },
    }),
  ];
  const gate = (open: string, metadata: object = {}) => configMap('gate', { open }, metadata);
  const [NAMED, SELECTED] = [{ name: 'gate' }, { selector: { matchLabels: { gate: 'a' } } }];
  const LABELLED = { labels: { gate: 'a' } };
  const GATE = { apiVersion: 'a.example/v1', kind: 'Gate' };
  const GATES = crd(GATE.apiVersion, GATE.kind, { scope: 'Cluster' });
  const customGate = { ...gate('yes'), ...GATE };

  test.each<[string, object[], object[], string]>([
    ['allows', [...policy(NAMED), gate('yes')], [], 'create'],
    ['denies', [...policy(NAMED), gate('no')], [], 'rejected'],
    ['is missing', policy(NAMED), [], 'rejected'],
    ['is changed just before', [...policy(NAMED), gate('no')], [gate('yes')], 'create'],
    ['is selected', [...policy(SELECTED), gate('yes', LABELLED), configMap('other', { open: 'no' })], [], 'create'],
    [
      'is in another namespace',
      [...policy({ ...NAMED, namespace: 'x' }), gate('no'), gate('yes', { namespace: 'x' })],
      [],
      'create',
    ],
    [
      'is of a kind that the cluster lacks',
      policy(NAMED, { apiVersion: 'a.example/v1', kind: 'Gate' }),
      [],
      'rejected',
    ],
    ['is outside namespaces', [...policy(NAMED, GATE), GATES, customGate], [], 'create'],
    [
      'is outside namespaces, and looked for in one',
      [...policy({ ...NAMED, namespace: 'x' }, GATE), GATES, customGate],
      [],
      'rejected',
    ],
    [
      'is at a version that is not served',
      [...policy(NAMED, { ...GATE, apiVersion: 'a.example/v2' }), GATES, customGate],
      [],
      'rejected',
    ],
  ])('%s', async (_, live, before, outcome) => {
    const project = setUp({ 'a.yaml': [...before, object('v1', 'ServiceAccount', 'web')] }, { live });
    expect((await project.check({ files: ['a.yaml'] })).objects.at(-1)).toMatchObject({ outcome, unverified: [] });
  });

  test('that cannot be read is not verified', async () => {
    const project = setUp(
      { 'a.yaml': object('v1', 'ServiceAccount', 'web') },
      { live: [...policy(NAMED), gate('no')] },
    );
    project.cluster.forbid('ConfigMap');
    expect((await project.check({ files: ['a.yaml'] })).objects).toMatchObject([
      { outcome: 'create', unverified: [{}] },
    ]);
  });
});
