import type { Options } from './options';

/** For each flag the first place that gives it wins, except that `--ignore` adds up. */
export function mergeOptions(placesByPriority: readonly Options[]): Options {
  const given = placesByPriority.toReversed().flatMap((place) => Object.entries(place) as [string, unknown][]);
  const merged: Options = Object.fromEntries(given.filter(([, value]) => value !== undefined));
  const ignore = placesByPriority.flatMap((place) => place.ignore ?? []);
  return ignore.length > 0 ? { ...merged, ignore } : merged;
}
