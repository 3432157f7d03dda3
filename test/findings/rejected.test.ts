// Each cause of a refusal, with its explanation and its way out.
import { describe, test } from 'vitest';
import { object, web } from '../consequences/shop';
import { claim, configMap, namespace, secret } from '../support/memory';
import {
  applied,
  as,
  CI,
  CLIENT,
  entry,
  findsNothing,
  HELM_3,
  HELM_4,
  patched,
  type Row,
  stored,
  tells,
} from './history';

const withData = (kind: string, lines: string) => `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: c\n${lines}\n`;
const inSpec = (spec: object) => web({}, {}, spec);
const frozen = (made: object) => ({ ...made, immutable: true });
const inContainer = (manager: string, fields: object) =>
  patched(
    manager,
    'deployment/web',
    { spec: { template: { spec: { containers: [{ name: 'web', ...fields }] } } } },
    'strategic',
  );
const variable = (value: string) => ({ name: 'A', value });

describe('a wrong type', () => {
  test.each<Row>([
    ['a number gets quotes', [], withData('ConfigMap', 'data:\n  port: 80')],
    ['a number that YAML reads as another keeps its spelling', [], withData('ConfigMap', 'data:\n  version: 1.10')],
    ["a Secret's value is not shown or copied", [], withData('Secret', 'stringData:\n  pin: 123456')],
    ['a list in the place of text is not told to be quoted', [], withData('ConfigMap', 'data:\n  a: [1]')],
    ['text in the place of a map is not told to be quoted', [], withData('ConfigMap', 'data: none')],
    ['a long number loses its quotes', [], inSpec({ minReadySeconds: '120' })],
    ['a number loses its quotes', [], inSpec({ replicas: '12' })],
    ['a boolean loses its quotes', [], inSpec({ paused: 'false' })],
    ['true stays true', [], inSpec({ paused: 'true' })],
    ['text that is no number has no fix', [], inSpec({ replicas: '3 pods' })],
    ['a number with a leading zero has no fix', [], inSpec({ replicas: '010' })],
    ['a number in the place of a boolean is not told to be quoted', [], inSpec({ paused: 1 })],
  ])('%s', tells);
});

describe('a line too many', () => {
  test.each<Row>([
    ['an unknown field can be removed, which loses it', [], inSpec({ uid: 'a' })],
    [
      'an exported uid can be removed with no loss',
      [applied(CI, configMap('c'))],
      configMap('c', {}, { uid: 'old' }),
      CI,
    ],
    [
      'of three items with one key the last is kept',
      [],
      web({ env: [variable('1'), { name: 'B' }, variable('2'), variable('3')] }),
      CI,
    ],
  ])('%s', tells);
});

describe('an immutable field', () => {
  const job = (spec: object) =>
    object('batch/v1', 'Job', 'j', {
      spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] } }, ...spec },
    });
  const classed = (storageClassName?: string) => ({ ...claim('c'), spec: { ...claim('c').spec, storageClassName } });
  const relabelled = web();
  relabelled.spec.selector.matchLabels = relabelled.spec.template.metadata.labels = { app: 'shop' };

  test.each<Row>([
    [
      'of a ConfigMap is matched, or the object is deleted',
      [applied(CLIENT, frozen(configMap('c', { a: '1' })))],
      frozen(configMap('c', { a: '2' })),
    ],
    [
      'of a Secret is not shown, and its deletion is not offered',
      [applied(CLIENT, frozen(secret('s', { a: 'first' })))],
      frozen(secret('s', { a: 'second' })),
    ],
    ['of a claim is matched, and its deletion is not offered', [applied(CLIENT, classed('fast'))], classed('slow')],
    [
      'that is left out counts as changed',
      [applied(CLIENT, job({ completionMode: 'Indexed', completions: 2 }))],
      job({ completions: 2 }),
    ],
    ["a selector goes back together with its pods' labels", [applied(CLIENT, web())], relabelled],
    [
      'a deletion is not offered if the manifest could not be created',
      [applied(CLIENT, frozen(configMap('c', { a: '1' })))],
      frozen(configMap('c', { a: '2' }, { labels: { a: '?' } })),
    ],
  ])('%s', tells);
});

describe('a leftover', () => {
  const fromField = { env: [{ name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }] };
  const sidecar = (image?: string) => web({}, { initContainers: [{ name: 'init', image }] });

  test.each<Row>([
    [
      'beside its rival is set to null client-side',
      [applied(CLIENT, web()), inContainer('kubectl-set', { env: [variable('1')] })],
      web(fromField),
    ],
    [
      'that lacks a required field is named with its keeper',
      [
        applied(CI, sidecar('a')),
        applied(as('mesh'), {
          ...web(),
          spec: { template: { spec: { initContainers: [{ name: 'init', workingDir: '/a' }] } } },
        }),
      ],
      web(),
      CI,
    ],
    [
      "that is a probe's only handler is swapped for the new one",
      [applied(as('old'), web({ livenessProbe: { tcpSocket: { port: 80 } } }))],
      web({ livenessProbe: { httpGet: { port: 80 } } }),
      CI,
    ],
    [
      'that is a list item cannot be set to null',
      [applied(CLIENT, web()), inContainer('operator', { ports: [{ name: 'http', containerPort: 80 }] })],
      web({ ports: [{ name: 'http', containerPort: 8080 }] }),
    ],
    ['is not blamed where the manifest has both rivals', [], web({ env: [{ ...fromField.env[0], value: '1' }] })],
    ['is not blamed where the manifest lacks a required field', [applied(CI, web())], sidecar(), CI],
  ])('%s', tells);
});

