import { applyEdits, type FieldEdit } from '../../engine/edit';
import { at, isObject, type Json, type Pointer, stringifyJson } from '../../engine/json';
import type { Directive, Location, SourceChange } from '../../manifest/manifest';
import { readYaml } from '../../manifest/yaml-document';
import { isScalar, mapScalars, type Scalar, startsWith } from '../fields';
import { applyTextEdits, type DraftEdit } from '../proof';
import { type EditedTexts, yamlOf } from '../sources';
import { assignmentsOf, escaped, textOf, withAssignments } from './assignments';
import type { Layout } from './layout';
import { type InlineLayer, pathIn, type SetLayer, type ValuesLayer } from './request';
import { type ChartJob, contentsOf } from './run';

/** Values that are given in one place: a document of a file, a part of another object, or a flag. */
export interface ValuesDocument {
  value: Json;
  /** Where its keys lie in the top chart's values. */
  scope: Pointer;
  /** A file's path, or the layer's place in the request. */
  source: string | number;
  isSecret: boolean;
  /** It is the chart's own, and so shared by every release. */
  isDefault: boolean;
  directives: readonly Directive[];
  /** Empty if it has no line in the tree. */
  locate(pointer: Pointer): Location[];
  plainText(pointer: Pointer): string | undefined;
  comment(pointer: Pointer, flags: string): SourceChange | undefined;
  edit(edit: FieldEdit): Promise<DraftEdit | undefined>;
}

/** One value, and who gives it. */
export interface ValuesPlace {
  document: ValuesDocument;
  pointer: Pointer;
  value: Json;
}

const UNWRITTEN = {
  directives: [],
  locate: () => [],
  plainText: () => undefined,
  comment: () => undefined,
  edit: () => Promise.resolve(undefined),
};

/** All the values of a render, and who has the last word on each. */
export class Values {
  /** The strongest first. */
  readonly documents: ValuesDocument[];

  constructor(
    private readonly job: ChartJob,
    layout: Layout,
  ) {
    const { request } = job;
    const given = request.values.flatMap((layer, i) =>
      layer.type === 'file' ? this.inFile(pathIn(request, layer.file), [], false) : [this.inLayer(layer, i)],
    );
    const own = request.defaults?.flatMap((file) => this.inFile(pathIn(request, file), [], true)) ?? [];
    const defaults = layout.defaults
      .filter(({ scope }) => !(request.defaults ?? request.storedDefaults) || scope.length > 0)
      .flatMap(({ file, scope }) => this.inFile(file, scope, true).reverse());
    this.documents = [...given.reverse(), ...own.reverse(), ...defaults];
  }

  /** Who gives a path its value. */
  winner(path: Pointer): ValuesPlace | undefined {
    // A list is replaced whole.
    const firstIndex = path.findIndex((step) => typeof step === 'number');
    const whole = firstIndex < 0 ? path : path.slice(0, firstIndex);
    const document = this.documents.find(
      ({ scope, value }) => startsWith(whole, scope) && at(value, ...whole.slice(scope.length)) !== undefined,
    );
    const pointer = path.slice(document?.scope.length);
    const value = at(document?.value, ...pointer);
    return document && value !== undefined ? { document, pointer, value } : undefined;
  }

  /** The same job with other scalars. `index` is the document's place in `documents`. */
  with(change: (value: Scalar, pointer: Pointer, index: number) => Scalar): { job: ChartJob; changes: EditedTexts } {
    const layers = [...this.job.request.values];
    const files = new Map<string, Map<Json, string>>();
    for (const [index, { source, value }] of this.documents.entries()) {
      const changed = (): Json => mapScalars(value, (scalar, pointer) => change(scalar, pointer, index));
      const layer = typeof source === 'number' ? layers[source] : undefined;
      if (typeof source === 'string') {
        // A subchart that is used under two aliases has one file.
        const texts = files.get(source) ?? new Map<Json, string>();
        if (!texts.has(value)) files.set(source, texts.set(value, stringifyJson(changed())));
      } else if (layer && layer.type !== 'file') {
        layers[source] = withValues(layer, changed());
      }
    }
    const changes = new Map([...files].map(([file, texts]) => [file, [...texts.values()].reverse().join('\n---\n')]));
    return { job: { ...this.job, request: { ...this.job.request, values: layers } }, changes };
  }

