apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: reports
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 20Gi
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: report-templates
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
data:
  weekly: Orders by region
