import { at, listAt, stringAt } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import type { LastDeploy } from '../../units/unit';
import { inventoryOf } from './inventory';

/** Undefined unless the controller has applied a Kustomization or a HelmRelease as it stands, and has not failed since. */
export function settledOf(definition: KubeObject): LastDeploy | undefined {
  const { status } = definition;
  const ready = listAt(status, 'conditions').find((condition) => at(condition, 'type') === 'Ready');
  const hasInventory = at(status, 'inventory') !== undefined;
  const observed = at(ready, 'observedGeneration');
  if (ready ? at(ready, 'status') !== 'True' : !hasInventory) return undefined;
  if (observed !== undefined && observed !== at(definition, 'metadata', 'generation')) return undefined;
  return {
    objects: hasInventory ? inventoryOf(definition) : undefined,
    commit: /[0-9a-f]{40,64}$/.exec(stringAt(status, 'lastAppliedRevision') ?? '')?.[0],
    missesDrift: true,
  };
}
