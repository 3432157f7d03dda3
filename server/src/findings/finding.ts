import type { FieldEdit } from '../engine/edit';
import type { ClusterReason } from '../engine/fact';
import type { Manager } from '../engine/managed-fields';
import type { Identity, KubeObject } from '../engine/object';
import type { Path } from '../engine/path';
import type { Applier } from '../tools/send/applier';
import type { Assessment } from './assessment';
import type { Code } from './codes';
import type { Rewrite } from './fixes/rewrites';
import type { Trial } from './fixes/trial';

/** From the gravest down. */
export const SEVERITIES = ['error', 'warning', 'information', 'hint'] as const;
export type Severity = (typeof SEVERITIES)[number];

export type Outcome = 'create' | 'change' | 'unchanged' | 'delete' | 'rejected' | 'unknown';

/** Why something is `not-checked`. */
export type Reason =
  | ClusterReason
  | 'ambiguous'
  | 'bad-base'
  | 'bad-flags'
  | 'bad-input'
  | 'beyond-model'
  | 'fragment'
  | 'internal-error'
  | 'no-units'
  | 'not-allowed'
  | 'not-fetched'
  | 'untrusted';

export interface Finding {
  code: Code;
  severity: Severity;
  path: Path;
  message: string;
  /** Whoever loses or keeps the value. */
  managers: Manager[];
  reason?: Reason;
  /** The sentence that it adds to an earlier finding on the same path, if it has anything to add. */
  addition?: (earlier: Finding) => string | undefined;
  /** Tries each candidate on a copy, and returns those that work. */
  fixes?: (trial: Trial) => Fix[];
  /** Fixes that need no prediction to be tried on. */
  advice?: Fix[];
}

/** A finding as its rule gives it. The descriptor supplies the code, and the severity unless this is milder. */
export type Found = Omit<Finding, 'code' | 'severity'> & { severity?: Severity };

/**
 * All that the product knows about one finding code. The comment above a descriptor is its section of
 * docs/findings.md, which `npm run docs` writes.
 */
export interface Descriptor<C extends string = Code> {
  code: C;
  /** The gravest that it has. */
  severity: Severity;
  /** One sentence. */
  meaning: string;
  /** Finds it in one apply. `taken` has the paths that have a finding already. Absent if a tool or the plan does. */
  find?: (assessment: Assessment, taken: ReadonlySet<string>) => Found[];
  /** It is looked for in an imperative patch too, which has no manifest to drop a field from. */
  inPatches?: true;
  /** It stands beside another finding on its path, and is not joined to it. */
  standsBeside?: true;
  /** A half-typed line can cause it, so an editor shows a new one only after a pause. */
  passing?: true;
  /** After a fix, it shows that the fix did what it was meant to: the field is someone else's now, or shared. */
  followsFixes?: true;
  /** How a summary counts its warnings: `overwrites` gives "changes 3 fields, overwrites 2". */
  hazard?: string;
  /** What a hover says that the apply does to the field, where this is all there is to say. */
  onField?: string;
}

export interface Fix {
  title: string;
  preferred: boolean;
  edits?: FieldEdit[];
  /** The object that `edits` are for, if that is not the finding's own. */
  object?: Identity;
  /** Shell text, already quoted. */
  command?: string;
  /** The live object after `command` has run, if it changes that. */
  live?: KubeObject;
  /** The command forces every object of the input, not only this one. */
  forcesAll?: true;
  /** Edits to the object that governs the applier, such as an Argo CD Application. `command` does the same. */
  definitionEdits?: FieldEdit[];
  /** Flags to add to the document's comment. */
  flags?: string;
  /** Set if the script of an audit can take this fix. It takes the first such fix of each finding. */
  inScript?: ScriptStep;
}

/** A fix in a form that can be joined with the other fixes of its object. */
export interface ScriptStep {
  /** If the fix's own title does not fit a script. */
  title?: string;
  /** What the script does to the live object. */
  rewrite: Rewrite;
  /** Set if that writes values, and not only managedFields or last-applied. */
  writesValues?: true;
  /** What the user then does to the sources. */
  edits?: FieldEdit[];
  /** The deploy that must come next, if that is not the audited one. */
  applier?: Applier;
}

export function findingOf({ code, severity }: Descriptor, found: Found): Finding {
  return { ...found, code, severity: found.severity ?? severity };
}

export function isLoud({ severity }: { severity: Severity }): boolean {
  return severity === 'error' || severity === 'warning';
}
