import { dirname, relative } from 'node:path';
import type { FieldEdit } from '../../engine/edit';
import { type Json } from '../../engine/json';
import type { KubeObject } from '../../engine/object';
import type { Position, SourceChange } from '../../manifest/manifest';
import { readYaml, type YamlDocument } from '../../manifest/yaml-document';
import { existingPart } from '../fields';
import { type Candidate, firstAndRest, firstProved, type Output } from '../proof';
import type { BuildJob } from './build';
import { partsOf } from './entries';
import { type Place, valueOf } from './inputs';
import { Overlays } from './overlays';
import type { Provenance } from './provenance';

export interface Built {
  object: KubeObject;
  provenance: Provenance;
  output: Output;
  job: BuildJob;
}

export async function editKustomization(built: Built, edits: readonly FieldEdit[]): Promise<SourceChange | undefined> {
  const candidates = edits.map((edit) => (edit.op === 'remove' ? removals(built, edit) : settings(built, edit)));
  const change = await firstProved(built.output, built.object, edits, candidates);
  const sharing = change && (await sharingClause(change, built.job));
  if (!change || !sharing) return change;
  return { ...change, alsoChanges: [change.alsoChanges, sharing].filter(Boolean).join('; ') };
}

function removals({ provenance }: Built, { pointer }: FieldEdit): Candidate[] {
  const [place] = provenance.placesOf(pointer);
  if (!place) return [];
  // `replicas: [{name, count}]` and a JSON patch's operation go whole.
  const isEntry =
    place.pointer[0] === 'replicas' || (typeof place.pointer[0] === 'number' && place.pointer.length === 2);
  const change = editIn(place.document, {
    op: 'remove',
    pointer: isEntry ? place.pointer.slice(0, -1) : place.pointer,
  });
  return change ? [change] : [];
}

/** A new field goes into the topmost patch that has its parent, else into the resource. */
function settings({ object, provenance }: Built, { pointer, value }: FieldEdit & { op: 'set' }): Candidate[] {
  const existing = existingPart(object, pointer);
  const missing = pointer.slice(existing.length);
  const { patches, origin } = provenance.lineage;
  const inputs = [...patches.filter(({ path }) => !path), ...(origin ? [origin] : [])];
  const parents = inputs.flatMap((input) => provenance.placeIn(input, existing) ?? []);
  const places =
    missing.length === 0 ? provenance.placesOf(pointer).slice(0, 1) : [...new Set([parents[0], parents.at(-1)])];
  return places.flatMap((place) => {
    if (!place) return [];
    const parent = valueOf(place);
    const below = Array.isArray(parent) && missing.length > 0 ? [parent.length, ...missing.slice(1)] : missing;
    const change = editIn(place.document, {
      op: 'set',
      pointer: [...place.pointer, ...below],
      value: valueFor(place, value),
    });
    return change ? [{ ...change, shared: true }] : [];
  });
}

/** An entry of `images` holds only a part of the image. */
function valueFor({ pointer }: Place, wanted: Json): Json {
  if (pointer[0] !== 'images' || typeof wanted !== 'string') return wanted;
  const { repository, tag, digest } = partsOf(wanted);
  return (pointer[2] === 'newTag' ? tag : pointer[2] === 'digest' ? digest : repository) ?? wanted;
}

/** Only a map can be edited, so a JSON patch is read as the value of a key on a line above it. */
function editIn(document: YamlDocument, edit: FieldEdit): SourceChange | undefined {
  if (!Array.isArray(document.value)) return document.edit([edit]);
  const [wrapped] = readYaml(`patch:\n${document.source.text}`, document.file).documents;
  const change = wrapped?.edit([{ ...edit, pointer: ['patch', ...edit.pointer] }]);
  if (!change || change.edits.some(({ range }) => range.start.line === 0)) return undefined;
  const up = ({ line, character }: Position): Position => ({ line: line - 1, character });
  const edits = change.edits.map(({ range, ...rest }) => ({
    ...rest,
    range: { start: up(range.start), end: up(range.end) },
  }));
  return { ...change, edits };
}

/** The proof covers this build alone, so the user must hear of others that read the same file. */
async function sharingClause({ edits }: SourceChange, { dir, environment }: BuildJob): Promise<string | undefined> {
  const overlays = new Overlays(environment);
  const users = await Promise.all([...new Set(edits.map(({ file }) => file))].map((file) => overlays.using(file)));
  const others = [...new Set(users.flat())]
    .filter((other) => other !== dir)
    .map((other) => relative(dirname(dir), other) || '..');
  if (others.length === 0) return undefined;
  return `also changes a file shared with ${others.length > 1 ? 'the overlays' : 'the overlay'} ${firstAndRest(others)}`;
}
