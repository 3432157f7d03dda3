import { withControllersNotes } from '../../../engine/bookkeeping';
import { applyEdits, type FieldEdit } from '../../../engine/edit';
import { at, type Json, type JsonObject, listAt, stringAt } from '../../../engine/json';
import { annotation, groupOf, type Identity, identityOf, type KubeObject } from '../../../engine/object';
import { fieldPath } from '../../../engine/path';
import { assignment } from '../../../engine/path-edits';
import type { Problem, Target } from '../../../engine/write';
import { adoptEntries } from '../../../engine/writes/adopt';
import { lastAppliedOf } from '../../../engine/writes/last-applied';
import type { LiveTarget } from '../../../engine/writes/patch';
import { replace } from '../../../engine/writes/update';
import { kubectl } from '../../kubectl/send/apply';
import { type Applier, type Ignoring, orRecreate, type Prediction } from '../../send/applier';
import { doubtAbout, ignoredFields, withLiveValues } from '../../send/ignore-rules';
import { withMarks } from '../../send/marks';
import { changesNothing, hasValuesOf, isInSync } from './compare';
import { hookOf, isMeantToLast, withoutHookFinalizer } from './hooks';
import {
  ARGO_MANAGER,
  ARGO_REPLACER,
  ARGO_WRITERS,
  isAutomated,
  isForced,
  type Mode,
  modeOf,
  optionsOf,
  type Sync,
  SYNC_OPTIONS,
} from './options';
import { projectObjection } from './project';
import { respecting } from './respect';
import { ignoreRulesOf } from './rules';
import { rivalOf, trackingOf } from './tracking';
import { asWrittenBack } from './written-back';

/** Where an object is refused for `Force=true` with ServerSideApply. That shows only when it is sent. */
export const FORCE_PATH = fieldPath('metadata', 'annotations', SYNC_OPTIONS);
const RESPECT = 'RespectIgnoreDifferences=true';
const RBAC = 'rbac.authorization.k8s.io/v1';
const AUTO_UPDATE = 'rbac.authorization.kubernetes.io/autoupdate';
const MIGRATION_MANAGER = 'argocd.argoproj.io/client-side-apply-migration-manager';
/** Deleting one of these would delete all that is in it. */
const NEVER_RECREATED = ['Namespace', 'CustomResourceDefinition'];
const COPIES_LISTS =
  'RespectIgnoreDifferences=true takes the whole list from the live object, for the sake of the ignored field in it. Change the live list too, or sync once without that option';
const RUNS_EACH_TIME =
  'it is a hook, and Argo CD makes its hooks anew at every sync, those that Helm runs only on install too. Remove its hook annotation, and order it with argocd.argoproj.io/sync-wave';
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
    aliases: ARGO_WRITERS,
    force: mode === 'server-side',
    subject: SUBJECTS[mode],
    namespaceAdvice: namespaceAdvice(sync),
    heals: application && selfHeal(application),
    ignoring: application && !sync.isGenerated ? (...rule) => ignoring({ ...sync, application }, ...rule) : undefined,
    predict: (manifest, target) => predict({ ...sync, manifest, live: target.live }, mode, target),
  };
}

/** The namespace that a sync creates if it is missing: only the destination's, and only if it is told to. */
export function createdNamespace(application: KubeObject): string | undefined {
  const creates = optionsOf(application).includes('CreateNamespace=true');
  return (creates && stringAt(application, 'spec', 'destination', 'namespace')) || undefined;
}

function namespaceAdvice({ application, manifest }: Sync): string | undefined {
  const { namespace } = identityOf(manifest);
  if (!application || createdNamespace(application) === namespace) return undefined;
  return stringAt(application, 'spec', 'destination', 'namespace') === namespace
    ? "Add CreateNamespace=true to the Application's syncOptions, or add a Namespace to its sources"
    : "Add a Namespace to the Application's sources. CreateNamespace=true makes only the destination's";
}

