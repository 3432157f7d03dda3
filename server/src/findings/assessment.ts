import type { Aim } from '../engine/aim';
import { at, equal, type Json, type JsonObject, type Pointer, stringifyJson } from '../engine/json';
import type { Kind } from '../engine/kind';
import { entriesOf, type Entry, type Manager } from '../engine/managed-fields';
import type { KubeObject } from '../engine/object';
import { fieldPath, keyElement, keyOf, nameOf, type Path, valueAt, valueElement } from '../engine/path';
import { type Schema, schemaOf } from '../engine/schema';
import { type Hidden, hiddenBy, isSecret, MASK, masked, OPEN_KEYS, type Secrets } from '../engine/secret';
import { decode } from '../engine/store/decode';
import type { Target } from '../engine/write';
import { KUBECTL } from '../engine/writes/apply';
import { withoutNulls } from '../engine/writes/json-merge';
import type { Applier, Prediction } from '../tools/send/applier';
import { authorized } from '../tools/send/authorized';
import { type Change, changesBetween, changesValue, valuesOf } from './changes';
import type { Outcome } from './finding';
import type { Shell } from './fixes/shell';
import { nameManager, type Relation, relationOf } from './managers';
import { Part } from './parts';
import { listed } from './wording';

export const REPLICAS = fieldPath('spec', 'replicas');

/** The documents that findings compare. `wanted` is what is sent, with defaults and in canonical form. */
type ComparedSide = 'live' | 'sent' | 'wanted' | 'result' | 'record' | 'recordWithDefaults';

const SHOWN = ['live', 'sent', 'result'] as const;

const textOf = (value: Json): string => (typeof value === 'string' ? value : stringifyJson(value));

/** A situation with its prediction, and the questions that findings ask of the two. Each is worked out once. */
export class Assessment {
  readonly applier: Applier;
  readonly kind: Kind;
  readonly schema: Schema;
  readonly live: KubeObject | undefined;
  /** The predicted object, if the apply succeeds. */
  readonly result: KubeObject | undefined;
  /** What must be masked in an object that is no Secret. */
  readonly hidden: Hidden | undefined;
  private readonly parts = new Map<ComparedSide, Part | undefined>();
  private readonly visible = new Map<ComparedSide, KubeObject | undefined>();
  private knownChanges: Change[] | undefined;
  private knownForced: Assessment | undefined;

  constructor(
    readonly situation: Situation,
    readonly prediction: Prediction = authorized(situation.applier, situation.manifest, situation.target),
  ) {
    this.applier = situation.applier;
    this.kind = situation.target.kind;
    this.schema = schemaOf(this.kind);
    this.live = situation.target.live;
    this.hidden = hiddenBy(situation.secrets, (pointer) => this.schema.pathOf(situation.manifest, pointer));
    this.result = prediction.result.status === 'stored' ? prediction.result.object : undefined;
  }

  get outcome(): Outcome {
    if (!this.result) return this.prediction.result.status === 'unknown' ? 'unknown' : 'rejected';
    if (!this.live) return 'create';
    return this.prediction.recreates || this.changes.some(changesValue) ? 'change' : 'unchanged';
  }

  get changes(): Change[] {
    return (this.knownChanges ??=
      this.live && this.result ? changesBetween(this.part('live'), this.part('result')) : []);
  }

  /** After a conflict, what forcing would give. Otherwise this assessment itself. */
  get forced(): Assessment {
    const applier = this.prediction.result.status === 'conflict' ? this.applier.forced?.() : undefined;
    return applier ? (this.knownForced ??= this.with({ applier })) : this;
  }

  /** Whether this apply adopts another manager's fields. */
  get migrates(): boolean {
    return Boolean(this.prediction.adopted?.length);
  }

  /** The same apply with something changed, predicted again. */
  with({ live, ...changed }: Partial<Situation> & { live?: KubeObject }): Assessment {
    const target = live ? { ...this.situation.target, live } : this.situation.target;
    return new Assessment({ ...this.situation, target, ...changed });
  }

