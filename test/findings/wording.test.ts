import { describe, expect, test } from 'vitest';
import type { Manager } from '../../server/src/engine/managed-fields';
import { describeLoss } from '../../server/src/findings/difference';
import { aboutManager, isKubernetes, isOneOff, nameManager, writesBack } from '../../server/src/findings/managers';
import { fieldName, listed, showItem, showValue } from '../../server/src/findings/wording';

test.each([
  [[], 'the object'],
  [['f:spec', 'f:replicas'], 'replicas'],
  [['f:metadata', 'f:labels', 'f:app'], 'labels.app'],
  [['f:spec', 'f:ports', 'k:{"port":53,"protocol":"UDP"}', 'f:name'], 'ports[53/UDP].name'],
  [['f:metadata', 'f:finalizers', 'v:"keep"'], 'metadata.finalizers["keep"]'],
  [['i:0'], '[0]'],
])('the field %j is called %s', (path, name) => {
  expect(fieldName(path)).toBe(name);
});

test.each([
  [undefined, 'nothing'],
  [null, 'null'],
  ['a', '"a"'],
  [['a/b:1', 'a b', '', 1, { c: ['d'] }], '[a/b:1, "a b", "", 1, {c: [d]}]'],
  [{ a: 'b', c: true }, '{a: b, c: true}'],
  ['x'.repeat(58), `"${'x'.repeat(58)}"`],
  ['x'.repeat(59), `"${'x'.repeat(58)}…`],
  [`😀${'x'.repeat(55)}😀x`, `"😀${'x'.repeat(55)}…`],
])('the value %j is shown on one short line', (value, shown) => {
  expect(showValue(value)).toBe(shown);
});

test('a list item gets three times the room', () => {
  expect(showItem('x'.repeat(500))).toHaveLength(180);
});

test.each([
  ['', ''],
  ['a', 'a'],
  ['ab', 'a and b'],
  ['abcde', 'a, b, c, d and e'],
  ['abcdef', 'a, b, c, d and 2 more'],
])('the letters "%s" are listed as "%s"', (letters, phrase) => {
  expect(listed([...letters])).toBe(phrase);
});

test.each<[any, any, string?]>([
  [['a', 'b'], ['b'], 'Lost: "a".'],
  [['a'], ['a', 'b']],
  [['a'], undefined, 'Lost: "a".'],
  [['a', 'b'], ['a', 'c'], 'Lost: "b".'],
  [[{ key: 'a' }], [{ key: 'b' }, { key: 'a', effect: 'NoSchedule' }]],
  [[{ port: 1 }], [{ port: 2 }], 'The only difference: [0].port goes from 1 to 2.'],
  [
    [{ name: 'a', tls: { on: false } }],
    [{ name: 'a', tls: { on: true } }],
    'The only difference: a.tls.on goes from false to true.',
  ],
  [[{ name: 'a' }, { name: 'b' }], [{ name: 'a' }, { name: 'c' }], 'Lost: {name: b}.'],
  [{ a: 1 }, { a: 2, b: 3 }, 'The only difference: a goes from 1 to 2 and b goes from nothing to 3.'],
  [{ a: 1, b: 1, c: 1, d: 1 }, { a: 2, b: 2, c: 2, d: 1 }, 'Lost: a: 1, b: 1 and c: 1.'],
  [{ a: 1, b: 1 }, { a: 2 }, 'Lost: a: 1 and b: 1.'],
  [{ a: null }, { a: 1 }, 'The only difference: a goes from null to 1.'],
  [{ a: [1] }, { a: 1 }, 'Lost: a: [1].'],
  [{ a: 1 }, { a: [1] }, 'Lost: a: 1.'],
  [{ a: 1 }, { a: 1 }],
  ['a\n  b\n \nc', 'c\na', 'Lost: the line "b".'],
  ['a\nb', 1, 'Lost: the line "a" and the line "b".'],
  ['a', 'b\nc'],
  [1, 2],
])('replacing %j with %j', (before, after, loss?) => {
  expect(describeLoss(before, after, 'Lost')).toBe(loss);
});

