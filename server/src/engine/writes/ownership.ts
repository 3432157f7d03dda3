import { compare } from '../compare';
import { FieldSet } from '../field-set';
import type { Kind } from '../kind';
import { type Entry, managerKey, withoutEntries } from '../managed-fields';
import type { KubeObject } from '../object';
import { fieldPath } from '../path';
import { schemaOf } from '../schema';

/** What a write does to the fields that can have an owner. */
export interface FieldChanges {
  /** Added or modified. */
  written: FieldSet;
  removed: FieldSet;
}

const SERVER_METADATA = 'name namespace uid resourceVersion generation creationTimestamp selfLink clusterName';
const UNTRACKED = FieldSet.of([
  ...['apiVersion', 'kind', 'metadata'].map((name) => fieldPath(name)),
  ...SERVER_METADATA.split(' ').map((name) => fieldPath('metadata', name)),
]);
const STATUS = FieldSet.of([fieldPath('status')]);

/** Status is an ordinary field unless it has a subresource of its own. */
export function withoutStatus(kind: Kind, fields: FieldSet): FieldSet {
  return kind.resource.subresources.includes('status') ? fields.minusSubtrees(STATUS) : fields;
}

export function tracked(kind: Kind, fields: FieldSet): FieldSet {
  return withoutStatus(kind, fields).minus(UNTRACKED);
}

export function changesBetween(kind: Kind, before: KubeObject, after: KubeObject): FieldChanges {
  const { added, modified, removed } = compare(schemaOf(kind), withoutEntries(before), withoutEntries(after));
  return { written: tracked(kind, added.union(modified)), removed: tracked(kind, removed) };
}

/** The entries after somebody else has made these changes. */
export function dispossess(entries: readonly Entry[], { written, removed }: FieldChanges): Entry[] {
  const lost = written.union(removed);
  return entries
    .map((entry) => ({ ...entry, fields: entry.fields.minus(lost) }))
    .filter((entry) => !entry.fields.isEmpty);
}

/** Of two entries with one identity, the server reads only the later. */
export function distinctEntries(entries: readonly Entry[]): Entry[] {
  const identity = (entry: Entry): string => managerKey(entry) + (entry.operation === 'Update' ? entry.apiVersion : '');
  return [...new Map(entries.map((entry) => [identity(entry), entry])).values()];
}

export function isApplyEntryOf(manager: string, entry: Entry): boolean {
  return entry.manager === manager && entry.operation === 'Apply' && !entry.subresource;
}

export function fieldsOfAll(entries: readonly Entry[]): FieldSet {
  return entries.reduce((all, entry) => all.union(entry.fields), FieldSet.EMPTY);
}
