about: Helm 3 never compares a custom resource with the cluster, so the chart value is not restored.
setup:
- kubectl: apply --server-side -f $CRDS/certificates.yaml
- kubectl: wait --for=condition=Established crd/certificates.tls.example.com
- helm: 3
  stdin: |
    apiVersion: tls.example.com/v1
    kind: Certificate
    metadata:
      name: site
    spec:
      secretName: site-tls
      issuerRef:
        name: ca
      dnsNames:
      - a.example.com
- kubectl: patch certificate site --type=merge --field-manager=dns-team -p '{"spec":{"secretName":"other-tls"}}'
helm: 3
apply: ''
manifest: |
  apiVersion: tls.example.com/v1
  kind: Certificate
  metadata:
    name: site
  spec:
    secretName: site-tls
    issuerRef:
      name: ca
    dnsNames:
    - a.example.com
expect:
- code: change-ignored
  path: .spec.secretName
