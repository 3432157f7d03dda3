import { applyEdits, type FieldEdit } from '../../engine/edit';
import { FieldSet } from '../../engine/field-set';
import { equal } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import { type Path, pathKey, valueAt } from '../../engine/path';
import type { Assessment } from '../assessment';
import { descriptorOf } from '../codes';
import { type Finding, type Fix, isLoud } from '../finding';

/** What a fix changes before the apply. */
export interface Attempt {
  edits?: FieldEdit[];
  /** The live object after the fix's command has run. */
  live?: KubeObject;
  applier?: Assessment['applier'];
}

export interface Tried {
  /** The apply after the fix. If other conflicts remain, what it does once they are out of the way. */
  after: Assessment;
  /** Nothing is left to say about the paths, and no warning has come up elsewhere. */
  clean: boolean;
}

/** Tries fixes for the findings of one assessment, each on a copy that is predicted again. */
export class Trial {
  private readonly remembered = new Map<string, Fix[]>();
  private couldCreate: boolean | undefined;
  private known: Set<string> | undefined;

  constructor(
    readonly assessment: Assessment,
    private readonly findingsOf: (assessment: Assessment) => Finding[],
    /** False if only commands are wanted. */
    readonly triesEdits = true,
  ) {}

  /** Undefined if the attempt leaves a finding on one of the paths, or brings a new one that is as bad as a warning. */
  attempt(paths: readonly Path[], { edits = [], live, applier = this.assessment.applier }: Attempt): Tried | undefined {
    // With `live`, the edits are only the step that follows a command.
    if (!this.triesEdits && edits.length > 0 && !live) return undefined;
    const manifest = applyEdits(this.assessment.situation.manifest, edits);
    const direct = this.assessment.with({ manifest, live, applier });
    const after = direct.forced;
    if (after.outcome === 'unknown') return undefined;
    const findings = [...new Set([direct, after])].flatMap(this.findingsOf);
    const targets = FieldSet.of(paths);
    // The object as a whole is a target only of a finding that is about the whole.
    const isTarget = ({ path }: Finding): boolean =>
      targets.has(path) || path.some((_, depth) => depth > 0 && targets.has(path.slice(0, depth)));
    const remaining = findings.filter(isTarget);
    // A refusal hides what lies behind it, so mending one may bring out findings that were there all along.
    const hidden = this.assessment.prediction.result.status === 'invalid';
    if (remaining.some(({ code }) => (hidden ? code === 'apply-rejected' : !descriptorOf({ code }).followsFixes))) {
      return undefined;
    }
    const fresh = findings.filter((finding) => !isTarget(finding) && isLoud(finding) && !this.wasThere(finding));
    if (fresh.some(({ code }) => !hidden || code === 'apply-rejected')) return undefined;
    return {
      after,
      clean:
        fresh.length === 0 && !remaining.some((finding) => isLoud(finding) && finding.code !== 'field-left-behind'),
    };
  }

  /** Whether the live values at these paths survive the apply. */
  keepsLive({ after }: Tried, paths: readonly Path[]): boolean {
    const { live } = this.assessment;
    return paths.every((path) => after.result && equal(valueAt(after.result, path), valueAt(live, path)));
  }

  /** Whether the edited manifest can still create the object, if it could before. */
  staysWhole({ after }: Tried): boolean {
    const creates = (assessment: Assessment): boolean =>
      assessment.with({ target: { ...assessment.situation.target, live: undefined } }).result !== undefined;
    return creates(after) || !(this.couldCreate ??= creates(this.assessment));
  }

  /** For fixes that several findings share. */
  once(name: string, make: () => Fix[]): Fix[] {
    if (!this.remembered.has(name)) this.remembered.set(name, make());
    return this.remembered.get(name) ?? [];
  }

  /** The commands among the shared fixes that have been made so far. */
  get sharedCommands(): Fix[] {
    return [...this.remembered.values()].flat().filter(({ command }) => command !== undefined);
  }

  private wasThere({ path }: Finding): boolean {
    const before = (): Finding[] => [...new Set([this.assessment, this.assessment.forced])].flatMap(this.findingsOf);
    this.known ??= new Set(
      before()
        .filter(isLoud)
        .map((finding) => pathKey(finding.path)),
    );
    return this.known.has(pathKey(path));
  }
}
