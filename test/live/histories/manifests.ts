import fc, { type Arbitrary } from 'fast-check';
import { WIDGET_CRD } from './widget';

/* Values come from small pools, so that managers often meet on one field, with the same value or another. */

type Shape = Record<string, Arbitrary<unknown>>;

const oneOf = (...values: unknown[]) => fc.constantFrom(...values);
/** Present in about one of `odds` manifests. */
const rarely = (value: Arbitrary<unknown>, odds = 4) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: odds - 1 }, { arbitrary: value, weight: 1 });
const maybe = (value: Arbitrary<unknown>) => rarely(value, 2);
const map = (shape: Shape) => fc.record(shape);
const mapOf = (keys: string[], value: Arbitrary<unknown>) =>
  map(Object.fromEntries(keys.map((key) => [key, maybe(value)])));
const subset = (...values: unknown[]) => fc.shuffledSubarray(values);
/** A list of some of these items, in any order. */
const some = (items: Arbitrary<unknown>[], minLength = 0) =>
  fc.shuffledSubarray(items, { minLength }).chain((chosen) => fc.tuple(...chosen));
const named = (names: string[], shape: Shape) => names.map((name) => map({ name: oneOf(name), ...shape }));

const word = oneOf('a', 'b', '');
const small = oneOf(1, 2, 3);
const replicas = maybe(oneOf(0, 1, 2, 5));

const metadata = map({
  labels: maybe(mapOf(['team', 'app.kubernetes.io/name'], word)),
  annotations: rarely(mapOf(['note', 'example.com/link'], oneOf('a', '<b> & é')), 3),
  finalizers: rarely(subset('example.com/a', 'example.com/b', 'example.com/c'), 5),
  ownerReferences: rarely(
    some(
      ['1', '2'].map((uid) =>
        map({ uid: oneOf(uid), apiVersion: oneOf('v1'), kind: oneOf('ConfigMap'), name: oneOf('a', 'b') }),
      ),
    ),
    10,
  ),
});

