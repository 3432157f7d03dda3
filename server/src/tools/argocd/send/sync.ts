import { applyEdits, type FieldEdit } from '../../../engine/edit';
import { at, type Json, type JsonObject, listAt } from '../../../engine/json';
import { annotation, groupOf, type Identity, identityOf, type KubeObject } from '../../../engine/object';
import { fieldPath } from '../../../engine/path';
import { assignment } from '../../../engine/path-edits';
import type { Target } from '../../../engine/write';
import { adoptEntries } from '../../../engine/writes/adopt';
import { replace } from '../../../engine/writes/update';
import { kubectl } from '../../kubectl/send/apply';
import { type Applier, type Ignoring, orRecreate, type Prediction } from '../../send/applier';
import { doubtAbout, ignoredFields, withLiveValues } from '../../send/ignore-rules';
import { withMarks } from '../../send/marks';
import { ARGO_MANAGER, ARGO_REPLACER, type Mode, modeOf, type Sync, syncOption } from './options';
import { ignoreRulesOf } from './rules';
import { trackingOf } from './tracking';

const RESPECT = 'RespectIgnoreDifferences';
const MIGRATION_MANAGER = 'argocd.argoproj.io/client-side-apply-migration-manager';
/** Deleting one of these would delete all that is in it. */
const NEVER_RECREATED = ['Namespace', 'CustomResourceDefinition'];
const SUBJECTS: Record<Mode, string> = {
  'client-side': 'An Argo CD sync',
  'server-side': 'An Argo CD sync with ServerSideApply',
  replace: 'An Argo CD sync with Replace',
};

export function argocd(sync: Sync): Applier {
  const { application } = sync;
  const mode = modeOf(sync);
  return {
    tool: 'argocd',
    serverSide: mode === 'server-side',
    manager: mode === 'replace' ? ARGO_REPLACER : ARGO_MANAGER,
    force: mode === 'server-side',
    subject: SUBJECTS[mode],
    heals: application && selfHeal(application),
    ignoring: application && ((...rule) => ignoring({ ...sync, application }, ...rule)),
    predict: (manifest, target) => predict(sync, mode, manifest, target),
  };
}

function predict(sync: Sync, mode: Mode, manifest: KubeObject, target: Target): Prediction {
  const { live } = target;
  const tracked = withMarks(manifest, trackingOf({ ...sync, manifest }));
  if (!live) return send(sync, mode, tracked, target);

  const respected = syncOption(sync, RESPECT) === true;
  const ignored = ignoredFields(ignoreRulesOf(sync, manifest), respected, tracked, { ...target, live });
  const why = doubtAbout(ignored);
  if (why) return { sent: tracked, result: { status: 'unknown', why } };
  const kept = ignored.filter(({ certain }) => respected && certain).map(({ path }) => path);
  const forces = syncOption(sync, 'Force') === true;
  return { ...(forces ? sendByForce : send)(sync, mode, withLiveValues(tracked, live, kept), target), ignored };
}

/** `Force=true` deletes the object and creates it again: always under Replace, and else if the patch is refused. */
function sendByForce(sync: Sync, mode: Mode, desired: KubeObject, target: Target): Prediction {
  const sendTo = (where: Target): Prediction => send(sync, mode, desired, where);
  if (mode === 'client-side') return orRecreate(sendTo, 'Force=true', target);
  if (mode === 'server-side' || NEVER_RECREATED.includes(target.kind.resource.kind)) return sendTo(target);
  const created = sendTo({ ...target, live: undefined });
  return { ...created, request: undefined, recreates: 'Replace=true and Force=true are both set' };
}

function send(sync: Sync, mode: Mode, desired: KubeObject, target: Target): Prediction {
  if (mode === 'replace') {
    const request = { type: target.live ? 'replace' : 'create', body: desired } as const;
    return { sent: desired, request, result: replace(desired, target, { manager: ARGO_REPLACER }) };
  }
  const serverSide = mode === 'server-side';
  const migrated = serverSide && target.live ? migrate(sync, target.live) : { object: target.live, adopted: [] };
  const applier = kubectl({ serverSide, manager: ARGO_MANAGER, force: true });
  const applied = applier.predict(desired, { ...target, live: migrated.object });
  return { ...applied, adopted: [...new Set([...migrated.adopted, ...(applied.adopted ?? [])])] };
}

/** Argo CD's own move to server-side apply, which comes before the one that is built into kubectl. */
function migrate(sync: Sync, live: KubeObject): { object: KubeObject; adopted: string[] } {
  if (syncOption(sync, 'ClientSideApplyMigration') === false) return { object: live, adopted: [] };
  const from = annotation(sync.application, MIGRATION_MANAGER) || 'kubectl-client-side-apply';
  return adoptEntries(live, ARGO_MANAGER, ({ manager, operation }) => manager === from && operation === 'Update');
}

function selfHeal(application: KubeObject): string | undefined {
  const automated = at(application, 'spec', 'syncPolicy', 'automated');
  if (at(automated, 'selfHeal') !== true || at(automated, 'enabled') === false) return undefined;
  const { name } = identityOf(application);
  return `The Argo CD Application \`${name}\` has self-heal on: it undoes a manual change to this field within seconds.`;
}

function ignoring(
  sync: Sync & { application: KubeObject },
  { apiVersion, kind, namespace, name }: Identity,
  pointer: string,
  manager?: string,
): Ignoring {
  const { application } = sync;
  const selector: JsonObject = manager ? { managedFieldsManagers: [manager] } : { jsonPointers: [pointer] };
  const rule = { group: groupOf(apiVersion), kind, name, ...(namespace && { namespace }), ...selector };
  const edits = [appending(application, ['spec', 'ignoreDifferences'], rule)];
  if (!syncOption(sync, RESPECT)) {
    edits.push(appending(application, ['spec', 'syncPolicy', 'syncOptions'], `${RESPECT}=true`));
  }
  return { applier: argocd({ ...sync, application: applyEdits(application, edits) }), governor: application, edits };
}

function appending(object: KubeObject, list: string[], value: Json): FieldEdit {
  const { length } = listAt(object, ...list);
  if (length === 0) return assignment(object, fieldPath(...list), [value]);
  return { op: 'set', pointer: [...list, length], value };
}
