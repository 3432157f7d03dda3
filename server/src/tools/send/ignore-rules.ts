import { compare } from '../../engine/compare';
import { applyEdits } from '../../engine/edit';
import { at, isObject, type Json, type Pointer } from '../../engine/json';
import { entriesOf, withoutEntries } from '../../engine/managed-fields';
import type { KubeObject } from '../../engine/object';
import { type Path, pathKey, pointerOf, valueAt } from '../../engine/path';
import { assignment } from '../../engine/path-edits';
import { says } from '../../engine/says';
import { type Schema, schemaOf } from '../../engine/schema';
import { decode } from '../../engine/store/decode';
import { schemaProblems } from '../../engine/writes/check';
import type { LiveTarget } from '../../engine/writes/patch';
import type { IgnoredField } from './applier';
import { jqPaths } from './jq-paths';

export const SELECTORS = ['jsonPointers', 'jqPathExpressions', 'managedFieldsManagers'] as const;

/** One selector of an Argo CD or Flux rule that leaves fields alone. */
export interface IgnoreRule {
  type: (typeof SELECTORS)[number];
  text: string;
  /** Where it is written, as a phrase. */
  source: string;
  /** Set if it is not known whether the rule is meant for this object. */
  uncertain?: boolean;
}

/** The fields that rules cover. A rule that cannot be evaluated may cover any other field that differs. */
export function ignoredFields(
  rules: readonly IgnoreRule[],
  respected: boolean,
  manifest: KubeObject,
  target: LiveTarget,
): IgnoredField[] {
  if (rules.length === 0) return [];
  const { kind, live } = target;
  const wanted = decode(kind, manifest).object;
  const differs = (path: Path): boolean =>
    valueAt(manifest, path) !== undefined && !says(valueAt(live, path), valueAt(wanted, path));
  const differing = (): Path[] => {
    const { added, modified } = compare(schemaOf(kind), withoutEntries(live), manifest);
    return added
      .union(modified)
      .paths()
      .filter((path) => isLeafOf(manifest, path, schemaOf(kind)) && differs(path));
  };
  const fields = rules.flatMap((rule) => {
    const paths = pathsOf(rule, manifest, target);
    const certain = paths !== undefined && !rule.uncertain;
    const phrase = `the rule \`${rule.type}: ${rule.text}\` of ${rule.source}`;
    return (paths ?? differing()).map((path) => ({ path, rule: phrase, certain, respected, differs: differs(path) }));
  });
  return withoutRepeats(fields.filter(({ path }) => path.length > 0 && path[0] !== 'f:status'));
}

/** Why a tool that respects its rules cannot be predicted, if one that may hold would change the outcome. */
export function doubtAbout(fields: readonly IgnoredField[]): string | undefined {
  const open = fields.find(({ respected, certain, differs }) => respected && !certain && differs);
  return (
    open && `Fields that differ may be ignored, and keep their live values: ${open.rule} cannot be evaluated here.`
  );
}

/** The object with the live value at each path, or with none where the live object has none. */
export function withLiveValues(object: KubeObject, live: KubeObject, paths: readonly Path[]): KubeObject {
  return paths.reduce((result, path) => {
    const value = valueAt(live, path);
    return value === undefined ? without(result, path) : applyEdits(result, [assignment(result, path, value)]);
  }, object);
}

export function without(object: KubeObject, path: Path): KubeObject {
  const pointer = pointerOf(object, path);
  return pointer ? applyEdits(object, [{ op: 'remove', pointer }]) : object;
}

/** Each path once, and nothing in doubt that a certain rule covers. */
function withoutRepeats(fields: IgnoredField[]): IgnoredField[] {
  const byPath = new Map<string, IgnoredField>();
  for (const field of fields.toSorted((a, b) => Number(b.certain) - Number(a.certain))) {
    const covered = !field.certain && field.path.some((_, i) => byPath.get(pathKey(field.path.slice(0, i)))?.certain);
    if (!covered && !byPath.has(pathKey(field.path))) byPath.set(pathKey(field.path), field);
  }
  return [...byPath.values()];
}

function pathsOf({ type, text }: IgnoreRule, manifest: KubeObject, target: LiveTarget): Path[] | undefined {
  if (type === 'managedFieldsManagers') return fieldsOfManager(text, manifest, target);
  const paths: Path[] = [];
  for (const object of [withoutEntries(target.live), manifest]) {
    const pointers = type === 'jsonPointers' ? resolvePointer(text, object) : jqPaths(text, object);
    if (!pointers) return undefined;
    for (const pointer of pointers) paths.push(exactPath(schemaOf(target.kind), object, pointer));
  }
  return paths;
}

/** A field on one side only is not hidden. An equal one is, as soon as the manager changes it. */
function fieldsOfManager(name: string, manifest: KubeObject, { kind, live }: LiveTarget): Path[] {
  if (schemaProblems(kind, manifest).length > 0) return [];
  return entriesOf(live)
    .filter(({ manager }) => manager === name)
    .flatMap(({ fields }) => fields.paths())
    .filter((path) => valueAt(live, path) !== undefined && isLeafOf(manifest, path, schemaOf(kind)));
}

function isLeafOf(object: KubeObject, path: Path, schema: Schema): boolean {
  const value = valueAt(object, path);
  return value !== undefined && schema.at(path).shapeOf(value) === 'leaf';
}

/** The place that an RFC 6901 pointer names, if the document has it. */
export function resolvePointer(text: string, document: Json): Pointer[] {
  const pointer: (string | number)[] = [];
  for (const token of text.split('/').slice(1)) {
    const key = token.replaceAll('~1', '/').replaceAll('~0', '~');
    pointer.push(isObject(at(document, ...pointer)) || !/^\d+$/.test(key) ? key : Number(key));
  }
  return at(document, ...pointer) === undefined ? [] : [pointer];
}

/** A rule can reach into a value that is owned whole. */
function exactPath(schema: Schema, document: Json, pointer: Pointer): Path {
  const owned = schema.pathOf(document, pointer);
  const inside = pointer.slice(owned.length).map((step) => (typeof step === 'number' ? `i:${step}` : `f:${step}`));
  return [...owned, ...inside];
}
