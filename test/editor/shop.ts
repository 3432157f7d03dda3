import type { ControlPlane } from '../support/control-plane';

export const AS_CI = ['apply', '--server-side', '--field-manager=ci'];

export function deployment(name: string): string {
  return `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${name}
  namespace: default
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
        - name: app
          image: nginx:1.27
`;
}

/** The write that an autoscaler makes. */
export async function autoscale(plane: ControlPlane, name: string, replicas: number): Promise<void> {
  const path = `/apis/apps/v1/namespaces/default/deployments/${name}/scale?fieldManager=kube-controller-manager`;
  const { status, text } = await plane.request('PATCH', path, { spec: { replicas } }, 'application/merge-patch+json');
  if (status !== 200) throw new Error(text);
}

/** A Deployment that `ci` applied with 3 replicas, and that an autoscaler then took to 5. */
export async function contested(plane: ControlPlane, name: string): Promise<string> {
  await plane.must([...AS_CI, '-f', '-'], deployment(name));
  await plane.must(['autoscale', 'deployment', name, '--min=2', '--max=10']);
  await autoscale(plane, name, 5);
  return deployment(name);
}
