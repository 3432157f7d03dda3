import { field, isEmpty, type Json, stringAt } from '../engine/json';
import { groupKindOf } from '../engine/object';
import { fieldPath, type Path, pathKey, samePath, valueAt } from '../engine/path';
import { says } from '../engine/says';
import { decode } from '../engine/store/decode';
import type { Assessment } from './assessment';
import { isBulky } from './difference';
import type { Descriptor, Fix, Found } from './finding';
import { matchLive } from './fixes/contested';
import { otherWayToApply, writeDirectly } from './fixes/other-ways';
import type { Trial } from './fixes/trial';
import { managersOf } from './managers';
import type { Part } from './parts';
import { fieldName, sentences, showValue } from './wording';

const DATA = fieldPath('data');
const STRING_DATA = fieldPath('stringData');
const TOLERATIONS = fieldPath('spec', 'tolerations');
const SERVER_DECIDES = 'The server or its admission control decides this value.';

/**
 * > `kubectl apply` will succeed, but ports[5353/UDP] will not be stored. A client-side apply matches these items by
 * > port alone, and more than one has the same.
 *
 * Apply once with the command that is offered (`--server-side`, or `kubectl replace`), or run the patch that writes the
 * value. Helm's client-side upgrade causes this for a custom resource that has drifted, and so does a mutating webhook
 * or policy.
 */
export const CHANGE_IGNORED: Descriptor<'change-ignored'> = {
  code: 'change-ignored',
  severity: 'warning',
  meaning: 'The apply succeeds, and the object does not say what the manifest says.',
  find: ignoredChanges,
  inPatches: true,
  hazard: 'ignores',
  onField: "succeeds, and does not store this file's value",
};

function ignoredChanges(assessment: Assessment): Found[] {
  const [sent, result] = [assessment.part('sent'), assessment.part('result')];
  if (!sent || !result) return [];
  // This is so for most applies, and then the manifest need not be decoded.
  if (assessment.kind.builtIn && assessment.applier.serverSide && says(result.value, sent.value)) return [];
  // A Secret's stringData is stored as data, so there the manifest's word is in its decoded form.
  const data = assessment.sets(STRING_DATA) ? assessment.part('wanted', DATA) : undefined;
  const inData = data && assessment.alias(DATA) ? ignored(assessment, data, data, result.at(DATA)) : [];
  const all = [...ignored(assessment, sent, assessment.part('wanted'), result), ...inData];
  const dropped = unknownFields(assessment);
  const others = all.filter(({ path }) => !dropped.some((field) => samePath(field.path, path)));
  return [
    ...dropped,
    ...[...new Map(others.map((part) => [pathKey(part.path), part])).values()].map((part): Found => {
      const live = assessment.part('live', part.path);
      const why = cause(assessment, part);
      const message = sentences(describe(assessment, part), why);
      return {
        path: part.path,
        message,
        addition: () => message,
        managers: live ? managersOf(assessment.owners(live, 'other', 'earlier')) : [],
        fixes: (trial) => fixesFor(trial, part.path, why),
      };
    }),
  ];
}

function fixesFor(trial: Trial, path: Path, why: string): Fix[] {
  const { assessment } = trial;
  // A trial cannot see what only the dry run has shown, so any fix would pass. The live value is known to be stored.
  if (assessment.prediction.isConfirmed && why === SERVER_DECIDES) {
    return says(valueAt(assessment.live, path), valueAt(assessment.result, path)) ? matchLive(trial, [path]) : [];
  }
  return [...otherWayToApply(trial, path), ...writeDirectly(trial, path), ...matchLive(trial, [path])];
}

