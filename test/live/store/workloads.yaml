# Valid objects. Each is also sent with every value changed or removed in turn, where a refusal may go unpredicted.
# For each merge patch under `variants` the prediction must be exact. `at` says where the patches go.
object:
  apiVersion: v1
  kind: PodTemplate
  metadata: { name: containers }
  template:
    spec:
      initContainers:
        - { name: init, image: 'registry.example.com:5000/init' }
        - { name: sidecar, image: 'proxy:latest', restartPolicy: Always, startupProbe: { grpc: { port: 81 } } }
      containers:
        - name: web
          image: web:1
          ports: [{ name: http, containerPort: 80, hostPort: 8080, protocol: TCP }]
          env:
            - { name: A, value: a }
            - { name: B, valueFrom: { fieldRef: { fieldPath: metadata.name, apiVersion: v1 } } }
            - { name: C, valueFrom: { secretKeyRef: { name: s, key: k } } }
            - { name: D, valueFrom: { configMapKeyRef: { name: s, key: k } } }
            - { name: E, valueFrom: { resourceFieldRef: { resource: limits.cpu } } }
          envFrom: [{ configMapRef: { name: c } }, { secretRef: { name: s } }]
          resources: { limits: { cpu: 1000m, memory: 1.5Gi }, requests: { cpu: 0.5 } }
          volumeMounts: [{ name: data, mountPath: /data, subPath: a }]
          livenessProbe:
            { httpGet: { port: http, scheme: HTTP, httpHeaders: [{ name: a, value: b }] }, successThreshold: 1 }
          readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 5 }
          lifecycle: { preStop: { exec: { command: [stop] } } }
          securityContext:
            runAsUser: 1
            privileged: false
            allowPrivilegeEscalation: false
            seccompProfile: { type: Localhost, localhostProfile: p }
      volumes: [{ name: data }]
at: /template/spec/containers/0
variants:
  - { name: init }
  - { image: web }
  - { image: 'web@sha256:0123456789012345678901234567890123456789012345678901234567890123' }
  - { image: 'web:latest@sha256:0123456789012345678901234567890123456789012345678901234567890123' }
  - { image: 'Web/App' }
  - { image: 'team/App' }
  - { image: 'web:latest-1' }
  - { livenessProbe: { exec: { command: [x] } } }
  - { livenessProbe: { httpGet: null } }
  - { readinessProbe: { terminationGracePeriodSeconds: 1 } }
  - { lifecycle: { preStop: { httpGet: { port: 1 } } } }
  - { env: [{ name: A, value: a, valueFrom: { fieldRef: { fieldPath: metadata.name } } }] }
  - { env: [{ name: A, value: '', valueFrom: { fieldRef: { fieldPath: "metadata.labels['a']" } } }] }
  - { env: [{ name: A, valueFrom: { fieldRef: { fieldPath: metadata.name }, secretKeyRef: { name: s, key: k } } }] }
  - { env: [{ name: A=B }] }
  - { env: [{ name: 1st }] }
  - { ports: [{ containerPort: 80 }, { containerPort: 80 }] }
  - { resources: { requests: { cpu: 1001m } } }
  - { resources: { requests: { cpu: -1 } } }
  - { resources: { limits: { gpu: 1 } } }
  - { volumeMounts: [{ name: other, mountPath: /a }] }
  - { volumeMounts: [{ name: data, mountPath: /a, subPath: a, subPathExpr: b }] }
  - { volumeMounts: [{ name: data, mountPath: /a, subPath: ../a }] }
  - { args: [null, a], stdin: false, command: [] }
  - { imagePullPolicy: always }
  - { Image: web }