function predict(sync: Sync, mode: Mode, target: Target): Prediction {
  const { manifest, live } = sync;
  const tracked = withMarks(manifest, trackingOf(sync));
  const objection = objectionTo(sync, mode);
  if (objection) return { sent: tracked, result: { status: 'invalid', problems: [objection] } };
  if (!live) return send(sync, mode, tracked, target);
  const liveTarget = { ...target, live };
  if (hookOf(manifest)?.isRemade) return remade(sync, mode, tracked, liveTarget);
  // Ignore rules and ApplyOutOfSyncOnly hold only for what Argo CD compares, which is neither a hook nor this Namespace.
  if (hookOf(manifest)) return update(sync, mode, tracked, { ...target, live: withoutHookFinalizer(live) });
  if (sync.isImplied) return impliedNamespace(sync, mode, tracked, liveTarget);

  const options = optionsOf(sync.application);
  const ignored = ignoredFields(ignoreRulesOf(sync, manifest), options.includes(RESPECT), tracked, liveTarget);
  const why = doubtAbout(ignored);
  if (why) return { sent: tracked, result: { status: 'unknown', why } };
  const hidden = ignored.filter(({ certain }) => certain).map(({ path }) => path);
  if (options.includes('ApplyOutOfSyncOnly=true') && isInSync(sync, liveTarget)) {
    const left = ignored.map((field) => ({ ...field, respected: true }));
    return { ...leftAsItIs(withLiveValues(tracked, live, hidden), live), ignored: left };
  }
  if (!options.includes(RESPECT)) return { ...update(sync, mode, tracked, target), ignored };
  const { desired, meant, losesEdits } = respecting(tracked, liveTarget, hidden);
  const prediction = { ...update(sync, mode, desired, target), ignored };
  return losesEdits ? { ...prediction, sent: meant, leavesAlone: COPIES_LISTS } : prediction;
}

function leftAsItIs(sent: KubeObject, live: KubeObject): Prediction {
  return { sent, base: lastAppliedOf(live), result: { status: 'stored', object: live } };
}

/** Several Applications may give one namespace the same metadata. They do not fight over it. */
function impliedNamespace(sync: Sync, mode: Mode, desired: KubeObject, target: LiveTarget): Prediction {
  const prediction = send(sync, mode, desired, target);
  return { ...prediction, skips: mode === 'server-side' && hasValuesOf(prediction.result, target.live) };
}

/** Why Argo CD itself fails the sync, before it sends anything. */
function objectionTo(sync: Sync, mode: Mode): Problem | undefined {
  if (sync.lacksNamespace) {
    const detail = "is missing, and the Application's destination has none. Add one of the two";
    return { cause: 'tool', path: fieldPath('metadata', 'namespace'), detail };
  }
  const forbidden = sync.project && projectObjection(sync.project, sync.manifest, sync.application);
  if (forbidden) return forbidden;
  const rival = optionsOf(sync.application).includes('FailOnSharedResource=true') && !sync.isImplied && rivalOf(sync);
  if (rival && !hookOf(sync.manifest)) {
    const detail = `names an object of the Application ${rival}, and FailOnSharedResource=true is set. Release it from that one first`;
    return { cause: 'tool', path: fieldPath('metadata', 'name'), detail };
  }
  if (mode !== 'server-side' || !isForced(sync)) return undefined;
  const detail = 'has Force=true, which cannot be used with ServerSideApply=true. Remove it, or add Replace=true';
  return { cause: 'tool', path: FORCE_PATH, detail };
}

function update(sync: Sync, mode: Mode, desired: KubeObject, target: Target): Prediction {
  const sendTo = (where: Target): Prediction => send(sync, mode, desired, where);
  const anew = (recreates: string): Prediction => ({
    ...sendTo({ ...target, live: undefined }),
    request: undefined,
    recreates,
  });
  if (mode === 'client-side' && changesRole(desired, target)) {
    return anew('its roleRef changes, which no update can do');
  }
  if (!isForced(sync)) return sendTo(target);
  if (mode === 'client-side') return orRecreate(sendTo, 'Force=true', target);
  const isKept = NEVER_RECREATED.includes(target.kind.resource.kind);
  return isKept ? sendTo(target) : anew('Replace=true and Force=true are both set');
}

