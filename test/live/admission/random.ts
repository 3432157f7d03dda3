import fc, { type Arbitrary } from 'fast-check';

/** One of these values, or in `odds` cases of `odds + 1` none. */
const rarely = <T>(odds: number, ...values: T[]) => seldom(odds, fc.constantFrom(...values));
const seldom = <T>(odds: number, value: Arbitrary<T>) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: odds }, value);
const mostly = <T>(usual: T, ...others: (T | undefined)[]) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 8 }, fc.constantFrom(...others));
const one = fc.constantFrom;

const amounts = (cpu: string[], memory: string[], odds = 1) =>
  fc.record({ cpu: rarely(odds, ...cpu), memory: rarely(odds, ...memory) });
const small = amounts(['0', '50m', '100m', '250m', '600m'], ['32Mi', '100M', '256Mi']);
const large = amounts(['600m', '1', '2'], ['256Mi', '1Gi', '3G']);
const resources = fc.record({ requests: small, limits: large });

const shared = {
  runAsUser: rarely(12, 0, 1000),
  seLinuxOptions: rarely(25, { type: 'container_engine_t' }, { type: 'spc_t' }, { user: 'root' }, { level: 's0' }),
  appArmorProfile: rarely(25, { type: 'Unconfined' }, { type: 'RuntimeDefault' }),
};
const seccomp = [{ type: 'RuntimeDefault' }, { type: 'RuntimeDefault' }, { type: 'Unconfined' }];
const container = (name: string) =>
  fc.record({
    name: one(name),
    image: one('shop:1'),
    resources,
    ports: rarely(20, [{ containerPort: 80 }], [{ containerPort: 80, hostPort: 80 }]),
    securityContext: fc.record({
      ...shared,
      runAsNonRoot: rarely(8, true, false),
      seccompProfile: rarely(8, ...seccomp),
      privileged: rarely(25, true, false),
      allowPrivilegeEscalation: mostly(false, true, undefined),
      capabilities: fc.record({
        drop: mostly(['ALL'], ['all'], undefined),
        add: rarely(12, ['NET_BIND_SERVICE'], ['CHOWN'], ['NET_ADMIN']),
      }),
    }),
  });
const probed = fc
  .tuple(container('web'), rarely(15, { tcpSocket: { port: 80, host: 'db' } }, { httpGet: { port: 80 } }))
  .map(([web, readinessProbe]) => ({ ...web, readinessProbe }));
const sidecar = container('proxy').map((proxy) => ({ ...proxy, restartPolicy: 'Always' }));
const across = { topologyKey: 'zone', namespaceSelector: {} };
const podSpec = fc.record({
  containers: fc.oneof(fc.tuple(probed), fc.tuple(probed, container('log'))),
  initContainers: seldom(2, fc.oneof(fc.tuple(container('init')), fc.tuple(sidecar, container('init')))),
  securityContext: fc.record({
    ...shared,
    runAsNonRoot: mostly(true, false, undefined),
    seccompProfile: mostly(seccomp[0], seccomp[2], undefined),
    sysctls: rarely(
      12,
      ...['net.ipv4.tcp_rmem', 'net.ipv4.tcp_fin_timeout', 'kernel.msgmax'].map((name) => [{ name, value: '1' }]),
    ),
  }),
  hostNetwork: rarely(30, true),
  hostPID: rarely(30, true),
  volumes: rarely(
    8,
    ...[{ emptyDir: {} }, { hostPath: { path: '/' } }, { nfs: { server: 'nas', path: '/' } }].map((source) => [
      { name: 'data', ...source },
    ]),
  ),
  resources: rarely(15, { limits: { cpu: '8', memory: '12G' } }, { requests: { cpu: '7' } }),
  priorityClassName: rarely(5, 'high', 'high', 'missing'),
  priority: rarely(40, 10, 1000),
  runtimeClassName: rarely(8, 'sandbox', 'sandbox', 'missing'),
  nodeSelector: rarely(8, { pool: 'sandbox' }, { pool: 'other' }),
  affinity: rarely(10, { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [across] } }),
});
const pod = fc.record({
  metadata: fc.record({
    annotations: rarely(
      25,
      ...['unconfined', 'runtime/default'].map((profile) => ({
        'container.apparmor.security.beta.kubernetes.io/web': profile,
      })),
    ),
  }),
  spec: podSpec,
});
const windowsPod = fc.constant({
  spec: {
    os: { name: 'windows' },
    securityContext: { runAsNonRoot: true },
    containers: [{ name: 'web', image: 'shop:1' }],
  },
});

