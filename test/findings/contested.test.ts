// Fields that someone else has written too: conflicts, overwrites, drift and sharing, each with its fixes.
import { describe, test } from 'vitest';
import { object, web } from '../consequences/shop';
import { application, ARGO_CD, configMap, crd, secret } from '../support/memory';
import { applied, as, CI, CLIENT, entry, findsNothing, FORCED, HELM_3, HELM_4, MOVE, patched } from './history';
import { type Row, scaled, stored, tells } from './history';

const map = (data: object, metadata?: object) => configMap('c', data, metadata);
const edited = (manager: string, data: object) => patched(manager, 'configmap/c', { data });
const sized = (replicas?: number) => web({}, {}, { replicas });
const tolerating = (...keys: string[]) => web({}, { tolerations: keys.map((key) => ({ key, operator: 'Exists' })) });
const inPod = (manager: string, spec: object) =>
  patched(manager, 'deployment/web', { spec: { template: { spec } } }, 'strategic');
const inContainer = (manager: string, fields: object) => inPod(manager, { containers: [{ name: 'web', ...fields }] });
const variables = (...names: string[]) => ({ env: names.map((name) => ({ name, value: 'x' })) });
const plain = (stringData: object) => object('v1', 'Secret', 's', { stringData });
const WIDGETS = stored(crd('example.com/v1', 'Widget'));
const widget = (spec: object) => object('example.com/v1', 'Widget', 'w', { spec });
const selecting = (selector: object) =>
  object('v1', 'Service', 's', { spec: { selector, type: 'ExternalName', externalName: 'a' } });
