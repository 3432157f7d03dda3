import { at, equal, type Json, objectAt, type Pointer } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import type { Manifest } from '../../manifest/manifest';
import { yamlIn } from '../../manifest/yaml-document';
import { isScalar, isSecretValue, samePointer, scalarsOf } from '../fields';
import type { DraftEdit } from '../proof';
import type { Mark } from './marked-render';
import { type Tagged, taggedPlaces } from './tagged-render';
import { printsItsValues, valuesReadBy } from './template';
import type { TemplateMap } from './template-map';
import type { Values, ValuesDocument, ValuesPlace } from './values';

export interface ValuesEvidence {
  /** The object as printed. */
  manifest: Manifest;
  templates: TemplateMap;
  values: Values;
  /** Where this template's `.Values` lie in the top chart's. */
  scope: Pointer;
  /** The same object in each tagged render. */
  twins: () => { object: KubeObject; tagged: Tagged }[];
}

/** From the fields of one object to the values lines that feed them. */
export class ValuesMap {
  private readonly texts = new Map<Json | undefined, KubeObject>();

  constructor(private readonly evidence: ValuesEvidence) {}

  /** Nothing for a Secret's values: a report quotes the lines that it points to, and could not mask these. */
  placesOf(pointer: Pointer): ValuesPlace[] {
    const { object } = this.evidence.manifest;
    const value = at(object, ...pointer);
    if (value === undefined || pointer.length === 0 || isSecretValue(object, pointer)) return [];
    for (const twin of this.evidence.twins()) {
      const tagged = taggedPlaces(object, twin, pointer, this.evidence.values);
      if (tagged.length > 0 && isScalar(value)) return this.corrected(tagged, pointer, String(value));
    }
    const place = this.byName(pointer, value) ?? this.byContent(pointer, value);
    return place ? [place] : [];
  }

  /**
   * The same for a field of the YAML that a string holds, such as the values that a chart gives to an Application.
   * What takes no token, as a switch or a whole map, is found through a field near it that does.
   */
  placesInText(pointer: Pointer, inner: Pointer): ValuesPlace[] {
    const { manifest, values } = this.evidence;
    if (isSecretValue(manifest.object, pointer)) return [];
    const clean = this.parsed(at(manifest.object, ...pointer));
    const twins = this.evidence
      .twins()
      .map(({ object, tagged }) => ({ object: this.parsed(at(object, ...pointer)), tagged }));
    const placesOf = (field: Pointer): ValuesPlace[] =>
      twins.flatMap((twin) => taggedPlaces(clean, twin, field, values));
    const own = placesOf(inner);
    if (own.length > 0) return own;
    for (let depth = inner.length; depth >= 0; depth--) {
      for (const near of scalarsOf(at(clean, ...inner.slice(0, depth)))) {
        const [place] = placesOf([...inner.slice(0, depth), ...near.pointer]);
        if (
          !place ||
          near.pointer.length === 0 ||
          !samePointer(place.pointer.slice(-near.pointer.length), near.pointer)
        ) {
          continue;
        }
        const guess = [...place.pointer.slice(0, -near.pointer.length), ...inner.slice(depth)];
        const value = at(place.document.value, ...guess);
        if (value !== undefined && equal(value, at(clean, ...inner))) {
          return [{ document: place.document, pointer: guess, value }];
        }
      }
    }
    return [];
  }

  private parsed(text: Json | undefined): KubeObject {
    if (!this.texts.has(text)) this.texts.set(text, objectAt(yamlIn(text)) ?? {});
    return this.texts.get(text) ?? {};
  }

  /**
   * Tokens can send a template down another branch, and `trunc` can cut the last one off. So if the field's own line
   * prints values that no token stands for, the line is believed.
   */
  private corrected(tagged: ValuesPlace[], pointer: Pointer, text: string): ValuesPlace[] {
    const { manifest, templates } = this.evidence;
    const actions = templates.actionsFor(manifest.locate(pointer)[0].range.start).value;
    const isPrinted = ({ value }: ValuesPlace): boolean => isScalar(value) && value !== '' && text.includes(`${value}`);
    const isTagged = (place: ValuesPlace): boolean =>
      tagged.some((other) => other.document === place.document && samePointer(other.pointer, place.pointer));
    const named = actions.flatMap(({ piece }) => (printsItsValues(piece) ? this.readBy(piece) : [])).filter(isPrinted);
    if (named.every(isTagged)) return tagged;
    const isWhole = named.some(({ value }) => equal(value, text));
    return [
      ...named.reverse(),
      ...(isWhole ? [] : tagged.filter((place) => !named.some((own) => samePointer(own.pointer, place.pointer)))),
    ];
  }

  /** Sets a value where it is written. A default serves every release, so the release's own values come first. */
  async set({ document, pointer }: ValuesPlace, value: Json): Promise<DraftEdit | undefined> {
    const { documents } = this.evidence.values;
    // In a map that overrides it, a list would lose its other items.
    const canOverride = document.isDefault && pointer.every((step) => typeof step === 'string');
    const isWritten = (each: ValuesDocument): boolean => each.locate([]).length > 0;
    const stronger = documents.slice(0, documents.indexOf(document)).filter((each) => !each.isDefault);
    for (const other of canOverride ? stronger.filter(isWritten).slice(0, 1) : []) {
      const change = await other.edit({ op: 'set', pointer: [...document.scope, ...pointer], value });
      if (change) return change;
    }
    return document.edit({ op: 'set', pointer, value });
  }

  /** The lines that an action names. */
  readBy(piece: Mark['piece'], below: Pointer = []): ValuesPlace[] {
    const { values, scope } = this.evidence;
    const winner = (path: Pointer): ValuesPlace | undefined =>
      (path[0] === 'global' ? values.winner(path) : undefined) ?? values.winner([...scope, ...path]);
    return valuesReadBy(piece).flatMap((path) => winner([...path, ...below]) ?? []);
  }

  /** For what takes no token: the field's action names a value, and that value is what was printed. */
  private byName(pointer: Pointer, value: Json): ValuesPlace | undefined {
    const { manifest, templates } = this.evidence;
    const actions = templates.actionsFor(manifest.locate(pointer)[0].range.start);
    const tails = [...pointer.keys()].map((i) => pointer.slice(i));
    const named = [
      ...actions.value.flatMap(({ piece }) => this.readBy(piece)),
      ...tails.flatMap((tail) => (actions.whole ? this.readBy(actions.whole.piece, tail) : [])),
    ];
    const isSame = (other: Json): boolean =>
      isScalar(value) && isScalar(other) ? String(value) === String(other) : equal(value, other);
    return named.find((place) => isSame(place.value));
  }

  /** A map or list comes from values if its first child does, and the rest is the same too. */
  private byContent(pointer: Pointer, value: Json): ValuesPlace | undefined {
    if (isScalar(value) || value === null) return undefined;
    const step = Array.isArray(value) ? 0 : Object.keys(value)[0];
    const [child] = step === undefined ? [] : this.placesOf([...pointer, step]);
    if (!child || child.pointer.at(-1) !== step) return undefined;
    const parent = child.pointer.slice(0, -1);
    const same = parent.length > 0 && equal(at(child.document.value, ...parent), value);
    return same ? { document: child.document, pointer: parent, value } : undefined;
  }
}
