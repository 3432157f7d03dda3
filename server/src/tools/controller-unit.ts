import { identityKey, identityOf } from '../engine/object';
import type { Definition, Flags, UnitInfo } from '../units/unit';

/** The unit that a Flux or Argo CD object stands for. Its entry is empty if only the cluster has that object. */
export function controllerUnit(definition: Definition, flags: Flags): UnitInfo {
  const identity = identityOf(definition.object);
  return {
    key: identityKey(identity),
    name: `the ${identity.kind} ${[identity.namespace, identity.name].filter(Boolean).join('/')}`,
    identity,
    entry: definition.manifest?.locate([])[0].file ?? '',
    flags,
    deployedBy: definition,
  };
}