---
object:
  apiVersion: v1
  kind: PodTemplate
  metadata: { name: pod }
  template:
    metadata: { labels: { app: web }, annotations: { example.com/Note: a } }
    spec:
      containers: [{ name: web, image: 'web:1' }]
      serviceAccountName: web
      hostname: web
      activeDeadlineSeconds: 5
      nodeSelector: { disk: ssd }
      dnsPolicy: None
      dnsConfig: { nameservers: [127.0.0.1] }
      securityContext: { fsGroup: 1, sysctls: [{ name: kernel.shm_rmid_forced, value: '0' }] }
      tolerations:
        - { key: a, operator: Equal, value: b, effect: NoExecute, tolerationSeconds: 1 }
        - { operator: Exists }
      topologySpreadConstraints: [{ maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule }]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{ matchExpressions: [{ key: a, operator: In, values: [b] }] }]
          preferredDuringSchedulingIgnoredDuringExecution:
            - { weight: 1, preference: { matchExpressions: [{ key: a, operator: Exists }] } }
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: { topologyKey: zone } }]
      volumes:
        - { name: a, configMap: { name: c, defaultMode: 256, items: [{ key: k, path: p, mode: 256 }] } }
        - { name: b, secret: { secretName: s } }
        - { name: c, persistentVolumeClaim: { claimName: c } }
        - { name: d, hostPath: { path: /d } }
        - { name: e, nfs: { server: s, path: /e } }
        - { name: f, emptyDir: { sizeLimit: 1024Mi } }
        - { name: g, projected: { sources: [{ serviceAccountToken: { path: t, expirationSeconds: 600 } }] } }
at: /template/spec
variants:
  - { volumes: [{ name: a, emptyDir: {}, configMap: { name: c } }] }
  - { volumes: [{ name: a, emptyDir: { sizeLimit: -1 } }] }
  - { volumes: [{ name: a, configMap: { name: c, items: [{ key: k, path: /p }] } }] }
  - { volumes: [{ name: a, projected: { sources: [{ secret: { name: s }, configMap: { name: c } }] } }] }
  - { tolerations: [{ key: a, operator: Exists, value: b }] }
  - { serviceAccountName: null, serviceAccount: old }
  - { serviceAccount: old }
  - { initContainers: [{ name: i, image: i, livenessProbe: { tcpSocket: { port: 1 } } }] }
  - { ephemeralContainers: [{ name: e, image: e }] }
  - { hostNetwork: true, containers: [{ name: w, image: w, ports: [{ containerPort: 1, hostPort: 2 }] }] }
  - { hostNetwork: true, containers: [{ name: w, image: w, ports: [{ containerPort: 1 }] }] }
  - { securityContext: { seccompProfile: { type: RuntimeDefault, localhostProfile: p } } }
  - affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{ matchExpressions: [{ key: a, operator: Exists, values: [b] }] }]
---
object:
  apiVersion: apps/v1
  kind: Deployment
  metadata: { name: web, annotations: { note: a } }
  spec:
    replicas: 2
    revisionHistoryLimit: 1
    minReadySeconds: 1
    selector: { matchLabels: { app: web }, matchExpressions: [{ key: tier, operator: NotIn, values: [db] }] }
    strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }
    template:
      metadata: { labels: { app: web } }
      spec: { containers: [{ name: web, image: 'web:1' }] }
at: /spec
variants:
  - { strategy: { type: Recreate } }
  - { strategy: { type: Recreate, rollingUpdate: null } }
  - { strategy: { rollingUpdate: { maxUnavailable: 101% } } }
  - { template: { spec: { restartPolicy: Never } } }
  - { template: { spec: { activeDeadlineSeconds: 1 } } }
  - { template: { metadata: { labels: { tier: db } } } }
  - { selector: { matchExpressions: [{ key: app, operator: Exists, values: [a] }] } }
  - { selector: { matchLabels: null, matchExpressions: null } }
  - { replicas: '2' }
  - { replicas: 1.5 }
  - { replicas: 2147483648 }
---
object:
  apiVersion: apps/v1
  kind: StatefulSet
  metadata: { name: db }
  spec:
    serviceName: db
    revisionHistoryLimit: 1
    selector: { matchLabels: { app: db } }
    updateStrategy: { type: RollingUpdate, rollingUpdate: { partition: 1 } }
    persistentVolumeClaimRetentionPolicy: { whenScaled: Delete }
    template:
      metadata: { labels: { app: db } }
      spec: { containers: [{ name: db, image: 'db:1', volumeMounts: [{ name: data, mountPath: /data }] }] }
    volumeClaimTemplates:
      - metadata: { name: data }
        spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
at: /spec
variants:
  - { updateStrategy: { type: OnDelete } }
  - { podManagementPolicy: Parallel }
  - { revisionHistoryLimit: 2 }
  - { template: { spec: { containers: [{ name: db }] } } }
  - { volumeClaimTemplates: [{ metadata: { name: data } }] }
  - { template: { spec: { restartPolicy: Never } } }
  - volumeClaimTemplates:
      - metadata: { name: data }
        spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: '1073741824' } } }
