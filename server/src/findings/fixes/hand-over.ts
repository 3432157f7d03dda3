import { applyEdits, type FieldEdit } from '../../engine/edit';
import { FieldSet } from '../../engine/field-set';
import { type JsonObject, stringifyJson } from '../../engine/json';
import { entriesOf, type Entry } from '../../engine/managed-fields';
import { annotation, type KubeObject, LAST_APPLIED } from '../../engine/object';
import { type Path, samePath } from '../../engine/path';
import { removal } from '../../engine/path-edits';
import { isSecret } from '../../engine/secret';
import { LAST_APPLIED_PATH, lastAppliedOwner } from '../../engine/writes/last-applied';
import { type Assessment, REPLICAS } from '../assessment';
import type { Fix, ScriptStep } from '../finding';
import { relationOf, writesBack } from '../managers';
import { listed } from '../wording';
import { canSubstitute, clusterWords, commandText, jsonPointer, kubectlOn, operationsAt } from './commands';
import { type Patch, patchTo } from './patch';
import { disown, dropLastApplied, forget, inTurn, keepOnly } from './rewrites';
import { areLookedAfter, heirOf, INCOMPLETE, namesOf, NO_CHANGE, stays } from './titles';
import type { Trial } from './trial';

/** A command that makes the applier forget fields. */
interface HandOver extends Patch {
  /** What it takes the fields out of. */
  record: string;
}

/** A longer record stays out of a command's arguments. cmd.exe takes 8,191 characters in all. */
const LONGEST_RECORD = 3000;
const LONGEST_COMMAND = 8000;

/**
 * The command that makes the applier forget fields, so that a manifest without them leaves their values alone.
 * `edits` take them out of the manifest. They are tried but not offered, since made first they would lose the values:
 * once the cluster shows that the command has run, they are a fix by themselves.
 */
export function handOver(trial: Trial, paths: readonly Path[], edits: FieldEdit[] = []): Fix[] {
  const { assessment } = trial;
  const step = assessment.applier.serverSide ? outOfEntries(assessment, paths) : outOfRecord(assessment, paths);
  const tried = step && trial.attempt(paths, { edits, live: step.live });
  if (!tried || !trial.keepsLive(tried, paths)) return [];
  const { source } = assessment.situation;
  const how = `run the command that takes it out of ${step.record}`;
  const twoSteps = source
    ? `: ${how}, then remove it from ${source.name}${source.caution ? `. ${source.caution}` : ''}`
    : `, step 1 of 2: ${how}. Removing it here is offered next`;
  const whole = trial.staysWhole(tried);
  // Whoever drops replicas means to leave them as they are.
  const isWanted = areLookedAfter(assessment, paths) || paths.every((path) => samePath(path, REPLICAS));
  return [
    {
      title: handing(assessment, paths) + (edits.length > 0 ? twoSteps : `: ${how}`) + (whole ? '' : INCOMPLETE),
      preferred: edits.length === 0 && whole && tried.clean && isWanted,
      command: step.command,
      live: step.live,
      inScript: whole ? handOverStep(assessment, paths, edits) : undefined,
    },
  ];
}

/** Client-side, Helm deletes what its record has and the chart lacks. There the hand-over needs the move. */
export function handOverInMove(trial: Trial, paths: readonly Path[], edits: FieldEdit[]): Fix[] {
  const { assessment } = trial;
  const move = assessment.applier.serverSideMove?.();
  if (!move || !assessment.situation.source || !isWrittenBack(assessment, paths)) return [];
  const step = outOfEntries(assessment.with({ applier: move.applier }), paths);
  const tried = trial.attempt(paths, { edits, live: step?.live, applier: move.applier });
  if (!tried || !trial.keepsLive(tried, paths) || !trial.staysWhole(tried)) return [];
  const first = step ? `run the command that takes it out of ${step.record}, then ` : '';
  const then = `remove it from ${assessment.situation.source.name} in the upgrade that ${move.how}, and not before`;
  const title = `${handing(assessment, paths)}: ${first}${then}`;
  const rewrite = disown(prunersIn(tried.after), paths);
  return [{ title, preferred: false, command: step?.command, inScript: { rewrite, edits, applier: move.applier } }];
}

