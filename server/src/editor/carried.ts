// Puts a typed value into the fields that its line has fed, without running Helm or Kustomize.
import { at, type Json, type Pointer, withValue } from '../engine/json';
import { addTo } from '../engine/maps';
import { identityOf } from '../engine/object';
import { isSecret } from '../engine/secret';
import type { Location, Manifest } from '../manifest/manifest';
import { gitOpsOf } from '../planning/starts';
import { isScalar, samePointer, startsWith } from '../render/fields';
import { textsIn } from '../render/helm/secrets';
import type { Secrecy } from '../secrets/secrecy';
import { SHORTEST_FOUND } from '../secrets/texts';
import type { Scene } from '../units/scene';
import type { Rendered } from '../units/unit';
import type { TypedValue } from './typed-values';

/** One field of a rendered object, and what a typed value makes of it. */
interface CarriedField {
  manifest: Manifest;
  pointer: Pointer;
  value: Json;
}

/** An edit of one of these makes another object. */
const IDENTIFYING = /^(apiVersion|kind|metadata\.(name|namespace))$/;

/**
 * The units that the values reach, each cut down to the objects that change. It is a guess: a template can also branch
 * on a value, or compute with it. Undefined if there is no good guess, or if a value may be a secret.
 */
export function withTypedValues(
  units: readonly Rendered[],
  values: readonly TypedValue[],
  { file, scene, secrecy }: { file: string; scene: Scene; secrecy: Secrecy },
): Rendered[] | undefined {
  const all = units.flatMap(({ contents }) => contents.manifests);
  // What follows from a new Flux or Argo CD object is known only once its own unit is rendered.
  const manifests = all.filter(({ object }) => !gitOpsOf(identityOf(object), scene));
  const carried = new Map<Manifest, CarriedField[]>();
  for (const typed of values) {
    const fields = manifests.flatMap((manifest) => fieldsFedBy(typed, manifest, file));
    if (fields.length === 0 || !fields.every(canBeCarried) || mayBeSecret(typed, all, secrecy)) return undefined;
    for (const field of fields) addTo(carried, field.manifest, field);
  }
  return units.flatMap((rendered) => {
    const only = new Set<Manifest>();
    const edited = rendered.contents.manifests.map((manifest) => {
      const fields = carried.get(manifest);
      if (!fields) return manifest;
      const changed = withFields(manifest, fields, (location) => shifted(location, file, values));
      only.add(changed);
      return changed;
    });
    if (only.size === 0) return [];
    return {
      unit: rendered.unit,
      contents: { ...rendered.contents, manifests: edited, steps: [] },
      // No object comes or goes, so what is pruned stays as it was.
      procedure: { ...rendered.procedure, otherSteps: undefined },
      inRepository: rendered.inRepository && { ...rendered.inRepository, plan: undefined },
      only,
    };
  });
}

function fieldsFedBy({ line, end, before, after }: TypedValue, manifest: Manifest, file: string): CarriedField[] {
  return manifest.fieldsAt(file, { line, character: end }).flatMap((pointer): CarriedField[] => {
    const old = at(manifest.object, ...pointer);
    const rank = manifest.locate(pointer).findIndex((place) => place.file === file && place.range.start.line === line);
    if (!isScalar(old) || rank < 0) return [];
    // A line that another overrides can hold the same value by chance.
    if (String(old) === String(before) && rank > 0) return [];
    if (old === before) return [{ manifest, pointer, value: after }];
    // The value is a part of a text, as a tag is of an image.
    const parts = typeof old === 'string' ? old.split(String(before)) : [];
    return parts.length === 2 ? [{ manifest, pointer, value: parts.join(String(after)) }] : [];
  });
}

function canBeCarried({ manifest: { object, secrets }, pointer }: CarriedField): boolean {
  const isHidden = isSecret(object) || secrets?.fields.some((field) => startsWith(pointer, field));
  return !isHidden && !IDENTIFYING.test(pointer.join('.'));
}

/** No line is known to feed a Secret, so the new value would not reach it, and would not be known to be a secret. */
function mayBeSecret({ before, after }: TypedValue, manifests: readonly Manifest[], secrecy: Secrecy): boolean {
  const old = String(before);
  if (secrecy.hide(old) !== old) return true;
  if (String(after).length < SHORTEST_FOUND) return false;
  return manifests.some(({ object }) => isSecret(object) && textsIn(object).some((text) => text.includes(old)));
}

function withFields(manifest: Manifest, fields: CarriedField[], moved: (location: Location) => Location): Manifest {
  const isCarried = (pointer: Pointer): boolean => fields.some((field) => samePointer(field.pointer, pointer));
  return {
    object: fields.reduce((object, { pointer, value }) => withValue(object, pointer, value), manifest.object),
    directives: manifest.directives,
    fragment: manifest.fragment,
    uncertain: manifest.uncertain,
    secrets: manifest.secrets,
    isRecorded: manifest.isRecorded,
    notes: manifest.notes,
    locate: (pointer) => {
      const [first, ...others] = manifest.locate(pointer);
      return [moved(first), ...others.map(moved)];
    },
    fieldsAt: (file, position) => manifest.fieldsAt(file, position),
    fieldsIn: (file) => manifest.fieldsIn(file),
    plainText: (pointer) => (isCarried(pointer) ? undefined : manifest.plainText(pointer)),
    // These would be edits of text that is gone.
    edit: () => Promise.resolve(undefined),
    comment: () => undefined,
  };
}

/** An underline ends where the new value does. */
function shifted(location: Location, file: string, values: readonly TypedValue[]): Location {
  const { start, end } = location.range;
  const typed = values.find(({ line }) => line === end.line);
  if (location.file !== file || !typed || end.character < typed.end) return location;
  return { file, range: { start, end: { line: end.line, character: end.character + typed.growth } } };
}
