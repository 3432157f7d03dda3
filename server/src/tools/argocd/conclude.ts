import { ifPresent } from '../../engine/fact';
import { at, equal, isEmpty, listAt, objectAt, stringAt } from '../../engine/json';
import { annotation, identityKey, identityOf, type KubeObject } from '../../engine/object';
import { fieldPath, samePath } from '../../engine/path';
import type { Problem } from '../../engine/write';
import type { Idleness } from '../../findings/not-deployed';
import type { Manifest } from '../../manifest/manifest';
import { type Removal, type Step } from '../../plan/step';
import { changesSomething, whileIdle } from '../../units/idle';
import type { PlanItem } from '../../units/unit';
import type { App } from './application';
import { refusedAsEmpty } from './emptied';
import { GENERATE_PATHS, type History } from './history';
import { withHookEndings } from './hooks';
import { syncOrder } from './order';
import { isInSync } from './send/compare';
import { needsConfirmation } from './send/fates';
import { hookOf } from './send/hooks';
import { isAutomated, isExtraneous } from './send/options';
import { type ArgoScope, belongsTo } from './send/tracking';
import { closedWindow } from './windows';
import { saysTheSame } from './send/written-back';
import { identityIn } from './tracked';

/** An Application whose sources have been rendered. */
export interface Syncing {
  app: App;
  scope: ArgoScope & { application: KubeObject };
  history: History;
  manifests: readonly Manifest[];
  /** The Namespace that `managedNamespaceMetadata` stands for, if it is among `manifests`. */
  managedNamespace: Manifest | undefined;
  /** What it prunes or leaves behind. */
  otherSteps: () => Promise<Step[]>;
}

const NAMESPACE = fieldPath('metadata', 'namespace');
const SKIP_RECONCILE = 'argocd.argoproj.io/skip-reconcile';
const BY_HAND = 'Sync it by hand, or merge this together with a change to another of its objects.';

/** The steps of a sync are what happens if one runs. This decides whether it does, and how far it gets. */
export async function concluded(predicted: readonly PlanItem[], syncing: Syncing): Promise<readonly PlanItem[]> {
  const { application, project } = syncing.scope;
  const identity = identityOf(application);
  const items = withHookEndings(predicted, syncing.scope);
  if (!isAutomated(application)) {
    const why = `the Application ${identity.name} does not sync by itself`;
    // Syncing by hand is an ordinary way to work, so this is said only once.
    const first = items.find(({ step }) => changesSomething(step));
    return whileIdle(
      items,
      identity,
      { why, advice: 'Sync it after the merge.', isMeant: true },
      (item) => item === first,
    );
  }
  if (annotation(application, SKIP_RECONCILE) === 'true') {
    const why = `the Application ${identity.name} has ${SKIP_RECONCILE}`;
    return whileIdle(items, identity, { why, advice: 'Remove that annotation to let it sync.', isMeant: true });
  }
  const window = project && closedWindow(project, application, new Date());
  if (window) return whileIdle(items, identity, window);
  const emptied = await refusedAsEmpty(items, syncing);
  if (emptied) return emptied;

  const unseen = items.some(({ step }) => changesSomething(step)) ? await syncing.history.unseenEdits() : undefined;
  const held = unseen
    ? items.filter((item) => item.manifest !== syncing.managedNamespace || !item.manifest).filter(unseen)
    : [];
  const stale = whileIdle(held, identity, {
    why: `no file in the ${GENERATE_PATHS} of the Application ${identity.name} changes with it`,
    advice:
      "Add this file's folder to that annotation. Until then it takes a hard refresh, or the end of Argo CD's cache, which lasts a day.",
  });
  const seen = held.length > 0 ? items.filter((item) => !held.includes(item)) : items;
  const results = [...stale, ...(await ifOutOfSync(seen, syncing, held.length))];
  const places = new Map([...held, ...seen].map((item, i) => [item, results[i] as PlanItem]));
  return items.map((item) => places.get(item) ?? item);
}

