// What becomes of a field that the manifest no longer has: it is deleted, reset, or left behind.
import { describe, test } from 'vitest';
import { object, web } from '../consequences/shop';
import { configMap, crd, namespace, secret } from '../support/memory';
import { applied, as, CI, CLIENT, entry, findsNothing, forbidden, HELM_3, HELM_4, MOVE, patched } from './history';
import { type Row, scaled, stored, tells } from './history';

const map = (data: object, metadata?: object) => configMap('c', data, metadata);
const BOTH = map({ a: '1', b: '2' });
const ONE = map({ a: '1' });
const created = (manager: string, made: any, fieldsV1: object) =>
  stored({
    ...made,
    metadata: { ...made.metadata, managedFields: [entry(manager, fieldsV1, { apiVersion: made.apiVersion })] },
  });
const KEYS = { 'f:data': { 'f:a': {}, 'f:b': {} } };
const plain = (stringData: object) => object('v1', 'Secret', 's', { stringData });
const selecting = (selector: object) =>
  object('v1', 'Service', 's', { spec: { selector, type: 'ExternalName', externalName: 'a' } });
const WIDGETS = stored(crd('example.com/v1', 'Widget'));
const widget = (spec: object) => object('example.com/v1', 'Widget', 'w', { spec });
const inSpec = (spec: object) => web({}, {}, spec);
const UNSIZED = inSpec({ replicas: undefined });
const PROBE = { livenessProbe: { tcpSocket: { port: 80 } } };
const probed = (manager: string, livenessProbe: object) =>
  patched(
    manager,
    'deployment/web',
    { spec: { template: { spec: { containers: [{ name: 'web', livenessProbe }] } } } },
    'strategic',
  );
const labelled = (count: number) =>
  map({}, { labels: Object.fromEntries(Array.from({ length: count }, (_, i) => [`l${i}`, 'x'])) });

describe('a deletion', () => {
  test.each<Row>([
    ['by kubectl comes from last-applied', [applied(CLIENT, BOTH)], ONE],
    ['by client-side Helm comes from the release record', [applied(HELM_3, BOTH)], ONE, HELM_3],
    ['by a release whose record cannot be read is a guess', [applied(HELM_3, BOTH), forbidden('Secret')], ONE, HELM_3],
    ['in the move to server-side apply is a warning', [applied(CLIENT, map({ a: '1', b: '2', c: '3' }))], ONE, MOVE],
    ["in Helm's move to server-side apply has no last-applied to remove", [applied(HELM_3, BOTH)], ONE, HELM_4],
    [
      "of a Secret's key shows no value",
      [applied(CI, secret('s', { a: 'first', b: 'second' }))],
      secret('s', { a: 'first' }),
      CI,
    ],
    ['of very many labels is one', [applied(CI, labelled(21))], map({}), CI],
  ])('%s', tells);
});

describe('a reset', () => {
  test.each<Row>([
    ['of your own field is information', [applied(CI, inSpec({ revisionHistoryLimit: 2 }))], web(), CI],
    [
      "of another's value is a warning that names them",
      [
        applied(CLIENT, inSpec({ revisionHistoryLimit: 2 })),
        patched('operator', 'deployment/web', { spec: { revisionHistoryLimit: 3 } }),
      ],
      web(),
    ],
    [
      'of a value that was set by hand has no preferred fix',
      [
        applied(CLIENT, inSpec({ revisionHistoryLimit: 2 })),
        patched('kubectl-edit', 'deployment/web', { spec: { revisionHistoryLimit: 3 } }),
      ],
      web(),
    ],
    ['by a null says so', [applied(CLIENT, web())], inSpec({ replicas: null })],
  ])('%s', tells);
});

