import { at } from '../engine/json';
import { entriesOf, type Entry, managerOf } from '../engine/managed-fields';
import { isWithin, type Path, pointerOf, valueAt } from '../engine/path';
import type { Problem } from '../engine/write';
import type { Assessment } from './assessment';
import { type Descriptor, type Finding, findingOf, type Found } from './finding';
import { dropEntry } from './fixes/hand-over';
import { mendImmutable } from './fixes/immutable';
import { clearLeftovers, removeLeftover } from './fixes/leftover';
import { markForAdoption, otherWayToApply } from './fixes/other-ways';
import { keepLastCopy, removeLine, retype } from './fixes/repairs';
import { managersOf, relationOf } from './managers';
import { capitalised, fieldName, listed, sentences, showValue } from './wording';

type Explanation = Partial<Pick<Found, 'path' | 'managers' | 'fixes'>> & { more?: string | false };

/**
 * > `kubectl apply --server-side` will be refused: strategy.rollingUpdate cannot be set when type is Recreate. The
 * > manifest lacks strategy.rollingUpdate, but it stays in the object […]. Forcing does not help.
 *
 * | Cause | Way out |
 * | --- | --- |
 * | A wrong type, such as a bare `y` that kubectl reads as true | Quote the value. |
 * | An unknown field; exported `managedFields` or `resourceVersion` | Remove the line. |
 * | A list key that is there twice | Keep the last item. |
 * | An immutable field | Match the live value, or delete and create the object. |
 * | A leftover beside the new field: two probe handlers, `value` with `valueFrom`, two ports of one name | Client-side, set the leftover to `null`. Server-side, run the patch that removes it. |
 * | A custom resource's map that pruning leaves null | Run the patch that removes it. |
 * | Last-applied would pass 256 KiB | Apply server-side. |
 * | A managedFields entry at a version that the CRD no longer has | Run the patch that deletes the entry. |
 * | The namespace does not exist, or is being deleted | Create it, or have the tool send it first. |
 * | The object's CRD is part of the deploy, and comes too late or is deleted | The message says how to order them. |
 * | Helm's record of the release would be too large, or the chart renders a new object twice | Take out what is too much. |
 * | Helm will not adopt the object | Run the patch that adds the release's marks. |
 * | A webhook or a policy, seen only with `--dry-run=server` | The message is the server's own. |
 */
export const APPLY_REJECTED: Descriptor<'apply-rejected'> = {
  code: 'apply-rejected',
  severity: 'error',
  meaning: 'The apply will fail for a reason other than a conflict.',
  find: rejections,
  inPatches: true,
  passing: true,
  onField: 'refused, invalid',
};

function rejections(assessment: Assessment): Found[] {
  const { result } = assessment.prediction;
  if (result.status !== 'invalid') return [];
  // What is wrong inside a leftover goes away with it.
  const rivals = result.problems.flatMap((problem) =>
    problem.cause === 'one-of' ? leftoversOf(assessment, problem) : [],
  );
  const isInLeftover = ({ cause, path }: Problem): boolean =>
    cause === 'required' && rivals.some((left) => isWithin(path, left));
  return result.problems
    .filter((problem) => !isInLeftover(problem))
    .map((problem) => {
      const { more, ...explained } = explain(assessment, problem);
      const isSentence = /^[A-Z]/.test(problem.detail);
      const named = isSentence
        ? `${fieldName(problem.path)}. ${problem.detail}`
        : `${fieldName(problem.path)} ${problem.detail}`;
      const what =
        problem.path.length > 0 ? `${isSentence ? ' over' : ':'} ${named}` : `. ${capitalised(problem.detail)}`;
      const message = sentences(`${assessment.applier.subject} will be refused${what.replace(/\.$/, '')}.`, more);
      const also = sentences(`Also, ${(problem.path.length > 0 ? named : problem.detail).replace(/\.$/, '')}.`, more);
      // A key that is in a list three times is two problems with the same words.
      const addition = (earlier: Finding): string | undefined => (earlier.message === message ? undefined : also);
      return { path: problem.path, managers: [], message, addition, ...explained };
    });
}

/** For a refusal that belongs to no write, such as a tool's own check before it starts. `why` is whole sentences. */
export function refused(subject: string, why: string): Finding {
  return findingOf(APPLY_REJECTED, { path: [], message: `${subject} will be refused. ${why}`, managers: [] });
}

