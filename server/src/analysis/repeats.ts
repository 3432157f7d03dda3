import { basename } from 'node:path';
import { equal } from '../engine/json';
import { identityKey } from '../engine/object';
import { notChecked } from '../findings/not-checked';
import type { Checked } from './checker';
import { unchecked, type Verdict } from './verdict';

// Most verdicts come back unchanged on each keystroke.
const keys = new WeakMap<Verdict, string>();

/**
 * An object that one apply holds twice, with different contents, meets what its first copy left and not the live
 * object. Files are applied together only if the command line names them together.
 */
export function withRepeatsUnchecked(checked: readonly Checked[]): Checked[] {
  if (new Set(checked.map(({ verdict }) => keyOf(verdict))).size === checked.length) return [...checked];
  const first = new Map<string, Checked>();
  return checked.map((each) => {
    const { verdict, manifest, batch } = each;
    const apply = batch.given.files && !batch.renderedFrom ? '' : batch.entry + batch.input.join();
    const key = apply + keyOf(verdict);
    const earlier = first.get(key)?.manifest;
    if (!earlier) first.set(key, each);
    if (!earlier || !manifest || !verdict.assessment || equal(earlier.object, manifest.object)) return each;
    const [{ file, range }] = earlier.locate([]);
    const why = `The same object is also at ${basename(file)}:${range.start.line + 1}, and one would undo the other. Remove or rename one.`;
    return { ...each, verdict: unchecked({ ...verdict, assessment: undefined }, notChecked('ambiguous', why)) };
  });
}

function keyOf(verdict: Verdict): string {
  let key = keys.get(verdict);
  if (key === undefined) keys.set(verdict, (key = `${verdict.context} ${identityKey(verdict.identity)}`));
  return key;
}
