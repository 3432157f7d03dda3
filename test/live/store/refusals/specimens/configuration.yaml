object:
  apiVersion: v1
  kind: ConfigMap
  metadata: { name: settings, generateName: a-, labels: { a: b }, finalizers: [example.com/keep] }
  data: { a: b }
  binaryData: { b: YQ== }
---
object:
  { apiVersion: v1, kind: Secret, metadata: { name: plain }, immutable: true, data: { a: YQ== }, stringData: { b: c } }
---
object:
  {
    apiVersion: v1,
    kind: Secret,
    metadata: { name: tls },
    type: kubernetes.io/tls,
    data: { tls.crt: YQ==, tls.key: YQ== },
  }
---
object:
  {
    apiVersion: v1,
    kind: Secret,
    metadata: { name: pull },
    type: kubernetes.io/dockerconfigjson,
    stringData: { .dockerconfigjson: '{}' },
  }
---
object:
  {
    apiVersion: v1,
    kind: Secret,
    metadata: { name: basic },
    type: kubernetes.io/basic-auth,
    stringData: { username: a },
  }
---
object:
  {
    apiVersion: v1,
    kind: Secret,
    metadata: { name: ssh },
    type: kubernetes.io/ssh-auth,
    data: { ssh-privatekey: YQ== },
  }
---
object:
  apiVersion: v1
  kind: Secret
  metadata: { name: token, annotations: { kubernetes.io/service-account.name: a } }
  type: kubernetes.io/service-account-token
---
object:
  apiVersion: v1
  kind: Namespace
  metadata:
    name: team
    labels: { pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/enforce-version: latest }
  spec: { finalizers: [example.com/keep] }
---
object:
  {
    apiVersion: v1,
    kind: ServiceAccount,
    metadata: { name: web },
    secrets: [{ name: s }],
    imagePullSecrets: [{ name: s }],
  }
---
object:
  apiVersion: v1
  kind: LimitRange
  metadata: { name: limits }
  spec:
    limits:
      - type: Container
        min: { cpu: 100m }
        defaultRequest: { cpu: 500m, example.com/gpu: 1 }
        default: { cpu: 1, example.com/gpu: 1 }
        max: { cpu: 2 }
        maxLimitRequestRatio: { cpu: 3 }
      - { type: Pod, max: { memory: 1Gi }, min: { memory: 1Mi } }
      - { type: PersistentVolumeClaim, max: { storage: 1Gi } }
---
object:
  apiVersion: v1
  kind: ResourceQuota
  metadata: { name: scoped }
  spec:
    hard: { pods: 10, requests.cpu: 2, limits.memory: 1Gi }
    scopes: [NotTerminating, NotBestEffort]
    scopeSelector:
      matchExpressions:
        - { scopeName: PriorityClass, operator: In, values: [high] }
        - { scopeName: NotTerminating, operator: Exists }
---
object:
  apiVersion: v1
  kind: ResourceQuota
  metadata: { name: counts }
  spec: { hard: { services: 5, count/jobs.batch: 5, requests.storage: 1Gi, requests.example.com/gpu: 1 } }
---
object:
  {
    apiVersion: scheduling.k8s.io/v1,
    kind: PriorityClass,
    metadata: { name: urgent },
    value: 1000,
    preemptionPolicy: Never,
    description: a,
  }
---
object:
  apiVersion: node.k8s.io/v1
  kind: RuntimeClass
  metadata: { name: sandbox }
  handler: sandbox
  overhead: { podFixed: { cpu: 100m } }
  scheduling: { nodeSelector: { a: b }, tolerations: [{ key: a, operator: Equal, value: b, effect: NoSchedule }] }
---
object:
  {
    apiVersion: coordination.k8s.io/v1,
    kind: Lease,
    metadata: { name: leader },
    spec: { holderIdentity: a, leaseDurationSeconds: 15, leaseTransitions: 1 },
  }
---
object:
  apiVersion: v1
  kind: Node
  metadata: { name: node-1 }
  spec:
    {
      providerID: a,
      podCIDR: 192.0.2.0/24,
      podCIDRs: [192.0.2.0/24],
      taints: [{ key: a, value: b, effect: NoSchedule }],
    }
---
object:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: { name: 'team:read' }
  rules: [{ apiGroups: [''], resources: [pods], resourceNames: [a], verbs: [get] }]
---
object:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: { name: gathered }
  aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: b } }] }
  rules: [{ nonResourceURLs: [/healthz], verbs: [get] }, { apiGroups: [apps], resources: ['*'], verbs: [list] }]
---
object:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: { name: readers }
  roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: read }
  subjects: [{ kind: User, name: a, apiGroup: rbac.authorization.k8s.io }, { kind: ServiceAccount, name: a }]
---
object:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: { name: gatherers }
  roleRef: { kind: ClusterRole, name: gathered }
  subjects: [{ kind: ServiceAccount, name: a, namespace: a }, { kind: Group, name: a }]
---
object:
  apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: FlowSchema
  metadata: { name: batch }
  spec:
    matchingPrecedence: 9000
    priorityLevelConfiguration: { name: workload-low }
    distinguisherMethod: { type: ByUser }
    rules:
      - subjects:
          - { kind: ServiceAccount, serviceAccount: { name: a, namespace: a } }
          - { kind: User, user: { name: a } }
          - { kind: Group, group: { name: a } }
        resourceRules: [{ verbs: [get, list], apiGroups: [''], resources: [pods], namespaces: [a] }]
        nonResourceRules: [{ verbs: ['*'], nonResourceURLs: [/healthz/*] }]
---
object:
  apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: PriorityLevelConfiguration
  metadata: { name: batch }
  spec:
    type: Limited
    limited:
      nominalConcurrencyShares: 5
      lendablePercent: 10
      borrowingLimitPercent: 10
      limitResponse: { type: Queue, queuing: { queues: 16, handSize: 4, queueLengthLimit: 50 } }
---
object:
  apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata: { name: client }
  spec:
    signerName: example.com/clients
    expirationSeconds: 3600
    usages: [client auth, digital signature]
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTE1EOENBUUF3RERFS01BZ0dBMVVFQXd3QllUQXFNQVVHQXl0bGNBTWhBQjJ0YTJxdjdVY2NTKytIRGF2ZgpVOVlkL0hNTjJLOVhZdjd6ckx5QXdTYk1vQUF3QlFZREsyVndBMEVBTldqZ0FPcE5JVm8yNVJMUkRSbFJvamMvCkVMWTFXWXduMXNiS21vYkp2bGZnSFNONTBnWVNMZmxkODNCdjBldmpEem1rS1d0eHBVVE4wL0JTVGNZTURBPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