  private inFile(file: string, scope: Pointer, isDefault: boolean): ValuesDocument[] {
    return yamlOf(this.job.sources.content(file), file).documents.map((document) => {
      const common = { value: document.value, scope, source: file, isSecret: false, isDefault };
      if (this.job.borrowed.has(file)) return { ...common, ...UNWRITTEN };
      return {
        ...common,
        directives: document.directives,
        locate: (pointer) => document.locate(pointer),
        plainText: (pointer) => document.plainText(pointer),
        comment: (pointer, flags) => document.comment(pointer, flags),
        edit: (edit) => Promise.resolve(document.edit([edit])),
      };
    });
  }

  private inLayer(layer: InlineLayer | SetLayer, source: number): ValuesDocument {
    const { request, sources } = this.job;
    const read = (file: string): string => sources.text(file);
    const value = layer.type === 'inline' ? layer.values : withAssignments({}, contentsOf(layer, request, read));
    const common = { ...UNWRITTEN, value, scope: [], source, isSecret: layer.secret === true, isDefault: false };
    if (!layer.origin || layer.secret) return common;
    const { manifest, pointer: base } = layer.origin;
    const isMap = layer.type === 'inline' && typeof at(manifest.object, ...base) !== 'string';
    const inOrigin = (pointer: Pointer): Pointer => (isMap ? [...base, ...pointer] : base);
    return {
      ...common,
      locate: (pointer) => manifest.locate(layer.type === 'inline' ? [...base, ...pointer] : base).slice(0, 1),
      plainText: (pointer) => (isMap ? manifest.plainText(inOrigin(pointer)) : undefined),
      edit: async (edit) => {
        const outer = isMap ? { ...edit, pointer: inOrigin(edit.pointer) } : editOfText(layer, edit);
        const change = outer && (await manifest.edit([outer]));
        return change && { ...change, input: { index: source, edit } };
      },
    };
  }
}

/** The layers after the edits that candidates make to them. */
export function editedLayers(layers: readonly ValuesLayer[], chosen: readonly DraftEdit[]): ValuesLayer[] {
  return layers.map((layer, i) => {
    const edits = chosen.flatMap(({ input }) => (input?.index === i ? [input.edit] : []));
    if (edits.length === 0 || layer.type === 'file') return layer;
    const before = layer.type === 'inline' ? layer.values : withAssignments({}, assignmentsOf(layer));
    return isObject(before) ? withValues(layer, applyEdits(before, edits)) : layer;
  });
}

/** A flag keeps its keys, and takes only new scalars. */
function withValues(layer: InlineLayer | SetLayer, values: Json): ValuesLayer {
  if (layer.type === 'inline') return isObject(values) ? { ...layer, values } : layer;
  if (layer.type === 'set-file') return layer;
  const assignments = assignmentsOf(layer).map(({ key, text, pointer, value: old }) => {
    const value = at(values, ...pointer) ?? old;
    if (layer.type === 'set-json') return { key, text: stringifyJson(value) };
    if (!isScalar(value) || value === old) return { key, text };
    return { key, text: layer.type === 'set-literal' ? String(value) : escaped(String(value)) };
  });
  return { ...layer, text: textOf(assignments) };
}

/** The edit of a string in another object: of YAML in it, or of the value of one assignment. */
function editOfText(layer: InlineLayer | SetLayer, edit: FieldEdit): FieldEdit | undefined {
  const { manifest, pointer } = layer.origin ?? {};
  const text = pointer && at(manifest?.object, ...pointer);
  if (!pointer || typeof text !== 'string' || layer.type === 'set-file') return undefined;
  if (layer.type !== 'inline') {
    if (edit.op !== 'set' || !isScalar(edit.value) || assignmentsOf(layer).length !== 1) return undefined;
    return { op: 'set', pointer, value: String(edit.value) };
  }
  const edits = readYaml(text, 'values').documents[0]?.edit([edit])?.edits;
  const value = edits && applyTextEdits({ text: () => text }, edits)?.get('values');
  return value === undefined ? undefined : { op: 'set', pointer, value };
}