/**
 * A script hands over what something else keeps writing, and what would otherwise be deleted. It also takes the fields
 * out of last-applied before a move to server-side apply, since one more client-side apply may come first.
 */
export function handOverStep(
  assessment: Assessment,
  paths: readonly Path[],
  edits: FieldEdit[],
): ScriptStep | undefined {
  const { live, applier, situation } = assessment;
  if (!live || !situation.source || (edits.length > 0 && !isWrittenBack(assessment, paths))) return undefined;
  const record = lastAppliedOwner(live) && edits.length > 0 && !applier.keepsRecord ? [forget(paths)] : [];
  const rewrite = inTurn([disown(prunersIn(assessment), paths), ...record]);
  if (edits.length === 0) return { rewrite };
  const { name, caution } = situation.source;
  const title = `${handing(assessment, paths)}: after this script, remove it from ${name}${caution ? `. ${caution}` : ''}`;
  return { title, rewrite, edits };
}

/** For a field that the apply deletes because it takes over the entry that has it. Nobody then owns the field. */
export function keepUnowned(trial: Trial, path: Path): Fix[] {
  const { assessment } = trial;
  // It would go with the outermost parent that the manifest lacks.
  const depth = path.findIndex((_, i) => !assessment.sets(path.slice(0, i + 1)));
  const paths = [path.slice(0, depth + 1)];
  const step = depth >= 0 && assessment.forced.migrates ? outOfEntries(assessment, paths) : undefined;
  const tried = step && trial.attempt([path], { live: step.live });
  if (!tried || !trial.keepsLive(tried, [path])) return [];
  const title = `Keep ${namesOf([path])}: run the command that takes it out of ${step.record} ${NO_CHANGE}`;
  return [
    { title, preferred: false, command: step.command, live: step.live, inScript: handOverStep(assessment, paths, []) },
  ];
}

/** Without last-applied kubectl adopts nothing, so the move to server-side apply prunes nothing. */
export function skipMigration(trial: Trial, paths: readonly Path[]): Fix[] {
  const { assessment } = trial;
  const { live } = assessment;
  if (!live || annotation(live, LAST_APPLIED) === undefined) return [];
  const rewrite = inTurn([dropLastApplied, disown(entriesOf(live), [LAST_APPLIED_PATH])]);
  const after = rewrite(live);
  const tried = trial.attempt(paths, { live: after });
  if (!tried || tried.after.applier.force !== assessment.applier.force || !trial.keepsLive(tried, paths)) return [];
  const title = 'Copy the command that removes last-applied, so that the move to server-side apply deletes nothing';
  return [{ title, preferred: false, command: kubectlOn(assessment, ['annotate'], [`${LAST_APPLIED}-`]), live: after }];
}

export function dropEntry(trial: Trial, path: Path, owner: Entry): Fix[] {
  const { assessment } = trial;
  const rewrite = keepOnly([owner], FieldSet.EMPTY);
  const patch = assessment.live && patchTo(assessment, rewrite(assessment.live));
  if (!patch || !trial.attempt([path], { live: patch.live })) return [];
  const title = `Copy the command that deletes the managedFields entry of ${owner.manager} ${NO_CHANGE}`;
  return [{ title, preferred: true, command: patch.command, live: patch.live }];
}

/** Whether an autoscaler or a controller would write the fields again. */
export function isWrittenBack(assessment: Assessment, paths: readonly Path[]): boolean {
  return paths.every((path) => {
    if (samePath(path, REPLICAS) && assessment.situation.autoscalers.length > 0) return true;
    const live = assessment.part('live', path);
    return live && assessment.owners(live, 'other').some(writesBack);
  });
}

