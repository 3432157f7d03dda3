import type { Unverified } from '../engine/admission/unverified';
import { at, stringifyJson } from '../engine/json';
import { entriesOf } from '../engine/managed-fields';
import { type Identity, identityKey, identityOf, type KubeObject } from '../engine/object';
import { type Path, valueAt } from '../engine/path';
import { schemaOf } from '../engine/schema';
import { MASK } from '../engine/secret';
import type { Outcome } from '../findings/finding';
import type { Location, Position } from '../manifest/manifest';
import { keyOf, type Step, subjectOf } from '../plan/step';
import type { ObjectSecrets } from '../secrets/object-secrets';
import type { Planned } from '../units/unit';
import { fieldReport } from './field';
import { findingReports, type Viewer } from './findings';
import { isTracked, OwnerMap } from './owners';
import { type History, ownershipOf } from './ownership';
import { previewOf, valuesOf } from './preview';
import type {
  ApplierReport,
  FieldReport,
  FindingReport,
  LineBlame,
  ObjectReport,
  Ownership,
  Preview,
  Values,
} from './report';
import { notReached, summaryOf } from './summary';

const MASKED_IN_SNAPSHOT: Unverified = {
  type: 'read',
  name: 'hidden value',
  message:
    'The snapshot has `***` for a value from a Secret, so a field that is said to change may stay as it is. Check it against the live cluster.',
};

const masks = new WeakMap<KubeObject, boolean>();

/** Few objects have one, and to look is far cheaper than to predict a forced apply. */
function hasMask(live: KubeObject): boolean {
  const found = masks.get(live) ?? stringifyJson(live).includes(`"${MASK}"`);
  masks.set(live, found);
  return found;
}

function changesMasked({ recordedAt, assessment }: Step): boolean {
  if (recordedAt === undefined || !assessment?.live || !hasMask(assessment.live)) return false;
  const isMasked = (path: Path): boolean => stringifyJson(valueAt(assessment.live, path) ?? null).includes(`"${MASK}"`);
  return assessment.forced.changes.some(({ type, path }) => type === 'modified' && isMasked(path));
}

/** A step as lsp/ and cli/ see it. Making one is cheap: a file of hundreds is reported anew on each keystroke. */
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
  readonly unit: ObjectReport['unit'];
  readonly notes: readonly string[];
  readonly unverified: ObjectReport['unverified'];
  readonly effects: ObjectReport['effects'];
  findings: FindingReport[];
  /** `withoutSecrets` sets it. Until then nothing of the object can be shown. */
  secrets!: ObjectSecrets;
  private places: Location[] | undefined;

  constructor(
    readonly planned: Planned,
    viewer: Viewer,
    private readonly history?: History,
  ) {
    const { step, plan } = planned;
    ({ apiVersion: this.apiVersion, kind: this.kind, namespace: this.namespace, name: this.name } = step.identity);
    ({ recordedAt: this.recordedAt, outcome: this.outcome } = step);
    this.context = step.context ?? viewer.context;
    this.notes =
      step.blockedBy && step.outcome !== 'unchanged' ? [notReached(step.blockedBy), ...step.notes] : step.notes;
    this.effects = step.effects;
    this.unverified = changesMasked(step) ? [...step.unverified, MASKED_IN_SNAPSHOT] : step.unverified;
    this.subject = subjectOf(step);
    this.renderedFrom = plan.unit.folder;
    this.unit = { key: plan.unit.key, name: plan.unit.name };
    this.findings = findingReports(planned, viewer);
    if (step.findings.length > 0) step.assessment?.shrink();
  }

  get locations(): Location[] {
    return (this.places ??= this.planned.manifest?.locate([]) ?? []);
  }

  set locations(places: Location[]) {
    this.places = places;
  }

  get applier(): ApplierReport | undefined {
    const { step } = this.planned;
    if (!step.assessment) return undefined;
    const { tool, serverSide, manager, force } = step.assessment.applier;
    return { tool, serverSide, manager, force, inferred: step.basis !== 'said' };
  }

  get isConfirmed(): boolean | undefined {
    return this.planned.step.assessment?.prediction.isConfirmed;
  }

  get strict(): boolean | undefined {
    return this.planned.options.strict;
  }

  get deployedBy(): ObjectReport['deployedBy'] {
    const definition = this.planned.plan.unit.deployedBy;
    if (!definition) return undefined;
    const { kind, namespace, name } = identityOf(definition.object);
    return { kind, namespace, name };
  }

  get goesWith(): Identity | undefined {
    const { step } = this.planned;
    return step.type === 'delete' ? step.goesWith : undefined;
  }

  get blockedBy(): ObjectReport['blockedBy'] {
    const identity = this.planned.step.blockedBy?.identity;
    return identity && { kind: identity.kind, namespace: identity.namespace, name: identity.name };
  }

  get summary(): string {
    return summaryOf(this.planned.step);
  }

  result(): KubeObject | undefined {
    const result = this.outcome === 'unknown' ? undefined : this.planned.step.assessment?.result;
    return result && (this.secrets.keys(this.secrets.object(result)) as KubeObject);
  }

  values(): Values {
    return valuesOf(this.planned.step, this.secrets);
  }

  fieldAt(file: string, position: Position): FieldReport | undefined {
    const { step, manifest } = this.planned;
    const [pointer] = manifest?.fieldsAt(file, position) ?? [];
    if (!manifest || !pointer) return undefined;
    const owners = this.owners() ?? (step.stored && new OwnerMap({}, schemaOf(step.stored.kind)));
    const here = manifest
      .locate(pointer)
      .find((location) => location.file === file && location.range.start.line === position.line);
    const location = here ?? { file, range: { start: position, end: position } };
    return (
      owners && fieldReport({ step, manifest, pointer, location, owners, history: this.history, secrets: this.secrets })
    );
  }

  blame(file: string): LineBlame[] {
    const { manifest } = this.planned;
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
    return previewOf(this.planned.step, this.secrets);
  }

  ownership(): Ownership | undefined {
    const owners = this.owners();
    return owners && ownershipOf(owners, this.planned.manifest, this.history, this.secrets);
  }

  /** The live object's owners, or else those in the file's own managedFields. */
  private owners(): OwnerMap | undefined {
    const { step, manifest } = this.planned;
    const { live, kind, autoscalers } = step.stored ?? {};
    const object = live ?? (entriesOf(manifest?.object).length > 0 ? manifest?.object : undefined);
    return object && new OwnerMap(object, kind?.root ? schemaOf(kind) : undefined, autoscalers);
  }
}

