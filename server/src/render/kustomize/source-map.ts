import { applyEdits, type FieldEdit } from '../../engine/edit';
import { at, equal, isObject, type JsonObject, type Pointer, stringAt } from '../../engine/json';
import { type Directive, type Location, type Manifest, type SourceChange, startOf } from '../../manifest/manifest';
import { blockDocuments, readYaml, type YamlDocument } from '../../manifest/yaml-document';
import { isInside } from '../../tree/boundary';
import { cacheFolder } from '../../programs/folders';
import { isEncrypted } from '../encrypted';
import type { RenderEnvironment } from '../environment';
import type { Customization, OpenView, StagedBuild } from './customized';
import { editIn } from './edit';
import type { DocumentField } from './inputs';
import { type Insertion, insertionAt, type Setting } from './settings';
import type { StandInOrigin } from './stand-ins';

/** The files that were made in memory for one build, and what each stands for. */
export interface Staged {
  texts: ReadonlyMap<string, string>;
  /** The kustomization file. It is the real one unless `texts` has it. */
  top: string;
  original?: YamlDocument;
  /** The top kustomization with the settings. */
  edited: JsonObject;
  insertions: Insertion[];
  /** For each file that holds an inline patch, its place under `patches`. */
  patches: ReadonlyMap<string, number>;
  /** For each file that holds a given resource, its place among those. */
  resources: ReadonlyMap<string, number>;
}

/** Where the user wrote a field of a build, and the means to change it there. */
export interface Written {
  locations: Location[];
  plainText(): string | undefined;
  comment(flags: string): SourceChange | undefined;
  /** The comments on the field itself. */
  directives(): Directive[];
}

/** Leads from the documents that a build read to the text that the user wrote. */
export class SourceMap {
  constructor(
    private readonly standIns: ReadonlyMap<string, StandInOrigin>,
    private readonly charts: Readonly<Record<string, readonly Manifest[]>> = {},
  ) {}

  get hasPluginOutput(): boolean {
    return [...this.standIns.values()].some((origin) => 'manifest' in origin);
  }

  realPath(path: string): string {
    return path;
  }

  /** Undefined if no file has it. */
  of({ document, pointer }: DocumentField): Written | undefined {
    return this.written(this.manifestOf(document) ?? document, pointer);
  }

  /** The comments of a document. */
  directivesOf(document: YamlDocument): readonly Directive[] {
    return (this.manifestOf(document) ?? document).directives.map((directive) => this.moved(directive));
  }

  /** The given manifest that a document stands for. */
  manifestOf({ file }: YamlDocument): Manifest | undefined {
    const origin = this.standIns.get(file);
    return origin && ('manifest' in origin ? origin.manifest : this.charts[origin.chart]?.[origin.index]);
  }

  /** The user's edit that makes this edit of a document. */
  async edit(document: YamlDocument, edit: FieldEdit): Promise<SourceChange | undefined> {
    const given = this.manifestOf(document);
    // SOPS signs a whole file, so even an edit of what is in clear would spoil it.
    if (given && isEncrypted(given.object)) return undefined;
    return this.movedChange(given ? await given.edit([edit]) : editIn(document, edit));
  }

  /** Where an object or a problem goes that has no line. */
  fallback(top: YamlDocument): Location {
    return top.locate([])[0];
  }

  protected written(source: YamlDocument | Manifest, pointer: Pointer): Written {
    const isHere = (own: Pointer | undefined): boolean => own !== undefined && equal([...own], [...pointer]);
    return {
      locations: source.locate(pointer).map((location) => this.movedLocation(location)),
      plainText: () => source.plainText(pointer),
      comment: (flags) => this.movedChange(source.comment(pointer, flags)),
      directives: () => source.directives.filter((each) => isHere(each.pointer)).map((each) => this.moved(each)),
    };
  }

  moved(directive: Directive): Directive {
    return { ...directive, location: this.movedLocation(directive.location) };
  }

  protected movedLocation<T extends Location>(location: T): T {
    return { ...location, file: this.realPath(location.file) };
  }

  protected movedChange(change: SourceChange | undefined): SourceChange | undefined {
    return change && { ...change, edits: change.edits.map((edit) => this.movedLocation(edit)) };
  }
}

/** The same for a build whose top kustomization was edited or made in memory. */
export class StagedSourceMap extends SourceMap {
  private readonly blocks = new Map<string, YamlDocument[]>();

  private constructor(
    private readonly request: Customization,
    private readonly staged: Staged | undefined,
    private readonly view: OpenView | undefined,
    /** The text of each file in which an inline patch is written. */
    private readonly texts: Map<string, string>,
    private readonly cache: string,
    standIns: ReadonlyMap<string, StandInOrigin>,
  ) {
    super(standIns, request.charts?.manifests);
  }