const AUTOSCALER = stored(
  object('autoscaling/v2', 'HorizontalPodAutoscaler', 'busy', {
    spec: { maxReplicas: 9, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
  }),
);

describe('a conflict', () => {
  test.each<Row>([
    [
      'with a person can be taken from them',
      [applied(CI, map({ a: '1' })), edited('kubectl-edit', { a: '2' })],
      map({ a: '1' }),
      CI,
    ],
    [
      'over a spelling is taken from a person with no change, though another field changes',
      [
        applied(CI, web({ resources: { limits: { cpu: '2' } } })),
        inContainer('kubectl-set', { resources: { limits: { cpu: '1' } } }),
      ],
      web({ resources: { limits: { cpu: '1000m' } } }, {}, { replicas: 3 }),
      CI,
    ],
    [
      'with two owners names both',
      [applied(as('one'), map({ a: '1' })), applied(as('two'), map({ a: '1' }))],
      map({ a: '2' }),
      CI,
    ],
    [
      'over two fields has fixes for both at once',
      [applied(as('one'), map({ a: '1', b: '1' }))],
      map({ a: '2', b: '2' }),
      CI,
    ],
    [
      'over a text names the lines that forcing loses',
      [applied(CI, map({ a: 'x\n' })), edited('kubectl-edit', { a: 'x\n  y\n' })],
      map({ a: 'x\n' }),
      CI,
    ],
    ['over a list says that it is one value', [applied(as('one'), tolerating('a', 'b'))], tolerating('a'), CI],
    [
      'over a selector says that it is one value',
      [applied(as('one'), selecting({ a: '1', b: '1' }))],
      selecting({ a: '1' }),
      CI,
    ],
    [
      'over a spelling is ended by matching it',
      [applied(as('one'), web({ resources: { limits: { cpu: '1' } } }))],
      web({ resources: { limits: { cpu: '1000m' } } }),
      CI,
    ],
    [
      "over a Secret's key shows no value",
      [applied(CI, secret('s', { a: 'first' })), patched('kubectl-edit', 'secret/s', { data: { a: btoa('second') } })],
      secret('s', { a: 'first' }),
      CI,
    ],
    [
      'over stringData comes with equal values too',
      [applied(as('one'), plain({ a: 'first' }))],
      plain({ a: 'first' }),
      CI,
    ],
    [
      'says what else forcing deletes',
      [applied(CI, map({ a: '1', old: '1' })), edited('operator', { a: '2' })],
      map({ a: '1' }),
      CI,
    ],
    [
      'under Helm has no command to force plain files',
      [applied(HELM_4, map({ a: '1' })), edited('operator', { a: '2' })],
      map({ a: '1' }),
      HELM_4,
    ],
    [
      'with a scale by hand is taken only while the count stays',
      [applied(CI, sized(2)), scaled('kubectl', 5)],
      sized(2),
      CI,
    ],
    [
      'in PowerShell has a command with no substitution',
      [applied(CI, map({ a: '1' })), edited('kubectl-edit', { a: '2' })],
      map({ a: '1' }),
      CI,
      { shell: 'pwsh' },
    ],
  ])('%s', tells);
});

describe('an overwrite', () => {
  test.each<Row>([
    [
      'of a text names the lost lines',
      [applied(CLIENT, map({ a: 'x\n' })), edited('operator', { a: 'x\ny\n' })],
      map({ a: 'x\n' }),
    ],
    [
      "of a custom resource's list says why it is whole",
      [
        WIDGETS,
        applied(CLIENT, widget({ list: ['a'] })),
        patched('operator', 'widget/w', { spec: { list: ['a', 'b'] } }),
      ],
      widget({ list: ['a'] }),
    ],
    [
      'of a list with no list type blames the CRD',
      [WIDGETS, applied(as('one'), widget({ list: ['a', 'b'] }))],
      widget({ list: ['a'] }),
      FORCED,
    ],
    [
      "of a creator's value is information",
      [stored(map({ a: '1' }, { managedFields: [entry('kubectl-create', { 'f:data': { 'f:a': {} } })] }))],
      map({ a: '2' }),
      FORCED,
    ],
    [
      'of an item that goes with its list names the list',
      [applied(CLIENT, web(variables('A'))), inContainer('mesh', variables('B'))],
      web(),
    ],
    [
      'of a field that goes with its container names the container',
      [
        applied(CI, web({}, { initContainers: [{ name: 'init', image: 'a' }] })),
        inPod('mesh', { initContainers: [{ name: 'init', workingDir: '/a' }] }),
      ],
      web(),
      CI,
    ],
    [
      'by a null deletes what another wrote',
      [applied(CLIENT, map({ a: '1' })), edited('operator', { b: '2' })],
      map({ a: '1', b: null }),
    ],
    [
      "of a Secret's key that is deleted shows no value",
      [
        applied(CLIENT, secret('s', { a: 'first', b: 'kept' })),
        patched('operator', 'secret/s', { data: { a: btoa('second') } }),
      ],
      secret('s', { b: 'kept' }),
    ],
    [
      "of another's stringData is found though the key has no owner",
      [applied(as('one'), plain({ a: 'first' }))],
      plain({ a: 'second' }),
    ],
    [
      'by Flux of an edit by hand can be prevented',
      [applied({ applier: 'flux' }, map({ a: '1' })), edited('kubectl-edit', { b: '2' })],
      map({ a: '1' }),
      { applier: 'flux' },
    ],
    [
      'of a list item is handed over with a test of its key',
      [applied(CLIENT, web(variables('A', 'B'))), inContainer('operator', { env: [{ name: 'B', value: 'y' }] })],
      web(variables('A', 'B')),
    ],
    [
      'of an image cannot be handed over without harm',
      [applied(CLIENT, web()), inContainer('operator', { image: 'shop:2' })],
      web(),
    ],
    [
      'in PowerShell is handed over by one patch',
      [applied(CLIENT, map({ a: '1', b: '1' })), edited('operator', { a: '2' })],
      map({ a: '1', b: '1' }),
      CLIENT,
      { shell: 'pwsh' },
    ],
    [
      "of a Secret's label is handed over with no value in the command",
      [
        applied(CLIENT, secret('s', { a: 'first' }, { labels: { a: '1' } })),
        patched('operator', 'secret/s', { metadata: { labels: { a: '2' } } }),
      ],
      secret('s', { a: 'first' }, { labels: { a: '1' } }),
    ],
    [
      'in PowerShell is handed over through a pipe if one patch would be too long',
      [applied(CLIENT, map({ a: '1', b: '"'.repeat(1200) })), edited('operator', { a: '2' })],
      map({ a: '1', b: '"'.repeat(1200) }),
      CLIENT,
      { shell: 'pwsh' },
    ],
    [
      "of another's parts of a container names each part whole",
      [
        applied(CLIENT, web({}, { initContainers: [{ name: 'init', image: 'a' }] })),
        inPod('mesh', {
          initContainers: [
            { name: 'init', resources: { limits: { cpu: '1', memory: '1Gi' } }, env: [{ name: 'A', value: '1' }] },
          ],
        }),
      ],
      web(),
    ],
    [
      "of another's item in a list that is replaced whole says so",
      [applied(CLIENT, tolerating('a')), inPod('mesh', tolerating('a', 'b').spec.template.spec)],
      tolerating('a'),
    ],
    [
      "of another's copy of a key says that the copies are one value",
      [
        applied(CLIENT, web(variables('A'))),
        patched('mesh', 'deployment/web', [
          { op: 'add', path: '/spec/template/spec/containers/0/env/-', value: { name: 'A', value: 'y' } },
        ]),
      ],
      web(variables('A')),
      FORCED,
    ],
    [
      'by client-side Helm can only be matched',
      [applied(HELM_3, map({ a: '1' })), edited('operator', { a: '2' })],
      map({ a: '1' }),
      HELM_3,
    ],
    [
      'of a field that last-applied lacks needs no hand-over',
      [applied(CLIENT, map({ a: '1' })), edited('operator', { b: '2' })],
      map({ a: '1', b: '3' }),
    ],
  ])('%s', tells);

  test.each<Row>([
    ["is none for the applier's own stringData", [applied(CI, plain({ a: 'first' }))], plain({ a: 'second' }), CI],
    [
      "is none for the applier's own value under its earlier name",
      [applied(CLIENT, map({ a: '1' }))],
      map({ a: '2' }),
      FORCED,
    ],
    [
      "is none beside another's field",
      [applied(CLIENT, map({ a: '1' })), edited('operator', { b: '2' })],
      map({ a: '2' }),
    ],
  ])('%s', findsNothing);
});

describe('under Argo CD', () => {
  const ARGO = { applier: 'argocd', serverSide: false } as const;
  const tracked = (made: any) => {
    made.metadata.annotations = { 'argocd.argoproj.io/tracking-id': 'shop:apps/Deployment:default/web' };
    return made;
  };
  const history = (spec: object = {}) => [
    stored(...ARGO_CD, application('shop', 'shop', spec)),
    applied(ARGO, tracked(web())),
  ];
  const ignoring = (rule: object, ...syncOptions: string[]) => ({
    ignoreDifferences: [{ group: 'apps', kind: 'Deployment', ...rule }],
    syncPolicy: { automated: {}, syncOptions },
  });
  const RESPECT = 'RespectIgnoreDifferences=true';
  const REPLICAS = { jsonPointers: ['/spec/replicas'] };
  const busy = scaled('kube-controller-manager', 5);

  test.each<Row>([
    ['a rule is offered for a field', [...history(), busy], web(), {}],
    [
      'a rule for a field in a list names its manager',
      [...history(ignoring(REPLICAS)), inContainer('updater', { image: 'shop:2' })],
      web(),
      {},
    ],
    ['an ignored field is still overwritten', [...history(ignoring(REPLICAS)), busy], web(), {}],
    [
      'a respected rule keeps the live value, and ends the contention',
      [...history(ignoring(REPLICAS, RESPECT)), AUTOSCALER, busy],
      web(),
      {},
    ],
    [
      'a respected rule for another field leaves the contention',
      [...history(ignoring({ jsonPointers: ['/spec/template'] }, RESPECT)), AUTOSCALER],
      web(),
      {},
    ],
    [
      'a hidden difference in a list shows no values',
      [
        ...history(ignoring({ jsonPointers: ['/spec/template/spec/containers'] }, RESPECT)),
        inContainer('updater', { image: 'shop:2' }),
      ],
      web(),
      {},
    ],
  ])('%s', tells);
});

describe('drift', () => {
  const unowned = (kind: string, name: string, body: object) => (cluster: any) => {
    const live = cluster.get(kind, name);
    cluster.add({ ...live, ...body, metadata: { ...live.metadata, managedFields: [] } });
  };

  test.each<Row>([
    [
      'a removed key is put back',
      [applied(CLIENT, map({ a: '1', b: '1' })), edited('kubectl-edit', { b: null })],
      map({ a: '1', b: '1' }),
    ],
    [
      'a value with no owner is changed back',
      [applied(CLIENT, map({ a: '1' })), unowned('ConfigMap', 'c', { data: { a: '2' } })],
      map({ a: '1' }),
    ],
    [
      'a count with no owner is changed back, and only 0 is called a scale',
      [
        applied(CLIENT, sized(2)),
        (cluster) =>
          unowned('Deployment', 'web', { spec: { ...cluster.get('Deployment', 'web').spec, replicas: 3 } })(cluster),
      ],
      sized(2),
    ],
    [
      "a Secret's value is put back unseen",
      [applied(CLIENT, plain({ a: 'first' })), unowned('Secret', 's', { data: { a: btoa('second') } })],
      plain({ a: 'first' }),
    ],
  ])('%s', tells);

  test.each<Row>([
    [
      'is none where the value with no owner is the last one applied',
      [applied(CLIENT, map({ a: '1' })), unowned('ConfigMap', 'c', {})],
      map({ a: '2' }),
    ],
    ['is none for a 0 that is not a count of replicas', [WIDGETS, stored(widget({ size: 0 }))], widget({ size: 1 })],
  ])('%s', findsNothing);
});

describe('an autoscaler', () => {
  test.each<Row>([
    ['will get a server-side apply refused', [AUTOSCALER, applied(CI, sized(2))], sized(2), CI],
    [
      'will be undone by a forced apply',
      [AUTOSCALER, applied(CI, sized(2)), applied(as('other'), sized(2))],
      sized(2),
      FORCED,
    ],
    ['is left the replicas of a new object', [AUTOSCALER], sized(2)],
    ['is named by the overwrite of its count', [AUTOSCALER, applied(CLIENT, sized(2)), scaled('keda', 5)], sized(2)],
    [
      "is added to the overwrite of a person's count",
      [AUTOSCALER, applied(CLIENT, sized(2)), scaled('kubectl', 5)],
      sized(2),
    ],
  ])('%s', tells);
});

describe('sharing', () => {
  test.each<Row>([
    [
      'is told once for each manager, on a field of its own',
      [applied(as('one'), map({ a: '1', b: '1', c: '1' })), applied(as('two'), map({ a: '1', b: '1' }))],
      map({ a: '1', b: '1', c: '1' }),
      CI,
    ],
    ['under force ends in a takeover', [applied(as('one'), map({ a: '1' }))], map({ a: '1' }), FORCED],
  ])('%s', tells);

  test.each<Row>([
    [
      'is not told again',
      [applied(as('one'), map({ a: '1' })), applied(CI, map({ a: '1' }))],
      map({ a: '1', b: '1' }),
      CI,
    ],
    [
      "of an item's key alone is harmless",
      [applied(CI, web()), inContainer('mesh', { env: [{ name: 'A' }] })],
      web({ env: [{ name: 'A' }] }),
      CI,
    ],
    ['does not come with the move to server-side apply', [applied(CLIENT, map({ a: '1' }))], map({ a: '1' }), MOVE],
  ])('%s', findsNothing);
});

describe('where two may be the applier', () => {
  const BOTH = map({ a: '1', b: '1' });
  const ALL = map({ a: '1', b: '1', c: '1' });

  test.each<Row>([
    [
      'the answer with more warnings is shown, with a fix that names each',
      [applied(CI, sized()), applied(as('hotfix'), sized(3))],
      sized(),
      {},
    ],
    [
      'a refusal is graver than a change',
      [applied(CI, ALL), applied({ ...FORCED, fieldManager: 'hotfix' }, map({ a: '2', b: '1', c: '1' }))],
      ALL,
      {},
    ],
    [
      'a refusal is graver than more warnings',
      [
        applied(CI, map({ a: '1', b: '1', c: '1', d: '1' })),
        applied({ ...FORCED, fieldManager: 'hotfix' }, map({ a: '2', b: '1', c: '1', d: '1' })),
      ],
      map({ a: '1', b: '1', c: '1' }),
      {},
    ],
    [
      'nothing is said if they would do the same',
      [applied(as('ci'), BOTH), applied(as('hotfix'), BOTH)],
      map({ a: '1', b: '1', c: '1' }),
      {},
    ],
  ])('%s', tells);
});
