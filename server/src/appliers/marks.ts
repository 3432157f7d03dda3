import { type KubeObject, withAnnotation, withLabel } from '../engine/object';

/** The labels and annotations that a tool puts on what it applies. */
export interface Marks {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

export function withMarks(object: KubeObject, { labels = {}, annotations = {} }: Marks): KubeObject {
  const labelled = Object.entries(labels).reduce((result, [key, value]) => withLabel(result, key, value), object);
  return Object.entries(annotations).reduce((result, [key, value]) => withAnnotation(result, key, value), labelled);
}
