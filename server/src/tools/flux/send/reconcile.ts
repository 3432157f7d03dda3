import { applyEdits } from '../../../engine/edit';
import { at, equal, objectAt, stringAt, stringifyJson, withValue } from '../../../engine/json';
import { entriesOf, type Entry, withoutEntries } from '../../../engine/managed-fields';
import { annotation, type KubeObject, label, LAST_APPLIED, withAnnotation } from '../../../engine/object';
import { fieldPath, type Path, valueAt } from '../../../engine/path';
import { assignment } from '../../../engine/path-edits';
import { isSecret } from '../../../engine/secret';
import type { Target } from '../../../engine/write';
import { adoptEntries } from '../../../engine/writes/adopt';
import { serverSideApply } from '../../../engine/writes/apply';
import type { LiveTarget } from '../../../engine/writes/patch';
import { update } from '../../../engine/writes/update';
import { type Applier, orRecreate, type Prediction } from '../../send/applier';
import { doubtAbout, ignoredFields, type IgnoreRule, withLiveValues, without } from '../../send/ignore-rules';
import { type Marks, marksIn, withMarks } from '../../send/marks';
import { normalized } from './normalize';
import { ignoreRulesFor } from './selection';

export const FLUX_MANAGER = 'kustomize-controller';
export const FLUX_PREFIX = 'kustomize.toolkit.fluxcd.io';

const NO_NAMESPACE = 'is missing, and Flux has no default for it. Set it, or give the Kustomization a targetNamespace';
const NOT_DECRYPTED = 'shows that the Secret is encrypted. Give the Kustomization a spec.decryption';
const NOTHING_TO_REPLACE =
  "is under the Kustomization's spec.ignore, and the manifest no longer has it. Flux fails when it tries to put the live value in its place. Keep the field in the manifest";

const FORCED = { manager: FLUX_MANAGER, force: true };

/**
 * One reconciliation by Flux's kustomize-controller. Without its Kustomization, the live labels say which it is.
 * `lacksNamespace` is for an object whose namespace is only our default, since Flux has none.
 */
export function flux(kustomization: KubeObject | undefined, lacksNamespace = false): Applier {
  const interval = stringAt(kustomization, 'spec', 'interval');
  const when = interval ? `at least every ${interval}` : 'at its next interval';
  const suspended = at(kustomization, 'spec', 'suspend') === true;
  return {
    tool: 'flux',
    serverSide: true,
    ...FORCED,
    needsNoGet: true,
    subject: 'A Flux reconciliation',
    heals: suspended ? undefined : `Flux undoes a manual change to this field ${when}.`,
    predict: (manifest, target) =>
      lacksNamespace
        ? refused(manifest, NO_NAMESPACE, 'metadata', 'namespace')
        : predictWithLabels(kustomization, manifest, target),
  };
}

/** What a Kustomization or a HelmRelease adds to each object: its common metadata, and labels that name it. */
export function fluxMarks(prefix: string, definition: KubeObject | undefined, live: KubeObject | undefined): Marks {
  const marks = marksIn(at(definition, 'spec', 'commonMetadata'));
  for (const part of ['name', 'namespace']) {
    const value = stringAt(definition, 'metadata', part) ?? label(live, `${prefix}/${part}`);
    if (value !== undefined) marks.labels[`${prefix}/${part}`] = value;
  }
  return marks;
}

/** Flux cannot read labels of which one is no string. It goes on without any of them, and reports nothing. */
function predictWithLabels(kustomization: KubeObject | undefined, manifest: KubeObject, target: Target): Prediction {
  const labels = objectAt(manifest, 'metadata', 'labels') ?? {};
  const [unreadable] = Object.entries(labels).find(([, value]) => value !== null && typeof value !== 'string') ?? [];
  if (unreadable === undefined) return predict(kustomization, manifest, target);
  const prediction = predict(kustomization, withValue(manifest, ['metadata', 'labels'], undefined), target);
  const texts = Object.entries(labels).map(([key, value]) => [key, stringAt(value) ?? stringifyJson(value)] as const);
  return {
    ...prediction,
    sent: withMarks(prediction.sent, { labels: Object.fromEntries(texts) }),
    leavesAlone: `Flux drops all the labels of an object if one is no string. Put the value of ${unreadable} in quotes`,
  };
}