const env = (name: string) =>
  fc.oneof(
    { arbitrary: map({ name: oneOf(name), value: word }), weight: 6 },
    oneOf(
      { name, valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      { name, valueFrom: { secretKeyRef: { name: 'keys', key: 'a' } } },
    ),
  );
const probe = fc
  .tuple(
    oneOf({ httpGet: { port: 80 } }, { httpGet: { port: 'http', path: '/ready' } }, { exec: { command: ['true'] } }),
    map({ periodSeconds: maybe(oneOf(5, 10)) }),
  )
  .map(([handler, timing]) => ({ ...(handler as object), ...timing }));

const container = {
  image: oneOf('shop:1', 'shop:2', 'shop'),
  args: rarely(subset('-v', '-q')),
  env: maybe(
    fc.oneof(
      { arbitrary: some(['A', 'B', 'C', 'D'].map(env)), weight: 12 },
      { arbitrary: some(['A', 'A', 'B'].map(env), 2), weight: 1 },
    ),
  ),
  ports: rarely(
    some([
      map({ containerPort: oneOf(80), name: maybe(oneOf('http')), protocol: maybe(oneOf('TCP')) }),
      map({ containerPort: oneOf(53), name: maybe(oneOf('dns', 'http')) }),
      map({ containerPort: oneOf(53, 54, 55), protocol: oneOf('UDP') }),
    ]),
    3,
  ),
  resources: rarely(
    map({
      requests: maybe(map({ cpu: maybe(oneOf('100m', 0.5, '1000m', 1)), memory: maybe(oneOf('64Mi', '1024Mi')) })),
      limits: rarely(map({ memory: oneOf('2Gi', '1.5Gi') })),
    }),
    3,
  ),
  readinessProbe: rarely(probe),
  imagePullPolicy: rarely(oneOf('Always', 'IfNotPresent'), 6),
  stdin: rarely(fc.boolean(), 10),
  securityContext: rarely(map({ runAsUser: maybe(oneOf(0, 1000)), readOnlyRootFilesystem: maybe(fc.boolean()) }), 6),
};

const volume = (name: string) =>
  oneOf(
    { name },
    { name, emptyDir: {} },
    { name, configMap: { name: 'settings' } },
    { name, secret: { secretName: 'keys' } },
  );

const template = (restartPolicy: Arbitrary<unknown>) =>
  map({
    metadata: map({
      labels: map({ app: oneOf('shop'), tier: rarely(word) }),
      annotations: rarely(mapOf(['restarted'], word), 6),
      creationTimestamp: rarely(oneOf(null), 12),
    }),
    spec: map({
      restartPolicy,
      containers: fc.oneof(fc.tuple(...named(['web'], container)), some(named(['web', 'proxy', 'logs'], container), 1)),
      initContainers: rarely(some(named(['init'], { image: container.image })), 8),
      volumes: rarely(some(['data', 'cache'].map(volume))),
      tolerations: rarely(subset({ key: 'gpu', operator: 'Exists' }, { key: 'spot', value: 'yes' }), 5),
      nodeSelector: rarely(mapOf(['zone', 'disk'], word), 5),
      imagePullSecrets: rarely(subset({ name: 'a' }, { name: 'b' }), 8),
      serviceAccountName: rarely(oneOf('a', 'b'), 8),
      terminationGracePeriodSeconds: rarely(oneOf(0, 30, 60), 8),
      hostPID: rarely(fc.boolean(), 10),
    }),
  });

const workload = {
  selector: fc.oneof(
    { arbitrary: oneOf({ matchLabels: { app: 'shop' } }), weight: 30 },
    oneOf({ matchExpressions: [{ key: 'app', operator: 'Exists' }] }),
  ),
  template: template(rarely(oneOf('Always'), 10)),
  minReadySeconds: rarely(oneOf(0, 5), 6),
  revisionHistoryLimit: rarely(oneOf(0, 3, 10), 6),
};
const rolling = (other: string, rollingUpdate: object) =>
  rarely(
    oneOf({ type: other }, { type: 'RollingUpdate' }, { rollingUpdate }, { type: 'RollingUpdate', rollingUpdate }, {}),
    3,
  );
const job = map({
  template: template(oneOf('Never', 'OnFailure')),
  parallelism: rarely(small),
  backoffLimit: rarely(oneOf(0, 6)),
  ttlSecondsAfterFinished: rarely(oneOf(0, 60)),
});

const servicePort = (name: string, port: Arbitrary<unknown>, protocol: Arbitrary<unknown>) =>
  map({ name: oneOf(name), port, protocol, targetPort: maybe(oneOf(8080, 'http')) });
const service = map({
  type: maybe(oneOf('ClusterIP', 'NodePort', 'LoadBalancer')),
  selector: maybe(mapOf(['app', 'tier'], word)),
  ports: some(
    [
      servicePort('http', oneOf(80, 80, 8080), maybe(oneOf('TCP'))),
      servicePort('https', oneOf(443), maybe(oneOf('TCP'))),
      servicePort('dns', oneOf(53), maybe(oneOf('TCP'))),
      servicePort('dns-udp', oneOf(53, 54), oneOf('UDP')),
    ],
    1,
  ),
  sessionAffinity: rarely(oneOf('None', 'ClientIP'), 5),
  clusterIP: rarely(oneOf('None', ''), 12),
  publishNotReadyAddresses: rarely(fc.boolean(), 8),
});

const freeForm = oneOf(
  'text',
  1,
  1.5,
  true,
  null,
  [],
  [1, 2],
  [{ a: 1 }],
  {},
  { a: 1 },
  { a: { b: 1 } },
  { a: null, c: 2 },
);
const widget = map({
  replicas,
  mode: rarely(oneOf('auto', 'manual')),
  note: rarely(oneOf('a', null)),
  port: rarely(oneOf(80, '80')),
  plainList: rarely(subset('a', 'b')),
  atomicList: rarely(some(named(['a', 'b'], { weight: maybe(small) }))),
  tags: maybe(subset('a', 'b', 'c', 'd')),
  numbers: rarely(subset(1, 2, 10)),
  rules: maybe(
    some(
      named(['a', 'b', 'c'], {
        value: maybe(word),
        hosts: rarely(subset('x', 'y')),
        limits: rarely(mapOf(['x', 'y'], small)),
      }),
    ),
  ),
  routes: rarely(
    some([
      map({ port: oneOf(53), protocol: maybe(oneOf('TCP')), target: maybe(word) }),
      map({ port: oneOf(53, 54), protocol: oneOf('UDP'), target: maybe(word) }),
    ]),
  ),
  references: rarely(some(named(['a', 'b'], { key: maybe(word) }))),
  settings: maybe(mapOf(['a', 'b', 'constructor'], word)),
  groups: rarely(mapOf(['a', 'b'], map({ size: maybe(small), owner: maybe(word) }))),
  selector: rarely(mapOf(['a', 'b'], word)),
  retry: rarely(map({ limit: maybe(small), backoff: maybe(map({ seconds: maybe(small) })) })),
  tuning: rarely(map({ level: maybe(small), label: maybe(word) })),
  window: rarely(mapOf(['from', 'to'], small)),
  values: maybe(mapOf(['a', 'b'], freeForm)),
  anything: rarely(freeForm),
  mixed: rarely(map({ known: maybe(map({ size: maybe(small), extra: rarely(small) })), other: maybe(freeForm) })),
  template: rarely(
    map({
      apiVersion: oneOf('v1'),
      kind: oneOf('ConfigMap'),
      metadata: maybe(map({ name: oneOf('a', 'b') })),
      data: maybe(mapOf(['a'], word)),
    }),
    6,
  ),
});

const immutable = rarely(fc.boolean(), 15);
const base64 = oneOf('YQ==', 'Yg==', '');

/** A kind that histories are about. `body` gives valid manifests, less their identity. */
export interface Species {
  apiVersion: string;
  kind: string;
  plural: string;
  scalable?: boolean;
  definition?: any;
  body: Arbitrary<any>;
}

function species(apiVersion: string, kind: string, shape: Shape, more: Partial<Species> = {}): Species {
  // JSON leaves out the fields that are undefined.
  const body = map({ metadata, ...shape }).map((value) => JSON.parse(JSON.stringify(value)));
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, body, ...more };
}

