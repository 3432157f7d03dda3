import { isObject } from '../../../server/src/engine/json';
import type { Kind } from '../../../server/src/engine/kind';
import { type Schema, schemaOf } from '../../../server/src/engine/schema';
import { goName } from '../../../server/src/engine/store/go-type';
import { TAPPED } from './tap';

const ZEROS: Record<string, unknown> = { string: '', integer: 0, number: 0, boolean: false };

/**
 * Objects that hold every struct that a kind can reach: one with every scalar at zero, and others without
 * scalars, cut off at each depth. `reached` collects the fields, as `Type.field`.
 */
export function specimensOf(kind: Kind, reached: Set<string>): any[] {
  const build = (schema: Schema, zeros: boolean, above: string[]): any => {
    const type = goName(schema);
    if (type === 'meta.ObjectMeta') return zeros ? { generation: 0, name: '', labels: {}, finalizers: [] } : {};
    if (schema.type === 'array') {
      const item = schema.items.node.properties && build(schema.items, zeros, above);
      return item ? [item] : zeros ? [] : undefined;
    }
    if (!schema.node.properties) {
      if (!zeros || schema.node.format === 'date-time') return undefined;
      return schema.node.additionalProperties ? {} : type === 'util.intstr.IntOrString' ? 0 : ZEROS[schema.type ?? ''];
    }
    if (above.includes(type)) return undefined;
    const keys = schema.declaredKeys.filter((key) => key !== 'status' || schema.field(key).type === 'string');
    keys.forEach((key) => reached.add(`${type}.${key}`));
    const fields = keys.map((key) => [key, build(schema.field(key), zeros, [...above, type])]);
    return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
  };
  reached.add('meta.ObjectMeta.generation');
  const bare = build(schemaOf(kind), false, []);
  const identity = { apiVersion: kind.resource.apiVersion, kind: kind.resource.kind, metadata: { name: TAPPED } };
  const all = [build(schemaOf(kind), true, []), bare, ...[0, 1, 2, 3, 4, 5, 6, 7].map((depth) => cut(bare, depth))];
  return [...new Set(all.map((object) => JSON.stringify({ ...object, ...identity })))].map((text) => JSON.parse(text));
}

function cut(value: any, depth: number): any {
  if (!isObject(value)) return value.map((item: any) => cut(item, depth));
  return Object.fromEntries(depth ? Object.entries(value).map(([key, child]) => [key, cut(child, depth - 1)]) : []);
}
