import { childrenOf } from '../children';
import { FieldSet } from '../field-set';
import { equal, field, isEmpty, isObject, type Json } from '../json';
import type { Kind } from '../kind';
import { withoutEntries } from '../managed-fields';
import type { KubeObject } from '../object';
import type { Path } from '../path';
import { type Schema, schemaOf } from '../schema';
import { goName, isCollection } from '../store/go-type';
import { isHeldAlike } from '../store/quantity';

/**
 * The fields that an update takes without changing them. The server compares a built-in list that is replaced whole
 * by how Go holds it in memory, where `1000m` is not `1`, and an empty list or map is not an absent one.
 */
export function respelledFields(kind: Kind, sent: KubeObject, live: KubeObject | undefined): FieldSet {
  if (!kind.builtIn || !live) return FieldSet.EMPTY;
  return FieldSet.of(search([], schemaOf(kind), withoutEntries(sent), withoutEntries(live)));
}

function search(path: Path, schema: Schema, sent: Json, live: Json): Path[] {
  if (typeof sent !== 'object' || equal(sent, live)) return [];
  if (schema.shapeOf(sent) === 'leaf') return isRespelled(schema, sent, live, false) ? [path] : [];
  const stored = childrenOf(schema, live);
  return [...childrenOf(schema, sent)].flatMap(([element, child]) => {
    const before = stored.get(element);
    return before && !child.repeated ? search([...path, element], child.schema, child.value, before.value) : [];
  });
}

function isRespelled(schema: Schema, sent: Json, live: Json | undefined, inList: boolean): boolean {
  if (sent === null) return false;
  if (isCollection(schema) && isEmpty(sent)) return inList && (live ?? null) === null;
  if (Array.isArray(sent)) {
    return Array.isArray(live) && sent.some((item, i) => isRespelled(schema.items, item, live[i], true));
  }
  if (isObject(sent)) {
    return Object.entries(sent).some(([key, value]) => isRespelled(schema.field(key), value, field(live, key), inList));
  }
  const isQuantity = goName(schema) === 'api.resource.Quantity';
  return inList && isQuantity && typeof live === 'string' && !isHeldAlike(String(sent), live);
}