  /** The values of one side at a path. */
  part(side: ComparedSide, path: Path = []): Part | undefined {
    if (!this.parts.has(side)) {
      const object = this.object(side);
      const statusIsOrdinary = !this.kind.builtIn && !this.kind.resource.subresources.includes('status');
      this.parts.set(side, object && Part.root(this.schema, valuesOf(object, statusIsOrdinary)));
    }
    return this.parts.get(side)?.at(path);
  }

  /** The parts take more room than all else, and a run keeps every assessment. They are built again when asked for. */
  shrink(): void {
    this.parts.clear();
    this.visible.clear();
    this.knownForced?.shrink();
    this.knownForced = undefined;
  }

  /** A value as it may be shown. Messages and reports take values from here alone. */
  shown(side: 'live' | 'sent' | 'result', path: Path): Json | undefined {
    if (!this.visible.has(side)) {
      const object = this.object(side);
      this.visible.set(side, object && masked(object, this.hidden));
    }
    const value = valueAt(this.visible.get(side), path);
    const alias = value === undefined && side === 'sent' ? this.alias(path) : undefined;
    return alias ? valueAt(this.visible.get(side), alias) : value;
  }

  /** Whether the value at a path may hold a Secret's values, so that no message or fix may carry it. */
  isSecretAt(path: Path): boolean {
    if (!isSecret(this.situation.manifest)) return this.hidden !== undefined && this.isMaskedAt(path);
    const [first, second] = path.map(nameOf);
    if (first !== 'metadata') return first === undefined || !OPEN_KEYS.includes(first);
    if (second !== undefined && second !== 'annotations') return false;
    const hides = (object: KubeObject | undefined): boolean =>
      object !== undefined && (path.length < 3 || !equal(valueAt(object, path), valueAt(masked(object), path)));
    return hides(this.live) || hides(this.situation.manifest);
  }

  /** A message without the hidden values, which the server's rules quote as they like. */
  withoutHidden(message: string): string {
    if (!this.hidden) return message;
    const fields = this.hidden.paths.flatMap((path) => SHOWN.map((side) => valueAt(this.object(side), path)));
    const texts = [...this.hidden.values, ...fields.filter((value) => typeof value === 'string')];
    const escape = (text: string): string => text.replace(/\W/g, '\\$&');
    const patterns = texts
      .filter((text) => text !== '' && message.includes(text))
      .map((text) => `(?<![\\w./-])${escape(text)}(?![\\w/-])`);
    // An item's name stands in brackets: `ports[8443/TCP]` or `ports[containerPort=8443,protocol="TCP"]`.
    const keys = this.hiddenKeys().map((text) => `(?<=\\[(?:[^\\]]*[/="])?)${escape(text)}(?=[\\]/,"])`);
    const all = [...patterns, ...keys];
    return all.length > 0 ? message.replace(new RegExp(all.join('|'), 'g'), MASK) : message;
  }

  /** A path as it may be shown. A list's item is named by its values, and those may be hidden. */
  shownPath(path: Path): Path {
    const { hidden } = this;
    if (!hidden) return path;
    const keys = this.hiddenKeys();
    const hides = (text: string): boolean => keys.includes(text) || hidden.values.some((each) => text.includes(each));
    return path.map((element) => {
      if (element[0] === 'v') return hides(element.slice(2).replace(/^"|"$/g, '')) ? valueElement(MASK) : element;
      if (element[0] !== 'k') return element;
      const pairs = Object.entries(keyOf(element)).map(([name, value]) => [name, hides(textOf(value)) ? MASK : value]);
      return keyElement(Object.fromEntries(pairs) as JsonObject);
    });
  }

