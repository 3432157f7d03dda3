import { FieldSet } from '../engine/field-set';
import {
  at,
  isObject,
  type Json,
  type JsonObject,
  objectAt,
  parseJson,
  type Pointer,
  put,
  stringifyJson,
} from '../engine/json';
import { entriesOf } from '../engine/managed-fields';
import { identityOf, type KubeObject, withAnnotation } from '../engine/object';
import { isWithin, type Path, pathKey, pointerOf } from '../engine/path';
import { pathInRecord } from '../engine/path-in-record';
import { rememberingFor } from '../engine/remembering';
import type { Schema } from '../engine/schema';
import { COPY_ANNOTATION, MASK, masked } from '../engine/secret';
import type { Manifest } from '../manifest/manifest';
import { mapScalars, type Scalar, scalarsOf } from '../render/fields';
import { isLookedUp } from '../render/helm/taint';
import type { Doubt, Feed } from './feed';
import {
  canBeSecret,
  isBookkeeping,
  isCopy,
  isItemName,
  isNaming,
  isSetting,
  isSmallNumber,
  namesIn,
  valuesIn,
} from './fields';
import type { Neighbours } from './neighbours';
import { Suspects } from './suspects';
import { SecretTexts, SHORTEST_FOUND } from './texts';
import { isCommonplace } from './values';

/** All that a run has of one object. */
export interface Subject {
  live?: KubeObject;
  /** What is to be applied. */
  manifest?: Manifest;
  /** The same object in other units, and at the base of a review. */
  others: readonly Manifest[];
  /** What a tool last sent, and what is predicted. */
  versions: readonly KubeObject[];
  schema?: Schema;
  feed: Feed;
  neighbours: Neighbours;
}

/** A field that holds a secret in one version of the object, and so in all. */
interface Place {
  path: Path;
  /** In a list or map that is owned whole: the values beside the secret, which stay readable. */
  open: Set<Scalar>;
}

interface Analysis {
  places: Place[];
  /** What is hidden because it cannot be told from a secret. */
  suspects: Set<Scalar>;
  /** Every hidden value, for finding it in a message. */
  hidden: Set<Scalar>;
  texts: SecretTexts;
}

const keyOf = (pointer: Pointer): string => pointer.join('\0');

/** Decides which values of one object are hidden, in every version of it and in every sentence about it. */
export class ObjectSecrets {
  private readonly sources: Manifest[];
  private analysis: Analysis | undefined;
  private spelledOut: Set<Scalar> | undefined;
  private owned: FieldSet | undefined;

  /** `known` has what is secret in the whole run. */
  constructor(
    private readonly subject: Subject,
    private readonly known: SecretTexts,
  ) {
    this.sources = [...(subject.manifest ? [subject.manifest] : []), ...subject.others];
  }

  /** Whether nothing is hidden but the values of a Secret itself. It is true of most objects, and quick to tell. */
  get isPlain(): boolean {
    const { feed, neighbours, live, manifest } = this.subject;
    if (!this.known.isEmpty || !neighbours.isEmpty || feed.doubts.length > 0) return false;
    if (live && manifest && referredVariables(manifest.object).length > 0) return false;
    return this.sources.every(({ secrets, uncertain }) => !secrets && !uncertain);
  }

  /** Any version of the object, or a part of one from its top, as it may be shown. Its names and keys are left to `keys`. */
  object(whole: KubeObject): KubeObject {
    const object = masked(whole);
    if (this.isPlain) return object;
    const { places, suspects, hidden } = this.analysed();
    const atPlaces = new Set(
      places.flatMap((place) => this.fieldsAt(object, place).map(({ pointer }) => keyOf(pointer))),
    );
    const copies = copiesIn(object);
    let result = mapScalars(object, (value, pointer) => {
      if (isBookkeeping(pointer) || typeof value === 'boolean') return value;
      const isSuspect = suspects.has(value) && !isItemName(pointer);
      const isUnreadCopy = hidden.size > 0 && isCopy(pointer);
      return isSuspect || isUnreadCopy || atPlaces.has(keyOf(pointer)) || this.holdsSecret(value, pointer)
        ? MASK
        : value;
    }) as KubeObject;
    for (const { key, text, copy } of copies) {
      const shown = stringifyJson(this.object(copy));
      result = withAnnotation(result, key, shown === stringifyJson(copy) ? text : `${shown}\n`);
    }
    return result;
  }

  /** Whether a field, or something in or around it, is hidden. */
  covers(path: Path): boolean {
    return (
      !this.isPlain && this.analysed().places.some((place) => isWithin(path, place.path) || isWithin(place.path, path))
    );
  }

  /** A name, a key or a line of an object that has been through `object`. */
  name(text: string): string {
    return this.known.hide(text);
  }

