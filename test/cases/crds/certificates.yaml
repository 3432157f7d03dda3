# A small stand-in for a certificate API: a list with no list type.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: certificates.tls.example.com
spec:
  group: tls.example.com
  scope: Namespaced
  names: {kind: Certificate, plural: certificates}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [secretName]
            properties:
              secretName: {type: string}
              issuerRef:
                type: object
                properties:
                  name: {type: string}
              dnsNames:
                type: array
                items: {type: string}
