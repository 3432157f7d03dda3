// Where a broken reference is told, what is offered for it, and what excuses it. references.test.ts has each kind.
import { describe, expect, test } from 'vitest';
import { applied, checked, CLIENT, findsNothing, forbidden, type Row, stored, tells } from '../findings/history';
import { configMap, crd, FLUX, kustomization, namespace, secret, setUp } from '../support/memory';
import { toldInFull } from '../support/told-in-full';
import { binding, from, ingress, key, object, role, rule, service, web } from './shop';
import { deployment } from '../support/memory';

const PRUNING = { ...CLIENT, prune: true, all: true, namespace: 'default' };
const SETTINGS = configMap('settings', { db: 'pg' });
const EMPTIED = configMap('settings');
const OTHER = configMap('other');
const reader = (name = 'web', spec: object = {}, metadata: object = {}) =>
  web(key('configMap', 'settings', 'db'), {}, spec, { name, ...metadata });
const needing = (type: 'secret' | 'configMap', name: string) => web(from(type, name));
const labelled = (labels: object, container: object = {}) => {
  const made = web(container);
  Object.assign(made.spec.template.metadata.labels, labels);
  return made;
};
const ports = (...all: [string, number][]) =>
  object('v1', 'Service', 'web', { spec: { type: 'NodePort', ports: all.map(([name, port]) => ({ name, port })) } });
const pod = (metadata: object = {}, status: object = {}) =>
  object('v1', 'Pod', 'debug', { spec: reader().spec.template.spec, status }, metadata);
const job = (container: object, status: object = {}, pod: object = {}) =>
  object('batch/v1', 'Job', 'setup', {
    spec: {
      template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a', ...container }], ...pod } },
    },
    status,
  });
const controlledBy = (apiVersion: string, kind: string, name: string, controller = true) => ({
  ownerReferences: [{ apiVersion, kind, name, uid: 'gone', controller }],
});
const DATABASES = stored(crd('example.com/v1', 'Database'));
const database = (name: string, size = 1, metadata: object = {}) =>
  object('example.com/v1', 'Database', name, { spec: { size } }, metadata);
const granted = (verbs: string, resources: string, name = 'default') => [
  role('r', [rule(verbs, resources)]),
  binding('r', { kind: 'ServiceAccount', name }),
];

/** Only what is said of references, since the tables below are about nothing else. */
async function says(...row: Row): Promise<string[]> {
  const { objects } = (await checked(...row)).report;
  return objects.flatMap(({ findings, unverified }) => [
    ...findings.filter(({ code }) => code === 'broken-reference').map(() => 'broken'),
    ...unverified.filter(({ type }) => type === 'reference').map(({ message }) => message),
  ]);
}

