import { at, type Pointer } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import { isScalar, type Scalar } from '../fields';
import { optional } from '../problem';
import { type ChartJob, helmTemplate, type Section, sectionsOf, twinsOf } from './run';
import type { Values, ValuesPlace } from './values';

/** A render in which each value bears a token of its own. Helm merges the files, so a token names the winning line. */
export interface Tagged {
  twins: Map<Section, Section>;
  /** False if only numbers bear tokens. */
  tagsStrings: boolean;
  /** By token. `index` is the document's place among the values. */
  tags: Map<string, { index: number; pointer: Pointer; value: Scalar }>;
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
  { environment }: ChartJob,
  values: Values,
  clean: Section[],
  wanted: (value: Scalar) => boolean,
): Promise<Tagged> {
  const taken = new Set(clean.flatMap(({ text }) => text.match(/\d+/g) ?? []));
  const tags: Tagged['tags'] = new Map();
  const tagsStrings = wanted('text');
  let number = FIRST_NUMBER;
  const { job, changes } = values.with((value, pointer, index) => {
    if (!wanted(value)) return value;
    while (taken.has(String(++number)));
    const token = typeof value === 'string' ? `zq${number}qz` : String(number);
    tags.set(token, { index, pointer, value });
    return typeof value === 'string' ? value + token : number;
  });
  if (tags.size === 0) return { twins: twinsOf(clean, clean), tags, tagsStrings };
  const finished = await optional(helmTemplate({ ...job, environment }, changes));
  return { twins: twinsOf(clean, finished?.ok ? sectionsOf(finished.stdout) : []), tags, tagsStrings };
}

/** The values whose tokens are in a text, last first. */
export function placesIn(text: string, { tags }: Tagged, values: Values): ValuesPlace[] {
  return [...new Set(text.match(TOKEN))].reverse().flatMap((token) => {
    const tag = tags.get(token);
    const document = tag && values.documents[tag.index];
    return document ? [{ document, pointer: tag.pointer, value: tag.value }] : [];
  });
}

/** The values whose tokens reached a field, last first, if the clean field bears them out. */
export function taggedPlaces(
  clean: KubeObject,
  twin: { object: KubeObject; tagged: Tagged },
  pointer: Pointer,
  values: Values,
): ValuesPlace[] {
  const [value, tagged] = [at(clean, ...pointer), at(twin.object, ...pointer)];
  if (!isScalar(value) || !isScalar(tagged)) return [];
  return placesIn(String(tagged), twin.tagged, values).filter(
    (place) => isScalar(place.value) && String(value).includes(String(place.value)),
  );
}
