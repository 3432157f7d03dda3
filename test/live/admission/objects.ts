/* Small objects for the tests of admission. None names a namespace. */

const REGISTRATION = 'admissionregistration.k8s.io/v1';

export const object = (apiVersion: string, kind: string, name: string, rest: object = {}): any => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});

export const configMap = (name: string, data: object) => object('v1', 'ConfigMap', name, { data });

export const claim = (name: string, storage: string) =>
  object('v1', 'PersistentVolumeClaim', name, {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
  });

export const service = (name: string, spec: object) =>
  object('v1', 'Service', name, { spec: { ports: [{ port: 80 }], ...spec } });

export function deployment(name: string, replicas: number, podSpec: object = {}) {
  const labels = { app: name };
  const containers = [{ name: 'web', image: 'shop:1', resources: { requests: { memory: '1Gi' } } }];
  const template = { metadata: { labels }, spec: { containers, ...podSpec } };
  return object('apps/v1', 'Deployment', name, { spec: { replicas, selector: { matchLabels: labels }, template } });
}

/** Takes in one resource, in one namespace. */
export function matching(resource: string, namespace: string) {
  const rule = {
    apiGroups: ['*'],
    apiVersions: ['*'],
    resources: [resource],
    operations: ['CREATE', 'UPDATE', 'DELETE'],
  };
  return { rules: [rule], namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } } };
}

/** A policy and its binding, both named after the namespace that they hold for. */
export function policy(resource: string, namespace: string, spec: object, binding: object = {}) {
  const { rules, namespaceSelector } = matching(resource, namespace);
  const matchConstraints = { resourceRules: rules, namespaceSelector };
  return [
    object(REGISTRATION, 'ValidatingAdmissionPolicy', namespace, { spec: { matchConstraints, ...spec } }),
    object(REGISTRATION, 'ValidatingAdmissionPolicyBinding', namespace, {
      spec: { policyName: namespace, validationActions: ['Deny'], ...binding },
    }),
  ];
}

export function webhook(namespace: string, clientConfig: object, more: object = {}) {
  const hook = { name: 'guard.example.com', admissionReviewVersions: ['v1'], sideEffects: 'None', clientConfig };
  const webhooks = [{ ...hook, ...matching('configmaps', namespace), ...more }];
  return object(REGISTRATION, 'ValidatingWebhookConfiguration', namespace, { webhooks });
}

export function widgetDefinition(group: string, version: object = {}) {
  const items = { type: 'object', properties: { path: { type: 'string' } } };
  const spec = { type: 'object', properties: { size: { type: 'integer' }, routes: { type: 'array', items } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  const versions = [{ name: 'v1', served: true, storage: true, schema, ...version }];
  return object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `widgets.${group}`, {
    spec: { group, scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions },
  });
}
