import { applyEdits } from '../../engine/edit';
import { type JsonObject, withValue } from '../../engine/json';
import { nameOf, type Path, pointerOf, valueAt } from '../../engine/path';
import type { Fix } from '../finding';
import { fieldName, listed } from '../wording';
import { afterPatch, operationsAt, patchCommand } from './commands';
import { assignment, assignmentsBetween } from '../../engine/path-edits';
import type { Trial } from './trial';

/** Ways to get rid of a field that the manifest lacks and the apply leaves. */
export function removeLeftover(trial: Trial, path: Path): Fix[] {
  const isAccount = nameOf(path.at(-1)) === 'serviceAccountName';
  // The server keeps the two names of this field in step, so one alone comes back.
  const twins = isAccount ? [path, [...path.slice(0, -1), 'f:serviceAccount']] : [path];
  const fixes = [...(isAccount ? useDefaultAccount(trial, path) : []), ...setToNull(trial, path, twins)];
  return [...fixes, ...patchAway(trial, path, twins)];
}

/** The same for leftovers that make the merged object invalid. `path` has the finding. */
export function clearLeftovers(trial: Trial, path: Path, leftovers: Path[]): Fix[] {
  const patched = patchAway(trial, path, leftovers);
  return [...setToNull(trial, path, leftovers), ...(patched.length > 0 ? patched : swap(trial, path, leftovers))];
}

function setToNull(trial: Trial, path: Path, leftovers: Path[]): Fix[] {
  const { manifest } = trial.assessment.situation;
  if (leftovers.some((leftover) => nameOf(leftover.at(-1)) === undefined)) return [];
  const nulled = leftovers.reduce(
    (document, leftover) => applyEdits(document, [assignment(document, leftover, null)]),
    manifest,
  );
  const edits = assignmentsBetween(manifest, nulled);
  const result = trial.attempt([path], { edits })?.after;
  if (!result?.result || result.applier.force !== trial.assessment.applier.force || !isGone(result.result, leftovers)) {
    return [];
  }
  return [
    { title: `Set ${listed(leftovers.map(fieldName))} to null, so that the apply deletes it`, preferred: false, edits },
  ];
}

function useDefaultAccount(trial: Trial, path: Path): Fix[] {
  const edits = [assignment(trial.assessment.situation.manifest, path, 'default')];
  return trial.attempt([path], { edits })
    ? [{ title: 'Set serviceAccountName to default', preferred: false, edits }]
    : [];
}

function patchAway(trial: Trial, path: Path, leftovers: Path[]): Fix[] {
  let document = trial.assessment.live ?? {};
  const operations: JsonObject[] = [];
  for (const leftover of leftovers) {
    operations.push(...(operationsAt(document, leftover) ?? []));
    document = without(document, leftover);
  }
  const title = `Copy the command that removes ${listed(leftovers.map(fieldName))} from the live object`;
  return offer(trial, path, leftovers, operations, title);
}

/** Where a leftover cannot go alone, such as a probe's only handler, one patch puts the new value in its place. */
function swap(trial: Trial, path: Path, leftovers: Path[]): Fix[] {
  const { live, prediction } = trial.assessment;
  const merged = prediction.result.status === 'invalid' ? prediction.result.merged : undefined;
  const length = path.findIndex((element, i) => leftovers.some((leftover) => leftover[i] !== element));
  const parent = path.slice(0, length);
  if (!live || !merged || length < 1 || trial.assessment.isSecretAt(parent)) return [];
  const operations = operationsAt(live, parent, valueAt(leftovers.reduce(without, merged), parent)) ?? [];
  const title = `Copy the command that changes ${fieldName(parent)} now, without ${listed(leftovers.map(fieldName))}; then apply`;
  return offer(trial, path, leftovers, operations, title);
}

function offer(trial: Trial, path: Path, leftovers: Path[], operations: JsonObject[], title: string): Fix[] {
  const live = operations.length > 0 ? afterPatch(trial.assessment, operations) : undefined;
  const result = live && isGone(live, leftovers) ? trial.attempt([path], { live })?.after.result : undefined;
  return result ? [{ title, preferred: false, command: patchCommand(trial.assessment, operations) }] : [];
}

function without(document: JsonObject, path: Path): JsonObject {
  const pointer = pointerOf(document, path);
  return pointer ? withValue(document, pointer, undefined) : document;
}

function isGone(object: JsonObject, paths: Path[]): boolean {
  return paths.every((path) => valueAt(object, path) === undefined);
}