  static async of(
    request: Customization,
    { staged, view, standIns }: StagedBuild,
    { tree, env }: RenderEnvironment,
  ): Promise<StagedSourceMap> {
    const texts = new Map<string, string>();
    const sourceMap = new StagedSourceMap(request, staged, view, texts, cacheFolder(env), standIns);
    const files = [...(staged?.patches.keys() ?? [])].flatMap((file) => sourceMap.patchLine(file)?.file ?? []);
    for (const file of new Set(files)) texts.set(file, await tree.read(file).catch(() => ''));
    return sourceMap;
  }

  override realPath(path: string): string {
    return this.view?.realPath(path) ?? path;
  }

  override of({ document, pointer }: DocumentField): Written | undefined {
    if (!this.staged?.texts.has(document.file)) return super.of({ document, pointer });
    if (document.file === this.staged.top) return this.inTop(pointer);
    const source = this.manifestOf(document) ?? this.blockOf(document);
    if (source) return this.written(source, pointer);
    const line = this.patchLine(document.file);
    return line && { locations: [line], plainText: () => undefined, comment: () => undefined, directives: () => [] };
  }

  override directivesOf(document: YamlDocument): readonly Directive[] {
    if (!this.staged?.texts.has(document.file)) return super.directivesOf(document);
    const own = document.file === this.staged.top ? this.staged.original : this.blockOf(document);
    return own ? super.directivesOf(own) : (this.manifestOf(document)?.directives ?? []);
  }

  override manifestOf(document: YamlDocument): Manifest | undefined {
    return this.request.resources?.[this.staged?.resources.get(document.file) ?? -1] ?? super.manifestOf(document);
  }

  override async edit(document: YamlDocument, edit: FieldEdit): Promise<SourceChange | undefined> {
    if (!this.staged?.texts.has(document.file)) return super.edit(document, edit);
    const isTop = document.file === this.staged.top;
    const insertion = isTop ? insertionAt(this.staged.insertions, edit.pointer) : undefined;
    const setting = this.request.settings[insertion?.index ?? -1];
    if (insertion && setting) {
      return editSetting(setting, { ...edit, pointer: edit.pointer.slice(insertion.base.length) });
    }
    const own = isTop ? this.staged.original : this.blockOf(document);
    return own ? super.edit(own, edit) : this.manifestOf(document)?.edit([edit]);
  }

  override fallback(): Location {
    const { home, dir } = this.request;
    return home ?? this.movedLocation(this.staged?.original?.locate([])[0] ?? startOf(dir));
  }

  /** Where a problem of the build goes. */
  relocate(location: Location): Location {
    const { file, range } = location;
    const text = this.staged?.texts.get(file);
    if (text === undefined) return file === '' ? this.fallback() : this.movedLocation(location);
    const [document] = readYaml(text, file).documents;
    const pointer = document?.fieldsAt(file, range.start)[0] ?? [];
    return (document && this.of({ document, pointer })?.locations[0]) ?? this.patchLine(file) ?? this.fallback();
  }

  /** Nobody would deploy an edit of a download. */
  protected override movedChange(change: SourceChange | undefined): SourceChange | undefined {
    const moved = super.movedChange(change);
    return moved?.edits.some(({ file }) => isInside(file, this.cache)) ? undefined : moved;
  }

  private inTop(pointer: Pointer): Written | undefined {
    const insertion = insertionAt(this.staged?.insertions ?? [], pointer);
    const setting = this.request.settings[insertion?.index ?? -1];
    if (!insertion || !setting) return this.staged?.original && this.written(this.staged.original, pointer);
    return (
      setting.manifest && this.written(setting.manifest, [...setting.pointer, ...pointer.slice(insertion.base.length)])
    );
  }

  /** The line `patch: |` of the patch that a file stands for. */
  private patchLine(file: string): Location | undefined {
    const index = this.staged?.patches.get(file);
    return index === undefined ? undefined : this.inTop(['patches', index, 'patch'])?.locations[0];
  }

  /** The document of an inline patch, read where the user wrote it. */
  private blockOf({ file, value }: YamlDocument): YamlDocument | undefined {
    if (!this.blocks.has(file)) {
      const line = this.patchLine(file);
      const patch = stringAt(this.staged?.edited, 'patches', this.staged?.patches.get(file) ?? -1, 'patch') ?? '';
      this.blocks.set(file, line ? blockDocuments(patch, line, this.texts.get(line.file) ?? '') : []);
    }
    return this.blocks.get(file)?.find((document) => equal(document.value, value));
  }
}

/** The edit's pointer starts at the setting's value. */
async function editSetting(setting: Setting, edit: FieldEdit): Promise<SourceChange | undefined> {
  const { manifest, pointer, value, spell } = setting;
  const isAsWritten = equal(at(manifest?.object, ...pointer), value);
  if (isAsWritten || edit.pointer.length === 0) {
    const spelled = edit.op === 'set' && !isAsWritten ? spell && { ...edit, value: spell(edit.value) } : edit;
    return spelled && manifest?.edit([{ ...spelled, pointer: [...pointer, ...edit.pointer] }]);
  }
  if (!spell || !isObject(value)) return undefined;
  return manifest?.edit([{ op: 'set', pointer, value: spell(applyEdits(value, [edit])) }]);
}
