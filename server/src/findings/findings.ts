import { type Path, pathKey } from '../engine/path';
import { rejections } from './apply-rejected';
import type { Assessment } from './assessment';
import { ignoredChanges } from './change-ignored';
import { coOwnership } from './co-owned';
import { contention } from './controller-contends';
import { hiddenDrift } from './drift-hidden';
import { revertedDrift } from './drift-reverted';
import { fieldDeletions } from './field-deleted';
import { leftBehind } from './field-left-behind';
import { fieldResets } from './field-reset';
import type { Finding } from './finding';
import { notChecked } from './not-checked';
import { recreation } from './object-deleted';
import { overwrites } from './overwrite';
import { conflicts } from './ssa-conflict';

/** In the order of precedence. */
const RULES = [
  conflicts,
  rejections,
  fieldResets,
  overwrites,
  fieldDeletions,
  revertedDrift,
  leftBehind,
  ignoredChanges,
  contention,
  recreation,
];

/** Every finding of an apply. A path gets one, from the first rule that fits; only `drift-hidden` stands beside it. */
export function findingsOf(assessment: Assessment): Finding[] {
  const { result } = assessment.prediction;
  if (result.status === 'unknown') return [beyondModel(result)];
  const byPath = new Map<string, Finding>();
  for (const finding of RULES.flatMap((rule) => rule(assessment))) {
    const first = byPath.get(pathKey(finding.path));
    byPath.set(pathKey(finding.path), first ? joined(first, finding) : finding);
  }
  return [...byPath.values(), ...coOwnership(assessment, new Set(byPath.keys())), ...hiddenDrift(assessment)];
}

/** An imperative patch says only what it changes: there is no manifest to drop a field from, or to edit. */
export function findingsOfPatch(assessment: Assessment): Finding[] {
  const { result } = assessment.prediction;
  if (result.status === 'unknown') return [beyondModel(result)];
  return [rejections, overwrites, ignoredChanges]
    .flatMap((rule) => rule(assessment))
    .map(({ fixes, ...finding }) => finding);
}

function beyondModel({ why, path }: { why: string; path?: Path }): Finding {
  return notChecked('beyond-model', why.includes('dry run') ? why : `${why} A server dry run can tell.`, path);
}

/** The first finding of a path, carrying what a later one adds. It never makes a warning quieter. */
function joined(first: Finding, later: Finding): Finding {
  if (first.code === 'apply-rejected' && later.code === 'apply-rejected') {
    return { ...first, message: `${first.message} ${later.message.replace(/^.*? will be refused[:.]? /, 'Also, ')}` };
  }
  if (first.severity === 'information' && later.severity === 'warning') return later;
  if (later.code === 'change-ignored') return { ...first, message: `${first.message} ${later.message}` };
  const addsAutoscaler = later.code === 'controller-contends' && !first.message.includes('autoscaler');
  return addsAutoscaler ? { ...first, message: `${first.message} An autoscaler sets it too.` } : first;
}
