import { listAt } from '../../../engine/json';
import { entriesOf } from '../../../engine/managed-fields';
import { annotation, type KubeObject } from '../../../engine/object';
import type { Tracked } from './tracking';

export const ARGO_MANAGER = 'argocd-controller';
/** A replace names no manager, so the server takes the program's name. */
export const ARGO_REPLACER = 'argocd-application-controller';

/** One Argo CD sync of one object. */
export interface Sync extends Tracked {
  /** The user's word on the mode. It beats every sync option. */
  serverSide?: boolean;
}

export type Mode = 'client-side' | 'server-side' | 'replace';

export function modeOf(sync: Sync): Mode {
  const applying = (serverSide: boolean): Mode => (serverSide ? 'server-side' : 'client-side');
  if (sync.serverSide !== undefined) return applying(sync.serverSide);
  if (syncOption(sync, 'Replace') ?? annotatedOptions(sync.live).includes('Replace=true')) return 'replace';
  const serverSide = syncOption(sync, 'ServerSideApply');
  return serverSide === undefined && !sync.application ? lastMode(sync.live) : applying(serverSide ?? false);
}

/** The object's own annotation beats the Application. */
export function syncOption({ application, manifest }: Sync, name: string): boolean | undefined {
  const options = [...annotatedOptions(manifest), ...listAt(application, 'spec', 'syncPolicy', 'syncOptions')];
  const given = options.find((text) => text === `${name}=true` || text === `${name}=false`);
  return given === undefined ? undefined : given === `${name}=true`;
}

function annotatedOptions(object: KubeObject | undefined): string[] {
  return (annotation(object, 'argocd.argoproj.io/sync-options') ?? '').split(',').map((text) => text.trim());
}

/** With no Application to read, the newest of Argo CD's entries shows how it last synced. */
function lastMode(live: KubeObject | undefined): Mode {
  const [last] = entriesOf(live)
    .filter(({ manager, subresource }) => !subresource && [ARGO_MANAGER, ARGO_REPLACER].includes(manager))
    .toSorted((a, b) => (b.time ?? '').localeCompare(a.time ?? ''));
  if (last?.manager === ARGO_REPLACER) return 'replace';
  return last?.operation === 'Apply' ? 'server-side' : 'client-side';
}
