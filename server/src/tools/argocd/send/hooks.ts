import { listAt, stringifyJson, withValue } from '../../../engine/json';
import { annotation, identityOf, type KubeObject, LAST_APPLIED, withAnnotation } from '../../../engine/object';
import { lastAppliedOf } from '../../../engine/writes/last-applied';
import { wordsIn } from './options';

const ARGO_HOOK = 'argocd.argoproj.io/hook';
const HOOK_FINALIZER = 'argocd.argoproj.io/hook-finalizer';
const HELM_HOOK = 'helm.sh/hook';
/** In their order. The last runs only if an earlier one fails. */
export const SYNC_PHASES = ['PreSync', 'Sync', 'PostSync', 'SyncFail'];
const ARGO_PHASES = [...SYNC_PHASES, 'PreDelete', 'PostDelete', 'Skip'];
const HELM_PHASES = new Map([
  ['pre-install', 'PreSync'],
  ['pre-upgrade', 'PreSync'],
  ['post-install', 'PostSync'],
  ['post-upgrade', 'PostSync'],
]);
const ARGO_POLICIES = ['BeforeHookCreation', 'HookSucceeded', 'HookFailed'];
const HELM_POLICIES = ['before-hook-creation', 'hook-succeeded', 'hook-failed'];
const ENDINGS = new Map<string, Ending>([
  ['HookSucceeded', 'success'],
  ['HookFailed', 'failure'],
]);
const HOLDERS = ['PersistentVolumeClaim', 'PersistentVolume', 'StatefulSet', 'Namespace', 'CustomResourceDefinition'];

/** How a sync ends. */
export type Ending = 'success' | 'failure';

/** What Argo CD makes of an object that is marked as its hook or as Helm's. */
export interface Hook {
  /** The phases of a sync in which it is applied. None for a test, for `Skip`, and for a hook on deletion. */
  phases: string[];
  /** Whether its last copy is deleted first. If not, it is applied over that copy like any other object. */
  isRemade: boolean;
  /** The endings after which its delete policy removes it. */
  removedAfter: Ending[];
}

export function hookOf(object: KubeObject): Hook | undefined {
  const helm = annotation(object, HELM_HOOK);
  if (annotation(object, ARGO_HOOK) === undefined && (helm === undefined || helm === 'crd-install')) return undefined;
  const own = wordsIn(object, ARGO_HOOK).filter((phase) => ARGO_PHASES.includes(phase));
  const named = own.length > 0 ? own : wordsIn(object, HELM_HOOK).flatMap((event) => HELM_PHASES.get(event) ?? []);
  const policies = [
    ...wordsIn(object, 'argocd.argoproj.io/hook-delete-policy').map((word) => ARGO_POLICIES.indexOf(word)),
    ...wordsIn(object, 'helm.sh/hook-delete-policy').map((word) => HELM_POLICIES.indexOf(word)),
  ].flatMap((index) => ARGO_POLICIES[index] ?? []);
  return {
    phases: SYNC_PHASES.filter((phase) => named.includes(phase)),
    isRemade: policies.length === 0 || policies.includes('BeforeHookCreation'),
    removedAfter: policies.flatMap((policy) => ENDINGS.get(policy) ?? []),
  };
}

/** Whether deleting a hook loses something: it holds data or other objects, or it is a Secret that Helm makes only once. */
export function isMeantToLast(object: KubeObject): boolean {
  const { kind } = identityOf(object);
  if (kind !== 'Secret') return HOLDERS.includes(kind);
  const isHelms = annotation(object, ARGO_HOOK) === undefined;
  return isHelms && !wordsIn(object, HELM_HOOK).some((event) => event.endsWith('-upgrade'));
}

/** Whether any sync applies the object. */
export function isSynced(object: KubeObject): boolean {
  return hookOf(object)?.phases.length !== 0;
}

export function isOnlyForFailure(object: KubeObject): boolean {
  return hookOf(object)?.phases[0] === 'SyncFail';
}

/** Whether a sync that succeeds neither applies the object nor counts it as wanted, so that a live one that is no hook is pruned. */
export function isLetGo(object: KubeObject): boolean {
  return isOnlyForFailure(object) || (!isSynced(object) && !wordsIn(object, ARGO_HOOK).includes('Skip'));
}

/**
 * Argo CD sends each hook with a finalizer of its own, and takes that off when the hook has run. It stays in the record
 * of the last apply, where it would look like a list that the manifest has dropped.
 */
export function withoutHookFinalizer(live: KubeObject): KubeObject {
  const record = lastAppliedOf(live);
  const finalizers = listAt(record, 'metadata', 'finalizers');
  if (!record || !finalizers.includes(HOOK_FINALIZER)) return live;
  const others = finalizers.filter((name) => name !== HOOK_FINALIZER);
  const written = withValue(record, ['metadata', 'finalizers'], others.length > 0 ? others : undefined);
  return withAnnotation(live, LAST_APPLIED, stringifyJson(written));
}
