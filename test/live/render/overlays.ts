import { kustomize } from '../../../scripts/programs';
import type { RenderEnvironment } from '../../../server/src/render/environment';
import { renderKustomization } from '../../../server/src/render/kustomize/render';
import { Workspace } from '../../render/workspace';

const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          image: nginx:1.26
          imagePullPolicy: Always
          args: [--base]
          env:
            - name: MODE
              value: base
`;

export const patch = (spec: string) =>
  `apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec:\n${spec}\n`;

/** A workspace with base/ and an overlay on it in overlays/prod/. */
export class Overlay extends Workspace {
  constructor(kustomization = '', files: Record<string, string> = {}) {
    super({
      'base/kustomization.yaml': 'resources:\n  - web.yaml\n',
      'base/web.yaml': DEPLOYMENT,
      'overlays/prod/kustomization.yaml': `resources:\n  - ../../base\n${kustomization}`,
      ...files,
    });
  }

  render(environment: Partial<RenderEnvironment> = {}) {
    return renderKustomization(
      this.path('overlays/prod'),
      this.environment({ kustomizePath: kustomize(), ...environment }),
    );
  }
}