const claim = fc.record({
  accessModes: one(['ReadWriteOnce']),
  storageClassName: rarely(1, '', 'fast', 'slow'),
  resources: one('100Mi', '2Gi', '5Gi', '20Gi').map((storage) => ({ requests: { storage } })),
});
const service = fc.oneof(
  fc.record({ ports: one([{ port: 80 }]), clusterIP: rarely(2, '127.96.0.51', 'None') }),
  fc.record({
    type: one('NodePort', 'LoadBalancer'),
    ports: one(
      [{ port: 80, nodePort: 30050 }],
      [{ port: 80, nodePort: 30051 }],
      [80, 81].map((port) => ({ name: `p${port}`, port })),
    ),
  }),
  one({ type: 'LoadBalancer', allocateLoadBalancerNodePorts: false, ports: [{ port: 80 }] }),
);
const ingress = fc.record({
  ingressClassName: rarely(1, 'other'),
  defaultBackend: one({ service: { name: 'web', port: { number: 80 } } }),
});
const typed = (apiVersion: string, kind: string, body: Arbitrary<object>, weight = 1) => ({
  arbitrary: body.map((rest) => ({ apiVersion, kind, ...rest })),
  weight,
});
const object = fc.oneof(
  typed('v1', 'Pod', pod, 24),
  typed('v1', 'Pod', windowsPod),
  typed('v1', 'PersistentVolumeClaim', fc.record({ spec: claim }), 4),
  typed('v1', 'Service', fc.record({ spec: service }), 4),
  typed('networking.k8s.io/v1', 'Ingress', fc.record({ spec: ingress })),
  typed('v1', 'ConfigMap', one({})),
);

const bounds = (type: string) =>
  fc.record({
    type: one(type),
    min: amounts(['50m', '100m'], ['32Mi'], 4),
    max: amounts(['1', '2'], ['1Gi', '2Gi'], 2),
    maxLimitRequestRatio: amounts(['4', '10'], ['8'], 6),
  });
const limits = fc.oneof(
  fc.tuple(bounds('Container')),
  fc.tuple(bounds('Pod')),
  one([{ type: 'Container', default: { cpu: '500m', memory: '1Gi' }, defaultRequest: { cpu: '100m' } }]),
  one([{ type: 'PersistentVolumeClaim', min: { storage: '1Gi' }, max: { storage: '10Gi' } }]),
);

/** What a quota allows, and what may be used of that. */
const COMPUTE = {
  pods: ['2', '1', '2'],
  cpu: ['2', '0', '1500m'],
  'requests.memory': ['2Gi', '0', '1800Mi'],
  'limits.cpu': ['4', '0', '3'],
  'limits.memory': ['8Gi', '1Gi', '9Gi'],
};
const OTHERS = {
  'requests.storage': ['10Gi', '0', '8Gi'],
  'fast.storageclass.storage.k8s.io/requests.storage': ['4Gi', '0', '3Gi'],
  'slow.storageclass.storage.k8s.io/persistentvolumeclaims': ['1', '0', '1'],
  'services.nodeports': ['2', '1', '2'],
  'services.loadbalancers': ['0', '0', '1'],
  configmaps: ['1', '0', '1'],
  'count/ingresses.networking.k8s.io': ['1', '0', '1'],
};
const ledger = (table: Record<string, string[]>, maxLength = 3) =>
  fc.tuple(fc.subarray(Object.entries(table), { minLength: 1, maxLength }), one(1, 2)).map(([rows, column]) => ({
    hard: Object.fromEntries(rows.map(([name, values]) => [name, values[0]])),
    used: Object.fromEntries(rows.map(([name, values]) => [name, values[column]])),
  }));
const ranked = (operator: string) => ({
  matchExpressions: [{ scopeName: 'PriorityClass', operator, values: ['usual'] }],
});
const quota = fc.oneof(
  fc.record({ status: ledger({ ...COMPUTE, ...OTHERS }) }),
  fc.record({ status: ledger(OTHERS) }),
  fc.record({ status: ledger({ pods: COMPUTE.pods }, 1), scopes: one(['BestEffort']) }),
  fc.record({ status: ledger(COMPUTE), scopeSelector: one(ranked('In'), ranked('NotIn')) }),
  fc.record({
    status: ledger(COMPUTE),
    scopes: one(['Terminating'], ['NotTerminating'], ['NotBestEffort'], ['CrossNamespacePodAffinity']),
  }),
);

const labels = fc.record({
  'pod-security.kubernetes.io/enforce': rarely(1, 'baseline', 'restricted'),
  'pod-security.kubernetes.io/enforce-version': rarely(2, 'latest', 'v1.21', 'v1.24', 'v1.30', 'v1.99'),
  'pod-security.kubernetes.io/warn': rarely(2, 'privileged', 'baseline', 'restricted'),
  'pod-security.kubernetes.io/warn-version': rarely(4, 'v1.21', 'v1.30'),
});

export interface Setting {
  labels: Record<string, string>;
  limits?: object[];
  quota?: { status: { hard: object } };
  objects: any[];
}

/** Namespaces with their rules, and objects to send into each. The same seed gives the same. */
export function randomSettings(count: number, seed: number): Setting[] {
  const objects = fc.array(object, { minLength: 20, maxLength: 20 });
  const setting = fc.record({ labels, limits: seldom(1, limits), quota: seldom(1, quota), objects });
  return JSON.parse(JSON.stringify(fc.sample(setting, { numRuns: count, seed, unbiased: true })));
}