const claim = {
  metadata: { name: 'disk' },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
};

export const SPECIES = {
  Deployment: species(
    'apps/v1',
    'Deployment',
    {
      spec: map({
        ...workload,
        replicas,
        strategy: rolling('Recreate', { maxSurge: 1 }),
        paused: rarely(fc.boolean(), 10),
      }),
      status: rarely(oneOf({}, { replicas: 3 }), 12),
    },
    { scalable: true },
  ),
  StatefulSet: species(
    'apps/v1',
    'StatefulSet',
    {
      spec: map({
        ...workload,
        replicas,
        serviceName: oneOf('shop'),
        updateStrategy: rolling('OnDelete', { partition: 1 }),
        volumeClaimTemplates: rarely(oneOf([claim]), 6),
      }),
    },
    { scalable: true },
  ),
  DaemonSet: species('apps/v1', 'DaemonSet', {
    spec: map({ ...workload, updateStrategy: rolling('OnDelete', { maxUnavailable: 2 }) }),
  }),
  Job: species('batch/v1', 'Job', { spec: job }),
  CronJob: species('batch/v1', 'CronJob', {
    spec: map({
      schedule: oneOf('@daily', '0 * * * *'),
      suspend: rarely(fc.boolean()),
      concurrencyPolicy: rarely(oneOf('Allow', 'Forbid')),
      jobTemplate: map({ spec: job }),
    }),
  }),
  Service: species('v1', 'Service', { spec: service }),
  ConfigMap: species('v1', 'ConfigMap', {
    data: maybe(mapOf(['a', 'b', 'c.yaml', 'constructor'], word)),
    binaryData: rarely(mapOf(['x', 'y'], base64)),
    immutable,
  }),
  Secret: species('v1', 'Secret', {
    data: maybe(mapOf(['a', 'b', 'c'], base64)),
    stringData: maybe(mapOf(['a', 'b', 'd'], word)),
    type: rarely(oneOf('Opaque', 'Opaque', 'example.com/token'), 6),
    immutable,
  }),
  Widget: species(
    'example.com/v1',
    'Widget',
    { spec: widget, status: rarely(oneOf({ phase: 'Ready' }), 12) },
    { scalable: true, definition: WIDGET_CRD },
  ),
};