/** One item for each that is given. `unseen` counts the Application's other items, which Argo CD does not notice. */
async function ifOutOfSync(items: readonly PlanItem[], syncing: Syncing, unseen: number): Promise<readonly PlanItem[]> {
  const { scope, history, manifests } = syncing;
  const { application } = scope;
  const identity = identityOf(application);
  const startsSync = (item: PlanItem): boolean => isOutOfSync(item, syncing);
  if (items.some(startsSync) || hasOtherNamespaceMetadata(syncing)) {
    if (!(await history.isAttempted())) return untilConfirmed(items, application);
    const why = `Argo CD has synced this revision of the Application ${identity.name} already`;
    const isHealed = (item: PlanItem): boolean => isAutomated(application, 'selfHeal') && startsSync(item);
    const idleness = { why, advice: 'Sync it by hand, or change its source.' };
    const isNew = !saysTheSame(application.spec, ifPresent(syncing.app.live)?.spec);
    const waiting = whileIdle(items, identity, idleness, ({ step }) => isNew && changesSomething(step));
    return items.map((item, i) => (isHealed(item) ? item : (waiting[i] as PlanItem)));
  }
  // Where only some of its objects were asked about, any of the others may start a sync.
  const isWhole = items.filter(({ manifest }) => manifest).length + unseen >= manifests.length;
  if (!isWhole) return items;
  const removals = items.some(({ manifest }) => !manifest) || unseen > 0 ? [] : await syncing.otherSteps();
  return removals.some((step) => startsSync({ step, options: {} })) ? items : whileSynced(items, syncing);
}

/** Whether this object alone makes Argo CD sync the Application. Where that is not known, it is taken to. */
function isOutOfSync({ step, manifest }: PlanItem, { scope, app, managedNamespace }: Syncing): boolean {
  const live = step.stored?.live;
  if (manifest && manifest === managedNamespace) return false;
  if (live && hookOf(live)) return false;
  const isHook = manifest !== undefined && hookOf(manifest.object) !== undefined;
  if (isHook || step.type === 'delete' || step.type === 'orphan') {
    const isTracked = live !== undefined && belongsTo(scope, live) && !isExtraneous(live);
    return isTracked && isAutomated(scope.application, 'prune');
  }
  if (step.outcome === 'unchanged' && isListedOutOfSync(step, ifPresent(app.live))) return true;
  const { assessment } = step;
  if (!assessment || !live || step.outcome === 'unknown') return step.outcome !== 'unchanged';
  const { result } = assessment.prediction;
  // Argo CD misses an object that its project hides, and one whose Namespace is deleted.
  const isMissed = ({ cause, path }: Problem): boolean => cause === 'tool' || samePath(path, NAMESPACE);
  if (result.status === 'invalid' && result.problems.some(isMissed)) return true;
  if (step.outcome === 'unchanged' && step.findings.length === 0) return false;
  const { manifest: object, target } = assessment.situation;
  return !isInSync({ ...scope, manifest: object, live }, { ...target, live });
}

/** Some objects stay OutOfSync after every sync, as when a webhook changes them. The Application's status shows that. */
function isListedOutOfSync({ identity }: Step, application: KubeObject | undefined): boolean {
  if (stringAt(application, 'status', 'sync', 'status') !== 'OutOfSync') return false;
  return listAt(application, 'status', 'resources').some(
    (entry) => at(entry, 'status') === 'OutOfSync' && identityKey(identityIn(entry)) === identityKey(identity),
  );
}

/** Argo CD compares this setting with that of its last sync, and not with the Namespace. */
function hasOtherNamespaceMetadata({ scope, app }: Syncing): boolean {
  const wanted = objectAt(scope.application, 'spec', 'syncPolicy', 'managedNamespaceMetadata');
  const live = ifPresent(app.live);
  const last = objectAt(live, 'status', 'operationState', 'syncResult') ?? objectAt(live, 'spec', 'syncPolicy');
  return wanted !== undefined && !saysTheSame(wanted, at(last, 'managedNamespaceMetadata'));
}

