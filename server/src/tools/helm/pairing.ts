import { basename, isAbsolute, relative } from 'node:path';
import { at, equal, type Json } from '../../engine/json';
import { scalarsOf } from '../../render/fields';

/** A values file of a chart, other than values.yaml. */
export interface ValuesFile {
  file: string;
  values: Json;
}

/** With the words of its path that say what it is for. */
type Worded = ValuesFile & { words: string[] };

/** A release of that chart. */
export interface InstalledRelease {
  name: string;
  namespace: string;
  /** What it was given when it was last deployed. */
  values?: Json;
}

const PLAIN_WORD = /^(values|ya?ml|helm|env(ironment)?s?|overrides?)$/;
const SHARED_WORD = /^(common|base|shared|global|defaults?|all)$/;
const ENVIRONMENT = /^(prod|preprod|nonprod|stage|dev|test|qa|uat|sandbox|demo)$/;
const SHORT_FORMS = new Map([
  ['production', 'prod'],
  ['prd', 'prod'],
  ['staging', 'stage'],
  ['stg', 'stage'],
  ['development', 'dev'],
]);

/** Each release's values files, in order. A file that nothing ties to a release is in none. */
export function pairValues<Release extends InstalledRelease>(
  given: readonly ValuesFile[],
  releases: readonly Release[],
  context: string,
  chart = '',
): Map<Release, string[]> {
  const files = given.map((each) => ({ ...each, words: tellingWords(each.file, chart) }));
  const own = new Map<Release, Worded>();
  const pair = (score: (file: Worded, release: Release) => number): void => {
    const free = files.filter((file) => ![...own.values()].includes(file));
    const open = releases.filter((release) => !own.has(release));
    for (const release of open) {
      const file = onlyBest(free, (each) => score(each, release));
      if (file && onlyBest(open, (each) => score(file, each)) === release) own.set(release, file);
    }
  };
  // Names come first: while a file is edited, its values drift from what is stored.
  const reach = (file: Worded): number => releases.filter((each) => isNamedIn(file, titleOf(each))).length;
  for (const release of releases) {
    const fit = (file: Worded): number => likeness(file.values, release.values);
    const [narrowest] = files
      .filter((file) => isNamedIn(file, titleOf(release)) && overlap(file.values, release.values) > 0.5)
      .sort((a, b) => reach(a) - reach(b) || b.words.length - a.words.length || fit(b) - fit(a));
    if (narrowest) own.set(release, narrowest);
  }
  const named = (file: Worded, words: string, { values }: Release): number =>
    isNamedIn(file, words) ? 1 + likeness(file.values, values) : 0;
  const stored = (file: Worded, release: Release): number =>
    isForAnother(file, release, context) ? 0 : likeness(file.values, release.values);
  pair((file, release) => named(file, titleOf(release), release));
  pair((file, release) => Number(stored(file, release) === 1));
  pair((file, release) => (releases.length === 1 ? named(file, context, release) : 0));
  pair((file, release) => (stored(file, release) > 0.5 ? stored(file, release) : 0));
  const isInFront = (file: Worded, last: Worded, release: Release): boolean => {
    const added = scalarsOf(file.values).filter(({ pointer }) => at(last.values, ...pointer) === undefined);
    const found = added.map(({ pointer }) => at(release.values, ...pointer));
    // Where its name speaks for it, an edit to its values does not take it out of the release.
    if (isShared(file) || isNamedIn(file, titleOf(release))) return found.some((value) => value !== undefined);
    const isFree = ![...own.values()].includes(file) && !isForAnother(file, release, context);
    return isFree && added.length > 0 && added.every(({ value }, i) => equal(found[i], value));
  };
  const widestFirst = files.toSorted((a, b) => Number(isShared(b)) - Number(isShared(a)) || reach(b) - reach(a));
  return new Map(
    [...own].map(([release, last]) => [
      release,
      [...widestFirst.filter((file) => isInFront(file, last, release)), last].map(({ file }) => file),
    ]),
  );
}

function onlyBest<T>(all: readonly T[], score: (each: T) => number): T | undefined {
  const [first, second] = all.map((each) => ({ each, score: score(each) })).sort((a, b) => b.score - a.score);
  return first && first.score > (second?.score ?? 0) ? first.each : undefined;
}

export function wordsOf(text: string): string[] {
  const joined = text.toLowerCase().replace(/\b(non|pre)[-_]?(production|prod|prd)\b/g, '$1prod');
  return (joined.match(/[a-z\d]+/g) ?? []).map((word) => SHORT_FORMS.get(word) ?? word);
}

/** Those of its name, or else of its folders in the chart, as in `envs/prod/values.yaml`. */
function tellingWords(file: string, chart: string): string[] {
  const telling = (text: string): string[] => wordsOf(text).filter((word) => !PLAIN_WORD.test(word));
  const own = telling(basename(file));
  return own.length > 0 ? own : telling(isAbsolute(file) ? relative(chart, file) : file);
}

function titleOf({ name, namespace }: InstalledRelease): string {
  return `${name} ${namespace}`;
}

/** `values-prod-eu.yaml` is named in `shop-eu production`. */
function isNamedIn({ words }: Worded, text: string): boolean {
  return words.length > 0 && words.every((word) => wordsOf(text).includes(word));
}

function isShared({ words }: Worded): boolean {
  return words.length > 0 && words.every((word) => SHARED_WORD.test(word));
}

/** `values-staging.yaml` is not production's, nor the other way round, however alike their values are. */
function isForAnother({ words }: Worded, release: InstalledRelease, context: string): boolean {
  const [meant = [], ...places] = [words, wordsOf(titleOf(release)), wordsOf(context)].map((all) =>
    all.filter((word) => ENVIRONMENT.test(word)),
  );
  const actual = places.find((each) => each.length > 0) ?? [];
  // The other environments often go by each other's names.
  const fits = (word: string): boolean => actual.some((each) => (each === 'prod') === (word === 'prod'));
  return meant.length > 0 && actual.length > 0 && !meant.some(fits);
}

/** The share of a file's values that are stored as the file has them. */
function likeness(written: Json, stored: Json | undefined): number {
  const all = scalarsOf(written);
  return all.filter(({ pointer, value }) => equal(at(stored, ...pointer), value)).length / Math.max(1, all.length);
}

/** The share of a file's keys that are stored, with whatever value. */
function overlap(written: Json, stored: Json | undefined): number {
  const all = scalarsOf(written);
  return all.filter(({ pointer }) => at(stored, ...pointer) !== undefined).length / Math.max(1, all.length);
}
