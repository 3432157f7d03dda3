import type { FieldEdit } from '../../engine/edit';
import type { Json, JsonObject } from '../../engine/json';
import type { Identity, KubeObject } from '../../engine/object';
import type { Path } from '../../engine/path';
import type { Problem, Target, WriteResult } from '../../engine/write';

export const TOOL_NAMES = ['kubectl', 'helm', 'argocd', 'flux'] as const;
export type ToolName = (typeof TOOL_NAMES)[number];

/** One way of applying, with all that it needs already looked up. */
export interface Applier {
  tool: ToolName;
  serverSide: boolean;
  manager: string;
  force: boolean;
  /** The other names under which the same tool writes, whose values are no one else's. */
  aliases?: readonly string[];
  /** How a message names it, as the subject of a sentence: "`kubectl apply --server-side`", "An Argo CD sync". */
  subject: string;
  /** The command line without its input, if a person runs one: `kubectl apply --server-side`. */
  words?: string[];
  /** The same with `--force-conflicts`, if the tool has that flag and it is off. */
  forced?: () => Applier;
  /** Whether it asks the server to refuse a field that the schema lacks, where others have it dropped. */
  refusesUnknownFields?: boolean;
  /** For a client-side applier: the same tool server-side, and a clause for the deploy that makes the move. */
  serverSideMove?: () => { applier: Applier; how: string };
  /** Set if it works without the right to get the object, because it only sends a server-side apply. */
  needsNoGet?: boolean;
  /** Whether `Prediction.base` is a record of its own, rather than the last-applied annotation. */
  keepsRecord?: boolean;
  /** Set if that record could not be read and is guessed from ownership, so that deletions are only probable. */
  guessesRecord?: boolean;
  /** What to do if the object's namespace does not exist, as a clause. Absent if the tool creates it. */
  namespaceAdvice?: string;
  /** A sentence on when the tool undoes manual changes unasked, if it does. */
  heals?: string;
  /** The same under one more rule that leaves a field alone, and the edits to the governing object that add it. */
  ignoring?: (identity: Identity, pointer: string, manager?: string) => Ignoring;
  /** Pure. The manifest has its namespace filled in. */
  predict(manifest: KubeObject, target: Target): Prediction;
}

/** What every applier returns. Findings come from comparing it with the live object and the manifest. */
export interface Prediction {
  result: WriteResult;
  /** The manifest as the tool sends it: with the tool's own labels, without last-applied. */
  sent: KubeObject;
  /** The tool's record of what it applied before: last-applied, or the object in the Helm release. */
  base?: KubeObject;
  /** The managers whose fields the applier adopts during this apply, as in the move to server-side apply. */
  adopted?: string[];
  /** Set if the apply that follows the adoption, and would prune, is refused. The tool still reports success. */
  stopsHalfway?: boolean;
  /** The first write that the tool sends, for a dry run. Absent if it sends none. */
  request?: Request;
  /** The marks that the live object lacks, if the tool refuses to adopt it without them. */
  marks?: JsonObject;
  /** A clause that says why the tool leaves fields as they are though the manifest differs, if it does. */
  leavesAlone?: string;
  /** Set if the tool is told not to touch the object at all. */
  skips?: boolean;
  /** The fields that the tool's ignore rules cover. */
  ignored?: IgnoredField[];
  /** Set if the tool deletes the object to create it again: a clause that says why. `result` is that of the creation. */
  recreates?: string;
  /** Set if that creation is refused, and the tool then creates a copy of the old object. */
  restores?: boolean;
  /** Set if `result` is the answer of the server's dry run. */
  isConfirmed?: boolean;
}

export interface IgnoredField {
  path: Path;
  /** The rule, as a phrase. */
  rule: string;
  /** False if the rule could not be evaluated. */
  certain: boolean;
  /** Whether the tool also keeps the live value when it applies. */
  respected: boolean;
  /** Whether the manifest and the cluster disagree here. */
  differs: boolean;
}

export interface Ignoring {
  applier: Applier;
  definition: KubeObject;
  edits: FieldEdit[];
}

export interface Request {
  type: 'apply' | 'strategic' | 'merge' | 'json' | 'create' | 'replace';
  body: Json;
  subresource?: string;
}

/** Whether a manager is the name under which this applier wrote before it moved to server-side apply. */
export function isClientSideName(manager: string, { tool, serverSide }: Applier): boolean {
  return tool === 'kubectl' && serverSide && manager === 'kubectl-client-side-apply';
}

/** Whether an applier's own command can be given this input. Only kubectl takes files and kustomizations. */
export function takesInput({ tool }: Applier, [flag]: readonly string[]): boolean {
  return tool === 'kubectl' || (flag !== '-f' && flag !== '-k');
}

/** The flag with which an applier's own command names a context. */
export function contextFlagOf({ tool }: Applier): string {
  return tool === 'helm' ? '--kube-context' : '--context';
}

/** The server answers these with 422 Invalid or 409 Conflict. */
const INVALID: Problem['cause'][] = [
  'required',
  'invalid-value',
  'immutable',
  'one-of',
  'duplicate',
  'null-left',
  'annotations-too-long',
  'stale-version',
  'allocated',
];

/** A patch that cannot be decoded gets 422 too, where a server-side apply gets 500. */
const INVALID_IN_PATCHES: Problem['cause'][] = ['wrong-type', 'unknown-field'];

/**
 * With `setting` on, a tool deletes the object whenever the server calls its update invalid, whether or not it can then
 * create it. If it cannot, a client-side apply creates a copy of the old object, and a server-side one leaves nothing.
 */
export function orRecreate(sendTo: (target: Target) => Prediction, setting: string, target: Target): Prediction {
  const updated = sendTo(target);
  const isPatch = updated.request?.type !== 'apply';
  const isInvalid = ({ cause, isInvalid }: Problem): boolean =>
    isInvalid === true || INVALID.includes(cause) || (isPatch && INVALID_IN_PATCHES.includes(cause));
  const { request, result } = updated;
  if (!target.live || !request || result.status !== 'invalid' || !result.problems.every(isInvalid)) return updated;
  const created = sendTo({ ...target, live: undefined });
  const recreates = `the server refuses the update, and ${setting} is set`;
  return { ...created, request: undefined, recreates, restores: isPatch && created.result.status === 'invalid' };
}

/** The same applier, where the object is deleted just before it is sent. `cause` is a clause. */
export function recreating(applier: Applier, cause: string): Applier {
  const predict: Applier['predict'] = (manifest, target) => ({
    ...applier.predict(manifest, { ...target, live: undefined }),
    request: undefined,
    recreates: cause,
  });
  return { ...applier, predict };
}
