# Valid objects that together set nearly every field. The differential test spoils them.
object:
  apiVersion: apps/v1
  kind: Deployment
  metadata: { name: containers, labels: { app: web }, annotations: { example.com/note: a } }
  spec:
    selector: { matchLabels: { app: web } }
    template:
      metadata: { labels: { app: web }, annotations: { note: a } }
      spec:
        initContainers:
          - { name: init, image: 'init:1', command: [sh], ports: [{ containerPort: 81, hostPort: 8081 }] }
          - name: sidecar
            image: proxy:1
            restartPolicy: Always
            startupProbe: { grpc: { port: 81, service: a }, failureThreshold: 30, terminationGracePeriodSeconds: 5 }
            lifecycle: { postStart: { httpGet: { port: 81, path: /up } } }
        containers:
          - name: web
            image: web:1
            imagePullPolicy: Always
            args: [a]
            workingDir: /srv
            terminationMessagePolicy: FallbackToLogsOnError
            ports:
              - { name: http, containerPort: 80, hostPort: 8080, hostIP: 192.0.2.1, protocol: TCP }
              - { name: dns, containerPort: 53, hostPort: 8053, protocol: UDP }
            env:
              - { name: A, value: a }
              - { name: B, valueFrom: { fieldRef: { fieldPath: metadata.name, apiVersion: v1 } } }
              - { name: C, valueFrom: { secretKeyRef: { name: s, key: k, optional: true } } }
              - { name: D, valueFrom: { configMapKeyRef: { name: c, key: k } } }
              - { name: E, valueFrom: { resourceFieldRef: { resource: limits.cpu, divisor: 1m, containerName: web } } }
              - { name: F, valueFrom: { resourceFieldRef: { resource: requests.memory, divisor: 1Mi } } }
            envFrom: [{ configMapRef: { name: c }, prefix: C_ }, { secretRef: { name: s } }]
            resources:
              limits: { cpu: 1, memory: 1Gi, ephemeral-storage: 1Gi, example.com/gpu: 1 }
              requests: { cpu: 500m, memory: 1Mi, example.com/gpu: 1 }
            volumeMounts:
              - { name: data, mountPath: /data, subPath: a, mountPropagation: HostToContainer }
              - { name: data, mountPath: /logs, subPathExpr: $(A), readOnly: true }
            volumeDevices: [{ name: disk, devicePath: /dev/disk }]
            livenessProbe:
              httpGet: { port: http, path: /, host: a, scheme: HTTP, httpHeaders: [{ name: X-A, value: b }] }
              initialDelaySeconds: 1
              successThreshold: 1
            readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 5, timeoutSeconds: 2, successThreshold: 2 }
            lifecycle: { preStop: { exec: { command: [stop] } } }
            securityContext:
              runAsUser: 1
              runAsGroup: 1
              runAsNonRoot: true
              privileged: false
              allowPrivilegeEscalation: false
              procMount: Default
              capabilities: { add: [NET_ADMIN], drop: [ALL] }
              seccompProfile: { type: Localhost, localhostProfile: p }
          - name: agent
            image: agent:1
            resources: { limits: { hugepages-2Mi: 4Mi, memory: 1Gi } }
            securityContext: { privileged: true, seLinuxOptions: { level: s0 }, capabilities: { add: [CAP_SYS_ADMIN] } }
            volumeMounts: [{ name: data, mountPath: /data, mountPropagation: Bidirectional }]
        volumes: [{ name: data, emptyDir: {} }, { name: disk, persistentVolumeClaim: { claimName: disk } }]