  /** A sentence or a command. One about a hidden field loses even values too short to be told from other words. */
  text(text: string, about?: Path): string {
    if (this.isPlain) return text;
    const { texts, hidden } = this.analysed();
    const shown = this.known.hide(texts.hide(text));
    if (!about?.length || !this.covers(about)) return shown;
    return shown.replace(/"((?:[^"\\]|\\.)*)"|[\w./-]*\w/g, (whole, quoted?: string) => {
      const word = quoted ?? whole;
      if (!hidden.has(word) && !(/^\d+$/.test(whole) && hidden.has(Number(whole)))) return whole;
      return quoted === undefined ? MASK : `"${MASK}"`;
    });
  }

  /** The value of a field. */
  value(value: Json, path: Path): Json {
    if (!this.covers(path)) return this.keys(value);
    const { hidden } = this.analysed();
    return this.keys(mapScalars(value, (scalar) => (hidden.has(scalar) ? MASK : scalar)));
  }

  /** Data with `name` applied to each key and text. */
  keys(value: Json): Json {
    if (this.known.isEmpty) return value;
    if (typeof value === 'string') return this.name(value);
    if (Array.isArray(value)) return value.map((item) => this.keys(item));
    if (!isObject(value)) return value;
    const result: JsonObject = {};
    for (const [key, child] of Object.entries(value)) {
      const hidden = this.name(key);
      // Two keys that differ only in what is hidden must stay two.
      let free = hidden;
      for (let count = 2; Object.hasOwn(result, free); count++) free = `${hidden}${count}`;
      put(result, free, this.keys(child));
    }
    return result;
  }

  /** The hidden values, for sentences that are about many objects. */
  get hiddenTexts(): string[] {
    return this.isPlain ? [] : this.findable(this.analysed().hidden);
  }

  /** The names and keys of the live object that have a commonplace value of a Secret, or cannot be told from one. */
  get hiddenNames(): string[] {
    const { live, neighbours } = this.subject;
    const suspects = this.suspects()?.names() ?? [];
    if (!live || neighbours.inNames.isEmpty) return suspects;
    const written = new Set(this.written().flatMap(({ object }) => namesIn(object).map(({ value }) => value)));
    const names = namesIn(live).map(({ value }) => value);
    return [...suspects, ...names.filter((name) => !written.has(name) && neighbours.inNames.isIn(name))];
  }

  private suspects(): Suspects | undefined {
    const { feed, live, manifest } = this.subject;
    // Without `--lookup`, any part of such an object can come from a Secret.
    const isAllLookedUp = manifest?.uncertain?.some(({ pointer, why }) => pointer.length === 0 && isLookedUp(why));
    const doubts: Doubt[] = [...feed.doubts, ...(isAllLookedUp ? [{ hides: 'unusual' as const, manager: '' }] : [])];
    if (!live || doubts.length === 0) return undefined;
    return new Suspects(live, doubts, {
      written: [...this.written().map(({ object }) => object), [...feed.names]],
      isSpelledOut: (value) => this.isSpelledOut(value),
      pathOf: (pointer) => this.pathOf(live, pointer),
    });
  }

  private analysed(): Analysis {
    return (this.analysis ??= this.analyse());
  }

  private analyse(): Analysis {
    const { live, manifest, versions } = this.subject;
    const deployed = [...(live ? [live, ...copiesIn(live).map(({ copy }) => copy)] : []), ...versions];
    const all = [...new Set([...deployed, ...this.sources.map(({ object }) => object)])];
    const suspects = new Set(this.suspects()?.valuesIn(deployed));
    const places = new Map<string, Place>();
    const note = (object: KubeObject, pointers: readonly Pointer[]): void => {
      const secret = new Set(
        pointers.flatMap((pointer) => scalarsOf(at(object, ...pointer)).map(({ value }) => value)),
      );
      for (const pointer of pointers) {
        const path = this.pathOf(object, pointer);
        if (path.length === 0 || places.has(pathKey(path))) continue;
        const beside = scalarsOf(at(object, ...pointer.slice(0, path.length))).map(({ value }) => value);
        places.set(pathKey(path), { path, open: new Set(beside.filter((value) => !secret.has(value))) });
      }
    };
    for (const source of this.sources) note(source.object, markedIn(source));
    // A variable that now refers to a Secret had that Secret's value before.
    if (manifest) note(manifest.object, referredVariables(manifest.object));
    for (const object of all) {
      const found = valuesIn(object).filter(
        ({ value, pointer }) => (suspects.has(value) && !isItemName(pointer)) || this.holdsSecret(value, pointer),
      );
      note(
        object,
        found.map(({ pointer }) => pointer),
      );
    }
    const fields = all.flatMap((object) => [...places.values()].flatMap((place) => this.fieldsAt(object, place)));
    const hidden = new Set(fields.map(({ value }) => value));
    const texts = new SecretTexts();
    for (const text of this.findable(hidden)) texts.add(text, isCommonplace(text) ? 'word' : 'anywhere');
    return { places: [...places.values()], suspects, hidden, texts };
  }

  /** A value that is a word of the object's own name would be found in every sentence about it. */
  private findable(hidden: ReadonlySet<Scalar>): string[] {
    const { live, manifest } = this.subject;
    const { name, namespace } = identityOf(live ?? manifest?.object ?? {});
    const texts = [...hidden].map(String).filter((text) => text.length >= SHORTEST_FOUND);
    return texts.filter((text) => !`${namespace}/${name}`.includes(text) && !/^(true|false)$/.test(text));
  }

  /** The values at a place, but for those that the manifest writes there in the open. */
  private fieldsAt(object: KubeObject, { path, open }: Place): { pointer: Pointer; value: Scalar }[] {
    const { manifest } = this.subject;
    const pointer = pointerOf(object, path);
    if (!pointer) return [];
    const own = manifest && !manifest.isRecorded ? pointerOf(manifest.object, path) : undefined;
    const written =
      manifest && own ? openValues(manifest, own).filter((each) => !this.holdsSecret(each.value, each.pointer)) : [];
    const spelled = new Set(written.map(({ value }) => value));
    return scalarsOf(at(object, ...pointer), pointer).filter(
      ({ value, pointer: field }) => canBeSecret(value, field) && !open.has(value) && !spelled.has(value),
    );
  }

  /** Whether a value is, or has in it, the value of a Secret that is known. */
  private holdsSecret(value: Scalar, pointer: Pointer): boolean {
    const text = String(value);
    if (this.known.isIn(text)) return true;
    const { neighbours } = this.subject;
    if (neighbours.isEmpty || isSetting(pointer)) return false;
    // What follows are commonplace values, which may stand here by chance.
    const isSpelledOut = this.isSpelledOut(value);
    if (isNaming(pointer)) return !isSpelledOut && neighbours.inNames.isIn(text);
    if (isSmallNumber(value)) return false;
    return (isSpelledOut ? neighbours.credentials : neighbours.all).isIn(text);
  }

  private isSpelledOut(value: Scalar): boolean {
    this.spelledOut ??= new Set(this.written().flatMap((source) => openValues(source, []).map((each) => each.value)));
    return this.spelledOut.has(value);
  }

  private written(): Manifest[] {
    return this.sources.filter(({ isRecorded }) => !isRecorded);
  }

  private pathOf(object: KubeObject, pointer: Pointer): Path {
    const { schema, live } = this.subject;
    if (schema) return schema.pathOf(object, pointer);
    this.owned ??= entriesOf(live).reduce((union, { fields }) => union.union(fields), FieldSet.EMPTY);
    return pathInRecord(this.owned, object, pointer);
  }
}

