// A run meets the same request many times: in each round of a rehearsal, on both sides of a review, in the trial of each
// fix, and after each render of an open file. Reading what it meets is cheap, and predicting it is not.
import { isDeepStrictEqual } from 'node:util';
import { equal, stringifyJson } from '../engine/json';
import type { KubeObject } from '../engine/object';
import { type Address, fails, type Step } from '../plan/step';
import type { Choice } from '../units/tool';
import { isSameAdmission } from '../world/admission';
import type { Site } from '../world/site';
import type { Job } from './jobs';

/** All that a prediction is made from. */
export interface Premises {
  /** The object as it is written. */
  object: KubeObject;
  /** From `termsOfJob`. */
  terms: string;
  site: Site;
  choice: Choice;
}

/** A review has two sides, and a fix is tried beside them. */
const KEPT_FOR_EACH = 3;

/** By the live object, or by the written one if it is new. The latest comes first. */
const answers = new WeakMap<KubeObject, { premises: Premises; step: Step }[]>();

/** Equal for two jobs that differ in nothing but their object and its lines. `others` is whatever else counts. */
export function termsOfJob(
  { terms, manifest, contents, user }: Job,
  { context, identity }: Address,
  others: unknown,
): string {
  const { uncertain, secrets, notes } = manifest;
  return terms + stringifyJson([context, identity.namespace, uncertain, secrets, notes, contents.input, user, others]);
}

export function earlierStep(premises: Premises): Step | undefined {
  const holds = ({ premises: old, step }: { premises: Premises; step: Step }): boolean =>
    old.terms === premises.terms &&
    // A refusal can quote how a value is spelt, which an equal object does not show.
    (old.object === premises.object || (!fails(step) && equal(old.object, premises.object))) &&
    isSameSite(old.site, premises.site) &&
    isSameChoice(old.choice, premises.choice);
  return answers.get(premises.site.live ?? premises.object)?.find(holds)?.step;
}

export function keepStep(premises: Premises, step: Step): void {
  const key = premises.site.live ?? premises.object;
  if (premises.choice.madeFrom) {
    answers.set(key, [{ premises, step }, ...(answers.get(key) ?? [])].slice(0, KEPT_FOR_EACH));
  }
}

function isSameSite(one: Site, other: Site): boolean {
  return (
    (['kind', 'live', 'namespaceState', 'knowsAutoscalers'] as const).every((key) => one[key] === other[key]) &&
    one.target.definition === other.target.definition &&
    one.autoscalers.join() === other.autoscalers.join() &&
    one.unverified.length === other.unverified.length &&
    isSameAdmission(one.target.admission, other.target.admission)
  );
}

function isSameChoice(one: Choice, other: Choice): boolean {
  const parts = ['madeFrom', 'basis', 'notes', 'unverified', 'doubt'] as const;
  return parts.every((part) => isDeepStrictEqual(one[part], other[part]));
}
