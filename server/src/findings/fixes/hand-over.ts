import { applyEdits, type FieldEdit } from '../../engine/edit';
import { FieldSet } from '../../engine/field-set';
import { at, type JsonObject, listAt, objectAt, type Pointer, stringAt, stringifyJson } from '../../engine/json';
import { entriesOf, type Entry, withEntries } from '../../engine/managed-fields';
import { annotation, type KubeObject, LAST_APPLIED, withAnnotation } from '../../engine/object';
import { canonicalElement, fieldPath, type Path, samePath } from '../../engine/path';
import { removal } from '../../engine/path-edits';
import { isSecret } from '../../engine/secret';
import { type Assessment, REPLICAS } from '../assessment';
import type { Fix } from '../finding';
import { relationOf } from '../managers';
import { listed } from '../wording';
import { clusterWords, commandText, jsonPointer, kubectlOn, patchCommand } from './commands';
import { areLookedAfter, heirOf, INCOMPLETE, namesOf, stays } from './titles';
import type { Trial } from './trial';

/** A command, and the live object that it leaves. */
interface HandOver {
  command: string;
  /** What it takes the fields out of. */
  record: string;
  live: KubeObject;
}

const LAST_APPLIED_PATH = fieldPath('metadata', 'annotations', LAST_APPLIED);
/** cmd.exe takes 8,191 characters, and quoting can double a record. */
const LONGEST_RECORD = 3000;

/**
 * The command that makes the applier forget fields, so that a manifest without them leaves their values alone.
 * `edits` take them out of the manifest. They are tried but not offered, since made first they would lose the values:
 * once the cluster shows that the command has run, they are a fix by themselves.
 */
export function handOver(trial: Trial, paths: readonly Path[], edits: FieldEdit[] = []): Fix[] {
  const { assessment } = trial;
  const step = assessment.applier.serverSide ? disown(assessment, paths) : forget(assessment, paths);
  const tried = step && trial.attempt(paths, { edits, live: step.live });
  if (!tried || !trial.keepsLive(tried, paths)) return [];
  const heir = heirOf(assessment, paths);
  const what = `Hand ${namesOf(paths)} over${heir && ` to ${heir}`}${stays(assessment, paths)}`;
  const how = `run the command that takes it out of ${step.record}`;
  const title = edits.length > 0 ? `${what}, step 1 of 2: ${how}. Removing it here is offered next` : `${what}: ${how}`;
  const whole = trial.staysWhole(tried);
  // Whoever drops replicas means to leave them as they are.
  const isWanted = areLookedAfter(assessment, paths) || paths.every((path) => samePath(path, REPLICAS));
  return [
    {
      title: title + (whole ? '' : INCOMPLETE),
      preferred: edits.length === 0 && whole && tried.clean && isWanted,
      command: step.command,
    },
  ];
}

/** Without last-applied kubectl adopts nothing, so the move to server-side apply prunes nothing. */
export function skipMigration(trial: Trial, paths: readonly Path[]): Fix[] {
  const { assessment } = trial;
  const { live } = assessment;
  if (!live || assessment.applier.tool !== 'kubectl' || annotation(live, LAST_APPLIED) === undefined) return [];
  const entries = entriesOf(live).map((entry) => ({
    ...entry,
    fields: entry.fields.minus(FieldSet.of([LAST_APPLIED_PATH])),
  }));
  const tried = trial.attempt(paths, { live: withEntries(withAnnotation(live, LAST_APPLIED, undefined), entries) });
  if (!tried || tried.after.applier.force !== assessment.applier.force || !trial.keepsLive(tried, paths)) return [];
  const title = 'Copy the command that removes last-applied, so that the move to server-side apply deletes nothing';
  return [{ title, preferred: false, command: kubectlOn(assessment, ['annotate'], [`${LAST_APPLIED}-`]) }];
}

export function dropEntry(trial: Trial, path: Path, owner: Entry): Fix[] {
  const { assessment } = trial;
  const { live } = assessment;
  const index = live ? indexOfEntry(live, owner) : -1;
  if (!live || index < 0) return [];
  const others = entriesOf(live).filter((entry) => indexOfEntry(live, entry) !== index);
  // An empty list would be read as "no change", and this is how the server is told to clear them all.
  const clear = others.length > 0 ? { op: 'remove' } : { op: 'replace', value: {} };
  const operations = [
    ...entryTests(live, index),
    { ...clear, path: `/metadata/managedFields/${index}` },
  ] as JsonObject[];
  if (!trial.attempt([path], { live: withEntries(live, others) })) return [];
  const title = `Copy the command that deletes the managedFields entry of ${owner.manager} (no value changes)`;
  return [{ title, preferred: true, command: patchCommand(assessment, operations) }];
}