/** No sync runs. An edit gets `not-deployed`, and what only the next sync will do is no more than a warning. */
async function whileSynced(items: readonly PlanItem[], { scope, history }: Syncing): Promise<readonly PlanItem[]> {
  const identity = identityOf(scope.application);
  const mayBeEdited = ({ step }: PlanItem): boolean =>
    (step.outcome !== 'unchanged' && step.outcome !== 'unknown') || hasIgnoredDifference(step);
  const since = items.some(mayBeEdited) ? await history.sinceLastSync() : undefined;
  const isEdit = (item: PlanItem): boolean =>
    item.manifest ? mayBeEdited(item) && (since ?? differsFromLastApply)(item) : item.step.type === 'delete';
  return items.flatMap((item) => {
    const idleness = idlenessOf(item, identity.name);
    return whileIdle([isEdit(item) ? item : withoutErrors(item)], identity, idleness, isEdit);
  });
}

function idlenessOf({ step, manifest }: PlanItem, name: string): Idleness {
  const stays = `the Application ${name} stays Synced`;
  const live = step.stored?.live;
  if ([manifest?.object, live].some((object) => object && hookOf(object))) {
    return { why: `Argo CD compares no hooks, so ${stays}`, advice: BY_HAND };
  }
  if (!manifest && live && isExtraneous(live)) return { why: `it has IgnoreExtraneous, so ${stays}`, advice: BY_HAND };
  if (!hasIgnoredDifference(step)) return { why: `Argo CD sees no difference, so ${stays}`, advice: BY_HAND };
  const isRespected = step.assessment?.prediction.ignored?.some(({ respected }) => respected);
  const advice = isRespected ? 'Remove the ignore rule, or change the live object.' : BY_HAND;
  return { why: `only fields that Argo CD ignores differ, so ${stays}`, advice };
}

function hasIgnoredDifference({ assessment }: Step): boolean {
  return assessment?.prediction.ignored?.some(({ differs }) => differs) ?? false;
}

/** For a checkout that lacks the commit of the last sync. A hook that leaves no copy behind shows no edit here. */
function differsFromLastApply({ step }: PlanItem): boolean {
  if (!step.assessment) return false;
  const { base, sent, ignored = [] } = step.assessment.prediction;
  if (isEmpty(base) || step.type === 'recreate' || ignored.some(({ respected }) => respected)) return false;
  if (hookOf(sent)) return step.outcome === 'change';
  return Object.keys(sent).some((key) => key !== 'metadata' && !equal(sent[key], base?.[key]));
}

function withoutErrors(item: PlanItem): PlanItem {
  if (item.step.outcome !== 'rejected') return item;
  const findings = item.step.findings.map((each) =>
    each.severity === 'error' ? { ...each, severity: 'warning' as const } : each,
  );
  return { ...item, step: { ...item.step, findings } };
}

/** With `Prune=confirm` a sync stops before the wave of that object, until someone confirms. */
function untilConfirmed(items: readonly PlanItem[], application: KubeObject): readonly PlanItem[] {
  const removals = items.flatMap(({ step, manifest }) => (step.type === 'delete' && !manifest ? [step] : []));
  const waits = (removal: Removal): boolean =>
    !removal.blockedBy && needsConfirmation('Prune', removal.stored.live, application);
  const first = removals.find(waits);
  if (!first) return items;
  const stages = syncOrder(application).stagesOf(
    items.flatMap(({ manifest }) => manifest ?? []),
    removals,
  );
  const later = stages.slice(stages.findIndex((stage) => stage.removals?.some(waits)));
  const requests = new Set(later.flatMap((stage) => [...(stage.removals ?? []), ...(stage.manifests ?? [])]));
  const identity = identityOf(application);
  const idleness = {
    why: `the sync of the Application ${identity.name} waits for someone to confirm that ${first.identity.kind} ${first.identity.name} is pruned`,
    advice: 'Confirm it with `argocd app confirm-deletion`.',
    isMeant: true,
  };
  return items.flatMap((item) =>
    requests.has(item.manifest ?? (item.step as Removal)) ? whileIdle([item], identity, idleness) : item,
  );
}
