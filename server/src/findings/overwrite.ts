import { type Entry, entriesOf } from '../engine/managed-fields';
import type { Path } from '../engine/path';
import { says } from '../engine/says';
import type { Assessment } from './assessment';
import type { Change } from './changes';
import { describeLoss, isBulky } from './difference';
import type { Finding } from './finding';
import { leaveToOwner, matchLive } from './fixes/contested';
import { ignoreRule } from './fixes/ignore-rule';
import { managersOf, relationOf } from './identities';
import type { Part } from './parts';
import { whyWhole } from './replaced-whole';
import { fieldName, sentences, showValue } from './wording';

/** `forced-takeover` and `silent-overwrite`: one rule, named by whether the apply is forced. */
export function overwrites(assessment: Assessment): Finding[] {
  return assessment.changes.flatMap((change) => {
    if (change.type === 'removed') {
      return othersParts(assessment, change.before).map((part) => deletion(assessment, part, change));
    }
    return change.type === 'modified' ? modification(assessment, change.before) : [];
  });
}

function modification(assessment: Assessment, live: Part): Finding[] {
  const others = assessment.owners(live, 'other');
  const losers = others.length > 0 ? others : assessment.owners(live, 'earlier');
  const hidden = writersOfStringData(assessment, live);
  if (losers.length === 0 && hidden.length === 0) return [];
  const name = fieldName(live.path);
  const [before, after] = [assessment.shown('live', live.path), assessment.shown('result', live.path)];
  const secret = assessment.isSecretAt(live.path);
  const grave = others.length + hidden.length > 0;
  if (!grave && !secret && says(after, before)) return [];
  const plain = !secret && !isBulky(before) && !isBulky(after);
  const who = assessment.name(managersOf([...losers, ...hidden]));
  const message = plain
    ? `${verb(assessment, `change ${name} from ${showValue(before)} to ${showValue(after)}`)} The ${showValue(before)} was set by ${who}.`
    : sentences(
        verb(assessment, `replace ${name}`),
        `It was last written by ${who}.`,
        !secret && describeLoss(before, after),
        whyWhole(assessment, live),
      );
  return [finding(assessment, live, losers, message, grave)];
}

function deletion(assessment: Assessment, live: Part, { path }: Change): Finding {
  const losers = assessment.owners(live, 'other');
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

/** The largest pieces of something deleted that other managers wrote. */
function othersParts(assessment: Assessment, live: Part): Part[] {
  const others = assessment.owners(live, 'other');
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

function finding(assessment: Assessment, { path }: Part, losers: Entry[], message: string, grave: boolean): Finding {
  return {
    code: assessment.applier.force ? 'forced-takeover' : 'silent-overwrite',
    severity: grave ? 'warning' : 'information',
    path,
    message,
    managers: managersOf(losers),
    fixes: (trial) => [
      ...(grave ? leaveToOwner(trial, [path]) : []),
      ...matchLive(trial, [path]),
      ...ignoreRule(trial, path, losers),
    ],
  };
}