describe('what is offered', () => {
  test.each<Row>([
    [
      'the near value of a selector',
      [stored(labelled({ tier: 'front' }))],
      service('s', { app: 'web', tier: 'fornt' }),
    ],
    [
      'nothing for a selector that misses by two labels',
      [stored(labelled({ tier: 'front' }))],
      service('s', { app: 'webb', tier: 'fornt' }),
    ],
    ['nothing for a port among several', [stored(ports(['a', 80], ['b', 81]))], ingress('web', { number: 82 })],
    [
      'the near name among several ports',
      [stored(ports(['http', 80], ['metrics', 81]))],
      ingress('web', { name: 'htp' }),
    ],
    ['nothing for a key that is unlike the only one', [stored(configMap('settings', { colour: 'red' }))], reader()],
    [
      'each missing thing has its own finding, in the order of their names',
      [],
      web({ envFrom: ['s10', 's9'].map((name) => ({ secretRef: { name } })) }),
    ],
    [
      'a renamed key is followed in three readers at most',
      [applied(CLIENT, [SETTINGS, ...['a', 'b', 'c', 'd'].map((name) => reader(name))])],
      [configMap('settings', { url: 'pg' }), ...['d', 'c', 'b', 'a'].map((name) => reader(name))],
    ],
    [
      'of two new keys the near one, on its line',
      [applied(CLIENT, SETTINGS), stored(reader())],
      configMap('settings', { colour: 'red', db2: 'pg' }),
    ],
    [
      'a renumbered port is followed in the Ingress',
      [applied(CLIENT, [ports(['a', 80], ['b', 90]), ingress('web')])],
      [ports(['a', 8080], ['b', 90]), ingress('web')],
    ],
    [
      'a changed label is followed in the Service',
      [applied(CLIENT, [labelled({ tier: 'front' }), service('s', { app: 'web', tier: 'front' })])],
      [labelled({ tier: 'fronts' }), service('s', { app: 'web', tier: 'front' })],
    ],
    [
      'the new name of a ConfigMap is told where the old one is pruned',
      [applied(CLIENT, [SETTINGS, reader()])],
      [configMap('settings-2', { db: 'pg' }), reader()],
      PRUNING,
    ],
    [
      'pods that start and pods that run are told apart',
      [
        applied(CLIENT, SETTINGS),
        stored(reader('running'), reader('idle', { replicas: 0 }), job(key('configMap', 'settings', 'db'))),
      ],
      EMPTIED,
    ],
    ['the only number among ports that have names too', [stored(ports(['http', 81]))], ingress('web', { number: 80 })],
    [
      'a port that is renamed and renumbered at once is followed by its number',
      [applied(CLIENT, [ports(['a', 80], ['b', 90]), ingress('web')])],
      [ports(['c', 8080], ['b', 90]), ingress('web')],
    ],
    [
      'nothing for a key that goes with no successor, which is told where it was',
      [applied(CLIENT, configMap('settings', { a: '1', db: 'pg' })), stored(reader())],
      configMap('settings', { a: '1' }),
    ],
    [
      'nothing for a key that goes while two unlike ones come',
      [applied(CLIENT, SETTINGS), stored(reader())],
      configMap('settings', { colour: 'red', size: '1' }),
    ],
    [
      'nothing for a new reference to a key that is unlike the one that the deploy adds',
      [applied(CLIENT, configMap('settings', { a: '1' }))],
      [configMap('settings', { a: '1', colour: 'red' }), reader()],
    ],
    ['a near Secret that has the key', [stored(secret('logins', { db: 'x' }))], web(key('secret', 'login', 'db'))],
    ['no near Secret that lacks the key', [stored(secret('logins', { a: 'x' }))], web(key('secret', 'login', 'db'))],
    [
      'the near value of the one label that has any',
      [
        stored(web(), { ...labelled({ app: 'shop', tier: 'front' }), metadata: { name: 'shop' } }),
        stored({ ...labelled({ tier: 'fornt' }), metadata: { name: 'other' } }),
      ],
      service('s', { app: 'shop', tier: 'fornt' }),
    ],
    [
      'the first of two labels that are lost has the finding',
      [applied(CLIENT, labelled({ a: '1', b: '1' })), stored(service('s', { a: '1', b: '1' }))],
      labelled({ a: 'one', b: 'one' }),
    ],
    [
      'two Services that lose their pods are one finding',
      [applied(CLIENT, web()), stored(service('a'), service('b'))],
      OTHER,
      PRUNING,
    ],
  ])('%s', tells);
});

