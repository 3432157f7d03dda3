import { equal, isEmpty, isObject, withoutKeys, withValue } from '../engine/json';
import { type KubeObject, LAST_APPLIED } from '../engine/object';
import type { Path } from '../engine/path';
import type { Part } from './parts';

/** One difference in value between the live object and the predicted one. */
export type Change =
  | { type: 'added'; path: Path; before?: undefined; after: Part }
  | { type: 'removed'; path: Path; before: Part; after?: undefined }
  | { type: 'modified' | 'reordered'; path: Path; before: Part; after: Part };

/** Above this, a collection that comes or goes whole is one change, not one for each part. */
const MANY_PARTS = 20;

/** The changes as a person counts them: a probe or a container that goes is one, and so is each label. */
export function changesBetween(before: Part | undefined, after: Part | undefined, into: Change[] = []): Change[] {
  if (before && after) {
    if (equal(before.value, after.value)) return into;
    if (isWhole(before) || isWhole(after) || (before.isLeaf && after.isLeaf)) {
      into.push({ type: 'modified', path: before.path, before, after });
      return into;
    }
    if (isReordered(before, after)) into.push({ type: 'reordered', path: before.path, before, after });
  } else if (before && !splits(before)) {
    into.push({ type: 'removed', path: before.path, before });
    return into;
  } else if (after && !splits(after)) {
    into.push({ type: 'added', path: after.path, after });
    return into;
  }
  before?.children.forEach((child, element) => changesBetween(child, after?.children.get(element), into));
  after?.children.forEach((child, element) => {
    if (!before?.children.has(element)) changesBetween(undefined, child, into);
  });
  return into;
}

/** Null, an empty list and no value all say the same. An empty map does not: `emptyDir: {}`, a selector of all. */
export function changesValue({ before, after }: Change): boolean {
  return [before, after].some((part) => part && (!isEmpty(part.value) || isObject(part.value)));
}

function isWhole(part: Part): boolean {
  return part.isLeaf && (!isEmpty(part.value) || part.schema.shapeOf(part.value) === 'leaf');
}

function splits(part: Part): boolean {
  return part.isCollection && part.children.size <= MANY_PARTS;
}

function isReordered(before: Part, after: Part): boolean {
  if (!Array.isArray(before.value)) return false;
  const shared = (one: Part, other: Part): string[] =>
    [...one.children.keys()].filter((key) => other.children.has(key));
  return !equal(shared(before, after), shared(after, before));
}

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
