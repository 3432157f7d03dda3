about: The server fills defaults into atomic lists; applying the same file again changes nothing.
setup:
- kubectl: apply --server-side -f $CRDS/httproutes.yaml
- kubectl: wait --for=condition=Established crd/httproutes.routing.example.com
- kubectl: apply -f -
  stdin: |
    apiVersion: routing.example.com/v1
    kind: HTTPRoute
    metadata:
      name: site
    spec:
      parentRefs:
      - name: edge
      rules:
      - backendRefs:
        - name: web
          port: 80
apply: ''
manifest: |
  apiVersion: routing.example.com/v1
  kind: HTTPRoute
  metadata:
    name: site
  spec:
    parentRefs:
    - name: edge
    rules:
    - backendRefs:
      - name: web
        port: 80
quiet: true
