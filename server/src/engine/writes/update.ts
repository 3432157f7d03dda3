import { supports } from '../features';
import type { FieldSet } from '../field-set';
import { at, equal, isEmpty, stringAt, withValue } from '../json';
import { entriesOf, type Entry, withoutEntries } from '../managed-fields';
import { groupKindOf, type KubeObject } from '../object';
import { fieldPath } from '../path';
import { decode, emptyObject } from '../store/decode';
import { emptyMapProblems } from '../store/validation/immutable';
import type { Target, WriteResult } from '../write';
import { capUpdates } from './cap';
import { liveProblems, schemaProblems } from './check';
import { commit, requireSchema } from './commit';
import { changesBetween, dispossess, tracked } from './ownership';
import { attempt, refuse, refuseFor } from './refusal';
import { respelledFields } from './respelled';
import { requireComparable, standingEntries, strandedEntries } from './versions';

export interface UpdateOptions {
  manager: string;
  /** Whether an unknown field is refused, as for `kubectl apply`. Otherwise the server drops it with a warning. */
  strict?: boolean;
}

const RESOURCE_VERSION = ['metadata', 'resourceVersion'];
const NAMESPACE = ['metadata', 'namespace'];
const IDENTITY = [['apiVersion'], ['kind'], ['metadata', 'name']];
/** Like every custom resource, these refuse an update that names no resourceVersion. */
const VERSIONED = new Set([
  'APIService.apiregistration.k8s.io',
  'CSIDriver.storage.k8s.io',
  'CustomResourceDefinition.apiextensions.k8s.io',
  'Lease.coordination.k8s.io',
  'MutatingWebhookConfiguration.admissionregistration.k8s.io',
  'PodDisruptionBudget.policy',
  'RuntimeClass.node.k8s.io',
  'ValidatingAdmissionPolicy.admissionregistration.k8s.io',
  'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io',
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
]);

/** Creates the object, or puts it in the live one's place. Like kubectl and Helm, it fills in the resourceVersion. */
export function replace(object: KubeObject, target: Target, options: UpdateOptions): WriteResult {
  const { live } = target;
  const version = live && (stringAt(object, ...RESOURCE_VERSION) || at(live, ...RESOURCE_VERSION));
  return update(withValue(object, RESOURCE_VERSION, version), target, options);
}

/** Any write but an apply, given the whole object that it asks for. The writer takes each field that it changes. */
export function update(object: KubeObject, target: Target, { manager, strict }: UpdateOptions): WriteResult {
  return attempt(() => {
    requireSchema(target);
    const decoded = decode(target.kind, object);
    refuseFor(decoded.problems.filter(({ cause }) => strict || cause !== 'unknown-field'));
    refuseFor(emptyMapProblems(object, target));
    requireSameObject(object, target);
    const respelled = respelledFields(target.kind, object, target.live);
    return commit(decoded.object, entriesAfter(decoded.object, respelled, target, manager), target);
  });
}

function requireSameObject(object: KubeObject, { kind, live }: Target): void {
  if (!live) return;
  const namespace = kind.resource.namespaced && at(object, ...NAMESPACE) ? [NAMESPACE] : [];
  for (const pointer of [...IDENTITY, ...namespace]) {
    if (!equal(at(object, ...pointer), at(live, ...pointer))) {
      refuse('immutable', fieldPath(...pointer), 'cannot change');
    }
  }
  const needsVersion = !kind.builtIn || VERSIONED.has(groupKindOf(kind.resource));
  if (needsVersion && at(live, ...RESOURCE_VERSION) && !at(object, ...RESOURCE_VERSION)) {
    refuse(
      'required',
      fieldPath(...RESOURCE_VERSION),
      'is removed by this write, and this kind cannot be updated without it',
    );
  }
}

function entriesAfter(object: KubeObject, respelled: FieldSet, target: Target, manager: string): readonly Entry[] {
  const { kind, live, now } = target;
  const sent = startingEntries(object, live);
  if (live && sent.length === 0) return [];
  // Where the server cannot work out the owners it keeps the old ones, or none at all.
  const untrackable = schemaProblems(kind, withoutEntries(object)).some(({ cause }) => cause === 'missing-key');
  if (untrackable || liveProblems(target).length > 0 || strandedEntries(target, sent).length > 0) {
    return supports(kind.server, 'untrackableUpdateKeepsOwners') ? entriesOf(live) : [];
  }

  const { written, removed } = changesBetween(kind, live ?? emptyObject(kind), object);
  const changes = { written: written.union(tracked(kind, respelled)), removed };
  const before = standingEntries(target, sent);
  requireComparable(target, before, changes);
  const entries = dispossess(before, changes);
  if (changes.written.isEmpty) return capUpdates(entries);
  const { apiVersion } = kind.resource;
  const previous = entries.find(
    (entry) =>
      entry.manager === manager &&
      entry.operation === 'Update' &&
      entry.apiVersion === apiVersion &&
      !entry.subresource,
  );
  const fields = previous?.fields.union(changes.written) ?? changes.written;
  const own: Entry = { manager, operation: 'Update', apiVersion, time: now, fields };
  return capUpdates([...entries.filter((entry) => entry !== previous), own]);
}

/** A write may bring managedFields of its own. `[]` and `[{}]` clear them; any that are malformed are ignored. */
function startingEntries(object: KubeObject, live: KubeObject | undefined): readonly Entry[] {
  const sent = at(object, 'metadata', 'managedFields');
  if (!Array.isArray(sent)) return entriesOf(live);
  if (sent.length <= 1 && isEmpty(sent[0])) return [];
  const wellFormed = sent.every(
    (entry) =>
      ['Apply', 'Update'].includes(stringAt(entry, 'operation') ?? '') &&
      stringAt(entry, 'apiVersion') &&
      stringAt(entry, 'fieldsType') === 'FieldsV1',
  );
  return entriesOf(wellFormed ? object : live);
}
