import type { FieldEdit } from '../engine/edit';
import type { Manager } from '../engine/managed-fields';
import type { Path } from '../engine/path';
import type { Trial } from './fixes/trial';

/** In order of precedence: a path gets the first that fits. */
export const CODES = [
  'ssa-conflict',
  'apply-rejected',
  'field-reset',
  'forced-takeover',
  'silent-overwrite',
  'field-deleted',
  'drift-reverted',
  'field-left-behind',
  'change-ignored',
  'controller-contends',
  'co-owned',
  'drift-hidden',
  'object-deleted',
  'not-checked',
] as const;
export type Code = (typeof CODES)[number];

/** From the gravest down. */
export const SEVERITIES = ['error', 'warning', 'information', 'hint'] as const;
export type Severity = (typeof SEVERITIES)[number];

export type Outcome = 'create' | 'change' | 'unchanged' | 'delete' | 'rejected' | 'unknown';

export interface Finding {
  code: Code;
  severity: Severity;
  path: Path;
  message: string;
  /** Whoever loses or keeps the value. */
  managers: Manager[];
  reason?: string;
  /** Tries each candidate on a copy, and returns those that work. */
  fixes?: (trial: Trial) => Fix[];
  /** Fixes for a finding that has no prediction to try them on. */
  advice?: Fix[];
}

export interface Fix {
  title: string;
  preferred: boolean;
  edits?: FieldEdit[];
  /** Shell text, already quoted. */
  command?: string;
  /** Edits to the object that governs the applier, such as an Argo CD Application. `command` does the same. */
  governorEdits?: FieldEdit[];
  /** Flags to add to the document's comment. */
  flags?: string;
}
