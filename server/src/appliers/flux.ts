import { at, type Json, listAt, objectAt, stringAt } from '../engine/json';
import type { Entry } from '../engine/managed-fields';
import {
  annotation,
  groupOf,
  identityOf,
  type KubeObject,
  LAST_APPLIED,
  label,
  withAnnotation,
} from '../engine/object';
import type { Target } from '../engine/write';
import { adoptEntries } from '../engine/writes/adopt';
import { serverSideApply } from '../engine/writes/apply';
import { update } from '../engine/writes/update';
import type { Applier, Prediction } from './applier';
import { applyIgnoreRules } from './argocd-ignore';
import type { IgnoreRule } from './argocd-rules';
import { withMarks } from './marks';
import { orRecreate } from './recreate';

export const FLUX_MANAGER = 'kustomize-controller';
export const FLUX_PREFIX = 'kustomize.toolkit.fluxcd.io';

/** One reconciliation by Flux's kustomize-controller. Without its Kustomization, the live labels say which it is. */
export function flux(kustomization: KubeObject | undefined): Applier {
  const interval = stringAt(kustomization, 'spec', 'interval');
  const suspended = at(kustomization, 'spec', 'suspend') === true;
  const send: Applier['predict'] = (manifest, target) => predict(kustomization, manifest, target);
  return {
    tool: 'flux',
    serverSide: true,
    manager: FLUX_MANAGER,
    force: true,
    subject: 'A Flux reconciliation',
    heals: suspended
      ? undefined
      : `Flux undoes a manual change to this field at ${interval ? `least every ${interval}` : 'its next interval'}.`,
    predict(manifest, target) {
      const recreates =
        at(kustomization, 'spec', 'force') === true || hasPolicy('force', 'enabled', manifest, target.live);
      return recreates ? orRecreate(send, "Flux's force", manifest, target) : send(manifest, target);
    },
  };
}

function predict(kustomization: KubeObject | undefined, manifest: KubeObject, target: Target): Prediction {
  const { live } = target;
  const skip = skipReason(manifest, live);
  if (skip && live) return { sent: manifest, result: { status: 'stored', object: live }, leavesAlone: skip };
  if (skip) return { sent: manifest, result: { status: 'unknown', why: `The object does not exist, and ${skip}.` } };

  const marked = withMarks(withMarks(manifest, commonMetadata(kustomization)), {
    labels: ownLabels(kustomization, live),
  });
  const { desired: sent, ignored } = applyIgnoreRules(ignoreRules(kustomization, manifest), true, marked, target);
  const merges = hasPolicy('ssa', 'merge', manifest, live);
  const { object, adopted } = live && !merges ? takeOver({ ...target, live }) : { object: live, adopted: [] };
  const result = serverSideApply(sent, { ...target, live: object }, { manager: FLUX_MANAGER, force: true });
  // `drift-hidden` is about Argo CD's status; here the rules only keep the live values.
  const kept = ignored.map((field) => ({ ...field, differs: false }));
  return { sent, result, adopted, ignored: kept, request: { type: 'apply', body: sent } };
}

function skipReason(manifest: KubeObject, live: KubeObject | undefined): string | undefined {
  if (hasPolicy('ssa', 'ignore', manifest, live)) return 'Flux does not apply an object marked `ssa: Ignore`';
  if (hasPolicy('reconcile', 'disabled', manifest, live))
    return 'Flux does not apply an object marked `reconcile: disabled`';
  return live && hasPolicy('ssa', 'ifnotpresent', manifest)
    ? 'Flux never updates an object marked `ssa: IfNotPresent`'
    : undefined;
}

function hasPolicy(name: string, value: string, ...objects: (KubeObject | undefined)[]): boolean {
  const key = `${FLUX_PREFIX}/${name}`;
  return objects.some((object) =>
    [annotation(object, key), label(object, key)].some((text) => text?.toLowerCase() === value),
  );
}

/** Before each apply Flux makes kubectl's fields its own, so it then prunes those that Git lacks. */
function takeOver(target: Target & { live: KubeObject }): { object: KubeObject; adopted: string[] } {
  const isTaken = ({ manager, operation }: Entry): boolean =>
    manager.startsWith('kubectl') || (operation === 'Update' && ['before-first-apply', FLUX_MANAGER].includes(manager));
  const taken = adoptEntries(target.live, FLUX_MANAGER, isTaken, { anyVersion: true });
  if (annotation(taken.object, LAST_APPLIED) === undefined) return taken;
  const cleaned = update(withAnnotation(taken.object, LAST_APPLIED, undefined), target, { manager: FLUX_MANAGER });
  return cleaned.status === 'stored' ? { ...taken, object: cleaned.object } : taken;
}

function ownLabels(kustomization: KubeObject | undefined, live: KubeObject | undefined): Record<string, string> {
  const labels: Record<string, string> = {};
  for (const part of ['name', 'namespace']) {
    const value = stringAt(kustomization, 'metadata', part) ?? label(live, `${FLUX_PREFIX}/${part}`);
    if (value !== undefined) labels[`${FLUX_PREFIX}/${part}`] = value;
  }
  return labels;
}

function commonMetadata(
  kustomization: KubeObject | undefined,
): Record<'labels' | 'annotations', Record<string, string>> {
  const strings = (name: string): Record<string, string> => {
    const pairs = Object.entries(objectAt(kustomization, 'spec', 'commonMetadata', name) ?? {});
    return Object.fromEntries(pairs.filter((pair): pair is [string, string] => typeof pair[1] === 'string'));
  };
  return { labels: strings('labels'), annotations: strings('annotations') };
}

function ignoreRules(kustomization: KubeObject | undefined, manifest: KubeObject): IgnoreRule[] {
  const rules = listAt(kustomization, 'spec', 'ignore').filter((rule) => mayTarget(at(rule, 'target'), manifest));
  const paths = rules.flatMap((rule) => listAt(rule, 'paths')).filter((text) => typeof text === 'string');
  return paths.map((text) => ({ type: 'jsonPointers', text, source: 'the Kustomization' }));
}

/** Whether a Kustomize target could select this object. Selectors and patterns are taken to match. */
export function mayTarget(target: Json | undefined, manifest: KubeObject): boolean {
  const { apiVersion, kind, namespace, name } = identityOf(manifest);
  return Object.entries({ group: groupOf(apiVersion), kind, namespace, name }).every(([key, actual]) => {
    const wanted = stringAt(target, key);
    return !wanted || wanted === actual || /[*|([?+]/.test(wanted);
  });
}