function predict(kustomization: KubeObject | undefined, manifest: KubeObject, target: Target): Prediction {
  const { live } = target;
  if (isSecret(manifest) && at(manifest, 'sops', 'mac') && !hasPolicy('decrypt', 'disabled', manifest)) {
    return refused(manifest, NOT_DECRYPTED, 'sops');
  }
  const marked = withMarks(normalized(manifest, target.kind), fluxMarks(FLUX_PREFIX, kustomization, live));
  const skip = skipReason(marked, live);
  if (skip && live) {
    // Flux's own labels, and the mark that has it skip the object, need not be on the live one.
    const common = marksIn(at(kustomization, 'spec', 'commonMetadata'));
    const sent = withMarks(
      withMarks(withLivePolicies(manifest, live), common),
      fluxMarks(FLUX_PREFIX, undefined, live),
    );
    return { sent, result: { status: 'stored', object: live }, leavesAlone: skip, skips: true };
  }
  if (skip) {
    const why = `The object does not exist, and ${skip}.`;
    return { sent: manifest, result: { status: 'unknown', why }, leavesAlone: skip, skips: true };
  }

  if (!live) return apply(marked, target);
  // Flux tries the apply on the object as it stands, before it takes kubectl's fields, and stops if that fails.
  const trial = apply(marked, target);
  if (trial.result.status === 'stored') {
    const takesOver = !hasPolicy('ssa', 'merge', marked, live) && hasLeftovers(live);
    const rules = ignoreRulesFor(at(kustomization, 'spec', 'ignore'), marked, 'the Kustomization');
    if (!takesOver && rules.length === 0) return trial;
    return withIgnoredEdits(
      reconcile(rules, marked, { ...target, live }, trial.result.object, takesOver),
      marked,
      live,
    );
  }
  const recreates = at(kustomization, 'spec', 'force') === true || hasPolicy('force', 'enabled', marked, live);
  return recreates ? orRecreate((where) => (where.live ? trial : apply(marked, where)), "Flux's force", target) : trial;
}

function refused(sent: KubeObject, detail: string, ...names: string[]): Prediction {
  return {
    sent,
    result: { status: 'invalid', problems: [{ cause: 'invalid-value', path: fieldPath(...names), detail }] },
  };
}

/** `tried` is what the dry run has given. An ignored field keeps its live value if that differs from it. */
function reconcile(
  rules: readonly IgnoreRule[],
  manifest: KubeObject,
  target: LiveTarget,
  tried: KubeObject,
  takesOver: boolean,
): Prediction {
  const fields = ignoredFields(rules, true, manifest, target);
  const why = doubtAbout(fields);
  if (why) return { sent: manifest, result: { status: 'unknown', why } };
  const { object: live, adopted } = takesOver ? takeOver(target) : { object: target.live, adopted: [] };
  const drifted = fields
    .filter(({ certain, path }) => certain && !equal(valueAt(live, path), valueAt(tried, path)))
    .map(({ path }) => path);
  const sent = drifted.reduce((object, path) => sparing(object, live, path), manifest);
  // `drift-hidden` is about Argo CD's status; here the rules only keep the live values.
  const ignored = fields.map((field) => ({ ...field, differs: false }));
  const spared = withLiveValues(tried, live, drifted);
  if (!takesOver && drifted.length > 0 && equal(compared(spared), compared(live))) {
    return { sent: withLiveValues(sent, live, drifted), result: { status: 'stored', object: live }, ignored };
  }
  const lacking = drifted.find((path) => valueAt(manifest, path) === undefined && !isKeptByOthers(live, path));
  if (!lacking) return { ...apply(sent, { ...target, live }), adopted, ignored };
  return {
    sent,
    result: { status: 'invalid', problems: [{ cause: 'tool', path: lacking, detail: NOTHING_TO_REPLACE }] },
  };
}

