import { listAt, stringAt } from '../../engine/json';
import { identityKey, identityOf, type KubeObject } from '../../engine/object';
import type { Repository } from '../../units/tool';
import type { Definition, Unit } from '../../units/unit';

/** The unit that an Application or an ApplicationSet stands for. */
export function controllerUnit(definition: Definition, { flags }: Repository, render: Unit['render']): Unit {
  const identity = identityOf(definition.object);
  return {
    key: identityKey(identity),
    name: `the ${identity.kind} ${[identity.namespace, identity.name].filter(Boolean).join('/')}`,
    identity,
    entry: definition.manifest?.locate([])[0].file ?? '',
    flags,
    deployedBy: definition,
    render,
  };
}

/** The name of the ApplicationSet that has generated an Application. */
export function setOwning(application: KubeObject): string | undefined {
  const owners = listAt(application, 'metadata', 'ownerReferences');
  return stringAt(
    owners.find((owner) => stringAt(owner, 'kind') === 'ApplicationSet'),
    'name',
  );
}
