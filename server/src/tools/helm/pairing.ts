import { basename } from 'node:path';
import { at, equal, type Json } from '../../engine/json';
import { scalarsOf } from '../../render/fields';

/** A values file of a chart, other than values.yaml. */
export interface ValuesFile {
  file: string;
  values: Json;
}

/** A release of that chart. */
export interface InstalledRelease {
  name: string;
  namespace: string;
  /** What it was given when it was last deployed. */
  values?: Json;
}

const PLAIN_WORDS = ['values', 'yaml', 'yml', 'helm'];
const SHORT_FORMS = new Map([
  ['production', 'prod'],
  ['prd', 'prod'],
  ['staging', 'stage'],
  ['stg', 'stage'],
  ['development', 'dev'],
]);

/** Each release's values files, in order. A file that nothing ties to a release is in none. */
export function pairValues<Release extends InstalledRelease>(
  files: readonly ValuesFile[],
  releases: readonly Release[],
  context: string,
): Map<Release, string[]> {
  const own = new Map<Release, ValuesFile>();
  const pair = (score: (file: ValuesFile, release: Release) => number): void => {
    const free = files.filter((file) => ![...own.values()].includes(file));
    const open = releases.filter((release) => !own.has(release));
    for (const release of open) {
      const file = onlyBest(free, (each) => score(each, release));
      if (file && onlyBest(open, (each) => score(file, each)) === release) own.set(release, file);
    }
  };
  // Names come first: while a file is edited, its values drift from what is stored.
  const named = (file: ValuesFile, words: string, { values }: Release): number =>
    isNamedIn(file, words) ? 1 + likeness(file.values, values) : 0;
  pair((file, release) => named(file, `${release.name} ${release.namespace}`, release));
  pair((file, { values }) => Number(likeness(file.values, values) === 1));
  pair((file, release) => (releases.length === 1 ? named(file, context, release) : 0));
  pair((file, { values }) => (likeness(file.values, values) > 0.5 ? likeness(file.values, values) : 0));
  const shared = files.filter((file) => ![...own.values()].includes(file));
  return new Map(
    [...own].map(([release, last]) => [
      release,
      [...shared.filter((file) => completes(file, last, release)), last].map(({ file }) => file),
    ]),
  );
}

function onlyBest<T>(all: readonly T[], score: (each: T) => number): T | undefined {
  const [first, second] = all.map((each) => ({ each, score: score(each) })).sort((a, b) => b.score - a.score);
  return first && first.score > (second?.score ?? 0) ? first.each : undefined;
}

export function wordsOf(text: string): string[] {
  return (text.toLowerCase().match(/[a-z\d]+/g) ?? []).map((word) => SHORT_FORMS.get(word) ?? word);
}

/** `values-prod-eu.yaml` is named in `shop-eu production`. */
function isNamedIn({ file }: ValuesFile, text: string): boolean {
  const telling = wordsOf(basename(file)).filter((word) => !PLAIN_WORDS.includes(word));
  return telling.length > 0 && telling.every((word) => wordsOf(text).includes(word));
}

/** The share of a file's values that are stored as the file has them. */
function likeness(written: Json, stored: Json | undefined): number {
  const all = scalarsOf(written);
  return all.filter(({ pointer, value }) => equal(at(stored, ...pointer), value)).length / Math.max(1, all.length);
}

/** A file such as values-common.yaml: all that it adds to the release's own file is stored. */
function completes({ values }: ValuesFile, own: ValuesFile, release: InstalledRelease): boolean {
  const added = scalarsOf(values).filter(({ pointer }) => at(own.values, ...pointer) === undefined);
  return added.length > 0 && added.every(({ pointer, value }) => equal(at(release.values, ...pointer), value));
}
