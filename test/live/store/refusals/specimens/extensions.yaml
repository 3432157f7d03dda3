# The webhooks and policies match no request, and the Services that they name do not exist.
object:
  apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata: { name: idle }
  webhooks:
    - name: a.example.com
      admissionReviewVersions: [v1, v1beta1]
      sideEffects: NoneOnDryRun
      timeoutSeconds: 5
      failurePolicy: Ignore
      matchPolicy: Exact
      reinvocationPolicy: IfNeeded
      clientConfig: { service: { name: a, namespace: a, port: 443, path: /mutate }, caBundle: YQ== }
      namespaceSelector: { matchLabels: { a: b } }
      objectSelector: { matchExpressions: [{ key: a, operator: DoesNotExist }] }
      matchConditions: [{ name: a, expression: 'true' }]
      rules:
        - apiGroups: [unused.example.com]
          apiVersions: [v1]
          operations: [CREATE, UPDATE]
          resources: [pods, pods/scale]
          scope: Namespaced
---
object:
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: { name: idle }
  webhooks:
    - name: a.example.com
      admissionReviewVersions: [v1]
      sideEffects: None
      clientConfig: { url: 'https://127.0.0.1:1/check' }
      rules: [{ apiGroups: [unused.example.com], apiVersions: ['*'], operations: ['*'], resources: ['*'] }]
---
since: 30
object:
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata: { name: idle }
  spec:
    failurePolicy: Fail
    paramKind: { apiVersion: v1, kind: ConfigMap }
    matchConstraints:
      matchPolicy: Equivalent
      resourceRules: [{ apiGroups: [unused.example.com], apiVersions: [v1], operations: [CREATE], resources: [things] }]
      excludeResourceRules:
        - { apiGroups: [a], apiVersions: [v1], operations: [DELETE], resources: [things], resourceNames: [a] }
    matchConditions: [{ name: a, expression: 'true' }]
    variables: [{ name: size, expression: object.spec.size }]
    validations: [{ expression: object.spec.size < 5, message: too large, messageExpression: "'a'", reason: Invalid }]
    auditAnnotations: [{ key: size, valueExpression: "'a'" }]
---
since: 30
object:
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata: { name: idle }
  spec:
    policyName: idle
    validationActions: [Deny, Audit]
    paramRef: { name: a, namespace: a, parameterNotFoundAction: Allow }
    matchResources: { namespaceSelector: { matchLabels: { a: b } } }
---
stored: false
object:
  apiVersion: apiregistration.k8s.io/v1
  kind: APIService
  metadata: { name: v1.metrics.example.com }
  spec:
    group: metrics.example.com
    version: v1
    groupPriorityMinimum: 100
    versionPriority: 10
    insecureSkipTLSVerify: true
    service: { name: a, namespace: a, port: 443 }
---
object:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: { name: gadgets.example.com }
  spec:
    group: example.com
    scope: Namespaced
    names:
      { kind: Gadget, listKind: GadgetList, plural: gadgets, singular: gadget, shortNames: [gd], categories: [all] }
    conversion:
      strategy: Webhook
      webhook: { conversionReviewVersions: [v1], clientConfig: { service: { name: a, namespace: a, path: /convert } } }
    versions:
      - name: v1
        served: true
        storage: true
        subresources:
          status: {}
          scale: { specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .status.selector }
        additionalPrinterColumns: [{ name: Size, type: integer, format: int32, jsonPath: .spec.size, priority: 1 }]
        selectableFields: [{ jsonPath: .spec.mode }]
        schema:
          openAPIV3Schema:
            type: object
            properties: { spec: { type: object, properties: { mode: { type: string } } } }
      - name: v1beta1
        served: false
        storage: false
        deprecated: true
        deprecationWarning: Use v1.
        schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } }
---
object:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: { name: gizmos.example.com }
  spec:
    group: example.com
    scope: Cluster
    names: { kind: Gizmo, plural: gizmos }
    versions:
      - name: v1
        served: true
        storage: true
        schema:
          openAPIV3Schema:
            type: object
            properties:
              apiVersion: { type: string }
              metadata: { type: object, properties: { name: { type: string, maxLength: 20 } } }
              spec:
                type: object
                required: [size]
                oneOf: [{ required: [mode] }, { properties: { size: { minimum: 2 } } }]
                properties:
                  size: { type: integer, format: int32, minimum: 1, maximum: 9, default: 1 }
                  mode: { type: string, enum: [fast, slow], default: fast, pattern: '^[a-z]+$', description: a }
                  port: { x-kubernetes-int-or-string: true, anyOf: [{ type: integer }, { type: string }] }
                  labels: { type: object, additionalProperties: { type: string }, x-kubernetes-map-type: atomic }
                  tags: { type: array, items: { type: string }, x-kubernetes-list-type: set, maxItems: 5 }
                  inner:
                    { type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true }
                  note:
                    type: string
                    nullable: true
                    x-kubernetes-validations: [{ rule: 'true', message: a, reason: FieldValueForbidden }]
                  parts:
                    type: array
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [name]
                    items: { type: object, required: [name], properties: { name: { type: string } } }
