import { isObject, type Json, parseJson } from '../../engine/json';
import type { Location } from '../../manifest/manifest';
import type { Layout } from './layout';
import type { Values } from './values';

/** The drafts that Helm has built in. It would download any other. */
const DRAFT = /^https?:\/\/json-schema\.org\/(draft-0[467]\/|draft\/(2019-09|2020-12)\/)?schema#?$/;

/** A sentence for each values.schema.json that would make Helm read a URL or another file. */
export function foreignSchemas({ schemas }: Layout): string[] {
  return [...schemas]
    .filter(([, text]) => !isSelfContained(text))
    .map(([name]) => `${name} refers to another document, which is not read. Helm may still refuse the values.`);
}

function isSelfContained(text: string): boolean {
  try {
    return !refersOutside(parseJson(text));
  } catch {
    return false;
  }
}

function refersOutside(schema: Json): boolean {
  if (Array.isArray(schema)) return schema.some(refersOutside);
  return (
    isObject(schema) &&
    Object.entries(schema).some(([key, value]) => {
      if (typeof value !== 'string') return refersOutside(value);
      return key === '$schema' ? !DRAFT.test(value) : /^\$(\w+R|r)ef$/.test(key) && !value.startsWith('#');
    })
  );
}

export const REFUSED_VALUES = /^values don't meet the specifications[^\n]*\n/;

/** The line of the first value that Helm's complaint names: `- at '/image/tag': …`, or `- image.tag: …` before 3.18. */
export function placeOfRefusal(complaint: string, values: Values, top: string): Location | undefined {
  const [, chart, slashed, dotted] = /^(\S+):\n- (?:at '([^']*)'|(\S+)):/m.exec(complaint) ?? [];
  const steps = slashed?.split('/').slice(1) ?? dotted?.split('.') ?? [];
  const path = steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step.replaceAll('~1', '/')));
  const place = values.winner(chart === undefined || chart === top ? path : [chart, ...path]);
  return place?.document.locate(place.pointer)[0];
}