describe('a key is taken away from', () => {
  const ended = (type: string, status = 'True') =>
    job(key('configMap', 'settings', 'db'), {
      conditions: [
        { type: 'Suspended', status: 'False' },
        { type, status },
      ],
    });

  test.each<[string, object, boolean]>([
    ['a running Pod', pod({}, { phase: 'Running' }), true],
    ['a Pod that has succeeded', pod({}, { phase: 'Succeeded' }), false],
    ['a Pod that has failed', pod({}, { phase: 'Failed' }), false],
    ['a workload that is being deleted', reader('web', {}, { deletionTimestamp: '2026-01-01T00:00:00Z' }), false],
    ['a Job that has failed', ended('Failed'), false],
    ['a Job that is not complete', ended('Complete', 'False'), true],
    ['a Job that is suspended', ended('Suspended'), true],
    ['a Deployment with a condition like that of a Job', { ...reader(), status: ended('Failed').status }, true],
    ...['StatefulSet', 'DaemonSet', 'Job', 'CloneSet'].map((kind): [string, object, boolean] => [
      `the Pod of a ${kind}, which speaks for it`,
      pod(controlledBy('apps/v1', kind, 'a')),
      false,
    ]),
    [
      'the Pod of a Rollout',
      pod({ ...controlledBy('apps/v1', 'ReplicaSet', 'a'), labels: { 'rollouts-pod-template-hash': '1' } }),
      false,
    ],
    ['the Pod of a bare ReplicaSet', pod(controlledBy('apps/v1', 'ReplicaSet', 'a')), true],
    ['a Pod with a hash and no owner', pod({ labels: { 'pod-template-hash': '1' } }), true],
    ['a Pod that a Job owns and does not control', pod(controlledBy('batch/v1', 'Job', 'a', false)), true],
    ['a workload that can do without', web(key('configMap', 'settings', 'db', { optional: true })), false],
    ['a workload that reads a Secret of that name', web(key('secret', 'settings', 'db')), false],
    ['a workload that needs only the ConfigMap', needing('configMap', 'settings'), false],
    ['a workload in another namespace', reader('web', {}, { namespace: 'other' }), false],
  ])('%s', async (name, referrer, isBroken) => {
    expect(await says(name, [applied(CLIENT, SETTINGS), stored(referrer)], EMPTIED)).toEqual(
      isBroken ? ['broken'] : [],
    );
  });

  const made = stored(reader('db', {}, controlledBy('example.com/v1', 'Database', 'orders')));
  const history = [DATABASES, applied(CLIENT, [SETTINGS, database('orders')]), made];
  const ALL = { ...PRUNING, pruneAllowlist: ['example.com/v1/Database'] };

  test.each<[string, object[], boolean]>([
    ['stays as it is', [database('orders')], true],
    ['only gets a label', [database('orders', 1, { labels: { a: 'b' } })], true],
    ['changes, and so may rewrite it', [database('orders', 2)], false],
    ['is pruned', [], false],
  ])('a workload whose owner %s', async (name, owners, isBroken) => {
    expect(await says(name, history, [EMPTIED, ...owners], ALL)).toEqual(isBroken ? ['broken'] : []);
  });

  test('a workload whose write is refused, which has its own finding', async () => {
    expect(await says('', [applied(CLIENT, [SETTINGS, reader()])], [EMPTIED, reader('web', { replicas: -1 })])).toEqual(
      [],
    );
  });

  test('nobody, if the write that drops it is refused', async () => {
    const frozen = (made: object) => ({ ...made, immutable: true });
    const history = [applied(CLIENT, frozen(SETTINGS))];
    expect(await says('', history, [frozen(EMPTIED), reader()])).toEqual([]);
  });
});