/** Before a client-side apply, `kubectl auth reconcile` deletes a binding whose role changes, unless it is protected. */
function changesRole(desired: KubeObject, { live }: Target): boolean {
  if (desired.apiVersion !== RBAC || annotation(live, AUTO_UPDATE) === 'false') return false;
  return ['kind', 'name'].some((key) => at(desired, 'roleRef', key) !== at(live, 'roleRef', key));
}

/**
 * Every sync deletes the hook and creates it again. For most hooks that is a matter of course, and a change only if the
 * new one differs from the last.
 */
function remade(sync: Sync, mode: Mode, desired: KubeObject, target: LiveTarget): Prediction {
  const created = { ...send(sync, mode, desired, { ...target, live: undefined }), request: undefined };
  if (!hookOf(target.live)) return { ...created, recreates: 'it becomes a hook' };
  if (isMeantToLast(desired)) return { ...created, recreates: RUNS_EACH_TIME };
  const isSame = created.result.status === 'stored' && changesNothing(desired, target, mode === 'server-side');
  return isSame ? leftAsItIs(desired, target.live) : { ...created, base: lastAppliedOf(target.live) };
}

/** The request, and then what Argo CD's and Kubernetes' own controllers write back at once. */
function send(sync: Sync, mode: Mode, desired: KubeObject, target: Target): Prediction {
  const prediction = mode === 'replace' ? replaced(desired, target) : applied(sync, mode, desired, target);
  const { result, sent, base } = prediction;
  if (result.status !== 'stored') return prediction;
  const object = asWrittenBack(result.object, target.live, base);
  if (object === result.object) return prediction;
  return { ...prediction, sent: asWrittenBack(sent, target.live, base), result: { ...result, object } };
}

function replaced(desired: KubeObject, target: Target): Prediction {
  const request = { type: target.live ? 'replace' : 'create', body: desired } as const;
  const noted = withControllersNotes(desired, target.live);
  return { sent: desired, request, result: replace(noted, target, { manager: ARGO_REPLACER }) };
}

function applied(sync: Sync, mode: Mode, desired: KubeObject, target: Target): Prediction {
  const serverSide = mode === 'server-side';
  const migrated = serverSide && target.live ? migrate(sync, target.live) : { object: target.live, adopted: [] };
  const applier = kubectl({ serverSide, manager: ARGO_MANAGER, force: true, lenient: true });
  const prediction = applier.predict(desired, { ...target, live: migrated.object });
  return { ...prediction, adopted: [...new Set([...migrated.adopted, ...(prediction.adopted ?? [])])] };
}

/** Argo CD's own move to server-side apply, which comes before the one that is built into kubectl. */
function migrate({ application }: Sync, live: KubeObject): { object: KubeObject; adopted: string[] } {
  if (optionsOf(application).includes('ClientSideApplyMigration=false')) return { object: live, adopted: [] };
  const from = annotation(application, MIGRATION_MANAGER) || 'kubectl-client-side-apply';
  return adoptEntries(live, ARGO_MANAGER, ({ manager, operation }) => manager === from && operation === 'Update');
}

function selfHeal(application: KubeObject): string | undefined {
  if (!isAutomated(application, 'selfHeal')) return undefined;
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
  if (!optionsOf(application).includes(RESPECT)) {
    edits.push(appending(application, ['spec', 'syncPolicy', 'syncOptions'], RESPECT));
  }
  return { applier: argocd({ ...sync, application: applyEdits(application, edits) }), definition: application, edits };
}

function appending(object: KubeObject, list: string[], value: Json): FieldEdit {
  const { length } = listAt(object, ...list);
  if (length === 0) return assignment(object, fieldPath(...list), [value]);
  return { op: 'set', pointer: [...list, length], value };
}
