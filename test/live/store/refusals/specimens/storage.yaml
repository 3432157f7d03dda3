object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: { name: clone }
  spec:
    accessModes: [ReadWriteOnce, ReadOnlyMany]
    storageClassName: quick
    volumeAttributesClassName: gold
    volumeMode: Filesystem
    volumeName: disk
    selector: { matchLabels: { a: b } }
    resources: { requests: { storage: 2Gi }, limits: { storage: 3Gi } }
    dataSource: { kind: PersistentVolumeClaim, name: other }
---
object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: { name: restored }
  spec:
    accessModes: [ReadWriteOncePod]
    resources: { requests: { storage: 2Gi } }
    dataSource: { apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a }
    dataSourceRef: { apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a }
---
object:
  apiVersion: v1
  kind: PersistentVolume
  metadata: { name: by-driver }
  spec:
    accessModes: [ReadWriteOnce]
    capacity: { storage: 1Gi }
    storageClassName: quick
    volumeAttributesClassName: gold
    persistentVolumeReclaimPolicy: Delete
    mountOptions: [ro]
    claimRef: { namespace: a, name: a }
    csi:
      driver: a.example.com
      volumeHandle: a
      fsType: ext4
      volumeAttributes: { a: b }
      nodeStageSecretRef: { name: s, namespace: a }
      nodePublishSecretRef: { name: s, namespace: a }
      controllerExpandSecretRef: { name: s, namespace: a }
---
object:
  apiVersion: v1
  kind: PersistentVolume
  metadata: { name: on-node }
  spec:
    accessModes: [ReadWriteOnce]
    capacity: { storage: 1Gi }
    volumeMode: Block
    local: { path: /dev/a }
    nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key: a, operator: In, values: [b] }] }] } }
---
object:
  apiVersion: v1
  kind: PersistentVolume
  metadata: { name: shared }
  spec: { accessModes: [ReadWriteMany], capacity: { storage: 1Gi }, nfs: { server: a, path: /a } }
---
object:
  apiVersion: v1
  kind: PersistentVolume
  metadata: { name: on-host }
  spec:
    {
      accessModes: [ReadWriteOnce],
      capacity: { storage: 1Gi },
      persistentVolumeReclaimPolicy: Recycle,
      hostPath: { path: /a },
    }
---
object:
  apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: { name: quick }
  provisioner: example.com/disk
  parameters: { type: ssd }
  reclaimPolicy: Retain
  mountOptions: [ro]
  allowVolumeExpansion: true
  volumeBindingMode: WaitForFirstConsumer
  allowedTopologies: [{ matchLabelExpressions: [{ key: zone, values: [a, b] }] }]
---
object:
  apiVersion: storage.k8s.io/v1
  kind: CSIDriver
  metadata: { name: disk.example.com }
  spec:
    attachRequired: false
    podInfoOnMount: true
    storageCapacity: true
    fsGroupPolicy: File
    volumeLifecycleModes: [Persistent, Ephemeral]
    tokenRequests: [{ audience: a, expirationSeconds: 600 }]
---
since: 34
object:
  {
    apiVersion: storage.k8s.io/v1,
    kind: VolumeAttributesClass,
    metadata: { name: gold },
    driverName: a.example.com,
    parameters: { iops: '1' },
  }
---
since: 34
object:
  apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: { name: gpu.example.com }
  spec:
    selectors: [{ cel: { expression: 'true' } }]
    config: [{ opaque: { driver: gpu.example.com, parameters: { a: b } } }]
---
since: 34
object:
  apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  metadata: { name: gpu }
  spec:
    metadata: { labels: { a: b } }
    spec:
      devices:
        requests:
          - { name: a, exactly: { deviceClassName: gpu.example.com, allocationMode: ExactCount, count: 2 } }
          - { name: b, firstAvailable: [{ name: c, deviceClassName: gpu.example.com, allocationMode: All }] }
        constraints: [{ requests: [a, b/c], matchAttribute: example.com/numa }]
        config: [{ requests: [a], opaque: { driver: gpu.example.com, parameters: { a: b } } }]
---
since: 34
object:
  apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: { name: gpu }
  spec: { devices: { requests: [{ name: a, exactly: { deviceClassName: gpu.example.com } }] } }