describe('something missing', () => {
  const TLS = needing('secret', 'tls');
  const MAY = (who: string) => `Secret tls will not be there at first. ${who} may make it.`;
  const KEY_MAY = (who: string) => `The key db of ConfigMap settings will not be there at first. ${who} may make it.`;
  const LEADER = service('s', { app: 'web', role: 'leader' });
  const system = (made: any) => ({ ...made, metadata: { ...made.metadata, namespace: 'kube-system' } });
  const CERTIFICATES = stored(crd('cert-manager.io/v1', 'Certificate'));
  const certificate = (secretName: string) =>
    object('cert-manager.io/v1', 'Certificate', 'c', { spec: { secretName } });
  const scaler = (name: string) =>
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'a', {
      spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name } },
    });
  const substituting = kustomization('apps', 'apps', {
    postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'variables' }] },
  });

  test.each<[string, Row[1], object, ...string[]]>([
    [
      'is expected from the operator object whose name it bears',
      [DATABASES],
      [needing('secret', 'orders-app'), database('cache'), database('orders')],
      'Secret orders-app will not be there at first. Database orders may make it.',
    ],
    [
      'is expected from an operator object that changes',
      [DATABASES, applied(CLIENT, database('orders'))],
      [TLS, database('orders', 2)],
      MAY('Database orders'),
    ],
    [
      'may be pods that an operator makes',
      [DATABASES, stored(web())],
      [service('s', { db: 'main' }), database('orders')],
      'No workload has pods with the labels db=main. Database orders may make them.',
    ],
    [
      'is not expected from a Job that names something else',
      [],
      [TLS, job({ args: ['--secret-name=other'] })],
      'broken',
    ],
    [
      'is not expected from a Job that has run',
      [applied(CLIENT, job({ args: ['tls'] }))],
      [TLS, job({ args: ['tls'] })],
      'broken',
    ],
    [
      'is not expected from a Job if it is an account',
      [],
      [web({}, { serviceAccountName: 'shop' }), job({ args: ['shop'] })],
      'broken',
    ],
    ['is not expected from a program that can only read', [], [TLS, ...granted('get', 'secrets')], 'broken'],
    [
      'is not expected from a program that can create other kinds',
      [],
      [TLS, ...granted('create', 'configmaps')],
      'broken',
    ],
    [
      'is not expected from a program under another account',
      [],
      [TLS, ...granted('create', 'secrets', 'maker')],
      'broken',
    ],
    [
      'is expected from a program under the account that has the right',
      [stored(object('v1', 'ServiceAccount', 'maker'))],
      [TLS, job({}, {}, { serviceAccountName: 'maker' }), ...granted('create', 'secrets', 'maker')],
      MAY('Job setup'),
    ],
    [
      'is not expected from a Certificate for another Secret',
      [CERTIFICATES, stored(certificate('other'))],
      TLS,
      'broken',
    ],
    [
      'is in doubt if the Certificates cannot be listed',
      [CERTIFICATES, forbidden('Certificate')],
      TLS,
      'This user is not allowed to list the kind Certificate, so a broken reference could be missed.',
    ],
    [
      'may be a key that a program patches in',
      [],
      [EMPTIED, reader(), ...granted('patch', 'configmaps')],
      KEY_MAY('Deployment web'),
    ],
    [
      'may be a key that a program updates',
      [stored(EMPTIED)],
      [reader(), ...granted('update', 'configmaps')],
      KEY_MAY('Deployment web'),
    ],
    [
      'may be a key that an operator adds',
      [DATABASES, stored(EMPTIED)],
      [reader(), database('orders')],
      KEY_MAY('Database orders'),
    ],
    [
      'is no such key where the deploy says which there are',
      [DATABASES],
      [configMap('settings', { a: '1' }), reader(), database('orders')],
      'broken',
    ],
    [
      'is no such key where the deploy takes it away',
      [DATABASES, applied(CLIENT, SETTINGS), stored(reader())],
      [EMPTIED, database('orders')],
      'broken',
    ],
    [
      'is no port that an operator might add',
      [DATABASES, stored(ports(['a', 81]))],
      [ingress('web'), database('orders')],
      'broken',
    ],
    [
      'is a key that a new Certificate brings',
      [CERTIFICATES, stored(secret('tls'))],
      [web(key('secret', 'tls', 'tls.crt')), certificate('tls')],
    ],
    [
      'may be pods of the control plane',
      [],
      system(service('s', { component: 'etcd' })),
      'No workload has pods with the labels component=etcd. The control plane may have them.',
    ],
    [
      'may be pods that a later deploy brings to an empty namespace',
      [],
      service('s'),
      'No workload has pods with the labels app=web. The namespace has no workload yet, so another deploy may bring it.',
    ],
    [
      'may be a class that a later deploy brings',
      [stored(ports(['a', 80]))],
      ingress('web', undefined, { ingressClassName: 'nginx' }),
      'IngressClass nginx will not be there at first. The cluster has no IngressClass yet, so another deploy may bring it.',
    ],
    [
      'may be the target of a new autoscaler',
      [],
      scaler('web'),
      'Deployment web will not be there at first. The namespace has no Deployment yet, so another deploy may bring it.',
    ],
    ['is not waited for by an object that exists already', [applied(CLIENT, scaler('old'))], scaler('web'), 'broken'],
    [
      'is no label that pods with another value could give themselves',
      [],
      [labelled({ role: 'follower' }), LEADER, ...granted('patch', 'pods')],
      'broken',
    ],
    [
      'is no label of pods that meet nothing of the selector',
      [],
      [web(), service('s', { role: 'leader' }), ...granted('patch', 'pods')],
      'broken',
    ],
    [
      'may be a label of pods that can update themselves',
      [],
      [web(), LEADER, ...granted('update', 'pods')],
      'No workload has pods with the labels app=web,role=leader. Deployment web may label its pods so.',
    ],
    ['is no label of pods that cannot update themselves', [], [web(), LEADER], 'broken'],
    [
      'is no label of pods that lack one key and differ in another',
      [],
      [labelled({ tier: 'b' }), service('s', { app: 'web', role: 'leader', tier: 'a' }), ...granted('patch', 'pods')],
      'broken',
    ],
    [
      'is no label that a pod has given itself, where the deploy takes it from their template',
      [
        applied(CLIENT, labelled({ role: 'leader' })),
        stored(
          web({}, {}, {}, { name: 'other' }),
          pod({ ...controlledBy('apps/v1', 'StatefulSet', 'a'), labels: { app: 'web', role: 'leader' } }),
          SETTINGS,
        ),
      ],
      [web(), LEADER],
      'broken',
    ],
    [
      'is expected from a Kustomization that needs something else to start',
      [
        stored(
          ...FLUX,
          configMap('variables', {}, { namespace: 'flux-system' }),
          configMap('a', {}, { namespace: 'flux-system' }),
        ),
      ],
      [
        { ...substituting, spec: { ...substituting.spec, sourceRef: { kind: 'GitRepository', name: 'platform' } } },
        web(from('secret', 'tls'), {}, {}, { namespace: 'flux-system' }),
      ],
      MAY('Kustomization apps'),
    ],
    ['is not expected from the Kustomization that needs it to start', [stored(...FLUX)], substituting, 'broken'],
  ])('%s', async (name, history, file, ...expected) => {
    expect(await says(name, history, file)).toEqual(expected);
  });

  test.each<Row>([
    ['is told with its kind and reason where it cannot be read', [forbidden('ConfigMap')], reader()],
    [
      'is told once where two references cannot be read',
      [forbidden('Secret')],
      web({ envFrom: ['a', 'b'].map((name) => ({ secretRef: { name } })) }),
    ],
  ])('%s', tells);

  test.each<Row>([
    [
      'is not the root certificate, which comes back after pruning',
      [applied(CLIENT, configMap('a')), stored(needing('configMap', 'kube-root-ca.crt'))],
      configMap('a'),
      PRUNING,
    ],
    [
      'is no port of a workload outside the deploy that has it',
      [stored(web({ ports: [{ name: 'http', containerPort: 80 }] }, {}, {}, { name: 'old' }))],
      [web(), service('s', undefined, { targetPort: 'http' })],
    ],
  ])('%s', findsNothing);

  test('in another namespace is still found where only some namespaces can be read', async () => {
    const homes = ['a', 'b', 'c'].map((namespace) => ({ namespace }));
    const history = [stored(...homes.map((home) => secret('other', {}, home))), forbidden('Secret', 'kube-system')];
    expect(
      await says(
        '',
        history,
        homes.map((home) => web(from('secret', 'tls'), {}, {}, home)),
      ),
    ).toEqual(['broken', 'broken', 'broken']);
  });

  test('in the editor may be in a file beside this one', async () => {
    const beside = async (target: object) => {
      const project = setUp({ 'web.yaml': reader(), 'settings.yaml': target }, { live: [EMPTIED] });
      const { objects } = await (await project.open('web.yaml')).file.current();
      return objects.flatMap(({ findings, unverified }) => [
        ...findings.map(({ code }) => code),
        ...unverified.map(({ message }) => message),
      ]);
    };
    expect(await beside(SETTINGS)).toEqual([
      'The key db of ConfigMap settings will not be there at first. Apply settings.yaml with this file.',
    ]);
    expect(await beside(EMPTIED)).toEqual(['broken-reference']);
    expect(await beside(configMap('other', { db: 'pg' }))).toEqual(['broken-reference']);
  });
});

