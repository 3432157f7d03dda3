import { at, type Json, listAt, type Pointer, stringAt } from '../../engine/json';
import { addTo } from '../../engine/maps';
import type { Directive } from '../../manifest/manifest';
import { readManifests } from '../../manifest/reader';
import { blockDocuments, readYaml, type YamlDocument } from '../../manifest/yaml-document';
import type { Sources } from '../sources';
import { everyKustomization, type Kustomization, type KustomizationPart } from './kustomization';

/** A place in a source file. */
export interface DocumentField {
  document: YamlDocument;
  pointer: Pointer;
}

export function valueOf({ document, pointer }: DocumentField): Json | undefined {
  return at(document.value, ...pointer);
}

/** A resource, a strategic patch, or the value of one operation of a JSON patch. */
export interface Input extends DocumentField {
  part: KustomizationPart;
  value: Json;
  /** Where a JSON patch puts the value. */
  path?: string[];
}

/** The resources and patches of a whole build. */
export class Inputs {
  private readonly documents = new Map<KustomizationPart, YamlDocument[]>();
  private readonly byPart = new Map<KustomizationPart, Input[]>();
  private readonly fileDirectives = new Map<string, Directive[]>();
  private resources: Map<string, Input[]> | undefined;

  constructor(
    top: Kustomization,
    private readonly sources: Sources,
  ) {
    const files = new Map<string, YamlDocument[]>();
    for (const part of everyKustomization(top).flatMap(({ parts }) => parts)) {
      const { file, reference } = part;
      if (reference.role !== 'resource' && reference.role !== 'patch') continue;
      if (file !== undefined && !files.has(file)) files.set(file, readYaml(sources.text(file), file).documents);
      const documents = reference.inline ? inlineDocuments(part, sources) : (files.get(file ?? '') ?? []);
      this.documents.set(part, documents);
      this.byPart.set(
        part,
        documents.flatMap((document) => inputsIn(document, part, [])),
      );
    }
  }

  get parts(): KustomizationPart[] {
    return [...this.documents.keys()];
  }

  documentsOf(part: KustomizationPart): YamlDocument[] {
    return this.documents.get(part) ?? [];
  }

  fileDirectivesOf({ file = '' }: KustomizationPart): Directive[] {
    const found = this.fileDirectives.get(file) ?? fileDirectivesIn(this.sources.text(file), file);
    this.fileDirectives.set(file, found);
    return found;
  }

  /** The resources with an object's kind and name. */
  resourcesLike(object: Json): Input[] {
    if (!this.resources) {
      this.resources = new Map();
      for (const input of [...this.byPart.values()].flat().filter(({ part }) => part.reference.role === 'resource')) {
        const key = kindAndName(input.value);
        addTo(this.resources, key, input);
      }
    }
    return this.resources.get(kindAndName(object)) ?? [];
  }

  of(part: KustomizationPart): Input[] {
    return this.byPart.get(part) ?? [];
  }
}

function kindAndName(object: Json): string {
  return `${stringAt(object, 'kind')} ${stringAt(object, 'metadata', 'name')}`;
}

/** Such a comment may stand in a document that is otherwise empty. */
function fileDirectivesIn(text: string, file: string): Directive[] {
  return text.includes('applylens-file') ? readManifests(text, file).directives : [];
}

function inputsIn(document: YamlDocument, part: KustomizationPart, pointer: Pointer): Input[] {
  const value = at(document.value, ...pointer) ?? null;
  if (Array.isArray(value)) {
    return value.flatMap((operation, i) => {
      const [path, given] = [stringAt(operation, 'path'), at(operation, 'value')];
      if (path === undefined || given === undefined || stringAt(operation, 'op') === 'test') return [];
      const steps = path.split('/').map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
      return [{ document, part, pointer: [i, 'value'], value: given, path: steps.slice(1) }];
    });
  }
  if (!stringAt(value, 'kind')?.endsWith('List') || !at(value, 'items')) return [{ document, part, pointer, value }];
  return listAt(value, 'items').flatMap((_, i) => inputsIn(document, part, [...pointer, 'items', i]));
}

function inlineDocuments({ owner, reference }: KustomizationPart, sources: Sources): YamlDocument[] {
  return blockDocuments(reference.text, owner.locate(reference.pointer)[0], sources.text(owner.file));
}
