about: 'A custom resource gets a JSON merge patch: the list is replaced and a name is lost.'
setup:
- kubectl: apply --server-side -f $CRDS/certificates.yaml
- kubectl: wait --for=condition=Established crd/certificates.tls.example.com
- kubectl: apply -f -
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
- code: silent-overwrite
  path: .spec.dnsNames
