import type { FieldEdit } from '../../engine/edit';
import { at, isObject, type Json, type Pointer } from '../../engine/json';
import type { SourceChange } from '../../manifest/manifest';
import { existingPart, isScalar } from '../fields';
import { type DraftEdit, firstProved, prove, type RenderedOutput } from '../proof';
import type { Printed } from './run';
import type { TemplatePiece } from './template';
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
  /** Whether every action that names this key of the values prints it as it is, and no schema limits it. */
  onlyPrints: (key: string) => boolean;
}

/** Cutting a text into parts takes time that grows with its length to the power of their number. */
const [MOST_PARTS, LONGEST_CUT] = [3, 300];

const standIns = new WeakMap<RenderedOutput, Map<string, { value: Json; candidate: DraftEdit }>>();

export async function editChart(
  mapped: Mapped,
  edits: readonly FieldEdit[],
  output: RenderedOutput,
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
  const ofValues = await Promise.all(
    edits.map(async (edit) => [...(await inParts(mapped, edit)), ...(await inValues(mapped, edit))]),
  );
  const proved =
    (await provedLikeFirst(mapped, edits, ofValues, output)) ?? (await firstProved(output, object, edits, ofValues));
  if (proved || !mapped.isEditable) return proved;
  const ofTemplate = await Promise.all(edits.map((edit) => inTemplate(mapped, edit)));
  if (ofTemplate.every((list) => list.length === 0)) return undefined;
  const mixed = ofValues.map((list, i) => [...(edits.length > 1 ? list : []), ...(ofTemplate[i] ?? [])]);
  return firstProved(output, object, edits, mixed);
}

/**
 * Many fields may each want another value in one line, which no single render can show. If the templates only ever
 * print that value, one plain word or number does what any other would, so the first that was asked for stands in.
 */
async function provedLikeFirst(
  { manifest, values, onlyPrints }: Mapped,
  edits: readonly FieldEdit[],
  [list]: (DraftEdit | DraftEdit[])[][],
  output: RenderedOutput,
): Promise<SourceChange | undefined> {
  const [edit, own] = [edits[0], list?.[0]];
  if (edit?.op !== 'set' || edits.length > 1 || !own || Array.isArray(own) || !isPlain(edit.value)) return undefined;
  const [place, another] = values.placesOf(edit.pointer);
  const [given, current] = [place?.value, at(manifest.object, ...edit.pointer)];
  const isWhole = !another && isScalar(given) && isScalar(current) && String(given) === String(current);
  if (!place || !isWhole || !onlyPrints(String(place.pointer.at(-1)))) return undefined;
  const known = standIns.get(output) ?? new Map<string, { value: Json; candidate: DraftEdit }>();
  const key = JSON.stringify([place.document.source, place.pointer, typeof edit.value]);
  const first = known.get(key) ?? { value: edit.value, candidate: own };
  standIns.set(output, known.set(key, first));
  if (first.candidate === own) return undefined;
  const proved = await prove(output, manifest.object, [{ ...edit, value: first.value }], [first.candidate]);
  return proved && { ...proved, edits: own.edits };
}

/** Neither Helm nor YAML spells it in another way. */
function isPlain(value: Json): boolean {
  if (typeof value === 'number') return Number.isInteger(value) && value > 0 && value < 1e6;
  return (
    typeof value === 'string' &&
    /^[a-z]([\w./:-]*\w)?$/i.test(value) &&
    !/^(y|n|yes|no|on|off|true|false|null)$/i.test(value)
  );
}

/** The booleans that the conditions around a field read, each flipped. One that holds the whole object is no use. */
async function switchesFor({ manifest, templates, values }: Mapped, { pointer }: FieldEdit): Promise<DraftEdit[]> {
  const blocksAround = (field: Pointer): readonly TemplatePiece[] =>
    templates.markAt(manifest.locate(field)[0].range.start.line)?.piece.blocks ?? [];
  const flips = blocksAround(pointer)
    .filter((block) => !blocksAround([]).includes(block))
    .flatMap((block) => values.readBy(block))
    .filter(({ value }) => typeof value === 'boolean')
    .map((place) => values.set(place, !place.value));
  return (await Promise.all(flips)).filter((flip) => flip !== undefined);
}

async function inValues({ manifest, values }: Mapped, edit: FieldEdit): Promise<DraftEdit[]> {
  const existing = existingPart(manifest.object, edit.pointer);
  const current = at(manifest.object, ...existing);
  const missing = edit.pointer.slice(existing.length);
  const all = values.placesOf(existing).map(async (place): Promise<DraftEdit | undefined> => {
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

/**
 * For a field that is put together, as `{{ .repository }}:{{ .tag | default … }}` is: each value whose part changes.
 * One that is empty takes no token, so the actions tell which it is.
 */
async function inParts({ manifest, templates, values }: Mapped, edit: FieldEdit): Promise<DraftEdit[][]> {
  const current = at(manifest.object, ...edit.pointer);
  if (edit.op !== 'set' || !isScalar(edit.value) || !isScalar(current)) return [];
  const parts = templates.partsOf(manifest.locate(edit.pointer)[0].range.start);
  const wanted = String(edit.value);
  const actions = parts.flatMap(({ action }) => action ?? []);
  if (actions.length === 0 || actions.length > MOST_PARTS || wanted.length > LONGEST_CUT) return [];
  const literal = (text: string): string => text.replace(/^["']|["']\s*$/g, '').replace(/\W/g, '\\$&');
  const pattern = new RegExp(`^${parts.map(({ text, action }) => (action ? '(.*)' : literal(text))).join('')}$`);
  const [was, is] = [current, edit.value].map((value) => pattern.exec(String(value))?.slice(1));
  const changed = actions.flatMap((action, i) => {
    const [place, text] = [values.readBy(action)[0], is?.[i]];
    return text === undefined || text === was?.[i] ? [] : [{ place, value: text === wanted ? edit.value : text }];
  });
  const isEmpty = ({ place }: (typeof changed)[number]): boolean => place?.value === '' || place?.value === null;
  if (changed.length < 2 && !changed.some(isEmpty)) return [];
  const all = await Promise.all(changed.map(async ({ place, value }) => place && values.set(place, value)));
  return all.every((change) => change !== undefined) ? [all.map((change) => ({ ...change, shared: true }))] : [];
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
async function inTemplate({ manifest, section, templates }: Mapped, edit: FieldEdit): Promise<DraftEdit[]> {
  const printed = (await manifest.edit([edit]))?.edits ?? [];
  const parent = existingPart(manifest.object, edit.pointer);
  const addsKey = parent.length > 0 && typeof edit.pointer[parent.length] === 'string';
  const below = addsKey ? manifest.locate(parent)[0].range.start.line : undefined;
  const edits = printed.flatMap((textEdit) => toTemplate(textEdit, section.text, templates, below) ?? []);
  return edits.length > 0 && edits.length === printed.length ? [{ edits }] : [];
}
