import { equal } from '../engine/json';
import { entriesOf, type Entry } from '../engine/managed-fields';
import type { Path } from '../engine/path';
import { says } from '../engine/says';
import type { Assessment } from './assessment';
import type { Change } from './changes';
import { describeLoss, isBulky, whyWhole } from './difference';
import type { Descriptor, Found } from './finding';
import { leaveToOwner, matchLive } from './fixes/contested';
import { keepUnowned } from './fixes/hand-over';
import { ignoreRule } from './fixes/ignore-rule';
import { managersOf, relationOf } from './managers';
import type { Part } from './parts';
import { fieldName, sentences, showValue } from './wording';

/**
 * It is only information if an earlier identity wrote the value. It is not reported if the applier's own record has the
 * value. Argo CD's server-side sync and Flux always force.
 *
 * > `kubectl apply --server-side --force-conflicts` will replace tolerations, by force. It was last written by
 * > platform. Lost: {key: gpu, operator: Exists}. The list is owned and replaced whole.
 *
 * Remove the field, or match the live value. Under Argo CD an ignore rule is offered too.
 */
export const FORCED_TAKEOVER: Descriptor<'forced-takeover'> = {
  code: 'forced-takeover',
  severity: 'warning',
  meaning: 'A forced apply changes or deletes what another manager wrote.',
  find: (assessment) => (assessment.applier.force ? overwrites(assessment) : []),
  hazard: 'overwrites',
};

/**
 * Any client-side apply can do this. A server-side one does it by pruning, by a conflict that the server forgives, or
 * through `stringData`. The severity is as for `forced-takeover`.
 *
 * > `kubectl apply` will silently change replicas from 5 to 3. The 5 was set by an autoscaler (kube-controller-manager,
 * > through /scale).
 *
 * Match the live value, or leave the field to its owner. Client-side, deleting the line alone would reset the field, so
 * first run the [hand-over command](#field-reset). You are then offered the fix that removes the line.
 */
export const SILENT_OVERWRITE: Descriptor<'silent-overwrite'> = {
  code: 'silent-overwrite',
  severity: 'warning',
  meaning: 'An apply that is not forced changes or deletes what another manager wrote.',
  find: (assessment) => (assessment.applier.force ? [] : overwrites(assessment)),
  inPatches: true,
  hazard: 'overwrites',
};

/** One rule for both codes. */
function overwrites(assessment: Assessment): Found[] {
  return assessment.changes.flatMap((change) => {
    if (change.type === 'removed') {
      return othersParts(assessment, change.before).map((part) => deletion(assessment, part, change));
    }
    return change.type === 'modified' ? modification(assessment, change.before) : [];
  });
}

function modification(assessment: Assessment, live: Part): Found[] {
  const others = othersOf(assessment, live);
  const losers = others.length > 0 ? others : assessment.owners(live, 'earlier');
  const hidden = writersOfStringData(assessment, live);
  if (losers.length === 0 && hidden.length === 0) return [];
  const name = fieldName(live.path);
  const [before, after] = [assessment.shown('live', live.path), assessment.shown('result', live.path)];
  const secret = assessment.isSecretAt(live.path);
  const grave = others.length + hidden.length > 0;
  if (!grave && (isInOwnRecord(assessment, live) || (!secret && says(after, before)))) return [];
  const plain = !secret && !isBulky(before) && !isBulky(after);
  const who = assessment.name(managersOf([...losers, ...hidden]));
  const message = plain
    ? `${verb(assessment, `change ${name} from ${showValue(before)} to ${showValue(after)}`)} The ${showValue(before)} was set by ${who}.`
    : sentences(
        verb(assessment, `replace ${name}`),
        `It was last written by ${who}.`,
        !secret && describeLoss(before, after, 'Lost'),
        whyWhole(assessment, live),
      );
  return [finding(assessment, live, losers, message, grave)];
}

/** In a move to server-side apply, the applier's own values still stand under its earlier name. */
function isInOwnRecord(assessment: Assessment, { path, value }: Part): boolean {
  return equal(assessment.part('recordWithDefaults', path)?.value, value);
}

function deletion(assessment: Assessment, live: Part, { path }: Change): Found {
  const losers = othersOf(assessment, live);
  const value = assessment.isSecretAt(live.path) ? '' : ` (${showValue(assessment.shown('live', live.path))})`;
  const message = sentences(
    verb(assessment, `delete ${fieldName(live.path)}${value}`, assessment.applier.guessesRecord),
    `It was set by ${assessment.name(managersOf(losers))}.`,
    whyDeleted(assessment, live, losers, path.length < live.path.length ? path : live.path.slice(0, -1)),
  );
  return finding(assessment, live, losers, message, true);
}

function whyDeleted(assessment: Assessment, live: Part, losers: Entry[], parent: Path): string | undefined {
  if (losers.some(({ manager }) => assessment.prediction.adopted?.includes(manager))) {
    return 'This apply takes over the fields of that manager, and then prunes those that the manifest lacks.';
  }
  if (!assessment.part('result', parent)) return `It goes with ${fieldName(parent)}, which the manifest lacks.`;
  const list = assessment.part('live', parent);
  return list && Array.isArray(list.value) && !assessment.part('record', live.path)
    ? whyWhole(assessment, list)
    : undefined;
}

/** A tool does not overwrite what it has written itself under another name. */
function othersOf(assessment: Assessment, live: Part): Entry[] {
  return assessment.owners(live, 'other').filter(({ manager }) => !assessment.applier.aliases?.includes(manager));
}

/** The largest pieces of something deleted that other managers wrote. */
function othersParts(assessment: Assessment, live: Part): Part[] {
  const others = othersOf(assessment, live);
  if (others.length === 0) return [];
  const theirs = assessment.owners(live, 'self', 'earlier').length === 0;
  const created = !live.isCollection && others.some((entry) => entry.fields.has(live.path));
  if (live.isLeaf || created || theirs) return [live];
  return [...live.children.values()].flatMap((child) => othersParts(assessment, child));
}

// They own `stringData.KEY`, which is never stored, so they lose the value and keep the ownership.
function writersOfStringData(assessment: Assessment, live: Part): Entry[] {
  const alias = assessment.alias(live.path);
  if (!alias || assessment.owners(live, 'self').length > 0) return [];
  const writers = entriesOf(assessment.live).filter((entry) => entry.fields.has(alias));
  return writers.filter((entry) => relationOf(entry, assessment.applier) === 'other');
}

function verb({ applier }: Assessment, what: string, isGuess = false): string {
  if (isGuess) return `${applier.subject} will probably ${what}.`;
  return applier.force ? `${applier.subject} will ${what}, by force.` : `${applier.subject} will silently ${what}.`;
}

function finding(assessment: Assessment, { path }: Part, losers: Entry[], message: string, grave: boolean): Found {
  return {
    severity: grave ? 'warning' : 'information',
    path,
    message,
    managers: managersOf(losers),
    fixes: (trial) => [
      ...(grave ? leaveToOwner(trial, [path]) : []),
      ...matchLive(trial, [path]),
      ...keepUnowned(trial, path),
      ...ignoreRule(trial, path, losers),
    ],
  };
}
