// What becomes of an Application's hooks depends on how its sync ends.
import { listAt } from '../../engine/json';
import { identityOf, type KubeObject } from '../../engine/object';
import { listed } from '../../findings/wording';
import { afterDeletion, deletionOf } from '../../plan/again';
import { errorsOf, fails, type Step, untouched, type Write } from '../../plan/step';
import type { PlanItem } from '../../units/unit';
import { isFoundAhead } from './order';
import { fateInSync } from './send/fates';
import { type Ending, hookOf, isMeantToLast, isOnlyForFailure } from './send/hooks';
import type { ArgoScope } from './send/tracking';

type Scope = ArgoScope & { application: KubeObject };

const POLICIES: Record<Ending, string> = {
  success: 'once the sync has succeeded',
  failure: 'when the sync fails, as this one does',
};

/** Argo CD puts such a finalizer on an Application whose sources have a hook of that phase. */
const DELETION_FINALIZERS = {
  PreDelete: 'pre-delete-finalizer.argocd.argoproj.io',
  PostDelete: 'post-delete-finalizer.argocd.argoproj.io',
};

/** What there is to say of the hooks that run when a live Application is deleted. */
export function deletionHookNotes(application: KubeObject): string[] {
  const finalizers = listAt(application, 'metadata', 'finalizers');
  const phases = Object.entries(DELETION_FINALIZERS).flatMap(([phase, name]) =>
    finalizers.includes(name) ? phase : [],
  );
  if (phases.length === 0) return [];
  const { name } = identityOf(application);
  return [
    `Deleting the Application ${name} runs its ${listed(phases)} hooks. What they create or do is not predicted.`,
  ];
}

/** The items of one sync, with its SyncFail hooks run or not, and with the hooks that their delete policy removes. */
export function withHookEndings(items: readonly PlanItem[], scope: Scope): PlanItem[] {
  const ending = endingOf(items, scope.application);
  return items.map((item) => {
    const { step, manifest } = item;
    const hook = manifest && hookOf(manifest.object);
    if (!hook || !step.assessment) return item;
    const waitsForFailure = isOnlyForFailure(manifest.object);
    if (waitsForFailure && ending !== 'failure') {
      return { ...item, step: passedOver(step, 'This is a SyncFail hook. It runs only if a sync fails.') };
    }
    if (!ending) return item;
    if (hook.removedAfter.includes(ending)) return { ...item, step: removed(step, manifest.object, ending) };
    if (waitsForFailure) return { ...item, step: { ...step, blockedBy: undefined } };
    return hook.phases[0] === 'PreSync' ? item : { ...item, step: afterPruning(step, scope, ending) };
  });
}

/** Undefined if Argo CD finds a refusal before it sends anything. Then it neither runs nor removes a hook. */
function endingOf(items: readonly PlanItem[], application: KubeObject): Ending | undefined {
  const manifests = items.flatMap(({ manifest }) => manifest ?? []);
  const refusals = items.filter(
    ({ step, manifest }) => fails(step) && !step.blockedBy && !(manifest && isOnlyForFailure(manifest.object)),
  );
  if (refusals.length === 0) return 'success';
  return refusals.some(({ step }) => isFoundAhead(step, manifests, application)) ? undefined : 'failure';
}

/** An ordinary object that becomes a hook has left the sources, so it is pruned before the hook is sent. */
function afterPruning(step: Write, scope: Scope, ending: Ending): Step {
  const { live } = step.stored;
  if (!live || fateInSync(scope, live).type !== 'deleted') return step;
  const cause = 'it becomes a hook, and the sync prunes the ordinary object first';
  if (!step.blockedBy) return step.type === 'recreate' ? step : afterDeletion(step, live, cause);
  return ending === 'failure'
    ? deletionOf(step, live, `${cause}. It is not made again while ${step.blockedBy.why}`)
    : step;
}

/** That a hook is gone after the sync is news only if it holds something, or if it was an ordinary object until now. */
function removed(step: Write, hook: KubeObject, ending: Ending): Step {
  const { live } = step.stored;
  if (!live) {
    const note = `This is a hook. Each sync creates it, and deletes it again ${POLICIES[ending]}.`;
    return isMeantToLast(hook) && !fails(step) ? passedOver(step, note) : step;
  }
  if (hookOf(live) && !isMeantToLast(hook)) return step;
  const why = `it is a hook, and its delete policy removes it ${POLICIES[ending]}. To keep it, remove its hook annotations`;
  const gone = deletionOf(step, live, why);
  // A failure removes also the hooks that the sync has not reached.
  const blockedBy = ending === 'success' ? step.blockedBy : undefined;
  return { ...gone, blockedBy, findings: [...errorsOf(step), ...gone.findings] };
}

function passedOver(step: Write, note: string): Step {
  return { ...untouched(step, step.stored), notes: [note] };
}
