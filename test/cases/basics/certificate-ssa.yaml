about: dnsNames is atomic, so the whole list is contested.
setup:
- kubectl: apply --server-side -f $CRDS/certificates.yaml
- kubectl: wait --for=condition=Established crd/certificates.tls.example.com
- kubectl: apply --server-side --field-manager=gitops -f -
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
- kubectl: patch certificate site --type=json --field-manager=dns-team -p '[{"op":"add","path":"/spec/dnsNames/-","value":"b.example.com"}]'
apply: --server-side --field-manager=gitops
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
- code: ssa-conflict
  path: .spec.dnsNames
