/** A Deployment as teams write them, in 48 lines. */
export function deployment(namespace: string, name: string, tag = '1.0.0'): string {
  return `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
  namespace: ${namespace}
  labels:
    app.kubernetes.io/name: ${name}
    app.kubernetes.io/part-of: shop
spec:
  replicas: 3
  selector:
    matchLabels:
      app: ${name}
  template:
    metadata:
      labels:
        app: ${name}
      annotations:
        prometheus.io/scrape: "true"
    spec:
      securityContext:
        runAsNonRoot: true
      containers:
        - name: server
          image: registry.example/shop/server:${tag}
          args: ["--port=8080", "--log=json"]
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: REGION
              value: west
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          resources:
            requests:
              cpu: 100m
              memory: 64Mi
            limits:
              cpu: 500m
              memory: 128Mi
          readinessProbe:
            httpGet:
              path: /ready
              port: http
            periodSeconds: 5
`;
}

/** With its separator it takes 20 lines, so 500 make 10,000. */
export function shortDeployment(namespace: string, name: string, tag = '1.0.0'): string {
  return `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
  namespace: ${namespace}
spec:
  replicas: 3
  selector:
    matchLabels:
      app: ${name}
  template:
    metadata:
      labels:
        app: ${name}
    spec:
      containers:
        - name: server
          image: registry.example/shop/server:${tag}
          args: ["--port=8080"]
`;
}

export function configMap(namespace: string, name: string, keys: number, value: string): string {
  const data = Array.from({ length: keys }, (_, i) => `  key-${i}: ${value}-${i}\n`).join('');
  return `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n  namespace: ${namespace}\ndata:\n${data}`;
}

/** A CRD of 1 MB. Like a real one it is a deep schema, with much prose and some folded strings. */
export function largeDefinition(): string {
  return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: giants.example.com
spec:
  group: example.com
  scope: Namespaced
  names:
    kind: Giant
    plural: giants
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
${schema(' '.repeat(10), 4)}`;
}

function schema(indent: string, depth: number): string {
  const prose = `${indent}  This field tells the controller what to do.\n`.repeat(2);
  const head = `${indent}description: |-\n${prose}${indent}type: ${depth === 0 ? 'string' : 'object'}\n`;
  const pattern = `${indent}pattern: '^[a-z]+( or|\n${indent}  and)?$'\n`;
  if (depth === 0) return `${head}${indent}maxLength: 253\n${pattern}`;
  const properties = names(7, 'field').map((name) => `${indent}  ${name}:\n${schema(`${indent}    `, depth - 1)}`);
  return `${head}${indent}properties:\n${properties.join('')}`;
}

export function names(count: number, prefix = 'app-'): string[] {
  return Array.from({ length: count }, (_, i) => `${prefix}${i}`);
}

/** An entry of a kustomization's `patches`. */
export const PATCH = {
  target: { kind: 'Deployment' },
  patch: '- op: add\n  path: /spec/minReadySeconds\n  value: 5\n',
};