describe('a field stays behind', () => {
  test.each<Row>([
    ['that only the creator had, client-side', [created('kubectl-create', BOTH, KEYS)], ONE],
    ['that only the creator had, server-side', [created('kubectl-create', BOTH, KEYS)], map({}), CI],
    [
      'that an install had and the release record lacks',
      [applied(HELM_3, ONE), patched('helm', 'configmap/c', { data: { b: '2' } })],
      ONE,
      HELM_3,
    ],
    [
      "in a Service's selector, which is merged key by key",
      [created('kubectl-create', selecting({ a: '1', b: '2' }), { 'f:spec': { 'f:selector': {} } })],
      selecting({ a: '1' }),
    ],
    ['that came through stringData', [applied(CLIENT, plain({ a: 'first', b: 'second' }))], plain({ a: 'first' })],
    [
      'as a list item that another shares',
      [
        applied(CI, web({ env: [{ name: 'A', value: '1' }] })),
        applied(as('mesh'), web({ env: [{ name: 'A', value: '1' }] })),
      ],
      web(),
      CI,
    ],
    ['as a struct that another shares', [applied(CI, web(PROBE)), applied(as('mesh'), web(PROBE))], web(), CI],
    [
      'that last-applied has, whether another owns it or nobody',
      [
        applied(CLIENT, BOTH),
        patched('kubectl-client-side-apply', 'configmap/c', {
          metadata: { managedFields: [entry('other', { 'f:data': { 'f:a': {} } })] },
        }),
      ],
      map({}),
      MOVE,
    ],
    ['as replicas that another applies', [applied(CI, web()), applied(as('other'), web())], UNSIZED, CI],
    [
      'as a node port that the server has given out',
      [
        applied(
          CLIENT,
          object('v1', 'Service', 's', { spec: { type: 'NodePort', ports: [{ port: 80, nodePort: 30080 }] } }),
        ),
      ],
      object('v1', 'Service', 's', { spec: { type: 'NodePort', ports: [{ port: 80 }] } }),
    ],
  ])('%s', tells);

  test.each<Row>([
    [
      "not if it was always another's",
      [applied(CLIENT, ONE), patched('operator', 'configmap/c', { data: { b: '2' } })],
      ONE,
    ],
    [
      "not as another's key of a selector",
      [applied(CLIENT, selecting({ a: '1' })), patched('operator', 'service/s', { spec: { selector: { b: '2' } } })],
      selecting({ a: '1' }),
    ],
    [
      "not as a Namespace's finalizers, which no apply sets",
      [applied(CLIENT, { ...namespace('shop'), spec: { finalizers: ['kubernetes'] } })],
      namespace('shop'),
    ],
    [
      "not as a default in another's container, which the creator came to own",
      [
        created(
          'kubectl-create',
          web({}, { initContainers: [{ name: 'init', image: 'a:1', imagePullPolicy: 'IfNotPresent', resources: {} }] }),
          {
            'f:spec': {
              'f:template': {
                'f:spec': {
                  'f:initContainers': { 'k:{"name":"init"}': { 'f:imagePullPolicy': {}, 'f:resources': {} } },
                },
              },
            },
          },
        ),
      ],
      web(),
    ],
    [
      'not as replicas that another applies and an autoscaler looks after',
      [
        stored(
          object('autoscaling/v2', 'HorizontalPodAutoscaler', 'a', {
            spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
          }),
        ),
        applied(CI, web()),
        applied(as('other'), web()),
      ],
      UNSIZED,
      CI,
    ],
    ['not as a default that the applier came to own', [applied(CLIENT, web(PROBE))], web(PROBE)],
    ['not as replicas that someone has scaled', [applied(CI, web()), scaled('kubectl', 5)], UNSIZED, CI],
    [
      "not as another's part of a probe that the manifest still has",
      [applied(CI, web(PROBE)), probed('operator', { periodSeconds: 5 })],
      web(PROBE),
      CI,
    ],
  ])('%s', findsNothing);
});

describe('a change is ignored', () => {
  const strict = crd('example.com/v1', 'Widget');
  const spec = { type: 'object', properties: { size: { type: 'integer' } } };
  strict.spec.versions[0].schema.openAPIV3Schema = { type: 'object', properties: { spec } };
  const drifted = (fields: object, to: object) => [
    WIDGETS,
    applied(HELM_3, widget(fields)),
    patched('kubectl-edit', 'widget/w', { spec: to }),
  ];
  const ARGO = { applier: 'argocd', serverSide: false } as const;
  const pod = (tolerations: object[]) =>
    object('v1', 'Pod', 'p', { spec: { containers: [{ name: 'a', image: 'a' }], tolerations } });

  test.each<Row>([
    [
      'where Helm does not look at a custom resource that has drifted',
      drifted({ size: 1 }, { size: 2 }),
      widget({ size: 1 }),
      HELM_3,
    ],
    [
      'where such a resource has lost a field',
      drifted({ size: 1, tags: ['a'] }, { tags: null }),
      widget({ size: 1, tags: ['a'] }),
      HELM_3,
    ],
    [
      'where such a resource has another list',
      drifted({ tags: ['a'] }, { tags: ['b'] }),
      widget({ tags: ['a'] }),
      HELM_3,
    ],
    ['where a lenient tool sends a field that the kind lacks', [], inSpec({ replica: 3 }), ARGO],
    [
      'where a lenient tool sends a field that the CRD lacks',
      [stored(strict)],
      widget({ size: 1, colour: 'red' }),
      ARGO,
    ],
  ])('%s', tells);

  test.each<Row>([
    ['not for an unknown field that is empty', [stored(strict)], widget({ size: 1, colours: [] }), ARGO],
    ['not for an unknown field of the status', [], { ...web(), status: { mood: 'good' } }, ARGO],
    ['not where admission only adds tolerations to a Pod', [], pod([{ key: 'gpu', operator: 'Exists' }])],
    [
      'not for an empty list that merges',
      [
        applied(CI, web()),
        patched('mesh', 'deployment/web', { spec: { template: { spec: { volumes: [{ name: 'v', emptyDir: {} }] } } } }),
      ],
      web({}, { volumes: [] }),
      CI,
    ],
  ])('%s', findsNothing);
});