function forget(assessment: Assessment, paths: readonly Path[]): HandOver | undefined {
  const { live, applier, prediction } = assessment;
  if (!live || !prediction.base || applier.keepsRecord) return undefined;
  let record = prediction.base;
  const operations: JsonObject[] = [];
  for (const path of paths) {
    const edit = removal(record, path);
    if (!edit) continue;
    record = applyEdits(record, [edit]);
    operations.push({ op: 'remove', path: jsonPointer(edit.pointer) });
  }
  if (operations.length === 0) return undefined;
  const text = stringifyJson(record);
  const fits = !isSecret(live) && text.length <= LONGEST_RECORD;
  const command = fits ? rewriteRecord(assessment, live, text) : patchRecord(assessment, operations);
  return { command, record: 'last-applied', live: withAnnotation(live, LAST_APPLIED, text) };
}

/** Under the name of its owner, by which a later apply is recognised. It fails if the object has changed since. */
function rewriteRecord(assessment: Assessment, live: KubeObject, record: string): string {
  const owner = entriesOf(live).find(
    ({ operation, fields }) => operation === 'Update' && fields.has(LAST_APPLIED_PATH),
  );
  const version = stringAt(live, 'metadata', 'resourceVersion');
  return kubectlOn(
    assessment,
    ['annotate'],
    [
      '--overwrite',
      `--field-manager=${(owner ?? assessment.applier).manager}`,
      ...(version ? [`--resource-version=${version}`] : []),
      `${LAST_APPLIED}=${record}`,
    ],
  );
}

/** The record goes through a pipe, so that no value of it is in the command. */
function patchRecord(assessment: Assessment, operations: JsonObject[]): string {
  return [
    kubectlOn(assessment, ['apply', 'view-last-applied'], ['-o', 'json']),
    commandText(assessment, [
      'kubectl',
      'patch',
      '--local',
      '-f',
      '-',
      '--type=json',
      '-p',
      stringifyJson(operations),
      '-o',
      'json',
    ]),
    commandText(assessment, ['kubectl', 'apply', 'set-last-applied', ...clusterWords(assessment), '-f', '-']),
  ].join(' | ');
}

// A placeholder manager would do too, but kubectl's apply for it could set off a migration that prunes everything.
function disown(assessment: Assessment, paths: readonly Path[]): HandOver | undefined {
  const { live, applier, prediction } = assessment;
  if (!live) return undefined;
  const given = FieldSet.of(paths);
  const operations: JsonObject[] = [];
  const entries = entriesOf(live).map((entry) => {
    const prunes =
      relationOf(entry, applier) === 'self' || (!entry.subresource && prediction.adopted?.includes(entry.manager));
    const fields = prunes ? entry.fields.minusSubtrees(given) : entry.fields;
    if (fields.equals(entry.fields)) return entry;
    const index = indexOfEntry(live, entry);
    const place = ['metadata', 'managedFields', index, 'fieldsV1'];
    const removals = rawRemovals(objectAt(live, ...place) ?? {}, fields, place);
    operations.push(
      ...entryTests(live, index),
      ...removals.map((pointer) => ({ op: 'remove', path: jsonPointer(pointer) })),
    );
    return { ...entry, fields };
  });
  if (operations.length === 0 || entries.every(({ fields }) => fields.isEmpty)) return undefined;
  const edited = entries.filter((entry, i) => entry !== entriesOf(live)[i]).map(({ manager }) => `${manager}'s`);
  const record = `${listed([...new Set(edited)])} managedFields`;
  return { command: patchCommand(assessment, operations), record, live: withEntries(live, entries) };
}

/** Where a stored FieldsV1 has more than a set, in the stored spelling of its keys. */
function rawRemovals(raw: JsonObject, kept: FieldSet, pointer: Pointer): Pointer[] {
  return Object.keys(raw).flatMap((key) => {
    if (key === '.') return [];
    const child = kept.child(canonicalElement(key));
    return child.isEmpty ? [[...pointer, key]] : rawRemovals(objectAt(raw, key) ?? {}, child, [...pointer, key]);
  });
}

function indexOfEntry(live: KubeObject, entry: Entry): number {
  return listAt(live, 'metadata', 'managedFields').findIndex((raw) =>
    (['manager', 'operation', 'apiVersion', 'subresource'] as const).every((key) => stringAt(raw, key) === entry[key]),
  );
}

// Entries move as managers write, so the patch makes sure that it still has the right one.
function entryTests(live: KubeObject, index: number): JsonObject[] {
  return ['manager', 'operation', 'apiVersion'].map((key) => {
    const pointer = ['metadata', 'managedFields', index, key];
    return { op: 'test', path: jsonPointer(pointer), value: at(live, ...pointer) ?? null };
  });
}
