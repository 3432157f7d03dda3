import { childrenOf } from '../children';
import { FieldSet } from '../field-set';
import { type Json, listAt, stringAt } from '../json';
import { entriesOf, type Entry } from '../managed-fields';
import { groupKindOf, groupOf } from '../object';
import { fieldPath, nameOf, type Path } from '../path';
import { type Schema, schemaOf } from '../schema';
import type { Target } from '../write';
import { distinctEntries, type FieldChanges, withoutStatus } from './ownership';
import { giveUp } from './refusal';

/*
 * An entry's paths are in its own apiVersion, and only the server can convert. A path that the live object also has at
 * the manifest's version is taken to be the same field. Any other is "unplaced": it could be any field.
 */

const AUTOSCALER = 'HorizontalPodAutoscaler.autoscaling';
/** autoscaling/v1 keeps the fields that it lacks in annotations. */
const AUTOSCALER_FIELD = 'f:autoscaling.alpha.kubernetes.io/';
const AUTOSCALER_STABLE = FieldSet.of(['minReplicas', 'maxReplicas'].map((name) => fieldPath('spec', name)));

/** Whether a prediction for this target needs `Target.definition`. */
export function wantsDefinition({ kind, live }: Pick<Target, 'kind' | 'live'>): boolean {
  return !kind.builtIn && entriesOf(live).some((entry) => !kind.resource.servedAt.includes(entry.apiVersion));
}

/** A custom resource's entries at versions that its CRD no longer lists. The server can convert to none of them. */
export function strandedEntries({ kind, definition }: Target, entries: readonly Entry[]): Entry[] {
  const unserved = kind.builtIn ? [] : entries.filter((entry) => !kind.resource.servedAt.includes(entry.apiVersion));
  const [first] = unserved;
  if (first && !definition) {
    giveUp(
      `The managedFields entry of ${first.manager} is at ${first.apiVersion}, which is not served. ` +
        'What the server does depends on whether the CRD still lists that version, and the CRD could not be read.',
      fieldPath('apiVersion'),
    );
  }
  const group = groupOf(kind.resource.apiVersion);
  const listed = listAt(definition, 'spec', 'versions').map((version) => `${group}/${stringAt(version, 'name')}`);
  return unserved.filter((entry) => !listed.includes(entry.apiVersion));
}

/** The entries as a write finds them: none at a built-in version that is gone, and no path below an atomic value. */
export function standingEntries({ kind }: Target, entries: readonly Entry[]): Entry[] {
  const { apiVersion, servedAt } = kind.resource;
  return distinctEntries(entries).flatMap((entry) => {
    if (entry.apiVersion !== apiVersion) return kind.builtIn && !servedAt.includes(entry.apiVersion) ? [] : [entry];
    const fields = collapse(schemaOf(kind), entry.fields);
    return [fields === entry.fields ? entry : { ...entry, fields }];
  });
}

function collapse(schema: Schema, set: FieldSet): FieldSet {
  if (set.children.size === 0) return set;
  if (schema.isAtomic) return FieldSet.LEAF;
  let children: Map<string, FieldSet> | undefined;
  for (const [element, child] of set.children) {
    if (child.children.size === 0) continue;
    const name = nameOf(element);
    const collapsed = collapse(name === undefined ? schema.items : schema.field(name), child);
    if (collapsed !== child) (children ??= new Map(set.children)).set(element, collapsed);
  }
  return children ? FieldSet.node(set.member, children) : set;
}

/** Gives up if the applier's previous entry has paths that cannot be placed: any of them may be pruned. */
export function requirePrunable(target: Target, previous: Entry): void {
  if (previous.apiVersion === target.kind.resource.apiVersion) return;
  if (!place(target, previous).unplaced.isEmpty) giveUpOn(target, previous, fieldPath('apiVersion'));
}

/** Gives up if a change may reach a field that one of these entries owns under another path. */
export function requireComparable(target: Target, entries: readonly Entry[], changes: FieldChanges): void {
  const foreign = entries.filter((entry) => entry.apiVersion !== target.kind.resource.apiVersion);
  for (const entry of foreign) {
    if (entry.subresource === 'status') continue;
    const changed = changes.written.union(changes.removed);
    const { unplaced, whole } = place(target, entry);
    const inside = changed.minus(changed.minusSubtrees(whole));
    const suspects = unplaced.isEmpty ? inside : inside.union(convertible(target, changed).minus(entry.fields));
    const [path] = suspects.paths();
    if (path) giveUpOn(target, entry, path);
  }
}

/** The paths that conversion may move. Metadata is the same at every version. */
function convertible({ kind }: Target, paths: FieldSet): FieldSet {
  const body = paths.minusSubtrees(FieldSet.of([fieldPath('metadata')]));
  if (groupKindOf(kind.resource) !== AUTOSCALER) return body;
  const annotations = fieldPath('metadata', 'annotations');
  const disguised = [...paths.at(annotations).children.keys()].filter((key) => key.startsWith(AUTOSCALER_FIELD));
  return body.minus(AUTOSCALER_STABLE).union(FieldSet.of(disguised.map((key) => [...annotations, key])));
}

/** `whole` holds the containers that the entry owns with nothing inside: they may be atomic at its version. */
function place(target: Target, entry: Entry): { unplaced: FieldSet; whole: FieldSet } {
  const unplaced: Path[] = [];
  const whole: Path[] = [];
  const visit = (schema: Schema, value: Json | undefined, set: FieldSet, path: Path): void => {
    const parts = childrenOf(schema, value);
    if (set.children.size === 0 && parts.size > 0) whole.push(path);
    for (const [element, below] of set.children) {
      const part = parts.get(element);
      if (part) visit(part.schema, part.value, below, [...path, element]);
      else below.paths([...path, element], unplaced);
    }
  };
  const fields = withoutStatus(target.kind, entry.fields);
  if (!fields.isEmpty) visit(schemaOf(target.kind), target.live, fields, []);
  return { unplaced: convertible(target, FieldSet.of(unplaced)), whole: convertible(target, FieldSet.of(whole)) };
}

function giveUpOn({ kind }: Target, { manager, apiVersion }: Entry, path: Path): never {
  giveUp(
    `${manager} owns fields through ${apiVersion} that have other paths in ${kind.resource.apiVersion}, ` +
      'and only the server can tell whether this write touches them.',
    path,
  );
}
