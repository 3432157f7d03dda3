import type { FieldEdit } from '../../engine/edit';
import { at, isObject, type Json, type Pointer } from '../../engine/json';
import type { SourceChange } from '../../manifest/manifest';
import { existingPart, isScalar } from '../fields';
import { type Candidate, firstProved, type Output, prove } from '../proof';
import type { Printed } from './run';
import type { Piece } from './template';
import { toTemplate } from './template-edit';
import type { TemplateMap } from './template-map';
import type { ValuesPlace } from './values';
import type { ValuesMap } from './values-map';

/** One object, with the ways from its fields to the chart. */
export interface Mapped extends Printed {
  templates: TemplateMap;
  values: ValuesMap;
  /** Whether its template is in the tree. */
  isEditable: boolean;
}

export async function editChart(
  mapped: Mapped,
  edits: readonly FieldEdit[],
  output: Output,
): Promise<SourceChange | undefined> {
  const { object } = mapped.manifest;
  const [only] = edits;
  if (only?.op === 'remove' && edits.length === 1) {
    const flips = await Promise.all(
      (await switchesFor(mapped, only)).map((flip) => prove(output, object, edits, [flip])),
    );
    const proved = flips.filter((flip) => flip !== undefined);
    if (proved.length === 1) return proved[0];
  }
  const candidates = await Promise.all(
    edits.map(async (edit) => [
      ...(await inValues(mapped, edit)),
      ...(mapped.isEditable ? await inTemplate(mapped, edit) : []),
    ]),
  );
  return firstProved(output, object, edits, candidates);
}

/** The booleans that the conditions around a field read, each flipped. One that holds the whole object is no use. */
async function switchesFor({ manifest, templates, values }: Mapped, { pointer }: FieldEdit): Promise<Candidate[]> {
  const blocksAround = (field: Pointer): readonly Piece[] =>
    templates.markAt(manifest.locate(field)[0].range.start.line)?.piece.blocks ?? [];
  const flips = blocksAround(pointer)
    .filter((block) => !blocksAround([]).includes(block))
    .flatMap((block) => values.readBy(block))
    .filter(({ value }) => typeof value === 'boolean')
    .map((place) => values.set(place, !place.value));
  return (await Promise.all(flips)).filter((flip) => flip !== undefined);
}

async function inValues({ manifest, values }: Mapped, edit: FieldEdit): Promise<Candidate[]> {
  const existing = existingPart(manifest.object, edit.pointer);
  const current = at(manifest.object, ...existing);
  const missing = edit.pointer.slice(existing.length);
  const all = values.placesOf(existing).map(async (place): Promise<Candidate | undefined> => {
    const pointer = [...place.pointer, ...missing];
    if (edit.op === 'remove') {
      return isPrintedFromValues(values, edit) ? place.document.edit({ op: 'remove', pointer }) : undefined;
    }
    const value = missing.length > 0 ? edit.value : valueFor(place, current, edit.value);
    const change = value === undefined ? undefined : await values.set({ ...place, pointer }, value);
    return change && { ...change, shared: true };
  });
  return (await Promise.all(all)).filter((change) => change !== undefined);
}

/** Removing `replicaCount` would leave `replicas:` behind, but a map or list that is printed whole loses its key too. */
function isPrintedFromValues(values: ValuesMap, { pointer }: FieldEdit): boolean {
  const [place] = values.placesOf(pointer);
  return place?.pointer.at(-1) === pointer.at(-1) || isObject(place?.value) || Array.isArray(place?.value);
}

/** What a value must become for its field to become `wanted`. It may be only a part, as a tag is of an image. */
function valueFor({ value }: ValuesPlace, current: Json | undefined, wanted: Json): Json | undefined {
  if (!isScalar(value) || !isScalar(current) || String(value) === String(current)) return wanted;
  const [text, part] = [String(current), String(value)];
  const start = text.lastIndexOf(part);
  const [head, tail] = [text.slice(0, start), text.slice(start + part.length)];
  if (typeof wanted !== 'string' || !wanted.startsWith(head) || !wanted.endsWith(tail)) return undefined;
  return wanted.slice(head.length, wanted.length - tail.length);
}

/** The end of a map often lies in a condition or in an action's output, so a new key goes right below its parent. */
async function inTemplate({ manifest, section, templates }: Mapped, edit: FieldEdit): Promise<Candidate[]> {
  const printed = (await manifest.edit([edit]))?.edits ?? [];
  const parent = existingPart(manifest.object, edit.pointer);
  const addsKey = parent.length > 0 && typeof edit.pointer[parent.length] === 'string';
  const below = addsKey ? manifest.locate(parent)[0].range.start.line : undefined;
  const edits = printed.flatMap((textEdit) => toTemplate(textEdit, section.text, templates, below) ?? []);
  return edits.length > 0 && edits.length === printed.length ? [{ edits }] : [];
}
