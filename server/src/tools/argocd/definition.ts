import { listAt, stringAt } from '../../engine/json';
import type { KubeObject } from '../../engine/object';

/** The name of the ApplicationSet that has generated an Application. */
export function setOwning(application: KubeObject): string | undefined {
  const owners = listAt(application, 'metadata', 'ownerReferences');
  return stringAt(
    owners.find((owner) => stringAt(owner, 'kind') === 'ApplicationSet'),
    'name',
  );
}
