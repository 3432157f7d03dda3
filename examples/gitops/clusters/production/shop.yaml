apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop
  namespace: flux-system
spec:
  interval: 10m
  path: ./apps/production
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
  targetNamespace: shop
  images:
    - name: nginx
      newTag: "1.28"
  patches:
    # New today. An autoscaler has taken the Deployment to 5.
    - target:
        kind: Deployment
        name: web
      patch: |
        - op: add
          path: /spec/replicas
          value: 3
  postBuild:
    substitute:
      region: eu-north
