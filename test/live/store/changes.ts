import { applyOperation, getValueByPointer } from 'fast-json-patch';
import { isObject, withValue } from '../../../server/src/engine/json';

export interface Change {
  title: string;
  /** Whether a refusal has to be predicted. A false alarm is never allowed. */
  exact: boolean;
  apply(object: any): any;
}

/** One change for each way in which each value of an object could be wrong, different or missing. */
export function mutationsOf(value: any, exact: boolean, pointer: (string | number)[] = []): Change[] {
  if (pointer.length === 1 && (pointer[0] === 'apiVersion' || pointer[0] === 'kind')) return [];
  const isName = pointer.join('.') === 'metadata.name';
  const isFixed = !pointer.length || pointer.join() === 'metadata';
  const others = isFixed ? [] : isName ? ['Not Valid!'] : [undefined, null, ...replacements(value, pointer.at(-1))];
  const children = typeof value === 'object' ? Object.entries(value) : [];
  return [
    ...others.map((other) => ({
      title: `${pointer.join('.')} = ${JSON.stringify(other)}`,
      exact,
      apply: (object: any) => withValue(object, pointer, other),
    })),
    ...children.flatMap(([key, child]) => mutationsOf(child, exact, [...pointer, Array.isArray(value) ? +key : key])),
  ];
}

const FREE_MAPS = /^(labels|annotations|matchLabels|nodeSelector|selector|data|limits)$/;

function replacements(value: any, name: unknown): any[] {
  if (typeof value === 'string') return ['Not Valid!', `${value}x`];
  if (typeof value === 'number') return [-1, 0, 70000];
  if (typeof value === 'boolean') return [!value];
  if (Array.isArray(value)) return [[...value, value[0]]];
  return FREE_MAPS.test(String(name)) ? [{ ...value, 'Not Valid!': '1' }] : [];
}

/** A merge patch for the part of an object at a JSON pointer. */
export function variant(path: string, patch: any): Change {
  const apply = (object: any) => {
    const value = merged(getValueByPointer(object, path), patch);
    return applyOperation(object, { op: 'replace', path, value }, false, false).newDocument;
  };
  return { title: `${path} ${JSON.stringify(patch).slice(0, 200)}`, exact: true, apply };
}

function merged(value: any, patch: any): any {
  if (!isObject(patch)) return patch;
  const result = isObject(value) ? { ...value } : {};
  for (const [key, child] of Object.entries(patch)) {
    if (child === null) delete result[key];
    else result[key] = merged(result[key], child);
  }
  return result;
}
