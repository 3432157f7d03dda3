import type { Unverified } from '../engine/admission/unverified';
import type { Json } from '../engine/json';
import type { Manager } from '../engine/managed-fields';
import type { Identity, KubeObject } from '../engine/object';
import type { Code } from '../findings/codes';
import type { Outcome, Severity } from '../findings/finding';
import type { Location, Override, Position, SourceProblem, TextEdit } from '../manifest/manifest';
import type { Effect } from '../plan/effects';
import type { ToolName } from '../tools/send/applier';
import type { FixBudget } from './fix-budget';

// What lsp/ and cli/ get from the facade. It has been through `withoutSecrets`, so what is secret is `***`.
// Strings from a cluster or a file are not escaped: that is for whoever shows them.
// In a message, `backticks` mark code.

export interface Report {
  objects: ObjectReport[];
  /** Text that could not be read or rendered, and flags that could not be used. */
  problems: SourceProblem[];
  /** Whole sentences about the run itself: what was guessed, and what was passed over. */
  notes?: string[];
  /** For a run over several clusters: all that were checked, also those in which nothing changes. */
  contexts?: string[];
  /** Set for `--base`. `objects` then has only what the change brings, and `others` the rest of the units that it touches. */
  review?: { base: string; commit: string; others: ObjectReport[] };
}

/** The report of a command, which can quote the files that it points into. */
export interface CheckReport extends Report {
  /** The lines of such a file, with what is secret masked. With `wanted`, more of the others may be. */
  sourceLines: (file: string, wanted?: readonly number[]) => Promise<string[]>;
}

export interface ApplierReport {
  tool: ToolName;
  serverSide: boolean;
  manager: string;
  force: boolean;
  inferred: boolean;
}

export interface ObjectReport extends Identity {
  context?: string;
  /** When the snapshot was recorded, if the answer comes from one. */
  recordedAt?: string;
  /** Absent if the check ended before one was chosen. */
  applier?: ApplierReport;
  /** How messages name the applier: "`kubectl apply --server-side`", "An Argo CD sync". */
  subject?: string;
  /** The kustomization or chart that it was rendered from. */
  renderedFrom?: string;
  /** The unit that has it. `name` is for a sentence: "the kustomization overlays/prod". */
  unit: { key: string; name: string };
  /** The Flux or Argo CD object that deploys it. */
  deployedBy?: Pick<Identity, 'kind' | 'namespace' | 'name'>;
  /** The object whose deletion takes this one along. */
  goesWith?: Identity;
  /** What keeps its step from being reached. `outcome` says what happens once it is. */
  blockedBy?: Pick<Identity, 'kind' | 'namespace' | 'name'>;
  outcome: Outcome;
  /** The outcome in a few words: `refused: 1 conflict`, `changes 2 fields`, `no change`. */
  summary: string;
  findings: FindingReport[];
  /** Remarks that are no findings: the dry run was forbidden, or agrees. Whole sentences. */
  notes: readonly string[];
  unverified: readonly Unverified[];
  /** Whether the outcome is the answer of the server's dry run. */
  isConfirmed?: boolean;
  /** Whether `--strict` holds for it. */
  strict?: boolean;
  effects: readonly Effect[];
  /** Its `kind` line, in each file that feeds it. Empty for an object that is named on the command line or pruned. */
  locations: Location[];

  /** The predicted object with its managedFields, unless the outcome is `rejected`, `unknown` or `delete`. */
  result(): KubeObject | undefined;
  values(): Values;
  /** The field at a place in a source file. */
  fieldAt(file: string, position: Position): FieldReport | undefined;
  /** The owners of each line of a source file that has a live counterpart. */
  blame(file: string): LineBlame[];
  preview(): Preview;
  /** Undefined if there is no live object. */
  ownership(): Ownership | undefined;
}

/** An object before and after its step, free of bookkeeping. */
export interface Values {
  live?: KubeObject;
  /** After a conflict, what forcing would give. */
  predicted?: KubeObject;
  /** The names of the fields that change, and whose values cannot be shown. */
  hidden: string[];
}

export interface FindingReport {
  code: Code;
  severity: Severity;
  /** As the API server prints it. Empty for the object as a whole. */
  path: string;
  segments: readonly string[];
  /** The first is the place to edit. A rendered field has more: the values line and the template line. */
  locations: Location[];
  /** Set if the field comes from a chart's value that overrides others. */
  override?: Override;
  message: string;
  live?: Json;
  predicted?: Json;
  managers: Manager[];
  /** With `--base`: false if the base has this finding too. */
  introduced?: boolean;
  /** For `not-checked`. */
  reason?: string;
  /** Each is tried before it is returned, which may mean rendering again: call it on demand. */
  fixes: (budget?: FixBudget) => Promise<FixReport[]>;
}

export interface FixReport {
  title: string;
  /** Nothing is lost by it. */
  preferred: boolean;
  /** An edit to a file that does not exist creates it. Empty for a fix that is only a command. */
  edits: TextEdit[];
  /** Shell text for the user to run, already quoted. With edits too, the title says in which order. */
  command?: string;
  /** It only hides the finding. */
  ignores?: true;
}

export interface Owner extends Manager {
  /** Of the manager's whole entry, not of the field. Scale entries have none. */
  time?: string;
  /** What the manager is, in plain words: ``the autoscaler `web` ``. */
  about: string;
}

export interface FieldReport {
  /** `spec.replicas`. Inside a value that is replaced whole, this is that value's path. */
  name: string;
  location: Location;
  /** Absent for a map or list that merges part by part. */
  values?: { live?: Json; file?: Json; predicted?: Json };
  /** For a map or list that merges part by part: the owners of anything in it. */
  owners: Owner[];
  /** Whether the live object has the field. */
  exists: boolean;
  /** No manager can own it, like the object's name. */
  untracked?: true;
  /** What the apply does to it, in a few words: `refused, conflict`, `changes it to 3`. Absent with no prediction. */
  effect?: string;
  /** Whole sentences: how a list merges, that self-heal undoes manual changes, that two managers fight over it. */
  notes: string[];
}

export interface LineBlame {
  /** From 0. */
  line: number;
  /** Empty if nobody owns it. */
  owners: Owner[];
}

/** One line of an object printed as YAML. */
export interface OwnedLine {
  text: string;
  /** The field that the line belongs to, as the API server prints it. */
  path: string;
  /** Empty if nobody owns it; undefined for a line that only opens a map or list, or that is never tracked. */
  owners?: Owner[];
}

export interface Preview {
  /** Plain sentences: the outcome first, then the changes of ownership. */
  heading: string[];
  /** Free of bookkeeping. Empty if the object does not exist. */
  live: OwnedLine[];
  /** After a conflict this is what forcing would give, and the heading says so. Equal to `live` with no prediction. */
  predicted: OwnedLine[];
}

export interface Ownership {
  /** The whole live object, free of bookkeeping. */
  lines: OwnedLine[];
  /** Each manager's fields. One element with no `owner` holds those that nobody owns. */
  managers: { owner?: Owner; fields: { path: string; line: number; location?: Location }[] }[];
  /** Changes of owner seen while watching, oldest first. */
  changes: { time: string; path: string; from: Manager[]; to: Manager[] }[];
  /** Fields that keep changing hands. With `isRemoved`, `managers` keep putting back what someone unknown removes. */
  fights: { path: string; managers: Manager[]; changes: number; isRemoved?: true }[];
}