---
object:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata: { name: placed }
  spec:
    minReadySeconds: 1
    revisionHistoryLimit: 1
    updateStrategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 0, maxUnavailable: 10% } }
    selector: { matchLabels: { app: web } }
    template:
      metadata: { labels: { app: web } }
      spec:
        containers: [{ name: web, image: 'web:1', ports: [{ containerPort: 80, hostPort: 80 }] }]
        serviceAccountName: web
        hostNetwork: true
        hostPID: true
        hostname: web
        subdomain: shop
        nodeName: node-1
        schedulerName: other
        priorityClassName: high
        runtimeClassName: safe
        preemptionPolicy: Never
        terminationGracePeriodSeconds: 5
        os: { name: linux }
        overhead: { cpu: 100m }
        imagePullSecrets: [{ name: pull }]
        nodeSelector: { disk: ssd }
        readinessGates: [{ conditionType: example.com/ready }]
        schedulingGates: [{ name: example.com/wait }]
        hostAliases: [{ ip: 192.0.2.1, hostnames: [a.example.com] }]
        dnsPolicy: None
        dnsConfig: { nameservers: [192.0.2.53], searches: [example.com], options: [{ name: ndots, value: '2' }] }
        securityContext:
          runAsUser: 1
          runAsGroup: 1
          fsGroup: 1
          fsGroupChangePolicy: OnRootMismatch
          supplementalGroups: [2]
          seccompProfile: { type: RuntimeDefault }
          sysctls: [{ name: kernel.shm_rmid_forced, value: '0' }]
        tolerations:
          - { key: a, operator: Equal, value: b, effect: NoExecute, tolerationSeconds: 1 }
          - { operator: Exists, effect: NoSchedule }
        topologySpreadConstraints:
          - maxSkew: 1
            minDomains: 2
            topologyKey: zone
            whenUnsatisfiable: DoNotSchedule
            nodeAffinityPolicy: Honor
            nodeTaintsPolicy: Ignore
            labelSelector: { matchLabels: { app: web } }
            matchLabelKeys: [pod-template-hash]
          - { maxSkew: 2, topologyKey: host, whenUnsatisfiable: ScheduleAnyway }
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - matchExpressions: [{ key: a, operator: In, values: [b] }, { key: b, operator: Gt, values: ['1'] }]
                  matchFields: [{ key: metadata.name, operator: In, values: [node-1] }]
            preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 1
                preference:
                  matchExpressions: [{ key: a, operator: Exists }, { key: b, operator: NotIn, values: [c] }]
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: zone
                namespaces: [shop]
                namespaceSelector: { matchLabels: { team: a } }
                labelSelector: { matchExpressions: [{ key: app, operator: In, values: [db] }] }
                matchLabelKeys: [version]
                mismatchLabelKeys: [tenant]
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: { topologyKey: host } }]
---
object:
  apiVersion: v1
  kind: PodTemplate
  metadata: { name: volumes }
  template:
    spec:
      containers: [{ name: web, image: 'web:1' }]
      volumes:
        - { name: a, configMap: { name: c, defaultMode: 256, items: [{ key: k, path: p, mode: 256 }] } }
        - { name: b, secret: { secretName: s, defaultMode: 256, items: [{ key: k, path: p }] } }
        - { name: c, persistentVolumeClaim: { claimName: c, readOnly: true } }
        - { name: d, hostPath: { path: /d, type: Directory } }
        - { name: e, nfs: { server: s, path: /e } }
        - { name: f, emptyDir: { sizeLimit: 1Gi, medium: Memory } }
        - name: g
          projected:
            defaultMode: 256
            sources:
              - serviceAccountToken: { path: t, audience: a, expirationSeconds: 600 }
              - configMap: { name: c, items: [{ key: k, path: a }] }
              - secret: { name: s, items: [{ key: k, path: b, mode: 256 }] }
              - downwardAPI: { items: [{ path: c, fieldRef: { fieldPath: metadata.namespace } }] }
        - name: h
          downwardAPI:
            defaultMode: 256
            items:
              - { path: a, mode: 256, fieldRef: { fieldPath: metadata.labels } }
              - { path: b, resourceFieldRef: { resource: limits.memory, containerName: web, divisor: 1Ki } }
        - { name: i, csi: { driver: a.example.com, nodePublishSecretRef: { name: s }, volumeAttributes: { a: b } } }
        - name: j
          ephemeral:
            volumeClaimTemplate:
              metadata: { labels: { a: b }, annotations: { a: b } }
              spec: { accessModes: [ReadWriteOnce], storageClassName: fast, resources: { requests: { storage: 1Gi } } }
