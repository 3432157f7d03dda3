import { type Json, objectAt } from '../../engine/json';
import { entriesOf } from '../../engine/managed-fields';
import { annotation, type KubeObject, label, withAnnotation, withLabel } from '../../engine/object';

/** The labels and annotations that a tool puts on what it applies. */
export interface Marks {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

export function withMarks(object: KubeObject, { labels = {}, annotations = {} }: Marks): KubeObject {
  const labelled = Object.entries(labels).reduce((result, [key, value]) => withLabel(result, key, value), object);
  return Object.entries(annotations).reduce((result, [key, value]) => withAnnotation(result, key, value), labelled);
}

/** A clause for each mark that an object lacks, or has with another value. */
export function missingMarks(object: KubeObject, { labels = {}, annotations = {} }: Marks): string[] {
  const fault = (name: string, wanted: string, actual: string | undefined): string[] =>
    actual === wanted ? [] : [`the ${name} is ${actual ?? 'missing'}, and must be ${wanted}`];
  return [
    ...Object.entries(labels).flatMap(([key, value]) => fault(`label ${key}`, value, label(object, key))),
    ...Object.entries(annotations).flatMap(([key, value]) =>
      fault(`annotation ${key}`, value, annotation(object, key)),
    ),
  ];
}

/** The marks in the `labels` and `annotations` of a setting. */
export function marksIn(setting: Json | undefined): Required<Marks> {
  const strings = (name: string): Record<string, string> => {
    const pairs = Object.entries(objectAt(setting, name) ?? {});
    return Object.fromEntries(pairs.filter((pair): pair is [string, string] => typeof pair[1] === 'string'));
  };
  return { labels: strings('labels'), annotations: strings('annotations') };
}

/** Whether one of these managers has written the object itself, and not only a subresource. */
export function wasWrittenBy(live: KubeObject, managers: readonly string[]): boolean {
  return entriesOf(live).some(({ manager, subresource }) => !subresource && managers.includes(manager));
}