/** The fields that rendering has filled from a Secret, or would have if `lookup` were allowed. */
function markedIn({ secrets, uncertain = [] }: Manifest): Pointer[] {
  const lookedUp = uncertain.filter(({ pointer, why }) => pointer.length > 0 && isLookedUp(why));
  return [...(secrets?.fields ?? []), ...lookedUp.map(({ pointer }) => pointer)];
}

const marks = new WeakMap<Manifest, Set<string>>();

/** The values below a field of a manifest that have not come from a Secret. */
function openValues(manifest: Manifest, base: Pointer): { pointer: Pointer; value: Scalar }[] {
  const marked = marks.get(manifest) ?? new Set(manifest.secrets?.fields.map(keyOf));
  marks.set(manifest, marked);
  const isMarked = (pointer: Pointer): boolean => pointer.some((_, i) => marked.has(keyOf(pointer.slice(0, i + 1))));
  return scalarsOf(at(manifest.object, ...base), base).filter(({ pointer }) => marked.size === 0 || !isMarked(pointer));
}

/** The `value` that each environment variable would have, if it did not refer to a Secret. */
const referredVariables = rememberingFor((object: KubeObject): Pointer[] =>
  // Few objects have one, and this is far quicker than a walk.
  stringifyJson(object.spec ?? null).includes('"secretKeyRef"')
    ? scalarsOf(object.spec, ['spec'])
        .filter(({ pointer }) => pointer.slice(-3).join('.') === 'valueFrom.secretKeyRef.key')
        .map(({ pointer }) => [...pointer.slice(0, -3), 'value'])
    : [],
);

/** The copies of an object that tools keep as JSON in its annotations. */
function copiesIn(object: KubeObject): { key: string; text: string; copy: JsonObject }[] {
  return Object.entries(objectAt(object, 'metadata', 'annotations') ?? {}).flatMap(([key, text]) => {
    if (typeof text !== 'string' || !COPY_ANNOTATION.test(key)) return [];
    try {
      const copy = parseJson(text);
      return isObject(copy) ? [{ key, text, copy }] : [];
    } catch {
      return [];
    }
  });
}
