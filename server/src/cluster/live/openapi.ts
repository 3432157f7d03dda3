import { at, field, isObject, type Json, type JsonObject, listAt, objectAt, put, stringAt } from '../../engine/json';
import type { Kind } from '../../engine/kind';

const GVK = 'x-kubernetes-group-version-kind';
const STRATEGIC = 'application/strategic-merge-patch+json';
const SUBSCHEMAS = new Set(['items', 'additionalProperties', 'not', 'allOf', 'anyOf', 'oneOf']);
const PROSE = new Set(['description', 'example', 'externalDocs', 'title']);

/** What is kept of one group version's OpenAPI document: a small part of its size. */
export interface Schemas {
  components: Kind['components'];
  /** Component names, by kind. */
  roots: Record<string, string>;
  /** Whether a kind accepts strategic merge patches, for those that can be patched. */
  strategic: Record<string, boolean>;
}

export function digestOpenApi(document: JsonObject, apiVersion: string): Schemas | undefined {
  if (document.openapi === undefined) return undefined;
  const schemas: Schemas = { components: {}, roots: {}, strategic: {} };
  const kindIn = (gvk: Json | undefined): string | undefined => {
    const own = [stringAt(gvk, 'group'), stringAt(gvk, 'version')].filter(Boolean).join('/') === apiVersion;
    return own ? stringAt(gvk, 'kind') : undefined;
  };
  for (const [name, schema] of Object.entries(objectAt(document, 'components', 'schemas') ?? {})) {
    put(schemas.components, name, withoutProse(schema));
    for (const kind of listAt(schema, GVK).map(kindIn)) if (kind) put(schemas.roots, kind, name);
  }
  for (const path of Object.values(objectAt(document, 'paths') ?? {})) {
    const kind = kindIn(at(path, 'patch', GVK));
    const accepted = at(path, 'patch', 'requestBody', 'content', STRATEGIC) !== undefined;
    if (kind) put(schemas.strategic, kind, accepted || field(schemas.strategic, kind) === true);
  }
  return schemas;
}

/** The components that one of them reaches, itself included. */
export function reachable(components: Kind['components'], root: string): Kind['components'] {
  const reached: Kind['components'] = {};
  const reach = (name: string): void => {
    const component = objectAt(components, name);
    if (!component || field(reached, name)) return;
    put(reached, name, component);
    visit(component);
  };
  const visit = (node: Json): void => {
    if (typeof node !== 'object' || node === null) return;
    const ref = stringAt(node, '$ref');
    if (ref) reach(ref.slice(ref.lastIndexOf('/') + 1));
    Object.values(node).forEach(visit);
  };
  reach(root);
  return reached;
}

// This follows the schema's structure, because a property or a default can have a key named `description` too.
function withoutProse(schema: Json): Json {
  if (Array.isArray(schema)) return schema.map(withoutProse);
  if (!isObject(schema)) return schema;
  const kept: JsonObject = {};
  for (const [key, value] of Object.entries(schema)) {
    if (key === 'properties' && isObject(value)) {
      kept.properties = Object.fromEntries(Object.entries(value).map(([name, one]) => [name, withoutProse(one)]));
    } else if (!PROSE.has(key)) put(kept, key, SUBSCHEMAS.has(key) ? withoutProse(value) : value);
  }
  return kept;
}
