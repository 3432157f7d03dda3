import { at, listAt, stringAt } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import type { LastDeploy } from '../../units/unit';
import { identityIn } from './tracked';

/** Undefined unless Argo CD has found a live Application in sync, with no error. */
export function settledOf(application: KubeObject | undefined): LastDeploy | undefined {
  const status = at(application, 'status');
  const isSynced = (stringAt(status, 'sync', 'status') ?? 'Synced') === 'Synced';
  const isDone = (stringAt(status, 'operationState', 'phase') ?? 'Succeeded') === 'Succeeded';
  const hasError = listAt(status, 'conditions').some((condition) => stringAt(condition, 'type')?.endsWith('Error'));
  if (!isSynced || !isDone || hasError || at(status, 'resources') === undefined) return undefined;
  return { objects: listAt(status, 'resources').map(identityIn), commit: stringAt(status, 'sync', 'revision') };
}