---
object:
  apiVersion: v1
  kind: PodTemplate
  metadata: { name: old-volumes }
  template:
    spec:
      containers: [{ name: web, image: 'web:1' }]
      volumes:
        - { name: a, awsElasticBlockStore: { volumeID: a, partition: 1 } }
        - { name: b, gcePersistentDisk: { pdName: a, partition: 1, readOnly: true } }
        - { name: c, azureFile: { secretName: s, shareName: a } }
        - { name: d, azureDisk: { diskName: a, diskURI: /subscriptions/a, kind: Managed, cachingMode: None } }
        - { name: e, cephfs: { monitors: [a] } }
        - { name: f, rbd: { monitors: [a], image: a } }
        - { name: g, cinder: { volumeID: a, secretRef: { name: s } } }
        - { name: h, fc: { targetWWNs: [a], lun: 1 } }
        - { name: i, flexVolume: { driver: a/b, options: { a: b } } }
        - { name: j, gitRepo: { repository: a, directory: a } }
        - { name: k, glusterfs: { endpoints: a, path: a } }
        - { name: l, iscsi: { targetPortal: a, iqn: 'iqn.2001-04.com.example:a', lun: 1 } }
        - { name: m, vsphereVolume: { volumePath: a } }
        - { name: o, portworxVolume: { volumeID: a } }
---
object:
  apiVersion: v1
  kind: Pod
  metadata: { name: plain, labels: { app: web }, annotations: { note: a } }
  spec:
    restartPolicy: OnFailure
    activeDeadlineSeconds: 50
    shareProcessNamespace: true
    tolerations: [{ key: a, operator: Exists }]
    initContainers: [{ name: init, image: 'init:1' }]
    containers:
      - name: web
        image: web:1
        ports: [{ containerPort: 80 }]
        resources: { limits: { cpu: 1 } }
        volumeMounts: [{ name: data, mountPath: /data }]
    volumes: [{ name: data, emptyDir: {} }]
---
object:
  apiVersion: v1
  kind: Pod
  metadata: { name: gated }
  spec:
    schedulingGates: [{ name: wait }]
    nodeSelector: { disk: ssd }
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{ matchExpressions: [{ key: a, operator: Exists }] }]
    containers: [{ name: web, image: 'web:1' }]
---
object:
  apiVersion: apps/v1
  kind: ReplicaSet
  metadata: { name: windows }
  spec:
    replicas: 1
    minReadySeconds: 1
    selector: { matchLabels: { app: web } }
    template:
      metadata: { labels: { app: web } }
      spec:
        os: { name: windows }
        hostNetwork: true
        securityContext: { windowsOptions: { hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM' } }
        containers:
          - name: web
            image: web:1
            securityContext: { windowsOptions: { hostProcess: true, gmsaCredentialSpecName: a, gmsaCredentialSpec: a } }
---
# Fields that older servers drop or do not know.
object:
  apiVersion: apps/v1
  kind: Deployment
  metadata: { name: recent }
  spec:
    selector: { matchLabels: { app: web } }
    template:
      metadata: { labels: { app: web }, annotations: { note: a } }
      spec:
        hostUsers: false
        resources: { limits: { cpu: 2, memory: 2Gi }, requests: { cpu: 1 } }
        resourceClaims: [{ name: gpu, resourceClaimTemplateName: gpu }, { name: nic, resourceClaimName: nic }]
        securityContext:
          appArmorProfile: { type: RuntimeDefault }
          supplementalGroupsPolicy: Strict
          seLinuxChangePolicy: Recursive
        containers:
          - name: web
            image: web:1
            resizePolicy: [{ resourceName: cpu, restartPolicy: NotRequired }]
            resources: { limits: { cpu: 1 }, requests: { cpu: 500m }, claims: [{ name: gpu, request: a }] }
            securityContext: { procMount: Unmasked, appArmorProfile: { type: Localhost, localhostProfile: p } }
            volumeMounts: [{ name: data, mountPath: /data, readOnly: true, recursiveReadOnly: Enabled }]
        volumes: [{ name: data, emptyDir: {} }]
---
since: 30
object:
  apiVersion: v1
  kind: PodTemplate
  metadata: { name: sleeps }
  template:
    spec:
      terminationGracePeriodSeconds: 10
      containers: [{ name: web, image: 'web:1', lifecycle: { preStop: { sleep: { seconds: 5 } } } }]
