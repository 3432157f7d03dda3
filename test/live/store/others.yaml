# Like workloads.yaml. `status` is written to the live object before the updates are tried.
object:
  apiVersion: v1
  kind: Service
  metadata: { name: inside }
  spec:
    selector: { app: web }
    sessionAffinity: ClientIP
    sessionAffinityConfig: { clientIP: { timeoutSeconds: 5 } }
    ports: [{ name: http, port: 80, targetPort: web }, { name: dns, port: 53, protocol: UDP }]
at: /spec
variants:
  - { clusterIP: None }
  - { clusterIP: nowhere }
  - { clusterIP: null, clusterIPs: null, ipFamilies: null, ipFamilyPolicy: null }
  - { type: NodePort, clusterIP: None }
  - { type: NodePort }
  - { type: ExternalName, externalName: example.com }
  - { type: ExternalName }
  - { type: ExternalName, externalName: example.com, clusterIP: None }
  - { externalTrafficPolicy: Local }
  - { externalIPs: [192.0.2.1] }
  - { loadBalancerSourceRanges: [192.0.2.0/24] }
  - { ports: [{ port: 80, nodePort: 30099 }] }
  - { ports: [{ name: a, port: 80 }, { name: b, port: 80 }] }
---
object:
  apiVersion: v1
  kind: Service
  metadata: { name: outside }
  spec:
    type: LoadBalancer
    loadBalancerClass: example.com/lb
    externalTrafficPolicy: Local
    ports: [{ name: http, port: 80 }]
at: /spec
variants:
  - { type: ClusterIP }
  - { type: NodePort }
  - { type: ExternalName, externalName: example.com }
  - { externalTrafficPolicy: Cluster }
  - { healthCheckNodePort: null, ports: [{ name: http, port: 81 }] }
  - { allocateLoadBalancerNodePorts: false, ports: [{ name: http, port: 81 }] }
  - { healthCheckNodePort: 30001 }
  - { ports: [{ name: a, port: 1, nodePort: 30002 }, { name: b, port: 2, nodePort: 30002 }] }
---
object: { apiVersion: v1, kind: Service, metadata: { name: headless }, spec: { clusterIP: None } }
variants:
  - { metadata: { name: 1st } }
  - { spec: { selector: { app: web } } }
  - { spec: { selector: { app: web }, ipFamilyPolicy: SingleStack } }
---
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: { name: web }
  spec:
    ingressClassName: web
    tls: [{ hosts: ['*.example.com'], secretName: tls }]
    rules:
      - host: example.com
        http: { paths: [{ path: /, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }] }
at: /spec/rules/0/http/paths/0/backend
variants:
  - { service: { port: { name: http } } }
  - { resource: { kind: Bucket, name: b } }
---
object:
  apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: { name: web }
  spec:
    ingress: [{ from: [{ podSelector: {} }], ports: [{ port: 80, endPort: 90 }] }]
    egress: [{ to: [{ ipBlock: { cidr: 192.0.2.0/24 } }] }]
variants:
  - { spec: { egress: [{ to: [{ ipBlock: { cidr: 192.0.2.0/24 }, podSelector: {} }] }] } }
---
object: { apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: { name: web }, spec: { controller: a.io/b } }
---
object: { apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: { name: web }, addressType: IPv4 }
variants:
  - { addressType: IPv6 }
---
object:
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
    labels: { example.com/app: web }
    annotations: { note: a }
    finalizers: [example.com/keep]
    ownerReferences: [{ apiVersion: v1, kind: Pod, name: web, uid: '1' }]
  immutable: true
  data: { a: b }
  binaryData: { b: "YQ\n==" }
variants:
  - { binaryData: { a: YQ== } }
  - { binaryData: { b: YQ } }
  - { data: { ..a: b } }
  - { data: { a: true } }
  - { metadata: { name: a%b } }
---
object:
  { apiVersion: v1, kind: Secret, metadata: { name: login }, immutable: true, data: { a: YQ== }, stringData: { b: é } }
variants:
  - { stringData: { a: other } }
  - { stringData: { a b: c } }
  - { type: kubernetes.io/tls }
---
object: { apiVersion: v1, kind: Namespace, metadata: { name: shop }, spec: { finalizers: [example.com/keep] } }
variants:
  - { metadata: { name: a.b } }
  - { metadata: { labels: { pod-security.kubernetes.io/enforce: strict } } }
  - { metadata: { labels: { pod-security.kubernetes.io/warn: restricted } } }
---
object: { apiVersion: v1, kind: ServiceAccount, metadata: { name: web }, secrets: [{ name: s, namespace: n }] }
---
object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: { name: pending }
  spec:
    accessModes: [ReadWriteOnce]
    storageClassName: fast
    volumeName: disk
    resources: { requests: { storage: 2Gi } }
    dataSource: { kind: PersistentVolumeClaim, name: other }
variants:
  - { spec: { resources: { requests: { storage: 3Gi } } } }
  - { spec: { resources: { requests: { storage: -1 } } } }
---
object:
  {
    apiVersion: storage.k8s.io/v1,
    kind: StorageClass,
    metadata: { name: fast },
    provisioner: a.io/b,
    allowVolumeExpansion: true,
    parameters: { a: b },
  }
variants:
  - { reclaimPolicy: Retain }
  - { reclaimPolicy: Recycle }
  - { volumeBindingMode: WaitForFirstConsumer }
---
object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: { name: bound }
  spec: { accessModes: [ReadWriteOnce], storageClassName: fast, resources: { requests: { storage: 2Gi } } }
