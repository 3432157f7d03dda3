import { applyEdits, type FieldEdit } from '../engine/edit';
import { at, type JsonObject, listAt, stringAt } from '../engine/json';
import { entriesOf } from '../engine/managed-fields';
import { annotation, groupOf, type Identity, type KubeObject } from '../engine/object';
import { fieldPath } from '../engine/path';
import { assignment } from '../engine/path-edits';
import type { Target } from '../engine/write';
import { adoptEntries } from '../engine/writes/adopt';
import { replace } from '../engine/writes/update';
import type { Applier, Ignoring, Prediction } from './applier';
import { applyIgnoreRules } from './argocd-ignore';
import { ignoreRulesOf } from './argocd-rules';
import { trackingOf } from './argocd-tracking';
import { kubectl } from './kubectl';
import { withMarks } from './marks';
import { orRecreate } from './recreate';

export const ARGO_MANAGER = 'argocd-controller';
/** A replace names no manager, so the server takes the program's name. */
export const ARGO_REPLACER = 'argocd-application-controller';
const RESPECT = 'RespectIgnoreDifferences=true';

/** One Argo CD sync of one object. */
export interface Sync {
  application?: KubeObject;
  /** The data of argocd-cm, each value parsed. */
  settings?: JsonObject;
  /** The user's word on the mode. It beats every sync option. */
  serverSide?: boolean;
  manifest: KubeObject;
  live: KubeObject | undefined;
}

type Mode = 'client-side' | 'server-side' | 'replace';

export function argocd(sync: Sync): Applier {
  const { application } = sync;
  const mode = modeOf(sync);
  const send: Applier['predict'] = (manifest, target) => predict(sync, mode, manifest, target);
  return {
    tool: 'argocd',
    serverSide: mode === 'server-side',
    manager: mode === 'replace' ? ARGO_REPLACER : ARGO_MANAGER,
    force: mode === 'server-side',
    subject: `An Argo CD sync${{ 'client-side': '', 'server-side': ' with ServerSideApply', replace: ' with Replace' }[mode]}`,
    heals: selfHeal(application),
    ignoring: application && ((...rule) => ignoring({ ...sync, application }, ...rule)),
    predict(manifest, target) {
      if (mode === 'server-side' || option(sync, 'Force') !== true) return send(manifest, target);
      if (
        mode !== 'replace' ||
        !target.live ||
        ['Namespace', 'CustomResourceDefinition'].includes(target.kind.resource.kind)
      ) {
        return orRecreate(send, 'Force=true', manifest, target);
      }
      const created = send(manifest, { ...target, live: undefined });
      return { ...created, request: undefined, recreates: 'Replace=true and Force=true are both set' };
    },
  };
}

function predict(sync: Sync, mode: Mode, manifest: KubeObject, target: Target): Prediction {
  const tracked = withMarks(manifest, trackingOf({ ...sync, manifest }));
  const rules = ignoreRulesOf(sync, manifest);
  const { desired, ignored, doubt } = applyIgnoreRules(
    rules,
    option(sync, 'RespectIgnoreDifferences') === true,
    tracked,
    target,
  );
  if (doubt) return { sent: desired, result: { status: 'unknown', why: doubt } };
  if (mode === 'replace') {
    const request = { type: target.live ? 'replace' : 'create', body: desired } as const;
    return { sent: desired, ignored, request, result: replace(desired, target, { manager: ARGO_REPLACER }) };
  }
  const serverSide = mode === 'server-side';
  const { object: live, adopted } = serverSide ? migrate(sync, target.live) : { object: target.live, adopted: [] };
  const applied = kubectl({ serverSide, manager: ARGO_MANAGER, force: true }).predict(desired, { ...target, live });
  return { ...applied, ignored, adopted: [...new Set([...adopted, ...(applied.adopted ?? [])])] };
}

/** Argo CD's own move to server-side apply, which comes before the one that is built into kubectl. */
function migrate(sync: Sync, live: KubeObject | undefined): { object: KubeObject | undefined; adopted: string[] } {
  if (!live || option(sync, 'ClientSideApplyMigration') === false) return { object: live, adopted: [] };
  const from =
    annotation(sync.application, 'argocd.argoproj.io/client-side-apply-migration-manager') ||
    'kubectl-client-side-apply';
  return adoptEntries(live, ARGO_MANAGER, ({ manager, operation }) => manager === from && operation === 'Update');
}

function modeOf(sync: Sync): Mode {
  if (sync.serverSide !== undefined) return sync.serverSide ? 'server-side' : 'client-side';
  if (option(sync, 'Replace') ?? annotatedOptions(sync.live).includes('Replace=true')) return 'replace';
  const serverSide = option(sync, 'ServerSideApply');
  if (serverSide !== undefined || sync.application) return serverSide ? 'server-side' : 'client-side';
  // With no Application to read, the newest of Argo CD's entries shows how it last synced.
  const own = entriesOf(sync.live).filter(
    ({ manager, subresource }) => !subresource && [ARGO_MANAGER, ARGO_REPLACER].includes(manager),
  );
  const [last] = own.toSorted((a, b) => (b.time ?? '').localeCompare(a.time ?? ''));
  return last?.manager === ARGO_REPLACER ? 'replace' : last?.operation === 'Apply' ? 'server-side' : 'client-side';
}

/** A sync option: the object's own annotation beats the Application. */
function option({ application, manifest }: Sync, name: string): boolean | undefined {
  const options = [...annotatedOptions(manifest), ...listAt(application, 'spec', 'syncPolicy', 'syncOptions')];
  const given = options.find((text) => text === `${name}=true` || text === `${name}=false`);
  return given === undefined ? undefined : given === `${name}=true`;
}

function annotatedOptions(object: KubeObject | undefined): string[] {
  return (annotation(object, 'argocd.argoproj.io/sync-options') ?? '').split(',').map((text) => text.trim());
}

function selfHeal(application: KubeObject | undefined): string | undefined {
  const automated = at(application, 'spec', 'syncPolicy', 'automated');
  if (at(automated, 'selfHeal') !== true || at(automated, 'enabled') === false) return undefined;
  const name = stringAt(application, 'metadata', 'name') ?? '';
  return `The Argo CD Application \`${name}\` has self-heal on: it undoes a manual change to this field within seconds.`;
}

function ignoring(
  sync: Sync & { application: KubeObject },
  identity: Identity,
  pointer: string,
  manager?: string,
): Ignoring {
  const { application } = sync;
  const fields: JsonObject = manager ? { managedFieldsManagers: [manager] } : { jsonPointers: [pointer] };
  const rule = { group: groupOf(identity.apiVersion), kind: identity.kind, name: identity.name, ...fields };
  const append = (value: JsonObject | string, ...list: string[]): FieldEdit => {
    const { length } = listAt(application, ...list);
    return length > 0
      ? { op: 'set', pointer: [...list, length], value }
      : assignment(application, fieldPath(...list), [value]);
  };
  const respects = listAt(application, 'spec', 'syncPolicy', 'syncOptions').includes(RESPECT);
  const edits = [
    append(rule, 'spec', 'ignoreDifferences'),
    ...(respects ? [] : [append(RESPECT, 'spec', 'syncPolicy', 'syncOptions')]),
  ];
  return { applier: argocd({ ...sync, application: applyEdits(application, edits) }), governor: application, edits };
}
