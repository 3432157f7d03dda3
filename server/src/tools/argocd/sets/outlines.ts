import { at, isEmpty, isObject, type Json, listAt } from '../../../engine/json';
import { identityOf, type KubeObject } from '../../../engine/object';
import { applicationsFrom, withIgnored } from './applications';
import type { Generating } from './generators';
import { UNKNOWN } from './templates';

/*
 * A set can multiply what it finds in the repository by a generator that needs outside state, such as `clusters`. Its
 * Applications are then known in outline: with a gap wherever that generator's parameters go.
 */

/** How the Applications that a set has generated stand to those that the working tree leads to. */
export interface Differences {
  /** Those that it no longer generates, whatever fills the gaps. */
  dropped: KubeObject[];
  /** The names of those that it will create or change, with `*` for a gap. */
  pending: string[];
}

/** Rejects with `Undecided` if not even the outlines are known. */
export async function differencesOf(set: KubeObject, lives: KubeObject[], job: Generating): Promise<Differences> {
  const outlines = await applicationsFrom(set, { ...job, isPartial: true, isStrict: false });
  const nameOf = (application: KubeObject): string => identityOf(application).name;
  const kept = new Set<KubeObject>();
  const current = new Set<KubeObject>();
  const met = new Set<KubeObject>();
  for (const outline of outlines) {
    for (const live of lives.filter((each) => fitsText(nameOf(outline), nameOf(each)))) {
      kept.add(live);
      if (!fits(withIgnored(set, outline, live).spec, live.spec)) continue;
      current.add(live);
      met.add(outline);
    }
  }
  // Outlines that fit nothing may be wrong: the other generator's parameters can override those that are known.
  if (current.size === 0) for (const live of lives) kept.add(live);
  const changed = lives.filter((live) => kept.has(live) && !current.has(live)).map(nameOf);
  // With no Application at all, the other generator may well give nothing.
  const unmet = lives.length === 0 ? [] : outlines.filter((outline) => !met.has(outline)).map(nameOf);
  const added = unmet.filter((name) => !changed.some((each) => fitsText(name, each)));
  return {
    dropped: lives.filter((live) => !kept.has(live)),
    pending: [...new Set([...changed, ...added.map((name) => name.replaceAll(UNKNOWN, '*'))])],
  };
}

/** The controller writes no empty value. */
function fits(outline: Json | undefined, live: Json | undefined): boolean {
  if (typeof outline === 'string') return fitsText(outline, typeof live === 'string' ? live : '');
  if (Array.isArray(outline)) {
    return outline.length === listAt(live).length && outline.every((item, i) => fits(item, at(live, i)));
  }
  if (!isObject(outline)) return outline === live || (!outline && isEmpty(live));
  return Object.entries(outline).every(([key, value]) => key.includes(UNKNOWN) || fits(value, at(live, key)));
}

function fitsText(outline: string, text: string): boolean {
  const [first = '', ...rest] = outline.split(UNKNOWN);
  const last = rest.pop();
  if (last === undefined) return first === text;
  let from = first.length;
  for (const part of rest) {
    const found = text.indexOf(part, from);
    if (found < 0) return false;
    from = found + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && from <= text.length - last.length;
}