function handing(assessment: Assessment, paths: readonly Path[]): string {
  const heir = heirOf(assessment, paths);
  return `Hand ${namesOf(paths)} over${heir && ` to ${heir}`}${stays(assessment, paths)}`;
}

function outOfRecord(assessment: Assessment, paths: readonly Path[]): HandOver | undefined {
  const { live, applier, prediction } = assessment;
  if (!live || !prediction.base || applier.keepsRecord) return undefined;
  const wanted = forget(paths)(live);
  if (wanted === live) return undefined;
  const edited = editedRecord(assessment, prediction.base, paths);
  const length = annotation(live, LAST_APPLIED)?.length ?? 0;
  const canBeArgument = !isSecret(live) && !assessment.hidden && length <= LONGEST_RECORD;
  const direct = canBeArgument ? underOwnersName(assessment, edited, wanted) : undefined;
  // This holds no value of the record, but makes the manager `kubectl` the owner of last-applied.
  const setting = commandText(assessment, [
    'kubectl',
    'apply',
    'set-last-applied',
    ...clusterWords(assessment),
    '-f',
    '-',
  ]);
  return { command: direct ?? `${edited('json')} | ${setting}`, record: 'last-applied', live: wanted };
}

/** A later apply is recognised by the name that owns last-applied, so that name writes it. */
function underOwnersName(
  assessment: Assessment,
  edited: (format: string) => string,
  wanted: KubeObject,
): string | undefined {
  if (!canSubstitute(assessment)) {
    const command = patchTo(assessment, wanted)?.command;
    return command && command.length <= LONGEST_COMMAND ? command : undefined;
  }
  const { manager } = lastAppliedOwner(assessment.live) ?? assessment.applier;
  const annotate = kubectlOn(assessment, ['annotate'], ['--overwrite', `--field-manager=${manager}`]);
  // The pipe prints the key too, so if it fails, nothing is written.
  return `${annotate} "$(${edited(`jsonpath=${LAST_APPLIED}={@}`)})"`;
}

/** The pipe that prints last-applied without some fields. It reads the record anew, so one such command can follow another. */
function editedRecord(assessment: Assessment, base: JsonObject, paths: readonly Path[]): (format: string) => string {
  let record = base;
  const operations: JsonObject[] = [];
  for (const path of paths) {
    const edit = removal(record, path);
    if (!edit) continue;
    const keyTests = operationsAt(record, path)?.filter(({ op }) => op === 'test') ?? [];
    operations.push(...keyTests, { op: 'remove', path: jsonPointer(edit.pointer) });
    record = applyEdits(record, [edit]);
  }
  const view = kubectlOn(assessment, ['apply', 'view-last-applied'], ['-o', 'json']);
  const patch = ['kubectl', 'patch', '--local', '-f', '-', '--type=json', '-p', stringifyJson(operations)];
  return (format) => `${view} | ${commandText(assessment, [...patch, '-o', format])}`;
}

// A placeholder manager would do too, but kubectl's apply for it could set off a migration that prunes everything.
function outOfEntries(assessment: Assessment, paths: readonly Path[]): HandOver | undefined {
  const { live } = assessment;
  const owners = prunersIn(assessment).filter(({ fields }) => paths.some((path) => !fields.at(path).isEmpty));
  const wanted = live && disown(owners, paths)(live);
  const patch = wanted && entriesOf(wanted).length > 0 ? patchTo(assessment, wanted) : undefined;
  const names = new Set(owners.map(({ manager }) => `${manager}'s`));
  return patch && { ...patch, record: `${listed([...names])} managedFields` };
}

/** The live entries that are the applier's, or that the apply makes so. It prunes what they have and it lacks. */
export function prunersIn({ live, applier, forced }: Assessment): Entry[] {
  return entriesOf(live).filter(
    (entry) =>
      relationOf(entry, applier) === 'self' ||
      (!entry.subresource && forced.prediction.adopted?.includes(entry.manager)),
  );
}
