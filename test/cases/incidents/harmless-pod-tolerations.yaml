about: A Pod has a toleration of its own, to which admission has appended two, and is applied again.
setup:
  - kubectl: create serviceaccount default
  - kubectl: apply --server-side -f -
    stdin: |
      apiVersion: v1
      kind: Pod
      metadata:
        name: web
      spec:
        automountServiceAccountToken: false
        tolerations:
        - key: dedicated
          operator: Exists
        containers:
        - name: web
          image: nginx:1.27
apply: --server-side
manifest: |
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
  spec:
    automountServiceAccountToken: false
    tolerations:
    - key: dedicated
      operator: Exists
    containers:
    - name: web
      image: nginx:1.27
observed: Succeeded with three tolerations.
should: Nothing.
quiet: true
