import { compare } from '../engine/compare';
import { applyEdits } from '../engine/edit';
import { at, isObject, type Json, type Pointer } from '../engine/json';
import { entriesOf, withoutEntries } from '../engine/managed-fields';
import type { KubeObject } from '../engine/object';
import { type Path, pathKey, pointerOf, valueAt } from '../engine/path';
import { assignment } from '../engine/path-edits';
import { type Schema, schemaOf } from '../engine/schema';
import { decode } from '../engine/store/decode';
import { says } from '../engine/says';
import type { Target } from '../engine/write';
import { schemaProblems } from '../engine/writes/check';
import type { IgnoredField } from './applier';
import type { IgnoreRule } from './argocd-rules';
import { jqPaths } from './jq-paths';

interface Ignoring {
  /** What the tool goes on to apply. */
  desired: KubeObject;
  ignored: IgnoredField[];
  /** Set if the rules decide what is applied, and one of them cannot be evaluated. */
  doubt?: string;
}

/** Finds what ignore rules hide. If they are respected, those fields take their live values. */
export function applyIgnoreRules(
  rules: IgnoreRule[],
  respected: boolean,
  manifest: KubeObject,
  target: Target,
): Ignoring {
  if (!target.live || rules.length === 0) return { desired: manifest, ignored: [] };
  const live = target.live;
  const wanted = decode(target.kind, manifest).object;
  const differs = (path: Path): boolean =>
    valueAt(manifest, path) !== undefined && !says(valueAt(live, path), valueAt(wanted, path));
  const ignored = new Map<string, IgnoredField>();
  const unreadable: IgnoreRule[] = [];
  const add = (path: Path, rule: IgnoreRule, certain: boolean): void => {
    if (path.length === 0 || path[0] === 'f:status' || ignored.has(pathKey(path))) return;
    const phrase = `the rule \`${rule.type}: ${rule.text}\` of ${rule.source}`;
    ignored.set(pathKey(path), { path, rule: phrase, certain, respected, differs: differs(path) });
  };
  for (const rule of rules) {
    const paths = pathsOf(rule, manifest, { ...target, live });
    if (paths) for (const path of paths) add(path, rule, true);
    else unreadable.push(rule);
  }
  const [vague] = unreadable;
  if (vague)
    for (const path of compare(schemaOf(target.kind), withoutEntries(live), manifest).modified.paths().filter(differs))
      add(path, vague, false);
  const fields = [...ignored.values()];
  if (!respected) return { desired: manifest, ignored: fields };
  const doubtful = vague && fields.some(({ certain }) => !certain);
  const doubt = doubtful
    ? `A sync keeps the live value of what \`${vague.text}\` selects, and that jq expression cannot be evaluated here.`
    : undefined;
  return {
    desired: fields.reduce((object, { path }) => withLiveValue(object, live, path), manifest),
    ignored: fields,
    doubt,
  };
}

function pathsOf(
  { type, text }: IgnoreRule,
  manifest: KubeObject,
  { kind, live }: Target & { live: KubeObject },
): Path[] | undefined {
  const schema = schemaOf(kind);
  if (type === 'managedFieldsManagers') {
    if (schemaProblems(kind, manifest).length > 0) return [];
    // A field on one side only is not hidden. An equal one is, as soon as the manager changes it.
    const owned = entriesOf(live).flatMap(({ manager, fields }) => (manager === text ? fields.paths() : []));
    return owned.filter((path) => {
      const value = valueAt(manifest, path);
      return value !== undefined && valueAt(live, path) !== undefined && schema.at(path).shapeOf(value) === 'leaf';
    });
  }
  const sides = [live, manifest].map((object) => {
    const pointers = type === 'jsonPointers' ? resolvePointer(text, object) : jqPaths(text, withoutEntries(object));
    return pointers?.map((pointer) => exactPath(schema, object, pointer));
  });
  return sides.includes(undefined) ? undefined : sides.flatMap((paths) => paths ?? []);
}

/** The place that an RFC 6901 pointer names, if the document has it. */
function resolvePointer(text: string, document: Json): Pointer[] {
  const pointer: (string | number)[] = [];
  for (const token of text.split('/').slice(1)) {
    const key = token.replaceAll('~1', '/').replaceAll('~0', '~');
    pointer.push(isObject(at(document, ...pointer)) ? key : Number(key));
  }
  return at(document, ...pointer) === undefined ? [] : [pointer];
}

/** A rule can reach into a value that is owned whole. */
function exactPath(schema: Schema, document: Json, pointer: Pointer): Path {
  const owned = schema.pathOf(document, pointer);
  return [
    ...owned,
    ...pointer.slice(owned.length).map((step) => (typeof step === 'number' ? `i:${step}` : `f:${step}`)),
  ];
}

function withLiveValue(object: KubeObject, live: KubeObject, path: Path): KubeObject {
  const value = valueAt(live, path);
  if (value !== undefined) return applyEdits(object, [assignment(object, path, value)]);
  const pointer = pointerOf(object, path);
  return pointer ? applyEdits(object, [{ op: 'remove', pointer }]) : object;
}
