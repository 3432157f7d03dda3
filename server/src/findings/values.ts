import { isEmpty, withoutKeys, withValue } from '../engine/json';
import { type KubeObject, LAST_APPLIED } from '../engine/object';

const SERVER_METADATA = ['managedFields', 'resourceVersion', 'generation', 'uid', 'creationTimestamp', 'selfLink'];
const RECORD_ANNOTATIONS = [LAST_APPLIED, 'deprecated.daemonset.template.generation'];

/** The object without what the server and kubectl keep for themselves. */
export function withoutBookkeeping(object: KubeObject): KubeObject {
  const metadata = withoutKeys(object.metadata, SERVER_METADATA);
  const annotations = withoutKeys(metadata.annotations, RECORD_ANNOTATIONS);
  if (isEmpty(annotations)) delete metadata.annotations;
  else metadata.annotations = annotations;
  return { ...object, metadata };
}

/** What an outcome is about: no bookkeeping, and no status unless a manifest can write it. */
export function valuesOf(object: KubeObject, statusIsOrdinary: boolean): KubeObject {
  const values = withoutBookkeeping(object);
  return statusIsOrdinary ? values : withValue(values, ['status'], undefined);
}
