import { at } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import type { Step } from '../../plan/step';
import { NAMESPACES, type World } from '../../world/world';
import { createdNamespaceSteps } from '../created-namespace';
import { asideApplier } from './helm-release-applier';
import type { ReleaseState } from './helm-release-state';

/** The Namespace that an install sends first, under `createNamespace`. */
export function createdNamespace({ object: { spec }, isUpgrade, chart }: ReleaseState): KubeObject[] {
  if (isUpgrade || at(spec, 'install', 'createNamespace') !== true || !at(spec, 'targetNamespace')) return [];
  const name = chart.namespace;
  return [{ apiVersion: 'v1', kind: NAMESPACES.kind, metadata: { name, labels: { name } }, spec: {} }];
}

/** The step for that Namespace. Only a server-side install writes to one that exists. */
export async function namespaceSteps(state: ReleaseState, world: World): Promise<Step[]> {
  const [manifest] = createdNamespace(state);
  if (!manifest) return [];
  const { object: definition, isServerSide } = state;
  const applier = asideApplier({}, isServerSide);
  return createdNamespaceSteps({ manifest, definition, applier, isAlwaysSent: isServerSide }, world);
}