test('an audit tells each broken reference once, and passes over what is optional, finished or unreadable', async () => {
  const project = setUp();
  const envFrom = [
    { secretRef: { name: 'a' } },
    { secretRef: { name: 'a' }, prefix: 'B' },
    { secretRef: { name: 'b', optional: true } },
    { configMapRef: { name: 'c' } },
  ];
  await project.cluster.apply([web({ envFrom }), job(from('secret', 'a'))]);
  project.cluster.add({
    ...project.cluster.get('Job', 'setup'),
    status: { conditions: [{ type: 'Complete', status: 'True' }] },
  });
  project.cluster.forbid('ConfigMap');
  expect(await toldInFull(project, await project.audit({ target: 'deployments,jobs' }))).toMatchSnapshot();
});

describe('a PodDisruptionBudget', () => {
  const budget = (minAvailable: number, matchLabels: object = { app: 'web' }, metadata: object = {}) =>
    object('policy/v1', 'PodDisruptionBudget', 'b', { spec: { selector: { matchLabels }, minAvailable } }, metadata);
  const canary = web({}, {}, {}, { name: 'canary' });

  test.each<[string, Row[1], object, string[], Row[3]?]>([
    [
      'that is tightened is to blame itself',
      [applied(CLIENT, [budget(1), web({}, {}, { replicas: 3 })])],
      [web(), budget(2)],
      ['b'],
    ],
    [
      'that stays as it is leaves the blame to the workload',
      [applied(CLIENT, [budget(2), web({}, {}, { replicas: 3 })])],
      [web(), budget(2)],
      ['web'],
    ],
    ['blocks a new workload', [stored(budget(2))], [labelled({ app: 'web' })], ['web']],
    [
      'blocks a workload that takes on its label',
      [stored(budget(2, { tier: 'a' })), applied(CLIENT, web())],
      labelled({ tier: 'a' }),
      ['web'],
    ],
    [
      'blocks the rest when a workload goes',
      [stored(budget(2), web()), applied(CLIENT, canary)],
      OTHER,
      ['canary'],
      PRUNING,
    ],
    ['that blocked before is not news after an edit', [stored(web()), applied(CLIENT, budget(2))], budget(3), []],
    ['that is refused blocks nothing', [stored(web())], budget(2, undefined, { labels: { a: '?' } }), []],
    [
      'that is pruned blocks nothing',
      [stored(web()), applied(CLIENT, budget(2))],
      OTHER,
      [],
      { ...PRUNING, pruneAllowlist: ['policy/v1/PodDisruptionBudget'] },
    ],
    [
      'blames the workload that it covers, and not another',
      [stored(budget(2)), applied(CLIENT, web({}, {}, { replicas: 3 }))],
      [deployment('other'), web()],
      ['web'],
    ],
    ['is not judged where workloads cannot be listed', [stored(web()), forbidden('StatefulSet')], budget(2), []],
    [
      'is judged where only a rare kind cannot be listed',
      [stored(web(), crd('argoproj.io/v1alpha1', 'Rollout')), forbidden('Rollout')],
      budget(2),
      ['b'],
    ],
  ])('%s', async (name, history, file, blamed, options?) => {
    const { objects } = (await checked(name, history, file, options)).report;
    const blocking = objects.filter(({ effects }) => effects.some(({ type }) => type === 'eviction-blocked'));
    expect(blocking.map((each) => each.name)).toEqual(blamed);
  });
});