function explain(assessment: Assessment, problem: Problem): Explanation {
  const { path, cause, owner } = problem;
  switch (cause) {
    case 'wrong-type':
      return { more: misreading(assessment, path), fixes: (trial) => retype(trial, path) };
    case 'unknown-field':
    case 'managed-fields-set':
      return { fixes: (trial) => removeLine(trial, path) };
    case 'stale-version':
      return {
        more: 'This is no conflict over a field: the line came with an export.',
        fixes: (trial) => removeLine(trial, path),
      };
    case 'repeated-key':
      return {
        more: assessment.applier.serverSide && 'Only a client-side apply lets that through.',
        fixes: (trial) => keepLastCopy(trial, path),
      };
    case 'immutable':
      return { more: immutability(assessment, path), fixes: (trial) => mendImmutable(trial, path) };
    case 'one-of':
    case 'duplicate':
      return leftovers(assessment, problem);
    case 'null-left':
      return {
        more: valueAt(assessment.prediction.sent, path) !== null && 'Pruning its last key leaves null in its place.',
        fixes: (trial) => [...removeLine(trial, path), ...removeLeftover(trial, path)],
      };
    case 'annotations-too-long':
      return {
        more:
          !assessment.applier.serverSide &&
          'A client-side apply stores the whole manifest in an annotation, as escaped JSON.',
        fixes: (trial) => otherWayToApply(trial, path),
      };
    case 'removed-version':
      return {
        more:
          owner &&
          `The managedFields entry of ${owner.manager} is still at that version, and blocks every server-side apply.`,
        managers: owner ? [managerOf(owner)] : [],
        fixes: (trial) => (owner ? dropEntry(trial, path, owner) : []),
      };
    case 'required':
      return remnant(assessment, path);
    case 'tool':
      return { fixes: (trial) => markForAdoption(trial, path) };
    default:
      return {};
  }
}

function misreading(assessment: Assessment, path: Path): string | false {
  const { manifest, plainText } = assessment.situation;
  const pointer = pointerOf(manifest, path);
  const text = pointer && plainText?.(pointer);
  const value = pointer && at(manifest, ...pointer);
  const type = assessment.schema.at(path).type;
  if (!text || typeof value === 'string' || value === null || (type !== undefined && type !== 'string')) return false;
  if (assessment.isSecretAt(path)) return 'Put the value in quotes.';
  return text === showValue(value)
    ? 'Quotes make it a string.'
    : `kubectl reads an unquoted ${text} as ${showValue(value)}.`;
}

function immutability(assessment: Assessment, path: Path): string {
  const live = assessment.shown('live', path);
  return sentences(
    live !== undefined && !assessment.isSecretAt(path) && `It is ${showValue(live)} in the cluster.`,
    valueAt(assessment.prediction.sent, path) === undefined && 'Leaving it out counts as a change.',
    'To change it, the object must be deleted and created again.',
  );
}

/** Of fields that cannot stand together, what stays from the live object though the manifest lacks it. */
function leftoversOf({ prediction, live }: Assessment, { path, rivals = [] }: Problem): Path[] {
  return [path, ...rivals].flatMap((where) => {
    const depth = where.findIndex((_, i) => (valueAt(prediction.sent, where.slice(0, i + 1)) ?? null) === null);
    return depth < 0 || valueAt(live, where) === undefined ? [] : [where.slice(0, depth + 1)];
  });
}

function leftovers(assessment: Assessment, problem: Problem): Explanation {
  const { path, rivals = [] } = problem;
  const left = leftoversOf(assessment, problem);
  if (left.length === 0) return {};
  const keepers = managersOf(left.flatMap((where) => keepersAt(assessment, where)));
  const ours = [path, ...rivals].find((where) => !left.some((leftover) => isWithin(where, leftover))) ?? path;
  const why =
    keepers.length > 0 ? `kept by ${assessment.name(keepers)}` : 'because nobody owns it: the server filled it in';
  return {
    path: ours,
    managers: keepers,
    more: sentences(
      `The manifest lacks ${listed(left.map(fieldName))}, but it stays in the object, ${why}.`,
      assessment.applier.serverSide && 'Forcing does not help.',
    ),
    fixes: (trial) => clearLeftovers(trial, ours, left),
  };
}

/** A required field is missing from something that the manifest does not have, and that someone else keeps alive. */
function remnant(assessment: Assessment, path: Path): Explanation {
  const depth = path.findIndex((_, i) => valueAt(assessment.prediction.sent, path.slice(0, i + 1)) === undefined);
  const left = path.slice(0, depth + 1);
  const keepers = depth < 0 || assessment.sets(left) ? [] : managersOf(keepersAt(assessment, left));
  if (keepers.length === 0) return {};
  return {
    managers: keepers,
    more: `The manifest lacks ${fieldName(left)}, but a part of it stays, kept by ${assessment.name(keepers)}.`,
    fixes: (trial) => clearLeftovers(trial, path, [left]),
  };
}

function keepersAt({ live, applier }: Assessment, path: Path): Entry[] {
  return entriesOf(live).filter((entry) => !entry.fields.at(path).isEmpty && relationOf(entry, applier) !== 'self');
}
