import type { Unverified } from '../engine/admission/unverified';
import type { Pointer } from '../engine/json';
import { unknownToTables } from '../engine/newer-api';
import { identityOf } from '../engine/object';
import { fieldPath, isWithin, pathKey } from '../engine/path';
import { Assessment, type Situation } from '../findings/assessment';
import { type Finding, type Fix, isLoud, type Outcome } from '../findings/finding';
import { findingsOf } from '../findings/findings';
import { notChecked } from '../findings/not-checked';
import { listed } from '../findings/wording';
import type { Applier, Prediction } from '../tools/send/applier';
import { effectsOf } from './effects';
import type { Address, Write } from './step';

/** One of several appliers that the live object points to, and the fix that says it is the one. */
export interface Candidate {
  applier: Applier;
  pin: Fix;
}

/** A prediction, and all that was learnt on the way to it. */
export interface Draft {
  assessment: Assessment;
  notes: readonly string[];
  unverified: readonly Unverified[];
  /** Each is a `not-checked`: a part of the answer cannot be known. The rest is still reported. */
  doubts: readonly Finding[];
  /** Offered with every finding. */
  pins: readonly Fix[];
}

/** Why a namespace takes no new object, if it does not. */
export type NamespaceState = 'absent' | 'terminating' | undefined;

const BLANK = { notes: [], unverified: [], doubts: [], pins: [] };
const CREATED = 'Its namespace does not exist. The tool is taken to create it.';

export function draftOf(situation: Situation, namespaceState?: NamespaceState): Draft {
  if (!namespaceState) return { ...BLANK, assessment: new Assessment(situation) };
  const { namespaceAdvice } = situation.applier;
  if (namespaceState === 'absent' && !namespaceAdvice) {
    return { ...BLANK, assessment: new Assessment(situation), notes: [CREATED] };
  }
  const why =
    namespaceState === 'absent'
      ? `does not exist. ${namespaceAdvice}`
      : 'is being deleted and takes no new objects. Wait, and create it again';
  const detail = `is ${identityOf(situation.manifest).namespace ?? ''}, which ${why}`;
  const problems = [{ cause: 'invalid-value' as const, path: fieldPath('metadata', 'namespace'), detail }];
  const refusal: Prediction = { sent: situation.manifest, result: { status: 'invalid', problems } };
  return { ...BLANK, assessment: new Assessment(situation, refusal) };
}

/** Where candidates give different answers, the graver one is reported. The first wins a tie. */
export function gravestDraft(situation: Situation, candidates: readonly Candidate[]): Draft {
  const answers = candidates.map(({ applier }) => {
    const assessment = new Assessment({ ...situation, applier });
    return { assessment, loud: findingsOf(assessment).filter(isLoud) };
  });
  type Answer = (typeof answers)[number];
  const rank = ({ assessment: { outcome } }: Answer): number => ['unknown', 'rejected'].indexOf(outcome);
  const [gravest] = answers.toSorted((a, b) => rank(b) - rank(a) || b.loud.length - a.loud.length);
  if (!gravest) return draftOf(situation);
  const { assessment } = gravest;
  const gist = ({ assessment: { outcome }, loud }: Answer): string =>
    [outcome, ...loud.map(({ code, path }) => `${code} ${pathKey(path)}`).sort()].join('\n');
  if (new Set(answers.map(gist)).size === 1) return { ...BLANK, assessment };
  const who = listed(candidates.map(({ applier }) => applier.subject));
  const note = `${who} may each be what applies this object, and would do different things now. The graver answer is shown. Say which one applies it.`;
  return { ...BLANK, assessment, notes: [note], pins: candidates.map(({ pin }) => pin) };
}

/** Places in the manifest whose value is not known ahead, as doubts. They do not matter in an object that is new. */
export function doubtsAbout(
  { schema, live, situation }: Assessment,
  uncertain: readonly { pointer: Pointer; why: string }[] = [],
): Finding[] {
  return uncertain.flatMap(({ pointer, why }) => {
    const path = schema.pathOf(situation.manifest, pointer);
    return live || path.length === 0 ? [notChecked('beyond-model', why, path)] : [];
  });
}

/** Each once. What else could refuse a write that is refused already is of no interest. */
function unverifiedOf({ assessment: { kind, prediction }, unverified }: Draft): readonly Unverified[] {
  const { result, isConfirmed } = prediction;
  const isOpen = result.status === 'stored' && !isConfirmed;
  const all = [
    ...((result.status === 'stored' && result.unverified) || []),
    ...unverified.filter(({ type }) => isOpen || type !== 'admission'),
    ...(isConfirmed ? [] : unknownToTables(kind, prediction.sent)),
  ];
  return all.length > 0 ? [...new Map(all.map((entry) => [entry.message, entry])).values()] : BLANK.unverified;
}

/** A refusal that comes after the object has been deleted does not leave it as it was. */
function outcomeOf({ outcome, live, prediction }: Assessment): Outcome {
  if (outcome !== 'rejected' || !live || !prediction.recreates) return outcome;
  return prediction.restores ? 'change' : 'delete';
}

/** What is known stays in the step, but an answer with a hole in it is `unknown`. */
export function writeStep(address: Address, draft: Draft, basis: Write['basis'], find = findingsOf): Write {
  const { assessment, notes, doubts, pins } = draft;
  const { kind, live, prediction, situation } = assessment;
  const sure = find(assessment)
    .filter(({ path }) => !doubts.some((hole) => hole.path.length > 0 && isWithin(path, hole.path)))
    .map((finding) => (pins.length > 0 ? { ...finding, advice: [...(finding.advice ?? []), ...pins] } : finding));
  const isStillRefused =
    doubts.every(({ path }) => path.length > 0) && sure.some(({ severity }) => severity === 'error');
  const outcome = doubts.length === 0 || isStillRefused ? outcomeOf(assessment) : 'unknown';
  const effects = effectsOf(
    assessment,
    doubts.map(({ path }) => path).filter((path) => path.length > 0),
  );
  assessment.shrink();
  // An object that starts with a spread gets a hidden class of its own in Node 20, which slows every later read of it.
  return {
    type: prediction.recreates ? 'recreate' : live ? 'update' : 'create',
    ...address,
    stored: { kind, live, autoscalers: situation.autoscalers },
    assessment,
    basis,
    outcome,
    findings: [...sure, ...doubts],
    notes,
    unverified: unverifiedOf(draft),
    effects,
  };
}