/** A tool that does not ask for strict validation gets only a warning, and the server drops the field. */
function unknownFields({ applier, kind, prediction: { sent }, result }: Assessment): Found[] {
  // A server-side apply is refused for such a field, and so does not come here with one.
  if (applier.serverSide || applier.refusesUnknownFields) return [];
  const why = kind.builtIn
    ? `This cluster's ${kind.resource.kind} has no such field. Check its spelling and its place.`
    : 'The installed CRD has no such field. If a newer CRD has, apply that first.';
  return decode(kind, sent)
    .problems.filter(({ cause, path }) => cause === 'unknown-field' && path[0] !== 'f:status')
    .filter(({ path }) => !isEmpty(valueAt(sent, path)) && valueAt(result, path) === undefined)
    .map(({ path }) => ({
      path,
      message: `${applier.subject} will succeed, but ${fieldName(path)} will not be stored. ${why}`,
      managers: [],
    }));
}

/** The parts of the manifest that the result does not say. */
function ignored(assessment: Assessment, sent: Part, wanted: Part | undefined, result: Part | undefined): Part[] {
  const custom = !assessment.kind.builtIn;
  // Built-in types drop zero values, and carry allocated ones over a null. A custom resource does neither.
  if (sent.value === null) return custom && !wanted && result?.isLeaf && !isEmpty(result.value) ? [sent] : [];
  if (!wanted) return custom && !isEmpty(sent.value) ? [sent] : [];
  if (says(result?.value, wanted.value) || onlyGainsTolerations(assessment, wanted, result)) return [];
  // An empty list that merges item by item asks for nothing.
  if (sent.isLeaf) return sent.repeated || sent.schema.shapeOf(sent.value) === 'leaf' ? [sent] : [];
  if (result?.repeated || (!result && !sent.isCollection)) return [sent];
  return [...sent.children].flatMap(([element, child]) =>
    ignored(assessment, child, wanted.children.get(element), result?.children.get(element)),
  );
}

/** Admission appends tolerations of its own to those that a Pod asks for. */
function onlyGainsTolerations({ kind }: Assessment, { path, value }: Part, result: Part | undefined): boolean {
  if (groupKindOf(kind.resource) !== 'Pod' || !samePath(path, TOLERATIONS)) return false;
  return Array.isArray(value) && Array.isArray(result?.value) && says(result.value.slice(0, value.length), value);
}

function describe(assessment: Assessment, { path }: Part): string {
  const start = `${assessment.applier.subject} will succeed, but ${fieldName(path)}`;
  const [live, sent, result] = (['live', 'sent', 'result'] as const).map((side) => assessment.shown(side, path));
  if (result === undefined) {
    return `${start} will ${live === undefined ? 'not be stored' : 'be deleted, though the manifest has it'}.`;
  }
  if (assessment.isSecretAt(path) || isBulky(result)) return `${start} will not be what the manifest says.`;
  return `${start} will ${says(live, result) ? 'stay' : 'be'} ${showValue(result)}, not ${showValue(sent)}.`;
}

function cause(assessment: Assessment, { path }: Part): string {
  const { applier, prediction } = assessment;
  if (!assessment.part('wanted', path)) return "The CRD's schema does not keep this field.";
  const shared = applier.serverSide ? undefined : sharedMergeKey(assessment, path);
  if (shared) return `A client-side apply matches these items by ${shared} alone, and more than one has the same.`;
  if (prediction.leavesAlone) return `That is because ${prediction.leavesAlone}.`;
  const policies = prediction.result.status === 'stored' ? prediction.result.mutatedBy : undefined;
  if (policies) return `A MutatingAdmissionPolicy changes the object: ${policies.join(', ')}.`;
  return SERVER_DECIDES;
}

/** The merge key of a list on the way to a path, if its value repeats there on any side. */
function sharedMergeKey(assessment: Assessment, path: Path): string | undefined {
  for (let depth = path.length - 1; depth > 0; depth--) {
    const lists = (['sent', 'live', 'record'] as const).map((side) => assessment.part(side, path.slice(0, depth)));
    const key = stringAt(lists[0]?.schema.node, 'x-kubernetes-patch-merge-key');
    const repeats = (items: Json | undefined): boolean =>
      Array.isArray(items) && new Set(items.map((item) => field(item, key ?? ''))).size < items.length;
    if (key && lists.some((list) => repeats(list?.value))) return key;
  }
  return undefined;
}
