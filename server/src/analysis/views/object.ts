import { at } from '../../engine/json';
import { entriesOf } from '../../engine/managed-fields';
import type { KubeObject } from '../../engine/object';
import { valueAt } from '../../engine/path';
import { schemaOf } from '../../engine/schema';
import { masked } from '../../engine/secret';
import type { Outcome } from '../../findings/finding';
import type { Location, Position } from '../../manifest/manifest';
import type { Checked } from '../checker';
import type { ApplierReport, FieldReport, FindingReport, LineBlame, ObjectReport, Ownership, Preview } from '../report';
import { fieldReport } from './field';
import { findingReports } from './findings';
import type { History } from './history';
import { isTracked, OwnerMap } from './owners';
import { ownershipOf } from './ownership';
import { previewOf } from './preview';
import { summaryOf } from './summary';

/** A verdict as lsp/ and cli/ see it. Making one is cheap: a file of hundreds is reported anew on each keystroke. */
export class ObjectView implements ObjectReport {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
  readonly context: string | undefined;
  readonly recordedAt: string | undefined;
  readonly subject: string | undefined;
  readonly renderedFrom: string | undefined;
  readonly outcome: Outcome;
  readonly notes: string[];
  findings: FindingReport[];
  /** A sentence on which of several overlays this is, and that overlay's name. */
  overlay: { name: string; note: string } | undefined;
  private places: Location[] | undefined;

  constructor(
    readonly checked: Checked,
    cwd: string,
    private readonly history?: History,
  ) {
    const { verdict, batch } = checked;
    ({ apiVersion: this.apiVersion, kind: this.kind, namespace: this.namespace, name: this.name } = verdict.identity);
    ({ context: this.context, recordedAt: this.recordedAt, outcome: this.outcome, notes: this.notes } = verdict);
    this.subject = verdict.assessment?.applier.subject;
    this.renderedFrom = batch.renderedFrom;
    this.findings = findingReports(checked, cwd);
  }

  get locations(): Location[] {
    return (this.places ??= this.checked.manifest?.locate([]) ?? []);
  }

  set locations(places: Location[]) {
    this.places = places;
  }

  get applier(): ApplierReport | undefined {
    const { assessment, inferred = false } = this.checked.verdict;
    if (!assessment) return undefined;
    const { tool, serverSide, manager, force } = assessment.applier;
    return { tool, serverSide, manager, force, inferred };
  }

  get summary(): string {
    return summaryOf(this.checked.verdict) + (this.overlay ? ` in ${this.overlay.name}` : '');
  }

  result(): KubeObject | undefined {
    const result = this.outcome === 'unknown' ? undefined : this.checked.verdict.assessment?.result;
    return result && masked(result);
  }

  fieldAt(file: string, position: Position): FieldReport | undefined {
    const { verdict, manifest } = this.checked;
    const [pointer] = manifest?.fieldsAt(file, position) ?? [];
    if (!manifest || !pointer) return undefined;
    const owners =
      this.owners() ?? (verdict.live === null && verdict.kind ? new OwnerMap({}, schemaOf(verdict.kind)) : undefined);
    const here = manifest
      .locate(pointer)
      .find((location) => location.file === file && location.range.start.line === position.line);
    const location = here ?? { file, range: { start: position, end: position } };
    const field = owners && fieldReport({ verdict, manifest, pointer, location, owners, history: this.history });
    return field && this.overlay ? { ...field, notes: [...field.notes, this.overlay.note] } : field;
  }

  blame(file: string): LineBlame[] {
    const { manifest } = this.checked;
    const owners = this.owners();
    if (!manifest || !owners) return [];
    // The innermost field of a line speaks for it.
    const lines = new Map(manifest.fieldsIn(file).map(({ line, pointer }) => [line, pointer]));
    return [...lines].flatMap(([line, pointer]) => {
      const path = owners.pathOf(manifest.object, pointer);
      const opens = path.length === pointer.length && owners.isContainer(path, at(manifest.object, ...pointer));
      if (opens || !isTracked(path)) return [];
      const found = owners.ownersAt(path);
      return found.length > 0 || valueAt(owners.object, path) !== undefined ? [{ line, owners: found }] : [];
    });
  }

  preview(): Preview {
    return previewOf(this.checked.verdict);
  }

  ownership(): Ownership | undefined {
    const owners = this.owners();
    return owners && ownershipOf(owners, this.checked.manifest, this.history);
  }

  /** The live object's owners, or else those in the file's own managedFields. */
  private owners(): OwnerMap | undefined {
    const { verdict, manifest } = this.checked;
    const object = verdict.live ?? (entriesOf(manifest?.object).length > 0 ? manifest?.object : undefined);
    return object && new OwnerMap(object, verdict.kind?.root ? schemaOf(verdict.kind) : undefined, verdict.autoscalers);
  }
}