const GRAVITY: readonly Outcome[] = ['rejected', 'unknown', 'delete', 'create', 'change', 'unchanged'];

/** One command, or the controllers of one cluster, can hold an object twice. A report has it once, with its gravest outcome. */
export function withoutRepeats(items: readonly Planned[]): Planned[] {
  const kept = new Map<unknown, Planned>();
  for (const item of withRemarksFolded(items)) {
    const { step, plan, manifest } = item;
    const holder = plan.unit.deployedBy ? 'controllers' : (plan.unit.command ?? plan.unit.key);
    const key = (manifest ?? step.assessment) && step.identity.name ? `${holder} ${keyOf(step)}` : item;
    const first = kept.get(key);
    if (!first || GRAVITY.indexOf(step.outcome) < GRAVITY.indexOf(first.step.outcome)) kept.set(key, item);
  }
  return [...kept.values()];
}

/**
 * A step that only says what is not known of an object, or why the unit that it defines does not start, has that
 * object's address. Where the same deploy writes or deletes the object, one entry says both.
 */
function withRemarksFolded(items: readonly Planned[]): readonly Planned[] {
  const isRemark = ({ step, manifest }: Planned): boolean => step.type === 'none' && !manifest;
  const remarks = items.filter(isRemark);
  if (remarks.length === 0) return items;
  // All the units of controllers are one deploy.
  const placeOf = ({ step, plan: { unit } }: Planned): string =>
    `${unit.deployedBy ? '' : unit.key} ${identityKey(step.identity)}`;
  const hosts = new Map(items.filter((item) => !isRemark(item)).map((item) => [placeOf(item), item]));
  const folded = new Map<Planned, Planned[]>();
  for (const remark of remarks) {
    const host = hosts.get(placeOf(remark));
    if (!host || (remark.step.context ?? host.step.context) !== host.step.context) continue;
    const { step } = folded.get(host)?.[0] ?? host;
    folded.set(remark, []);
    const findings = [...step.findings, ...remark.step.findings];
    const notes = [...step.notes, ...remark.step.notes];
    const unverified = [...step.unverified, ...remark.step.unverified];
    folded.set(host, [{ ...host, step: { ...step, findings, notes, unverified } }]);
  }
  return items.flatMap((item) => folded.get(item) ?? item);
}
