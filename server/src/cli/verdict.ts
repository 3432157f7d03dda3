import { type ObjectReport, SEVERITIES, type Severity } from '../analysis/index';
import type { Results } from './results';

export const CLEAN = 0;
const FINDINGS = 1;
/** A wrong call, or something could not be checked. */
export const NO_ANSWER = 2;

export interface Policy {
  failOn: Severity | 'never';
  allowUnchecked?: boolean;
}

export function isUnchecked({ outcome, findings }: ObjectReport): boolean {
  return outcome === 'unknown' || findings.some(({ code }) => code === 'not-checked');
}

export function failsStrict({ strict, unverified }: ObjectReport): boolean {
  return Boolean(strict) && unverified.length > 0;
}

export function exitStatus({ objects, problems }: Results, { failOn, allowUnchecked }: Policy): number {
  // Input that cannot be read would fail the real apply too, so nothing allows it.
  if (problems.length > 0 || (!allowUnchecked && objects.some(isUnchecked))) return NO_ANSWER;
  if (objects.some(failsStrict)) return NO_ANSWER;
  const failing = failOn === 'never' ? [] : SEVERITIES.slice(0, SEVERITIES.indexOf(failOn) + 1);
  return objects.some(({ findings }) => findings.some(({ severity }) => failing.includes(severity))) ? FINDINGS : CLEAN;
}