describe('a manager', () => {
  const updating = (manager: string, subresource?: string): Manager => ({ manager, operation: 'Update', subresource });
  const applying = (manager: string): Manager => ({ manager, operation: 'Apply' });

  test.each([
    ['kubectl-client-side-apply', 'client-side `kubectl apply`'],
    ['kubectl-last-applied', "kubectl's keeper of the last-applied annotation"],
    ['kubectl-rollout', 'a manual `kubectl rollout`'],
    ['kubectl', 'a kubectl command'],
    ['before-first-apply', 'whoever wrote it before the first server-side apply'],
    ['ancient-changes', 'old writers, folded into one entry by the server'],
    ['helm', 'Helm'],
    ['argocd-controller', 'an Argo CD sync'],
    ['argocd-application-controller', 'an Argo CD sync'],
    ['argocd-server', "an edit through Argo CD's UI or CLI"],
    ['kustomize-controller', 'a Flux Kustomization'],
    ['helm-controller', 'a Flux HelmRelease'],
    ['k3s', "one of Kubernetes' own controllers"],
    ['kube-apiserver', 'the API server'],
    ['kube-scheduler', 'the scheduler'],
    ['kubelet', "a node's kubelet"],
    ['clusterrole-aggregation-controller', 'the controller that fills in aggregated ClusterRoles'],
    ['keda', 'KEDA'],
    ['keda-operator', 'KEDA'],
    ['cainjector', "cert-manager's CA injector"],
    ['kube-webhook-certgen', "a chart's certificate hook"],
    ['admissionsenforcer', "AKS's webhook enforcer"],
    ['pilot-discovery', 'Istio'],
    ['eks', "the cluster's add-on manager"],
    ['rollouts-controller', 'Argo Rollouts'],
    ['Terraform', 'Terraform'],
    ['manager', 'an operator under its default name'],
    ['Go-http-client', 'a client that gave no name of its own'],
  ])('is known by the whole name %s', (name, about) => {
    expect(nameManager(updating(name), [])).toBe(`${about} (${name})`);
    for (const other of [`my-${name}`, `${name}-2`]) expect(nameManager(updating(other), [])).toBe(other);
  });

  test.each([
    ['cert-manager-certificates-issuing', 'cert-manager'],
    ['terraform-provider-helm_v2', 'Terraform'],
    ['pulumi-kubernetes-1a2b', 'Pulumi'],
    ['helm-controller@node-1', "one of k3s's bundled deployers"],
  ])('is known by the start of %s', (name, about) => {
    expect(aboutManager(updating(name), [])).toBe(about);
    expect(aboutManager(updating(`my-${name}`), [])).toBe('a tool or controller that writes directly');
    expect(aboutManager(applying(`my-${name}`), [])).toBe('a tool that applies server-side');
  });

  test.each<[Manager, string[], string]>([
    [updating('keda', 'scale'), ['web', 'other'], 'the autoscaler `web` (keda, through /scale)'],
    [updating('vpa-recommender', 'scale'), [], 'an autoscaler (vpa-recommender, through /scale)'],
    [updating('my-keda', 'scale'), ['web'], 'my-keda (through /scale)'],
    [updating('keda-2', 'scale'), ['web'], 'keda-2 (through /scale)'],
    [updating('kubectl', 'scale'), ['web'], 'a manual `kubectl scale` (kubectl, through /scale)'],
    [applying('kubectl'), [], 'server-side `kubectl apply` (kubectl)'],
  ])('%j is named by how it writes', (owner, autoscalers, name) => {
    expect(nameManager(owner, autoscalers)).toBe(name);
  });

  test.each<[Manager, string]>([
    [updating('kubectl'), 'by hand'],
    [updating('kubectl-edit'), 'by hand'],
    [applying('kubectl'), ''],
    [applying('kubectl-last-applied'), ''],
    [updating('kubectl-client-side-apply'), ''],
    [applying('my-kubectl'), 'writes back'],
    [applying('kubectl2'), 'writes back'],
    [updating('my-kubectl'), ''],
    [updating('Mozilla'), ''],
    [updating('Postgres-Operator'), 'writes back'],
    [updating('kubelet'), 'writes back, Kubernetes'],
    [updating('api-priority-and-fairness-config-producer-v1'), 'writes back, Kubernetes'],
    [updating('root-ca-publisher.k8s.io'), 'writes back, Kubernetes'],
    [updating('virtual-kubelet'), ''],
    [updating('kubelet-helper'), ''],
  ])('%j is taken for "%s"', (owner, expected) => {
    const traits = [
      isOneOff(owner) && 'by hand',
      writesBack(owner) && 'writes back',
      isKubernetes(owner.manager) && 'Kubernetes',
    ];
    expect(traits.filter(Boolean).join(', ')).toBe(expected);
  });
});