status: { phase: Bound, capacity: { storage: 2Gi } }
variants:
  - { spec: { resources: { requests: { storage: 1Gi } } } }
  - { spec: { volumeName: disk } }
---
object:
  apiVersion: v1
  kind: PersistentVolume
  metadata: { name: disk }
  spec:
    {
      accessModes: [ReadWriteOnce],
      capacity: { storage: 1Gi },
      csi: { driver: a.io, volumeHandle: a, volumeAttributes: { a: b } },
    }
variants:
  - { spec: { volumeMode: Block } }
  - { spec: { csi: null, hostPath: { path: /a } } }
  - { spec: { csi: null, nfs: { server: s, path: /a } } }
  - spec:
      csi: null
      local: { path: /a }
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key: a, operator: Exists }] }] } }
---
object: { apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: { name: a.io }, spec: { attachRequired: true } }
variants:
  - { spec: { volumeLifecycleModes: [Ephemeral] } }
---
object:
  apiVersion: v1
  kind: LimitRange
  metadata: { name: limits }
  spec: { limits: [{ type: Container, max: { cpu: 2 }, min: { memory: 1Mi } }] }
---
object:
  {
    apiVersion: v1,
    kind: ResourceQuota,
    metadata: { name: quota },
    spec: { hard: { pods: 1000 }, scopes: [Terminating] },
  }
variants:
  - { spec: { hard: { pods: -1 } } }
---
object: { apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: { name: high }, value: 1 }
variants:
  - { preemptionPolicy: Never }
---
object:
  {
    apiVersion: node.k8s.io/v1,
    kind: RuntimeClass,
    metadata: { name: safe },
    handler: safe,
    overhead: { podFixed: { cpu: 0.0001 } },
  }
---
object:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: { name: 'team:read' }
  rules: [{ apiGroups: [''], resources: [pods], verbs: [get] }]
variants:
  - { rules: [{ nonResourceURLs: [/a], resources: [pods], verbs: [get] }] }
  - { rules: [] }
---
object:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: { name: read }
  roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: read }
  subjects: [{ kind: User, name: a, apiGroup: rbac.authorization.k8s.io }, { kind: ServiceAccount, name: a }]
variants:
  - { subjects: [{ kind: ServiceAccount, name: a, apiGroup: rbac.authorization.k8s.io }] }
---
object:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: { name: read }
  roleRef: { kind: ClusterRole, name: read }
  subjects: [{ kind: ServiceAccount, name: a, namespace: a }]
---
object:
  apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata: { name: unused }
  webhooks:
    - name: a.example.com
      admissionReviewVersions: [v1]
      sideEffects: None
      timeoutSeconds: 1
      clientConfig: { service: { name: a, namespace: a, port: 1 }, caBundle: YQ== }
      rules: [{ apiGroups: [unused.example.com], apiVersions: [v1], operations: [CREATE], resources: [things] }]
at: /webhooks/0
variants:
  - { clientConfig: { url: 'https://127.0.0.1:1/' } }
  - { clientConfig: { service: { path: '' } } }
  - { clientConfig: { service: null, url: 'http://127.0.0.1:1/' } }
---
object:
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: { name: unused }
  webhooks:
    - {
        name: a.example.com,
        admissionReviewVersions: [v1],
        sideEffects: None,
        clientConfig: { url: 'https://127.0.0.1:1/' },
      }
---
since: 30
object:
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata: { name: unused }
  spec:
    matchConstraints:
      resourceRules: [{ apiGroups: [unused.example.com], apiVersions: [v1], operations: [CREATE], resources: [things] }]
    validations: [{ expression: 'true' }]
---
object:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: { name: things.example.com }
  spec:
    group: example.com
    scope: Namespaced
    names: { kind: Thing, plural: things }
    versions:
      - name: v1
        served: true
        storage: true
        schema: { openAPIV3Schema: { type: object } }
status: {}
at: /spec
variants:
  - { scope: Cluster }
  - { versions: [{ name: v2, served: true, storage: true, schema: { openAPIV3Schema: { type: object } } }] }
  - { conversion: { strategy: None, webhook: { clientConfig: { caBundle: YQ== } } } }
  - { conversion: { strategy: Webhook } }
  - { conversion: { strategy: Other } }
  - { conversion: { strategy: null } }
  - versions:
      - name: v1
        served: true
        storage: true
        schema:
          openAPIV3Schema:
            type: object
            properties:
              a: { type: array, items: { type: object, nullable: false, required: [], default: {} }, minItems: 0 }
              b: { type: object, additionalProperties: { type: string, description: '', other: 1 } }
              c: { type: object, additionalProperties: false }
              d: { type: boolean, default: false }
              e: { type: string, default: '' }
---
exact: true
object:
  apiVersion: example.com/v1
  kind: Widget
  metadata: { name: full, labels: { a: b } }
  spec:
    size: 2
    mode: slow
    name: abc
    note: a
    port: 80
    class: a
    limits: { a: 1.5 }
    tags: [a, b]
    parts: [{ name: a }]
    open: { a: { b: 1 }, closed: { a: a } }
at: /spec
variants:
  - { size: 3 }
  - { size: '2' }
  - { name: a }
  - { name: AB }
  - { port: true }
  - { tags: [b, a] }
  - { other: 1 }
  - { open: { closed: { other: 1 } } }
  - { any: { a: 1, b: { c: 1 } } }
  - { inner: { apiVersion: v1, kind: A, metadata: { name: a, labels: {}, creationTimestamp: null }, spec: { a: 1 } } }
  - { inner: { kind: A } }
  - { source: { git: a } }
  - { source: { git: a, url: b } }
  - { source: {} }
