import { at, type Pointer, stringifyJson } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import { isScalar, mapScalars, type Scalar } from '../fields';
import { optional } from '../problem';
import { twinsOf } from './output';
import { type ChartJob, helmTemplate, type Section, sectionsOf } from './run';
import type { Values, ValuesPlace } from './values';

/** A render in which each value bears a token of its own. Helm merges the files, so a token names the winning line. */
export interface Tagged {
  twins: Map<Section, Section>;
  places: Map<string, ValuesPlace>;
}

const TOKEN = /zq\d+qz|\d+/g;
// Small enough to be a port, to be printed without an exponent, and to bound a loop.
const FIRST_NUMBER = 10_007;

/** Tagged strings can fail a chart's own checks or change its conditions. Then numbers are tried alone. */
export async function taggedRenders(job: ChartJob, values: Values, clean: Section[]): Promise<Tagged[]> {
  const all = await taggedRender(job, values, clean, (value) => isPlainString(value) || isCount(value));
  return all.twins.size === clean.length ? [all] : [all, await taggedRender(job, values, clean, isCount)];
}

// Booleans, zero and empty strings drive conditions, and a string of many lines may be YAML.
const isPlainString = (value: Scalar): boolean => typeof value === 'string' && /^.+$/.test(value);
const isCount = (value: Scalar): boolean => typeof value === 'number' && value !== 0;

async function taggedRender(
  job: ChartJob,
  values: Values,
  clean: Section[],
  wanted: (value: Scalar) => boolean,
): Promise<Tagged> {
  const taken = new Set(clean.flatMap(({ text }) => text.match(/\d+/g) ?? []));
  const places = new Map<string, ValuesPlace>();
  let number = FIRST_NUMBER;
  const tag = (place: ValuesPlace): Scalar => {
    while (taken.has(String(++number)));
    const token = typeof place.value === 'string' ? `zq${number}qz` : String(number);
    places.set(token, place);
    return typeof place.value === 'string' ? place.value + token : number;
  };
  const changes = new Map<string, string>();
  for (const { file, documents } of values.files) {
    const tagged = documents.map((document) =>
      mapScalars(document.value, (value, pointer) => (wanted(value) ? tag({ document, pointer, value }) : value)),
    );
    if (tagged.length > 0) changes.set(file, tagged.map((value) => stringifyJson(value)).join('\n---\n'));
  }
  if (places.size === 0) return { twins: twinsOf(clean, clean), places };
  const finished = await optional(helmTemplate(job, changes));
  return { twins: twinsOf(clean, finished?.ok ? sectionsOf(finished.stdout) : []), places };
}

/** The values whose tokens reached a field, last first, if the clean field bears them out. */
export function taggedPlaces(clean: KubeObject, twin: KubeObject, pointer: Pointer, { places }: Tagged): ValuesPlace[] {
  const [value, tagged] = [at(clean, ...pointer), at(twin, ...pointer)];
  if (!isScalar(value) || !isScalar(tagged)) return [];
  const found = (String(tagged).match(TOKEN) ?? []).flatMap((token) => places.get(token) ?? []);
  return [...new Set(found)]
    .filter((place) => isScalar(place.value) && String(value).includes(String(place.value)))
    .reverse();
}
