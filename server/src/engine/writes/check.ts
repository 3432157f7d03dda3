import { supports } from '../features';
import { field, isObject, type Json, type JsonObject } from '../json';
import type { Kind } from '../kind';
import { withoutEntries } from '../managed-fields';
import { type Schema, schemaOf } from '../schema';
import type { Problem, Target } from '../write';

interface SchemaWalk {
  /** The path of the value in hand. It grows and shrinks, so that a clean document allocates no paths. */
  path: string[];
  problems: Problem[];
  /** Whether an item may leave out some of its key fields. */
  partialKeys: boolean;
}

/** What stops the server from reading a document by its merge schema. It looks inside atomic values too. */
export function schemaProblems(kind: Kind, document: JsonObject): Problem[] {
  const walk: SchemaWalk = { path: [], problems: [], partialKeys: supports(kind.server, 'partialListKeys') };
  check(schemaOf(kind), document, walk);
  return walk.problems;
}

/** The stored values of a custom resource that its CRD has stopped accepting. The server cannot read past them. */
export function liveProblems({ kind, live }: Target): Problem[] {
  if (kind.builtIn || !live) return [];
  return schemaProblems(kind, withoutEntries(live))
    .filter(({ cause }) => cause === 'wrong-type' || cause === 'missing-key')
    .map((problem) => ({ ...problem, detail: `${problem.detail}, in the live object` }));
}

function check(schema: Schema, value: Json, walk: SchemaWalk): void {
  if (value === null) return;
  const wanted = wantedType(schema, value);
  if (wanted) report(walk, 'wrong-type', `must be ${wanted}, not ${typeOf(value)}`);
  else if (Array.isArray(value)) checkList(schema, value, walk);
  else if (isObject(value)) checkMap(schema, value, walk);
}

function checkMap(schema: Schema, map: JsonObject, walk: SchemaWalk): void {
  for (const key of Object.keys(map)) {
    walk.path.push(`f:${key}`);
    if (schema.allows(key)) check(schema.field(key), map[key] as Json, walk);
    else report(walk, 'unknown-field', 'is not a field of this kind');
    walk.path.pop();
  }
}

function checkList(schema: Schema, items: Json[], walk: SchemaWalk): void {
  const atomic = schema.shapeOf(items) === 'leaf';
  const seen = new Set<string>();
  for (const [index, item] of items.entries()) {
    const flaw = atomic ? undefined : identityFlaw(schema, item, walk);
    const element = atomic || flaw ? `i:${index}` : schema.elementOf(item);
    walk.path.push(element);
    if (flaw) report(walk, 'missing-key', flaw);
    else if (seen.has(element)) report(walk, 'repeated-key', 'is in the list more than once');
    else check(schema.items, item, walk);
    seen.add(element);
    walk.path.pop();
  }
}

/** Why an item of a keyed list or a set cannot be told from the others. */
function identityFlaw({ keys, items }: Schema, item: Json, walk: SchemaWalk): string | undefined {
  if (keys.length === 0) {
    return typeof item === 'object' ? `is ${typeOf(item)}, but the server can only track scalars in a set` : undefined;
  }
  if (!isObject(item)) return `must be a map with ${keys.join(' and ')}, not ${typeOf(item)}`;
  const missing = keys.filter((key) => field(item, key) === undefined && items.field(key).node.default === undefined);
  const fatal = walk.partialKeys ? missing.length === keys.length : missing.length > 0;
  return fatal ? `has no ${missing.join(' or ')}, by which the items of this list are merged` : undefined;
}

/** What the value should have been, if it is of the wrong type. Finer faults, such as 1.5 for a count, come later. */
function wantedType({ type, format }: Schema, value: Json): string | undefined {
  const actual = typeOf(value);
  const wanted = WANTED.get(type);
  if (wanted === undefined || wanted === actual) return undefined;
  const anyScalar = type === 'string' && format !== undefined && format !== 'byte';
  return anyScalar && typeof value !== 'object' ? undefined : wanted;
}

const WANTED = new Map<string | undefined, string>([
  ['object', 'a map'],
  ['array', 'a list'],
  ['string', 'a string'],
  ['boolean', 'a boolean'],
  ['integer', 'a number'],
  ['number', 'a number'],
]);

function typeOf(value: Json): string {
  if (typeof value === 'string') return 'a string';
  if (typeof value === 'boolean') return 'a boolean';
  if (typeof value !== 'object') return 'a number';
  return value === null ? 'null' : Array.isArray(value) ? 'a list' : 'a map';
}

function report(walk: SchemaWalk, cause: Problem['cause'], detail: string): void {
  walk.problems.push({ cause, path: [...walk.path], detail });
}
