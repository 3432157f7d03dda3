import { objectAt } from '../engine/json';
import type { KubeObject } from '../engine/object';

/** What a controller reads from a ConfigMap or a Secret, by key. */
export function textsIn(object: KubeObject | undefined): Map<string, string> {
  const texts = (key: string): [string, string][] =>
    Object.entries(objectAt(object, key) ?? {}).map(([name, value]) => [name, typeof value === 'string' ? value : '']);
  if (object?.kind !== 'Secret') return new Map(texts('data'));
  const decoded = texts('data').map(([name, value]): [string, string] => [
    name,
    Buffer.from(value, 'base64').toString(),
  ]);
  return new Map([...decoded, ...texts('stringData')]);
}