describe('a target is pruned', () => {
  const GATEWAY_API = stored(crd('gateway.networking.k8s.io/v1', 'HTTPRoute'));
  const route = object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'r', {
    spec: { rules: [{ backendRefs: [{ name: 'web', port: 80 }] }] },
  });
  const roles = { ...PRUNING, pruneAllowlist: ['rbac.authorization.k8s.io/v1/ClusterRole'] };
  const inShop = { namespace: 'shop' };

  test.each<[...Required<Row>, ...string[]]>([
    [
      'and its own namespace is searched where the others cannot be',
      [GATEWAY_API, applied(CLIENT, ports(['a', 80])), stored(route), forbidden('HTTPRoute', 'edge')],
      OTHER,
      PRUNING,
      {},
      'broken',
      'This user is not allowed to list the kind HTTPRoute, so a broken reference could be missed.',
    ],
    [
      'and is missed though it has a built-in name',
      [
        applied(CLIENT, role('system:mine', [], 'ClusterRole')),
        stored(binding('system:mine', undefined, 'ClusterRole')),
      ],
      OTHER,
      roles,
      {},
      'broken',
    ],
    [
      'and is not missed by a reader that asked for another key',
      [applied(CLIENT, configMap('settings', { a: '1', b: '1' })), stored(reader())],
      configMap('settings', { a: '1' }),
      PRUNING,
      {},
    ],
    [
      'and is not missed in a namespace that goes too',
      [
        applied(CLIENT, [namespace('shop'), configMap('settings', { db: 'pg' }, inShop)]),
        stored(reader('web', {}, { ...inShop, ...controlledBy('a.example/v1', 'A', 'a') })),
      ],
      OTHER,
      { ...CLIENT, prune: true, all: true },
      {},
    ],
  ])('%s', async (name, history, file, options, setup, ...expected) => {
    expect(await says(name, history, file, options, setup)).toEqual(expected);
  });
});