describe('other refusals', () => {
  const ONE = configMap('c', { a: '1' });
  const leaving = namespace('old', { deletionTimestamp: '2026-01-01T00:00:00Z' });

  test.each<Row>([
    ['last-applied that is too large needs a server-side apply', [], configMap('c', { a: 'x'.repeat(270_000) })],
    [
      'annotations that are too large by themselves have no way out',
      [],
      configMap('c', {}, { annotations: { a: 'x'.repeat(270_000) } }),
      CI,
    ],
    ['a namespace that is missing', [], configMap('c', {}, { namespace: 'new' })],
    [
      'none for a namespace that Helm is told to create',
      [],
      configMap('c'),
      { ...HELM_4, namespace: 'new', createNamespace: true },
    ],
    ['a namespace that is being deleted', [stored(leaving)], configMap('c', {}, { namespace: 'old' })],
    ['client-side Helm adopts after one patch', [applied(CLIENT, ONE)], ONE, HELM_3],
    ['server-side Helm adopts after marks that nobody owns', [applied(CI, ONE)], ONE, HELM_4],
    [
      "adopting an object that has some of this release's marks names no risk",
      [
        applied(
          CLIENT,
          configMap(
            'c',
            {},
            { annotations: { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'default' } },
          ),
        ),
      ],
      ONE,
      HELM_3,
    ],
    [
      'adopting the object of a namesake in another namespace names the risk',
      [
        applied(
          CLIENT,
          configMap(
            'c',
            {},
            { annotations: { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'other' } },
          ),
        ),
      ],
      ONE,
      HELM_3,
    ],
    [
      'half a mark of another release is no risk',
      [applied(CLIENT, configMap('c', {}, { annotations: { 'meta.helm.sh/release-name': 'old' } }))],
      ONE,
      HELM_3,
    ],
    ["adopting another release's object names the risk", [applied({ ...HELM_3, release: 'old' }, ONE)], ONE, HELM_3],
  ])('%s', tells);

  test.each<Row>([
    [
      'a namespace that is being deleted still takes changes',
      [stored(leaving, configMap('c', {}, { namespace: 'old' }))],
      configMap('c', { a: '1' }, { namespace: 'old' }),
    ],
  ])('%s', findsNothing);
});

describe('warnings about what comes later', () => {
  const guarded = (mode: string) =>
    stored(namespace('safe', { labels: { [`pod-security.kubernetes.io/${mode}`]: 'baseline' } }));
  const privileged = web({ securityContext: { privileged: true } }, { hostNetwork: true }, {}, { namespace: 'safe' });
  const policy = (cidr: string) =>
    object('networking.k8s.io/v1', 'NetworkPolicy', 'p', {
      spec: { podSelector: {}, ingress: [{ from: [{ ipBlock: { cidr } }] }] },
    });
  const ENDPOINTS = object('v1', 'Endpoints', 'e');
  const budget = (apiVersion: string) => {
    const managedFields = [entry('operator', { 'f:spec': { 'f:minAvailable': {} } }, { apiVersion })];
    return stored(object('policy/v1', 'PodDisruptionBudget', 'b', { spec: { minAvailable: 1 } }, { managedFields }));
  };
  const BUDGET = object('policy/v1', 'PodDisruptionBudget', 'b');
  const NEXT = { ...CLIENT, kubernetesVersion: '1.36' };

  test.each<Row>([
    ['Pod Security refuses the pods', [guarded('enforce')], privileged],
    ['Pod Security only warns', [guarded('warn')], privileged],
    [
      'a stored value that the next version refuses in a new object',
      [stored(policy('192.0.2.5/24'))],
      policy('192.0.2.5/24'),
      NEXT,
    ],
    ['a manager that wrote with an API that is gone', [budget('policy/v1beta1')], BUDGET, NEXT],
    ['a deprecated API is told once where a write is sent', [stored(ENDPOINTS)], ENDPOINTS, NEXT],
    ['a deprecated API is told where nothing is sent', [applied(CLIENT, ENDPOINTS)], ENDPOINTS, NEXT],
  ])('%s', tells);

  test.each<Row>([
    ['none for a sound value', [stored(policy('192.0.2.0/24'))], policy('192.0.2.0/24'), NEXT],
    ['none for a manager at the current version', [budget('policy/v1')], BUDGET, NEXT],
    ['none for an old manager unless a version is named', [budget('policy/v1beta1')], BUDGET],
  ])('%s', findsNothing);
});