/** Where nobody but Flux has written an ignored field, another value in the manifest is an edit that never lands. */
function withIgnoredEdits(prediction: Prediction, manifest: KubeObject, live: KubeObject): Prediction {
  const isEdit = (path: Path): boolean => {
    const owners = entriesOf(live).filter(({ fields }) => !fields.at(path).isEmpty);
    const isOwn = owners.length > 0 && owners.every(({ manager }) => manager === FLUX_MANAGER);
    return isOwn && valueAt(manifest, path) !== undefined && !equal(valueAt(manifest, path), valueAt(live, path));
  };
  const edits = (prediction.ignored ?? [])
    .filter(({ certain, path }) => certain && isEdit(path))
    .map(({ path }) => path);
  if (edits.length === 0) return prediction;
  const leavesAlone =
    "the Kustomization's spec.ignore keeps the live value. Remove that rule, or change the live object";
  return { ...prediction, sent: withLiveValues(prediction.sent, manifest, edits), leavesAlone };
}

/** The manifest with each of its policies for Flux as the live object has it, or lacks it. */
function withLivePolicies(manifest: KubeObject, live: KubeObject): KubeObject {
  const policies = ['labels', 'annotations'].flatMap((map) =>
    Object.keys(objectAt(manifest, 'metadata', map) ?? {})
      .filter((key) => key.startsWith(`${FLUX_PREFIX}/`))
      .map((key) => ['metadata', map, key]),
  );
  return policies.reduce((object, pointer) => withValue(object, pointer, at(live, ...pointer)), manifest);
}

/** The dry run has counted a generation for the ignored fields. */
function compared(object: KubeObject): KubeObject {
  return withValue(withoutEntries(object), ['metadata', 'generation'], undefined);
}

function apply(sent: KubeObject, target: Target): Prediction {
  return { sent, result: serverSideApply(sent, target, FORCED), request: { type: 'apply', body: sent } };
}

/** An ignored field is left out if another applier keeps it, and otherwise sent with its live value. */
function sparing(object: KubeObject, live: KubeObject, path: Path): KubeObject {
  if (isKeptByOthers(live, path)) return without(object, path);
  // Where the live object has none, Flux sends null.
  return applyEdits(object, [assignment(object, path, valueAt(live, path) ?? null)]);
}

function isKeptByOthers(live: KubeObject, path: Path): boolean {
  return entriesOf(live).some(
    ({ manager, operation, subresource, fields }) =>
      operation === 'Apply' && !subresource && manager !== FLUX_MANAGER && !fields.at(path).isEmpty,
  );
}

function skipReason(manifest: KubeObject, live: KubeObject | undefined): string | undefined {
  const skipped = (mark: string): string => `Flux does not apply an object marked \`${mark}\``;
  if (hasPolicy('ssa', 'ignore', manifest, live)) return skipped('ssa: Ignore');
  if (hasPolicy('reconcile', 'disabled', manifest, live)) return skipped('reconcile: disabled');
  const createdOnce = live && hasPolicy('ssa', 'ifnotpresent', manifest);
  return createdOnce ? 'Flux never updates an object marked `ssa: IfNotPresent`' : undefined;
}

export function hasPolicy(name: string, value: string, ...objects: (KubeObject | undefined)[]): boolean {
  const key = `${FLUX_PREFIX}/${name}`;
  return objects.some((object) =>
    [annotation(object, key), label(object, key)].some((text) => text?.toLowerCase() === value),
  );
}

function isTaken({ manager, operation }: Entry): boolean {
  return (
    manager.startsWith('kubectl') || (operation === 'Update' && ['before-first-apply', FLUX_MANAGER].includes(manager))
  );
}

function hasLeftovers(live: KubeObject): boolean {
  return entriesOf(live).some(isTaken) || annotation(live, LAST_APPLIED) !== undefined;
}

/** Before each apply Flux makes kubectl's fields its own, so it then prunes those that Git lacks. */
function takeOver(target: LiveTarget): { object: KubeObject; adopted: string[] } {
  const taken = adoptEntries(target.live, FLUX_MANAGER, isTaken, { anyVersion: true });
  if (annotation(taken.object, LAST_APPLIED) === undefined) return taken;
  const cleaned = update(withAnnotation(taken.object, LAST_APPLIED, undefined), target, { manager: FLUX_MANAGER });
  return cleaned.status === 'stored' ? { ...taken, object: cleaned.object } : taken;
}
