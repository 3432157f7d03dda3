apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status:
              type: object
              default: { seen: -1 }
              properties: { seen: { type: integer } }
            spec:
              type: object
              required: [size]
              properties:
                size: { type: integer, minimum: 0, exclusiveMinimum: true, maximum: 10, multipleOf: 2 }
                mode: { type: string, enum: [fast, slow], default: fast }
                name: { type: string, minLength: 2, maxLength: 4, pattern: '^[a-z]+$' }
                note: { type: string, nullable: true, default: none }
                port: { x-kubernetes-int-or-string: true }
                class: { type: string, x-kubernetes-validations: [{ rule: self == oldSelf }] }
                retry: { type: object, default: {}, properties: { limit: { type: integer, default: 3 } } }
                limits: { type: object, maxProperties: 1, additionalProperties: { type: number } }
                any: { type: object, additionalProperties: true }
                source:
                  type: object
                  properties: { git: { type: string }, url: { type: string } }
                  oneOf: [{ required: [git] }, { required: [url] }]
                tags:
                  type: array
                  maxItems: 2
                  items: { type: string, maxLength: 20 }
                  x-kubernetes-list-type: set
                  x-kubernetes-validations: [{ rule: self == oldSelf }]
                parts:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties: { name: { type: string }, weight: { type: integer, default: 1 } }
                open:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties: { closed: { type: object, properties: { a: { type: string } } } }
                inner:
                  { type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true }
