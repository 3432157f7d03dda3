# A small stand-in for a routing API: defaults inside lists that are replaced whole.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: httproutes.routing.example.com
spec:
  group: routing.example.com
  scope: Namespaced
  names: {kind: HTTPRoute, plural: httproutes}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              parentRefs:
                type: array
                x-kubernetes-list-type: atomic
                items:
                  type: object
                  properties:
                    name: {type: string}
                    kind: {type: string, default: Gateway}
              rules:
                type: array
                x-kubernetes-list-type: atomic
                items:
                  type: object
                  properties:
                    timeout: {type: string, default: 30s}
                    backendRefs:
                      type: array
                      items:
                        type: object
                        properties:
                          name: {type: string}
                          port: {type: integer}
                          weight: {type: integer, default: 1}
