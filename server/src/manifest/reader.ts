import { addTo } from '../engine/maps';
import { FileManifest } from './file-manifest';
import type { Directive, Reading } from './manifest';
import { contentsOf, type DocumentObjects, isLargeData, looksLikeManifest } from './objects';
import { Source } from './syntax/source';
import type { Piece } from './syntax/split';
import { allDocuments, refusedFile } from './yaml-document';

const NO_OBJECT = 'This file has no apiVersion and no kind, so kubectl would refuse it. Name a manifest.';

export interface FileReading extends Reading {
  /** False if no document looks like a Kubernetes object. Kustomizations, Chart.yaml and kubeconfigs do not. */
  kubernetes: boolean;
  /** The `# applylens-file:` comments. */
  directives: Directive[];
}

export function readManifests(text: string, file: string): FileReading {
  return new ManifestReader(file).read(text);
}

/** Reads one file again and again, and parses only the documents whose text has changed. */
export class ManifestReader {
  /** The length of the longest document that the latest reading had to parse. */
  longestParsed = 0;
  private sources: Source[] = [];
  private readonly contents = new WeakMap<Source, DocumentObjects>();

  constructor(private readonly file: string) {}

  read(text: string): FileReading {
    this.longestParsed = 0;
    const documents = isLargeData(text)
      ? [refusedFile(NO_OBJECT, this.file)]
      : allDocuments(text, this.file, reusing(this.sources));
    this.sources = documents.map(({ source }) => source);
    const directives = documents.flatMap((document) => document.directives).filter(({ scope }) => scope === 'file');
    const reading: FileReading = { manifests: [], problems: [], kubernetes: false, directives };
    let own: Directive[] = [];
    for (const document of documents) {
      const { found, refusals, kubernetes } = this.contentsOf(document.source);
      const { problem } = document;
      for (const directive of document.directives) if (directive.scope !== 'file') own.push(directive);
      const governing = own.concat(directives);
      for (const each of found) reading.manifests.push(new FileManifest(document, each, governing));
      for (const { pointer, message } of refusals) {
        reading.problems.push({ message, location: document.locate(pointer)[0] });
      }
      if (problem) reading.problems.push(problem);
      reading.kubernetes ||= kubernetes;
      // A comment above a `---` with nothing else around it speaks of the document below.
      if (problem || document.value !== null) own = [];
    }
    // A manifest that is past a limit must not be passed over as some other kind of file.
    if (documents[0]?.source.text === '') reading.kubernetes = looksLikeManifest(text);
    return reading;
  }

  private contentsOf(source: Source): DocumentObjects {
    let contents = this.contents.get(source);
    if (contents) return contents;
    this.contents.set(source, (contents = contentsOf(source)));
    this.longestParsed = Math.max(this.longestParsed, source.text.length);
    return contents;
  }
}

/** Hands out each earlier source at most once, for a piece with the same text. */
function reusing(earlier: readonly Source[]): (piece: Piece) => Source {
  const left: (Source | undefined)[] = [...earlier];
  let byText: Map<string, number[]> | undefined;
  let next = 0;
  const search = (text: string): number | undefined => {
    const twins = (byText ??= placesByText(earlier)).get(text) ?? [];
    let place = twins.pop();
    while (place !== undefined && !left[place]) place = twins.pop();
    return place;
  };
  return ({ text, json }) => {
    // Most pieces follow the one that they followed before, and comparing a text is far quicker than hashing it.
    const place = left[next]?.text === text ? next : search(text);
    next = (place ?? next) + 1;
    const source = place === undefined ? undefined : left[place];
    if (place !== undefined) left[place] = undefined;
    // A slice would keep this whole version of the file in memory, so the text is copied.
    return source?.json === json ? source : new Source({ text: structuredClone(text), json }, earlier.length > 0);
  };
}

/** Each list has the last place first. */
function placesByText(sources: readonly Source[]): Map<string, number[]> {
  const places = new Map<string, number[]>();
  for (let place = sources.length - 1; place >= 0; place--) {
    const { text } = sources[place] as Source;
    addTo(places, text, place);
  }
  return places;
}
