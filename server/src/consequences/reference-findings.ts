// Words each broken reference, puts it on the line that was edited, and finds the name that was probably meant.
import { field, type JsonObject, type Pointer, stringAt } from '../engine/json';
import { grouped } from '../engine/maps';
import { identityOf, type KubeObject } from '../engine/object';
import type { Path } from '../engine/path';
import { podTemplateOf } from '../engine/references/kinds';
import { nearest } from '../engine/references/nearest';
import { missingFrom, namedOf, type Part, partsIn, podLabelsOf } from '../engine/references/references';
import { schemaOf } from '../engine/schema';
import { brokenReference, corrected, type Correction, pathTo, takenAway } from '../findings/broken-reference';
import type { Finding, Fix } from '../findings/finding';
import { findingsOf } from '../findings/findings';
import { Trial } from '../findings/fixes/trial';
import { type Fate, objectOf } from './outlook';
import { type Broken, needKey } from './references';
import { type Targets, unmetKeys } from './targets';

/** A near name for a reference. For a selector, `key` says which of its labels would get it. */
interface Suggestion {
  value: string | number;
  key?: string;
}

/** A finding about what is taken away offers the fix for this many of the objects that name it. */
const MOST_FIXED = 3;
/** Each search for a near name looks at every name of the kind, so a run makes no more than this many. */
const MOST_SEARCHED = 200;

/** One finding for each thing that is missing, on each object that is to blame. */
export async function referenceFindings(broken: readonly Broken[], targets: Targets): Promise<[Fate, Finding][]> {
  const keyOf = ({ cause, reference, part, how }: Broken): string =>
    JSON.stringify([identityOf(objectOf(cause)), how, needKey(reference, part)]);
  const inOrder = broken.map((each) => ({ each, key: `${keyOf(each)} ${placeOf(each)}` }));
  inOrder.sort((a, b) => a.key.localeCompare(b.key, 'en', { numeric: true }));
  const groups = [
    ...grouped(
      inOrder.map(({ each }) => each),
      keyOf,
    ).values(),
  ];
  return Promise.all(
    groups.map(async (group, index): Promise<[Fate, Finding]> => {
      const first = group[0] as Broken;
      const suggestion = index < MOST_SEARCHED ? await suggestionFor(first, targets) : undefined;
      if (first.how === 'taken') return [first.cause, onTarget(group, suggestion, targets)];
      const correction = suggestion && correctionOf(group, suggestion, first.cause);
      const path = correction?.paths[0] ?? pathIn(first.cause, first.referrer, (first.part ?? first.reference).pointer);
      return [first.cause, brokenReference(first, path, correction)];
    }),
  );
}

function placeOf({ referrer, reference }: Broken): string {
  return JSON.stringify([identityOf(referrer), reference.pointer]);
}

function pathIn({ step }: Fate, object: KubeObject, pointer: Pointer): Path {
  return step?.assessment ? pathTo(schemaOf(step.assessment.kind), object, pointer) : [];
}

/** All the breaks are in one referrer. */
function correctionOf(breaks: readonly Broken[], { value, key }: Suggestion, fate: Fate): Correction {
  const pointers = breaks.map(({ reference, part }) => part?.pointer ?? [...reference.pointer, ...(key ? [key] : [])]);
  return { value, paths: pointers.map((pointer) => pathIn(fate, objectOf(fate), pointer)) };
}

function onTarget(breaks: readonly Broken[], suggestion: Suggestion | undefined, { outlook }: Targets): Finding {
  const byReferrer = [...grouped(breaks, ({ referrer }) => JSON.stringify(identityOf(referrer))).values()];
  const advice = byReferrer.slice(0, MOST_FIXED).flatMap((own): Fix[] => {
    const fate = outlook.fateOf(namedOf((own[0] as Broken).referrer));
    if (!suggestion || !fate?.step?.assessment) return [];
    const { identity, assessment } = fate.step;
    const title = `Change it to ${suggestion.value} in ${identity.kind} ${identity.name}`;
    const fixes = corrected(new Trial(assessment, findingsOf), correctionOf(own, suggestion, fate));
    return fixes.map((fix) => ({ ...fix, title, object: identity }));
  });
  return takenAway(breaks, editedPath(breaks[0] as Broken, suggestion), suggestion?.value, advice);
}

/** Where the target was edited: at what has come in the place of the lost part, or else where that was. */
function editedPath({ cause, reference: { selector }, part }: Broken, suggestion: Suggestion | undefined): Path {
  const { before, after } = cause;
  if (!before || !after) return [];
  if (!part) {
    const lost = selector ? unmetKeys(selector, after).slice(0, 1) : [];
    return pathIn(cause, after, [...(podTemplateOf(after) ?? []), 'metadata', 'labels', ...lost]);
  }
  const successor = addedParts(cause, part).find(({ value }) => value === suggestion?.value);
  if (successor) return pathIn(cause, after, successor.pointer);
  return pathIn(cause, before, partsIn(before, part.type)?.find(({ value }) => value === part.value)?.pointer ?? []);
}

/** The parts like this one that the change brings. */
function addedParts({ before, after }: Fate, { type, value }: Part): Part[] {
  const parts = (after && partsIn(after, type)) ?? [];
  return missingFrom(before ? [before] : [], parts).filter((each) => typeof each.value === typeof value);
}

async function suggestionFor(found: Broken, targets: Targets): Promise<Suggestion | undefined> {
  const { reference, part, cause, how } = found;
  const { target, selector, parts } = reference;
  const { outlook } = targets;
  if (part) {
    const { objects } = await targets.of(reference, 'after');
    const all = objects.flatMap((object) => partsIn(object, part.type) ?? []);
    // A part that comes as another goes is its new name, however unlike the two are.
    const value = (how === 'taken' ? only(addedParts(cause, part)) : undefined) ?? nearestPart(part, all);
    return value === undefined ? undefined : { value };
  }
  if (selector) return nearestLabel(selector, (await outlook.workloads('after', target.namespace)).objects);
  const { objects } = await outlook.after.list(target.kind, target.namespace);
  const value = nearest(
    target.name,
    objects.map((object) => identityOf(object).name),
  );
  if (value === undefined) return undefined;
  const other = await outlook.after.get({ ...target, name: value }, parts.length > 0);
  return missingFrom(other.objects, parts).length === 0 ? { value } : undefined;
}

function only(parts: readonly Part[]): string | number | undefined {
  const values = new Set(parts.map(({ value }) => value));
  return values.size === 1 ? parts[0]?.value : undefined;
}

/** A target with only one port leaves no doubt. */
function nearestPart({ type, value }: Part, parts: readonly Part[]): string | number | undefined {
  const alike = parts.filter((each) => typeof each.value === typeof value);
  const near =
    typeof value === 'string'
      ? nearest(
          value,
          alike.map((each) => String(each.value)),
        )
      : undefined;
  return near ?? (type === 'key' ? undefined : only(alike));
}

/** The value with which the selector would match a workload that it misses by one label. */
function nearestLabel(selector: JsonObject, workloads: readonly KubeObject[]): Suggestion | undefined {
  const missed = workloads.flatMap((workload) => {
    const [key, ...more] = unmetKeys(selector, workload);
    const value = key === undefined ? undefined : field(podLabelsOf(workload), key);
    return key !== undefined && more.length === 0 && typeof value === 'string' ? [{ key, value }] : [];
  });
  for (const [key, near] of grouped(missed, (each) => each.key)) {
    const value = nearest(
      stringAt(selector, key) ?? '',
      near.map((each) => each.value),
    );
    if (value !== undefined) return { key, value };
  }
  return undefined;
}
