import { type DryRunAnswer, type Reader, Unavailable } from '../cluster/cluster';
import { unreadableForPods } from '../engine/admission/unverified';
import { workloadOf } from '../engine/admission/workloads';
import { applyEdits } from '../engine/edit';
import { at, withValue } from '../engine/json';
import { entriesOf, withEntries } from '../engine/managed-fields';
import { identityOf, type KubeObject } from '../engine/object';
import { pointerOf } from '../engine/path';
import { assignment } from '../engine/path-edits';
import type { Remarks, WriteResult } from '../engine/write';
import { LAST_APPLIED_PATH } from '../engine/writes/last-applied';
import { Assessment } from '../findings/assessment';
import { notChecked } from '../findings/not-checked';
import type { Draft } from '../plan/write';
import { refusalFrom, warningsFrom } from './refusal';

/** The server decides rejection and adds what admission changes. Without the right to ask, the local answer stands. */
export async function confirmed(draft: Draft, reader: Reader, hasNewDefinition = false): Promise<Draft> {
  const local = draft.assessment;
  const { request, result, recreates } = local.prediction;
  const stands = (why: string): Draft => ({ ...draft, notes: [...draft.notes, `${why} The local answer stands.`] });
  if (result.status === 'invalid' && result.problems.some(({ cause }) => cause === 'forbidden')) {
    return stands("A dry run is sent with your rights, and not with the deployer's.");
  }
  if (!request) {
    const why = recreates
      ? 'A dry run cannot delete and create an object.'
      : 'The apply sends nothing, so there is no dry run to ask for.';
    return stands(why);
  }
  let answer: DryRunAnswer;
  try {
    answer = await ask(local, reader, hasNewDefinition);
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    if (error.reason === 'forbidden') {
      return stands('A dry run takes the right to patch or create this object, so the server refused it.');
    }
    return { ...draft, doubts: [...draft.doubts, notChecked(error.reason, `The dry run failed. ${error.message}`)] };
  }
  if (!answer.accepted && result.status === 'stored') {
    const isOldSchema = hasNewDefinition && /unknown field|not declared in schema/.test(answer.message);
    if (answer.code === 404 || isOldSchema) {
      return stands('The dry run needs the namespace or the CRD of this input to be applied first.');
    }
  }
  const facts = local.situation.target.admission ?? {};
  if (answer.accepted && result.status === 'invalid') {
    if (facts.isRehearsed && result.problems.every(({ cause }) => cause === 'denied')) {
      return stands('The dry run does not see the rules that are in this input.');
    }
    if (result.problems.every(({ cause }) => cause === 'allocated')) {
      return stands('A dry run does not always look whether a port or an address is free.');
    }
  }
  const told = answer.accepted
    ? withRemarks(accepted(local, answer.object), answer.warnings, local)
    : refusalFrom(answer, local);
  const assessment = new Assessment(local.situation, { ...local.prediction, result: told, isConfirmed: true });
  const agrees = assessment.outcome === local.outcome && assessment.changes.length === local.changes.length;
  const note = agrees
    ? "The server's dry run agrees."
    : "This is the answer of the server's dry run, which differs from the local one.";
  return { ...draft, assessment, notes: [...draft.notes, note] };
}

async function ask(local: Assessment, reader: Reader, hasNewDefinition: boolean): Promise<DryRunAnswer> {
  const { applier, kind, prediction, situation } = local;
  const { name, namespace } = identityOf(situation.manifest);
  const { type = 'apply', body = null, subresource } = prediction.request ?? {};
  const version = at(local.live, 'metadata', 'resourceVersion');
  const versioned = type === 'replace' ? withValue(body as KubeObject, ['metadata', 'resourceVersion'], version) : body;
  // Only `kubectl apply` asks the server to refuse an unknown field. Under an old CRD, that refusal shows the CRD's age.
  const lenient = !hasNewDefinition && !applier.refusesUnknownFields;
  const send = (force: boolean): Promise<DryRunAnswer> =>
    reader.dryRun({
      resource: kind.resource,
      namespace,
      name,
      subresource,
      type,
      body: versioned,
      manager: applier.manager,
      force,
      lenient,
    });
  const answer = await send(applier.force);
  if (answer.accepted || !applier.keepsRecord || !local.migrates) return answer;
  // Helm adopts its old entry before it applies, which a dry run cannot do: conflicts with that entry are not real.
  const isAdopted = ({ message }: { message: string }): boolean =>
    prediction.adopted?.some((manager) => message.startsWith(`conflict with ${JSON.stringify(manager)} using`)) ??
    false;
  const causes = answer.causes.filter((cause) => !isAdopted(cause));
  return answer.causes.length > 0 && causes.length === 0 ? send(true) : { ...answer, causes };
}

function accepted(local: Assessment, object: KubeObject): WriteResult {
  const { result, request } = local.prediction;
  // The answer to a scale patch is a Scale, not the object.
  if (request?.subresource) {
    const why = 'The server accepts the patch, but its answer does not show whose field the patch takes.';
    return result.status === 'stored' ? result : { status: 'unknown', why };
  }
  if (local.result) {
    return { status: 'stored', object: local.migrates ? withMigration(local, local.result, object) : object };
  }
  const clientSide = entriesOf(local.live).some(
    ({ operation, fields }) => operation === 'Update' && fields.has(LAST_APPLIED_PATH),
  );
  if (!local.migrates && !(local.applier.serverSide && clientSide)) return { status: 'stored', object };
  return {
    status: 'unknown',
    why: 'The server accepts the apply, but a dry run hides what the move to server-side apply then deletes.',
  };
}

/** A dry run settles what was unverified. But it makes no pods, and does not see the rules of the same input. */
function withRemarks(told: WriteResult, texts: string[], local: Assessment): WriteResult {
  if (told.status !== 'stored') return told;
  const { result } = local.prediction;
  const { podProblems, draws, warnings = [], unverified }: Remarks = result.status === 'stored' ? result : {};
  const facts = local.situation.target.admission ?? {};
  const ofPods = workloadOf(local.kind.resource) ? unreadableForPods(facts) : [];
  // A field that the server drops is a `change-ignored` already.
  const heard = warningsFrom(
    texts.filter((text) => !text.startsWith('unknown field')),
    warnings,
    local,
  );
  const left = facts.isRehearsed ? { unverified, warnings: [...new Set([...warnings, ...heard])] } : {};
  return { status: 'stored', object: told.object, podProblems, draws, warnings: heard, unverified: ofPods, ...left };
}

/** A dry run shows only the first write of a migration. What the later ones prune comes from the local engine. */
function withMigration(local: Assessment, predicted: KubeObject, object: KubeObject): KubeObject {
  const pruned = local.changes.filter(
    ({ type, path }) => (type === 'removed' || type === 'modified') && !local.sets(path),
  );
  const result = pruned.reduce((current, { path, after }) => {
    const pointer = pointerOf(current, path);
    if (after) return applyEdits(current, [assignment(current, path, after.value)]);
    return pointer ? withValue(current, pointer, undefined) : current;
  }, object);
  const isGone = pointerOf(predicted, LAST_APPLIED_PATH) === undefined;
  const record = isGone ? pointerOf(result, LAST_APPLIED_PATH) : undefined;
  return withEntries(record ? withValue(result, record, undefined) : result, entriesOf(predicted));
}