  /** The hidden values that name a list's item. */
  private hiddenKeys(): string[] {
    return (this.hidden?.paths ?? []).flatMap((path) => {
      const [item = '', last = ''] = path.slice(-2);
      if (last[0] === 'v') return [last.slice(2).replace(/^"|"$/g, '')];
      const value = item[0] === 'k' ? keyOf(item)[nameOf(last) ?? ''] : undefined;
      return value === undefined || value === '' ? [] : [textOf(value)];
    });
  }

  private isMaskedAt(path: Path): boolean {
    return SHOWN.some((side) => !equal(this.shown(side, path), valueAt(this.object(side), path)));
  }

  /** `stringData.KEY` for a Secret's `data.KEY`: the other way to write it. */
  alias(path: Path): Path | undefined {
    return isSecret(this.situation.manifest) && path[0] === 'f:data' ? ['f:stringData', ...path.slice(1)] : undefined;
  }

  /** Whether the manifest gives a value here. A null gives none. */
  sets(path: Path): boolean {
    const alias = this.alias(path);
    const has = (where: Path): boolean => (this.part('sent', where)?.value ?? null) !== null;
    return has(path) || (alias !== undefined && has(alias));
  }

  get setsReplicas(): boolean {
    return (at(this.prediction.sent, 'spec', 'replicas') ?? null) !== null;
  }

  /** The live entries that own a part, or any value inside it. */
  owners(part: Part, ...relations: Relation[]): Entry[] {
    const entries = entriesOf(this.live).filter((entry) => !entry.fields.at(part.path).isEmpty);
    const related = entries.filter((entry) => relations.includes(relationOf(entry, this.applier)));
    if (related.length === 0) return related;
    const leaves = part.leaves();
    return related.filter((entry) => leaves.some((leaf) => !entry.fields.at(leaf.path).isEmpty));
  }

  /** Managers as a phrase in a sentence. */
  name(managers: readonly Manager[]): string {
    return listed([...new Set(managers.map((manager) => nameManager(manager, this.situation.autoscalers)))]);
  }

  private object(side: ComparedSide): KubeObject | undefined {
    if (side === 'live' || side === 'result') return this[side];
    const written = side === 'sent' || side === 'wanted' ? this.prediction.sent : this.record;
    if (!written || side === 'sent' || side === 'record') return written;
    // In a client-side patch a null deletes its key, where decoding would make it an empty string.
    return decode(this.kind, this.applier.serverSide ? written : withoutNulls(written)).object;
  }

  // Only the manager `kubectl` keeps last-applied up to date server-side. For any other it is a stale leftover.
  private get record(): KubeObject | undefined {
    const { serverSide, keepsRecord, manager } = this.applier;
    return !serverSide || keepsRecord || manager === KUBECTL || this.migrates ? this.prediction.base : undefined;
  }
}

/** One apply of one object, with all that was looked up for it. */
export interface Situation {
  /** As written, with its namespace filled in. */
  manifest: KubeObject;
  target: Target;
  applier: Applier;
  /** The names of the autoscalers that target the object. */
  autoscalers: readonly string[];
  secrets?: Secrets;
  /** The fields of the manifest whose value is drawn anew with each render. */
  random?: readonly Pointer[];
  /** The text of a scalar that is written with no quotes. */
  plainText?: (pointer: Pointer) => string | undefined;
  /** For the commands that fixes hand to the user. */
  invocation?: Invocation;
  /** Set if the manifest comes from the cluster's own records, so that a fix can only say what to edit. */
  source?: Source;
}

/** Where the user keeps a manifest that we have no file of. */
export interface Source {
  /** "the chart". */
  name: string;
  /** A sentence without its final stop, on what must not happen between a hand-over and the edit that follows it. */
  caution?: string;
}

export interface Invocation {
  /** The words that name the input to the applier's command, such as `-f web.yaml -n shop`. */
  input?: string[];
  /** It beats `context`. */
  aim?: Aim;
  context?: string;
  /** Set for the commands of a script, which passes its own arguments on. */
  passesArguments?: true;
  kubeconfig?: string;
  shell?: Shell;
}