test.each([
  [2, ['n0', 'n1']],
  [3, [undefined]],
])('the Secrets of %i namespaces are listed in %j', async (count, lists) => {
  const homes = Array.from({ length: count }, (_, i) => ({ namespace: `n${i}` }));
  const history = [stored(...homes.map((home) => secret('tls', {}, home)))];
  const { project, report } = await checked(
    '',
    history,
    homes.map((home) => web(from('secret', 'tls'), {}, {}, home)),
  );
  expect(report.objects.flatMap(({ findings }) => findings)).toEqual([]);
  const asked = project.cluster.asked.flatMap((each) =>
    each.about === 'list' && each.resource.kind === 'Secret' ? [each.namespace] : [],
  );
  expect(asked).toEqual(lists);
});

test('in the editor a Secret may come from a Certificate in a file beside this one', async () => {
  const certificate = object('cert-manager.io/v1', 'Certificate', 'c', { spec: { secretName: 'tls' } });
  const project = setUp({ 'web.yaml': needing('secret', 'tls'), 'tls.yaml': certificate });
  expect((await (await project.open('web.yaml')).file.current()).objects).toMatchObject([
    { findings: [], unverified: [{ message: expect.stringContaining('Apply tls.yaml with this file') }] },
  ]);
});

test('a pod does not count where the deploy changes the workload that controls it, even one outside namespaces', async () => {
  const fleets = crd('example.com/v1', 'Fleet', { scope: 'Cluster' });
  const fleet = (size: number) => object('example.com/v1', 'Fleet', 'all', { spec: { size } });
  const history = [
    stored(fleets),
    applied(CLIENT, [SETTINGS, fleet(1)]),
    stored(pod(controlledBy('example.com/v1', 'Fleet', 'all'))),
  ];
  expect(await says('', history, [EMPTIED, fleet(1)])).toEqual(['broken']);
  expect(await says('', history, [EMPTIED, fleet(2)])).toEqual([]);
});
