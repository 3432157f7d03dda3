import type { Unverified } from '../engine/admission/unverified';
import type { Aim } from '../engine/aim';
import type { Kind } from '../engine/kind';
import { type Identity, identityKey, type KubeObject } from '../engine/object';
import { rememberingFor } from '../engine/remembering';
import { refused } from '../findings/apply-rejected';
import type { Assessment } from '../findings/assessment';
import type { Finding, Fix, Outcome } from '../findings/finding';
import { objectDeleted } from '../findings/object-deleted';
import { objectOrphaned } from '../findings/object-orphaned';
import type { Effect } from './effects';

/** Which object, in which cluster. */
export interface Address {
  identity: Identity;
  /** Absent if no cluster could be opened. */
  context?: string;
  aim?: Aim;
  /** When the snapshot was recorded, if the answer comes from one. */
  recordedAt?: string;
}

/** What the cluster has at an address. */
export interface Stored {
  kind: Kind;
  /** Undefined if the object is known not to exist. */
  live: KubeObject | undefined;
  /** The names of the autoscalers that target it. */
  autoscalers: readonly string[];
}

/** What keeps a step from being reached: a refused object, or the definition of a unit that does not run. */
export interface Blocker {
  identity: Identity;
  /** A clause: "the Service gate is refused". */
  why: string;
}

interface StepBase extends Address {
  /** For a step that is blocked, what happens once it is reached. */
  outcome: Outcome;
  blockedBy?: Blocker;
  findings: readonly Finding[];
  /** Remarks that are no findings. Whole sentences. */
  notes: readonly string[];
  unverified: readonly Unverified[];
  effects: readonly Effect[];
}

/** An apply or a patch, with its predicted object or its refusal. */
export interface Write extends StepBase {
  type: 'create' | 'update' | 'recreate';
  stored: Stored;
  assessment: Assessment;
  /** How we know who applies it: from flags or its unit, from the live object, or from neither. */
  basis: 'said' | 'read' | 'guessed';
}

/** An object that its unit no longer has. An orphan stays in the cluster. */
export interface Removal extends StepBase {
  type: 'delete' | 'orphan';
  stored: Stored & { live: KubeObject };
  /** Who deletes it, as the subject of a sentence. */
  subject?: string;
  /** The object whose deletion takes this one along. */
  goesWith?: Identity;
  /** Set if the tool tells the garbage collector to leave what the object owns. */
  keepsDependents?: boolean;
  /** Set if its unit also writes the object, and this comes after that. */
  comesLast?: boolean;
  assessment?: undefined;
}

/** No write is predicted: the check ended early, the tool refuses to start, or the object is only looked at. */
export interface NoWrite extends StepBase {
  type: 'none';
  /** Absent if the check ended before the object was read. */
  stored?: Stored;
  assessment?: undefined;
}

/** What happens to one object, before it is tied to lines of text. */
export type Step = Write | Removal | NoWrite;

const QUIET = { findings: [], notes: [], unverified: [], effects: [] };

/** Equal for two addresses of one stored object. An editor asks for every object's on each keystroke. */
export const keyOf: (address: Address) => string = rememberingFor(
  ({ context, identity }) => `${context} ${identityKey(identity)}`,
);

/** What stands in a report for something that is no object, such as a chart that cannot be rendered. */
export function standIn(kind: string, name: string): Identity {
  return { apiVersion: '', kind, name };
}

/**
 * Whether the tool gets an error for this step. It does for a kind that the cluster lacks, though that is not checked,
 * and for a refusal that comes only after the object has been deleted or changed.
 */
export function fails({ outcome, findings }: Step): boolean {
  if (outcome === 'unknown') return findings.some(({ reason }) => reason === 'unknown-kind');
  return outcome === 'rejected' || findings.some(({ code }) => code === 'apply-rejected');
}

/** Whether the live object is deleted, for good or to be made again. */
export function isLoss({ type, blockedBy }: Step): boolean {
  return !blockedBy && (type === 'delete' || type === 'recreate');
}

/** "Deployment web". */
export function nameOf({ identity }: Address): string {
  return `${identity.kind} ${identity.name}`;
}

export function errorsOf({ findings }: Step): Finding[] {
  return findings.filter(({ severity }) => severity === 'error');
}

function addressOf({ identity, context, aim, recordedAt }: Address): Address {
  return { identity, context, aim, recordedAt };
}

/** `finding` is a `not-checked`, or the refusal of a kind that is certainly not served. */
export function unchecked(address: Address, finding: Finding, stored?: Stored): NoWrite {
  const outcome = finding.severity === 'error' ? 'rejected' : 'unknown';
  return { ...addressOf(address), ...QUIET, type: 'none', outcome, findings: [finding], stored };
}

export function untouched(address: Address, stored: Stored): NoWrite {
  return { ...addressOf(address), ...QUIET, type: 'none', outcome: 'unchanged', stored };
}

/** The tool stops before it sends anything. `why` is whole sentences. */
export function refusal(address: Address, subject: string, why: string): NoWrite {
  return { ...address, ...QUIET, type: 'none', outcome: 'rejected', findings: [refused(subject, why)] };
}

/** A live object that its unit no longer has. */
export interface LiveObject extends Address {
  kind: Kind;
  live: KubeObject;
}

/** `why` is a clause, and `advice` has the commands that keep the object. */
export function deletion(
  { kind, live, ...address }: LiveObject,
  subject: string,
  why: string,
  advice: Fix[] = [],
): Removal {
  const findings = [objectDeleted(subject, address.identity, why, advice)];
  const stored = { kind, live, autoscalers: [] };
  return { ...address, ...QUIET, type: 'delete', outcome: 'delete', stored, subject, findings };
}

/** `from` names what no longer has the object, and `spared` is a clause that says why nothing deletes it. */
export function orphan(
  { kind, live, ...address }: LiveObject,
  from: string,
  spared: string,
  advice: Fix[] = [],
): Removal {
  const findings = [objectOrphaned(address.identity, from, spared, advice)];
  const stored = { kind, live, autoscalers: [] };
  return { ...address, ...QUIET, type: 'orphan', outcome: 'unchanged', stored, findings };
}

/** Who writes or deletes the object, as the subject of a sentence. */
export function subjectOf(step: Step): string | undefined {
  return step.type === 'delete' ? step.subject : step.assessment?.applier.subject;
}