---
object:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata: { name: agent }
  spec:
    revisionHistoryLimit: 1
    selector: { matchLabels: { app: agent } }
    updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }
    template:
      metadata: { labels: { app: agent } }
      spec: { containers: [{ name: agent, image: 'agent:1' }] }
variants:
  - { spec: { updateStrategy: { type: OnDelete } } }
---
object:
  apiVersion: apps/v1
  kind: ReplicaSet
  metadata: { name: web }
  spec:
    selector: { matchLabels: { app: web } }
    template:
      metadata: { labels: { app: web } }
      spec: { containers: [{ name: web, image: 'web:1' }] }
---
object:
  apiVersion: v1
  kind: ReplicationController
  metadata: { name: web }
  spec:
    template:
      metadata: { labels: { app: web } }
      spec: { containers: [{ name: web, image: 'web:1' }] }
---
object:
  apiVersion: batch/v1
  kind: Job
  metadata: { name: once }
  spec:
    completions: 2
    template:
      spec: { restartPolicy: Never, containers: [{ name: run, image: 'run:1' }] }
at: /spec
variants:
  - { completionMode: Indexed, backoffLimitPerIndex: 1 }
  - { podFailurePolicy: { rules: [{ action: Ignore, onPodConditions: [{ type: DisruptionTarget }] }] } }
  - { template: { metadata: { labels: { app: run } } } }
  - { parallelism: 3, suspend: true }
  - { selector: { matchLabels: { app: run } }, template: { metadata: { labels: { app: run } } } }
---
object:
  apiVersion: batch/v1
  kind: Job
  metadata: { name: suspended }
  spec:
    suspend: true
    manualSelector: true
    selector: { matchLabels: { app: run } }
    template:
      metadata: { labels: { app: run } }
      spec: { restartPolicy: Never, nodeSelector: { disk: ssd }, containers: [{ name: run, image: 'run:1' }] }
---
object:
  apiVersion: batch/v1
  kind: CronJob
  metadata: { name: nightly }
  spec:
    schedule: '*/5 0-23 1,15 JAN mon-fri'
    startingDeadlineSeconds: 1
    jobTemplate:
      spec:
        template:
          spec: { restartPolicy: Never, containers: [{ name: run, image: 'run:1' }] }
variants:
  - { spec: { schedule: '@daily' } }
  - { spec: { schedule: '0 24 * * *' } }
  - { spec: { schedule: '0 0 * * 7' } }
  - { metadata: { name: a-name-that-is-longer-than-the-fifty-two-characters-allowed } }
---
object:
  apiVersion: v1
  kind: Pod
  metadata: { name: web }
  spec:
    hostNetwork: true
    tolerations: [{ key: a, operator: Exists }]
    containers: [{ name: web, image: 'web:1', ports: [{ containerPort: 80 }], resources: { limits: { cpu: 1 } } }]
---
object:
  apiVersion: v1
  kind: Pod
  metadata: { name: gated }
  spec:
    schedulingGates: [{ name: wait }]
    containers: [{ name: web, image: 'web:1' }]
variants:
  - { spec: { nodeSelector: { disk: ssd } } }
---
object:
  apiVersion: autoscaling/v1
  kind: HorizontalPodAutoscaler
  metadata: { name: old }
  spec:
    scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
    minReplicas: 1
    maxReplicas: 2
    targetCPUUtilizationPercentage: 50
---
object:
  apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: { name: web }
  spec:
    scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
    minReplicas: 2
    maxReplicas: 3
    metrics: [{ type: Resource, resource: { name: cpu, target: { type: Utilization, averageUtilization: 50 } } }]
    behavior:
      scaleDown:
        { stabilizationWindowSeconds: 1, selectPolicy: Min, policies: [{ type: Pods, value: 1, periodSeconds: 1 }] }
at: /spec/metrics/0
variants:
  - { resource: { target: { averageValue: 1 } } }
  - { pods: { metric: { name: m }, target: { type: AverageValue, averageValue: 1 } } }
---
object:
  apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: { name: web }
  spec: { minAvailable: 1, selector: {} }
variants:
  - { spec: { maxUnavailable: 0 } }
