object:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: rolling
    finalizers: [example.com/keep, orphan]
    ownerReferences:
      - { apiVersion: apps/v1, kind: Deployment, name: a, uid: '1', controller: true }
      - { apiVersion: v1, kind: Pod, name: b, uid: '2', controller: false }
  spec:
    replicas: 2
    revisionHistoryLimit: 1
    minReadySeconds: 5
    progressDeadlineSeconds: 60
    paused: true
    selector: { matchLabels: { app: web }, matchExpressions: [{ key: tier, operator: NotIn, values: [db] }] }
    strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 } }
    template:
      metadata: { labels: { app: web } }
      spec: { restartPolicy: Always, containers: [{ name: web, image: 'web:1' }] }
---
object:
  apiVersion: apps/v1
  kind: StatefulSet
  metadata: { name: db }
  spec:
    replicas: 3
    serviceName: db
    minReadySeconds: 1
    revisionHistoryLimit: 1
    podManagementPolicy: Parallel
    ordinals: { start: 1 }
    selector: { matchLabels: { app: db } }
    updateStrategy: { type: RollingUpdate, rollingUpdate: { partition: 1, maxUnavailable: 1 } }
    persistentVolumeClaimRetentionPolicy: { whenScaled: Delete, whenDeleted: Retain }
    template:
      metadata: { labels: { app: db }, annotations: { note: a } }
      spec:
        containers:
          - name: web
            image: db:1
            ports: [{ name: sql, containerPort: 5432 }]
            volumeMounts: [{ name: data, mountPath: /data }, { name: config, mountPath: /config }]
            volumeDevices: [{ name: raw, devicePath: /dev/raw }]
        volumes: [{ name: config, configMap: { name: db } }]
    volumeClaimTemplates:
      - metadata: { name: data, labels: { app: db } }
        spec: { accessModes: [ReadWriteOnce], storageClassName: fast, resources: { requests: { storage: 1Gi } } }
      - metadata: { name: raw }
        spec: { accessModes: [ReadWriteOncePod], volumeMode: Block, resources: { requests: { storage: 1Gi } } }
---
object:
  apiVersion: v1
  kind: ReplicationController
  metadata: { name: old }
  spec:
    replicas: 1
    minReadySeconds: 1
    selector: { app: web }
    template:
      metadata: { labels: { app: web } }
      spec: { containers: [{ name: web, image: 'web:1' }] }
---
object:
  apiVersion: batch/v1
  kind: Job
  metadata: { name: indexed }
  spec:
    completionMode: Indexed
    completions: 5
    parallelism: 2
    backoffLimitPerIndex: 1
    maxFailedIndexes: 2
    activeDeadlineSeconds: 60
    ttlSecondsAfterFinished: 60
    podReplacementPolicy: Failed
    managedBy: example.com/queue
    successPolicy: { rules: [{ succeededIndexes: '0,2-3', succeededCount: 2 }] }
    podFailurePolicy:
      rules:
        - { action: FailIndex, onExitCodes: { containerName: web, operator: In, values: [1, 42] } }
        - { action: Ignore, onPodConditions: [{ type: DisruptionTarget, status: 'True' }] }
    template:
      metadata: { labels: { app: run } }
      spec: { restartPolicy: Never, containers: [{ name: web, image: 'run:1' }] }
---
object:
  apiVersion: batch/v1
  kind: Job
  metadata: { name: paused }
  spec:
    suspend: true
    backoffLimit: 2
    manualSelector: true
    selector: { matchLabels: { app: run } }
    template:
      metadata: { labels: { app: run }, annotations: { note: a } }
      spec:
        restartPolicy: OnFailure
        nodeSelector: { disk: ssd }
        tolerations: [{ key: a, operator: Exists }]
        containers: [{ name: web, image: 'run:1', resources: { requests: { cpu: 1 } } }]
---
object:
  apiVersion: batch/v1
  kind: CronJob
  metadata: { name: nightly }
  spec:
    schedule: '*/5 0-23 1,15 JAN mon-fri'
    timeZone: Europe/Paris
    concurrencyPolicy: Forbid
    startingDeadlineSeconds: 1
    successfulJobsHistoryLimit: 1
    failedJobsHistoryLimit: 1
    jobTemplate:
      metadata: { labels: { app: run } }
      spec:
        backoffLimit: 1
        completions: 2
        podFailurePolicy:
          rules:
            - { action: FailJob, onExitCodes: { operator: NotIn, values: [0, 3] } }
            - { action: Count, onPodConditions: [{ type: DisruptionTarget, status: 'False' }] }
        template:
          spec: { restartPolicy: Never, containers: [{ name: web, image: 'run:1' }] }
---
object:
  apiVersion: batch/v1
  kind: CronJob
  metadata: { name: hourly }
  spec:
    schedule: '@hourly'
    jobTemplate: { spec: { template: { spec: { restartPolicy: OnFailure, containers: [{ name: web, image: a }] } } } }
---
object:
  apiVersion: autoscaling/v1
  kind: HorizontalPodAutoscaler
  metadata: { name: simple }
  spec:
    scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
    minReplicas: 2
    maxReplicas: 3
    targetCPUUtilizationPercentage: 50
---
object:
  apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: { name: metrics }
  spec:
    scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
    minReplicas: 2
    maxReplicas: 10
    metrics:
      - { type: Resource, resource: { name: cpu, target: { type: Utilization, averageUtilization: 50 } } }
      - type: ContainerResource
        containerResource: { name: memory, container: web, target: { type: AverageValue, averageValue: 1Gi } }
      - type: Pods
        pods:
          { metric: { name: a, selector: { matchLabels: { a: b } } }, target: { type: AverageValue, averageValue: 1 } }
      - type: Object
        object:
          describedObject: { apiVersion: v1, kind: Service, name: web }
          metric: { name: a }
          target: { type: Value, value: 1 }
      - { type: External, external: { metric: { name: a }, target: { type: Value, value: 1 } } }
    behavior:
      scaleUp: { selectPolicy: Max, tolerance: 50m, policies: [{ type: Percent, value: 100, periodSeconds: 15 }] }
      scaleDown:
        { stabilizationWindowSeconds: 60, selectPolicy: Min, policies: [{ type: Pods, value: 1, periodSeconds: 60 }] }
---
object:
  apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: { name: least }
  spec: { minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: { matchLabels: { app: web } } }
---
object:
  apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: { name: most }
  spec: { maxUnavailable: 1, selector: { matchExpressions: [{ key: app, operator: Exists }] } }
