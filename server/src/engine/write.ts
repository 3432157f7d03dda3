import type { Draw } from './admission/quotas';
import type { AdmissionFacts } from './admission/request';
import type { Unverified } from './admission/unverified';
import type { Kind } from './kind';
import type { Entry } from './managed-fields';
import type { KubeObject } from './object';
import type { Path } from './path';

/** What a write is sent to. */
export interface Target {
  kind: Kind;
  /** The stored object, read at the kind's apiVersion. Undefined if there is none. */
  live: KubeObject | undefined;
  /** The time that a changed entry is stamped with, in RFC 3339. */
  now: string;
  /** A custom resource's CRD. Only `wantsDefinition` targets and scale patches need it. */
  definition?: KubeObject;
  /** Without them, no admission that reads other objects is predicted. */
  admission?: AdmissionFacts;
  subresource?: 'scale';
}

/** A field that another manager owns with another value. */
export interface Conflict {
  path: Path;
  owner: Entry;
}

/** Why the server or the client refuses a write. Findings choose the explanation and the remedy by `cause`. */
export interface Problem {
  cause:
    | 'wrong-type'
    | 'unknown-field'
    | 'repeated-key' // two list items with one key, in what was sent
    | 'missing-key' // a list item without its merge key
    | 'required'
    | 'invalid-value'
    | 'immutable'
    | 'one-of' // `path` and each of `rivals` cannot stand together
    | 'duplicate' // `path` and each of `rivals` hold a value that must be unique, such as a port name
    | 'null-left' // pruning emptied a map or list of a custom resource, and null is not allowed there
    | 'annotations-too-long'
    | 'managed-fields-set'
    | 'stale-version' // metadata.resourceVersion or uid
    | 'removed-version' // `owner` is at an apiVersion that the CRD no longer has
    | 'bad-patch'
    | 'allocated' // another Service has this node port or address
    | 'denied' // by admission: a policy, Pod Security, a quota
    | 'forbidden' // the deployer lacks a right
    | 'tool'; // the applier's own check, such as Helm's adoption rule
  /** May go on below a leaf, with `f:` and `i:` elements. */
  path: Path;
  /** What is wrong, as a clause with no final stop: `must be a string, not a boolean`. Never holds a Secret's value. */
  detail: string;
  rivals?: Path[];
  owner?: Entry;
  /** It is the server's own word from a dry run, and no prediction. */
  isQuoted?: true;
  /** Set for a denial that the server sends as 422 Invalid, as a policy's is unless it gives another reason. */
  isInvalid?: boolean;
}

/** What the server says of a write that it accepts. */
export interface ServerWarning {
  path: Path;
  /** Whole sentences that name who warns. Never holds a Secret's value. */
  message: string;
  /** Words by which the server's own text of this warning is known. */
  mark?: string;
}

/** What there is to say of an accepted write besides its object. */
export interface Remarks {
  unverified?: Unverified[];
  warnings?: ServerWarning[];
  /** The names of the MutatingAdmissionPolicies that changed the object. */
  mutatedBy?: string[];
  /** Why a workload's new pods will be refused. The paths are the workload's own. */
  podProblems?: Problem[];
  draws?: Draw[];
}

/** What one stage of validation or admission makes of a write. Any problem refuses it. */
export interface Ruling extends Remarks {
  problems?: Problem[];
}

/** Several rulings as one. A list that would be empty is left out. */
export function joined(rulings: readonly Ruling[]): Ruling {
  const all: Ruling = {};
  for (const { problems, unverified, warnings, podProblems, draws, mutatedBy } of rulings) {
    if (problems?.length) all.problems = [...(all.problems ?? []), ...problems];
    if (unverified?.length) all.unverified = [...(all.unverified ?? []), ...unverified];
    if (warnings?.length) all.warnings = [...(all.warnings ?? []), ...warnings];
    if (podProblems?.length) all.podProblems = [...(all.podProblems ?? []), ...podProblems];
    if (mutatedBy?.length) all.mutatedBy = [...new Set([...(all.mutatedBy ?? []), ...mutatedBy])];
    if (draws?.length) all.draws = [...(all.draws ?? []), ...draws];
  }
  return all;
}

export type WriteResult =
  | ({ status: 'stored'; object: KubeObject } & Remarks)
  | { status: 'conflict'; conflicts: Conflict[] }
  /** `merged` is the object that failed validation, if the write came that far. */
  | { status: 'invalid'; problems: Problem[]; merged?: KubeObject }
  /** The answer depends on something that cannot be computed locally. `why` is a whole sentence. */
  | { status: 'unknown'; why: string; path?: Path };
