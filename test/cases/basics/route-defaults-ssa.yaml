about: The same file under a second manager conflicts, because lists are compared before defaults are filled in.
setup:
- kubectl: apply --server-side -f $CRDS/httproutes.yaml
- kubectl: wait --for=condition=Established crd/httproutes.routing.example.com
- kubectl: apply --server-side --field-manager=gitops -f -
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
apply: --server-side --field-manager=hotfix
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
expect:
- code: ssa-conflict
  path: .spec.rules
