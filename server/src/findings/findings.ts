import { pathKey } from '../engine/path';
import type { Assessment } from './assessment';
import { DESCRIPTORS } from './codes';
import { type Descriptor, type Finding, findingOf, isLoud } from './finding';
import { notChecked } from './not-checked';
import { sentences } from './wording';

const IN_PATCHES = DESCRIPTORS.filter(({ inPatches }) => inPatches);

/** Every finding of an apply. A path gets one, from the first rule that fits, and its message carries the rest. */
export function findingsOf(assessment: Assessment): Finding[] {
  return findingsBy(DESCRIPTORS, assessment);
}

/** An imperative patch says only what it changes: there is no manifest to drop a field from, or to edit. */
export function findingsOfPatch(assessment: Assessment): Finding[] {
  return findingsBy(IN_PATCHES, assessment).map(({ fixes, ...finding }) => finding);
}

function findingsBy(descriptors: readonly Descriptor[], assessment: Assessment): Finding[] {
  const { result, isConfirmed } = assessment.prediction;
  if (result.status === 'unknown') {
    return [
      notChecked('beyond-model', sentences(result.why, !isConfirmed && 'A server dry run can tell.'), result.path),
    ];
  }
  const byPath = new Map<string, Finding>();
  const taken = new Set<string>();
  const beside: Finding[] = [];
  for (const descriptor of descriptors) {
    for (const found of descriptor.find?.(assessment, taken) ?? []) {
      const finding = findingOf(descriptor, found);
      if (descriptor.standsBeside) {
        beside.push(finding);
        continue;
      }
      const key = pathKey(finding.path);
      const first = byPath.get(key);
      byPath.set(key, first ? joined(first, finding) : finding);
      taken.add(key);
    }
  }
  const all = [...byPath.values(), ...beside];
  return assessment.hidden ? all.map((each) => ({ ...each, message: assessment.withoutHidden(each.message) })) : all;
}

/** The first finding of a path, carrying what a later one adds. It never makes a warning quieter. */
function joined(first: Finding, later: Finding): Finding {
  if (!isLoud(first) && isLoud(later)) return later;
  return { ...first, message: sentences(first.message, later.addition?.(first)) };
}
